import type { Env } from '../core/base/environment.js';
import { insist, Problem } from '../core/base/problem.js';
import { known, type Reading } from '../core/base/reading.js';
import { addCharge, chargeFor, NO_TALLIES, type Spend, type Tallies } from '../core/base/spend.js';
import type { Instant } from '../core/base/time.js';
import type { Caps, LoopConfig } from '../core/loop/config.js';
import type { LoopEvent } from '../core/loop/events.js';
import type { Approval, LoopState, OpenTick, TickSummary } from '../core/loop/state.js';
import type { Phase } from '../core/tick/phase.js';
import type { PromptParts } from '../core/tick/prompt.js';
import type { Lock } from '../disk/lock.js';
import type { FleetClient } from '../fleet/client.js';
import type { LoopEnvironment } from '../loop/environment.js';
import { type Loop, tickLogFile, workspaceFolder, worktreeTop } from '../loop/loop.js';
import { isSandboxed, sandboxOf } from '../loop/sandbox.js';
import { monotonicMs } from '../process/clock.js';
import type { Guardian } from '../process/guardian.js';
import type { Surroundings } from '../process/run.js';
import type { WorkspaceSandbox } from '../sandbox/sandbox.js';
import { inspectWorkspace, workspaceOf } from '../workspace/inspect.js';
import { trackedFor } from '../workspace/location.js';
import type { Inspection, LaneHolder, Workspace } from '../workspace/workspace.js';
import { LaneJournal } from './lane-journal.js';
import { fleetClientFor } from './observe.js';
import { takeBranchLock, type TickLock } from './tick-lock.js';
import { TickLog } from './tick-log.js';

/** What a tick is doing, for whoever watches. */
export type Progress =
  | { readonly is: 'started'; readonly state: LoopState; readonly open: OpenTick; readonly resumed: boolean }
  | { readonly is: 'phase'; readonly phase: Phase }
  /** One step, of the agent's or of loopctl's own. */
  | { readonly is: 'action'; readonly line: string }
  /** The latest line that a plain command printed. Lines may be passed over. */
  | { readonly is: 'output'; readonly line: string }
  | { readonly is: 'spend'; readonly soFar: Spend };

export interface TickParts {
  readonly loop: Loop;
  /** As it was when the tick lock was taken. A later `approve` is for the next tick. */
  readonly approval: Approval;
  readonly environment: LoopEnvironment;
  readonly guardian: Guardian;
  readonly tickLock: TickLock;
  readonly onProgress?: (progress: Progress, lane: number) => void;
  /** Called once the tick has its slot and its task, when a driver may start another beside it. */
  readonly onAdmitted?: () => void;
}

/** What the agent is to be told, as admission found it. */
export type Assignment = Omit<PromptParts, 'scope'>;

/** One holder of a lane's tick lock, with what every phase needs. */
export class TickContext extends LaneJournal implements LaneHolder {
  readonly approval: Approval;
  readonly config: LoopConfig;
  readonly tickLock: TickLock;
  readonly workspace: Workspace;
  /** Where commands run. */
  readonly folder: string;
  /** Once the tick is admitted, with those of a shared fleet: unknown spend is not free under them either. */
  caps: Caps;
  /** null until the gates have let the tick through. */
  assignment: Assignment | null = null;
  /** What this lane's tick came to, once it has settled or has to wait. */
  summary: TickSummary | null = null;
  /** All that this holder has charged. The loop's own totals have the other lanes' too. */
  charged: Tallies = NO_TALLIES;
  private openedFleetClient: FleetClient | undefined;
  private openedLog: TickLog | undefined;
  private sandbox: WorkspaceSandbox | undefined;
  /** What the sandbox has refused since `noteDenials`, and whether a log was open to take each. */
  private readonly denials = new Map<string, boolean>();
  private inspection: Inspection | null = null;
  private branchLock: Lock | null = null;
  private awakeSinceMs = monotonicMs();

  constructor(
    private readonly parts: TickParts,
    state: LoopState,
  ) {
    const { guardian, approval, environment, tickLock } = parts;
    const loop = { ...parts.loop, guardian, project: { ...parts.loop.project, interruption: tickLock.signal } };
    const workspace = workspaceOf(loop, approval);
    super(loop, environment, workspace.gcProtection(loop), state);
    this.approval = approval;
    this.config = approval.config;
    this.tickLock = tickLock;
    this.workspace = workspace;
    this.caps = environment.fleet.config.caps;
    this.folder = workspaceFolder(loop, state);
  }

  get open(): OpenTick {
    const { open } = this.lane;
    if (open !== null) return open;
    throw new Problem(
      'blind',
      `the journal of ${this.loop.name} was lost during the tick.\nSee: loopctl status ${this.loop.name}`,
    );
  }

