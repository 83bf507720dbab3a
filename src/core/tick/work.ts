import type { Spend } from '../base/spend.js';
import type { Instant } from '../base/time.js';
import type { NamedVerdict } from '../base/verdict.js';

/** `refused`: for its key or its balance, or because it is not installed or is wrongly set up. */
export type HoldCause = 'limit' | 'outage' | 'refused';

/** How a run of an agent or a plain command ended. Only `finished` goes on to the checks. */
export type WorkEnd =
  | { readonly is: 'finished' }
  /**
   * None of these is the task's fault. `absent`: the agent's CLI is not there, or its model or arguments are wrong.
   * `unstarted`: its run could not be prepared. `cutOff`: the loop's limit ran out before the tick's own did.
   */
  | {
      readonly is: 'failed';
      readonly why: string;
      readonly absent?: true;
      readonly unstarted?: true;
      readonly cutOff?: true;
    }
  | { readonly is: 'timed_out' | 'interrupted' | 'auth'; readonly why: string }
  /** Without a `cause`, a usage limit. */
  | { readonly is: 'limited'; readonly why: string; readonly resetAt: Instant | null; readonly cause?: HoldCause };

export interface WorkReport {
  readonly end: WorkEnd;
  /** The final answer, where signals are looked for. Of a very long one, the end. */
  readonly answer: string;
  readonly spend: Spend;
  /** What the agent tried and was not permitted, one short line each. */
  readonly denials: readonly string[];
}

export type Signal = { readonly is: 'done' } | { readonly is: 'blocked'; readonly why: string };

/** The task that a tick works on. `fence` tells this claim from any later one on the same task. */
export interface Claim {
  readonly id: string;
  readonly title: string;
  readonly fence: number;
  /** Narrows the blast radius; empty for no narrowing. */
  readonly scope: readonly string[];
  /** Fruitless ticks before this one. */
  readonly attempts: number;
  /** The file that the task came from, relative to the project, and the item's key in it. */
  readonly origin: { readonly file: string; readonly key: string } | null;
  /** Its number, for a task that is a GitHub issue. */
  readonly issue?: string;
  /** The task's open pull request, which the work goes to. */
  readonly pullRequest?: string;
  readonly hard?: true;
  /** Other loops read that file too. Their tick-offs would conflict, so `task sync` makes them. */
  readonly sharedList?: true;
  /** The ref of the parked work to start from. */
  readonly resumeFrom?: string;
}

export function isSameClaim(one: Claim | null, other: Claim | null): boolean {
  return one?.id === other?.id && one?.fence === other?.fence;
}

export interface CheckResult extends NamedVerdict {
  /** The checker that gave the verdict; null when none could. */
  readonly answeredBy: string | null;
  /** Whether that was not the first of its chain. */
  readonly standby: boolean;
  /** An advisory check is reported, and blocks nothing. */
  readonly advisory: boolean;
  /** Set if it passed only on a retry: how it failed first. */
  readonly flaky?: string;
  /** Set if nobody could check because a command never got to an exit code of its own. */
  readonly unended?: 'hung' | 'died';
  /** Set if it failed, and fails on the last accepted tree too: that tree, and how it fails there. */
  readonly baseline?: { readonly tree: string; readonly reason: string };
}

export type Outcome =
  | 'ok'
  | 'degraded'
  | 'refused'
  | 'limited'
  | 'drifted'
  | 'unchecked'
  | 'rejected'
  | 'failed'
  | 'timed_out'
  | 'interrupted';
