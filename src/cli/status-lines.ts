import { localClock } from '../core/report/since.js';
import { dollars, oneLine, plural } from '../core/base/text.js';
import { formatDuration } from '../core/base/time.js';
import { isListFinished } from '../core/tasks/task-gate.js';
import type { FleetLoop } from '../views/fleet-status.js';
import { describeSpent, showSpend } from '../views/spent.js';
import type { LoopStatus, ReadableStatus } from '../views/status.js';
import { haltLines, limitWords, tickLine } from './loop-lines.js';
import { worstTrouble } from '../views/waiting.js';
import { columns, styled, type Span, type Text } from './output.js';

const clock = (at: string): string => localClock(Date.parse(at), Date.now());

/** Those that `situation` does not tell. */
function otherTroubles({ troubles, waiting }: ReadableStatus): ReadableStatus['troubles'] {
  const gateOf = (subject: string): string => (['setup', 'tick'].includes(subject) ? 'workspace' : subject);
  return troubles.filter(({ subject }) => gateOf(subject) !== waiting?.gate);
}

function stateWord(loop: LoopStatus): Span {
  if (loop.status === null) return styled('yellow', 'unavailable');
  if (loop.status !== 'running')
    return styled(
      ({ halted: 'red', done: 'green', paused: 'yellow', new: 'yellow' } as const)[loop.status],
      loop.status,
    );
  if (loop.ticking) return styled('cyan', 'ticking');
  const trouble = worstTrouble(loop.troubles);
  if (trouble) return styled('red', trouble.kind);
  if (isListFinished(loop.waiting)) return styled('green', 'finished');
  if (loop.waiting?.gate === 'tasks' && !loop.waiting.blind) return styled('dim', 'out of tasks');
  if (loop.waiting) return styled('yellow', loop.waiting.blind ? 'blind' : 'held');
  return loop.driven_by.length > 0 ? styled('green', 'running') : styled('dim', 'idle');
}

function situation(loop: ReadableStatus): string {
  if (loop.status === 'halted') return `${loop.halt_reason}: ${loop.halt_detail}`;
  if (loop.waiting)
    return ['status', 'tasks'].includes(loop.waiting.gate)
      ? loop.waiting.reason
      : `${loop.waiting.gate}: ${loop.waiting.reason}`;
  if (loop.ticking) return `tick ${loop.iteration_count}${loop.current_task ? `, on ${loop.current_task}` : ''}`;
  const failure = worstTrouble(loop.troubles)?.detail;
  if (failure) return failure;
  if (loop.status === 'done') return `since ${clock(loop.since as string)}`;
  if (loop.driven_by.length === 0) return 'nothing is driving it';
  return loop.next_tick_at ? `next tick at ${clock(loop.next_tick_at)}` : 'between ticks';
}

export function alertNotes(loop: ReadableStatus): string[] {
  if (loop.undelivered_alerts === null) return [`unavailable: ${loop.undelivered_alerts_reason}`];
  return loop.undelivered_alerts.map(
    ({ receiver, waiting, why }) => `${plural(waiting, 'alert')} undelivered to ${receiver}: ${why}`,
  );
}

/** null for a loop of this machine. */
function lastHeard({ silent_ms: ms }: FleetLoop): string | null {
  if (ms === undefined) return null;
  return ms < 1000 ? 'just now' : `${formatDuration(ms - (ms % (ms < 60_000 ? 1000 : 60_000)))} ago`;
}

/** Not its `next`: the hold ends by itself, and that command also gives the loop a new budget. */
function renewal({ name, waiting, machine }: ReadableStatus & FleetLoop): string | null {
  return waiting?.gate === 'usage_limit' && machine === undefined ? `loopctl approve ${name} --renew` : null;
}

