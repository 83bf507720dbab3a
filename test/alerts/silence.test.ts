// If a loop ought to be working and is not, then status, report, doctor, the dashboard and an alert all say so.
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { request } from '../../src/alerts/http.js';
import { statusLines } from '../../src/cli/status-lines.js';
import { DAY, HOUR, MINUTE } from '../../src/core/base/time.js';
import { examine } from '../../src/doctor/doctor.js';
import { readTickOwner } from '../../src/loop/tick-owner.js';
import { createGuardian } from '../../src/process/guardian.js';
import { announce } from '../../src/tick/announce.js';
import { drive } from '../../src/tick/drive.js';
import { fleetLoopStatus } from '../../src/views/fleet-status.js';
import { loopRow } from '../../src/views/loop-rows.js';
import { buildReport } from '../../src/views/report/report.js';
import { directLoop } from '../support/direct.js';
import { sandbox, until } from '../support/sandbox.js';
import { gateNamed, reports } from '../support/ticks.js';
import { movableClock, receiver } from './support.js';

const FAILS_UNTIL_MENDED = 'test -e "$OUTSIDE/mended" || { echo no network >&2; exit 1; }';
const IN_WORKTREE = { command: 'true', workspace: 'worktree' };
const YEAR = 365 * DAY;

async function watched(config: Record<string, unknown>, { fleet = {}, files = {} } = {}) {
  const [hook, box] = [await receiver(), sandbox({ git: config.workspace === 'worktree', files })];
  const x = await directLoop(box, config);
  await box.fleet({ alerts: [{ webhook: hook.url }], ...fleet });
  const { project } = x.loop;
  const guardian = createGuardian(box.host);
  const needs = async () => (await buildReport(project)).needs_you.filter(({ kind }) => kind !== 'undriven');
  const heard = async () => (await announce(x.loop, guardian), hook.heard());
  return {
    ...x,
    box,
    hook,
    needs,
    heard,
    mend: () => writeFileSync(join(box.base, 'mended'), ''),
    /** Expects each of the five to name `cause`. `alert` is the only one so far, and starts with its kind. */
    async allSay(alert: string, cause: string) {
      const [kind] = alert.split(' ');
      const saysWhy = expect.stringContaining(cause);
      expect([hook.heard(), hook.bodies()[0]?.detail]).toEqual([[`start ${alert}`], saysWhy]);
      const status = await fleetLoopStatus(project, 'x');
      expect(JSON.stringify(statusLines(status)[0])).toEqual(saysWhy);
      expect(loopRow(status)).toMatchObject({ standing: kind, note: saysWhy });
      expect(await needs()).toContainEqual(expect.objectContaining({ kind, loop: 'x', detail: saysWhy }));
      const faults: string[] = [];
      for await (const { findings } of examine(box.host, guardian, project, [x.loop]))
        faults.push(...findings.filter(({ verdict }) => verdict !== 'pass').map(({ reason }) => reason));
      expect(faults).toContainEqual(saysWhy);
    },
    async allClear(alert: string) {
      expect(await heard()).toEqual([`start ${alert}`, `end ${alert}`]);
      expect(await needs()).toEqual([]);
      expect(await fleetLoopStatus(project, 'x')).toMatchObject({ troubles: [], waiting: null });
    },
  };
}

describe('a setup that fails', () => {
  test.each(['worktree', 'in-place'])('is `failing` until it works, whatever `gate` sees (%s)', async (workspace) => {
    const x = await watched({ command: 'true', workspace, setup: FAILS_UNTIL_MENDED });
    expect(await x.ticks(2)).toEqual(['refused', 'refused']);
    await x.gate();
    await x.allSay('failing setup', 'no network');
    x.mend();
    expect(await x.ticks(1)).toEqual(['ok']);
    await x.allClear('failing setup');
  });

  test.each(['worktree', 'in-place'])('is alerted under `run`, which tries it first (%s)', async (workspace) => {
    const x = await watched({ command: 'true', workspace, setup: 'exit 1', checks: [{ run: 'made-by-setup' }] });
    const run = x.box.start('run', 'x');
    await until('the alert is heard', () => x.hook.heard().length > 0);
    run.child.kill('SIGTERM');
    await run.ended;
    expect([x.hook.heard(), await x.needs()]).toMatchObject([['start failing setup'], [{ kind: 'failing' }]]);
  });

  test("in one lane is not ended by another lane's tick", async () => {
    const setup = `test "$LOOPCTL_LANE" = 1 || ${FAILS_UNTIL_MENDED}`;
    const command = 'until [ -e "$OUTSIDE/go" ]; do sleep 0.02; done';
    const files = { 'TODO.md': '- [ ] one\n- [ ] two\n' };
    const x = await watched({ ...IN_WORKTREE, command, setup, tasks: 'TODO.md', lanes: 2 }, { files });
    const first = x.tick();
    await until('the first lane works', () => x.state().iterations === 1);
    expect(await x.tick()).toMatchObject({ lane: 2, outcome: 'refused' });
    x.box.write('../go', '');
    expect([(await first).outcome, x.hook.heard()]).toEqual(['ok', ['start failing setup']]);
    expect(x.state().openIncidents).toMatchObject([{ kind: 'failing', lane: 2 }]);
  });
});

