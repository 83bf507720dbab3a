import { cpSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { isAlive, suspend } from '../support/processes.js';
import { DIST, REPOSITORY, start, until, type Sandbox } from '../support/sandbox.js';
import { LINGER, NOTE, stage } from './stage.js';

test.each(['kernel', 'fallback'])(
  'with %s locks there is one daemon: it detaches, reports and stops',
  async (locks) => {
    const { box, endWithTest } = stage();
    box.env.LOOPCTL_LOCKS = locks;
    expect(await box.json('daemon', 'status')).toMatchObject({ code: 1, running: false });
    const starts = await Promise.all([box.json('daemon', '--detach'), box.json('daemon', '--detach')]);
    for (const { pid } of starts) if (pid) endWithTest(pid);
    expect(starts.map(({ code }) => code).sort()).toEqual([0, 1]);
    const { pid } = starts.find(({ code }) => code === 0);

    expect(await box.run('daemon')).toMatchObject({ code: 1, stderr: expect.stringContaining(`process ${pid}`) });
    expect(await box.json('daemon', 'status')).toMatchObject({ code: 0, running: true, pid, phase: 'running' });
    expect(await box.json('daemon', 'stop')).toMatchObject({ code: 0, stopped: true });
    await until('it has gone', () => !isAlive(pid));
    expect(await box.json('daemon', 'stop')).toMatchObject({ code: 0, stopped: false });
  },
);

test('a daemon that cannot start says why, also when detached', async () => {
  const { box } = stage();
  box.write(join(box.host.home, 'daemon', 'logs'), 'a file where a folder should be');
  const { code, stderr } = await box.run('daemon', '--detach');
  expect({ code, stderr }).toMatchObject({ code: 3, stderr: expect.stringMatching(/did not start: .*daemon.logs/) });
  for (const flag of ['--max-ticks=0', '--grace=soon', '--overdue-after=0s'])
    expect(await box.run('daemon', flag)).toMatchObject({ code: 2, stderr: expect.stringContaining('takes') });
});

test('SIGTERM lets a tick finish, and starts no other', async () => {
  const { box, daemon, ran, runs, state, logged, release } = stage();
  await box.loop('slow', { command: LINGER, schedule: 'continuous' });
  const { child, ended } = await daemon(['--grace', '1h']);
  await ran('slow');
  child.kill('SIGTERM');
  await logged(/^stopping: it was sent SIGTERM; waiting up to 1h for 1 tick/);
  release();
  expect((await ended).code).toBe(0);
  expect(state('slow')).toMatchObject({ lanes: [{ open: null }], last: { outcome: 'ok' } });
  expect(runs('slow')).toEqual(['1']);
});

test.each([
  ['the end of the grace period', '100ms', ['daemon', 'stop']],
  ['stop --now', '1h', ['daemon', 'stop', '--now']],
  ['a second signal', '1h', null],
])('%s interrupts a tick, which is recorded', async (_, grace, stop) => {
  const { box, daemon, ran, state, logged } = stage();
  await box.loop('slow', { command: LINGER, schedule: 'continuous' });
  const { child, ended } = await daemon(['--grace', grace]);
  await ran('slow');
  if (stop) await box.must(...stop);
  else {
    child.kill('SIGINT');
    await logged(/^stopping/);
    child.kill('SIGINT');
  }
  expect((await ended).code).toBe(0);
  expect(state('slow')).toMatchObject({ lanes: [{ open: null }], iterations: 1, last: { outcome: 'interrupted' } });
});

test.skipIf(process.platform === 'win32')('a git that hangs does not keep it from stopping', async () => {
  const { box, daemon, state, ran, runs } = stage({ git: true });
  await box.loop('x', { command: 'touch made "$OUTSIDE/hang"', schedule: 'every 1h', workspace: 'worktree' });
  const hang = '[ ! -e "$OUTSIDE/hang" ] || { echo $$ >> "$OUTSIDE/pids"; kill -STOP $$; }';
  box.write(join(box.bin, 'git'), `#!/bin/sh\n${hang}\nPATH=\${PATH#*:} exec git "$@"\n`);
  const { ended } = await daemon();
  await ran('pids');
  await box.must('daemon', 'stop', '--now');
  expect((await ended).code).toBe(0);
  expect(state('x').last).toMatchObject({
    outcome: 'unchecked',
    reason: expect.stringContaining('did not end within'),
  });
  await until('every git has gone', () => !runs('pids').map(Number).some(isAlive));
});

test('a word that is none of its subcommands gets the ways to start it', async () => {
  const { code, stderr } = await stage().box.run('daemon', 'start');
  expect([code, stderr]).toEqual([2, expect.stringMatching(/unknown command 'start'[^]*loopctl daemon --detach/)]);
});

test('a tick that kills the daemon dies with it, and the next daemon does not run its moment again', async () => {
  const { box, daemon, runs, ran, state } = stage();
  await box.loop('killer', { command: 'echo $$ >> "$OUTSIDE/killer"; kill -9 $PPID; sleep 600', schedule: 'every 1h' });
  await box.run('daemon');
  await until('the tick has died', () => !isAlive(Number(runs('killer')[0])));
  await box.loop('clock', { command: NOTE, schedule: 'every 1s' });
  await daemon();
  await ran('clock', 2);
  expect(state('killer')).toMatchObject({ lanes: [{ open: null }], iterations: 1, last: { outcome: 'interrupted' } });
});

test('inside a tick, stopping and starting the daemon are refused', async () => {
  const { box, daemon, runs, logged } = stage();
  const disguise = process.platform === 'linux' ? 'env -u LOOPCTL_MARKERS' : '';
  const tries = ['daemon stop', 'daemon --detach'].map(
    (call) => `${disguise} loopctl ${call} 2>> "$OUTSIDE/said" || echo $? >> "$OUTSIDE/codes"`,
  );
  const command = tries.join('\n');
  await box.loop('restarter', { command, schedule: 'every 1h' });
  const { child } = await daemon();
  await logged(/tick 1 ok/);
  expect(runs('codes')).toEqual(['1', '1']);
  for (const line of runs('said')) expect(line).toContain('is refused inside a tick (of restarter)');
  expect(child.exitCode).toBeNull();
});

test('it tells systemd that it is ready, alive and stopping, and ticks hear none of that', async () => {
  const { box, daemon, runs, ran } = stage();
  const told = join(box.base, 'told');
  box.write(join(box.bin, 'systemd-notify'), `#!/bin/sh\necho "$NOTIFY_SOCKET $*" >> '${told}'\n`);
  await box.loop('a', { command: 'env > "$OUTSIDE/e"; mv "$OUTSIDE/e" "$OUTSIDE/env"', schedule: 'every 1h' });
  const socket = join(box.base, 'socket');
  const env = { NOTIFY_SOCKET: socket, WATCHDOG_USEC: '600000', LOOPCTL_PROJECT: box.base, LOOPCTL_TASK: 'stale' };
  const { child, ended } = await daemon([], { env });
  await Promise.all([ran('told', 3), ran('env')]);
  child.kill('SIGTERM');
  await ended;
  await until('it has said so', () => runs('told').includes(`${socket} STOPPING=1`));
  expect(runs('told').slice(0, 3)).toEqual(['READY', 'WATCHDOG', 'WATCHDOG'].map((word) => `${socket} ${word}=1`));
  expect(runs('env').filter((line) => /^(NOTIFY_|WATCHDOG_|LOOPCTL_(TASK|PROJECT))/.test(line))).toEqual([
    `LOOPCTL_PROJECT=${box.root}`,
  ]);
});

test('it ends when its LOOPCTL_HOME is deleted, since nothing could find it any more', async () => {
  const { box, daemon } = stage();
  const { ended } = await daemon();
  rmSync(box.host.home, { recursive: true, maxRetries: 5 });
  expect((await ended).code).toBe(0);
});

test('status does not take a daemon that has fallen silent for a running one', async () => {
  const { box, daemon, record } = stage();
  const { child } = await daemon();
  await suspend(child);
  box.write(join(box.host.home, 'daemon/daemon.json'), JSON.stringify({ ...record(), seen_at: '2020-01-01T00:00Z' }));
  expect(await box.json('daemon', 'status')).toMatchObject({ code: 3, reason: expect.stringContaining('suspended') });
});

/** A copy of the built loopctl, which a test may upgrade or delete. */
function installCopy({ base }: Sandbox) {
  const dist = join(base, 'installed', 'dist');
  const install = () => {
    rmSync(dist, { recursive: true, force: true });
    cpSync(DIST, dist, { recursive: true, filter: (path) => !path.startsWith(join(DIST, 'types')) });
  };
  mkdirSync(dist, { recursive: true });
  symlinkSync(join(REPOSITORY, 'node_modules'), join(dist, '..', 'node_modules'), 'junction');
  install();
  return { dist, install, program: join(dist, 'loopctl.cjs') };
}

test('it goes on with its own code while that on the disk is gone or is another version', async () => {
  const { box, daemon, state, record } = stage();
  const { dist, program, install } = installCopy(box);
  await daemon([], { program });
  const checked = { command: NOTE, schedule: 'every 1h', checks: [{ name: 'fine', run: 'true' }] };
  rmSync(dist, { recursive: true });
  await box.loop('a', checked);
  expect(await until('it has ticked', () => state('a').last)).toMatchObject({ outcome: 'ok' });

  install();
  writeFileSync(join(dist, JSON.parse(readFileSync(join(dist, 'modules.json'), 'utf8')).file), 'another version');
  box.write('TODO.md', '- [ ] one\n');
  await box.loop('b', { ...checked, tasks: 'TODO.md' });
  expect(await until('it has ticked', () => state('b').last)).toMatchObject({ outcome: 'ok' });
  install();
  await until('it says that it is outdated', () => record().outdated);
});

test('`run` finishes its tick and goes on when loopctl is replaced under it, but starts no agent without its hook', async () => {
  const { box, ran, state, release } = stage();
  const { dist, program } = installCopy(box);
  box.write(join(box.bin, 'claude'), `#!/bin/sh\n${LINGER}\n`);
  box.write('.loops/agent/PROMPT.md', 'Work.');
  await box.loop('agent', { agent: 'claude' });
  await box.loop('plain', { command: LINGER, checks: ['true'], limits: { iterations: 2 } });
  const [plain] = ['plain', 'agent'].map((name) =>
    start(process.execPath, [program, 'run', name], { cwd: box.root, env: box.env }),
  );
  await Promise.all([ran('plain'), ran('agent')]);
  rmSync(dist, { recursive: true });
  release();
  expect((await plain.ended).stdout).toMatch(/tick 1 ok[^]*tick 2 ok/);
  const hold = await until('the agent is held', () => state('agent').hold);
  expect([hold.reason, state('agent').iterations]).toEqual([expect.stringContaining('no longer installed'), 1]);
});

test('after an upgrade a detached daemon finishes its tick, and hands over to the new one', async () => {
  const { box, ran, state, record, release, endWithTest } = stage();
  const { program, install } = installCopy(box);
  await box.loop('slow', { command: LINGER, schedule: 'every 1h' });
  const flags = ['daemon', '--detach', '--json', '--max-ticks', '7'];
  const { pid } = JSON.parse(
    (await start(process.execPath, [program, ...flags], { cwd: box.root, env: box.env }).ended).stdout,
  );
  endWithTest(pid);
  await ran('slow');
  install();
  await until('it is upgrading', () => record().phase === 'upgrading');
  release();
  await until('the old one has gone', () => !isAlive(pid));
  endWithTest(record().pid);
  expect(await box.json('daemon', 'status')).toMatchObject({ code: 0, outdated: false, max_ticks: 7 });
  expect(state('slow').last).toMatchObject({ outcome: 'ok' });
  expect(readFileSync(join(box.host.home, 'daemon/stderr.txt'), 'utf8')).toBe('');
});

test('after an upgrade a daemon under systemd exits, to be restarted', async () => {
  const { box, daemon } = stage();
  const { program, install } = installCopy(box);
  box.write(join(box.bin, 'systemd-notify'), '#!/bin/sh\n');
  const { ended } = await daemon([], { program, env: { NOTIFY_SOCKET: join(box.base, 'socket') } });
  install();
  expect((await ended).code).toBe(75);
});
