import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { requirePermitted } from '../../src/agents/acp-permissions.js';
import { permittedCommands } from '../../src/agents/check-commands.js';
import { attemptAsync } from '../../src/core/base/reading.js';
import type { AgentConfig } from '../../src/core/loop/config.js';
import { agentConfig, runIn, runningLoop } from '../support/agent-run.js';
import { REPOSITORY, sandbox, until, type Sandbox } from '../support/sandbox.js';
import { outside, runs } from '../support/ticks.js';

function scripted(steps: object[], more: Partial<AgentConfig> = {}) {
  const run = [process.execPath, join(REPOSITORY, 'test/fixtures/acp-agent.mjs'), JSON.stringify(steps)];
  return { ...agentConfig('claude'), name: 'acp', run, ...more } as AgentConfig;
}

const heard = (box: Sandbox) => runs(box, 'heard').map((line) => JSON.parse(line));
const spent = (amount: number, currency = 'USD') => ({
  update: { sessionUpdate: 'usage_update', used: 1200, size: 9000, cost: { amount, currency } },
});
const acts = (fields = {}) => ({ update: { sessionUpdate: 'tool_call', toolCallId: 'a', title: 'Edit', ...fields } });
const usage = { inputTokens: 1000, outputTokens: 50, cachedReadTokens: 200, totalTokens: 1250 };

test('its writes and requests are answered as the edit hook would, and its answer is read from split chunks', async () => {
  const box = sandbox();
  await runningLoop(box);
  const steps = [
    { say: 'LOOPCTL_BLOCKED: said before it acted' },
    { write: 'src/deep/a.txt' },
    { write: 'b.txt' },
    { ask: { kind: 'edit', locations: [{ path: box.path('src/c.txt') }] } },
    acts({ kind: 'delete', locations: [{ path: box.path('d.txt') }] }),
    { ask: {} },
    { raw: 'Loading plugins…\n' },
    { trickle: 'Écrit ✓\nLOOPCTL' },
    { say: '_DONE' },
  ];
  const report = await runIn(box, scripted(steps));
  expect(report).toMatchObject({ end: { is: 'finished' }, answer: 'Écrit ✓\nLOOPCTL_DONE', cost: 'unknown' });
  expect([box.read('src/deep/a.txt'), existsSync(box.path('b.txt'))]).toEqual(['hello\n', false]);
  expect(report.denials).toEqual(['b.txt: outside src/**', 'd.txt: outside src/**']);
  expect(report.output).toContain('Loading plugins…');
  expect(heard(box).slice(2, 7)).toMatchObject([
    { method: 'session/prompt', params: { prompt: [{ text: 'Do the work.' }] } },
    { result: {} },
    { error: { message: expect.stringContaining('You may change only files that match src/**') } },
    { result: { outcome: { optionId: 'allow_once' } } },
    { result: { outcome: { optionId: 'reject_once' } } },
  ]);
});

test.each<[string, object[], object]>([
  [
    'reports its spend',
    [spent(0.1), spent(0.25), { say: 'Done.', end: { stopReason: 'end_turn', usage } }],
    { end: { is: 'finished' }, cost: 0.25, tokens: 1250 },
  ],
  [
    "reports credits, and its last answer's tokens alone",
    [acts(), spent(3, 'credits'), { say: 'Done.', end: { stopReason: 'end_turn', usage } }],
    { cost: 'unknown', tokens: 'unknown' },
  ],
  [
    'crashes',
    [spent(0.1), { say: 'LOOPCTL_DONE\n', exit: 3 }],
    { end: { is: 'failed', why: expect.stringContaining('exited with 3') }, cost: 'unknown' },
  ],
  ['exits with 0 in the middle of its turn', [{ say: 'LOOPCTL_DONE\n', exit: 0 }], { end: { is: 'failed' } }],
  [
    'runs out of tokens',
    [{ say: 'LOOPCTL_DONE', end: { stopReason: 'max_tokens' } }],
    { end: { is: 'failed', why: 'acp: it stopped early: max_tokens' } },
  ],
  [
    'needs a login',
    [{ error: { code: -32000, message: 'Authentication required' } }],
    { end: { is: 'auth' }, cost: 0 },
  ],
  [
    'is overloaded',
    [{ error: { code: -32603, message: 'Internal error', data: { details: 'Overloaded' } } }],
    { end: { is: 'limited', cause: 'outage' }, cost: 0 },
  ],
  [
    'passes its budget',
    [spent(2), acts(), { until: 'session/cancel', end: { stopReason: 'cancelled' } }],
    { end: { is: 'failed', why: expect.stringContaining('cost_per_tick') }, cost: 2 },
  ],
])('an agent that %s', async (_, steps, report) => {
  const budget = { cost: 1, tokens: null };
  expect(await runIn(sandbox({ git: false }), scripted(steps), { budget })).toMatchObject(report);
});

test('one that hangs is asked through the protocol first, and then ended', async () => {
  const box = sandbox({ git: false });
  const stop = new AbortController();
  const running = runIn(box, scripted([{ hang: true }]), { signal: stop.signal });
  await until('it has its prompt', () => outside(box, 'heard')?.includes('session/prompt'));
  stop.abort(new Error('frozen'));
  expect(await running).toMatchObject({ end: { is: 'interrupted', why: 'frozen' }, cost: 'unknown' });
  expect(heard(box).at(-1)).toMatchObject({ method: 'session/cancel' });
});

test.each([
  ['is not installed', { run: ['no-such-agent'] }, "mend the agent's `run`"],
  ['offers no choice of model', { model: 'big' }, 'take out `model`'],
  ['exits before it has the prompt', { run: 'echo "no subcommand acpp" >&2; exit 2' }, 'no subcommand acpp'],
])('one that %s has spent nothing', async (_, config, cure) => {
  const report = await runIn(sandbox({ git: false }), scripted([], config as never));
  expect(report).toMatchObject({ end: { is: 'failed', why: expect.stringContaining(cure), absent: true }, cost: 0 });
});

test.each<[object, boolean, boolean]>([
  [{ kind: 'read' }, true, true],
  [{ kind: 'execute', title: 'npm test' }, true, true],
  [{ kind: 'execute', title: 'Run', rawInput: { command: ['/bin/bash', '-lc', 'npm test -- one 2>&1'] } }, true, true],
  [{ kind: 'execute', title: 'npm test', rawInput: { command: 'npm install' } }, false, true],
  [{ kind: 'execute', title: 'npm tests' }, false, true],
  [{ kind: 'execute', title: 'npm test && npm publish' }, false, true],
  [{ kind: 'execute', title: 'npm test > package.json' }, false, true],
  [{ kind: 'fetch', title: 'npm test' }, false, true],
  [{ kind: 'switch_mode' }, false, false],
  [{ content: [{ type: 'diff', path: 'a', newText: '' }] }, false, false],
])('%j is permitted: %s, and with permissions: shell: %s', async (call, ...expected) => {
  const asked = [permittedCommands(['npm test']), 'any' as const].map((commands) =>
    attemptAsync(() => requirePermitted({ cwd: '/', hook: null, commands }, { toolCallId: 'a', ...call })),
  );
  expect((await Promise.all(asked)).map(({ known }) => known)).toEqual(expected);
});
