// An agent that its provider turns away is held for a while. A hold is the agent's, so it binds every lane.
import { backOff, DAY, HOUR, isAhead, MINUTE, SECOND, type Instant } from '../base/time.js';
import type { HoldCause, WorkEnd } from '../tick/work.js';
import { agentsOf, programOf, type LoopAgent } from './agents.js';
import type { LoopConfig } from './config.js';
import type { LoopEvent } from './events.js';
import type { AgentHold, LoopState, TickSummary } from './state.js';

type Holds = LoopState['agentHolds'];

/** The longest window that a provider has is a week. A later time is a misreading, and must not park a loop for good. */
export const LONGEST_HOLD_MS = 8 * DAY;
const LONGEST_BACK_OFF_MS: Readonly<Record<HoldCause, number>> = { limit: HOUR, outage: 5 * MINUTE, refused: HOUR };

/** When to try again. `inARow` counts the holds for the same cause just before this one. */
export function holdUntil(cause: HoldCause, resetAt: Instant | null, inARow: number, now: Instant): Instant {
  const after = (firstMs: number): Instant => now + backOff(inARow + 1, firstMs, LONGEST_BACK_OFF_MS[cause]);
  if (resetAt === null || resetAt <= now) return after(MINUTE);
  // A provider may say "try again in 120ms" every time, and no count of ticks stops those that it turns away.
  return Math.min(Math.max(resetAt, after(SECOND)), now + LONGEST_HOLD_MS);
}

export function holdInForce({ agentHolds }: LoopState, agent: string, now: Instant): AgentHold | undefined {
  const hold = agentHolds[agent];
  return hold && now < hold.until ? hold : undefined;
}

/** null while `agent` or a fallback could take a tick. Otherwise, when the first of them can again. */
export function allAgentsHeld(state: LoopState, now: Instant): { until: Instant; why: string } | null {
  const agents = state.approval ? agentsOf(state.approval.config).filter(({ key }) => key !== 'escalate') : [];
  const holds = agents.flatMap(({ label }) => holdInForce(state, label, now) ?? []);
  if (holds.length === 0 || holds.length < agents.length) return null;
  return { until: Math.min(...holds.map(({ until }) => until)), why: holds.map(({ why }) => why).join('; ') };
}

/** Format 1 had one agent, and did not name it. */
function labelOf({ approval }: LoopState, agent: string | null | undefined): string {
  return agent ?? (approval && agentsOf(approval.config)[0]?.label) ?? '';
}

function holdsWhere({ agentHolds }: LoopState, kept: (agent: string, hold: AgentHold) => boolean): Holds {
  return Object.fromEntries(Object.entries(agentHolds).filter(([agent, hold]) => kept(agent, hold)));
}

export function holdsAfterLimit(state: LoopState, event: Extract<LoopEvent, { is: 'limited' }>, at: Instant): Holds {
  const { until, why, cause = 'limit' } = event;
  const agent = labelOf(state, event.agent);
  const before = state.agentHolds[agent];
  const run = before?.cause === cause ? { since: before.since, inARow: before.inARow + 1 } : { since: at, inARow: 1 };
  return {
    ...state.agentHolds,
    [agent]: { cause, until, why, ...run, afterTick: state.iterations, handedOver: false },
  };
}

export function holdsAfterHandOver({ agentHolds }: LoopState, agent: string): Holds {
  const hold = agentHolds[agent];
  return hold ? { ...agentHolds, [agent]: { ...hold, handedOver: true } } : agentHolds;
}

/** A tick that got through to its provider ends the hold, unless it had started before that, in another lane. */
export function holdsAfterTick(state: LoopState, { agent, iteration, outcome }: TickSummary): Holds {
  if (outcome === 'limited' || outcome === 'interrupted') return state.agentHolds;
  return holdsWhere(state, (held, { afterTick }) => held !== labelOf(state, agent) || iteration <= afterTick);
}

/** Whoever approves may have mended a key. That ends no usage limit. */
export function holdsAfterApproval(state: LoopState): Holds {
  return holdsWhere(state, (_, { cause }) => cause !== 'refused');
}

/** A person may have bought more, or changed accounts. Each hold has run out, and the agent's next tick decides. */
export function holdsAfterRenewal({ agentHolds }: LoopState, now: Instant): Holds {
  return Object.fromEntries(
    Object.entries(agentHolds).map(([agent, hold]) => [agent, { ...hold, until: Math.min(hold.until, now) }]),
  );
}

/** Other `args` or another `env_file` may name another model or account, to which a hold does not apply. */
function identityIn({ envFile }: LoopConfig, { config: agent }: LoopAgent): string {
  return JSON.stringify([programOf(agent), agent.model ?? null, agent.args, envFile]);
}

/** A label may stand for another model in the new config, so each hold follows its agent. */
export function holdsUnder(state: LoopState, config: LoopConfig): Holds {
  const holds = holdsAfterApproval(state);
  const was = state.approval?.config;
  const before = was ? agentsOf(was) : [];
  if (!was || before.length === 0) return holds;
  return Object.fromEntries(
    agentsOf(config).flatMap((agent) => {
      const same = before.filter((old) => identityIn(was, old) === identityIn(config, agent));
      const label = (same.find((old) => old.label === agent.label) ?? same[0])?.label;
      const hold = label === undefined ? undefined : holds[label];
      return hold ? [[agent.label, hold]] : [];
    }),
  );
}

/** If an approval during the tick gave its agent's label to another, that one must not wait for this reset time. */
export function endUnderApproval(state: LoopState, ranUnder: LoopConfig, label: string | null, end: WorkEnd): WorkEnd {
  if (end.is !== 'limited' || state.approval === null) return end;
  const [ran, approved] = [ranUnder, state.approval.config].map((config) => {
    const agent = agentsOf(config).find((one) => one.label === label);
    return agent && identityIn(config, agent);
  });
  return ran === approved ? end : { ...end, resetAt: null };
}

/** Whether it can only have been made by a clock that was ahead. */
export function isHoldAhead({ since, until }: AgentHold, now: Instant): boolean {
  return isAhead(since, now) || isAhead(until - LONGEST_HOLD_MS, now);
}

/** If the provider's limit still stands, the next tick meets it again. */
export function holdsAfterRedating(state: LoopState, now: Instant): Holds {
  return holdsWhere(state, (_, hold) => !isHoldAhead(hold, now));
}
