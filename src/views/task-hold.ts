// A hold for want of tasks is in the journal as the last tick found it. A person may have changed the list since.
import type { Fleet } from '../core/fleet/fleet.js';
import { attemptAsync, blind, known, type Reading } from '../core/base/reading.js';
import type { LoopState } from '../core/loop/state.js';
import { withTaskHoldAsOf } from '../core/report/task-hold.js';
import { withFleet } from '../fleet/connection.js';
import { applicantOf } from '../fleet/gates.js';
import type { Owners } from '../fleet/owners.js';
import type { Unread } from '../fleet/sync-sources.js';
import type { Loop } from '../loop/loop.js';
import type { Project } from '../project/project.js';
import { previewQueue } from './tasks.js';

export interface QueueNow {
  readonly fleet: Fleet;
  readonly unread: readonly Unread[];
  readonly owners: Owners;
}

/** Starts no process, so a source that is not a file is as it was last read. */
export async function readQueueNow(project: Project): Promise<Reading<QueueNow>> {
  const tried = await attemptAsync(() =>
    withFleet(project, async (connection): Promise<Reading<QueueNow>> => {
      const preview = await previewQueue(connection, 'files');
      if (!preview.known) return preview;
      const view = await preview.value.connection.store.read();
      if (!view.known) return view;
      return known({ fleet: view.value.fleet, unread: preview.value.unread, owners: connection.owners });
    }),
  );
  return tried.known ? tried.value : tried;
}

export function withTaskHoldNow(loop: Loop, state: LoopState, queue: Reading<QueueNow>): LoopState {
  if (state.approval === null) return state;
  if (!queue.known) return withTaskHoldAsOf(state, queue);
  const { fleet, unread, owners } = queue.value;
  const applicant = applicantOf({ owner: owners.nameOf(loop), lane: loop.lane }, state.approval.config, false);
  const own = unread.find(({ source }) => applicant.sources.includes(source));
  return withTaskHoldAsOf(state, own ? blind(own.why) : known({ fleet, applicant }));
}
