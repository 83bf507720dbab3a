// V8 is set for speed, and a daemon mostly waits, on the clock or on the kernel. A run of ticks would grow its young
// generation to 32 MB, and its optimising compilers take 10 MB.
import { spawnSync } from 'node:child_process';
import type { Host } from '../project/host.js';

const FRUGAL = ['--optimize-for-size', '--semi-space-growth-factor=1', '--no-opt', '--no-maglev'];

/** For the command line of a new daemon. None if this Node has dropped one of them, and so would refuse to start. */
export function engineFlags({ node, env }: Host): string[] {
  return spawnSync(node, [...FRUGAL, '--version'], { env, windowsHide: true }).status === 0 ? FRUGAL : [];
}

/** For a daemon that was started without them. They take effect in a running process, but the module costs 1.6 MB. */
export async function tuneEngine(): Promise<void> {
  if (FRUGAL.every((flag) => process.execArgv.includes(flag))) return;
  (await import('node:v8')).setFlagsFromString(FRUGAL.join(' '));
}
