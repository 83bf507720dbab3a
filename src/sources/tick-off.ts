// Ticking tasks off in their file, and making sense of what an agent did to it.
import { posix } from 'node:path';
import { attempt } from '../core/base/reading.js';
import { SECOND } from '../core/base/time.js';
import type { FileSource } from '../core/loop/config.js';
import { tickedWithNotes } from '../core/tasks/noted.js';
import { applyEdits } from './edits.js';
import { groupBy, type Edit, type Entry } from './entry.js';
import { contentsOf } from './file.js';
import { replacedLines, withLinesReplaced } from './lines.js';
import { changesBetween, digestOf, savedFile, type Saved } from './saved.js';

/** After its agent, a tick asks several times about the same few versions of a file. A daemon must not keep them. */
const recent = new Map<string, readonly Entry[]>();
const KEPT_MS = 10 * SECOND;
const MOST_KEPT = 4;

/** Throws a Problem if the source cannot be read. */
export function entriesOf(source: FileSource, saved: Saved): readonly Entry[] {
  const key = digestOf(source, saved);
  const kept = recent.get(key);
  if (kept !== undefined) return kept;
  const { entries } = contentsOf(source, saved);
  if (recent.size >= MOST_KEPT) recent.delete(recent.keys().next().value as string);
  recent.set(key, entries);
  forgetLater(key);
  return entries;
}

function forgetLater(key: string): void {
  setTimeout(() => recent.delete(key), KEPT_MS).unref();
}

/** Changes no other byte. Passes over a key that the source no longer has, and an item that a person dropped. */
export function tickOff(
  source: FileSource,
  saved: Saved,
  keys: ReadonlySet<string>,
): { saved: Saved; ticked: string[] } {
  const edits = ticksOf(entriesOf(source, saved), keys);
  return { saved: edited(saved, edits), ticked: [...edits.keys()].map(({ item }) => item.key) };
}

function ticksOf(entries: readonly Entry[], keys: ReadonlySet<string>): Map<Entry, readonly Edit[]> {
  const wanted = entries.filter(({ item }) => keys.has(item.key) && item.closed !== 'dropped');
  return new Map(wanted.map((entry) => [entry, entry.tick(keys)] as const).filter(([, edits]) => edits.length > 0));
}

function edited(saved: Saved, edits: ReadonlyMap<Entry, readonly Edit[]>): Saved {
  const result = new Map(saved);
  const nameOf = ({ document }: Entry): string => (saved.has('') ? '' : posix.basename(document.path));
  for (const [name, entries] of groupBy(edits.keys(), nameOf)) {
    const all = entries.flatMap((entry) => edits.get(entry) ?? []);
    result.set(name, applyEdits(saved.get(name) as Buffer, all));
  }
  return result;
}

/** What became of the items that were unfinished, each by the key that it had. */
export interface Closings {
  /** With its entry as it now is. One that was ticked with a note after its title has a new key. */
  readonly closed: ReadonlyMap<string, Entry>;
  /** Deleted, reworded or newly set aside; all of them, if the source can no longer be read. */
  readonly gone: readonly string[];
}

interface Compared extends Closings {
  readonly was: readonly Entry[];
  readonly now: readonly Entry[] | null;
}

function entriesIn(source: FileSource, saved: Saved | null): readonly Entry[] | null {
  const entries = saved && attempt(() => entriesOf(source, saved));
  return entries?.known ? entries.value : null;
}

function compare(source: FileSource, before: Saved | null, after: Saved | null): Compared {
  const [was, now] = [entriesIn(source, before) ?? [], entriesIn(source, after)];
  const byKey = new Map(now?.map((entry) => [entry.item.key, entry]));
  const missing = was.flatMap(({ item }, order) => (item.closed || byKey.has(item.key) ? [] : [{ ...item, order }]));
  const oldKeys = new Set(was.map(({ item }) => item.key));
  const items = (now ?? []).map(({ item }) => item);
  for (const [key, old] of tickedWithNotes(missing, items, oldKeys)) byKey.set(old.key, byKey.get(key) as Entry);

  const [closed, gone] = [new Map<string, Entry>(), [] as string[]];
  for (const { item, aside } of was) {
    if (item.closed !== null) continue;
    const entry = byKey.get(item.key);
    if (entry?.item.closed) closed.set(item.key, entry);
    else if (entry === undefined || (entry.aside !== null && aside === null)) gone.push(item.key);
  }
  return { was, now, closed, gone };
}

export function closingsBetween(source: FileSource, before: Saved | null, after: Saved | null): Closings {
  return changesBetween(before, after).length === 0 ? { closed: new Map(), gone: [] } : compare(source, before, after);
}

/**
 * The source as an agent left it, with nothing closed but the task `own`, if that is given. An item that is gone would
 * be closed by the merge, so an edit that lost one, or whose ticks cannot be taken out singly, is undone whole.
 */
export function withOnlyOwnTick(source: FileSource, before: Saved, after: Saved | null, own: string | null): Saved {
  const tickedBefore = (entries: readonly Entry[]): Saved =>
    edited(before, ticksOf(entries, new Set(own === null ? [] : [own])));
  if (changesBetween(before, after).length === 0)
    return own === null ? before : tickedBefore(entriesIn(source, before) ?? []);

  const { was, now, closed, gone } = compare(source, before, after);
  const others = [...closed].filter(([key]) => key !== own);
  const canReopen = others.every(([key, { item, reopen }]) => reopen && item.key === key && item.closed === 'done');
  const wereAside = was.some(({ item, aside }) => aside !== null && closed.has(item.key));
  if (after === null || now === null || !canReopen || wereAside || gone.some((key) => key !== own))
    return tickedBefore(was);

  const edits = ticksOf(now, new Set(own === null ? [] : [closed.get(own)?.item.key ?? own]));
  for (const [, entry] of others) edits.set(entry, entry.reopen ? [entry.reopen()] : []);
  const tidied = edited(after, edits);
  return own !== null && gone.includes(own) && hasOtherMembers(own, was, now)
    ? withSameLines(tidied, before, tickedBefore(was))
    : tidied;
}

/** A phase that is one task has a new key and a new name once its agent adds an item, but the title that it had. */
function hasOtherMembers(own: string, was: readonly Entry[], now: readonly Entry[]): boolean {
  const { title, name } = (was.find(({ item }) => item.key === own) as Entry).item;
  const names = new Set(was.map(({ item }) => item.name));
  return name !== undefined && now.some(({ item }) => item.title === title && !names.has(item.name));
}

/** Makes in `saved` the change from `from` to `to`. Each is one file. */
function withSameLines(saved: Saved, from: Saved, to: Saved): Saved {
  const bytesOf = (file: Saved): Buffer => file.get('') as Buffer;
  return savedFile(withLinesReplaced(bytesOf(saved), replacedLines(bytesOf(from), bytesOf(to)) ?? []));
}
