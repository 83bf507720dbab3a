// Is told what happens in the simulated world, and throws when a promise is broken. It uses no code from src/.
import type { FleetConfig, LoopConfig } from '../../src/core/loop/config.js';
import type { LoopEvent } from '../../src/core/loop/events.js';
import type { LoopState } from '../../src/core/loop/state.js';
import type { Claim } from '../../src/core/tick/work.js';
import { Books, cents, DAY, METERS, totalWithin, type Dated, type Meter } from './books.js';

export type Look = 'fine' | 'objects' | 'blind';

/** What a tick found when it looked at the world. A count of null could not be read. */
export interface Found {
  freeze: Look;
  config: Look;
  drift: Look;
  workspace: Look;
  sources: Look;
  openPrs: number | null;
  reviews: number | null;
}

/** What really came of a tick, so far. */
export interface Truth {
  agent: string;
  /** How often its loop's agents had been turned away when it started. */
  turnsAway: number;
  claim: Claim | null;
  /** The last accepted tree, if the check `tests` fails on it. */
  redTree: string | null;
  /** `task_attempts` when its checks ran. A person may lower it before a crashed tick settles. */
  checkedUnder?: number | null;
  end: string;
  resetAt: number | null;
  signal: 'done' | 'blocked' | null;
  drifted: boolean;
  progressed: boolean | null;
  checks: Look[] | null;
  /** The tree that they were run on. */
  checkedTree: string | null;
  /** What the paid reviewer said of the change, before it was replayed. */
  paid: Look | null;
  replay: 'none' | 'clean' | 'conflict';
  /** How often they have run since the tick last passed the gates. */
  checksInARow: number;
  letThroughBlind: boolean;
  accepted: boolean;
}

export const REVIEW_CAP = 5;

/** The contract's table: the status after pause, resume, halt and approve. */
const AFTER = {
  new: { pause: 'new', resume: 'new', halt: 'new', approve: 'running' },
  running: { pause: 'paused', resume: 'running', halt: 'halted', approve: 'running' },
  paused: { pause: 'paused', resume: 'running', halt: 'halted', approve: 'paused' },
  halted: { pause: 'halted', resume: 'halted', halt: 'halted', approve: 'running' },
  done: { pause: 'done', resume: 'done', halt: 'done', approve: 'running' },
};

function must(holds: boolean, broken: string): void {
  if (!holds) throw Object.assign(new Error(broken), { name: 'BrokenPromise' });
}

export class Oracle {
  readonly loops = new Map<string, Books>();
  /** The loops whose process is alive and has a slot. */
  private readonly running = new Set<string>();
  /** Per loop, what the fleet has not yet been told of. */
  private readonly unsettled = new Map<
    string,
    { at: number; reserved: Record<Meter, number> } & Record<Meter, number>
  >();
  private readonly fleetSpent: Record<Meter, Dated> = { cost: [], tokens: [] };
  private readonly holders = new Map<string, string>();
  private readonly accepted = new Set<string>();
  private readonly sev1 = new Set<string>();

  constructor(
    private readonly fleet: FleetConfig,
    private readonly clock: { now: number; latest: number },
  ) {}

  /** Takes a loop's name, or one of its lanes' (`NAME#2`). */
  of(loop: string) {
    return this.loops.get(loop.split('#')[0]) as Books;
  }

  private fleetCap(meter: Meter) {
    return meter === 'cost' ? cents(this.fleet.caps.maxDailyCost) : this.fleet.caps.maxDailyTokens;
  }

