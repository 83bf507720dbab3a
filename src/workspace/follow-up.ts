// Puts a worktree on the branch of a task's open pull request, in place of the base.
import { insist, Problem } from '../core/base/problem.js';
import type { LoopEvent } from '../core/loop/events.js';
import { followUpIn } from '../core/loop/lanes.js';
import type { Branch, Worktree } from '../core/loop/state.js';
import type { PullRequestStatus } from '../core/review/pull-request.js';
import type { Claim } from '../core/tick/work.js';
import { git } from '../git/git.js';
import { commitsIn } from '../git/log.js';
import { isAncestor, makeCommit, treeOf } from '../git/refs.js';
import { mergeCommits } from '../git/replay.js';
import { fetchBase } from '../github/remote.js';
import { pullRequestStatuses } from '../github/status.js';
import { acceptedAt } from './branch.js';
import { personsCheckout } from './location.js';
import { branchMove, cleanAt, finishMoves, move, worktreeMove } from './moves.js';
import { keepCommit, park } from './park.js';
import { diffForPrompt } from './resume.js';
import { replay } from './tick-offs.js';
import type { LaneHolder } from './workspace.js';

async function fetched(holder: LaneHolder, branch: string): Promise<{ ref: string; tip: string }> {
  const ref = insist(await fetchBase(holder.inProject(), branch));
  return { ref, tip: await git(personsCheckout(holder.loop.project), ['rev-parse', '--verify', ref]) };
}

/**
 * The commit to go on from, for a follow-up that began at `before` on a branch which is now at `head`. If that was
 * rewritten, a merge would bring back what a person took out, so the unpushed work is made again on it, or parked.
 */
async function carryOver(
  holder: LaneHolder,
  claim: Claim,
  before: string,
  head: string,
): Promise<{ ours: string; events: LoopEvent[] }> {
  const checkout = personsCheckout(holder.loop.project);
  const { pin, tree } = holder.lane.worktree as Worktree;
  if (pin === before || (await isAncestor(checkout, pin, head))) return { ours: head, events: [] };
  if (await isAncestor(checkout, before, head)) return { ours: pin, events: [] };

  const [change, onto] = [{ from: await treeOf(checkout, before), to: tree }, await treeOf(checkout, head)];
  const moved = await replay(holder, change, onto);
  if (moved.conflicts.length > 0) {
    const text = "It conflicts with the pull request's branch, which a person has rewritten. It is not in the files.";
    const work = await park(holder.loop, tree, before, text);
    await holder.noteParked(claim.id, work);
    const diff = await diffForPrompt(holder, [change]);
    const feedback = { kind: 'resumed', by: 'loopctl', at: Date.now(), text, work, diff } as const;
    return { ours: head, events: [{ is: 'feedback', feedback }] };
  }
  if (moved.tree === onto) return { ours: head, events: [] };
  const commits = await commitsIn(checkout, '--first-parent', pin, `^${before}`);
  const messages = commits.map(({ message }) => message.trimEnd()).join('\n\n');
  return {
    ours: await makeCommit(checkout, moved.tree, [head], `${messages}\nLoopctl-Moved-From: ${pin}\n`),
    events: [],
  };
}

/**
 * For a worktree with nothing pending. What a person has pushed meanwhile is merged in, and so is its target if the pull
 * request conflicts with it. Throws if the pull request cannot be read, or is no longer open.
 */
export async function goToPullRequest(holder: LaneHolder, claim: Claim, url: string): Promise<void> {
  const { loop, approval } = holder;
  const earlier = followUpIn(holder.lane);
  if (earlier?.merge) return;
  const checkout = personsCheckout(loop.project);
  const status = insist(await pullRequestStatuses(holder.inProject(), [url])).get(url) as PullRequestStatus;
  if (status.state !== 'open') throw new Problem('blind', `${url} has just been ${status.state}`);
  const { tip: head } = await fetched(holder, status.branch);
  const base = await fetched(holder, approval.baseBranch as string);
  const target = status.target && status.target !== approval.baseBranch ? await fetched(holder, status.target) : base;

  const worktree = holder.lane.worktree as Worktree;
  const { ours, events } = earlier ? await carryOver(holder, claim, earlier.head, head) : { ours: head, events: [] };
  const isPushedTo = !(await isAncestor(checkout, head, ours));
  const theirs = isPushedTo ? head : target.tip;
  const mayMerge = isPushedTo || (approval.config.followUp?.conflicts && !(await isAncestor(checkout, theirs, ours)));
  const trial = mayMerge ? await mergeCommits(checkout, ours, theirs) : null;
  const merged = trial && (isPushedTo || trial.conflicts.length > 0 || status.conflicts) ? trial : null;
  const pin = merged
    ? await makeCommit(checkout, merged.tree, [ours, theirs], 'A merge that no check has passed yet\n')
    : ours;
  const followUp = { branch: status.branch, head, merge: merged && { ours, theirs, conflicts: merged.conflicts } };

  const accepted = await acceptedAt(loop, pin, {
    base: await git(checkout, ['merge-base', pin, base.tip]),
    baseRef: base.ref,
  });
  await holder.withBranchLock(async () => {
    await finishMoves(holder);
    const branch = holder.branch as Branch;
    if (!earlier && branch.pin !== branch.base) await keepCommit(loop, branch.pin);
    await move(
      holder,
      branchMove(accepted, branch.pin),
      ...worktreeMove(holder.lane, { ...cleanAt(accepted, worktree.tree, claim), followUp }),
      ...events,
    );
  });
}
