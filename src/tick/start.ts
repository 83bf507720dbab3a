// The last step before the agent: the workspace is made ready, and the journal says `started`.
import { join } from 'node:path';
import { attemptAsync } from '../core/base/reading.js';
import { fail, pass, unknown } from '../core/base/verdict.js';
import type { LoopEvent } from '../core/loop/events.js';
import { ALL_GATES, gateEvents, refusals, type GateVerdict, type Observed } from '../core/loop/gates.js';
import { CANNOT_TICK, SETUP_FAILING } from '../core/loop/open-incidents.js';
import { laneOf } from '../core/loop/lanes.js';
import { takeTurn } from '../core/schedule/rounds.js';
import { chooseAgent } from '../core/tick/hand-over.js';
import type { Claim } from '../core/tick/work.js';
import { statIfPresent } from '../disk/read.js';
import { removeFile } from '../disk/remove.js';
import type { Inspection, Readiness } from '../workspace/workspace.js';
import type { TickContext } from './context.js';
import type { Due } from './due.js';
import { reportFile } from './phases/work.js';
import { prepareSandbox } from './prepare-sandbox.js';
import { parkWhatKilledChecksAdded } from './recover.js';
import { judgeAgain, refusalFrom, refuse, type Refusal } from './refusal.js';
import { rememberTaskFiles } from './task-files.js';

/** What the gates let through. */
export interface PassedGates {
  readonly seen: Observed;
  readonly due: Due;
  readonly inspection: Inspection;
  readonly standing: string | null;
}

async function prepare(tick: TickContext, inspection: Inspection, claim: Claim | null): Promise<Readiness> {
  const ready = await attemptAsync(async () => {
    const { dist } = tick.loop.project.host;
    // This process keeps its own code through an upgrade, but the edit hook is started from the disk.
    if (tick.config.work.is === 'agent' && statIfPresent(join(dist, 'edit-hook.cjs')) === null)
      throw new Error(`loopctl is no longer installed in ${dist}. Unless it is being upgraded, start it again`);
    await prepareSandbox(tick);
    const readiness = await tick.workspace.prepare(tick, inspection, claim);
    if (readiness.is !== 'ready') return readiness;
    if (tick.lane.open === null) rememberTaskFiles(tick);
    else await parkWhatKilledChecksAdded(tick);
    return readiness;
  });
  return ready.known ? ready.value : { is: 'blind', why: ready.why };
}

export async function start(
  tick: TickContext,
  { seen, due, inspection }: PassedGates,
  admission: string,
  claim: Claim | null,
): Promise<Refusal | GateVerdict[]> {
  const { config, tickLock } = tick;
  const resuming = tick.lane.open !== null;
  const ready = await prepare(tick, inspection, claim);
  if (ready.is === 'conflict')
    return refuse(tick, seen, { halt: { name: 'conflict', ...fail(ready.why), effect: 'halt' } });
  if (ready.is !== 'ready')
    return refuse(
      tick,
      { ...seen, workspace: unknown(ready.why) },
      { as: ready.is === 'blind' ? CANNOT_TICK : SETUP_FAILING },
    );
  if (tickLock.signal.aborted) return refuse(tick, seen);
  if (!resuming) removeFile(reportFile(tick));

  return tick.decide<Refusal | GateVerdict[]>((state, now) => {
    const gates = judgeAgain(tick, state, ALL_GATES, { ...seen, workspace: pass('ready') }, now);
    const events: LoopEvent[] = gateEvents(state, gates, now);
    const turn =
      due !== 'now' && state.rounds ? takeTurn(state.rounds, due.owed, config.limits.ticksPerRound) : undefined;
    if (refusals(gates).length > 0 || turn === null) return { events, result: refusalFrom(gates, 'its round is over') };

    const degradedGates = gates.filter(({ verdict }) => verdict === 'degraded').map(({ name }) => name);
    events.push(...ready.events, ...(turn ? [turn] : []));
    const { open, task } = laneOf(state, tick.loop.lane);
    if (open)
      events.push({
        is: 'resumed',
        admission,
        degradedGates: [...new Set([...open.degradedGates, ...degradedGates])],
      });
    else {
      if (task !== (claim?.id ?? null)) events.push({ is: 'task', id: claim?.id ?? null });
      const { events: handOvers, ...choice } = chooseAgent(state, config, claim, now);
      events.push(...handOvers, {
        is: 'started',
        id: admission,
        iteration: state.iterations + 1,
        admission,
        claim,
        ...choice,
        round: turn?.rounds.servedUntil,
        startTree: ready.startTree,
        degradedGates,
      });
    }
    return { events, result: gates };
  });
}
