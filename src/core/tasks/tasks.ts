import { plural } from '../base/text.js';
import type { Instant } from '../base/time.js';
import type { Followed, SeenPullRequest } from '../review/pull-request.js';
import { showCommand, type TaskSource } from '../loop/config.js';
import type { Claim } from '../tick/work.js';
import type { Feedback } from './feedback.js';
import { SEVERITIES, type Severity } from './listing.js';

export const TASK_STATES = ['todo', 'doing', 'review', 'blocked', 'done', 'dropped'] as const;
export type TaskState = (typeof TASK_STATES)[number];

export { SEVERITIES, type Severity };

/** Tasks with a severity are fix work, the others growth. */
export type Role = 'grow' | 'fix';
export const ROLES: readonly Role[] = ['grow', 'fix'];

/** The source of what `task add` and `task import` put in the queue. */
export const QUEUE = 'queue';

/** Where a task was read from. */
export interface Origin {
  /** Relative to the project; null for a source that is no file. */
  readonly file: string | null;
  readonly key: string;
  /** What its source calls it: `US-001`, `42`. */
  readonly label: string;
  /** Its item's `name`, unless that is its title. */
  readonly name?: string;
  /**
   * What the source last said of it. Only a change from this closes the task. `shielded`: a tick has changed the item,
   * so whatever the source says next is noted, and closes nothing.
   */
  readonly listed: 'open' | 'done' | 'dropped' | 'gone' | 'shielded';
}

/** A lane of a loop. Without `lane`, the first. */
export interface Holder {
  readonly owner: string;
  readonly lane?: number;
}

export function isSameHolder(one: Holder, other: Holder): boolean {
  return one.owner === other.owner && (one.lane ?? 1) === (other.lane ?? 1);
}

export function holderOf({ owner, lane = 1 }: Holder): Holder {
  return lane === 1 ? { owner } : { owner, lane };
}

export interface Task {
  readonly id: string;
  readonly title: string;
  readonly body: string;
  /** A `sourceName`. */
  readonly source: string;
  readonly origin: Origin | null;
  /** Its place in its source. */
  readonly order: number;
  readonly severity: Severity | null;
  /** Labelled `hard`, or added with `--hard`. Ask `isHard`. */
  readonly hard?: true;
  /** The lower, the sooner. */
  readonly priority: number | null;
  readonly after: readonly string[];
  readonly scope: readonly string[];

  readonly state: TaskState;
  readonly since: Instant;
  /** Why it came to this state, where that needs saying. */
  readonly why: string | null;
  /** Only while it is `doing`; a person may also have moved it there for themselves. */
  readonly lease: (Holder & { readonly until: Instant }) | null;
  /** Of the claim that holds it, or that ended it. 0 once that claim was taken away. */
  readonly fence: number;
  readonly attempts: number;
  readonly lastOwner: string | null;
  readonly parkedRefs: readonly string[];
  readonly commit: string | null;
  readonly pullRequest: string | null;
  /** Absent until GitHub has been asked about `pullRequest`, and again after each push to it. */
  readonly seen?: SeenPullRequest;
  readonly followed?: Followed;
  /** For its next prompts, oldest first. */
  readonly feedback: readonly Feedback[];
  /** Whether it was the agent that last blocked it. Ask `questionOf`. */
  readonly asked?: boolean;
  /** The ref of the parked work that its next tick starts from. */
  readonly resumeFrom?: string;
  /** The last of `parkedRefs` that a person discarded. An answer does not bring it back. */
  readonly discardedRef?: string;
  /** The agent's last words on it. */
  readonly summary: string | null;
}

export type TaskText = Pick<
  Task,
  'title' | 'body' | 'source' | 'origin' | 'order' | 'severity' | 'hard' | 'priority' | 'after' | 'scope'
>;

export function newTask(id: string, text: TaskText, now: Instant): Task {
  return {
    id,
    ...text,
    state: 'todo',
    since: now,
    why: null,
    lease: null,
    fence: 0,
    attempts: 0,
    lastOwner: null,
    parkedRefs: [],
    commit: null,
    pullRequest: null,
    feedback: [],
    summary: null,
  };
}

