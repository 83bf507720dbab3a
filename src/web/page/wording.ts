// What each action tells a person before it is taken.
import type { Intent } from './intent.js';

export interface Wording {
  readonly question: string;
  readonly effect: string;
  readonly button: string;
  /** The words that it asks for. `prompt`: they are for the agent, and must be given. */
  readonly field: { readonly label: string; readonly is: 'note' | 'prompt' } | null;
  readonly danger?: true;
}

const NOTE = { label: 'Reason', is: 'note' } as const;

const switchName = (everywhere: boolean): string => `The kill switch of ${everywhere ? 'every' : 'this'} project`;

function fateOfWork({ shown: { commits }, hasPullRequest }: Extract<Intent, { task: string }>): string {
  if (hasPullRequest) return 'Its pull request stays open, with its commits.';
  if (commits === undefined) return 'No file and no commit is changed, so any work of it that was accepted stays.';
  if (commits.length === 0) return 'No file and no commit is changed.';
  return 'Its commits are taken off the branch and parked, if what remains passes the checks.';
}

export function wordingOf(intent: Intent): Wording {
  const subject = 'loop' in intent ? intent.loop : 'task' in intent ? `“${intent.title}”` : 'every loop';
  const plain = (button: string, effect: string, field: Wording['field'] = NOTE): Wording => ({
    question: `${button} ${subject}?`,
    effect,
    button,
    field,
  });
  switch (intent.verb) {
    case 'approve':
      return plain('Approve', 'This will accept:');
    case 'discard':
      return {
        ...plain('Discard', 'The files that drifted are parked, and put back as they were last accepted. This will:'),
        question: `Discard the drift of ${subject}?`,
        danger: true,
      };
    case 'pause':
      return plain('Pause', 'It starts no tick until it is resumed.');
    case 'resume':
      return plain('Resume', 'It ticks again, if its gates pass.');
    case 'halt':
      return { ...plain('Halt', 'It starts no tick until a person approves.'), danger: true };
    case 'tell':
      return plain('Tell', 'Your words are in each of its prompts, until a tick that saw them is accepted.', {
        label: 'What to tell it',
        is: 'prompt',
      });
    case 'freeze':
      return { ...plain('Freeze', 'Running ticks are interrupted, and none starts until you thaw.'), danger: true };
    case 'thaw': {
      const { everywhere, other } = intent;
      const effect = other
        ? `${switchName(other.everywhere)} is still on, so no loop here ticks until you thaw that too.`
        : 'Loops tick again, if their gates pass.';
      return { ...plain('Thaw', effect, null), question: `Thaw ${everywhere ? 'every' : 'this'} project?` };
    }
    case 'reject':
      return plain('Send back', `The task is to do again, and its next prompt has your reason. ${fateOfWork(intent)}`, {
        label: 'What is wrong',
        is: 'prompt',
      });
    case 'drop':
      return { ...plain('Drop', `No loop takes this task again. ${fateOfWork(intent)}`), danger: true };
    case 'answer':
      return plain(
        'Answer',
        'The task is to do again. Its next tick starts from the parked work, and its prompt has your answer.',
        { label: 'Your answer', is: 'prompt' },
      );
  }
}
