import { NO_TALLIES, type Meter, type Tallies } from '../base/spend.js';
import type { Instant } from '../base/time.js';
import type { Window } from '../base/window.js';
import type { Feedback } from '../tasks/feedback.js';
import type { Rejection } from '../tasks/rejection.js';
import type { CheckResult, Claim, HoldCause, Outcome, Signal, WorkEnd } from '../tick/work.js';
import type { PassedOver } from './chain.js';
import type { LoopConfig } from './config.js';

export type Status =
  | { readonly is: 'new' }
  | { readonly is: 'running' | 'paused' | 'done'; readonly since: Instant; readonly reason: string }
  | { readonly is: 'halted'; readonly since: Instant; readonly reason: string; readonly detail: string };

export interface Approval {
  readonly config: LoopConfig;
  /** Of the bytes of loop.yaml: while it matches, the file need not be parsed. */
  readonly fileHash: string;
  /** Where the project was. One that is moved or copied holds until it is approved again. */
  readonly root: string;
  /** The top of the loop's worktree; null in place. */
  readonly worktree: string | null;
  readonly baseBranch: string | null;
  /** Set where another project in the repository had the loop's name first. Ask `refNameOf`. */
  readonly refName?: string;
  readonly at: Instant;
}

/** The limits that halt when spent, and that `approve` can renew. */
export const ALLOWANCES = ['iterations', 'cost', 'tokens', 'duration', 'failures', 'no_progress'] as const;
export type Allowance = (typeof ALLOWANCES)[number];

/** What a person, or the start of an in-place tick, has let stand: it is drift again only if it changes. */
export interface Tolerated {
  readonly tree: string | null;
  /** Findings that are no file in a tree, each with a stamp of how it was. */
  readonly stamps: Readonly<Record<string, string>>;
}

/** The loop's accepted work. */
export interface Branch {
  /** The last accepted commit, where `loop/NAME` stands, and its tree. */
  readonly pin: string;
  readonly tree: string;
  /** The commit of the base branch that `pin` includes, and the ref that it was read from. */
  readonly base: string;
  readonly baseRef: string;
  /** Set until `loop/NAME` has moved to `pin`, so that a crash in between is not taken for drift. */
  readonly moving: { readonly from: string | null } | null;
}

/** Work that goes on from a task's open pull request. */
export interface FollowingUp {
  /** The pull request's branch, and where that was. */
  readonly branch: string;
  readonly head: string;
  /**
   * Set while the pin only stands in for a merge of these two commits. Its tree has conflict markers in `conflicts`, and
   * the tick's own commit takes its place.
   */
  readonly merge: { readonly ours: string; readonly theirs: string; readonly conflicts: readonly string[] } | null;
}

export interface Worktree {
  /** The accepted commit that the work here starts from, and its tree. Drift counts from here. The branch may be ahead. */
  readonly pin: string;
  readonly tree: string;
  /** The tree of work that is not yet accepted, as the last tick left it. */
  readonly pending: string | null;
  /** Files of that work which were left with conflict markers. It is not accepted while any is there. */
  readonly conflicts?: readonly string[];
  /** The unfinished task that the work here is for. */
  readonly claim: Claim | null;
  /** Read it with `followUpIn`. */
  readonly followUp?: FollowingUp;
  /**
   * Set until HEAD and the index are at `pin`. With `files`, those are replaced too, and `saved` is a tree that is safe
   * to overwrite.
   */
  readonly moving: { readonly files: { readonly saved: string | null } | null } | null;
}

export interface Worked {
  readonly end: WorkEnd;
  readonly signal: Signal | null;
  readonly denials: readonly string[];
  /** The agent's last words, without its signal. */
  readonly summary: string | null;
}

/** What the workspace held once the agent had stopped. */
export interface Inspected {
  /** null where loopctl does not track the workspace. */
  readonly tree: string | null;
  /** Whether this tick changed anything but the notes and the task file; null where that is not tracked. */
  readonly progressed: boolean | null;
  readonly signal: Signal | null;
  readonly drift: string | null;
}

