// What a source's listing does to the queue. The source owns a task's text; the queue owns its state.
import { describeCycle, findCycle } from './dependencies.js';
import type { SourceItem } from './listing.js';
import { followNamesakes } from './namesakes.js';
import { tickedWithNotes } from './noted.js';
import type { SeenPullRequest } from '../review/pull-request.js';
import type { Queue } from './queue.js';
import { blind, known, type Reading } from '../base/reading.js';
import { isFinished, moved, newTask, QUEUE, showSource, type Origin, type Task, type TaskText } from './tasks.js';
import { formatDuration, iso, MINUTE, type Instant } from '../base/time.js';

export interface SourceSync {
  /** With `queue`, this is an import: it goes to the end of the queue, and what the file lacks is not dropped. */
  readonly source: string;
  readonly file: string | null;
  readonly items: readonly SourceItem[];
  /** A tick may be changing the file: new items are taken, and nothing else. */
  readonly onlyNew: boolean;
  /**
   * For a file of which other clones have their own copies: `itemDigests` of this clone's last reading, or null if
   * this is its first. Any copy may lag behind, so only what has changed in this one counts.
   */
  readonly lastRead?: Readonly<Record<string, string>> | null;
  /** Any stable hash, in hex. */
  readonly digest: (text: string) => string;
}

const GONE = 'no longer in its source';
const ID_DIGITS = 4;

/** The tasks that are new or changed. Unknown if the items wait for each other in a cycle. */
export function takeIn(queue: Queue, now: Instant, sync: SourceSync): Reading<Task[]> {
  const { source, file, onlyNew, lastRead } = sync;
  const cycle = findCycle(new Map(sync.items.map((item) => [item.key, item.closed ? [] : item.after])));
  if (cycle !== null) {
    const labels = new Map(sync.items.map(({ key, label }) => [key, label]));
    return blind(`${file ?? showSource(source)}: ${describeCycle(cycle.map((key) => labels.get(key) ?? key))}`);
  }
  const stored = new Map<string, Task>();
  for (const task of queue.all()) {
    if (task.source === source && task.origin?.file === file) stored.set(task.origin.key, task);
  }
  const items = file === null ? sync.items : withoutNotes(sync.items, stored);
  const isOnlyCopy = file !== null && source !== QUEUE && lastRead === undefined;
  const followed = isOnlyCopy ? followNamesakes(stored, items) : stored;
  // An item whose key has shifted is not new, and no key is free until the task that has it is written again.
  const before = onlyNew ? new Map([...followed, ...stored]) : followed;
  const ids = assignIds(queue, before, { ...sync, items });

  const changed: Task[] = [];
  for (const [index, item] of items.entries()) {
    const { key, label, title, name = title, body, severity, hard, priority, scope } = item;
    const old = before.get(key);
    before.delete(key);
    const listed = item.closed ?? 'open';
    const text: TaskText = {
      title,
      body,
      source,
      origin: { file, key, label, listed, ...(name !== title && { name }) },
      order: source === QUEUE ? (old?.order ?? queue.size + index) : index,
      severity,
      hard,
      priority,
      after: item.after.map((other) => ids.get(other) ?? other),
      scope,
    };
    if (old === undefined) changed.push(followListing(newTask(ids.get(key) as string, text, now), 'open', listed, now));
    else if (onlyNew || !differs(old, text)) continue;
    else if (isNews(old, item, sync)) changed.push(followListing({ ...old, ...text }, old.origin?.listed, listed, now));
    else if (lastRead && old.order !== text.order) changed.push({ ...old, order: text.order });
  }
  if (source === QUEUE || onlyNew) return known(changed);
  for (const task of before.values()) {
    // One that is gone already is written again only if it has lost its key to a namesake.
    if (task.origin === null || (task.origin.listed === 'gone' && stored.has(task.origin.key))) continue;
    if (lastRead !== undefined && !Object.hasOwn(lastRead ?? {}, task.origin.key)) continue;
    changed.push(
      followListing({ ...task, origin: { ...task.origin, listed: 'gone' } }, task.origin.listed, 'gone', now),
    );
  }
  return known(changed);
}

/** An item that was ticked off with a note after its title is still the task that it was. */
function withoutNotes(items: readonly SourceItem[], before: ReadonlyMap<string, Task>): readonly SourceItem[] {
  const keys = new Set(items.map(({ key }) => key));
  const missing = [...before.values()].filter(
    ({ origin }) => origin && origin.listed !== 'gone' && !keys.has(origin.key),
  );
  const noted = tickedWithNotes(missing, items, before);
  if (noted.size === 0) return items;
  const keyOf = (key: string): string => noted.get(key)?.origin?.key ?? key;
  return items.map((item) => {
    const { title, origin } = noted.get(item.key) ?? { title: item.title, origin: null };
    const name = origin && item.name !== undefined ? (origin.name ?? title) : item.name;
    return {
      ...item,
      key: keyOf(item.key),
      label: origin?.label ?? item.label,
      title,
      name,
      after: item.after.map(keyOf),
    };
  });
}

