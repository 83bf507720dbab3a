import type { Reading } from '../base/reading.js';
import { accuracyOf, withAccuracy } from '../base/spend.js';
import { dollars, grouped, oneLine } from '../base/text.js';
import { DAY, HOUR, iso, type Instant } from '../base/time.js';
import {
  degraded,
  fail,
  failUntilMended,
  letsThrough,
  pass,
  unknown,
  type NamedVerdict,
  type Verdict,
} from '../base/verdict.js';
import { windowOpensAt, windowTotal } from '../base/window.js';
import { allAgentsHeld } from './agent-holds.js';
import { isSpent, limitOn, showAmount } from './allowances.js';
import { judgeClock } from './clock.js';
import { heldEvents } from './holds.js';
import type { Limits, WhenUnknown } from './config.js';
import type { LoopEvent } from './events.js';
import { openTicks } from './lanes.js';
import { sightEvents } from './open-incidents.js';
import { judgeLanes } from './reservations.js';
import { ALLOWANCES, type Allowance, type LoopState } from './state.js';
import { describeStatus, haltOn } from './transitions.js';

/** What was seen of the world. */
export interface Observed {
  /** Whether the tick that asks is open already, and is only to be finished. By default, whether any is. */
  readonly resuming?: boolean;
  /** Each of these three is null when all is well, and otherwise says what is not. */
  readonly freeze?: Reading<string | null>;
  readonly config?: Reading<string | null>;
  readonly drift?: Reading<string | null>;
  /** Where every lane was looked at: the one that `drift` is of, unless all are well. */
  readonly driftLane?: number;
  readonly workspace?: Verdict;
  readonly tasks?: Verdict;
  readonly fleet?: Verdict;
  readonly own?: readonly (NamedVerdict & { readonly whenUnknown: WhenUnknown })[];
}

export interface GateVerdict extends NamedVerdict {
  /** What this verdict does to the loop if it is a refusal. */
  readonly effect: 'hold' | 'halt';
}

/** The gates that must look at the world. `own` stands for all those of loop.yaml. The rest need only the journal. */
export const ALL_GATES = ['freeze', 'config', 'drift', 'workspace', 'tasks', 'fleet', 'own'] as const;
export type GateSet = readonly (typeof ALL_GATES)[number][];
/** Those that run none of the user's commands. */
export const LOCAL_GATES: GateSet = ['freeze', 'config', 'drift'];

const NOT_OBSERVED = unknown('it was not run');

interface Gate {
  readonly name: string;
  /** Of a `fail`. A built-in gate that is blind always holds. */
  readonly effect: 'hold' | 'halt';
  judge(state: LoopState, seen: Observed, now: Instant): Verdict | undefined;
}

function unlessObjection(
  objection: Reading<string | null> | undefined,
  fine: string,
  refuse = fail,
): Verdict | undefined {
  if (objection === undefined) return undefined;
  if (!objection.known) return unknown(objection.why);
  return objection.value === null ? pass(fine) : refuse(objection.value);
}

const UNITS: Readonly<Record<Allowance, string>> = {
  iterations: 'ticks used',
  cost: 'spent',
  tokens: 'tokens used',
  duration: 'awake in ticks',
  failures: 'failed ticks in a row',
  no_progress: 'ticks in a row changed nothing',
};

function judgeAllowance(allowance: Allowance, state: LoopState, limits: Limits): Verdict {
  const escaped = allowance === 'cost' || allowance === 'tokens' ? state.unaccounted[allowance] : null;
  if (escaped !== null) {
    return fail(
      `a tick's spend is unknown (${escaped}), and there is no limits.${allowance}_per_tick to charge in its place`,
    );
  }
  const limit = limitOn(allowance, limits);
  if (limit === null) return pass('no limit');
  const isExact = (allowance !== 'cost' && allowance !== 'tokens') || accuracyOf(state.spent[allowance]) === 'exact';
  const used = withAccuracy(isExact ? 'exact' : 'approximate', showAmount(allowance, state.used[allowance]));
  const figures = `${used} of ${showAmount(allowance, limit)} ${UNITS[allowance]}`;
  // The last tick that the limit allows may still be finished.
  if (!isSpent(allowance, state, limits) || (allowance === 'iterations' && openTicks(state).length > 0))
    return pass(figures);
  const { last } = state;
  if (allowance === 'failures' && last) return fail(`${figures}; the last: ${oneLine(last.reason)}`);
  if (allowance === 'no_progress' && last?.denials.length)
    return fail(`${figures}; the agent was denied: ${last.denials.join('; ')}`);
  return fail(figures);
}

function judgeRate({ recent }: LoopState, limits: Limits, resuming: boolean, now: Instant): Verdict {
  const rates = [
    {
      window: recent.ticks,
      spanMs: HOUR,
      limit: resuming ? null : limits.hourlyTicks,
      show: grouped,
      what: 'ticks in an hour',
    },
    { window: recent.cost, spanMs: DAY, limit: limits.dailyCost, show: dollars, what: 'in 24 hours' },
    { window: recent.tokens, spanMs: DAY, limit: limits.dailyTokens, show: grouped, what: 'tokens in 24 hours' },
  ];
  const within: string[] = [];
  for (const { window, spanMs, limit, show, what } of rates) {
    if (limit === null) continue;
    const total = windowTotal(window, now, spanMs);
    const figures = `${show(total)} of ${show(limit)} ${what}`;
    if (total >= limit)
      return fail(`${figures}; there is room again at ${iso(windowOpensAt(window, now, spanMs, limit))}`);
    within.push(figures);
  }
  return pass(within.join(', ') || 'no limit');
}

