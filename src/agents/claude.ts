// Claude Code, through `claude -p --output-format stream-json`.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { without } from '../core/base/environment.js';
import { MINUTE, SECOND } from '../core/base/time.js';
import { BREAKS_STREAM, DROPS_HOOK, fault, modelArgs, RESUMES } from './adapter.js';
import type { Adapter, AgentEvent, EditAccess, Fault, Invocation, Setup } from './adapter.js';
import { permittedCommands } from './check-commands.js';
import { CLI_PATIENCE_S, writeHook } from './hook-command.js';
import { amountOf, describeCall, listOf, objectOf, parseObject, textOf, type Json } from './json.js';
import { kindOfError, retryFault } from './provider-error.js';
import { addUsage, usageOf, type Usage } from './usage.js';

export const claude: Adapter = {
  install: 'install it: npm install -g @anthropic-ai/claude-code',
  reportsCost: true,
  // On SIGINT it still prints what it has spent. On SIGTERM it does not.
  stop: { signal: 'SIGINT', graceMs: 5 * SECOND },
  refusedArgs: {
    '--output-format': BREAKS_STREAM,
    '--input-format': BREAKS_STREAM,
    '--settings': DROPS_HOOK,
    '--bare': DROPS_HOOK,
    '--safe-mode': DROPS_HOOK,
    '--continue': RESUMES,
    '-c': RESUMES,
    '--resume': RESUMES,
    '-r': RESUMES,
  },
  prepare,
  decode,
  decodeStderr: (line) =>
    /^error: (?:unknown option|option )|cannot be used with root/.test(line) ? [fault('unusable', line)] : [],
};

/** The work under review may hold settings of its own, which a checker must not obey. */
const READ_ONLY = '--permission-mode dontAsk --tools Read,Grep,Glob --setting-sources user --strict-mcp-config';

const BUDGET = '--max-budget-usd';

function ownBudgets(args: readonly string[]): number[] {
  const words = args.flatMap((arg) => (arg.startsWith(`${BUDGET}=`) ? arg.split('=') : [arg]));
  return words
    .filter((_, at) => words[at - 1] === BUDGET)
    .map(Number)
    .filter((cap) => cap > 0);
}

function prepare(setup: Setup): Invocation {
  const { agent, access, budget } = setup;
  // Of two such flags the last wins, so the tightest is given last.
  const caps = [budget.cost, ...ownBudgets(agent.args)].filter((cap) => cap !== null);
  const debugLog = join(setup.scratch, 'claude-debug.log');
  writeFileSync(debugLog, '', { mode: 0o600 });
  return {
    args: [
      ...['-p', '--output-format', 'stream-json', '--verbose', '--debug-file', debugLog, ...modelArgs(agent)],
      ...(access.is === 'edit' ? editArgs(setup, access) : READ_ONLY.split(' ')),
      ...agent.args,
      ...(caps.length === 0 ? [] : [BUDGET, String(Math.min(...caps))]),
    ],
    // The first two switch hooks off. The last is left by a Claude Code that loopctl itself was started from.
    env: without(setup.env, ['CLAUDE_CODE_SIMPLE', 'CLAUDE_CODE_SAFE_MODE', 'CLAUDECODE']),
    sideFile: { find: () => debugLog, decode: decodeDebugLine },
  };
}

