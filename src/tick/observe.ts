// Everything that the gates need to know of the world. Nothing here writes to the loop.
import { askGate } from '../checks/gate.js';
import { blind, known, mapReading, type Reading } from '../core/base/reading.js';
import { pass, unknown } from '../core/base/verdict.js';
import { ALL_GATES, type GateSet, type Observed } from '../core/loop/gates.js';
import { laneOf } from '../core/loop/lanes.js';
import type { Approval, Lane, LoopState } from '../core/loop/state.js';
import { openFleetClient, type FleetClient } from '../fleet/client.js';
import { fleetConfigState, loopConfigState } from '../loop/config-watch.js';
import type { LoopEnvironment } from '../loop/environment.js';
import { atLane, type Loop } from '../loop/loop.js';
import { isSandboxed, trySandboxAside } from '../loop/sandbox.js';
import { readStandingPrompt } from '../loop/standing-prompt.js';
import type { Guardian } from '../process/guardian.js';
import type { Surroundings } from '../process/run.js';
import { readFleetApproval } from '../project/fleet-approval.js';
import { describeFreeze, readFreeze } from '../project/freeze.js';
import { checkedOutVerdict, haltingDrift, inspectWorkspace } from '../workspace/inspect.js';
import type { Inspection } from '../workspace/workspace.js';

export function observeFreeze(loop: Loop, shared?: string | null): Reading<string | null> {
  const freeze = readFreeze(loop.project, shared);
  return freeze.known
    ? known(freeze.value && describeFreeze(freeze.value))
    : blind(`the kill switch cannot be read: ${freeze.why}`);
}

export interface LocalReadings {
  readonly seen: Observed;
  readonly inspection: Reading<Inspection> | null;
  /** The new hash of a loop.yaml that was reworded. */
  readonly reworded: string | null;
  /** PROMPT.md. */
  readonly standing: Reading<string | null>;
}

/** What can be seen without running any of the user's commands. */
export async function observeLocal(
  loop: Loop,
  state: LoopState,
  environment: Reading<LoopEnvironment> | null,
): Promise<LocalReadings> {
  const fleet = environment?.known ? known(environment.value.fleet) : readFleetApproval(loop.project);
  const configStates = [loopConfigState(loop, state.approval), fleetConfigState(loop.project, fleet)];
  const [own] = configStates;
  const objections = configStates.map((reading) =>
    mapReading(reading, (it) => (it.is === 'differs' ? `${it.why}\nNext: ${it.cure}` : null)),
  );
  const standing = readStandingPrompt(loop, state);
  const config =
    objections.find((it) => it.known && it.value !== null) ??
    objections.find((it) => !it.known) ??
    (environment && !environment.known ? environment : mapReading(standing, () => null));
  const seen = { resuming: laneOf(state, loop.lane).open !== null, freeze: observeFreeze(loop), config };
  const reworded = own?.known && own.value.is === 'reworded' ? own.value.fileHash : null;
  if (state.approval === null) return { seen, inspection: null, reworded, standing };

  const looked = await inspectWorkspace(loop, state, state.approval);
  const branches = looked.known ? looked.value.branches : null;
  const workspace = branches ? { workspace: checkedOutVerdict(loop, branches.checkedOutAt) } : {};
  return {
    seen: { ...seen, drift: mapReading(looked, haltingDrift), ...workspace },
    inspection: looked,
    reworded,
    standing,
  };
}

/** A loop with no tasks, in a project with no fleet.yaml, has nothing to ask of the fleet. */
export function needsFleet(lane: Lane, approval: Approval, environment: LoopEnvironment): boolean {
  return (
    approval.config.tasks.length > 0 ||
    lane.task !== null ||
    Boolean(lane.open?.claim) ||
    environment.fleet.fileHash !== null
  );
}

export function fleetClientFor(
  loop: Loop,
  approval: Approval,
  environment: LoopEnvironment,
  guardian: Guardian,
  signal?: AbortSignal,
): FleetClient {
  const where = { guardian, cwd: loop.project.root, env: environment.driverEnv, signal };
  return openFleetClient({
    loop,
    config: approval.config,
    fleet: environment.fleet.config,
    where,
  });
}

