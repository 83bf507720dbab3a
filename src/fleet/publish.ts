// Tells the other machines how a loop stands, and what its journal has gained.
import { undeliveredAlerts } from '../alerts/undelivered.js';
import { insist } from '../core/base/problem.js';
import { attemptAsync, type Reading } from '../core/base/reading.js';
import type { LoopEvent } from '../core/loop/events.js';
import { openTicks } from '../core/loop/lanes.js';
import type { LoopState } from '../core/loop/state.js';
import { historyBackwards } from '../disk/journal-parts.js';
import { eventsOf } from '../disk/ledger.js';
import { isDaemonRunning, isRunInForeground } from '../loop/drivers.js';
import { workspaceFolder, type Loop } from '../loop/loop.js';
import { ledgerOf, readLoop } from '../loop/read.js';
import { isTicking } from '../loop/tick-owner.js';
import type { Dated } from '../loop/timeline.js';
import { readFleetApproval } from '../project/fleet-approval.js';
import { readFreeze } from '../project/freeze.js';
import { isRegistered } from '../project/registry.js';
import { installedSchedule } from '../schedulers/schedule-record.js';
import { ownerStateOf } from './owners.js';
import { REMEMBERED_MS, SUMMARY_FORMAT, type JournalMark, type News, type SharedRecords } from './shared-records.js';
import { unmergedHere } from './unmerged.js';

/** What `report` and `incidents` read. */
const SHARED: readonly LoopEvent['is'][] = [
  'transition',
  'held',
  'released',
  'charged',
  'waiting',
  'settled',
  'sent_back',
  'incident',
];
/** Past this many at once, the older ones are left out, and reports say that their figures are incomplete. */
const MOST_LINES = 10_000;
const GAP = { is: 'gap' } as const;

function linesSince(loop: Loop, from: JournalMark | null): Pick<News, 'to' | 'lines'> {
  const lines: (JournalMark & { events: Dated['event'][] })[] = [];
  const forgotten = Date.now() - REMEMBERED_MS;
  let to: JournalMark | undefined;
  for (const line of historyBackwards<LoopEvent>(loop.journal)) {
    if (line.is !== 'entry') continue;
    const { seq, at } = line.entry;
    to ??= { seq, at };
    if ((seq === from?.seq && at === from.at) || at < forgotten) break;
    const events = eventsOf(ledgerOf(loop), line.entry).flatMap((event): Dated['event'][] => {
      return event.is === 'restored' ? [GAP] : SHARED.includes(event.is) ? [event] : [];
    });
    if (events.length === 0) continue;
    if (lines.push({ seq, at, events: lines.length < MOST_LINES ? events : [GAP] }) > MOST_LINES) break;
  }
  return { to: to ?? { seq: 0, at: 0 }, lines: lines.reverse() };
}

/** Those that come back by themselves. */
function lastingDrivers(loop: Loop, { approval }: LoopState): string[] {
  const drivers = isRunInForeground(loop) ? ['run'] : [];
  if (!approval?.config.schedule) return drivers;
  return isRegistered(loop.project) && isDaemonRunning(loop.project.host) ? [...drivers, 'daemon'] : drivers;
}

export function publishLoop(sharedRecords: SharedRecords, loop: Loop): Promise<Reading<unknown>> {
  return attemptAsync(async () => {
    const from = insist(await sharedRecords.publishedUpTo(loop.name));
    // The journal first, so that the summary is no older than the line that it is filed under.
    const journal = linesSince(loop, from);
    const state = insist(readLoop(loop));
    const ticking = openTicks(state).length > 0 && (await isTicking(loop));
    const drivers = lastingDrivers(loop, state);
    const installed = installedSchedule(loop);
    const summary = {
      format: SUMMARY_FORMAT,
      state,
      ticking,
      root: loop.project.root,
      workspace: workspaceFolder(loop, state),
      drivers: installed.known && installed.value ? [...drivers, installed.value.with] : drivers,
      undelivered: undeliveredAlerts(loop, state, insist(readFleetApproval(loop.project)).config),
      unmerged: await attemptAsync(() => unmergedHere(loop, state)),
      freeze: readFreeze(loop.project, null),
      at: Date.now(),
    };
    const { halted, pending, ready } = ownerStateOf(state);
    // The work of a tick under way is kept by its lease, and a slot only for a driver that will ask again.
    const standing = { halted, pending: pending && !ticking, ready: ready && drivers.length > 0 };
    return insist(await sharedRecords.publish(loop.name, { summary, standing, from, ...journal }));
  });
}
