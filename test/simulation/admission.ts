// The fleet store, in memory. This is the simulation's only use of the fleet's rules.
import * as rules from '../../src/core/fleet/admission.js';
import type { FleetConfig, LoopConfig } from '../../src/core/loop/config.js';
import { judgeFleet, type Observations } from '../../src/core/fleet/fleet-gate.js';
import { Replica, type Applicant, type Change } from '../../src/core/fleet/fleet.js';
import type { Lane } from '../../src/core/loop/state.js';
import type { Reading } from '../../src/core/base/reading.js';
import { judgeTasks } from '../../src/core/tasks/task-gate.js';
import { drafted } from '../../src/core/tasks/task-requests.js';
import { isSameHolder, moved, QUEUE, type Holder, type Severity, type TaskState } from '../../src/core/tasks/tasks.js';
import type { Claim } from '../../src/core/tick/work.js';

export function openFleetClient(config: FleetConfig, clock: { now: number }, isTicking: (holder: Holder) => boolean) {
  const fleet = new Replica();
  const { leaseTtlMs } = config;
  const apply = (change: Change) => void fleet.apply(change);

  return {
    applicant({ owner, lane }: Holder, { role, tasks, limits }: LoopConfig, resuming: boolean): Applicant {
      const reserve = resuming
        ? { cost: 0, tokens: 0 }
        : { cost: limits.costPerTick ?? 0, tokens: limits.tokensPerTick ?? 0 };
      return { owner, lane, role, sources: tasks.map(() => QUEUE), reserve, resuming };
    },
    /** The first half of a count of pull requests. The count itself comes later, and other ticks move meanwhile. */
    beforeCount: () => ({
      endedBeforeCount: fleet.head.ended,
      deadSlots: new Set(fleet.head.slots.filter((slot) => !isTicking(slot)).map(({ key }) => key)),
    }),
    observations(
      before: Pick<Observations, 'endedBeforeCount' | 'deadSlots'>,
      openPrs: Reading<number> | null,
      stale: string | null,
    ): Observations {
      const keen = [...fleet.members.values()].filter(
        ({ waiting }) => waiting && clock.now - waiting.askedAt < 120_000,
      );
      return { ...before, openPrs, stale, readyWaiters: new Set(keen.map(({ owner }) => owner)) };
    },
    readGates(applicant: Applicant, observations: Observations) {
      const tasks = judgeTasks(fleet, applicant).verdict;
      const slot = judgeFleet(fleet, clock.now, config, applicant, observations);
      if (tasks.verdict === 'pass' && slot.verdict === 'fail') apply(rules.joinLine(fleet, clock.now, applicant, 1));
      return { tasks, fleet: slot };
    },
    admit(key: string, applicant: Applicant, observations: Observations) {
      const { change, result } = rules.admit(fleet, clock.now, { key, applicant, pid: 1, config, observations });
      apply(change);
      return result;
    },
    giveBack: (key: string) => apply(rules.giveBack(fleet, clock.now, key)),
    renew: (holder: Holder) => apply(rules.renewLeases(fleet, clock.now, holder, leaseTtlMs)),
    /** For a lane that is idle. Gives the task that went back. */
    giveBackUnstarted(holder: Holder, lane: Lane) {
      const slots = fleet.head.slots.filter((slot) => isSameHolder(slot, holder) && slot.key !== lane.open?.admission);
      const tasks = fleet.tasks
        .inState('doing')
        .filter(({ id, lease }) => lease && isSameHolder(lease, holder) && id !== lane.task);
      const change = rules.giveBackUnstarted(fleet, clock.now, { slots, tasks });
      apply(change);
      return change.tasks?.[0]?.id;
    },
    stillHolds: (claim: Claim) => rules.heldUnder(fleet, claim) !== null,
    settle: (key: string, { owner, lane }: Holder, spent: rules.Settlement['spent'], task: rules.TaskSettled | null) =>
      apply(rules.settle(fleet, clock.now, { key, owner, lane, leaseTtlMs }, { spent, task, ignored: [] })),

    add(severity: Severity | null) {
      const task = drafted(fleet.tasks, clock.now, {
        title: 'work',
        body: '',
        id: null,
        scope: [],
        severity,
        after: [],
      });
      apply({ tasks: [task] });
      return task.id;
    },
    move: (id: string, state: TaskState) => apply({ tasks: [moved(fleet.tasks.get(id)!, state, null, clock.now)] }),
    /** Fixes have a severity, and growth tasks have none. */
    hasTaskFor: (role: LoopConfig['role']) =>
      [...fleet.tasks.all()].some(
        ({ state, severity }) => state === 'todo' && (role === null || (role === 'fix') === (severity !== null)),
      ),
    stateOf: (id: string) => fleet.tasks.get(id)!.state,
    tasksIn: (state: TaskState) =>
      [...fleet.tasks.all()]
        .filter((task) => task.state === state)
        .map(({ id, lease }) => ({ id, owner: lease?.owner, lapsed: lease !== null && lease.until <= clock.now })),
  };
}
