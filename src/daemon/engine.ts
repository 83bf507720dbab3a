// V8 is set for speed, and a daemon mostly waits. These flags take effect in a running process, so it does not matter
// what started it.
import { setFlagsFromString } from 'node:v8';
import { SECOND } from '../core/time.js';

/** A spawn takes longer the more memory its parent has, and a run of ticks would grow the young generation to 32 MB. */
const SMALL_HEAP = '--optimize-for-size --semi-space-growth-factor=1';
/** The optimising compilers take 8 MB from their first use, and most of a tick is spent outside JavaScript. */
const NO_OPTIMISER = '--no-opt --no-maglev';

/** A daemon that works for this share of a window gets the optimiser, and keeps it. */
const BUSY = { share: 0.25, windowMs: 10 * SECOND };

export interface Engine {
  /** Call it now and then. */
  look(): void;
}

export function tuneEngine(setFlags: (flags: string) => void = setFlagsFromString): Engine {
  setFlags(`${SMALL_HEAP} ${NO_OPTIMISER}`);
  let window: { since: number; used: NodeJS.CpuUsage } | null = { since: performance.now(), used: process.cpuUsage() };
  return {
    look() {
      if (window === null || performance.now() - window.since < BUSY.windowMs) return;
      const isBusy = process.cpuUsage(window.used).user / 1000 > (performance.now() - window.since) * BUSY.share;
      window = isBusy ? null : { since: performance.now(), used: process.cpuUsage() };
      if (isBusy) setFlags('--opt');
    },
  };
}
