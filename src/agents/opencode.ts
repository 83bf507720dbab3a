// OpenCode, through `opencode run --format json`.
import { mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { without } from '../core/base/environment.js';
import { SECOND } from '../core/base/time.js';
import { BREAKS_STREAM, DROPS_HOOK, fault, modelArgs, RESUMES } from './adapter.js';
import type { Adapter, AgentEvent, Invocation, Setup } from './adapter.js';
import { refusalIn } from './hook-protocol.js';
import { amountOf, describeCall, objectOf, parseObject, textOf, type Json } from './json.js';
import { writeOpencodeConfig } from './opencode-config.js';
import { kindOfError, retryFault } from './provider-error.js';
import { usageOf } from './usage.js';

export const opencode: Adapter = {
  install: 'install it: npm install -g opencode-ai',
  reportsCost: true,
  stop: { signal: 'SIGTERM', graceMs: SECOND },
  refusedArgs: {
    '--format': BREAKS_STREAM,
    '--pure': DROPS_HOOK,
    '--attach': DROPS_HOOK,
    '--continue': RESUMES,
    '-c': RESUMES,
  },
  prepare,
  decode,
  decodeStderr,
};

/** Without a title it pays a second model to make one up. */
const HEADLESS = 'run --format json --title loopctl --print-logs --log-level ERROR';

function prepare(setup: Setup): Invocation {
  const { agent, access, scratch } = setup;
  const notes = join(mkdtempSync(join(scratch, 'opencode-')), 'notes.jsonl');
  writeFileSync(notes, '');
  return {
    args: [...HEADLESS.split(' '), ...modelArgs(agent), ...agent.args],
    env: {
      ...without(setup.env, ['OPENCODE_PURE']),
      OPENCODE_CONFIG_CONTENT: writeOpencodeConfig(setup, notes),
      // The work under review may hold config of its own, which a checker must not obey.
      ...(access.is === 'read-only' && { OPENCODE_DISABLE_PROJECT_CONFIG: '1' }),
    },
    sideFile: { find: () => notes, decode: (line) => decodeNote(objectOf(parseObject(line))) },
  };
}

function decodeNote(note: Json): AgentEvent[] {
  if (note.type === 'step-finish') return [{ ...decodeUsage(note), aside: true }];
  const message = textOf(note.message);
  return [retryFault(kindOfError(null, message), message, (amountOf(note.next) ?? 0) - Date.now())];
}

function decode(event: Json): AgentEvent[] | null {
  const part = objectOf(event.part);
  switch (event.type) {
    case 'step_start':
      return [{ is: 'answering' }];
    case 'text':
      return [{ is: 'said', text: `${textOf(part.text)}\n`, piece: true }];
    case 'reasoning':
      return [];
    case 'tool_use':
      return decodeTool(part.tool, objectOf(part.state));
    case 'step_finish':
      // There is no final event: the last step is the one that stops for no tool.
      return part.reason === 'stop' ? [decodeUsage(part), { is: 'finished' }] : [decodeUsage(part)];
    case 'error':
      return [decodeError(objectOf(event.error))];
    default:
      return null;
  }
}

function decodeUsage(part: Json): Extract<AgentEvent, { is: 'used' }> {
  const { input, output, reasoning, cache } = objectOf(part.tokens);
  const { read, write } = objectOf(cache);
  const usage = usageOf({ input, output, cached: read, extraInput: write, extraOutput: reasoning }, part.cost);
  return { is: 'used', id: textOf(part.id), usage };
}

function decodeTool(tool: unknown, state: Json): AgentEvent[] {
  const what = describeCall(tool, state.input);
  const error = textOf(state.error);
  const denied = refusalIn(error) !== null || /^The user (?:has specified a rule|rejected permission)/.test(error);
  const result: AgentEvent = { is: 'noted', text: error || textOf(state.output) };
  return [{ is: 'acted', what }, ...(denied ? [{ is: 'denied', what } as const] : []), result];
}

function decodeError(error: Json): AgentEvent {
  const data = objectOf(error.data);
  const message = textOf(data.message) || textOf(error.name) || 'it ended with an error';
  return fault(error.name === 'ProviderAuthError' ? 'auth' : kindOfError(amountOf(data.statusCode), message), message);
}

/**
 * On a usage limit it waits in silence for as long as the provider asks, and says why only in its log. The plugin
 * then says for how long; this is for when it does not.
 */
function decodeStreamError(line: string): AgentEvent[] {
  if (!/^timestamp=\S+ level=ERROR \S+ message="stream error" .* small=false /.test(line)) return [];
  const message = / error\.error="(?:AI_\w+: )?(.*)"/.exec(line)?.[1] ?? '';
  const kind = kindOfError(null, message);
  return kind === 'limit' || kind === 'auth' ? [fault(kind, message, { patienceMs: 10 * SECOND })] : [];
}

const NO_MODEL = /^timestamp=\S+ level=ERROR \S+ message=failed \S+ error="ProviderModelNotFoundError: ([^"]*)"/;

/** Its output calls an unknown model a server error, and for an unknown argument it only prints its usage. */
function decodeStderr(line: string): AgentEvent[] {
  if (line.trim() === 'opencode run [message..]') return [fault('unusable', "it does not accept the agent's `args`")];
  const noModel = NO_MODEL.exec(line)?.[1];
  return noModel === undefined ? decodeStreamError(line) : [fault('unusable', noModel)];
}
