// Loops and desks without the tick, for tests that play the tick's part themselves.
import { onTestFinished } from 'vitest';
import { DEFAULT_FLEET, type Caps, type FleetConfig } from '../../src/core/loop/config.js';
import { insist } from '../../src/core/base/problem.js';
import { newTask, type Task } from '../../src/core/tasks/tasks.js';
import type { Claim } from '../../src/core/tick/work.js';
import { openFleetClient } from '../../src/fleet/client.js';
import type { TaskSettled } from '../../src/core/fleet/admission.js';
import { openFileStore } from '../../src/fleet/file-store.js';
import { loopAt } from '../../src/loop/loop.js';
import { clearTickOwner, tickLockFile, writeTickOwner } from '../../src/loop/tick-owner.js';
import { record } from '../../src/loop/update.js';
import { createGuardian } from '../../src/process/guardian.js';
import { newMarker } from '../../src/process/marker.js';
import { projectAt } from '../../src/project/project.js';
import { loopConfig } from '../support/config.js';
import { sandbox } from '../support/sandbox.js';

export function task(id: string, overrides: Partial<Task> = {}): Task {
  const text = { title: `Task ${id}`, body: '', source: 'queue', origin: null, order: 0 };
  return { ...newTask(id, { ...text, severity: null, priority: null, after: [], scope: [] }, 0), ...overrides };
}

export function tasks(count: number, overrides: Partial<Task> = {}, prefix = 't') {
  return Array.from({ length: count }, (_, order) => task(`${prefix}${order + 1}`, { order, ...overrides }));
}

export function capped(caps: Partial<Caps>, rest: Partial<FleetConfig> = {}): FleetConfig {
  return { ...DEFAULT_FLEET, ...rest, caps: { ...DEFAULT_FLEET.caps, ...caps } };
}

export const FROM_QUEUE = { tasks: [{ is: 'queue' }] } as const;
export const FROM_TODO = { tasks: [{ is: 'file', path: 'TODO.md' }] } as const;

export function stage(fleet: FleetConfig = DEFAULT_FLEET, files: Record<string, string> = {}) {
  const box = sandbox({ git: false, files: { '.loops/.keep': '', ...files } });
  const project = projectAt(box.host, box.root);
  const where = { guardian: createGuardian(box.host), cwd: box.root, env: box.env };
  const store = openFileStore(project);
  const look = async () => insist(await store.read()).fleet;
  const put = async (...given: Task[]) => insist(await store.transact(() => ({ change: { tasks: given }, result: 0 })));
  let keys = 0;

  async function addLoop(name: string, overrides: Parameters<typeof loopConfig>[0] = FROM_QUEUE) {
    const config = loopConfig(overrides);
    const loop = loopAt(project, name);
    box.write(loop.configFile, 'command: "true"\n');
    await record(
      loop,
      { is: 'approved', approval: { config, fileHash: '', root: box.root, worktree: null, baseBranch: null, at: 0 } },
      { is: 'transition', from: 'new', to: { is: 'running', since: 0, reason: 'approved' } },
    );
    const fleetClient = openFleetClient({ loop, config, fleet, where });
    let unlock = () => {};
    onTestFinished(() => unlock());

    const actor = {
      loop,
      fleetClient,
      key: '',
      claim: null as Claim | null,
      readGates: (lookOnly = false) => fleetClient.readGates({ lookOnly, resuming: false }),
      /** Takes the tick lock and asks for a slot, on the strength of the last `readGates` if there was one. */
      async admit() {
        const lock = project.locks.tryLock(tickLockFile(loop))!;
        writeTickOwner(loop, { driver: 'run', pid: process.pid, marker: newMarker() });
        unlock = () => {
          lock.release();
          unlock = () => {};
        };
        actor.key = `key-${++keys}`;
        const admission = await fleetClient.admit(actor.key, { resuming: false });
        if (admission.admitted) actor.claim = admission.claim;
        else actor.leave();
        return admission;
      },
      /** The id of the task that it got, `true` for a slot without one, or why it was refused. */
      async start() {
        const { tasks: gate } = await actor.readGates();
        if (gate.verdict !== 'pass') return `tasks ${gate.verdict}: ${gate.reason}`;
        const admission = await actor.admit();
        if (admission.admitted) return admission.claim?.id ?? true;
        return `${admission.gate} ${admission.verdict.verdict}: ${admission.verdict.reason}`;
      },
      async end(result: Partial<TaskSettled> = {}, cost = 0, ignored: string[] = []) {
        const blank = { fruitless: false, why: null, parkedRef: null, commit: null, pullRequest: null };
        const settled = await fleetClient.settle(actor.key, {
          spent: { cost, tokens: 0 },
          task: actor.claim && { claim: actor.claim, fate: 'done', ...blank, ...result },
          ignored: [{ file: 'TODO.md', keys: ignored }],
        });
        actor.leave();
        return insist(settled);
      },
      leave() {
        clearTickOwner(loop);
        unlock();
      },
      /** As after SIGKILL: the kernel frees the lock, and everything else stays. */
      die: () => unlock(),
      become: (is: 'halted' | 'paused' | 'running') =>
        record(loop, { is: 'transition', from: 'running', to: { is, since: 0, reason: 'manual', detail: '' } }),
    };
    return actor;
  }

  return {
    box,
    project,
    store,
    look,
    put,
    addLoop,
    /** Each task's state, by its title. */
    states: async () => Object.fromEntries([...(await look()).tasks.all()].map(({ title, state }) => [title, state])),
  };
}
