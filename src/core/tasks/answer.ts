// A blocked task's question, and a person's answer to it.
import type { Step } from '../alerts/alert.js';
import { Problem } from '../base/problem.js';
import { shellWord } from '../base/text.js';
import type { Instant } from '../base/time.js';
import { byPerson, withFeedback, type Feedback } from './feedback.js';
import { moved, type Task } from './tasks.js';

/** What the agent asked as it blocked the task. null if it ran out of attempts, or was blocked by anything else. */
export function questionOf({ state, fence, asked, why }: Task): string | null {
  // Format 1 kept only the words.
  return state === 'blocked' && fence !== 0 && (asked ?? !/^\d+ fruitless tick/.test(why ?? '')) ? why : null;
}

/** Why the task is blocked, with the work that was parked then. */
function blockOf({ feedback, why, since, lastOwner, parkedRefs, discardedRef }: Task): Feedback {
  const last = feedback.at(-1);
  if (last?.kind === 'blocked' && last.text === why) return last;
  const latest = parkedRefs.at(-1) ?? null;
  const isUnwanted = latest === discardedRef || feedback.some(({ diff }) => diff !== undefined);
  const work = isUnwanted ? null : latest;
  return { kind: 'blocked', by: lastOwner ?? 'a loop', at: since, text: why ?? '', work };
}

/** Throws a Problem unless it is blocked. */
export function answered(task: Task, answer: string, now: Instant): Task {
  if (task.state !== 'blocked') {
    const id = shellWord(task.id);
    const cure = {
      todo: `To add to its prompt: loopctl task move ${id} todo --reason "…"`,
      doing: `To add to its loop's prompt: loopctl tell ${task.lease?.owner ?? 'NAME'} "…"`,
      review: `To send it back: loopctl task reject ${id} --reason "…"`,
      done: `To send it back: loopctl task reject ${id} --reason "…"`,
      dropped: `To open it again: loopctl task move ${id} todo --reason "…"`,
    }[task.state];
    throw new Problem('refused', `${task.id} is ${task.state}, and only a blocked task waits for an answer.\n${cure}`);
  }
  const block = blockOf(task);
  return {
    ...moved(task, 'todo', null, now),
    feedback: withFeedback(withFeedback(task.feedback, block), byPerson('answered', answer, now, block.work)),
    resumeFrom: block.work ?? undefined,
  };
}

export function unblockingStep(id: string, asks: boolean): Step {
  return asks
    ? { label: 'Answer', command: `loopctl task answer ${shellWord(id)} "…"` }
    : { label: 'Retry', command: `loopctl task move ${shellWord(id)} todo` };
}
