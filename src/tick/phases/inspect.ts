// What the workspace holds now that the agent has stopped, and whether that is drift.
import { insist } from '../../core/base/problem.js';
import { attemptAsync } from '../../core/base/reading.js';
import type { LoopEvent } from '../../core/loop/events.js';
import type { Findings } from '../../core/tick/drift.js';
import type { Signal } from '../../core/tick/work.js';
import { scopeOfLane } from '../../workspace/inspect.js';
import type { TickContext } from '../context.js';
import { tickedOwnItem, tidyTaskFiles } from '../task-files.js';
import type { PhaseResult } from './phase.js';

function signalOf(tick: TickContext): Signal | null {
  const { worked, inspected } = tick.open;
  if (inspected) return inspected.signal;
  if (worked?.signal) return worked.signal;
  return worked?.end.is === 'finished' && tickedOwnItem(tick) ? { is: 'done' } : null;
}

async function madeProgress(tick: TickContext, { tree, ...found }: Findings): Promise<boolean | null> {
  const { startTree, inspected, replayed } = tick.open;
  if (inspected && (inspected.tree === tree || replayed)) return inspected.progressed;
  if (startTree === null || tree === null) return null;
  return tick.workspace.differs(tick, startTree, { ...found, tree }, scopeOfLane(tick.lane, tick.approval).bookkeeping);
}

async function inspectWork(tick: TickContext): Promise<LoopEvent[]> {
  await tick.workspace.restore(tick);
  const signal = signalOf(tick);
  // Replayed work was tidied before, and now has the tick-offs of other lanes too.
  if (!tick.open.replayed) await tidyTaskFiles(tick, signal?.is === 'done' && tick.open.worked?.end.is === 'finished');

  const { found, drift } = insist(await tick.inspect(true));
  const inspected = { tree: found.tree, progressed: await madeProgress(tick, found), signal, drift };
  return [{ is: 'inspected', inspected }, ...tick.workspace.asPending(tick.lane, found.tree)];
}

export async function inspect(tick: TickContext): Promise<PhaseResult> {
  const events = await attemptAsync(() => inspectWork(tick));
  return events.known ? { events: events.value } : { wait: { blind: 'drift', why: events.why } };
}
