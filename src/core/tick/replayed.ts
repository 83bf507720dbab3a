// Work that passed its checks, and was then replayed because other work had landed first.
import { oneLine, plural } from '../base/text.js';
import type { LoopConfig } from '../loop/config.js';
import type { OpenTick, Replayed } from '../loop/state.js';
import type { Judgement } from './judgement.js';
import type { CheckResult, Outcome } from './work.js';

/** A task goes back to its agent this often for free. After that, each time costs it an attempt. */
export const MOST_RETURNS = 3;

const MOST_LISTED = 20;

function listed(lines: readonly string[]): string {
  const more = lines.length > MOST_LISTED ? [`and ${lines.length - MOST_LISTED} more`] : [];
  return [...lines.slice(0, MOST_LISTED), ...more].map((line) => `- ${oneLine(line, 500)}`).join('\n');
}

const whatLanded = ({ landed }: Replayed): string =>
  `Your work passed its checks, but this landed before it, and is now in your workspace too:\n${listed(landed)}`;

export function judgeConflict(replayed: Replayed): Judgement {
  const { conflicts, parked } = replayed;
  const where = conflicts.length > 3 ? plural(conflicts.length, 'file') : oneLine(conflicts.join(', '), 300);
  const feedback = [
    whatLanded(replayed),
    `The two conflict in:\n${listed(conflicts)}`,
    'In each conflict, what landed stands above the line of equals signs, and your side below it. ' +
      'Keep what both meant, and take the markers out. ' +
      `Where a file has no markers, one side deleted it or it is not text. Your work as it was is at ${parked}.`,
  ].join('\n\n');
  return { outcome: 'rejected', reason: `it conflicts with what landed before it, in ${where}`, feedback };
}

/** `rejection` is of the replayed tree. */
export function judgeTogether(replayed: Replayed, rejection: Judgement): Judgement {
  return {
    outcome: 'rejected',
    reason: `it passed alone, and fails with what landed before it: ${rejection.reason}`,
    feedback: `${whatLanded(replayed)}\n\nTogether they fail. ${rejection.feedback}`,
  };
}

export function isReturned({ replayed, returns = 0 }: OpenTick, outcome: Outcome): boolean {
  return replayed !== undefined && outcome === 'rejected' && returns < MOST_RETURNS;
}

/** Paid checkers are not asked again about the same change. Any edit since the replay makes it another. */
export function paidVerdictsOn(replayed: Replayed | undefined, tree: string | null): readonly CheckResult[] {
  return replayed !== undefined && (replayed.tree ?? tree) === tree ? replayed.paid : [];
}

/** The verdicts that were paid for, and that are about the change and not about a file as it stands. */
export function paidVerdicts({ checks }: LoopConfig, results: readonly CheckResult[]): CheckResult[] {
  return results.filter(({ name, answeredBy }) =>
    checks.some(
      (check) =>
        check.name === name &&
        check.each === null &&
        check.chain.some((checker) => checker.is !== 'run' && checker.name === answeredBy),
    ),
  );
}
