import { attemptAsync, known, type Reading } from '../core/base/reading.js';
import type { Queue } from '../core/tasks/queue.js';
import { afterRejection, type Rejection } from '../core/tasks/rejection.js';
import type { Task } from '../core/tasks/tasks.js';
import type { Loop } from '../loop/loop.js';
import { updateLoop } from '../loop/update.js';
import { withSharedRecords } from './connection.js';
import { publishLoop } from './publish.js';
import { amend, type FleetStore } from './store.js';

const isAnothers = (task: Task | undefined, { name }: Loop): boolean => (task?.lastOwner ?? name) !== name;

/** Whether another loop has taken the task over. It started without this loop's commits, and so does not go back with them. */
export function isTakenOver(task: Task | undefined, loop: Loop): boolean {
  return isAnothers(task, loop) && task?.state !== 'todo';
}

function ownPartOf(rejection: Rejection, queue: Queue, loop: Loop): Rejection {
  const rewritten = Object.entries(rejection.rewritten).filter(([id]) => !isAnothers(queue.get(id), loop));
  const tasks = rejection.tasks.filter(({ task }) => !isTakenOver(queue.get(task), loop));
  return { ...rejection, tasks, rewritten: Object.fromEntries(rewritten) };
}

/** Tells the queue of the rejections that only the loop's journal has. After a crash, the loop's next tick does it. */
export async function passOnRejections(
  store: FleetStore,
  loop: Loop,
  rejections: readonly Rejection[],
): Promise<Reading<null>> {
  for (const rejection of rejections) {
    const told = await amend(store, ({ tasks }, now) => ({
      tasks: afterRejection(tasks, ownPartOf(rejection, tasks, loop), now),
    }));
    if (!told.known) return told;
    const ids = rejection.tasks.map(({ task }) => task);
    const noted = await attemptAsync(() =>
      updateLoop(loop, ({ lanes }) => ({
        events: [
          { is: 'requeued', at: rejection.at },
          ...lanes.flatMap(({ number, task }) =>
            ids.includes(task ?? '') ? [{ is: 'task', id: null, lane: number } as const] : [],
          ),
        ],
        result: null,
      })),
    );
    if (!noted.known) return noted;
  }
  // Other machines' reports count the work as done until they hear. If this fails, the loop's next tick tells them.
  if (rejections.length > 0) await withSharedRecords(loop.project, (records) => publishLoop(records, loop));
  return known(null);
}
