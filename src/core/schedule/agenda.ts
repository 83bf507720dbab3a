// What the daemon remembers of a loop, and what it makes of that. It keeps a few numbers, never a loop's state.
import { isTimed } from '../loop/config.js';
import { laneCount, openTicks } from '../loop/lanes.js';
import { pauseAfter, type Attempt } from '../loop/pacing.js';
import type { LoopState } from '../loop/state.js';
import { backOff, isAhead, MINUTE, SECOND, type Instant } from '../base/time.js';
import { mayBeOwed } from './rounds.js';

/** What a loop's journal says of its next tick. */
export interface DueState {
  /** From when it wants a tick; null if it wants none. */
  readonly wantsAt: Instant | null;
  /** When lateness starts to count: the due moment, or the end of its last tick if later. null while it cannot be late. */
  readonly lateFrom: Instant | null;
  /** The moment of its last round; null unless it waits for the next. */
  readonly servedUntil: Instant | null;
  readonly usesAgent: boolean;
  readonly lanes: number;
  readonly overdue: boolean;
  /** Changes when a person approves, pauses or resumes. */
  readonly steeredAt: Instant;
}

/** Why the daemon leaves a loop alone for now, whatever it wants. */
export interface Delay {
  readonly until: Instant;
  /** Holds and failures in a row. */
  readonly setbacks: number;
  /** What ends it early: any command of a person's, or only the kill switch going off, or nothing. */
  readonly endedBy: 'wake' | 'thaw' | null;
}

export interface Capacity {
  readonly ticks: number;
  readonly agents: number;
}

export const NO_DELAY: Delay = { until: 0, setbacks: 0, endedBy: null };
export const UNREAD: DueState = {
  wantsAt: null,
  lateFrom: null,
  servedUntil: null,
  usesAgent: false,
  lanes: 1,
  overdue: false,
  steeredAt: 0,
};

/** A person's command, or another loop's tick ending, may lift these. The others are lifted by time or by the world. */
const LIFTED_BY_COMMANDS = ['config', 'clock', 'tasks', 'fleet'];

export function dueStateOf(state: LoopState): DueState {
  const { status, approval, rounds, hold, last, openIncidents } = state;
  const overdue = openIncidents.some(({ kind }) => kind === 'overdue');
  const steeredAt = Math.max(status.is === 'new' ? 0 : status.since, approval ? approval.at : 0);
  if (status.is !== 'running' || !approval?.config.schedule) return { ...UNREAD, overdue, steeredAt };

  const [usesAgent, lanes] = [approval.config.work.is === 'agent', laneCount(state)];
  const freeSince = Math.max(steeredAt, last ? last.endedAt : 0);
  const betweenRounds =
    isTimed(approval.config.schedule) && rounds !== null && rounds.open === null && openTicks(state).length === 0;
  if (!betweenRounds)
    return { wantsAt: freeSince, lateFrom: null, servedUntil: null, usesAgent, lanes, overdue, steeredAt };
  const wantsAt = rounds.nextAt;
  const lateFrom = wantsAt === null || hold !== null ? null : Math.max(wantsAt, freeSince);
  return { wantsAt, lateFrom, servedUntil: rounds.servedUntil, usesAgent, lanes, overdue, steeredAt };
}

/** When the loop joins the line for a slot. The line is served oldest first, so each tick sends a loop to its back. */
export function readyAt({ wantsAt, lateFrom, servedUntil }: DueState, delay: Delay, now: Instant): Instant {
  if (wantsAt === null) return Infinity;
  // The clock may have gone back. A tick that is dated ahead keeps no other back, and a round that is, is for the gates.
  const ifPast = (at: Instant | null): Instant => (at === null || at > now ? 0 : at);
  const awaitsRound = servedUntil !== null && !isAhead(servedUntil, now);
  const isDelayed = delay.until === Infinity || !isAhead(delay.until, now);
  return Math.max(awaitsRound ? wantsAt : 0, ifPast(lateFrom ?? wantsAt), isDelayed ? delay.until : 0);
}

/** Whether the stored moment is due and the calendar disagrees, as after a change of time zone. */
export function isOffCalendar({ outcome, state }: Attempt, now: Instant): boolean {
  return outcome === 'not_due' && state.rounds !== null && mayBeOwed(state.rounds, now);
}

export function delayAfter(attempt: Attempt, before: Delay, now: Instant): Delay {
  const { outcome, busy, idle, state } = attempt;
  // Back off, or this would spin.
  if (isOffCalendar(attempt, now)) return delayAfterError(before, now);
  // While other lanes are at work, a free one waits for the next round.
  if (outcome === 'not_due' && openTicks(state).length === 0) return { ...before, until: now };
  const hold = outcome === 'refused' && !busy ? state.hold : null;
  if (hold?.gate === 'freeze' && !hold.blind) return { until: Infinity, setbacks: before.setbacks, endedBy: 'thaw' };
  const { wakeAt, setbacks } = pauseAfter(attempt, before.setbacks, now);
  const mayBeLifted = idle || (hold !== null && LIFTED_BY_COMMANDS.includes(hold.gate));
  return { until: wakeAt, setbacks, endedBy: mayBeLifted ? 'wake' : null };
}

export function delayAfterError({ setbacks }: Delay, now: Instant): Delay {
  return { until: now + backOff(setbacks + 1, SECOND, MINUTE), setbacks: setbacks + 1, endedBy: null };
}

/** Ends a delay now. The loop keeps its place among those that were waiting: the one that would wake first goes first. */
export function cutShort(delay: Delay, now: Instant): Delay {
  return { ...delay, until: Math.min(delay.until, now), endedBy: null };
}

/** Agents tick for minutes, so they never get the last quarter of the slots. */
export function capacityOf(mostTicks: number, mostAgents: number): Capacity {
  return { ticks: mostTicks, agents: Math.min(mostAgents, mostTicks - Math.floor(mostTicks / 4)) };
}

export function hasRoom(capacity: Capacity, running: Capacity, usesAgent: boolean): boolean {
  return running.ticks < capacity.ticks && (!usesAgent || running.agents < capacity.agents);
}
