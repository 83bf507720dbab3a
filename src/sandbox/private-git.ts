// Git inside a sandbox works on a folder of its own, which borrows the repository's objects. It is made anew for each
// command and never read from outside, so a commit, a hook or a setting in it ends with the command. The files stay.
import { copyFileSync, mkdirSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, isAbsolute, join, resolve } from 'node:path';
import { readable, writable, type Mount } from '../core/sandbox/mounts.js';
import { readIfPresent, statIfPresent, unlessMissing } from '../disk/read.js';
import { removeTree } from '../disk/remove.js';
import { git, splitNul, together, type Checkout } from '../git/git.js';
import { commonDirOf, gitDirAt } from '../project/project.js';
import { entryAt, stepsTo } from './paths.js';
import { mountsFor, type View } from './view.js';

export type GitSettings = ReadonlyMap<string, string>;

/** Those of the person's settings that decide what a file or a commit looks like. No remote, and no credential. */
export async function readGitSettings(checkout: Checkout): Promise<GitSettings> {
  const wanted = '^(user\\.(name|email)|core\\.(autocrlf|eol|symlinks|ignorecase|excludesfile)|filter\\..*)$';
  const listing = await git(checkout, ['config', '-z', '--show-scope', '--get-regexp', wanted], { answers: [1] });
  const rows = [...listing.matchAll(/([^\0]*)\0([^\0\n]*)(?:\n([^\0]*))?\0/g)];
  // Those of the command line are loopctl's own.
  return new Map(rows.flatMap(([, scope, key = '', value = 'true']) => (scope === 'command' ? [] : [[key, value]])));
}

export function gitConfigText(settings: Iterable<readonly [string, string]>): string {
  const quoted = (text: string): string => `"${text.replace(/[\\"]/g, '\\$&').replaceAll('\n', '\\n')}"`;
  return [...settings]
    .map(([key, value]) => {
      const [, section, subsection, name] = /^([^.]+)\.(?:(.*)\.)?([^.]+)$/.exec(key) ?? [];
      return `[${section}${subsection === undefined ? '' : ` ${quoted(subsection)}`}]\n${name} = ${quoted(value)}\n`;
    })
    .join('');
}

/**
 * The person's own ignore rules, which cannot be read from inside. Git itself finds a file that a tick can write, and
 * could have replaced with a link to any other.
 */
function personsIgnoreRules({ checkout: { env }, settings }: Worktree, view: View): string | null {
  const usual = join(env.XDG_CONFIG_HOME || '~/.config', 'git', 'ignore');
  const file = (settings.get('core.excludesfile') ?? usual).replace(/^~(?=\/)/, (tilde) => env.HOME || tilde);
  return isAbsolute(file) && view.isFixed(file) ? readIfPresent(file) : null;
}