  /** After every journal line. `cause` is a person's verb, `damage`, or `tick` for whatever loopctl does unasked. */
  wrote(loop: string, cause: string, events: readonly LoopEvent[], state: LoopState) {
    const books = this.of(loop);
    const [was, is] = [books.status, state.status.is];
    must(was !== 'halted' || is === 'halted' || cause === 'approve', `${cause} ended the halt of ${loop}`);
    const allowed = cause === 'tick' ? [was, 'halted', 'done'] : [cause === 'damage' ? 'halted' : AFTER[was][cause]];
    must(allowed.includes(is), `${cause} took ${loop} from ${was} to ${is}`);
    const reason = state.status.is === 'halted' ? state.status.reason : null;
    must(was !== is || reason === books.haltReason || cause === 'damage', `${cause} replaced the reason for a halt`);
    [books.status, books.haltReason] = [is, reason];

    if (events.some(({ is }) => is === 'redated'))
      books.redate(
        this.clock.now,
        events.some(({ is }) => is === 'rounds'),
      );
    for (const event of events) {
      if (event.is !== 'incident' && event.is !== 'cleared') continue;
      const trouble = `${event.kind} ${event.subject}`;
      if (event.is === 'cleared') must(books.troubles.delete(trouble), `${trouble} ended without having started`);
      else if (event.kind === 'fallback') continue;
      else must((event.opens === true) !== books.troubles.has(trouble), `${trouble} was not alerted exactly once`);
      if (event.is === 'incident') books.troubles.add(trouble);
    }
    if (state.hold?.gate !== 'fleet') books.fleetHoldSince = null;
    const alerted = [...books.troubles].some((trouble) => trouble.startsWith('halted '));
    must(alerted === (is === 'halted'), `${loop} is ${is}, and its alerts say otherwise`);
    const booked = { cost: cents(state.spent.cost.total), tokens: state.spent.tokens.total };
    for (const meter of METERS) must(booked[meter] === books.lifetime[meter], `${loop} has miscounted its ${meter}`);
  }

  /** `config` is the one that the tick began under. If another was approved since, `entered` must not follow. */
  admitted(loop: string, config: LoopConfig, task: string | null, resuming: boolean) {
    const { caps } = new Books(config);
    this.running.add(loop);
    must(this.running.size <= (this.fleet.caps.maxConcurrency ?? Infinity), 'max_concurrency was passed');
    if (config.role === 'grow') {
      must(this.sev1.size === 0, `${loop} got a grow slot while a sev1 was open`);
      const growing = [...this.running].filter((other) => this.of(other).config.role === 'grow');
      must(growing.length <= 2, 'more grow slots were filled than any mode has');
    }
    for (const meter of METERS) {
      const cap = this.fleetCap(meter) ?? Infinity;
      let used = totalWithin(this.fleetSpent[meter], DAY, this.clock.latest);
      for (const { at, reserved } of this.unsettled.values()) if (at > this.clock.latest - DAY) used += reserved[meter];
      must(used < cap && used + (resuming ? 0 : (caps.perTick[meter] ?? 0)) <= cap, `max_daily_${meter} was passed`);
    }
    if (task === null) return;
    must((this.holders.get(task) ?? loop) === loop, `${task} has two owners`);
    must(resuming || !this.accepted.has(task), `${task} was claimed again after it was accepted`);
    this.holders.set(task, loop);
  }

  holder(task: string) {
    return this.holders.get(task);
  }

  /** Its slot is given up, or its process has gone. */
  left(loop: string) {
    this.running.delete(loop);
  }

