// Saying no to a task from the page. Each is held to the task as the page showed it.
import { answerTask } from '../control/answer.js';
import { rejectTask, type Rejected } from '../control/reject.js';
import { dropBlockedTask } from '../control/task.js';
import { insist, Problem } from '../core/base/problem.js';
import { plain, plural, shellWord } from '../core/base/text.js';
import type { Project } from '../project/project.js';
import { goOnLines } from '../views/go-on-lines.js';
import { showTask } from '../views/tasks.js';
import type { Acted, ActionOptions } from './action-options.js';

function given<T>(value: T | undefined, name: keyof ActionOptions): T {
  if (value === undefined) throw new Problem('usage', `the body needs ${name}, as the page showed it`);
  return value;
}

/** The page is sent the reason without its escape codes, so this gives it back as the queue has it. */
async function reasonShown(project: Project, id: string, shown: string | null): Promise<string | null> {
  const { reason } = insist(await showTask(project, id));
  return reason !== null && plain(reason) === shown ? reason : shown;
}

async function toldOf(
  project: Project,
  { task, loop, later, parked, pullRequest, inPlace, tickedIn }: Rejected,
): Promise<Acted> {
  const lines = [
    `“${task.title}” is ${task.state === 'todo' ? 'sent back, and its next tick has your reason' : task.state}.`,
    later.length > 0 && `${plural(later.length, 'task')} went back with it.`,
    ...parked.map((ref) => `Parked: git show ${shellWord(ref)}`),
    pullRequest !== null && `Its pull request is still open: ${pullRequest}`,
    inPlace && 'Your own files are left as they are.',
    ...tickedIn.map((file) => `Your own ${file} still has this work ticked off. Untick it there.`),
    ...(task.state === 'todo' || later.length > 0 ? await goOnLines(project, loop) : []),
  ];
  return { message: lines.filter(Boolean).join('\n'), warnings: [] };
}

export function taskActions(project: Project): Record<string, (options: ActionOptions) => Promise<Acted>> {
  const reject = async (
    { task, commits, with_later: later }: ActionOptions,
    reason: string,
    drop: boolean,
  ): Promise<Acted> =>
    toldOf(
      project,
      await rejectTask(project, given(task, 'task'), {
        reason,
        drop,
        shown: given(commits, 'commits'),
        withLater: later !== undefined,
        shownLater: later,
      }),
    );
  return {
    '/tasks/reject': (options) => reject(options, options.reason ?? '', false),
    async '/tasks/drop'(options) {
      const { question, reason = 'dropped by a person' } = options;
      if (question === undefined) return reject(options, reason, true);
      const id = given(options.task, 'task');
      const { task } = await dropBlockedTask(project, id, reason, await reasonShown(project, id, question));
      return { message: `“${task.title}” is dropped.`, warnings: [] };
    },
    async '/tasks/answer'({ task: word, reason = '', question }) {
      const id = given(word, 'task');
      const shown = await reasonShown(project, id, given(question, 'question'));
      const { task } = await answerTask(project, id, reason, { shown });
      const told = `“${task.title}” is to do again, and its next tick has your answer.`;
      return { message: [told, ...(await goOnLines(project, task.last_owner))].join('\n'), warnings: [] };
    },
  };
}
