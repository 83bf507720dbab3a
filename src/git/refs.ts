import { Problem } from '../core/base/problem.js';
import { git, runGit, type Checkout } from './git.js';
import { updateRef } from './update-ref.js';

export interface Ref {
  readonly id: string;
  /** The checkout that has this branch checked out, if one has. */
  readonly checkedOutAt: string | null;
}

/** Those of `names`, given in full, that exist. */
export async function readRefs(checkout: Checkout, names: readonly string[]): Promise<Map<string, Ref>> {
  const { stdout, stderr } = await runGit(checkout, [
    'for-each-ref',
    '--format=%(refname)%00%(objectname)%00%(worktreepath)%00',
    ...names,
  ]);
  // Git passes over a ref that it cannot read with only a warning.
  if (stderr !== '') throw new Problem('blind', `git could not read a branch: ${stderr.trim()}`);
  const rows = stdout
    .toString()
    .split('\0\n')
    .map((row) => row.split('\0'));
  return new Map(rows.flatMap(([name, id, path]) => (name && id ? [[name, { id, checkedOutAt: path || null }]] : [])));
}

/** null if there is no such thing, as with HEAD before the first commit. */
export async function resolve(checkout: Checkout, revision: string): Promise<string | null> {
  return (await git(checkout, ['rev-parse', '--quiet', '--verify', revision], { answers: [1] })) || null;
}

export function treeOf(checkout: Checkout, commit: string): Promise<string> {
  return git(checkout, ['rev-parse', '--verify', `${commit}^{tree}`]);
}

export async function isAncestor(checkout: Checkout, ancestor: string, of: string): Promise<boolean> {
  return (
    ancestor === of ||
    (await runGit(checkout, ['merge-base', '--is-ancestor', ancestor, of], { answers: [1] })).code === 0
  );
}

/** null on a detached HEAD. */
export async function currentBranch(checkout: Checkout): Promise<string | null> {
  return (
    (await git(checkout, ['symbolic-ref', '--quiet', 'HEAD'], { answers: [1] })).replace(/^refs\/heads\//, '') || null
  );
}

export interface Author {
  readonly name: string;
  readonly email: string;
  readonly date: string;
}

const STAND_IN = { name: 'loopctl', email: 'loopctl@localhost' };

/** Made as the person where git knows who that is, and otherwise as loopctl. No hook runs, and nothing asks to sign. */
export async function makeCommit(
  checkout: Checkout,
  tree: string,
  parents: readonly string[],
  message: string,
  author?: Author,
): Promise<string> {
  const args = ['commit-tree', '--no-gpg-sign', ...parents.flatMap((parent) => ['-p', parent]), tree];
  const authored = author && {
    GIT_AUTHOR_NAME: author.name,
    GIT_AUTHOR_EMAIL: author.email,
    GIT_AUTHOR_DATE: author.date,
  };
  const asPerson = await runGit(checkout, args, { stdin: message, env: authored, answers: [128] });
  if (asPerson.code === 0) return asPerson.stdout.toString().trim();
  const { name, email } = STAND_IN;
  const env = { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_COMMITTER_NAME: name, GIT_COMMITTER_EMAIL: email };
  return git(checkout, args, { stdin: message, env: { ...env, ...authored } });
}

export async function setRef(checkout: Checkout, name: string, id: string): Promise<void> {
  await updateRef(checkout, [name, id]);
}
