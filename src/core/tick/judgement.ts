// What came of a tick, from the facts that its phases recorded.
import { checksVerdict } from '../checks/chain.js';
import type { Limits } from '../loop/config.js';
import { EXIT } from '../base/problem.js';
import type { OpenTick, TaskFate } from '../loop/state.js';
import { oneLine } from '../base/text.js';
import { isReturned, judgeConflict, judgeTogether } from './replayed.js';
import type { CheckResult, Outcome, Signal } from './work.js';

export interface Judgement {
  readonly outcome: Outcome;
  readonly reason: string;
  /** For the next prompt. */
  readonly feedback: string | null;
}

export const OUTCOME_EXIT: Readonly<Record<Outcome, number>> = {
  ok: EXIT.ok,
  degraded: EXIT.ok,
  refused: EXIT.refused,
  limited: EXIT.refused,
  drifted: EXIT.refused,
  unchecked: EXIT.blind,
  rejected: EXIT.failed,
  failed: EXIT.failed,
  timed_out: EXIT.failed,
  interrupted: EXIT.failed,
};

export function isAccepted(outcome: Outcome): boolean {
  return outcome === 'ok' || outcome === 'degraded';
}

export function blocking(checks: readonly CheckResult[], verdict: 'fail' | 'unknown' | 'degraded'): CheckResult[] {
  return checks.filter((check) => check.verdict === verdict && !check.advisory);
}

export function inBrief(checks: readonly CheckResult[]): string {
  return checks.map(({ name, reason }) => `${name}: ${oneLine(reason.split('\n')[0] as string, 400)}`).join('; ');
}

export function judgeTick({ worked, inspected, checks, replayed, delivered, degradedGates }: OpenTick): Judgement {
  if (inspected?.drift)
    return { outcome: 'drifted', reason: inspected.drift, feedback: `It left its scope: ${inspected.drift}` };
  const end = worked?.end ?? { is: 'interrupted', why: 'it never ended' };
  if (end.is === 'auth') return { outcome: 'failed', reason: end.why, feedback: null };
  if (end.is === 'limited') return { outcome: 'limited', reason: end.why, feedback: null };
  if (end.is !== 'finished') return { outcome: end.is, reason: end.why, feedback: `It did not finish: ${end.why}` };

  if (replayed?.conflicts.length) return judgeConflict(replayed);
  if (checks === null) return { outcome: 'unchecked', reason: 'the checks have not run', feedback: null };
  const verdict = checksVerdict(checks);
  if (verdict === 'unknown')
    return { outcome: 'unchecked', reason: inBrief(blocking(checks, 'unknown')), feedback: null };
  if (verdict === 'fail') {
    const failed = blocking(checks, 'fail');
    const feedback = failed.map(({ name, reason }) => `The check "${name}" rejected it: ${reason}`).join('\n\n');
    const rejection = { outcome: 'rejected', reason: inBrief(failed), feedback } as const;
    return replayed ? judgeTogether(replayed, rejection) : rejection;
  }
  if (delivered?.failure) return { outcome: 'failed', reason: delivered.failure, feedback: null };

  const blind = [...degradedGates, ...checks.filter((check) => check.verdict === 'degraded').map(({ name }) => name)];
  if (blind.length > 0)
    return { outcome: 'degraded', reason: `accepted, though ${blind.join(', ')} could not check`, feedback: null };
  return {
    outcome: 'ok',
    reason: checks.length > 0 ? 'the checks passed' : 'accepted, with no checks to run',
    feedback: null,
  };
}

/** Done is believed only of work that was accepted. */
export function believedSignal(open: OpenTick, outcome: Outcome): Signal | null {
  const signal = open.inspected?.signal ?? null;
  return signal?.is === 'done' && !isAccepted(outcome) ? null : signal;
}

export interface TaskResult {
  readonly fate: TaskFate;
  readonly fruitless: boolean;
  /** Its earlier attempts were not its fault either. */
  readonly attemptsBack?: true;
  /** `why` is the agent's own question. */
  readonly asked?: true;
  readonly why: string | null;
}

/** An attempt is fruitless unless it got a change accepted. One that the task had no part in ending costs nothing. */
export function judgeTask(open: OpenTick, { outcome, reason }: Judgement, limits: Limits): TaskResult | null {
  if (open.claim === null) return null;
  if (open.lost) return { fate: 'lost', fruitless: false, why: null };
  const signal = believedSignal(open, outcome);
  if (signal?.is === 'done')
    return { fate: open.delivered?.pullRequest ? 'review' : 'done', fruitless: false, why: null };
  // After drift the work stays where it is, for a person to look at.
  if (outcome === 'drifted') return { fate: 'doing', fruitless: false, why: null };
  if (signal?.is === 'blocked') return { fate: 'blocked', fruitless: true, asked: true, why: signal.why };
  if (open.checks?.some(({ baseline }) => baseline))
    return { fate: 'doing', fruitless: false, attemptsBack: true, why: null };

  const end = open.worked?.end;
  const blameless =
    outcome === 'limited' ||
    outcome === 'interrupted' ||
    isReturned(open, outcome) ||
    end?.is === 'auth' ||
    (end?.is === 'failed' && (end.absent ?? end.unstarted ?? end.cutOff) === true);
  const fruitless = !blameless && !(isAccepted(outcome) && open.inspected?.progressed === true);
  const attempts = open.claim.attempts + 1;
  if (!fruitless || limits.taskAttempts === null || attempts < limits.taskAttempts)
    return { fate: 'doing', fruitless, why: null };
  const last = isAccepted(outcome) ? 'it changed nothing, and did not signal done' : oneLine(reason, 400);
  return {
    fate: 'blocked',
    fruitless,
    why: `${attempts} fruitless ${attempts === 1 ? 'tick' : 'ticks'}; the last: ${last}`,
  };
}
