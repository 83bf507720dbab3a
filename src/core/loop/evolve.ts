import { addCharge, METERS, NO_TALLIES, sum, type Charge, type Meter } from '../base/spend.js';
import { DAY, HOUR, type Instant } from '../base/time.js';
import { addToWindow } from '../base/window.js';
import { keepingFlaky } from '../checks/check-rates.js';
import { isAccepted } from '../tick/judgement.js';
import type { Outcome } from '../tick/work.js';
import {
  holdsAfterApproval,
  holdsAfterHandOver,
  holdsAfterLimit,
  holdsAfterRedating,
  holdsAfterRenewal,
  holdsAfterTick,
  holdsUnder,
} from './agent-holds.js';
import type { Incident, LoopEvent } from './events.js';
import { CANNOT_TICK, isOfLane, sameIncident } from './open-incidents.js';
import { oneLine } from '../base/text.js';
import { branchIn, hasOwnBranch, laneOf, openTicks, withLane } from './lanes.js';
import type { Branch, Lane, LoopState, OpenTick, TickSummary } from './state.js';

/** The one place where a loop's state changes. It records facts; what may happen is decided elsewhere. */
export function evolve(state: LoopState, event: LoopEvent, at: Instant): LoopState {
  const lane = laneOf(state, event.lane ?? 1);
  const { open } = lane;
  const ofLane = (facts: Partial<Lane>): LoopState => withLane(state, { ...lane, ...facts });
  const ofTick = (facts: Partial<OpenTick>): LoopState => ofLane({ open: open && { ...open, ...facts } });
  const ofBranch = (branch: Branch | null): LoopState =>
    hasOwnBranch(state, lane.number) ? ofLane({ branch }) : { ...state, branch };
  switch (event.is) {
    case 'approved':
      return { ...state, approval: event.approval, agentHolds: holdsUnder(state, event.approval.config) };
    case 'reworded':
      return { ...state, approval: state.approval && { ...state.approval, fileHash: event.fileHash } };
    case 'transition':
      if (event.from !== 'halted') return { ...state, status: event.to };
      return { ...state, status: event.to, blockedInARow: 0, agentHolds: holdsAfterApproval(state) };
    case 'renewed':
      return {
        ...state,
        used: { ...state.used, ...Object.fromEntries(event.allowances.map((name) => [name, 0])) },
        ...(event.agents && { agentHolds: holdsAfterRenewal(state, at) }),
      };
    case 'accounted':
      return { ...state, unaccounted: { ...state.unaccounted, [event.meter]: null } };
    case 'redated':
      return { ...state, recent: event.recent, agentHolds: holdsAfterRedating(state, at) };
    case 'tolerated':
      return ofLane({ tolerated: event.tolerated });
    case 'held': {
      const { gate, blind, reason, needsPerson } = event;
      const since = state.hold?.gate === gate ? state.hold.since : at;
      return { ...state, hold: { gate, blind, reason, ...(needsPerson && { needsPerson }), since } };
    }
    case 'released':
      return { ...state, hold: null };
    case 'branch':
      return ofBranch(event.branch);
    case 'branch_moved': {
      const branch = branchIn(state, lane.number);
      return branch?.pin === event.pin ? ofBranch({ ...branch, moving: null }) : state;
    }
    case 'worktree':
      return ofLane({ worktree: event.worktree });
    case 'set_up':
      return ofLane({ setupStamp: event.stamp });
    case 'task':
      return event.id === lane.task ? state : ofLane({ task: event.id, feedback: null, returns: undefined });
    case 'rounds':
      return { ...state, rounds: event.rounds };
    case 'started':
      return start(state, lane, event, at);
    case 'resumed':
      return ofTick({
        admission: event.admission,
        degradedGates: event.degradedGates,
        admitted: { cost: 0, tokens: 0 },
        inspectAgain: true,
        waiting: null,
      });
    case 'charged':
      return charge(ofTick(open ? chargedTo(open, event.charge) : {}), event.charge, at);
    case 'awake':
      return { ...state, used: { ...state.used, duration: state.used.duration + event.ms } };
    case 'worked':
      return ofTick({ worked: event.worked });
    case 'denied':
      return open?.worked
        ? ofTick({ worked: { ...open.worked, denials: [...new Set([...open.worked.denials, ...event.denials])] } })
        : state;
    case 'interrupted': {
      const end = { is: 'interrupted', why: event.why } as const;
      return ofTick({ worked: { signal: null, denials: [], summary: null, ...open?.worked, end }, lost: event.lost });
    }
    case 'inspected': {
      // Verdicts stand only for the tree that the checks saw.
      const checks = open?.inspected?.tree === event.inspected.tree ? open.checks : null;
      return ofTick({ inspected: event.inspected, inspectAgain: false, checks });
    }
    case 'checking':
      return ofTick({ checking: true });
    case 'checked': {
      const checks = event.checks && keepingFlaky(event.checks, open?.flaky);
      const flaky = (checks ?? []).filter((result) => result.flaky !== undefined);
      return ofTick({ checking: false, checks, ...(flaky.length > 0 && { flaky }) });
    }
    case 'replayed':
      return ofTick({ replayed: event.replayed, inspectAgain: true, checks: null });
    case 'committed':
      return ofTick({ committed: { commit: event.commit } });
    case 'delivered':
      return ofTick({ delivered: { pullRequest: event.pullRequest, failure: event.failure } });
    case 'waiting':
      return { ...ofTick({ waiting: event.summary.reason }), last: event.summary };
    case 'settled': {
      const { summary, feedback: text } = event;
      const feedback =
        text === null
          ? null
          : ({ kind: 'not_accepted', by: `tick ${summary.iteration}`, at, text, work: null } as const);
      const reviewFrom = isAccepted(summary.outcome) ? null : lane.reviewFrom;
      return settle(
        ofLane({ open: null, feedback, reviewFrom, ...(summary.returned && { returns: (lane.returns ?? 0) + 1 }) }),
        summary,
      );
    }
    case 'limited':
      return { ...state, agentHolds: holdsAfterLimit(state, event, at) };
    case 'handed_over':
      return { ...state, agentHolds: holdsAfterHandOver(state, event.agent) };
    case 'red':
      return { ...state, red: { tree: event.tree, checks: event.checks } };
    case 'standby':
      return { ...state, standbyStreaks: { ...state.standbyStreaks, [event.check]: event.streak } };
    case 'told': {
      const { text } = event;
      return { ...state, told: text === null ? [] : [...(state.told ?? []), { text, at, after: state.iterations }] };
    }
    case 'answered':
    case 'discarded':
      return state;
    case 'feedback':
      return ofLane({ feedback: event.feedback });
    case 'sent_back':
      return { ...state, rejections: [...(state.rejections ?? []), event.rejection] };
    case 'requeued':
      return { ...state, rejections: (state.rejections ?? []).filter((rejection) => rejection.at !== event.at) };
    case 'incident':
      return withIncident(state, event, at);
    case 'cleared':
      return {
        ...state,
        openIncidents: state.openIncidents.filter((open) => !sameIncident(open, event)),
        notices: state.notices + 1,
      };
    case 'restored':
      return event.state;
  }
}

