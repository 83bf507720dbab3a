// Which trees a diff compares: for all of a loop's work, for one task, and for one tick.
import { insist } from '../../core/base/problem.js';
import { oneLine, shellWord } from '../../core/base/text.js';
import type { Instant } from '../../core/base/time.js';
import { asTypedElsewhere, loopNameOf, machineOf } from '../../core/fleet/machines.js';
import { laneOf } from '../../core/loop/lanes.js';
import type { Approval, LoopState, Tolerated } from '../../core/loop/state.js';
import { rangesOf, type Range, type TickCommit } from '../../core/review/work.js';
import type { Findings } from '../../core/tick/drift.js';
import { isAccepted } from '../../core/tick/judgement.js';
import { changesBetween, type RawChange } from '../../git/changes.js';
import { treeWith } from '../../git/deltas.js';
import { git } from '../../git/git.js';
import { resolve, treeOf } from '../../git/refs.js';
import { replayChange } from '../../git/replay.js';
import { atLane, type Loop } from '../../loop/loop.js';
import { eventsBackwards } from '../../loop/timeline.js';
import { checkoutTree, inspectCheckout } from '../../workspace/inspect-checkout.js';
import { inspectWorkspace } from '../../workspace/inspect.js';
import { inProject, personsCheckout, trackedAt, trackedFor } from '../../workspace/location.js';
import { TICKS_KEPT } from '../../workspace/own-objects.js';
import type { TaskView } from '../tasks.js';
import { pullRequestWork, type BranchWork } from './branch.js';
import { pastTicks, readTicksOnTask } from './past-ticks.js';

export interface Extent {
  /** With `onlyOthers`, just the files that no earlier range has. */
  readonly shown: readonly (Range & { readonly onlyOthers?: true })[];
  /** What no check has accepted. */
  readonly pending: readonly Range[];
  /** To tell which task and tick changed a file. */
  readonly commits: readonly TickCommit[];
  readonly degraded?: boolean;
  /** The files that a halt names though the workspace does not show them, each with where it is. */
  readonly named: ReadonlyMap<string, string>;
  readonly notes: readonly string[];
}

interface Subject {
  readonly loop: Loop;
  readonly state: LoopState;
  readonly approval: Approval;
  readonly branch: BranchWork | null;
}

const NOTHING: Extent = { shown: [], pending: [], commits: [], named: new Map(), notes: [] };

/** Adds the work in a workspace that is not accepted. It may have undone accepted work, which then differs nowhere else. */
function withPending(extent: Extent, range: Range): Extent {
  return { ...extent, shown: [...extent.shown, { ...range, onlyOthers: true }], pending: [...extent.pending, range] };
}

/**
 * The tree `onto` with a lane's work in it. Files that conflict would have markers that nobody wrote, so they stay as
 * they are, and `apart` is what the lane made of them.
 */
async function addWork(
  lane: Loop,
  work: Range,
  onto: string,
): Promise<{ tree: string; apart: Range[]; notes: string[] }> {
  const checkout = personsCheckout(lane.project);
  const { tree, conflicts } = await replayChange(checkout, work, onto);
  if (conflicts.length === 0) return { tree, apart: [], notes: [] };
  // Not through the lane's worktree, which may be gone.
  const tracked = { ...trackedAt(lane, checkout), checkout };
  const conflicting = async (from: string, to: string): Promise<RawChange[]> =>
    (await changesBetween(checkout, from, to)).filter(({ path }) => conflicts.includes(path));
  // A deletion would take the other side's new file off the list.
  const own = (await conflicting(work.from, work.to)).filter(({ status }) => status !== 'D');
  const paths = oneLine(conflicts.map((path) => inProject(lane.project, path)).join(', '), 300);
  return {
    tree: await treeWith(tracked, tree, await conflicting(tree, onto)),
    apart: [{ from: work.from, to: await treeWith(tracked, work.from, own) }],
    notes: [`the work in lane ${lane.lane} conflicts with other work in ${paths}, and is not merged with it here`],
  };
}