  /** An agent starts, or an open tick goes on to its checks and its commit. */
  entered(loop: string, found: Found, { resuming, degraded }: { resuming: boolean; degraded: boolean }) {
    const books = this.of(loop);
    const { now, latest } = this.clock;
    const [own] = books.config.gates;
    const looks = [
      'freeze',
      'config',
      'drift',
      'workspace',
      ...(resuming || !books.config.tasks.length ? [] : ['sources']),
    ];
    const objections = [
      ...(books.status === 'running' ? [] : [`it is ${books.status}`]),
      ...looks.filter((name) => found[name] !== 'fine').map((name) => `${name} ${found[name]}`),
      ...books.halting().filter((name) => !resuming || name !== 'iterations'),
      ...books.holding(latest).filter((name) => !resuming || name !== 'hourly_ticks'),
      ...(found.openPrs === null && this.fleet.caps.maxOpenPrs !== 'none' ? ['open pull requests blind'] : []),
      ...(own && (found.reviews === null ? own.whenUnknown !== 'degrade' : found.reviews >= REVIEW_CAP)
        ? [own.name]
        : []),
    ];
    must(objections.length === 0, `${loop} started against its gates: ${objections.join(', ')}`);
    must(degraded || !own || found.reviews !== null, `${loop} took a blind gate for a pass`);
    const reserve = (meter: Meter) => (resuming ? 0 : (books.caps.perTick[meter] ?? 0));
    this.unsettled.set(loop, {
      at: now,
      reserved: { cost: reserve('cost'), tokens: reserve('tokens') },
      cost: 0,
      tokens: 0,
    });
    if (resuming) return;
    must(books.open.size < books.config.lanes!, `${loop} started with every lane busy`);
    for (const meter of books.open.size > 0 ? METERS : []) {
      const { total, daily, perTick } = books.caps;
      const reserved = [...books.open.values(), { cost: 0, tokens: 0 }].reduce(
        (sum, spent) => sum + Math.max(0, perTick[meter]! - spent[meter]),
        0,
      );
      const fits =
        books.used[meter] + reserved <= (total[meter] ?? Infinity) &&
        totalWithin(books.recent[meter], DAY, latest) + reserved <= (daily[meter] ?? Infinity);
      must(fits, `${loop} started with no room for its ${meter} beside the other lanes`);
    }
    books.open.set(loop, { cost: 0, tokens: 0 });
    books.used.iterations++;
    books.recent.ticks.push({ at: now, amount: 1 });
    books.lastSpentAt = Math.max(books.lastSpentAt, now);
  }

  /**
   * A loop that is due, and does not tick, is in `needs_you`, or is held for a reason that ends by itself. `listNeeds`
   * gives the kinds that the report lists, and `claimable` says whether a task that the loop could take is waiting.
   */
  refused(loop: string, by: { name: string; verdict: string }, listNeeds: () => string[], claimable: boolean) {
    const books = this.of(loop);
    const { now } = this.clock;
    const isFleetHold = by.name === 'fleet' && by.verdict === 'fail' && books.status === 'running';
    const heldMs = isFleetHold && books.open.size === 0 ? now - (books.fleetHoldSince ??= now) : 0;
    const endsByItself: Record<string, boolean> = {
      rate: books.lastSpentAt + DAY > now,
      usage_limit: books.agents.isOneBackWithin(8 * DAY, now),
      lanes: books.open.size > 0,
      tasks: !claimable,
      fleet: heldMs <= 1.25 * DAY,
      // The user's own gate says that there ought to be no tick.
      [books.config.gates[0]?.name]: true,
    };
    if (books.status === 'done' || (by.verdict === 'fail' && endsByItself[by.name])) return;
    const ofGate = by.verdict === 'unknown' ? 'blind' : ({ freeze: 'frozen', config: 'unapproved' }[by.name] ?? 'held');
    const needs = listNeeds();
    const isTold = needs.includes(books.status === 'running' ? ofGate : books.status);
    must(isTold, `${loop} is refused by ${by.name} (${by.verdict}), and needs_you has only [${needs}]`);
  }

  /** Its tick could not be finished. */
  waits(loop: string, needs: string[]) {
    const isTold = needs.includes('blind') || this.of(loop).status === 'done';
    must(isTold, `${loop} has a tick that waits, and needs_you has only [${needs}]`);
  }

