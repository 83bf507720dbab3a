// Sorts a loop's commits and ticks into the pieces of work that a person reviews.
import { DAY, type Instant } from '../base/time.js';
import type { TickSummary } from '../loop/state.js';

export interface BranchCommit {
  readonly id: string;
  readonly parent: string;
  readonly at: Instant;
  readonly message: string;
}

/** A commit that a tick made. Its id changes when the branch is rewritten; its trailers do not. */
export interface TickCommit extends BranchCommit {
  readonly tickId: string;
  readonly iteration: number;
  readonly task: string | null;
  readonly degraded: boolean;
}

/** A tick that has ended, or waits to. */
export interface PastTick {
  readonly id: string;
  readonly summary: TickSummary;
  /** The workspace before and after it; null where that was not tracked. */
  readonly trees: Range | null;
  /** Whether the loop's branch had work to merge when it ended. */
  readonly hadUnmerged: boolean;
}

/** Two commits or trees. */
export interface Range {
  readonly from: string;
  readonly to: string;
  /** Set if both are the full ids of commits. */
  readonly areCommits?: true;
}

/** One task's, or one tick's. Both lists are oldest first, and one of them may be empty. */
export interface Work {
  readonly task: string | null;
  readonly commits: readonly TickCommit[];
  readonly ticks: readonly PastTick[];
}

export const UNCHANGED_LISTED_MS = 7 * DAY;

export function trailerOf({ message }: Pick<BranchCommit, 'message'>, name: string): string | null {
  const trailers = message.trimEnd().split('\n\n').at(-1) as string;
  return new RegExp(`^Loopctl-${name}: (.*)`, 'm').exec(trailers)?.[1] ?? null;
}

/** The tasks that these commits tick off. */
export function tickedOffBy(commits: readonly BranchCommit[]): Set<string> {
  return new Set(commits.flatMap((commit) => trailerOf(commit, 'Ticks-Off') ?? []));
}

/** With null, those of every loop. */
export function tickCommits(loop: string | null, commits: readonly BranchCommit[]): TickCommit[] {
  return commits.flatMap((commit) => {
    const trailer = (name: string): string | null => trailerOf(commit, name);
    const tickId = trailer('Tick');
    if (tickId === null || (loop !== null && trailer('Loop') !== loop)) return [];
    const iteration = Number([...commit.message.matchAll(/\nTick (\d+)\b/g)][0]?.[1] ?? 0);
    return { ...commit, tickId, iteration, task: trailer('Task'), degraded: trailer('Outcome') === 'degraded' };
  });
}

/** One range for each run of commits that follow each other, so that nobody else's work is in it. */
export function rangesOf(commits: readonly Pick<BranchCommit, 'id' | 'parent'>[]): Range[] {
  const ranges: Range[] = [];
  for (const { id, parent } of commits) {
    ranges.push({
      from: ranges.at(-1)?.to === parent ? (ranges.pop() as Range).from : parent,
      to: id,
      areCommits: true,
    });
  }
  return ranges;
}

export function grouped<T>(all: readonly T[], keyOf: (each: T) => string | undefined): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const each of all) {
    const key = keyOf(each);
    if (key !== undefined && !groups.get(key)?.push(each)) groups.set(key, [each]);
  }
  return groups;
}

/** Of one task's ticks, those since it was last done before: that work has been merged, or sent back. */
export function latestAttempt(ticks: readonly PastTick[], unmerged: ReadonlySet<string> = new Set()): PastTick[] {
  const firstUnmerged = ticks.findIndex(({ id }) => unmerged.has(id));
  const earlier = ticks.slice(0, firstUnmerged);
  return ticks.slice(earlier.findLastIndex(({ summary }) => summary.task?.became === 'done') + 1);
}

/** `ticks` are oldest first. `tickedOff` are the tasks whose tick-offs are not merged. `isDone` tells whether a task still is, and so has not been sent back. */
export function unmergedWork(
  commits: readonly TickCommit[],
  ticks: readonly PastTick[],
  tickedOff: ReadonlySet<string>,
  isDone: (task: string) => boolean,
  now: Instant,
): Work[] {
  const unmerged = new Set(commits.map(({ tickId }) => tickId));
  const byId = new Map(ticks.map((tick) => [tick.id, tick]));
  const attempts = new Map(
    [...grouped(ticks, ({ summary }) => summary.task?.id)].map(([task, own]) => [task, latestAttempt(own, unmerged)]),
  );
  const changed = [...grouped(commits, ({ task, tickId }) => task ?? `\0${tickId}`).values()].map((own): Work => {
    const { task, tickId } = own[0] as TickCommit;
    return { task, commits: own, ticks: task === null ? [byId.get(tickId) ?? []].flat() : (attempts.get(task) ?? []) };
  });

  const lastMerged = [...attempts]
    .flatMap(([task, own]) => (isDone(task) ? own : []))
    .reduce(
      (last, { id, summary }) => (summary.commit && !unmerged.has(id) ? Math.max(last, summary.endedAt) : last),
      0,
    );
  const waiting = [
    ...ticks.filter(({ id }) => unmerged.has(id)),
    ...[...tickedOff].flatMap((task) => attempts.get(task)?.at(-1) ?? []),
  ];
  const firstUnmerged = waiting.reduce((first, { summary }) => Math.min(first, summary.endedAt), Infinity);
  const hasCommits = new Set(commits.map(({ task }) => task));
  const unchanged = [...attempts].flatMap(([task, own]): Work[] => {
    const { summary, hadUnmerged } = own.at(-1) as PastTick;
    if (summary.task?.became !== 'done' || !isDone(task) || hasCommits.has(task)) return [];
    const mergedSince = summary.endedAt <= lastMerged || (hadUnmerged && summary.endedAt < firstUnmerged);
    const isListed = !mergedSince && now - summary.endedAt < UNCHANGED_LISTED_MS;
    return isListed && own.every((tick) => tick.summary.commit === null) ? [{ task, commits: [], ticks: own }] : [];
  });
  return [...changed, ...unchanged];
}

/** A box, or a field that says whether an item is finished, with the punctuation around it. */
const MARK =
  /\[[ xX~-]\]|\s*,?\s*"?\b(?:passes|done|completed|status|closed_at|updated_at)"?\s*:\s*(?:"[^"\n]*"|[\w ]+)|,/g;

/** Whether two versions of a task file differ only in what is ticked off. */
export function isTickOff(before: string, after: string): boolean {
  return before.replace(MARK, '') === after.replace(MARK, '');
}