/** Adds what else a halt on drift names. */
async function withDrift(
  extent: Extent,
  loop: Loop,
  approval: Approval,
  found: Findings,
  tolerated: Tolerated | null,
): Promise<Extent> {
  const fresh = found.findings.filter(({ key, stamp }) => tolerated?.stamps[key] !== stamp);
  const changed = new Set(found.changes.map(({ path }) => path));
  const unseen = fresh.flatMap((finding) =>
    finding.is === 'files' && !finding.paths.every((path) => changed.has(path)) ? [finding] : [],
  );
  const named = new Map(extent.named);
  for (const { paths, how } of unseen) for (const path of paths) named.set(path, how);
  for (const { key } of fresh)
    if (key.startsWith('inner:'))
      named.set(inProject(loop.project, key.slice('inner:'.length)), 'a repository of its own');
  // The last for a path counts: that is its newest content, or else its deletion.
  const versions = unseen
    .flatMap(({ version }) => version ?? [])
    .reverse()
    .sort((one, other) => Number(one.mode !== '000000') - Number(other.mode !== '000000'));
  const tree = found.tree as string;
  const shown =
    versions.length > 0 ? [{ from: tree, to: await treeWith(trackedFor(loop, approval), tree, versions) }] : [];
  const facts = fresh.flatMap((finding) => (finding.is === 'fact' ? [finding.fact] : []));
  return { ...extent, shown: [...extent.shown, ...shown], named, notes: [...extent.notes, ...facts] };
}

/** The person's checkout as the last tick found it. Between ticks, only the journal has that. */
function lastBaseline(loop: Loop): { baseline: Tolerated; since: Instant } | null {
  for (const { at, event } of eventsBackwards(loop))
    if (event.is === 'tolerated' && event.tolerated?.tree) return { baseline: event.tolerated, since: at };
  return null;
}

/** Against the person's last commit; after drift, against the one before the tick, which may have made commits. */
async function checkoutExtent({ loop, state, approval }: Subject): Promise<Extent> {
  const checkout = personsCheckout(loop.project);
  const empty = (): Promise<string> => git(checkout, ['mktree'], { stdin: '' });
  const last = state.status.is === 'halted' && state.status.reason === 'drift' ? lastBaseline(loop) : null;
  const { reviewFrom } = laneOf(state, 1);
  if (last === null) {
    const [from, to] = [(await resolve(checkout, 'HEAD')) ?? (await empty()), await checkoutTree(loop, approval)];
    return { ...NOTHING, shown: [{ from, to }], pending: [{ from: reviewFrom ?? to, to }] };
  }
  const { baseline, since } = last;
  const found = await inspectCheckout(loop, approval, baseline, since);
  const to = found.tree as string;
  const whole = { ...NOTHING, shown: [{ from: baseline.stamps.HEAD ?? (await empty()), to }] };
  return withDrift(
    withPending(whole, { from: reviewFrom ?? (baseline.tree as string), to }),
    loop,
    approval,
    found,
    baseline,
  );
}

export async function wholeExtent(subject: Subject): Promise<Extent> {
  const { loop, state, approval, branch } = subject;
  if (approval.worktree === null) return checkoutExtent(subject);
  if (branch === null) return NOTHING;
  const checkout = personsCheckout(loop.project);
  let to = await treeOf(checkout, branch.range.to);
  const { deliver, tasks } = approval.config;
  const elsewhere = `Tasks that have pull requests are not in this diff. See: loopctl review ${loop.name}`;
  const notes = deliver === 'pr' && tasks.length > 0 ? [elsewhere] : [];
  let extent: Extent = { ...NOTHING, commits: branch.commits, notes };
  const apart: Range[] = [];
  for (const { number, worktree, tolerated } of state.lanes) {
    if (worktree === null) continue;
    const { found, drift } = insist(await inspectWorkspace(atLane(loop, number), state, approval));
    const pending = { from: worktree.tree, to: found.tree as string };
    const added = await addWork(atLane(loop, number), pending, to);
    to = added.tree;
    apart.push(...added.apart);
    extent = withPending({ ...extent, notes: [...extent.notes, ...added.notes] }, pending);
    if (drift !== null) extent = await withDrift(extent, atLane(loop, number), approval, found, tolerated);
  }
  return { ...extent, shown: [{ from: branch.range.from, to }, ...apart, ...extent.shown] };
}

