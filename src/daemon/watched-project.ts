import { join } from 'node:path';
import type { LoopState } from '../core/loop/state.js';
import { cutShort, UNREAD } from '../core/schedule/agenda.js';
import { ALWAYS_KEPT } from '../core/loop/log-retention.js';
import { attempt, blind, known, messageOf, type Reading } from '../core/base/reading.js';
import { plural } from '../core/base/text.js';
import { DAY, MINUTE, SECOND, type Instant } from '../core/base/time.js';
import { peekLedger } from '../disk/ledger.js';
import { statIfPresent } from '../disk/read.js';
import { stampOf } from '../disk/stamp.js';
import { watchPaths } from '../disk/watch.js';
import { loopAt, loopNameSet, snapshotFile, type Loop } from '../loop/loop.js';
import { ledgerOf } from '../loop/read.js';
import { readFleetApproval } from '../project/fleet-approval.js';
import { readFreeze } from '../project/freeze.js';
import type { Host } from '../project/host.js';
import { projectAt, type Project } from '../project/project.js';
import { wakeFile } from '../project/registry.js';
import { Outage } from './outage.js';
import { Threads } from './threads.js';
import { WatchedLoop, type LoopProject } from './watched-loop.js';
import type { Log } from './log.js';

/** Looking at every loop's files costs in proportion, so it is done this long apart for each, within limits. */
const SCAN_SPACING = { perLoopMs: 60, leastMs: 2 * SECOND, mostMs: MINUTE };

export interface WatchContext {
  readonly host: Host;
  readonly log: Log;
  readonly threads: Threads;
  /** Asks for a look at the projects, now. */
  readonly onChange: () => void;
}

/** One registered project and its loops. Nothing here throws: what cannot be read becomes a `problem`. */
export class WatchedProject implements LoopProject {
  readonly loops = new Map<string, WatchedLoop>();
  /** Set before any loop is added. */
  project!: Project;
  wakes = 0;
  shared = false;
  hasHeartbeat = false;
  heartbeatAt: Instant = 0;
  maintenance = 0;
  problem: string | null = null;
  readonly outage = new Outage();
  readonly log: Log;
  private readonly wakePaths: string[];
  private wakeStamp = NaN;
  private fleetHash: string | null | undefined;
  private scanAt: Instant = 0;
  private watching = { files: '', isCurrent: true, stop: (): void => undefined };
  private pruneAt: Instant = Date.now() + DAY;

  constructor(
    private readonly context: WatchContext,
    readonly root: string,
  ) {
    const { host } = context;
    this.log = context.log;
    this.wakePaths = [wakeFile({ host, root } as Project), join(root, '.loops')];
  }

  /** Two `stat` calls, unless something has happened. Says whether it looked at the loops. */
  look(now: Instant): boolean {
    const seen = attempt(() => stampOf(...this.wakePaths));
    const stamp = seen.known ? seen.value : -1;
    const woken = stamp !== this.wakeStamp;
    this.wakeStamp = stamp;
    if (woken) this.wakes++;
    const isDue = woken || now >= this.scanAt;
    if (isDue) this.scan(woken, now);
    if (!this.watching.isCurrent) this.watchAwaitedFiles();
    return isDue;
  }

  updateWatch(): void {
    this.watching.isCurrent = false;
  }

  close(): void {
    this.watching.stop();
  }

  /** Where no event comes, a held loop is still tried again after its delay. */
  private watchAwaitedFiles(): void {
    const paths = [...new Set([...this.loops.values()].flatMap(({ awaited }) => awaited))];
    const files = paths.join('\0');
    this.watching.isCurrent = true;
    if (files === this.watching.files) return;
    this.watching.stop();
    const wake = (): void => {
      this.wakeStamp = NaN;
      this.context.onChange();
    };
    const onError = (error: unknown): void =>
      this.log('warn', `${this.root}: its files cannot be watched: ${messageOf(error)}`);
    this.watching = {
      files,
      isCurrent: true,
      stop: paths.length > 0 ? watchPaths(paths, wake, onError) : () => undefined,
    };
  }

  scanSoon(): void {
    this.scanAt = 0;
  }

  /** Whatever was put off by the old clock is looked at again. */
  clockWentBack(now: Instant): void {
    this.scanAt = this.heartbeatAt = 0;
    if (this.outage.lookAt !== Infinity) this.outage.lookAt = 0;
    for (const loop of this.loops.values()) {
      loop.delay = cutShort(loop.delay, now);
      loop.excusedAt = Math.min(loop.excusedAt, now);
      if (loop.maintainAt !== Infinity) loop.maintainBy(now);
    }
  }

