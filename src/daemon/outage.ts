// Alerts about what no journal can be told: a full disk, or a loop that cannot be read or ticked. They are sent straight
// from memory, so a daemon that is restarted sends them again.
import { basename } from 'node:path';
import { receiversOf, type Receiver } from '../alerts/cursor.js';
import { send } from '../alerts/send.js';
import { lastApprovedFleet, openSender } from '../alerts/sender.js';
import { outageAlert } from '../core/alerts/alert.js';
import { attemptAsync } from '../core/base/reading.js';
import { clip } from '../core/base/text.js';
import { SECOND, type Instant } from '../core/base/time.js';
import type { FleetConfig } from '../core/loop/config.js';
import type { Guardian } from '../process/guardian.js';
import { roomForTicks, type Project } from '../project/project.js';
import type { Log } from './log.js';
import type { WatchedLoop } from './watched-loop.js';

const LOOK_EVERY_MS = 10 * SECOND;
/** A change is announced only if it is still there this much later. */
const CONFIRM_MS = 3 * SECOND;
/** Stands for every loop. No loop can have this name. */
const DISK = '(disk)';

interface Watched {
  readonly project: Project;
  readonly loops: ReadonlyMap<string, WatchedLoop>;
  readonly log: Log;
}

/** By the name of the loop. */
function causesIn({ project, loops }: Watched): Map<string, string> {
  const all = [...loops.values()];
  const room = all.some(({ due, problem }) => due.wantsAt !== null || problem !== null) ? roomForTicks(project) : null;
  if (room && !room.known) return new Map([[DISK, room.why]]);
  return new Map(all.flatMap(({ name, problem }) => (problem === null ? [] : [[name, problem] as const])));
}

/** One project's. */
export class Outage {
  lookAt: Instant = 0;
  private seen = { names: '', since: 0 };
  /** What each receiver knows to be stopped, by its key. */
  private readonly told = new Map<string, readonly string[]>();

  /** Never rejects. */
  async look(watched: Watched, guardian: Guardian): Promise<void> {
    this.lookAt = Infinity;
    const looked = await attemptAsync(async () => {
      const causes = causesIn(watched);
      const names = [...causes.keys()].join();
      if (names !== this.seen.names) {
        this.seen = { names, since: Date.now() };
        return CONFIRM_MS;
      }
      if (causes.size === 0 && this.told.size === 0) return LOOK_EVERY_MS;
      const fleet = lastApprovedFleet(watched.project);
      await Promise.all(receiversOf(fleet).map((receiver) => this.tell(watched, guardian, fleet, receiver, causes)));
      return LOOK_EVERY_MS;
    });
    if (!looked.known)
      watched.log('error', `${watched.project.root}: could not alert that it is not driven: ${looked.why}`);
    this.lookAt = Date.now() + (looked.known ? looked.value : 6 * LOOK_EVERY_MS);
  }

  private async tell(
    { project }: Watched,
    guardian: Guardian,
    fleet: FleetConfig,
    receiver: Receiver,
    causes: ReadonlyMap<string, string>,
  ): Promise<void> {
    const [told = [], names] = [this.told.get(receiver.key), [...causes.keys()]];
    // Once the disk has room, each loop keeps its failure until its next try.
    const hasNews =
      names.length === 0 ? told.length > 0 : !told.includes(DISK) && names.some((name) => !told.includes(name));
    // One that has recovered is news if it fails again.
    if (!hasNews && names.length > 0 && !told.includes(DISK)) this.told.set(receiver.key, names);
    if (!hasNews) return;
    const sender = openSender(project, fleet);
    const about = names.length > 0 ? names : told;
    const detail = [...causes].map(([name, why]) => (about.length > 1 ? `${name}: ${why}` : why)).join('\n');
    const alert = outageAlert(project.root, basename(project.root), {
      edge: names.length > 0 ? 'start' : 'end',
      at: this.seen.since,
      loop: about.length === 1 && about[0] !== DISK ? (about[0] as string) : null,
      subject: about.includes(DISK) ? 'disk' : 'daemon',
      detail: clip(sender.redact(detail), 4000),
    });
    const delivery = await send(sender, guardian, receiver.config, alert);
    if (delivery.is !== 'delivered') throw new Error(`${receiver.name}: ${delivery.why}`);
    if (names.length > 0) this.told.set(receiver.key, names);
    else this.told.delete(receiver.key);
  }
}
