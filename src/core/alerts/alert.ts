// What an alert says.
import { agentInSubject } from '../loop/agents.js';
import type { Notice } from './outbox.js';
import type { IncidentKind } from '../loop/state.js';
import { oneLine, plain, shellWord } from '../base/text.js';
import { iso } from '../base/time.js';

export interface Step {
  readonly label: string;
  readonly command: string;
}

/** As a command or a webhook receives it. */
export interface Alert {
  readonly version: 1;
  /** The same on every retry, so that a receiver can drop a repeat. */
  readonly id: string;
  readonly event: 'start' | 'end' | 'test';
  readonly at: string;
  readonly project: string;
  readonly loop: string | null;
  readonly kind: IncidentKind | 'test';
  readonly subject: string;
  readonly detail: string;
  readonly took_over: string | null;
  readonly title: string;
  /** The last of `steps`: the one that ends the incident, or says more. */
  readonly command: string;
  readonly steps: readonly Step[];
}

export interface Origin {
  /** The project's folder, and the last part of it. */
  readonly project: string;
  readonly projectName: string;
  readonly loop: string;
  /** The names of the loop's checks: any other subject is a gate. */
  readonly checks: readonly string[];
}

const HEADLINES: Readonly<Record<IncidentKind, (subject: string) => Record<Notice['edge'], string>>> = {
  halted: (reason) => ({ start: `is halted on ${reason}`, end: `is no longer halted on ${reason}` }),
  blind: (name) => ({ start: `is blind: ${name} could not check`, end: `is no longer blind on ${name}` }),
  degraded: (name) => ({
    start: `is degraded: ${name} could not check, and work goes on without it`,
    end: `is no longer degraded on ${name}`,
  }),
  standby_is_primary: (name) => ({
    start: `relies on a standby: ${name} keeps failing over`,
    end: `no longer relies on a standby for ${name}`,
  }),
  failing: (what) =>
    what === 'setup'
      ? { start: 'is failing: its setup failed', end: 'is no longer failing on setup' }
      : { start: 'is failing: its scheduled round failed', end: 'is no longer failing: a tick has succeeded' },
  held: (gate) => ({ start: `is held on ${gate} until you act`, end: `is no longer held on ${gate}` }),
  overdue: (name) => ({ start: `is overdue: ${name}`, end: `is no longer overdue: ${name}` }),
  fallback: (name) => ({ start: `fell back from ${name}`, end: `is back on ${name}` }),
  alert_undelivered: (name) => ({ start: `cannot alert ${name}`, end: `can alert ${name} again` }),
};

/** Reads on from the loop's name: "is halted on drift". */
export function incidentHeadline(kind: IncidentKind, subject: string, edge: Notice['edge'] = 'start'): string {
  const agent = kind === 'blind' ? agentInSubject(subject) : null;
  if (agent !== null)
    return `${edge === 'start' ? 'cannot reach' : 'again reaches'} the provider of ${oneLine(agent, 80)}`;
  if (kind === 'blind' && subject === 'tick') return edge === 'start' ? 'cannot tick' : 'can tick again';
  return HEADLINES[kind](oneLine(subject, 80))[edge];
}

/** The command that shows the cause of a halt. */
function lookAtHalt(loop: string, reason: string): string {
  if (reason === 'drift' || reason === 'conflict') return `loopctl diff ${loop}`;
  if (reason === 'unchecked') return `loopctl check ${loop}`;
  return `loopctl ${['auth', 'baseline', 'blocked', 'failures', 'no_progress'].includes(reason) ? 'log' : 'status'} ${loop}`;
}

/** What `gate` cannot try. */
const NEED_A_TICK = ['workspace', 'deliver', 'tick'];

