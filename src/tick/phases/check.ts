// Runs the checks on the tree that was inspected.
import { attemptAsync, messageOf } from '../../core/base/reading.js';
import { fail } from '../../core/base/verdict.js';
import { checksVerdict } from '../../core/checks/chain.js';
import type { LoopEvent } from '../../core/loop/events.js';
import { blocking, inBrief } from '../../core/tick/judgement.js';
import { compareWithBaseline } from '../baseline.js';
import { checkUntilUnchanged } from '../checked-tree.js';
import type { TickContext } from '../context.js';
import { builtIn, type CheckOptions } from '../run-checks.js';
import type { PhaseResult } from './phase.js';

/** Records the tree that the checks have left, in place of the one that they were given. */
function noteTree(tick: TickContext, tree: string | null): void {
  const { inspected, startTree } = tick.open;
  const { worktree } = tick.lane;
  if (inspected === null || worktree === null || tree === inspected.tree) return;
  tick.note(
    { is: 'inspected', inspected: { ...inspected, tree, progressed: inspected.progressed && tree !== startTree } },
    { is: 'worktree', worktree: { ...worktree, pending: tree === worktree.tree ? null : tree } },
  );
}

export async function check(tick: TickContext): Promise<PhaseResult> {
  const { open, config, tickLock, log } = tick;
  const options: CheckOptions = {
    tree: open.inspected?.tree ?? null,
    remember: true,
    onOutput: log.add,
    onAction(line) {
      tick.say(line);
      log.heading(line);
    },
  };
  const objection = await attemptAsync(async () =>
    open.checks === null ? tick.workspace.whyUnacceptable(tick, options.tree) : null,
  );
  if (!objection.known) return { wait: { blind: 'workspace', why: objection.why } };
  if (objection.value !== null)
    return { events: [{ is: 'checked', checks: builtIn('workspace', fail(objection.value)).results }] };

  const first = await checkUntilUnchanged(tick, options);
  if (first.unseen !== undefined && !tickLock.signal.aborted)
    return { events: first.events, wait: { blind: 'drift', why: first.unseen } };
  noteTree(tick, first.tree);
  const compared = await attemptAsync(() =>
    compareWithBaseline(tick, first, open.checks, { ...options, tree: first.tree }),
  );
  if (tickLock.signal.aborted)
    return { events: [{ is: 'interrupted', why: messageOf(tickLock.signal.reason), lost: false }] };
  if (!compared.known)
    return { wait: { blind: 'workspace', why: `could not check the last accepted tree: ${compared.why}` } };

  const { results, events } = compared.value;
  const checked: LoopEvent[] = [...events, { is: 'checked', checks: results }];
  if (checksVerdict(results) !== 'unknown') return { events: checked };
  const unknowns = blocking(results, 'unknown');
  const halts = unknowns.some(({ name }) =>
    config.checks.some((own) => own.name === name && own.whenUnknown === 'halt'),
  );
  return { events: checked, wait: { why: inBrief(unknowns), halts } };
}
