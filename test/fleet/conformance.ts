// What every fleet store must do.
import { expect, test } from 'vitest';
import { admit, settle } from '../../src/core/fleet/admission.js';
import { wholeOf, type Change } from '../../src/core/fleet/fleet.js';
import { insist } from '../../src/core/base/problem.js';
import type { FleetStore } from '../../src/fleet/store.js';
import { capped, task, tasks } from './stage.js';

export interface StoreUnderTest {
  /** Another way into the same fleet, which shares no memory with the others. */
  open(): FleetStore | Promise<FleetStore>;
  /** Something that changes whenever anything is written. */
  trace(): unknown;
}

const write = async (store: FleetStore, change: Change) => insist(await store.transact(() => ({ change, result: 0 })));
const look = async (store: FleetStore) => insist(await store.read()).fleet;

/** `fresh` makes an empty fleet, and sees to it that its stores are closed when the test ends. */
export function storeConformance(fresh: () => StoreUnderTest | Promise<StoreUnderTest>) {
  test('a new fleet is empty, and tells the time', async () => {
    const { fleet, now } = insist(await (await (await fresh()).open()).read());
    expect([fleet.tasks.size, fleet.members.size, fleet.head.slots, fleet.head.fence]).toEqual([0, 0, [], 0]);
    expect(Math.abs(now - Date.now())).toBeLessThan(600_000);
  });

  test('a change is seen whole by stores that were open before it, and by those opened after', async () => {
    const { open } = await fresh();
    const [writer, earlier] = [await open(), await open()];
    await look(earlier);
    const odd = task("__proto__'; --", { title: 'é 🙂 \u0000 \ud800 \u2028 "\\\n', priority: 0.5 });
    const member = { owner: 'a', sources: ['queue'], waiting: null, settled: ['k'] };
    await write(writer, { head: { fence: 7 }, tasks: [odd], members: [member] });
    for (const store of [writer, earlier, await open()]) {
      const fleet = await look(store);
      expect([fleet.head.fence, fleet.tasks.get(odd.id), fleet.members.get('a')]).toEqual([7, odd, member]);
    }
  });

  test('what a change leaves out stays as it was', async () => {
    const { open } = await fresh();
    await write(await open(), { head: { fence: 1, ended: 2 }, tasks: tasks(2) });
    await write(await open(), { head: { ended: 3 }, tasks: [task('t1', { state: 'done' })] });
    const fleet = await look(await open());
    expect(fleet.head).toMatchObject({ fence: 1, ended: 3 });
    expect([fleet.tasks.get('t1')?.state, fleet.tasks.get('t2')?.state]).toEqual(['done', 'todo']);
    expect(fleet.tasks.line('queue', 'grow').map(({ id }) => id)).toEqual(['t2']);
  });

  test('reading, and a transaction that changes nothing, write nothing', async () => {
    const { open, trace } = await fresh();
    const store = await open();
    await write(store, { tasks: tasks(1) });
    const before = await trace();
    await look(await open());
    expect(await store.transact(() => ({ change: { head: {}, tasks: [] }, result: 'same' }))).toEqual({
      known: true,
      value: 'same',
    });
    expect(await trace()).toEqual(before);
    await write(store, { head: { fence: 1 } });
    expect(await trace()).not.toEqual(before);
  });

  test('a decision that throws is unknown, and the store goes on working', async () => {
    const store = await (await fresh()).open();
    const failed = await store.transact(() => {
      throw new Error('no good');
    });
    expect(failed).toEqual({ known: false, why: expect.stringContaining('no good') });
    await write(store, { head: { fence: 1 } });
    expect((await look(store)).head.fence).toBe(1);
  });

  test('transactions that overlap, on one store or on several, lose nothing', async () => {
    const { open } = await fresh();
    const stores = [await open(), await open(), await open()];
    const numbers = await Promise.all(
      Array.from({ length: 60 }, (_, index) =>
        stores[index % 3].transact(({ head }) => ({ change: { head: { fence: head.fence + 1 } }, result: head.fence })),
      ),
    );
    expect(numbers.map(insist).sort((one, other) => one - other)).toEqual([...Array(60).keys()]);
  });

  test('a store that fell far behind comes to the same fleet as a new one', async () => {
    const { open } = await fresh();
    const [writer, idle] = [await open(), await open()];
    await write(writer, { tasks: tasks(100) });
    (await look(idle)).tasks.line('queue', 'grow');
    for (const done of tasks(60, { state: 'done', body: 'x'.repeat(10_000) })) await write(writer, { tasks: [done] });
    const [behind, anew] = [await look(idle), await look(await open())];
    expect(new Set(wholeOf(behind).tasks)).toEqual(new Set(wholeOf(anew).tasks));
    expect(behind.tasks.line('queue', 'grow')).toHaveLength(40);
  });

  test('eight loops finish 500 tasks, each exactly once and never more than three at a time', async () => {
    const { open } = await fresh();
    await write(await open(), { tasks: tasks(500) });
    const config = capped({ maxConcurrency: 3 });
    const nobody = new Set<string>();
    const observations = { openPrs: null, endedBeforeCount: 0, stale: null, deadSlots: nobody, readyWaiters: nobody };
    const finished: string[] = [];
    let most = 0;
    const work = async (owner: string) => {
      const store = await open();
      const applicant = { owner, role: null, sources: ['queue'], reserve: { cost: 0, tokens: 0 }, resuming: false };
      for (let tick = 0; ; tick++) {
        const key = `${owner}-${tick}`;
        const request = { key, applicant, pid: 1, config, observations };
        const admission = insist(await store.transact((fleet, now) => admit(fleet, now, request)));
        await new Promise((next) => setTimeout(next, admission.admitted ? 0 : 10));
        if (!admission.admitted && admission.gate === 'tasks') return;
        if (!admission.admitted) continue;
        finished.push(admission.claim!.id);
        const blank = { fruitless: false, why: null, parkedRef: null, commit: null, pullRequest: null };
        const result = { claim: admission.claim!, fate: 'done' as const, ...blank };
        const settlement = { spent: { cost: 1, tokens: 0 }, task: result, ignored: [] };
        const running = await store.transact((fleet, now) => ({
          change: settle(fleet, now, { key, owner, leaseTtlMs: config.leaseTtlMs }, settlement),
          result: fleet.head.slots.length,
        }));
        most = Math.max(most, insist(running));
      }
    };
    await Promise.all([...'abcdefgh'].map(work));
    expect([finished.length, new Set(finished).size]).toEqual([500, 500]);
    expect(most).toBeLessThanOrEqual(3);
    const fleet = await look(await open());
    expect([...fleet.tasks.all()].filter(({ state }) => state === 'done')).toHaveLength(500);
    expect(fleet.head.spent.cost.reduce((total, [, amount]) => total + amount, 0)).toBe(500);
  });
}
