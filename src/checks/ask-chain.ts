import { runChain } from '../core/checks/chain.js';
import type { Answer } from '../core/checks/check-record.js';
import type { CheckConfig, CheckerConfig } from '../core/loop/config.js';
import { reviewRequest, type ReviewedWork } from '../core/checks/reviewer-request.js';
import { attemptAsync } from '../core/base/reading.js';
import { oneLine } from '../core/base/text.js';
import { pass, type Verdict } from '../core/base/verdict.js';
import type { ChecksRun } from './check-request.js';
import { askCommand } from './run-checker.js';
import { askPaid } from './paid-checker.js';

/** What a script with `answer: text` reads on stdin. It can hand that to a reviewer as it is, or ignore it. */
export async function scriptInput(work: Pick<ChecksRun, 'diff' | 'task'>, file: string | null): Promise<string> {
  if (file !== null) return reviewRequest(null, work.task, { is: 'path', file });
  const diff = await work.diff();
  const exhibit: ReviewedWork = diff.known ? { is: 'diff', text: diff.value } : { is: 'missing', why: diff.why };
  return reviewRequest(null, work.task, exhibit);
}

async function askOne(
  run: ChecksRun,
  checker: CheckerConfig,
  file: string | null,
): Promise<Verdict & Pick<Answer, 'unended'>> {
  const where = { ...run.where, env: { ...run.where.env, LOOPCTL_FILE: file ?? undefined } };
  if (checker.is !== 'run') return askPaid(run, checker, where, file);
  const stdin = checker.answer === 'text' ? await scriptInput(run, file) : undefined;
  return askCommand(checker, where, { stdin, onOutput: run.onOutput, redact: run.redact });
}

/** Puts the whole work, or one file of it, to a check's chain. */
export async function askChain(run: ChecksRun, check: CheckConfig, file: string | null): Promise<Answer> {
  const { signal } = run.where;
  let flaky: string | undefined;
  let unended: Answer['unended'];
  const checkers = check.chain.map((checker) => ({
    name: checker.name,
    async check(): Promise<Verdict> {
      const by = checker.name === check.name ? '' : ` by ${checker.name}`;
      const action = `check ${check.name}${by}${file === null ? '' : `: ${oneLine(file)}`}`;
      run.onAction(action);
      const mostRetries = checker.is === 'run' ? (checker.retries ?? 0) : 0;
      const mark = mostRetries > 0 && run.markFiles ? await attemptAsync(run.markFiles) : null;
      const first = await askOne(run, checker, file);
      if (checker.is === 'run' && checker.answer === 'exit') unended ??= first.unended;
      const retries = first.verdict === 'fail' ? mostRetries : 0;
      for (let retry = 1; retry <= retries && !signal?.aborted; retry++) {
        // A snapshot test writes the file that it missed, and would then pass on a file that is never committed.
        const cleared = mark?.known ? await attemptAsync(mark.value) : mark;
        if (cleared?.known === false) {
          run.onAction(`${action} is not retried, since the files that it added could not be deleted: ${cleared.why}`);
          break;
        }
        run.onAction(`${action} failed: retry ${retry} of ${retries}`);
        // A retry that could not check takes nothing from the failure that was seen.
        const again = await askOne(run, checker, file);
        if (again.verdict !== 'pass') continue;
        flaky = oneLine(first.reason, 300);
        return pass(`${again.reason}, on retry ${retry}`);
      }
      return first;
    },
  }));
  const verdict = await runChain(checkers, null, { whenUnknown: check.whenUnknown, signal });
  return { ...verdict, file, flaky, unended: verdict.answeredBy === null ? unended : undefined };
}
