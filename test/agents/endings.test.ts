// Ways for a run to end that are no fault of the task's.
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { AGENT_NAMES, type AgentName } from '../../src/core/loop/config.js';
import { signalIn } from '../../src/core/tick/signals.js';
import { agentConfig, PRICES, runIn } from '../support/agent-run.js';
import { recording, replay } from '../support/recordings.js';
import { answers, print, standIn } from '../support/stand-in.js';

const edited = (name: string, edit: (text: string) => string) => {
  const whole = recording(name);
  return { ...whole, stdout: Buffer.from(edit(whole.stdout.toString())) };
};

/** Lets `ms` go by for loopctl's timers as soon as the agent prints `mark`. */
function skipping(ms: number, mark: string) {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'], shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  return { onOutput: (_: string, chunk: Buffer) => void (chunk.includes(mark) && vi.advanceTimersByTime(ms)) };
}

describe.each(AGENT_NAMES)('%s', (name) => {
  const agent = agentConfig(name, { prices: PRICES });

  test('that never exits after its result is stopped, and its answer and spend stand', async () => {
    const box = standIn(name, 'cat "$R/success.stdout"; echo lingering; exec sleep 600');
    const report = await runIn(box, agent, { timeoutMs: null, ...skipping(5000, 'lingering') });
    expect(report).toMatchObject({ end: { is: 'finished' }, answer: expect.stringContaining('Done.'), tokens: 2500 });
  });

  test('that never exits after an outage is stopped, and is limited', async () => {
    const script =
      name === 'gemini' ? print({ type: 'result', error: { message: 'Overloaded' } }) : 'cat "$R/529.stdout"';
    const box = standIn(name, `${script}\necho lingering; exec sleep 600`);
    const report = await runIn(box, agent, { timeoutMs: null, ...skipping(5000, 'lingering') });
    expect(report).toMatchObject({ end: { is: 'limited', cause: 'outage' }, cost: 0 });
  });

  test('whose time ends after its result has finished', () => {
    const run = replay({ ...recording(`${name}/success`), ending: { is: 'silent', afterMs: 1 } });
    expect(run).toMatchObject({ end: { is: 'finished' }, tokens: 2500 });
  });

  test('keeps its signal, and is charged once, when a second result follows', () => {
    const twice = (text: string) =>
      text.replaceAll('Done.', 'LOOPCTL_DONE') + text.replaceAll('Done.', 'The job ended');
    const { end, answer, tokens } = replay(edited(`${name}/success`, twice));
    expect([end.is, signalIn(answer, '', 'LOOPCTL_DONE'), tokens]).toEqual(['finished', { is: 'done' }, 2500]);
  });

  test('is not in an outage because the model says so', () => {
    const { end } = replay(edited(`${name}/success`, (text) => text.replaceAll('Done.', 'API Error: 529 Overloaded')));
    expect(end).toEqual({ is: 'finished' });
  });
});

test.each([
  ['has not signalled is waited for', false, 'The job ended'],
  ['has signalled is not waited for', true, 'Done.'],
])("Claude's background job, when it %s", async (_, isConclusive, last) => {
  const job = print({ type: 'system', subtype: 'background_tasks_changed', tasks: [{ task_type: 'local_bash' }] });
  const wait = `echo lingering; until [ -e go ]; do sleep 0.02; done`;
  const box = standIn('claude', `${job}\ncat "$R/success.stdout"; ${wait}; ${answers('The job ended')}`);
  const { onOutput } = skipping(60_000, 'lingering');
  const { end, answer } = await runIn(box, agentConfig('claude'), {
    timeoutMs: null,
    isConclusive: () => isConclusive,
    onOutput(stream, chunk) {
      onOutput(stream, chunk);
      if (chunk.includes('lingering')) box.write('go', '');
    },
  });
  expect([end.is, answer.split('\n').at(-1)]).toEqual(['finished', last]);
});

