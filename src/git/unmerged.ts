// Which commits of a branch have not reached its base, whether by a merge, a rebase, a squash or a cherry-pick.
import type { BranchCommit, Range } from '../core/review/work.js';
import { changesBetween, PLAIN_DIFF } from './changes.js';
import { git, splitNul, together, type Checkout } from './git.js';
import { MOST_SQUASH_POINTS, patchIds, type Lineage } from './landed.js';
import { treeOf } from './refs.js';
import { mergeCommits } from './replay.js';

interface Logged extends BranchCommit {
  /** For a merge, the commit of the base that it took in. */
  readonly tookIn: string | null;
}

export interface Unmerged {
  /** Oldest first, without the merges that only took in the base. */
  readonly commits: readonly BranchCommit[];
  /** All of that work together, and no more. */
  readonly range: Range;
  /** Where `git merge` would conflict. */
  readonly conflicts: readonly string[];
  /** Whether the branch has all of the base. */
  readonly fastForward: boolean;
}

/** Oldest first. */
async function log(checkout: Checkout, ...range: string[]): Promise<Logged[]> {
  const format = ['--reverse', '--no-commit-header', '--encoding=UTF-8', '--format=%H %at %P%n%B%x00'];
  return splitNul(await git(checkout, ['rev-list', ...format, ...range, '--'])).map((record) => {
    const [heading = '', ...lines] = record.trimStart().split('\n');
    const [id = '', seconds, parent = '', tookIn = null] = heading.split(' ');
    return { id, parent, tookIn, at: Number(seconds) * 1000, message: lines.join('\n') };
  });
}

const ticksNamedIn = ({ message }: Logged): string[] => message.match(/Loopctl-Tick: \S+/g) ?? [];

/** How many of the first commits are one commit on the base. Each is compared with the base that it was made on. */
async function countSquashed(checkout: Checkout, own: readonly Logged[], theirs: readonly Logged[]): Promise<number> {
  let base = own[0]?.parent;
  const pairs = own.map(({ id, tookIn }) => `${id} ${(base = tookIn ?? base)}`).slice(-MOST_SQUASH_POINTS);
  const [ours, onBase] = await together([
    patchIds(checkout, pairs),
    patchIds(
      checkout,
      theirs.map(({ id }) => id),
    ),
  ]);
  const patches = new Set(onBase.map(([patch]) => patch));
  const last = ours.findLast(([patch]) => patches.has(patch))?.[1];
  return own.findIndex(({ id }) => id === last) + 1;
}

/**
 * Commits that reached the base, and whose change `merge` would make there all the same: a person has reverted it, or
 * left it out of a squash. For each such file, that is the last commit to change it.
 */
async function broughtBack(
  checkout: Checkout,
  work: readonly Logged[],
  waiting: ReadonlySet<Logged>,
  merge: Range,
): Promise<Logged[]> {
  const args = ['diff-tree', '--stdin', '--always', '--format=%x01', '-r', '-z', '--name-only', ...PLAIN_DIFF];
  const [changes, lists] = await together([
    changesBetween(checkout, merge.from, merge.to),
    git(checkout, args, { stdin: work.map(({ id, parent }) => `${id} ${parent}\n`).join('') }),
  ]);
  const lastToChange = new Map<string, Logged>();
  for (const [index, list] of lists.split('\x01\0').slice(1).entries())
    for (const path of splitNul(list.replace(/^\n/, ''))) lastToChange.set(path, work[index] as Logged);
  return changes.flatMap(({ path }) => lastToChange.get(path) ?? []).filter((commit) => !waiting.has(commit));
}

export async function unmergedCommits(checkout: Checkout, { pin, base, tip }: Lineage): Promise<Unmerged> {
  const none = { commits: [], range: { from: pin, to: pin }, conflicts: [], fastForward: false };
  const own = await log(checkout, '--first-parent', pin, `^${tip}`);
  const fork = own[0]?.parent;
  if (fork === undefined) return none;
  if (fork === tip) return { commits: own, range: { from: fork, to: pin }, conflicts: [], fastForward: true };

  const [theirs, merge, tipTree] = await together([
    log(checkout, '--no-merges', tip, ...(fork ? [`^${fork}`] : [])),
    mergeCommits(checkout, pin, tip),
    treeOf(checkout, tip),
  ]);
  const { conflicts } = merge;
  const fastForward = own.some(({ tookIn }) => tookIn === tip);
  if (conflicts.length === 0 && merge.tree === tipTree) return none;
  // A rebase, a cherry-pick and most squashes keep the messages.
  const named = new Set(theirs.flatMap(ticksNamedIn));
  const isWork = (commit: Logged): boolean => commit.tookIn === null || ticksNamedIn(commit).length > 0;
  const waiting = new Set(
    own
      .slice(theirs.length > 0 ? await countSquashed(checkout, own, theirs) : 0)
      .filter((commit) => !named.has(ticksNamedIn(commit).at(-1) ?? '') && isWork(commit)),
  );
  if (waiting.size === 0) return none;
  const work = own.filter(isWork);
  const returning =
    conflicts.length === 0 && waiting.size < work.length
      ? await broughtBack(checkout, work, waiting, { from: tip, to: merge.tree })
      : [];
  const commits = work.filter((commit) => waiting.has(commit) || returning.includes(commit));
  const first = commits[0] as Logged;
  const since = own.slice(own.indexOf(first));
  if (conflicts.length === 0 && commits.length < since.length)
    return { commits, range: { from: tip, to: merge.tree }, conflicts, fastForward };
  const tookBaseIn = since.some(({ id, tookIn }) => tookIn !== null || id === base);
  return { commits, range: { from: tookBaseIn ? base : first.parent, to: pin }, conflicts, fastForward };
}
