// Adding, claiming, releasing and moving tasks.
import type { Decided, Fleet } from '../core/fleet/fleet.js';
import { asTypedElsewhere } from '../core/fleet/machines.js';
import { insist, isProblem, Problem } from '../core/base/problem.js';
import { known } from '../core/base/reading.js';
import { byPerson, personsWords, withFeedback } from '../core/tasks/feedback.js';
import { findTask, tasksCalled } from '../core/tasks/task-lookup.js';
import { drafted, refuseUnlessClaimable, type Draft } from '../core/tasks/task-requests.js';
import { claimed, hasOpenPullRequest, moved, type Task, type TaskState } from '../core/tasks/tasks.js';
import { shellWord } from '../core/base/text.js';
import type { Instant } from '../core/base/time.js';
import { withFleet, type Connection } from '../fleet/connection.js';
import { syncPullRequests } from '../fleet/pull-requests.js';
import { refreshQueue, surroundingsOf } from '../fleet/refresh.js';
import { forgetTask, lapseClaims } from '../fleet/observations.js';
import { refuseInsideTick } from '../loop/inside.js';
import type { Loop } from '../loop/loop.js';
import { record } from '../loop/update.js';
import type { Project } from '../project/project.js';
import { wakeDaemon } from '../project/registry.js';
import { taskView, type TaskView } from '../views/tasks.js';
import { glob } from '../config/paths.js';

/** Runs a person's request against the fleet. Whatever could not be read or written is thrown. */
export async function changeQueue<R>(project: Project, change: (connection: Connection) => Promise<R>): Promise<R> {
  const result = insist(
    await withFleet(project, async (connection) => {
      const changed = await change(connection);
      await connection.sharedRecords?.nudge();
      return known(changed);
    }),
  );
  wakeDaemon(project);
  return result;
}

/** A transaction whose refusal reaches the caller as the Problem that it is, and not as a store that failed. */
export async function request<R>(
  { store }: Connection,
  decide: (fleet: Fleet, now: Instant) => Decided<R>,
): Promise<R> {
  const outcome = await store.transact((fleet, now): Decided<{ granted: R } | { refused: Problem }> => {
    try {
      const { change, result } = decide(fleet, now);
      return { change, result: { granted: result } };
    } catch (error) {
      if (!isProblem(error)) throw error;
      return { change: {}, result: { refused: error } };
    }
  });
  const answer = insist(outcome);
  if ('refused' in answer) throw answer.refused;
  return answer.granted;
}

/** Makes sure that the queue has whatever `task list` shows under these names. Slow sources are asked only if need be. */
export async function catchUpOn(connection: Connection, words: readonly string[]): Promise<void> {
  const lacking = async (): Promise<string | undefined> => {
    const { fleet } = insist(await connection.store.read());
    return words.find((word) => tasksCalled(fleet.tasks, word).length === 0);
  };
  insist(await refreshQueue(connection, 'files'));
  if ((await lacking()) === undefined) return;
  const [unread] = insist(await refreshQueue(connection, 'everything')).unread;
  const word = await lacking();
  if (unread && word) throw new Problem('blind', `there is no task ${word} in what could be read: ${unread.why}`);
}

/** A task's globs are read as a blast radius's are, so one that could never match is refused here too. */
function readScope(written: readonly string[]): string[] {
  return written.map((text) => {
    const read = glob.safeParse(text);
    if (read.success) return read.data;
    throw new Problem('usage', `--scope cannot be ${JSON.stringify(text)}${read.error.issues[0]?.message}`);
  });
}

export async function addTask(project: Project, typed: Draft): Promise<TaskView> {
  const draft = { ...typed, scope: readScope(typed.scope) };
  return changeQueue(project, async (connection) => {
    if (draft.after.length > 0) await catchUpOn(connection, draft.after);
    return request(connection, (fleet, now) => {
      const task = drafted(fleet.tasks, now, draft);
      return { change: { tasks: [task] }, result: taskView(task, fleet.tasks) };
    });
  });
}

