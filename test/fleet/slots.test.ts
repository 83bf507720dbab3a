import { readFileSync, rmSync, mkdirSync } from 'node:fs';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { DAY, HOUR, MINUTE } from '../../src/core/base/time.js';
import { leave } from '../../src/core/fleet/admission.js';
import { queueLog } from '../../src/fleet/file-store.js';
import { leaveFleet } from '../../src/fleet/leave.js';
import { record } from '../../src/loop/update.js';
import { capped, FROM_QUEUE, FROM_TODO, stage, task, tasks } from './stage.js';

afterEach(() => vi.useRealTimers());
const later = (ms: number) => vi.setSystemTime(Date.now() + ms);

describe('the review cap', () => {
  async function fourOfFiveOpen() {
    const set = stage(capped({ maxConcurrency: 3, maxOpenPrs: 5 }, { openPrsCount: 'cat open' }), { open: '4' });
    await set.put(...tasks(12));
    return { ...set, a: await set.addLoop('a'), b: await set.addLoop('b') };
  }

  test('a running tick fills the headroom', async () => {
    const { a, b } = await fourOfFiveOpen();
    await Promise.all([a.readGates(), b.readGates()]);
    expect(await a.admit()).toMatchObject({ admitted: true });
    expect(await b.admit()).toMatchObject({
      gate: 'fleet',
      verdict: { reason: expect.stringContaining('1 slot, taken by a') },
    });
  });

  test("a tick that opens its pull request between another's count and admission does not break the cap", async () => {
    const { a, b, box } = await fourOfFiveOpen();
    expect((await b.readGates()).fleet.verdict).toBe('pass');
    await a.start();
    box.write('open', '5');
    await a.end({ fate: 'review' });
    const admission = await b.admit();
    expect(admission).toMatchObject({ admitted: false, verdict: { verdict: 'fail' } });
    expect(JSON.stringify(admission)).toContain('backpressure: 5 of 5');
  });

  test('nor does one that dies just after opening it', async () => {
    const { a, b, box } = await fourOfFiveOpen();
    await a.start();
    await b.readGates();
    box.write('open', '5');
    a.die();
    expect(await b.admit()).toMatchObject({ admitted: false });
  });

  test('a tick that ends in between without opening one costs only a recount', async () => {
    const { a, b } = await fourOfFiveOpen();
    await b.readGates();
    await a.start();
    await a.end();
    expect(await b.admit()).toMatchObject({ admitted: true });
  });

  test.each(['', 'many', '-1'])('a counter that prints "%s" makes the fleet blind', async (printed) => {
    const { a, box } = await fourOfFiveOpen();
    box.write('open', printed);
    expect(await a.start()).toMatch(/^fleet unknown: blind: could not count open pull requests: `cat open` printed/);
  });
});

