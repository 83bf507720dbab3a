import type { CheckConfig } from '../core/loop/config.js';
import type { Reading } from '../core/base/reading.js';
import type { Redact } from '../core/base/secrets.js';
import type { Meter, Spend } from '../core/base/spend.js';
import type { LoopState } from '../core/loop/state.js';
import type { Loop } from '../loop/loop.js';
import type { Surroundings } from '../process/run.js';

export interface ChecksRequest {
  readonly loop: Loop;
  readonly checks: readonly CheckConfig[];
  /** The workspace. */
  readonly where: Surroundings;
  /** The work under review. Asked for at most once, and only if a checker is to be shown it. */
  readonly diff: () => Promise<Reading<string>>;
  readonly task: string | null;
  readonly standbyStreaks: LoopState['standbyStreaks'];
  /** What the checkers may spend between them. */
  readonly budget: Readonly<Record<Meter, number | null>>;
  /** True in a tick. False when a person asks: every check is then run, and nothing is recorded as passed. */
  readonly remember: boolean;
  /** Applied to what a checker said before that is shortened, since half a secret can no longer be found. */
  readonly redact?: Redact;
  readonly onOutput: (stream: 'stdout' | 'stderr', chunk: Buffer) => void;
  readonly onAction: (line: string) => void;
  /** Whether an earlier check has changed the work, which is then not worth paying for. */
  readonly isOutdated?: () => Promise<boolean>;
  /** Called before a command that may be retried. What it gives deletes the files that have been added since. */
  readonly markFiles?: () => Promise<() => Promise<void>>;
  /** Awaited before and after each agent or model checker. */
  readonly beforePaid: () => Promise<void>;
  readonly onSpend: (spend: Spend) => Promise<void>;
}

/** One run of the checks. */
export interface ChecksRun extends ChecksRequest {
  /** What is left of it. */
  readonly budget: Record<Meter, number | null>;
}
