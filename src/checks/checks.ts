import { checksVerdict } from '../core/checks/chain.js';
import { checkEvents, resultOf, unseen, type Judged } from '../core/checks/check-record.js';
import { costsMoney, type CheckConfig } from '../core/loop/config.js';
import type { LoopEvent } from '../core/loop/events.js';
import { attempt, attemptAsync, blind, messageOf, type Reading } from '../core/base/reading.js';
import type { CheckResult } from '../core/tick/work.js';
import { askChain } from './ask-chain.js';
import type { ChecksRequest, ChecksRun } from './check-request.js';
import { judgePaidWork, judgeFiles } from './judge-once.js';

export type { ChecksRequest };

export interface ChecksReport {
  readonly results: CheckResult[];
  /** Paid checks that were not run, since the work was rejected already. They have no verdict, so no result. */
  readonly skipped: string[];
  readonly events: LoopEvent[];
}

async function judge(run: ChecksRun, check: CheckConfig): Promise<Judged> {
  if (check.each !== null) return judgeFiles(run, check, check.each);
  const tick = run.where.env.LOOPCTL_TICK;
  if (run.remember && tick !== undefined && costsMoney(check)) {
    return judgePaidWork(run, check, tick);
  }
  const answer = await askChain(run, check, null);
  return { result: resultOf(check, answer), answers: [answer] };
}

/** A checker whose spend cannot be booked ends the run: no standby is asked, and nothing is degraded. */
function runFor(request: ChecksRequest): ChecksRun {
  const books = new AbortController();
  const orStop = (booking: Promise<void>): Promise<void> =>
    booking.catch((error: unknown) => {
      books.abort(error);
      throw error;
    });
  const { signal } = request.where;
  let diff: Promise<Reading<string>> | undefined;
  return {
    ...request,
    where: { ...request.where, signal: signal ? AbortSignal.any([signal, books.signal]) : books.signal },
    budget: { ...request.budget },
    diff: () => (diff ??= request.diff().catch((error) => blind(messageOf(error)))),
    onAction: (line) => void attempt(() => request.onAction(line)),
    beforePaid: () => orStop(request.beforePaid()),
    onSpend: (spend) => orStop(request.onSpend(spend)),
  };
}

/**
 * Runs the checks in order, one checker at a time. Never rejects. When `where.signal` aborts, each check that had not
 * finished is `unknown` whatever its `when_unknown`, and there are no events: being stopped is nobody's failure.
 */
export async function runChecks(request: ChecksRequest): Promise<ChecksReport> {
  const run = runFor(request);
  const { signal } = run.where;
  const streaks = new Map(Object.entries(request.standbyStreaks));
  const report: ChecksReport = { results: [], skipped: [], events: [] };
  for (const check of request.checks) {
    if (request.remember && costsMoney(check) && checksVerdict(report.results) === 'fail') {
      run.onAction(`check ${check.name} is not run: it costs money, and the work is rejected already`);
      report.skipped.push(check.name);
      continue;
    }
    const outdated =
      costsMoney(check) && report.results.length > 0 && request.isOutdated && (await attemptAsync(request.isOutdated));
    if (outdated && outdated.known && outdated.value) {
      const unasked = unseen(check, null, 'it was not run, since an earlier check changed the work');
      report.results.push(resultOf(check, { ...unasked, verdict: 'unknown' }));
      continue;
    }
    const judged = signal?.aborted ? blind('') : await attemptAsync(() => judge(run, check));
    if (signal?.aborted) {
      const stopped = unseen(check, null, `it was stopped: ${messageOf(signal.reason)}`);
      report.results.push(resultOf(check, { ...stopped, verdict: 'unknown' }));
      continue;
    }
    const seen = judged.known
      ? judged.value
      : { result: resultOf(check, unseen(check, null, judged.why)), answers: [] };
    report.results.push(seen.result);
    report.events.push(...checkEvents(seen, streaks.get(check.name) ?? 0));
  }
  return signal?.aborted ? { ...report, events: [] } : report;
}
