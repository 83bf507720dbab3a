// `run`: one loop, tick after tick in each of its lanes, until there is nothing more that it can do by itself.
import { Problem } from '../core/base/problem.js';
import { MINUTE, type Instant } from '../core/base/time.js';
import { isTimed } from '../core/loop/config.js';
import { lacksWorkOrRoom } from '../core/loop/gates.js';
import { laneCount, openTicks } from '../core/loop/lanes.js';
import { pauseAfter } from '../core/loop/pacing.js';
import type { LoopState } from '../core/loop/state.js';
import type { Exhausted } from '../core/tasks/task-gate.js';
import { waitForLock } from '../disk/lock.js';
import { makeFolder } from '../disk/make-folder.js';
import { runLockFile } from '../loop/drivers.js';
import { readLoopEnvironment } from '../loop/environment.js';
import { loopExists, type Loop } from '../loop/loop.js';
import { readLoop } from '../loop/read.js';
import type { Guardian } from '../process/guardian.js';
import { heartbeat } from './announce.js';
import { BusyLanes } from './busy-lanes.js';
import { fleetClientFor } from './observe.js';
import { tick, type Progress, type TickResult } from './tick.js';
import { prepareWait } from './wait.js';

export interface DriveOptions {
  readonly guardian: Guardian;
  /** No tick starts from this moment on. */
  readonly until: Instant | null;
  /** `finish` lets the tick under way end; `interrupt` does not. */
  readonly finish: AbortSignal;
  readonly interrupt: AbortSignal;
  readonly onProgress: (progress: Progress, lane: number) => void;
  readonly onResult: (result: TickResult) => void;
}

export type DriveEnd = { readonly state: LoopState } & (
  { readonly is: 'status' | 'until' | 'asked' } | ({ readonly is: 'exhausted' } & Exhausted)
);

/** The last task may be finished by the very tick that reaches a limit, and then the work is done all the same. */
async function tasksAreOver(loop: Loop, state: LoopState, guardian: Guardian): Promise<Exhausted | null> {
  const { approval } = state;
  const environment =
    approval?.config.tasks.length && openTicks(state).length === 0 ? readLoopEnvironment(loop, approval.config) : null;
  if (!approval || !environment?.known) return null;
  const fleetClient = fleetClientFor(loop, approval, environment.value, guardian);
  const { exhausted } = await fleetClient.readGates({ lookOnly: true, resuming: false });
  await fleetClient.close();
  return exhausted;
}

async function endOf(
  loop: Loop,
  { state, exhausted }: TickResult,
  accepted: boolean,
  guardian: Guardian,
): Promise<DriveEnd | null> {
  const unscheduled = state.approval?.config.schedule === null;
  if (exhausted && unscheduled) return { is: 'exhausted', ...exhausted, state };
  if (state.status.is === 'running' || state.status.is === 'paused') return null;
  const onLimit =
    state.status.is === 'halted' && ['iterations', 'cost', 'tokens', 'duration'].includes(state.status.reason);
  const over = accepted && onLimit && unscheduled ? await tasksAreOver(loop, state, guardian) : null;
  return over ? { is: 'exhausted', ...over, state } : { is: 'status', state };
}

export async function drive(loop: Loop, first: LoopState, options: DriveOptions): Promise<DriveEnd> {
  const { guardian, until, finish } = options;
  makeFolder(loop.store);
  const lock = await waitForLock(loop.project.locks, runLockFile(loop), 300);
  if (lock === null)
    throw new Problem(
      'refused',
      `another \`loopctl run\` is driving ${loop.name}.\nWatch it: loopctl log ${loop.name} -f`,
    );
  const lanes = new BusyLanes();
  const whyStop = (): 'asked' | 'until' | null =>
    finish.aborted ? 'asked' : until !== null && Date.now() >= until ? 'until' : null;
  // A long tick, or a long wait, is no sign of a dead machine.
  const pings = setInterval(() => void heartbeat(loop), MINUTE);
  try {
    for (let state = first, setbacks = 0, accepted = false; ;) {
      const stop = whyStop();
      if (stop !== null && lanes.isEmpty) return { is: stop, state };
      if (!loopExists(loop)) throw new Problem('refused', `the loop ${loop.name} has been removed`);
      const wait = prepareWait(loop, state);
      const latest = readLoop(loop);
      if (latest.known) state = latest.value;
      const ifDue = isTimed(state.approval?.config.schedule ?? null);
      const how = {
        guardian,
        driver: 'run',
        ifDue,
        signal: options.interrupt,
        onProgress: options.onProgress,
      } as const;
      await lanes.fill(
        laneCount(state),
        () => whyStop() === null,
        (onAdmitted) => tick(loop, { ...how, onAdmitted }),
      );
      const result = await lanes.next();
      if (result === null) continue;
      ({ state } = result);
      if (result.iteration !== null) accepted = result.outcome === 'ok' || result.outcome === 'degraded';
      // The other lanes have their tasks, though the journal does not yet say that they have started.
      const isEarly = !result.idle && !lanes.isEmpty && lacksWorkOrRoom(result.gates);
      if (!isEarly) options.onResult(result);
      const end = lanes.isEmpty ? await endOf(loop, result, accepted, guardian) : null;
      if (end) return end;

      const pace = pauseAfter(result, setbacks, Date.now());
      ({ setbacks } = pace);
      await wait(state, Math.min(pace.wakeAt, until ?? Infinity), AbortSignal.any([finish, lanes.ended]));
    }
  } finally {
    clearInterval(pings);
    lock.release();
  }
}
