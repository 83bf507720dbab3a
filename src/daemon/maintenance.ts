// When the daemon sees to a loop's alerts, lateness and logs, and to a project's heartbeat. None takes a tick's slot.
import { pingHeartbeat } from '../alerts/heartbeat.js';
import { noSlotCause } from '../core/report/no-slot.js';
import { overdueAt } from '../core/schedule/lateness.js';
import { MINUTE, SECOND, type Instant } from '../core/base/time.js';
import { installedService } from '../schedulers/schedule-record.js';
import type { Lateness } from './jobs.js';
import type { WatchedLoop } from './watched-loop.js';
import type { DaemonContext } from './context.js';
import type { WatchedProject } from './watched-project.js';

/** For each project, so that one whose receivers hang keeps no other's alerts waiting. */
const MOST_AT_ONCE = 4;
const HEARTBEAT_EVERY_MS = MINUTE;
const SHARED_EVERY_MS = 15 * SECOND;
const OTHER_ZONE =
  "it was planned in another time zone than the daemon's, where it is not yet due. Set `timezone` in its loop.yaml";

export class Maintenance {
  underWay = 0;

  constructor(private readonly context: DaemonContext) {}

  /** Starts those that are due, and gives the time of the next. */
  start(now: Instant): Instant {
    const watch = this.context.watch();
    let nextAt = Infinity;
    this.context.knownLoops.each((loop, watched) => {
      if (loop.inMaintenance || loop.isBeingRead || watched.maintenance >= MOST_AT_ONCE) return;
      const mayFallLate = !loop.ticking && !loop.due.overdue;
      const at = Math.min(loop.maintainAt, mayFallLate ? overdueAt(loop.due, loop.excusedAt, watch) : Infinity);
      if (at <= now) this.track(this.run(loop, watched));
      else if (at < nextAt) nextAt = at;
    });
    for (const watched of this.context.knownLoops.projects.values()) {
      if (watched.problem !== null) continue;
      if (now >= watched.outage.lookAt) this.track(watched.outage.look(watched, this.context.guardian));
      nextAt = Math.min(nextAt, watched.outage.lookAt);
      if (!watched.hasHeartbeat) continue;
      if (now >= watched.heartbeatAt) {
        watched.heartbeatAt = now + HEARTBEAT_EVERY_MS;
        this.track(pingHeartbeat(watched.project));
      }
      nextAt = Math.min(nextAt, watched.heartbeatAt);
    }
    return nextAt;
  }

  private track(work: Promise<unknown>): void {
    this.underWay++;
    void work.finally(() => {
      this.underWay--;
      this.context.onChange();
    });
  }

  /** null unless it may have become overdue, or may have ceased to be. */
  private latenessOf(
    { due, excusedAt, ticking, problem, isOffCalendar }: WatchedLoop,
    { project }: WatchedProject,
  ): Lateness | null {
    const watch = this.context.watch();
    if (!due.overdue && (ticking || Date.now() < overdueAt(due, excusedAt, watch))) return null;
    // A record that cannot be read was still written by `service install`.
    const service = installedService(project.host);
    const noSlot = noSlotCause({ usesAgent: due.usesAgent, asService: !service.known || service.value !== null });
    return { excusedAt, watch, cause: problem ?? (isOffCalendar ? OTHER_ZONE : noSlot) };
  }

  private async run(loop: WatchedLoop, watched: WatchedProject): Promise<void> {
    const wanted = { lateness: this.latenessOf(loop, watched), shared: watched.shared, pruning: loop.wantsPruning };
    watched.maintenance++;
    [loop.inMaintenance, loop.wantsPruning] = [true, false];
    loop.maintainAt = watched.shared ? Date.now() + SHARED_EVERY_MS : Infinity;
    const judged = await this.context.threads.run('maintain', loop.files, wanted, (news) => loop.takeNews(news));
    if (!judged.known) {
      loop.say('error', `could not see to its alerts: ${judged.why}`);
      loop.maintainBy(Date.now() + MINUTE);
    }
    if (!judged.known || !judged.value) loop.excusedAt = Date.now();
    loop.inMaintenance = false;
    watched.maintenance--;
  }
}
