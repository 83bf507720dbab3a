// Any program that speaks the Agent Client Protocol. loopctl runs its own client (acp-client.ts) as it would a CLI, and
// the client starts the agent. Whatever the client writes for the agent is thus written under the tick's own rights.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { shellWord } from '../core/base/text.js';
import { SECOND } from '../core/base/time.js';
import { programOf } from '../core/loop/agents.js';
import type { ClientOptions } from './acp-client.js';
import { fault, type Adapter, type AgentEvent, type Invocation, type Setup } from './adapter.js';
import { permittedCommands } from './check-commands.js';
import { hookProgram } from './hook-command.js';
import { amountOf, objectOf, textOf, type Json } from './json.js';
import { kindOfError } from './provider-error.js';
import { less, usageOf, type Usage } from './usage.js';

export const acp: Adapter = {
  install: "install it, or mend the agent's `run`",
  reportsCost: false,
  // The client takes the signal, and cancels the agent's turn through the protocol.
  stop: { signal: 'SIGINT', graceMs: 5 * SECOND },
  refusedArgs: {},
  prepare,
  decode,
  decodeStderr: () => [],
};

function prepare(setup: Setup): Invocation {
  const { agent, access, host } = setup;
  const run = programOf(agent);
  const options: ClientOptions = {
    command:
      typeof run === 'string'
        ? ['bash', '--norc', '-c', [run, ...agent.args.map(shellWord)].join(' ')]
        : [...run, ...agent.args],
    cwd: setup.cwd,
    model: agent.model,
    hook: access.is === 'edit' ? hookProgram(setup, access) : null,
    commands: access.is !== 'edit' ? [] : agent.permissions === 'shell' ? 'any' : permittedCommands(access.checks),
  };
  const file = join(setup.scratch, 'acp-client.json');
  writeFileSync(file, JSON.stringify(options));
  return { program: host.node, args: [join(host.dist, 'acp-client.cjs'), file], env: setup.env };
}

/** The protocol's code for "authentication required". */
const AUTH_REQUIRED = -32000;

/** The agent's own output never reaches loopctl: these are the client's lines. */
function decode(line: Json): AgentEvent[] | null {
  const text = textOf(line.text);
  switch (line.acp) {
    case 'began':
      return [{ is: 'began', session: textOf(line.session), model: text }];
    case 'message':
      return [{ is: 'said', text: '' }];
    case 'said':
      return [{ is: 'said', text, piece: true }];
    case 'noted':
      return [{ is: 'noted', text }];
    case 'acted':
    case 'denied':
      return [{ is: line.acp, what: text }];
    case 'spent':
      return [{ is: 'used', id: 'all', usage: { tokens: null, cost: amountOf(line.cost) || null }, partly: true }];
    case 'ended':
      return [
        text === 'end_turn' ? { is: 'finished' } : decodeEarlyEnd(text),
        { is: 'totalled', usage: usageIn(objectOf(line.usage), line.cost) },
      ];
    case 'failed':
      return [
        decodeError(line.code, text, line.unprompted === true),
        { is: 'totalled', usage: usageIn({}, line.cost) },
      ];
    default:
      return null;
  }
}

/** Being cancelled is no error of its own. */
function decodeEarlyEnd(reason: string): AgentEvent {
  return reason === 'cancelled' ? { is: 'noted', text: reason } : fault('other', `it stopped early: ${reason}`);
}

/** Agents differ on whether input includes what was cached, so fresh input is what is left of the total. */
function usageIn(counts: Json, cost: unknown): Usage {
  const { totalTokens, outputTokens: output, thoughtTokens, cachedReadTokens } = counts;
  const [cached, extraOutput] = [cachedReadTokens ?? 0, thoughtTokens ?? 0];
  const input = less(less(less(totalTokens, output), extraOutput), cached);
  return usageOf({ input, output, cached, extraOutput }, cost);
}

/** Some agents give their provider's HTTP status as the code. */
function decodeError(code: unknown, message: string, unprompted: boolean): AgentEvent {
  if (code === 'refused') return fault('unusable', message);
  const kind = kindOfError(amountOf(code), message);
  if (kind === 'other' && code === AUTH_REQUIRED && /auth|log.?in/i.test(message)) return fault('auth', message);
  return fault(unprompted && (kind === 'other' || kind === 'refused') ? 'unusable' : kind, message);
}
