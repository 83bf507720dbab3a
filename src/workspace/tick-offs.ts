// A tick-off is a commit of its own, and never conflicts with a change to the item beside it.
import { join } from 'node:path';
import { attempt } from '../core/base/reading.js';
import type { FileSource } from '../core/loop/config.js';
import { tickOffMessage } from '../core/tick/commit-message.js';
import { tidyPath } from '../core/tick/paths.js';
import { isBookkeeping } from '../core/tick/scope.js';
import type { Claim } from '../core/tick/work.js';
import { changesBetween } from '../git/changes.js';
import { fileIn, withEntries, withFile } from '../git/edit-tree.js';
import { together } from '../git/git.js';
import { mergeFile, type Sides } from '../git/merge-file.js';
import { replayChange, type Merged, type TreeChange } from '../git/replay.js';
import { laneStore } from '../loop/loop.js';
import { withoutTickOff, withSameTicks, withStatusMerged } from '../sources/versions.js';
import type { Change } from './land.js';
import { personsCheckout, trackedFor } from './location.js';
import type { LaneHolder } from './workspace.js';

/** By their paths from the top of the checkout. */
export function taskFilesOf({ loop, approval }: Pick<LaneHolder, 'loop' | 'approval'>): Map<string, FileSource> {
  const prefix = loop.project.repository?.prefix ?? '';
  return new Map(
    approval.config.tasks.flatMap((source) => (source.is === 'file' ? [[tidyPath(prefix + source.path), source]] : [])),
  );
}

/** The tree that `change` leads to, less the tick-off of the item at `origin`. */
export async function beforeTickOff(
  holder: LaneHolder,
  { from, to }: TreeChange,
  origin: Claim['origin'],
): Promise<string> {
  const [path, source] =
    [...taskFilesOf(holder)].find(([, { path }]) => origin && path === tidyPath(origin.file)) ?? [];
  if (origin === null || path === undefined || source === undefined) return to;
  const tracked = trackedFor(holder.loop, holder.approval);
  const [before, after] = await together([fileIn(tracked.checkout, from, path), fileIn(tracked.checkout, to, path)]);
  if (before === null) {
    // In a folder each task has a file of its own, so what changed in those is the tick-off.
    const undoing = await changesBetween(tracked.checkout, to, from);
    return withEntries(
      tracked,
      to,
      undoing.filter((change) => change.status === 'M' && isBookkeeping([path], change.path)),
    );
  }
  if (after === null || before.bytes.equals(after.bytes)) return to;
  const bytes = attempt(() => withoutTickOff(source, before.bytes, after.bytes, origin.key));
  return bytes.known ? withFile(tracked, to, { ...after, bytes: bytes.value }) : to;
}

/** The open tick's change as two commits, so that its work can be reverted alone. Either is null if it would be empty. */
export async function splitTickOff(
  holder: LaneHolder,
  change: Change,
): Promise<{ work: Change | null; tickOff: Change | null }> {
  const { claim, inspected } = holder.lane.open ?? {};
  if (!claim || inspected?.signal?.is !== 'done') return { work: change, tickOff: null };
  const between = await beforeTickOff(holder, change, claim.origin);
  const message = holder.environment.redact(tickOffMessage(holder.loop.name, claim));
  return {
    work: between === change.from ? null : { ...change, to: between },
    tickOff: between === change.to ? null : { from: between, to: change.to, message },
  };
}

async function mergeList(holder: LaneHolder, source: FileSource, sides: Sides<Buffer>): Promise<Buffer | null> {
  // A version that is no longer a list of tasks leaves the conflict as git found it.
  const even = attempt(() => withSameTicks(source, sides));
  if (!even.known) return null;
  const text = await mergeFile(
    personsCheckout(holder.loop.project),
    even.value,
    join(laneStore(holder.loop), 'merging'),
  );
  const bytes = text && attempt(() => even.value.finish(text));
  return bytes?.known ? bytes.value : null;
}

/** Resolves those conflicts of a merge that only tick-offs caused. Each side is a tree or a commit. */
export async function mergeTaskFiles(holder: LaneHolder, merged: Merged, sides: Sides<string>): Promise<Merged> {
  const checkout = personsCheckout(holder.loop.project);
  const sources = taskFilesOf(holder);
  let { tree, conflicts } = merged;
  // A Kiro parent's box follows from its subtasks', so a merge by lines can be clean and still wrong.
  const isTwoSided = sides.base !== sides.ours && sides.base !== sides.theirs;
  const kiro = [...sources].flatMap(([path, { format }]) => (isTwoSided && format === 'kiro' ? path : []));
  for (const path of new Set([...conflicts.filter((each) => isBookkeeping([...sources.keys()], each)), ...kiro])) {
    const [base, ours, theirs] = await together(
      [sides.base, sides.ours, sides.theirs].map((side) => fileIn(checkout, side, path)),
    );
    if (!base || !ours || !theirs) continue;
    if (!conflicts.includes(path) && [ours, theirs].some(({ bytes }) => bytes.equals(base.bytes))) continue;
    const [source, versions] = [sources.get(path), { base: base.bytes, ours: ours.bytes, theirs: theirs.bytes }];
    const bytes = source ? await mergeList(holder, source, versions) : withStatusMerged(versions);
    if (bytes === null) continue;
    tree = await withFile(trackedFor(holder.loop, holder.approval), tree, { ...ours, bytes });
    conflicts = conflicts.filter((other) => other !== path);
  }
  return { tree, conflicts };
}

/** Makes a change again on another tree, with task files merged item by item. */
export async function replay(holder: LaneHolder, change: TreeChange, onto: string): Promise<Merged> {
  const merged = await replayChange(personsCheckout(holder.loop.project), change, onto);
  return mergeTaskFiles(holder, merged, { base: change.from, ours: onto, theirs: change.to });
}
