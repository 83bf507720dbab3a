import { cpSync, existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { connect, createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { approveFleet } from '../../../src/control/fleet-approve.js';
import { forgetMachine } from '../../../src/control/fleet-forget.js';
import { freeze, thaw } from '../../../src/control/freeze.js';
import { rejectTask } from '../../../src/control/reject.js';
import { removeLoop } from '../../../src/control/remove.js';
import { steerRemote } from '../../../src/control/steer-remote.js';
import { moveTask } from '../../../src/control/task.js';
import { wholeOf } from '../../../src/core/fleet/fleet.js';
import { insist } from '../../../src/core/base/problem.js';
import { withFleet } from '../../../src/fleet/connection.js';
import { refreshQueue } from '../../../src/fleet/refresh.js';
import { loopAt } from '../../../src/loop/loop.js';
import { readFreeze } from '../../../src/project/freeze.js';
import { projectAt } from '../../../src/project/project.js';
import { wakeFile } from '../../../src/project/registry.js';
import { fleetLoopStatus, fleetStatus } from '../../../src/views/fleet-status.js';
import { listIncidents } from '../../support/incidents.js';
import { fleetPlan } from '../../../src/views/plan.js';
import { buildReport } from '../../../src/views/report/report.js';
import { until } from '../../support/sandbox.js';
import { barrier, gateNamed, outside, reports, runs, TRACE } from '../../support/ticks.js';
import { PASSWORD } from './server.js';
import { FINISH, machine, noPostgres, SHARED, suiteServer, type Machine } from './team.js';

describe.skipIf(noPostgres)('a fleet on two machines', () => {
  const server = suiteServer();
  let common: ReturnType<typeof server.database> | undefined;
  let fleets = 0;

  /** Every test has a fleet of its own, in one database. */
  async function team({ join = true, ...more }: { join?: boolean } & Record<string, unknown> = {}) {
    const database = await (common ??= server.database());
    const config = { ...SHARED, id: `team-${++fleets}`, ...more };
    const [one, two] = ['one', 'two'].map((name) => machine(name, database.url));
    if (join) for (const each of [one, two]) await each.approveFleet(config);
    return { one, two, config, database };
  }
  const whole = async ({ project }: Machine) =>
    wholeOf(insist(await withFleet(project, ({ store }) => store.read())).fleet);
  const states = async (of: Machine) =>
    Object.fromEntries((await of.tasks()).map(({ title, state }) => [title, state]));
  const NOWHERE = `postgres://team@/none?host=/nonexistent`;

  describe('joining', () => {
    test('approve writes an id beside a store once', async () => {
      const { one } = await team({ join: false });
      const text = 'store: "${FLEET_URL}" # ours\n';
      one.box.write('.loops/fleet.yaml', text);
      const { config, joined } = await approveFleet(one.project);
      expect([config.id, joined]).toEqual([
        expect.stringMatching(/^[0-9a-f]{8}$/),
        { machine: 'one', founded: true, heldTo: {} },
      ]);
      expect(one.box.read('.loops/fleet.yaml').replace(/^id: .*\n/m, '')).toBe(text);
      expect(await approveFleet(one.project)).toMatchObject({
        accepts: [],
        config,
        joined: { machine: 'one', founded: false },
      });
    });

    test('a store that cannot be reached approves nothing, and leaves the queue where it is', async () => {
      const one = machine('one', NOWHERE);
      await one.addTask('Kept');
      await expect(one.approveFleet()).rejects.toThrow(/not approved: the shared store/);
      expect(await states(one)).toEqual({ Kept: 'todo' });
    });

    test('a copy of a clone holds until it joins, and then has a name of its own', async () => {
      const { one } = await team();
      cpSync(one.box.root, join(one.box.base, 'copy'), { recursive: true });
      const copy = projectAt(one.box.host, join(one.box.base, 'copy'));
      expect((await fleetStatus(copy)).unavailable).toContain('has not joined its fleet');
      expect((await approveFleet(copy)).joined?.machine).toMatch(/^one-[0-9a-f]{4}$/);
    });

    test('a clone with an old fleet.yaml can neither run under looser caps nor loosen them', async () => {
      const { one, two, config } = await team({ join: false });
      const capped = (max_concurrency: number) => ({ ...config, caps: { max_concurrency } });
      await one.approveFleet(capped(1));
      expect((await two.approveFleet(capped(5))).joined?.heldTo).toEqual({ max_concurrency: 1 });
      expect((await two.approveFleet(capped(6))).joined?.heldTo).toEqual({ max_concurrency: 1 });
      const wait = barrier(one.box);
      await one.addLoop('work', { command: wait.line });
      await two.addLoop('work', { command: 'true' });
      const tick = one.tick('work');
      await wait.reached();
      expect((await two.tick('work')).reason).toContain('1 slot, taken by work@one');
      expect((await fleetPlan(two.project, two.guardian)).caps).toMatchObject({ max_concurrency: 1 });

      await one.approveFleet(capped(2));
      expect((await two.tick('work')).outcome).toBe('ok');
      expect((await two.approveFleet(capped(6), { loosen: true })).joined?.heldTo).toEqual({});
      expect((await one.approveFleet(capped(2))).joined?.heldTo).toEqual({});
      expect((await fleetPlan(two.project, two.guardian)).caps).toMatchObject({ max_concurrency: 6 });
      wait.open();
      await tick;
    });
  });

  describe('moving the queue', () => {
    test('from files to PostgreSQL, back and there again loses nothing, and counts no spend twice', async () => {
      const { one, config } = await team({ join: false });
      one.box.write('TODO.md', '- [ ] Listed\n  with a body\n- [ ] Deleted later\n');
      await one.addLoop('fix', { command: `${reports({ cost_usd: 2 })}; ${FINISH}`, tasks: 'queue' });
      await one.addLoop('docs', { command: 'true', tasks: 'TODO.md' });
      await one.addTask('First', { id: 'first', severity: 'sev2' });
      await one.addTask('Second \u0000', { after: ['first'], scope: ['src/**'], body: 'é 🙂' });
      for (const loop of ['fix', 'docs']) await one.tick(loop);
      const kept = async () => {
        const { tasks, members, head } = await whole(one);
        return [new Set(tasks), new Set(members), head?.spent, head?.fence];
      };
      const before = await kept();
      for (const next of [config, {}, config]) {
        expect((await one.approveFleet(next)).carried).toEqual({ tasks: 4, renamed: {} });
        expect(await kept()).toEqual(before);
      }
      await one.approveFleet({});
      await one.tick('fix');
      one.box.write('TODO.md', '- [ ] Listed\n  with a body\n');
      await one.approveFleet(config);
      expect(await states(one)).toEqual({
        First: 'done',
        'Second \u0000': 'done',
        Listed: 'doing',
        'Deleted later': 'dropped',
      });
      expect((await fleetPlan(one.project, one.guardian)).daily?.cost_usd.spent).toBe(4);
      expect((await one.tick('docs')).state.last?.task?.title).toBe('Listed');
    });

    test('two queues that meet keep both tasks of one id, and one task for one item', async () => {
      const { one, two, config } = await team({ join: false });
      for (const each of [one, two]) {
        await each.addTask(`Of ${each.name}`);
        await each.addTask(`After ${each.name}`, { after: ['t1'] });
        each.box.write('TODO.md', '- [ ] Listed\n');
        await each.addLoop('docs', { command: each === two ? FINISH : 'true', tasks: 'TODO.md' });
      }
      await two.tick('docs');
      await moveTask(one.project, 't1', 'blocked', null);
      await one.approveFleet(config);
      expect((await two.approveFleet(config)).carried?.renamed).toEqual({ t1: 't1-two', t2: 't2-two' });
      expect(await states(one)).toEqual({
        Listed: 'done',
        'Of one': 'blocked',
        'After one': 'todo',
        'Of two': 'todo',
        'After two': 'todo',
      });
      expect((await one.tasks()).find(({ id }) => id === 't2-two')?.after).toEqual(['t1-two']);
    });

    test('away from a store that is lost takes --leave-queue', async () => {
      const { one } = await team();
      one.box.env.FLEET_URL = NOWHERE;
      await expect(one.approveFleet({})).rejects.toThrow('--leave-queue');
      expect(await one.approveFleet({}, { leaveQueue: true })).toMatchObject({
        carried: null,
        config: { store: null },
      });
    });
  });

  test('clones whose task files differ act only on what changed in their own', async () => {
    const { one, two } = await team();
    const read = async (each: Machine, text: string) => {
      each.box.write('TODO.md', text);
      await each.tick('docs');
    };
    for (const each of [one, two])
      await each.addLoop('docs', { command: 'true', tasks: 'TODO.md', gates: [{ name: 'never', run: 'false' }] });
    const old = '- [ ] Kept\n  old words\n- [ ] Deleted\n- [ ] Ticked\n';
    await read(one, old);
    await read(one, '- [ ] Kept\n  new words\n- [x] Ticked\n- [ ] New\n');
    const expected = { Kept: 'todo', Deleted: 'dropped', Ticked: 'done', New: 'todo' };
    await read(two, old);
    expect(await states(one)).toEqual(expected);
    await read(two, `${old}- [ ] Its own\n`);
    expect(await states(one)).toEqual({ ...expected, 'Its own': 'todo' });
    expect((await whole(two)).tasks?.find(({ title }) => title === 'Kept')?.body).toContain('new words');
    await read(two, old);
    expect(await states(one)).toEqual({ ...expected, 'Its own': 'dropped' });
  });

  test('deleting one of two items with one title leaves the other’s task, once, whatever a lagging clone reads', async () => {
    const { one, two } = await team();
    const read = async ({ box, project }: Machine, text: string) => {
      box.write('TODO.md', text);
      insist(await withFleet(project, (connection) => refreshQueue(connection, 'files')));
      const { tasks = [] } = await whole(one);
      return tasks.filter(({ title }) => title === 'Test').map(({ id, body, state }) => [id, body.trim(), state]);
    };
    for (const each of [one, two]) await each.addLoop('docs', { command: 'true', tasks: 'TODO.md' });
    const [api, ui] = ['- [ ] Test\n  api\n', '- [ ] Test\n  ui\n'];
    await read(one, api + ui);
    const [[first], [second]] = await read(two, api + ui);
    const expected = [
      [first, 'api', 'dropped'],
      [second, 'ui', 'todo'],
    ];
    expect(await read(one, ui)).toEqual(expected);
    expect(await read(two, `${api}${ui}- [ ] Its own\n`)).toEqual(expected);
    expect(await read(two, ui)).toEqual(expected);
  });

  test('what a tick ticks off in its own clone closes nothing, whatever the other clone reads', async () => {
    const { one, two } = await team();
    for (const each of [one, two]) each.box.write('TODO.md', '- [ ] First\n- [ ] Second\n');
    await one.addLoop('docs', {
      command: String.raw`printf -- '- [x] First\n- [x] Second\n' > TODO.md`,
      tasks: 'TODO.md',
    });
    await two.addLoop('docs', { command: 'true', tasks: 'TODO.md', gates: [{ name: 'never', run: 'false' }] });
    await one.tick('docs');
    await two.tick('docs');
    expect(await states(one)).toEqual({ First: 'done', Second: 'todo' });
  });

  test('status, report and incidents show the other machine’s loops, and a store that cannot be read is not none', async () => {
    const { one, two } = await team({ caps: { max_daily_cost: 3 } });
    await two.addLoop('work', {
      command: `${reports({ cost_usd: 3 })}; ${FINISH}`,
      tasks: 'queue',
      limits: { iterations: 1 },
    });
    await one.addLoop('work', { command: 'true' });
    const { id } = await one.addTask('Shared');
    await two.tick('work');
    await two.tick('work');
    expect((await one.tick('work')).reason).toContain('$3.00 spent in 24 hours');
    const [own, other] = (await fleetStatus(one.project)).loops;
    expect([own.name, own.machine]).toEqual(['work', undefined]);
    expect(other).toMatchObject({
      name: 'work@two',
      machine: 'two',
      status: 'halted',
      halt_reason: 'iterations',
      spent: { cost_usd: 3 },
      heard_at: expect.stringMatching(/Z$/),
      next: 'loopctl approve work  # on two',
    });
    const report = await buildReport(one.project);
    expect(report).toMatchObject({ complete: true, totals: { ticks: 1, tasks_done: 1, spent: { cost_usd: 3 } } });
    expect(report.needs_you).toMatchObject([
      { kind: 'halted', loop: 'work@two', command: 'loopctl approve work  # on two' },
    ]);
    expect(insist(await listIncidents(one.project, { loop: 'work@two' }))).toMatchObject([{ kind: 'halted' }]);
    await expect(fleetLoopStatus(one.project, 'nope@two')).rejects.toThrow('The other machines have: work@two');
    await rejectTask(two.project, id, { reason: 'No', drop: true });
    expect((await buildReport(one.project)).totals).toMatchObject({ ticks: 1, tasks_done: 0 });

    one.box.env.FLEET_URL = NOWHERE;
    expect(await one.box.json('status')).toMatchObject({
      code: 3,
      loops: [{ name: 'work' }],
      unavailable: [{ machines: true }],
    });
    expect(await one.box.json('fleet', 'repair')).toMatchObject({ code: 2 });
    expect([(await buildReport(one.project)).complete, (await listIncidents(one.project, {})).known]).toEqual([
      false,
      false,
    ]);
  });

  test('pause, resume and halt reach another machine’s loop, also in mid-tick', async () => {
    const { one, two } = await team();
    const wait = barrier(two.box);
    await two.addLoop('work', { command: `${TRACE}; ${wait.line}` });
    await until('it is heard from', async () => (await fleetStatus(one.project)).loops.length);
    const sent = await one.box.json('pause', 'work@two', '--reason', 'release day');
    expect(sent).toMatchObject({ code: 0, delivered: false, status: 'running' });
    expect([(await two.tick('work')).reason, runs(two.box)]).toEqual(['paused: release day (from one)', []]);

    const resumed = steerRemote(one.project, 'work@two', 'resume', {});
    const tick = until('it ticks', async () => ((result) => result.iteration && result)(await two.tick('work')));
    await Promise.all([resumed, wait.reached()]);
    await until('it is heard to tick', async () => (await fleetLoopStatus(one.project, 'work@two')).ticking);
    await steerRemote(one.project, 'work@two', 'halt', { now: true });
    expect(await tick).toMatchObject({ outcome: 'interrupted', state: { status: { is: 'halted', reason: 'manual' } } });
    await expect(steerRemote(one.project, 'work@two', 'resume', {})).rejects.toThrow('loopctl approve work  # on two');
  });

  test('a thaw clears every mirror, but not a freeze that a machine could only write for itself', async () => {
    const { one, two, database } = await team();
    for (const each of [one, two]) await each.addLoop('work', { command: 'true' });
    await freeze(one.box.host, one.project, 'shared');
    expect(gateNamed(await two.tick('work'), 'freeze')?.verdict).toBe('fail');
    await thaw(two.box.host, two.project);
    expect((await one.tick('work')).outcome).toBe('ok');

    two.box.env.FLEET_URL = NOWHERE;
    await expect(freeze(two.box.host, two.project, 'alone')).rejects.toThrow('this machine is frozen, but the others');
    await expect(thaw(two.box.host, two.project)).rejects.toThrow('was not turned off');
    two.box.env.FLEET_URL = database.url;
    await thaw(one.box.host, one.project);
    expect((await two.tick('work')).reason).toContain('the kill switch is on: alone');
    expect(await fleetLoopStatus(one.project, 'work@two')).toMatchObject({ next: 'loopctl thaw  # on two' });
    await thaw(two.box.host, two.project);
    expect(readFreeze(two.project)).toEqual({ known: true, value: null });
  });

  test('a nudge from another machine wakes this one’s drivers', async () => {
    const { one, two } = await team();
    await two.addLoop('work');
    await two.tick('work');
    rmSync(wakeFile(two.project), { force: true });
    await one.addTask('News');
    expect(await until('it is woken', () => existsSync(wakeFile(two.project)))).toBe(true);
  });

  test('work that is pending between ticks keeps its task past the lease', async () => {
    const { one, config, database } = await team();
    const two = machine('git', database.url, { git: true });
    await two.approveFleet({ ...config, lease_ttl_minutes: 0.01 });
    await two.addLoop('work', {
      command: 'echo half > file',
      tasks: 'queue',
      workspace: 'worktree',
      checks: [{ name: 'no', run: 'false' }],
    });
    await one.addLoop('work');
    await one.addTask('Half done');
    expect((await two.tick('work')).outcome).toBe('rejected');
    await until(
      'it has been silent for a lease',
      async () => (await fleetLoopStatus(one.project, 'work@git')).silent_ms! > 1000,
    );
    expect((await one.tick('work')).reason).toContain('1 being worked on');
  });

  test('a tick that is out of touch for half its lease is interrupted', async () => {
    const database = await server.database();
    const one = machine('one', database.url);
    const wait = barrier(one.box);
    await one.addLoop('work', { command: wait.line });
    await one.approveFleet({ ...SHARED, lease_ttl_minutes: 0.02 });
    const tick = one.tick('work');
    await wait.reached();
    await server.query('postgres', `ALTER DATABASE ${database.name} ALLOW_CONNECTIONS false`);
    await server.query(
      'postgres',
      `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '${database.name}'`,
    );
    expect((await tick).state.lanes[0].open?.worked?.end).toEqual({
      is: 'interrupted',
      why: expect.stringContaining('its lease could not be renewed'),
    });
  });

  test('a tick that is interrupted because its task was taken parks its work at once', async () => {
    const { one, config, database } = await team();
    const two = machine('git', database.url, { git: true });
    const wait = barrier(two.box);
    await two.approveFleet({ ...config, lease_ttl_minutes: 0.1 });
    await two.addLoop('work', { command: `echo half > file; ${wait.line}`, tasks: 'queue', workspace: 'worktree' });
    const { id } = await one.addTask('Taken');
    const tick = two.tick('work');
    await wait.reached();
    await moveTask(one.project, id, 'dropped', null);
    expect((await tick).state.last).toMatchObject({ outcome: 'interrupted', task: { became: 'lost' } });
    expect((await one.tasks())[0].parked_refs.map((ref) => two.box.git('show', `${ref}:file`))).toEqual(['half']);
  });

  test('unknown spend is not free under a daily cap that only the fleet has, nor is a kill switch that cannot be read off', async () => {
    const { one, two, config } = await team();
    await one.approveFleet({ ...config, caps: { max_daily_cost: 5 } });
    await two.addLoop('work', { command: 'true' });
    expect((await two.tick('work')).state.status).toMatchObject({ is: 'halted', reason: 'cost' });
    two.box.env.FLEET_URL = NOWHERE;
    expect(gateNamed(await two.box.json('gate', 'work'), 'freeze')?.verdict).toBe('unknown');
  });

  test('the first tick after a thaw elsewhere starts, however slow the store is to answer', async () => {
    const database = await server.database();
    const [one, two] = ['one', 'two'].map((name) => machine(name, database.url));
    await one.addLoop('work', { command: 'true' });
    for (const each of [one, two]) await each.approveFleet();
    await freeze(one.box.host, one.project, 'for a while');
    await thaw(two.box.host, two.project);
    const holder = await server.connect(database.name);
    await holder.query('BEGIN; LOCK loopctl_switches');
    const tick = one.tick('work');
    await holder.query('SELECT pg_sleep(0.8); COMMIT');
    await holder.end();
    expect((await tick).outcome).toBe('ok');
  });

  test('a halted loop keeps its task past its lease, until its machine is forgotten; a removed loop is gone', async () => {
    const { one, two, config } = await team();
    await two.approveFleet({ ...config, lease_ttl_minutes: 0.01 });
    await two.addLoop('work', { command: 'true', tasks: 'queue', limits: { iterations: 1 } });
    await one.addLoop('work');
    const { id } = await one.addTask('Held');
    await two.tick('work');
    await until('its lease is over', async () => Date.parse((await one.tasks())[0].lease_until!) < Date.now() - 100);
    expect((await one.tick('work')).reason).toContain('1 being worked on');
    await expect(moveTask(one.project, id, 'todo', null)).rejects.toThrow('owned by work@two, which is halted');
    await expect(forgetMachine(one.project, 'tow')).rejects.toThrow('It has: one, two');
    expect(await forgetMachine(one.project, 'two')).toEqual({ machine: 'two', loops: ['work@two'], released: [id] });
    expect((await one.tick('work')).outcome).toBe('ok');
    expect((await fleetStatus(one.project)).loops).toHaveLength(1);
    expect((await buildReport(one.project)).totals?.ticks).toBe(2);

    await removeLoop(loopAt(one.project, 'work'));
    expect((await fleetStatus(two.project)).loops.map(({ name }) => name)).toEqual(['work']);
  });

  test('the slot of a driver that was killed is freed for the other machines by its own', async () => {
    const { one, two } = await team({ caps: { max_concurrency: 1 } });
    const wait = barrier(one.box);
    await one.addLoop('dies', { command: wait.line });
    for (const each of [one, two]) await each.addLoop('work', { command: 'true' });
    const driver = one.box.start('tick', 'dies');
    await wait.reached();
    driver.child.kill('SIGKILL');
    await driver.ended;
    expect((await two.tick('work')).reason).toContain('taken by dies@one');
    expect([(await one.tick('work')).outcome, (await two.tick('work')).outcome]).toEqual(['ok', 'ok']);
  });

  test.each([
    ['an admission', 'leaseUntil'],
    ['a settlement', '"done"'],
  ])('%s that was committed, and whose answer never came, does no harm', async (_, sign) => {
    const { one, config, database } = await team({ join: false, caps: { max_concurrency: 1, max_daily_cost: 9 } });
    let cuts = 0;
    const relay = createServer((client) => {
      const upstream = connect(server.port, '127.0.0.1');
      let doomed = false;
      client.on('data', (bytes) => {
        doomed ||= cuts === 0 && bytes.includes('COMMIT') && bytes.includes(sign) && ++cuts > 0;
        upstream.write(bytes);
      });
      upstream.on('data', (bytes) => (doomed ? client.destroy() : client.write(bytes)));
      for (const [end, other] of [
        [client, upstream],
        [upstream, client],
      ])
        end.on('error', () => {}).on('close', () => other.destroy());
    }).listen(0, '127.0.0.1');
    onTestFinished(() => void relay.close());
    const { port } = (await until('the relay listens', () => relay.address())) as AddressInfo;
    one.box.env.FLEET_URL = database.url.replace(`:${server.port}/`, `:${port}/`);
    await one.addLoop('work', { command: `${TRACE}; ${reports({ cost_usd: 1 })}; ${FINISH}`, tasks: 'queue' });
    await one.approveFleet(config);
    await one.addTask('Once');

    expect((await one.tick('work')).reason).toContain('may have been made all the same');
    await one.tick('work');
    expect([cuts, runs(one.box), await states(one), one.state('work').lanes[0].open]).toEqual([
      1,
      ['1'],
      { Once: 'done' },
      null,
    ]);
    expect(await fleetPlan(one.project, one.guardian)).toMatchObject({
      running: [],
      daily: { cost_usd: { spent: 1, reserved: 0 } },
    });
  });

  test('the agent and the checks do not get the URL, and the password is in no output and no file', async () => {
    const { one, config, database } = await team({ join: false });
    const dump = (name: string) => `env > "$OUTSIDE/${name}"`;
    await one.addLoop('work', { command: dump('agent'), checks: [{ name: 'look', run: dump('check') }] });
    await one.approveFleet(config);
    expect((await one.tick('work')).outcome).toBe('ok');
    for (const name of ['agent', 'check'])
      expect(outside(one.box, name)).toMatch(/^(?![^]*(FLEET_URL|battery))[^]*LOOPCTL_LOOP=work/);

    const encoded = encodeURIComponent(PASSWORD);
    const broken = [
      database.url.replace('battery', 'battery2'),
      database.url.replace(encoded, PASSWORD),
      `${database.url}?battery`,
    ];
    for (const [index, url] of broken.entries()) {
      one.box.env.FLEET_URL = url;
      for (const command of index === 0 ? ['tick work', 'status', 'fleet approve', 'report'] : ['tick work']) {
        const { code, stdout, stderr } = await one.box.run(...command.split(' '));
        expect([command, code, stdout + stderr]).toEqual([command, 3, expect.not.stringMatching(/horse|battery/)]);
      }
    }
    const files = readdirSync(one.box.base, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    expect(
      files.filter(({ parentPath, name }) => readFileSync(join(parentPath, name), 'utf8').includes('battery')),
    ).toEqual([]);
  });

  test('`pg` is loaded only by a project with a store', async () => {
    const { one, config } = await team({ join: false });
    const note =
      "if (Object.keys(require.cache).some((path) => /node_modules.pg/.test(path))) console.error('pg was loaded')";
    one.box.write(join(one.box.base, 'spy.cjs'), `process.on('exit', () => { ${note}; });`);
    await one.addLoop('work');
    await one.addTask('Local');
    await one.approveFleet({ caps: { max_concurrency: 1 } });
    one.box.env.NODE_OPTIONS = `--require ${join(one.box.base, 'spy.cjs')}`;
    for (const command of ['fleet approve', 'tick work', 'status', 'report', 'task list', 'freeze', 'thaw'])
      expect([command, await one.box.run(...command.split(' '))]).toMatchObject([command, { code: 0, stderr: '' }]);
    await one.approveFleet(config);
    expect((await one.box.run('status')).stderr).toContain('pg was loaded');
  });
});
