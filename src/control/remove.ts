import { cpSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { insist, Problem } from '../core/base/problem.js';
import { attempt, attemptAsync } from '../core/base/reading.js';
import { iso } from '../core/base/time.js';
import { branchIn, hasOwnBranch, laneOf } from '../core/loop/lanes.js';
import { refNameOf } from '../core/loop/ref-name.js';
import type { Approval, Branch, LoopState, Worktree } from '../core/loop/state.js';
import type { Findings } from '../core/tick/drift.js';
import { partsFolder } from '../disk/journal-parts.js';
import { statIfPresent } from '../disk/read.js';
import { removeTree } from '../disk/remove.js';
import { replaceFile } from '../disk/replace.js';
import { leaveFleet } from '../fleet/leave.js';
import { git } from '../git/git.js';
import { compareWithBase, type Lineage } from '../git/landed.js';
import { commitsIn, isOfLoop } from '../git/log.js';
import { treeOf } from '../git/refs.js';
import { mergeCommits } from '../git/replay.js';
import { updateRef } from '../git/update-ref.js';
import { refuseInsideTick } from '../loop/inside.js';
import { atLane, type Loop, worktreeTop } from '../loop/loop.js';
import { readLoop } from '../loop/read.js';
import { wakeDaemon } from '../project/registry.js';
import { sandboxFolder } from '../sandbox/sandbox.js';
import { installedSchedule } from '../schedulers/schedule-record.js';
import { uninstallSchedule } from '../schedulers/schedule.js';
import { withEveryTickLock } from '../tick/tick-lock.js';
import { inspectWorkspace } from '../workspace/inspect.js';
import { REF_NAME_FILE } from '../workspace/leftovers.js';
import { branchOf, laneRef, personsCheckout } from '../workspace/location.js';
import { keepCommit, park } from '../workspace/park.js';
import type { BranchTips } from '../workspace/workspace.js';

export interface Removed {
  /** The branch, if it holds work that is not merged. */
  readonly keptBranch: string | null;
  /** Refs and folders with work that was never accepted. */
  readonly parked: readonly string[];
  /** The folder that now has its config, prompts and journal. */
  readonly archive: string;
}

type Kept = Omit<Removed, 'archive'>;

/** Parks what the lane's worktree has that was not accepted, and takes the worktree away unless that would lose any. */
async function removeWorktree(loop: Loop, worktree: Worktree, top: string, found: Findings): Promise<string[]> {
  const checkout = personsCheckout(loop.project);
  const parked =
    found.tree === worktree.tree ? [] : [await park(loop, found.tree as string, worktree.pin, 'The loop was removed.')];
  if (found.findings.some(({ key }) => /^(?:inner:|submodule:|hidden$)/.test(key))) parked.push(top);
  else
    await git(checkout, ['worktree', 'remove', '--force', '--force', top], {
      answers: statIfPresent(top) ? [] : [128],
    });
  removeTree(sandboxFolder(top));
  await deleteRefs(loop, [laneRef(loop, 'pending'), laneRef(loop, 'tolerated')]);
  return parked;
}

async function deleteRefs({ project }: Loop, refs: readonly string[]): Promise<void> {
  await updateRef(personsCheckout(project), ['--stdin'], { stdin: refs.map((ref) => `delete ${ref}\n`).join('') });
}

/** That leaves the loop's work in its old base, where `compareWithBase` does not look. */
async function isMergeUndone({ name, project }: Loop, { pin, base, tip }: Lineage): Promise<boolean> {
  const checkout = personsCheckout(project);
  const dropped = await commitsIn(checkout, base, `^${tip}`);
  if (!dropped.some((commit) => isOfLoop(commit, name))) return false;
  // The base may have the same work in other commits. If that cannot be told, the branch stays.
  const trial = await attemptAsync(() => mergeCommits(checkout, pin, tip));
  return !trial.known || trial.value.tree !== (await treeOf(checkout, tip));
}

async function removeBranchIfMerged(loop: Loop, { pin, base }: Branch, tips: BranchTips): Promise<Kept> {
  const lineage = { pin, base, tip: tips.baseTip };
  const merged =
    !(await isMergeUndone(loop, lineage)) &&
    (await compareWithBase(personsCheckout(loop.project), lineage)).is === 'landed';
  const parked = !merged && tips.tip !== pin ? [await keepCommit(loop, pin)] : [];
  const canDelete = merged && tips.tip === pin && tips.checkedOutAt === null;
  if (canDelete) await deleteRefs(loop, [`refs/heads/${branchOf(loop)}`]);
  return { keptBranch: canDelete || tips.tip === null ? null : branchOf(loop), parked };
}

async function removeLane(loop: Loop, state: LoopState, approval: Approval): Promise<Kept> {
  const [{ worktree }, branch] = [laneOf(state, loop.lane), branchIn(state, loop.lane)];
  if (branch === null) return { keptBranch: null, parked: [] };
  const top = worktreeTop(loop, approval) as string;
  const ownsBranch = loop.lane === 1 || hasOwnBranch(state, loop.lane);
  const look = await inspectWorkspace(loop, state, approval);
  // What cannot be looked at cannot be known to be worthless.
  if (!look.known || look.value.branches === null)
    return { keptBranch: ownsBranch ? branchOf(loop) : null, parked: statIfPresent(top) ? [top] : [] };
  const parked = worktree ? await removeWorktree(loop, worktree, top, look.value.found) : [];
  if (!ownsBranch) return { keptBranch: null, parked };
  const kept = await removeBranchIfMerged(loop, branch, look.value.branches);
  return { ...kept, parked: [...parked, ...kept.parked] };
}

/** The first lane goes last, since the loop's branch may go with it. */
async function removeLanes(loop: Loop, state: LoopState, approval: Approval): Promise<Kept> {
  const parked: string[] = [];
  for (const { number } of state.lanes.filter((lane) => lane.number > 1)) {
    const kept = await removeLane(atLane(loop, number), state, approval);
    parked.push(...kept.parked, ...(kept.keptBranch === null ? [] : [kept.keptBranch]));
  }
  const first = await removeLane(loop, state, approval);
  return { ...first, parked: [...first.parked, ...parked] };
}

function archive(loop: Loop): string {
  const folder = join(loop.project.store, 'removed', `${loop.name}-${iso(Date.now()).replace(/\D/g, '')}`);
  mkdirSync(folder, { recursive: true });
  replaceFile(join(folder, REF_NAME_FILE), refNameOf(loop.name, insist(readLoop(loop)).approval));
  if (statIfPresent(loop.dir)) cpSync(loop.dir, folder, { recursive: true, dereference: true });
  for (const path of [loop.journal, partsFolder(loop.journal)])
    if (statIfPresent(path)) cpSync(path, join(folder, basename(path)), { recursive: true });
  return folder;
}

/** Removes a loop and its schedule, never work that is not merged. Cut short, it can be run again. */
export async function removeLoop(loop: Loop): Promise<Removed> {
  refuseInsideTick(loop.project, 'remove');
  const removed = await withEveryTickLock(loop, async () => {
    const state = insist(readLoop(loop));
    const installed = installedSchedule(loop);
    if (!installed.known || installed.value !== null) insist(await uninstallSchedule(loop));
    insist(await leaveFleet(loop));
    const { approval } = state;
    const ours = approval?.worktree && approval.root === loop.project.root;
    const kept = ours ? await removeLanes(loop, state, approval) : { keptBranch: null, parked: [] };
    const folder = archive(loop);
    // Without its loop.yaml the loop holds, so nothing starts between this and the removal of its journal.
    rmSync(loop.dir, { recursive: true, force: true });
    return { ...kept, archive: folder };
  });
  if (removed === null)
    throw new Problem(
      'refused',
      `a tick of ${loop.name} is under way.\nStop it first: loopctl halt ${loop.name} --now`,
    );
  // In one step: half a store would be taken for damage by the next loop of that name.
  const doomed = join(removed.archive, '.store');
  renameSync(loop.store, doomed);
  attempt(() => rmSync(doomed, { recursive: true }));
  rmSync(loop.dir, { recursive: true, force: true });
  wakeDaemon(loop.project);
  return removed;
}
