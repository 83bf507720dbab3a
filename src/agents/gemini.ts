// Gemini CLI, through `gemini --output-format stream-json`.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { plain } from '../core/base/text.js';
import { SECOND } from '../core/base/time.js';
import { entriesOf } from '../disk/read.js';
import { BREAKS_STREAM, fault, modelArgs, RESUMES } from './adapter.js';
import type { Adapter, AgentEvent, Invocation, Setup, SideFile } from './adapter.js';
import { permittedCommands } from './check-commands.js';
import { writeGeminiHome } from './gemini-home.js';
import { refusalIn } from './hook-protocol.js';
import { describeCall, objectOf, parseObject, textOf, type Json } from './json.js';
import { kindOfError, retryFault } from './provider-error.js';
import { less, usageOf, type Usage } from './usage.js';

export const gemini: Adapter = {
  install: 'install it: npm install -g @google/gemini-cli',
  reportsCost: false,
  stop: { signal: 'SIGINT', graceMs: 2 * SECOND },
  refusedArgs: { '--output-format': BREAKS_STREAM, '-o': BREAKS_STREAM, '--resume': RESUMES, '-r': RESUMES },
  prepare,
  decode,
  decodeStderr,
};

function prepare(setup: Setup): Invocation {
  const { agent, access } = setup;
  const home = writeGeminiHome(setup);
  writeFileSync(join(home, '.gemini', 'policies', 'loopctl.toml'), policyFor(setup));
  const chosen = agent.args.some((arg) => /^(?:-y|--yolo|--approval-mode(?:=.*)?)$/.test(arg));
  const editing = chosen ? [] : ['--approval-mode', 'auto_edit'];
  // Only trust by the environment lets hooks run: the edit hook, but also any in the work that a checker reviews.
  const [mode, trust] =
    access.is === 'edit' ? [editing, { GEMINI_CLI_TRUST_WORKSPACE: 'true' }] : [['--skip-trust'], {}];
  return {
    args: ['--output-format', 'stream-json', ...mode, ...modelArgs(agent), ...agent.args],
    env: { ...setup.env, ...trust, GEMINI_CLI_HOME: home },
    sideFile: chat(join(home, '.gemini', 'tmp')),
  };
}

/** What is allowed ranks below any rule of the user's own, and what is denied above. */
function policyFor({ agent, access }: Setup): string {
  const rule = (fields: Json): string =>
    `[[rule]]\n${Object.entries(fields)
      .map(([key, value]) => `${key} = ${JSON.stringify(value)}\n`)
      .join('')}`;
  const toolName = 'run_shell_command';
  const deny = (...tools: string[]): string => rule({ toolName: tools, decision: 'deny', priority: 999 });
  // With nobody to approve a plan, leaving plan mode allows every tool.
  const noPlanning = deny('enter_plan_mode', 'exit_plan_mode');
  if (access.is === 'read-only') return noPlanning + deny('write_file', 'replace', toolName);
  const allow = { toolName, decision: 'allow', priority: 0 };
  if (agent.permissions === 'shell') return noPlanning + rule({ ...allow, allowRedirection: true });
  const prefixes = permittedCommands(access.checks).flatMap(({ line, extensible }) => (extensible ? [line] : []));
  return noPlanning + prefixes.map((commandPrefix) => rule({ ...allow, commandPrefix })).join('');
}

/** The stream has no usage until the end, and none at all if the run is stopped. The saved conversation does. */
function chat(folder: string): SideFile {
  return {
    find(session) {
      if (session === null) return null;
      const chats = entriesOf(folder).flatMap((entry) =>
        entry.isDirectory() ? [join(folder, entry.name, 'chats')] : [],
      );
      const files = chats.flatMap((path) => entriesOf(path).map(({ name }) => join(path, name)));
      return files.find((file) => file.endsWith(`-${session.slice(0, 8)}.jsonl`)) ?? null;
    },
    decode(line) {
      const message = objectOf(line.includes('"tokens"') && parseObject(line));
      if (message.type !== 'gemini' || !message.tokens) return [];
      const { input, cached, total } = objectOf(message.tokens);
      // Its calls to route a request or to sum up a long conversation are not saved there.
      return [{ is: 'used', id: textOf(message.id), usage: usageIn(input, cached, total), partly: true }];
    },
  };
}

/** Its own count of output leaves out the thinking, which is billed as output. */
function usageIn(input: unknown, cached: unknown, total: unknown): Usage {
  return usageOf({ input: less(input, cached ?? 0), cached, output: less(total, input) });
}

function decode(event: Json): AgentEvent[] | null {
  const error = objectOf(event.error);
  switch (event.type) {
    case 'init':
      return [{ is: 'began', session: textOf(event.session_id), model: textOf(event.model) }];
    case 'message':
      return event.role === 'assistant' ? [{ is: 'said', text: textOf(event.content), piece: true }] : [];
    case 'tool_use':
      return [{ is: 'acted', what: describeCall(event.tool_name, event.parameters) }];
    case 'tool_result':
      return [
        decodeToolResult(textOf(event.tool_id), textOf(error.type), textOf(error.message) || textOf(event.output)),
      ];
    case 'error':
      return [{ is: 'noted', text: textOf(event.message) }];
    case 'result': {
      const stats = objectOf(event.stats);
      const message = textOf(error.message).replace(/^\[API Error: (.*)\]/s, '$1') || 'it ended with an error';
      // Being stopped is no error of its own, and must not hide the one that it was retrying.
      const stopped = error.type === 'FatalCancellationError';
      const kind = kindOfError(null, `${textOf(error.type)} ${message}`);
      const failure: AgentEvent = stopped ? { is: 'noted', text: message } : fault(kind, message);
      return [
        event.status === 'success' ? { is: 'finished' } : failure,
        { is: 'totalled', usage: usageIn(stats.input_tokens, stats.cached, stats.total_tokens) },
      ];
    }
    default:
      return null;
  }
}

function decodeToolResult(id: string, errorType: string, text: string): AgentEvent {
  const refusal = errorType === '' ? null : refusalIn(text);
  if (refusal !== null) return { is: 'denied', what: refusal };
  const denied = errorType === 'policy_violation' || errorType === 'tool_not_registered';
  return denied ? { is: 'denied', what: `${id.split('__', 1)[0]}: ${text}` } : { is: 'noted', text };
}

const RETRY = /^Attempt \d+ failed(?: with (?:status )?(\d\w\w)[^.]*)?\. Retrying with backoff\.\.\. ?(.*)/;
const FATAL = /^(?:Error authenticating|An unexpected critical error occurred|Error): ?/;

function decodeStderr(coloured: string): AgentEvent[] {
  const line = plain(coloured);
  const [, status, detail] = RETRY.exec(line) ?? [];
  if (detail !== undefined) {
    const message = /"message":"([^"]*)/.exec(detail)?.[1] ?? (status ? `the API answered ${status}` : detail);
    return [retryFault(kindOfError(Number(status) || null, message), message, 0)];
  }
  const words = line.replace(FATAL, '');
  if ((words !== line || words.startsWith('IneligibleTierError')) && kindOfError(null, words) === 'auth') {
    return [fault('auth', words)];
  }
  if (/^(?:Please set an Auth method|When using (?:Gemini API|Vertex AI), you must|Invalid auth method)/.test(line)) {
    return [fault('auth', line)];
  }
  return /^(?:Gemini CLI is not running in a trusted|Unknown arguments?:)/.test(line) ? [fault('unusable', line)] : [];
}
