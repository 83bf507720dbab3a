// Whether the work of a task that another loop did is where this loop's next tick would start.
import { insist } from '../core/base/problem.js';
import { loopNameOf, machineOf } from '../core/fleet/machines.js';
import type { Approval, LoopState } from '../core/loop/state.js';
import type { Task } from '../core/tasks/tasks.js';
import { isBookkeeping, scopeOf } from '../core/tick/scope.js';
import { changesBetween } from '../git/changes.js';
import { git, splitNul, type Checkout } from '../git/git.js';
import { commitsIn, ticksIn } from '../git/log.js';
import { isAncestor, resolve, treeOf } from '../git/refs.js';
import { replayChange } from '../git/replay.js';
import { unmergedCommits } from '../git/unmerged.js';
import { fetchBase } from '../github/remote.js';
import { loopAt, loopExists, type Loop } from '../loop/loop.js';
import { readLoop } from '../loop/read.js';
import { eventsBackwards } from '../loop/timeline.js';
import type { Surroundings } from '../process/run.js';
import { baseRefOf } from './branch.js';
import { checkoutWithSnapshots, inProject, personsCheckout } from './location.js';
import { TICKS_KEPT } from './own-objects.js';

/** Of the other loop's branch, as it is and as it was: a squash is of one of them. */
const MOST_BRANCHES = 8;

/** Whether `tip` has the commit `id` of the loop `name`: as it is, rebased, or in a squash. */
async function hasCommit(checkout: Checkout, tip: string, name: string, id: string): Promise<boolean> {
  if (await isAncestor(checkout, id, tip)) return true;
  const [commit] = await commitsIn(checkout, '--max-count=1', id);
  const parent = commit?.parents[0];
  if (commit === undefined || parent === undefined) return false;
  const named = new Set((await commitsIn(checkout, tip, `^${id}`)).flatMap(ticksIn));
  if (ticksIn(commit).some((tick) => named.has(tick))) return true;
  const tipTree = await treeOf(checkout, tip);
  const again = await replayChange(checkout, { from: await treeOf(checkout, parent), to: commit.tree }, tipTree);
  if (again.conflicts.length === 0 && again.tree === tipTree) return true;

  const refs = [name, `${name}.*`].flatMap((own) => [`refs/heads/loop/${own}`, `refs/loopctl/${own}/held/*`]);
  const list = ['for-each-ref', '--format=%(objectname)', '--sort=committerdate', `--count=${MOST_BRANCHES}`];
  for (const pin of (await git(checkout, [...list, '--contains', id, ...refs])).split('\n').filter(Boolean)) {
    const base = await git(checkout, ['merge-base', pin, tip], { answers: [1] });
    const own = await git(checkout, ['rev-list', '--first-parent', pin, `^${tip}`]);
    if (base === '' || !own.includes(id)) continue;
    if ((await unmergedCommits(checkout, { pin, base, tip })).commits.every((other) => other.id !== id)) return true;
  }
  return false;
}

/** From the top of the checkout: what a loop in place changed for a task. null if that is too long ago to tell. */
async function changedFor(other: Loop, { id }: Task): Promise<Set<string> | null> {
  const paths = new Set<string>();
  let [ticks, found, end] = [0, false, null as string | null];
  for (const { event } of eventsBackwards(other)) {
    if (event.is === 'inspected') end ??= event.inspected.tree;
    if (event.is !== 'started') continue;
    if (event.claim?.id !== id && found) break;
    if (++ticks > TICKS_KEPT) return null;
    found = event.claim?.id === id;
    if (found && event.startTree && end)
      for (const { path } of await changesBetween(checkoutWithSnapshots(other), event.startTree, end)) paths.add(path);
    end = null;
  }
  return paths;
}

/** A loop in place leaves its work in the person's checkout, and a worktree has it only once they commit it. */
async function isUncommitted(other: Loop, task: Task): Promise<boolean> {
  const approval = loopExists(other) ? insist(readLoop(other)).approval : null;
  if (approval === null || approval.worktree !== null) return false;
  const args = ['status', '--porcelain', '-z', '--no-renames', '--untracked-files=all'];
  const [status, changed] = [await git(personsCheckout(other.project), args), await changedFor(other, task)];
  const scope = scopeOf(approval, []);
  const isWork = (path: string): boolean => !path.startsWith('.loops/') && !isBookkeeping(scope.bookkeeping, path);
  return splitNul(status).some(
    (row) => (changed?.has(row.slice(3)) ?? true) && isWork(inProject(other.project, row.slice(3))),
  );
}

async function startingPoints(
  loop: Loop,
  state: LoopState,
  approval: Approval,
  where: Surroundings,
): Promise<string[]> {
  const { worktree, config, baseBranch } = approval;
  const base =
    config.deliver === 'pr' ? insist(await fetchBase(where, baseBranch as string)) : baseRefOf(approval, null);
  const tip = await resolve(personsCheckout(loop.project), worktree === null ? 'HEAD' : base);
  return [tip ?? [], (worktree && state.branch?.pin) ?? []].flat();
}

/** Whether another machine made the task's commit, and this clone does not have it. */
export async function isUnfetched({ project }: Loop, { commit, lastOwner }: Task): Promise<boolean> {
  if (commit === null || lastOwner === null || machineOf(lastOwner) === null) return false;
  return (await resolve(personsCheckout(project), `${commit}^{commit}`)) === null;
}

/** Throws if that could not be told. */
export async function hasWorkOf(loop: Loop, where: Surroundings, task: Task): Promise<boolean> {
  const { commit, lastOwner, pullRequest } = task;
  const state = insist(readLoop(loop));
  const { approval } = state;
  if (loop.project.repository === null || approval === null || lastOwner === null) return true;
  if (commit === null) {
    const isAsked = approval.worktree !== null && machineOf(lastOwner) === null;
    return !isAsked || !(await isUncommitted(loopAt(loop.project, lastOwner), task));
  }
  // It is done because its pull request was merged, and this loop fetches its base before it starts.
  if (pullRequest !== null && approval.config.deliver === 'pr') return true;

  const checkout = personsCheckout(loop.project);
  const isHere = (await resolve(checkout, `${commit}^{commit}`)) !== null;
  for (const tip of await startingPoints(loop, state, approval, where)) {
    if (isHere && (await hasCommit(checkout, tip, loopNameOf(lastOwner), commit))) return true;
    // Another machine's commit may have come here only in another form.
    const named = isHere ? [] : await commitsIn(checkout, '--fixed-strings', `--grep=Loopctl-Task: ${task.id}`, tip);
    if (named.some(({ message }) => message.includes(`Loopctl-Task: ${task.id}\n`))) return true;
  }
  return false;
}
