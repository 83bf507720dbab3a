// launchctl and schtasks cannot run here. These stand-ins keep state, and refuse what the real ones are documented to.
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { whyLaunchdMayNotRead } from '../../src/schedulers/launchd.js';
import { inspectSchedule, installSchedule, removeSchedule, setScheduleEnabled } from '../../src/schedulers/schedule.js';
import { inspectService, installService, serviceKit } from '../../src/schedulers/service.js';
import { lacks } from '../support/programs.js';
import { sandbox } from '../support/sandbox.js';
import { approvedLoop, fakeCrontab } from './loops.js';

const LAUNCHCTL = `#!/bin/sh
cd "$OUTSIDE"
case $1 in
  print-disabled) [ ! -e disabled ] || echo "\\"$(cat disabled)\\" => disabled" ;;
  print) [ -e loaded ] || exit 113; [ -e running ] && echo 'state = running' || echo 'state = not running' ;;
  disable) echo "\${2##*/}" > disabled ;;
  enable) rm -f disabled ;;
  bootout) rm loaded || exit 3; touch unloading; ! rm running || exit 36 ;;
  bootstrap) [ ! -e disabled ] && [ ! -e loaded ] && ! rm unloading || exit 5; cp "$3" loaded ;;
  *) exit 64 ;;
esac`;

const SCHTASKS = `#!/bin/sh
cd "$OUTSIDE"
case "$1 $2 $4" in
  '/Query /FO /NH') [ ! -e loaded ] || printf '"\\\\%s","N/V","Bereit"\\r\\n' "$(cat name)" ;;
  '/Query /TN /XML') [ -e disabled ] && echo '<Settings> <Enabled>false</Enabled></Settings>' || echo '<Settings></Settings>' ;;
  '/Create /TN /XML') cp "$5" loaded && echo "$3" > name && rm -f disabled ;;
  '/Change /TN /DISABLE') touch disabled ;;
  '/Change /TN /ENABLE') rm disabled ;;
  '/Delete /TN /F') rm loaded && rm -f disabled ;;
  *) exit 1 ;;
esac`;

async function setUp() {
  const box = sandbox({ git: false });
  box.write(join(box.bin, 'launchctl'), LAUNCHCTL);
  box.write(join(box.bin, 'schtasks'), SCHTASKS);
  const has = (name: string) => existsSync(join(box.base, name));
  return { box, has, loop: await approvedLoop(box) };
}

const LATER = { schedule: { is: 'cron', expression: '47 4 * * *' } } as const;
const DONE = { known: true, value: null };

describe.skipIf(lacks({ 'a POSIX shell': process.platform !== 'win32' }))('against stand-ins', () => {
  test.each(['launchd', 'windows'] as const)(
    '%s installs once, disables, enables, follows a change and leaves nothing',
    async (scheduler) => {
      const { box, has, loop } = await setUp();
      expect((await installSchedule(loop, scheduler)).changed).toBe(true);
      expect((await installSchedule(loop, scheduler)).changed).toBe(false);
      expect(await setScheduleEnabled(loop, false)).toEqual(DONE);
      expect(await inspectSchedule(loop)).toMatchObject({ value: { state: 'disabled', current: true } });
      expect(await setScheduleEnabled(loop, true)).toEqual(DONE);
      await approvedLoop(box, LATER);
      expect(await setScheduleEnabled(loop, true)).toEqual(DONE);
      expect(readFileSync(join(box.base, 'loaded'), scheduler === 'windows' ? 'utf16le' : 'utf8')).toMatch(
        />47<|T04:47/,
      );
      expect(await inspectSchedule(loop)).toMatchObject({ value: { state: 'enabled', verdict: 'pass' } });
      await setScheduleEnabled(loop, false);
      expect(await removeSchedule(loop)).toBe(true);
      expect([has('loaded'), has('disabled')]).toEqual([false, false]);
    },
  );

  test('neither a pause nor a new schedule makes launchd end a tick', async () => {
    const { box, has, loop } = await setUp();
    await installSchedule(loop, 'launchd');
    box.write(join(box.base, 'running'), '');
    expect(await setScheduleEnabled(loop, false)).toEqual(DONE);
    await approvedLoop(box, LATER);
    expect(await setScheduleEnabled(loop, true)).toMatchObject({ why: expect.stringContaining('try again') });
    expect(has('running')).toBe(true);
    rmSync(join(box.base, 'running'));
    expect(await inspectSchedule(loop)).toMatchObject({ value: { current: false } });
  });

  test('a job that is still going down when bootout returns counts as removed', async () => {
    const { box, has, loop } = await setUp();
    await installSchedule(loop, 'launchd');
    expect(readFileSync(join(box.base, 'loaded'), 'utf8')).toMatch(/ProcessType<\/key>\s*<string>Interactive/);
    box.write(join(box.base, 'running'), '');
    expect(await removeSchedule(loop)).toBe(true);
    expect(has('loaded')).toBe(false);
  });

  test('install and doctor say when macOS may keep launchd out of the project', async () => {
    const box = sandbox({ git: false, folder: 'home/Documents/project' });
    box.write(join(box.bin, 'launchctl'), LAUNCHCTL);
    await box.loop('nightly', { command: 'true', schedule: '0 3 * * *' });
    const { warnings } = await box.json('schedule', 'install', 'nightly', '--with', 'launchd');
    expect(warnings).toEqual([expect.stringMatching(/out of ~\/Documents.*Full Disk Access/)]);
    expect(await box.run('doctor')).toMatchObject({ code: 3, stdout: expect.stringMatching(/unknown +access/) });
    expect(whyLaunchdMayNotRead(box.host, join(box.base, 'home/Documents-old'))).toBeNull();
  });

  test('a change of scheduler removes the old entry, but only if the new one answers', async () => {
    const { box, has, loop } = await setUp();
    const table = fakeCrontab(box);
    await installSchedule(loop, 'launchd');
    await expect(installSchedule(loop, 'systemd')).rejects.toMatchObject({ code: 'blind' });
    expect(has('loaded')).toBe(true);
    await installSchedule(loop, 'cron');
    expect([has('loaded'), existsSync(table), existsSync(box.path('.loops/nightly/run-tick.sh'))]).toEqual([
      false,
      true,
      true,
    ]);
  });

  test('the service stays installed if the scheduler that is to replace it does not answer', async () => {
    const box = sandbox({ git: false });
    fakeCrontab(box);
    await installService(box.host, await serviceKit(box.host, 'cron'));
    const next = await serviceKit(box.host, 'systemd');
    await expect(installService(box.host, next)).rejects.toMatchObject({ code: 'blind' });
    expect(await inspectService(box.host)).toMatchObject({ value: { state: 'enabled', verdict: 'pass' } });
  });
});
