// A base that no longer has the commit which the loop built on was amended, rebased or reset. To merge it in would bring
// back what a person took out, so the loop's own commits are made again on it.
import type { Branch } from '../core/loop/state.js';
import { changesBetween } from '../git/changes.js';
import { git, together, type Checkout } from '../git/git.js';
import { commitsOnBase, squashPoint } from '../git/landed.js';
import { commitsIn, isOfLoop, ticksIn, type Commit } from '../git/log.js';
import { makeCommit, treeOf } from '../git/refs.js';
import type { Loop } from '../loop/loop.js';
import { eventsBackwards } from '../loop/timeline.js';
import { branchOf, personsCheckout } from './location.js';
import { keepCommit } from './park.js';
import { replay } from './tick-offs.js';
import type { LaneHolder } from './workspace.js';

export type Moved = { readonly pin: string } | { readonly conflicts: readonly string[]; readonly from: string };

/** The commits that were on the loop's branch before they reached the base. A message cannot tell: an amendment keeps it. */
async function madeOnBranch(loop: Loop, dropped: readonly Commit[]): Promise<Set<string>> {
  const [made, bases] = [new Set<string>(), new Set<string>()];
  for (const { event } of eventsBackwards(loop)) {
    if (event.is !== 'branch' || !event.branch || bases.has(event.branch.base)) continue;
    const { pin, base } = event.branch;
    bases.add(base);
    for (const { id } of await commitsIn(personsCheckout(loop.project), '--ignore-missing', pin, `^${base}`))
      made.add(id);
    if (!dropped.some(({ id }) => id === base)) break;
  }
  return made;
}

/** Where the two bases part, if all that was taken out is a merge of the loop, and nothing has taken its place. */
async function beforeUndoneMerge(
  { loop, approval }: LaneHolder,
  dropped: readonly Commit[],
  { base, tip }: { base: string; tip: string },
): Promise<string | null> {
  const checkout = personsCheckout(loop.project);
  const isOwn = (commit: Commit): boolean => isOfLoop(commit, loop.name);
  const plain = dropped.filter(({ parents }) => parents.length < 2);
  if (approval.config.deliver === 'pr' || plain.length === 0 || !plain.every(isOwn)) return null;
  const made = await madeOnBranch(loop, dropped);
  if (!plain.every(({ id }) => made.has(id))) return null;
  const fork = await git(checkout, ['merge-base', base, tip]);
  const [undone, since] = await together([changesBetween(checkout, fork, base), changesBetween(checkout, fork, tip)]);
  const paths = new Set(undone.map(({ path }) => path));
  return since.some(({ path }) => paths.has(path)) ? null : fork;
}

/** The last of the loop's commits that the new base has in another form; or else the old base. */
async function lastTakenIn(
  checkout: Checkout,
  branch: Branch,
  tip: string,
  theirs: readonly Commit[],
): Promise<string> {
  const { pin, base } = branch;
  if (pin === base) return base;
  const own = await commitsOnBase(checkout, { pin, base, tip });
  const named = new Set(theirs.flatMap(ticksIn));
  const firstLeft = own.findIndex((commit) => ticksIn(commit).some((id) => !named.has(id)));
  const taken = own.slice(0, firstLeft < 0 ? undefined : firstLeft).findLast((commit) => ticksIn(commit).length > 0);
  return (await squashPoint(checkout, base, own, theirs)) ?? taken?.id ?? base;
}

/** null unless the commits, one by one, come to the tree `wanted`. */
async function oneByOne(
  holder: LaneHolder,
  commits: readonly Commit[],
  tip: string,
  wanted: string,
): Promise<string | null> {
  const checkout = personsCheckout(holder.loop.project);
  let [pin, tree] = [tip, await treeOf(checkout, tip)];
  for (const { id, parents, tree: to, message, author } of commits) {
    if (parents[0] === pin) {
      [pin, tree] = [id, to];
      continue;
    }
    if (parents[0] === undefined) return null;
    const merged = await replay(holder, { from: await treeOf(checkout, parents[0]), to }, tree);
    if (merged.conflicts.length > 0) return null;
    if (merged.tree === tree) continue;
    // The checks saw the first commit's tree, and not this one.
    const isMarked = !/^Loopctl-Tick: /m.test(message) || /^Loopctl-Moved-From: /m.test(message);
    const marked = isMarked ? message : `${message.trimEnd()}\nLoopctl-Moved-From: ${id}\n`;
    [pin, tree] = [await makeCommit(checkout, merged.tree, [pin], marked, author), merged.tree];
  }
  return tree === wanted ? pin : null;
}

/** Moves no ref but a parked one. */
export async function moveToRewrittenBase(holder: LaneHolder, branch: Branch, tip: string): Promise<Moved> {
  const { loop, approval } = holder;
  const { pin, base } = branch;
  const checkout = personsCheckout(loop.project);
  const [dropped, theirs, tipTree] = await together([
    commitsIn(checkout, base, `^${tip}`),
    commitsIn(checkout, tip, `^${base}`),
    treeOf(checkout, tip),
  ]);
  const fork = await beforeUndoneMerge(holder, dropped, { base, tip });
  const from = fork ?? (await lastTakenIn(checkout, branch, tip, theirs));
  const whole = await replay(holder, { from: await treeOf(checkout, from), to: branch.tree }, tipTree);
  if (whole.conflicts.length > 0) return { conflicts: whole.conflicts, from };

  const named = new Set(theirs.flatMap(ticksIn));
  const lacksWork = dropped.some(
    (commit) => isOfLoop(commit, loop.name) && ticksIn(commit).some((id) => !named.has(id)),
  );
  if (fork === null && lacksWork)
    holder.say(`the work that was taken out of ${approval.baseBranch} is kept at ${await keepCommit(loop, base)}`);
  if (whole.tree === tipTree) return { pin: tip };

  holder.say(`${approval.baseBranch} was rewritten: moving the commits of ${branchOf(loop)} onto it`);
  const commits = await commitsIn(checkout, '--no-merges', pin, `^${from}`, `^${tip}`);
  const moved = await oneByOne(holder, commits, tip, whole.tree);
  if (moved !== null) return { pin: moved };
  const messages = commits.map(({ message }) => message.trimEnd()).join('\n\n');
  const message = `Move the work of ${branchOf(loop)} onto ${approval.baseBranch}\n\n${messages}\nLoopctl-Moved-From: ${pin}\n`;
  return { pin: await makeCommit(checkout, whole.tree, [tip], message) };
}
