// The review, as `--json` prints it and the dashboard reads it.
import type { Step } from '../../core/alerts/alert.js';
import type { VerdictKind } from '../../core/base/verdict.js';
import type { Flag } from '../../core/review/flag.js';
import type { TaskState } from '../../core/tasks/tasks.js';
import type { SpentView } from '../spent.js';

export interface ReviewFile {
  readonly path: string;
  readonly status: 'added' | 'modified' | 'deleted' | 'renamed';
  /** The earlier path of a renamed file. */
  readonly from: string | null;
  /** Lines; null for a binary file. */
  readonly added: number | null;
  readonly removed: number | null;
}

/** An open pull request, as it was last seen on GitHub. */
export interface PullRequestView {
  readonly failed_checks: readonly string[];
  /** The logins of those who ask for changes. */
  readonly changes_requested: readonly string[];
  /** null while GitHub has not worked that out. */
  readonly conflicts: boolean | null;
  /** The logins whose comments reach no prompt, since they are not trusted. */
  readonly left_out: readonly string[];
}

/** The accepted work of one task, or of one tick of a loop without tasks. */
export interface ReviewItem {
  readonly loop: string;
  readonly task: string | null;
  readonly title: string;
  /** The task's; `done` without a task. */
  readonly state: TaskState;
  /** The agent's last words; null if none were kept. */
  readonly summary: string | null;
  /** What a person has said of this task, oldest first. */
  readonly feedback: readonly { readonly kind: string; readonly text: string }[];
  /** The numbers of its ticks, rejected ones included. */
  readonly ticks: readonly number[];
  readonly agents: readonly string[];
  readonly spent: SpentView;
  /** Oldest first. They differ once the work has changed. */
  readonly commits: readonly string[];
  readonly accepted_at: string;
  readonly pull_request: string | null;
  readonly pull_request_status: PullRequestView | null;
  readonly files: readonly ReviewFile[];
  readonly checks: readonly { readonly name: string; readonly verdict: VerdictKind }[];
  readonly flags: readonly Flag[];
  readonly steps: readonly Step[];
}

export interface BlockedItem {
  readonly loop: string;
  readonly task: string;
  readonly title: string;
  /** Whether `reason` is the agent's own question. If not, the task ran out of attempts or was blocked for it. */
  readonly asks: boolean;
  readonly reason: string | null;
  readonly summary: string | null;
  readonly ticks: readonly number[];
  readonly parked_refs: readonly string[];
  readonly flags: readonly Flag[];
  readonly steps: readonly Step[];
}

export interface MergeView {
  readonly loop: string;
  readonly branch: string;
  readonly into: string;
  readonly commits: number;
  readonly degraded_commits: number;
  /** Whether `command` would succeed now; null if that could not be told. */
  readonly clean: boolean | null;
  readonly conflicts: readonly string[];
  /** Why `clean` is not true. */
  readonly reason: string | null;
  readonly command: string;
}

/** What waits for a person at another machine's loop, as last heard. */
export interface WorkElsewhere {
  /** NAME@MACHINE. */
  readonly loop: string;
  readonly machine: string;
  /** How many are left to merge. */
  readonly commits: number;
  /** The ids of its tasks in those states. */
  readonly blocked: readonly string[];
  readonly in_review: readonly string[];
  readonly command: string;
}

export interface Review {
  /** Oldest first. */
  readonly items: readonly ReviewItem[];
  readonly blocked: readonly BlockedItem[];
  readonly merges: readonly MergeView[];
  /** Loops that have ticked in the person's own files. They commit nothing, so their work is not among `items`. */
  readonly in_place: readonly string[];
  /** Only with a shared store. */
  readonly elsewhere?: readonly WorkElsewhere[];
  /** What could not be read, and so may be missing above. `loop` is null for the list of tasks. */
  readonly unread: readonly { readonly loop: string | null; readonly reason: string }[];
  /** Why the pull requests are as last seen, though GitHub was asked. */
  readonly github_unread: string | null;
}

/** The titles of tasks that are not done, and whose work so far a merge of the loop would bring in. */
export function unfinishedIn(items: readonly ReviewItem[], name: string): string[] {
  return items
    .filter(({ loop, state, commits }) => loop === name && state !== 'done' && commits.length > 0)
    .map(({ title }) => title);
}