/** While it retries, its output has the status alone. The provider's message is in the debug log. */
function decodeDebugLine(line: string): AgentEvent[] {
  const body = /^\S+ \[ERROR\] API error \(attempt [^{]*(\{.*)/.exec(line)?.[1];
  return body === undefined ? [] : [{ is: 'explained', message: textOf(objectOf(parseObject(body)?.error).message) }];
}

function editArgs(setup: Setup, access: EditAccess): string[] {
  const checks = permittedCommands(access.checks).flatMap(({ line, extensible }) => {
    const literal = line.replace(/[\\()*]/g, '\\$&');
    return extensible ? [`Bash(${literal})`, `Bash(${literal} *)`] : [`Bash(${literal})`];
  });
  const hook = { type: 'command', command: writeHook(setup, access), timeout: CLI_PATIENCE_S, onFailure: 'block' };
  const settings = {
    disableAllHooks: false,
    // Its memory folder is outside the workspace, where the hook refuses every edit.
    autoMemoryEnabled: false,
    permissions: { allow: setup.agent.permissions === 'shell' ? ['Bash'] : checks },
    hooks: { PreToolUse: [{ matcher: 'Edit|Write|MultiEdit|NotebookEdit', hooks: [hook] }] },
  };
  const file = join(setup.scratch, 'claude-settings.json');
  writeFileSync(file, JSON.stringify(settings));
  return ['--permission-mode', 'acceptEdits', '--settings', file];
}

function decode(event: Json): AgentEvent[] | null {
  switch (event.type) {
    case 'system':
      if (event.subtype === 'api_retry') return [decodeRetry(event)];
      if (event.subtype === 'background_tasks_changed') return [{ is: 'jobs', count: listOf(event.tasks).length }];
      if (event.subtype !== 'init') return [];
      return [{ is: 'began', session: textOf(event.session_id), model: textOf(event.model) }];
    case 'assistant':
      return decodeAssistant(event);
    case 'user':
      return blocksOf(event).flatMap((block) =>
        block.type === 'tool_result' ? [{ is: 'noted', text: withoutHookCommand(textIn(block.content)) }] : [],
      );
    case 'rate_limit_event':
      return decodeRateLimit(objectOf(event.rate_limit_info));
    case 'result':
      return decodeResult(event);
    case 'stream_event':
    case 'tool_progress':
      return [];
    default:
      return null;
  }
}

function blocksOf(event: Json): Json[] {
  return listOf(objectOf(event.message).content).map(objectOf);
}

function textIn(content: unknown): string {
  const texts = listOf(content).map((block) => textOf(objectOf(block).text));
  return textOf(content) || texts.join('\n');
}

function withoutHookCommand(text: string): string {
  return text.replace(/^PreToolUse:\w+ hook error: \[.{0,4096}?\]: /, '');
}

function decodeAssistant(event: Json): AgentEvent[] {
  const message = objectOf(event.message);
  if (message.model === '<synthetic>') return decodeOwnError(event, textIn(message.content));
  const usage = messageUsage(objectOf(message.usage));
  const deeds = blocksOf(event).flatMap((block): AgentEvent[] => {
    if (block.type === 'text') return [{ is: 'said', text: textOf(block.text) }];
    return block.type === 'tool_use' ? [{ is: 'acted', what: describeCall(block.name, block.input) }] : [];
  });
  // The count of output tokens is the one from the start of the answer.
  return [...deeds, { is: 'used', id: textOf(message.id), usage, partly: true }];
}

const KINDS = new Map<unknown, Fault['kind']>([
  ['authentication_failed', 'auth'],
  ['billing_error', 'auth'],
  ['rate_limit', 'limit'],
  ['overloaded', 'outage'],
  ['server_error', 'outage'],
]);

/** The CLI passes its own errors off as answers. The result repeats their words, but not their kind. */
function decodeOwnError(event: Json, words: string): AgentEvent[] {
  const kind = KINDS.get(event.error);
  const wordsSuffice = kind === undefined || kind === kindOfError(amountOf(event.api_error_status), words);
  return wordsSuffice || event.parent_tool_use_id ? [] : [fault(kind, words)];
}

function decodeRetry(event: Json): AgentEvent {
  const status = amountOf(event.error_status);
  const kind = KINDS.get(event.error) ?? kindOfError(status, '');
  const message = `the API answered ${status ?? 'nothing'} (${textOf(event.error)})`;
  // One refusal may be a login that is about to be refreshed. A second is not, yet it would retry for three minutes.
  if (kind === 'auth' && event.attempt === 1) return fault(kind, message, { patienceMs: Infinity });
  return retryFault(kind, message, amountOf(event.retry_delay_ms) ?? 0);
}

/** The event comes on good runs too, and a plan with extra usage carries on past its limit. */
function decodeRateLimit(info: Json): AgentEvent[] {
  if (info.status !== 'rejected' || info.isUsingOverage === true) return [];
  const resetsAt = amountOf(info.resetsAt);
  const reset = resetsAt === null ? {} : { resetAt: resetsAt * SECOND };
  return [fault('limit', 'the usage limit is reached', { patienceMs: MINUTE, ...reset })];
}

function decodeResult(event: Json): AgentEvent[] {
  const denials = listOf(event.permission_denials)
    .map(objectOf)
    .map((denial): AgentEvent => ({ is: 'denied', what: describeCall(denial.tool_name, denial.tool_input) }));
  return [...denials, lastWord(event), { is: 'totalled', usage: totalOf(event) }];
}

function lastWord(event: Json): AgentEvent {
  // `subtype` says "success" on an error from the API too.
  if (event.subtype === 'success' && event.is_error === false) return { is: 'finished', answer: textOf(event.result) };
  // Being stopped is no error of its own, and must not hide the one that it was retrying.
  if (textOf(event.terminal_reason).startsWith('aborted')) return { is: 'noted', text: 'interrupted' };
  const errors = listOf(event.errors).map(textOf).join('; ');
  const message = textOf(event.result) || errors || `it ended with ${textOf(event.subtype) || 'an error'}`;
  if (event.subtype === 'error_max_budget_usd') return fault('budget', message);
  return fault(event.is_error === true ? kindOfError(amountOf(event.api_error_status), message) : 'other', message);
}

/** `usage` can miss the last answer and those of subagents; `modelUsage` has them all. */
function totalOf(result: Json): Usage {
  const models = Object.values(objectOf(result.modelUsage)).map(objectOf);
  const usages = models.map((model) =>
    usageOf({
      input: model.inputTokens,
      extraInput: model.cacheCreationInputTokens,
      cached: model.cacheReadInputTokens,
      output: model.outputTokens,
    }),
  );
  const { tokens } = usages.length > 0 ? usages.reduce(addUsage) : messageUsage(objectOf(result.usage));
  // For a model that it does not know, it makes up a price.
  const guessed = models.some((model) => model.costBasis === 'unknown');
  return { tokens, cost: guessed ? null : amountOf(result.total_cost_usd) || null };
}

function messageUsage(counts: Json): Usage {
  return usageOf({
    input: counts.input_tokens,
    extraInput: counts.cache_creation_input_tokens,
    cached: counts.cache_read_input_tokens,
    output: counts.output_tokens,
  });
}
