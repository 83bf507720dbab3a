import { attemptAsync, blind } from '../core/base/reading.js';
import type { LoopEvent } from '../core/loop/events.js';
import { inLane, knownLanes } from '../core/loop/lanes.js';
import { gateEvents, judgeGates, type GateVerdict, type Observed } from '../core/loop/gates.js';
import { redactWords } from '../core/loop/redact-events.js';
import type { LoopState } from '../core/loop/state.js';
import { readLoopEnvironment } from '../loop/environment.js';
import type { Loop } from '../loop/loop.js';
import { updateLoop } from '../loop/update.js';
import { packLoopJournal } from '../loop/upkeep.js';
import type { Guardian } from '../process/guardian.js';
import { gatesOutsideTick, observeAll, observeEveryLane, sameBasis } from './observe.js';

const MOST_LOOKS = 5;

/** Gives each event about drift the lane that it is about. */
function inLanesSeen(state: LoopState, { driftLane }: Observed, event: LoopEvent): LoopEvent[] {
  if ((event.is !== 'incident' && event.is !== 'cleared') || event.subject !== 'drift') return [event];
  const lanes =
    driftLane === undefined && event.is === 'cleared'
      ? knownLanes(state).map(({ number }) => number)
      : [driftLane ?? 1];
  return lanes.flatMap((lane) => inLane(lane, [event]));
}

/** Runs every gate, even on a paused loop, and records a halt that is due. Takes no tick lock, and starts no work. */
export async function runGates(loop: Loop, guardian: Guardian): Promise<{ gates: GateVerdict[]; state: LoopState }> {
  // Packing only saves time here, and a tick's log says why it fails.
  await attemptAsync(() => packLoopJournal(loop));
  let { state } = await updateLoop(loop, () => ({ events: [], result: null }), 'whole');
  const environment = state.approval && readLoopEnvironment(loop, state.approval.config);
  let seen = await observeAll(loop, state, environment, { guardian, lookOnly: false });
  for (let looks = 1; ; looks++) {
    const before = state;
    const update = await updateLoop(loop, (current, now) => {
      const steady = sameBasis(before, current);
      if (!steady && looks < MOST_LOOKS) return { events: [], result: null };
      const verdicts = judgeGates(
        current,
        gatesOutsideTick(before),
        steady ? seen : { ...seen, drift: blind('the workspace kept changing while it was looked at') },
        now,
      );
      const gates = environment?.known ? redactWords(verdicts, environment.value.redact) : verdicts;
      return {
        events: gateEvents(current, gates, now).flatMap((event) => inLanesSeen(current, seen, event)),
        result: gates,
      };
    });
    ({ state } = update);
    if (update.result !== null) return { gates: update.result, state };
    seen = { ...seen, ...(await observeEveryLane(loop, state, environment)) };
  }
}
