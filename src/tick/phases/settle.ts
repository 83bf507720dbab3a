// Ends the tick: leaves the workspace for the next, tells the fleet, and records the outcome.
import { insist } from '../../core/base/problem.js';
import { attemptAsync } from '../../core/base/reading.js';
import type { Settlement } from '../../core/fleet/admission.js';
import { cleared } from '../../core/loop/open-incidents.js';
import { redactWords } from '../../core/loop/redact-events.js';
import { isAccepted, judgeTask, judgeTick, type Judgement, type TaskResult } from '../../core/tick/judgement.js';
import { settleEvents, taskReport } from '../../core/tick/settlement.js';
import { tryToFinishMoves } from '../../workspace/moves.js';
import type { LeaveResult } from '../../workspace/workspace.js';
import type { TickContext } from '../context.js';
import { freeSlot } from '../slot.js';
import { tickOffsToIgnore, untickUnlessAccepted } from '../task-files.js';
import type { PhaseResult } from './phase.js';

interface CleanedUp extends LeaveResult {
  /** By the last inspection, which is after the checks and `then`. */
  readonly drift: string | null;
  readonly ignored: Settlement['ignored'];
  readonly task: TaskResult | null;
}

/** A tick may have been interrupted because its task was taken. Its work is then parked now, not when another task comes. */
async function noticeLoss(tick: TickContext): Promise<void> {
  const { claim, worked, committed, lost } = tick.open;
  if (lost || claim === null || committed !== null || worked?.end.is !== 'interrupted') return;
  const holds = await tick.fleetClient().stillHolds(claim);
  if (holds.known && !holds.value) tick.note({ is: 'interrupted', why: worked.end.why, lost: true });
}

async function cleanUp(tick: TickContext, { outcome }: Judgement, judged: TaskResult | null): Promise<CleanedUp> {
  const { open, workspace } = tick;
  await workspace.restore(tick);
  const unticked = await untickUnlessAccepted(tick);
  const inspection = insist(await tick.inspect(unticked));
  const drift = inspection.blocksTask ? null : (open.inspected?.drift ?? inspection.drift);
  const task: TaskResult | null =
    inspection.blocksTask && !open.lost ? { fate: 'blocked', fruitless: true, why: inspection.drift } : judged;
  const left = await workspace.leave(tick, {
    tree: inspection.found.tree,
    accepted: isAccepted(outcome),
    drifted: drift !== null,
    task,
  });
  const finished = task?.fate === 'done' || task?.fate === 'review';
  return { ...left, drift, task, ignored: tickOffsToIgnore(tick, finished) };
}

export async function settle(tick: TickContext): Promise<PhaseResult> {
  await noticeLoss(tick);
  const { open, config, environment } = tick;
  const judgement = judgeTick(open);
  const cleanedUp = await attemptAsync(() => cleanUp(tick, judgement, judgeTask(open, judgement, config.limits)));
  if (!cleanedUp.known) return { wait: { blind: 'drift', why: cleanedUp.why } };
  const { drift, task, events, parkedRef, ignored } = cleanedUp.value;

  const freed = await freeSlot(tick, {
    task: redactWords(taskReport(open, task, parkedRef), environment.redact),
    ignored,
  });
  if (!freed.known) return { wait: { blind: 'fleet', why: freed.why } };
  const { claim } = open;
  if (parkedRef !== null && claim) {
    const noted = open.lost ? await tick.fleetClient().noteParked(claim.id, parkedRef) : freed;
    if (!noted.known) return { wait: { blind: 'fleet', why: noted.why } };
    tick.say(`the work on ${claim.id} is parked at ${parkedRef}`);
  }

  tick.note(tick.timeAwake(), ...events, ...(open.delivered ? [cleared('blind', 'deliver')] : []));
  await tick.conclude((state, now) => settleEvents(state, { ...tick.lane, open }, { judgement, task, drift }, now));
  await tryToFinishMoves(tick);
  return {};
}
