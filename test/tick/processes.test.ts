import { describe, expect, test } from 'vitest';
import { tickLogFile } from '../../src/loop/loop.js';
import { directLoop } from '../support/direct.js';
import { isAlive } from '../support/processes.js';
import { lacks } from '../support/programs.js';
import { sandbox, until, type Sandbox } from '../support/sandbox.js';
import { barrier, outside, runs, TRACE } from '../support/ticks.js';

const SLEEPER = `env -i /usr/bin/setsid -f /bin/sh -c 'echo $$ > "$0/sleeper"; exec /bin/sleep 600' "$OUTSIDE"`;
const sleeperOf = async (box: Sandbox) =>
  Number(await until('the sleeper runs', () => outside(box, 'sleeper')?.trim()));
const gone = (...pids: number[]) => until('the processes are gone', () => !pids.some(isAlive));

test('of 16 ticks at once, one runs the agent', async () => {
  const box = sandbox();
  const stop = barrier(box);
  await directLoop(box, { command: `${TRACE}; ${stop.line}` });
  const codes: (number | null)[] = [];
  const ticks = Array.from({ length: 16 }, async () => codes.push((await box.run('tick', 'x')).code));
  await until('all but one are refused', () => codes.length === 15);
  stop.open();
  await Promise.all(ticks);
  expect([codes, runs(box)]).toEqual([[...Array(15).fill(1), 0], ['1']]);
});

test('halt, approve and pause return while a tick runs, and no write is lost', async () => {
  const box = sandbox();
  const stop = barrier(box);
  await directLoop(box, { command: stop.line });
  const ticking = box.json('tick', 'x');
  await stop.reached();
  for (const verb of ['halt', 'approve', 'pause']) await box.must(verb, 'x');
  expect(await box.json('status', 'x')).toMatchObject({ status: 'paused', ticking: true, iteration_count: 1 });
  stop.open();
  expect(await ticking).toMatchObject({ code: 0, outcome: 'ok', status: 'paused', iteration_count: 1 });
  expect((await box.json('history', 'x')).transitions.map(({ to }) => to)).toEqual([
    'running',
    'halted',
    'running',
    'paused',
  ]);
});

test('done does not end a halt that came mid-tick', async () => {
  const loop = await directLoop(sandbox(), { command: 'loopctl halt x; echo LOOPCTL_DONE' });
  await loop.tick();
  expect(loop.halt()).toBe('manual');
});

describe.skipIf(lacks({ Linux: process.platform === 'linux' }))('no process outlives its tick', () => {
  test.each([['pause', 'x', '--now'], ['halt', 'x', '--now'], ['freeze'], ['freeze', '--everywhere']])(
    '%s %s interrupts',
    async (...stopper) => {
      const box = sandbox();
      const stop = barrier(box);
      await directLoop(box, { command: `trap '' TERM; ${SLEEPER}; ${stop.line}` });
      const ticking = box.json('tick', 'x');
      const pids = [await stop.reached(), await sleeperOf(box)];
      await box.must(...stopper);
      expect(await ticking).toMatchObject({ code: 4, outcome: 'interrupted' });
      await gone(...pids);
      expect((await box.json('tick', 'x')).outcome).toBe('refused');
    },
  );

  test('after SIGKILL of the supervisor the agent dies, its tick is charged, and the next one runs', async () => {
    const box = sandbox();
    const stop = barrier(box);
    await directLoop(box, {
      command: `[ $LOOPCTL_TICK = 1 ] || exit 0; echo half > file; ${SLEEPER}; ${stop.line}`,
      workspace: 'worktree',
      limits: { cost_per_tick: 2 },
    });
    const { child } = box.start('tick', 'x');
    const pids = [await stop.reached(), await sleeperOf(box)];
    child.kill('SIGKILL');
    await gone(...pids);
    expect((await box.json('status', 'x')).ticking).toBe(false);
    expect(await box.json('tick', 'x')).toMatchObject({ code: 0, iteration: 2 });
    expect((await box.json('history', 'x')).ticks[0]).toMatchObject({
      outcome: 'interrupted',
      cost_usd: 2,
      estimated: true,
    });
    expect(box.git('show', 'loop/x:file')).toBe('half');
  });

  test('a suspended supervisor does not let its agent run past the timeout', async () => {
    const box = sandbox();
    await directLoop(box, {
      command: 'echo $$ > "$OUTSIDE/sleeper"; kill -STOP $PPID; sleep 600',
      limits: { tick_timeout: '1s' },
    });
    const { child, ended } = box.start('tick', 'x');
    await gone(await sleeperOf(box));
    child.kill('SIGCONT');
    expect((await ended).code).toBe(4);
  });

  test('from inside a tick no brake loosens, even with an emptied environment', async () => {
    const box = sandbox();
    await directLoop(box, { command: 'true' }, 'other');
    await box.must('halt', 'other');
    const verbs = [
      'approve other',
      'approve x --renew',
      'resume x',
      'thaw',
      'create y -- true',
      'edit x',
      'remove other',
      'fleet approve',
    ];
    const tries = verbs.map(
      (verb) => `env -i HOME=/nowhere PATH="$PATH" setsid -w loopctl ${verb} || echo $? >> "$OUTSIDE/runs"`,
    );
    const loop = await directLoop(box, {
      command: ['echo "limits: {iterations: 99}" >> .loops/x/loop.yaml', ...tries].join('\n'),
    });
    await loop.tick();
    expect(runs(box)).toEqual(verbs.map(() => '1'));
    expect((await box.json('status', 'other')).status).toBe('halted');
    expect((await loop.tick()).outcome).toBe('refused');
  });
});

test('killed during its checks, a tick is finished without running the agent again', async () => {
  const box = sandbox({ files: { old: '', gone: '' } });
  const stop = barrier(box);
  const loop = await directLoop(box, {
    command: `${TRACE}; echo work > file; rm gone`,
    workspace: 'worktree',
    checks: [{ run: `echo 90 > cov.txt; ${stop.line}` }],
  });
  const { child, ended } = box.start('tick', 'x');
  await stop.reached();
  child.kill('SIGKILL');
  await ended;
  stop.open();
  loop.sh('echo mine > by-hand; echo mine > old; git checkout -- gone');
  expect(await loop.tick()).toMatchObject({ outcome: 'ok', iteration: 1 });
  expect([runs(box), box.git('show', 'loop/x:file')]).toEqual([['1'], 'work']);
  expect(box.git('diff', '--name-status', 'main', 'loop/x')).toBe('A\tfile\nM\told');
  const parked = /parked at (\S+): by-hand, cov\.txt/.exec(box.read(tickLogFile(loop.loop, 1)))?.[1];
  expect(box.git('show', `${parked}:by-hand`)).toBe('mine');
});

test('killed during `then`, it runs again with the same tick, and commits once', async () => {
  const box = sandbox();
  const stop = barrier(box);
  const loop = await directLoop(box, {
    command: 'echo work >> file',
    workspace: 'worktree',
    then: `${TRACE}; ${stop.line}`,
  });
  const { child, ended } = box.start('tick', 'x');
  await stop.reached();
  child.kill('SIGKILL');
  await ended;
  stop.open();
  await loop.tick();
  expect([runs(box), box.git('rev-list', '--count', 'main..loop/x')]).toEqual([['1', '1'], '1']);
});
