// What a tick does to a task file closes nothing except its own task, once accepted.
import { chmodSync, lstatSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, posix } from 'node:path';
import type { FileSource } from '../core/loop/config.js';
import { MOST_SOURCE_BYTES } from '../core/tasks/listing.js';
import { tidyPath } from '../core/tick/paths.js';
import { checksum } from '../disk/hash.js';
import { readBounded } from '../disk/read.js';
import { replaceFile, writeProblem } from '../disk/replace.js';
import { areTexts, readSideFile } from '../disk/side-file.js';
import { writeFilesOf } from '../git/edit-tree.js';
import { git } from '../git/git.js';
import { laneStore, worktreeTop } from '../loop/loop.js';
import { changesBetween, readSaved, type Saved } from '../sources/saved.js';
import { closingsBetween, withOnlyOwnTick } from '../sources/tick-off.js';
import type { Settlement } from '../core/fleet/admission.js';
import { personsCheckout, trackedFor } from '../workspace/location.js';
import { isOwnFile, makeOwnFile } from '../workspace/own-file.js';
import type { TickContext } from './context.js';

function taskFiles({ config }: TickContext): FileSource[] {
  return config.tasks.filter((source) => source.is === 'file');
}

const copyOf = ({ loop }: TickContext, { path }: FileSource): string =>
  join(laneStore(loop), 'task-files', checksum(path));
const inWorkspace = (tick: TickContext, { path }: FileSource, folder = tick.folder): Saved | null =>
  readSaved(join(folder, path), (file) => isOwnFile(tick, file, folder === tick.folder ? undefined : folder));

/** A file is kept as it is, and a folder as one JSON file beside where that would be. */
function remembered(tick: TickContext, source: FileSource): Saved | null {
  const isWhole = (files: [string, string][]): boolean => files.every(([name, bytes]) => areTexts([name, bytes]));
  const cure = `Delete it to let the tick end, then see that nothing in ${source.path} was lost`;
  const files = readSideFile(`${copyOf(tick, source)}.json`, isWhole, cure);
  if (files === null) return readSaved(copyOf(tick, source));
  return new Map(files.map(([name, bytes]) => [name, Buffer.from(bytes, 'base64')]));
}

/** Keeps each task file as the tick finds it. */
export function rememberTaskFiles(tick: TickContext, folder = tick.folder, sources = taskFiles(tick)): void {
  for (const source of sources) {
    const [saved, copy] = [inWorkspace(tick, source, folder), copyOf(tick, source)];
    const file = saved?.get('');
    mkdirSync(dirname(copy), { recursive: true });
    if (file === undefined) rmSync(copy, { force: true });
    else if (!readBounded(copy, MOST_SOURCE_BYTES)?.equals(file)) writeFileSync(copy, file);
    if (saved === null || file !== undefined) rmSync(`${copy}.json`, { force: true });
    else
      writeFileSync(
        `${copy}.json`,
        JSON.stringify([...saved].map(([name, bytes]) => [name, bytes.toString('base64')])),
      );
  }
}

