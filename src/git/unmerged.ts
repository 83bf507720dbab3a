// Which commits of a branch have not reached its base, whether by a merge, a rebase, a squash or a cherry-pick.
import { rangesOf, trailerOf, type BranchCommit, type Range } from '../core/review/work.js';
import { changesBetween } from './changes.js';
import { git, splitNul, together, type Checkout } from './git.js';
import { MOST_SQUASH_POINTS, patchIds, pathsOf, type Lineage } from './landed.js';
import { ticksIn } from './log.js';
import { treeOf } from './refs.js';
import { mergeCommits, replayChange, type TreeChange } from './replay.js';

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

const isWork = (commit: Logged): boolean => commit.tookIn === null || ticksIn(commit).length > 0;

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

/** The work that a person's merge of the loop had brought to the base, if the branch is built on it and it was undone. */
async function behindUndoneMerges(checkout: Checkout, own: readonly Logged[], tip: string): Promise<Logged[]> {
  const takenIn = own.flatMap(({ tookIn }) => tookIn ?? []);
  if (takenIn.length === 0) return [];
  const onBranch = new Set(own.map(({ id }) => id));
  const merged = await log(checkout, '--no-merges', '--topo-order', ...takenIn, `^${tip}`);
  return merged.filter((commit) => !onBranch.has(commit.id) && trailerOf(commit, 'Loop') !== null);
}

/**
 * Those of `landed` whose change a merge would make in the base all the same, since a person has reverted it there or
 * left it out of a squash. `merge` goes from the base's tree to the merged one.
 */
async function broughtBack(
  checkout: Checkout,
  landed: readonly Logged[],
  waiting: readonly Logged[],
  merge: TreeChange,
): Promise<Logged[]> {
  const all = [...landed, ...waiting];
  const lists = await pathsOf(
    checkout,
    all.map(({ id, parent }) => `${id} ${parent}`),
  );
  const paths = new Map(all.map((commit, index) => [commit, lists[index]]));
  const changing = (commits: readonly Logged[], files: ReadonlySet<string>): Logged[] =>
    commits.filter((commit) => paths.get(commit)?.some((path) => files.has(path)));
  const ofLanded = new Set(landed.flatMap((commit) => paths.get(commit) ?? []));
  const unexplained = async (tree: string): Promise<Set<string>> =>
    new Set((await changesBetween(checkout, tree, merge.to)).flatMap(({ path }) => (ofLanded.has(path) ? path : [])));

  // The waiting commits may change the same files, and so explain all that the merge does to them.
  let expected = merge.from;
  for (const { from, to } of rangesOf(changing(waiting, await unexplained(expected))))
    ({ tree: expected } = await replayChange(checkout, { from: `${from}^{tree}`, to: `${to}^{tree}` }, expected));
  return changing(landed, await unexplained(expected));
}

export async function unmergedCommits(checkout: Checkout, { pin, base, tip }: Lineage): Promise<Unmerged> {
  const none = { commits: [], range: { from: pin, to: pin }, conflicts: [], fastForward: false };
  const own = await log(checkout, '--first-parent', pin, `^${tip}`);
  const fork = own[0]?.parent;
  if (fork === undefined) return none;
  const undone = await behindUndoneMerges(checkout, own, tip);
  const work = [...undone, ...own.filter(isWork)];
  if (fork === tip) return { commits: work, range: { from: fork, to: pin }, conflicts: [], fastForward: true };

  const [theirs, merge, tipTree] = await together([
    log(checkout, '--no-merges', tip, ...(fork ? [`^${fork}`] : [])),
    mergeCommits(checkout, pin, tip),
    treeOf(checkout, tip),
  ]);
  const { conflicts } = merge;
  const fastForward = own.some(({ tookIn }) => tookIn === tip);
  if (conflicts.length === 0 && merge.tree === tipTree) return none;
  // A rebase, a cherry-pick and most squashes keep the messages.
  const named = new Set(theirs.flatMap(ticksIn));
  const waiting = new Set(
    [...undone, ...own.slice(theirs.length > 0 ? await countSquashed(checkout, own, theirs) : 0)].filter(
      (commit) => !named.has(ticksIn(commit).at(-1) ?? '') && isWork(commit),
    ),
  );
  if (waiting.size === 0) return none;
  const landed = work.filter((commit) => !waiting.has(commit));
  const returning =
    conflicts.length === 0 && landed.length > 0
      ? await broughtBack(checkout, landed, [...waiting], { from: tipTree, to: merge.tree })
      : [];
  const commits = work.filter((commit) => waiting.has(commit) || returning.includes(commit));
  const first = commits[0] as Logged;
  const isUndone = undone.includes(first);
  const since = isUndone ? own : own.slice(own.indexOf(first));
  if (conflicts.length === 0 && (isUndone || commits.length < since.length))
    return { commits, range: { from: tip, to: merge.tree }, conflicts, fastForward };
  const tookBaseIn = since.some(({ id, tookIn }) => tookIn !== null || id === base);
  return { commits, range: { from: tookBaseIn && !isUndone ? base : first.parent, to: pin }, conflicts, fastForward };
}
