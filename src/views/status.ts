import { undeliveredAlerts } from '../alerts/undelivered.js';
import { allAgentsHeld, holdInForce } from '../core/loop/agent-holds.js';
import { type Accuracy, accuracyOf } from '../core/base/spend.js';
import { agentsOf } from '../core/loop/agents.js';
import { limitOn } from '../core/loop/allowances.js';
import { isTimed } from '../core/loop/config.js';
import { attemptAsync, type Reading } from '../core/base/reading.js';
import { laneOf, lanesToTry, leadingLane, openTicks } from '../core/loop/lanes.js';
import { withUnbooked } from '../core/report/unbooked.js';
import { refNameOf } from '../core/loop/ref-name.js';
import { showSchedule } from '../core/schedule/show-schedule.js';
import { ALLOWANCES, type Allowance, type LoopState, type Status } from '../core/loop/state.js';
import { iso } from '../core/base/time.js';
import { fleetConfigState, loopConfigState, type ConfigState } from '../loop/config-watch.js';
import { daemonOf, isRunInForeground, problemWith } from '../loop/drivers.js';
import { atLane, type Loop, workspaceFolder } from '../loop/loop.js';
import { readLoop } from '../loop/read.js';
import { readTickOwner, tickingLanes, whySuspended } from '../loop/tick-owner.js';
import type { DaemonRecord } from '../project/daemon-record.js';
import { installedSchedule } from '../schedulers/schedule-record.js';
import { readFleetApproval, type FleetApproval } from '../project/fleet-approval.js';
import { readFreeze, type Freeze } from '../project/freeze.js';
import { type Project, roomForTicks } from '../project/project.js';
import { tickView, type TickView } from './history.js';
import { spentView, type SpentView } from './spent.js';
import { readQueueNow, withTaskHoldNow, type QueueNow } from './task-hold.js';
import { troublesOf, whyWaiting, type TroubleView, type Waiting } from './waiting.js';

export interface HeldAgentView {
  readonly agent: string;
  readonly until: string;
  readonly reason: string;
}

export interface LimitView {
  readonly name: Allowance;
  /** Since it was last renewed. `duration` is in milliseconds. */
  readonly used: number;
  readonly limit: number;
  /** Of `used`. */
  readonly accuracy: Accuracy;
}

export interface LaneView {
  readonly lane: number;
  readonly task: string | null;
  readonly ticking: boolean;
  readonly workspace: string;
}

export interface ToldView {
  readonly at: string;
  readonly text: string;
}

export interface ReadableStatus {
  readonly name: string;
  readonly project: string;
  readonly status: Status['is'];
  readonly since: string | null;
  readonly halt_reason: string | null;
  readonly halt_detail: string | null;
  readonly iteration_count: number;
  readonly current_task: string | null;
  readonly workspace: string;
  /** The branch that holds its accepted work; null in place. */
  readonly branch: string | null;
  readonly base_branch: string | null;
  readonly ticking: boolean;
  readonly lanes: readonly LaneView[];
  readonly spent: SpentView;
  readonly limits: readonly LimitView[];
  readonly schedule: string | null;
  /** When its schedule next owes a tick, or its usage limit ends. */
  readonly next_tick_at: string | null;
  readonly held_agents: readonly HeldAgentView[];
  /** `run`, `daemon`, `tick`, or the scheduler that fires its stub. */
  readonly driven_by: readonly string[];
  readonly waiting: Waiting | null;
  readonly troubles: readonly TroubleView[];
  /** The command that gets it going, if it needs one. */
  readonly next: string | null;
  readonly last_tick: TickView | null;
  /** What a person said with `tell`, and no accepted tick has seen. null for another machine's loop. */
  readonly told: readonly ToldView[] | null;
  /** null when the outbox cannot be read; `undelivered_alerts_reason` then says why. */
  readonly undelivered_alerts:
    | readonly {
        readonly receiver: string;
        readonly waiting: number;
        readonly why: string;
        readonly next_at: string | null;
      }[]
    | null;
  readonly undelivered_alerts_reason: string | null;
}

/** A loop that could not be read: every fact of it is null. */
export interface UnreadableStatus extends Readonly<
  Record<'halt_reason' | 'iteration_count' | 'current_task' | 'workspace' | 'ticking' | 'spent' | 'next_tick_at', null>
