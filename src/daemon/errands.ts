// All that the daemon does for a loop besides ticking it. None of it takes a tick's slot.
import { overdueAt, overdueEvents } from '../core/lateness.js';
import { attemptAsync, type Reading } from '../core/reading.js';
import type { LoopState } from '../core/state.js';
import { plural } from '../core/text.js';
import { MINUTE, SECOND, type Instant } from '../core/time.js';
import { announce } from '../loop/announce.js';
import { isRunInForeground } from '../loop/drivers.js';
import type { Loop } from '../loop/loop.js';
import { deskFor } from '../loop/observe.js';
import { readLoop } from '../loop/read.js';
import { readSetting } from '../loop/setting.js';
import { updateLoop } from '../loop/update.js';
import type { Guardian } from '../process/guardian.js';
import type { Post } from './dispatcher.js';
import type { Entry } from './entry.js';
import type { WatchedProject } from './watched-project.js';

/** For each project, so that one whose receivers hang keeps no other's alerts waiting. */
const MOST_AT_ONCE = 4;
const HEARTBEAT_EVERY_MS = MINUTE;
const SHARED_EVERY_MS = 15 * SECOND;

/** A paused loop is not ticked, and must still hear that another machine has halted it. */
async function catchUp(loop: Loop, state: Reading<LoopState>, guardian: Guardian): Promise<void> {
  const approval = state.known ? state.value.approval : null;
  const setting = approval && (await readSetting(loop, approval.config));
  if (!approval || !setting?.known) return;
  const desk = await deskFor(loop, approval, setting.value, guardian);
  await desk.catchUp();
  await desk.close();
}

export class Errands {
  underWay = 0;

  constructor(private readonly post: Post) {}

  /** Starts those that are due, and gives the time of the next. */
  start(now: Instant): Instant {
    const vigil = this.post.vigil();
    let nextAt = Infinity;
    this.post.roster.each((entry, watched) => {
      if (entry.onErrand || watched.errands >= MOST_AT_ONCE) return;
      const mayFallLate = !entry.ticking && !entry.standing.overdue;
      const at = Math.min(entry.errandAt, mayFallLate ? overdueAt(entry.standing, entry.excusedAt, vigil) : Infinity);
      if (at <= now) this.track(this.run(entry, watched));
      else if (at < nextAt) nextAt = at;
    });
    for (const watched of this.post.roster.projects.values()) {
      if (!watched.hasHeartbeat) continue;
      if (now >= watched.heartbeatAt) {
        watched.heartbeatAt = now + HEARTBEAT_EVERY_MS;
        this.track(attemptAsync(async () => (await import('../alerts/heartbeat.js')).pingHeartbeat(watched.project)));
      }
      nextAt = Math.min(nextAt, watched.heartbeatAt);
    }
    return nextAt;
  }

  private track(errand: Promise<unknown>): void {
    this.underWay++;
    void errand.finally(() => {
      this.underWay--;
      this.post.onChange();
    });
  }

  private async run(entry: Entry, watched: WatchedProject): Promise<void> {
    const { loop } = entry;
    const { guardian, log } = this.post;
    /** One that fails is tried again, and does not keep the others from being done. */
    const step = async (what: string, work: () => Promise<unknown>): Promise<boolean> => {
      const done = await attemptAsync(work);
      if (done.known) return true;
      entry.say(log, 'error', `could not ${what}: ${done.why}`);
      entry.errandBy(Date.now() + MINUTE);
      return false;
    };
    watched.errands++;
    entry.onErrand = true;
    entry.errandAt = watched.shared ? Date.now() + SHARED_EVERY_MS : Infinity;

    if (!(await step('record whether it is overdue', () => this.judgeLateness(entry)))) entry.excusedAt = Date.now();
    if (watched.shared) await step('hear from the other machines', () => catchUp(loop, readLoop(loop), guardian));
    await step('send its alerts', async () => {
      const { nextAt } = await announce(loop, guardian);
      if (nextAt !== null) entry.errandBy(Math.max(nextAt, Date.now() + SECOND));
    });
    if (entry.wantsPruning) await step('prune its tick logs', () => this.prune(entry));

    entry.onErrand = false;
    watched.errands--;
  }

  private async judgeLateness(entry: Entry): Promise<void> {
    const { loop, excusedAt, standing } = entry;
    const vigil = this.post.vigil();
    if (!standing.overdue && (entry.ticking || Date.now() < overdueAt(standing, excusedAt, vigil))) return;
    const cause = (await isRunInForeground(loop))
      ? '`loopctl run` is driving it, and may be suspended'
      : (entry.problem ??
        `the daemon has no free slot. Raise its ${standing.usesAgent ? '--max-agents or ' : ''}--max-ticks`);
    const { state, result: events } = await updateLoop(loop, (current, now) => {
      const due = overdueEvents(current, { excusedAt, vigil, cause }, now);
      return { events: due, result: due };
    });
    for (const event of events)
      if (event.is === 'incident') entry.say(this.post.log, 'warn', `overdue: ${event.detail}`);
    entry.take(state, Date.now());
  }

  private async prune(entry: Entry): Promise<void> {
    entry.wantsPruning = false;
    const pruned = await (await import('./prune.js')).pruneTickLogs(entry.loop);
    if (pruned > 0) entry.say(this.post.log, 'info', `pruned ${plural(pruned, 'tick log')}`, { pruned });
  }
}