  private scan(woken: boolean, now: Instant): void {
    const scanned = attempt(() => this.readLoops(woken, now));
    const problem = scanned.known ? null : scanned.why;
    if (problem !== null) {
      for (const loop of this.loops.values()) this.drop(loop);
      // Its heartbeat stops, which is how a person hears that it is not driven.
      [this.hasHeartbeat, this.fleetHash] = [false, undefined];
    }
    if (problem !== this.problem) {
      const message = problem ?? `it is back, with ${plural(this.loops.size, 'loop')}`;
      this.log(problem === null ? 'info' : 'warn', `${this.root}: ${message}`, { project: this.root });
    }
    this.problem = problem;
    const { perLoopMs, leastMs, mostMs } = SCAN_SPACING;
    this.scanAt = now + Math.min(mostMs, Math.max(leastMs, this.loops.size * perLoopMs));
  }

  private readLoops(woken: boolean, now: Instant): void {
    if (statIfPresent(this.root) === null) throw new Error('the folder is gone; it is driven again if it comes back');
    const project = (this.project = projectAt(this.context.host, this.root));
    const fleetChanged = this.readFleet();
    const names = loopNameSet(project);
    for (const loop of this.loops.values()) if (!names.has(loop.name)) this.drop(loop);
    for (const name of names) this.readIfChanged(loopAt(project, name));

    const freeze = readFreeze(project);
    const thawed = !freeze.known || freeze.value === null;
    const pruning = now >= this.pruneAt;
    if (pruning) this.pruneAt = now + DAY;
    for (const loop of this.loops.values()) {
      const { endedBy } = loop.delay;
      if ((endedBy === 'wake' && woken) || (endedBy === 'thaw' && thawed)) loop.delay = cutShort(loop.delay, now);
      loop.wantsPruning ||= pruning && loop.iterations > ALWAYS_KEPT;
      if (loop.wantsPruning || (fleetChanged && (loop.notices > 0 || this.shared))) loop.maintainBy(now);
    }
  }

  private readFleet(): boolean {
    const fleet = readFleetApproval(this.project);
    // The ticks say that it cannot be read, and alerts go to the receivers that were last approved.
    if (!fleet.known) return false;
    const { config, fileHash } = fleet.value;
    if (fileHash === this.fleetHash) return false;
    this.fleetHash = fileHash;
    this.shared = config.store !== null;
    this.hasHeartbeat = config.heartbeat !== null;
    this.heartbeatAt = 0;
    return true;
  }

  private readIfChanged(files: Loop): void {
    const loop = this.loops.get(files.name) ?? new WatchedLoop(this, files.name);
    // A tick brings the state with it as it ends. With lanes, a `resume` cannot wait for that.
    if ((loop.ticking && !loop.hasLanes) || loop.isBeingRead) return;
    const stamp = attempt(() => stampOf(files.journal, snapshotFile(files)));
    // A loop with no history has nothing to be driven for.
    if (stamp.known && stamp.value === 0 && loop.iterations === 0) return this.drop(loop);
    if (stamp.known && stamp.value === 0) {
      [loop.due, loop.stamp] = [UNREAD, NaN];
      return loop.setProblem(`its history is gone: restore ${files.journal}, or approve it to start afresh`);
    }
    this.loops.set(loop.name, loop);
    if (stamp.known && stamp.value === loop.stamp) return;
    const take = (state: Reading<LoopState>): void => {
      if (!state.known || loop.due === UNREAD) loop.setProblem(state.known ? null : state.why);
      if (state.known) loop.take(state.value, Date.now());
      else loop.due = UNREAD;
      loop.stamp = stamp.known && state.known ? stamp.value : NaN;
    };
    const peeked = stamp.known ? attempt(() => peekLedger(ledgerOf(files))) : stamp;
    if (!peeked.known) return take(blind(`could not read the state of ${loop.name}: ${peeked.why}`));
    if (peeked.value !== null) return take(known(peeked.value));
    // It takes a replay of the journal, which may be long.
    loop.isBeingRead = true;
    void this.context.threads
      .run('read', files, undefined, () => undefined)
      .then((state) => {
        loop.isBeingRead = false;
        take(state);
        if (state.known) this.scanSoon();
        this.context.onChange();
      });
  }

  /** One that is ticking stays until it has finished, so that it is counted, and is not started twice. */
  private drop(loop: WatchedLoop): void {
    if (!loop.ticking && this.loops.delete(loop.name) && loop.awaited.length > 0) this.updateWatch();
  }
}
