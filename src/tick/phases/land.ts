// Accepts the work that the checks passed. In a worktree, it becomes a commit on the loop's branch.
import { attemptAsync } from '../../core/base/reading.js';
import type { Inspected } from '../../core/loop/state.js';
import { commitMessage } from '../../core/tick/commit-message.js';
import { judgeTick } from '../../core/tick/judgement.js';
import { checkedOutVerdict } from '../../workspace/inspect.js';
import { stopIfClaimLost } from '../claim.js';
import type { TickContext } from '../context.js';
import type { PhaseResult } from './phase.js';

/** The checks ran the agent's code, and a person has had time to check the branch out. null if neither is in the way. */
async function unlessStillClean(tick: TickContext): Promise<PhaseResult | null> {
  const inspected = tick.open.inspected as Inspected;
  const inspection = await tick.inspect();
  if (!inspection.known) return { wait: { blind: 'drift', why: inspection.why } };
  const { drift, branches } = inspection.value;
  if (drift !== null) return { events: [{ is: 'inspected', inspected: { ...inspected, drift } }] };
  const { verdict, reason } = checkedOutVerdict(tick.loop, branches?.checkedOutAt ?? null);
  return verdict === 'pass' || inspected.tree === tick.lane.worktree?.tree
    ? null
    : { wait: { why: reason, refused: true } };
}

export async function land(tick: TickContext): Promise<PhaseResult> {
  const { loop, open, workspace } = tick;
  const unclean = workspace.isOwn ? await unlessStillClean(tick) : null;
  if (unclean !== null) return unclean;
  const locked = await attemptAsync(() => tick.keepBranchLock());
  if (!locked.known)
    return {
      wait: tick.tickLock.signal.aborted ? { why: locked.why, refused: true } : { blind: 'workspace', why: locked.why },
    };
  const lost = await stopIfClaimLost(tick);
  if (lost !== null) return lost;
  const message = tick.environment.redact(commitMessage(loop.name, open, judgeTick(open)));
  const landed = await attemptAsync(() => workspace.land(tick, open.inspected?.tree ?? null, message));
  return landed.known ? {} : { wait: { blind: 'workspace', why: landed.why } };
}
