// What the person's checkout and a plain folder have in common. Drift counts from the files as the tick found them,
// and nothing is committed.
import type { Instant } from '../core/base/time.js';
import type { LoopEvent } from '../core/loop/events.js';
import { laneOf } from '../core/loop/lanes.js';
import type { Approval, Lane, Tolerated } from '../core/loop/state.js';
import { NOTHING_SEEN, type Findings } from '../core/tick/drift.js';
import type { Loop } from '../loop/loop.js';
import { setUpIfDue } from './setup.js';
import type { LaneHolder, Workspace } from './workspace.js';

interface Watching {
  /** The files as they are now; null if there is nothing to watch. */
  baseline(holder: LaneHolder): Promise<Tolerated | null>;
  inspect(loop: Loop, approval: Approval, baseline: Tolerated, since: Instant): Promise<Findings>;
}

const RELEASED: LoopEvent = { is: 'tolerated', tolerated: null };

export function inPlace(
  watching: Watching,
): Omit<Workspace, 'differs' | 'lastAccepted' | 'onLastAccepted' | 'pending' | 'discard' | 'prepareForChecks'> {
  const release = ({ tolerated }: Lane): LoopEvent[] => (tolerated === null ? [] : [RELEASED]);
  return {
    isOwn: false,
    gcProtection: () => ({ update: () => Promise.resolve() }),
    async inspect(loop, state, approval) {
      const { open, tolerated } = laneOf(state, loop.lane);
      const found =
        open && tolerated ? await watching.inspect(loop, approval, tolerated, open.startedAt) : NOTHING_SEEN;
      return { found, branches: null };
    },
    asPending: () => [],
    whyUnacceptable: () => Promise.resolve(null),
    restore: () => Promise.resolve(),
    async prepare(holder) {
      const { open, tolerated, reviewFrom } = holder.lane;
      // A tick that crashed is still judged against the files that it found.
      if (open !== null && tolerated !== null) return { is: 'ready', startTree: open.startTree, events: [] };
      const setup = open === null ? await setUpIfDue(holder, null) : null;
      if (setup && setup.verdict !== 'pass' && reviewFrom === null) return { is: 'not set up', why: setup.reason };
      const baseline = await watching.baseline(holder);
      return {
        is: 'ready',
        startTree: baseline && baseline.tree,
        events: baseline ? [{ is: 'tolerated', tolerated: baseline }] : [],
      };
    },
    setUp: (holder) => setUpIfDue(holder, null),
    land: (holder) => Promise.resolve(holder.note({ is: 'committed', commit: null })),
    leave: ({ lane }) => Promise.resolve({ events: release(lane), parkedRef: null }),
    leaveOpen: release,
  };
}