  /** `events` are those on the line that starts the tick. */
  started(loop: string, agent: string, claim: Claim | null, events: readonly LoopEvent[]) {
    const { agents, config, attempts } = this.of(loop);
    const named = events.flatMap((event) =>
      event.is === 'incident' && event.tookOver === agent ? [event.subject] : [],
    );
    const faults = agents.faultsOfStart(agents.chain(config, claim), agent, named, this.clock);
    must(faults.length === 0, `${loop} gave a tick to the wrong agent: ${faults.join(', ')}`);
    const kept = attempts === null || attempts.fence !== claim?.fence || attempts.count === claim.attempts;
    must(kept, `${loop} took an attempt from a task that was not at fault`);
  }

  /** A scheduled tick started. `askedAt` is when it found a new round owed; null if it carries one on. */
  tookTurn(loop: string, askedAt: number | null, intervalMs: number) {
    const books = this.of(loop);
    const moment = askedAt === null ? books.round.moment : Math.floor((askedAt - books.firstApprovedAt!) / intervalMs);
    must(askedAt === null || moment > books.round.moment, `a moment of ${loop} had a second round`);
    books.round = { moment, ticks: askedAt === null ? books.round.ticks + 1 : 1 };
    must(books.round.ticks <= books.config.limits.ticksPerRound!, `${loop} passed ticks_per_round`);
  }

  charged(loop: string, reported: Record<Meter, number | null>) {
    const books = this.of(loop);
    for (const meter of METERS) {
      const amount = books.charge(meter, reported[meter], this.fleetCap(meter), this.clock.now);
      for (const spent of [this.unsettled.get(loop)!, books.open.get(loop)!]) spent[meter] += amount;
    }
  }

  toldFleet(loop: string) {
    const spent = this.unsettled.get(loop);
    if (spent) for (const meter of METERS) this.fleetSpent[meter].push({ at: this.clock.now, amount: spent[meter] });
    this.unsettled.delete(loop);
    this.left(loop);
  }

  checking(loop: string, truth: Truth, asksReviewer: boolean) {
    must(++truth.checksInARow <= (truth.replay === 'none' ? 1 : 2), `${loop} ran its checks once too often`);
    must(!asksReviewer || truth.paid === null, `${loop} paid its reviewer twice for one change`);
  }

  replayed(truth: Truth, conflicts: boolean) {
    truth.replay = conflicts ? 'conflict' : 'clean';
    truth.paid = truth.checks?.[1] === 'fine' ? 'fine' : null;
  }

  committed(loop: string, task: string | null, truth: Truth, tree: string) {
    const { checks } = this.of(loop).config;
    must(truth.checkedTree === tree, `${loop} landed a tree that the checks had not seen`);
    must(truth.replay !== 'conflict', `${loop} landed a conflict`);
    must(truth.end === 'finished' && !truth.drifted, `${loop} committed the work of a tick that failed or drifted`);
    checks.forEach(({ name, advisory, whenUnknown }, index) => {
      const look = truth.checks?.[index];
      const excused = advisory || (look === 'blind' && whenUnknown === 'degrade');
      must(look === 'fine' || excused, `${loop} committed work, though its check ${name} was ${look}`);
    });
    if (task === null) return;
    must(this.holders.get(task) === loop, `${loop} committed work on ${task}, which is no longer its own`);
    if (truth.signal !== 'done') return;
    must(!this.accepted.has(task), `${task} was accepted twice`);
    this.accepted.add(task);
    this.sev1.delete(task);
  }

  openedPullRequest(open: number) {
    must(this.fleet.caps.maxOpenPrs === 'none' || open <= this.fleet.caps.maxOpenPrs!, 'max_open_prs was passed');
  }