export function claimTask(loop: Loop, word: string): Promise<TaskView> {
  return changeQueue(loop.project, async (connection) => {
    const owner = connection.owners.nameOf(loop);
    await catchUpOn(connection, [word]);
    for (const lapsed of insist(await lapseClaims(connection, null))) await forgetTask(connection, lapsed);
    const task = await request(connection, (fleet, now) => {
      const wanted = findTask(fleet.tasks, word);
      refuseUnlessClaimable(fleet.tasks, wanted, owner);
      const fence = fleet.head.fence + 1;
      const owned = claimed(wanted, { owner }, fence, now, connection.config.leaseTtlMs);
      return { change: { head: { fence }, tasks: [owned] }, result: taskView(owned, fleet.tasks) };
    });
    await record(loop, { is: 'task', id: task.id });
    return task;
  });
}

export interface Move {
  readonly task: TaskView;
  readonly was: TaskState;
  /** The loop that owned it, and no longer does. */
  readonly takenFrom: string | null;
}

export function moveTask(project: Project, word: string, state: TaskState, reason: string | null): Promise<Move> {
  refuseInsideTick(project, 'task move');
  const why = reason ?? (state === 'todo' ? null : 'moved by hand');
  const said = state === 'todo' && reason !== null ? personsWords(reason, 'reason', '--reason "…"') : null;
  return takeFromOwner(project, word, (task, now) => {
    const after = task.state === state ? task : moved(task, state, why, now);
    return said === null
      ? after
      : { ...after, feedback: withFeedback(after.feedback, byPerson('reopened', said, now)) };
  });
}

/** Refused unless it is still blocked for the reason `shown`. */
export function dropBlockedTask(project: Project, word: string, reason: string, shown: string | null): Promise<Move> {
  refuseInsideTick(project, 'task move');
  return takeFromOwner(project, word, (task, now) => {
    if (task.state === 'blocked' && task.why === shown) return moved(task, 'dropped', reason, now);
    throw new Problem('refused', `${task.id} has changed since it was shown. Nothing was dropped`);
  });
}

export function releaseTask(project: Project, word: string): Promise<Move> {
  refuseInsideTick(project, 'task release');
  return takeFromOwner(project, word, (task, now) => {
    if (task.state === 'todo') return task;
    if (task.state === 'doing') return moved(task, 'todo', null, now);
    throw new Problem(
      'refused',
      `${task.id} is ${task.state}, and no loop owns it. To open it again: loopctl task move ${shellWord(task.id)} todo`,
    );
  });
}

function takeFromOwner(project: Project, word: string, change: (task: Task, now: Instant) => Task): Promise<Move> {
  return changeQueue(project, async (connection) => {
    await catchUpOn(connection, [word]);
    // A closing that is first seen after the move would undo it. If GitHub cannot be read, the move is still the person's.
    const named = findTask(insist(await connection.store.read()).fleet.tasks, word);
    if (hasOpenPullRequest(named))
      await syncPullRequests(connection, surroundingsOf(connection), ({ id }) => id === named.id);
    for (;;) {
      const seen = findTask(insist(await connection.store.read()).fleet.tasks, word);
      const { id, lease } = seen;
      if (lease !== null && insist(await connection.owners.standing(lease.owner)).halted) {
        throw new Problem(
          'refused',
          `${id} is owned by ${lease.owner}, which is halted: its task stays as it is until you have looked.\n` +
            `Look:   loopctl status ${lease.owner}\nAccept: ${asTypedElsewhere(lease.owner, `loopctl approve ${lease.owner}`)}`,
        );
      }
      const move = await request(connection, (fleet, now): Decided<Move | null> => {
        const before = findTask(fleet.tasks, id);
        // It has changed hands since its owner was looked at.
        if (before.lease?.owner !== lease?.owner) return { change: {}, result: null };
        const after = change(before, now);
        const takenFrom = lease !== null && after.lease === null ? lease.owner : null;
        const result = { task: taskView(after, fleet.tasks), was: before.state, takenFrom };
        return { change: { tasks: after === before ? [] : [after] }, result };
      });
      if (move === null) continue;
      if (move.takenFrom !== null) insist(await forgetTask(connection, seen));
      return move;
    }
  });
}