test('a CLI that keeps retrying is stopped sooner when another agent could take over', async () => {
  const retry = print({ type: 'error', message: 'Reconnecting... waiting for network (Connection failed)' });
  const box = standIn('codex', `${retry}\nuntil [ -e go ]; do sleep 0.02; done\n${retry}\nexec sleep 600`);
  vi.useFakeTimers({ toFake: ['hrtime', 'performance'] });
  onTestFinished(() => void vi.useRealTimers());
  const onOutput = () => (vi.advanceTimersByTime(10_000), box.write('go', ''));
  const { end } = await runIn(box, agentConfig('codex'), { timeoutMs: null, hasStandby: true, onOutput });
  expect(end).toMatchObject({ is: 'limited', cause: 'outage', why: 'codex: Connection failed' });
});

test.each([
  [['--max-budget-usd', '1'], 20, '1'],
  [['--max-budget-usd=1'], 20, '1'],
  [['--max-budget-usd', '50'], 20, '20'],
  [['--max-budget-usd', '1', '--max-budget-usd', '3'], null, '1'],
])('with %j under a budget of %s, Claude is given %s last', async (args, cost, last) => {
  const box = standIn('claude', 'echo "$@"');
  const { output } = await runIn(box, agentConfig('claude', { args }), { budget: { cost, tokens: null } });
  expect(output.trim().split(' ').slice(-2)).toEqual(['--max-budget-usd', last]);
});

test("Claude's own tighter budget is not blamed on the loop's limit", async () => {
  const box = standIn('claude', 'cat "$R/budget.stdout"; exit 1');
  const { end } = await runIn(box, agentConfig('claude'), { budget: { cost: 20, tokens: null } });
  expect(end).toEqual({ is: 'failed', why: expect.stringContaining('maximum budget') });
});

const lineOf = (event: object) => `${JSON.stringify(event)}\n`;
const claudeError = (api_error_status: number, result: string) =>
  lineOf({ type: 'result', subtype: 'success', is_error: true, api_error_status, result });
const exitsWith = (agent: AgentName, stdout: string, stderr = '') =>
  replay({ agent, stdout: Buffer.from(stdout), stderr: Buffer.from(stderr), ending: { is: 'exited', code: 1 } });
const VAGUE = lineOf({ type: 'error', error: { data: { message: 'Unexpected server error.' } } });
const NO_MODEL = 'timestamp=t level=ERROR run=1 message=failed ref=2 error="ProviderModelNotFoundError: No a/b."\n';

test.each<[AgentName, string, string, string]>([
  ['claude', 'selected model', claudeError(404, "There's an issue with the selected model (opsu)."), ''],
  ['claude', '--fast', '', "error: unknown option '--fast'\n"],
  ['codex', 'gpt-0', lineOf({ type: 'turn.failed', error: { message: 'The model `gpt-0` does not exist' } }), ''],
  ['codex', '--fast', '', "error: unexpected argument '--fast' found\n"],
  ['gemini', 'entity', lineOf({ type: 'result', error: { message: 'Requested entity was not found.' } }), ''],
  ['opencode', 'No a/b', VAGUE, NO_MODEL],
  ['opencode', '`args`', '', 'opencode run [message..]\n'],
])('%s is as good as absent with a wrong model or argument: %s', (agent, why, stdout, stderr) => {
  const end = { is: 'failed', why: expect.stringContaining(why), absent: true };
  expect(exitsWith(agent, stdout, stderr)).toMatchObject({ end, cost: 0 });
});

test('a key of a disabled organization is a bad key', () => {
  const { end } = exitsWith('claude', claudeError(400, 'Your ANTHROPIC_API_KEY belongs to a disabled organization'));
  expect(end.is).toBe('auth');
});

test("a prompt that is too long is still the task's failure", () => {
  const { end } = exitsWith('claude', claudeError(400, 'Prompt is too long'));
  expect(end).toEqual({ is: 'failed', why: 'claude: Prompt is too long' });
});

test.each([
  'Error authenticating: IneligibleTierError: Your account cannot be used',
  'An unexpected critical error occurred:IneligibleTierError: Your account cannot be used',
  'An unexpected critical error occurred: This client is no longer supported for Gemini Code Assist for individuals.',
  'IneligibleTierError: UNSUPPORTED_CLIENT',
])('Gemini is refused for its login: %s', (line) => {
  const output = { stdout: Buffer.alloc(0), stderr: Buffer.from(`${line}\n`) };
  const run = replay({ agent: 'gemini', ...output, ending: { is: 'exited', code: 1 } });
  expect(run).toMatchObject({ end: { is: 'auth' }, cost: 0 });
});
