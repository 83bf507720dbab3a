import { agentsOf, agentSubject } from './agents.js';
import type { LoopConfig } from './config.js';
import type { Cleared, Incident, LoopEvent } from './events.js';
import { inLane, laneOf } from './lanes.js';
import type { IncidentKind, LoopState, OpenIncident, Status } from './state.js';
import type { NamedVerdict } from '../base/verdict.js';

/** These send no alert: one hand-over is not worth it, and an undelivered alert could not be alerted. */
const QUIET: readonly IncidentKind[] = ['fallback', 'alert_undelivered'];

export function incident(kind: IncidentKind, subject: string, detail: string): Incident {
  return { is: 'incident', kind, subject, detail };
}

export function cleared(kind: IncidentKind, subject: string): Cleared {
  return { is: 'cleared', kind, subject };
}

type IncidentName = Pick<OpenIncident, 'kind' | 'subject'>;

export function sameIncident(one: IncidentName, other: IncidentName): boolean {
  return one.kind === other.kind && one.subject === other.subject;
}

export const SETUP_FAILING = { kind: 'failing', subject: 'setup' } as const;
export const ROUND_FAILING = { kind: 'failing', subject: 'round' } as const;

/** A tick threw, or its workspace could not be made ready. No gate can see that this has ended. */
export const CANNOT_TICK = { kind: 'blind', subject: 'tick' } as const;

/** Whether it is about one lane's workspace, so that another lane's success says nothing of it. */
export function isOfLane(name: IncidentName): boolean {
  const isBlind = name.kind === 'blind' && ['workspace', 'drift', 'setup', 'tick'].includes(name.subject);
  return isBlind || sameIncident(name, SETUP_FAILING);
}

/** Logs each blind or degraded verdict, and ends the incident of each one that could see. */
export function sightEvents(verdicts: readonly NamedVerdict[]): LoopEvent[] {
  return verdicts.flatMap(({ name, verdict, reason }): LoopEvent[] => {
    if (verdict === 'unknown') return [incident('blind', name, reason)];
    if (verdict === 'degraded') return [incident('degraded', name, reason)];
    return [cleared('blind', name), cleared('degraded', name)];
  });
}

function haltEvents({ openIncidents }: LoopState, was: Status, to: Status): LoopEvent[] {
  if (to.is === 'halted') return [incident('halted', to.reason, to.detail)];
  // A halt on damage may have taken the place of another, and both end now.
  const halts = openIncidents.filter(({ kind }) => kind === 'halted').map(({ subject }) => subject);
  return was.is === 'halted' ? [...halts, was.reason].map((reason) => cleared('halted', reason)) : [];
}

/** A gate, check or agent that is taken out will never see again, so its incident ends with the approval. */
function retiredEvents({ approval, openIncidents }: LoopState, next: LoopConfig): LoopEvent[] {
  const namesIn = (config: LoopConfig): string[] => [
    ...[...config.gates, ...config.checks].map(({ name }) => name),
    ...agentsOf(config).map(({ label }) => agentSubject(label)),
  ];
  const gone = approval === null ? [] : namesIn(approval.config).filter((name) => !namesIn(next).includes(name));
  return openIncidents
    .filter(({ kind, subject }) => kind !== 'halted' && gone.includes(subject))
    .map(({ kind, subject }) => cleared(kind, subject));
}

/** A list that has a task to do again is no longer finished. */
function reopensTask(event: LoopEvent): boolean {
  return (
    event.is === 'answered' ||
    (event.is === 'sent_back' && event.rejection.tasks.some(({ becomes }) => becomes === 'todo'))
  );
}

const ended = ({ kind, subject, lane = 1 }: OpenIncident): LoopEvent[] => inLane(lane, [cleared(kind, subject)]);

/** The open incidents that `event`, which is on `line`, shows to be over. */
function outdatedBy(state: LoopState, event: LoopEvent, line: readonly LoopEvent[]): OpenIncident[] {
  return state.openIncidents.filter((open) => {
    const { kind, subject, lane = 1 } = open;
    if (kind === 'held') {
      const isAccepted =
        (subject === 'config' && event.is === 'approved') || (subject === 'clock' && event.is === 'redated');
      const isReplaced = event.is === 'held' && (event.gate !== subject || event.blind);
      return isAccepted || isReplaced || event.is === 'released' || event.is === 'transition';
    }
    if (!isOfLane(open)) return false;
    // A lane that is not needed is not tried, and could never end its own.
    const isSpare = lane > 1 && laneOf(state, lane).task === null;
    if (event.is === 'approved') return isSpare && lane > (event.approval.config.lanes ?? 1);
    if (event.is === 'held') return isSpare && event.gate === 'tasks' && !event.blind;
    if ((event.lane ?? 1) !== lane || line.some((other) => other.is === 'incident' && sameIncident(other, open)))
      return false;
    if (event.is === 'set_up') return event.stamp !== null && subject === 'setup';
    return event.is === 'started' || event.is === 'settled' || (event.is === 'waiting' && subject !== 'tick');
  });
}

/** The gates see less of a workspace than a tick that waits needs of it, so only that tick can end such an incident. */
function isPremature(state: LoopState, { kind, subject, lane = 1 }: Cleared & { lane?: number }): boolean {
  // A check that sees in one lane may still be blind in another, whose tick waits for it.
  const isBlindElsewhere = state.lanes.some(
    (other) =>
      other !== laneOf(state, lane) &&
      other.open?.checks?.some(({ name, verdict }) => name === subject && verdict === 'unknown'),
  );
  if (kind === 'blind' && isBlindElsewhere) return true;
  const isWaiting = typeof laneOf(state, lane).open?.waiting === 'string';
  return isWaiting && kind === 'blind' && (subject === 'workspace' || subject === 'drift');
}

/**
 * Every update passes through here on its way to the journal. A halt becomes an incident, the first incident of a run
 * is marked as its start, and a `cleared` with nothing to clear is dropped. The journal then holds exactly one
 * start and one end of each run, and that is all that the alert outbox reads.
 */
export function withOpenIncidents(state: LoopState, events: readonly LoopEvent[]): LoopEvent[] {
  const keyOf = ({ kind, subject }: IncidentName): string => `${kind} ${subject}`;
  const laneOfOpen = new Map(state.openIncidents.map((open) => [keyOf(open), open.lane ?? 1]));
  let status = state.status;
  return events
    .flatMap((event): LoopEvent[] => {
      if (event.is === 'cleared' && isPremature(state, event)) return [];
      if (event.is === 'approved') return [event, ...retiredEvents(state, event.approval.config)];
      if (reopensTask(event) && state.hold?.gate === 'tasks' && !state.hold.blind) return [event, { is: 'released' }];
      if (event.is !== 'transition') return [event];
      const caused = haltEvents(state, status, event.to);
      status = event.to;
      return [event, ...caused];
    })
    .flatMap((event) => [event, ...outdatedBy(state, event, events).flatMap(ended)])
    .flatMap((event): LoopEvent[] => {
      if (event.is !== 'cleared' && event.is !== 'incident') return [event];
      const [key, lane] = [keyOf(event), isOfLane(event) ? (event.lane ?? 1) : 1];
      if (event.is === 'cleared') return laneOfOpen.get(key) === lane && laneOfOpen.delete(key) ? [event] : [];
      if (event.over || QUIET.includes(event.kind) || laneOfOpen.has(key)) return [event];
      laneOfOpen.set(key, lane);
      return [{ ...event, opens: true }];
    });
}
