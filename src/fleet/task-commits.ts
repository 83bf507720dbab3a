// The loops whose branches have unmerged commits of one task. A task that changes hands leaves them behind.
import { insist } from '../core/base/problem.js';
import { attemptAsync, type Reading } from '../core/base/reading.js';
import { listLoops } from '../loop/loop.js';
import { readLoop } from '../loop/read.js';
import type { Connection } from './connection.js';
import type { UnmergedCommit } from './shared-records.js';
import { unmergedHere, unmergedThere } from './unmerged.js';

export interface TaskCommits {
  /** As the queue names it. null for the other machines' loops, if they could not be listed. */
  readonly loop: string | null;
  /** How many; unknown if that branch could not be read. */
  readonly commits: Reading<number>;
}

async function countOn(
  loop: string,
  task: string,
  read: () => Promise<readonly UnmergedCommit[]>,
): Promise<TaskCommits[]> {
  const commits = await attemptAsync(async () => (await read()).filter((commit) => commit.task === task).length);
  return commits.known && commits.value === 0 ? [] : [{ loop, commits }];
}

export async function taskCommitsHere({ project }: Connection, task: string): Promise<TaskCommits[]> {
  const found: TaskCommits[] = [];
  for (const loop of listLoops(project))
    found.push(...(await countOn(loop.name, task, () => unmergedHere(loop, insist(readLoop(loop))))));
  return found;
}

export async function taskCommitsThere({ project, sharedRecords }: Connection, task: string): Promise<TaskCommits[]> {
  if (sharedRecords === null) return [];
  const roll = await sharedRecords.heardLoops();
  if (!roll.known) return [{ loop: null, commits: roll }];
  const found: TaskCommits[] = [];
  for (const heard of roll.value.loops.filter(({ retired }) => !retired))
    found.push(...(await countOn(heard.owner, task, () => unmergedThere(project, heard))));
  return found;
}