/** What to type about an incident, in the project's folder. */
export function stepsFor(loop: string, kind: IncidentKind, subject: string, checks: readonly string[]): Step[] {
  switch (kind) {
    case 'halted':
      return [
        { label: 'Look', command: lookAtHalt(loop, subject) },
        ...(subject === 'drift' ? [{ label: 'Undo', command: `loopctl approve ${loop} --discard` }] : []),
        { label: 'Accept', command: `loopctl approve ${loop}` },
      ];
    case 'blind':
    case 'degraded':
      if (agentInSubject(subject) !== null) return [{ label: 'Look', command: `loopctl history ${loop} --last 10` }];
      if (checks.includes(subject)) return [{ label: 'Try it', command: `loopctl check ${loop}` }];
      return [{ label: 'Try it', command: `loopctl ${NEED_A_TICK.includes(subject) ? 'tick' : 'gate'} ${loop}` }];
    case 'failing':
      return [
        ...(subject === 'setup' ? [] : [{ label: 'Look', command: `loopctl log ${loop}` }]),
        { label: 'Try it', command: `loopctl tick ${loop}` },
      ];
    case 'held':
      if (subject === 'clock') return [{ label: 'If the clock is right now', command: `loopctl approve ${loop}` }];
      return [{ label: 'Look', command: subject === 'tasks' ? 'loopctl task list' : `loopctl gate ${loop}` }];
    case 'standby_is_primary':
    case 'fallback':
      return [{ label: 'Look', command: `loopctl incidents ${loop} --kind fallback` }];
    case 'overdue':
      return [{ label: 'Look', command: 'loopctl doctor' }];
    case 'alert_undelivered':
      return [{ label: 'Try it', command: 'loopctl alert test' }];
  }
}

/** An alert is read far from the project's folder, so each command names it. */
function withSteps(project: string, steps: readonly Step[]): Pick<Alert, 'command' | 'steps'> {
  const placed = steps.map(({ label, command }) => ({ label, command: `${command} --project ${shellWord(project)}` }));
  return { command: (placed.at(-1) as Step).command, steps: placed };
}

export function alertOf(notice: Notice, origin: Origin, id: string): Alert {
  const { edge, kind, subject } = notice;
  const { project, loop } = origin;
  const look = [{ label: 'Look', command: `loopctl status ${loop}` }];
  return {
    version: 1,
    id,
    event: edge,
    at: iso(notice.at),
    project,
    loop,
    kind,
    subject,
    detail: notice.detail,
    took_over: notice.tookOver,
    title: `${oneLine(origin.projectName, 60)}/${loop} ${incidentHeadline(kind, subject, edge)}`,
    ...withSteps(project, edge === 'start' ? stepsFor(loop, kind, subject, origin.checks) : look),
  };
}

/** Says, with no journal's help, that a driver cannot tick a loop, or with a null `loop`, several. */
export function outageAlert(
  project: string,
  projectName: string,
  { edge, at, loop, subject, detail }: Pick<Notice, 'edge' | 'at' | 'subject' | 'detail'> & { loop: string | null },
): Alert {
  const who = `${oneLine(projectName, 60)}${loop === null ? '' : `/${loop}`}`;
  return {
    version: 1,
    id: `${subject}-${at}`,
    event: edge,
    at: iso(at),
    project,
    loop,
    kind: 'blind',
    subject,
    detail,
    took_over: null,
    title: `${who} ${edge === 'end' ? 'can tick again' : `cannot tick${subject === 'disk' ? ': no room on its disk' : ''}`}`,
    ...withSteps(project, [{ label: 'Look', command: 'loopctl doctor' }]),
  };
}

export function testAlert(project: string, projectName: string, now: number): Alert {
  return {
    version: 1,
    id: `test-${now}`,
    event: 'test',
    at: iso(now),
    project,
    loop: null,
    kind: 'test',
    subject: 'test',
    detail: 'Nothing is wrong. Alerts from this project will arrive here.',
    took_over: null,
    title: `${oneLine(projectName, 60)}: a test alert from loopctl`,
    ...withSteps(project, [{ label: 'Look', command: 'loopctl status' }]),
  };
}

/** The detail, then the commands. The detail is indented, so that an agent's words cannot pass for one of those. */
export function alertBody({ detail, steps, at }: Alert): string {
  const quoted = detail === '' ? [] : plain(detail).split('\n');
  return [
    ...quoted.map((line) => `  ${line}`),
    `At: ${at}`,
    ...steps.map(({ label, command }) => `${label}: ${plain(command)}`),
  ].join('\n');
}

export function alertText(alert: Alert): string {
  return `${alert.title}\n${alertBody(alert)}`;
}

/** Shortens the detail until `size` is within `most`: the title and the commands always arrive. */
export function fitAlert(alert: Alert, most: number, size: (alert: Alert) => number): Alert {
  const characters = [...alert.detail.slice(0, 2 * most)];
  let fitted = alert;
  for (let kept = characters.length; kept > 0 && size(fitted) > most;) {
    kept = Math.floor(kept * 0.9);
    fitted = { ...alert, detail: `${characters.slice(0, kept).join('')}…` };
  }
  return fitted;
}
