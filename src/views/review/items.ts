// One loop's part of the review.
import type { Step } from '../../core/alerts/alert.js';
import type { Tally } from '../../core/base/spend.js';
import { shellWord } from '../../core/base/text.js';
import { iso, type Instant } from '../../core/base/time.js';
import type { LoopConfig } from '../../core/loop/config.js';
import type { TickSummary } from '../../core/loop/state.js';
import { fileFlags, flagNaming, needsText } from '../../core/review/file-flags.js';
import { FLAG_KINDS } from '../../core/review/flag.js';
import { tickFlags } from '../../core/review/tick-flags.js';
import {
  type Range,
  rangesOf,
  tickedOffBy,
  UNCHANGED_LISTED_MS,
  unmergedWork,
  type Work,
} from '../../core/review/work.js';
import { questionOf, unblockingStep } from '../../core/tasks/answer.js';
import { A_PERSON } from '../../core/tasks/feedback.js';
import { hasOpenPullRequest, isFinished, type Task } from '../../core/tasks/tasks.js';
import { isAccepted } from '../../core/tick/judgement.js';
import type { Loop } from '../../loop/loop.js';
import { spendReport } from '../report/activity.js';
import { pullRequestView } from './pull-request.js';
import { spentView } from '../spent.js';
import { pullRequestWork, type BranchWork } from './branch.js';
import { joinFiles, ownFiles, plansOf, type OwnFile } from './own-files.js';
import { isBeforeTasks, pastTicks, ticksOnTask } from './past-ticks.js';
import { rejectCommand } from './send-back.js';
import type { BlockedItem, ReviewItem } from './shape.js';

export interface LoopInReview {
  readonly loop: Loop;
  /** What the queue calls it. */
  readonly owner: string;
  readonly config: LoopConfig;
  readonly branch: BranchWork | null;
  /** By id. Empty if the queue could not be read. */
  readonly tasks: ReadonlyMap<string, Task>;
}

interface PlacedWork extends Work {
  readonly ranges: readonly Range[];
}

const UNRECORDED: Tally = { total: 0, estimated: 0, counted: 0, unmeasured: 1, why: 'its tick is not in the journal' };

/** The loop's accepted work that is not in the base, and its blocked tasks. */
async function findWork(
  { loop, owner, branch, tasks }: LoopInReview,
  now: Instant,
): Promise<{ work: PlacedWork[]; blocked: Work[] }> {
  const own = [...tasks.values()].filter((task) => task.lastOwner === owner && !isFinished(task));
  const inPullRequests = new Map<string | null, Awaited<ReturnType<typeof pullRequestWork>>>();
  for (const task of own) {
    if (branch && task.commit !== null && hasOpenPullRequest(task))
      inPullRequests.set(task.id, await pullRequestWork(loop, task.commit, branch.tip));
  }
  const commits = [
    ...(branch?.commits.filter(({ task }) => !inPullRequests.has(task)) ?? []),
    ...[...inPullRequests.values()].flatMap((each) => each.commits),
  ];
  const blocked = own.filter(({ state }) => state === 'blocked').map(({ id }) => id);
  if (branch === null && blocked.length === 0) return { work: [], blocked: [] };

  const unseen = new Set(commits.map(({ tickId }) => tickId));
  const isBefore = isBeforeTasks([...blocked, ...commits.flatMap(({ task }) => task ?? [])]);
  const ticks = pastTicks(loop, (tick) => {
    const isRecentTask = tick.summary.task !== null && now - tick.summary.endedAt < UNCHANGED_LISTED_MS;
    const isWanted = unseen.delete(tick.id) || unseen.size > 0 || isRecentTask;
    return isBefore(tick) && !isWanted;
  });
  const isDone = (task: string): boolean => (tasks.get(task)?.state ?? 'done') === 'done';
  // In place, accepted work is in the person's own files already.
  const work = branch ? unmergedWork(commits, ticks, tickedOffBy(branch.others), isDone, now) : [];
  return {
    work: work.map((each) => ({
      ...each,
      ranges: [inPullRequests.get(each.task)?.range ?? rangesOf(each.commits)].flat(),
    })),
    blocked: blocked.map((task) => ({ task, commits: [], ticks: ticksOnTask(ticks, task) })),
  };
}

