// The approved meaning of loop.yaml and fleet.yaml. It is stored in the journal, so it is plain JSON: null for
// "absent" or "none", defaults filled in, `${VARS}` unexpanded.

/** A shell line, or a list of arguments that no shell reads. */
export type Command = string | readonly string[];

export const AGENT_NAMES = ['claude', 'codex', 'gemini', 'opencode'] as const;
export type AgentName = (typeof AGENT_NAMES)[number];

/** US dollars per million tokens. */
export interface Prices {
  readonly input: number;
  readonly cachedInput: number;
  readonly output: number;
}

export type AgentConfig = AgentSettings &
  ({ readonly name: AgentName } | { readonly name: 'acp'; readonly run: Command });

interface AgentSettings {
  readonly model: string | null;
  readonly args: readonly string[];
  readonly permissions: 'edit' | 'shell';
  readonly prices: Prices | null;
  /** Codex runs loopctl's edit hook only if it trusts every hook, the repository's too, so this is opt-in. */
  readonly trustHooks: boolean;
}

export type Work =
  | {
      readonly is: 'agent';
      readonly agent: AgentConfig;
      /** These two are absent unless the file names them. Read them through `agentsOf`. */
      readonly fallback?: readonly AgentConfig[];
      readonly escalate?: AgentConfig;
    }
  | { readonly is: 'command'; readonly command: Command };

export type TimedSchedule =
  { readonly is: 'every'; readonly intervalMs: number } | { readonly is: 'cron'; readonly expression: string };
export type Schedule = TimedSchedule | { readonly is: 'continuous' };

export const PLAN_FORMATS = ['checklist', 'sections', 'kiro', 'spec-kit', 'conductor'] as const;
export type PlanFormat = (typeof PLAN_FORMATS)[number];

/** A task file, or a folder of them. */
export interface FileSource {
  readonly is: 'file';
  readonly path: string;
  /** Only for Markdown, which without one is a checklist. */
  readonly format?: PlanFormat;
  /** Which of Task Master's lists. */
  readonly tag?: string;
}

export type TaskSource =
  | { readonly is: 'queue' }
  | FileSource
  | { readonly is: 'github'; readonly label: string | null; readonly trust?: readonly string[] }
  | { readonly is: 'run'; readonly command: Command };

export interface Limits {
  readonly iterations: number | null;
  readonly cost: number | null;
  readonly tokens: number | null;
  readonly durationMs: number | null;
  readonly costPerTick: number | null;
  readonly tokensPerTick: number | null;
  readonly dailyCost: number | null;
  readonly dailyTokens: number | null;
  readonly hourlyTicks: number | null;
  readonly ticksPerRound: number | null;
  readonly tickTimeoutMs: number | null;
  readonly silenceMs: number | null;
  readonly failures: number | null;
  readonly noProgress: number | null;
  readonly taskAttempts: number | null;
}

export interface BlastRadius {
  readonly baseBranch: string | null;
  /** null allows every path. */
  readonly allow: readonly string[] | null;
  readonly deny: readonly string[];
  readonly maxFiles: number | null;
  readonly maxLines: number | null;
  /** Absent for `halt`. */
  readonly onDrift?: 'block';
}

export type WhenUnknown = 'hold' | 'halt' | 'degrade';

export type GateConfig = {
  readonly name: string;
  readonly timeoutMs: number;
  readonly whenUnknown: WhenUnknown;
} & (
  | { readonly is: 'run'; readonly command: Command; readonly unknownExit: readonly number[] }
  | { readonly is: 'count'; readonly command: Command; readonly below: number }
);

export type CheckerConfig = { readonly name: string; readonly timeoutMs: number } & (
  | {
      readonly is: 'run';
      readonly command: Command;
      readonly answer: 'exit' | 'text';
      /** Absent for none. */
      readonly retries?: number;
      readonly unknownExit: readonly number[];
    }
  | { readonly is: 'agent'; readonly agent: AgentConfig; readonly prompt: string | null }
  | {
      readonly is: 'model';
      readonly model: string;
      readonly url: string;
      readonly keyEnv: string | null;
      readonly prompt: string | null;
      readonly prices: Prices | null;
    }
);

