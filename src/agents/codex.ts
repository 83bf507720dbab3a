// Codex, through `codex exec --json`.
import { rmdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { attempt } from '../core/base/reading.js';
import { DAY, iso, SECOND } from '../core/base/time.js';
import { entriesOf, statIfPresent } from '../disk/read.js';
import { stateInScratch } from '../process/sandbox.js';
import { fault, modelArgs, RESUMES } from './adapter.js';
import type { Adapter, AgentEvent, EditAccess, Invocation, Setup, SideFile } from './adapter.js';
import { CLI_PATIENCE_S, writeHook } from './hook-command.js';
import { refusalIn } from './hook-protocol.js';
import { listOf, objectOf, parseObject, textOf, type Json } from './json.js';
import { kindOfError } from './provider-error.js';
import { less, usageOf, type Usage } from './usage.js';

export const codex: Adapter = {
  install: 'install it: npm install -g @openai/codex',
  reportsCost: false,
  stop: { signal: 'SIGINT', graceMs: 3 * SECOND },
  refusedArgs: { resume: RESUMES, fork: RESUMES },
  prepare,
  decode,
  decodeStderr,
};

function prepare(setup: Setup): Invocation {
  const { agent, access, env } = setup;
  const chosen = agent.args.some((arg) =>
    /^(?:-s|--sandbox(?:=.*)?|--dangerously-bypass-approvals-and-sandbox)$/.test(arg),
  );
  // Its own sandbox would keep its commands from git and from the proxy, and cannot start inside every other.
  const mode = setup.sandbox ? 'danger-full-access' : access.is === 'read-only' ? 'read-only' : 'workspace-write';
  const sandbox = chosen && access.is === 'edit' ? [] : ['--sandbox', mode];
  const home = resolve(setup.cwd, env.CODEX_HOME || join(env.HOME ?? homedir(), '.codex'));
  return {
    args: [
      ...['exec', '--json', '--skip-git-repo-check', ...sandbox, ...modelArgs(agent)],
      ...(access.is === 'edit' && agent.permissions === 'shell' ? ['-c', NETWORK] : []),
      ...agent.args,
      ...(access.is === 'edit' && agent.trustHooks ? hookArgs(setup, access) : []),
    ],
    env,
    sideFile: rollout(setup.sandbox ? stateInScratch(setup.scratch, home) : home),
    tidy: mountPointRemover(setup.cwd),
  };
}

/** Its Linux sandbox guards these names by making them, and leaves them behind if it is stopped in a command. */
function mountPointRemover(workspace: string): () => void {
  const guarded = ['.git', '.codex', '.agents', '.aws'].map((name) => join(workspace, name));
  const absent = guarded.filter((path) => statIfPresent(path) === null);
  // Only an empty folder can be removed this way. Anything else is the agent's work, for drift to judge.
  return () => absent.forEach((path) => attempt(() => rmdirSync(path)));
}

const NETWORK = 'sandbox_workspace_write.network_access=true';

function hookArgs(setup: Setup, access: EditAccess): string[] {
  // A JSON string is a TOML string too.
  const hook = `{type="command",command=${JSON.stringify(writeHook(setup, access))},timeout=${CLI_PATIENCE_S}}`;
  const hooks = `hooks.PreToolUse=[{matcher="apply_patch",hooks=[${hook}]}]`;
  return ['--enable', 'hooks', '--dangerously-bypass-hook-trust', '-c', hooks];
}

/** The stream has no usage until the end, and none at all if the run fails or is stopped. The session's file does. */
function rollout(codexHome: string): SideFile {
  return {
    find(session) {
      if (session === null) return null;
      // Filed under the local date, which is within a day of UTC's.
      const days = [0, -DAY, DAY].map((offset) =>
        iso(Date.now() + offset)
          .slice(0, 10)
          .split('-'),
      );
      const folders = days.map((day) => join(codexHome, 'sessions', ...day));
      const files = folders.flatMap((folder) => entriesOf(folder).map(({ name }) => join(folder, name)));
      return files.find((file) => file.endsWith(`-${session}.jsonl`)) ?? null;
    },
    decode(line) {
      const payload = objectOf(line.includes('"token_count"') && parseObject(line)?.payload);
      const total = objectOf(payload.info).total_token_usage;
      return payload.type === 'token_count' && total ? [{ is: 'used', id: 'all', usage: usageIn(total) }] : [];
    },
  };
}

/** Input includes what was cached, and output the reasoning. */
function usageIn(value: unknown): Usage {
  const { input_tokens: input, cached_input_tokens: cached = 0, output_tokens: output } = objectOf(value);
  return usageOf({ input: less(input, cached), cached, output });
}

function decode(event: Json): AgentEvent[] | null {
  switch (event.type) {
    case 'thread.started':
      return [{ is: 'began', session: textOf(event.thread_id), model: '' }];
    case 'item.started':
      return decodeStart(objectOf(event.item));
    case 'item.completed':
      return decodeEnd(objectOf(event.item));
    case 'turn.completed':
      return [{ is: 'finished' }, { is: 'totalled', usage: usageIn(event.usage) }];
    case 'turn.failed':
      return [decodeError(textOf(objectOf(event.error).message), false)];
    case 'error':
      return [decodeError(textOf(event.message), true)];
    case 'turn.started':
    case 'item.updated':
      return [];
    default:
      return null;
  }
}

function describeItem(item: Json): string | null {
  const changes = listOf(item.changes).map(objectOf);
  switch (item.type) {
    case 'command_execution':
      return `run ${textOf(item.command)}`;
    case 'file_change':
      return changes.map(({ kind, path }) => `${textOf(kind)} ${textOf(path)}`).join(', ');
    case 'mcp_tool_call':
      return `${textOf(item.server)} ${textOf(item.tool)}`;
    case 'web_search':
      return `search ${textOf(item.query)}`;
    default:
      return null;
  }
}

function decodeStart(item: Json): AgentEvent[] {
  const what = describeItem(item);
  return what === null ? [] : [{ is: 'acted', what }];
}

function decodeEnd(item: Json): AgentEvent[] {
  if (item.type === 'agent_message') return [{ is: 'said', text: textOf(item.text) }];
  if (item.type === 'reasoning') return [{ is: 'said', text: '' }];
  const what = describeItem(item);
  if (what !== null && (item.status === 'declined' || (item.type === 'file_change' && item.status === 'failed'))) {
    return [{ is: 'denied', what }];
  }
  return [{ is: 'noted', text: textOf(item.aggregated_output) || textOf(item.message) }];
}

/** Only `turn.failed` is the end: an `error` may be a warning, or a retry that will succeed. */
function decodeError(raw: string, retrying: boolean): AgentEvent {
  const message = textOf(objectOf(parseObject(raw)?.error).message) || raw || 'the turn failed';
  const status = /\bstatus:? (\d{3})\b/.exec(raw)?.[1];
  const kind = kindOfError(status === undefined ? null : Number(status), raw);
  if (!retrying) return fault(kind, message);
  const hopeless = kind === 'auth' && /^Reconnecting\.\.\. [2-9]/.test(raw);
  const cause = message.replace(/^Reconnecting[^(]*\((.*)\)$/s, '$1');
  return fault(kind, cause, { patienceMs: hopeless ? 0 : Infinity });
}

const BLOCKED = /^\S+ ERROR codex_core::tools\S* error=Command blocked by PreToolUse hook: (.*)/;
const NOT_STARTED = /^error: (?:unexpected argument|invalid value|the argument)|^Error loading config/;

/** An edit that a hook refuses is in the log alone. */
function decodeStderr(line: string): AgentEvent[] {
  const blocked = BLOCKED.exec(line)?.[1];
  if (blocked !== undefined)
    return [{ is: 'denied', what: refusalIn(blocked) ?? `a hook blocked an edit: ${blocked}` }];
  if (NOT_STARTED.test(line)) return [fault('unusable', line)];
  return line.startsWith('Error: turn/start') ? [fault('refused', line)] : [];
}
