// Runs a loop's checks on its workspace, in a tick or for `loopctl check`.
import type { CheckConfig } from '../core/loop/config.js';
import type { LoopEvent } from '../core/loop/events.js';
import { attemptAsync, blind, known, type Reading } from '../core/base/reading.js';
import { isCredential } from '../core/base/secrets.js';
import { followUpIn } from '../core/loop/lanes.js';
import { sightEvents } from '../core/loop/open-incidents.js';
import { fail, unknown, type Verdict } from '../core/base/verdict.js';
import { paidVerdictsOn } from '../core/tick/replayed.js';
import type { CheckResult } from '../core/tick/work.js';
import { patchBetween } from '../git/changes.js';
import { runChecks, type ChecksRequest } from '../checks/checks.js';
import { markersIn } from '../git/replay.js';
import { checkoutWithSnapshots, personsCheckout } from '../workspace/location.js';
import type { TickContext } from './context.js';

const MOST_DIFF_BYTES = 64 * 2 ** 20;

export interface CheckOptions {
  /** The tree under review; null where there is no git. */
  readonly tree: string | null;
  /** False for `loopctl check`, which accepts nothing. */
  readonly remember: boolean;
  /** For a tree with no new work in it: these checks alone. */
  readonly only?: readonly CheckConfig[];
  readonly onOutput: (stream: 'stdout' | 'stderr', chunk: Buffer) => void;
  readonly onAction: (line: string) => void;
  readonly isOutdated?: () => Promise<boolean>;
  readonly markFiles?: ChecksRequest['markFiles'];
}

/** All the work that has not been accepted, whole or not at all. */
async function workAsPatch(
  { loop, workspace, lane }: TickContext,
  tree: string | null,
  asText: boolean,
): Promise<Reading<string>> {
  const from = workspace.lastAccepted(lane);
  if (tree === null || from === null) return blind('without git there is no diff to show: give the check an `each`');
  const diff = await attemptAsync(() =>
    patchBetween(checkoutWithSnapshots(loop), {
      from,
      to: tree,
      mostBytes: MOST_DIFF_BYTES,
      asText,
      withReadableParts: true,
    }),
  );
  if (!diff.known) return diff;
  return diff.value.cut ? blind(`the diff is over ${MOST_DIFF_BYTES / 2 ** 20} MB`) : known(diff.value.patch);
}

/** null unless a key from the environment is about to be committed, or that cannot be told. */
async function leakedSecrets(tick: TickContext, tree: string | null): Promise<Verdict | null> {
  const credentials = tick.environment.secrets.filter(isCredential);
  if (credentials.length === 0 || !tick.workspace.isOwn || tree === tick.workspace.lastAccepted(tick.lane)) return null;
  const patch = await workAsPatch(tick, tree, true);
  if (!patch.known) return unknown(`could not look for secrets in the work: ${patch.why}`);
  const leaks = patch.value.split(/^diff --git /m).flatMap((section) => {
    const added = section
      .split('\n')
      .filter((line) => line.startsWith('+'))
      .join('\n');
    const file = /^\+\+\+ b\/(.*)/m.exec(section)?.[1] ?? 'a file';
    return credentials
      .filter(({ value }) => added.includes(value))
      .map(({ name }) => `the value of ${name} is in ${file}`);
  });
  return leaks.length > 0
    ? fail(`${[...new Set(leaks)].join('; ')}. Take it out, and read it from the environment`)
    : null;
}

/** null unless a conflict that the tick was to resolve still has its markers, or that cannot be told. */
async function conflictMarkers({ loop, lane }: TickContext, tree: string | null): Promise<Verdict | null> {
  const { worktree } = lane;
  const merge = followUpIn(lane)?.merge;
  const conflicts = merge?.conflicts ?? worktree?.conflicts;
  if (!worktree || !conflicts || tree === null) return null;
  const change = { from: merge?.ours ?? worktree.tree, to: tree };
  const paths = await attemptAsync(() => markersIn(personsCheckout(loop.project), change, conflicts));
  if (!paths.known) return unknown(`could not look for conflict markers: ${paths.why}`);
  return paths.value.length > 0 ? fail(`conflict markers are left in ${paths.value.join(', ')}`) : null;
}

export function builtIn(name: string, verdict: Verdict): { results: CheckResult[]; events: LoopEvent[] } {
  const result = {
    name,
    ...verdict,
    answeredBy: verdict.verdict === 'unknown' ? null : name,
    standby: false,
    advisory: false,
  };
  return { results: [result], events: sightEvents([result]) };
}

/** Runs the checks, and charges for those that cost money. */
export async function checkWork(
  tick: TickContext,
  { tree, only, ...watchers }: CheckOptions,
): Promise<{ results: CheckResult[]; events: LoopEvent[] }> {
  const { loop, config } = tick;
  const leak = only ? null : await leakedSecrets(tick, tree);
  if (leak) return builtIn('secrets', leak);
  const markers = await conflictMarkers(tick, tree);
  if (markers) return builtIn('conflict', markers);
  if (config.checks.length === 0) return { results: [], events: [] };
  const setup = await tick.workspace.setUp(tick, tree);
  if (setup.verdict !== 'pass') return builtIn('setup', setup);

  await tick.save();
  const paid = watchers.remember ? paidVerdictsOn(tick.lane.open?.replayed, tree) : [];
  const { results, events } = await runChecks({
    loop,
    checks: (only ?? config.checks).filter(({ name }) => !paid.some((result) => result.name === name)),
    where: tick.inWorkspace(tick.environment.checkEnv),
    ...watchers,
    diff: () => workAsPatch(tick, tree, false),
    task: tick.assignment?.task ?? tick.lane.open?.claim?.title ?? null,
    redact: tick.environment.redact,
    standbyStreaks: tick.state.standbyStreaks,
    // Not what is left of the loop's limit: work that used the last of it must still be judged.
    budget: { cost: config.limits.costPerTick, tokens: config.limits.tokensPerTick },
    beforePaid: () => tick.save({ is: 'checking' }),
    onSpend(spend) {
      tick.charge(spend);
      return tick.save({ is: 'checked', checks: null });
    },
  });
  return {
    results: config.checks.flatMap(({ name }) => [...paid, ...results].find((result) => result.name === name) ?? []),
    events: [
      ...events,
      ...sightEvents(
        ['secrets', 'conflict', 'setup']
          .filter((name) => !results.some((result) => result.name === name))
          .map((name) => ({ name, ...setup })),
      ),
    ],
  };
}
