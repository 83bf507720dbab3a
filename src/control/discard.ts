// `discard`, and the first half of `approve --discard`: puts pending work back as last accepted, and parks it.
import { isAbsolute, relative, sep } from 'node:path';
import { insist, Problem } from '../core/base/problem.js';
import { oneLine, plural } from '../core/base/text.js';
import type { LoopEvent } from '../core/loop/events.js';
import { laneCount, laneOf } from '../core/loop/lanes.js';
import type { Approval, Branch, LoopState } from '../core/loop/state.js';
import { byPerson } from '../core/tasks/feedback.js';
import { BRANCH_FINDING, driftedFiles, driftIn } from '../core/tick/drift.js';
import { tidyPath } from '../core/tick/paths.js';
import { checksum } from '../disk/hash.js';
import { refuseInsideTick } from '../loop/inside.js';
import { atLane, workspaceFolder, type Loop } from '../loop/loop.js';
import { readLoop } from '../loop/read.js';
import { isLaneTicking } from '../loop/tick-owner.js';
import type { Progress, TickContext } from '../tick/context.js';
import { runPhases } from '../tick/run-phases.js';
import { withWorkspace } from '../tick/with-workspace.js';
import { readBranches } from '../workspace/branch.js';
import { checkedOutVerdict, inspectWorkspace, workspaceOf } from '../workspace/inspect.js';
import { branchOf, inProject } from '../workspace/location.js';
import { branchMove, move } from '../workspace/moves.js';
import { keepCommit } from '../workspace/park.js';
import type { Pending } from '../workspace/workspace.js';

export interface DiscardOptions {
  /** Files and folders, from the project folder. By default, all that is pending. */
  readonly paths?: readonly string[];
  /** Only the files that drifted. */
  readonly drift?: boolean;
  /** From `previewDiscard`: refuse unless exactly that would be discarded. */
  readonly token?: string;
}

export interface Discarded {
  readonly files: readonly string[];
  readonly parked: string | null;
  /** What else was kept, or was left as it is. */
  readonly notes: readonly string[];
}

const NOTHING_DISCARDED: Discarded = { files: [], parked: null, notes: [] };
const MOST_NAMED = 20;

export function fileLines(files: readonly string[]): string[] {
  const more = files.length - MOST_NAMED;
  return [
    ...files.slice(0, MOST_NAMED).map((file) => `  ${oneLine(file, 300)}`),
    ...(more > 0 ? [`  and ${more} more`] : []),
  ];
}

function filesNamed(loop: Loop, state: LoopState, pending: readonly string[], typed: readonly string[]): string[] {
  const folders = [workspaceFolder(loop, state), loop.project.root];
  return typed.flatMap((given) => {
    const inside = isAbsolute(given)
      ? folders.map((folder) => relative(folder, given)).find((path) => !path.startsWith('..'))
      : given;
    const path = given === '' || inside === undefined ? null : tidyPath(inside.replaceAll(sep, '/'));
    const files = pending.filter(
      (file) => path === '' || file === path || (path !== null && file.startsWith(`${path}/`)),
    );
    if (files.length > 0) return files;
    const hint = pending.length > 0 ? ['These are pending:', ...fileLines(pending)].join('\n') : 'No file is pending';
    throw new Problem(
      'usage',
      `${loop.name} has no pending change at ${JSON.stringify(given)}, so nothing was discarded. ${hint}`,
    );
  });
}

interface Choice {
  /** With only the chosen files in `undo`. */
  readonly pending: Pending;
  readonly files: string[];
  readonly isAll: boolean;
  readonly token: string;
}

async function choose(
  loop: Loop,
  state: LoopState,
  approval: Approval,
  { paths = [], drift }: DiscardOptions,
): Promise<Choice | null> {
  const pending = await workspaceOf(loop, approval).pending(loop, state, approval);
  const all = pending?.undo.map(({ path }) => inProject(loop.project, path)) ?? [];
  const named = paths.length > 0 ? filesNamed(loop, state, all, paths) : all;
  if (pending === null) return null;
  const wanted = new Set(drift ? driftedFiles(pending.found, pending.scope, approval.config.blastRadius) : named);
  const undo = pending.undo.filter((_, index) => wanted.has(all[index] as string));
  const files = all.filter((file) => wanted.has(file));
  return {
    pending: { ...pending, undo },
    files,
    isAll: files.length === all.length,
    token: checksum(JSON.stringify([pending.found, files])),
  };
}

function approvalOf(loop: Loop, state: LoopState): Approval {
  const { approval, lanes } = state;
  if (approval === null)
    throw new Problem('refused', `${loop.name} has not been approved yet, and has no work to discard`);
  if (loop.lane <= laneCount(state) || lanes.some(({ number }) => number === loop.lane)) return approval;
  throw new Problem('usage', `${loop.name} has ${plural(laneCount(state), 'lane')}, and no lane ${loop.lane}`);
}

/** What `discard` would take away now. */
export async function previewDiscard(
  loop: Loop,
  options: DiscardOptions = {},
): Promise<{ files: string[]; token: string }> {
  const state = insist(readLoop(loop));
  const { files = [], token = '' } = (await choose(loop, state, approvalOf(loop, state), options)) ?? {};
  return { files, token };
}

