// The part of a rejection that changes the loop's branch: check what remains, park what goes, and move the branch.
import { Problem } from '../core/base/problem.js';
import { messageOf } from '../core/base/reading.js';
import { oneLine, plural, shellWord } from '../core/base/text.js';
import { checksVerdict } from '../core/checks/chain.js';
import type { CheckConfig, LoopConfig } from '../core/loop/config.js';
import type { Branch } from '../core/loop/state.js';
import { rangesOf } from '../core/review/work.js';
import { byPerson } from '../core/tasks/feedback.js';
import type { Queue } from '../core/tasks/queue.js';
import type { Rejection, SentBack } from '../core/tasks/rejection.js';
import { claimOn, type Task } from '../core/tasks/tasks.js';
import { blocking, inBrief } from '../core/tick/judgement.js';
import type { CheckResult } from '../core/tick/work.js';
import { treeOf } from '../git/refs.js';
import type { TreeChange } from '../git/replay.js';
import type { TickContext } from '../tick/context.js';
import { prepareSandbox } from '../tick/prepare-sandbox.js';
import { checkOutsideTick, type WorkspaceUse } from '../tick/with-workspace.js';
import { catchUpWithBranch, withTreeCheckedOut } from '../workspace/other-tree.js';
import { personsCheckout } from '../workspace/location.js';
import { keepCommit, park } from '../workspace/park.js';
import { diffForPrompt } from '../workspace/resume.js';
import { branchCommits, takeOut, type BranchCommits } from '../workspace/take-out.js';
import { beforeTickOff } from '../workspace/tick-offs.js';
import type { FreeLane } from './free-lane.js';

export interface RejectOptions extends Omit<WorkspaceUse, 'needsEnvironment'> {
  readonly reason: string;
  readonly drop?: boolean;
  readonly withLater?: boolean;
  /** Its commits as the review showed them. If they are others now, it is refused. */
  readonly shown?: readonly string[];
  /** The tasks that a person was told are in the way. With any other, `withLater` is refused. */
  readonly shownLater?: readonly string[];
}

/** The refusal that `withLater` would overcome. */
export class InTheWay extends Problem {
  constructor(
    task: string,
    readonly tasks: readonly { readonly id: string; readonly title: string; readonly why: string }[],
  ) {
    super(
      'refused',
      [
        `${plural(tasks.length, 'later task')} cannot do without ${task}, so nothing was changed:`,
        ...tasks.map(({ id, why }) => `  ${id}: ${why}`),
        `Send ${tasks.length > 1 ? 'them' : 'it'} back too: add --with-later to \`loopctl task reject ${shellWord(task)}\``,
      ].join('\n'),
    );
  }

  override get details(): object {
    return { in_the_way: this.tasks };
  }
}

export function changedSinceShown({ id }: Task): Problem {
  return new Problem('refused', `the work on ${id} has changed since it was shown. Nothing was changed`);
}

/** A reviewer of the diff has passed each change that remains, and is not asked again. */
function checksOfTree({ checks }: LoopConfig): CheckConfig[] {
  return checks.flatMap((check) => {
    const chain = check.chain.filter(
      (checker) => check.each !== null || (checker.is === 'run' && checker.answer === 'exit'),
    );
    return chain.length > 0 ? [{ ...check, chain }] : [];
  });
}

/** Throws if the checks could not say. */
async function checkTree({ tick, held }: FreeLane, tree: string): Promise<CheckResult[]> {
  const checks = checksOfTree(tick.config);
  if (checks.length === 0) return [];
  await prepareSandbox(tick);
  const results = await withTreeCheckedOut(tick, held, tree, () => checkOutsideTick(tick, tree, checks));
  const { signal } = tick.tickLock;
  if (signal.aborted)
    throw new Problem('refused', `what remains was not checked, so nothing was changed: ${messageOf(signal.reason)}`);
  // The commits are made again with their messages, which would not say that a check was degraded.
  const blind = [...blocking(results, 'unknown'), ...blocking(results, 'degraded')];
  if (blind.length === 0 || checksVerdict(results) === 'fail') return results;
  throw new Problem('blind', `what remains could not be checked, so nothing was changed: ${inBrief(blind)}`);
}

