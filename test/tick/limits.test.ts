import { expect, test } from 'vitest';
import { loopHistory } from '../../src/views/history.js';
import { directLoop, GIT } from '../support/direct.js';
import { sandbox } from '../support/sandbox.js';
import { standIn } from '../support/stand-in.js';
import { gateNamed, reports, runs, TRACE } from '../support/ticks.js';

const plain = () => sandbox({ git: false });

test('with no limits given, the defaults stop it', async () => {
  const loop = await directLoop(plain(), { command: 'true' });
  expect(await loop.ticks(26)).toEqual([...Array(25).fill('ok'), 'refused']);
  expect(loop.halt()).toBe('iterations');
});

test('a tick that fails, having spent $5 under a $1 limit, is the only one', async () => {
  const box = plain();
  const loop = await directLoop(box, { command: `${TRACE}; ${reports({ cost_usd: 5 })}; exit 1`, limits: { cost: 1 } });
  expect((await loop.tick()).outcome).toBe('failed');
  expect(loop.halt()).toBe('cost');
  expect((await loop.tick()).outcome).toBe('refused');
  expect(runs(box)).toEqual(['1']);
});

test.each([
  ['what is left of the limit', { cost: 0.000001 }, 'doing'],
  ['what is left of the limit, though a tick may spend more', { tokens: 1, tokens_per_tick: 1e9 }, 'doing'],
  ['the limit for one tick', { tokens: 1e9, tokens_per_tick: 1 }, 'blocked'],
])(
  'a tick that is cut off by %s uses up an attempt only if it had a whole tick’s budget',
  async (_, limits, became) => {
    const box = sandbox({ git: false, files: { 'TODO.md': '- [ ] one\n', '.loops/x/PROMPT.md': 'Work.\n' } });
    standIn('claude', 'cat "$R/budget.stdout"; exit 1', box);
    const loop = await directLoop(box, { agent: 'claude', tasks: 'TODO.md', limits: { ...limits, task_attempts: 1 } });
    expect((await loop.tick()).reason).toContain("stopped at this tick's budget");
    expect(loop.state().last?.task?.became).toBe(became);
  },
);

test('ten charges of ten cents reach a dollar', async () => {
  const loop = await directLoop(plain(), { command: reports({ cost_usd: 0.1 }), limits: { cost: 1 } });
  await loop.ticks(10);
  expect(loop.halt()).toBe('cost');
});

test.each([
  ['nothing', 'true'],
  ['garbage', 'echo nonsense > "$LOOPCTL_REPORT"'],
  ['a negative cost', reports({ cost_usd: -3 })],
  ['a cost as text', reports({ cost_usd: '0' })],
])('a tick that reports %s under a cost limit is never free', async (_, command) => {
  const strict = await directLoop(plain(), { command, limits: { cost: 5 } });
  await strict.tick();
  expect(strict.halt()).toBe('cost');

  const estimated = await directLoop(plain(), { command, limits: { cost: 5, cost_per_tick: 2 } });
  await estimated.tick();
  expect(loopHistory(estimated.loop, null)).toMatchObject({
    value: { ticks: [{ cost_usd: 2, tokens: null, estimated: true }] },
  });
  expect(estimated.halt()).toBe(null);
});

test('unknown tokens halt under a daily token limit too', async () => {
  const loop = await directLoop(plain(), { command: reports({ cost_usd: 1 }), limits: { daily_tokens: 100 } });
  await loop.tick();
  expect(loop.halt()).toBe('tokens');
});

test('approve gives one more allowance of the spent limit, and of no other', async () => {
  const loop = await directLoop(plain(), { command: reports({ cost_usd: 1 }), limits: { iterations: 2, cost: 3 } });
  await loop.ticks(2);
  expect((await loop.approve()).accepts).toContain('one more allowance of iterations: 2');
  await loop.tick();
  expect([loop.halt(), loop.state().iterations]).toEqual(['cost', 3]);
  await loop.approve({ renew: true });
  expect(await loop.ticks(3)).toEqual(['ok', 'ok', 'refused']);
});

test('raising a spent limit gives the new limit, not an allowance on top of it', async () => {
  const loop = await directLoop(plain(), { command: 'true', limits: { iterations: 2 } });
  await loop.ticks(2);
  loop.configure({ command: 'true', limits: { iterations: 3 } });
  await loop.approve();
  expect(await loop.ticks(2)).toEqual(['ok', 'refused']);
});

test('approving a running loop renews nothing', async () => {
  const loop = await directLoop(plain(), { command: 'true', limits: { iterations: 2 } });
  await loop.tick();
  await loop.approve();
  await loop.tick();
  expect(loop.halt()).toBe('iterations');
});

test('only failures in a row halt', async () => {
  const loop = await directLoop(plain(), { command: '[ $LOOPCTL_TICK = 2 ]', limits: { failures: 2 } });
  expect(await loop.ticks(5)).toEqual(['failed', 'ok', 'failed', 'failed', 'refused']);
  expect(loop.halt()).toBe('failures');
});

test('time awake counts toward duration', async () => {
  const loop = await directLoop(plain(), { command: 'sleep 600', limits: { duration: '1s', tick_timeout: '1s' } });
  expect((await loop.tick()).outcome).toBe('timed_out');
  expect(loop.halt()).toBe('duration');
});

test('an hourly limit holds, and does not halt', async () => {
  const loop = await directLoop(plain(), { command: 'true', limits: { hourly_ticks: 2 } });
  await loop.ticks(2);
  expect(gateNamed(await loop.tick(), 'rate')?.reason).toMatch(/^2 of 2 ticks in an hour; there is room again at/);
  expect(loop.state()).toMatchObject({ status: { is: 'running' }, hold: { gate: 'rate' } });
});

test.each([
  ['in a worktree', true, 'worktree'],
  ['in place', true, 'in-place'],
  ['without git', false, 'in-place'],
])('%s, writing only the notes is no progress', async (_, git, workspace) => {
  const command = 'echo more >> notes.txt; [ $LOOPCTL_TICK != 2 ] || echo work > file';
  const loop = await directLoop(sandbox({ git }), {
    command,
    workspace,
    notes: 'notes.txt',
    limits: { no_progress: 2 },
  });
  expect(await loop.ticks(5)).toEqual(['ok', 'ok', 'ok', 'ok', 'refused']);
  expect(loop.halt()).toBe('no_progress');
});

test('saying the same thing each time, with a new commit each time, is healthy', async () => {
  const box = sandbox();
  const command = `echo $LOOPCTL_TICK > file; git add -A; ${GIT} commit -qm same; echo same`;
  const loop = await directLoop(box, { command, workspace: 'worktree', limits: { no_progress: 1 } });
  expect(await loop.ticks(3)).toEqual(['ok', 'ok', 'ok']);
  expect(box.git('rev-list', '--count', 'main..loop/x')).toBe('3');
});

test('a tick that commits and then hangs times out, keeps its work, and has made progress', async () => {
  const box = sandbox();
  const command = `[ $LOOPCTL_TICK = 1 ] || exit 0; echo work > file; git add -A; ${GIT} commit -qm mine; echo hanging; sleep 600`;
  const loop = await directLoop(box, { command, workspace: 'worktree', limits: { no_progress: 1, silence: '3s' } });
  expect((await loop.tick()).outcome).toBe('timed_out');
  expect([loop.halt(), box.git('rev-list', '--count', 'main..loop/x')]).toEqual([null, '0']);
  await loop.tick();
  expect(box.git('show', 'loop/x:file')).toBe('work');
});
