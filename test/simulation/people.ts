// What people, and the world, do to a fleet at any moment.
import { acceptAll } from '../../src/core/loop/approval.js';
import { nextMoment } from '../../src/core/schedule/calendar.js';
import { isTimed } from '../../src/core/loop/config.js';
import { gateEvents, judgeGates, LOCAL_GATES } from '../../src/core/loop/gates.js';
import { steeringEvents, type SteeringVerb } from '../../src/core/loop/steering.js';
import type { TaskState } from '../../src/core/tasks/tasks.js';
import { haltOnDamage } from '../../src/core/loop/transitions.js';
import { lookNearby } from './enter.js';
import { openPullRequests, someLimits, type SimulatedLane, type World } from './world.js';

function approve(world: World, lane: SimulatedLane) {
  const { now } = world.clock;
  const { file: config, state } = lane.loop;
  const approval = {
    config,
    fileHash: JSON.stringify(config.limits),
    root: '/project',
    worktree: null,
    baseBranch: null,
    at: now,
  };
  const nextAt = isTimed(config.schedule) ? nextMoment(config.schedule, null, now, now - 1) : null;
  const rounds = nextAt === null ? null : { anchor: now, servedUntil: now - 1, nextAt, open: null };
  const acceptsDrift = state.status.is === 'halted' && state.status.reason === 'drift';
  const drift = acceptsDrift ? { lanes: [], detail: null } : null;
  const renew = world.roll.chance(0.1);
  if (acceptsDrift) for (const each of lane.loop.lanes) each.drifted = false;
  world.oracle.of(lane.name).approve(config, renew, now);
  world.write(lane, acceptAll(state, { approval, rounds, drift, renew, reason: 'approved' }, now).events, 'approve');
  lane.loop.file = lane.state.approval!.config;
}

const steer = (verb: SteeringVerb) => (world: World, lane: SimulatedLane) =>
  world.write(lane, steeringEvents(lane.state, verb, undefined, world.clock.now) ?? [], verb);

function moveTask({ fleetClient, oracle }: World, id: string, state: TaskState) {
  fleetClient.move(id, state);
  oracle.unowned(id, 'person');
}

const ACTIONS: Record<string, [weight: number, act: (world: World, lane: SimulatedLane) => void]> = {
  approve: [40, approve],
  pause: [2, steer('pause')],
  resume: [16, steer('resume')],
  halt: [2, steer('halt')],
  freeze: [0.5, (world) => void (world.frozen = true)],
  thaw: [10, (world) => void (world.frozen = false)],
  edit: [
    2,
    ({ roll }, lane) =>
      void (lane.loop.file = {
        ...lane.loop.file,
        limits: { ...lane.loop.file.limits, ...someLimits(roll, lane.loop.file.lanes) },
      }),
  ],
  stray: [1, (_, lane) => void (lane.drifted = true)],
  damage: [0.5, (world, lane) => world.write(lane, haltOnDamage(lane.state, 'cut short', world.clock.now), 'damage')],
  gate: [
    3,
    (world, lane) => {
      const gates = judgeGates(lane.state, LOCAL_GATES, lookNearby(world, lane).seen, world.clock.now);
      world.write(lane, gateEvents(lane.state, gates, world.clock.now));
    },
  ],
  add: [
    10,
    ({ roll, fleetClient, oracle }) => {
      if (fleetClient.tasksIn('todo').length > 8) return;
      const severity = roll.weighted({ none: 70, sev1: 4, sev2: 10, sev3: 16 });
      oracle.added(fleetClient.add(severity === 'none' ? null : severity), severity);
    },
  ],
  move: [
    8,
    (world) => {
      const from = world.roll.pick(['doing', 'doing', 'blocked', 'blocked', 'todo'] as const);
      const task = world.roll.pick(world.fleetClient.tasksIn(from));
      if (task === undefined || (task.owner && world.named(task.owner).state.status.is === 'halted')) return;
      moveTask(world, task.id, from === 'todo' ? 'dropped' : world.roll.pick(['todo', 'dropped'] as const));
    },
  ],
  review: [
    2,
    (world) => {
      const request = world.roll.pick(openPullRequests(world));
      if (request === undefined) return;
      request.open = false;
      if (world.fleetClient.stateOf(request.task) === 'review') world.fleetClient.move(request.task, 'done');
    },
  ],
  lapse: [
    4,
    ({ fleetClient, oracle, named, count }) => {
      for (const { id, owner, lapsed } of fleetClient.tasksIn('doing')) {
        const { lanes, state } = named(owner!);
        if (
          !lapsed ||
          lanes.some(({ process }) => process) ||
          state.lanes.some(({ open }) => open) ||
          state.status.is === 'halted'
        )
          continue;
        fleetClient.move(id, 'todo');
        oracle.unowned(id, 'loopctl');
        count('claim lapsed');
      }
    },
  ],
};

const WEIGHTS = Object.fromEntries(Object.entries(ACTIONS).map(([name, [weight]]) => [name, weight]));

export function someoneActs(world: World, lane: SimulatedLane) {
  const name = world.roll.weighted(WEIGHTS);
  ACTIONS[name][1](world, lane);
  return name;
}
