// The other machines' loops, for `report` and `incidents`.
import { attemptAsync, known } from '../../core/base/reading.js';
import { plural } from '../../core/base/text.js';
import { machineOf } from '../../core/fleet/machines.js';
import { holdForPerson } from '../../core/loop/holds.js';
import { heldStateOf, TICKING } from '../../core/report/held-time.js';
import { iso, MINUTE, type Instant } from '../../core/base/time.js';
import { unbookedIn } from '../../core/report/unbooked.js';
import { REMEMBERED_MS, type Heard } from '../../fleet/shared-records.js';
import { withSharedRecords } from '../../fleet/connection.js';
import { unmergedThere } from '../../fleet/unmerged.js';
import type { Dated } from '../../loop/timeline.js';
import type { Project } from '../../project/project.js';
import { findHeard, isListed, noOtherMachines, whyUnreadable } from '../remote-status.js';
import { laneViews } from '../status.js';
import type { LoopRecord, Present } from './loops.js';
import { need, OTHER_MACHINES, unavailable, type Need } from './shape.js';

/** A `run` or a daemon is heard from at least once a minute. */
const SILENT_AFTER_MS = 5 * MINUTE;

function presentOf({ owner, heardAt, retired, summary }: Heard, now: Instant): Present {
  const { state, ticking, drivers, undelivered } = summary;
  const checks = (state.approval?.config.checks ?? []).map(({ name }) => name);
  const unbooked = unbookedIn(
    state,
    laneViews(
      state,
      () => ticking,
      () => summary.workspace,
    ),
  );
  if (retired) {
    const status = { is: 'done', since: heardAt, reason: 'it has left the fleet' } as const;
    return { standing: { ...TICKING, status }, openIncidents: [], checks, undelivered: [], unbooked, needs: [] };
  }
  const driven = ticking || drivers.includes('run') || drivers.includes('daemon');
  const silent = driven && state.status.is === 'running' && now - heardAt > SILENT_AFTER_MS;
  const why = `it was being driven, and has not been heard from since ${iso(heardAt)}`;
  return {
    standing: heldStateOf(state),
    openIncidents: state.openIncidents,
    heldUntilMended: holdForPerson(state, summary.at),
    checks,
    undelivered: undelivered.known ? undelivered.value : [],
    unbooked,
    needs: [
      ...(silent ? [unavailable(owner, `the latest of ${owner}`, why, `loopctl status ${owner}`)] : []),
      ...(undelivered.known
        ? []
        : [unavailable(owner, `the record of ${owner}'s alerts`, undelivered.why, `loopctl status ${owner}`)]),
    ],
  };
}

async function mergeNeeds(project: Project, heard: Heard): Promise<Need[]> {
  const { owner } = heard;
  const [command, unmerged] = [`loopctl review ${owner}`, await attemptAsync(() => unmergedThere(project, heard))];
  if (!unmerged.known) return [unavailable(owner, `the branch of ${owner}`, unmerged.why, command)];
  if (unmerged.value.length === 0) return [];
  const commits = plural(unmerged.value.length, 'commit');
  const summary = `${owner} had ${commits} to merge on the machine ${machineOf(owner)} when last heard from`;
  return [need({ kind: 'merge', loop: owner, summary, steps: [{ label: 'Review', command }] })];
}

function unreadable(name: string, why: string): LoopRecord {
  const refuse = (): never => {
    throw new Error(why);
  };
  return { name, eventsBackwards: refuse, present: () => Promise.resolve().then(refuse) };
}

/** A store that cannot be read is one record, which cannot be read either. Throws a Problem if `name` names no loop. */
export async function remoteRecords(
  project: Project,
  name: string | undefined,
  { since, of }: { since: Instant; of: 'incidents' | 'report' },
): Promise<LoopRecord[]> {
  const records = await withSharedRecords(project, async (sharedRecords) => {
    const roll = await sharedRecords.heardLoops();
    if (!roll.known) return roll;
    const { now } = roll.value;
    // The span was given by this machine's clock, and the events are dated by the store's.
    const skewMs = Math.round((now - Date.now()) / MINUTE) * MINUTE;
    const events = await sharedRecords.events(since + skewMs, of);
    if (!events.known) return events;
    const eventsOf = (owner: string): Dated[] =>
      (events.value.get(owner) ?? []).map((one) => ({ ...one, at: one.at - skewMs }));
    const forgotten: Dated[] = since < Date.now() - REMEMBERED_MS ? [{ at: since, event: { is: 'gap' } }] : [];
    const inView = (heard: Heard): boolean =>
      isListed(heard, now) || eventsOf(heard.owner).some(({ at }) => at >= since);
    const loops = roll.value.loops.filter((heard) => inView(heard) && (name === undefined || heard.owner === name));
    if (name !== undefined && loops.length === 0) findHeard(roll.value, name, sharedRecords.machine);
    return known(
      loops.map((heard): LoopRecord => {
        const why = whyUnreadable(heard);
        if (why !== null) return unreadable(heard.owner, why);
        return {
          name: heard.owner,
          heardAt: heard.heardAt,
          eventsBackwards: () => [...eventsOf(heard.owner), ...forgotten],
          async present() {
            const present = presentOf(heard, now);
            const merges = of === 'report' && isListed(heard, now) ? await mergeNeeds(project, heard) : [];
            return { ...present, needs: [...present.needs, ...merges] };
          },
        };
      }),
    );
  });
  if (!records.known) return [unreadable(name ?? OTHER_MACHINES, records.why)];
  if (records.value === null && name !== undefined) throw noOtherMachines(name);
  return records.value ?? [];
}
