// The OS entry that keeps the daemon running.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { without } from '../core/base/environment.js';
import { insist, Problem } from '../core/base/problem.js';
import { attempt, attemptAsync, type Reading } from '../core/base/reading.js';
import { checksum } from '../disk/hash.js';
import { removeFile } from '../disk/remove.js';
import { homeFrom, type Host } from '../project/host.js';
import {
  defaultScheduler,
  inspectKit,
  installKit,
  judgeEntry,
  removeKit,
  SCHEDULERS,
  type EntryReport,
  type Kit,
} from './installer.js';
import {
  installedService,
  readInstallation,
  serviceRecordFile,
  type Installation,
  type SchedulerName,
} from './schedule-record.js';
import { must } from './scheduler.js';
import { launcherOf, renderStub, stubExtension } from './stub.js';

/** There is one daemon for each LOOPCTL_HOME, so any but the usual one has a name of its own. */
function entryId(host: Host): string {
  const usual = attempt(() => homeFrom(without(host.env, ['LOOPCTL_HOME']), host.cwd, process.platform));
  return usual.known && usual.value === host.home ? 'loopctl' : `loopctl-${checksum(host.home).slice(-8)}`;
}

function stubFile(host: Host, scheduler: SchedulerName): string {
  return join(host.home, `run-loopctl${stubExtension(scheduler)}`);
}

function kitFor(host: Host, record: Installation): Kit {
  const { launcher, id } = record;
  return {
    record,
    recordFile: serviceRecordFile(host),
    stub: renderStub(host, record.with, {
      launcher,
      folder: host.home,
      env: {},
      words: [],
      cure: 'loopctl service install',
    }),
    entry: {
      id,
      kind: 'daemon',
      description: `loopctl daemon for ${host.home}`,
      stub: stubFile(host, record.with),
      errorLog: join(host.home, 'service.log'),
      timetable: null,
    },
  };
}

function earlierRecord(host: Host): Installation | null {
  // Installing is the cure for a record that cannot be read.
  const earlier = readInstallation(serviceRecordFile(host));
  return earlier.known ? earlier.value : null;
}

export async function serviceKit(host: Host, scheduler: SchedulerName | undefined): Promise<Kit> {
  const chosen = scheduler ?? earlierRecord(host)?.with ?? (await defaultScheduler(host));
  mkdirSync(host.home, { recursive: true, mode: 0o700 });
  return kitFor(host, { version: 1, with: chosen, id: entryId(host), root: host.home, launcher: launcherOf(host) });
}

/** Says whether anything changed. */
export async function installService(host: Host, kit: Kit): Promise<boolean> {
  const old = earlierRecord(host);
  if (old !== null && (old.with !== kit.record.with || old.id !== kit.record.id)) {
    // The old entry goes only if the new one can take its place.
    await inspectKit(host, kit);
    await removeKit(host, old, 'daemon', [stubFile(host, old.with)]);
  }
  return installKit(host, kit, true);
}

/** cron cannot be told to run a job now, so this does what it will do, in the environment that it will give. */
export async function startUnderCron(host: Host, { entry }: Kit): Promise<void> {
  await must(
    { ...host, env: await SCHEDULERS.cron.environment(host) },
    'env',
    '-u',
    'LC_ALL',
    '/bin/sh',
    entry.stub,
    'daemon',
    '--detach',
  );
}

/** Says whether there was one. `scheduler` is where to look, should the record be lost. */
export async function removeService(host: Host, scheduler: SchedulerName | undefined): Promise<boolean> {
  const earlier = readInstallation(serviceRecordFile(host));
  if (!earlier.known && scheduler === undefined) {
    throw new Problem('blind', `${earlier.why}. Say where to look: loopctl service uninstall --with systemd`);
  }
  const old = earlierRecord(host) ?? (scheduler && { with: scheduler, id: entryId(host) });
  const removed = old !== undefined && (await removeKit(host, old, 'daemon', [stubFile(host, old.with)]));
  return removeFile(serviceRecordFile(host)) || removed;
}

/** Asks the scheduler itself. null if none is installed. */
export function inspectService(host: Host): Promise<Reading<EntryReport | null>> {
  return attemptAsync(async () => {
    const record = insist(installedService(host));
    if (record === null) return null;
    const kit = kitFor(host, record);
    const entryState = await inspectKit(host, kit);
    return { kit, ...entryState, ...judgeEntry(kit, entryState, false, 'loopctl service install') };
  });
}
