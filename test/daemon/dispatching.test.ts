// The daemon's main thread, in this process. The test stands in for its workers, and so chooses when each job ends.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { insist } from '../../src/core/base/problem.js';
import { known, type Reading } from '../../src/core/base/reading.js';
import { DAY } from '../../src/core/base/time.js';
import type { DaemonContext } from '../../src/daemon/context.js';
import { Dispatcher } from '../../src/daemon/dispatcher.js';
import { KnownLoops } from '../../src/daemon/known-loops.js';
import { Maintenance } from '../../src/daemon/maintenance.js';
import type { Threads } from '../../src/daemon/threads.js';
import { readLoop } from '../../src/loop/read.js';
import { record } from '../../src/loop/update.js';
import { createGuardian } from '../../src/process/guardian.js';
import { registerProject, wakeDaemon } from '../../src/project/registry.js';
import { nothingRan, type TickResult } from '../../src/tick/result.js';
import type { LoopConfig } from '../../src/core/loop/config.js';
import { approvedLoop } from '../schedulers/loops.js';
import { sandbox } from '../support/sandbox.js';

async function mainThread(config: Partial<LoopConfig>) {
  const box = sandbox({ git: false });
  const loop = await approvedLoop(box, config);
  registerProject(loop.project);
  const jobs: { name: string; input: unknown; finish: (result: Reading<unknown>) => void }[] = [];
  const threads = {
    run: (name: string, _: unknown, input: unknown) => new Promise((finish) => jobs.push({ name, input, finish })),
  } as unknown as Threads;
  const logged: string[] = [];
  const onChange = () => undefined;
  const knownLoops = new KnownLoops({ host: box.host, log: (_, line) => logged.push(line), threads, onChange });
  onTestFinished(() => knownLoops.projects.forEach((project) => project.close()));
  const context: DaemonContext = {
    knownLoops,
    threads,
    onChange,
    guardian: createGuardian(box.host),
    watch: () => ({ since: 0, patienceMs: 1 }),
  };
  const dispatcher = new Dispatcher(context);
  return {
    loop,
    jobs,
    logged,
    context,
    state: () => insist(readLoop(loop)),
    /** Looks at the files, and starts what is due. */
    step() {
      knownLoops.projects.forEach((project) => project.scanSoon());
      knownLoops.look(Date.now());
      dispatcher.dispatch({ ticks: 8, agents: 8 });
    },
    async endTick(result: TickResult) {
      jobs.shift()?.finish(known(result));
      await nextTurn();
    },
  };
}

const WIDE = { schedule: { is: 'continuous' }, lanes: 2 } as const;

test('a resume is not undone by a lane that ends with an older state', async () => {
  const { loop, jobs, state, step, endTick } = await mainThread(WIDE);
  step();
  await record(loop, { is: 'transition', from: 'running', to: { is: 'paused', since: 1, reason: '' } });
  const paused = state();
  await record(loop, { is: 'transition', from: 'paused', to: { is: 'running', since: 2, reason: '' } });
  step();
  await endTick({ ...nothingRan('refused', '', paused), outcome: 'ok' });
  step();
  expect(jobs).toMatchObject([{ name: 'tick' }]);
});

test('a round that was planned in another time zone is not said to lack a slot', async () => {
  const { loop, jobs, context, state, step, endTick } = await mainThread({});
  const servedUntil = Date.now() - DAY;
  const rounds = { anchor: 0, servedUntil, nextAt: servedUntil + DAY / 2, open: null };
  await record(loop, { is: 'rounds', rounds, missed: 0 });
  step();
  await endTick(nothingRan('not_due', '', state()));
  new Maintenance(context).start(Date.now());
  expect(jobs).toMatchObject([{ input: { lateness: { cause: expect.stringContaining('another time zone') } } }]);
});

test("an idle lane is not logged as a hold, and is tried again at a person's command", async () => {
  const { loop, jobs, logged, state, step, endTick } = await mainThread(WIDE);
  step();
  await endTick({ ...nothingRan('refused', 'no task', state()), idle: true });
  expect(logged).toEqual([expect.stringContaining('a lane is idle: no task')]);
  wakeDaemon(loop.project);
  step();
  expect(jobs).toMatchObject([{ name: 'tick' }]);
});
