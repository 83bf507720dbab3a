// Turns the files of a checkout into a tree id, through an index of loopctl's own: the real one can be told to look
// away (assume-unchanged, skip-worktree), and belongs to the person or the agent.
import { createHash } from 'node:crypto';
import { copyFileSync, readFileSync, linkSync, renameSync, rmSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { Problem } from '../core/base/problem.js';
import { attempt } from '../core/base/reading.js';
import { oneLine } from '../core/base/text.js';
import { makeFolder } from '../disk/make-folder.js';
import { entriesOf, statIfPresent, unlessMissing } from '../disk/read.js';
import { areTexts, readSideFile } from '../disk/side-file.js';
import { mayBeAlive } from '../disk/alive.js';
import { parseRaw, PLAIN_DIFF, type RawPair } from './changes.js';
import { git, runGit, splitNul, together, type Checkout, type GitOptions } from './git.js';

/** A checkout, with a folder for its indexes, each named after the tree that it holds, and its ignore rules. */
export interface Tracked {
  readonly checkout: Checkout;
  readonly indexes: string;
  /** The rules from outside the tree, as they were when a person last approved the loop. */
  readonly excludesFile: string;
  /** A JSON list of the files that `setup` and `copy` made, which count only where a tree tracks them. */
  readonly madeFile: string;
}

export interface Snapshot {
  readonly tree: string;
  /** Repositories inside the checkout that are no submodule. A tree cannot hold their files. */
  readonly nested: readonly string[];
  /** Submodules that are not as the index has them. */
  readonly submodules: readonly string[];
}

/** Caches that tools make wherever they run, most with a `.gitignore` of their own that hides them. */
export const TOOL_CACHES = [
  ...['.pytest_cache/', '.mypy_cache/', '.ruff_cache/', '.hypothesis/', '__pycache__/', '.tox/', '.nox/', '.venv/'],
  ...['htmlcov/', '.pixi/', '**/.husky/_/'],
].map((rule) => `--exclude=${rule}`);

/** A `.gitignore` is always seen, so that a new one cannot hide itself. */
function untrackedArgs({ excludesFile }: Tracked): string[] {
  const rules = [
    `--exclude-from=${excludesFile}`,
    '--exclude-per-directory=.gitignore',
    '--exclude=!.gitignore',
    ...TOOL_CACHES,
  ];
  return ['ls-files', '-z', '--others', ...rules];
}

/** Git judges what may have changed unseen by the index's own time, so a copy keeps it. It never writes one in place. */
export function duplicateIndex(from: string, to: string): void {
  if (attempt(() => linkSync(from, to)).known) return;
  copyFileSync(from, to);
  const { atime, mtime } = statSync(from);
  utimesSync(to, atime, mtime);
}

/** Whether the checkout's real index is still the very file that holds `tree`, so that nothing can be staged. */
export function hasOwnIndex({ checkout, indexes }: Tracked, tree: string): boolean {
  const [real, own] = [join(checkout.gitDir, 'index'), join(indexes, tree)].map((file) =>
    statSync(file, { bigint: true, throwIfNoEntry: false }),
  );
  return real !== undefined && real.nlink > 1 && real.ino === own?.ino && real.dev === own.dev;
}

/** Gives `use` a scratch index that holds `tree`. It may be run by many at once. */
export async function withIndex<R>(
  tracked: Tracked,
  tree: string,
  use: (options: GitOptions, keepAs: (tree: string) => void) => Promise<R>,
): Promise<R> {
  makeFolder(tracked.indexes);
  const scratch = join(tracked.indexes, `scratch-${process.pid}-${Math.random().toString(36).slice(2)}`);
  const options = { env: { GIT_INDEX_FILE: scratch } };
  const copyOf = (name: string): boolean =>
    unlessMissing(() => duplicateIndex(join(tracked.indexes, name), scratch)) !== null;
  try {
    if (!copyOf(tree)) {
      // Starting from any other index keeps what it knows of unchanged files, which need not then be read again.
      entriesOf(tracked.indexes).some(({ name }) => !name.startsWith('scratch') && copyOf(name));
      await git(tracked.checkout, ['read-tree', '--reset', tree], options);
    }
    return await use(options, (name) => renameSync(scratch, join(tracked.indexes, name)));
  } finally {
    // The lock is there if git died.
    for (const file of [scratch, `${scratch}.lock`]) rmSync(file, { force: true });
  }
}

/** A listing that git made while blind, as it is in a folder that it cannot read, comes with a warning and exit 0. */
export async function listWhole(checkout: Checkout, args: readonly string[], options: GitOptions): Promise<Buffer> {
  const { stdout, stderr } = await runGit(checkout, args, options);
  if (stderr !== '') throw new Problem('blind', `git could not see all of ${checkout.top}: ${oneLine(stderr, 400)}`);
  return stdout;
}

const asUtf8 = (latin1: string): string => Buffer.from(latin1, 'latin1').toString();

export function madeFiles({ madeFile }: Tracked): Set<string> {
  const cure = 'Delete it. What `setup` made, and git does not ignore, then counts as a change until you remove it';
  return new Set(readSideFile<string[]>(madeFile, areTexts, cure));
}

const MOST_BYTES_COMPARED = 16 * 2 ** 20;

/** Git calls a file modified, though no byte differs, if it was committed before an attribute such as `text` covered it. */
function isAsCommitted({ top }: Checkout, { path, status, mode, before }: RawPair): boolean {
  if (status !== 'M' || mode !== before.mode || !mode.startsWith('100')) return false;
  const file = join(top, asUtf8(path));
  const stats = statIfPresent(file);
  const bytes = stats?.isFile() && stats.size <= MOST_BYTES_COMPARED ? unlessMissing(() => readFileSync(file)) : null;
  const hash = createHash(before.id.length === 40 ? 'sha1' : 'sha256');
  return bytes !== null && hash.update(`blob ${bytes.length}\0`).update(bytes).digest('hex') === before.id;
}

/** `from` is a tree that the files are close to: what it tracks stays tracked, even if ignored. */
export function snapshot(tracked: Tracked, from: string): Promise<Snapshot> {
  const { checkout } = tracked;
  return withIndex(tracked, from, async (options, keepAs) => {
    const made = madeFiles(tracked);
    // As latin1, so that a name that is not UTF-8 goes back to git byte for byte.
    const [modified, untracked] = await together([
      listWhole(checkout, ['diff-files', '-z', '--raw', ...PLAIN_DIFF], options).then((out) =>
        parseRaw(out.toString('latin1')).filter((change) => !isAsCommitted(checkout, change)),
      ),
      listWhole(checkout, untrackedArgs(tracked), options).then((out) =>
        splitNul(out.toString('latin1')).filter((path) => !made.has(asUtf8(path))),
      ),
    ]);
    const nested = untracked.filter((path) => path.endsWith('/')).map(asUtf8);
    const submodules = modified.filter(({ mode }) => mode === '160000').map(({ path }) => asUtf8(path));
    const deleted = modified.filter(({ status }) => status === 'D').map(({ path }) => path);
    const present = [
      ...modified.filter(({ status }) => status !== 'D').map(({ path }) => path),
      ...untracked.filter((path) => !path.endsWith('/')),
    ];
    if (deleted.length + present.length === 0) return { tree: from, nested, submodules };

    const update = async (flags: string[], paths: string[]): Promise<void> => {
      const stdin = Buffer.from(`${paths.join('\0')}\0`, 'latin1');
      if (paths.length > 0) await git(checkout, ['update-index', '-z', ...flags, '--stdin'], { ...options, stdin });
    };
    // Apart, and by force: git will not otherwise drop a path whose folder has become a link.
    await update(['--force-remove'], deleted);
    await update(['--add', '--remove', '--replace'], present);
    const tree = await git(checkout, ['write-tree'], options);
    keepAs(tree);
    return { tree, nested, submodules };
  });
}

/** Untracked files. A repository stands for all that is in it, and ends in a slash. */
export function untrackedEntries(tracked: Tracked, tree: string): Promise<string[]> {
  return withIndex(tracked, tree, async (options) => {
    return splitNul((await listWhole(tracked.checkout, untrackedArgs(tracked), options)).toString());
  });
}

/** By then a scratch index's process id may well be another's. */
const ABANDONED_MS = 3_600_000;

/** Drops every index but those of `trees`, and scratch ones that a killed process left. */
export function pruneIndexes({ indexes }: Tracked, trees: readonly (string | null)[]): void {
  for (const { name } of entriesOf(indexes)) {
    const stats = name.startsWith('scratch') ? statIfPresent(join(indexes, name)) : null;
    const inUse = stats !== null && Date.now() - stats.ctimeMs < ABANDONED_MS && mayBeAlive(Number(name.split('-')[1]));
    if (!inUse && !trees.includes(name)) rmSync(join(indexes, name), { force: true });
  }
}
