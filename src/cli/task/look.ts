// `task list` and `task show`.
import { EXIT, insist } from '../../core/base/problem.js';
import { unblockingStep } from '../../core/tasks/answer.js';
import { showSource, TASK_STATES, type TaskState } from '../../core/tasks/tasks.js';
import { machineOf } from '../../core/fleet/machines.js';
import { oneLine, plural } from '../../core/base/text.js';
import { pullRequestNotes } from '../../views/review/pull-request.js';
import { lookAtTasks, showTask, type TaskView } from '../../views/tasks.js';
import { columns, styled } from '../output.js';
import { parkedSteps } from '../parked-lines.js';
import type { Call } from '../spec.js';
import { stateMark, warnOfUnread, unreadFields, setAsideLines } from './lines.js';
import { projectOf } from './project.js';

function noteOn({
  state,
  owner,
  waits_for: waitsFor,
  pull_request: pullRequest,
  reason,
  question,
}: TaskView): string | null {
  if (state === 'todo' && waitsFor.length > 0) return `after ${waitsFor.join(', ')}`;
  return state === 'review'
    ? pullRequest
    : state === 'blocked'
      ? question === null
        ? reason
        : `asks: ${question}`
      : owner && `owned by ${owner}`;
}

export async function list(call: Call<{ state?: TaskState }>): Promise<number> {
  const seen = insist(await lookAtTasks(projectOf(call), 'everything'));
  const wanted = call.flags.state;
  const tasks = seen.tasks.filter(({ state }) => wanted === undefined || state === wanted);
  const setAside = seen.setAside.map(({ source, line, title, why }) => ({ source, line, title, why }));
  call.out.result({ tasks, set_aside: setAside, notes: seen.notes, ...unreadFields(seen) }, () => {
    if (seen.tasks.length + setAside.length === 0)
      return seen.unread.length > 0 ? [] : ['No tasks. Add one: loopctl task add TITLE'];
    const rows = tasks.map((task) => {
      const note = noteOn(task);
      const title = `${task.severity ? `[${task.severity}] ` : ''}${oneLine(task.title, 72)}`;
      return [stateMark(task.state), task.id, note === null ? title : `${title}  (${oneLine(note, 72)})`];
    });
    const counts = TASK_STATES.map(
      (state) => [seen.tasks.filter((task) => task.state === state).length, state] as const,
    );
    const tally = counts.flatMap(([count, state]) => (count > 0 ? [`${count} ${state}`] : []));
    return [
      ...columns(rows),
      ...(wanted === undefined ? setAsideLines(setAside) : []),
      styled('dim', [...tally, ...(setAside.length > 0 ? [`${setAside.length} set aside`] : [])].join(', ')),
      ...seen.notes.map((note) => styled('yellow', `Note: ${note}`)),
    ];
  });
  return warnOfUnread(call.out, seen);
}

export async function show(call: Call): Promise<number> {
  const task = insist(await showTask(projectOf(call), call.args[0] as string));
  const machine = task.last_owner && machineOf(task.last_owner);
  const facts = {
    state: task.owner === null ? task.state : `${task.state}, owned by ${task.owner}`,
    [task.question === null ? 'why' : 'it asks']: task.reason,
    source: showSource(task.source),
    severity: task.severity,
    scope: task.file_scope.join(', '),
    after: task.after.map((id) => (task.waits_for.includes(id) ? id : `${id} (done)`)).join(', '),
    attempts: task.attempts > 0 ? plural(task.attempts, 'fruitless tick') : null,
    'worked on by': machine && `${task.last_owner}. Its work, and what it was denied, are on the machine ${machine}`,
    commit: task.commit,
    'pull request': [task.pull_request, ...pullRequestNotes(task.pull_request_status)].filter(Boolean).join('; '),
    denied:
      task.denied?.replace('\n', '. ') ?? (machine ? null : task.denied_reason && `unknown: ${task.denied_reason}`),
    'last words': task.summary,
  };
  const steps = parkedSteps(task.parked_refs);
  if (task.state === 'blocked') {
    const asks = task.question !== null;
    steps.push([asks ? 'Answer it:' : 'Try it again:', unblockingStep(task.id, asks).command]);
  }
  call.out.result({ ...task, next: steps.map(([, line]) => line) }, () => [
    [styled('bold', task.id), `  ${task.title}`],
    ...columns(Object.entries(facts).flatMap(([name, fact]) => (fact ? [[`  ${name}`, oneLine(fact, 2000)]] : []))),
    ...(task.body === '' ? [] : ['', task.body]),
    ...(steps.length === 0 ? [] : ['', ...columns(steps)]),
  ]);
  return EXIT.ok;
}
