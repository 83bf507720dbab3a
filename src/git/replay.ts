// Makes a change again on another tree. It touches no file and moves no ref.
import { Problem } from '../core/base/problem.js';
import { runGit, together, type Checkout } from './git.js';
import { makeCommit } from './refs.js';

/** Each side is a tree. */
export interface TreeChange {
  readonly from: string;
  readonly to: string;
}

/** With `conflicts`, the tree has conflict markers in those files. */
export interface Merged {
  readonly tree: string;
  readonly conflicts: readonly string[];
}

export async function mergeCommits(checkout: Checkout, ours: string, theirs: string): Promise<Merged> {
  const args = ['merge-tree', '--write-tree', '-z', '--name-only', '--no-messages', ours, theirs];
  const { stdout, stderr, code } = await runGit(checkout, args, { answers: [1] });
  const [tree, ...conflicts] = stdout.toString().split('\0').filter(Boolean);
  if (tree === undefined || (code === 1 && conflicts.length === 0))
    throw new Problem('blind', `git could not merge: ${stderr.trim() || 'it named no file'}`);
  return { tree, conflicts };
}

export async function replayChange(checkout: Checkout, { from, to }: TreeChange, onto: string): Promise<Merged> {
  if (from === onto || from === to) return { tree: from === onto ? to : onto, conflicts: [] };
  // Before 2.40, git finds the merge base by itself, so it is given two commits that have no other.
  const base = await makeCommit(checkout, from, [], 'base\n');
  const [ours, theirs] = await together([
    makeCommit(checkout, onto, [base], 'ours\n'),
    makeCommit(checkout, to, [base], 'theirs\n'),
  ]);
  return mergeCommits(checkout, ours, theirs);
}

/** Those of `paths` in which the change adds a conflict marker. */
export async function markersIn(
  checkout: Checkout,
  { from, to }: TreeChange,
  paths: readonly string[],
): Promise<string[]> {
  const hasMarker = async (...within: string[]): Promise<boolean> => {
    // It exits 2 for bad whitespace too.
    const { stdout } = await runGit(checkout, ['diff-tree', '-r', '--check', from, to, '--', ...within], {
      answers: [2],
    });
    return /:\d+: leftover conflict marker$/m.test(stdout.toString());
  };
  const found: string[] = [];
  if (await hasMarker()) for (const path of paths) if (await hasMarker(path)) found.push(path);
  return found;
}
