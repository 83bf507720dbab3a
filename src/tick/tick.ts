// The one road to the agent. `tick`, `run`, the daemon and the OS stub all come through here.
import { gateEvents, judgeGates, refusals } from '../core/gates.js';
import { insist } from '../core/problem.js';
import type { LoopState } from '../core/state.js';
import { iso } from '../core/time.js';
import { announce } from '../loop/announce.js';
import type { Loop } from '../loop/loop.js';
import { observeNearby } from '../loop/observe.js';
import { readLoop } from '../loop/read.js';
import { readSetting, type Setting } from '../loop/setting.js';
import type { Driver } from '../loop/tick-owner.js';
import { updateLoop } from '../loop/update.js';
import type { Reading } from '../core/reading.js';
import type { Guardian } from '../process/guardian.js';
import { readFleetApproval } from '../project/fleet-approval.js';
import { waitForCue, type Cue } from './ahead.js';
import { enter } from './enter.js';
import { carryOn } from './phases.js';
import { chargeForCrash, needsGates } from './recover.js';
import { nothingRan, type TickResult } from './result.js';
import { Session, type Progress } from './session.js';
import { withTickLock, type Tenure } from './tick-lock.js';
import { whatIsDue } from './turn.js';

export type { Progress, TickResult };

export interface TickOptions {
  readonly guardian: Guardian;
  readonly driver: Driver;
  /** Only if the schedule owes a tick. */
  readonly ifDue?: boolean;
  /** Interrupts the tick. */
  readonly signal?: AbortSignal;
  readonly onProgress?: (progress: Progress) => void;
  /** For a driver that calls `announce` and pings the heartbeat in its own time. */
  readonly quiet?: boolean;
  /** For a tick that is begun ahead of its moment. */
  readonly cue?: Cue;
  /** Others are waiting to start, so `.state.loop` may follow the journal's `started` a moment later. */
  readonly hurried?: boolean;
}

export async function tick(loop: Loop, options: TickOptions): Promise<TickResult> {
  const result = await withTickLock(loop, options, (tenure) => holding(loop, tenure, options));
  if (result === null)
    return { ...nothingRan('refused', 'a tick is already under way', insist(readLoop(loop))), busy: true };
  if (!options.quiet) await Promise.all([announce(loop, options.guardian), heartbeat(loop)]);
  return result;
}

async function heartbeat({ project }: Loop): Promise<void> {
  const fleet = readFleetApproval(project);
  if (fleet.known && fleet.value.config.heartbeat !== null)
    await (await import('../alerts/heartbeat.js')).pingHeartbeat(project);
}

async function holding(loop: Loop, tenure: Tenure, options: TickOptions): Promise<TickResult> {
  const { state } = await updateLoop(loop, () => ({ events: [], result: null }), { depth: 'recent' });
  const { approval } = state;
  const setting = approval && (await readSetting(loop, approval.config));
  if (!approval || !setting?.known || approval.root !== loop.project.root) return refuseOutright(loop, state, setting);

  const session = new Session({ ...options, loop, approval, setting: setting.value, tenure }, state);
  try {
    const word = options.cue ? await waitForCue(session, options.cue) : 'go';
    if (word === 'go') return await inSession(session, options.ifDue === true);
    if (word === 'called off') return nothingRan('not_due', 'it was called off', state);
  } finally {
    await session.close();
  }
  return holding(loop, tenure, { ...options, cue: undefined });
}

/** A loop that was never approved, was moved, or whose environment cannot be read: the `config` gate says which. */
async function refuseOutright(loop: Loop, before: LoopState, setting: Reading<Setting> | null): Promise<TickResult> {
  const { seen } = await observeNearby(loop, before, setting);
  const { state, result: gates } = await updateLoop(loop, (current, now) => {
    const verdicts = judgeGates(current, seen, now);
    return { events: gateEvents(current, verdicts, now), result: verdicts };
  });
  return { ...nothingRan('refused', refusals(gates)[0]?.reason ?? 'it is not approved', state), gates };
}

function resultOf(session: Session, gates: TickResult['gates']): TickResult {
  const { state } = session;
  const { outcome, reason, iteration, checks } = state.last as NonNullable<LoopState['last']>;
  return { outcome, reason, busy: false, iteration, gates, checks, exhausted: null, state };
}

async function inSession(session: Session, ifDue: boolean): Promise<TickResult> {
  if (session.state.open !== null) {
    await chargeForCrash(session);
    if (!needsGates(session.open)) {
      await carryOn(session, null);
      if (session.state.open !== null) return resultOf(session, []);
    }
  }

  // A stopped loop is refused even when nothing is due, and an open tick is finished whenever it can be.
  const scheduled = ifDue && session.state.status.is === 'running' && session.state.open === null;
  const due = scheduled ? await whatIsDue(session.state, session.config, Date.now()) : 'now';
  if (due === 'nothing') {
    const nextAt = session.state.rounds?.nextAt;
    return nothingRan('not_due', nextAt ? `the next round is at ${iso(nextAt)}` : 'it has no schedule', session.state);
  }

  const entry = await enter(session, due);
  if (!entry.entered)
    return { ...nothingRan('refused', entry.reason, session.state), gates: entry.gates, exhausted: entry.exhausted };
  try {
    await carryOn(session, entry.prompt);
  } finally {
    entry.leave();
  }
  return resultOf(session, entry.gates);
}
