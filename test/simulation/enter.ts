// From the gates to `started`, in the order of src/tick/enter.ts. At each `yield`, anything else may happen.
import { nextMoment, owedMoment } from '../../src/core/schedule/calendar.js';
import { isTimed } from '../../src/core/loop/config.js';
import { belowCap, parseCount } from '../../src/core/loop/count.js';
import {
  gateEvents,
  ALL_GATES,
  judgeGates,
  LOCAL_GATES,
  onlyIdlesLane,
  refusals,
  type Observed,
} from '../../src/core/loop/gates.js';
import { laneOf } from '../../src/core/loop/lanes.js';
import { blind, known } from '../../src/core/base/reading.js';
import { endIdleRound, mayBeOwed, takeTurn } from '../../src/core/schedule/rounds.js';
import { chooseAgent } from '../../src/core/tick/hand-over.js';
import { pass, unknown } from '../../src/core/base/verdict.js';
import { REVIEW_CAP, type Found, type Look } from './oracle.js';
import { freeSlot, openOf } from './phases.js';
import { needsOf, openPullRequests, type SimulatedLane, type World } from './world.js';

const look = ({ roll }: World, objects: boolean): Look => (roll.chance(0.02) ? 'blind' : objects ? 'objects' : 'fine');
const reading = (seen: Look) => (seen === 'blind' ? blind('EIO') : known(seen === 'fine' ? null : 'it objects'));

export function lookNearby(world: World, lane: SimulatedLane) {
  const found = {
    freeze: look(world, world.frozen),
    config: look(world, lane.loop.file !== lane.state.approval?.config),
    drift: look(world, lane.drifted),
  };
  return { found, seen: { freeze: reading(found.freeze), config: reading(found.config), drift: reading(found.drift) } };
}

function whatIsDue({ clock, roll }: World, lane: SimulatedLane) {
  const { rounds, status, approval } = lane.state;
  const { schedule } = approval!.config;
  const byHand = roll.chance(0.05);
  if (byHand || openOf(lane) || status.is !== 'running' || !rounds || !isTimed(schedule)) return 'now';
  if (rounds.open) return { owed: null, askedAt: null };
  const owed = mayBeOwed(rounds, clock.now) && owedMoment(schedule, null, rounds.anchor, rounds.servedUntil, clock.now);
  if (!owed) return 'nothing';
  return { owed: { ...owed, nextAt: nextMoment(schedule, null, rounds.anchor, owed.moment) }, askedAt: clock.now };
}

