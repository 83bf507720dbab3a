import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { suspend } from '../support/processes.js';
import { findProgram, lacks } from '../support/programs.js';
import { start, until } from '../support/sandbox.js';
import { LINGER, NOTE, stage } from './stage.js';

const ALERT = '{ cat; echo; } >> "$OUTSIDE/alerts"';

test('while one project is stuck for good, another ticks, and freeze interrupts it', async () => {
  const { box, daemon, ran, runs, loop, state, record } = stage();
  const other = join(box.base, 'other');
  mkdirSync(other);
  await box.must('create', 'stuck', '--project', other, '--schedule', 'every 1s', '--', 'sh', '-c', NOTE);
  // To read a pipe that has no writer blocks a thread, as long work does.
  execFileSync('mkfifo', [join(loop('stuck', other).store, 'tick.owner')]);
  await daemon();
  await until('it is stuck', () => record().ticking === 1);
  await box.loop('clock', { command: NOTE, schedule: 'every 1s' });
  await box.loop('slow', { command: LINGER, schedule: 'every 1h' });
  await Promise.all([ran('clock', 2), ran('slow')]);
  await box.must('freeze');
  expect(await until('it has ended', () => state('slow').last)).toMatchObject({ outcome: 'interrupted' });
  expect(runs('stuck')).toEqual([]);
});

test("it fills a loop's lanes, as far as it has slots", async () => {
  const { box, daemon, ran, runs, record, release, state } = stage({ git: true });
  box.write('TODO.md', '- [ ] a\n- [ ] b\n- [ ] c\n');
  box.commit();
  await box.loop('wide', {
    command: `${LINGER}; echo LOOPCTL_DONE`,
    schedule: 'continuous',
    tasks: 'TODO.md',
    workspace: 'worktree',
    lanes: 3,
  });
  await daemon(['--max-ticks', '2']);
  await ran('wide', 2);
  await until('it says so', () => record().ticking === 2);
  expect(runs('wide')).toHaveLength(2);
  release();
  await until('it is out of tasks', () => state('wide').hold?.gate === 'tasks');
  expect(runs('wide')).toHaveLength(3);
});

test('a daemon whose LOOPCTL_HOME does not know the project is not said to drive it, until it is told', async () => {
  const { box, ran, runs, endWithTest } = stage();
  await box.loop('a', { command: NOTE, schedule: 'every 1h' });
  rmSync(box.host.home, { recursive: true });
  const { pid } = await box.json('daemon', '--detach', '--project', box.bin);
  endWithTest(pid);
  expect(await box.json('status', 'a')).toMatchObject({ driven_by: [], next: 'loopctl daemon --detach' });
  expect((await box.json('report')).needs_you).toMatchObject([{ kind: 'undriven' }]);
  expect([(await box.run('doctor')).code, runs('a')]).toEqual([1, []]);
  expect(await box.json('daemon', '--detach')).toMatchObject({ code: 0, pid });
  await ran('a');
});

test('a loop that cannot be ticked is in status and report, and has one alert and one all-clear', async () => {
  const { box, daemon, ran, runs, loop } = stage();
  await box.fleet({ alerts: [{ run: ALERT }] });
  await box.loop('a', { command: NOTE, schedule: 'every 1h' });
  const obstacle = join(loop('a').store, 'tick.lock');
  rmSync(obstacle, { force: true });
  mkdirSync(obstacle);
  await daemon();
  await ran('alerts');
  expect((await box.json('status', 'a')).waiting).toMatchObject({ gate: 'daemon', blind: true });
  expect((await box.json('report')).needs_you).toMatchObject([{ kind: 'blind', loop: 'a' }]);
  rmSync(obstacle, { recursive: true });
  await ran('alerts', 2);
  expect(runs('alerts').map((line) => JSON.parse(line))).toMatchObject([
    { event: 'start', loop: 'a', subject: 'daemon', detail: expect.stringContaining('tick.lock') },
    { event: 'end', loop: 'a' },
  ]);
});

