// All that a tick needs of the fleet.
import * as rules from '../core/fleet/admission.js';
import type { Caps, FleetConfig, LoopConfig } from '../core/loop/config.js';
import type { Observations } from '../core/fleet/fleet-gate.js';
import { attemptAsync, known, type Reading } from '../core/base/reading.js';

import { underFleetCaps } from '../core/fleet/shared-caps.js';
import { pass, unknown } from '../core/base/verdict.js';
import type { Rejection } from '../core/tasks/rejection.js';
import type { Claim } from '../core/tick/work.js';
import type { Loop } from '../loop/loop.js';
import type { Surroundings } from '../process/run.js';
import { wakeDaemon } from '../project/registry.js';
import { connect } from './connection.js';
import { passOnRejections } from './rejections.js';
import { applyRemoteRequests } from './remote-requests.js';
import { publishLoop } from './publish.js';
import { clearUnstarted, forgetTask, readyWaiters, lapseClaims, takeCount } from './observations.js';
import { amend, inMemoryCopy } from './store.js';
import { applicantOf, judgeFleetGates, type FleetGates } from './gates.js';
import { keepLeasesRenewed } from './lease-renewal.js';

export type { Admission, Settlement } from '../core/fleet/admission.js';
export type { FleetGates } from './gates.js';

export interface FleetUser {
  readonly loop: Loop;
  readonly config: LoopConfig;
  readonly fleet: FleetConfig;
  /** The project folder, with the driver's environment. */
  readonly where: Surroundings;
}

/** No method rejects. */
export interface FleetClient {
  /** Before the gates: takes in what other machines have asked of this loop. If unknown, so is the kill switch. */
  catchUp(): Promise<Reading<void>>;
  /** This clone's own, or the shared fleet's where the last admission found those tighter. */
  caps(): Caps;
  /** Brings the queue up to date, and judges both gates. `lookOnly` writes nothing; `resuming` needs no new task. */
  readGates(options: { lookOnly: boolean; resuming: boolean }): Promise<FleetGates>;
  /** Slot, reservation and claim, in one transaction. It clears any older slot of the lane, so hold its tick lock. */
  admit(key: string, options: { resuming: boolean }): Promise<rules.Admission>;
  /** For an admission under which no tick started. */
  giveBack(key: string): Promise<void>;
  /** Renews the leases until the function that it returns is called. Interrupts a tick when the fleet says so. */
  keepAlive(key: string, interrupt: (why: string) => void): () => void;
  /** The fencing check before a commit. Renews the lease. */
  stillHolds(claim: Claim): Promise<Reading<boolean>>;
  /** Frees the slot and books the spend, once for each key. The key need not have been admitted. */
  settle(key: string, result: rules.Settlement): Promise<Reading<null>>;
  /** Notes where the work on a task that the loop no longer owns was parked, for `task show`. */
  noteParked(taskId: string, ref: string, why?: 'discarded'): Promise<Reading<null>>;
  passOnRejections(rejections: readonly Rejection[]): Promise<Reading<null>>;
  /** After the loop's state changed: lets other machines see it. */
  publish(): Promise<void>;
  close(): Promise<void>;
}

const MOST_RECOUNTS = 3;

async function guarded<T>(look: () => Promise<Reading<T>>): Promise<Reading<T>> {
  const reading = await attemptAsync(look);
  return reading.known ? reading.value : reading;
}

