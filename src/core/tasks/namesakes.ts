// Items with one name are told apart by their headings, numbers or order, so their keys shift as the file is edited.
import { grouped } from '../review/work.js';
import type { SourceItem } from './listing.js';
import type { Task } from './tasks.js';

/** An item, as it is now or as it was when its task was last read. */
interface Seen {
  readonly key: string;
  readonly name: string;
  readonly title: string;
  readonly body: string;
  readonly isClosed: boolean;
  /** Also if only the queue knows it. */
  readonly isDone: boolean;
}

/** `above` and `below` name the nearest items that have another name. */
interface Placed extends Seen {
  readonly text: string;
  readonly above: string | null;
  readonly below: string | null;
}

interface Rule {
  readonly was: (seen: Seen) => boolean;
  readonly is: (seen: Seen) => boolean;
}

const STILL_CLOSED: Rule = { was: ({ isClosed }) => isClosed, is: ({ isClosed }) => isClosed };
const TICKED_OFF: Rule = { was: ({ isDone }) => isDone, is: ({ isClosed }) => isClosed };
const WAS_OPEN: Rule = { was: ({ isClosed }) => !isClosed, is: () => true };

type Neighbours = readonly ('above' | 'below')[];
const BOTH: Neighbours = ['above', 'below'];
const FEWER: readonly Neighbours[] = [['above'], ['below'], []];

/** The surest first. A finished task looks among the ticked items first, lest it take an open one that is new. */
const PASSES: readonly (readonly [Rule, Neighbours])[] = [
  ...[STILL_CLOSED, WAS_OPEN, TICKED_OFF].map((rule) => [rule, BOTH] as const),
  ...[STILL_CLOSED, TICKED_OFF, WAS_OPEN].flatMap((rule) => FEWER.map((sides) => [rule, sides] as const)),
];

/** Its body, less what changes by itself: its steps' marks, its line and, in a numbered plan, every number. */
function textOf({ name, title, body }: Seen): string {
  return body.replace(/\[.?\]/g, '').replace(name === title ? /^Line \d+ /m : /\d+/g, '');
}

function placed(all: readonly Seen[], names: ReadonlySet<string>): Set<Placed> {
  const result = new Set<Placed>();
  for (let from = 0, to = 0; from < all.length; from = to) {
    const { name } = all[from] as Seen;
    while (all[to]?.name === name) to++;
    if (!names.has(name)) continue;
    const [above, below] = [all[from - 1]?.name ?? null, all[to]?.name ?? null];
    for (const seen of all.slice(from, to)) result.add({ ...seen, text: textOf(seen), above, below });
  }
  return result;
}

/** Old keys with new ones. Items that look alike are paired in their order, if there are as many as there were. */
function pairs(were: readonly Seen[], are: readonly Seen[]): { from: string; to: string }[] {
  const firstKeys = new Map<string, string>();
  const names = new Set<string>();
  for (const { name, key } of [...were, ...are]) {
    if (!firstKeys.has(name)) firstKeys.set(name, key);
    else if (firstKeys.get(name) !== key) names.add(name);
  }
  const [old, now] = [placed(were, names), placed(are, names)];
  return PASSES.flatMap(([{ was, is }, sides]) => {
    const looksOf = (each: Placed): string => JSON.stringify([each.name, each.text, sides.map((side) => each[side])]);
    const candidates = grouped([...old].filter(was), looksOf);
    return [...grouped([...now].filter(is), looksOf)].flatMap(([looks, items]) => {
      const alike = candidates.get(looks);
      if (alike?.length !== items.length) return [];
      return items.map((item, index) => {
        const partner = alike[index] as Placed;
        old.delete(partner);
        now.delete(item);
        return { from: partner.key, to: item.key };
      });
    });
  });
}

/** Items without a name have ids of their own. */
function seenIn(items: readonly SourceItem[]): Seen[] {
  return items.flatMap(({ key, name, title, body, closed }) =>
    name === undefined ? [] : { key, name, title, body, isClosed: closed !== null, isDone: closed === 'done' },
  );
}

/** For two versions of a file: the later key of each item that both have, by its earlier key. */
export function laterKeys(earlier: readonly SourceItem[], later: readonly SourceItem[]): Map<string, string> {
  const result = new Map(pairs(seenIn(earlier), seenIn(later)).map(({ from, to }) => [from, to]));
  const taken = new Set(result.values());
  const free = new Set(later.flatMap(({ key }) => (taken.has(key) ? [] : key)));
  for (const { key } of earlier) if (!result.has(key) && free.has(key)) result.set(key, key);
  return result;
}

/**
 * `before` has a source's tasks by their keys. Gives them by the keys that their items have now, wherever an item's
 * text, box and neighbours show which that is. A task whose key has passed to another gets one that no item has.
 */
export function followNamesakes(before: ReadonlyMap<string, Task>, items: readonly SourceItem[]): Map<string, Task> {
  const were = [...before]
    .filter(([, { origin }]) => origin?.listed !== 'gone')
    .sort(([, one], [, other]) => one.order - other.order)
    .map(([key, { title, body, origin, state }]) => {
      const isClosed = origin?.listed === 'done' || origin?.listed === 'dropped';
      return { key, name: origin?.name ?? title, title, body, isClosed, isDone: state === 'done' };
    });
  const moves = pairs(were, seenIn(items)).filter(({ from, to }) => from !== to);

  const result = new Map(before);
  for (const { from } of moves) result.delete(from);
  for (const { from, to } of moves) {
    const displaced = result.get(to);
    if (displaced?.origin) {
      const key = `${to} of ${displaced.id}`;
      result.set(key, { ...displaced, origin: { ...displaced.origin, key } });
    }
    result.set(to, before.get(from) as Task);
  }
  return result;
}
