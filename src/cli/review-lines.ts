// The review, in a terminal.
import type { Step } from '../core/alerts/alert.js';
import { oneLine, plural } from '../core/base/text.js';
import type { Flag } from '../core/review/flag.js';
import { pullRequestNotes } from '../views/review/pull-request.js';
import {
  unfinishedIn,
  type BlockedItem,
  type MergeView,
  type Review,
  type ReviewFile,
  type ReviewItem,
  type WorkElsewhere,
} from '../views/review/shape.js';
import { describeCost } from '../views/spent.js';
import { columns, styled, type Span, type Text } from './output.js';

const MOST_SUMMARY_LINES = 8;
const MOST_FILES = 8;
const CHECK_MARKS = {
  pass: styled('green', '✓'),
  fail: styled('red', '✗'),
  unknown: styled('yellow', '?'),
  degraded: styled('magenta', '~'),
};

const indented = (lines: readonly Text[]): Text[] => lines.map((line) => ['  ', ...[line].flat()]);

function cut(lines: readonly Text[], most: number, noun: string): Text[] {
  if (lines.length <= most + 1) return [...lines];
  return [...lines.slice(0, most), styled('dim', `and ${plural(lines.length - most, `more ${noun}`)}: add --all`)];
}

/** A bar marks them, so that an agent's words cannot pass for a command to type. */
function quoted(words: string | null, all: boolean): Text[] {
  const lines = (words ?? '').split('\n').filter((line) => line.trim() !== '');
  return cut(
    lines.map((line) => [styled('dim', '│ '), line]),
    all ? Infinity : MOST_SUMMARY_LINES,
    'line',
  );
}

function flagLines(flags: readonly Flag[]): Text[] {
  return flags.flatMap(({ kind, detail }) =>
    detail.split('\n').map((line, index) => [styled('yellow', index === 0 ? `⚑ ${kind}: ` : '    '), line]),
  );
}

function stepLines(steps: readonly Step[]): Text[] {
  return steps.map(({ label, command }) => [`${label}: `.padEnd(11), styled('cyan', command)]);
}

export function fileCells({
  path,
  status,
  from,
  added,
  removed,
}: ReviewFile): [status: string, name: string, lines: Span] {
  const name = oneLine(from === null ? path : `${from} → ${path}`, 1000);
  return [status, name, styled('dim', added === null ? 'binary' : `+${added} -${removed}`)];
}

const blockedMark = ({ asks }: BlockedItem): Span => (asks ? styled('yellow', '? ') : styled('red', '✗ '));

function reasonLines({ asks, reason }: BlockedItem, all: boolean): Text[] {
  return [styled('yellow', asks ? 'It asks:' : 'It is blocked:'), ...quoted(reason, all)];
}

/** `blocked` is given for a task that is blocked after some of its work was accepted. */
function itemLines(item: ReviewItem, blocked: BlockedItem | undefined, all: boolean): Text[] {
  const { ticks, flags, checks } = item;
  const notes = pullRequestNotes(item.pull_request_status);
  const facts = [
    item.loop,
    item.task,
    item.state !== 'done' &&
      {
        review: 'in review',
        doing: 'unfinished',
        todo: 'to be worked on again',
        blocked: 'unfinished',
        dropped: 'dropped',
      }[item.state],
    `${ticks.length === 1 ? 'tick' : 'ticks'} ${ticks.join(', ')}`,
    item.agents.join(', '),
    item.spent.cost_usd === null && item.agents.length === 0 ? null : describeCost(item.spent),
    item.pull_request,
  ];
  const title = oneLine(item.title, 120);
  return [
    [
      flags.length + notes.length > 0 ? styled('yellow', '⚑ ') : blocked ? blockedMark(blocked) : styled('green', '● '),
      styled('bold', title),
    ],
    ...indented([
      styled('dim', facts.filter(Boolean).join(' · ')),
      ...flagLines(flags),
      ...notes.map((note) => styled('yellow', `! ${note}`)),
      ...item.feedback.map(({ text }) => [styled('cyan', 'You said: '), oneLine(text, all ? text.length : 200)]),
      ...quoted(item.summary, all),
      ...cut(columns(item.files.map(fileCells)), all ? Infinity : MOST_FILES, 'file'),
      checks.length === 0
        ? styled('dim', 'no check on record')
        : checks.flatMap(({ name, verdict }, index) => [index > 0 ? '  ' : '', CHECK_MARKS[verdict], ` ${name}`]),
      ...(blocked ? reasonLines(blocked, all) : []),
      ...stepLines([...item.steps, ...(blocked?.steps.slice(-1) ?? [])]),
    ]),
  ];
}

