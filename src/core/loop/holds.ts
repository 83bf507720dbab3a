// Which holds are worth a person's attention. A blind one has an incident of its own, and the rest end by themselves.
import { DAY, MINUTE, type Instant } from '../base/time.js';
import type { NamedVerdict } from '../base/verdict.js';
import { isWaitingForTask } from '../tasks/task-gate.js';
import type { LoopEvent } from './events.js';
import { incident } from './open-incidents.js';
import { judgeClock } from './clock.js';
import type { Hold, LoopState } from './state.js';

/** Whoever edits loop.yaml, or checks out the loop's branch, is given this long before an alert. */
const PERSON_AT_WORK_MS = 10 * MINUTE;
/** A daily cap has room again within this. A longer wait is for a review, or for a task that nobody takes. */
const LONGEST_WAIT_MS = 1.25 * DAY;

function isWorthAnAlert(
  { hold, rounds, last }: LoopState,
  { name, reason, needsPerson }: NamedVerdict,
  now: Instant,
): boolean {
  const heldMs = hold?.gate === name ? Math.abs(now - hold.since) : 0;
  if (!needsPerson) return (name === 'fleet' || isWaitingForTask(name, reason)) && heldMs > LONGEST_WAIT_MS;
  // An OS scheduler tries a nightly job once a night, so that cannot wait to see whether the hold lasts.
  const missesRound = rounds && last && (rounds.nextAt ?? Infinity) <= now && now - last.endedAt >= PERSON_AT_WORK_MS;
  return name === 'clock' || heldMs >= PERSON_AT_WORK_MS || missesRound === true;
}

/** What is new about the refusal that holds the loop. */
export function heldEvents(state: LoopState, refusal: NamedVerdict, now: Instant): LoopEvent[] {
  const { name: gate, reason, needsPerson } = refusal;
  const blind = refusal.verdict === 'unknown';
  const isNew = state.hold?.gate !== gate || state.hold.reason !== reason;
  const alerts = !blind && !hasAlerted(state, gate) && isWorthAnAlert(state, refusal, now);
  return [
    ...(isNew ? [{ is: 'held', gate, blind, reason, ...(needsPerson && { needsPerson }) } as const] : []),
    ...(alerts ? [incident('held', gate, reason)] : []),
  ];
}

function hasAlerted({ openIncidents }: LoopState, gate: string): boolean {
  return openIncidents.some(({ kind, subject }) => kind === 'held' && subject === gate);
}

/** The hold that stays until a person acts, if any. Blocked tasks speak for themselves until there is an alert. */
export function holdForPerson(state: LoopState, now: Instant): Hold | null {
  const { hold, status } = state;
  if (status.is !== 'running') return null;
  const ahead = judgeClock(state, now);
  if (ahead)
    return { gate: 'clock', blind: false, reason: ahead.reason, since: hold?.gate === 'clock' ? hold.since : now };
  if (hold === null || hold.gate === 'clock') return null;
  return hasAlerted(state, hold.gate) || (hold.needsPerson && hold.gate !== 'tasks') ? hold : null;
}