/** One ref for each run of the task's commits. An older loopctl made the tick-off in the last, and that is left out. */
async function parkWork(
  tick: TickContext,
  task: Task,
  commits: BranchCommits,
  why: string,
): Promise<{ parked: string[]; diff: string }> {
  const checkout = personsCheckout(tick.loop.project);
  const [parked, changes] = [[] as string[], [] as TreeChange[]];
  for (const range of rangesOf(commits.map(({ commit: { id, parents } }) => ({ id, parent: parents[0] as string })))) {
    const [from, whole] = [await treeOf(checkout, range.from), await treeOf(checkout, range.to)];
    const to = await beforeTickOff(tick, { from, to: whole }, claimOn(task).origin);
    if (to === from) continue;
    parked.push(await park(tick.loop, to, range.from, tick.environment.redact(why)));
    changes.push({ from, to });
  }
  return { parked, diff: await diffForPrompt(tick, changes) };
}

export async function rejectCommits(
  lane: FreeLane,
  queue: Queue,
  task: Task,
  options: RejectOptions,
): Promise<{ rejection: Rejection; checks: CheckResult[] }> {
  const { tick, held, baseTip } = lane;
  const { reason, shown, withLater = false } = options;
  const branch = tick.branch as Branch;
  const line = await branchCommits(tick.loop, branch, baseTip);
  const workOf = (id: string): BranchCommits => line.filter((each) => each.task === id && !each.isTickOff);
  const own = workOf(task.id).map(({ commit }) => commit.id);
  if (!line.some((each) => each.task === task.id) || (shown && shown.join() !== own.join()))
    throw changedSinceShown(task);

  const checked = new Map<string, CheckResult[]>();
  let checks: CheckResult[] = [];
  let rejection: Rejection = { at: Date.now(), tasks: [], removed: [], rewritten: {} };
  const sendBack = async (each: Task): Promise<SentBack> => {
    const isNamed = each.id === task.id;
    const text = isNamed
      ? reason
      : `it relied on "${oneLine(task.title)}" (${task.id}), which a person ${options.drop ? 'dropped' : 'rejected'}: ${reason}`;
    const { parked, diff } = await parkWork(tick, each, workOf(each.id), `The task ${each.id} was sent back: ${text}`);
    const feedback = { ...byPerson(isNamed ? 'rejected' : 'lost_its_base', text, rejection.at, parked.at(-1)), diff };
    return { task: each.id, becomes: isNamed && options.drop ? 'dropped' : 'todo', feedback, parked };
  };

  const refusalFor = (later: ReadonlyMap<string, string>): InTheWay =>
    new InTheWay(
      task.id,
      [...later].map(([id, why]) => ({ id, title: queue.get(id)?.title ?? id, why })),
    );

  const inTheWay = await takeOut(tick, {
    task: task.id,
    line,
    withLater,
    async objection(tree) {
      checked.set(tree, (checks = checked.get(tree) ?? (await checkTree(lane, tree))));
      const failed = blocking(checks, 'fail');
      return failed.length > 0 ? `a check fails (${inBrief(failed)})` : null;
    },
    async beforeMove(removed, later) {
      if ([...later.keys()].some((id) => options.shownLater?.includes(id) === false)) throw refusalFor(later);
      const tasks = [];
      for (const each of [task, ...[...later.keys()].flatMap((id) => queue.get(id) ?? [])])
        tasks.push(await sendBack(each));
      await keepCommit(tick.loop, branch.pin);
      rejection = {
        ...rejection,
        tasks,
        removed: removed.flatMap(({ commit, isTickOff }) => (isTickOff ? [] : [commit.id])),
      };
    },
    along: (rewritten) => [{ is: 'sent_back', rejection: { ...rejection, rewritten } }],
  });
  if (inTheWay.size > 0 && !withLater) throw refusalFor(inTheWay);
  // As the journal has it, with secrets masked.
  const recorded = tick.state.rejections?.find(({ at }) => at === rejection.at) ?? rejection;
  await catchUpWithBranch(tick, held);
  return { rejection: recorded, checks: checksVerdict(checks) === 'fail' ? [] : checks };
}
