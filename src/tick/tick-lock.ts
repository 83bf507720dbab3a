import { setMaxListeners } from 'node:events';
import { join } from 'node:path';
import { attempt } from '../core/base/reading.js';
import { knownLanes } from '../core/loop/lanes.js';
import { waitForLock, type Lock } from '../disk/lock.js';
import { makeFolder } from '../disk/make-folder.js';
import { statIfPresent } from '../disk/read.js';
import { writeProblem } from '../disk/replace.js';
import { atLane, laneStore, type Loop, usedLanes } from '../loop/loop.js';
import { readLoop } from '../loop/read.js';
import {
  clearTickOwner,
  readTickOwner,
  stopRequested,
  tickLockFile,
  writeTickOwner,
  type Driver,
} from '../loop/tick-owner.js';
import { withStateLock } from '../loop/update.js';
import { newMarker, type Marker } from '../process/marker.js';
import { sweep } from '../process/sweep.js';
import { mirroredSwitch } from '../project/freeze.js';
import { observeFreeze } from './observe.js';

export interface TickLock {
  readonly marker: Marker;
  /** Aborts on `--now`, on the kill switch, and with the caller's own signal. */
  readonly signal: AbortSignal;
  readonly interrupt: (why: string) => void;
}

const WATCH_EVERY_MS = 200;

function isMirrored({ project }: Loop): boolean {
  const mirror = attempt(() => statIfPresent(mirroredSwitch(project)));
  return mirror.known && mirror.value !== null;
}

function whyStop(loop: Loop, mirrorIsOld: boolean): string | null {
  // Its kill switch may have gone with it.
  const root = attempt(() => statIfPresent(loop.project.root));
  if (root.known && root.value === null) return 'the project was moved or deleted';
  const freeze = observeFreeze(loop, mirrorIsOld ? null : undefined);
  if (!freeze.known || freeze.value !== null) return freeze.known ? freeze.value : freeze.why;
  const requested = attempt(() => stopRequested(loop));
  if (!requested.known) return `a request to stop could not be looked for: ${requested.why}`;
  return requested.value ? 'a person interrupted it' : null;
}

/** Runs `work` as the only one at the lane's workspace, with no survivor of an earlier holder left. null if it is taken. */
export async function withTickLock<R>(
  loop: Loop,
  holder: { driver: Driver; signal?: AbortSignal },
  work: (tickLock: TickLock) => Promise<R>,
): Promise<R | null> {
  const lock = await withStateLock(loop, () => {
    makeFolder(laneStore(loop));
    return loop.project.locks.tryLock(tickLockFile(loop));
  });
  if (lock === null) return null;
  const stop = new AbortController();
  const interrupt = (why: string): void => stop.abort(new Error(why));
  const onAbort = (): void => stop.abort(holder.signal?.reason);
  // A local copy of the shared kill switch may be older than a `thaw`. So it is ignored here, and the gates ask the store.
  let mirrorIsOld = holder.driver !== 'check' && isMirrored(loop);
  const watch = setInterval(() => {
    mirrorIsOld &&= isMirrored(loop);
    const why = whyStop(loop, mirrorIsOld);
    if (why !== null) interrupt(why);
  }, WATCH_EVERY_MS);
  // Each of a driver's ticks listens, and past ten Node would warn of a leak.
  if (holder.signal) setMaxListeners(0, holder.signal);
  holder.signal?.addEventListener('abort', onAbort);
  if (holder.signal?.aborted) onAbort();
  try {
    const earlier = readTickOwner(loop);
    if (earlier !== null) sweep({ marker: earlier.marker, leader: null });
    const marker = newMarker();
    try {
      try {
        clearTickOwner(loop);
        writeTickOwner(loop, { driver: holder.driver, pid: process.pid, marker, root: loop.project.root });
      } catch (error) {
        throw writeProblem(loop.store, error);
      }
      return await work({ marker, signal: stop.signal, interrupt });
    } finally {
      clearTickOwner(loop);
    }
  } finally {
    clearInterval(watch);
    holder.signal?.removeEventListener('abort', onAbort);
    lock.release();
  }
}

/** Runs `work` with no tick in any lane. null if one is under way. */
export function withEveryTickLock<R>(loop: Loop, work: () => Promise<R>): Promise<R | null> {
  const state = readLoop(loop);
  const configured = state.known ? knownLanes(state.value).map(({ number }) => number) : [];
  const from = ([lane, ...rest]: number[]): Promise<R | null> =>
    lane === undefined ? work() : withTickLock(atLane(loop, lane), { driver: 'check' }, () => from(rest));
  return from([...new Set([...usedLanes(loop).map(({ lane }) => lane), ...configured])]);
}

/** Another lane may hold it for as long as its checks take, so only an interruption ends the wait. */
export async function takeBranchLock(loop: Loop, signal: AbortSignal): Promise<Lock> {
  for (;;) {
    const lock = await waitForLock(loop.project.locks, join(loop.store, 'branch.lock'), WATCH_EVERY_MS);
    if (lock !== null) return lock;
    signal.throwIfAborted();
  }
}
