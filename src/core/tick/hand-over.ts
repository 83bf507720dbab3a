// Which agent takes a tick, and what follows when its provider turns it away.
import { formatDuration, MINUTE, type Instant } from '../base/time.js';
import { allAgentsHeld, holdInForce, holdUntil, LONGEST_HOLD_MS } from '../loop/agent-holds.js';
import { agentsOf, agentSubject, type LoopAgent } from '../loop/agents.js';
import { handOverIncident, standbyEvents, type PassedOver } from '../loop/chain.js';
import type { LoopConfig } from '../loop/config.js';
import type { LoopEvent } from '../loop/events.js';
import { cleared, incident } from '../loop/open-incidents.js';
import type { AgentHold, LoopState, OpenTick } from '../loop/state.js';
import type { Claim, WorkEnd } from './work.js';

/** A limit that outlasts every provider's window will not end by itself. */
const BLIND_AFTER_MS = { outage: 30 * MINUTE, limit: LONGEST_HOLD_MS, refused: 30 * MINUTE };

/** The agents for a tick on `claim`, best first. A task for `escalate` comes back to `agent` only if no other is left. */
export function agentChain(config: LoopConfig, claim: Claim | null): LoopAgent[] {
  const agents = agentsOf(config);
  const { taskAttempts } = config.limits;
  const escalates = claim !== null && (claim.hard || (taskAttempts !== null && claim.attempts + 1 >= taskAttempts));
  const keys =
    escalates && agents.some(({ key }) => key === 'escalate')
      ? ['escalate', 'fallback', 'agent']
      : ['agent', 'fallback'];
  return keys.flatMap((wanted) => agents.filter(({ key }) => key === wanted));
}

export interface Choice {
  /** null for a plain command. */
  readonly agent: string | null;
  readonly inPlaceOf?: PassedOver;
  /** For the journal's line that starts the tick. */
  readonly events: readonly LoopEvent[];
}

/** Where ticks are rarer than holds are long, an agent that keeps failing would otherwise get every one of them. */
function holdWithoutHandOver({ agentHolds }: LoopState, agent: string): AgentHold | undefined {
  const hold = agentHolds[agent];
  return hold && !hold.handedOver && (hold.cause === 'refused' || hold.inARow > 1) ? hold : undefined;
}

/** The first of the chain that is not held. The `usage_limit` gate has made sure that there is one. */
export function chooseAgent(state: LoopState, config: LoopConfig, claim: Claim | null, now: Instant): Choice {
  const passedOver: PassedOver[] = [];
  const labels = agentChain(config, claim).map(({ label }) => label);
  for (const [index, label] of labels.entries()) {
    const isAnotherFree = labels.slice(index + 1).some((other) => !holdInForce(state, other, now));
    const hold = holdInForce(state, label, now) ?? (isAnotherFree ? holdWithoutHandOver(state, label) : undefined);
    if (hold) {
      passedOver.push({ failed: label, why: hold.why });
      continue;
    }
    const events = passedOver
      .filter(({ failed }) => !state.agentHolds[failed]?.handedOver)
      .flatMap((passed): LoopEvent[] => [
        handOverIncident({ ...passed, tookOver: label }),
        { is: 'handed_over', agent: passed.failed },
      ]);
    return { agent: label, inPlaceOf: passedOver[0], events };
  }
  if (passedOver.length > 0) throw new Error('a tick would start though every agent is held');
  return { agent: null, events: [] };
}

type Running = Pick<OpenTick, 'agent' | 'claim'>;

function othersOf(config: LoopConfig, { agent, claim }: Running): string[] {
  return agentChain(config, claim).flatMap(({ label }) => (label === agent ? [] : [label]));
}

/** Whether another agent could take this tick's work at once. */
export function hasStandby(state: LoopState, config: LoopConfig, open: Running, now: Instant): boolean {
  return othersOf(config, open).some((agent) => !holdInForce(state, agent, now));
}

/** An agent that is refused for its key, or is not installed, is only held while there is another to turn to or wait for. */
export function endInChain(state: LoopState, config: LoopConfig, open: Running, end: WorkEnd, now: Instant): WorkEnd {
  if (end.is !== 'auth' && !(end.is === 'failed' && end.absent)) return end;
  const isOneLeft = othersOf(config, open).some((agent) => holdInForce(state, agent, now)?.cause !== 'refused');
  return isOneLeft ? { is: 'limited', why: end.why, resetAt: null, cause: 'refused' } : end;
}

function holdEvents(
  state: LoopState,
  agent: string,
  open: OpenTick,
  end: WorkEnd & { is: 'limited' },
  now: Instant,
): LoopEvent[] {
  const { why, resetAt, cause = 'limit' } = end;
  const before = state.agentHolds[agent];
  // Lanes that were at work together are turned away together, and that is one hold.
  if (before && open.iteration <= before.afterTick && (resetAt ?? 0) <= before.until + MINUTE) return [];
  const run = before?.cause === cause ? before : { inARow: 0, since: now };
  const held: LoopEvent = { is: 'limited', agent, cause, why, until: holdUntil(cause, resetAt, run.inARow, now) };
  const lasted = now - run.since;
  if (lasted < BLIND_AFTER_MS[cause])
    return cause === 'outage' ? [held] : [held, cleared('blind', agentSubject(agent))];
  const what = { outage: 'an outage', limit: 'a usage limit', refused: 'a refusal' }[cause];
  return [held, incident('blind', agentSubject(agent), `${what} has lasted ${formatDuration(lasted)}: ${why}`)];
}

/** What a tick that has settled tells of its agent. */
export function agentEvents(state: LoopState, open: OpenTick, now: Instant): LoopEvent[] {
  const { inPlaceOf, worked } = open;
  const agent = open.agent ?? (state.approval && agentsOf(state.approval.config)[0]?.label);
  if (!agent || !worked || worked.end.is === 'interrupted') return [];
  if (worked.end.is === 'limited') return holdEvents(state, agent, open, worked.end, now);
  if (!inPlaceOf && state.agentHolds[agent]) return [];
  const subject = agentSubject(inPlaceOf?.failed ?? agent);
  return [
    ...standbyEvents(subject, 'ticks', [{ by: agent, inPlaceOf }], state.standbyStreaks[subject] ?? 0),
    ...(state.agentHolds[agent] ? [] : [cleared('blind', agentSubject(agent))]),
  ];
}

/** A limited tick does not use up its round, if an agent can go on before the next round is due. */
export function turnGivenBack(state: LoopState, open: OpenTick, now: Instant): LoopEvent[] {
  const { rounds, approval } = state;
  if (open.worked?.end.is !== 'limited' || rounds === null || open.round !== rounds.servedUntil) return [];
  if ((allAgentsHeld(state, now)?.until ?? -Infinity) >= (rounds.nextAt ?? Infinity)) return [];
  const ticks = (rounds.open?.ticks ?? approval?.config.limits.ticksPerRound ?? 1) - 1;
  return [{ is: 'rounds', rounds: { ...rounds, open: { moment: open.round, ticks } }, missed: 0 }];
}
