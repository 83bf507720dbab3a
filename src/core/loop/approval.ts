import { isSpent, limitOn, showAmount } from './allowances.js';
import { judgeClock, redateEvents, type RecentCharges } from './clock.js';
import { configChanges } from './config-change.js';
import type { Limits } from './config.js';
import type { LoopEvent } from './events.js';
import { inLane } from './lanes.js';
import { ALLOWANCES, type Approval, type LoopState, type Rounds, type Tolerated } from './state.js';
import type { Instant } from '../base/time.js';
import { become, MOVES } from './transitions.js';

export interface Acceptance {
  readonly events: readonly LoopEvent[];
  /** What is being accepted, for the person who accepts it. */
  readonly accepts: readonly string[];
}

export interface ConfigOffer {
  readonly approval: Approval;
  /** How the schedule starts out, should it be new. */
  readonly rounds: Rounds | null;
}

const NOTHING: Acceptance = { events: [], accepts: [] };

function together(...parts: Acceptance[]): Acceptance {
  return { events: parts.flatMap(({ events }) => events), accepts: parts.flatMap(({ accepts }) => accepts) };
}

/** Accepts loop.yaml, and where the project now is. It changes no status. */
export function acceptConfig(state: LoopState, { approval, rounds }: ConfigOffer): Acceptance {
  const was = state.approval;
  const changes = was
    ? configChanges(was.config, approval.config).map((line) => `loop.yaml: ${line}`)
    : ['loop.yaml, for the first time'];
  const moved = was && was.root !== approval.root ? [`the project's new place, ${approval.root}`] : [];
  const accepts = [...changes, ...moved];
  if (accepts.length === 0 && was?.fileHash === approval.fileHash && was.worktree === approval.worktree) return NOTHING;

  const timing = ({ config }: Approval): string => JSON.stringify([config.schedule, config.timezone]);
  const events: LoopEvent[] = [{ is: 'approved', approval }];
  if (was === null || timing(was) !== timing(approval)) events.push({ is: 'rounds', rounds, missed: 0 });
  return { events, accepts };
}

/** For a spent limit, one more allowance of that limit alone. A limit that loop.yaml has just raised needs none. */
function acceptHalt(state: LoopState, limits: Limits, drift: DriftOffer | null): Acceptance {
  if (state.status.is !== 'halted') return NOTHING;
  const { reason, detail } = state.status;
  const parts: Acceptance[] = [
    {
      events: [],
      accepts: [`the halt on ${reason}: ${reason === 'drift' ? (drift?.detail ?? 'the drift is gone') : detail}`],
    },
  ];
  if (drift)
    parts.push({
      events: drift.lanes.flatMap(({ lane, tolerated }) => inLane(lane, [{ is: 'tolerated', tolerated }])),
      accepts: reason === 'drift' || !drift.detail ? [] : [drift.detail],
    });
  if ((reason === 'cost' || reason === 'tokens') && state.unaccounted[reason] !== null) {
    parts.push({ events: [{ is: 'accounted', meter: reason }], accepts: [] });
  }
  const allowance = ALLOWANCES.find((name) => name === reason);
  if (allowance && isSpent(allowance, state, limits)) {
    const more = showAmount(allowance, limitOn(allowance, limits) as number);
    parts.push({
      events: [{ is: 'renewed', allowances: [allowance] }],
      accepts: [`one more allowance of ${allowance}: ${more}`],
    });
  }
  return together(...parts);
}

function acceptClock(state: LoopState, { approval, rounds, charges = [] }: ApprovalOffer, now: Instant): Acceptance {
  const ahead = judgeClock({ ...state, approval }, now);
  if (ahead === undefined) return NOTHING;
  return {
    events: redateEvents(state, rounds, charges, now),
    accepts: [`the clock as it is now. What is dated later counts from now: ${ahead.reason}`],
  };
}

export interface DriftOffer {
  readonly lanes: readonly { readonly lane: number; readonly tolerated: Tolerated | null }[];
  /** The drift as it now is; null if it is gone. */
  readonly detail: string | null;
}

export interface ApprovalOffer extends ConfigOffer {
  readonly drift: DriftOffer | null;
  /** Needed only while the `clock` gate refuses. */
  readonly charges?: RecentCharges;
  readonly renew: boolean;
  readonly reason: string;
}

/** All that `approve` does. It is the only decision that leads out of `halted`. */
export function acceptAll(state: LoopState, offer: ApprovalOffer, now: Instant): Acceptance {
  const renewal: Acceptance = {
    events: [
      { is: 'renewed', allowances: ALLOWANCES, agents: true },
      { is: 'accounted', meter: 'cost' },
      { is: 'accounted', meter: 'tokens' },
    ],
    accepts: ['a new allowance of every limit'],
  };
  const starts = MOVES[state.status.is].approve === 'running';
  return together(
    acceptConfig(state, offer),
    acceptClock(state, offer, now),
    acceptHalt(state, offer.approval.config.limits, offer.drift),
    offer.renew || state.status.is === 'done' ? renewal : NOTHING,
    { events: starts ? [become(state, 'running', offer.reason, now)] : [], accepts: [] },
  );
}
