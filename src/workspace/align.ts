// Brings a worktree in line with the journal. The journal moves first and every step here can be repeated, so a crash at any
// point is mended by aligning again.
import { mkdirSync, realpathSync, renameSync, rmSync } from 'node:fs';
import { basename, dirname, join, resolve as resolvePath } from 'node:path';
import { attemptAsync } from '../core/base/reading.js';
import type { Approval, Worktree } from '../core/loop/state.js';
import { makeFolder } from '../disk/make-folder.js';
import { entriesOf, readIfPresent, statIfPresent } from '../disk/read.js';
import { replaceFile } from '../disk/replace.js';
import { git, type Checkout } from '../git/git.js';
import { clearHeadLog } from '../git/reflog.js';
import { duplicateIndex, pruneIndexes, snapshot, withIndex, type Tracked } from '../git/snapshot.js';
import { worktreeTop, type Loop } from '../loop/loop.js';
import { commonDirOf, gitDirAt, OWNER_FILE, type WorktreeOwner } from '../project/project.js';
import { copyIgnoreRules } from './excludes.js';
import { personsCheckout, trackedFor, worktreeCheckout } from './location.js';
import { park } from './park.js';
import { withSubmodules } from './submodules.js';

/** Marks a worktree that is only half made, and so is safe to delete. */
const unfinishedMark = (top: string): string => `${top}.unfinished`;

/** A worktree whose making was cut short. Git's half-written record of it can fail every command that lists worktrees. */
function discardUnfinished({ gitDir }: Checkout, top: string): void {
  const records = join(commonDirOf(gitDir), 'worktrees');
  const dotGit = join(realpathSync(dirname(top)), basename(top), '.git');
  for (const { name } of entriesOf(records)) {
    if (name.replace(/\d*$/, '') !== basename(top).replace(/\d*$/, '')) continue;
    const leadsTo = readIfPresent(join(records, name, 'gitdir'))?.trim();
    if (leadsTo && resolvePath(leadsTo) === dotGit) rmSync(join(records, name), { recursive: true });
  }
  rmSync(top, { recursive: true, force: true });
}

async function addWorktree(
  loop: Loop,
  approval: Approval,
  top: string,
  { pin, pending, tree }: Worktree,
): Promise<void> {
  const repository = personsCheckout(loop.project);
  if (statIfPresent(unfinishedMark(top)) !== null) discardUnfinished(repository, top);
  // Whatever else is there is not known to be worthless.
  if (statIfPresent(top) !== null) renameSync(top, `${top}.old-${Date.now()}`);
  mkdirSync(unfinishedMark(top), { recursive: true, mode: 0o700 });
  await git(repository, ['worktree', 'add', '--quiet', '--force', '--detach', '--no-checkout', top, pin]);

  const gitDir = gitDirAt(top) as string;
  const checkout = { ...repository, top, gitDir };
  await git(checkout, ['read-tree', '--reset', '-u', pending ?? tree]);
  const owner: WorktreeOwner = { root: loop.project.root, loop: loop.name, lane: loop.lane };
  replaceFile(join(gitDir, OWNER_FILE), JSON.stringify(owner));

  const tracked = trackedFor(loop, approval);
  rmSync(tracked.indexes, { recursive: true, force: true });
  makeFolder(tracked.indexes);
  duplicateIndex(join(gitDir, 'index'), join(tracked.indexes, pending ?? tree));
  // Pending work may name a submodule's commit that went with the old worktree.
  const placed = await attemptAsync(() => withSubmodules(loop, tracked, pending ?? tree));
  if (!placed.known) await withSubmodules(loop, tracked, tree);
}

/** Taking away an ignore rule can bring more files to light, so this looks again until there are none. */
async function replaceFiles(loop: Loop, tracked: Tracked, worktree: Worktree, saved: string | null): Promise<void> {
  const target = worktree.pending ?? worktree.tree;
  for (let from = saved ?? target, pass = 0; pass < 3; from = target, pass++) {
    const { tree } = await snapshot(tracked, from);
    if (tree === target) return pass === 0 ? withSubmodules(loop, tracked, target) : undefined;
    if (tree !== saved) await park(loop, tree, worktree.pin, 'These files were in the worktree when it was reset.');
    await withSubmodules(loop, tracked, target, () =>
      withIndex(tracked, tree, async (options, keepAs) => {
        await git(tracked.checkout, ['read-tree', '--reset', '-u', target], options);
        keepAs(target);
      }),
    );
  }
}

/** Only the tick's own processes work in the worktree, and by now they are dead. */
export function clearGitLocks(gitDir: string): void {
  for (const file of ['index.lock', 'HEAD.lock']) rmSync(join(gitDir, file), { force: true });
}

/** Leaves a detached HEAD and the worktree's index at the pin. */
export async function align(loop: Loop, approval: Approval, worktree: Worktree): Promise<void> {
  const { pin, tree, moving } = worktree;
  if (moving === null) return;
  const top = worktreeTop(loop, approval) as string;
  const isNew =
    moving.files !== null && (statIfPresent(unfinishedMark(top)) !== null || worktreeCheckout(loop, top) === null);
  if (isNew) await addWorktree(loop, approval, top, worktree);
  if (moving.files !== null) rmSync(unfinishedMark(top), { recursive: true, force: true });
  const tracked = trackedFor(loop, approval);
  const { checkout } = tracked;
  if (isNew || statIfPresent(tracked.excludesFile) === null) await copyIgnoreRules(tracked);
  if (moving.files !== null && !isNew) await replaceFiles(loop, tracked, worktree, moving.files.saved);

  clearGitLocks(checkout.gitDir);
  await git(checkout, ['update-ref', '--no-deref', 'HEAD', pin]);
  await clearHeadLog(checkout);
  await withIndex(tracked, tree, (options, keepAs) => {
    const next = join(checkout.gitDir, 'index.lock');
    duplicateIndex(options.env?.GIT_INDEX_FILE as string, next);
    renameSync(next, join(checkout.gitDir, 'index'));
    // Renaming a link onto another link to the same file does nothing at all.
    rmSync(next, { force: true });
    return Promise.resolve(keepAs(tree));
  });
  pruneIndexes(tracked, [tree]);
}
