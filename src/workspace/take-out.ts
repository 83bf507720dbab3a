// Makes the loop's branch again without the commits of some tasks, and finds the later tasks that cannot do without them.
import { Problem } from '../core/base/problem.js';
import { oneLine } from '../core/base/text.js';
import type { LoopEvent } from '../core/loop/events.js';
import type { Branch } from '../core/loop/state.js';
import { firstFailing, isWork, without, withOwners, type Owned } from '../core/review/take-out.js';
import { git, together } from '../git/git.js';
import { commitsIn, type Commit } from '../git/log.js';
import { treeOf } from '../git/refs.js';
import type { TreeChange } from '../git/replay.js';
import { unmergedCommits } from '../git/unmerged.js';
import type { Loop } from '../loop/loop.js';
import { acceptedAt } from './branch.js';
import { land, type Change } from './land.js';
import { branchOf, inProject, personsCheckout } from './location.js';
import type { LaneHolder } from './workspace.js';

export type BranchCommits = readonly Owned<Commit>[];

/** The commits of the branch that are not in the history of the base at `tip`, oldest first. */
export async function branchCommits({ project }: Loop, { pin, base }: Branch, tip: string): Promise<BranchCommits> {
  const checkout = personsCheckout(project);
  const [line, { commits }] = await together([
    commitsIn(checkout, '--first-parent', pin, `^${tip}`),
    unmergedCommits(checkout, { pin, base, tip }),
  ]);
  return withOwners(line, new Set(commits.map(({ id }) => id)));
}

export interface Removal {
  readonly task: string;
  readonly line: BranchCommits;
  /** Whether the tasks in the way go too. If not, they are only found. */
  readonly withLater: boolean;
  /** Why the checks reject this tree; null if they pass it. Throws if they cannot say. */
  objection(tree: string): Promise<string | null>;
  /** Called just before the branch moves, with what goes and, for each later task that goes too, why. */
  beforeMove(removed: BranchCommits, inTheWay: ReadonlyMap<string, string>): Promise<void>;
  /** What else goes on the journal's line. `rewritten` has, by task, the new id of its last commit. */
  along(rewritten: Record<string, string>): readonly LoopEvent[];
}

interface Step extends Change {
  readonly of: Owned<Commit>;
}

/** Refuses for a commit that is no task's, since there is nothing to send back. */
function taskOf({ loop }: LaneHolder, { task }: Removal, { of }: Step, why: string): string {
  if (of.task !== null) return of.task;
  const { id, message } = of.commit;
  throw new Problem(
    'refused',
    `${task} cannot be taken out: ${why} at ${id.slice(0, 10)} (${oneLine(message.split('\n')[0] as string, 72)}), which is no task's commit. Nothing was changed.\n` +
      `Merge ${branchOf(loop)} and revert the task there, or add a task that undoes it`,
  );
}

/** The later tasks to blame for `objection` to the last of `trees`, which has one tree for each step. */
async function blame(
  holder: LaneHolder,
  removal: Removal,
  onto: string,
  steps: readonly Step[],
  trees: readonly string[],
  objection: string,
): Promise<[string, string][]> {
  // Each is tried with its tick-off, so that the last is the tree that is known to fail.
  const starts = steps.flatMap((step, index) => (step.of.isTickOff ? [] : [index]));
  const tries = starts.map((start, at) => ({
    step: steps[start] as Step,
    tree: trees[(starts[at + 1] ?? steps.length) - 1] as string,
  }));
  const tasks = tries.flatMap(({ step }) => step.of.task ?? []);
  if (tasks.length === 0)
    throw new Problem(
      'refused',
      `without ${removal.task}, and with no later task to blame, ${objection}\nNothing was changed. Look: loopctl check ${holder.loop.name}`,
    );
  const index = await firstFailing(tries, async ({ tree }) => (await removal.objection(tree)) === null);
  const { step, tree } = tries[index] as (typeof tries)[number];
  const why = (await removal.objection(tree)) as string;
  if (index > 0 || (await removal.objection(onto)) === null) return [[taskOf(holder, removal, step, why), why]];
  const asItIs = await removal.objection((holder.branch as Branch).tree);
  // As when the task mended a check: nothing after it passes without it.
  if (asItIs === null) return tasks.map((task) => [task, why]);
  throw new Problem(
    'refused',
    `with ${removal.task} and without it, ${asItIs}\nNothing was changed. Mend that first: loopctl check ${holder.loop.name}`,
  );
}

/**
 * The caller holds the branch lock. Gives the later tasks that were in the way, each with the reason. If there are any,
 * the branch has moved only with `withLater`.
 */
export async function takeOut(holder: LaneHolder, removal: Removal): Promise<ReadonlyMap<string, string>> {
  const { loop } = holder;
  const checkout = personsCheckout(loop.project);
  const inTheWay = new Map<string, string>();
  /** Tick-offs that conflict are left out. A merge that conflicts is tried again as it was resolved. */
  const conflicting = new Set<Owned<Commit>>();
  const trees = new Map(removal.line.map(({ commit }) => [commit.id, commit.tree]));
  const changeOf = async (of: Owned<Commit>): Promise<TreeChange> => {
    const [parent = '', merged] = of.commit.parents;
    if (merged === undefined || conflicting.has(of)) return { from: trees.get(parent) as string, to: of.commit.tree };
    const fork = await git(checkout, ['merge-base', parent, merged]);
    return { from: await treeOf(checkout, fork), to: await treeOf(checkout, merged) };
  };

  for (;;) {
    const { kept, removed, later } = without(removal.line, new Set([removal.task, ...inTheWay.keys()]));
    const onto = await acceptedAt(loop, removed[0]?.commit.parents[0] as string, holder.branch as Branch);
    const steps: Step[] = [];
    for (const of of later.filter((each) => !(each.isTickOff && conflicting.has(each)))) {
      const { message, author, parents } = of.commit;
      steps.push({ ...(await changeOf(of)), message, author, merges: parents[1], of });
    }
    // The base alone is not the loop's to check, and may be what the task was to mend.
    const objection = (tree: string): Promise<string | null> =>
      [...kept, ...later].some(isWork) ? removal.objection(tree) : Promise.resolve(null);
    const landed = await land(holder, {
      changes: steps,
      onto,
      async passes(tree) {
        if ((await objection(tree)) !== null || (inTheWay.size > 0 && !removal.withLater)) return false;
        await removal.beforeMove(removed, inTheWay);
        return true;
      },
      along: (_, ids) =>
        removal.along(
          Object.fromEntries(
            steps.flatMap(({ of }, index) =>
              of.task !== null && !of.isTickOff ? [[of.task, ids[index] as string]] : [],
            ),
          ),
        ),
    });
    if (landed.is === 'landed') return inTheWay;

    if (landed.is === 'conflict') {
      const step = landed.change as Step;
      const files = oneLine(landed.merged.conflicts.map((path) => inProject(loop.project, path)).join(', '));
      if (!isWork(step.of) && !conflicting.has(step.of)) conflicting.add(step.of);
      else
        inTheWay.set(
          taskOf(holder, removal, step, `there is a conflict in ${files}`),
          `it changes the same lines of ${files}`,
        );
      continue;
    }
    const why = await objection(landed.tree);
    if (why === null) return inTheWay;
    for (const [task, reason] of await blame(holder, removal, onto.tree, steps, landed.trees, why))
      inTheWay.set(task, reason);
  }
}
