// The last step before the agent: the workspace is made ready, and the journal says `started`.
import type { LoopEvent } from '../core/events.js';
import { gateEvents, refusals, type GateVerdict, type Observed } from '../core/gates.js';
import { takeTurn } from '../core/rounds.js';
import { fail, unknown } from '../core/verdict.js';
import type { Claim } from '../core/work.js';
import { removeFile } from '../disk/remove.js';
import { isTracked } from '../loop/observe.js';
import type { Look } from '../workspace/look.js';
import type { Readiness } from './prepare.js';
import { judgeAgain, refusalFrom, refuse, type Refusal } from './refusal.js';
import type { Session } from './session.js';
import type { Due } from './turn.js';
import { reportFile } from './work.js';

/** What the gates let through. */
export interface Application {
  readonly seen: Observed;
  readonly due: Due;
  readonly look: Look;
  readonly standing: string | null;
}

export async function start(
  session: Session,
  { seen, due, look }: Application,
  admission: string,
  claim: Claim | null,
): Promise<Refusal | GateVerdict[]> {
  const { approval, config, tenure } = session;
  const resuming = session.state.open !== null;
  const ready: Readiness =
    isTracked(approval) || config.setup !== null
      ? await (await import('./prepare.js')).prepare(session, look, claim)
      : { is: 'ready', startTree: null, events: [] };
  if (ready.is === 'conflict') return refuse(session, seen, [{ name: 'conflict', ...fail(ready.why), effect: 'halt' }]);
  if (ready.is === 'blind' || tenure.signal.aborted)
    return refuse(session, ready.is === 'blind' ? { ...seen, workspace: unknown(ready.why) } : seen);
  if (!resuming) removeFile(reportFile(session.loop));

  return session.decideToStart<Refusal | GateVerdict[]>((state, now) => {
    const gates = judgeAgain(session, state, seen, now);
    const events: LoopEvent[] = gateEvents(state, gates, now);
    const turn =
      due !== 'now' && state.rounds ? takeTurn(state.rounds, due.owed, config.limits.ticksPerRound) : undefined;
    if (refusals(gates).length > 0 || turn === null) return { events, result: refusalFrom(gates, 'its round is over') };

    const degradedGates = gates.filter(({ verdict }) => verdict === 'degraded').map(({ name }) => name);
    events.push(...ready.events, ...(turn ? [turn] : []));
    if (state.open)
      events.push({
        is: 'resumed',
        admission,
        degradedGates: [...new Set([...state.open.degradedGates, ...degradedGates])],
      });
    else {
      if (state.task !== (claim?.id ?? null)) events.push({ is: 'task', id: claim?.id ?? null });
      events.push({
        is: 'started',
        id: admission,
        iteration: state.iterations + 1,
        admission,
        claim,
        startTree: ready.startTree,
        degradedGates,
      });
    }
    return { events, result: gates };
  });
}
