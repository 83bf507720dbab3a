// Tells the tick-offs in the versions of one task file from its other edits. Each function throws if one cannot be read.
import type { FileSource } from '../core/loop/config.js';
import type { SourceItem } from '../core/tasks/listing.js';
import { laterKeys } from '../core/tasks/namesakes.js';
import type { Sides } from '../git/merge-file.js';
import { applyEdits } from './edits.js';
import type { Entry } from './entry.js';
import { replacedLines, withLinesReplaced } from './lines.js';
import { savedFile } from './saved.js';
import { closingsBetween, entriesOf, tickOff, withOnlyOwnTick } from './tick-off.js';

const entriesIn = (source: FileSource, bytes: Buffer): readonly Entry[] => entriesOf(source, savedFile(bytes));

function ticked(source: FileSource, bytes: Buffer, keys: readonly string[]): Buffer {
  return tickOff(source, savedFile(bytes), new Set(keys)).saved.get('') as Buffer;
}

/** `after` less what has been ticked off since `before`. A tick that cannot be told from the other edits stays. */
export function withoutTicks(source: FileSource, before: Buffer, after: Buffer): Buffer {
  const { closed } = closingsBetween(source, savedFile(before), savedFile(after));
  const onlyTicked = ticked(source, before, [...closed.keys()]);
  if (onlyTicked.equals(after)) return before;
  const reopened = withOnlyOwnTick(source, savedFile(before), savedFile(after), null).get('') as Buffer;
  // Not every format can open an item again by itself.
  return reopened.equals(before) ? withLinesReplaced(after, replacedLines(onlyTicked, before) ?? []) : reopened;
}

/** The same for a tick that finished the item `key`. A note on that item counts as part of its tick-off. */
export function withoutTickOff(source: FileSource, before: Buffer, after: Buffer, key: string): Buffer {
  const plain = ticked(source, before, [key]);
  if (plain.equals(after)) return before;
  const [was, now] = [entriesIn(source, plain), entriesIn(source, after)];
  const isSame = ({ item }: Entry, index: number): boolean =>
    item.key === key || JSON.stringify(item) === JSON.stringify(now[index]?.item);
  const isOpen = now.some(({ item }) => item.key === key && item.closed === null);
  return !isOpen && was.length === now.length && was.every(isSame) ? before : withoutTicks(source, before, after);
}

/**
 * Ticks off in all three versions what either side has ticked off or opened again, so that only their other edits are
 * left to merge. `finish` then opens those again in the result.
 */
export function withSameTicks(
  source: FileSource,
  { base, ours, theirs }: Sides<Buffer>,
): Sides<Buffer> & { finish: (merged: Buffer) => Buffer } {
  const itemsOf = (entries: readonly Entry[]): SourceItem[] => entries.map(({ item }) => item);
  const before = itemsOf(entriesIn(source, base));
  /** A version's entries by the keys that they have in `base`, which a side may have numbered otherwise. */
  const byBaseKey = (bytes: Buffer): Map<string, Entry | undefined> => {
    const entries = entriesIn(source, bytes);
    const byKey = new Map(entries.map((entry) => [entry.item.key, entry]));
    return new Map([...laterKeys(before, itemsOf(entries))].map(([was, is]) => [was, byKey.get(is)]));
  };
  const sides = [byBaseKey(ours), byBaseKey(theirs)] as const;
  const keysThat = (was: SourceItem['closed'], is: (entry: Entry) => boolean): string[] =>
    before.flatMap(({ key, closed }) =>
      closed === was && sides.flatMap((side) => side.get(key) ?? []).some(is) ? key : [],
    );
  const opened = keysThat('done', ({ item, reopen }) => item.closed === null && reopen !== undefined);
  const keys = [...keysThat(null, ({ item }) => item.closed === 'done'), ...opened];
  const keysIn = (side: (typeof sides)[number]): string[] => keys.flatMap((key) => side.get(key)?.item.key ?? []);
  return {
    base: ticked(source, base, keys),
    ours: ticked(source, ours, keysIn(sides[0])),
    theirs: ticked(source, theirs, keysIn(sides[1])),
    finish(merged) {
      const entries = byBaseKey(merged);
      return applyEdits(
        merged,
        opened.flatMap((key) => entries.get(key)?.reopen?.() ?? []),
      );
    },
  };
}

/** For a file in a folder of tasks: whether nothing but its status has changed. */
export function isStatusChange(before: Buffer, after: Buffer): boolean {
  return replacedLines(before, after)?.every(([was]) => was.startsWith('status:')) === true;
}

/** Merges such a file, if one side has changed only its status and the other has not changed that otherwise. */
export function withStatusMerged({ base, ours, theirs }: Sides<Buffer>): Buffer | null {
  const [ticks, edited] = isStatusChange(base, ours) ? [ours, theirs] : [theirs, ours];
  const replaced = isStatusChange(base, ticks) ? replacedLines(base, ticks) : null;
  const merged = replaced && withLinesReplaced(edited, replaced);
  return merged && replaced.every(([, is]) => merged.includes(`\n${is}\n`, 0, 'latin1')) ? merged : null;
}
