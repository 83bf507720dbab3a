// The checks that remember what they passed: those with `each`, and those that cost money.
import { lstatSync, realpathSync, statSync } from 'node:fs';
import { join, sep } from 'node:path';
import { resultOf, resultOfFiles, unseen, type Answer, type Judged } from '../core/checks/check-record.js';
import type { CheckConfig } from '../core/loop/config.js';
import { attemptAsync } from '../core/base/reading.js';
import type { Surroundings } from '../process/run.js';
import { askChain } from './ask-chain.js';
import type { ChecksRun } from './check-request.js';
import { matchingFiles } from './matching-files.js';
import { digestOfFile, passedBy } from './passed-cache.js';

async function contentOf({ cwd, signal, sandbox }: Surroundings, file: string): Promise<string> {
  const path = join(cwd, file);
  // Whatever a link points to would be sent to the reviewer.
  if ((sandbox || lstatSync(path).isSymbolicLink()) && !realpathSync(path).startsWith(realpathSync(cwd) + sep)) {
    throw new Error('it is a link that leaves the workspace');
  }
  if (!statSync(path).isFile()) throw new Error('it is not a regular file');
  return digestOfFile(path, signal);
}

export async function judgeFiles(run: ChecksRun, check: CheckConfig, glob: string): Promise<Judged> {
  const { where, remember } = run;
  const files = matchingFiles(where.cwd, glob);
  if (!files.known) return { result: resultOf(check, unseen(check, null, files.why)), answers: [] };
  const passed = passedBy(run.loop, check);
  const answers: Answer[] = [];
  const present: string[] = [];
  for (const file of files.value) {
    if (where.signal?.aborted) break;
    const content = await attemptAsync(() => contentOf(where, file));
    if (!content.known) {
      answers.push(unseen(check, file, content.why));
      continue;
    }
    const key = passed.keyOf(file, content.value);
    present.push(key);
    if (passed.has(key)) continue;
    const answer = await askChain(run, check, file);
    answers.push(answer);
    if (remember && answer.verdict === 'pass') passed.add(key);
  }
  if (remember && !where.signal?.aborted) passed.keepOnly(present);
  return { result: resultOfFiles(check, answers, files.value.length - answers.length), answers };
}

/** While another check is blind a tick's checks are tried again and again. A reviewer that approved is paid once. */
export async function judgePaidWork(run: ChecksRun, check: CheckConfig, tick: string): Promise<Judged> {
  const diff = await run.diff();
  const passed = passedBy(run.loop, check);
  // A command judges the whole tree, which a replay changes though the diff stays the same.
  const keys = check.chain.map(({ is, name }) =>
    diff.known && is !== 'run' ? passed.keyOf(name, tick, run.task, diff.value) : undefined,
  );
  const earlier = keys.findIndex((key) => key !== undefined && passed.has(key));
  const approver = check.chain[earlier];
  if (approver !== undefined) {
    const reason = 'it passed this same work earlier in the tick';
    const result = resultOf(check, { verdict: 'pass', reason, answeredBy: approver.name, standby: earlier > 0 });
    return { result, answers: [] };
  }
  const answer = await askChain(run, check, null);
  const key = keys[answer.handOvers.length];
  if (answer.verdict === 'pass' && key !== undefined) {
    passed.keepOnly([]);
    passed.add(key);
  }
  return { result: resultOf(check, answer), answers: [answer] };
}
