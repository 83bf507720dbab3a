// A worktree's submodules. Each is a repository of its own there, filled from the person's copy of it where there is
// one, so it needs no network and nothing is written to the person's.
import { mkdirSync, rmSync } from 'node:fs';
import { dirname, join, resolve as resolvePath } from 'node:path';
import { Problem } from '../core/base/problem.js';
import { attemptAsync } from '../core/base/reading.js';
import { oneLine } from '../core/base/text.js';
import type { Finding } from '../core/tick/drift.js';
import { checksum } from '../disk/hash.js';
import { entriesOf, readIfPresent, statIfPresent } from '../disk/read.js';
import { removeTree } from '../disk/remove.js';
import { replaceFile, replaceUnderLock } from '../disk/replace.js';
import { areTexts, readRebuildable } from '../disk/side-file.js';
import type { RawChange } from '../git/changes.js';
import { type Checkout, git, SANDBOX_SETTINGS, splitNul } from '../git/git.js';
import { makeCommit, resolve } from '../git/refs.js';
import { TOOL_CACHES, type Tracked } from '../git/snapshot.js';
import type { Loop } from '../loop/loop.js';
import { gitDirAt, type Project } from '../project/project.js';
import { inProject, keptRef, personsCheckout } from './location.js';

/** In a submodule: the commit at which loopctl last left it. */
const PLACED = 'refs/remotes/loopctl/placed';

/** The paths of the worktree's submodules, as of when its files were last replaced. */
const listFile = ({ indexes }: Tracked): string => join(dirname(indexes), 'submodules.json');
const readList = (tracked: Tracked): string[] | null => readRebuildable<string[]>(listFile(tracked), areTexts);
const listed = (tracked: Tracked): string[] => readList(tracked) ?? [];

export function knowsSubmodules(tracked: Tracked): boolean {
  return readList(tracked) !== null;
}

async function gitlinksIn(checkout: Checkout, tree: string): Promise<Map<string, string>> {
  const rows = splitNul(await git(checkout, ['ls-tree', '-r', '-d', '-z', tree]));
  const links = rows.flatMap((row) =>
    [/^160000 commit (\w+)\t(.*)/s.exec(row) ?? []].filter(({ length }) => length > 0),
  );
  return new Map(links.map(([, commit, path]) => [path as string, commit as string]));
}

/** null unless a repository is checked out at `path`. */
function inner(outer: Checkout, path: string): Checkout | null {
  const top = join(outer.top, path);
  const gitDir = statIfPresent(top)?.isDirectory() ? gitDirAt(top) : null;
  return gitDir === null ? null : { ...outer, top, gitDir };
}

const has = async (checkout: Checkout, commit: string): Promise<boolean> =>
  (await resolve(checkout, `${commit}^{commit}`)) !== null;

async function settings(checkout: Checkout, ...where: string[]): Promise<Map<string, string>> {
  const args = ['config', '-z', ...where, '--get-regexp', '^(submodule\\.|remote\\.origin\\.url$)'];
  const rows = splitNul(await git(checkout, args, { answers: [1] }));
  return new Map(rows.map((row) => row.split(/\n(.*)/s, 2) as [string, string]));
}

/** A submodule's address may be relative to that of the repository around it. */
function addressFrom(outer: string, url: string): string {
  const [, ups = '', rest] = /^((?:\.\.?\/)*)(.*)/s.exec(url) as RegExpExecArray;
  if (ups === '') return url;
  let start = `${outer.replace(/\/$/, '')}/`;
  for (const up of ups.split('/')) if (up === '..') start = start.replace(/[^/:]+\/$/, '');
  return start + rest;
}

/**
 * Where a submodule's commits can be had; null if the person has turned it off. `source` is the person's own checkout,
 * so no tick chooses an address.
 */
async function sourcesOf(source: Checkout, path: string): Promise<{ local: string[]; url: string | null } | null> {
  const declared = await settings(source, '--file', join(source.top, '.gitmodules'));
  const key = [...declared]
    .find(([name, value]) => name.endsWith('.path') && value === path)?.[0]
    .slice(0, -'.path'.length);
  const all = new Map([...declared, ...(await settings(source))]);
  const stored = key && join(source.gitDir, 'modules', key.slice('submodule.'.length));
  const local = [inner(source, path)?.gitDir ?? (stored && statIfPresent(join(stored, 'HEAD')) && stored)].filter(
    Boolean,
  );
  const url = all.get(`${key}.url`);
  const isOff = all.get(`${key}.update`) === 'none' || all.get(`${key}.active`) === 'false';
  if (inner(source, path) === null && (isOff || url === undefined)) return null;
  const address = url === undefined ? null : addressFrom(all.get('remote.origin.url') ?? source.top, url);
  return {
    local: local as string[],
    url: address && (address.includes(':') ? address : resolvePath(source.top, address)),
  };
}

/** What was done inside a submodule is in no tree of the worktree, so it is parked by itself before it is overwritten. */
async function parkInnerWork(loop: Loop, own: Checkout): Promise<void> {
  const [head, placed] = [await resolve(own, 'HEAD'), await resolve(own, PLACED)];
  const isDirty =
    (await git(own, ['status', '--porcelain', '--untracked-files=all', '--ignore-submodules=all'])) !== '';
  const isKnown = head === null || head === placed || (await isPublished(own, head));
  if (!isDirty && isKnown) return;
  await git(own, ['add', '--all']);
  const message = `Parked by loopctl, and not accepted\n\nThis was in the submodule ${own.top}.\n`;
  const commit = await makeCommit(own, await git(own, ['write-tree']), head ? [head] : [], message);
  const target = `+${commit}:${keptRef(loop, `parked/${commit.slice(0, 10)}`)}`;
  await fetch(personsCheckout(loop.project), own.gitDir, target, '--no-tags');
}

