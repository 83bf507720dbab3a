/** For a module that is loaded, and never called. */
export const UNUSED = "module.exports = () => { throw new Error('this was left out of the build of loopctl'); };";

/** An esbuild plugin. `table` has, for a package, the code that takes the place of some of its imports. */
export function standIns(table) {
  return {
    name: 'stand-ins',
    setup(builder) {
      builder.onResolve({ filter: /./ }, ({ path, importer }) => {
        const owner = /.*node_modules[\\/]([^\\/]+)/.exec(importer)?.[1];
        const contents = table[owner]?.[path];
        return contents === undefined
          ? undefined
          : { path: `${owner}:${path}`, namespace: 'stand-in', pluginData: contents };
      });
      builder.onLoad({ filter: /./, namespace: 'stand-in' }, ({ pluginData }) => ({ contents: pluginData }));
    },
  };
}
