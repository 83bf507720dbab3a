// A tick's dealings with the fleet, from asking for a slot to settling it. Each is one transaction, and safe to repeat.
import { DAY, SECOND, type Instant } from '../base/time.js';
import type { Verdict } from '../base/verdict.js';
import { METERS, sum, type Meter } from '../base/spend.js';
import { addToWindow, redated, type Window, windowAhead } from '../base/window.js';
import type { FleetConfig } from '../loop/config.js';
import { delivered } from '../review/follow-up.js';
import { withFeedback, type Feedback } from '../tasks/feedback.js';
import { judgeTasks, needsTask, nextTask } from '../tasks/task-gate.js';
import {
  claimed,
  claimOn,
  fileSourceName,
  type Holder,
  holderOf,
  isSameHolder,
  moved,
  promptText,
  renewed,
  type Task,
} from '../tasks/tasks.js';
import type { Claim } from '../tick/work.js';
import { judgeFleet, reservedBy, reservingSlots, type Observations } from './fleet-gate.js';
import {
  type Amounts,
  type Applicant,
  type Change,
  type Decided,
  type Fleet,
  type Member,
  memberOf,
  type Slot,
} from './fleet.js';

export type Admission =
  | {
      readonly admitted: true;
      readonly claim: Claim | null;
      readonly text: string | null;
      readonly feedback: readonly Feedback[];
    }
  | { readonly admitted: false; readonly gate: 'tasks' | 'fleet'; readonly verdict: Verdict };

export interface Request {
  readonly key: string;
  readonly applicant: Applicant;
  readonly pid: number;
  readonly config: FleetConfig;
  readonly observations: Observations;
}

/** A waiter that asks again sooner than this writes nothing. */
const ASK_AGAIN_MS = 15 * SECOND;

/** Takes the loop's place in the line for a slot, or keeps it. */
export function joinLine(fleet: Fleet, now: Instant, applicant: Applicant, pid: number): Change {
  const { owner, lane, role, reserve, resuming } = applicant;
  const member = memberOf(fleet, owner);
  const before = member.waiting;
  if (before?.pid === pid && Math.abs(now - before.askedAt) < ASK_AGAIN_MS) return {};
  const waiting = { since: before?.since ?? now, askedAt: now, pid, lane, role, reserve, resuming };
  return { members: [{ ...member, waiting }] };
}

export function leaveLine(fleet: Fleet, owner: string): Change {
  const member = memberOf(fleet, owner);
  return member.waiting === null ? {} : { members: [{ ...member, waiting: null }] };
}

function granted({ members }: Fleet, owner: string, task: Task | null): Admission {
  const reads = ({ owner: other, sources }: Member): boolean => other !== owner && sources.includes(task?.source ?? '');
  const claim = task && claimOn(task);
  return {
    admitted: true,
    claim: claim?.origin && [...members.values()].some(reads) ? { ...claim, sharedList: true } : claim,
    text: task && promptText(task),
    feedback: task ? task.feedback : [],
  };
}

export function admit(fleet: Fleet, now: Instant, request: Request): Decided<Admission> {
  const { key, pid, config, observations } = request;
  const applicant = { ...request.applicant, hasWorkOf: observations.hasWorkOf };
  const { owner, role, reserve } = applicant;
  const again = fleet.head.slots.find((slot) => slot.key === key);
  if (again) return { change: {}, result: granted(fleet, owner, again.task && heldUnder(fleet, again.task)) };

  const next = nextTask(fleet.tasks, applicant);
  if (next === null && needsTask(applicant)) {
    const { verdict } = judgeTasks(fleet, applicant);
    return { change: leaveLine(fleet, owner), result: { admitted: false, gate: 'tasks', verdict } };
  }
  const verdict = judgeFleet(fleet, now, config, applicant, observations);
  if (verdict.verdict !== 'pass') {
    return { change: joinLine(fleet, now, applicant, pid), result: { admitted: false, gate: 'fleet', verdict } };
  }

  const leaseUntil = now + config.leaseTtlMs;
  const isNew = next?.state === 'todo';
  const fence = fleet.head.fence + Number(isNew);
  const task = next && (isNew ? claimed(next, applicant, fence, now, config.leaseTtlMs) : renewed(next, leaseUntil));
  const held = task && { id: task.id, fence: task.fence, isNew };
  const slot: Slot = { key, ...holderOf(applicant), role, reserved: reserve, leaseUntil, task: held };
  // The lane's own older slot is of a tick that died, perhaps just after opening its pull request.
  const others = reservingSlots(fleet, now, observations.deadSlots).filter((other) => !isSameHolder(other, applicant));
  const ended = fleet.head.ended + fleet.head.slots.length - others.length;
  const head = { slots: [...others, slot], fence, ended };
  return {
    change: { ...leaveLine(fleet, owner), head, tasks: task ? [task] : [] },
    result: granted(fleet, owner, task),
  };
}

