// Work in a worktree that no check should be asked about.
import { grouped, oneLine } from '../core/base/text.js';
import { branchIn } from '../core/loop/lanes.js';
import type { Branch, Worktree } from '../core/loop/state.js';
import { scopeOf } from '../core/tick/scope.js';
import { workspaceFolder } from '../loop/loop.js';
import { treesDiffer } from './inspect-files.js';
import { inProject } from './location.js';
import { editedSince } from './persons-checkout.js';
import { stashInWork } from './stash.js';
import type { LaneHolder } from './workspace.js';

const MOST_NAMED = 10;

/** Nothing tells the person's edits from the agent's, so they count only against a tick that has no work of its own. */
async function doneElsewhere(holder: LaneHolder, tree: string): Promise<string | null> {
  const { loop, approval, lane, state } = holder;
  if (lane.open?.inspected?.signal?.is !== 'done' || lane.open.inspected.progressed) return null;
  const scope = scopeOf(approval, []);
  const found = { tree, changes: [], findings: [] };
  if (await treesDiffer(holder, (lane.worktree as Worktree).tree, found, scope.bookkeeping)) return null;
  const paths = (await editedSince(loop.project, (branchIn(state, loop.lane) as Branch).base, lane.open.startedAt))
    .map((path) => inProject(loop.project, path))
    .filter(
      (path) =>
        !scope.bookkeeping.some((own) => `${path}/`.startsWith(`${own}/`)) && !path.split('/').includes('.loops'),
    );
  if (paths.length === 0) return null;
  const more = paths.length > MOST_NAMED ? ` and ${grouped(paths.length - MOST_NAMED)} more` : '';
  const named = paths.slice(0, MOST_NAMED).map((path) => oneLine(path, 100));
  return (
    `it signalled done with no change in its worktree, while the project's own checkout changed: ${named.join(', ')}${more}\n` +
    `Nothing in ${loop.project.root} is committed. Work only in ${workspaceFolder(loop, state)}`
  );
}

export async function whyUnacceptable(holder: LaneHolder, tree: string): Promise<string | null> {
  const stash = await stashInWork(holder, tree);
  if (stash === null) return doneElsewhere(holder, tree);
  return (
    `it applied a person's stash, "${stash}"\n` +
    'The stash is kept, and all that this tick changed is set aside. Do not use git stash: every checkout shares it'
  );
}
