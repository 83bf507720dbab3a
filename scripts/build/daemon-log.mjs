// Builds dist/daemon.log.cjs with its libraries inside, less what the daemon's log never uses and would carry for as
// long as it runs: date-fns, with which pino-roll rotates by date (12 MB), and pino's worker threads.
import { build } from 'esbuild';
import { standIns, UNUSED } from '../stand-ins.mjs';

const LEFT_OUT = {
  'pino-roll': {
    'date-fns': UNUSED,
    // The real one would start four threads, to list one folder.
    'fs/promises': `const fs = require('fs');
      for (const name of ['readdir', 'stat', 'unlink']) exports[name] = async (path) => fs[name + 'Sync'](path);`,
  },
  'sonic-boom': { assert: 'module.exports = (holds, message) => { if (!holds) throw new Error(message); };' },
  pino: {
    ...{ './lib/transport': UNUSED, './transport': UNUSED, './lib/multistream': UNUSED, '@pinojs/redact': UNUSED },
    'node:os': "exports.hostname = () => '';",
    worker_threads: 'exports.isMainThread = true;',
  },
};

export default async function () {
  const { metafile } = await build({
    entryPoints: ['src/daemon/log.ts'],
    outfile: 'dist/daemon.log.cjs',
    ...{ bundle: true, platform: 'node', target: 'node20.19', format: 'cjs', minify: true, lineLimit: 200 },
    ...{ legalComments: 'none', plugins: [standIns(LEFT_OUT)], metafile: true, logLevel: 'warning' },
  });
  return Object.keys(metafile.inputs);
}
