import { known, messageOf } from '../core/base/reading.js';
import type { Instant } from '../core/base/time.js';
import { meansTheSame } from '../core/loop/config-change.js';
import {
  gateEvents,
  type GateSet,
  type GateVerdict,
  judgeGates,
  LOCAL_GATES,
  type Observed,
  onlyIdlesLane,
  refusals,
} from '../core/loop/gates.js';
import type { LoopEvent } from '../core/loop/events.js';
import { CANNOT_TICK, type SETUP_FAILING } from '../core/loop/open-incidents.js';
import { laneOf } from '../core/loop/lanes.js';
import type { LoopState } from '../core/loop/state.js';
import { endIdleRound } from '../core/schedule/rounds.js';
import type { TickContext } from './context.js';
import { observeFreeze } from './observe.js';
import type { TickResult } from './result.js';

export interface Refusal {
  readonly entered: false;
  readonly reason: string;
  readonly gates: readonly GateVerdict[];
  readonly exhausted: TickResult['exhausted'];
}

/** The gates as they stand under the state lock: a `pause`, a `freeze` or an `approve` may have landed since they were seen. */
export function judgeAgain(
  tick: TickContext,
  state: LoopState,
  named: GateSet,
  seen: Observed,
  now: Instant,
): GateVerdict[] {
  const fresh = { ...seen, freeze: observeFreeze(tick.loop) };
  const reapproved = state.approval?.at !== tick.approval.at;
  if (!reapproved && meansTheSame([laneOf(state, tick.loop.lane).tolerated], [tick.lane.tolerated]))
    return judgeGates(state, named, fresh, now);
  // Drift that was seen before an `approve` must not undo it. The loop holds, and the next tick looks again.
  return judgeGates(
    state,
    ['freeze', 'config'],
    { ...fresh, config: known('it was approved anew while the gates ran'), drift: undefined },
    now,
  );
}

export function refusalFrom(gates: readonly GateVerdict[], otherwise: string): Refusal {
  const [first] = refusals(gates);
  return {
    entered: false,
    reason: first ? (first.name === 'status' ? first.reason : `${first.name}: ${first.reason}`) : otherwise,
    gates,
    exhausted: null,
  };
}

interface Cause {
  /** One that none of the gates could have seen. */
  readonly halt?: GateVerdict;
  /** The incident, where the `workspace` gate is unknown for a cause that only a tick meets. */
  readonly as?: typeof SETUP_FAILING | typeof CANNOT_TICK;
}

/** Records why no tick starts. `seen` has the gates that were run up to the first that refused. */
export function refuse(tick: TickContext, seen: Observed, { halt, as }: Cause = {}): Promise<Refusal> {
  const { signal } = tick.tickLock;
  return tick.decide((state, now) => {
    // Commands that were cut short by an interruption were not blind.
    const trusted = signal.aborted ? { resuming: seen.resuming, config: seen.config, drift: seen.drift } : seen;
    const gates = [...judgeAgain(tick, state, LOCAL_GATES, trusted, now), ...(halt ? [halt] : [])];
    const named = (event: LoopEvent): LoopEvent =>
      event.is === 'incident' && event.subject === 'workspace' ? { ...event, ...as } : event;
    const isIdle = trusted === seen && seen.tasks?.verdict === 'fail' && !onlyIdlesLane(state, gates);
    const over: LoopEvent[] = isIdle ? [...endIdleRound(state), { is: 'cleared', ...CANNOT_TICK }] : [];
    return {
      events: [...gateEvents(state, gates, now).map(named), ...over],
      result: refusalFrom(gates, signal.aborted ? messageOf(signal.reason) : 'the gates changed while they ran'),
    };
  });
}
