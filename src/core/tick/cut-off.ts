// Tells a run that was stopped by the last of the loop's limit from one that spent all that a tick may.
import { METERS, type Meter } from '../base/spend.js';
import type { Limits } from '../loop/config.js';
import type { WorkEnd, WorkReport } from './work.js';

/** `budget` is what the run was given. */
export function endUnderBudget(
  { end, spend }: WorkReport,
  budget: Readonly<Record<Meter, number | null>>,
  limits: Limits,
): WorkEnd {
  const perTick = { cost: limits.costPerTick, tokens: limits.tokensPerTick };
  const ranOut = (meter: Meter): boolean => {
    const [given, spent] = [budget[meter], spend[meter]];
    return given !== null && given < (perTick[meter] ?? Infinity) && spent.known && spent.value >= given;
  };
  return end.is === 'failed' && METERS.some(ranOut) ? { ...end, cutOff: true } : end;
}