/** The branch moved while a tick worked, so its work, which had passed, was made again on the new tip. */
export interface Replayed {
  /** What landed in between, a line each. */
  readonly landed: readonly string[];
  readonly conflicts: readonly string[];
  /** With conflicts: the ref that keeps the work as it was. */
  readonly parked: string | null;
  /** What paid checkers said of the change. Read it with `paidVerdictsOn`. */
  readonly paid: readonly CheckResult[];
  /** The tree that the replay made. */
  readonly tree?: string;
}

/** A tick that has started and not settled. Each phase adds its facts, and `nextPhase` reads them. */
export interface OpenTick {
  readonly id: string;
  readonly iteration: number;
  readonly startedAt: Instant;
  /** The key of its slot in the fleet store. A tick that is taken up again is admitted again. */
  readonly admission: string;
  readonly claim: Claim | null;
  /** Its label; null for a plain command. */
  readonly agent: string | null;
  /** Set if that is a standby: the agent that was held, and why. */
  readonly inPlaceOf?: PassedOver;
  /** The moment of the round that it belongs to, if to any. */
  readonly round?: Instant;
  readonly startTree: string | null;
  /** The gates that were let through blind for it. */
  readonly degradedGates: readonly string[];
  /** All that it has been charged, and the part of that under the present admission. */
  readonly spent: Tallies;
  readonly admitted: Readonly<Record<Meter, number>>;
  readonly worked: Worked | null;
  readonly inspected: Inspected | null;
  /** The workspace may have changed since `inspected`. */
  readonly inspectAgain: boolean;
  /** Its task was taken away while it ran. */
  readonly lost: boolean;
  /** Set while paid checkers run, so that a crash does not lose what they cost. */
  readonly checking: boolean;
  readonly checks: readonly CheckResult[] | null;
  /** The results, on any of its trees, that took a retry. */
  readonly flaky?: readonly CheckResult[];
  readonly replayed?: Replayed;
  /** Its lane's `returns` when it started. */
  readonly returns?: number;
  readonly committed: { readonly commit: string | null } | null;
  readonly delivered: { readonly pullRequest: string | null; readonly failure: string | null } | null;
  /** Why it waits for a later tick to finish it; null while it runs, or if it crashed. */
  readonly waiting: string | null;
}

/** All that history needs of a tick, in one place. */
export interface TickSummary {
  /** As in its commit's `Loopctl-Tick` trailer. null for a tick that format 1 recorded. */
  readonly id: string | null;
  readonly iteration: number;
  readonly outcome: Outcome;
  readonly reason: string;
  readonly startedAt: Instant;
  readonly endedAt: Instant;
  readonly spent: Tallies;
  readonly task: {
    readonly id: string;
    readonly title: string;
    readonly became: TaskFate;
    readonly question?: string;
  } | null;
  readonly checks: readonly CheckResult[];
  readonly commit: string | null;
  readonly pullRequest: string | null;
  readonly progressed: boolean | null;
  readonly denials: readonly string[];
  readonly lane: number;
  /** It was rejected only for what landed before it, and that counts against nothing. */
  readonly returned?: true;
  readonly agent: string | null;
  readonly inPlaceOf?: PassedOver;
  /** Set if it was `limited`. */
  readonly limitedBy?: HoldCause;
  readonly summary: string | null;
}

/** `lost`: a person moved the task, or another loop took it over, while the tick ran. */
export type TaskFate = 'doing' | 'done' | 'review' | 'blocked' | 'lost';

export interface Hold {
  readonly gate: string;
  readonly blind: boolean;
  readonly reason: string;
  readonly needsPerson?: true;
  readonly since: Instant;
}

/** Kept after `until`, and until the agent has worked again, so that the next hold knows how long this has lasted. */
export interface AgentHold {
  readonly cause: HoldCause;
  readonly until: Instant;
  readonly why: string;
  /** When the run of holds for this cause began, and how many it has had. */
  readonly since: Instant;
  readonly inARow: number;
  /** The last tick that had started by then. */
  readonly afterTick: number;
  /** Whether an incident says who took over. */
  readonly handedOver: boolean;
}

export const INCIDENT_KINDS = [
  'blind',
  'fallback',
  'degraded',
  'standby_is_primary',
  'halted',
  'overdue',
  'alert_undelivered',
  'failing',
  'held',
] as const;
export type IncidentKind = (typeof INCIDENT_KINDS)[number];

