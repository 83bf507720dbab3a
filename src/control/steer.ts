import { Problem } from '../core/base/problem.js';
import type { LoopState } from '../core/loop/state.js';
import { steeringEvents, type SteeringVerb } from '../core/loop/steering.js';
import { describeStatus } from '../core/loop/transitions.js';
import { refuseInsideTick } from '../loop/inside.js';
import type { Loop } from '../loop/loop.js';
import { requestStop } from '../loop/tick-owner.js';
import { updateLoop } from '../loop/update.js';
import { notify } from './notify.js';

export interface Steered {
  readonly state: LoopState;
  readonly changed: boolean;
  /** Whether a tick was told to stop. */
  readonly interrupted: boolean;
  readonly warnings: readonly string[];
}

/** Pauses, resumes or halts a loop. Returns once that is recorded, even while a tick runs. */
export async function steer(
  loop: Loop,
  verb: SteeringVerb,
  options: { reason?: string; now?: boolean },
): Promise<Steered> {
  if (verb === 'resume') refuseInsideTick(loop.project, verb);
  let update;
  let interrupted = false;
  try {
    update = await updateLoop(loop, (state, now) => {
      const events = steeringEvents(state, verb, options.reason, now);
      return { events: events ?? [], result: events };
    });
  } finally {
    // Also when the journal cannot be written.
    if (options.now) interrupted = requestStop(loop);
  }
  const { state, result: events } = update;
  if (events === null) {
    const way =
      state.status.is === 'halted'
        ? `Look first: loopctl status ${loop.name}\nOnly approve ends a halt`
        : 'To start it';
    throw new Problem(
      'refused',
      `cannot ${verb} ${loop.name}, which is ${describeStatus(state.status)}\n${way}: loopctl approve ${loop.name}`,
    );
  }
  return { state, changed: events.length > 0, interrupted, warnings: await notify(loop, state) };
}
