// The parked work that a task starts from, once a person has answered it.
import { clip, oneLine } from '../core/base/text.js';
import type { Feedback } from '../core/tasks/feedback.js';
import { scopeJudge, scopeOf } from '../core/tick/scope.js';
import type { Claim } from '../core/tick/work.js';
import { changesBetween, patchBetween } from '../git/changes.js';
import { withEntries } from '../git/edit-tree.js';
import { together } from '../git/git.js';
import { resolve, treeOf } from '../git/refs.js';
import type { TreeChange } from '../git/replay.js';
import { inProject, personsCheckout, trackedFor } from './location.js';
import { replay } from './tick-offs.js';
import type { LaneHolder } from './workspace.js';

const MOST_DIFF_CHARACTERS = 24_000;

/** A change as a prompt shows it. */
export async function diffForPrompt(
  { loop, environment }: LaneHolder,
  changes: readonly TreeChange[],
): Promise<string> {
  const checkout = personsCheckout(loop.project);
  let diff = '';
  for (const change of changes) diff += (await patchBetween(checkout, { ...change, mostBytes: 2 ** 20 })).patch;
  return clip(environment.redact(diff), MOST_DIFF_CHARACTERS);
}

/**
 * The tree `onto` with the parked work in it, and what to tell the agent of that. Files that conflict with later
 * work are left out, and so are those outside the scope, which the agent could not put back.
 */
export async function withParkedWork(
  holder: LaneHolder,
  claim: Claim,
  ref: string,
  onto: string,
): Promise<{ tree: string; feedback: Feedback }> {
  const { loop, approval } = holder;
  const checkout = personsCheckout(loop.project);
  const note = { kind: 'resumed', by: 'loopctl', at: Date.now(), work: ref } as const;
  if ((await resolve(checkout, ref)) === null)
    return { tree: onto, feedback: { ...note, text: 'It is not in this clone, so start afresh.' } };

  const [from, to] = await together([treeOf(checkout, `${ref}^`), treeOf(checkout, ref)]);
  const merged = await replay(holder, { from, to }, onto);
  const objection = scopeJudge(scopeOf(approval, claim.scope));
  const whyLeftOut = (path: string): string | null =>
    merged.conflicts.includes(path) ? 'later work changed it too' : objection(inProject(loop.project, path));
  const undone = (await changesBetween(checkout, merged.tree, onto)).filter(({ path }) => whyLeftOut(path) !== null);
  const tracked = trackedFor(loop, approval);
  const tree = await withEntries(tracked, merged.tree, undone);
  const leftOut = [...new Set([...merged.conflicts, ...undone.map(({ path }) => path)])];
  if (leftOut.length === 0)
    return { tree, feedback: { ...note, text: 'It is back in the files, for you to go on with.' } };

  const lines = leftOut.slice(0, 50).map((path) => `${oneLine(inProject(loop.project, path))} (${whyLeftOut(path)})`);
  const missing = (await changesBetween(checkout, from, to)).filter(({ path }) => leftOut.includes(path));
  const diff = await diffForPrompt(holder, [{ from, to: await withEntries(tracked, from, missing) }]);
  return { tree, feedback: { ...note, text: ['It is back in the files, but for these:', ...lines].join('\n'), diff } };
}