function eventsOf({ lane }: TickContext, { files, isAll }: Choice, parked: string | null): LoopEvent[] {
  const list = fileLines(files).join('\n');
  const events: LoopEvent[] = [{ is: 'discarded', text: list, parked }];
  if (files.length === 0) return events;
  const text = [
    `These are back as they were last accepted:\n${list}`,
    ...(lane.feedback ? [`Of the last tick: ${lane.feedback.text}`] : []),
  ].join('\n\n');
  events.push({ is: 'feedback', feedback: byPerson('discarded', text, Date.now(), parked) });
  // Else the tick would go on to have its signal believed, with none of its work.
  if (isAll && lane.open?.committed === null)
    events.push({ is: 'interrupted', why: 'a person discarded its work', lost: lane.open.lost });
  return events;
}

/** Facts that putting files, HEAD and the branch back does not undo. */
function refuseLastingDrift({ loop, lane }: TickContext, { found, scope }: Pending): void {
  const findings = found.findings.filter(({ is, key }) => is === 'fact' && key !== 'history' && key !== BRANCH_FINDING);
  const lasting = driftIn({ tree: null, changes: [], findings }, scope, null, lane.tolerated);
  if (lasting === null) return;
  throw new Problem(
    'refused',
    `this cannot be discarded: ${lasting}. Nothing was changed.\nMend it by hand and try again, or accept it: loopctl approve ${loop.name}`,
  );
}

function putBranchBack(tick: TickContext): Promise<void> {
  return tick.withBranchLock(async () => {
    const branch = tick.branch as Branch;
    const { tip, checkedOutAt } = await readBranches(tick.loop, tick.approval, branch.baseRef);
    if (tip === branch.pin) return;
    const { verdict, reason } = checkedOutVerdict(tick.loop, checkedOutAt);
    if (verdict !== 'pass') throw new Problem('refused', reason);
    if (tip !== null) tick.say(`what was put on ${branchOf(tick.loop)} is kept at ${await keepCommit(tick.loop, tip)}`);
    await move(tick, branchMove(branch, tip));
  });
}

/** `unnoted` says why the task does not list the parked work. */
async function discardIn(
  tick: TickContext,
  options: DiscardOptions,
): Promise<Omit<Discarded, 'notes'> & { unnoted?: string }> {
  const { loop, approval, workspace } = tick;
  await runPhases(tick);
  const choice = await choose(loop, tick.state, approval, options);
  if (options.token !== undefined && options.token !== (choice?.token ?? ''))
    throw new Problem(
      'refused',
      `the pending work of ${loop.name} has changed since it was shown. Nothing was discarded`,
    );
  if (choice === null) return NOTHING_DISCARDED;
  const { pending, files } = choice;
  const { findings } = pending.found;
  if (options.drift) refuseLastingDrift(tick, pending);
  if (options.drift && findings.some(({ key }) => key === BRANCH_FINDING)) await putBranchBack(tick);
  if (files.length === 0 && !findings.some(({ is, key }) => is === 'files' || key === 'history'))
    return NOTHING_DISCARDED;

  let parked: string | null = null;
  await workspace.discard(tick, pending, (ref) => eventsOf(tick, choice, (parked = ref)));
  const { task } = tick.lane;
  if (parked === null || task === null) return { files, parked };
  const noted = await tick.fleetClient().noteParked(task, parked, 'discarded');
  return noted.known ? { files, parked } : { files, parked, unnoted: `${task} will not list that ref: ${noted.why}` };
}

function discardedButUnnoted({ files, parked, notes }: Discarded, why: string): Problem {
  const done = `the work was discarded, and is parked at ${parked}`;
  return new Problem('blind', [done, ...fileLines(files), ...notes, `The task ${why}`].join('\n'));
}

/** Works on the lane that `loop` stands for. It ends no halt. */
export async function discard(loop: Loop, options: DiscardOptions = {}): Promise<Discarded> {
  refuseInsideTick(loop.project, 'discard');
  const state = insist(readLoop(loop));
  approvalOf(loop, state);
  const notes: string[] = [];
  const onProgress = (progress: Progress): void => void (progress.is === 'action' && notes.push(progress.line));
  const discarded = await withWorkspace(loop, { needsEnvironment: true, onProgress }, (tick) =>
    discardIn(tick, options),
  );
  if (discarded?.unnoted) throw discardedButUnnoted({ ...discarded, notes }, discarded.unnoted);
  if (discarded !== null) return { files: discarded.files, parked: discarded.parked, notes };
  const tick = laneOf(state, loop.lane).open?.iteration;
  throw new Problem(
    'refused',
    `${tick ? `tick ${tick}` : 'a tick'} of ${loop.name} is under way on that work. Wait for it to end, or interrupt it: loopctl pause ${loop.name} --now`,
  );
}

/** Discards what has drifted, in every lane that has any. A lane in which a tick is under way is left to that tick. */
export async function discardDrift(loop: Loop): Promise<Discarded[]> {
  const state = insist(readLoop(loop));
  const approval = approvalOf(loop, state);
  if (approval.worktree === null) return [await discard(loop, { drift: true })];
  const discarded: Discarded[] = [];
  for (const lane of state.lanes.map(({ number }) => atLane(loop, number))) {
    const driftNow = async (): Promise<string | null> =>
      insist(await inspectWorkspace(lane, insist(readLoop(lane)), approval)).drift;
    if ((await driftNow()) === null || (laneCount(state) > 1 && (await isLaneTicking(lane)))) continue;
    discarded.push(await discard(lane, { drift: true }));
    const left = await driftNow();
    if (left !== null) throw new Problem('refused', `${loop.name} is still halted, since this drift is left: ${left}`);
  }
  return discarded;
}
