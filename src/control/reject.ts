// `task reject`: whether a task can be sent back, and what that takes.
import { insist, Problem } from '../core/base/problem.js';
import { shellWord } from '../core/base/text.js';
import { machineOf } from '../core/fleet/machines.js';
import type { LoopState } from '../core/loop/state.js';
import { trailerOf } from '../core/review/work.js';
import { byPerson, personsWords } from '../core/tasks/feedback.js';
import type { Queue } from '../core/tasks/queue.js';
import type { Rejection } from '../core/tasks/rejection.js';
import { findTask } from '../core/tasks/task-lookup.js';
import { hasOpenPullRequest, type Task } from '../core/tasks/tasks.js';
import type { CheckResult } from '../core/tick/work.js';
import type { Connection } from '../fleet/connection.js';
import { syncPullRequests } from '../fleet/pull-requests.js';
import { surroundingsOf } from '../fleet/refresh.js';
import { isTakenOver, passOnRejections } from '../fleet/rejections.js';
import { taskCommitsHere, taskCommitsThere, type TaskCommits } from '../fleet/task-commits.js';
import { commitsIn } from '../git/log.js';
import { refuseInsideTick } from '../loop/inside.js';
import { atLane, type Loop } from '../loop/loop.js';
import { readLoop } from '../loop/read.js';
import { isLaneTicking } from '../loop/tick-owner.js';
import { record } from '../loop/update.js';
import type { Project } from '../project/project.js';
import { taskView, type TaskView } from '../views/tasks.js';
import { readBranches } from '../workspace/branch.js';
import { personsCheckout } from '../workspace/location.js';
import { branchCommits } from '../workspace/take-out.js';
import { withFreeLane } from './free-lane.js';
import { changedSinceShown, rejectCommits, type RejectOptions } from './reject-commits.js';
import { catchUpOn, changeQueue } from './task.js';

export { InTheWay, type RejectOptions } from './reject-commits.js';

export interface Rejected {
  readonly task: TaskView;
  readonly loop: string;
  /** The tasks that were sent back with it. */
  readonly later: readonly TaskView[];
  /** The commits that left the branch, less their tick-offs, and the refs that keep that work. */
  readonly removed: readonly string[];
  readonly parked: readonly string[];
  /** What the checks said of the work that remains. */
  readonly checks: readonly CheckResult[];
  /** Its open pull request, whose branch was left alone. */
  readonly pullRequest: string | null;
  /** The loop works in the person's own files, which were left as they are. */
  readonly inPlace: boolean;
  /** The person's own task files in which one of these tasks is ticked off, though its work has gone. */
  readonly tickedIn: readonly string[];
  /** With a shared store, that may be in any clone's copy. */
  readonly shared: boolean;
  /** Those of these tasks that another loop has had since. They lost only this loop's commits, and stay as they are. */
  readonly takenOver: readonly TaskView[];
  /** The other loops that still have commits of these tasks. */
  readonly left: readonly (TaskCommits & { readonly task: string })[];
}

const isAccepted = ({ state }: Task): boolean => state === 'done' || state === 'review';
const queueOf = async ({ store }: Connection): Promise<Queue> => insist(await store.read()).fleet.tasks;

function nothingToReject({ id, state }: Task, { drop }: RejectOptions): Problem {
  const word = shellWord(id);
  const cure = drop
    ? `To drop it: loopctl task move ${word} dropped`
    : state === 'blocked'
      ? `To let it go on: loopctl task answer ${word} "…"`
      : `To have it done, with your words in its prompt: loopctl task move ${word} todo --reason "…"`;
  return new Problem('refused', `${id} is ${state}, and no loop has accepted work on it to reject.\n${cure}`);
}

