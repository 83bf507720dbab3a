// Runs checks on the last accepted tree, to learn whether it is the work that makes them fail or hang.
import { runChecks } from '../checks/checks.js';
import { insist } from '../core/base/problem.js';
import { blind } from '../core/base/reading.js';
import type { LoopEvent } from '../core/loop/events.js';
import { followUpIn } from '../core/loop/lanes.js';
import { sightEvents } from '../core/loop/open-incidents.js';
import { blameUnended, blockingChecks, commandsOf, unendedChecks } from '../core/tick/baseline.js';
import type { CheckResult } from '../core/tick/work.js';
import type { TickContext } from './context.js';
import type { CheckOptions } from './run-checks.js';

type Checked = { results: CheckResult[]; events: LoopEvent[] };

/** What the commands of these checks say without the work. A check is left out where that cannot be tried. */
async function withoutWork(
  tick: TickContext,
  results: readonly CheckResult[],
  options: CheckOptions,
): Promise<CheckResult[]> {
  const { loop, config, workspace, environment } = tick;
  const checks = commandsOf(config, results);
  if (checks.length === 0) return [];
  if (options.tree === workspace.lastAccepted(tick.lane)) return [...results];
  const { found, drift } = insist(await tick.inspect());
  // To swap the files would hide the drift from its gate, which halts the loop in any case.
  if (drift !== null) return [];
  const report = await workspace.onLastAccepted(tick, found.tree, (folder) => {
    const where = tick.inWorkspace(environment.checkEnv);
    return runChecks({
      loop,
      checks,
      where: { ...where, cwd: folder, env: { ...where.env, PWD: folder } },
      diff: () => Promise.resolve(blind('there is no work on the last accepted tree')),
      task: null,
      standbyStreaks: {},
      budget: { cost: 0, tokens: 0 },
      remember: false,
      redact: environment.redact,
      onOutput: options.onOutput,
      onAction: (line) => options.onAction(`${line}, on the last accepted tree`),
      beforePaid: () => Promise.resolve(),
      onSpend: () => Promise.resolve(),
    });
  });
  if (report === null) options.onAction('the checks could not be tried on the last accepted tree');
  return report?.results ?? [];
}

/**
 * Turns a check that hangs only with the work into a rejection. If the task is about to be blocked, marks the checks
 * that fail without its work too. `earlier` are the results that the tick has been waiting with.
 */
export async function compareWithBaseline(
  tick: TickContext,
  checked: Checked,
  earlier: readonly CheckResult[] | null,
  options: CheckOptions,
): Promise<Checked> {
  const { config, open } = tick;
  const tree = tick.workspace.lastAccepted(tick.lane);
  // A follow-up starts from the task's own work, so what is red there is still the task's doing.
  if (tree === null || followUpIn(tick.lane) || tick.tickLock.signal.aborted) return checked;
  const among = (list: readonly CheckResult[], { name }: CheckResult): CheckResult | undefined =>
    list.find((it) => it.name === name);

  const unended = unendedChecks(checked.results, earlier);
  const before = await withoutWork(tick, unended, options);
  const blamed = unended
    .map((result) => blameUnended(result, among(before, result)))
    .filter(({ verdict }) => verdict === 'fail');
  const results = checked.results.map((result) => among(blamed, result) ?? result);

  const failed = blockingChecks(tick.state, config, { ...open, checks: results }, tree).filter(
    (result) => !among(blamed, result),
  );
  const red = (await withoutWork(tick, failed, options)).filter(({ verdict }) => verdict === 'fail');
  const wasBlind = (event: LoopEvent): boolean =>
    event.is === 'incident' && event.kind !== 'fallback' && blamed.some(({ name }) => name === event.subject);
  return {
    results: results.map((result) => {
      const reason = among(red, result)?.reason;
      return reason === undefined ? result : { ...result, baseline: { tree, reason } };
    }),
    events: [...checked.events.filter((event) => !wasBlind(event)), ...sightEvents(blamed)],
  };
}
