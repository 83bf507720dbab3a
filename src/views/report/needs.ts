// What waits for a person, from a loop's record and from the queue.
import { stepsFor, incidentHeadline } from '../../core/alerts/alert.js';
import type { Activity } from '../../core/report/activity.js';
import type { OpenIncident } from '../../core/loop/state.js';
import { oneLine, plural, shellWord } from '../../core/base/text.js';
import { iso } from '../../core/base/time.js';
import { unblockingStep } from '../../core/tasks/answer.js';
import type { Present } from './loops.js';
import { need, type Need } from './shape.js';
import { pullRequestNotes } from '../review/pull-request.js';
import type { TaskView } from '../tasks.js';

function statusNeeds(loop: string, { standing: { status } }: Present): Need[] {
  if (status.is !== 'halted' && status.is !== 'paused') return [];
  const about = { loop, since: iso(status.since) };
  if (status.is === 'halted') {
    const [summary, steps] = [`${loop} is halted on ${status.reason}`, stepsFor(loop, 'halted', status.reason, [])];
    return [need({ ...about, kind: 'halted', summary, detail: status.detail, steps })];
  }
  const steps = [{ label: 'Go on', command: `loopctl resume ${loop}` }];
  return [need({ ...about, kind: 'paused', summary: `${loop} is paused`, detail: status.reason, steps })];
}

/** A config that has changed is `unapproved`, which is seen from the files themselves. */
function holdNeeds(loop: string, { heldUntilMended: hold }: Present): Need[] {
  if (!hold || hold.gate === 'config') return [];
  const [summary, steps] = [`${loop} ${incidentHeadline('held', hold.gate)}`, stepsFor(loop, 'held', hold.gate, [])];
  return [need({ kind: 'held', loop, summary, detail: hold.reason, since: iso(hold.since), steps })];
}

function incidentNeeds(
  loop: string,
  present: Present,
  activity: Activity,
  { kind, subject, since, detail: kept }: OpenIncident,
): Need[] {
  if (kind === 'halted' || kind === 'held' || kind === 'fallback' || kind === 'alert_undelivered') return [];
  const { hold } = present.standing;
  const detail = activity.details.get(`${kind} ${subject}`) ?? kept ?? (hold?.gate === subject ? hold.reason : null);
  const steps = stepsFor(loop, kind, subject, present.checks);
  return [
    need({ kind, loop, summary: `${loop} ${incidentHeadline(kind, subject)}`, detail, since: iso(since), steps }),
  ];
}

/** Work that nobody checked needs a look even after the checker is back. */
function degradedNeeds(loop: string, present: Present, activity: Activity, still: readonly OpenIncident[]): Need[] {
  const ticks = activity.notable.filter(({ outcome }) => outcome === 'degraded');
  const latest = ticks.at(-1);
  const open = still.flatMap((incident) => incidentNeeds(loop, present, activity, incident));
  if (latest === undefined) return open;
  const causes = still.map(({ subject }, index) => `${subject} is still blind: ${oneLine(open[index]?.detail ?? '')}`);
  const summary = `${loop} had ${plural(ticks.length, 'degraded tick')}, let through without a check`;
  const steps = [{ label: 'Look', command: `loopctl incidents ${loop} --kind degraded` }, ...(open[0]?.steps ?? [])];
  return [need({ kind: 'degraded', loop, summary, detail: causes.join('\n') || latest.reason, steps })];
}

export function loopNeeds(loop: string, present: Present, activity: Activity): Need[] {
  // A loop that is done has no next tick to be blind or late for.
  const open = present.standing.status.is === 'done' ? [] : present.openIncidents;
  const degraded = open.filter(({ kind }) => kind === 'degraded');
  const others = open.filter(({ kind }) => kind !== 'degraded');
  return [
    ...statusNeeds(loop, present),
    ...holdNeeds(loop, present),
    ...others.flatMap((incident) => incidentNeeds(loop, present, activity, incident)),
    ...degradedNeeds(loop, present, activity, degraded),
    ...present.needs,
  ];
}

export type Unsent = Present['undelivered'][number] & { readonly loop: string };

/** One for each receiver, however many loops wait for it. */
export function receiverNeeds(unsent: readonly Unsent[]): Need[] {
  return [...new Set(unsent.map(({ receiver }) => receiver))].map((receiver) => {
    const owed = unsent.filter((one) => one.receiver === receiver);
    const loop = owed.length === 1 ? (owed[0] as Unsent).loop : null;
    const alerts = plural(
      owed.reduce((all, { waiting }) => all + waiting, 0),
      'alert',
    );
    const summary = `${alerts} about ${loop ?? `${owed.length} loops`} did not reach ${receiver}`;
    const detail = [...new Set(owed.map(({ why }) => why))].join('\n');
    return need({
      kind: 'alert_undelivered',
      loop,
      summary,
      detail,
      steps: [{ label: 'Try it', command: 'loopctl alert test' }],
    });
  });
}

export function reviewNeed(loop: string | null, what: string, url: string, notes: readonly string[] = []): Need {
  const steps = [{ label: 'Review', command: `gh pr view --web ${shellWord(url)}` }];
  return need({
    kind: 'review',
    loop,
    summary: `a pull request waits for review: ${what}`,
    detail: notes.join('\n') || null,
    steps,
  });
}

export function taskNeeds(task: TaskView): Need[] {
  const { state, reason, pull_request } = task;
  const [loop, id, title] = [task.owner ?? task.last_owner, shellWord(task.id), oneLine(task.title, 80)];
  const look = { label: 'Look', command: `loopctl task show ${id}` };
  if (state === 'blocked') {
    const asks = task.question !== null;
    const summary = `${asks ? 'a task has a question for you' : 'a task is blocked'}: ${title}`;
    return [need({ kind: 'blocked', loop, summary, detail: reason, steps: [look, unblockingStep(task.id, asks)] })];
  }
  if (state !== 'review') return [];
  if (pull_request !== null) return [reviewNeed(loop, title, pull_request, pullRequestNotes(task.pull_request_status))];
  const steps = [look, { label: 'Accept', command: `loopctl task move ${id} done` }];
  return [need({ kind: 'review', loop, summary: `a task waits for review: ${title}`, detail: reason, steps })];
}

/** Tasks that can never start, since one that they come after is dropped or missing. */
export function strandedNeeds(tasks: readonly TaskView[]): Need[] {
  const byId = new Map(tasks.map((task) => [task.id, task]));
  return tasks.flatMap(({ id, title, state, waits_for: waitsFor }) => {
    const gone =
      state === 'todo' ? waitsFor.find((other) => (byId.get(other)?.state ?? 'dropped') === 'dropped') : undefined;
    if (gone === undefined) return [];
    const earlier = byId.get(gone);
    const steps = [
      { label: 'Drop it', command: `loopctl task move ${shellWord(id)} dropped` },
      ...(earlier ? [{ label: 'Or free it', command: `loopctl task move ${shellWord(gone)} done` }] : []),
    ];
    const summary = `a task cannot start: ${oneLine(title, 80)}`;
    const detail = `it comes after ${gone}, which is ${earlier ? 'dropped' : 'missing'}`;
    return need({ kind: 'blocked', loop: null, summary, detail, steps });
  });
}