export const NO_FLEET = { tasks: pass('this loop has no tasks'), fleet: pass('there is no fleet.yaml') };

export async function observeOwnGates(
  { config }: Approval,
  where: Surroundings,
): Promise<NonNullable<Observed['own']>> {
  const verdicts = [];
  for (const gate of config.gates)
    verdicts.push({ name: gate.name, whenUnknown: gate.whenUnknown, ...(await askGate(where, gate)) });
  return verdicts;
}

/** The gates that can be run without starting a tick. `workspace` needs one, unless there is a sandbox to try, and a loop that is not approved has few. */
export function gatesOutsideTick({ approval }: LoopState): GateSet {
  return approval === null
    ? ['freeze', 'config']
    : ALL_GATES.filter((name) => name !== 'workspace' || isSandboxed(approval.config));
}

/** What `observeLocal` sees, with the drift of the first lane that has any, or that cannot be looked at. */
export async function observeEveryLane(
  loop: Loop,
  state: LoopState,
  environment: Reading<LoopEnvironment> | null,
): Promise<Observed> {
  const { seen } = await observeLocal(loop, state, environment);
  let [drift, driftLane] = [seen.drift, loop.lane];
  for (const { number } of state.lanes) {
    if (number === loop.lane || state.approval === null || !drift?.known || drift.value !== null) continue;
    drift = mapReading(await inspectWorkspace(atLane(loop, number), state, state.approval), (found) => found.drift);
    driftLane = number;
  }
  return { ...seen, drift, driftLane: drift?.known && drift.value === null ? undefined : driftLane };
}

/** Runs every gate, whatever the others said. With `lookOnly`, the fleet's queue is left as it is too. */
export async function observeAll(
  loop: Loop,
  state: LoopState,
  environment: Reading<LoopEnvironment> | null,
  how: { guardian: Guardian; lookOnly: boolean },
): Promise<Observed> {
  const { approval } = state;
  if (approval === null || environment === null) return (await observeLocal(loop, state, null)).seen;
  if (!environment.known) {
    const notRun = unknown(`not run: ${environment.why}`);
    const own = approval.config.gates.map(({ name }) => ({ name, whenUnknown: 'hold' as const, ...notRun }));
    return { ...(await observeLocal(loop, state, environment)).seen, tasks: notRun, fleet: notRun, own };
  }
  const fleetClient = needsFleet(laneOf(state, loop.lane), approval, environment.value)
    ? fleetClientFor(loop, approval, environment.value, how.guardian)
    : null;
  try {
    const heard = how.lookOnly ? undefined : await fleetClient?.catchUp();
    const { tasks, fleet } = fleetClient
      ? await fleetClient.readGates({ lookOnly: how.lookOnly, resuming: laneOf(state, loop.lane).open !== null })
      : NO_FLEET;
    const own = await observeOwnGates(approval, {
      guardian: how.guardian,
      cwd: loop.project.root,
      env: environment.value.driverEnv,
    });
    const seen = await observeEveryLane(loop, state, environment);
    // If the shared kill switch cannot be read, the answer is unknown, even if the local copy says that it is off.
    const unheard = heard?.known === false && seen.freeze?.known && seen.freeze.value === null;
    const { config } = approval;
    const hasTrial = isSandboxed(config) && (seen.workspace?.verdict ?? 'pass') === 'pass';
    const workspace = hasTrial ? await trySandboxAside(loop, config, environment.value, how.guardian) : seen.workspace;
    return { ...seen, ...(unheard && { freeze: heard }), workspace, tasks, fleet, own };
  } finally {
    await fleetClient?.close();
  }
}

/** Whether drift that was seen in one state still means the same in the other: an `approve` or a commit may have landed. */
export function sameBasis(one: LoopState, other: LoopState): boolean {
  const basis = ({ approval, branch, lanes }: LoopState): string =>
    JSON.stringify([
      approval?.at,
      branch,
      lanes.map(({ worktree, tolerated, open }) => [
        worktree?.pin,
        worktree?.moving,
        worktree?.claim,
        tolerated,
        open?.id,
      ]),
    ]);
  return basis(one) === basis(other);
}
