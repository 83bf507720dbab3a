// What a tick needs of the place where it works. There are three kinds: a worktree, the person's checkout, a folder.
import type { Verdict } from '../core/base/verdict.js';
import type { LoopEvent } from '../core/loop/events.js';
import type { Approval, Branch, Lane, LoopState } from '../core/loop/state.js';
import type { Findings } from '../core/tick/drift.js';
import type { TaskResult } from '../core/tick/judgement.js';
import type { Scope } from '../core/tick/scope.js';
import type { Claim } from '../core/tick/work.js';
import type { RawChange } from '../git/changes.js';
import type { LoopEnvironment } from '../loop/environment.js';
import type { Loop } from '../loop/loop.js';
import type { Surroundings } from '../process/run.js';

export interface Inspection {
  readonly found: Findings;
  readonly drift: string | null;
  /** Set if that drift blocks the open tick's task, and does not halt the loop. */
  readonly blocksTask?: true;
  /** null in place. */
  readonly branches: BranchTips | null;
}

/** Where git has the loop's branch and its base. */
export interface BranchTips {
  readonly tip: string | null;
  readonly baseTip: string;
  /** Where a person has `loop/NAME` checked out, if anywhere. */
  readonly checkedOutAt: string | null;
}

/** Whoever has a lane's tick lock. Only they may change its workspace. */
export interface LaneHolder {
  readonly loop: Loop;
  readonly approval: Approval;
  readonly environment: LoopEnvironment;
  /** As of the last write, with what has been noted since. */
  readonly state: LoopState;
  readonly lane: Lane;
  /** The one that this lane lands on. null in place, and until its first worktree is made. */
  readonly branch: Branch | null;
  /** Keeps facts for the next write. Whatever cannot be done twice must come after a `save`. */
  note(...events: readonly LoopEvent[]): void;
  save(...events: readonly LoopEvent[]): Promise<void>;
  /** Reads `state` again: another lane may have changed it. */
  refresh(): void;
  say(line: string): void;
  inProject(): Surroundings;
  inWorkspace(): Surroundings;
  /** Runs `work` as the only one who may move the loop's branch, with `state` read afresh. */
  withBranchLock<R>(work: () => Promise<R>): Promise<R>;
  /** Tells the queue where a task's work was parked. */
  noteParked(task: string, ref: string): Promise<void>;
}

export type Readiness =
  /** `events` go on the journal's line with `started`, and not at all if the tick is refused after all. */
  | { readonly is: 'ready'; readonly startTree: string | null; readonly events: readonly LoopEvent[] }
  | { readonly is: 'blind' | 'not set up' | 'conflict'; readonly why: string };

/** How a tick ended, as far as its workspace cares. */
export interface TickEnd {
  readonly tree: string | null;
  readonly accepted: boolean;
  readonly drifted: boolean;
  readonly task: TaskResult | null;
}

export interface LeaveResult {
  /** For the journal's line that settles the tick. */
  readonly events: readonly LoopEvent[];
  readonly parkedRef: string | null;
}

/** Work that has not been accepted. */
export interface Pending {
  /** `tree` is what the workspace holds. */
  readonly found: Findings & { readonly tree: string };
  readonly scope: Scope;
  /** What puts each of its files back as last accepted. */
  readonly undo: readonly RawChange[];
}

/** Keeps git's gc from what the journal is about to name. `recorded` is the state that it has before `events`. */
export interface GcProtection {
  update(recorded: LoopState, events: readonly LoopEvent[]): Promise<void>;
}

/** Every method throws if it could not see, or could not act. */
export interface Workspace {
  /** Whether the files are loopctl's to change. In place they are the person's. */
  readonly isOwn: boolean;
  gcProtection(loop: Loop): GcProtection;
  /** Changes nothing, and needs no lock. */
  inspect(loop: Loop, state: LoopState, approval: Approval): Promise<Omit<Inspection, 'drift'>>;
  /** What the journal must have, once the open tick's work is found to be `tree`. */
  asPending(lane: Lane, tree: string | null): LoopEvent[];
  /** Whether anything but `bookkeeping` differs from the tree that the open tick started on. */
  differs(
    holder: LaneHolder,
    from: string,
    found: Findings & { tree: string },
    bookkeeping: readonly string[],
  ): Promise<boolean>;
  /** The tree or commit before the work that is not yet accepted; null if there is no git to show that work. */
  lastAccepted(lane: Lane): string | null;
  /**
   * Gives `use` a folder with the last accepted tree in it, ready for the checks, and leaves the work, which is `tree`,
   * as it was. null if there can be no such folder.
   */
  onLastAccepted<R>(holder: LaneHolder, tree: string | null, use: (folder: string) => Promise<R>): Promise<R | null>;
  /** Why the open tick's work, which is `tree`, cannot be accepted whatever the checks say; null if it can. */
  whyUnacceptable(holder: LaneHolder, tree: string | null): Promise<string | null>;
  /** Brings the files and refs in line with the journal, as after a crash. */
  restore(holder: LaneHolder): Promise<void>;
  /** Makes it ready for a tick on `claim`, once the gates have let that through. */
  prepare(holder: LaneHolder, inspection: Inspection, claim: Claim | null): Promise<Readiness>;
  /** Runs `setup`, if that is due. `tree` is what the workspace holds. */
  setUp(holder: LaneHolder, tree: string | null): Promise<Verdict>;
  /** Makes it ready for the checks outside a tick, and gives its tree. */
  prepareForChecks(holder: LaneHolder): Promise<string | null>;
  /**
   * Accepts `tree`, which the checks passed, and records that as `committed`. If other work has landed since this began,
   * it is made again on top of that instead, and recorded as `replayed`.
   */
  land(holder: LaneHolder, tree: string | null, message: string): Promise<void>;
  /** Leaves it as the next tick should find it: the work is kept pending, or parked. */
  leave(holder: LaneHolder, end: TickEnd): Promise<LeaveResult>;
  /** null if no tick has worked there. Changes nothing, and needs no lock. */
  pending(loop: Loop, state: LoopState, approval: Approval): Promise<Pending | null>;
  /** Parks what `undo` takes away, then takes it away. `record` gives the events for the journal from the parked ref. */
  discard(holder: LaneHolder, pending: Pending, record: (parked: string | null) => LoopEvent[]): Promise<void>;
  /** Leaves it while the tick waits for a later one to finish it. */
  leaveOpen(lane: Lane): LoopEvent[];
}
