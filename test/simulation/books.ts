// The oracle's books on one loop. They are kept from what happened in the world, by the rules in docs/brakes.md, with
// no code from src/. Money is in whole cents.
import type { LoopConfig } from '../../src/core/loop/config.js';
import { AgentBooks } from './agent-books.js';

export const [HOUR, DAY] = [3_600_000, 86_400_000];
export const METERS = ['cost', 'tokens'] as const;
export type Meter = (typeof METERS)[number];
export type Dated = { at: number; amount: number }[];

export const cents = (dollars: number | null) => (dollars === null ? null : Math.round(dollars * 100));

/** `latest` is the furthest that the clock has been: what aged out stays out when it is set back. */
export function totalWithin(entries: Dated, spanMs: number, latest: number) {
  while (entries.length > 0 && entries[0].at <= latest - spanMs) entries.shift();
  return entries.reduce((total, { at, amount }) => total + (at > latest - spanMs ? amount : 0), 0);
}

const unused = () => ({ iterations: 0, cost: 0, tokens: 0, duration: 0, failures: 0, no_progress: 0 });

export class Books {
  busyAtInterruption = new Set<string>();
  config: LoopConfig;
  status = 'new';
  haltReason: string | null = null;
  used = unused();
  lifetime = { cost: 0, tokens: 0 };
  escaped = { cost: false, tokens: false };
  recent: Record<Meter | 'ticks', Dated> = { cost: [], tokens: [], ticks: [] };
  readonly agents = new AgentBooks();
  /** The attempts that its task must have at the next tick, after one that was not the task's fault. */
  attempts: { fence: number; count: number } | null = null;
  /** The trees on which it has halted for `baseline`. */
  readonly redTrees = new Set<string>();
  /** What each lane's open tick has spent. */
  readonly open = new Map<string, Record<Meter, number>>();
  /** How often each claim has lost a race for free. */
  readonly returns = new Map<number, number>();
  blockedInARow = 0;
  troubles = new Set<string>();
  firstApprovedAt: number | null = null;
  round = { moment: -1, ticks: 0 };
  /** The latest date of anything that a rate limit counts. */
  lastSpentAt = 0;
  fleetHoldSince: number | null = null;

  constructor(config: LoopConfig) {
    this.config = config;
  }

  get caps() {
    const { limits } = this.config;
    return {
      total: {
        iterations: limits.iterations,
        cost: cents(limits.cost),
        tokens: limits.tokens,
        duration: limits.durationMs,
        failures: limits.failures,
        no_progress: limits.noProgress,
      },
      perTick: { cost: cents(limits.costPerTick), tokens: limits.tokensPerTick },
      daily: { cost: cents(limits.dailyCost), tokens: limits.dailyTokens },
    };
  }

  reached() {
    return Object.entries(this.caps.total).flatMap(([name, cap]) =>
      cap !== null && this.used[name] >= cap ? [name] : [],
    );
  }

  /** The limits that must halt the loop. */
  halting() {
    return [...this.reached(), ...METERS.filter((meter) => this.escaped[meter])];
  }

  /** The limits that must hold it. */
  holding(latest: number) {
    const over = (entries: Dated, spanMs: number, cap: number | null) =>
      cap !== null && totalWithin(entries, spanMs, latest) >= cap;
    return [
      ...(over(this.recent.ticks, HOUR, this.config.limits.hourlyTicks) ? ['hourly_ticks'] : []),
      ...METERS.filter((meter) => over(this.recent[meter], DAY, this.caps.daily[meter])).map(
        (meter) => `daily_${meter}`,
      ),
    ];
  }

  /** Books a spend, of which null is unknown, and gives the amount charged. */
  charge(meter: Meter, reported: number | null, fleetCap: number | null, now: number) {
    const { total, perTick, daily } = this.caps;
    const amount = reported ?? perTick[meter];
    if (amount === null) {
      this.escaped[meter] ||= (total[meter] ?? daily[meter] ?? fleetCap) !== null;
      return 0;
    }
    this.used[meter] += amount;
    this.lifetime[meter] += amount;
    this.recent[meter].push({ at: now, amount });
    this.lastSpentAt = Math.max(this.lastSpentAt, now);
    return amount;
  }

  approve(config: LoopConfig, renew: boolean, now: number) {
    this.config = config;
    this.firstApprovedAt ??= now;
    if (this.haltReason !== null) {
      if (this.reached().includes(this.haltReason)) this.used[this.haltReason] = 0;
      if (this.haltReason in this.escaped) this.escaped[this.haltReason] = false;
      this.blockedInARow = 0;
    }
    if (!renew && this.status !== 'done') return;
    [this.used, this.escaped] = [unused(), { cost: false, tokens: false }];
    this.agents.mayEndEarly();
  }

  /** A person has said that the clock is right, so what is dated later counts from now. */
  redate(now: number, restartsSchedule: boolean) {
    for (const entry of Object.values(this.recent).flat()) entry.at = Math.min(entry.at, now);
    this.lastSpentAt = Math.min(this.lastSpentAt, now);
    this.agents.mayEndEarly();
    if (restartsSchedule) [this.firstApprovedAt, this.round] = [now, { moment: -1, ticks: 0 }];
  }

  settle(outcome: string, progressed: boolean | null, fate: string | null, lane: string) {
    const cutOffTogether = this.busyAtInterruption.delete(lane) && outcome === 'interrupted';
    if (outcome === 'interrupted' && !cutOffTogether) this.busyAtInterruption = new Set(this.open.keys());
    if (outcome === 'limited') return void (this.used.iterations = Math.max(0, this.used.iterations - 1));
    const finished = fate === 'done' || fate === 'review';
    if (outcome === 'ok' || outcome === 'degraded' || fate === 'blocked') this.used.failures = 0;
    else if (outcome !== 'drifted' && outcome !== 'returned' && !cutOffTogether) this.used.failures++;
    if (progressed || finished || fate === 'blocked') this.used.no_progress = 0;
    else if (progressed === false && !cutOffTogether) this.used.no_progress++;
    if (finished) this.blockedInARow = 0;
    if (fate === 'blocked') this.blockedInARow++;
  }
}