describe('a nightly job', () => {
  test('that fails has one alert the first night, and one when it next succeeds', async () => {
    const pass = movableClock();
    const x = await watched({ command: FAILS_UNTIL_MENDED, schedule: '0 3 * * *' });
    const night = async () => (pass(DAY), (await x.tick(true)).outcome);
    expect(await night()).toBe('failed');
    await x.allSay('failing round', 'tick 1, failed');
    expect(await night()).toBe('failed');
    x.mend();
    expect(await night()).toBe('ok');
    await x.allClear('failing round');
  });

  test('that fails under a plain `tick` is alerted only if its round was owed', async () => {
    const pass = movableClock();
    const x = await watched({ command: 'false', schedule: '0 3 29 2 *' });
    expect([await x.ticks(1), x.hook.heard()]).toEqual([['failed'], []]);
    pass(5 * YEAR);
    expect([await x.ticks(1), x.hook.heard()]).toEqual([['failed'], ['start failing round']]);
  });

  test('that mends a failure within its round alerts nobody, and nor does a loop with no timed schedule', async () => {
    const command = 'test -e "$OUTSIDE/$LOOPCTL_TICK" && exit 1; true';
    for (const more of [{ schedule: 'every 1h', limits: { ticks_per_round: 2 } }, { schedule: 'continuous' }]) {
      const x = await watched({ command, ...more });
      x.box.write('../1', '');
      expect([(await x.tick(true)).outcome, (await x.tick(true)).outcome]).toEqual(['failed', 'ok']);
      expect(x.hook.heard()).toEqual([]);
    }
  });

  test('that misses its round for an edit to loop.yaml alerts that night', async () => {
    const pass = movableClock();
    const x = await watched({ command: 'true', schedule: '0 3 * * *' });
    await x.tick();
    x.configure({ command: 'echo', schedule: '0 3 * * *' });
    pass(DAY);
    await x.tick(true);
    expect([x.hook.heard(), await x.needs()]).toMatchObject([['start held config'], [{ kind: 'unapproved' }]]);
    await x.approve();
    await x.allClear('held config');
  });
});

describe('a hold that only a person can end', () => {
  test('is alerted once it has lasted, and ends with its cause', async () => {
    const pass = movableClock();
    const x = await watched(IN_WORKTREE);
    await x.tick();
    x.box.git('switch', '-q', 'loop/x');
    await x.tick();
    expect([x.hook.heard(), await x.needs()]).toMatchObject([[], [{ kind: 'held' }]]);
    pass(11 * MINUTE);
    await x.ticks(2);
    await x.allSay('held workspace', 'loop/x is checked out');
    x.box.git('switch', '-q', 'main');
    await x.tick();
    await x.allClear('held workspace');
  });

  test('is a list with only blocked tasks left, but not one that is finished', async () => {
    const pass = movableClock();
    for (const [signal, alerts] of [
      ['LOOPCTL_BLOCKED: which one?', ['start held tasks']],
      ['LOOPCTL_DONE', []],
    ] as const) {
      const x = await watched({ command: ['echo', signal], tasks: 'TODO.md' }, { files: { 'TODO.md': '- [ ] one\n' } });
      await x.ticks(2);
      pass(HOUR);
      await x.tick();
      expect(x.hook.heard()).toEqual(alerts);
    }
  });

  test('is, after 30 hours, a wait for an earlier task that no loop takes', async () => {
    const pass = movableClock();
    const x = await watched({ command: 'true', tasks: 'queue', role: 'grow' });
    await x.box.must('task', 'add', 'Fix', '--id', 'fix', '--severity', 'sev3');
    await x.box.must('task', 'add', 'Grow', '--after', 'fix');
    for (const [ms, alerts] of [
      [0, []],
      [29 * HOUR, []],
      [2 * HOUR, ['start held tasks']],
    ] as const) {
      pass(ms);
      await x.tick();
      expect(x.hook.heard()).toEqual(alerts);
    }
  });

  test("is not a gate of the user's own that happens to be called `clock`", async () => {
    const x = await watched({ command: 'true', gates: [{ name: 'clock', run: 'false' }] });
    await x.tick();
    const { waiting } = (await fleetLoopStatus(x.loop.project, 'x')) as { waiting: object };
    expect([waiting, x.hook.heard()]).toMatchObject([{ gate: 'clock', needs_person: false }, []]);
  });
});

