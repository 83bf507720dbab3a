// The git half of a pull request: fetching the base, and pushing a branch.
import { setTimeout as sleep } from 'node:timers/promises';
import { attemptAsync, blind, known, type Reading } from '../core/base/reading.js';
import { MINUTE } from '../core/base/time.js';
import { capture, describeFailure, type Captured } from '../process/capture.js';
import { succeeded } from '../process/ending.js';
import type { Surroundings } from '../process/run.js';
import { clearAbandonedLock } from '../git/update-ref.js';

const REMOTE = 'origin';
/** Loops that start together fetch together, and all but one may lose the race for the ref. */
const FETCH_ATTEMPTS = 3;
/** While `git worktree add` runs, as for another lane, the new HEAD names no commit, and git refuses every fetch. */
const HALF_MADE_WORKTREE = /bad object worktrees\/.*\/HEAD/;
const WORKTREE_WAIT_MS = 500;
const SETTINGS = ['core.hooksPath=/dev/null', 'gc.auto=0', 'maintenance.auto=false'].flatMap((each) => ['-c', each]);

/** Fetches a branch, and gives the full name of its remote-tracking ref. */
export async function fetchBase(where: Surroundings, baseBranch: string): Promise<Reading<string>> {
  const ref = `refs/remotes/${REMOTE}/${baseBranch}`;
  const flags = ['--quiet', '--no-tags', '--no-write-fetch-head', '--no-recurse-submodules'];
  for (let attempts = 1; ; attempts++) {
    const { ending, stderr } = await git(where, ['fetch', ...flags, REMOTE, `+refs/heads/${baseBranch}:${ref}`]);
    if (succeeded(ending)) return known(ref);
    if (attempts < FETCH_ATTEMPTS && /cannot lock ref|incorrect old value/.test(stderr)) {
      const cleared = await attemptAsync(() => clearAbandonedLock(stderr, [`/${ref}.lock`]));
      if (cleared.known) continue;
    }
    if (attempts < FETCH_ATTEMPTS && HALF_MADE_WORKTREE.test(stderr)) {
      await sleep(attempts * WORKTREE_WAIT_MS);
      continue;
    }
    const cure = stderr.includes("couldn't find remote ref") ? `. Push it first: git push ${REMOTE} ${baseBranch}` : '';
    return blind(describeFailure(`git fetch ${REMOTE} ${baseBranch}`, ending, stderr) + cure);
  }
}

/** Whether the remote's `branch` still has `commit`. A plain push would put back what a person has reset away. */
export async function branchHas(where: Surroundings, branch: string, commit: string): Promise<Reading<boolean>> {
  const ref = await fetchBase(where, branch);
  if (!ref.known) return ref;
  const { ending, stderr } = await git(where, ['merge-base', '--is-ancestor', commit, ref.value]);
  if (ending.is === 'exited' && ending.code === 1) return known(false);
  return succeeded(ending) ? known(true) : blind(describeFailure('git merge-base', ending, stderr));
}

/** Moves the remote's `branch` forward to `commit`. It is overwritten only while it stands at `replaceable`. */
export async function pushBranch(
  where: Surroundings,
  commit: string,
  branch: string,
  replaceable: string | null,
): Promise<Reading<'pushed' | 'diverged'>> {
  const flags = ['--porcelain', '--no-verify', '--no-follow-tags', '--recurse-submodules=no'];
  const push = (...force: string[]): Promise<Captured> =>
    git(where, ['push', ...flags, ...force, REMOTE, `${commit}:refs/heads/${branch}`]);
  const diverged = ({ stdout }: Captured): boolean => stdout.includes('\t[rejected]');

  const uploaded = await pushLfsObjects(where, commit);
  if (!uploaded.known) return uploaded;
  let pushed = await push();
  if (diverged(pushed) && replaceable) pushed = await push(`--force-with-lease=refs/heads/${branch}:${replaceable}`);
  if (succeeded(pushed.ending)) return known('pushed');
  // With --porcelain, the reason for a rejection is on stdout.
  const said = `${pushed.stderr} ${/^!\t.*\t(.*)/m.exec(pushed.stdout)?.[1] ?? ''}`;
  return diverged(pushed)
    ? known('diverged')
    : blind(describeFailure(`git push ${REMOTE} ${branch}`, pushed.ending, said));
}

/** Git LFS uploads in the pre-push hook, and no hook runs here. Where its filter is not set up, files are committed whole. */
async function pushLfsObjects(where: Surroundings, commit: string): Promise<Reading<null>> {
  const steps = [
    ['config', '--get-regexp', '^filter\\.lfs\\.(clean|process)$'],
    ['grep', '--quiet', '-e', 'filter=lfs', commit, '--', ':/*.gitattributes'],
    ['lfs', 'push', REMOTE, commit],
  ];
  for (const step of steps) {
    const { ending, stderr } = await git(where, step);
    if (step[0] !== 'lfs' && ending.is === 'exited' && ending.code === 1) break;
    if (!succeeded(ending)) return blind(describeFailure(`git ${step.slice(0, 2).join(' ')}`, ending, stderr));
  }
  return known(null);
}

function git(where: Surroundings, args: readonly string[]): Promise<Captured> {
  // Nobody is there to answer a prompt, and the messages above are matched in English.
  const env = { ...where.env, GIT_TERMINAL_PROMPT: '0', GCM_INTERACTIVE: 'never', LC_ALL: 'C' };
  return capture({ ...where, env }, { command: ['git', ...SETTINGS, ...args], timeoutMs: 10 * MINUTE });
}
