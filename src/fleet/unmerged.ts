// The commits that wait on a loop's branch: as its own machine publishes them, and as another machine reads that.
import { insist, Problem } from '../core/base/problem.js';
import type { Branch, LoopState } from '../core/loop/state.js';
import { tickCommits } from '../core/review/work.js';
import { commitsIn, ticksIn } from '../git/log.js';
import { resolve } from '../git/refs.js';
import { unmergedCommits } from '../git/unmerged.js';
import type { Loop } from '../loop/loop.js';
import type { Project } from '../project/project.js';
import { personsCheckout } from '../workspace/location.js';
import { SUMMARY_FORMAT, type Heard, type UnmergedCommit } from './shared-records.js';

/** By journal. A loop is published every few seconds, and its branch and base seldom move in between. */
const lastFound = new Map<string, { lineage: string; commits: readonly UnmergedCommit[] }>();

function branchToMerge({ approval, branch }: LoopState): Branch | null {
  return approval?.config.deliver === 'branch' && branch !== null && branch.pin !== branch.base ? branch : null;
}

/** Throws if git cannot tell. */
export async function unmergedHere(loop: Loop, state: LoopState): Promise<readonly UnmergedCommit[]> {
  const branch = branchToMerge(state);
  if (branch === null) return [];
  const { pin, base, baseRef } = branch;
  const checkout = personsCheckout(loop.project);
  const tip = await resolve(checkout, baseRef);
  if (tip === null) throw new Problem('blind', `the base of ${loop.name}, ${baseRef}, is gone`);
  const [lineage, last] = [`${pin} ${base} ${tip}`, lastFound.get(loop.journal)];
  if (last?.lineage === lineage) return last.commits;
  const unmerged = await unmergedCommits(checkout, { pin, base, tip });
  const commits = tickCommits(loop.name, unmerged.commits).map(({ tickId, task }) => ({ tickId, task }));
  lastFound.set(loop.journal, { lineage, commits });
  return commits;
}

/** What that loop last published, less what this clone's base has gained since. Throws if that cannot be told. */
export async function unmergedThere(project: Project, { summary }: Heard): Promise<readonly UnmergedCommit[]> {
  if (summary.format !== SUMMARY_FORMAT)
    throw new Problem('blind', 'a newer loopctl runs it: upgrade loopctl on this machine');
  const branch = branchToMerge(summary.state);
  if (branch === null) return [];
  if (summary.unmerged === undefined)
    throw new Problem('blind', 'an older loopctl runs it, which does not say what is left to merge');
  const commits = insist(summary.unmerged);
  if (commits.length === 0 || project.repository === null) return commits;
  const since = ['--ignore-missing', '--grep=Loopctl-Tick:', branch.baseRef, `^${branch.base}`];
  const merged = new Set((await commitsIn(personsCheckout(project), ...since)).flatMap(ticksIn));
  return commits.filter(({ tickId }) => !merged.has(tickId));
}
