// The loops that `report` and `incidents` cover. Neither knows where a loop's record comes from.
import { machineOf } from '../../core/fleet/machines.js';
import type { HeldState } from '../../core/report/held-time.js';
import type { Hold, OpenIncident } from '../../core/loop/state.js';
import type { Instant } from '../../core/base/time.js';
import type { Unbooked } from '../../core/report/unbooked.js';
import { mayBeShared } from '../../fleet/membership.js';
import { listLoops, openLoop } from '../../loop/loop.js';
import { eventsBackwards, type Dated } from '../../loop/timeline.js';
import type { Project } from '../../project/project.js';
import { removedRecords } from './removed.js';
import type { Need } from './shape.js';
import type { ProjectFacts } from '../status.js';
import { readProjectFacts, presentOf } from './present.js';
import { remoteRecords } from './remote.js';

export interface Present {
  readonly standing: HeldState;
  /** Whether its list is finished now, where that can be seen. `standing` is as the journal has it. */
  readonly finished?: boolean;
  readonly openIncidents: readonly OpenIncident[];
  readonly heldUntilMended?: Hold | null;
  /** The names of its checks. */
  readonly checks: readonly string[];
  readonly undelivered: readonly { readonly receiver: string; readonly waiting: number; readonly why: string }[];
  readonly unbooked: readonly Unbooked[];
  /** What waits for a person, besides what follows from the above. */
  readonly needs: readonly Need[];
}

export interface LoopRecord {
  readonly name: string;
  /** Only for another machine's loop. */
  readonly heardAt?: Instant;
  /** Only for a loop that has been removed. */
  readonly removed?: true;
  /** Newest first. Throws where it cannot be read. */
  eventsBackwards(): Iterable<Dated>;
  /** Rejects if the loop cannot be read. */
  present(): Promise<Present>;
}

/** Every loop of the fleet, or the one that is named. Throws a Problem if there is no such loop. */
export async function loopsInView(
  project: Project,
  name: string | undefined,
  wanted: { since: Instant; of: 'incidents' | 'report' },
): Promise<LoopRecord[]> {
  const isRemote = name !== undefined && machineOf(name) !== null;
  const loops = name === undefined ? listLoops(project) : isRemote ? [] : [openLoop(project, name)];
  let facts: ProjectFacts | undefined;
  const own = loops.map((loop): LoopRecord => ({
    name: loop.name,
    eventsBackwards: () => eventsBackwards(loop, wanted.of === 'incidents' ? 'incidents' : 'all'),
    async present() {
      return presentOf(loop, (facts ??= readProjectFacts(project)));
    },
  }));
  if (name === undefined && wanted.of === 'report') own.push(...removedRecords(project, wanted.since));
  if (!isRemote && (name !== undefined || !mayBeShared(project))) return own;
  return [...own, ...(await remoteRecords(project, name, wanted))];
}
