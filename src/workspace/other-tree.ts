// Uses a lane's worktree for other than its own work, as a rejection does.
import type { Branch, Worktree } from '../core/loop/state.js';
import { makeCommit } from '../git/refs.js';
import { snapshot } from '../git/snapshot.js';
import { align } from './align.js';
import { personsCheckout, trackedFor } from './location.js';
import { cleanAt, move, worktreeMove } from './moves.js';
import { keepPending } from './park.js';
import { copyFiles, setUpIfDue } from './setup.js';
import { replay } from './tick-offs.js';
import type { LaneHolder } from './workspace.js';

/**
 * Runs `use` with `tree` checked out in place of `held`, which is what the worktree holds. The journal says first that
 * `held` is to come back, so a crash loses nothing.
 */
export async function withTreeCheckedOut<R>(
  holder: LaneHolder,
  held: string,
  tree: string,
  use: () => Promise<R>,
): Promise<R> {
  const { loop, approval } = holder;
  const worktree = holder.lane.worktree as Worktree;
  const pending = held === worktree.tree ? null : held;
  const comingBack = (saved: string): Worktree => ({ ...worktree, pending, moving: { files: { saved } } });
  const pin = await makeCommit(personsCheckout(loop.project), tree, [worktree.pin], 'Not yet checked\n');
  if (pending !== null) await keepPending(loop, pending);
  await holder.save({ is: 'worktree', worktree: comingBack(tree) });
  await align(loop, approval, cleanAt({ pin, tree }, held));
  await copyFiles(holder, tree);
  await setUpIfDue(holder, tree);
  const result = await use();
  // What `use` left behind is nobody's work.
  await move(holder, { is: 'worktree', worktree: comingBack((await snapshot(trackedFor(loop, approval), tree)).tree) });
  return result;
}

/** Puts the worktree, which holds `held`, on the branch as it now is. Work that conflicts there waits for its landing. */
export async function catchUpWithBranch(holder: LaneHolder, held: string): Promise<void> {
  const [worktree, branch] = [holder.lane.worktree as Worktree, holder.branch as Branch];
  if (holder.lane.open !== null || holder.lane.tolerated?.tree || worktree.conflicts) return;
  const { tree, conflicts } = await replay(holder, { from: worktree.tree, to: held }, branch.tree);
  if (conflicts.length > 0) return;
  const pending = tree === branch.tree ? null : tree;
  if (pending !== null) await keepPending(holder.loop, pending);
  await move(holder, ...worktreeMove(holder.lane, { ...cleanAt(branch, held, worktree.claim), pending }));
}
