// Items with one title are told apart by their headings or their order, so their keys shift as one comes or goes.
import { grouped } from '../review/work.js';
import type { SourceItem } from './listing.js';
import type { Task } from './tasks.js';

/**
 * `before` has a source's tasks by their keys. Gives them by the keys that their items have now, wherever an item with
 * the same title, text and box shows which that is. A task whose key has passed to another gets one that no item has.
 */
export function followNamesakes(before: ReadonlyMap<string, Task>, items: readonly SourceItem[]): Map<string, Task> {
  const keys = new Set(items.map(({ key }) => key));
  const listed = [...before].filter(([, { origin }]) => origin?.listed !== 'gone');
  const shifted = new Set(listed.flatMap(([key, { title }]) => (keys.has(key) ? [] : title)));
  const candidates = grouped(listed, ([, { title, body, origin }]) =>
    shifted.has(title) ? JSON.stringify([title, body, origin?.listed]) : undefined,
  );
  const moves = items.flatMap(({ key, title, body, closed }) => {
    const alike = shifted.has(title) ? candidates.get(JSON.stringify([title, body, closed ?? 'open'])) : undefined;
    const [from, task] = (alike?.length === 1 && alike.pop()) || [];
    return from === undefined || task === undefined || from === key ? [] : [{ from, to: key, task }];
  });

  const result = new Map(before);
  for (const { from } of moves) result.delete(from);
  for (const { to, task } of moves) {
    const displaced = result.get(to);
    if (displaced?.origin) {
      const key = `${to} of ${displaced.id}`;
      result.set(key, { ...displaced, origin: { ...displaced.origin, key } });
    }
    result.set(to, task);
  }
  return result;
}
