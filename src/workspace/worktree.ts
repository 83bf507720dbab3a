// The workspace of a loop that has a git worktree for each lane, and commits to `loop/NAME`.
import { Problem } from '../core/base/problem.js';
import type { LoopEvent } from '../core/loop/events.js';
import { followUpIn } from '../core/loop/lanes.js';
import { SETUP_FAILING } from '../core/loop/open-incidents.js';
import type { Branch, Lane, Worktree } from '../core/loop/state.js';
import { BRANCH_FINDING } from '../core/tick/drift.js';
import { isSameClaim, type Claim } from '../core/tick/work.js';
import { statIfPresent } from '../disk/read.js';
import { changesBetween } from '../git/changes.js';
import { markersIn } from '../git/replay.js';
import { pruneIndexes } from '../git/snapshot.js';
import { worktreeTop } from '../loop/loop.js';
import { clearGitLocks } from './align.js';
import { acceptedAt, baseRefOf, branchAsFound, followBase, readBranches, reconcileBranch } from './branch.js';
import { narrowMadeRules } from './excludes.js';
import { discardInWorktree, pendingInWorktree } from './discard-worktree.js';
import { goToPullRequest } from './follow-up.js';
import { GcRefs } from './gc-refs.js';
import { treesDiffer } from './inspect-files.js';
import { inspectWorktree } from './inspect-worktree.js';
import { landWork } from './land-work.js';
import { swapWorktree } from './last-accepted.js';
import { personsCheckout, trackedFor } from './location.js';
import { branchMove, cleanAt, finishMoves, move, worktreeMove } from './moves.js';
import { holdTree, keepPending, park } from './park.js';
import { withParkedWork } from './resume.js';
import { copyFiles, setUpIfDue } from './setup.js';
import { noteStashes, putStashesBack, stashInWork } from './stash.js';
import { knowsSubmodules, withSubmodules } from './submodules.js';
import { replay } from './tick-offs.js';
import { whyUnacceptable } from './unacceptable.js';
import type { Inspection, LaneHolder, LeaveResult, Readiness, TickEnd, Workspace } from './workspace.js';

const worktreeOf = ({ lane }: LaneHolder): Worktree => lane.worktree as Worktree;
const branchNow = ({ branch }: LaneHolder): Branch => branch as Branch;

/** Makes the worktree if there is none. One that has vanished is made anew, with the work that was pending in it. */
async function restore(holder: LaneHolder): Promise<void> {
  const { loop, approval } = holder;
  if (holder.branch === null) {
    await holder.withBranchLock(async () => {
      if (holder.branch !== null) return;
      const baseRef = baseRefOf(approval, null);
      const tips = await readBranches(loop, approval, baseRef);
      await move(holder, branchMove(await branchAsFound(loop, baseRef, tips), tips.tip));
    });
  }
  const { lane } = holder;
  if (lane.worktree !== null && statIfPresent(worktreeTop(loop, approval) as string) !== null)
    return finishMoves(holder);
  const anew = lane.worktree
    ? { ...lane.worktree, moving: { files: { saved: null } } }
    : cleanAt(branchNow(holder), null);
  await move(holder, ...worktreeMove(lane, anew), { is: 'set_up', stamp: null });
}

/** Back to the base, for a loop whose tasks each have a pull request, and so a branch, of their own. */
async function restartFromBase(holder: LaneHolder, saved: string): Promise<LoopEvent[]> {
  const branch = branchNow(holder);
  const base = await acceptedAt(holder.loop, branch.base, branch);
  return [branchMove(base, branch.pin), ...worktreeMove(holder.lane, cleanAt(base, saved))];
}

/**
 * Sets the work of an unfinished task aside, so that the next starts clean. `tree` is what the worktree holds. Where
 * each task has a pull request of its own, its accepted commits go with it.
 */
async function parkTask(holder: LaneHolder, tree: string, why: string): Promise<LeaveResult> {
  const { loop, approval, lane } = holder;
  const [worktree, { pin, base }] = [worktreeOf(holder), branchNow(holder)];
  if (approval.config.deliver === 'pr' && pin !== base)
    return {
      parkedRef: await park(loop, tree, followUpIn(lane)?.head ?? base, why),
      events: await restartFromBase(holder, tree),
    };
  if (tree === worktree.tree)
    return { parkedRef: null, events: worktreeMove(lane, { ...worktree, pending: null, claim: null }) };
  return { parkedRef: await park(loop, tree, worktree.pin, why), events: worktreeMove(lane, cleanAt(worktree, tree)) };
}

