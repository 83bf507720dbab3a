// The only way to the agent: `tick`, `run`, the daemon and the OS stub all call `tick`.
import { insist } from '../core/base/problem.js';
import { attemptAsync, messageOf, type Reading } from '../core/base/reading.js';
import { iso } from '../core/base/time.js';
import { judgeClock } from '../core/loop/clock.js';
import { gateEvents, judgeGates, onlyIdlesLane, refusals } from '../core/loop/gates.js';
import { lanesToTry } from '../core/loop/lanes.js';
import type { LoopState, TickSummary } from '../core/loop/state.js';
import { readLoopEnvironment, type LoopEnvironment } from '../loop/environment.js';
import { atLane, type Loop, tickLogFile } from '../loop/loop.js';
import { readLoop } from '../loop/read.js';
import type { Driver } from '../loop/tick-owner.js';
import { updateLoop } from '../loop/update.js';
import { packLoopJournal, pruneTickLogs } from '../loop/upkeep.js';
import type { Guardian } from '../process/guardian.js';
import { announce, announceError, heartbeat } from './announce.js';
import { type Progress, TickContext, type TickParts } from './context.js';
import { whatIsDue } from './due.js';
import { enter } from './enter.js';
import { observeLocal } from './observe.js';
import { recoverFromCrash } from './recover.js';
import { nothingRan, type TickResult } from './result.js';
import { runPhases } from './run-phases.js';
import { withTickLock, type TickLock } from './tick-lock.js';
import { TickLog } from './tick-log.js';

export type { Progress, TickResult };

export interface TickOptions extends Pick<TickParts, 'onProgress' | 'onAdmitted'> {
  readonly guardian: Guardian;
  readonly driver: Driver;
  /** Only if the schedule owes a tick. */
  readonly ifDue?: boolean;
  /** Interrupts the tick. */
  readonly signal?: AbortSignal;
  /** For a driver that calls `announce`, tells of errors and pings the heartbeat in its own time. */
  readonly quiet?: boolean;
}

/** null if every lane is taken. */
async function inFreeLane(loop: Loop, options: TickOptions): Promise<TickResult | null> {
  const state = readLoop(loop);
  // A journal that cannot be read is for the tick itself to report.
  for (const number of state.known ? lanesToTry(state.value) : [1]) {
    const lane = atLane(loop, number);
    const result = await withTickLock(lane, options, (tickLock) => runLocked(lane, tickLock, options)).catch(
      async (error: unknown) => {
        if (!options.quiet) await announceError(lane, options.guardian, messageOf(error));
        throw error;
      },
    );
    if (result !== null) return { ...result, lane: number };
  }
  return null;
}

export async function tick(loop: Loop, options: TickOptions): Promise<TickResult> {
  const result = await inFreeLane(loop, options);
  if (result === null)
    return { ...nothingRan('refused', 'a tick is already under way', insist(readLoop(loop))), busy: true };
  if (result.iteration !== null) await pruneLogsAndPackJournal(loop, result.iteration);
  if (!options.quiet) await Promise.all([announce(loop, options.guardian), heartbeat(loop)]);
  return result;
}

/** The tick is over, so a failure here cannot fail it. Its log says so, and the next tick tries again. */
async function pruneLogsAndPackJournal(loop: Loop, iteration: number): Promise<void> {
  const done = await attemptAsync(async () => {
    pruneTickLogs(loop);
    await packLoopJournal(loop);
  });
  if (done.known) return;
  const log = new TickLog(tickLogFile(loop, iteration), (text) => text);
  log.heading(`could not prune old logs and pack the journal: ${done.why}`);
  log.close();
}

async function runLocked(loop: Loop, tickLock: TickLock, options: TickOptions): Promise<TickResult> {
  const { state } = await updateLoop(loop, () => ({ events: [], result: null }), 'recent');
  const { approval } = state;
  const environment = approval && readLoopEnvironment(loop, approval.config);
  if (!approval || !environment?.known || approval.root !== loop.project.root)
    return refuseOutright(loop, state, environment);

  const context = new TickContext({ ...options, loop, approval, environment: environment.value, tickLock }, state);
  try {
    return await runInContext(context, options.ifDue === true);
  } finally {
    await context.close();
  }
}

/** A loop that was never approved, was moved, or whose environment cannot be read: the `config` gate says which. */
async function refuseOutright(
  loop: Loop,
  before: LoopState,
  environment: Reading<LoopEnvironment> | null,
): Promise<TickResult> {
  const { seen } = await observeLocal(loop, before, environment);
  const { state, result: gates } = await updateLoop(loop, (current, now) => {
    const verdicts = judgeGates(current, ['freeze', 'config'], seen, now);
    return { events: gateEvents(current, verdicts, now), result: verdicts };
  });
  return { ...nothingRan('refused', refusals(gates)[0]?.reason ?? 'it is not approved', state), gates };
}

function resultOf(context: TickContext, gates: TickResult['gates']): TickResult {
  const last = context.summary as TickSummary;
  const state = { ...context.state, last };
  const { outcome, reason, iteration, checks } = last;
  return { ...nothingRan('refused', reason, state), outcome, iteration, gates, checks };
}

async function runInContext(context: TickContext, ifDue: boolean): Promise<TickResult> {
  if (context.lane.open !== null) {
    await recoverFromCrash(context);
    if ((await runPhases(context)) === 'waiting') return resultOf(context, []);
  }

  // A stopped loop is refused even when nothing is due, and an open tick is finished whenever it can be.
  const isStopped = context.state.status.is !== 'running' || judgeClock(context.state, Date.now()) !== undefined;
  const scheduled = ifDue && !isStopped && context.lane.open === null;
  const due = scheduled ? whatIsDue(context.state, context.config, Date.now()) : 'now';
  if (due === 'nothing') {
    const nextAt = context.state.rounds?.nextAt;
    return nothingRan('not_due', nextAt ? `the next round is at ${iso(nextAt)}` : 'it has no schedule', context.state);
  }

  const entry = await enter(context, due);
  if (!entry.entered)
    return {
      ...nothingRan('refused', entry.reason, context.state),
      gates: entry.gates,
      exhausted: entry.exhausted,
      idle: onlyIdlesLane(context.state, entry.gates),
    };
  try {
    await runPhases(context);
  } finally {
    entry.leave();
  }
  return resultOf(context, entry.gates);
}