/** The repository's objects, and those that it borrows in turn. */
function objectFolders(objects: string, depthLeft = 5): string[] {
  const borrowed = (readIfPresent(join(objects, 'info', 'alternates')) ?? '')
    .split('\n')
    .filter((line) => /^[^#]/.test(line));
  return [
    objects,
    ...(depthLeft > 0 ? borrowed.flatMap((path) => objectFolders(resolve(objects, path), depthLeft - 1)) : []),
  ];
}

type Ask = (checkout: Checkout, args: readonly string[]) => Promise<string>;

/** Git is asked again only once loopctl has moved the worktree. */
function askingOnce({ checkout, answers }: Worktree): Ask {
  const moved = ['HEAD', 'index']
    .map((name) => statIfPresent(join(checkout.gitDir, name)))
    .map((stats) => [stats?.ino, stats?.ctimeMs]);
  return async (asked, args) => {
    const key = JSON.stringify([moved, asked.gitDir, args]);
    const answer = answers.get(key) ?? (await git(asked, args));
    answers.set(key, answer);
    return answer;
  };
}

async function submodulesOf(checkout: Checkout, ask: Ask): Promise<string[]> {
  const entries = splitNul(await ask(checkout, ['ls-tree', '-r', '-d', '-z', 'HEAD']));
  return entries.filter((entry) => entry.startsWith('160000 ')).map((entry) => entry.slice(entry.indexOf('\t') + 1));
}

/** A mount point cannot be renamed or removed, so a folder that is mounted on itself cannot become a link. */
function fixedInPlace(top: string, way: string): Mount[] {
  return stepsTo(top, way).map((step) => {
    if (entryAt(step) === null) mkdirSync(step);
    if (!entryAt(step)?.isDirectory()) throw new Error(`${step} must be a folder, and is not. Remove it`);
    return writable(step);
  });
}

/** Git outside looks into each submodule, and would obey the settings of a repository that a tick had put there. */
async function submoduleMounts(checkout: Checkout, ask: Ask): Promise<Mount[]> {
  const mounts: Mount[] = [];
  for (const path of await submodulesOf(checkout, ask)) {
    const top = join(checkout.top, path);
    mounts.push(...fixedInPlace(checkout.top, path));
    const gitDir = gitDirAt(top);
    if (gitDir === null) mounts.push(readable(top));
    else
      mounts.push(
        readable(join(top, '.git')),
        ...mountsFor(gitDir),
        ...(await submoduleMounts({ ...checkout, top, gitDir }, ask)),
      );
  }
  return mounts;
}

export interface Worktree {
  readonly checkout: Checkout;
  /** From the top to the project folder. */
  readonly prefix: string;
  readonly settings: GitSettings;
  readonly answers: Map<string, string>;
}

/** Fills `folder` as the worktree stands now, and gives the mounts that go with it, but not the worktree's own. */
export async function makePrivateGit(folder: string, worktree: Worktree, view: View): Promise<Mount[]> {
  const { checkout, prefix, settings } = worktree;
  const ask = askingOnce(worktree);
  const commonDir = commonDirOf(checkout.gitDir);
  const [listing, submodules] = await together([ask(checkout, ['show-ref', '--head']), submoduleMounts(checkout, ask)]);
  const refs = listing.split('\n');
  const head = refs.find((line) => line.endsWith(' HEAD'))?.split(' ')[0];
  if (head === undefined) throw new Error(`${checkout.top} has no HEAD`);
  const present = (await submodulesOf(checkout, ask)).filter((path) => gitDirAt(join(checkout.top, path)) !== null);
  const config: (readonly [string, string])[] = [
    ['core.repositoryformatversion', '1'],
    ['extensions.objectformat', head.length > 40 ? 'sha256' : 'sha1'],
    ['gc.auto', '0'],
    ['user.name', 'loopctl'],
    ['user.email', 'loopctl@localhost'],
    // `--recurse-submodules` passes over any other without a word.
    ...present.map((path) => ['submodule.active', `:(top,literal)${path}`] as const),
    ...[...settings].filter(([key]) => /^(?:user|core|filter\.lfs)\./.test(key)),
  ];
  const objects = join(commonDir, 'objects');
  const files = {
    HEAD: head,
    config: gitConfigText(config),
    'packed-refs': refs.filter((line) => / refs\/(?:heads|tags|remotes)\//.test(line)).join('\n'),
    'objects/info/alternates': objects,
    'info/exclude': [personsIgnoreRules(worktree, view), readIfPresent(join(commonDir, 'info', 'exclude'))].join('\n'),
    shallow: readIfPresent(join(commonDir, 'shallow'))?.trim(),
  };

  removeTree(folder);
  for (const name of ['objects/info', 'refs', 'info', 'hooks']) mkdirSync(join(folder, name), { recursive: true });
  for (const [name, text] of Object.entries(files)) if (text) writeFileSync(join(folder, name), `${text}\n`);
  // A copy, not a link, and with its time, by which git tells what may have changed unseen.
  const index = join(checkout.gitDir, 'index');
  unlessMissing(() => {
    const { atime, mtime } = statSync(index);
    copyFileSync(index, join(folder, 'index'));
    utimesSync(join(folder, 'index'), atime, mtime);
  });
  writeFileSync(`${folder}.link`, `gitdir: ${folder}\n`);

  const loops = join(checkout.top, prefix, '.loops');
  return [
    ...fixedInPlace(checkout.top, prefix),
    ...submodules,
    ...(entryAt(loops)?.isDirectory() ? [readable(loops)] : []),
    // Git LFS borrows from beside each of these. Without that, a checkout or a stash removes a file and then fails.
    ...objectFolders(objects)
      .flatMap((path) => [path, join(dirname(path), 'lfs', 'objects')])
      .flatMap((path) => mountsFor(path)),
    writable(folder),
    { is: 'read', at: join(checkout.top, '.git'), from: `${folder}.link` },
  ];
}
