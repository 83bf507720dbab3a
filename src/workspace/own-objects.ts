// In place, the trees of the person's files go into an object folder in the store, which borrows from the repository.
// Git's gc cannot take them, and the repository does not grow: only those of the latest ticks are kept.
import { rmSync } from 'node:fs';
import { join, relative } from 'node:path';
import { snapshotsIn } from '../core/loop/named-objects.js';
import { makeFolder } from '../disk/make-folder.js';
import { entriesOf, readIfPresent, statIfPresent } from '../disk/read.js';
import { clearLeftovers, replaceFile } from '../disk/replace.js';
import { git, runGit, type Checkout } from '../git/git.js';
import type { Loop } from '../loop/loop.js';
import { eventsBackwards } from '../loop/timeline.js';
import { commonDirOf } from '../project/project.js';

export const TICKS_KEPT = 50;

const folderOf = ({ store }: Loop): string => join(store, 'objects');

export function hasOwnObjects(loop: Loop): boolean {
  return statIfPresent(folderOf(loop)) !== null;
}

/** What git writes through this is out of the repository's sight, so no ref may be set through it. */
export function withOwnObjects(loop: Loop, checkout: Checkout): Checkout {
  const folder = folderOf(loop);
  const alternates = join(folder, 'info', 'alternates');
  const borrowed = `${relative(folder, join(commonDirOf(checkout.gitDir), 'objects'))}\n`;
  if (readIfPresent(alternates) !== borrowed) {
    for (const name of ['info', 'pack']) makeFolder(join(folder, name));
    replaceFile(alternates, borrowed);
  }
  return { ...checkout, env: { ...checkout.env, GIT_OBJECT_DIRECTORY: folder } };
}

/** For the holder of the tick lock, once `withOwnObjects` has no more to write. */
export function clearDraftsOfOwnObjects(loop: Loop): void {
  clearLeftovers(join(folderOf(loop), 'info', 'alternates'));
}

function latestTrees(loop: Loop): string[] {
  const trees: string[] = [];
  let ticks = 0;
  for (const { event } of eventsBackwards(loop)) {
    if (event.is === 'gap') continue;
    trees.push(...snapshotsIn(event));
    if (event.is === 'started' && ++ticks >= TICKS_KEPT) break;
  }
  return trees;
}

/** Less what the person's last commit has. A tree that is no longer whole is passed over. */
async function objectsOf(own: Checkout, trees: readonly string[], committed: string): Promise<Buffer> {
  const args = ['rev-list', '--objects', '--ignore-missing', '--missing=allow-any', '--stdin'];
  return (await runGit(own, args, { stdin: `${[...trees, `^${committed}`].join('\n')}\n` })).stdout;
}

/**
 * Git does not write an object that the repository has, though no ref there may hold it, so those of `trees` are copied.
 * With `dropsOld`, nothing else is kept but the trees of the latest ticks.
 */
export async function keepOwnObjects(
  loop: Loop,
  own: Checkout,
  { trees, committed, dropsOld }: { trees: readonly string[]; committed: string; dropsOld: boolean },
): Promise<void> {
  const folder = folderOf(loop);
  const wanted = new Set([...trees, ...(dropsOld ? latestTrees(loop) : [])]);
  if (!dropsOld && trees.every((tree) => tree === committed)) return;
  const stdin = await objectsOf(own, [...wanted], committed);
  const flags = ['--quiet', '--non-empty', ...(dropsOld ? [] : ['--incremental'])];
  const kept = (await git(own, ['pack-objects', ...flags, join(folder, 'pack', 'pack')], { stdin })).split('\n');
  if (!dropsOld) return;
  for (const { name } of entriesOf(join(folder, 'pack')))
    if (!kept.some((id) => name.startsWith(`pack-${id}.`))) rmSync(join(folder, 'pack', name), { force: true });
  for (const { name } of entriesOf(folder))
    if (name !== 'info' && name !== 'pack') rmSync(join(folder, name), { recursive: true, force: true });
}

/** Gives the repository what it lacks of `tree`, so that a ref can hold that. */
export async function shareOwnObjects(loop: Loop, repository: Checkout, tree: string): Promise<void> {
  if (!hasOwnObjects(loop)) return;
  const own = withOwnObjects(loop, repository);
  const committed = await git(own, ['rev-parse', '--quiet', '--verify', 'HEAD^{tree}'], { answers: [1] });
  const stdin = `${[tree, ...(committed ? [`^${committed}`] : [])].join('\n')}\n`;
  const { stdout } = await runGit(own, ['pack-objects', '--quiet', '--revs', '--stdout'], { stdin });
  await git(repository, ['unpack-objects', '-q'], { stdin: stdout });
}
