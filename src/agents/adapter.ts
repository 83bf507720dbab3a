import type { AgentConfig, Command } from '../core/loop/config.js';
import type { Env } from '../core/base/environment.js';
import type { Meter } from '../core/base/spend.js';
import type { Instant } from '../core/base/time.js';
import type { Sandbox } from '../process/sandbox.js';
import type { Host } from '../project/host.js';
import type { Json } from './json.js';
import type { Usage } from './usage.js';

export interface EditAccess {
  readonly is: 'edit';
  /** The project folder, and the loop whose scope the hook enforces. */
  readonly root: string;
  readonly loop: string;
  readonly lane?: number;
  readonly checks: readonly Command[];
}

export type Access = EditAccess | { readonly is: 'read-only' };

/** What an adapter needs to start one run. */
export interface Setup {
  readonly host: Host;
  readonly agent: AgentConfig;
  readonly access: Access;
  readonly cwd: string;
  readonly env: Env;
  /** A private folder outside the workspace, for this run's settings. */
  readonly scratch: string;
  readonly sandbox?: Sandbox | undefined;
  readonly budget: Readonly<Record<Meter, number | null>>;
}

/** A file that the CLI writes as it works, and that says what its output does not. */
export interface SideFile {
  /** null until it is there. */
  find(session: string | null): string | null;
  decode(line: string): AgentEvent[];
}

export interface Invocation {
  /** The default is the agent's name. */
  readonly program?: string;
  readonly args: readonly string[];
  readonly env: Env;
  readonly sideFile?: SideFile;
  /** Clears what the CLI leaves in the workspace when it is stopped. */
  readonly tidy?: () => void;
}

/** An error in the CLI's own voice. Nothing that the model said or a tool printed ever becomes one. */
export interface Fault {
  /**
   * `unusable`: its arguments, model or settings would fail any task. `refused`: turned away for some other reason,
   * before any answer was made. `other` may have been billed.
   */
  readonly kind: 'auth' | 'limit' | 'outage' | 'budget' | 'unusable' | 'refused' | 'other';
  readonly message: string;
  /** Only where it is given as a number; otherwise it is read from the message. */
  readonly resetAt?: Instant;
  /** Set while the CLI means to try again: how long it may take to get past this before it is stopped. */
  readonly patienceMs?: number;
}

/** What the agents say, in one vocabulary. */
export type AgentEvent =
  | { readonly is: 'began'; readonly session: string; readonly model: string }
  /** With `piece`, the text carries on from the one before. */
  | { readonly is: 'said'; readonly text: string; readonly piece?: true }
  | { readonly is: 'acted' | 'denied'; readonly what: string }
  /** For the log alone. */
  | { readonly is: 'noted'; readonly text: string }
  /** How many jobs it has running in the background. It answers again when one of them ends. */
  | { readonly is: 'jobs'; readonly count: number }
  /** An answer has begun, and `used` will follow. */
  | { readonly is: 'answering' }
  /** One answer's usage, which replaces any with the same id. */
  | {
      readonly is: 'used';
      readonly id: string;
      readonly usage: Usage;
      /** More will be billed than these reports add up to. */
      readonly partly?: true;
      /** A subagent's, given while the agent's own answer is still open. */
      readonly aside?: true;
    }
  /** The usage of the whole run. */
  | { readonly is: 'totalled'; readonly usage: Usage }
  | { readonly is: 'fault'; readonly fault: Fault }
  /** The provider's own words for a retry that is reported without them. They decide nothing. */
  | { readonly is: 'explained'; readonly message: string }
  /** The CLI's word that it finished. Without `answer`, that is what it said last. */
  | { readonly is: 'finished'; readonly answer?: string };

export interface Adapter {
  /** What to do if its program is not there. */
  readonly install: string;
  readonly reportsCost: boolean;
  readonly stop: { readonly signal: NodeJS.Signals; readonly graceMs: number };
  /** Arguments that would switch off a brake, each with what it would do. */
  readonly refusedArgs: Readonly<Record<string, string>>;
  /** Writes the run's settings into its scratch folder. Throws if it cannot. */
  prepare(setup: Setup): Invocation;
  /** One line of stdout. null for what is none of this CLI's events. */
  decode(event: Json): AgentEvent[] | null;
  decodeStderr(line: string): AgentEvent[];
}

export const BREAKS_STREAM = 'would change the output that loopctl reads';
export const DROPS_HOOK = 'would switch off the edit hook';
export const RESUMES = 'would resume a conversation, whose spend would be charged again';

export function fault(kind: Fault['kind'], message: string, more: Partial<Fault> = {}): AgentEvent {
  return { is: 'fault', fault: { kind, message, ...more } };
}

/** Whether it is the account or the provider that stands in the way, not the work. */
export function isTurnedAway({ kind }: Fault): boolean {
  return kind === 'auth' || kind === 'limit' || kind === 'outage';
}

export function modelArgs({ model }: AgentConfig): string[] {
  return model === null ? [] : [`--model=${model}`];
}