export function evolveAll(state: LoopState, events: readonly LoopEvent[], at: Instant): LoopState {
  return events.reduce((before, event) => evolve(before, event, at), state);
}

function start(state: LoopState, lane: Lane, event: Extract<LoopEvent, { is: 'started' }>, at: Instant): LoopState {
  const { id, iteration, admission, claim, agent, inPlaceOf, round, startTree, degradedGates } = event;
  const open: OpenTick = {
    id,
    iteration,
    startedAt: at,
    admission,
    claim,
    agent,
    ...(inPlaceOf && { inPlaceOf }),
    ...(round !== undefined && { round }),
    startTree,
    degradedGates,
    spent: NO_TALLIES,
    admitted: { cost: 0, tokens: 0 },
    worked: null,
    inspected: null,
    inspectAgain: false,
    lost: false,
    checking: false,
    checks: null,
    committed: null,
    delivered: null,
    waiting: null,
    ...(lane.returns && { returns: lane.returns }),
  };
  return {
    ...withLane(state, { ...lane, open, iteration, reviewFrom: lane.reviewFrom ?? startTree }),
    iterations: iteration,
    used: { ...state.used, iterations: state.used.iterations + 1 },
    recent: { ...state.recent, ticks: addToWindow(state.recent.ticks, at, HOUR, 1) },
  };
}

