// `task import` and `task sync`: from a file into the queue, and back.
import { realpathSync } from 'node:fs';
import { isAbsolute, join, relative, resolve, sep } from 'node:path';
import type { FileSource } from '../core/loop/config.js';
import { MOST_SOURCE_BYTES, type SetAside } from '../core/tasks/listing.js';
import { insist, Problem } from '../core/base/problem.js';
import { attempt, attemptAsync } from '../core/base/reading.js';
import { takeIn } from '../core/tasks/task-sync.js';
import { QUEUE, sourceName } from '../core/tasks/tasks.js';
import { checksum } from '../disk/hash.js';
import { readBounded } from '../disk/read.js';
import { replaceFile } from '../disk/replace.js';
import type { Connection } from '../fleet/connection.js';
import { listReaders, type Unread } from '../fleet/sync-sources.js';
import { refreshQueue, type Refreshed } from '../fleet/refresh.js';
import { insideTick } from '../loop/inside.js';
import type { Project } from '../project/project.js';
import { contentsOf, listingOf } from '../sources/file.js';
import { changesBetween, readSaved } from '../sources/saved.js';
import { tickOff } from '../sources/tick-off.js';
import { changeQueue, request } from './task.js';
import { withdrawTickOffs } from './withdraw-tick-offs.js';

export interface Imported {
  readonly file: string;
  readonly items: number;
  /** By id. */
  readonly added: readonly string[];
  readonly updated: readonly string[];
  readonly setAside: readonly SetAside[];
  readonly note: string | null;
}

export async function importTasks(project: Project, given: string): Promise<Imported> {
  const path = resolve(project.host.cwd, given);
  const saved = readSaved(path);
  if (saved === null) throw new Problem('usage', `there is no file ${path}`);
  // However its path is spelt, it is the same file.
  const file = relative(project.root, realpathSync.native(path)).replaceAll(sep, '/');
  const listing = attempt(() => listingOf(contentsOf({ is: 'file', path: given }, saved)));
  if (!listing.known) throw new Problem('config', `nothing was imported: ${listing.why}`);
  const { items, setAside, note } = listing.value;
  return changeQueue(project, (connection) =>
    request(connection, (fleet, now) => {
      const taken = takeIn(fleet.tasks, now, { source: QUEUE, file, items, onlyNew: false, digest: checksum });
      if (!taken.known) throw new Problem('config', `nothing was imported: ${taken.why}`);
      const ids = taken.value.map(({ id }) => id);
      const added = ids.filter((id) => fleet.tasks.get(id) === undefined);
      const updated = ids.filter((id) => fleet.tasks.get(id) !== undefined);
      return { change: { tasks: taken.value }, result: { file, items: items.length, added, updated, setAside, note } };
    }),
  );
}

export interface Synced extends Refreshed {
  readonly files: readonly { readonly file: string; readonly ticked: readonly string[] }[];
  /** The loops whose branches have had their tick-offs taken back. */
  readonly withdrawn: readonly string[];
}

/** Reads every source, then ticks off in the project folder's files each task that is done. */
export function syncTasks(project: Project): Promise<Synced> {
  return changeQueue(project, async (connection) => {
    const refreshed = insist(await refreshQueue(connection, 'everything'));
    const named = listReaders(project).readers.flatMap(({ sources }) =>
      sources.filter((source) => source.is === 'file'),
    );
    const doneIn = new Map<string, { source: FileSource; ids: Map<string, string> }>();
    for (const { id, state, source: name, origin, lastOwner } of insist(
      await connection.store.read(),
    ).fleet.tasks.all()) {
      if (state !== 'done' || !origin?.file || origin.file.startsWith('../') || isAbsolute(origin.file)) continue;
      // Steps that a person left open under a task that they ticked off are not a loop's to tick.
      if (origin.listed === 'done' && lastOwner === null) continue;
      const source = named.find((each) => sourceName(each) === name) ?? { is: 'file', path: origin.file };
      const group = doneIn.get(sourceName(source)) ?? { source, ids: new Map<string, string>() };
      doneIn.set(sourceName(source), group);
      group.ids.set(origin.key, id);
    }
    const files: Synced['files'][number][] = [];
    const unread: Unread[] = [...refreshed.unread];
    for (const [name, { source, ids }] of doneIn) {
      if (unread.some((other) => other.source === name)) continue;
      const ticked = attempt(() => tickOffIn(project, source, ids));
      if (!ticked.known) unread.push({ source: name, why: ticked.why });
      else if (ticked.value.length > 0) files.push({ file: source.path, ticked: ticked.value });
    }
    if (files.length > 0) unread.push(...(await takeInTickOffs(connection, files, unread)));
    const withdrawn: string[] = [];
    const mayWithdraw = unread.length === 0 && insideTick(project.host, () => []) === null;
    for (const { loop, sources } of mayWithdraw ? listReaders(project).readers : []) {
      if (!sources.some(({ is }) => is === 'file')) continue;
      const did = await attemptAsync(() => withdrawTickOffs(loop));
      if (!did.known)
        unread.push({
          source: `the branch of ${loop.name}`,
          why: `the tick-offs of ${loop.name} may still conflict: ${did.why}`,
        });
      else if (did.value) withdrawn.push(loop.name);
    }
    return { ...refreshed, unread, files, withdrawn };
  });
}

/** Left to a later reading, they would pass for a person's, and close a task that another machine has rejected since. */
async function takeInTickOffs(
  connection: Connection,
  files: Synced['files'],
  reported: readonly Unread[],
): Promise<Unread[]> {
  const again = await refreshQueue(connection, 'files');
  if (again.known) return again.value.unread.filter(({ source }) => !reported.some((other) => other.source === source));
  const names = files.map(({ file }) => file).join(', ');
  return [{ source: names, why: `the queue has not read what was ticked off in ${names}: ${again.why}` }];
}

/** `ids` gives each done item's task by its key. Returns those that were ticked off. */
function tickOffIn({ root }: Project, source: FileSource, ids: ReadonlyMap<string, string>): string[] {
  const before = readSaved(resolve(root, source.path));
  // No loop reads it any more, or that would have been reported.
  if (before === null) return [];
  const { saved, ticked } = tickOff(source, before, new Set(ids.keys()));
  for (const [name, bytes] of changesBetween(before, saved)) {
    const path = join(root, source.path, name);
    const beforeRename = (): void => {
      if (readBounded(path, MOST_SOURCE_BYTES)?.equals(before.get(name) as Buffer)) return;
      throw new Problem('blind', `${path} changed meanwhile, and was left alone. Try again: loopctl task sync`);
    };
    replaceFile(path, bytes as Buffer, { beforeRename });
  }
  return ticked.map((key) => ids.get(key) as string);
}
