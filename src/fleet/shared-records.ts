// What a fleet on several machines shares besides its queue: the kill switch, word of each loop, and requests to them.
import type { Reading } from '../core/base/reading.js';
import type { LoopState } from '../core/loop/state.js';
import type { SteeringVerb } from '../core/loop/steering.js';
import { DAY, type Instant } from '../core/base/time.js';
import type { Dated } from '../loop/timeline.js';
import type { Freeze } from '../project/freeze.js';
import type { OwnerState } from './owners.js';

/** How long the store keeps an event, and a loop that is not heard from. */
export const REMEMBERED_MS = 30 * DAY;
export const SUMMARY_FORMAT = 2;

/** A tick's commit that is not in its loop's base. */
export interface UnmergedCommit {
  readonly tickId: string;
  readonly task: string | null;
}

/** A loop as its own machine saw it. Its times are by that machine's clock, which then said `at`. */
export interface Summary {
  readonly format: number;
  readonly at: Instant;
  readonly state: LoopState;
  readonly root: string;
  readonly workspace: string;
  readonly ticking: boolean;
  readonly drivers: readonly string[];
  /** A kill switch of that machine's own. */
  readonly freeze: Reading<Freeze | null>;
  readonly undelivered: Reading<{ receiver: string; waiting: number; why: string; nextAt: Instant | null }[]>;
  /** On the branch that a person merges. Absent from an older loopctl. */
  readonly unmerged?: Reading<readonly UnmergedCommit[]>;
}

/** Names one line of a loop's journal. The number alone would not: a loop can be removed and made again. */
export interface JournalMark {
  readonly seq: number;
  readonly at: Instant;
}

export interface News {
  readonly summary: Summary;
  readonly standing: OwnerState;
  /** How far the store had the journal, and how far it has with `lines`, which are oldest first. */
  readonly from: JournalMark | null;
  readonly to: JournalMark;
  readonly lines: readonly (JournalMark & { readonly events: readonly Dated['event'][] })[];
}

/** Another machine's loop. */
export interface Heard {
  /** NAME@MACHINE. */
  readonly owner: string;
  readonly heardAt: Instant;
  /** It was removed, or its machine has left. */
  readonly retired: boolean;
  readonly summary: Summary;
}

export interface SteeringRequest {
  readonly key: string;
  readonly verb: SteeringVerb;
  readonly reason: string;
  readonly now: boolean;
  /** For `resume`: when the pause began that it is to end. It ends no later one. */
  readonly pausedAt: Instant | null;
}

export interface HeardLoops {
  readonly now: Instant;
  /** Why the kill switch is on; null if it is off. */
  readonly frozen: string | null;
  readonly loops: readonly Heard[];
}

/** No method rejects. An `owner` is NAME for a loop of this machine, and otherwise NAME@MACHINE. Times are the store's. */
export interface SharedRecords {
  /** What the fleet calls this clone. */
  readonly machine: string;
  /** The kill switch, and the requests that wait for one loop, oldest first. */
  hear(owner: string | null): Promise<Reading<{ frozen: string | null; requests: SteeringRequest[] }>>;
  setSwitch(frozen: string | null): Promise<Reading<null>>;
  /** A `resume` also withdraws any `pause` that has not arrived. */
  request(owner: string, request: SteeringRequest): Promise<Reading<null>>;
  acknowledge(keys: readonly string[]): Promise<Reading<null>>;
  publishedUpTo(owner: string): Promise<Reading<JournalMark | null>>;
  /** Twice is the same as once. */
  publish(owner: string, news: News): Promise<Reading<null>>;
  /** Leaves loops out of `heardLoops` until they are next heard from. What they did stays in reports. */
  retire(owners: readonly string[]): Promise<Reading<null>>;
  heardLoops(): Promise<Reading<HeardLoops>>;
  /** Of the other machines' loops that are not retired. */
  standings(): Promise<Reading<Map<string, OwnerState & { silentMs: number }>>>;
  /** Of the other machines' loops, newest first: the incidents since then, or all that a report of that span needs. */
  events(since: Instant, of: 'incidents' | 'report'): Promise<Reading<Map<string, Dated[]>>>;
  /** Asks the other machines to look now. Only a hint: the rows are the truth. */
  nudge(): Promise<void>;
  /** Returns its stop. */
  onNudge(listener: () => void): () => void;
}
