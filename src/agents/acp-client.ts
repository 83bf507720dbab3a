// loopctl's client for the Agent Client Protocol: it starts the agent, gives it one prompt, and answers its requests.
import type { ChildProcessByStdio } from 'node:child_process';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { Readable, Writable } from 'node:stream';
import { setImmediate, setTimeout } from 'node:timers/promises';
import { client, ndJsonStream, PROTOCOL_VERSION, RequestError } from '@agentclientprotocol/sdk';
import type { ClientApp, ClientContext, InitializeResponse, NewSessionResponse } from '@agentclientprotocol/sdk';
import crossSpawn from 'cross-spawn';
import { attemptAsync, messageOf } from '../core/base/reading.js';
import { SECOND } from '../core/base/time.js';
import { errorCode } from '../disk/read.js';
import { requireEditable, requirePermitted, type Permissions } from './acp-permissions.js';
import { UpdatePrinter } from './acp-updates.js';
import { refusalIn } from './hook-protocol.js';
import { objectOf, parseObject, textOf, type Json } from './json.js';
import { LineSplitter } from './lines.js';

export interface ClientOptions extends Permissions {
  readonly command: readonly string[];
  readonly model: string | null;
}

type AgentProcess = ChildProcessByStdio<Writable, Readable, null>;

/** For a cancelled turn to end, and then for the agent to exit. Together they are within the adapter's own grace. */
const CANCEL_MS = 3 * SECOND;
const EXIT_MS = SECOND;

/** A request that loopctl will not make, or whose answer it cannot use. No model has been asked. */
const refusal = (message: string): Error => Object.assign(new Error(message), { code: 'refused' });

/** Runs one turn, and gives the exit code for the client. */
export async function runClient(
  options: ClientOptions,
  prompt: string,
  stop: AbortSignal,
  write: (line: Json) => void,
): Promise<number> {
  const printer = new UpdatePrinter(write);
  const [program = '', ...args] = options.command;
  // In a group of its own, so that the signal to stop reaches the client alone.
  const detached = process.platform !== 'win32';
  const agent = crossSpawn(program, args, { stdio: ['pipe', 'pipe', 'inherit'], detached }) as AgentProcess;
  const exited = new Promise<number>((end) => {
    agent.once('error', (error) => end(errorCode(error) === 'ENOENT' ? 127 : 126));
    agent.once('exit', (code) => end(code ?? 1));
  });
  const lines = new LineSplitter((line) => line && !parseObject(line) && printer.print({ acp: 'noted', text: line }));
  const stream = ndJsonStream(Writable.toWeb(agent.stdin), Readable.toWeb(agent.stdout) as ReadableStream<Uint8Array>);
  agent.stdout.on('data', (chunk: Buffer) => lines.add(chunk));
  const connection = answering(options, printer, stop).connect(stream);
  // A process that it left behind may hold its output open.
  void exited.then(() => setTimeout(EXIT_MS)).then(() => connection.close());
  stop.addEventListener('abort', () => void setTimeout(CANCEL_MS).then(() => connection.close()));

  let isAnswered = true;
  try {
    await takeTurn(connection.agent, options, prompt, printer, stop);
  } catch (error) {
    const { code, data } = objectOf(error);
    const details = textOf(data) || textOf(objectOf(data).details) || textOf(objectOf(data).message);
    isAnswered = !connection.signal.aborted && (typeof code === 'number' || code === 'refused');
    if (isAnswered) printer.fail(code, [messageOf(error), details].filter(Boolean).join(': '));
  }
  agent.stdin.end();
  const code = await Promise.race([exited, setTimeout(EXIT_MS, null)]);
  agent.kill('SIGTERM');
  if (isAnswered) return 0;
  if (!stop.aborted && code !== 126 && code !== 127) {
    if (code && printer.unprompted) printer.fail('refused', `${program} exited with ${code} before it had the prompt`);
    else printer.print({ acp: 'noted', text: `${program} ended before its turn did` });
  }
  return code || 1;
}

function answering(options: ClientOptions, printer: UpdatePrinter, stop: AbortSignal): ClientApp {
  const deny = (why: string): void => printer.print({ acp: 'denied', text: refusalIn(why) ?? why });
  return client({ name: 'loopctl' })
    .onNotification('session/update', ({ params }) => printer.take(params.update))
    .onRequest('session/request_permission', async ({ params }) => {
      // Updates that came just before the request may still be on their way to the printer.
      await setImmediate();
      const permitted = await attemptAsync(() => requirePermitted(options, printer.whole(params.toolCall)));
      if (!permitted.known) deny(permitted.why);
      // Never "always", after which it would not ask again.
      const option = params.options.find(({ kind }) => kind === (permitted.known ? 'allow_once' : 'reject_once'));
      if (option === undefined || stop.aborted) return { outcome: { outcome: 'cancelled' } };
      return { outcome: { outcome: 'selected', optionId: option.optionId } };
    })
    .onRequest('fs/write_text_file', async ({ params }) => {
      const editable = await attemptAsync(() => requireEditable(options, [params.path]));
      if (!editable.known) {
        deny(editable.why);
        throw new RequestError(-32603, editable.why);
      }
      const path = resolve(options.cwd, params.path);
      await mkdir(dirname(path), { recursive: true });
      await writeFile(path, params.content);
      return {};
    });
}

async function takeTurn(
  agent: ClientContext,
  { cwd, model }: ClientOptions,
  prompt: string,
  printer: UpdatePrinter,
  stop: AbortSignal,
): Promise<void> {
  // It reads files by itself: Gemini CLI cannot create a file through a client that says it is not there.
  const clientCapabilities = { fs: { readTextFile: false, writeTextFile: true } };
  const hello: InitializeResponse = await agent.request('initialize', {
    protocolVersion: PROTOCOL_VERSION,
    clientCapabilities,
  });
  if (hello.protocolVersion !== PROTOCOL_VERSION) {
    throw refusal(`it speaks version ${hello.protocolVersion} of the protocol, and loopctl ${PROTOCOL_VERSION}`);
  }
  const session = await agent.request('session/new', { cwd, mcpServers: [] });
  const { sessionId } = session;
  if (model !== null) await chooseModel(agent, session, model);
  printer.begin(sessionId, hello.agentInfo?.name);
  stop.throwIfAborted();
  stop.addEventListener('abort', () => void attemptAsync(() => agent.notify('session/cancel', { sessionId })));
  const response = await agent.request('session/prompt', { sessionId, prompt: [{ type: 'text', text: prompt }] });
  // As above: the last words may come in one chunk with the response.
  await setImmediate();
  printer.end(response);
}

async function chooseModel(agent: ClientContext, session: NewSessionResponse, value: string): Promise<void> {
  const configId = session.configOptions?.find(({ category }) => category === 'model')?.id;
  if (configId === undefined)
    throw refusal("it offers no choice of model: take out `model`, and use the agent's own flag");
  await agent.request('session/set_config_option', { sessionId: session.sessionId, configId, value });
}