  /** The open tick's log. */
  get log(): TickLog {
    return (this.openedLog ??= new TickLog(tickLogFile(this.loop, this.open.iteration), this.environment.redact));
  }

  /** Starts the clock of a run of phases. */
  beginPhases(): void {
    this.awakeSinceMs = monotonicMs();
  }

  endPhases(): void {
    this.openedLog?.close();
    this.openedLog = undefined;
    this.inspection = null;
    this.releaseBranchLock();
  }

  /** The time in the phases since this was last asked. */
  timeAwake(): LoopEvent {
    const sinceMs = this.awakeSinceMs;
    this.awakeSinceMs = monotonicMs();
    return { is: 'awake', ms: this.awakeSinceMs - sinceMs };
  }

  /** The answer is kept until a command runs in the workspace, unless `afresh`. */
  async inspect(afresh = false): Promise<Reading<Inspection>> {
    if (this.inspection !== null && !afresh) return known(this.inspection);
    const inspection = await inspectWorkspace(this.loop, this.state, this.approval);
    this.inspection = inspection.known ? inspection.value : null;
    return inspection;
  }

  async withBranchLock<R>(work: () => Promise<R>): Promise<R> {
    if (this.branchLock !== null) return work();
    try {
      await this.keepBranchLock();
      return await work();
    } finally {
      this.releaseBranchLock();
    }
  }

  /** Takes it until `releaseBranchLock`, or the end of this run of phases. */
  async keepBranchLock(): Promise<void> {
    this.branchLock ??= await takeBranchLock(this.loop, this.tickLock.signal);
    this.refresh();
  }

  releaseBranchLock(): void {
    this.branchLock?.release();
    this.branchLock = null;
  }

  /** Writes the line that settles the tick, or leaves it waiting. */
  async conclude(events: (state: LoopState, now: Instant) => LoopEvent[]): Promise<void> {
    await this.decide((state, now) => ({ events: events(state, now), result: null }));
    this.summary = this.state.last;
  }

  async noteParked(task: string, ref: string): Promise<void> {
    insist(await this.fleetClient().noteParked(task, ref));
    this.say(`the work on ${task} is parked at ${ref}`);
  }

  charge(spend: Spend): void {
    const { maxDailyCost, maxDailyTokens } = this.caps;
    const charge = chargeFor(spend, this.config.limits, { cost: maxDailyCost, tokens: maxDailyTokens });
    this.charged = addCharge(this.charged, charge);
    this.note({ is: 'charged', charge });
  }

  tell(progress: Progress): void {
    this.parts.onProgress?.(
      'line' in progress ? { ...progress, line: this.environment.redact(progress.line) } : progress,
      this.loop.lane,
    );
  }

  admitted(): void {
    this.parts.onAdmitted?.();
  }

  say(line: string): void {
    this.tell({ is: 'action', line });
  }

  inProject(): Surroundings {
    const { marker, signal } = this.tickLock;
    return {
      guardian: this.parts.guardian,
      cwd: this.loop.project.root,
      env: this.environment.driverEnv,
      marker,
      signal,
    };
  }

  inWorkspace(env: Env = this.environment.workEnv): Surroundings {
    this.inspection = null;
    const { open } = this.lane;
    const names = { LOOPCTL_TICK: open ? String(open.iteration) : undefined, LOOPCTL_TASK: open?.claim?.id };
    return {
      ...this.inProject(),
      cwd: this.folder,
      env: { ...env, ...names, PWD: this.folder },
      sandbox: this.openSandbox(),
    };
  }

  private openSandbox(): WorkspaceSandbox | undefined {
    const { loop, approval, config, environment } = this;
    if (!isSandboxed(config)) return undefined;
    return (this.sandbox ??= sandboxOf(loop, config, environment, {
      top: worktreeTop(loop, approval) as string,
      checkout: () => trackedFor(loop, approval).checkout,
      onDenied: (line) => {
        if (!this.denials.has(line)) this.say(line);
        this.denials.set(line, this.openedLog !== undefined);
      },
    }));
  }

  /** Adds them to what the agent was denied, once there is a record of its work. */
  noteDenials(): void {
    if (this.denials.size === 0 || !this.lane.open?.worked) return;
    for (const [line, isLogged] of this.denials) if (!isLogged) this.log.heading(line);
    this.note({ is: 'denied', denials: [...this.denials.keys()] });
    this.denials.clear();
  }

  fleetClient(): FleetClient {
    return (this.openedFleetClient ??= fleetClientFor(
      this.loop,
      this.approval,
      this.environment,
      this.parts.guardian,
      this.tickLock.signal,
    ));
  }

  async close(): Promise<void> {
    await this.sandbox?.close();
    await this.openedFleetClient?.close();
  }
}
