// The files that a command starts with, where the loop's worktree and the person's checkout do not both have them.
import { join } from 'node:path';
import { attemptAsync } from '../core/base/reading.js';
import { showCommand, type Command } from '../core/loop/config.js';
import { laneOf } from '../core/loop/lanes.js';
import type { Approval, LoopState } from '../core/loop/state.js';
import { broken, fine, unseen, type Finding } from '../core/report/finding.js';
import { executedFiles } from '../core/tick/executed-files.js';
import { tidyPath } from '../core/tick/paths.js';
import { statIfPresent } from '../disk/read.js';
import { git } from '../git/git.js';
import { workspaceFolder, type Loop } from '../loop/loop.js';
import { personsCheckout } from '../workspace/location.js';

/** A later command may be built by the first, one after `||` may stand in for it, and a variable may lead anywhere. */
function firstFiles(command: Command): string[] {
  const first = typeof command === 'string' ? (command.trim().split(/[;&|\n]/)[0] as string) : command;
  if (showCommand(command).includes('||') || showCommand(first).includes('$')) return [];
  return executedFiles(first).filter((file) => !file.startsWith('../'));
}

/** Whether a tick puts the file into the worktree before it runs anything, by `copy` or with the base. */
async function comesWithTick({ project }: Loop, { config, baseBranch }: Approval, file: string): Promise<boolean> {
  if (config.copy.some((path) => `${file}/`.startsWith(`${tidyPath(path)}/`))) return true;
  const path = (project.repository?.prefix ?? '') + file;
  return (await git(personsCheckout(project), ['ls-tree', '--name-only', baseBranch ?? 'HEAD', '--', path])) !== '';
}

/** null where the worktree makes no difference. `inCheckout` tries the command in the project folder. */
export async function examineInWorktree(
  loop: Loop,
  state: LoopState,
  command: Command,
  inCheckout: () => Promise<Finding>,
): Promise<Finding | null> {
  const { approval } = state;
  if (!approval?.worktree) return null;
  const { setup, sandbox } = approval.config;
  const [root, workspace] = [loop.project.root, workspaceFolder(loop, state)];
  const has = (folder: string, file: string): boolean => statIfPresent(join(folder, file)) !== null;
  const examined = await attemptAsync(async () => {
    const files = firstFiles(command);
    const lacking = files.filter((file) => !has(workspace, file));
    if (lacking.length === 0) {
      const onlyThere = sandbox && files.find((file) => !has(root, file));
      return onlyThere ? fine(`${onlyThere} is in the worktree; it was not run`) : null;
    }
    const isSetUp = laneOf(state, loop.lane).setupStamp !== null && statIfPresent(workspace) !== null;
    for (const file of lacking) {
      if (has(root, file) && (await comesWithTick(loop, approval, file))) continue;
      // Node finds `test.js` for `node test`.
      if (!has(root, file) && (await inCheckout()).verdict === 'pass') return null;
      if (setup !== null && command !== setup && !isSetUp)
        return unseen(
          `the worktree does not have ${file}, and \`setup\`, which may make it, has not run there`,
          `if \`setup\` does not make it, commit it. To run \`setup\` and the checks now: loopctl check ${loop.name}`,
        );
      if (!has(root, file)) return null;
      return broken(
        `${file} is in your checkout, but it is not committed, so the worktree does not have it`,
        `commit it, or have \`setup\` make it, as for a virtual environment: loopctl edit ${loop.name}`,
      );
    }
    return inCheckout();
  });
  return examined.known ? examined.value : unseen(examined.why, `loopctl gate ${loop.name}`);
}