/** The task, unless this claim on it has been taken away. */
export function heldUnder(fleet: Fleet, { id, fence }: Pick<Claim, 'id' | 'fence'>): Task | null {
  const task = fleet.tasks.get(id);
  return task?.fence === fence ? task : null;
}

export function giveBack(fleet: Fleet, now: Instant, key: string): Change {
  const slot = fleet.head.slots.find((other) => other.key === key);
  if (slot === undefined) return {};
  const task = slot.task?.isNew ? heldUnder(fleet, slot.task) : null;
  return {
    head: { slots: fleet.head.slots.filter((other) => other !== slot) },
    tasks: task ? [moved(task, 'todo', null, now)] : [],
  };
}

/**
 * A lane that died between its admission and its start has a slot, and perhaps a task, that its journal does not know.
 * Another lane gives them back. `seen` is as they were before that lane was found to be idle.
 */
export function giveBackUnstarted(
  fleet: Fleet,
  now: Instant,
  seen: { slots: readonly Slot[]; tasks: readonly Task[] },
): Change {
  const slots = fleet.head.slots.filter(({ key }) => !seen.slots.some((slot) => slot.key === key));
  const tasks = seen.tasks.flatMap((task) => {
    const present = heldUnder(fleet, task);
    const isTakenUp = slots.some((slot) => slot.task?.id === task.id);
    return present?.state === 'doing' && !isTakenUp ? [moved(present, 'todo', null, now)] : [];
  });
  return { head: { slots }, tasks };
}

/** Renews the leases of the lane's slot and of its loop's tasks, once a third of their time has gone. */
export function renewLeases(fleet: Fleet, now: Instant, holder: Holder, leaseTtlMs: number): Change {
  const until = now + leaseTtlMs;
  const isDue = (leaseUntil: Instant): boolean => until - leaseUntil >= leaseTtlMs / 3;
  const due = fleet.head.slots.find((slot) => isSameHolder(slot, holder) && isDue(slot.leaseUntil));
  const tasks = fleet.tasks.inState('doing').filter(({ lease }) => lease?.owner === holder.owner && isDue(lease.until));
  return {
    head: due ? { slots: fleet.head.slots.map((slot) => (slot === due ? { ...slot, leaseUntil: until } : slot)) } : {},
    tasks: tasks.map((task) => renewed(task, until)),
  };
}

/** Ends the leases of slots whose driver has died, which is how other machines learn that they are free. */
export function endLeases(fleet: Fleet, now: Instant, dead: ReadonlySet<string>): Change {
  const ends = ({ key, leaseUntil }: Slot): boolean => dead.has(key) && leaseUntil > now;
  const { slots } = fleet.head;
  return slots.some(ends)
    ? { head: { slots: slots.map((slot) => (ends(slot) ? { ...slot, leaseUntil: now } : slot)) } }
    : {};
}

export interface TaskSettled {
  readonly claim: Claim;
  readonly fate: 'doing' | 'done' | 'review' | 'blocked';
  readonly fruitless: boolean;
  readonly attemptsBack?: true;
  readonly asked?: true;
  readonly why: string | null;
  readonly parkedRef: string | null;
  readonly commit: string | null;
  readonly pullRequest: string | null;
  readonly summary: string | null;
}

export interface Settlement {
  readonly spent: Amounts;
  readonly task: TaskSettled | null;
  /** Items that the tick ticked off or deleted in the project's own files: that must close nothing. */
  readonly ignored: readonly { readonly file: string; readonly tag?: string; readonly keys: readonly string[] }[];
}

/** Old spend is forgotten two entries late, so that one tick under a clock that is ahead does not wipe the day's. */
function book(spent: Fleet['head']['spent'], now: Instant, amountOf: (meter: Meter) => number): typeof spent {
  const add = (meter: Meter): Window =>
    addToWindow(spent[meter], now, DAY, amountOf(meter), Math.min(now, spent[meter].at(-2)?.[0] ?? 0));
  return { cost: add('cost'), tokens: add('tokens') };
}

const SETTLED_KEYS_KEPT = 4;

/** A lane that crashed may settle again long after the others have moved on, so each keeps its own latest marks. */
function withSettled(marks: readonly string[], added: string): string[] {
  const isOwn = (mark: string): boolean => mark.split('@')[1] === added.split('@')[1];
  return [...marks.filter((mark) => !isOwn(mark)), ...[...marks.filter(isOwn), added].slice(-SETTLED_KEYS_KEPT)];
}

