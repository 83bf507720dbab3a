import { questionOf } from '../core/tasks/answer.js';
import { machineOf } from '../core/fleet/machines.js';
import { describeDenials } from '../core/review/denials.js';
import { denialsIn } from '../core/review/tick-flags.js';
import { waitsFor } from '../core/tasks/dependencies.js';
import { insist, Problem } from '../core/base/problem.js';
import type { Queue } from '../core/tasks/queue.js';
import { attempt, blind, known, type Reading } from '../core/base/reading.js';
import { findTask, tasksCalled } from '../core/tasks/task-lookup.js';
import { byUrgency, type Severity, type Task, type TaskState } from '../core/tasks/tasks.js';
import { iso } from '../core/base/time.js';
import { withFleet, type Connection } from '../fleet/connection.js';
import { refreshQueue, type Refreshed } from '../fleet/refresh.js';
import { lapseClaims } from '../fleet/observations.js';
import { inMemoryCopy } from '../fleet/store.js';
import { readLoop } from '../loop/read.js';
import type { Guardian } from '../process/guardian.js';
import type { Project } from '../project/project.js';
import { readTicksOnTask } from './review/past-ticks.js';
import { pullRequestView } from './review/pull-request.js';
import type { PullRequestView } from './review/shape.js';

/** One entry of `task list --json`. */
export interface TaskView {
  readonly id: string;
  readonly title: string;
  readonly state: TaskState;
  readonly owner: string | null;
  readonly severity: Severity | null;
  readonly file_scope: readonly string[];
  readonly source: string;
  readonly priority: number | null;
  readonly after: readonly string[];
  /** Those of `after` that are not done. */
  readonly waits_for: readonly string[];
  readonly attempts: number;
  readonly reason: string | null;
  /** Set if the agent blocked it to ask this. */
  readonly question: string | null;
  readonly since: string;
  readonly lease_until: string | null;
  readonly last_owner: string | null;
  readonly commit: string | null;
  readonly pull_request: string | null;
  readonly pull_request_status: PullRequestView | null;
  readonly parked_refs: readonly string[];
}

export function taskView(task: Task, queue: Queue): TaskView {
  return {
    id: task.id,
    title: task.title,
    state: task.state,
    owner: task.lease && task.lease.owner,
    severity: task.severity,
    file_scope: task.scope,
    source: task.source,
    priority: task.priority,
    after: task.after,
    waits_for: waitsFor(queue, task),
    attempts: task.attempts,
    reason: task.why,
    question: questionOf(task),
    since: iso(task.since),
    lease_until: task.lease && iso(task.lease.until),
    last_owner: task.lastOwner,
    commit: task.commit,
    pull_request: task.pullRequest,
    pull_request_status: pullRequestView(task),
    parked_refs: task.parkedRefs,
  };
}

export interface Preview extends Refreshed {
  /** To a copy in memory, which has the queue as the next tick would find it. */
  readonly connection: Connection;
  readonly queue: Queue;
}

export async function previewQueue(
  real: Connection,
  reach: 'files' | 'everything',
  guardian?: Guardian,
): Promise<Reading<Preview>> {
  const connection = { ...real, store: await inMemoryCopy(real.store) };
  const lapsed = await lapseClaims(connection, null);
  if (!lapsed.known) return lapsed;
  const refreshed = await refreshQueue(connection, reach, guardian);
  if (!refreshed.known) return refreshed;
  const view = await connection.store.read();
  return view.known ? known({ ...refreshed.value, connection, queue: view.value.fleet.tasks }) : view;
}

/** Every task, in the order of claiming, with the sources that could not be read. */
export function lookAtTasks(
  project: Project,
  reach: 'files' | 'everything',
): Promise<Reading<Refreshed & { tasks: TaskView[] }>> {
  return withFleet(project, async (connection) => {
    const preview = await previewQueue(connection, reach);
    if (!preview.known) return preview;
    const { queue, unread, reviewsUnread, setAside, notes } = preview.value;
    const bySource = (one: Task, other: Task): number =>
      Number(one.source > other.source) - Number(one.source < other.source);
    const tasks = [...queue.all()].sort(
      (one, other) => byUrgency(one, other) || bySource(one, other) || one.order - other.order,
    );
    return known({ tasks: tasks.map((task) => taskView(task, queue)), unread, reviewsUnread, setAside, notes });
  });
}

/** A source that cannot be read keeps the tasks that it last had, and never makes an empty list. */
export function tasksUnlessUnread({ tasks, unread }: Refreshed & { tasks: TaskView[] }): Reading<TaskView[]> {
  return tasks.length === 0 && unread[0] ? blind(unread[0].why) : known(tasks);
}

/** Starts no process. */
export async function listTasks(project: Project): Promise<Reading<TaskView[]>> {
  const seen = await lookAtTasks(project, 'files');
  return seen.known ? tasksUnlessUnread(seen.value) : seen;
}

export interface TaskDetail extends TaskView {
  readonly body: string;
  /** The agent's last words on it. */
  readonly summary: string | null;
  /** What its agent was refused, and what would allow that. */
  readonly denied: string | null;
  /** Why that cannot be told. */
  readonly denied_reason: string | null;
}

/** From the journal of the loop that last had it. */
function deniedOn({ id, lastOwner }: Task, { owners }: Connection): string | null {
  if (lastOwner === null) return null;
  const machine = machineOf(lastOwner);
  if (machine !== null) throw new Error(`only the machine ${machine} has the ticks of ${lastOwner}`);
  const loop = owners.loopOf(lastOwner);
  if (loop === null) throw new Error(`${lastOwner} is no loop of this project folder`);
  const denials = denialsIn(readTicksOnTask(loop, id));
  return denials.length === 0 ? null : describeDenials(denials, insist(readLoop(loop)).approval?.config ?? null);
}

/** Throws a Problem if no one task is called that. */
export function showTask(project: Project, word: string): Promise<Reading<TaskDetail>> {
  return withFleet(project, async (connection) => {
    let preview = await previewQueue(connection, 'files');
    const isLacking = ({ queue }: Preview): boolean => tasksCalled(queue, word).length === 0;
    if (preview.known && isLacking(preview.value)) preview = await previewQueue(connection, 'everything');
    if (!preview.known) return preview;
    const { queue, unread } = preview.value;
    if (unread[0] && isLacking(preview.value)) {
      throw new Problem('blind', `there is no task ${word} in what could be read: ${unread[0].why}`);
    }
    const task = findTask(queue, word);
    const denied = attempt(() => deniedOn(task, connection));
    return known({
      ...taskView(task, queue),
      body: task.body,
      summary: task.summary ?? null,
      denied: denied.known ? denied.value : null,
      denied_reason: denied.known ? null : denied.why,
    });
  });
}
