import type { Charge, Meter } from '../base/spend.js';
import type { Instant } from '../base/time.js';
import type { Feedback } from '../tasks/feedback.js';
import type { Rejection } from '../tasks/rejection.js';
import type { PassedOver } from './chain.js';
import type { CheckResult, Claim, HoldCause } from '../tick/work.js';
import type {
  Allowance,
  Approval,
  Branch,
  IncidentKind,
  Inspected,
  LoopState,
  Replayed,
  Rounds,
  Status,
  TickSummary,
  Tolerated,
  Worked,
  Worktree,
} from './state.js';

export interface Incident {
  readonly is: 'incident';
  readonly kind: IncidentKind;
  /** The gate, check or checker that it is about; for a halt, its reason. */
  readonly subject: string;
  readonly detail: string;
  readonly tookOver?: string;
  /** Set by `withOpenIncidents` on the first of a run: the one that is worth an alert. */
  readonly opens?: true;
  /** Already over when it is recorded: logged, but nothing stays open and nobody is alerted. */
  readonly over?: true;
}

/** The end of an open incident. `withOpenIncidents` drops it unless that is open, so it is safe to send on every pass. */
export interface Cleared {
  readonly is: 'cleared';
  readonly kind: IncidentKind;
  readonly subject: string;
}

/** Everything that a loop's journal can say. The time is on the journal's line. Without `lane`, it is about the first. */
export type LoopEvent = Fact & { readonly lane?: number };

type Fact =
  | { readonly is: 'approved'; readonly approval: Approval }
  | { readonly is: 'reworded'; readonly fileHash: string }
  | { readonly is: 'transition'; readonly from: Status['is']; readonly to: Status }
  /** With `agents`, every agent that is held may be tried again. */
  | { readonly is: 'renewed'; readonly allowances: readonly Allowance[]; readonly agents?: true }
  | { readonly is: 'accounted'; readonly meter: Meter }
  /** A person has said that the clock is right: what was dated later now counts from here. */
  | { readonly is: 'redated'; readonly recent: LoopState['recent'] }
  | { readonly is: 'tolerated'; readonly tolerated: Tolerated | null }
  | {
      readonly is: 'held';
      readonly gate: string;
      readonly blind: boolean;
      readonly reason: string;
      readonly needsPerson?: true;
    }
  | { readonly is: 'released' }
  | { readonly is: 'branch'; readonly branch: Branch | null }
  /** The ref has caught up with the journal. */
  | { readonly is: 'branch_moved'; readonly pin: string }
  | { readonly is: 'worktree'; readonly worktree: Worktree | null }
  | { readonly is: 'set_up'; readonly stamp: string | null }
  | { readonly is: 'task'; readonly id: string | null }
  | { readonly is: 'rounds'; readonly rounds: Rounds | null; readonly missed: number }
  | {
      readonly is: 'started';
      readonly id: string;
      readonly iteration: number;
      readonly admission: string;
      readonly claim: Claim | null;
      readonly agent: string | null;
      readonly inPlaceOf?: PassedOver;
      readonly round?: Instant;
      readonly startTree: string | null;
      readonly degradedGates: readonly string[];
    }
  | { readonly is: 'resumed'; readonly admission: string; readonly degradedGates: readonly string[] }
  | { readonly is: 'charged'; readonly charge: Charge }
  /** What the sandbox refused any of the open tick's commands. */
  | { readonly is: 'denied'; readonly denials: readonly string[] }
  | { readonly is: 'awake'; readonly ms: number }
  | { readonly is: 'worked'; readonly worked: Worked }
  /** Stopped after its work had ended. `lost`: because its task was taken away. */
  | { readonly is: 'interrupted'; readonly why: string; readonly lost: boolean }
  | { readonly is: 'inspected'; readonly inspected: Inspected }
  | { readonly is: 'checking' }
  | { readonly is: 'checked'; readonly checks: readonly CheckResult[] | null }
  | { readonly is: 'replayed'; readonly replayed: Replayed }
  | { readonly is: 'committed'; readonly commit: string | null }
  | { readonly is: 'delivered'; readonly pullRequest: string | null; readonly failure: string | null }
  /** The tick stays open. A later `waiting` or `settled` for the same iteration supersedes this summary. */
  | { readonly is: 'waiting'; readonly summary: TickSummary }
  | { readonly is: 'settled'; readonly summary: TickSummary; readonly feedback: string | null }
  /** Format 1 has neither `agent` nor `cause`. */
  | {
      readonly is: 'limited';
      readonly agent?: string;
      readonly cause?: HoldCause;
      readonly until: Instant;
      readonly why: string;
    }
  | { readonly is: 'handed_over'; readonly agent: string }
  | { readonly is: 'red'; readonly tree: string; readonly checks: readonly string[] }
  | { readonly is: 'standby'; readonly check: string; readonly streak: number }
  /** null takes back all that waits. */
  | { readonly is: 'told'; readonly text: string | null }
  | { readonly is: 'answered'; readonly task: string; readonly text: string }
  | { readonly is: 'discarded'; readonly text: string; readonly parked: string | null }
  | { readonly is: 'feedback'; readonly feedback: Feedback }
  | { readonly is: 'sent_back'; readonly rejection: Rejection }
  /** The queue has the rejection that was made `at`. */
  | { readonly is: 'requeued'; readonly at: Instant }
  | Incident
  | Cleared
  /** After damage to the journal: what could be salvaged. Replay starts over from here. */
  | { readonly is: 'restored'; readonly state: LoopState };
