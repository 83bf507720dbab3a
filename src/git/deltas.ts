// What changed, as a person reads it: with renames and counts of lines, for many ranges in one run of git.
import { Problem } from '../core/base/problem.js';
import type { Range } from '../core/review/work.js';
import { PLAIN_DIFF } from './changes.js';
import { git, runGit, type Checkout } from './git.js';
import { withIndex, type Tracked } from './snapshot.js';
import type { FileVersion } from '../core/tick/drift.js';

export interface Delta {
  /** From the top of the checkout. They differ for a rename. */
  readonly path: string;
  readonly from: string;
  readonly status: 'added' | 'modified' | 'deleted' | 'renamed';
  /** null for a binary file. */
  readonly added: number | null;
  readonly removed: number | null;
  /** The ids of its content; null where there is no file. */
  readonly before: string | null;
  readonly after: string | null;
}

const DIFF_WITH_RENAMES = [...PLAIN_DIFF, '--find-renames'];

const STATUSES: Readonly<Record<string, Delta['status']>> = { A: 'added', D: 'deleted', R: 'renamed' };
/** A range's heading; then a raw record for each file; then the counts for each, in the same order. */
const RECORD =
  /\w+(?: \w+\n|\0)|:(\d+) (\d+) (\w+) (\w+) (?:R\d*\0([^\0]*)|([A-Z]))\0([^\0]*)\0|([\d-]+)\t([\d-]+)\t(?:\0[^\0]*\0)?[^\0]*\0/gy;

/** A line for each, as `diff-tree --stdin` takes them: a commit and its parent, or two trees. */
async function linesFor(checkout: Checkout, ranges: readonly Range[]): Promise<string> {
  if (ranges.every(({ areCommits }) => areCommits)) return ranges.map(({ from, to }) => `${to} ${from}`).join('\n');
  const asked = ranges.map(({ from, to }) => `${from}^{tree}\n${to}^{tree}\n`).join('');
  const trees = await git(checkout, ['cat-file', '--batch-check=%(objectname)'], { stdin: asked });
  const missing = /^(\S+)\^\{tree\} missing$/m.exec(trees)?.[1];
  if (missing) throw new Problem('blind', `git no longer has ${missing}`);
  return trees.replace(/(\w+)\n(\w+)/g, '$1 $2');
}

/** One list for each range. */
export async function deltasIn(checkout: Checkout, ranges: readonly Range[]): Promise<Delta[][]> {
  if (ranges.length === 0) return [];
  const args = ['diff-tree', '--stdin', '--always', '-r', '-z', '--raw', '--numstat', ...DIFF_WITH_RENAMES];
  const { stdout } = await runGit(checkout, args, { stdin: `${await linesFor(checkout, ranges)}\n` });

  const lists: Delta[][] = [];
  let uncounted: Omit<Delta, 'added' | 'removed'>[] = [];
  const blob = (mode?: string, id?: string): string | null => (mode?.startsWith('10') && id ? id : null);
  const count = (lines?: string): number | null => (lines === '-' ? null : Number(lines));
  for (const [, modeWas, mode, before, after, from, letter = 'R', path, added, removed] of stdout
    .toString()
    .matchAll(RECORD)) {
    if (path !== undefined) {
      const status = STATUSES[letter] ?? 'modified';
      uncounted.push({ path, from: from ?? path, status, before: blob(modeWas, before), after: blob(mode, after) });
    } else if (added !== undefined) {
      const list = lists.at(-1) as Delta[];
      list.push({ ...(uncounted[list.length] as Delta), added: count(added), removed: count(removed) });
    } else {
      lists.push([]);
      uncounted = [];
    }
  }
  if (lists.length !== ranges.length) throw new Error(`git compared ${lists.length} of ${ranges.length} ranges`);
  return lists;
}

/** The text of each, by its id. */
export async function readBlobs(checkout: Checkout, ids: ReadonlySet<string>): Promise<Map<string, string>> {
  const texts = new Map<string, string>();
  if (ids.size === 0) return texts;
  const { stdout } = await runGit(checkout, ['cat-file', '--batch'], { stdin: `${[...ids].join('\n')}\n` });
  for (let at = 0; at < stdout.length;) {
    const start = stdout.indexOf('\n', at) + 1;
    const [id = '', kind, size] = stdout.toString('latin1', at, start - 1).split(' ');
    if (kind !== 'blob') throw new Problem('blind', `git no longer has ${id}`);
    texts.set(id, stdout.toString('utf8', start, start + Number(size)));
    at = start + Number(size) + 1;
  }
  return texts;
}

/** One patch for each of the range's deltas, in their order. Past `mostBytes` the rest is missing, and `cut` is set. */
export async function patchesIn(
  checkout: Checkout,
  { from, to }: Range,
  mostBytes: number,
): Promise<{ patches: string[]; cut: boolean }> {
  const args = ['diff-tree', '-r', '-p', ...DIFF_WITH_RENAMES, from, to];
  const { stdout, cut } = await runGit(checkout, args, { cutAtBytes: mostBytes });
  const patches: string[] = [];
  for (const part of stdout.toString().split(/(?<=\n)(?=diff --git )/)) {
    // A file that became a link has two parts under one heading.
    const goesOn = patches.at(-1)?.startsWith(part.slice(0, part.indexOf('\n') + 1 || undefined));
    if (part !== '') patches.push(goesOn ? `${patches.pop()}${part}` : part);
  }
  return { patches, cut };
}

/** `tree`, with these versions of some of its files. A mode of zeros takes the file out. */
export function treeWith(tracked: Tracked, tree: string, versions: readonly FileVersion[]): Promise<string> {
  const stdin = versions.map(({ mode, id, path }) => `${mode} ${id}\t${path}\0`).join('');
  return withIndex(tracked, tree, async (options) => {
    await git(tracked.checkout, ['update-index', '-z', '--index-info'], { ...options, stdin });
    return git(tracked.checkout, ['write-tree'], options);
  });
}
