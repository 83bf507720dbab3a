// Code that takes the place of a module in a bundle, to spare the time and the memory of loading it.
import { relative } from 'node:path';

/** For a module that is loaded, and never called. */
export const UNUSED = "module.exports = () => { throw new Error('this was left out of the build of loopctl'); };";

/** One of Node's modules, loaded only when one of these functions is called. To import any other fails the build. */
export function onFirstCall(module, names) {
  // `promisify` looks for a function's own promised form under this symbol, as `execFile` has one.
  const lazily = `const promised = /* @__PURE__ */ Symbol.for('nodejs.util.promisify.custom');
    const lazily = (name) => Object.defineProperty((...args) => require('${module}')[name](...args), promised, {
      get: () => require('${module}')[name][promised],
    });`;
  return lazily + names.map((name) => `export const ${name} = /* @__PURE__ */ lazily('${name}');`).join('');
}

/** An esbuild plugin. `table` has, for a package or for `src`, the stand-in for each of some of its imports. */
export function standIns(table) {
  return {
    name: 'stand-ins',
    setup(builder) {
      builder.onResolve({ filter: /./, namespace: 'file' }, ({ path, importer }) => {
        const owner = /node_modules[\\/]([^\\/]+)(?!.*node_modules)/.exec(relative('.', importer))?.[1] ?? 'src';
        const contents = table[owner]?.[path];
        return contents && { path: `${owner}:${path}`, namespace: 'stand-in', pluginData: contents };
      });
      builder.onLoad({ filter: /./, namespace: 'stand-in' }, ({ pluginData }) => ({ contents: pluginData }));
    },
  };
}
