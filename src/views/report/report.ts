import { heartbeatFailure } from '../../alerts/heartbeat.js';
import { insist } from '../../core/base/problem.js';
import { activityIn } from '../../core/report/activity.js';
import { asTypedElsewhere, machineOf } from '../../core/fleet/machines.js';
import { attemptAsync, messageOf } from '../../core/base/reading.js';
import { addCharge, type Tallies } from '../../core/base/spend.js';
import { DAY, iso, type Instant } from '../../core/base/time.js';
import { fleetConfigState } from '../../loop/config-watch.js';
import { readFleetApproval } from '../../project/fleet-approval.js';

import type { Project } from '../../project/project.js';
import { presentFreeze } from '../fleet-status.js';
import { lookAtTasks } from '../tasks.js';
import { activityOf, spendReport } from './activity.js';
import { buildReview } from '../review/review.js';
import { branchNeeds } from './branch.js';
import { loopsInView, type LoopRecord } from './loops.js';
import { loopNeeds, receiverNeeds, reviewNeed, strandedNeeds, taskNeeds, type Unsent } from './needs.js';
import { type LoopActivity, need, type Need, NEED_KINDS, OTHER_MACHINES, type Report, unavailable } from './shape.js';

export type { Report } from './shape.js';

/** Limits how many gits run at once. */
const LOOPS_AT_ONCE = 8;

interface Part {
  readonly loop: Report['loops'][number];
  readonly needs: readonly Need[];
  readonly unsent: readonly Unsent[];
  readonly spent: Tallies | null;
}

function withRemoteCommands(what: Need): Need {
  return need({
    ...what,
    steps: what.steps.map((step) => ({ ...step, command: asTypedElsewhere(what.loop ?? '', step.command) })),
  });
}

async function partOf(record: LoopRecord, since: Instant, now: Instant): Promise<Part> {
  const { name } = record;
  try {
    const present = await record.present();
    const booked = activityIn(record.eventsBackwards(), present.standing, since, now);
    const unbooked = present.unbooked.filter(({ at }) => at >= since).map(({ charge }) => charge);
    const activity = { ...booked, spent: unbooked.reduce(addCharge, booked.spent) };
    const shown = activityOf(name, present.standing, activity);
    if (record.removed)
      return { loop: { ...shown, held: [], removed: true }, needs: [], unsent: [], spent: activity.spent };
    // Another machine's branch cannot be seen, so a pull request without a task is listed while its loop pushes to it.
    const own =
      machineOf(name) !== null &&
      activity.notable.findLast(({ task, pullRequest }) => task === null && pullRequest !== null)?.pullRequest;
    return {
      loop: {
        ...shown,
        finished: present.finished ?? shown.finished,
        ...(record.heardAt && { heard_at: iso(record.heardAt) }),
      },
      needs: [
        ...loopNeeds(name, present, activity).map(withRemoteCommands),
        ...(own ? [reviewNeed(name, `the work of ${name}`, own)] : []),
      ],
      unsent: present.undelivered.map((owed) => ({ ...owed, loop: name })),
      spent: activity.spent,
    };
  } catch (error) {
    const reason = messageOf(error);
    const needs = [
      unavailable(name, name, reason, name === OTHER_MACHINES ? 'loopctl status' : `loopctl status ${name}`),
    ];
    return { loop: { name, available: false, status: null, reason }, needs, unsent: [], spent: null };
  }
}

async function freezeNeeds(project: Project): Promise<Need[]> {
  const freeze = await presentFreeze(project);
  if (!freeze.known)
    return [unavailable(null, 'the kill switch', `${freeze.why}. Every loop is held`, 'loopctl status')];
  if (freeze.value === null) return [];
  const steps = [{ label: 'Go on', command: `loopctl thaw${freeze.value.everywhere ? ' --everywhere' : ''}` }];
  return [need({ kind: 'frozen', loop: null, summary: 'the kill switch is on', detail: freeze.value.reason, steps })];
}

function fleetNeeds(project: Project): Need[] {
  const config = fleetConfigState(project, readFleetApproval(project));
  if (!config.known) return [unavailable(null, 'fleet.yaml', config.why, 'loopctl fleet plan')];
  if (config.value.is !== 'differs') return [];
  const { why: detail, cure: command } = config.value;
  const steps = [{ label: 'Accept', command }];
  return [need({ kind: 'unapproved', loop: null, summary: 'fleet.yaml waits for approval', detail, steps })];
}

