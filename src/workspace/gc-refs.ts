// Puts each tree and commit of a worktree loop on a ref before the journal names it, so that git's gc takes none.
// `accepted` holds the branch's commit, `pending` the tree that is being checked, and `held/ID` all that is older.
import type { LoopEvent } from '../core/loop/events.js';
import { branchIn, laneOf } from '../core/loop/lanes.js';
import { snapshotsIn } from '../core/loop/named-objects.js';
import type { LoopState } from '../core/loop/state.js';
import { isAncestor } from '../git/refs.js';
import { updateRef } from '../git/update-ref.js';
import type { Loop } from '../loop/loop.js';
import { keptRef, laneRef, personsCheckout } from './location.js';
import type { GcProtection } from './workspace.js';

export class GcRefs implements GcProtection {
  private readonly trees = new Set<string>();

  constructor(private readonly loop: Loop) {}

  async update(recorded: LoopState, events: readonly LoopEvent[]): Promise<void> {
    const { loop } = this;
    const branch = branchIn(recorded, loop.lane);
    const moves = events.flatMap((event) => (event.is === 'branch' && event.branch ? [event.branch] : []));
    for (const accepted of [branch, ...moves, ...recorded.lanes.map(({ worktree }) => worktree)])
      if (accepted) this.trees.add(accepted.tree);

    // Most trees that are checked become commits, so one gets a ref of its own only once the worktree has moved on.
    const before = laneOf(recorded, loop.lane);
    const after = events.findLast((event) => event.is === 'worktree')?.worktree ?? before.worktree;
    const checking = events.some(({ is }) => is === 'inspected') ? after?.pending : null;
    const movesOn = events.some(({ is }) => is === 'worktree' || is === 'inspected');
    const earlier = movesOn ? [before.open?.inspected?.tree ?? [], before.worktree?.pending ?? []].flat() : [];
    const named = [...events.flatMap(snapshotsIn), ...earlier];
    const ids = new Set(named.filter((tree) => tree !== checking && !this.trees.has(tree)));
    const next = moves.findLast(({ pin }) => pin !== branch?.pin);
    const checkout = personsCheckout(loop.project);
    const isTick = events.some(({ is }) => is === 'committed');
    if (branch && next && !isTick && !(await isAncestor(checkout, branch.pin, next.pin))) ids.add(branch.pin);

    const updates = [...ids].map((id) => `${keptRef(loop, `held/${id}`)} ${id}`);
    if (next) updates.push(`${laneRef(loop, 'accepted')} ${next.pin}`);
    if (checking && !this.trees.has(checking)) updates.push(`${laneRef(loop, 'pending')} ${checking}`);
    if (updates.length === 0) return;
    const update = (): Promise<void> =>
      updateRef(checkout, ['--stdin'], { stdin: updates.map((line) => `update ${line}\n`).join('') });
    // No later step makes up for these, so a git that dies gets a second try.
    await update().catch(update);
    for (const id of ids) this.trees.add(id);
  }
}
