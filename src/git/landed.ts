// Whether a loop's work has reached the base, and how to take in a base that has moved on.
import { PLAIN_DIFF } from './changes.js';
import { type Checkout, git, runGit, splitNul, together } from './git.js';
import { type Commit, commitsIn, ticksIn } from './log.js';
import { makeCommit, treeOf } from './refs.js';
import { mergeCommits } from './replay.js';

export interface Lineage {
  /** The loop's last accepted commit, the base commit that it includes, and where the base is now. */
  readonly pin: string;
  readonly base: string;
  readonly tip: string;
}

/** How many of the loop's latest commits are tried as the point at which a person squashed its work. */
export const MOST_SQUASH_POINTS = 200;

/** Lines are `COMMIT PARENT`. Without context lines, a change is the same change wherever others have edited nearby. */
export async function patchIds(
  checkout: Checkout,
  pairs: readonly string[],
): Promise<(readonly [patch: string, commit: string])[]> {
  const diff = ['diff-tree', '--stdin', '-r', '-p', '-U0', '--full-index', ...PLAIN_DIFF];
  const { stdout } = await runGit(checkout, diff, { stdin: `${pairs.join('\n')}\n` });
  const rows = (await git(checkout, ['patch-id', '--stable'], { stdin: stdout })).split('\n').filter(Boolean);
  return rows.map((row) => row.split(' ') as [string, string]);
}

/** The paths that each changes, in order. Lines are as for `patchIds`. */
export async function pathsOf(checkout: Checkout, pairs: readonly string[]): Promise<string[][]> {
  const diff = ['diff-tree', '--stdin', '--always', '--format=%x01', '-r', '-z', '--name-only', ...PLAIN_DIFF];
  const lists = (await git(checkout, diff, { stdin: `${pairs.join('\n')}\n` })).split('\x01\0').slice(1);
  return lists.map((list) => splitNul(list.replace(/^\n/, '')));
}

/** The loop's latest commits that have `base` in them, oldest first. Older ones differ from it by its own changes too. */
export async function commitsOnBase(checkout: Checkout, { pin, base }: Lineage): Promise<Commit[]> {
  // Without `^base`, for which git would go through all the work that is not merged.
  const latest = await commitsIn(checkout, '--first-parent', `--max-count=${MOST_SQUASH_POINTS}`, pin);
  return latest.slice(
    Math.max(
      0,
      latest.findLastIndex(({ parents }) => parents.includes(base)),
    ),
  );
}

/**
 * The latest of `own` whose whole diff is one of `theirs`. Every base commit is compared, not only the tip: after later
 * edits to the same lines, a trial merge would see a conflict.
 */
export async function squashPoint(
  checkout: Checkout,
  base: string,
  own: readonly Commit[],
  theirs: readonly Commit[],
): Promise<string | null> {
  const ours = own.map(({ id }) => `${id} ${base}`);
  const plain = theirs.flatMap(({ id, parents }) => (parents.length === 1 ? id : []));
  if (ours.length === 0 || plain.length === 0) return null;
  // Names cost far less than contents, and rule out nearly every pair.
  const names = (await pathsOf(checkout, [...ours, ...plain])).map((paths) => paths.join('\0'));
  const [ourNames, theirNames] = [names.slice(0, ours.length), names.slice(ours.length)];
  const alike = ours.filter((_, index) => theirNames.includes(ourNames[index] as string));
  if (alike.length === 0) return null;
  const candidates = plain.filter((_, index) => ourNames.includes(theirNames[index] as string));
  const onBase = new Set((await patchIds(checkout, candidates)).map(([patch]) => patch));
  return (await patchIds(checkout, alike)).findLast(([patch]) => onBase.has(patch))?.[1] ?? null;
}

export type Following =
  | { readonly is: 'landed' }
  | { readonly is: 'merged'; readonly tree: string }
  | { readonly is: 'conflict'; readonly paths: readonly string[]; readonly tree: string };

/** Touches no file and moves no ref. Unless some of the loop's work has reached the base, its length costs nothing. */
export async function compareWithBase(checkout: Checkout, lineage: Lineage): Promise<Following> {
  const { pin, base, tip } = lineage;
  if (pin === base || pin === tip) return { is: 'landed' };
  const [theirs, own] = await together([commitsIn(checkout, tip, `^${base}`), commitsOnBase(checkout, lineage)]);
  if (theirs.some(({ id }) => id === pin)) return { is: 'landed' };
  const squashed = await squashPoint(checkout, base, own, theirs);
  if (squashed === pin) return { is: 'landed' };

  const tipTree = theirs.at(-1)?.tree ?? (await treeOf(checkout, tip));
  const isApart =
    squashed === null &&
    theirs.some(({ parents }) => parents.includes(base)) &&
    theirs.every((commit) => ticksIn(commit).length === 0 && !own.some(({ id }) => id === commit.id));
  // Two temporary commits. The first spares git the search for the merge base. The second records the squashed commits
  // as merged, so that only what came after them is.
  const ours = isApart ? await makeCommit(checkout, `${pin}^{tree}`, [base], 'ours\n') : pin;
  const other = squashed === null ? tip : await makeCommit(checkout, tipTree, [tip, squashed], 'squashed\n');
  const first = await mergeCommits(checkout, ours, other);
  const { tree, conflicts } = isApart && first.conflicts.length > 0 ? await mergeCommits(checkout, pin, tip) : first;
  if (conflicts.length > 0) return { is: 'conflict', paths: conflicts, tree };
  return tree === tipTree ? { is: 'landed' } : { is: 'merged', tree };
}
