// What several `task` subcommands print.
import { EXIT } from '../../core/base/problem.js';
import type { SetAside } from '../../core/tasks/listing.js';
import { QUEUE, type TaskState } from '../../core/tasks/tasks.js';
import { oneLine } from '../../core/base/text.js';
import type { Reader } from '../../fleet/sync-sources.js';
import type { Refreshed } from '../../fleet/refresh.js';
import { columns, styled, type Output, type Span, type Style, type Text } from '../output.js';

const STATE_STYLES: Readonly<Record<TaskState, Style>> = {
  todo: 'bold',
  doing: 'cyan',
  review: 'magenta',
  blocked: 'red',
  done: 'green',
  dropped: 'dim',
};
export const stateMark = (state: TaskState): Span => styled(STATE_STYLES[state], state);

/** Warns of what could not be read, and gives the exit code. */
export function warnOfUnread(out: Output, { unread, reviewsUnread }: Refreshed): number {
  out.warn(
    ...[...unread.map(({ why }) => why), ...(reviewsUnread ? [reviewsUnread] : [])].map((why) => `unknown: ${why}`),
  );
  return unread.length > 0 ? EXIT.blind : EXIT.ok;
}

export function unreadFields({ unread, reviewsUnread }: Refreshed): object {
  return { unread: unread.map(({ source, why }) => ({ source, reason: why })), reviews_unread: reviewsUnread };
}

/** A task in the queue that no loop would ever claim is most likely a mistake. */
export function hintIfNobodyReads(readers: readonly Reader[]): Text[] {
  const isRead = readers.some(({ sources }) => sources.some(({ is }) => is === QUEUE));
  return isRead ? [] : [styled('dim', 'No loop has `tasks: queue` yet, so none will claim from here by itself.')];
}

/** Most plans have a few. Past this, the rest is left to --json. */
const MOST_SET_ASIDE_SHOWN = 50;

export function setAsideLines(setAside: readonly SetAside[]): Text[] {
  const shown = setAside.slice(0, MOST_SET_ASIDE_SHOWN);
  const rows = shown.map(({ source, line, title, why }) => [
    styled('yellow', 'set aside'),
    source === 'github' ? `#${line}` : `${oneLine(source)}:${line}`,
    `${oneLine(title, 72)}  (${why})`,
  ]);
  const more = setAside.length - shown.length;
  return [...columns(rows), ...(more > 0 ? [styled('dim', `and ${more} more, which --json lists`)] : [])];
}
