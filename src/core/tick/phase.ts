// The order of a tick. A fresh tick, a crashed one and one that waited differ only in what the journal holds.
import { checksVerdict } from '../checks/chain.js';
import type { OpenTick } from '../loop/state.js';

export type Phase = 'work' | 'inspect' | 'check' | 'land' | 'deliver' | 'settle';

export function nextPhase(open: OpenTick): Phase {
  const { worked, inspected, inspectAgain, checks, replayed, committed, delivered } = open;
  if (worked === null) return 'work';
  if (committed === null && (inspected === null || inspectAgain)) return 'inspect';
  if (worked.end.is !== 'finished' || inspected?.drift) return 'settle';
  // Where the branch has moved, `land` replays the work instead, and that tree is inspected and checked in its turn.
  if (replayed?.conflicts.length) return 'settle';
  const verdict = checks === null ? 'unknown' : checksVerdict(checks);
  if (verdict === 'unknown') return 'check';
  if (verdict === 'fail') return 'settle';
  if (committed === null) return 'land';
  if (delivered === null) return 'deliver';
  return 'settle';
}

/** Of a tick that is taken up again: whether its supervisor died before the checks had ended. */
export function diedInChecks(open: OpenTick): boolean {
  return open.waiting === null && nextPhase(open) === 'check';
}

/** Whether finishing the tick may run a check, commit or publish. The gates must allow that; settling needs no gates. */
export function needsGates(open: OpenTick): boolean {
  if (open.worked?.end.is !== 'finished') return false;
  return nextPhase({ ...open, inspectAgain: false }) !== 'settle';
}