export function settle(
  fleet: Fleet,
  now: Instant,
  { key, owner, lane = 1, leaseTtlMs }: Holder & { key: string; leaseTtlMs: number },
  { spent, task, ignored }: Settlement,
): Change {
  const { head } = fleet;
  const member = memberOf(fleet, owner);
  const tasks = new Map<string, Task>();
  const before = task && fleet.tasks.get(task.claim.id);
  if (before) tasks.set(before.id, afterTick(before, task, now, leaseTtlMs));
  let marks: Partial<Pick<Fleet['head'], 'sources'>> = {};
  for (const inFile of ignored.filter(({ keys }) => keys.length > 0)) {
    const [source, keys] = [fileSourceName(inFile.file, inFile.tag), new Set(inFile.keys)];
    for (const listed of fleet.tasks.all()) {
      if (listed.source !== source || listed.origin === null || !keys.has(listed.origin.key)) continue;
      tasks.set(listed.id, { ...(tasks.get(listed.id) ?? listed), origin: { ...listed.origin, listed: 'shielded' } });
    }
    // A new stamp, so that a reading of the file from before the tick is not taken for the next one.
    const listed = head.sources[source]?.items;
    const items = listed && { items: { ...listed, ...Object.fromEntries(inFile.keys.map((item) => [item, ''])) } };
    marks = {
      sources: {
        ...(marks.sources ?? head.sources),
        [source]: { ...head.sources[source], stamp: `shielded by ${key}`, generatedAt: null, ...items },
      },
    };
  }
  // A tick that was settled as it waited, or as it was recovered, may still bring news of its task.
  const mark = lane === 1 ? key : `${key}@${lane}`;
  if (member.settled.includes(mark)) return { head: marks, tasks: [...tasks.values()] };
  const owed = (meter: Meter): number => Math.max(0, sum(spent[meter], -(member.presumed?.[key]?.[meter] ?? 0)));
  return {
    head: {
      ...marks,
      slots: head.slots.filter((slot) => slot.key !== key),
      ended: head.ended + 1,
      spent: book(head.spent, now, owed),
    },
    tasks: [...tasks.values()],
    members: [{ ...member, settled: withSettled(member.settled, mark) }],
  };
}

export function withParkedRef(task: Task, ref: string | null): Task {
  return ref === null || task.parkedRefs.includes(ref) ? task : { ...task, parkedRefs: [...task.parkedRefs, ref] };
}

function afterTick(before: Task, result: TaskSettled, now: Instant, leaseTtlMs: number): Task {
  const { claim, fate } = result;
  const task = withParkedRef(before, result.parkedRef);
  const holds = task.state === 'doing' && task.fence === claim.fence;
  // Released in the instant after its work was delivered: to leave it open would have it done twice.
  const deliveredAnyway = task.state === 'todo' && (fate === 'done' || fate === 'review') && result.commit !== null;
  if (!holds && !deliveredAnyway) return task;
  const worked = {
    ...task,
    attempts: result.attemptsBack ? 0 : claim.attempts + Number(result.fruitless),
    why: result.why,
    asked: fate === 'blocked' ? result.asked === true : undefined,
    resumeFrom: undefined,
    commit: result.commit ?? task.commit,
    summary: result.summary ?? task.summary,
    feedback:
      fate === 'blocked' && result.why !== null
        ? withFeedback(task.feedback, {
            kind: 'blocked',
            by: task.lastOwner ?? 'a loop',
            at: now,
            text: result.why,
            work: result.parkedRef,
          })
        : task.feedback,
  };
  const after = result.pullRequest === null ? worked : delivered(worked, result.pullRequest);
  return fate === 'doing' ? renewed(after, now + leaseTtlMs) : { ...after, state: fate, since: now, lease: null };
}

/**
 * For a loop that is removed or forgotten. What its ticks had reserved may have been spent, so it is booked. A machine
 * that was taken for dead may settle them after all, so what has been booked is kept.
 */
export function leave(fleet: Fleet, now: Instant, owner: string, how = 'was removed'): Change {
  const own = fleet.head.slots.filter((slot) => slot.owner === owner);
  const owned = fleet.tasks.inState('doing').filter(({ lease }) => lease?.owner === owner);
  if (own.length === 0 && owned.length === 0 && !fleet.members.has(owner)) return {};
  const spent = book(fleet.head.spent, now, (meter) => reservedBy(own, meter));
  const slots = fleet.head.slots.filter((slot) => slot.owner !== owner);
  const presumed = Object.fromEntries(own.map(({ key, reserved }) => [key, reserved]));
  return {
    head: { slots, spent, ended: fleet.head.ended + own.length },
    tasks: owned.map((task) => moved(task, 'todo', `its loop, ${owner}, ${how}`, now)),
    members: [{ ...memberOf(fleet, owner), sources: [], waiting: null, ...(own.length > 0 && { presumed }) }],
  };
}

/** Once a person has said that the clock is right: spend that is dated ahead counts from now. */
export function redateSpend({ head: { spent } }: Fleet, now: Instant): Change {
  if (METERS.every((meter) => windowAhead(spent[meter], now) === null)) return {};
  return { head: { spent: { cost: redated(spent.cost, now, DAY), tokens: redated(spent.tokens, now, DAY) } } };
}