/** A loop of this machine that had the task before its last owner, if it is that loop's commits which are meant. */
async function earlierLoop(connection: Connection, task: Task, { shown }: RejectOptions): Promise<Loop | null> {
  const found = await taskCommitsHere(connection, task.id);
  const earlier = found.find(({ loop, commits }) => loop !== task.lastOwner && commits.known)?.loop ?? undefined;
  // A branch that could not be read may have them.
  const lastHasCommits = found.some(({ loop }) => loop === task.lastOwner);
  const isLastMeant = shown
    ? shown.length === 0 || (shown.at(-1) === task.commit && (lastHasCommits || hasOpenPullRequest(task)))
    : lastHasCommits || task.state === 'review';
  return earlier === undefined || isLastMeant ? null : connection.owners.loopOf(earlier);
}

async function loopOf(connection: Connection, task: Task, options: RejectOptions): Promise<Loop> {
  const { id, lastOwner } = task;
  if (lastOwner === null) throw nothingToReject(task, options);
  const loop = (await earlierLoop(connection, task, options)) ?? connection.owners.loopOf(lastOwner);
  if (loop !== null) return loop;
  const machine = machineOf(lastOwner);
  throw new Problem(
    'refused',
    machine === null
      ? `the loop ${lastOwner}, which worked on ${id}, has been removed. To open the task again: loopctl task move ${shellWord(id)} todo --reason "…"`
      : `the work on ${id} is on the machine ${machine}. Reject it there`,
  );
}

async function refuseIfUnderWay(loop: Loop, { lanes }: LoopState, { id }: Task): Promise<void> {
  const lane = lanes.find(({ open }) => open?.claim?.id === id);
  if (!lane?.open) return;
  const tick = `tick ${lane.open.iteration} of ${loop.name}`;
  throw new Problem(
    'refused',
    (await isLaneTicking(atLane(loop, lane.number)))
      ? `${tick} is under way on ${id}. Wait for it to end, or interrupt it: loopctl pause ${loop.name} --now`
      : `${tick} is unfinished, and is on ${id}. Finish it first: loopctl tick ${loop.name}`,
  );
}

/** Unless the person has reverted it already. After a squash, the loop's own commits can still be reverted one by one. */
async function refuseIfInBase(
  loop: Loop,
  task: Task,
  into: string,
  baseTip: string,
  { drop }: RejectOptions,
): Promise<void> {
  if (task.commit === null) return;
  const checkout = personsCheckout(loop.project);
  const naming = (text: string, from: string): ReturnType<typeof commitsIn> =>
    commitsIn(checkout, '--ignore-missing', '--no-merges', '--fixed-strings', `--grep=${text}`, from);
  const ownIn = async (from: string): Promise<string[]> =>
    (await naming(`Loopctl-Task: ${task.id}`, from)).flatMap((commit) =>
      trailerOf(commit, 'Task') === task.id ? [commit.id] : [],
    );
  const merged = await ownIn(baseTip);
  const own = merged.length > 0 ? merged : await ownIn(task.commit);
  const reverts = (await naming('This reverts commit', baseTip)).map(({ message }) => message).join('\n');
  const left = (own.length > 0 ? own : [task.commit]).filter((id) => !reverts.includes(id));
  if (left.length === 0) return;
  const then = drop ? 'dropped' : 'todo --reason "…"';
  throw new Problem(
    'refused',
    `the work on ${task.id} is already in ${into}, which loopctl never changes.\n` +
      `Undo it there: git revert ${left
        .reverse()
        .map((id) => id.slice(0, 12))
        .join(' ')}\n` +
      `Then:          loopctl task move ${shellWord(task.id)} ${then}`,
  );
}

/** Whether any commit of the task, or its tick-off, has to leave the branch. Throws if it cannot be sent back. */
async function hasCommits(
  loop: Loop,
  { approval, branch }: LoopState,
  task: Task,
  options: RejectOptions,
): Promise<boolean> {
  if (hasOpenPullRequest(task) && task.lastOwner === loop.name) return false;
  const tips = approval?.worktree && branch && (await readBranches(loop, approval, branch.baseRef));
  const line = tips && approval.config.deliver === 'branch' ? await branchCommits(loop, branch, tips.baseTip) : [];
  const own = line.filter((each) => each.task === task.id);
  if (own.some(({ isTickOff }) => !isTickOff)) return true;
  if (!isAccepted(task)) throw nothingToReject(task, options);
  if (tips) await refuseIfInBase(loop, task, approval.baseBranch as string, tips.baseTip, options);
  return own.length > 0;
}

