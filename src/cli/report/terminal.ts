import { oneLine } from '../../core/base/text.js';
import { NEED_KINDS, type Need } from '../../views/report/shape.js';
import { columns, styled, type Span, type Text } from '../output.js';
import { isForReview, needLine, type Page } from './page.js';
import type { Cell, Table } from './tables.js';

const MOST_ROWS = 12;
const MOST_NEEDS_OF_A_KIND = 5;
const MOST_DETAIL_LINES = 4;

function markOf({ kind }: Need): Span {
  if (kind === 'merge' || kind === 'review') return styled('cyan', '→');
  if (kind === 'degraded') return styled('magenta', '~');
  if (kind === 'blind' || kind === 'unavailable') return styled('yellow', '?');
  return kind === 'halted' || kind === 'blocked' ? styled('red', '✗') : styled('yellow', '!');
}

/** A bar marks the detail, so that an agent's words cannot pass for a command to type. */
function needLines(need: Need): Text[] {
  const detail = (need.detail ?? '').split('\n').filter((line) => line.trim() !== '');
  const shown = detail.length > MOST_DETAIL_LINES ? [...detail.slice(0, MOST_DETAIL_LINES - 1), '…'] : detail;
  return [
    ['  ', markOf(need), ' ', styled('bold', needLine(need))],
    ...shown.map((line) => ['    ', styled('dim', '│ '), oneLine(line, 240)]),
    ...need.steps.map(({ label, command }) => ['    ', `${label}: `.padEnd(8), styled('cyan', command)]),
  ];
}

const textOf = (cell: Cell): string => (typeof cell === 'string' ? cell : cell.text);

function tableLines({ title, header, obvious, rows }: Table, all: boolean): Text[] {
  const shown = all || rows.length <= MOST_ROWS + 1 ? rows : rows.slice(0, MOST_ROWS);
  const heading = obvious ? [] : [header.map((name) => styled('dim', name === 'note' ? '' : name))];
  const trimmed = [...heading, ...shown].map((row) =>
    row.slice(0, row.findLastIndex((cell) => textOf(cell) !== '') + 1),
  );
  return [
    '',
    styled('bold', title),
    ...columns(trimmed).map((line) => ['  ', ...[line].flat()]),
    ...(shown === rows ? [] : [styled('dim', `  and ${rows.length - shown.length} more: add --all`)]),
  ];
}

/** Forty blocked tasks must not push the one branch to merge off the screen. */
function kindLines(needs: readonly Need[], all: boolean): Text[] {
  const [first, left] = [needs[0], needs.length - MOST_NEEDS_OF_A_KIND];
  if (first === undefined || all || left <= 1) return needs.flatMap(needLines);
  const more = ['  ', markOf(first), ' ', styled('bold', `and ${left} more like these`), ': add --all'];
  return [...needs.slice(0, MOST_NEEDS_OF_A_KIND).flatMap(needLines), more];
}

/** Long lists are cut unless `all`. */
export function reportLines({ title, lead, needs, tables }: Page, all: boolean): Text[] {
  const heading =
    needs.length === 0 ? styled('green', 'Nothing needs you.') : styled('bold', `Needs you (${needs.length})`);
  return [
    styled('bold', title),
    ...lead,
    '',
    heading,
    ...NEED_KINDS.flatMap((kind) =>
      kindLines(
        needs.filter((need) => need.kind === kind),
        all,
      ),
    ),
    ...tables.flatMap((table) => tableLines(table, all)),
    ...(needs.some(isForReview) ? ['', ['Go through the work: ', styled('cyan', 'loopctl review')]] : []),
  ];
}
