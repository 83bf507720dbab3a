import type { TickContext } from './context.js';
import type { PhaseResult } from './phases/phase.js';

/** Before a tick commits or publishes: a claim that lapsed may be another loop's by now. null if it still holds. */
export async function stopIfClaimLost(tick: TickContext): Promise<PhaseResult | null> {
  const { claim } = tick.open;
  if (claim === null) return null;
  const holds = await tick.fleetClient().stillHolds(claim);
  if (!holds.known) return { wait: { blind: 'fleet', why: holds.why } };
  return holds.value
    ? null
    : { events: [{ is: 'interrupted', why: `the task ${claim.id} is no longer this loop's`, lost: true }] };
}
