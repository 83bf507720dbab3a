// The installers against a real systemd and a real cron, in a project whose path is as awkward as can be.
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { checksum } from '../../src/disk/hash.js';
import { lacks } from '../support/programs.js';
import { sandbox, until, type Sandbox } from '../support/sandbox.js';
import { AWKWARD } from './loops.js';
import { cron, faketime, namespaces, privateCron, privateSystemd, systemd } from './namespace.js';

/** Its agent is on no scheduler's PATH, and waits for as long as there is a file `hold`. */
async function project(schedule: string) {
  const box = sandbox({ git: false, folder: AWKWARD });
  box.write(join(box.bin, 'agent'), '#!/bin/sh\necho "$LOOPCTL_TICK" >> ticks\nwhile [ -e hold ]; do sleep 0.1; done');
  await box.loop('nightly', { command: ['agent'], schedule });
  const ticks = () => (existsSync(box.path('ticks')) ? box.read('ticks').split('\n').length - 1 : 0);
  return { box, ticks, id: `loopctl-nightly-${checksum(box.root).slice(-8)}` };
}

const serviceName = (box: Sandbox) => `loopctl-${checksum(box.host.home).slice(-8)}`;

describe.skipIf(lacks({ systemd, 'root, for namespaces': namespaces }))('a real systemd', () => {
  test('fires the stub; a pause disables the timer and spares the tick; a halted loop starts nothing', async () => {
    const { box, ticks, id } = await project('every 2s');
    const { loopctl, show, systemctl } = await privateSystemd(box, [id]);
    box.write('hold', '');
    expect(await loopctl('schedule', 'install', 'nightly')).toMatchObject({
      code: 0,
      with: 'systemd',
      id,
      changed: true,
    });
    await until('the timer has started a tick', ticks);
    expect(await loopctl('schedule', 'install', 'nightly')).toMatchObject({ code: 0, changed: false });

    await loopctl('pause', 'nightly');
    expect([await show(`${id}.timer`, 'ActiveState'), await show(`${id}.timer`, 'UnitFileState')]).toEqual([
      'inactive',
      'disabled',
    ]);
    rmSync(box.path('hold'));
    await until('the tick has ended', async () => (await show(`${id}.service`, 'ActiveState')) === 'inactive');
    expect((await loopctl('history', 'nightly')).ticks).toMatchObject([{ outcome: 'ok' }]);

    await loopctl('halt', 'nightly');
    await systemctl('start', `${id}.service`);
    // The timer is on again, and the status reads 0 while its next firing runs.
    await until('a firing is refused', async () => (await show(`${id}.service`, 'ExecMainStatus')) === '1');
    expect(ticks()).toBe(1);

    await loopctl('approve', 'nightly');
    await until('the timer fires again', () => ticks() > 1);
    expect(await loopctl('schedule', 'status', 'nightly')).toMatchObject({ code: 0, enabled: true });
    box.write('hold', '');
    await until('a tick is waiting', async () => (await loopctl('status', 'nightly')).ticking);
    expect(await loopctl('schedule', 'uninstall', 'nightly')).toMatchObject({ code: 0, changed: true });
    rmSync(box.path('hold'));
    await until('that tick has ended', async () => !(await loopctl('status', 'nightly')).ticking);
    expect((await loopctl('history', 'nightly')).ticks.at(-1)).toMatchObject({ outcome: 'ok' });
    expect((await systemctl('list-unit-files', 'loopctl*', '--no-legend')).stdout).toBe('');
  });

  test('starts the service, and starts it again after SIGKILL', async () => {
    const { box, ticks } = await project('every 1h');
    const unit = `${serviceName(box)}.service`;
    const { loopctl, show, run } = await privateSystemd(box, [serviceName(box)]);
    expect(await loopctl('service', 'install')).toMatchObject({ code: 0, with: 'systemd', running: true });
    await until('the daemon has ticked', ticks);
    const first = await show(unit, 'MainPID');
    expect(await loopctl('service', 'install')).toMatchObject({ code: 0, changed: false });
    expect([await show(unit, 'MainPID'), await show(unit, 'ActiveState')]).toEqual([first, 'active']);

    await run('sh', '-c', `kill -KILL ${first}`);
    await until(
      'it is ready again',
      async () => (await show(unit, 'NRestarts')) === '1' && (await show(unit, 'ActiveState')) === 'active',
    );
    expect(await loopctl('service', 'status')).toMatchObject({ code: 0, running: true });
    expect((await loopctl('doctor')).checks).toEqual(
      expect.arrayContaining([
        expect.objectContaining({ name: 'stub', verdict: 'pass' }),
        expect.objectContaining({ name: 'command', environment: 'the systemd service', verdict: 'pass' }),
      ]),
    );
    expect(await loopctl('service', 'uninstall')).toMatchObject({ code: 0, changed: true });
    expect(await loopctl('service', 'status')).toMatchObject({ code: 1, installed: false, running: false });
  });
});

describe.skipIf(lacks({ cron, faketime, 'root, for namespaces': namespaces }))('a real cron', () => {
  test('fires the stub, which exits 1 at a paused loop whose entry could not be disabled', async () => {
    const { box, ticks } = await project('every 1s');
    const { loopctl, run } = await privateCron(box);
    box.write('own', '# caf\u00e9\n0 0 1 1 * true\n');
    await run('crontab', 'own');
    expect(await loopctl('schedule', 'install', 'nightly')).toMatchObject({ code: 0, with: 'cron' });
    await until('cron has started a tick', ticks);

    box.write(join(box.bin, 'crontab'), '#!/bin/sh\necho not allowed >&2; exit 1');
    expect(await loopctl('pause', 'nightly')).toMatchObject({ code: 0 });
    rmSync(join(box.bin, 'crontab'));
    expect(await loopctl('schedule', 'status', 'nightly')).toMatchObject({ enabled: true });
    await until('the last tick has ended', async () => !(await loopctl('status', 'nightly')).ticking);
    const before = ticks();
    expect((await run('env', '-i', 'PATH=/usr/bin:/bin', '.loops/nightly/run-tick.sh')).code).toBe(1);
    expect(ticks()).toBe(before);

    await loopctl('remove', 'nightly');
    expect((await run('crontab', '-l')).stdout).toBe(readFileSync(box.path('own'), 'utf8'));
  });

  test('starts the daemon again after SIGKILL', async () => {
    const { box } = await project('every 1h');
    const { loopctl, run } = await privateCron(box);
    expect(await loopctl('service', 'install')).toMatchObject({ code: 0, with: 'cron', running: true });
    const { pid } = await loopctl('daemon', 'status');
    await run('sh', '-c', `kill -KILL ${pid}`);
    await until('another daemon is running', async () => {
      await run('sleep', '1');
      return ![pid, null, undefined].includes((await loopctl('daemon', 'status')).pid);
    });
    expect(await loopctl('service', 'uninstall')).toMatchObject({ code: 0, changed: true });
    expect(await loopctl('service', 'status')).toMatchObject({ code: 1, running: false });
  });
});
