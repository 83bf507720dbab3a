import { leave } from '../core/fleet/admission.js';
import { asKnownOn, inFull, machineOf } from '../core/fleet/machines.js';
import { insist, Problem } from '../core/base/problem.js';
import { refuseInsideTick } from '../loop/inside.js';
import { listLoops } from '../loop/loop.js';
import type { Project } from '../project/project.js';
import { refuseWhileTicking } from './fleet-store.js';
import { changeQueue, request } from './task.js';

export interface Forgotten {
  readonly machine: string;
  readonly loops: readonly string[];
  /** The ids of the tasks that are open again. */
  readonly released: readonly string[];
}

/** Does for each loop of a machine what `remove` would have done in the shared store. By default, for this clone. */
export function forgetMachine(project: Project, named: string | undefined): Promise<Forgotten> {
  refuseInsideTick(project, 'fleet forget');
  return changeQueue(project, async (connection) => {
    const { sharedRecords, store } = connection;
    if (sharedRecords === null)
      throw new Problem('usage', 'this fleet has no other machines: fleet.yaml has no store:');
    const machine = named ?? sharedRecords.machine;
    const heard = insist(await sharedRecords.heardLoops()).loops.map(({ owner }) => owner);
    const { fleet } = insist(await store.read());
    const all = [...heard, ...fleet.members.keys(), ...listLoops(project).map(({ name }) => name)].map((owner) =>
      inFull(owner, sharedRecords.machine),
    );
    const loops = [...new Set(all)].filter((owner) => machineOf(owner) === machine).sort();
    if (machine === sharedRecords.machine) await refuseWhileTicking(project, 'this clone cannot be forgotten');
    else if (loops.length === 0) {
      const machines = [...new Set([sharedRecords.machine, ...all.map(machineOf)])].slice(0, 20).join(', ');
      throw new Problem('usage', `the fleet has no machine ${machine}. It has: ${machines}`);
    }
    const released: string[] = [];
    for (const owner of loops.map((loop) => asKnownOn(loop, sharedRecords.machine))) {
      const tasks = await request(connection, (present, now) => {
        const change = leave(present, now, owner, 'was forgotten');
        return { change, result: change.tasks ?? [] };
      });
      released.push(...tasks.map(({ id }) => id));
    }
    insist(await sharedRecords.retire(loops));
    return { machine, loops, released };
  });
}