export function itemDigests(items: readonly SourceItem[], digest: SourceSync['digest']): Record<string, string> {
  return Object.fromEntries(items.map((item) => [item.key, digestOf(item, digest)]));
}

/** Digests are stored, and a name says nothing that the title does not. */
function digestOf(item: SourceItem, digest: SourceSync['digest']): string {
  return digest(JSON.stringify({ ...item, name: undefined }));
}

/** Whether an item that differs from its task is the later word. A first reading can only be sure of a closing. */
function isNews(task: Task, item: SourceItem, { lastRead, digest }: SourceSync): boolean {
  if (lastRead === undefined) return true;
  if (lastRead === null) return item.closed !== null && task.origin?.listed === 'open';
  return lastRead[item.key] !== digestOf(item, digest);
}

/** An id is the item's label and a few digits that tell it from any other with that label, in whatever source. */
function assignIds(queue: Queue, before: ReadonlyMap<string, Task>, sync: SourceSync): Map<string, string> {
  const ids = new Map([...before].map(([key, { id }]) => [key, id]));
  const taken = new Set<string>();
  for (const { key, label } of sync.items) {
    if (ids.has(key)) continue;
    const word = label.replace(/[^\p{L}\p{N}_.-]+/gu, '-').replace(/^[-.]+|[-.]+$/g, '') || 'task';
    for (let tries = 0; !ids.has(key); tries++) {
      const digits = sync.digest(`${tries}\n${sync.source}\n${sync.file}\n${key}`);
      const id = `${word}-${digits.slice(0, ID_DIGITS + tries)}`;
      if (taken.has(id) || queue.get(id) !== undefined) continue;
      taken.add(id);
      ids.set(key, id);
    }
  }
  return ids;
}

function differs(task: Task, text: TaskText): boolean {
  return (Object.keys(text) as (keyof TaskText)[]).some(
    (field) => task[field] !== text[field] && fingerprint(task[field]) !== fingerprint(text[field]),
  );
}

/** The same whatever order a store gives an object's keys back in. */
function fingerprint(value: TaskText[keyof TaskText]): string {
  return JSON.stringify(value, ['file', 'key', 'label', 'name', 'listed']);
}

/** Acts on a change in what the source says of a task. */
function followListing(task: Task, was: Origin['listed'] | undefined, says: Origin['listed'], now: Instant): Task {
  if (was === says || was === 'shielded') return task;
  // An item that was cut and pasted, or missing from a branch for a while, was never finished.
  const wasMissing = task.state === 'dropped' && task.why === GONE;
  if (isFinished(task) && !wasMissing) return task;
  if (says === 'open') return wasMissing ? moved(task, 'todo', null, now) : task;
  if (says === 'done' || says === 'dropped') return moved(task, says, 'closed in its source', now);
  // An issue disappears when its pull request is merged: the pull request has the last word.
  return task.state === 'review' || task.seen?.state === 'open' ? task : moved(task, 'dropped', GONE, now);
}

/** Clocks differ a little, and a listing may be stamped after the question was asked. */
const CLOCK_SLACK_MS = MINUTE;

/** null if a listing of that age can be believed. */
export function whyStale(generatedAt: Instant | null, now: Instant, maxAgeMs: number): string | null {
  if (generatedAt === null) return null;
  const stamped = `its generated_at, ${iso(generatedAt)},`;
  if (generatedAt > now + CLOCK_SLACK_MS) return `${stamped} is in the future: check the clock of what writes it`;
  if (now - generatedAt <= maxAgeMs) return null;
  return `${stamped} is too old (queue_max_age_minutes allows ${formatDuration(maxAgeMs)}): generate it again`;
}

/** What has become of the tasks that have pull requests, given how those were seen, by their addresses. */
export function afterReviews(queue: Queue, now: Instant, sights: ReadonlyMap<string, SeenPullRequest>): Task[] {
  return queue.withPullRequest().flatMap((before) => {
    const sight = sights.get(before.pullRequest as string);
    if (sight === undefined) return [];
    const task = { ...before, seen: sight.state === 'open' ? { ...before.seen, ...sight } : sight };
    // A task that a person has opened again may still name the pull request that ended it.
    const waited = before.state === 'review' || before.seen?.state === 'open';
    if (waited && sight.state === 'merged') return moved(task, 'done', 'its pull request was merged', now);
    if (waited && sight.state === 'closed')
      return moved(task, 'blocked', 'its pull request was closed without merging', now);
    return isSameAsSeen(before.seen, task.seen) ? [] : task;
  });
}

function isSameAsSeen(one: SeenPullRequest | undefined, other: SeenPullRequest): boolean {
  const fields = ['state', 'standing', 'failedChecks', 'changesRequested', 'conflicts'];
  return JSON.stringify(one, fields) === JSON.stringify(other, fields);
}
