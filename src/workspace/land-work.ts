// Lands a lane's checked work, or replays it in its worktree if the branch has moved since that work began.
import { followUpIn } from '../core/loop/lanes.js';
import type { Branch, OpenTick, Worktree } from '../core/loop/state.js';
import { paidVerdicts } from '../core/tick/replayed.js';
import { git, together } from '../git/git.js';
import { land } from './land.js';
import { branchOf, personsCheckout } from './location.js';
import { cleanAt, finishMoves, move, worktreeMove } from './moves.js';
import { keepPending, park } from './park.js';
import { replay, splitTickOff } from './tick-offs.js';
import type { LaneHolder } from './workspace.js';

const MOST_COMMITS_NAMED = 200;

/** Each commit's subject, with its files. */
async function landedBetween({ loop }: LaneHolder, from: string, to: string): Promise<string[]> {
  const log = await git(personsCheckout(loop.project), [
    ...['-c', 'core.quotePath=false', 'log', '--first-parent', '--reverse', '--name-only', '--format=%x00%s'],
    ...['--invert-grep', '--grep=^Loopctl-Ticks-Off: ', `--max-count=${MOST_COMMITS_NAMED}`, to, `^${from}`],
  ]);
  return log
    .split('\0')
    .slice(1)
    .map((entry) => {
      const [subject = '', ...files] = entry.split('\n').filter(Boolean);
      return files.length > 0 ? `${subject} (${files.join(', ')})` : subject;
    });
}

async function replayWork(holder: LaneHolder, checked: string): Promise<void> {
  const { loop, approval, lane } = holder;
  const [worktree, branch, open] = [lane.worktree as Worktree, holder.branch as Branch, lane.open as OpenTick];
  const [{ tree, conflicts }, landed] = await together([
    replay(holder, { from: worktree.tree, to: checked }, branch.tree),
    landedBetween(holder, worktree.pin, branch.pin),
  ]);
  const parked =
    conflicts.length > 0 ? await park(loop, checked, worktree.pin, 'It conflicts with what landed before it.') : null;
  const pending = tree === branch.tree ? null : tree;
  if (pending !== null) await keepPending(loop, pending);
  holder.say(
    `${branchOf(loop)} has moved: the work ${parked === null ? 'is replayed on it, and checked again' : 'conflicts with it'}`,
  );
  const paid = paidVerdicts(approval.config, open.checks ?? []);
  await move(
    holder,
    {
      is: 'worktree',
      worktree: { ...cleanAt(branch, checked, worktree.claim), pending, ...(parked !== null && { conflicts }) },
    },
    {
      is: 'replayed',
      replayed: { landed: [...(open.replayed?.landed ?? []), ...landed], conflicts, parked, paid, tree },
    },
  );
}

export async function landWork(holder: LaneHolder, checked: string, message: string): Promise<void> {
  const { tree: from, claim, followUp } = holder.lane.worktree as Worktree;
  const { merge } = followUpIn(holder.lane) ?? {};
  if (checked === from && !merge) return holder.note({ is: 'committed', commit: null });
  await holder.withBranchLock(async () => {
    await finishMoves(holder);
    const onto = holder.branch as Branch;
    if (onto.tree !== from) return replayWork(holder, checked);
    const change = { from, to: checked, message };
    const { work, tickOff } = merge
      ? { work: { ...change, merges: merge.theirs }, tickOff: null }
      : await splitTickOff(holder, change);
    const landed = await land(holder, {
      changes: [work, tickOff].filter((step) => step !== null),
      onto: merge ? { ...onto, pin: merge.ours } : onto,
      passes: (tree) => tree === checked,
      along: ({ pin, tree }, [first]) => [
        ...worktreeMove(holder.lane, {
          pin,
          tree,
          pending: null,
          claim,
          followUp: followUp && { ...followUp, merge: null },
          moving: { files: null },
        }),
        { is: 'committed', commit: work && (first as string) },
      ],
    });
    if (landed.is !== 'landed') throw new Error('the commits would not give the tree that was checked');
  });
}
