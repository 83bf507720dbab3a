// Which commits of a branch have not reached its base, whether by a merge, a rebase, a squash or a cherry-pick.
import { rangesOf, type BranchCommit, type Range } from '../core/review/work.js';
import { changesBetween, PLAIN_DIFF } from './changes.js';
import { git, splitNul, together, type Checkout } from './git.js';
import { MOST_SQUASH_POINTS, patchIds, type Lineage } from './landed.js';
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

/** The paths that each commit changes. */
async function pathsOf(checkout: Checkout, commits: readonly Logged[]): Promise<Map<Logged, string[]>> {
  const args = ['diff-tree', '--stdin', '--always', '--format=%x01', '-r', '-z', '--name-only', ...PLAIN_DIFF];
  const output = await git(checkout, args, { stdin: commits.map(({ id, parent }) => `${id} ${parent}\n`).join('') });
  const lists = output.split('\x01\0').slice(1);
  return new Map(commits.map((commit, index) => [commit, splitNul((lists[index] as string).replace(/^\n/, ''))]));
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
  const paths = await pathsOf(checkout, [...landed, ...waiting]);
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
  const landed = work.filter((commit) => !waiting.has(commit));
  const returning =
    conflicts.length === 0 && landed.length > 0
      ? await broughtBack(checkout, landed, [...waiting], { from: tipTree, to: merge.tree })
      : [];
  const commits = work.filter((commit) => waiting.has(commit) || returning.includes(commit));
  const first = commits[0] as Logged;
  const since = own.slice(own.indexOf(first));
  if (conflicts.length === 0 && commits.length < since.length)
    return { commits, range: { from: tip, to: merge.tree }, conflicts, fastForward };
  const tookBaseIn = since.some(({ id, tookIn }) => tookIn !== null || id === base);
  return { commits, range: { from: tookBaseIn ? base : first.parent, to: pin }, conflicts, fastForward };
}
