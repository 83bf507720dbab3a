// Puts the last accepted tree where a check can run on it, beside what git ignores: dependencies and caches.
import { mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Worktree } from '../core/loop/state.js';
import { checksum } from '../disk/hash.js';
import { statIfPresent } from '../disk/read.js';
import { git, splitNul } from '../git/git.js';
import { listWhole, snapshot, withIndex } from '../git/snapshot.js';
import { workspaceFolder } from '../loop/loop.js';
import { workFolder } from '../project/host.js';
import { personsCheckout, trackedFor } from './location.js';
import { move } from './moves.js';
import { keepPending } from './park.js';
import { setUpIfDue } from './setup.js';
import type { LaneHolder } from './workspace.js';

type Use<R> = (folder: string) => Promise<R>;

/**
 * The work leaves the worktree for that long. The journal says first that it is to come back, so a crash loses nothing.
 * Unlike `withTreeCheckedOut`, this leaves alone the files that only the work's own ignore rules hide.
 */
export async function swapWorktree<R>(holder: LaneHolder, work: string, use: Use<R>): Promise<R | null> {
  const { loop, approval } = holder;
  const worktree = holder.lane.worktree as Worktree;
  const tracked = trackedFor(loop, approval);
  const replace = (from: string, to: string): Promise<string> =>
    withIndex(tracked, from, (options) => git(tracked.checkout, ['read-tree', '--reset', '-u', to], options));
  const comingBack = (saved: string): Worktree => ({ ...worktree, pending: work, moving: { files: { saved } } });

  await keepPending(loop, work);
  await holder.save({ is: 'worktree', worktree: comingBack(worktree.tree) });
  await replace(work, worktree.tree);
  const isSetUp = (await setUpIfDue(holder, null)).verdict === 'pass';
  const result = isSetUp ? await use(workspaceFolder(loop, holder.state)) : null;
  await replace(worktree.tree, work);
  // What the check left behind is nobody's work.
  await move(holder, { is: 'worktree', worktree: comingBack((await snapshot(tracked, work)).tree) });
  await setUpIfDue(holder, null);
  return result;
}

/** The person's checkout is not touched: `tree` goes into a scratch clone, with links to what git ignores. */
export async function copyCheckout<R>({ loop, approval }: LaneHolder, tree: string, use: Use<R>): Promise<R> {
  const { checkout } = trackedFor(loop, approval);
  const { host, root, repository } = loop.project;
  const top = join(workFolder(host), 'scratch', `${checksum(root)}-${loop.name}-accepted`);
  const remove = (): void => rmSync(top, { recursive: true, force: true });
  remove();
  try {
    await git(
      personsCheckout(loop.project),
      ['clone', '--quiet', '--shared', '--no-checkout', '--', checkout.top, top],
      {
        env: { GIT_DIR: undefined, GIT_WORK_TREE: undefined },
      },
    );
    await git({ ...checkout, top, gitDir: join(top, '.git') }, ['read-tree', '--reset', '-u', tree]);
    const ignored = await listWhole(
      checkout,
      ['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory'],
      {},
    );
    for (const path of splitNul(ignored.toString()).map((entry) => entry.replace(/\/$/, ''))) {
      if (statIfPresent(join(top, path)) !== null || statIfPresent(join(checkout.top, path)) === null) continue;
      mkdirSync(dirname(join(top, path)), { recursive: true });
      symlinkSync(join(checkout.top, path), join(top, path));
    }
    return await use(join(top, repository?.prefix ?? ''));
  } finally {
    remove();
  }
}
