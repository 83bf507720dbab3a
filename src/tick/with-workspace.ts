// Work at a loop's workspace that is not a tick. It takes the tick lock all the same.
import { unrunnableChecks, whyUnrunnable } from '../checks/preflight.js';
import { insist, Problem } from '../core/base/problem.js';
import { sum } from '../core/base/spend.js';
import { agentsOf, programOf } from '../core/loop/agents.js';
import { costsMoney, type CheckConfig } from '../core/loop/config.js';
import type { CheckResult } from '../core/tick/work.js';
import { BARE_ENVIRONMENT, readLoopEnvironment, type LoopEnvironment } from '../loop/environment.js';
import type { Loop } from '../loop/loop.js';
import { readLoop } from '../loop/read.js';
import { createGuardian } from '../process/guardian.js';
import { removeWhatChecksAdded } from './checked-tree.js';
import { TickContext, type Progress } from './context.js';
import { prepareSandbox } from './prepare-sandbox.js';
import { recoverFromCrash } from './recover.js';
import { checkWork } from './run-checks.js';
import { withTickLock } from './tick-lock.js';

export interface WorkspaceUse {
  readonly signal?: AbortSignal;
  readonly onProgress?: (progress: Progress, lane: number) => void;
  /** Whether it runs any of the user's commands. */
  readonly needsEnvironment: boolean;
}

/** null if a tick is under way. */
export function withWorkspace<R>(
  loop: Loop,
  how: WorkspaceUse,
  work: (tick: TickContext) => Promise<R>,
): Promise<R | null> {
  return withTickLock(loop, { ...how, driver: 'check' }, async (tickLock) => {
    const state = insist(readLoop(loop));
    const { approval } = state;
    if (approval?.root !== loop.project.root)
      throw new Problem('refused', `${loop.name} is not approved here.\nApprove: loopctl approve ${loop.name}`);
    const environment: LoopEnvironment = how.needsEnvironment
      ? insist(readLoopEnvironment(loop, approval.config))
      : BARE_ENVIRONMENT;
    const tick = new TickContext(
      { ...how, loop, approval, environment, tickLock, guardian: createGuardian(loop.project.host) },
      state,
    );
    try {
      // Before any command runs, since that would overwrite what a crashed tick left of its spend.
      if (how.needsEnvironment && tick.lane.open !== null) await recoverFromCrash(tick);
      await tick.workspace.restore(tick);
      const result = await work(tick);
      await tick.save();
      return result;
    } finally {
      await tick.close();
    }
  });
}

export async function makeWorktree(loop: Loop): Promise<void> {
  await withWorkspace(loop, { needsEnvironment: false }, () => Promise.resolve());
}

/** Nothing is accepted, but what a checker costs is charged. `tree` is what the workspace holds. */
export async function checkOutsideTick(
  tick: TickContext,
  tree: string | null,
  only?: readonly CheckConfig[],
): Promise<CheckResult[]> {
  const [before, { open }] = [tick.charged, tick.lane];
  // What an unfinished tick has spent is booked first, so that these checks are not booked with it too.
  if (open !== null && tick.config.checks.some(costsMoney))
    insist(await tick.fleetClient().settle(open.admission, { spent: open.admitted, task: null, ignored: [] }));
  const { results, events } = await checkWork(tick, {
    tree,
    only,
    remember: false,
    onOutput: () => undefined,
    onAction: (line) => tick.say(line),
  });
  // The verdicts of an open tick are its own.
  if (open?.checks) tick.note({ is: 'checked', checks: open.checks });
  tick.note(...events);
  const spent = {
    cost: sum(tick.charged.cost.total, -before.cost.total),
    tokens: sum(tick.charged.tokens.total, -before.tokens.total),
  };
  if (spent.cost > 0 || spent.tokens > 0)
    insist(await tick.fleetClient().settle(`check-${Date.now()}`, { spent, task: null, ignored: [] }));
  return results.map((result) => ({ ...result, reason: tick.environment.redact(result.reason) }));
}

/** Runs the checks on the workspace as it stands. */
export function checkWorkspace(loop: Loop, how: Omit<WorkspaceUse, 'needsEnvironment'>): Promise<CheckResult[] | null> {
  return withWorkspace(loop, { ...how, needsEnvironment: true }, async (tick) => {
    await prepareSandbox(tick);
    const tree = await tick.workspace.prepareForChecks(tick);
    const results = await checkOutsideTick(tick, tree);
    if (tick.workspace.isOwn && tree !== null) await removeWhatChecksAdded(tick, tree);
    return results;
  });
}

/** The agents, and the command checks, if they cannot even be started, once the workspace is set up. */
export function tryChecks(
  loop: Loop,
  how: Omit<WorkspaceUse, 'needsEnvironment'>,
): Promise<{ name: string; reason: string }[] | null> {
  return withWorkspace(loop, { ...how, needsEnvironment: true }, async (tick) => {
    await prepareSandbox(tick);
    if (tick.workspace.isOwn) await tick.workspace.prepareForChecks(tick);
    // A check may lack only what `setup` would have made. The tick tries that again, and records its failure.
    else if ((await tick.workspace.setUp(tick, null)).verdict !== 'pass') return [];
    const { checks } = tick.config;
    const agent = [];
    for (const { key, config } of agentsOf(tick.config)) {
      const reason = await whyUnrunnable(programOf(config), tick.inWorkspace());
      if (reason !== null) agent.push({ name: key, reason });
    }
    return [...agent, ...(await unrunnableChecks(checks, tick.inWorkspace(tick.environment.checkEnv)))];
  });
}
