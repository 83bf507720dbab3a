import { doneByOthers, stuckTasks, waitsFor } from './dependencies.js';
import type { Applicant, Fleet } from '../fleet/fleet.js';
import { machineOf } from '../fleet/machines.js';
import { scopesOverlap } from './overlap.js';
import { heldBy, type Queue } from './queue.js';
import { byUrgency, roleOf, ROLES, showSource, type Role, type Task } from './tasks.js';
import { oneLine } from '../base/text.js';
import { fail, failUntilMended, pass, type Verdict } from '../base/verdict.js';

/** Up to `most` tasks that could be claimed now, and that `suit`: each source's own in turn, source after source. */
export function claimable(
  queue: Queue,
  sources: Iterable<string>,
  role: Role,
  most: number,
  suits: (task: Task) => boolean = () => true,
): Task[] {
  const found: Task[] = [];
  for (const source of sources) {
    for (const task of queue.line(source, role)) {
      if (found.length >= most) return found;
      if (waitsFor(queue, task).length === 0 && suits(task)) found.push(task);
    }
  }
  return found;
}

function lackedWork(queue: Queue, task: Task, { owner, hasWorkOf }: Applicant): Task | undefined {
  return hasWorkOf && doneByOthers(queue, task, owner).find((earlier) => !hasWorkOf(earlier));
}

/** The task that the lane has, or else the one that it would claim. */
export function nextTask(queue: Queue, applicant: Applicant): Task | null {
  const { owner, role, sources, resuming } = applicant;
  const own = heldBy(queue, applicant);
  if (own !== null || resuming) return own;
  const beside = queue.inState('doing').filter(({ lease }) => lease?.owner === owner);
  const suits = (task: Task): boolean =>
    !beside.some(({ scope }) => scopesOverlap(scope, task.scope)) && lackedWork(queue, task, applicant) === undefined;
  const roles = role === null ? ROLES : [role];
  const firsts = sources.flatMap((source) => roles.flatMap((kind) => claimable(queue, [source], kind, 1, suits)));
  return firsts.sort(byUrgency)[0] ?? null;
}

export function needsTask({ sources, resuming }: Applicant): boolean {
  return sources.length > 0 && !resuming;
}

/** What is left of a list that has no task to claim. */
export interface Exhausted {
  readonly blocked: number;
  readonly setAside: number;
}

export interface TaskOutlook {
  readonly verdict: Verdict;
  /** Set when no task of the loop's is `doing` or can still be claimed. */
  readonly exhausted: Exhausted | null;
}

/** By its id, since its loop's branch moves on after a squash. */
function fetchCure({ commit, lastOwner }: Task): string {
  const machine = machineOf(lastOwner as string);
  return `. Its commit is not in this clone, so a squash of it is not recognised until you fetch it from ${machine}: git fetch URL_OF_THAT_CLONE ${commit}`;
}

/** The `tasks` gate, for a loop whose sources have been read. `unfetched` are the tasks whose commits only another machine has. */
export function judgeTasks(
  { tasks: queue, head }: Fleet,
  applicant: Applicant,
  unfetched: ReadonlySet<string> = new Set(),
): TaskOutlook {
  const next = nextTask(queue, applicant);
  if (next !== null) return { verdict: pass(`${next.id}: ${oneLine(next.title, 80)}`), exhausted: null };
  if (!needsTask(applicant)) return { verdict: pass('it needs no task'), exhausted: null };

  const { role, sources } = applicant;
  const stuck = stuckTasks(queue);
  const counts = { doing: 0, todo: 0, review: 0, blocked: 0, stuck: 0, done: 0, dropped: 0 };
  for (const task of queue.all()) {
    if (!sources.includes(task.source) || (role !== null && roleOf(task) !== role)) continue;
    counts[stuck.has(task.id) ? 'stuck' : task.state]++;
  }
  const setAside = sources.reduce((count, source) => count + (head.sources[source]?.setAside?.length ?? 0), 0);
  const tally = Object.entries({
    done: counts.done,
    'in review': counts.review,
    'being worked on': counts.doing,
    'waiting for another': counts.todo,
    blocked: counts.blocked,
    'waiting for one that is blocked, dropped or missing': counts.stuck,
    'set aside': setAside,
  }).flatMap(([what, count]) => (count > 0 ? [`${count} ${what}`] : []));
  const kind = { grow: 'growth task', fix: 'fix', any: 'task' }[role ?? 'any'];
  const reason = `no ${kind} to claim in ${sources.map(showSource).join(', ')}`;
  const held = applicant.hasWorkOf && nextTask(queue, { ...applicant, hasWorkOf: undefined });
  const lacked = held && lackedWork(queue, held, applicant);
  const cure = lacked
    ? `. ${held.id} needs the work of ${lacked.id}, which ${lacked.lastOwner} did: bring that into the base${unfetched.has(lacked.id) ? fetchCure(lacked) : ''}`
    : '';
  const isStuck = Boolean(lacked) || (counts.doing + counts.todo === 0 && counts.blocked + counts.stuck > 0);
  return {
    verdict: (isStuck ? failUntilMended : fail)(tally.length > 0 ? `${reason}: ${tally.join(', ')}${cure}` : reason),
    exhausted: counts.doing + counts.todo === 0 ? { blocked: counts.blocked + counts.stuck, setAside } : null,
  };
}

/**
 * Whether a hold says only that every task is done, dropped or in review, which is no trouble. It reads the tally of
 * `judgeTasks`, since that is all that a journal keeps.
 */
export function isListFinished(hold: { gate: string; blind: boolean; reason: string } | null): boolean {
  if (hold?.gate !== 'tasks' || hold.blind) return false;
  return hold.reason.includes(' to claim in ') && !/[:,] \d+ (?:being worked on|waiting for|blocked)/.test(hold.reason);
}

/** Whether a hold is for tasks that come after others which are not done. It reads the same tally. */
export function isWaitingForTask(gate: string, reason: string): boolean {
  return gate === 'tasks' && /[:,] \d+ waiting for another/.test(reason);
}
