// Checks may change the files that they judge. In a worktree they then run again, until they pass on a tree and leave it as it is.
import { insist } from '../core/base/problem.js';
import { attemptAsync } from '../core/base/reading.js';
import { oneLine } from '../core/base/text.js';
import { fail } from '../core/base/verdict.js';
import { checksVerdict } from '../core/checks/chain.js';
import { keepingFlaky } from '../core/checks/check-rates.js';
import type { LoopEvent } from '../core/loop/events.js';
import type { CheckResult } from '../core/tick/work.js';
import { checkChanges, removeLeftBehind, type CheckChanges } from '../workspace/check-changes.js';
import type { TickContext } from './context.js';
import { builtIn, checkWork, type CheckOptions } from './run-checks.js';

export interface CheckedTree {
  /** What the workspace holds now. Unless the verdict is `pass`, the last run may have seen an earlier tree. */
  readonly tree: string | null;
  readonly results: CheckResult[];
  readonly events: LoopEvent[];
  /** Why the workspace could not be looked at afterwards. The results then stand for no tree. */
  readonly unseen?: string;
}

/** Two formatters may each need to see the other's changes once. */
const MOST_RUNS = 3;

/** Drift stays as it is, for the next phase to halt on. */
async function changesTo(tick: TickContext, tree: string): Promise<CheckChanges> {
  const { found, drift } = insist(await tick.inspect(true));
  return checkChanges(tick, tree, drift === null ? (found.tree as string) : tree);
}

/** `tree` is what the worktree held before the checks. Their edits to its files stay. */
export async function removeWhatChecksAdded(tick: TickContext, tree: string): Promise<CheckChanges & { tree: string }> {
  const { edited, leftBehind } = await changesTo(tick, tree);
  if (leftBehind.length > 0) removeLeftBehind(tick, leftBehind);
  return { tree: insist(await tick.inspect(leftBehind.length > 0)).found.tree as string, edited, leftBehind };
}

async function markFiles(tick: TickContext): Promise<() => Promise<void>> {
  const tree = insist(await tick.inspect(true)).found.tree as string;
  return async () => void (await removeWhatChecksAdded(tick, tree));
}

export async function checkUntilUnchanged(tick: TickContext, options: CheckOptions): Promise<CheckedTree> {
  if (!tick.workspace.isOwn || tick.config.checks.length === 0 || options.tree === null)
    return { tree: options.tree, ...(await checkWork(tick, options)) };
  const events: LoopEvent[] = [];
  let results: CheckResult[] = [];
  for (let runs = 1, { tree } = options; ; runs++) {
    const before = tree;
    const isOutdated = async (): Promise<boolean> => (await changesTo(tick, before)).edited.length > 0;
    const checked = await checkWork(tick, { ...options, tree, isOutdated, markFiles: () => markFiles(tick) });
    events.push(...checked.events);
    results = keepingFlaky(checked.results, results);
    const kept = await attemptAsync(() => removeWhatChecksAdded(tick, before));
    if (!kept.known) return { tree, results, events, unseen: kept.why };
    const { edited, leftBehind } = kept.value;
    if (leftBehind.length > 0)
      options.onAction(
        `what the checks added is deleted, and will not be committed: ${oneLine(leftBehind.join(', '), 300)}`,
      );
    if (edited.length === 0) return { tree, results, events };

    ({ tree } = kept.value);
    if (checksVerdict(results) === 'fail' || tick.tickLock.signal.aborted) return { tree, results, events };
    const files = oneLine(edited.join(', '), 300);
    if (runs === MOST_RUNS) {
      const why = `the checks change ${files} each time they run, so no version of it has passed them\nIf it is their output, delete it and have git ignore it`;
      return { tree, results: builtIn('workspace', fail(why)).results, events };
    }
    options.onAction(`the checks changed ${files}, so they run again`);
  }
}
