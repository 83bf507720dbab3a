import type { Instant } from '../core/base/time.js';
import { laneCount } from '../core/loop/lanes.js';
import { ALWAYS_KEPT } from '../core/loop/log-retention.js';
import type { LoopState } from '../core/loop/state.js';
import { dueStateOf, NO_DELAY, UNREAD, type Delay, type DueState } from '../core/schedule/agenda.js';
import { awaitedFiles } from '../loop/awaited-files.js';
import { loopAt, type Loop } from '../loop/loop.js';
import type { Project } from '../project/project.js';
import type { News } from './jobs.js';
import type { Level, Log } from './log.js';

/** What a loop needs of its project. */
export interface LoopProject {
  readonly project: Project;
  /** Whether its fleet has a store that other machines use too. */
  readonly shared: boolean;
  readonly log: Log;
  /** Says that a loop's `awaited` has changed. */
  updateWatch(): void;
}

/** One loop, as the daemon keeps it in memory. There may be thousands, so it is a handful of numbers. */
export class WatchedLoop {
  due: DueState = UNREAD;
  delay: Delay = NO_DELAY;
  /** Of its journal and snapshot, when they were last read. */
  stamp = NaN;
  /** The files in which a change may end its hold. */
  awaited: readonly string[] = [];
  isBeingRead = false;
  hasLanes = false;
  ticks = 0;
  /** Whether one of those is still at its gates. The next lane waits for it. */
  isEntering = false;
  inMaintenance = false;
  maintainAt: Instant = Infinity;
  wantsPruning = false;
  /** The last time that a gate refused it, or another tick was under way: a moment is not late before that. */
  excusedAt: Instant = 0;
  /** Why it cannot be read or ticked. */
  problem: string | null = null;
  /** The last refusal that was logged, so that a long hold is one line. */
  refusal: string | null = null;
  /** Whether its last try found the stored moment due, and the calendar not. */
  isOffCalendar = false;
  iterations = 0;
  notices = 0;

  constructor(
    private readonly owner: LoopProject,
    readonly name: string,
  ) {}

  get ticking(): boolean {
    return this.ticks > 0;
  }

  get hasFreeLane(): boolean {
    return !this.isBeingRead && !this.isEntering && this.ticks < this.due.lanes;
  }

  get files(): Loop {
    return loopAt(this.owner.project, this.name);
  }

  take(state: LoopState, now: Instant): void {
    // A job's state may be older than what was read while the job ran, so the next scan reads the files again.
    this.stamp = NaN;
    const due = dueStateOf(state);
    const steered = due.steeredAt !== this.due.steeredAt;
    if (steered) this.delay = NO_DELAY;
    if (due.wantsAt !== this.due.wantsAt) this.isOffCalendar = false;
    if (due.wantsAt === null) this.setProblem(null);
    this.wantsPruning ||= this.due === UNREAD && state.iterations > ALWAYS_KEPT;
    // Damage reads as a halt before anyone has recorded it, and so before it has a notice.
    const hasNews = state.notices !== this.notices || (steered && state.status.is === 'halted');
    const mayBeCleared = due.overdue && due.lateFrom !== this.due.lateFrom;
    if (hasNews || mayBeCleared || this.wantsPruning || this.owner.shared) this.maintainBy(now);
    [this.due, this.iterations, this.notices] = [due, state.iterations, state.notices];
    this.hasLanes = laneCount(state) > 1;
    const before = this.awaited;
    this.awaited = due.wantsAt === null ? [] : awaitedFiles(this.files, state);
    if (before.join('\0') !== this.awaited.join('\0')) this.owner.updateWatch();
  }

  takeNews(news: News): void {
    if (news.is === 'log') this.say(news.level, news.message, news.fields);
    else if (news.is === 'state') this.take(news.state, Date.now());
    else if (news.is === 'maintain') this.maintainBy(news.at);
  }

  maintainBy(at: Instant): void {
    this.maintainAt = Math.min(this.maintainAt, at);
  }

  say(level: Level, message: string, fields: object = {}): void {
    const project = this.owner.project.root;
    this.owner.log(level, `${this.name} (${project}): ${message}`, { project, loop: this.name, ...fields });
  }

  /** A problem is logged when it starts, changes or ends. */
  setProblem(why: string | null): void {
    if (why !== this.problem) this.say(why === null ? 'info' : 'error', why ?? 'it can be driven again');
    this.problem = why;
  }
}
