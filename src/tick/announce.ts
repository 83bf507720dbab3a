import { basename, join } from 'node:path';
import { receiversOf } from '../alerts/cursor.js';
import { deliverAlerts } from '../alerts/deliver.js';
import { pingHeartbeat } from '../alerts/heartbeat.js';
import { onceIn } from '../alerts/rate-limit.js';
import { send } from '../alerts/send.js';
import { lastApprovedFleet, openSender } from '../alerts/sender.js';
import { outageAlert } from '../core/alerts/alert.js';
import { insist } from '../core/base/problem.js';
import { attempt, attemptAsync } from '../core/base/reading.js';
import { HOUR, type Instant } from '../core/base/time.js';
import { CANNOT_TICK } from '../core/loop/open-incidents.js';
import { checksum } from '../disk/hash.js';
import { removeFile } from '../disk/remove.js';
import { readLoopEnvironment } from '../loop/environment.js';
import { loopExists, type Loop } from '../loop/loop.js';
import { readLoop } from '../loop/read.js';
import { record } from '../loop/update.js';
import type { Guardian } from '../process/guardian.js';
import { readFleetApproval } from '../project/fleet-approval.js';
import { roomForTicks, type Project } from '../project/project.js';
import { fleetClientFor } from './observe.js';

/** Whether anyone outside this machine's journals is to hear of a change. */
export function hasListeners(project: Project): boolean {
  const fleet = readFleetApproval(project);
  return !fleet.known || fleet.value.config.alerts.length > 0 || fleet.value.config.store !== null;
}

async function publish(loop: Loop, guardian: Guardian): Promise<void> {
  const state = readLoop(loop);
  const approval = state.known ? state.value.approval : null;
  const environment = approval && readLoopEnvironment(loop, approval.config);
  // A summary that cannot be published goes stale, and the other machines say so.
  if (!approval || !environment?.known || environment.value.fleet.config.store === null) return;
  const fleetClient = fleetClientFor(loop, approval, environment.value, guardian);
  await fleetClient.publish();
  await fleetClient.close();
}

/** Sends the alerts that are due, and tells a shared store. Call it with all journalled, and no lock held. */
export async function announce(loop: Loop, guardian: Guardian): Promise<{ nextAt: Instant | null }> {
  if (!hasListeners(loop.project)) return { nextAt: null };
  const [delivery] = await Promise.all([deliverAlerts(loop, guardian), publish(loop, guardian)]);
  return delivery;
}

/** Never rejects. */
export async function heartbeat({ project }: Loop): Promise<void> {
  const fleet = readFleetApproval(project);
  if (fleet.known && fleet.value.config.heartbeat !== null) await pingHeartbeat(project);
}

/** Without the journal nothing can keep track of this alert, so it has no all-clear, and is repeated while it lasts. */
async function announceUnrecorded({ project, name }: Loop, guardian: Guardian, why: string): Promise<void> {
  const { host, root } = project;
  const room = roomForTicks(project);
  const about = room.known ? { loop: name, subject: 'tick', why } : { loop: null, subject: 'disk', why: room.why };
  const fleet = lastApprovedFleet(project);
  const sender = openSender(project, fleet);
  const news = { edge: 'start', at: Date.now(), loop: about.loop, subject: about.subject } as const;
  const alert = outageAlert(root, basename(root), { ...news, detail: sender.redact(about.why) });
  const sending = receiversOf(fleet).map(async ({ config, key }) => {
    const sentFile = join(host.home, 'alerted', checksum(JSON.stringify([root, about.loop, key])));
    const isDue = attempt(() => onceIn(sentFile, 6 * HOUR));
    if (isDue.known && !isDue.value) return;
    if ((await send(sender, guardian, config, alert)).is !== 'delivered') removeFile(sentFile);
  });
  await Promise.all(sending);
}

/** For a tick that threw, under a driver whose output nobody may be reading. Never rejects: the error itself goes on. */
export async function announceError(loop: Loop, guardian: Guardian, why: string): Promise<void> {
  const recorded = await attemptAsync(async () => {
    if (!loopExists(loop)) return;
    insist(roomForTicks(loop.project));
    const { approval } = insist(readLoop(loop));
    if (approval === null) return;
    const environment = readLoopEnvironment(loop, approval.config);
    const detail = environment.known ? environment.value.redact(why) : why;
    await record(loop, { is: 'incident', ...CANNOT_TICK, detail });
    await announce(loop, guardian);
  });
  if (!recorded.known) await attemptAsync(() => announceUnrecorded(loop, guardian, why));
}
