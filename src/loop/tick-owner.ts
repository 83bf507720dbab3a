// Whoever holds a lane's tick lock says so in a side file, before starting any process. That file is how the next
// holder finds survivors, how a command knows that it runs inside a tick, and, by being renamed, how a tick is told to
// stop: a rename needs no room on the disk.
import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isSuspended } from '../disk/alive.js';
import { isHeld } from '../disk/lock.js';
import { statIfPresent, unlessMissing } from '../disk/read.js';
import { removeFile } from '../disk/remove.js';
import { readRebuildable } from '../disk/side-file.js';
import { isMarker, type Marker } from '../process/marker.js';
import { atLane, laneStore, type Loop, usedLanes } from './loop.js';
import { withStateLock } from './update.js';

export type Driver = 'tick' | 'run' | 'daemon' | 'schedule' | 'check';

export interface TickOwner {
  readonly driver: Driver;
  readonly pid: number;
  readonly marker: Marker;
  /** Tells this project's file from one that came with a copy of the project. */
  readonly root: string;
}

const ownerFile = (loop: Loop): string => join(laneStore(loop), 'tick.owner');
const stopFile = (loop: Loop): string => join(laneStore(loop), 'tick.stop');

export function tickLockFile(loop: Loop): string {
  return join(laneStore(loop), 'tick.lock');
}

/** The present holder, or one that died holding. The writer of an unfinished file has started nothing yet. */
export function readTickOwner(loop: Loop): TickOwner | null {
  const read = (file: string): TickOwner | null => readRebuildable(file, ({ marker }: TickOwner) => isMarker(marker));
  const owner = read(ownerFile(loop)) ?? read(stopFile(loop));
  return owner?.root === loop.project.root ? owner : null;
}

export function writeTickOwner(loop: Loop, owner: TickOwner): void {
  writeFileSync(ownerFile(loop), `${JSON.stringify(owner)}\n`);
}

export function clearTickOwner(loop: Loop): void {
  for (const file of [ownerFile(loop), stopFile(loop)]) removeFile(file);
}

/** Tells the tick of every lane. Gives whether there was one. */
export function requestStop(loop: Loop): boolean {
  return (
    usedLanes(loop).filter((lane) => unlessMissing(() => renameSync(ownerFile(lane), stopFile(lane))) !== null).length >
    0
  );
}

export function stopRequested(loop: Loop): boolean {
  return statIfPresent(stopFile(loop)) !== null;
}

/** Asks the kernel, and only when a tick seems to be under way. Takers hold the state lock too, so looking turns none away. */
export async function isLaneTicking(loop: Loop): Promise<boolean> {
  if (statIfPresent(ownerFile(loop)) === null && !stopRequested(loop)) return false;
  return withStateLock(loop, () => isHeld(loop.project.locks, tickLockFile(loop)));
}

/** The numbers of the lanes that have a tick under way. */
export async function tickingLanes(loop: Loop): Promise<number[]> {
  const ticking: number[] = [];
  for (const lane of usedLanes(loop)) if (await isLaneTicking(lane)) ticking.push(lane.lane);
  return ticking;
}

export async function isTicking(loop: Loop): Promise<boolean> {
  return (await tickingLanes(loop)).length > 0;
}

/** null unless the process that has a tick under way in one of these lanes is suspended, as by Ctrl-Z. */
export function whySuspended(loop: Loop, lanes: readonly number[]): string | null {
  const owner = lanes.map((lane) => readTickOwner(atLane(loop, lane))).find((one) => one && isSuspended(one.pid));
  return owner
    ? `process ${owner.pid} has a tick under way, and is suspended. Resume it: kill -CONT ${owner.pid}`
    : null;
}
