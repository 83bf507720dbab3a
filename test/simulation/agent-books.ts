// The oracle's books on one loop's agents, by the rules in docs/agents.md, with no code from src/.
import type { LoopConfig } from '../../src/core/loop/config.js';
import type { Claim } from '../../src/core/tick/work.js';

const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];

interface Hold {
  /** Where the provider gave no time, only these bounds are promised. */
  atLeastUntil: number;
  atMostUntil: number;
  refused: boolean;
  announced: boolean;
  isFirst: boolean;
  /** As `turnsAway` was then. */
  turn: number;
}

export class AgentBooks {
  private readonly holds = new Map<string, Hold>();
  turnsAway = 0;

  chain({ work, limits }: LoopConfig, claim: Claim | null): string[] {
    if (work.is !== 'agent') return [];
    const fallback = (work.fallback ?? []).map(({ name }) => name);
    const isLast = claim !== null && claim.attempts + 1 >= (limits.taskAttempts ?? Infinity);
    return work.escalate && isLast
      ? [work.escalate.name, ...fallback, work.agent.name]
      : [work.agent.name, ...fallback];
  }

  isHeld(agent: string, latest: number) {
    return latest < (this.holds.get(agent)?.atLeastUntil ?? 0);
  }

  isOneBackWithin(spanMs: number, now: number) {
    return [...this.holds.values()].some(({ atMostUntil }) => now < atMostUntil && atMostUntil <= now + spanMs);
  }

  mayEndEarly() {
    for (const hold of this.holds.values()) hold.atLeastUntil = 0;
  }

  /** What is wrong with `agent` taking a tick, given the agents that its incidents say were passed over. */
  faultsOfStart(chain: string[], agent: string, named: string[], { now, latest }: { now: number; latest: number }) {
    if (!chain.includes(agent)) return [`${agent} is not for this task`];
    const faults = this.isHeld(agent, latest) ? [`${agent} is held`] : [];
    for (const earlier of chain.slice(0, chain.indexOf(agent))) {
      const hold = this.holds.get(earlier);
      const owesATick = hold && !hold.announced && (hold.refused || !hold.isFirst);
      if (!hold || (now >= hold.atMostUntil && !owesATick))
        faults.push(`${earlier} was passed over, though it is not held`);
      else if (!hold.announced && !named.includes(earlier)) faults.push(`the hand-over from ${earlier} is no incident`);
      else hold.announced = true;
    }
    return faults;
  }

  /** Whether one of them may yet take a tick, with no person's help. */
  isOneLeft(agents: string[]) {
    return agents.some((agent) => !this.holds.get(agent)?.refused);
  }

  turnedAway(agent: string, refused: boolean, resetAt: number | null, now: number, turnsAwayAtStart: number) {
    const told = resetAt !== null && resetAt > now ? Math.min(resetAt, now + 8 * DAY) : null;
    const atLeastUntil = refused ? 0 : (told ?? now + MINUTE);
    const hold = { atLeastUntil, atMostUntil: told ?? now + HOUR, refused, announced: false, turn: ++this.turnsAway };
    const before = this.holds.get(agent);
    // Lanes that are turned away together make one hold, which may be either's.
    const together = before &&
      before.turn > turnsAwayAtStart && {
        atLeastUntil: Math.min(before.atLeastUntil, atLeastUntil),
        atMostUntil: Math.max(before.atMostUntil, hold.atMostUntil),
        refused: before.refused || refused,
        announced: before.announced,
      };
    this.holds.set(agent, { ...hold, isFirst: before === undefined, ...together });
  }
}