/** Throws a Problem, and changes nothing, unless all of it can be done. It runs the checks, so it may take minutes. */
export async function rejectTask(project: Project, word: string, typed: RejectOptions): Promise<Rejected> {
  refuseInsideTick(project, 'task reject');
  const example = `loopctl task reject ${shellWord(word)}${typed.drop ? ' --drop' : ''} --reason "…"`;
  const options = { ...typed, reason: personsWords(typed.reason, 'reason', example) };
  return changeQueue(project, async (connection) => {
    await catchUpOn(connection, [word]);
    const named = findTask(await queueOf(connection), word, isAccepted);
    const loop = await loopOf(connection, named, options);
    if (hasOpenPullRequest(named))
      insist(await syncPullRequests(connection, surroundingsOf(connection), ({ id }) => id === named.id));
    const state = insist(readLoop(loop));
    const { rejections = [] } = state;
    const conclude = async (rejection: Rejection, checks: readonly CheckResult[] = []): Promise<Rejected> => {
      insist(await passOnRejections(connection.store, loop, [rejection]));
      const queue = await queueOf(connection);
      const [task, ...later] = rejection.tasks.map((each) => queue.get(each.task) as Task) as [Task, ...Task[]];
      const takenOver = [task, ...later].filter((each) => isTakenOver(each, loop));
      const back = [task, ...later].filter((each) => !takenOver.includes(each));
      const left: Rejected['left'][number][] = [];
      for (const { id } of [task, ...later]) {
        const all = [...(await taskCommitsHere(connection, id)), ...(await taskCommitsThere(connection, id))];
        left.push(...all.flatMap((each) => (each.loop === loop.name ? [] : { ...each, task: id })));
      }
      return {
        task: taskView(task, queue),
        loop: loop.name,
        later: later.filter((each) => back.includes(each)).map((each) => taskView(each, queue)),
        removed: rejection.removed,
        parked: rejection.tasks.flatMap(({ parked }) => parked),
        checks,
        pullRequest: task.lastOwner === loop.name ? task.pullRequest : null,
        inPlace: state.approval?.worktree === null,
        tickedIn: [...new Set(back.flatMap(({ origin }) => (origin?.listed === 'done' && origin.file) || []))],
        shared: connection.sharedRecords !== null,
        takenOver: takenOver.map((each) => taskView(each, queue)),
        left,
      };
    };

    // One that was cut short is finished first.
    if (state.branch?.moving) await withFreeLane(loop, { needsEnvironment: false }, () => Promise.resolve());
    const own = rejections.find(({ tasks }) => tasks[0]?.task === named.id);
    insist(
      await passOnRejections(
        connection.store,
        loop,
        rejections.filter((each) => each !== own),
      ),
    );
    if (own) return conclude(own);

    const task = (await queueOf(connection)).get(named.id) as Task;
    await refuseIfUnderWay(loop, state, task);
    if (await hasCommits(loop, state, task, options)) {
      const { rejection, checks } = await withFreeLane(loop, { ...options, needsEnvironment: true }, async (lane) => {
        await refuseIfUnderWay(loop, lane.tick.state, task);
        return rejectCommits(lane, await queueOf(connection), task, options);
      });
      return conclude(rejection, checks);
    }
    if (options.shown && (options.shown.at(-1) ?? null) !== task.commit) throw changedSinceShown(task);
    const at = Date.now();
    const sent = {
      task: task.id,
      becomes: options.drop ? 'dropped' : 'todo',
      feedback: byPerson('rejected', options.reason, at),
      parked: [],
    } as const;
    const rejection = { at, tasks: [sent], removed: [], rewritten: {} };
    await record(loop, { is: 'sent_back', rejection });
    return conclude(rejection);
  });
}