/** After a replay, what the tick found is out of date: the files as the last accepted tree has them take its place. */
async function rememberAcceptedTaskFiles(tick: TickContext): Promise<void> {
  const { loop, approval, workspace, lane } = tick;
  const scratch = join(laneStore(loop), 'accepted-task-files');
  const prefix = loop.project.repository?.prefix ?? '';
  const paths = taskFiles(tick).map(({ path }) => tidyPath(prefix + path));
  try {
    await writeFilesOf(trackedFor(loop, approval).checkout, workspace.lastAccepted(lane) as string, paths, scratch);
    const folder = join(scratch, prefix);
    rememberTaskFiles(
      tick,
      folder,
      taskFiles(tick).filter((source) => inWorkspace(tick, source, folder) !== null),
    );
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

/** A change to the file on the loop's branch cannot spoil a merge only if the person's own copy is committed and unmodified. */
async function mayChange({ loop, config }: TickContext, files: readonly string[]): Promise<boolean> {
  if (config.deliver !== 'branch') return false;
  const paths = files.map((file) => (loop.project.repository?.prefix ?? '') + file);
  return (
    (await git(personsCheckout(loop.project), [
      'status',
      '--porcelain',
      '--ignored',
      '--untracked-files=all',
      '--',
      ...paths,
    ])) === ''
  );
}

/** A draft that a crash left inside the worktree would be drift, or be committed, so it is made beside it. */
function replaceFromOutside(top: string, path: string, bytes: Buffer): void {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (stats?.isSymbolicLink()) return replaceFile(path, bytes);
  const draft = `${top}.task-file`;
  try {
    writeFileSync(draft, bytes, { flush: true });
    if (stats) chmodSync(draft, stats.mode);
    mkdirSync(dirname(path), { recursive: true });
    renameSync(draft, path);
  } catch (error) {
    rmSync(draft, { force: true });
    throw writeProblem(path, error);
  }
}

/** The source that the tick's own task is in, and its key there. */
function ownItem(tick: TickContext): { source: FileSource; key: string } | null {
  const origin = tick.open.claim?.origin;
  const source = origin && taskFiles(tick).find(({ path }) => path === tidyPath(origin.file));
  return source ? { source, key: origin.key } : null;
}

/** Whether the agent signalled done by ticking off its own item. */
export function tickedOwnItem(tick: TickContext): boolean {
  const own = ownItem(tick);
  if (own === null) return false;
  const { source, key } = own;
  // Where the worktree had no such file, what the agent wrote is compared with the person's.
  const before =
    remembered(tick, source) ?? (tick.workspace.isOwn ? readSaved(join(tick.loop.project.root, source.path)) : null);
  const after = inWorkspace(tick, source);
  return after !== null && closingsBetween(source, before, after).closed.has(key);
}

/** In a worktree: leaves the tick's own item ticked if it is `done`, and no other box changed. */
export async function tidyTaskFiles(tick: TickContext, done: boolean): Promise<void> {
  if (!tick.workspace.isOwn) return;
  const own = done && !tick.open.claim?.sharedList ? ownItem(tick) : null;
  for (const source of taskFiles(tick)) {
    const [before, after] = [remembered(tick, source), inWorkspace(tick, source)];
    const tidied = before && withOnlyOwnTick(source, before, after, own?.source.path === source.path ? own.key : null);
    const changed = changesBetween(before, tidied).map(([name]) => posix.join(source.path, name));
    const wanted = changed.length > 0 && (await mayChange(tick, changed)) ? tidied : before;
    for (const [name, bytes] of changesBetween(after, wanted)) {
      const path = join(tick.folder, source.path, name);
      makeOwnFile(tick, path);
      if (bytes === null) rmSync(path, { force: true });
      else replaceFromOutside(worktreeTop(tick.loop, tick.approval) as string, path, bytes);
    }
  }
}

/** In a worktree: takes back the tick-off of work that was not accepted. Gives whether a file may have changed. */
export async function untickUnlessAccepted(tick: TickContext): Promise<boolean> {
  const { committed, inspected, claim, replayed } = tick.open;
  if (!tick.workspace.isOwn || committed !== null || inspected?.signal?.is !== 'done' || !claim?.origin) return false;
  if (replayed) await rememberAcceptedTaskFiles(tick);
  await tidyTaskFiles(tick, false);
  return true;
}

/** In place the file is the person's, so it is left alone, and the queue is told which changes not to believe. */
export function tickOffsToIgnore(tick: TickContext, finished: boolean): Settlement['ignored'] {
  if (tick.workspace.isOwn) return [];
  const own = finished ? ownItem(tick) : null;
  return taskFiles(tick).map((source) => {
    const { closed, gone } = closingsBetween(source, remembered(tick, source), inWorkspace(tick, source));
    const keys = [...closed.keys(), ...gone].filter((key) => key !== own?.key || source.path !== own.source.path);
    return { file: source.path, tag: source.tag, keys };
  });
}