describe('a clock that is a year ahead for one tick', () => {
  const command = reports({ cost_usd: 1 });

  async function oneTickAhead(x: Awaited<ReturnType<typeof watched>>, pass: (ms: number) => void, ifDue = false) {
    expect((await x.tick(ifDue)).outcome).toBe('ok');
    pass(YEAR);
    expect((await x.tick(ifDue)).outcome).toBe('ok');
    pass(-YEAR);
  }

  test.each([
    ['its last round', { schedule: 'every 1h' }],
    ['its last tick', { limits: { hourly_ticks: 3 } }],
  ])('is named for %s, and approve ends it', async (what, config) => {
    const pass = movableClock();
    const x = await watched({ command, ...config });
    const ifDue = 'schedule' in config;
    await oneTickAhead(x, pass, ifDue);
    expect((await x.tick(ifDue)).outcome).toBe('refused');
    await x.allSay('held clock', `the clock was ahead, or is behind now: ${what}`);
    await x.approve();
    pass(HOUR);
    expect((await x.tick(ifDue)).outcome).toBe('ok');
    await x.allClear('held clock');
  });

  test("leaves the loop's spend counted, from before and from then, for one day", async () => {
    const pass = movableClock();
    const x = await watched({ command, limits: { daily_cost: 3 } });
    await oneTickAhead(x, pass);
    expect(gateNamed(await x.tick(), 'clock')?.verdict).toBe('fail');
    await x.approve();
    expect(await x.ticks(1)).toEqual(['ok']);
    expect(gateNamed(await x.tick(), 'rate')?.reason).toContain('$3.00 of $3.00');
    pass(DAY + MINUTE);
    expect([await x.ticks(1), x.state().spent.cost.total]).toEqual([['ok'], 4]);
  });

  test("leaves the fleet's spend counted too", async () => {
    const pass = movableClock();
    const x = await watched({ command, limits: { cost_per_tick: 1 } }, { fleet: { caps: { max_daily_cost: 2 } } });
    await oneTickAhead(x, pass);
    expect((await x.tick()).reason).toContain("the fleet's spend is dated");
    expect(await x.needs()).toMatchObject([{ kind: 'held' }]);
    await x.approve();
    expect((await x.tick()).reason).toContain('$2.00 spent in 24 hours');
    pass(DAY + MINUTE);
    expect(await x.ticks(1)).toEqual(['ok']);
  });
});

describe('a tick that cannot even start', () => {
  test('for a fault that no gate sees is `blind` until one does start', async () => {
    const x = await watched({ command: 'true' });
    const obstacle = join(x.loop.store, 'tick.lock');
    rmSync(obstacle, { force: true });
    mkdirSync(obstacle);
    for (let tries = 0; tries < 2; tries++) await expect(x.tick()).rejects.toThrow('tick.lock');
    await x.allSay('blind tick', 'tick.lock');
    rmSync(obstacle, { recursive: true });
    await x.tick();
    await x.allClear('blind tick');
  });

  test('for a workspace that cannot be made ready has one alert, though `gate` passes in between', async () => {
    const x = await watched(
      { ...IN_WORKTREE, copy: ['secrets'] },
      { files: { '.gitignore': 'secrets\n', secrets: '' } },
    );
    rmSync(x.box.path('secrets'));
    for (const step of [x.tick, x.gate, x.tick]) await step();
    await x.allSay('blind tick', 'which is not there');
    x.box.write('secrets', '');
    await x.tick();
    await x.allClear('blind tick');
  });

  test('for a journal that cannot be read is alerted without it, once it gets through', async () => {
    const x = await watched({ command: 'true' });
    rmSync(x.loop.journal);
    mkdirSync(x.loop.journal);
    for (const status of [500, 200, 200]) {
      x.hook.answerWith(status);
      await expect(x.tick()).rejects.toThrow();
    }
    expect([x.hook.heard(), await x.needs()]).toMatchObject([
      ['start blind tick'],
      expect.arrayContaining([expect.objectContaining({ kind: 'unavailable' })]),
    ]);
  });
});

