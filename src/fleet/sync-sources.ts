// Brings the queue up to date with the sources.
import type { FileSource, LoopConfig, TaskSource } from '../core/loop/config.js';
import { memberOf, type Decided, type SourceMark } from '../core/fleet/fleet.js';
import { takeInCopy } from '../core/fleet/task-file-copy.js';
import { openTicks } from '../core/loop/lanes.js';
import { attempt, blind, known, type Reading } from '../core/base/reading.js';
import { itemDigests, whyStale } from '../core/tasks/task-sync.js';
import { showSource, sourceName } from '../core/tasks/tasks.js';
import { checksum } from '../disk/hash.js';
import { listLoops, type Loop } from '../loop/loop.js';
import { readLoop } from '../loop/read.js';
import type { Surroundings } from '../process/run.js';
import type { Project } from '../project/project.js';
import { readSource, stampOf } from '../sources/read.js';
import type { Connection } from './connection.js';
import { amend } from './store.js';

/** How often a source is read again because another process took it in first. */
const MOST_READS = 5;

type Outside = Exclude<TaskSource, { is: 'queue' }>;

/** A loop, with what it needs of the fleet's attention. */
export interface Reader {
  readonly loop: Loop;
  readonly sources: readonly TaskSource[];
}

export interface Unread {
  readonly source: string;
  readonly why: string;
}

/** The approved loops of this project that may still claim, and those whose state cannot be read. */
export function listReaders(project: Project): { readers: Reader[]; unread: Unread[] } {
  const readers: Reader[] = [];
  const unread: Unread[] = [];
  for (const loop of listLoops(project)) {
    const state = readLoop(loop);
    if (!state.known) unread.push({ source: `the sources of ${loop.name}`, why: state.why });
    else if (state.value.approval) readers.push({ loop, sources: state.value.approval.config.tasks });
  }
  return { readers, unread };
}

export function sourceNames({ tasks }: Pick<LoopConfig, 'tasks'>): string[] {
  return [...new Set(tasks.map(sourceName))];
}

/** Takes in what the readers' sources list, and gives those that could not be believed. Unknown if the store is. */
export async function syncSources(
  connection: Connection,
  where: Surroundings,
  readers: readonly Reader[],
  wanted: (source: TaskSource) => boolean = () => true,
): Promise<Reading<Unread[]>> {
  const enrolled = await amend(connection.store, (fleet) => ({
    members: readers.flatMap(({ loop, sources: tasks }) => {
      const [member, sources] = [memberOf(fleet, connection.owners.nameOf(loop)), sourceNames({ tasks })];
      return member.sources.join('\0') === sources.join('\0') ? [] : [{ ...member, sources }];
    }),
  }));
  if (!enrolled.known) return enrolled;
  const sources = new Map(readers.flatMap((reader) => reader.sources.map((source) => [sourceName(source), source])));
  const unread: Unread[] = [];
  for (const [name, source] of sources) {
    if (source.is === 'queue' || !wanted(source)) continue;
    const mark = await takeInSource(connection, where, source);
    const stale = mark.known && (await staleness(connection, mark.value));
    if (!mark.known) unread.push({ source: name, why: mark.why });
    else if (stale) unread.push({ source: name, why: `${showSource(name)}: ${stale}` });
  }
  return known(unread);
}

/** A listing is stamped by this machine's clock or by a true one, so it is stale only if the store's clock agrees. */
async function staleness({ store, config }: Connection, { generatedAt }: SourceMark): Promise<string | null> {
  const why = whyStale(generatedAt, Date.now(), config.queueMaxAgeMs);
  const view = why === null ? null : await store.read();
  return view?.known ? whyStale(generatedAt, view.value.now, config.queueMaxAgeMs) : why;
}

/** null if the file cannot be read: its reader will say why. */
function stampOfFile(project: Project, source: FileSource): string | null {
  const stamp = attempt(() => stampOf(source, project.root));
  return stamp.known ? stamp.value : null;
}

/** Two loops that read one file in two ways would each drop the other's tasks. null if all agree. */
function whyDisputed(project: Project, source: FileSource): string | null {
  const formatOf = ({ format = 'checklist' }: FileSource): string => format;
  for (const { loop, sources } of listReaders(project).readers) {
    const other = sources.find(
      (each): each is FileSource =>
        sourceName(each) === sourceName(source) && formatOf(each as FileSource) !== formatOf(source),
    );
    if (other === undefined) continue;
    return `${source.path} is read both as ${formatOf(source)} and, by ${loop.name}, as ${formatOf(other)}: give it one \`format:\` in every loop.yaml`;
  }
  return null;
}

async function takeInSource(
  connection: Connection,
  where: Surroundings,
  source: Outside,
): Promise<Reading<SourceMark>> {
  const { project, store, sharedRecords } = connection;
  const name = sourceName(source);
  const file = source.is === 'file' ? source.path : null;
  for (let reads = 1; reads <= MOST_READS; reads++) {
    const view = await store.read();
    if (!view.known) return view;
    const before = view.value.fleet.head.sources[name];
    const fileStamp = source.is === 'file' ? stampOfFile(project, source) : null;
    if (before?.stamp === fileStamp) return known(before);

    const disputed = source.is === 'file' ? whyDisputed(project, source) : null;
    if (disputed !== null) return blind(disputed);
    const listing = await readSource(source, where);
    if (!listing.known) return listing;
    const { items, generatedAt, setAside, note } = listing.value;
    if (source.is === 'file' && fileStamp !== stampOfFile(project, source)) continue;
    const onlyNew = file !== null && mayBeChangedByTick(project, name);
    const stamp = `${fileStamp ?? checksum(JSON.stringify([items, setAside]))}${onlyNew ? ' in part' : ''}`;
    const lastRead = sharedRecords !== null && file !== null ? (before?.items ?? null) : undefined;
    // What was left out of a reading in part is still news at the next.
    const read = lastRead === undefined ? null : { ...itemDigests(items, checksum), ...(onlyNew && lastRead) };
    const mark = { stamp, generatedAt, setAside, ...(note && { note }), ...(read && { items: read }) };
    if (stamp === before?.stamp || (await staleness(connection, mark))) return known(mark);

    const taken = await store.transact((fleet, now): Decided<Reading<SourceMark> | 'overtaken'> => {
      const present = fleet.head.sources[name]?.stamp;
      if (present === stamp) return { change: {}, result: known(mark) };
      // Of two different readings there is no telling which is the later, and the earlier would drop what is new.
      if (present !== before?.stamp) return { change: {}, result: 'overtaken' };
      const tasks = takeInCopy(fleet.tasks, now, { source: name, file, items, onlyNew, lastRead, digest: checksum });
      if (!tasks.known) return { change: {}, result: tasks };
      const head = { sources: { ...fleet.head.sources, [name]: mark } };
      return { change: { head, tasks: tasks.value }, result: known(mark) };
    });
    if (!taken.known) return taken;
    if (taken.value !== 'overtaken') return taken.value;
  }
  return blind(`${showSource(name)} changed each of the ${MOST_READS} times that it was read`);
}

/** Whether a tick that works in the project folder, on this source, is open. What it did there is not yet known. */
function mayBeChangedByTick(project: Project, source: string): boolean {
  return listLoops(project).some((loop) => {
    const state = readLoop(loop);
    if (!state.known) return true;
    const { approval } = state.value;
    return (
      openTicks(state.value).length > 0 && approval?.worktree === null && sourceNames(approval.config).includes(source)
    );
  });
}
