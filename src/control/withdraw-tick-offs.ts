// Once the person's own task file has the ticks and other changes too, a loop's tick-offs could only conflict with it.
import { join } from 'node:path';
import { insist } from '../core/base/problem.js';
import { attempt } from '../core/base/reading.js';
import type { Approval, Branch } from '../core/loop/state.js';
import { trailerOf } from '../core/review/work.js';
import { MOST_SOURCE_BYTES } from '../core/tasks/listing.js';
import { withdrawalMessage } from '../core/tick/commit-message.js';
import { isBookkeeping } from '../core/tick/scope.js';
import { readBounded } from '../disk/read.js';
import { changesBetween } from '../git/changes.js';
import { fileIn, withFile, type TreeFile } from '../git/edit-tree.js';
import { git } from '../git/git.js';
import { currentBranch } from '../git/refs.js';
import type { Loop } from '../loop/loop.js';
import { readLoop } from '../loop/read.js';
import { isStatusChange, withoutTicks } from '../sources/versions.js';
import { catchUpWithBranch } from '../workspace/other-tree.js';
import { readBranches } from '../workspace/branch.js';
import { land } from '../workspace/land.js';
import { personsCheckout, trackedFor } from '../workspace/location.js';
import { branchCommits } from '../workspace/take-out.js';
import { taskFilesOf } from '../workspace/tick-offs.js';
import { withFreeLane } from './free-lane.js';

/** The branch's task files that are in the way of a merge, as they would be without their ticks. */
async function untickedFiles(loop: Loop, approval: Approval, branch: Branch): Promise<TreeFile[]> {
  const checkout = personsCheckout(loop.project);
  if ((await currentBranch(checkout)) !== approval.baseBranch) return [];
  const { baseTip } = await readBranches(loop, approval, branch.baseRef);
  // To take back a tick that the base has had by a squash would open that item again.
  const line = await branchCommits(loop, branch, baseTip);
  if (line.some(({ commit, task }) => task === null && trailerOf(commit, 'Loop') !== null)) return [];
  const fork = await git(checkout, ['merge-base', branch.pin, baseTip]);
  const files: TreeFile[] = [];
  const sources = taskFilesOf({ loop, approval });
  for (const { path } of await changesBetween(checkout, fork, branch.pin)) {
    if (!isBookkeeping([...sources.keys()], path)) continue;
    const [before, ours] = [await fileIn(checkout, fork, path), await fileIn(checkout, branch.pin, path)];
    if (!before || !ours || ours.bytes.equals(before.bytes)) continue;
    if (readBounded(join(checkout.top, path), MOST_SOURCE_BYTES)?.equals(ours.bytes)) continue;
    const source = sources.get(path);
    // Without a source of its own, it is one task in a folder.
    const unticked = isStatusChange(before.bytes, ours.bytes) ? before.bytes : ours.bytes;
    const bytes = attempt(() => (source ? withoutTicks(source, before.bytes, ours.bytes) : unticked));
    if (bytes.known && !bytes.value.equals(ours.bytes)) files.push({ ...ours, bytes: bytes.value });
  }
  return files;
}

/** Adds a commit that takes the ticks back, if they are in the way. Gives whether it did. */
export async function withdrawTickOffs(loop: Loop): Promise<boolean> {
  const { approval, branch } = insist(readLoop(loop));
  if (!approval?.worktree || approval.config.deliver !== 'branch' || !branch || branch.pin === branch.base)
    return false;
  if ((await untickedFiles(loop, approval, branch)).length === 0) return false;
  return withFreeLane(loop, { needsEnvironment: false }, async ({ tick, held }) => {
    const onto = tick.branch as Branch;
    let to = onto.tree;
    for (const file of await untickedFiles(loop, approval, onto))
      to = await withFile(trackedFor(tick.loop, approval), to, file);
    if (to === onto.tree) return false;
    await land(tick, {
      changes: [{ from: onto.tree, to, message: withdrawalMessage(loop.name) }],
      onto,
      passes: () => true,
      along: () => [],
    });
    await catchUpWithBranch(tick, held);
    return true;
  });
}