> {
  readonly name: string;
  readonly project: string;
  readonly status: null;
  readonly reason: string;
}

export type LoopStatus = ReadableStatus | UnreadableStatus;

/** What is the same for every loop of a project, read once. */
export interface ProjectFacts {
  readonly freeze: Reading<Freeze | null>;
  readonly fleet: Reading<FleetApproval>;
  readonly fleetConfig: Reading<ConfigState>;
  readonly daemon: Reading<DaemonRecord | null>;
  readonly room: Reading<number>;
  /** Read at the first call, since most loops do not need it. */
  queue(): Promise<Reading<QueueNow>>;
}

export function readProjectFacts(project: Project): ProjectFacts {
  const fleet = readFleetApproval(project);
  const daemon = daemonOf(project);
  let queue: Promise<Reading<QueueNow>> | undefined;
  return {
    freeze: readFreeze(project),
    fleet,
    fleetConfig: fleetConfigState(project, fleet),
    daemon,
    room: roomForTicks(project),
    queue: () => (queue ??= readQueueNow(project)),
  };
}

/** With a hold for want of tasks judged afresh. A blind one has an incident, which only a gate or a tick can end. */
export async function stateToShow(loop: Loop, state: LoopState, facts: ProjectFacts): Promise<LoopState> {
  const { status, hold } = state;
  if (status.is !== 'running' || hold?.gate !== 'tasks' || hold.blind || openTicks(state).length > 0) return state;
  return withTaskHoldNow(loop, state, await facts.queue());
}

function driversOf(loop: Loop, state: LoopState, facts: ProjectFacts, busy: readonly number[]): string[] {
  const scheduled = Boolean(state.approval?.config.schedule);
  const installed = scheduled ? installedSchedule(loop) : null;
  const owners = busy.map((lane) => readTickOwner(atLane(loop, lane))?.driver);
  return [
    isRunInForeground(loop) && 'run',
    scheduled && (facts.daemon.known ? facts.daemon.value && 'daemon' : `unknown (${facts.daemon.why})`),
    installed && (installed.known ? installed.value?.with : `unknown (${installed.why})`),
    owners.includes('tick') && 'tick',
  ].filter((driver) => typeof driver === 'string');
}

/** What stops its ticks, and cannot be in its journal. */
function whyStuck(
  loop: Loop,
  { status }: LoopState,
  { room, daemon }: ProjectFacts,
  busy: readonly number[],
): Waiting | null {
  const suspended = status.is === 'running' ? whySuspended(loop, busy) : null;
  if (suspended !== null) return { gate: 'tick', reason: suspended, blind: true, needs_person: true, next: null };
  const reason = !room.known ? room.why : daemon.known && daemon.value ? problemWith(loop, daemon.value) : null;
  if (status.is !== 'running' || reason === null) return null;
  return { gate: room.known ? 'daemon' : 'disk', reason, blind: true, needs_person: true, next: 'loopctl doctor' };
}

function nextTickAt(state: LoopState, now: number): string | null {
  const { status, approval, rounds } = state;
  if (status.is !== 'running') return null;
  const scheduled = isTimed(approval?.config.schedule ?? null) ? (rounds?.open?.moment ?? rounds?.nextAt) : null;
  const moments = [scheduled, allAgentsHeld(state, now)?.until].filter((at) => typeof at === 'number');
  return moments.length > 0 ? iso(Math.max(...moments)) : null;
}

export function toldViews({ told = [] }: LoopState): ToldView[] {
  return told.map(({ at, text }) => ({ at: iso(at), text }));
}

export function heldAgentViews(state: LoopState, now: number): HeldAgentView[] {
  return (state.approval ? agentsOf(state.approval.config) : []).flatMap(({ label: agent }) => {
    const hold = holdInForce(state, agent, now);
    return hold ? [{ agent, until: iso(hold.until), reason: hold.why }] : [];
  });
}

export function limitViews({ approval, used, spent }: LoopState): LimitView[] {
  return ALLOWANCES.flatMap((name) => {
    const limit = approval && limitOn(name, approval.config.limits);
    const accuracy = name === 'cost' || name === 'tokens' ? accuracyOf(spent[name]) : 'exact';
    return limit === null ? [] : [{ name, used: used[name], limit, accuracy }];
  });
}