/** A change that is not its owner's doing. It ends the claim, and a tick that still works under it delivers nothing. */
export function moved(task: Task, state: TaskState, why: string | null, now: Instant): Task {
  const attempts = state === 'todo' && task.state !== 'doing' ? 0 : task.attempts;
  return { ...task, state, why, since: now, lease: null, fence: 0, attempts };
}

export function claimed(task: Task, holder: Holder, fence: number, now: Instant, leaseTtlMs: number): Task {
  const lease = { ...holderOf(holder), until: now + leaseTtlMs };
  return { ...task, state: 'doing', why: null, since: now, lease, fence, lastOwner: holder.owner };
}

export function renewed(task: Task, until: Instant): Task {
  return { ...task, lease: task.lease && { ...task.lease, until } };
}

export function isFinished({ state }: Task): boolean {
  return state === 'done' || state === 'dropped';
}

/** As far as is known. Any tick on such a task works on that pull request, and opens no other. */
export function hasOpenPullRequest(task: Task): boolean {
  return task.pullRequest !== null && !isFinished(task) && (task.seen?.state ?? 'open') === 'open';
}

export function roleOf(task: Task): Role {
  return task.severity === null ? 'grow' : 'fix';
}

export function sourceName(source: TaskSource): string {
  switch (source.is) {
    case 'queue':
      return QUEUE;
    case 'file':
      return fileSourceName(source.path, source.tag);
    case 'github':
      return source.label === null ? 'github' : `github:${source.label}`;
    case 'run':
      return `run:${showCommand(source.command)}`;
  }
}

export function fileSourceName(path: string, tag?: string): string {
  return tag === undefined ? `file:${path}` : `file:${path}#${tag}`;
}

/** A source's name, as a message shows it. */
export function showSource(name: string): string {
  return name === QUEUE ? 'the queue' : name.replace(/^file:/, '');
}

/** Follow-ups first; then by severity, then priority. A task without one comes after all that have one. */
export function byUrgency(one: Task, other: Task): number {
  const isFollowUp = (task: Task): boolean => task.state === 'todo' && hasOpenPullRequest(task);
  if (isFollowUp(one) !== isFollowUp(other)) return isFollowUp(one) ? -1 : 1;
  const rank = ({ severity }: Task): number => (severity === null ? SEVERITIES.length : SEVERITIES.indexOf(severity));
  if (one.severity !== other.severity) return rank(one) - rank(other);
  if (one.priority === other.priority) return 0;
  return (one.priority ?? Infinity) < (other.priority ?? Infinity) ? -1 : 1;
}

/** The order in which tasks of one source are claimed. No two tasks tie. */
export function byTurn(one: Task, other: Task): number {
  return byUrgency(one, other) || one.order - other.order || Number(one.id > other.id) - Number(one.id < other.id);
}

/** Whether it goes to the loop's `escalate` agent from its first attempt. */
export function isHard({ hard, title }: Task): boolean {
  return hard === true || /\[hard\](?!\()/i.test(title);
}

export function claimOn(task: Task): Claim {
  const { id, title, fence, scope, attempts, source, origin } = task;
  const inFile = source !== QUEUE && origin?.file ? { file: origin.file, key: origin.key } : null;
  const issue = origin !== null && /^github(:|$)/.test(source) && { issue: origin.key };
  const followUp = hasOpenPullRequest(task) && { pullRequest: task.pullRequest as string };
  return {
    id,
    title,
    fence,
    scope,
    attempts,
    origin: inFile,
    ...issue,
    ...followUp,
    ...(isHard(task) && { hard: true }),
    ...(task.resumeFrom && { resumeFrom: task.resumeFrom }),
  };
}

export function promptText({ title, body, source, origin, order }: Task): string {
  const place = order === 0 ? 'it is the first' : `it has ${plural(order, 'task')} before it`;
  const from = source !== QUEUE && origin?.file ? `This task is from the plan in ${origin.file}, where ${place}.` : '';
  return [title, body, from].filter((part) => part !== '').join('\n\n');
}