function blockedLines(item: BlockedItem, all: boolean): Text[] {
  const { loop, task, title, flags, steps } = item;
  return [
    [blockedMark(item), styled('bold', oneLine(title, 120))],
    ...indented([
      styled('dim', `${loop} · ${task}`),
      ...flagLines(flags),
      ...reasonLines(item, all),
      ...stepLines(steps),
    ]),
  ];
}

function mergeLines(
  { loop, branch, into, clean, conflicts, reason, command }: MergeView,
  items: readonly ReviewItem[],
  all: boolean,
): Text[] {
  const verdict = clean
    ? [styled('green', 'merges cleanly'), ` into ${into}`]
    : [clean === null ? styled('yellow', 'may not merge') : styled('red', 'does not merge cleanly'), `: ${reason}`];
  return [
    [`${branch} `, ...verdict],
    ...indented([
      ...cut(
        conflicts.map((path) => oneLine(path, 300)),
        all ? Infinity : MOST_FILES,
        'file',
      ),
      ...unfinishedIn(items, loop).map((title) => styled('yellow', `It has unfinished work: ${oneLine(title, 60)}`)),
      ...stepLines([{ label: 'Merge', command }]),
    ]),
  ];
}

function elsewhereLines({ loop, machine, commits, blocked, in_review: inReview, command }: WorkElsewhere): Text[] {
  const parts = [
    commits > 0 && `${plural(commits, 'commit')} to merge`,
    blocked.length > 0 && `${plural(blocked.length, 'task')} blocked`,
    inReview.length > 0 && `${plural(inReview.length, 'task')} in review`,
  ].filter(Boolean);
  return [
    `On the machine ${machine}, as last heard, ${loop} has ${parts.join(', ')}.`,
    ...indented(stepLines([{ label: 'Look', command }])),
  ];
}

function headline({ items, blocked, unread, elsewhere = [] }: Review): Text {
  const tasks = items.filter(({ task }) => task !== null).length;
  const flagged = items.filter(({ flags }) => flags.length > 0).length;
  const work = [
    tasks > 0 && plural(tasks, 'task'),
    items.length > tasks && plural(items.length - tasks, 'tick'),
  ].filter(Boolean);
  const parts = [
    items.length > 0 && `${work.join(' and ')} to review${flagged > 0 ? `, ${flagged} flagged` : ''}`,
    blocked.length > 0 && `${plural(blocked.length, 'task')} blocked`,
  ].filter(Boolean);
  if (parts.length > 0) return styled('bold', `${parts.join('; ')}.`);
  if (unread.length > 0) return 'Nothing to review in what could be read.';
  return elsewhere.length > 0 ? 'Nothing to review on this machine.' : 'Nothing waits for review.';
}

const isSame = (item: ReviewItem, blocked: BlockedItem): boolean =>
  item.task === blocked.task && item.loop === blocked.loop;

/** The count comes last, since the end is what stays on the screen. */
export function reviewLines(review: Review, all: boolean): Text[] {
  const { items, blocked, merges, in_place: inPlace, unread, github_unread: githubUnread } = review;
  const flagged = items
    .filter(({ flags }) => flags.length > 0)
    .map(({ title, flags }) => [
      styled('yellow', '⚑ '),
      `${oneLine(title, 60)}: ${flags.map(({ kind }) => kind).join(', ')}`,
    ]);
  return [
    ...items.flatMap((item) => [
      ...itemLines(
        item,
        blocked.find((other) => isSame(item, other)),
        all,
      ),
      '',
    ]),
    ...blocked
      .filter((item) => !items.some((other) => isSame(other, item)))
      .flatMap((item) => [...blockedLines(item, all), '']),
    headline(review),
    ...(items.length === 0 ? inPlace : []).map(
      (name) =>
        `${name} works in place, so its work is in your own files and is not listed. Look: loopctl diff ${name}`,
    ),
    ...(items.length > 3 ? indented(cut(flagged, all ? Infinity : MOST_FILES, 'flagged one')) : []),
    ...(items.some(({ task }) => task !== null) ? [styled('dim', 'To give a task up, send it back with --drop.')] : []),
    ...merges.flatMap((merge) => mergeLines(merge, items, all)),
    ...(review.elsewhere ?? []).flatMap(elsewhereLines),
    ...unread.map(({ loop, reason }) =>
      styled('yellow', `? ${loop ?? 'The list of tasks'} could not be read: ${reason}`),
    ),
    ...(githubUnread === null ? [] : [styled('yellow', `? Pull requests are as last seen: ${githubUnread}`)]),
  ];
}
