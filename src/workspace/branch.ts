// Keeps `loop/NAME` in step with what people do: to the branch itself, and to its base.
import { realpathSync } from 'node:fs';
import { insist, Problem } from '../core/base/problem.js';
import { oneLine, plural } from '../core/base/text.js';
import type { Approval, Branch, Worktree } from '../core/loop/state.js';
import { unlessMissing } from '../disk/read.js';
import { git } from '../git/git.js';
import { compareWithBase, type Following, type Lineage } from '../git/landed.js';
import { isAncestor, makeCommit, readRefs, treeOf } from '../git/refs.js';
import { fetchBase } from '../github/remote.js';
import { worktreeTop, type Loop } from '../loop/loop.js';
import { branchOf, personsCheckout } from './location.js';
import { branchMove, cleanAt, finishMoves, move, worktreeMove, type Accepted } from './moves.js';
import { keepCommit, park } from './park.js';
import { moveToRewrittenBase } from './rewritten-base.js';
import { mergeTaskFiles } from './tick-offs.js';
import type { BranchTips, LaneHolder } from './workspace.js';

export async function readBranches(loop: Loop, approval: Approval, baseRef: string): Promise<BranchTips> {
  const name = `refs/heads/${branchOf(loop)}`;
  const refs = await readRefs(personsCheckout(loop.project), [name, baseRef]);
  const base = refs.get(baseRef);
  if (base === undefined) {
    throw new Problem(
      'blind',
      `the base branch ${approval.baseBranch} is gone: name another as blast_radius.base_branch, and approve`,
    );
  }
  const branch = refs.get(name);
  const elsewhere =
    branch?.checkedOutAt &&
    branch.checkedOutAt !== unlessMissing(() => realpathSync(worktreeTop(loop, approval) as string));
  return { tip: branch ? branch.id : null, baseTip: base.id, checkedOutAt: elsewhere ? branch.checkedOutAt : null };
}

export function baseRefOf(approval: Approval, branch: Branch | null): string {
  // Pull requests are merged on the remote, so such a loop follows that.
  const remote = approval.config.deliver === 'pr' && branch?.baseRef.endsWith(`/${approval.baseBranch}`);
  return remote && branch ? branch.baseRef : `refs/heads/${approval.baseBranch}`;
}

export async function acceptedAt(
  loop: Loop,
  pin: string,
  { base, baseRef }: Pick<Branch, 'base' | 'baseRef'>,
): Promise<Accepted> {
  return { pin, tree: await treeOf(personsCheckout(loop.project), pin), base, baseRef };
}

/** The base's commit that `tip` was built on. A rewritten base has lost it, and its history would pass for the loop's own. */
async function baseUnder(loop: Loop, baseRef: string, tip: string, baseTip: string, known?: string): Promise<string> {
  const checkout = personsCheckout(loop.project);
  if (known !== undefined && (await isAncestor(checkout, known, tip)) && !(await isAncestor(checkout, known, baseTip)))
    return known;
  const byReflog = await git(checkout, ['merge-base', '--fork-point', baseRef, tip], { answers: [1] });
  return byReflog || git(checkout, ['merge-base', tip, baseTip]);
}

/** The base; or `loop/NAME` where that is there already, as after `remove` and `create`. */
export async function branchAsFound(
  loop: Loop,
  baseRef: string,
  { tip, baseTip }: BranchTips,
  earlierBase?: string,
): Promise<Accepted> {
  const base = tip === null ? baseTip : await baseUnder(loop, baseRef, tip, baseTip, earlierBase);
  return acceptedAt(loop, tip ?? baseTip, { base, baseRef });
}

/**
 * For a `loop/NAME` that is not at the pin, though the drift gate has passed: a person approved that, or it is merged
 * and deleted. `tree` is what the worktree holds. Gives what it holds afterwards.
 */
