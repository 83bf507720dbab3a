import { git, splitNul, type Checkout } from './git.js';
import type { Author } from './refs.js';

export interface Commit {
  readonly id: string;
  readonly tree: string;
  readonly parents: readonly string[];
  readonly author: Author;
  readonly message: string;
}

/** `range` is what `git rev-list` takes. Parents come before their children. */
export async function commitsIn(checkout: Checkout, ...range: string[]): Promise<Commit[]> {
  const format = ['--no-commit-header', '--encoding=UTF-8', '--format=%H %T %P%n%an%n%ae%n%aI%n%B%x00'];
  const order = range.some((word) => word.startsWith('--max-count')) ? [] : ['--topo-order'];
  return splitNul(await git(checkout, ['rev-list', '--reverse', ...order, ...format, ...range, '--'])).map((record) => {
    const [ids = '', name = '', email = '', date = '', ...lines] = record.trimStart().split('\n');
    const [id = '', tree = '', ...parents] = ids.trim().split(' ');
    return { id, tree, parents, author: { name, email, date }, message: lines.join('\n') };
  });
}

/** The ids of the ticks that a message names. A rebase, a cherry-pick and most squashes keep them. */
export function ticksIn({ message }: Pick<Commit, 'message'>): string[] {
  return [...message.matchAll(/^[ \t]*Loopctl-Tick: (\S+)/gm)].map(([, id]) => id as string);
}

/** Whether a message names this loop: as one of its own does, or a squash of them. */
export function isOfLoop({ message }: Pick<Commit, 'message'>, name: string): boolean {
  return message.split('\n').some((line) => line.trim() === `Loopctl-Loop: ${name}`);
}
