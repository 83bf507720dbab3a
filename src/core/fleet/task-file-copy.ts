// Taking in one clone's copy of a task file. Items with one title change keys as one comes or goes, and the other
// clones have the old keys until they pull.
import { mapReading, type Reading } from '../base/reading.js';
import type { Instant } from '../base/time.js';
import { followNamesakes } from '../tasks/namesakes.js';
import { IndexedQueue, type Queue } from '../tasks/queue.js';
import { itemDigests, takeIn, type SourceSync } from '../tasks/task-sync.js';
import type { Task } from '../tasks/tasks.js';

type Digests = Readonly<Record<string, string>>;

/** The tasks whose items have changed keys in this copy, under those keys. */
function rekeyed(queue: Queue, { source, file, items }: SourceSync, lastRead: Digests, read: Digests): Task[] {
  const inCopy = new Map<string, Task>();
  for (const task of queue.all()) {
    if (task.source !== source || task.origin?.file !== file) continue;
    const { key } = task.origin;
    if (Object.hasOwn(lastRead, key) || Object.hasOwn(read, key)) inCopy.set(key, task);
  }
  return [...followNamesakes(inCopy, items)].flatMap(([key, task]) =>
    task.origin === null || inCopy.get(key) === task ? [] : { ...task, origin: { ...task.origin, key } },
  );
}

/** `takeIn`, which follows namesakes only in a file that has one copy. */
export function takeInCopy(queue: Queue, now: Instant, sync: SourceSync): Reading<Task[]> {
  const { lastRead } = sync;
  if (!lastRead) return takeIn(queue, now, sync);
  const read = itemDigests(sync.items, sync.digest);
  const moved = sync.onlyNew ? [] : rekeyed(queue, sync, lastRead, read);
  const after = moved.length === 0 ? queue : withTasks(queue, moved);
  // A task that has lost its key to a namesake was in this copy too, and is dropped as any deleted item is.
  const had = { ...Object.fromEntries(moved.map(({ origin }) => [origin?.key ?? '', ''])), ...lastRead };
  // An item that this copy had before is no new task: another clone has given its task another key.
  const isCopy = ({ id, origin }: Task): boolean =>
    origin !== null && queue.get(id) === undefined && lastRead[origin.key] === read[origin.key];
  return mapReading(takeIn(after, now, { ...sync, lastRead: had }), (changed) => [
    ...new Map([...moved, ...changed.filter((task) => !isCopy(task))].map((task) => [task.id, task])).values(),
  ]);
}

function withTasks(queue: Queue, tasks: readonly Task[]): Queue {
  const copy = new IndexedQueue();
  copy.put([...queue.all(), ...tasks]);
  return copy;
}
