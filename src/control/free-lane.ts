// Finds a person's command a worktree from which to check and move the loop's branch, while other lanes go on ticking.
import { insist, Problem } from '../core/base/problem.js';
import { laneCount } from '../core/loop/lanes.js';
import type { Branch } from '../core/loop/state.js';
import { atLane, type Loop } from '../loop/loop.js';
import { readLoop } from '../loop/read.js';
import type { TickContext } from '../tick/context.js';
import { withWorkspace, type WorkspaceUse } from '../tick/with-workspace.js';
import { reconcileBranch } from '../workspace/branch.js';
import { checkedOutVerdict } from '../workspace/inspect.js';
import { finishMoves } from '../workspace/moves.js';
import type { BranchTips } from '../workspace/workspace.js';

export interface FreeLane {
  readonly tick: TickContext;
  /** The tree that its worktree holds. */
  readonly held: string;
  readonly baseTip: string;
}

/**
 * Runs `work` under the branch lock, in the first lane that has no tick under way and no drift, which other
 * files would hide. If there is none, one more lane is used.
 */
export async function withFreeLane<R>(loop: Loop, how: WorkspaceUse, work: (lane: FreeLane) => Promise<R>): Promise<R> {
  const count = laneCount(insist(readLoop(loop)));
  let obstacle = `another command is using the worktrees of ${loop.name}. Try again when it has ended`;
  for (let number = 1; number <= count + 1; number++) {
    const done = await withWorkspace(atLane(loop, number), how, (tick) =>
      tick.withBranchLock(async () => {
        await finishMoves(tick);
        const { found, drift, branches } = insist(await tick.inspect(true));
        const { tip, baseTip, checkedOutAt } = branches as BranchTips;
        const { verdict, reason } = checkedOutVerdict(loop, checkedOutAt);
        if (verdict !== 'pass') throw new Problem('refused', reason);
        const isMoved = tip !== (tick.branch as Branch).pin;
        if (drift !== null) {
          obstacle = `${loop.name} has drifted: ${drift}\nDeal with that first. See: loopctl gate ${loop.name}`;
          if (isMoved) throw new Problem('refused', obstacle);
          return null;
        }
        const held = isMoved ? await reconcileBranch(tick, found.tree as string) : (found.tree as string);
        return { result: await work({ tick, held, baseTip }) };
      }),
    );
    if (done !== null) return done.result;
  }
  throw new Problem('refused', obstacle);
}