const isResuming = (state: LoopState, { resuming }: Observed): boolean => resuming ?? openTicks(state).length > 0;

/** In the order that decides `halt_reason`. */
const GATES: readonly Gate[] = [
  {
    name: 'integrity',
    effect: 'halt',
    judge: ({ status }) =>
      status.is === 'halted' && status.reason === 'integrity'
        ? fail(status.detail)
        : pass('the state agrees with the journal'),
  },
  { name: 'freeze', effect: 'hold', judge: (_, seen) => unlessObjection(seen.freeze, 'the kill switch is off') },
  {
    name: 'status',
    effect: 'hold',
    judge: ({ status }) => (status.is === 'running' ? pass('running') : fail(describeStatus(status))),
  },
  { name: 'config', effect: 'hold', judge: (_, seen) => unlessObjection(seen.config, 'as approved', failUntilMended) },
  {
    name: 'drift',
    effect: 'halt',
    judge: (_, seen) => unlessObjection(seen.drift, 'nothing outside the scope has changed'),
  },
  ...ALLOWANCES.map((name): Gate => ({
    name,
    effect: 'halt',
    judge: (state) => (state.approval ? judgeAllowance(name, state, state.approval.config.limits) : undefined),
  })),
  { name: 'clock', effect: 'hold', judge: (state, _, now) => judgeClock(state, now) },
  {
    name: 'rate',
    effect: 'hold',
    judge: (state, seen, now) =>
      state.approval ? judgeRate(state, state.approval.config.limits, isResuming(state, seen), now) : undefined,
  },
  {
    name: 'usage_limit',
    effect: 'hold',
    judge(state, seen, now) {
      const held = allAgentsHeld(state, now);
      // A tick that is only to be finished needs no agent.
      return held && !seen.resuming ? fail(`waiting until ${iso(held.until)}: ${held.why}`) : pass('none in force');
    },
  },
  {
    name: 'lanes',
    effect: 'hold',
    judge: (state, seen, now) =>
      state.approval && !isResuming(state, seen) && openTicks(state).length > 0
        ? judgeLanes(state, state.approval.config, now)
        : undefined,
  },
  { name: 'workspace', effect: 'hold', judge: (_, seen) => seen.workspace },
  { name: 'tasks', effect: 'hold', judge: (_, seen) => seen.tasks },
  { name: 'fleet', effect: 'hold', judge: (_, seen) => seen.fleet },
];

/** A gate that is in `named` and was not observed is `unknown`, so forgetting to run one can never let a tick through. */
export function judgeGates(state: LoopState, named: GateSet, seen: Observed, now: Instant): GateVerdict[] {
  const builtIn = GATES.flatMap((gate): GateVerdict[] => {
    const verdict = gate.judge(state, seen, now) ?? (named.some((name) => name === gate.name) ? NOT_OBSERVED : null);
    return verdict ? [{ name: gate.name, ...verdict, effect: verdict.verdict === 'fail' ? gate.effect : 'hold' }] : [];
  });
  const own = (seen.own ?? []).map(({ name, verdict, reason, whenUnknown }): GateVerdict => {
    if (verdict !== 'unknown') return { name, verdict, reason, effect: 'hold' };
    return whenUnknown === 'degrade'
      ? { name, ...degraded(reason), effect: 'hold' }
      : { name, verdict, reason, effect: whenUnknown };
  });
  const missed = (named.includes('own') ? (state.approval?.config.gates ?? []) : [])
    .filter(({ name }) => !own.some((gate) => gate.name === name))
    .map(({ name }): GateVerdict => ({ name, ...NOT_OBSERVED, effect: 'hold' }));
  return [...builtIn, ...own, ...missed];
}

/** Only the gates that need nothing but the journal. */
export function judgeJournal(state: LoopState, now: Instant): GateVerdict[] {
  return judgeGates(state, [], {}, now);
}

export function refusals<V extends NamedVerdict>(gates: readonly V[]): V[] {
  return gates.filter(({ verdict }) => !letsThrough(verdict));
}

/** The halt that is due, if any. A loop that is `new` or `done` has nothing to halt. */
export function dueHalt(state: LoopState, gates: readonly GateVerdict[], now: Instant): LoopEvent[] {
  const halting = refusals(gates).find(({ effect }) => effect === 'halt');
  const live = state.status.is === 'running' || state.status.is === 'paused';
  return halting && live ? haltOn(state, halting.name, halting.reason, now) : [];
}

/** Whether the refusal means only that there is no work, or no room, for one more lane. The loop itself is not held. */
export function onlyIdlesLane(state: LoopState, gates: readonly GateVerdict[]): boolean {
  const othersWork =
    gates.some(({ name }) => name === 'lanes') && openTicks(state).some(({ waiting }) => waiting === null);
  return othersWork && lacksWorkOrRoom(gates);
}

export function lacksWorkOrRoom(gates: readonly NamedVerdict[]): boolean {
  const [first] = refusals(gates);
  return first?.verdict === 'fail' && ['lanes', 'tasks', 'fleet'].includes(first.name);
}

/** What running the gates leaves in the journal: who was blind, a halt that is due, and a change of hold. */
export function gateEvents(state: LoopState, gates: readonly GateVerdict[], now: Instant): LoopEvent[] {
  if (state.status.is === 'new') return [];
  const halt = dueHalt(state, gates, now);
  const holding =
    state.status.is === 'running' && halt.length === 0 && !onlyIdlesLane(state, gates) ? refusals(gates)[0] : undefined;
  const events = [...sightEvents(gates), ...halt];
  if (holding === undefined) return state.hold === null ? events : [...events, { is: 'released' }];
  return [...events, ...heldEvents(state, holding, now)];
}
