// All checkouts of a repository share one stash, so `git stash pop` in a worktree takes the person's.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { oneLine } from '../core/base/text.js';
import type { Instant } from '../core/base/time.js';
import { replaceUnderLock } from '../disk/replace.js';
import { areTexts, readSideFile } from '../disk/side-file.js';
import { changesBetween, parseRaw, PLAIN_DIFF, type RawChange } from '../git/changes.js';
import { git, type Checkout } from '../git/git.js';
import { commitsIn } from '../git/log.js';
import { readReflog, type ReflogEntry } from '../git/reflog.js';
import { treeOf } from '../git/refs.js';
import { replayChange } from '../git/replay.js';
import { laneStore } from '../loop/loop.js';
import { commonDirOf } from '../project/project.js';
import { personsCheckout } from './location.js';
import { keepCommit } from './park.js';
import { wasTouched } from './persons-checkout.js';
import type { LaneHolder } from './workspace.js';

interface Noted {
  readonly at: Instant;
  readonly entries: readonly ReflogEntry[];
}

interface Stash extends ReflogEntry {
  readonly tree: string;
  readonly madeOn: string;
  readonly edited: readonly RawChange[];
  readonly untracked: readonly RawChange[];
  /** It is off the list, and the person has not applied it to their own checkout. */
  readonly isLost: boolean;
}

const noteFile = ({ loop }: LaneHolder): string => join(laneStore(loop), 'stash.json');
const listOf = (checkout: Checkout): Promise<ReflogEntry[]> =>
  readReflog(checkout, commonDirOf(checkout.gitDir), 'refs/stash');

function readNote(holder: LaneHolder): Noted | null {
  const isWhole = ({ at, entries }: Noted): boolean =>
    at > 0 && areTexts(entries.flatMap(({ id, message }) => [id, message]));
  return readSideFile(noteFile(holder), isWhole, 'See that `git stash list` has all your stashes, and delete it');
}

/** Before a tick's agent starts. */
export async function noteStashes(holder: LaneHolder): Promise<void> {
  const noted: Noted = { at: Date.now(), entries: await listOf(personsCheckout(holder.loop.project)) };
  if (noted.entries.length > 0) replaceUnderLock(noteFile(holder), JSON.stringify(noted), { syncFolder: false });
  else rmSync(noteFile(holder), { force: true });
}

/** Those that have left the list since it was noted, and the latest, which `git stash apply` takes. Oldest first. */
async function stashesAtRisk(holder: LaneHolder): Promise<Stash[]> {
  const noted = readNote(holder);
  if (noted === null) return [];
  const { project } = holder.loop;
  const checkout = personsCheckout(project);
  const { at, entries } = noted;
  const left = new Set((await listOf(checkout)).map(({ id }) => id));
  const stashes: Stash[] = [];
  for (const entry of entries.filter((each) => !left.has(each.id) || each === entries.at(-1))) {
    const [commit] = await commitsIn(checkout, '--max-count=1', '--ignore-missing', entry.id);
    const [madeOn, , third] = commit?.parents ?? [];
    if (commit === undefined || madeOn === undefined) continue;
    // An earlier tick made it, of its own work.
    if (entry.message.includes('(no branch)') && madeOn === holder.lane.worktree?.pin) continue;
    const edited = await changesBetween(checkout, madeOn, entry.id);
    const all = ['diff-tree', '--root', '--no-commit-id', '-r', '-z', '--raw', ...PLAIN_DIFF];
    const untracked = third === undefined ? [] : parseRaw(await git(checkout, [...all, third]));
    const isLost = !left.has(entry.id) && ![...edited, ...untracked].some(({ path }) => wasTouched(project, path, at));
    stashes.push({ ...entry, tree: commit.tree, madeOn, edited, untracked, isLost });
  }
  return stashes;
}

/** null unless one of the person's stashes is in `tree`, which is what the open tick has made of the worktree. */
export async function stashInWork(holder: LaneHolder, tree: string): Promise<string | null> {
  const checkout = personsCheckout(holder.loop.project);
  // Work that is replayed was asked about before, and now has other lanes' changes in it.
  const from = holder.lane.open?.replayed ? tree : (holder.lane.open?.startTree ?? tree);
  const stashes = from === tree ? [] : await stashesAtRisk(holder);
  if (stashes.length === 0) return null;
  const changed = new Map((await changesBetween(checkout, from, tree)).map(({ path, id }) => [path, id]));
  for (const { message, madeOn, edited, untracked, isLost, tree: to } of stashes) {
    const isChanged = ({ path }: RawChange): boolean => changed.has(path);
    if (![...edited, ...untracked].some(isChanged)) continue;
    if (isLost) return oneLine(message);
    if (!edited.every(isChanged) || !untracked.every(({ path, id }) => changed.get(path) === id)) continue;
    const again = await replayChange(checkout, { from: await treeOf(checkout, madeOn), to }, tree);
    if (again.conflicts.length === 0 && again.tree === tree) return oneLine(message);
  }
  return null;
}

/** Nothing tells who dropped a stash, so one that the person dropped during the tick comes back too. */
export async function putStashesBack(holder: LaneHolder): Promise<void> {
  const checkout = personsCheckout(holder.loop.project);
  const noted = readNote(holder);
  if (noted === null) return;
  const left = new Set((await listOf(checkout)).map(({ id }) => id));
  const isWhole = noted.entries.every(({ id }) => left.has(id));
  for (const { id, message, isLost } of isWhole ? [] : await stashesAtRisk(holder)) {
    if (left.has(id)) continue;
    if (!isLost) {
      const ref = await keepCommit(holder.loop, id);
      holder.say(`a stash has left your list. If that was not you: git stash apply ${ref}`);
      continue;
    }
    await git(checkout, ['update-ref', '--create-reflog', '-m', message || 'stash', 'refs/stash', id]);
    holder.say(`your stash is back: ${oneLine(message)}`);
  }
  rmSync(noteFile(holder));
}
