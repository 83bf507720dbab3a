// What a loop on this machine waits for, as far as that takes a look outside its journal.
import { insist } from '../../core/base/problem.js';
import { plural } from '../../core/base/text.js';
import { iso } from '../../core/base/time.js';
import { holdForPerson } from '../../core/loop/holds.js';
import { openTicks } from '../../core/loop/lanes.js';
import type { LoopState } from '../../core/loop/state.js';
import { heldStateOf } from '../../core/report/held-time.js';
import { unbookedIn } from '../../core/report/unbooked.js';
import { isListFinished } from '../../core/tasks/task-gate.js';
import type { Loop } from '../../loop/loop.js';
import { readLoop } from '../../loop/read.js';
import type { Present } from './loops.js';
import { need, unavailable, type Need } from './shape.js';
import { loopStatus, stateToShow, type ProjectFacts, type ReadableStatus } from '../status.js';

export { readProjectFacts } from '../status.js';

/** What concerns the whole project is said once, by the report itself. */
function configNeeds({ name, waiting }: ReadableStatus, { fleetConfig }: ProjectFacts): Need[] {
  if (waiting?.gate !== 'config' || waiting.next === null) return [];
  const ofFleet = fleetConfig.known ? fleetConfig.value.is === 'differs' && fleetConfig.value.why : fleetConfig.why;
  if (waiting.reason === ofFleet) return [];
  if (waiting.blind) return [unavailable(name, `the loop.yaml of ${name}`, waiting.reason, waiting.next)];
  const [summary, steps] = [`${name} waits for approval`, [{ label: 'Accept', command: waiting.next }]];
  return [need({ kind: 'unapproved', loop: name, summary, detail: waiting.reason, steps })];
}

function driverNeeds({ name, status, schedule, driven_by, ticking, next_tick_at }: ReadableStatus): Need[] {
  if (status !== 'running' || schedule === null || driven_by.length > 0 || ticking) return [];
  // A cron line of the person's own cannot be seen from here, but it keeps the loop from falling behind.
  if (next_tick_at !== null && Date.parse(next_tick_at) > Date.now()) return [];
  const steps = [{ label: 'Start', command: 'loopctl daemon --detach' }];
  return [need({ kind: 'undriven', loop: name, summary: `${name} is due, and nothing fires its schedule`, steps })];
}

/** For a loop whose `run` or `tick` was killed. */
function cutShortNeeds(
  { name, status, driven_by, ticking, iteration_count: seen }: ReadableStatus,
  state: LoopState,
): Need[] {
  // One that has started since the status was read is under way.
  const cutShort = openTicks(state).filter(({ waiting, iteration }) => waiting === null && iteration <= seen);
  const [first] = cutShort;
  if (status !== 'running' || first === undefined || driven_by.length > 0 || ticking) return [];
  const summary = `${name} was stopped in the middle of ${plural(cutShort.length, 'tick')}, and nothing drives it`;
  const steps = [{ label: 'Go on', command: `loopctl run ${name}` }];
  return [need({ kind: 'undriven', loop: name, summary, since: iso(first.startedAt), steps })];
}

function stuckNeeds({ name, waiting }: ReadableStatus): Need[] {
  if (!waiting?.blind || !waiting.needs_person) return [];
  const steps = [{ label: 'Look', command: waiting.next ?? `loopctl status ${name}` }];
  return [need({ kind: 'blind', loop: name, summary: `${name} cannot tick`, detail: waiting.reason, steps })];
}

function alertNeeds({ name, undelivered_alerts_reason: why }: ReadableStatus, { fleet }: ProjectFacts): Need[] {
  if (why === null || !fleet.known) return [];
  return [unavailable(name, `the record of ${name}'s alerts`, why, `loopctl gate ${name}`)];
}

export async function presentOf(loop: Loop, facts: ProjectFacts): Promise<Present> {
  const status = await loopStatus(loop, facts);
  if (status.status === null) throw new Error(status.reason);
  const state = insist(readLoop(loop));
  const shown = await stateToShow(loop, state, facts);
  const undriven = [...driverNeeds(status), ...cutShortNeeds(status, state)].slice(0, 1);
  return {
    standing: heldStateOf(state),
    finished: shown.status.is === 'running' && isListFinished(shown.hold),
    openIncidents: shown.openIncidents,
    heldUntilMended: holdForPerson(shown, Date.now()),
    checks: (state.approval?.config.checks ?? []).map(({ name }) => name),
    undelivered: status.undelivered_alerts ?? [],
    needs: [...configNeeds(status, facts), ...undriven, ...stuckNeeds(status), ...alertNeeds(status, facts)],
    unbooked: unbookedIn(state, status.lanes),
  };
}
