import type { Reading } from '../base/reading.js';
import type { Applicant, Fleet } from '../fleet/fleet.js';
import type { Hold, LoopState } from '../loop/state.js';
import { isListFinished, judgeTasks, nextTask } from '../tasks/task-gate.js';

interface List {
  readonly fleet: Fleet;
  readonly applicant: Applicant;
}

function judgedAgain(hold: Hold, { fleet, applicant }: List): Hold | null {
  const next = nextTask(fleet.tasks, applicant);
  if (next !== null) {
    // Only git can tell whether another loop's work has reached the base, so that finding stands until a tick looks.
    const needsOthers = nextTask(fleet.tasks, { ...applicant, hasWorkOf: () => false }) === null;
    return needsOthers && hold.reason.includes(`. ${next.id} needs the work of `) ? hold : null;
  }
  const { reason, needsPerson } = judgeTasks(fleet, applicant).verdict;
  // After the tally, a tick may have noted that it could not see the pull requests.
  if (hold.reason === reason || hold.reason.startsWith(`${reason}; `)) return hold;
  return { gate: hold.gate, blind: false, reason, since: hold.since, ...(needsPerson && { needsPerson }) };
}

/** The state of a loop that was last held for want of tasks, with that hold as its list would make it now. For showing only. */
export function withTaskHoldAsOf(state: LoopState, list: Reading<List>): LoopState {
  if (state.hold === null) return state;
  const { gate, since } = state.hold;
  const hold = list.known ? judgedAgain(state.hold, list.value) : { gate, since, blind: true, reason: list.why };
  if (hold !== null && !isListFinished(hold)) return { ...state, hold };
  const openIncidents = state.openIncidents.filter(({ kind, subject }) => kind !== 'held' || subject !== gate);
  return { ...state, hold, openIncidents };
}