/** Gives whether the tick may go on. */
export function* enter(world: World, lane: SimulatedLane) {
  const { roll, clock, fleetClient, oracle } = world;
  const { approval } = lane.state;
  const open = openOf(lane);
  const { config } = approval!;
  const resuming = open !== null;
  const due = whatIsDue(world, lane);
  if (due === 'nothing') return false;

  const nearby = lookNearby(world, lane);
  const found = { ...nearby.found } as Found;
  let seen: Observed = { ...nearby.seen, resuming };
  let wasClaimable = false;
  const stops = () => refusals(judgeGates(lane.state, LOCAL_GATES, seen, clock.now)).length > 0;
  const judgeAgain = (named = LOCAL_GATES) => {
    if (found.freeze === 'fine') found.freeze = look(world, world.frozen);
    if (lane.state.approval !== approval) found.config = 'objects';
    return judgeGates(
      lane.state,
      named,
      { ...seen, freeze: reading(found.freeze), config: reading(found.config) },
      clock.now,
    );
  };
  const refuse = (gates = judgeAgain()) => {
    for (const { name, verdict } of refusals(gates)) world.count(`gate ${name} ${verdict}`);
    const roundOver =
      seen.tasks?.verdict === 'fail' && !onlyIdlesLane(lane.state, gates) ? endIdleRound(lane.state) : [];
    world.write(lane, [...gateEvents(lane.state, gates, clock.now), ...roundOver]);
    const [by] = refusals(gates);
    // The report sees these two for itself, in the files.
    const inFiles = [found.freeze === 'objects' ? 'frozen' : '', found.config === 'objects' ? 'unapproved' : ''];
    if (by) oracle.refused(lane.name, by, () => [...needsOf(world, lane), ...inFiles], wasClaimable);
    return false;
  };
  if (stops()) return refuse();
  if (resuming) freeSlot(world, lane, null);

  for (const other of lane.loop.lanes.filter(({ process }) => process === null)) {
    const task = fleetClient.giveBackUnstarted(other, laneOf(lane.state, other.lane));
    if (task) oracle.unowned(task, 'loopctl');
  }
  const before = fleetClient.beforeCount();
  yield 'counting';
  found.sources = look(world, false);
  found.openPrs = look(world, false) === 'blind' ? null : openPullRequests(world).length;
  const counted = found.openPrs === null ? blind('HTTP 502') : known(found.openPrs);
  const stale = found.sources === 'blind' && !resuming && config.tasks.length > 0 ? 'EIO' : null;
  const observations = fleetClient.observations(before, world.fleet.caps.maxOpenPrs === 'none' ? null : counted, stale);
  const applicant = fleetClient.applicant(lane, config, resuming);
  seen = { ...seen, ...fleetClient.readGates(applicant, observations), ...(stale && { tasks: unknown(stale) }) };
  wasClaimable = seen.tasks?.verdict === 'fail' && fleetClient.hasTaskFor(config.role);
  if (stops()) return refuse();

  found.reviews = roll.chance(0.08) ? null : roll.below(REVIEW_CAP + 1);
  const printed = found.reviews === null ? roll.pick(['', 'gh: HTTP 401', '{}', '-1']) : `${found.reviews}\n`;
  const own = config.gates.map(({ name, whenUnknown }) => ({
    name,
    whenUnknown,
    ...belowCap(parseCount(printed), REVIEW_CAP),
  }));
  seen = { ...seen, own };
  if (stops()) return refuse();
  yield 'gated';

  const key = `key${++world.admissions}`;
  let admission = fleetClient.admit(key, applicant, observations);
  // The answer never came, so it asks again.
  if (roll.chance(0.1)) admission = fleetClient.admit(key, applicant, observations);
  if (!admission.admitted) {
    wasClaimable = fleetClient.hasTaskFor(config.role);
    seen = { ...seen, [admission.gate]: admission.verdict };
    return refuse();
  }
  oracle.admitted(lane.name, config, admission.claim?.id ?? null, resuming);
  yield 'admitted';

  found.workspace = look(world, false);
  seen = { ...seen, workspace: found.workspace === 'fine' ? pass('ready') : unknown('git failed') };
  const gates = judgeAgain(ALL_GATES);
  const turn = due === 'now' ? undefined : takeTurn(lane.state.rounds!, due.owed, config.limits.ticksPerRound);
  if (refusals(gates).length > 0 || turn === null) {
    fleetClient.giveBack(key);
    if (admission.claim && fleetClient.stateOf(admission.claim.id) === 'todo')
      oracle.unowned(admission.claim.id, 'loopctl');
    return refuse(gates);
  }

  const degradedGates = gates.filter(({ verdict }) => verdict === 'degraded').map(({ name }) => name);
  oracle.entered(lane.name, found, { resuming, degraded: degradedGates.length > 0 });
  if (due !== 'now' && config.schedule?.is === 'every')
    oracle.tookTurn(lane.name, lane.state.rounds!.open ? null : due.askedAt, config.schedule.intervalMs);
  const { claim } = admission;
  const iteration = lane.state.iterations + 1;
  world.count(resuming ? 'tick resumed' : 'agent started');
  const { events: handOvers, ...choice } = open
    ? { events: [], agent: null }
    : chooseAgent(lane.state, config, claim, clock.now);
  if (!open) oracle.started(lane.name, choice.agent!, claim, handOvers);
  const round = turn?.rounds.servedUntil;
  world.write(lane, [
    ...gateEvents(lane.state, gates, clock.now),
    ...handOvers,
    ...(turn ? [turn] : []),
    ...(open
      ? [{ is: 'resumed', admission: key, degradedGates: [...open.degradedGates, ...degradedGates] } as const]
      : ([
          { is: 'task', id: claim?.id ?? null },
          {
            is: 'started',
            id: key,
            iteration,
            admission: key,
            claim,
            ...choice,
            round,
            startTree: null,
            degradedGates,
          },
        ] as const)),
  ]);
  if (!resuming) {
    const nothingYet = { resetAt: null, signal: null, drifted: false, progressed: null, checks: null };
    const redTree = roll.chance(0.5) ? `tree ${Math.floor(iteration / 20)}` : null;
    lane.from = lane.loop.tip;
    lane.truth = {
      ...nothingYet,
      turnsAway: oracle.of(lane.name).agents.turnsAway,
      checkedTree: null,
      paid: null,
      replay: 'none',
      checksInARow: 0,
      agent: choice.agent!,
      claim,
      redTree,
      end: 'interrupted',
      letThroughBlind: false,
      accepted: false,
    };
  }
  lane.truth!.checksInARow = 0;
  lane.truth!.letThroughBlind ||= config.gates.length > 0 && found.reviews === null;
  return true;
}