function withIncident(state: LoopState, event: Incident & { lane?: number }, at: Instant): LoopState {
  const { kind, subject, lane, opens } = event;
  const words = (kind === 'failing' || sameIncident(event, CANNOT_TICK)) && { detail: oneLine(event.detail, 400) };
  if (opens) {
    const opened = { kind, subject, since: at, ...(lane && isOfLane(event) && { lane }), ...words };
    return { ...state, openIncidents: [...state.openIncidents, opened], notices: state.notices + 1 };
  }
  if (!words) return state;
  return {
    ...state,
    openIncidents: state.openIncidents.map((open) => (sameIncident(open, event) ? { ...open, ...words } : open)),
  };
}

function chargedTo({ spent, admitted }: OpenTick, charged: Charge): Partial<OpenTick> {
  const total = (meter: Meter): number => {
    const entry = charged[meter];
    return entry.is === 'unmeasured' ? admitted[meter] : sum(admitted[meter], entry.amount);
  };
  return { spent: addCharge(spent, charged), admitted: { cost: total('cost'), tokens: total('tokens') } };
}

function charge(before: LoopState, charged: Charge, at: Instant): LoopState {
  let state = { ...before, spent: addCharge(before.spent, charged) };
  for (const meter of METERS) {
    const entry = charged[meter];
    if (entry.is === 'unmeasured') {
      if (entry.underLimit) state = { ...state, unaccounted: { ...state.unaccounted, [meter]: entry.why } };
      continue;
    }
    const { used, recent } = state;
    state = {
      ...state,
      used: { ...used, [meter]: sum(used[meter], entry.amount) },
      recent: { ...recent, [meter]: addToWindow(recent[meter], at, DAY, entry.amount) },
    };
  }
  return state;
}

const FAILURES: readonly Outcome[] = ['failed', 'timed_out', 'interrupted', 'rejected'];

function settle(state: LoopState, summary: TickSummary): LoopState {
  const { outcome, progressed, task } = summary;
  const closed = { ...state, last: summary };
  // A tick that its provider turned away counts towards no limit but spend and `hourly_ticks`.
  if (outcome === 'limited')
    return { ...closed, used: { ...state.used, iterations: Math.max(0, state.used.iterations - 1) } };

  const blocked = task?.became === 'blocked';
  const finished = task?.became === 'done' || task?.became === 'review';
  // A crash or a `freeze` cuts off every lane, and counts as one tick.
  const counts = outcome !== 'interrupted' || summary.iteration > (state.interruptedUpTo ?? 0);
  const cutsOffOthers = outcome === 'interrupted' && counts && openTicks(state).length > 0;
  const failed = counts && FAILURES.includes(outcome) && !summary.returned;
  const idle = counts && progressed === false;
  const failures = isAccepted(outcome) || blocked ? 0 : state.used.failures + Number(failed);
  const noProgress = progressed || blocked || finished ? 0 : state.used.no_progress + Number(idle);
  return {
    ...closed,
    ...(state.told && isAccepted(outcome) && { told: state.told.filter(({ after }) => after >= summary.iteration) }),
    ...(cutsOffOthers && { interruptedUpTo: state.iterations }),
    used: { ...state.used, failures, no_progress: noProgress },
    blockedInARow: finished ? 0 : state.blockedInARow + Number(blocked),
    agentHolds: holdsAfterTick(state, summary),
  };
}