async function isPublished(own: Checkout, commit: string): Promise<boolean> {
  return (await git(own, ['for-each-ref', '--count=1', '--contains', commit, 'refs/remotes'])) !== '';
}

function fetch(into: Checkout, from: string, what: string, ...flags: string[]): Promise<string> {
  const quiet = ['--quiet', '--no-write-fetch-head', '--no-recurse-submodules', '--no-auto-maintenance'];
  return git(into, ['fetch', ...quiet, ...flags, '--', from, what]);
}

async function placeOne(loop: Loop, outer: Checkout, source: Checkout, path: string, commit: string): Promise<void> {
  const top = join(outer.top, path);
  const own = inner(outer, path) ?? { ...outer, top, gitDir: join(top, '.git') };
  if (inner(outer, path) === null || !(await has(own, commit))) {
    const sources = await sourcesOf(source, path);
    if (sources === null && inner(outer, path) === null) return;
    if (inner(outer, path) === null) {
      mkdirSync(top, { recursive: true });
      await git(own, ['init', '--quiet', '--template=', `--object-format=${commit.length === 40 ? 'sha1' : 'sha256'}`]);
      mkdirSync(join(own.gitDir, 'info'), { recursive: true });
      replaceFile(join(own.gitDir, 'info', 'exclude'), TOOL_CACHES.join('\n').replaceAll('--exclude=', ''));
      if (sources?.url) await git(own, ['remote', 'add', '--', 'origin', sources.url]);
    }
    let why = 'it has no address';
    for (const from of [...(sources?.local ?? []), sources?.url ?? []].flat()) {
      if (await has(own, commit)) break;
      const fetched = await attemptAsync(() => fetch(own, from, commit, '--tags', '--force', '--update-shallow'));
      if (!fetched.known) ({ why } = fetched);
    }
    if (!(await has(own, commit))) {
      if ((await resolve(own, 'HEAD')) === null) rmSync(own.gitDir, { recursive: true, force: true });
      const cure = `In ${source.top}, run \`git submodule update --init\`; or leave it out, with \`git config submodule.NAME.update none\``;
      throw new Problem('blind', `the submodule ${path} could not be had at ${commit.slice(0, 10)}: ${why}\n${cure}`);
    }
  }
  const confined = readIfPresent(join(outer.gitDir, SANDBOX_SETTINGS));
  if (confined === null) rmSync(join(own.gitDir, SANDBOX_SETTINGS), { force: true });
  else replaceFile(join(own.gitDir, SANDBOX_SETTINGS), confined);
  await parkInnerWork(loop, own);
  await git(own, ['checkout', '--quiet', '--force', '--detach', commit]);
  await git(own, ['update-ref', PLACED, commit]);
  for (const [deeper, at] of await gitlinksIn(own, commit))
    await placeOne(loop, own, inner(source, path) ?? own, deeper, at);
}

/** Brings the submodules to `tree`, around `replaceFiles`, which does that for the other files. */
export async function withSubmodules(
  loop: Loop,
  tracked: Tracked,
  tree: string,
  replaceFiles?: () => Promise<void>,
): Promise<void> {
  const { checkout } = tracked;
  const links = await gitlinksIn(checkout, tree);
  for (const path of listed(tracked)) {
    const own = links.has(path) ? null : inner(checkout, path);
    if (own === null) continue;
    await parkInnerWork(loop, own);
    rmSync(own.top, { recursive: true });
  }
  await replaceFiles?.();
  // A tick may have left a repository, with settings of its own, where a submodule is only now to come.
  const isUntrusted = knowsSubmodules(tracked) && statIfPresent(join(checkout.gitDir, SANDBOX_SETTINGS)) !== null;
  const newcomers = isUntrusted ? [...links.keys()].filter((path) => !listed(tracked).includes(path)) : [];
  for (const path of newcomers) removeTree(join(checkout.top, path, '.git'));
  for (const [path, commit] of links) await placeOne(loop, checkout, personsCheckout(loop.project), path, commit);
  const list = JSON.stringify([...links.keys()]);
  if (readIfPresent(listFile(tracked)) !== list) replaceUnderLock(listFile(tracked), list);
}

/** Work in a worktree's submodule that git would accept, or not see, though it would be nowhere but here. */
export async function submoduleFindings(
  project: Project,
  tracked: Tracked,
  changes: readonly RawChange[],
): Promise<Finding[]> {
  const { checkout } = tracked;
  if (checkout.top === project.repository?.top) return [];
  const findings: Finding[] = [];
  const found = (path: string, stamp: string, what: string): number =>
    findings.push({
      is: 'fact',
      key: `submodule:${path}`,
      stamp,
      fact: `the submodule ${oneLine(inProject(project, path))} ${what}`,
    });
  for (const { path, mode, id } of changes) {
    const [own, theirs] = mode === '160000' ? [inner(checkout, path), inner(personsCheckout(project), path)] : [];
    if (own && !(await isPublished(own, id)) && !(theirs && (await has(theirs, id))))
      found(path, id, `is at a new commit, ${id.slice(0, 10)}, which is only in this worktree`);
  }
  for (const path of listed(tracked)) {
    const isLeftOut = statIfPresent(join(checkout.top, path))?.isDirectory() && inner(checkout, path) === null;
    const names = isLeftOut ? entriesOf(join(checkout.top, path)).map(({ name }) => name) : [];
    if (names.length > 0)
      found(path, checksum(names.join('/')), 'is not checked out, so no commit can hold the files in it');
  }
  return findings;
}
