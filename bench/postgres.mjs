// Admissions to one fleet on PostgreSQL, which all take the lock of one row: beside the least that such a transaction costs.
import { build } from 'esbuild';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';

const TASKS = 10_000;
const MACHINES = 3;
const [ROUNDS, EACH_ROUND] = [5, 100];

function must(reading) {
  if (!reading.known) throw new Error(reading.why);
  return reading.value;
}

/** One machine's admission and settlement, as a tick asks for them. Each machine has a connection and a replica. */
function admissions(bench, url, machine) {
  const { admit, settle } = bench.source('core/fleet/admission.ts');
  const { DEFAULT_FLEET } = bench.source('core/loop/config.ts');
  const { readAddress } = bench.source('fleet/postgres/address.ts');
  const line = bench.source('fleet/postgres/reconnect.ts').openLine('bench', () => readAddress(url, {}, '/'));
  const store = bench.source('fleet/postgres/store.ts').postgresStore(line, 'bench', machine);
  const config = { ...DEFAULT_FLEET, caps: { ...DEFAULT_FLEET.caps, maxConcurrency: 12, maxDailyCost: 1e6 } };
  const observations = {
    openPrs: null,
    endedBeforeCount: 0,
    stale: null,
    deadSlots: new Set(),
    readyWaiters: new Set(),
  };
  const spent = { cost: 1, tokens: 1000 };
  const applicant = { owner: 'loop', role: null, sources: ['queue'], reserve: spent, resuming: false };
  let ticks = 0;
  async function once() {
    const key = `${machine}-${ticks++}`;
    const { claim } = must(
      await store.transact((fleet, now) => admit(fleet, now, { key, applicant, pid: 1, config, observations })),
    );
    if (!claim) throw new Error('an admission was refused');
    const task = {
      claim,
      fate: 'done',
      fruitless: false,
      why: null,
      parkedRef: null,
      commit: null,
      pullRequest: null,
      summary: null,
    };
    const who = { key, owner: 'loop', leaseTtlMs: config.leaseTtlMs };
    must(
      await store.transact((fleet, now) => ({
        change: settle(fleet, now, who, { spent, task, ignored: [] }),
        result: null,
      })),
    );
  }
  return { line, store, once };
}

async function fill(bench, { line, store }) {
  const { newTask } = bench.source('core/tasks/tasks.ts');
  const text = {
    body: 'What the task is about. '.repeat(20),
    source: 'queue',
    origin: null,
    severity: null,
    priority: null,
  };
  const tasks = Array.from({ length: TASKS + (ROUNDS + 2) * EACH_ROUND * MACHINES }, (_, order) =>
    newTask(`t${order}`, { ...text, title: `Task number ${order}`, order, after: [], scope: [] }, 0),
  );
  must(await bench.source('fleet/postgres/open.ts').enrol(line, 'bench', 'seat', ['one']));
  must(await store.transact(() => ({ change: { tasks }, result: null })));
}

async function testServer({ REPOSITORY }) {
  const outfile = join(REPOSITORY, '.cache/postgres-server.mjs');
  await build({ entryPoints: [join(REPOSITORY, 'test/fleet/postgres/server.ts')], outfile });
  return import(pathToFileURL(outfile));
}

export default async function (bench) {
  const { postgresFolders, startPostgres } = await testServer(bench);
  const bin = [...process.env.PATH.split(delimiter), ...postgresFolders()].find((folder) =>
    existsSync(join(folder, 'initdb')),
  );
  if (!bin) throw new Error('this benchmark needs PostgreSQL: initdb is not on PATH');
  const server = await startPostgres(bin, { settings: { fsync: 'on' } });
  try {
    const { url, query } = await server.database();
    const machines = Array.from({ length: MACHINES }, (_, index) => admissions(bench, url, `machine-${index}`));
    await fill(bench, machines[0]);
    await query('CREATE TABLE bare (id integer PRIMARY KEY, count integer); INSERT INTO bare VALUES (1, 0)');
    const bare = async (wire) => {
      const [[{ count }]] = await wire.ask({ text: 'BEGIN; SELECT count FROM bare WHERE id = 1 FOR UPDATE' });
      await wire.ask({ text: `UPDATE bare SET count = ${count + 1} WHERE id = 1; COMMIT` });
    };
    const onEach = (once) => () =>
      Promise.all(
        machines.map(async (machine) => {
          for (let turn = 0; turn < EACH_ROUND; turn++) await once(machine);
        }),
      );
    const ms = await bench.sideBySide(
      { ours: onEach(({ once }) => once()), bare: onEach(async ({ line }) => must(await line.exchange(bare))) },
      ROUNDS,
    );
    const perSecond = (roundMs) => (MACHINES * EACH_ROUND * 1000) / roundMs;
    const row = { ours: perSecond(ms.ours), unit: 'a second', higherIsBetter: true };
    const work = `Admissions on PostgreSQL, each with its settlement: ${MACHINES} connections, 10,000 tasks queued`;
    return [
      { ...row, work, theirs: perSecond(ms.bare), against: 'a bare one-row transaction' },
      { ...row, work: 'The same', theirs: 200, against: 'the target', target: 1 },
    ];
  } finally {
    await server.remove();
  }
}