export interface CheckConfig {
  readonly name: string;
  readonly each: string | null;
  readonly advisory: boolean;
  readonly whenUnknown: WhenUnknown;
  /** Never empty. A check written without `chain:` is a chain of one, named as the check is. */
  readonly chain: readonly CheckerConfig[];
}

/** What a sandbox lets through besides what each one does. */
export interface SandboxConfig {
  /** So that `approve` has a setting to show when only this is named. */
  readonly enabled: true;
  readonly network: readonly string[] | 'all';
  readonly read: readonly string[];
  readonly write: readonly string[];
  readonly env: readonly string[];
}

/** What starts another tick on a task's open pull request. */
export interface FollowUp {
  readonly checks: boolean;
  readonly comments: boolean;
  readonly conflicts: boolean;
  /** For each pull request. */
  readonly attempts: number;
  /** Logins whose words count, besides the repository's owners, members and collaborators. */
  readonly trust: readonly string[];
}

export interface LoopConfig {
  readonly work: Work;
  readonly schedule: Schedule | null;
  readonly timezone: string | null;
  /** null: a worktree for an agent in git, otherwise in place. Approval settles which. */
  readonly workspace: 'worktree' | 'in-place' | null;
  readonly setup: Command | null;
  readonly copy: readonly string[];
  readonly envFile: string | null;
  readonly doneSignal: string;
  readonly tasks: readonly TaskSource[];
  readonly notes: string | null;
  readonly role: 'grow' | 'fix' | null;
  readonly deliver: 'branch' | 'pr';
  readonly followUp?: FollowUp;
  /** The `then` key. An object with a `then` is too easily taken for a promise. */
  readonly afterAccept: Command | null;
  /** Absent for one. Ask `laneCount`. */
  readonly lanes?: number;
  readonly limits: Limits;
  readonly blastRadius: BlastRadius | null;
  readonly gates: readonly GateConfig[];
  readonly checks: readonly CheckConfig[];
  /** Absent for none. */
  readonly sandbox?: SandboxConfig;
}

export interface Caps {
  readonly maxConcurrency: number | null;
  /** `none` is a stated choice, which `deliver: pr` requires in the absence of a number. */
  readonly maxOpenPrs: number | 'none' | null;
  readonly maxDailyTokens: number | null;
  readonly maxDailyCost: number | null;
}

export type Share = number | 'all' | 'rest';
export type Split = Readonly<Record<'sev1' | 'sev2' | 'clean', { readonly grow: Share; readonly fix: Share }>>;

export type ReceiverConfig =
  | { readonly is: 'run'; readonly command: Command }
  | { readonly is: 'webhook' | 'slack' | 'discord' | 'ntfy'; readonly url: string }
  | { readonly is: 'desktop' };

export interface FleetConfig {
  readonly caps: Caps;
  readonly split: Split;
  readonly leaseTtlMs: number;
  readonly queueMaxAgeMs: number;
  /** null: GitHub's exact total, through gh. */
  readonly openPrsCount: Command | null;
  readonly alerts: readonly ReceiverConfig[];
  readonly heartbeat: string | null;
  readonly envFile: string | null;
  readonly store: string | null;
  readonly id: string | null;
}

/** What a project without a fleet.yaml runs under. */
export const DEFAULT_FLEET: FleetConfig = {
  caps: { maxConcurrency: null, maxOpenPrs: null, maxDailyTokens: null, maxDailyCost: null },
  split: { sev1: { grow: 0, fix: 'all' }, sev2: { grow: 1, fix: 'rest' }, clean: { grow: 2, fix: 1 } },
  leaseTtlMs: 60 * 60_000,
  queueMaxAgeMs: 1440 * 60_000,
  openPrsCount: null,
  alerts: [],
  heartbeat: null,
  envFile: null,
  store: null,
  id: null,
};

export const LOOP_NAME = /^[a-z0-9][a-z0-9_-]{0,63}$/;

export function isTimed(schedule: Schedule | null): schedule is TimedSchedule {
  return schedule !== null && schedule.is !== 'continuous';
}

export function showCommand(command: Command): string {
  return typeof command === 'string' ? command : command.join(' ');
}

export function costsMoney({ chain }: CheckConfig): boolean {
  return chain.some(({ is }) => is !== 'run');
}