/** Its commit, or else what it changed in its workspace. */
export function tickExtent({ loop, state, approval, branch }: Subject, number: number): Extent {
  // Ticks in other lanes start in order, whenever they end.
  const tick = pastTicks(loop, ({ summary }) => summary.iteration < number).find(
    ({ summary }) => summary.iteration === number,
  );
  if (tick === undefined) return { ...NOTHING, notes: [`tick ${number} has not ended`] };
  const commits = branch?.commits.filter(({ tickId }) => tickId === tick.id) ?? [];
  if (commits.length > 0) return { ...NOTHING, shown: rangesOf(commits), commits };
  const { commit, outcome } = tick.summary;
  const range = commit ? { from: `${commit}^`, to: commit } : tick.trees;
  if (approval.worktree === null && number <= state.iterations - TICKS_KEPT)
    return { ...NOTHING, notes: [`in place, only what the last ${TICKS_KEPT} ticks changed is kept`] };
  if (range === null) return { ...NOTHING, notes: [`what tick ${number} changed was not tracked`] };
  return { ...NOTHING, shown: [range], pending: isAccepted(outcome) ? [] : [range], degraded: outcome === 'degraded' };
}

/** Its accepted work that is not merged, and what is pending or parked, as far as this clone has them. */
export async function taskExtent(subject: Subject, task: TaskView): Promise<Extent> {
  const { id, last_owner: owner } = task;
  if (owner === null || machineOf(owner) === null) return extentOfTask(subject, task);
  const offered = task.pull_request === null ? null : task.commit;
  // A parked ref of that name here may be other work. Only a pull request is shown by its commit.
  const commit = offered && (await resolve(personsCheckout(subject.loop.project), `${offered}^{commit}`));
  const extent = await extentOfTask(subject, { ...task, commit, parked_refs: [] });
  const look = asTypedElsewhere(owner, `loopctl diff ${loopNameOf(owner)} --task ${shellWord(id)}`);
  const note = `${id} was last worked on by ${owner}, and that work is on the machine ${machineOf(owner)}. Look: ${look}`;
  return { ...extent, notes: [note, ...(extent.shown.length > 0 ? extent.notes : [])] };
}

async function extentOfTask({ loop, state, branch }: Subject, task: TaskView): Promise<Extent> {
  const worker = task.last_owner && loopNameOf(task.last_owner);
  if (worker !== loop.name && !branch?.commits.some((commit) => commit.task === task.id))
    return {
      ...NOTHING,
      notes: [worker ? `${task.id} was worked on by ${task.last_owner}` : `no loop has worked on ${task.id}`],
    };
  if (branch === null) {
    const all = readTicksOnTask(loop, task.id);
    const ticks = all.filter(({ summary }) => summary.iteration > state.iterations - TICKS_KEPT);
    const trees = (some: typeof ticks): Range[] => some.flatMap((tick) => tick.trees ?? []);
    const accepted = ticks.findLastIndex(({ summary }) => isAccepted(summary.outcome));
    return {
      ...NOTHING,
      notes: ticks.length < all.length ? [`in place, only what the last ${TICKS_KEPT} ticks changed is kept`] : [],
      shown: trees(ticks),
      pending: trees(ticks.slice(accepted + 1)),
      degraded: ticks.some(({ summary }) => summary.outcome === 'degraded'),
    };
  }

  const isOffered = task.pull_request !== null && task.commit !== null && task.state !== 'done';
  const offered = isOffered ? await pullRequestWork(loop, task.commit, branch.tip) : null;
  const commits = offered?.commits ?? branch.commits.filter((commit) => commit.task === task.id);
  const worktree = state.lanes.find((lane) => lane.worktree?.claim?.id === task.id)?.worktree;
  const parked = task.state === 'done' || task.state === 'review' || worktree ? undefined : task.parked_refs.at(-1);
  const pending = [
    ...(worktree?.pending ? [{ from: worktree.tree, to: worktree.pending }] : []),
    ...(parked && !offered ? [{ from: `${parked}^`, to: parked }] : []),
  ];
  const notes = parked && !offered ? [`its work is parked at ${parked}`] : [];
  if (task.state === 'done' && task.commit !== null && commits.length === 0)
    notes.push(`nothing of ${task.id} is left to merge into ${branch.into}`);
  return {
    ...NOTHING,
    shown: [...(offered ? [offered.range] : rangesOf(commits)), ...pending],
    pending,
    commits,
    notes,
  };
}
