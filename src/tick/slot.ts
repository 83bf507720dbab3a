import { known, type Reading } from '../core/base/reading.js';
import type { FleetClient } from '../fleet/client.js';
import { needsFleet } from './observe.js';
import type { TickContext } from './context.js';

export type TaskSettlement = Pick<Parameters<FleetClient['settle']>[1], 'task' | 'ignored'>;

/** Gives up the open tick's slot and books its spend with the fleet. Doing it twice is the same as once. */
export async function freeSlot(tick: TickContext, settlement: TaskSettlement | null): Promise<Reading<null>> {
  const { admission, admitted } = tick.open;
  // Spend is booked without a fleet.yaml too, so that a daily cap approved later counts it.
  const spentAnything = admitted.cost > 0 || admitted.tokens > 0;
  if (!spentAnything && !needsFleet(tick.lane, tick.approval, tick.environment)) return known(null);
  await tick.save();
  return tick.fleetClient().settle(admission, { spent: admitted, task: null, ignored: [], ...settlement });
}
