import { attemptAsync, known, type Reading } from '../core/base/reading.js';
import { afterRejection, type Rejection } from '../core/tasks/rejection.js';
import type { Loop } from '../loop/loop.js';
import { updateLoop } from '../loop/update.js';
import { withSharedRecords } from './connection.js';
import { publishLoop } from './publish.js';
import { amend, type FleetStore } from './store.js';

/** Tells the queue of the rejections that only the loop's journal has. After a crash, the loop's next tick does it. */
export async function passOnRejections(
  store: FleetStore,
  loop: Loop,
  rejections: readonly Rejection[],
): Promise<Reading<null>> {
  for (const rejection of rejections) {
    const told = await amend(store, (fleet, now) => ({ tasks: afterRejection(fleet.tasks, rejection, now) }));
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
