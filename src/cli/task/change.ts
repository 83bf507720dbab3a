// `task add`, `claim`, `release`, `move` and `answer`.
import { answerTask } from '../../control/answer.js';
import { addTask, claimTask, moveTask, releaseTask, type Move } from '../../control/task.js';
import { EXIT, Problem } from '../../core/base/problem.js';
import { TASK_STATES, type Severity } from '../../core/tasks/tasks.js';
import { oneLine, shellWord } from '../../core/base/text.js';
import { listReaders } from '../../fleet/sync-sources.js';
import { openLoop } from '../../loop/loop.js';
import { goOnLines } from '../../views/go-on-lines.js';
import type { Output } from '../output.js';
import type { Call } from '../spec.js';
import { stateMark, hintIfNobodyReads } from './lines.js';
import { projectOf, projectToFill } from './project.js';

type AddFlags = { id?: string; scope?: string[]; severity?: Severity; hard?: true; after?: string[]; body?: string };

export async function add(call: Call<AddFlags>): Promise<number> {
  const { id = null, scope = [], severity = null, hard, after = [], body = '' } = call.flags;
  const project = projectToFill(call);
  const task = await addTask(project, { title: call.args[0] as string, body, id, scope, severity, hard, after });
  call.out.result(task, () => [
    `Added ${task.id}: ${oneLine(task.title)}`,
    ...hintIfNobodyReads(listReaders(project).readers),
  ]);
  return EXIT.ok;
}

export async function claim(call: Call<{ loop?: string }>): Promise<number> {
  const word = call.args[0] as string;
  if (call.flags.loop === undefined) {
    throw new Problem('usage', `say which loop claims it: loopctl task claim ${shellWord(word)} --loop NAME`);
  }
  const task = await claimTask(openLoop(projectOf(call), call.flags.loop), word);
  call.out.result(task, () => [`${task.owner} now owns ${task.id}, and its next tick works on it`]);
  return EXIT.ok;
}

function printMove(out: Output, { task, was, takenFrom }: Move): number {
  out.result({ ...task, was }, () => [
    [`${task.id} is `, stateMark(task.state), was === task.state ? ' already' : ` (was ${was})`],
    ...(takenFrom === null
      ? []
      : [`${takenFrom} no longer owns it. In a worktree, its next tick parks any unfinished work.`]),
  ]);
  return EXIT.ok;
}

export async function release(call: Call): Promise<number> {
  return printMove(call.out, await releaseTask(projectOf(call), call.args[0] as string));
}

export async function move(call: Call<{ reason?: string }>): Promise<number> {
  const [word, typed] = call.args as [string, string];
  const state = TASK_STATES.find((name) => name === typed.toLowerCase());
  if (state === undefined) throw new Problem('usage', `${typed} is no state: use one of ${TASK_STATES.join(', ')}`);
  return printMove(call.out, await moveTask(projectOf(call), word, state, call.flags.reason ?? null));
}

export async function answer(call: Call): Promise<number> {
  const [word, text] = call.args as [string, string];
  const { task, resumesFrom } = await answerTask(projectOf(call), word, text);
  const goOn = await goOnLines(projectOf(call), task.last_owner);
  call.out.result({ ...task, was: 'blocked', resumes_from: resumesFrom }, () => [
    [`${task.id} is `, stateMark(task.state), ' (was blocked)'],
    `Its next tick has your answer${resumesFrom === null ? '' : ', and starts from its parked work'}.`,
    ...goOn,
  ]);
  return EXIT.ok;
}