/** For files that are no task's work, such as those that a person has left in the worktree. */
async function parkStrayFiles(holder: LaneHolder, tree: string): Promise<void> {
  if (tree === worktreeOf(holder).tree) return;
  const { parkedRef, events } = await parkTask(holder, tree, 'These files were in the worktree before a follow-up.');
  holder.say(`the files that were in the worktree are parked at ${parkedRef}`);
  await move(holder, ...events);
}

/** Adds the parked work at `ref` to the tree `onto`, which the worktree holds. Gives what it then holds. */
async function resume(holder: LaneHolder, claim: Claim, ref: string, onto: string): Promise<string> {
  const { tree, feedback } = await withParkedWork(holder, claim, ref, onto);
  const pending = tree === worktreeOf(holder).tree ? null : tree;
  if (pending !== null) await keepPending(holder.loop, pending);
  // It may have been parked in the middle of a conflict.
  const checkout = personsCheckout(holder.loop.project);
  const paths = (await changesBetween(checkout, onto, tree)).map(({ path }) => path);
  const conflicts = await markersIn(checkout, { from: onto, to: tree }, paths);
  const worktree = {
    ...worktreeOf(holder),
    ...(conflicts.length > 0 && { conflicts }),
    claim,
    pending,
    moving: { files: { saved: onto } },
  };
  await move(holder, { is: 'worktree', worktree }, { is: 'task', id: claim.id }, { is: 'feedback', feedback });
  return tree;
}

/** Brings the worktree, which holds `tree`, to the branch. What is not accepted goes along, or is parked if it conflicts. */
async function moveToBranch(holder: LaneHolder, tree: string): Promise<string> {
  const [worktree, branch] = [worktreeOf(holder), branchNow(holder)];
  const carried = await replay(holder, { from: worktree.tree, to: tree }, branch.tree);
  const fits = carried.conflicts.length === 0;
  if (!fits) {
    const ref = await park(holder.loop, tree, worktree.pin, 'It conflicts with what has come into the base.');
    if (worktree.claim) await holder.noteParked(worktree.claim.id, ref);
    else holder.say(`pending work conflicts with the base, and is parked at ${ref}`);
  }
  const pending = fits && carried.tree !== branch.tree ? carried.tree : null;
  const { claim, conflicts } = worktree;
  const moved = { ...cleanAt(branch, tree, claim), pending, ...(pending && conflicts && { conflicts }) };
  await move(holder, ...worktreeMove(holder.lane, moved));
  return pending ?? branch.tree;
}

/** Follows the base, which was at `seen`, with the branch and the worktree. Gives what that holds in place of `tree`. */
async function follow(holder: LaneHolder, seen: string, tree: string): Promise<string | Readiness> {
  const [worktree, before] = [worktreeOf(holder), branchNow(holder)];
  // What `then` or a person left after accepted work is not pending work, and holds nothing back.
  // Nor does work on a tree that fails a check, since what has come since may mend that.
  const hasPending = tree !== worktree.tree && worktree.pending !== null && holder.state.red?.tree !== worktree.tree;
  const conflict = await followBase(holder, seen, hasPending);
  if (conflict !== null) return { is: 'conflict', why: conflict };
  const after = branchNow(holder);
  return (hasPending ? after.base !== before.base : after.pin !== worktree.pin) ? moveToBranch(holder, tree) : tree;
}

async function prepare(holder: LaneHolder, inspection: Inspection, claim: Claim | null): Promise<Readiness> {
  const { loop, approval } = holder;
  // A task that this one comes after may have landed since the gates ran.
  holder.refresh();
  await restore(holder);
  let tree = inspection.found.tree ?? worktreeOf(holder).tree;
  const tracked = trackedFor(loop, approval);
  clearGitLocks(tracked.checkout.gitDir);
  pruneIndexes(tracked, [worktreeOf(holder).tree, tree]);

  const tips = inspection.branches ?? (await readBranches(loop, approval, baseRefOf(approval, branchNow(holder))));
  if (tips.tip === null || inspection.found.findings.some(({ key }) => key === BRANCH_FINDING))
    tree = await reconcileBranch(holder, tree);
  if (holder.lane.open !== null) return { is: 'ready', startTree: holder.lane.open.startTree, events: [] };

  const earlier = worktreeOf(holder).claim;
  if (earlier !== null && !isSameClaim(earlier, claim)) {
    const { parkedRef, events } = await parkTask(holder, tree, `The loop no longer holds the task ${earlier.id}.`);
    if (parkedRef !== null) await holder.noteParked(earlier.id, parkedRef);
    await move(holder, ...events);
    ({ tree } = worktreeOf(holder));
  }
  const pullRequest = approval.config.deliver === 'pr' ? claim?.pullRequest : undefined;
  if (!claim || !pullRequest) {
    const followed = await follow(holder, tips.baseTip, tree);
    if (typeof followed !== 'string') return followed;
    tree = followed;
  } else if (tree === worktreeOf(holder).tree || !isSameClaim(earlier, claim)) {
    await parkStrayFiles(holder, tree);
    await goToPullRequest(holder, claim, pullRequest);
    ({ tree } = worktreeOf(holder));
  }
  const isClean = tree === worktreeOf(holder).tree;
  if (isClean) await narrowMadeRules(tracked, tree);
  else if (tree !== worktreeOf(holder).pending) await holdTree(loop, tree);
  if (!knowsSubmodules(tracked)) await withSubmodules(loop, tracked, tree);

  await copyFiles(holder, tree);
  const setup = await setUpIfDue(holder, tree);
  // Pending work or a pull request may be what broke it, and then only the agent can mend it.
  if (setup.verdict !== 'pass' && isClean && !pullRequest) return { is: 'not set up', why: setup.reason };
  if (claim?.resumeFrom && !isSameClaim(earlier, claim) && !followUpIn(holder.lane)?.merge) {
    tree = await resume(holder, claim, claim.resumeFrom, tree);
    await setUpIfDue(holder, tree);
  }
  await noteStashes(holder);
  const worktree = worktreeOf(holder);
  return {
    is: 'ready',
    startTree: tree,
    events: claim || worktree.claim ? [{ is: 'worktree', worktree: { ...worktree, claim } }] : [],
  };
}

