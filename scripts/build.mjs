// Builds dist/. Start-up time is what a user feels, so each command, and each module that is loaded with `import()`,
// is a CommonJS bundle of its own. Bundles share no module state: pass it in, and never test with `instanceof`.
import { build } from 'esbuild';
import { chmodSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { basename, join, relative, resolve } from 'node:path';
import { writeNotices } from './notices.mjs';
import { onFirstCall, standIns, UNUSED } from './stand-ins.mjs';

const { version, dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
const bundleName = (source) => relative('src', source).replace(/\.ts$/, '').replaceAll(/[\\/]/g, '.');
const sourcesIn = (folder) =>
  readdirSync(folder)
    .filter((file) => file.endsWith('.ts'))
    .map((file) => join(folder, file));

const waiting = new Map([
  ...sourcesIn('src/cli/programs').map((source) => [basename(source, '.ts'), source]),
  ...sourcesIn('src/cli/commands').map((source) => [bundleName(source), source]),
]);
const built = new Set();
const inputs = new Set();

const bundlePerLazyImport = {
  name: 'bundle-per-lazy-import',
  setup(builder) {
    builder.onResolve({ filter: /^\./ }, ({ kind, path, resolveDir }) => {
      if (kind !== 'dynamic-import' || resolveDir.includes('node_modules')) return undefined;
      const source = resolve(resolveDir, path).replace(/\.js$/, '.ts');
      const name = bundleName(source);
      if (!built.has(name)) waiting.set(name, source);
      return { path: `./${name}.cjs`, external: true };
    });
  },
};

const STAND_INS = {
  // Many commands could start a process and seldom do, and loading this takes 1 MB and a tenth of a Node start.
  src: {
    'node:child_process': onFirstCall('node:child_process', ['spawn', 'spawnSync', 'execFile', 'execFileSync']),
    'node:timers/promises': onFirstCall('node:timers/promises', ['setTimeout']),
  },
  // loopctl only writes synchronously, and no signal handler runs during that. Yet this sets a dozen and removes them
  // at every write, and loads two modules only to name its temporary file: together a tenth of a cold tick.
  'write-file-atomic': {
    'signal-exit': 'exports.onExit = () => () => {};',
    worker_threads: 'exports.threadId = 0;',
    'node:crypto':
      'const hash = { update: () => hash, digest: () => hash, readUInt32BE: () => (Math.random() * 2 ** 32) >>> 0 }; exports.createHash = () => hash;',
  },
  // Only its parser is used. Its scheduler loads these, which take 1 MB and several milliseconds.
  'node-cron': { 'node:crypto': UNUSED, child_process: UNUSED },
};

rmSync('dist', { recursive: true, force: true });
while (waiting.size > 0) {
  const entryPoints = Object.fromEntries(waiting);
  for (const name of waiting.keys()) built.add(name);
  waiting.clear();
  const { metafile } = await build({
    entryPoints,
    outdir: 'dist',
    outExtension: { '.js': '.cjs' },
    bundle: true,
    platform: 'node',
    target: 'node20.19',
    format: 'cjs',
    mainFields: ['module', 'main'],
    supported: { 'dynamic-import': false },
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 200,
    legalComments: 'none',
    external: Object.keys(dependencies),
    define: { LOOPCTL_VERSION: JSON.stringify(version) },
    plugins: [bundlePerLazyImport, standIns(STAND_INS)],
    metafile: true,
    logLevel: 'warning',
  });
  for (const input of Object.keys(metafile.inputs)) inputs.add(input);
}
chmodSync('dist/loopctl.cjs', 0o755);

// Each file in scripts/build/ adds something to dist/, and returns the source files that it bundled.
for (const file of readdirSync('scripts/build').filter((name) => name.endsWith('.mjs'))) {
  const step = await import(`./build/${file}`);
  for (const input of await step.default()) inputs.add(input);
}
writeNotices(inputs);
