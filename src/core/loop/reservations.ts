// The `lanes` gate: whether the loop's limits have room for one more tick beside those that are open.
import { METERS, sum, type Meter } from '../base/spend.js';
import { plural } from '../base/text.js';
import { DAY, type Instant } from '../base/time.js';
import { fail, pass, type Verdict } from '../base/verdict.js';
import { windowTotal } from '../base/window.js';
import { isSpent, showAmount } from './allowances.js';
import { costsMoney, type Limits, type LoopConfig } from './config.js';
import { laneCount, openTicks } from './lanes.js';
import type { LoopState } from './state.js';

function capsOn(meter: Meter, limits: Limits): { total: number | null; daily: number | null; perTick: number | null } {
  return meter === 'cost'
    ? { total: limits.cost, daily: limits.dailyCost, perTick: limits.costPerTick }
    : { total: limits.tokens, daily: limits.dailyTokens, perTick: limits.tokensPerTick };
}

/** The meter that has a limit and no cap on one tick, so that a lane could not say how much of it to reserve. */
export function unreservable(limits: Limits): Meter | undefined {
  return METERS.find((meter) => {
    const { total, daily, perTick } = capsOn(meter, limits);
    return perTick === null && (total ?? daily) !== null;
  });
}

/** For a tick that is about to start while others are open. Alone, it may use whatever is left. */
export function judgeLanes(state: LoopState, { limits, checks }: LoopConfig, now: Instant): Verdict {
  // Paid checkers may spend as much again as the agent.
  const budgets = checks.some(costsMoney) ? 2 : 1;
  const open = openTicks(state);
  const others = `${plural(open.length, 'tick')} under way`;
  if (open.length >= laneCount(state)) return fail(`there are ${others}, and ${plural(laneCount(state), 'lane')}`);
  if (isSpent('iterations', state, limits)) return fail('the last tick that limits.iterations allows has started');
  for (const meter of METERS) {
    const { total, daily, perTick: cap } = capsOn(meter, limits);
    if (cap === null) continue;
    const perTick = budgets * cap;
    const reserved = open.reduce((all, { spent }) => sum(all, Math.max(0, perTick - spent[meter].total)), 0);
    const rooms = [
      { name: meter, limit: total, used: state.used[meter] },
      { name: `daily_${meter}`, limit: daily, used: windowTotal(state.recent[meter], now, DAY) },
    ];
    const full = rooms.find(({ limit, used }) => limit !== null && sum(sum(used, reserved), perTick) > limit);
    if (full === undefined) continue;
    const [used, held, needed] = [full.used, reserved, perTick].map((amount) => showAmount(meter, amount));
    return fail(`limits.${full.name} has no room for ${needed} more: ${used} used, and ${held} reserved by ${others}`);
  }
  return pass(`there is room beside ${others}`);
}