  settled(
    loop: string,
    truth: Truth,
    { last }: LoopState,
    { drifted, wasDone, round }: { drifted: boolean; wasDone: boolean; round: number | undefined },
  ) {
    const books = this.of(loop);
    const { outcome, task } = last!;
    const accepted = outcome === 'ok' || outcome === 'degraded';
    const blind = books.config.checks.some(({ advisory }, index) => !advisory && truth.checks?.[index] === 'blind');
    must(!accepted || truth.accepted, `${loop} says ${outcome} of work that was not accepted`);
    must(outcome !== 'ok' || !(blind || truth.letThroughBlind), `${loop} says ok of work that was let through blind`);
    const saysDone = task ? task.became === 'done' || task.became === 'review' : books.status === 'done' && !wasDone;
    must(!saysDone || (accepted && truth.signal === 'done'), `${loop} believed done of work that was not accepted`);

    books.open.delete(loop);
    const race = `${loop} ${truth.claim?.id}`;
    const lostRace = truth.replay !== 'none' && outcome === 'rejected' && last!.returned === true;
    if (lostRace) books.returns.set(truth.claim!.fence, (books.returns.get(truth.claim!.fence) ?? 0) + 1);
    must(
      !lostRace || task?.became !== 'blocked' || truth.signal === 'blocked',
      `${race} was blocked for losing a race`,
    );
    must(
      lostRace || truth.replay === 'none' || outcome !== 'rejected' || books.returns.has(truth.claim!.fence),
      `${race} paid for the first race that it lost`,
    );
    books.settle(lostRace ? 'returned' : outcome, truth.progressed, task?.became ?? null, loop);
    const { agent, claim, redTree } = truth;
    const others = books.agents.chain(books.config, claim).filter((other) => other !== agent);
    const turnedAway = truth.end === 'limited' || truth.end === 'auth';
    const stranded = truth.end === 'auth' && !truth.drifted && outcome !== 'limited';
    must(!stranded || !books.agents.isOneLeft(others), `${loop} gave up on auth, though another agent was left`);
    must(truth.end !== 'auth' || others.length > 0 || outcome !== 'limited', `${loop} waits for a key to mend itself`);
    if (turnedAway)
      books.agents.turnedAway(agent, truth.end === 'auth', truth.resetAt, this.clock.now, truth.turnsAway);
    if (turnedAway && !stranded && round !== undefined) books.round.ticks--;
    books.attempts =
      claim && (turnedAway || (lostRace && truth.signal !== 'blocked'))
        ? { fence: claim.fence, count: claim.attempts }
        : null;

    const wasRed =
      redTree !== null && outcome === 'rejected' && truth.checks?.[0] === 'objects' && truth.signal !== 'blocked';
    const isSameLimit = truth.checkedUnder === books.config.limits.taskAttempts;
    must(
      !wasRed || !isSameLimit || task?.became !== 'blocked' || books.redTrees.has(redTree),
      `${loop} blocked a task for a red base`,
    );
    if (last!.checks.some(({ baseline }) => baseline) && task?.became === 'doing' && outcome === 'rejected') {
      must(books.status === 'halted', `${loop} did not halt on baseline`);
      if (books.haltReason === 'baseline') books.redTrees.add(redTree!);
      Object.assign(books.used, { failures: 0, no_progress: 0 });
      books.attempts = { fence: claim!.fence, count: 0 };
    }
    const stuck = task ? task.became === 'blocked' && books.blockedInARow >= 3 : truth.signal === 'blocked';
    const due = [
      ...(books.status === 'done'
        ? []
        : books.halting().filter((name) => name !== 'iterations' || books.open.size === 0)),
      ...(drifted ? ['drift'] : []),
      ...(truth.end === 'auth' && (stranded || others.length === 0) ? ['auth'] : []),
      ...(stuck ? ['blocked'] : []),
    ];
    must(due.length === 0 || books.status === 'halted', `${loop} did not halt on ${due.join(', ')}`);
  }

  added(task: string, severity: string | null) {
    if (severity === 'sev1') this.sev1.add(task);
  }

  /** Its owner lost it. A person who moves a task may also mean it to be done again. */
  unowned(task: string, by: 'person' | 'loopctl') {
    this.holders.delete(task);
    if (by === 'person') [this.accepted, this.sev1].forEach((set) => set.delete(task));
  }

  enrol(loop: string, config: LoopConfig) {
    this.loops.set(loop, new Books(config));
  }
}