function headline(loop: ReadableStatus & FleetLoop): Text[] {
  if (loop.status === 'halted' && loop.machine === undefined)
    return haltLines(loop.name, loop.halt_reason as string, loop.halt_detail as string);
  const word = stateWord(loop);
  const status = loop.status === 'running' && !['running', 'finished'].includes(word.text) ? 'running, and ' : '';
  const renew = renewal(loop);
  return [
    [`${loop.name} is ${status}`, word, `: ${situation(loop)}`],
    ...(loop.next ? [`Next: ${loop.next}`] : []),
    ...(renew ? [`To end the hold now, and restart the loop's limits: ${renew}`] : []),
  ];
}

function spentWords({ spent, ticking, iteration_count: ticks }: ReadableStatus): string {
  if (ticks === 0) return 'nothing yet';
  return `${describeSpent(spent)}, ${ticking ? 'besides what the agent is spending now' : `in ${plural(ticks, 'tick')}`}`;
}

export function statusLines(loop: FleetLoop): Text[] {
  if (loop.status === null) return [[`${loop.name} is `, stateWord(loop), `: ${loop.reason}`]];
  const facts: [string, Text | null][] = [
    ['Heard', lastHeard(loop)],
    ...otherTroubles(loop).map(({ summary, since, next }): [string, Text] => [
      'Trouble',
      styled('yellow', `since ${clock(since)}, it ${summary} → ${next}`),
    ]),
    ['Last', loop.last_tick && tickLine(loop.last_tick)],
    ['Task', loop.current_task],
    ...(loop.told ?? []).map(({ text }): [string, Text] => ['Told', oneLine(text, 400)]),
    ...loop.held_agents.map(({ until, reason }): [string, Text] => [
      'Held',
      `until ${clock(until)}, ${oneLine(reason, 400)}`,
    ]),
    ['Spent', spentWords(loop)],
    ['Limits', loop.limits.map(limitWords).join(', ') || 'none'],
    ['Schedule', loop.schedule],
    ['Next tick', loop.next_tick_at && clock(loop.next_tick_at)],
    ['Driven by', loop.driven_by.join(', ') || 'nothing'],
    ['Branch', loop.branch && `${loop.branch}, from ${loop.base_branch}`],
    ['Workspace', loop.workspace],
    ...alertNotes(loop).map((note): [string, Text] => ['Alerts', styled('yellow', note)]),
  ];
  return [
    ...headline(loop),
    '',
    ...facts.flatMap(([label, text]): Text[] =>
      text === null ? [] : [[styled('dim', `  ${label.padEnd(11)}`), ...[text].flat()]],
    ),
  ];
}

export function statusTable(loops: readonly FleetLoop[], withProject: boolean): Text[] {
  if (loops.length === 0) return ['There are no loops yet.', 'Make one: loopctl create --help'];
  const shared = loops.some(({ machine }) => machine !== undefined);
  const rows = loops.map((loop) => {
    const lead = [
      ...(withProject ? [loop.project] : []),
      loop.name,
      stateWord(loop),
      ...(shared ? [lastHeard(loop) ?? 'here'] : []),
    ];
    if (loop.status === null) return [...lead, '?', '?', '?', oneLine(loop.reason)];
    const renew = renewal(loop);
    const notes = [
      oneLine(situation(loop).split('\n')[0] as string, 100),
      ...(renew ? [`\`${renew}\` ends the hold`] : []),
      ...otherTroubles(loop).map(({ summary }) => `it ${summary}`),
      ...(loop.told?.length ? [`${plural(loop.told.length, 'message')} for its next prompt`] : []),
      ...alertNotes(loop).map((note) => oneLine(note, 80)),
    ].join('; ');
    const cost = showSpend(loop.spent, 'cost', dollars);
    return [
      ...lead,
      String(loop.iteration_count),
      cost,
      loop.driven_by.join(',') || '-',
      loop.next ? `${notes} → ${loop.next}` : notes,
    ];
  });
  const header = [
    ...(withProject ? ['PROJECT'] : []),
    'LOOP',
    'STATE',
    ...(shared ? ['HEARD'] : []),
    'TICKS',
    'COST',
    'DRIVER',
    'NOTE',
  ];
  return columns([header.map((title) => styled('dim', title)), ...rows]);
}