export function openFleetClient(user: FleetUser): FleetClient {
  const { loop, config, fleet: fleetConfig, where } = user;
  const { leaseTtlMs } = fleetConfig;
  const connection = connect(loop.project, fleetConfig, where.env);
  const { store, sharedRecords } = connection;
  const owner = connection.owners.nameOf(loop);
  const holder = { owner, lane: loop.lane };
  let observations: Observations | null = null;
  let { caps } = fleetConfig;
  /** A loop that could not hear the fleet may have missed a freeze or a halt, so its gates are unknown too. */
  let heard: Reading<void> = known(undefined);

  /** Whether a tick has ended since pull requests were counted, so that the count may be one too high. */
  async function isCountStale(seen: Observations): Promise<boolean> {
    const view = await store.read();
    return seen.openPrs?.known === true && view.known && view.value.fleet.head.ended !== seen.endedBeforeCount;
  }

  async function readGates(lookOnly: boolean, resuming: boolean): Promise<Reading<FleetGates>> {
    if (!heard.known) return heard;
    const through = lookOnly ? { ...connection, store: await inMemoryCopy(store) } : connection;
    const applicant = applicantOf(holder, config, resuming);
    const lapsed = await lapseClaims(through, owner);
    if (!lapsed.known) return lapsed;
    const cleared = await clearUnstarted(through, loop);
    if (!cleared.known) return cleared;
    if (!lookOnly) for (const task of lapsed.value) await forgetTask(connection, task);
    for (let recounts = 0; ; recounts++) {
      const seen = await judgeFleetGates(through, user, applicant);
      if (!seen.known) return seen;
      const result = seen.value.gates;
      if (lookOnly) return known(result);
      observations = seen.value.observations;
      const { deadSlots } = observations;
      if (sharedRecords !== null && deadSlots.size > 0)
        await amend(store, (fleet, now) => rules.endLeases(fleet, now, deadSlots));
      const waits = result.tasks.verdict === 'pass' && result.fleet.verdict === 'fail';
      if (waits && recounts < MOST_RECOUNTS && (await isCountStale(observations))) continue;
      if (waits) await amend(store, (fleet, now) => rules.joinLine(fleet, now, applicant, process.pid));
      else if (result.tasks.verdict !== 'pass') await amend(store, (fleet) => rules.leaveLine(fleet, owner));
      return known(result);
    }
  }

  async function admit(key: string, resuming: boolean): Promise<Reading<rules.Admission>> {
    if (observations === null) {
      const judged = await readGates(false, resuming);
      if (!judged.known) return judged;
      const { tasks } = judged.value;
      if (tasks.verdict === 'unknown') return known({ admitted: false, gate: 'tasks', verdict: tasks });
    }
    // The gates may have taken minutes. What is heard now is judged again, under the state lock, before the tick starts.
    if (sharedRecords !== null) heard = await applyRemoteRequests(sharedRecords, loop);
    if (!heard.known) return heard;
    const request = { key, applicant: applicantOf(holder, config, resuming), pid: process.pid, config: fleetConfig };
    for (let recounts = 0, seen = observations as Observations; ; recounts++) {
      const ready = await readyWaiters(connection, owner);
      if (!ready.known) return ready;
      const asked = { ...request, observations: { ...seen, readyWaiters: ready.value } };
      const admission = await store.transact((fleet, now) => {
        ({ caps } = underFleetCaps(fleetConfig, fleet));
        return rules.admit(fleet, now, asked);
      });
      const lacksSlot = admission.known && !admission.value.admitted && admission.value.gate === 'fleet';
      if (!lacksSlot || recounts >= MOST_RECOUNTS || !(await isCountStale(seen))) return admission;
      const count = await takeCount(connection, where);
      if (!count.known) return count;
      seen = { ...seen, ...count.value };
    }
  }

  async function stillHolds(claim: Pick<Claim, 'id' | 'fence'>): Promise<Reading<boolean>> {
    return store.transact((fleet, now) => ({
      change: rules.renewLeases(fleet, now, holder, leaseTtlMs),
      result: rules.heldUnder(fleet, claim) !== null,
    }));
  }

  return {
    async catchUp() {
      if (sharedRecords !== null) heard = await applyRemoteRequests(sharedRecords, loop);
      return heard;
    },
    caps: () => caps,
    async readGates({ lookOnly, resuming }) {
      const judged = await guarded(() => readGates(lookOnly, resuming));
      if (judged.known) return judged.value;
      const tasks = config.tasks.length > 0 ? unknown(judged.why) : pass('it needs no task');
      return { tasks, fleet: unknown(judged.why), exhausted: null };
    },
    async admit(key, { resuming }) {
      const admission = await guarded(() => admit(key, resuming));
      observations = null;
      return admission.known ? admission.value : { admitted: false, gate: 'fleet', verdict: unknown(admission.why) };
    },
    // If this fails, the slot is dead once the tick lock is released, and the loop's next admission clears it.
    giveBack: async (key) => void (await amend(store, (fleet, now) => rules.giveBack(fleet, now, key))),
    keepAlive: (key, interrupt) => keepLeasesRenewed(connection, loop, key, interrupt),
    stillHolds,
    async settle(key, result) {
      const settled = await store.transact((fleet, now) => ({
        change: rules.settle(fleet, now, { key, ...holder, leaseTtlMs }, result),
        result: [...fleet.members.values()].some(({ waiting }) => waiting !== null),
      }));
      if (!settled.known) return settled;
      if (settled.value) wakeDaemon(loop.project);
      if (settled.value) await sharedRecords?.nudge();
      return known(null);
    },
    noteParked: (taskId, ref, why) =>
      amend(store, (fleet) => {
        const task = fleet.tasks.get(taskId);
        return task ? { tasks: [{ ...rules.withParkedRef(task, ref), ...(why && { discardedRef: ref }) }] } : {};
      }),
    passOnRejections: (rejections) => passOnRejections(store, loop, rejections),
    publish: async () => void (sharedRecords && (await publishLoop(sharedRecords, loop))),
    close: () => store.close(),
  };
}