describe('roles', () => {
  async function growersAndFixers(severity: 'sev1' | 'sev2' | 'sev3') {
    const set = stage(capped({ maxConcurrency: 3 }));
    await set.put(...tasks(5, {}, 'g'), ...tasks(5, { severity }, 'f'));
    const got = [];
    for (const [index, role] of (['fix', 'fix', 'fix', 'grow', 'grow', 'grow'] as const).entries()) {
      got.push(await (await set.addLoop(`${role}${index}`, { ...FROM_QUEUE, role })).start());
    }
    return got.filter((id) => !String(id).startsWith('fleet fail'));
  }

  test.each([
    ['sev1', ['f1', 'f2', 'f3']],
    ['sev2', ['f1', 'f2', 'g1']],
    ['sev3', ['f1', 'g1', 'g2']],
  ] as const)('with %s open, three eager fixers and three growers start on %j', async (severity, started) => {
    expect(await growersAndFixers(severity)).toEqual(started);
  });

  test('the last growth task gets a slot while the one before it is being worked on', async () => {
    const { put, addLoop } = stage();
    await put(...tasks(2));
    expect(await (await addLoop('a', { ...FROM_QUEUE, role: 'grow' })).start()).toBe('t1');
    expect(await (await addLoop('b', { ...FROM_QUEUE, role: 'grow' })).start()).toBe('t2');
  });

  test('a sev1 stops growers until it is done, blocked or not, but no loop without a role', async () => {
    const { put, addLoop } = stage();
    await put(task('fire', { severity: 'sev1', state: 'blocked' }), ...tasks(2));
    const grower = await addLoop('grower', { role: 'grow' });
    expect(await grower.start()).toBe('fleet fail: there is no grow slot (sev1: 1 sev1 open)');
    expect(await (await addLoop('any')).start()).toBe('t1');
    await put(task('fire', { severity: 'sev1', state: 'done' }));
    expect(await grower.start()).toBe(true);
  });

  test("a grower does not start while another loop's source, where a sev1 could be, cannot be read", async () => {
    const { put, addLoop } = stage();
    await put(...tasks(2));
    await addLoop('fixer', { ...FROM_TODO, role: 'fix' });
    const grower = await addLoop('grower', { ...FROM_QUEUE, role: 'grow' });
    expect(await grower.start()).toMatch(/^fleet unknown: stale: TODO.md is missing/);
    expect(await (await addLoop('any')).start()).toBe('t1');
  });
});

describe('waiting for a slot', () => {
  /** `a` has just ended a tick that `b`, and then `c`, had to wait for. */
  async function lineOfTwo() {
    const set = stage(capped({ maxConcurrency: 1 }));
    await set.put(...tasks(5, {}, 'g'), task('fix', { severity: 'sev3', order: 9 }));
    const a = await set.addLoop('a', { ...FROM_QUEUE, role: 'grow' });
    const [b, c] = [await set.addLoop('b', { ...FROM_QUEUE, role: 'grow' }), await set.addLoop('c')];
    await a.start();
    for (const waiter of [b, c]) {
      expect(await waiter.start()).toMatch(/1 slot, taken by a/);
      later(10);
    }
    await a.end();
    return { ...set, a, b, c };
  }

  test('the longest waiter goes first', async () => {
    const { a, b, c } = await lineOfTwo();
    expect(await a.start()).toMatch(/has waited longer \(b\)/);
    expect(await c.start()).toMatch(/has waited longer \(b\)/);
    expect(await b.start()).toBe('g2');
    await b.end();
    expect(await a.start()).toMatch(/has waited longer \(c\)/);
    expect(await c.start()).toBe('fix');
  });

  type Line = Awaited<ReturnType<typeof lineOfTwo>>;
  test.each<[string, (line: Line) => unknown]>([
    ['has stopped asking', () => later(3 * MINUTE)],
    ['is paused', ({ b }) => b.become('paused')],
    ['is halted', ({ b }) => b.become('halted')],
    ['is held by another gate', ({ b }) => record(b.loop, { is: 'held', gate: 'rate', blind: false, reason: '' })],
    ['is removed', ({ b }) => leaveFleet(b.loop)],
    ['has no task left', ({ put }) => put(...tasks(5, { state: 'done' }, 'g'))],
    ['has no slot for its role', ({ put }) => put(task('fire', { severity: 'sev1', state: 'blocked' }))],
  ])('a waiter that %s holds nobody up', async (_, change) => {
    const line = await lineOfTwo();
    await change(line);
    expect(await line.c.start()).toBe('fix');
  });

  test('asking again at once, or only looking, writes nothing', async () => {
    const { a, c, project } = await lineOfTwo();
    const before = readFileSync(queueLog(project), 'utf8');
    await c.start();
    expect((await a.readGates(true)).fleet.verdict).toBe('fail');
    expect(readFileSync(queueLog(project), 'utf8')).toBe(before);
  });
});

