// What the daemon does for a loop. Each job runs in a worker thread, so it takes and gives plain data.
import { insist, Problem } from '../core/base/problem.js';
import { attemptAsync } from '../core/base/reading.js';
import { plural } from '../core/base/text.js';
import { MINUTE, SECOND, type Instant } from '../core/base/time.js';
import type { LoopEvent } from '../core/loop/events.js';
import type { LoopState } from '../core/loop/state.js';
import { overdueEvents, type LatenessWatch } from '../core/schedule/lateness.js';
import { isRunInForeground } from '../loop/drivers.js';
import { readLoopEnvironment } from '../loop/environment.js';
import type { Loop } from '../loop/loop.js';
import { readLoop } from '../loop/read.js';
import { tickingLanes, whySuspended } from '../loop/tick-owner.js';
import { record, updateLoop } from '../loop/update.js';
import { packLoopJournal, pruneTickLogs } from '../loop/upkeep.js';
import type { Guardian } from '../process/guardian.js';
import { announce } from '../tick/announce.js';
import { fleetClientFor } from '../tick/observe.js';
import { tick, type TickResult } from '../tick/tick.js';
import type { Level } from './log.js';

/** What a job tells the main thread before it ends. */
export type News =
  | { readonly is: 'log'; readonly level: Level; readonly message: string; readonly fields?: object }
  | { readonly is: 'admitted' }
  | { readonly is: 'state'; readonly state: LoopState }
  | { readonly is: 'maintain'; readonly at: Instant };

interface JobContext {
  readonly loop: Loop;
  readonly guardian: Guardian;
  readonly signal: AbortSignal;
  readonly tell: (news: News) => void;
}

async function refuseIfSuspended(loop: Loop): Promise<void> {
  const why = whySuspended(loop, await tickingLanes(loop));
  if (why !== null) throw new Problem('blind', why);
}

/** `late` is recorded once the tick has started. null if `run` drives the loop: its user would not see this tick. */
async function tickIfDue(
  { loop, guardian, signal, tell }: JobContext,
  late: LoopEvent | null,
): Promise<TickResult | null> {
  if (isRunInForeground(loop)) return refuseIfSuspended(loop).then(() => null);
  let noted: Promise<unknown> | undefined;
  const result = await tick(loop, {
    guardian,
    driver: 'daemon',
    ifDue: true,
    quiet: true,
    signal,
    onAdmitted: () => tell({ is: 'admitted' }),
    onProgress: ({ is }) => {
      if (is !== 'started' || late === null) return;
      noted = attemptAsync(() => record(loop, late)).then((written) => {
        if (!written.known)
          tell({ is: 'log', level: 'error', message: `could not record that it was late: ${written.why}` });
        tell({ is: 'maintain', at: Date.now() });
      });
    },
  });
  await noted;
  if (result.busy) await refuseIfSuspended(loop);
  return result;
}

export interface Lateness {
  readonly excusedAt: Instant;
  readonly watch: LatenessWatch;
  readonly cause: string;
}

async function judgeLateness({ loop, tell }: JobContext, lateness: Lateness): Promise<void> {
  const cause = isRunInForeground(loop) ? '`loopctl run` is driving it, and may be suspended' : lateness.cause;
  const { state, result: events } = await updateLoop(loop, (current, now) => {
    const events = overdueEvents(current, { ...lateness, cause }, now);
    return { events, result: events };
  });
  for (const event of events)
    if (event.is === 'incident') tell({ is: 'log', level: 'warn', message: `overdue: ${event.detail}` });
  tell({ is: 'state', state });
}

/** A paused loop is not ticked, and must still hear that another machine has halted it. */
async function catchUp({ loop, guardian }: JobContext): Promise<void> {
  const state = readLoop(loop);
  const approval = state.known ? state.value.approval : null;
  const environment = approval && readLoopEnvironment(loop, approval.config);
  if (!approval || !environment?.known) return;
  const fleetClient = fleetClientFor(loop, approval, environment.value, guardian);
  await fleetClient.catchUp();
  await fleetClient.close();
}

async function sendAlerts({ loop, guardian, tell }: JobContext): Promise<void> {
  const { nextAt } = await announce(loop, guardian);
  if (nextAt !== null) tell({ is: 'maintain', at: Math.max(nextAt, Date.now() + SECOND) });
}

/** A tick does this too. This is for a loop that has stopped. */
async function prune({ loop, tell }: JobContext): Promise<void> {
  const pruned = pruneTickLogs(loop);
  if (pruned > 0)
    tell({ is: 'log', level: 'info', message: `pruned ${plural(pruned, 'tick log')}`, fields: { pruned } });
  await packLoopJournal(loop);
}

/** A step that fails is tried again, and does not keep the others from being done. False if lateness was not judged. */
async function maintain(
  job: JobContext,
  wanted: { lateness: Lateness | null; shared: boolean; pruning: boolean },
): Promise<boolean> {
  const { lateness, shared, pruning } = wanted;
  const step = async (what: string, work: () => Promise<void>): Promise<boolean> => {
    const done = await attemptAsync(work);
    if (done.known) return true;
    job.tell({ is: 'log', level: 'error', message: `could not ${what}: ${done.why}` });
    job.tell({ is: 'maintain', at: Date.now() + MINUTE });
    return false;
  };
  const isJudged =
    lateness === null || (await step('record whether it is overdue', () => judgeLateness(job, lateness)));
  if (shared) await step('hear from the other machines', () => catchUp(job));
  await step('send its alerts', () => sendAlerts(job));
  if (pruning) await step('prune its tick logs and pack its journal', () => prune(job));
  return isJudged;
}

export const JOBS = {
  tick: tickIfDue,
  maintain,
  read: ({ loop }: JobContext): LoopState => insist(readLoop(loop)),
};
