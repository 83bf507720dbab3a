// Where a loop's accepted work is: on its branch, and on the branches of its tasks' pull requests.
import { attemptAsync } from '../../core/base/reading.js';
import { shellWord } from '../../core/base/text.js';
import type { LoopState } from '../../core/loop/state.js';
import { type BranchCommit, type TickCommit, tickCommits } from '../../core/review/work.js';
import { git, splitNul, together } from '../../git/git.js';
import { commitsIn, isOfLoop } from '../../git/log.js';
import { resolve } from '../../git/refs.js';
import { unmergedCommits, type Unmerged } from '../../git/unmerged.js';
import type { Loop } from '../../loop/loop.js';
import { branchOf, inProject, personsCheckout } from '../../workspace/location.js';
import type { MergeView } from './shape.js';

export interface BranchWork extends Omit<Unmerged, 'commits'> {
  /** Those that ticks made, oldest first. */
  readonly commits: readonly TickCommit[];
  /** Tick-offs, and a person's own. */
  readonly others: readonly BranchCommit[];
  /** The last accepted commit. */
  readonly pin: string;
  /** The base's name, and where it is now. */
  readonly into: string;
  readonly tip: string;
  /** The commit that the branch is built on, if a person has since taken work of theirs in it out of the base. */
  readonly oldBase: string | null;
  /** The ids of the commits that are not merged, less those that the old base had from anyone else. Oldest first. */
  readonly ownIds: readonly string[];
}

/** Asks git, since a person may have merged the branch since the loop last ticked. null for a loop without one. */
export async function branchWork(loop: Loop, { branch, lanes }: LoopState): Promise<BranchWork | null> {
  if (branch === null) return null;
  const { pin, base, baseRef } = branch;
  const checkout = personsCheckout(loop.project);
  const into = baseRef.replace(/^refs\/(?:heads|remotes)\//, '');
  const tip = await resolve(checkout, baseRef);
  if (tip === null) throw new Error(`its base, ${into}, is gone`);
  const unmerged = await unmergedCommits(checkout, { pin, base, tip });
  const commits = tickCommits(loop.name, unmerged.commits);
  // With pull requests, each further lane has a branch of its own for its unfinished task.
  for (const own of lanes.flatMap((lane) => lane.branch ?? []))
    if (own.pin !== own.base) commits.push(...(await pullRequestWork(loop, own.pin, tip)).commits);
  const byTicks = new Set(commits.map(({ id }) => id));
  const hasNoWork = pin === base && commits.length === 0;
  const dropped = base === tip || hasNoWork ? [] : await commitsIn(checkout, '--no-merges', base, `^${tip}`);
  const ofOldBase = new Set(dropped.flatMap((commit) => (isOfLoop(commit, loop.name) ? [] : commit.id)));
  const oldBase = ofOldBase.size > 0 ? base : null;
  const ownIds = unmerged.commits.flatMap(({ id }) => (ofOldBase.has(id) ? [] : id));
  const others = unmerged.commits.filter(({ id }) => !byTicks.has(id));
  return { ...unmerged, commits, others, pin, into, tip, oldBase, ownIds };
}

/** What the pull request that ends in `pin` adds to the base, as GitHub shows it. */
export async function pullRequestWork(
  loop: Loop,
  pin: string,
  tip: string,
): Promise<Pick<BranchWork, 'commits' | 'range'>> {
  const checkout = personsCheckout(loop.project);
  const base = await git(checkout, ['merge-base', pin, tip]);
  const { commits, range } = await unmergedCommits(checkout, { pin, base, tip });
  // Another loop may have opened it.
  return { commits: tickCommits(null, commits), range };
}

export async function mergeView(
  loop: Loop,
  { commits, others, range, conflicts, fastForward, pin, into, oldBase, ownIds }: BranchWork,
  plans: readonly string[],
): Promise<MergeView> {
  const checkout = personsCheckout(loop.project);
  const branch = branchOf(loop);
  const seen = await attemptAsync(() =>
    together([
      git(checkout, [
        'status',
        '--porcelain',
        '-z',
        '--branch',
        '--no-ahead-behind',
        '--no-renames',
        '--untracked-files=all',
      ]),
      git(checkout, ['diff-tree', '-r', '-z', '--name-only', '--no-renames', range.from, range.to]),
      resolve(checkout, `refs/heads/${branch}`),
    ]),
  );
  const about = {
    loop: loop.name,
    into,
    branch,
    commits: commits.length || others.length,
    degraded_commits: commits.filter(({ degraded }) => degraded).length,
  };
  if (oldBase !== null) {
    const reason = `${into} was rewritten, and a merge would bring back what was taken out. The loop's next tick mends that`;
    // A rebase would move the loop's branch, and that is drift.
    const pick = `git cherry-pick --keep-redundant-commits ${ownIds.map((id) => id.slice(0, 10)).join(' ')}`;
    return {
      ...about,
      clean: false,
      conflicts: [],
      reason,
      command: `git switch ${shellWord(into)} && ${pick}`,
    };
  }
  if (!seen.known) return { ...about, clean: null, conflicts, reason: seen.why, command: `git merge ${branch}` };
  const isAccepted = seen.value[2] === pin;
  const merge = `git merge ${isAccepted ? branch : pin.slice(0, 10)}`;
  const [[heading = '', ...status], changed] = [splitNul(seen.value[0]), splitNul(seen.value[1])];
  const current = heading.slice('## '.length).split('...')[0];
  const command = current === into ? merge : `git switch ${shellWord(into)} && ${merge}`;
  const view = { ...about, command };
  if (!isAccepted) {
    const reason = `it is ${seen.value[2] === null ? 'gone' : 'not at the last accepted commit'}. To take only the work that is listed, merge that commit`;
    return { ...view, clean: null, conflicts, reason };
  }
  if (conflicts.length > 0) {
    const areTickOffs = conflicts.every((path) => plans.includes(inProject(loop.project, path)));
    const cure = areTickOffs ? ' only in its list of tasks. First run `loopctl task sync`, and commit that' : '';
    return { ...view, clean: false, conflicts, reason: `it conflicts with ${into}${cure}` };
  }
  const [merged, isStaged] = [new Set(changed), /^[^ ?]/];
  // Any staged change keeps git from making a merge commit.
  const inTheWay = status
    .filter((row) => merged.has(row.slice(3)) || (!fastForward && isStaged.test(row)))
    .map((row) => row.slice(3));
  const reason = inTheWay.length > 0 ? 'your uncommitted changes are in its way. Commit or stash them first' : null;
  return { ...view, clean: reason === null, conflicts: inTheWay, reason };
}