function heartbeatNeeds(project: Project): Need[] {
  // An approval that cannot be read is in `fleetNeeds`.
  const fleet = readFleetApproval(project);
  const detail = fleet.known ? heartbeatFailure(project, fleet.value.config) : null;
  if (detail === null) return [];
  const steps = [{ label: 'Try it', command: 'loopctl alert test' }];
  return [need({ kind: 'alert_undelivered', loop: null, summary: 'the heartbeat is not heard', detail, steps })];
}

async function queuePart(
  project: Project,
  only: string | undefined,
  alreadyReported: ReadonlySet<string>,
): Promise<{ needs: Need[]; setAside: number | null }> {
  const read = await attemptAsync(async () => insist(await lookAtTasks(project, 'files')));
  const unseen = (why: string): Need => unavailable(null, 'the list of tasks', why, 'loopctl task list');
  if (!read.known) return { needs: [unseen(read.why)], setAside: null };
  const { tasks, unread } = read.value;
  const needs = [
    ...tasks.flatMap(taskNeeds).filter(({ loop }) => only === undefined || loop === only),
    // Any loop may be the one that waits for it.
    ...strandedNeeds(tasks),
    ...unread.flatMap(({ why }) => (alreadyReported.has(why) ? [] : unseen(why))),
  ];
  if (unread.length > 0) return { needs, setAside: null };
  return {
    needs,
    setAside: read.value.setAside.filter(({ loops }) => only === undefined || loops.includes(only)).length,
  };
}

function isWorthListing(loop: Part['loop']): boolean {
  return !loop.available || !loop.removed || loop.ticks > 0 || loop.spent.cost_usd !== 0;
}

function totalsOf(parts: readonly Part[]): Report['totals'] {
  const read = parts.map(({ loop }) => loop).filter((loop) => loop.available);
  if (read.length === 0 && parts.length > 0) return null;
  const total = (count: (loop: LoopActivity) => number): number => read.reduce((all, loop) => all + count(loop), 0);
  const tasksIn = (state: string): number => total(({ tasks }) => tasks.filter((task) => task.state === state).length);
  return {
    ticks: total(({ ticks }) => ticks),
    tasks_done: tasksIn('done'),
    tasks_in_review: tasksIn('review'),
    tasks_blocked: tasksIn('blocked'),
    commits: total(({ commits }) => commits.length),
    pull_requests: total(({ pull_requests }) => pull_requests.length),
    degraded_ticks: total(({ outcomes }) => outcomes.degraded ?? 0),
    unchecked_ticks: total(({ unchecked_ticks }) => unchecked_ticks),
    spent: spendReport(parts.flatMap(({ spent }) => spent ?? [])),
  };
}

/** Changes nothing. What cannot be read is in the report as unavailable; only a loop that does not exist is an error. */
export async function buildReport(
  project: Project,
  options: { loop?: string; since?: Instant; now?: Instant } = {},
): Promise<Report> {
  const { now = Date.now(), since = now - DAY } = options;
  const records = await loopsInView(project, options.loop, { since, of: 'report' });
  const parts: Part[] = [];
  for (let from = 0; from < records.length; from += LOOPS_AT_ONCE) {
    const batch = records.slice(from, from + LOOPS_AT_ONCE);
    parts.push(...(await Promise.all(batch.map((record) => partOf(record, since, now)))));
  }
  const queue = await queuePart(
    project,
    options.loop,
    new Set(parts.flatMap(({ loop }) => (loop.available ? [] : loop.reason))),
  );
  const isHere = options.loop === undefined || machineOf(options.loop) === null;
  const review = isHere ? await buildReview(project, { loop: options.loop, onlyHere: true, now }) : null;
  const unread = new Set(parts.flatMap(({ loop }) => (loop.available ? [] : loop.name)));
  const needs = [
    ...(review ? branchNeeds(review, unread) : []),
    ...(await freezeNeeds(project)),
    ...fleetNeeds(project),
    ...parts.flatMap((part) => part.needs),
    ...receiverNeeds(parts.flatMap((part) => part.unsent)),
    ...heartbeatNeeds(project),
    ...queue.needs,
  ].sort((one, other) => NEED_KINDS.indexOf(one.kind) - NEED_KINDS.indexOf(other.kind));
  return {
    project: project.root,
    since: iso(since),
    until: iso(now),
    complete: needs.every(({ kind }) => kind !== 'unavailable'),
    needs_you: needs,
    set_aside: queue.setAside,
    totals: totalsOf(parts),
    loops: parts.map(({ loop }) => loop).filter(isWorthListing),
  };
}
