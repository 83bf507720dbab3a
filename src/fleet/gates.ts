// The `tasks` and `fleet` gates of one loop.
import type { LoopConfig } from '../core/loop/config.js';
import { judgeFleet, type Observations } from '../core/fleet/fleet-gate.js';
import type { Applicant } from '../core/fleet/fleet.js';
import { attemptAsync, known, type Reading } from '../core/base/reading.js';
import { doneByOthers } from '../core/tasks/dependencies.js';
import type { Queue } from '../core/tasks/queue.js';
import { type Exhausted, judgeTasks, nextTask } from '../core/tasks/task-gate.js';
import { unknown, type Verdict } from '../core/base/verdict.js';
import { hasOpenPullRequest, type Holder, holderOf, type Task } from '../core/tasks/tasks.js';
import type { Loop } from '../loop/loop.js';
import type { Surroundings } from '../process/run.js';
import { hasWorkOf, isUnfetched } from '../workspace/dependency-work.js';
import type { Connection } from './connection.js';
import { startFollowUps } from './follow-ups.js';
import { syncPullRequests } from './pull-requests.js';
import { listReaders, sourceNames, syncSources } from './sync-sources.js';
import { readyWaiters, takeCount } from './observations.js';

export interface FleetGates {
  readonly tasks: Verdict;
  readonly fleet: Verdict;
  /** Set when the sources are readable, and nothing in them is `doing` or can still be claimed. */
  readonly exhausted: Exhausted | null;
}

export function applicantOf(holder: Holder, config: LoopConfig, resuming: boolean): Applicant {
  const { costPerTick, tokensPerTick } = config.limits;
  // An open tick's agent has run, and been paid for.
  const reserve = resuming ? { cost: 0, tokens: 0 } : { cost: costPerTick ?? 0, tokens: tokensPerTick ?? 0 };
  return { ...holderOf(holder), role: config.role, sources: sourceNames(config), reserve, resuming };
}

/** Asks git about the tasks before the next one, and before the one after that if it must wait. The work of any other counts as missing. */
async function dependencyWork(
  loop: Loop,
  where: Surroundings,
  queue: Queue,
  applicant: Applicant,
): Promise<{ has: (task: Task) => boolean; unfetched: ReadonlySet<string> }> {
  const answers = new Map<string, boolean>();
  const unfetched = new Set<string>();
  for (;;) {
    const next = nextTask(queue, { ...applicant, hasWorkOf: ({ id }) => answers.get(id) !== false });
    const earlier = next?.state === 'todo' ? doneByOthers(queue, next, applicant.owner) : [];
    const unasked = earlier.find(({ id }) => !answers.has(id));
    if (unasked === undefined) return { has: ({ id }) => answers.get(id) === true, unfetched };
    const has = await hasWorkOf(loop, where, unasked);
    answers.set(unasked.id, has);
    if (!has && (await isUnfetched(loop, unasked))) unfetched.add(unasked.id);
  }
}

/** Unknown if the store is. */
export async function judgeFleetGates(
  connection: Connection,
  { loop, config, where }: { loop: Loop; config: LoopConfig; where: Surroundings },
  asking: Applicant,
): Promise<Reading<{ gates: FleetGates; observations: Observations }>> {
  const { owner, sources, resuming, role } = asking;
  // A role's slots depend on the mode, and a sev1 may be in any loop's source.
  const all = role === null ? { readers: [], unread: [] } : listReaders(loop.project);
  const readers = [{ loop, sources: config.tasks }, ...all.readers.filter((other) => other.loop.name !== loop.name)];
  const unread = await syncSources(connection, where, readers);
  if (!unread.known) return unread;
  const statuses = await syncPullRequests(
    connection,
    where,
    (task) => role !== null || task.lastOwner === owner || sources.includes(task.source),
  );
  const followUp = resuming ? undefined : config.followUp;
  const reviews =
    statuses.known && followUp
      ? await startFollowUps(connection, where, { owner, config: followUp, statuses: statuses.value })
      : statuses;
  const count = await takeCount(connection, where);
  if (!count.known) return count;
  const ready = await readyWaiters(connection, owner);
  if (!ready.known) return ready;
  const view = await connection.store.read();
  if (!view.known) return view;
  const { fleet, now } = view.value;
  const atHand = await attemptAsync(() => dependencyWork(loop, where, fleet.tasks, asking));
  const applicant = { ...asking, hasWorkOf: atHand.known ? atHand.value.has : () => false };

  const reasons = (list: readonly { why: string }[]): string | null => list.map(({ why }) => why).join('; ') || null;
  // An open tick needs nothing more from the sources: its own agent may be what left one unreadable.
  const stale = resuming ? null : reasons([...unread.value, ...all.unread]);
  const ownUnread = resuming ? null : reasons(unread.value.filter(({ source }) => sources.includes(source)));
  const observations = { ...count.value, stale, readyWaiters: ready.value, hasWorkOf: applicant.hasWorkOf };
  const verdict = judgeFleet(fleet, now, connection.config, applicant, observations);
  if (ownUnread !== null)
    return known({ observations, gates: { tasks: unknown(ownUnread), fleet: verdict, exhausted: null } });

  if (!atHand.known) {
    const tasks = unknown(`could not tell whether the work of an earlier task is in the base: ${atHand.why}`);
    return known({ observations, gates: { tasks, fleet: verdict, exhausted: null } });
  }

  const { verdict: tasks, exhausted } = judgeTasks(fleet, applicant, atHand.value.unfetched);
  if (reviews.known) return known({ observations, gates: { tasks, fleet: verdict, exhausted } });
  // A merge that could not be seen may be all that the next task waits for, and a follow-up would come first.
  const next = nextTask(fleet.tasks, applicant);
  const mayMissFollowUp =
    followUp !== undefined && (next === null || (next.state === 'todo' && !hasOpenPullRequest(next)));
  const blinded = mayMissFollowUp || (tasks.verdict === 'fail' && exhausted === null);
  const noted: Verdict = { verdict: blinded ? 'unknown' : tasks.verdict, reason: `${tasks.reason}; ${reviews.why}` };
  return known({ observations, gates: { tasks: noted, fleet: verdict, exhausted: blinded ? null : exhausted } });
}
