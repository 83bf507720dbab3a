// Gives the slots to the loops that are ready, first to the one that has waited longest.
import {
  type Capacity,
  cutShort,
  delayAfter,
  delayAfterError,
  hasRoom,
  isOffCalendar,
  readyAt,
} from '../core/schedule/agenda.js';
import { formatDuration, type Instant, SECOND } from '../core/base/time.js';
import { endOverdue, missEvent, wasMissed } from '../core/schedule/lateness.js';
import type { TickResult } from '../tick/result.js';
import type { WatchedLoop } from './watched-loop.js';
import type { DaemonContext } from './context.js';
import type { WatchedProject } from './watched-project.js';

interface ReadyLoop {
  readonly loop: WatchedLoop;
  readonly watched: WatchedProject;
  readonly at: Instant;
}

function logResult(loop: WatchedLoop, { outcome, reason, idle, iteration, state }: TickResult): void {
  const { status, last, hold } = state;
  const refusal = outcome === 'refused' && iteration === null ? (hold?.gate ?? reason) : null;
  if (refusal !== null && refusal !== loop.refusal)
    loop.say(hold?.blind ? 'warn' : 'info', `${idle ? 'a lane is idle' : 'held'}: ${reason}`, {
      outcome,
      gate: hold?.gate,
    });
  loop.refusal = refusal;
  if (iteration !== null && last !== null) {
    const tookMs = last.endedAt - last.startedAt;
    const words = `tick ${iteration} ${outcome} in ${formatDuration(tookMs)}${outcome === 'ok' ? '' : `: ${reason}`}`;
    loop.say(outcome === 'ok' ? 'info' : 'warn', words, { outcome, iteration, took_ms: tookMs });
  }
  if (status.is === 'halted')
    loop.say('warn', `halted on ${status.reason}: ${status.detail}`, { halt_reason: status.reason });
  if (status.is === 'done') loop.say('info', `done: ${status.reason}`);
}

export class Dispatcher {
  readonly running = { ticks: 0, agents: 0 };

  constructor(private readonly context: DaemonContext) {}

  /** Starts what there is room for, and gives the time at which there may be more to start. */
  dispatch(capacity: Capacity): Instant {
    const { line, nextAt } = this.lineUp(capacity, Date.now());
    for (const ready of line) if (hasRoom(capacity, this.running, ready.loop.due.usesAgent)) void this.occupy(ready);
    return nextAt;
  }

  /** `line` is those that are ready, oldest first. */
  private lineUp(capacity: Capacity, now: Instant): { line: ReadyLoop[]; nextAt: Instant } {
    const line: ReadyLoop[] = [];
    let nextAt = Infinity;
    this.context.knownLoops.each((loop, watched) => {
      if (!loop.hasFreeLane || !hasRoom(capacity, this.running, loop.due.usesAgent)) return;
      const at = readyAt(loop.due, loop.delay, now);
      if (at <= now) line.push({ loop, watched, at });
      else nextAt = Math.min(nextAt, at);
    });
    return { line: line.sort((one, other) => one.at - other.at), nextAt };
  }

  private async occupy({ loop, watched }: ReadyLoop): Promise<void> {
    const agents = Number(loop.due.usesAgent);
    const { wakes } = watched;
    this.running.ticks++;
    this.running.agents += agents;
    loop.ticks++;
    loop.stamp = NaN;

    const isTried = await this.tick(loop);
    // What woke the project meanwhile may have come too late for this tick's gates, or for its view of the state.
    if (watched.wakes !== wakes && loop.delay.endedBy !== null) loop.delay = cutShort(loop.delay, Date.now());
    if (!isTried || watched.wakes !== wakes) watched.scanSoon();

    loop.ticks--;
    this.running.ticks--;
    this.running.agents -= agents;
    this.context.onChange();
  }

  /** False if it failed without being journalled. */
  private async tick(loop: WatchedLoop): Promise<boolean> {
    const [{ due }, watch] = [loop, this.context.watch()];
    const missed = loop.excusedAt < watch.since && wasMissed(due, loop.iterations > 0, watch);
    const late = missed ? missEvent(due.wantsAt as Instant, Date.now()) : due.overdue ? endOverdue() : null;
    let isAdmitted = false;
    loop.isEntering = true;
    const tried = await this.context.threads.run('tick', loop.files, loop.ticks === 1 ? late : null, (news) => {
      if (news.is === 'admitted') [isAdmitted, loop.isEntering] = [true, false];
      loop.takeNews(news);
      this.context.onChange();
    });
    if (!isAdmitted) loop.isEntering = false;
    const now = Date.now();
    loop.setProblem(tried.known ? null : `could not tick: ${tried.why}`);
    if (!tried.known) loop.delay = delayAfterError(loop.delay, now);
    else if (tried.value === null) loop.delay = { ...loop.delay, until: now + SECOND };
    else {
      loop.take(tried.value.state, now);
      loop.delay = delayAfter(tried.value, loop.delay, now);
      loop.isOffCalendar = isOffCalendar(tried.value, now);
      if (tried.value.outcome === 'refused') loop.excusedAt = now;
      logResult(loop, tried.value);
    }
    return tried.known;
  }
}