/** A run of incidents of one kind on one subject, from the first until it is cleared. */
export interface OpenIncident {
  readonly kind: IncidentKind;
  readonly subject: string;
  readonly since: Instant;
  /** Of one that is about a lane's own workspace, unless that is the first. Only that lane can end it. */
  readonly lane?: number;
  /** The latest words of one that may have no hold to keep them. */
  readonly detail?: string;
}

export interface Rounds {
  /** Moments up to and including this one have had their round. */
  readonly servedUntil: Instant;
  /** When the present schedule was approved; `every` counts from here. */
  readonly anchor: Instant;
  /** The first moment after `servedUntil`, kept so that looking at a loop needs no calendar. */
  readonly nextAt: Instant | null;
  /** The round in progress, with the ticks that it has started. */
  readonly open: { readonly moment: Instant; readonly ticks: number } | null;
}

/** A workspace, and the one tick at a time that works in it. */
export interface Lane {
  /** From 1. */
  readonly number: number;
  readonly open: OpenTick | null;
  readonly task: string | null;
  /** How often that task has gone back to its agent for what landed before it. */
  readonly returns?: number;
  /** The lane's latest tick. */
  readonly iteration?: number;
  /** Why the work that is here was not accepted. */
  readonly feedback: Feedback | null;
  readonly worktree: Worktree | null;
  /** Only where `hasOwnBranch`. */
  readonly branch?: Branch | null;
  /** In place: the tree before the work that is not yet accepted, so that a reviewer is shown all of it. */
  readonly reviewFrom: string | null;
  /** Of the `setup` command and the lockfiles, when it last succeeded. */
  readonly setupStamp: string | null;
  readonly tolerated: Tolerated | null;
}

/** What a person said with `tell`. Ticks with a higher iteration than `after` have it in their prompt. */
export interface Told {
  readonly text: string;
  readonly at: Instant;
  readonly after: number;
}

export interface LoopState {
  readonly status: Status;
  readonly approval: Approval | null;
  /** Ticks ever started. */
  readonly iterations: number;
  /** Spend over the loop's whole life. */
  readonly spent: Tallies;
  /** How much of each allowance has gone since it was last renewed; `duration` in milliseconds. */
  readonly used: Readonly<Record<Allowance, number>>;
  /** Why spend escaped a limit, until a person accepts that. */
  readonly unaccounted: Readonly<Record<Meter, string | null>>;
  readonly recent: Readonly<Record<Meter | 'ticks', Window>>;
  readonly blockedInARow: number;
  /** The latest tick that had begun when an interruption was last counted, if other lanes were then busy. */
  readonly interruptedUpTo?: number;
  /** By the agent's label. */
  readonly agentHolds: Readonly<Record<string, AgentHold>>;
  /** The tree on which the loop last halted for `baseline`, and the checks that fail on it. */
  readonly red?: { readonly tree: string; readonly checks: readonly string[] };
  /** null in place, and until the first worktree is made. */
  readonly branch: Branch | null;
  /** Those that have been used, in order. Read them with `laneOf`. */
  readonly lanes: readonly Lane[];
  /** Until a tick that saw it is accepted. */
  readonly told?: readonly Told[];
  /** Those that the queue may not have heard of yet. */
  readonly rejections?: readonly Rejection[];
  readonly last: TickSummary | null;
  readonly hold: Hold | null;
  readonly rounds: Rounds | null;
  readonly openIncidents: readonly OpenIncident[];
  /** How many times an incident has opened or ended: the alert outbox compares its cursors with this. */
  readonly notices: number;
  /** Per check and per agent, how many turns in a row a standby has taken for it. */
  readonly standbyStreaks: Readonly<Record<string, number>>;
}

export const NEW_LOOP: LoopState = {
  status: { is: 'new' },
  approval: null,
  iterations: 0,
  spent: NO_TALLIES,
  used: { iterations: 0, cost: 0, tokens: 0, duration: 0, failures: 0, no_progress: 0 },
  unaccounted: { cost: null, tokens: null },
  recent: { cost: [], tokens: [], ticks: [] },
  blockedInARow: 0,
  agentHolds: {},
  branch: null,
  lanes: [],
  last: null,
  hold: null,
  rounds: null,
  openIncidents: [],
  notices: 0,
  standbyStreaks: {},
};