export function laneViews(
  state: LoopState,
  isTicking: (lane: number) => boolean,
  workspaceOf: (lane: number) => string,
): LaneView[] {
  return lanesToTry(state)
    .sort((one, other) => one - other)
    .map((lane) => {
      const { task, open } = laneOf(state, lane);
      return { lane, task, ticking: open?.waiting === null && isTicking(lane), workspace: workspaceOf(lane) };
    });
}

async function describe(loop: Loop, recorded: LoopState, facts: ProjectFacts): Promise<ReadableStatus> {
  const state = await stateToShow(loop, recorded, facts);
  const { name, project } = loop;
  const { status, approval } = state;
  const now = Date.now();
  const busy = openTicks(state).length > 0 ? await tickingLanes(loop) : [];
  const ticking = busy.length > 0;
  const lanes = laneViews(
    state,
    (lane) => busy.includes(lane),
    (lane) => workspaceFolder(atLane(loop, lane), state),
  );
  const charged = withUnbooked(state, lanes);
  const drivers = driversOf(loop, state, facts, busy);
  const configs = [loopConfigState(loop, approval), facts.fleetConfig];
  const waits = whyStuck(loop, state, facts, busy) ?? whyWaiting(name, state, { freeze: facts.freeze, configs }, now);
  const waiting = ticking && !waits?.needs_person ? null : waits;
  const schedule = approval?.config.schedule ?? null;
  const outOfTasks = waiting?.gate === 'tasks' && !waiting.blind;
  const idle = status.is === 'running' && drivers.length === 0 && !ticking && !outOfTasks;
  const alerts = facts.fleet.known ? undeliveredAlerts(loop, state, facts.fleet.value.config) : facts.fleet;
  const unmerged =
    (status.is === 'done' || outOfTasks) &&
    approval?.config.deliver === 'branch' &&
    state.branch &&
    state.branch.pin !== state.branch.base;
  const toLookAt = unmerged
    ? `loopctl review ${name}`
    : outOfTasks && state.hold?.needsPerson
      ? 'loopctl task list'
      : null;
  return {
    name,
    project: project.root,
    status: status.is,
    since: status.is === 'new' ? null : iso(status.since),
    halt_reason: status.is === 'halted' ? status.reason : null,
    halt_detail: status.is === 'halted' ? status.detail : null,

    iteration_count: state.iterations,
    current_task: leadingLane(state).task,
    workspace: workspaceFolder(atLane(loop, leadingLane(state).number), state),
    branch: approval?.worktree ? `loop/${refNameOf(name, approval)}` : null,
    base_branch: approval && approval.baseBranch,

    ticking,
    lanes,
    spent: spentView(charged.spent),
    limits: limitViews(charged),
    schedule: schedule && showSchedule(schedule),
    next_tick_at: nextTickAt(state, now),
    held_agents: heldAgentViews(state, now),
    driven_by: drivers,
    waiting,
    troubles: troublesOf(name, state),
    next: waiting?.next ?? (idle ? (schedule ? 'loopctl daemon --detach' : `loopctl run ${name}`) : toLookAt),
    told: toldViews(state),
    last_tick: state.last && tickView(state.last),
    undelivered_alerts: alerts.known
      ? alerts.value.map(({ receiver, waiting: count, why, nextAt }) => ({
          receiver,
          waiting: count,
          why,
          next_at: nextAt === null ? null : iso(nextAt),
        }))
      : null,
    undelivered_alerts_reason: alerts.known ? null : alerts.why,
  };
}

/** Changes nothing. */
export async function loopStatus(loop: Loop, facts?: ProjectFacts): Promise<LoopStatus> {
  const state = readLoop(loop);
  const described = state.known
    ? await attemptAsync(() => describe(loop, state.value, facts ?? readProjectFacts(loop.project)))
    : state;
  if (described.known) return described.value;
  return {
    name: loop.name,
    project: loop.project.root,
    status: null,
    reason: described.why,

    halt_reason: null,
    iteration_count: null,
    current_task: null,
    workspace: null,
    ticking: null,
    spent: null,
    next_tick_at: null,
  };
}