describe('the daily caps', () => {
  async function fiveDollarsADay() {
    const set = stage(capped({ maxDailyCost: 5, maxConcurrency: 2 }));
    const add = (name: string) => set.addLoop(name, { limits: { costPerTick: 2 } });
    return { ...set, a: await add('a'), b: await add('b'), c: await add('c') };
  }

  test("every loop's spend and reservations count, for 24 hours", async () => {
    const { a, b, c } = await fiveDollarsADay();
    await a.start();
    await a.end({}, 1.5);
    expect(await b.start()).toBe(true);
    expect(await c.start()).toMatch(/max_daily_cost is \$5.00: \$1.50 spent in 24 hours, \$2.00 reserved/);
    await b.end({}, 4);
    expect(await c.start()).toMatch(/\$5.50 spent in 24 hours, .* room again by 2/);
    later(DAY + MINUTE);
    expect(await c.start()).toBe(true);
  });

  test('a dead tick frees its slot, and keeps its reservation until it is settled', async () => {
    const { a, b, c, addLoop } = await fiveDollarsADay();
    await a.start();
    await b.start();
    a.die();
    expect(await c.start()).toMatch(/\$4.00 reserved/);
    const free = await addLoop('free', {});
    await c.become('paused');
    expect(await free.start()).toBe(true);
    await free.end();
    await a.end({}, 0.5);
    expect(await c.start()).toBe(true);
  });

  test('admitting or settling twice is the same as once, and spend is booked without an admission too', async () => {
    const { a, look } = await fiveDollarsADay();
    await a.start();
    await a.fleetClient.admit(a.key, { resuming: false });
    expect((await look()).head.slots).toHaveLength(1);
    await a.end({}, 1);
    await a.end({}, 1);
    await a.fleetClient.settle('never admitted', { spent: { cost: 2, tokens: 0 }, task: null, ignored: [] });
    expect((await look()).head.spent.cost.reduce((total, [, amount]) => total + amount, 0)).toBe(3);
  });

  test('a tick that ends after its lease has run out, or after its loop was forgotten, is booked once', async () => {
    const { a, b, c, store, look } = await fiveDollarsADay();
    const books = async () => {
      const { spent, slots } = (await look()).head;
      return { spent: spent.cost.reduce((total, [, amount]) => total + amount, 0), slots: slots.length };
    };
    await a.start();
    a.die();
    later(HOUR);
    await b.start();
    await b.end({}, 0.5);
    for (let times = 0; times < 2; times++) await a.end({}, 1);
    expect(await books()).toEqual({ spent: 1.5, slots: 0 });

    await c.start();
    await store.transact((fleet, now) => ({ change: leave(fleet, now, 'c'), result: null }));
    expect(await books()).toEqual({ spent: 3.5, slots: 0 });
    for (let times = 0; times < 2; times++) await c.end({}, 3);
    expect(await books()).toEqual({ spent: 4.5, slots: 0 });
  });

  test('tokens are capped in the same way, and a reservation that can never fit says so', async () => {
    const { addLoop } = stage(capped({ maxDailyTokens: 1000 }));
    const greedy = await addLoop('a', { limits: { tokensPerTick: 2000 } });
    expect(await greedy.start()).toMatch(/max_daily_tokens is 1,000, less than tokens_per_tick \(2,000\)/);
  });
});

test('a queue that cannot be read is unknown at both gates, and admits nobody', async () => {
  const { put, addLoop, project } = stage();
  await put(...tasks(1));
  const a = await addLoop('a');
  rmSync(queueLog(project));
  mkdirSync(queueLog(project));
  const unknown = { verdict: 'unknown' };
  expect(await a.readGates()).toMatchObject({ tasks: unknown, fleet: unknown, exhausted: null });
  expect(await a.admit()).toMatchObject({ admitted: false, verdict: unknown });
});

test('a tick that sleeps through a weekend keeps its slot', async () => {
  const set = stage(capped({ maxConcurrency: 1 }));
  await set.put(...tasks(2));
  const [a, b] = [await set.addLoop('a'), await set.addLoop('b')];
  await a.start();
  later(3 * DAY);
  expect(await b.admit()).toMatchObject({ admitted: false, gate: 'fleet' });
});