describe('a damaged side file', () => {
  const DAMAGE = ['\0\0 garbage\n', 'null\n', '[7]\n', '{"marker":7}\n'];

  test('is rebuilt if it is tick.owner, and its marker kills nothing unless it is one that a tick is given', async () => {
    const x = await watched({ command: 'true' });
    const tooWide = JSON.stringify({ root: x.box.root, marker: { low: 5, high: 9 } });
    for (const text of [...DAMAGE, `${tooWide}\n`]) {
      writeFileSync(join(x.loop.store, 'tick.owner'), text);
      expect(readTickOwner(x.loop)).toBeNull();
      expect(await x.ticks(1)).toEqual(['ok']);
    }
  });

  test('is rebuilt, or is named with its cure by an incident, whichever file it is', async () => {
    const config = { ...IN_WORKTREE, command: 'date +%N > work', setup: 'touch made', limits: { iterations: 'none' } };
    const x = await watched(config);
    await x.tick();
    const files = {
      [join(x.loop.store, 'submodules.json')]: 'rebuilt',
      [join(x.loop.store, 'stash.json')]: 'rebuilt',
      [join(x.loop.store, 'worktree-made.json')]: 'named',
      [join(x.sh('git rev-parse --absolute-git-dir').trim(), 'loopctl-owner.json')]: 'named',
    };
    for (const [index, [file, fate]] of Object.entries(files).entries()) {
      const whole = fate === 'named' ? readFileSync(file) : null;
      writeFileSync(file, DAMAGE[index]!);
      if (whole !== null) {
        const { code, stdout } = await x.box.run('tick', 'x', '--json');
        expect([code, stdout]).toEqual([3, expect.stringContaining(`${file} is damaged. Delete it`)]);
        expect(x.hook.bodies().at(-1)).toMatchObject({ event: 'start', detail: expect.stringContaining(file) });
        writeFileSync(file, whole);
      }
      expect([await x.ticks(1), x.state().openIncidents]).toEqual([['ok'], []]);
    }
  });
});

test("a check that is blind in one lane gets no all-clear from another lane's pass", async () => {
  const checks = [{ name: 'tests', run: 'test $LOOPCTL_LANE = 1 || test -e "$OUTSIDE/mended" || exit 127' }];
  const waits = 'touch "$OUTSIDE/began"; until test -e "$OUTSIDE/go"; do sleep 0.05; done';
  const command = `test $LOOPCTL_LANE = 2 || { ${waits}; }; touch $LOOPCTL_TASK; echo LOOPCTL_DONE`;
  const files = { 'TODO.md': '- [ ] one\n- [ ] two\n' };
  const x = await watched({ ...IN_WORKTREE, command, checks, tasks: 'TODO.md', lanes: 2 }, { files });
  const first = x.tick();
  await until('the first lane is at work', () => existsSync(join(x.box.base, 'began')));
  expect(await x.ticks(1)).toEqual(['unchecked']);
  writeFileSync(join(x.box.base, 'go'), '');
  expect([(await first).outcome, await x.heard()]).toEqual(['ok', ['start blind tests']]);
  x.mend();
  await x.tick();
  expect(await x.heard()).toEqual(['start blind tests', 'end blind tests']);
});

describe('a heartbeat', () => {
  test('goes on under run while a tick takes long', async () => {
    const service = await receiver();
    const command = `touch "$OUTSIDE/began"; until test -e "$OUTSIDE/mended"; do sleep 0.05; done`;
    const x = await watched({ command, limits: { iterations: 1 } }, { fleet: { heartbeat: service.url } });
    vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
    onTestFinished(() => void vi.useRealTimers());
    const { signal } = new AbortController();
    const how = { until: null, finish: signal, interrupt: signal, onProgress() {}, onResult() {} };
    const driving = drive(x.loop, x.state(), { ...how, guardian: createGuardian(x.box.host) });
    await until('the tick has begun', () => existsSync(join(x.box.base, 'began')));
    vi.advanceTimersByTime(MINUTE);
    await until('it is pinged', () => service.requests.length > 0);
    x.mend();
    expect(await driving).toMatchObject({ is: 'status' });
  });

  test('whose service does not know it has failed, though the answer is HTTP 200', async () => {
    const service = await receiver();
    const x = await watched({ command: 'true' }, { fleet: { heartbeat: `${service.url}/secret-id` } });
    service.answerWith(200, {}, 'OK (not found)');
    await x.tick();
    const reason = expect.stringContaining('does not know that address');
    expect(await x.needs()).toMatchObject([{ kind: 'alert_undelivered', detail: reason }]);
    expect([await x.box.must('status'), (await x.box.run('doctor')).stdout]).toEqual([reason, reason]);
    const tried = await x.box.json('alert', 'test');
    expect(tried).toMatchObject({ code: 1, receivers: [{ verdict: 'pass' }, { verdict: 'fail', reason }] });
    service.answerWith(200, {}, 'OK');
    await x.box.must('alert', 'test');
    expect(await x.needs()).toEqual([]);
  });

  test('that is rate limited was dropped, and one whose answer never ends was not', async () => {
    const service = await receiver();
    service.answerWith(200, {}, 'OK (rate limited)');
    expect(await request(new URL(service.url), null, MINUTE)).toMatchObject({ is: 'failed', status: 429 });
    service.answer = (response) => response.writeHead(200).write('O');
    expect(await request(new URL(service.url), null, MINUTE)).toEqual({ is: 'delivered' });
  });
});