export function reconcileBranch(holder: LaneHolder, tree: string): Promise<string> {
  const { loop, approval } = holder;
  return holder.withBranchLock(async () => {
    await finishMoves(holder);
    const { state, lane } = holder;
    const [branch, worktree] = [holder.branch as Branch, lane.worktree as Worktree];
    const tips = await readBranches(loop, approval, baseRefOf(approval, branch));
    if (tips.tip === branch.pin) return tree;
    const pending = tree === worktree.tree ? null : tree;

    const movedByTick = state.last?.outcome === 'drifted' || lane.open !== null;
    if (movedByTick || (tips.tip === null && pending !== null)) {
      if (tips.tip !== null)
        holder.say(`what was put on ${branchOf(loop)} is kept at ${await keepCommit(loop, tips.tip)}`);
      await move(
        holder,
        branchMove(branch, tips.tip),
        ...worktreeMove(lane, { ...worktree, pending, moving: { files: null } }),
      );
      return tree;
    }
    if (pending !== null)
      holder.say(
        `pending work is parked at ${await park(loop, tree, worktree.pin, `A person moved ${branchOf(loop)}.`)}`,
      );
    else if (branch.pin !== branch.base) await keepCommit(loop, branch.pin);
    const found = await branchAsFound(loop, branch.baseRef, tips, branch.base);
    await move(holder, branchMove(found, tips.tip), ...worktreeMove(lane, cleanAt(found, tree)));
    return found.tree;
  });
}

function describeConflict({ loop, approval }: LaneHolder, paths: readonly string[], rewrittenFrom?: string): string {
  const files = paths
    .slice(0, 20)
    .map((path) => `\n  ${oneLine(path, 300)}`)
    .join('');
  const base = approval.config.deliver === 'pr' ? `origin/${approval.baseBranch}` : approval.baseBranch;
  const cure = rewrittenFrom
    ? `${base} was rewritten, and a merge would bring back what was taken out. It halts again until you move the loop's commits: git rebase --onto ${base} ${rewrittenFrom.slice(0, 10)} ${branchOf(loop)}`
    : `While they conflict, it halts again. To merge them by hand: git merge ${branchOf(loop)}`;
  return `${branchOf(loop)} and ${approval.baseBranch} conflict in ${plural(paths.length, 'file')}${files}\n${cure}`;
}

/** `compareWithBase`, with task files merged item by item. */
async function mergeWithBase(holder: LaneHolder, lineage: Lineage): Promise<Following> {
  const checkout = personsCheckout(holder.loop.project);
  const following = await compareWithBase(checkout, lineage);
  if (following.is !== 'conflict') return following;
  const sides = {
    base: await git(checkout, ['merge-base', lineage.pin, lineage.tip]),
    ours: lineage.pin,
    theirs: lineage.tip,
  };
  const { tree, conflicts } = await mergeTaskFiles(holder, { tree: following.tree, conflicts: following.paths }, sides);
  if (conflicts.length > 0) return { is: 'conflict', paths: conflicts, tree };
  return tree === (await treeOf(checkout, lineage.tip)) ? { is: 'landed' } : { is: 'merged', tree };
}

/**
 * Starts again from the base once the loop's work is there, and otherwise merges the base in. `seen` is where the base
 * was a moment ago. With work pending, only a base that was rewritten is followed. Gives the conflict, if there is one.
 */
export async function followBase(holder: LaneHolder, seen: string, hasPending = false): Promise<string | null> {
  const { loop, approval } = holder;
  const before = holder.branch as Branch;
  const isRemote = approval.config.deliver === 'pr';
  const baseRef = isRemote
    ? insist(await fetchBase(holder.inProject(), approval.baseBranch as string))
    : baseRefOf(approval, before);
  if (!isRemote && seen === before.base && baseRef === before.baseRef) return null;

  return holder.withBranchLock(async () => {
    await finishMoves(holder);
    const branch = holder.branch as Branch;
    const { baseTip: tip } = await readBranches(loop, approval, baseRef);
    if (tip === branch.base && baseRef === branch.baseRef) return null;
    const checkout = personsCheckout(loop.project);
    if (!(await isAncestor(checkout, branch.base, tip))) {
      const moved = await moveToRewrittenBase(holder, branch, tip);
      if ('conflicts' in moved) return describeConflict(holder, moved.conflicts, moved.from);
      await move(holder, branchMove(await acceptedAt(loop, moved.pin, { base: tip, baseRef }), branch.pin));
      return null;
    }
    if (hasPending) return null;
    const following = await mergeWithBase(holder, { pin: branch.pin, base: branch.base, tip });
    if (following.is === 'conflict') return describeConflict(holder, following.paths);
    const message = `Merge ${approval.baseBranch} into ${branchOf(loop)}\n`;
    const pin =
      following.is === 'landed' ? tip : await makeCommit(checkout, following.tree, [branch.pin, tip], message);
    await move(holder, branchMove(await acceptedAt(loop, pin, { base: tip, baseRef }), branch.pin));
    return null;
  });
}
