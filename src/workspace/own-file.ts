// loopctl reads and writes some files of a workspace from outside its sandbox. A tick can put a link in their way, to a
// key or to the store, or a pipe that never answers.
import { relative } from 'node:path';
import { Problem } from '../core/base/problem.js';
import { realPathOf } from '../agents/real-path.js';
import { attempt } from '../core/base/reading.js';
import { isWithin } from '../core/sandbox/mounts.js';
import { statIfPresent } from '../disk/read.js';
import { removeFile } from '../disk/remove.js';
import { worktreeTop } from '../loop/loop.js';
import { stepsTo } from '../sandbox/paths.js';
import type { LaneHolder } from './workspace.js';

type Holder = Pick<LaneHolder, 'loop' | 'approval'>;

/** The first step to `path` that is neither absent, nor a file or a folder of the workspace. Without a sandbox, none. */
function obstacleTo({ loop, approval }: Holder, path: string, copy?: string): string | undefined {
  if (approval.config.sandbox === undefined) return undefined;
  const top = copy ?? (worktreeTop(loop, approval) as string);
  const realTop = realPathOf(top);
  const isOwn = (step: string): boolean => {
    const real = realPathOf(step);
    if (!isWithin(realTop, real) || /\/\.git(?:\/|$)/i.test(real.slice(realTop.length))) return false;
    const stats = statIfPresent(real);
    return stats === null || stats.isFile() || stats.isDirectory();
  };
  return stepsTo(top, relative(top, path)).find((step) => {
    const own = attempt(() => isOwn(step));
    return !own.known || !own.value;
  });
}

/** Ask this before reading `path`, and take it for absent if not. `copy` is a folder that stands in for the workspace. */
export function isOwnFile(holder: Holder, path: string, copy?: string): boolean {
  return obstacleTo(holder, path, copy) === undefined;
}

/** Call this before writing `path`. It removes a link or a pipe that is in the way. */
export function makeOwnFile(holder: Holder, path: string): void {
  const obstacle = obstacleTo(holder, path);
  if (obstacle === undefined) return;
  if (!isWithin(worktreeTop(holder.loop, holder.approval) as string, obstacle))
    throw new Problem('blind', `${path} is outside the workspace`);
  removeFile(obstacle);
}