async function prepareForChecks(holder: LaneHolder): Promise<string | null> {
  const { tree } = (await inspectWorktree(holder.loop, holder.state, holder.approval)).found;
  await copyFiles(holder, tree as string);
  const setup = tree === worktreeOf(holder).tree ? await setUpIfDue(holder, tree) : null;
  if (setup === null || setup.verdict === 'pass') return tree;
  if (!holder.inProject().signal?.aborted)
    await holder.save({ is: 'incident', ...SETUP_FAILING, detail: setup.reason });
  throw new Problem('blind', setup.reason);
}

function asPending({ worktree }: Lane, tree: string | null): LoopEvent[] {
  const pending = tree === worktree?.tree ? null : tree;
  return worktree && worktree.pending !== pending ? [{ is: 'worktree', worktree: { ...worktree, pending } }] : [];
}

/** A person's stash cannot be told from the work that it was mixed with, so the worktree goes back to the tick's start. */
async function withoutStash(holder: LaneHolder, tree: string): Promise<string> {
  const start = holder.lane.open?.startTree;
  if (!start || (await stashInWork(holder, tree)) === null) return tree;
  const worktree = worktreeOf(holder);
  const ref = await park(holder.loop, tree, worktree.pin, "A person's stash was applied to it.");
  holder.say(`a stash of yours was applied to this work, so it is parked at ${ref}`);
  const pending = start === worktree.tree ? null : start;
  await move(holder, ...worktreeMove(holder.lane, { ...worktree, pending, moving: { files: { saved: tree } } }));
  return start;
}

async function leave(holder: LaneHolder, { tree: held, accepted, drifted, task }: TickEnd): Promise<LeaveResult> {
  const tree = holder.lane.open?.committed ? (held as string) : await withoutStash(holder, held as string);
  await putStashesBack(holder);
  const worktree = worktreeOf(holder);
  if (!drifted && (task?.fate === 'blocked' || task?.fate === 'lost')) {
    const why = `The task ${holder.lane.open?.claim?.id} was ${task.fate}: ${task.why ?? 'it is no longer this loop’s'}`;
    return parkTask(holder, tree, holder.environment.redact(why));
  }
  if (task?.fate === 'review') return { parkedRef: null, events: await restartFromBase(holder, worktree.tree) };
  const pending = tree === worktree.tree || (accepted && !drifted) ? null : tree;
  if (pending !== null) await keepPending(holder.loop, pending);
  const claim = task?.fate === 'done' ? null : worktree.claim;
  return { parkedRef: null, events: worktreeMove(holder.lane, { ...worktree, pending, claim }) };
}

export const WORKTREE: Workspace = {
  isOwn: true,
  gcProtection: (loop) => new GcRefs(loop),
  inspect: inspectWorktree,
  asPending,
  differs: treesDiffer,
  lastAccepted: ({ worktree }) => worktree && worktree.tree,
  onLastAccepted: (holder, tree, use) => swapWorktree(holder, tree as string, use),
  whyUnacceptable: (holder, tree) => whyUnacceptable(holder, tree as string),
  restore,
  prepare,
  setUp: setUpIfDue,
  prepareForChecks,
  land: (holder, tree, message) => landWork(holder, tree as string, message),
  leave,
  pending: pendingInWorktree,
  discard: discardInWorktree,
  leaveOpen: () => [],
};