function stepsFor(
  { loop: { name: loop }, config, tasks }: LoopInReview,
  { task, commits }: Work,
  pullRequest: string | null,
): Step[] {
  // Commits on a branch to merge are rejected where they are. Any other work goes with its task's last owner.
  const isOnBranch = commits.length > 0 && config.deliver === 'branch';
  const rejectedAt = isOnBranch || task === null ? loop : (tasks.get(task)?.lastOwner ?? loop);
  const part = task === null ? `--tick ${commits[0]?.iteration}` : `--task ${shellWord(task)}`;
  return [
    ...(commits.length > 0 ? [{ label: 'Look', command: `loopctl diff ${loop} ${part}` }] : []),
    ...(pullRequest ? [{ label: 'Open', command: `gh pr view --web ${shellWord(pullRequest)}` }] : []),
    ...(task ? [{ label: 'Send back', command: rejectCommand(task, rejectedAt) }] : []),
  ];
}

function itemOf(subject: LoopInReview, work: Work, files: readonly OwnFile[]): ReviewItem {
  const { loop, config, tasks } = subject;
  const { commits } = work;
  const summaries = work.ticks.map(({ summary }) => summary);
  const last = summaries.findLast(({ outcome }) => isAccepted(outcome)) ?? summaries.at(-1);
  const task = work.task === null ? undefined : tasks.get(work.task);
  const became = summaries.at(-1)?.task?.became ?? 'done';
  const state = task?.state ?? (became === 'lost' ? 'todo' : became);
  const pullRequest = task ? task.pullRequest : (last?.pullRequest ?? null);
  const changed = joinFiles(files).map(({ file }) => file);
  const flags = [
    ...fileFlags(files.map(({ texts }) => texts)),
    ...tickFlags(work, config),
    ...flagNaming('nothing_changed', task && state === 'done' && changed.length === 0 ? ['done, with no change'] : []),
  ];
  return {
    loop: loop.name,
    task: work.task,
    title: task?.title ?? last?.task?.title ?? (commits[0]?.message.split('\n', 1)[0] as string),
    state,
    summary: summaries.findLast((each) => isAccepted(each.outcome) && each.summary)?.summary ?? null,
    ticks: [...new Set([...summaries, ...commits].map(({ iteration }) => iteration))].sort((one, other) => one - other),
    feedback: (task?.feedback ?? []).flatMap(({ kind, by, text }) =>
      by === A_PERSON && kind !== 'lost_its_base' ? { kind, text } : [],
    ),
    agents: [...new Set(summaries.flatMap(({ agent }) => agent ?? []))],
    spent: last
      ? spendReport(summaries.map(({ spent }) => spent))
      : spentView({ cost: UNRECORDED, tokens: UNRECORDED }),
    commits: commits.map(({ id }) => id),
    accepted_at: iso(last?.endedAt ?? (commits.at(-1)?.at as Instant)),
    pull_request: pullRequest,
    pull_request_status: task ? pullRequestView(task) : null,
    files: changed,
    checks: last?.checks.map(({ name, verdict }) => ({ name, verdict })) ?? [],
    flags: flags.sort((one, other) => FLAG_KINDS.indexOf(one.kind) - FLAG_KINDS.indexOf(other.kind)),
    steps: stepsFor(subject, work, pullRequest),
  };
}

function blockedItemOf({ loop, config, tasks }: LoopInReview, work: Work): BlockedItem {
  const task = tasks.get(work.task as string) as Task;
  const { id, title, why, parkedRefs } = task;
  const summaries: TickSummary[] = work.ticks.map(({ summary }) => summary);
  const asks = questionOf(task) !== null;
  const word = shellWord(id);
  return {
    loop: loop.name,
    task: id,
    title,
    asks,
    reason: why,
    summary: summaries.at(-1)?.summary ?? null,
    ticks: summaries.map(({ iteration }) => iteration),
    parked_refs: parkedRefs,
    flags: tickFlags(work, config),
    steps: [
      ...(parkedRefs.length > 0 ? [{ label: 'Look', command: `loopctl diff ${loop.name} --task ${word}` }] : []),
      unblockingStep(id, asks),
    ],
  };
}

export async function loopItems(
  subject: LoopInReview,
  now: Instant,
): Promise<{ items: ReviewItem[]; blocked: BlockedItem[] }> {
  const { work, blocked } = await findWork(subject, now);
  const ranges = work.flatMap((each) => each.ranges);
  const lists = ranges.length > 0 ? await ownFiles(subject.loop, plansOf(subject.config), ranges, needsText) : [];
  return {
    items: work.map((each) => itemOf(subject, each, lists.splice(0, each.ranges.length).flat())),
    blocked: blocked.map((each) => blockedItemOf(subject, each)),
  };
}