describe.skipIf(lacks({ unshare: findProgram('unshare'), root: process.getuid?.() === 0 }))(
  'on a disk that fills',
  () => {
    test('an alert goes out with no tick due, and doctor, status and report say so', async () => {
      const { box } = stage();
      box.write(join(box.base, 'fleet.yaml'), JSON.stringify({ alerts: [{ run: ALERT }] }));
      const script = `
      mount -t tmpfs -o size=2m none "$PWD"; cd "$PWD"
      loopctl create x --schedule '0 3 29 2 *' -- true; cp "$OUTSIDE/fleet.yaml" .loops; loopctl fleet approve
      loopctl daemon > "$OUTSIDE/said" & until [ -s "$OUTSIDE/said" ]; do sleep 0.1; done
      cat /dev/zero > filler 2> /dev/null || true
      until [ -s "$OUTSIDE/alerts" ]; do sleep 0.2; done
      for command in doctor status report; do loopctl $command > "$OUTSIDE/$command" || echo "exit $?" >> "$OUTSIDE/$command"; done
      loopctl daemon stop`;
      const args = ['--mount', '--pid', '--mount-proc', '--kill-child', 'bash', '--norc', '-ec', script];
      expect(await start('unshare', args, { cwd: box.root, env: box.env }).ended).toMatchObject({ code: 0 });
      const said = (name: string) => readFileSync(join(box.base, name), 'utf8');
      expect(JSON.parse(said('alerts'))).toMatchObject({ event: 'start', kind: 'blind', subject: 'disk' });
      expect(said('doctor')).toMatch(/fail +disk[^]*exit 1/);
      for (const command of ['status', 'report']) expect(said(command)).toContain('is full');
    });
  },
);

test('`resume` fills the free lanes while another still ticks', async () => {
  const { box, daemon, ran, state } = stage({ git: true });
  await box.must('task', 'add', 'slow');
  const command = `${NOTE}; [ $LOOPCTL_TICK != 1 ] || until [ -e "$OUTSIDE/release" ]; do sleep 0.1; done; echo LOOPCTL_DONE`;
  await box.loop('wide', { command, schedule: 'continuous', tasks: 'queue', workspace: 'worktree', lanes: 2 });
  await daemon();
  await ran('wide');
  await box.must('pause', 'wide');
  await box.must('task', 'add', 'quick');
  // An idle lane is tried every 5 s, so by then the daemon knows of the pause.
  await box.loop('clock', { command: NOTE, schedule: 'every 1s' });
  await ran('clock', 7);
  await box.must('resume', 'wide');
  await ran('wide', 2);
  expect(state('wide').lanes[0]!.open).toMatchObject({ iteration: 1 });
});

test.skipIf(process.platform !== 'linux')(
  'a tick whose driver is suspended, or a loop whose history is gone, is a problem',
  async () => {
    const { box, daemon, ran, record, loop } = stage();
    await box.loop('stopped', { command: LINGER, schedule: 'every 1h' });
    await box.loop('lost', { command: NOTE, schedule: 'every 1h' });
    const { child } = box.start('tick', 'stopped');
    await ran('stopped');
    await suspend(child);
    expect((await box.json('report', 'stopped')).needs_you).toMatchObject([
      { kind: 'blind', detail: expect.stringContaining(`kill -CONT ${child.pid}`) },
    ]);
    await daemon();
    await until('the other has ticked', async () => (await box.json('status', 'lost')).last_tick);
    for (const path of [loop('lost').store, box.path('.loops/lost/.state.loop')])
      rmSync(path, { recursive: true, maxRetries: 5 });
    await until('both are known', () => record().problems.length === 2);
    expect(
      record()
        .problems.map(({ why }) => why)
        .sort()
        .join('\n'),
    ).toMatch(/is suspended[^]*history is gone/);
  },
);
