// The part of a look that is the same in a worktree and in the person's checkout.
import { join } from 'node:path';
import { withoutGitLocation } from '../core/base/environment.js';
import { Problem } from '../core/base/problem.js';
import { oneLine } from '../core/base/text.js';
import type { FileChange, Finding, Findings } from '../core/tick/drift.js';
import { isBookkeeping } from '../core/tick/scope.js';
import { checksum } from '../disk/hash.js';
import { statIfPresent } from '../disk/read.js';
import { changesBetween, linesBetween, parseRaw, PLAIN_DIFF, type RawChange, type RawPair } from '../git/changes.js';
import { type Checkout, git, SANDBOX_SETTINGS, together } from '../git/git.js';
import { isIgnoreFile, newlyHidden } from '../git/hidden.js';
import { snapshot, type Snapshot, type Tracked } from '../git/snapshot.js';
import { gitDirAt, type Project } from '../project/project.js';
import { checkoutWithSnapshots, inProject } from './location.js';
import { submoduleFindings } from './submodules.js';
import type { LaneHolder } from './workspace.js';

export interface Basis {
  /** The tree that drift counts from, and a later one whose files a person has let stand. */
  readonly from: string;
  readonly tolerated: string | null;
  /** null before the first commit. */
  readonly head: string | null;
  /** Commits made in the workspace since `from`. */
  readonly commits: readonly string[];
  readonly countLines: boolean;
}

export async function stagedChanges(checkout: Checkout, head: string | null): Promise<RawPair[]> {
  if (head === null) return [];
  const changes = parseRaw(await git(checkout, ['diff-index', '--cached', '-z', '--raw', ...PLAIN_DIFF, head]));
  // Without its index git says, with exit 0, that every file was deleted.
  if (changes.length > 0 && statIfPresent(join(checkout.gitDir, 'index')) === null) {
    throw new Problem('blind', `the git index of ${checkout.top} is missing: run \`git reset\` there`);
  }
  return changes;
}

async function committedChanges(checkout: Checkout, commits: readonly string[]): Promise<RawPair[]> {
  if (commits.length === 0) return [];
  const args = ['diff-tree', '--stdin', '--root', '-r', '-z', '--raw', '--no-commit-id', ...PLAIN_DIFF];
  return parseRaw(await git(checkout, args, { stdin: `${commits.join('\n')}\n` }));
}

/** What a repository inside the checkout holds, well enough to tell when that changes. */
async function innerState(checkout: Checkout, path: string): Promise<{ stamp: string; dirty: boolean }> {
  // Git would obey that repository's settings, outside the sandbox in which they were written.
  if (statIfPresent(join(checkout.gitDir, SANDBOX_SETTINGS)) !== null) return { stamp: 'unread', dirty: true };
  const top = join(checkout.top, path);
  const gitDir = gitDirAt(top);
  if (gitDir === null) return { stamp: 'absent', dirty: false };
  const status = await git({ ...checkout, top, gitDir, env: withoutGitLocation(checkout.env) }, [
    'status',
    '--porcelain=v2',
    '--branch',
    '--untracked-files=all',
  ]);
  return { stamp: checksum(status), dirty: /^[^#]/m.test(status) };
}

export async function innerFindings(
  project: Project,
  checkout: Checkout,
  { nested, submodules }: Snapshot,
): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const path of [...nested, ...submodules]) {
    const { stamp, dirty } = await innerState(checkout, path);
    const what = nested.includes(path) ? 'is a git repository of its own' : 'is a submodule with changes of its own';
    const fact = `${oneLine(inProject(project, path))} ${what}, which no commit here can hold`;
    if (dirty || nested.includes(path)) findings.push({ is: 'fact', key: `inner:${path}`, stamp, fact });
  }
  return findings;
}

export function versionFindings(project: Project, versions: readonly RawChange[], how: string): Finding[] {
  return versions.map(({ path, mode, id }) => ({
    is: 'files',
    key: `${path}@${id}`,
    stamp: 'seen',
    paths: [inProject(project, path)],
    how,
    version: { path, mode, id },
  }));
}

/** What `git add` makes of files that have not changed. It differs from what was committed where line ends are converted. */
async function normalisedVersions(checkout: Checkout, versions: readonly RawPair[]): Promise<Map<string, string>> {
  const paths = versions
    .filter(({ status, mode, before }) => status === 'M' && mode === before.mode && mode.startsWith('100'))
    .map(({ path }) => path)
    .filter((path) => !/^"|\n/.test(path) && statIfPresent(join(checkout.top, path))?.isFile());
  if (paths.length === 0) return new Map();
  const ids = (await git(checkout, ['hash-object', '--stdin-paths'], { stdin: `${paths.join('\n')}\n` })).split('\n');
  return new Map(paths.map((path, index) => [path, ids[index] as string]));
}

export async function inspectFiles(
  project: Project,
  tracked: Tracked,
  basis: Basis,
): Promise<Findings & { tree: string }> {
  const { checkout } = tracked;
  const [found, staged, committed] = await together([
    snapshot(tracked, basis.from),
    stagedChanges(checkout, basis.head),
    committedChanges(checkout, basis.commits),
  ]);
  const { tree } = found;
  const all = await changesBetween(checkout, basis.from, tree);
  const inTree = new Map(all.map(({ path, id }) => [path, id]));
  const since = basis.tolerated ?? basis.from;
  const fresh =
    since === basis.from ? all : (await changesBetween(checkout, since, tree)).filter(({ path }) => inTree.has(path));
  const lines = basis.countLines && fresh.length > 0 ? await linesBetween(checkout, since, tree) : null;
  const changes = fresh.map(({ path }): FileChange => ({
    path: inProject(project, path),
    lines: lines?.get(path) ?? null,
  }));

  // A version that the tree has too is judged there.
  const normalised = await normalisedVersions(
    checkout,
    [...staged, ...committed].filter(({ path }) => !inTree.has(path)),
  );
  const versions = (list: RawChange[], how: string): Finding[] =>
    versionFindings(
      project,
      list.filter(({ path, id }) => inTree.get(path) !== id && normalised.get(path) !== id),
      how,
    );
  const findings = [
    ...versions(staged, 'staged'),
    ...versions(committed, 'in a commit'),
    ...(await innerFindings(project, checkout, found)),
    ...(await submoduleFindings(project, tracked, all)),
  ];
  if (all.some(({ path }) => isIgnoreFile(path))) {
    const hidden = (await newlyHidden(tracked, basis.from, tree)).filter((path) => !found.nested.includes(path));
    const paths = hidden.map((path) => inProject(project, path));
    findings.push({
      is: 'files',
      key: 'hidden',
      stamp: checksum(paths.join('\0')),
      paths,
      how: 'hidden by a new ignore rule',
    });
  }
  return { tree, changes, findings };
}

/** `Workspace.differs`, where there is git. */
export async function treesDiffer(
  { loop, lane }: LaneHolder,
  from: string,
  { tree, changes }: Findings & { tree: string },
  bookkeeping: readonly string[],
): Promise<boolean> {
  if (from === tree) return false;
  const listed = from === (lane.tolerated?.tree ?? lane.worktree?.tree) && changes.length > 0;
  const paths = listed
    ? changes.map(({ path }) => path)
    : (await changesBetween(checkoutWithSnapshots(loop), from, tree)).map(({ path }) => inProject(loop.project, path));
  return paths.some((path) => !isBookkeeping(bookkeeping, path) && !path.startsWith('.loops/'));
}
