// From the gates, through the fleet's admission, to a tick that may run.
import { randomBytes } from 'node:crypto';
import { known } from '../core/base/reading.js';
import { unknown } from '../core/base/verdict.js';
import { judgeGates, LOCAL_GATES, refusals, type GateVerdict, type Observed } from '../core/loop/gates.js';
import type { FleetClient } from '../fleet/client.js';
import { tryToFinishMoves } from '../workspace/moves.js';
import type { TickContext } from './context.js';
import type { Due } from './due.js';
import { needsFleet, NO_FLEET, observeLocal, observeOwnGates } from './observe.js';
import { refuse, type Refusal } from './refusal.js';
import { freeSlot } from './slot.js';
import { start, type PassedGates } from './start.js';

interface Entered {
  readonly entered: true;
  readonly gates: readonly GateVerdict[];
  leave(): void;
}

export async function enter(tick: TickContext, due: Due): Promise<Refusal | Entered> {
  const { loop, approval, environment, tickLock } = tick;
  const resuming = tick.lane.open !== null;
  const stops = (seen: Observed): boolean =>
    tickLock.signal.aborted || refusals(judgeGates(tick.state, LOCAL_GATES, seen, Date.now())).length > 0;
  const fleetClient = needsFleet(tick.lane, approval, environment) ? tick.fleetClient() : null;
  await fleetClient?.catchUp();
  // What the open tick has spent goes on the fleet's books before it is admitted again, and also if it is not: a halt may last.
  const freed = resuming ? await freeSlot(tick, null) : known(null);
  const { rejections = [] } = tick.state;
  const passedOn = rejections.length > 0 ? await tick.fleetClient().passOnRejections(rejections) : known(null);

  const local = await observeLocal(loop, tick.state, known(environment));
  if (local.reworded !== null) tick.note({ is: 'reworded', fileHash: local.reworded });
  const { standing } = local;
  let { seen } = local;
  if (stops(seen) || !standing.known || !local.inspection?.known) return refuse(tick, seen);

  if (!freed.known) return refuse(tick, { ...seen, fleet: unknown(freed.why) });
  if (!passedOn.known) return refuse(tick, { ...seen, fleet: unknown(passedOn.why) });
  const fleetGates = fleetClient
    ? await fleetClient.readGates({ lookOnly: false, resuming })
    : { ...NO_FLEET, exhausted: null };
  seen = { ...seen, tasks: fleetGates.tasks, fleet: fleetGates.fleet };
  if (stops(seen)) {
    // After the last task no tick may come to finish a move that was cut short.
    await tryToFinishMoves(tick);
    return { ...(await refuse(tick, seen)), exhausted: fleetGates.exhausted };
  }
  seen = { ...seen, own: await observeOwnGates(approval, tick.inProject()) };
  if (stops(seen)) return refuse(tick, seen);
  return admit(tick, fleetClient, { seen, due, inspection: local.inspection.value, standing: standing.value });
}

async function admit(
  tick: TickContext,
  fleetClient: FleetClient | null,
  passed: PassedGates,
): Promise<Refusal | Entered> {
  const { open } = tick.lane;
  const key = randomBytes(12).toString('hex');
  const admission = fleetClient
    ? await fleetClient.admit(key, { resuming: open !== null })
    : { admitted: true as const, claim: null, text: null, feedback: [] };
  if (!admission.admitted) return refuse(tick, { ...passed.seen, [admission.gate]: admission.verdict });

  tick.admitted();
  if (fleetClient) tick.caps = fleetClient.caps();
  const stopRenewing = fleetClient?.keepAlive(key, tick.tickLock.interrupt);
  const leave = (): void => stopRenewing?.();
  let entry: Refusal | Entered | undefined;
  try {
    const claim = open ? open.claim : admission.claim;
    const started = await start(tick, passed, key, claim);
    if ('entered' in started) return started;
    tick.tell({ is: 'started', state: tick.state, open: tick.open, resumed: open !== null });
    const { feedback } = tick.lane;
    tick.assignment = {
      standing: passed.standing,
      task: admission.text,
      told: (tick.state.told ?? []).map(({ text }) => text),
      feedback: [...admission.feedback, ...(feedback ? [feedback] : [])],
    };
    return (entry = { entered: true, gates: started, leave });
  } finally {
    if (entry === undefined) {
      leave();
      await fleetClient?.giveBack(key);
    }
  }
}
