// An editable install (`pip install -e .`) imports from the person's checkout in whatever folder Python starts. A check
// in a worktree then passes on files that the agent never touched.
import { statSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join, sep } from 'node:path';
import type { Env } from '../core/base/environment.js';
import { attempt } from '../core/base/reading.js';
import { showCommand, type LoopConfig } from '../core/loop/config.js';
import { unseen, type Finding, type NamedFinding } from '../core/report/finding.js';
import { entriesOf, readIfPresent } from '../disk/read.js';

/** Where installers write the folder that a package is imported from. */
const POINTER = /\.pth$|^__editable__.*\.py$/;
/** A check that puts the worktree first, or that uses an environment inside it. */
const FINDS_THE_WORKTREE = /PYTHONPATH=|\buv run\b|\b[tn]ox\b|(?:^|\s)(?:\.\/)?\.?v?env\/(?:bin|Scripts)\//;

function packageFolders(environment: string): string[] {
  const lib = join(environment, 'lib');
  const versions = entriesOf(lib).filter(({ name }) => /^python\d[\d.]*t?$/.test(name));
  return [join(environment, 'Lib'), ...versions.map(({ name }) => join(lib, name))].map((folder) =>
    join(folder, 'site-packages'),
  );
}

function importsFrom(environment: string, root: string): boolean {
  return packageFolders(environment)
    .flatMap((folder) =>
      entriesOf(folder).flatMap(({ name }) => (POINTER.test(name) ? (readIfPresent(join(folder, name)) ?? []) : [])),
    )
    .flatMap((text) => text.split(/[\r\n'"]/))
    .some((path) => `${path}${sep}`.startsWith(root + sep) && !path.startsWith(environment + sep));
}

/** null if it does not import from the checkout. */
export function examineEditableInstall(environment: string, root: string): Finding | null {
  const imports = attempt(() => importsFrom(environment, root));
  const cure = 'put the worktree first, as in PYTHONPATH=src pytest, or use uv run pytest';
  if (!imports.known)
    return unseen(`could not tell whether ${environment} imports from your checkout: ${imports.why}`, cure);
  const why = `${environment} has an editable install of your checkout, so a check that uses it may pass on your files and never see the agent's`;
  return imports.value ? unseen(why, cure) : null;
}

/** A scheduler gets PATH, but not VIRTUAL_ENV. So the environment is also told from where its programs are. */
function environmentsFor(line: string, env: Env): string[] {
  const programs = line.split(/[\s'"]+/).filter((word) => isAbsolute(word));
  const folders = [...programs.map((program) => dirname(program)), ...(env.PATH ?? '').split(delimiter)];
  // No program starts from a folder that cannot be reached.
  const owners = folders.filter(
    (folder) =>
      isAbsolute(folder) && /^(?:bin|Scripts)$/.test(basename(folder)) && attempt(() => statSync(folder)).known,
  );
  return [env.VIRTUAL_ENV, env.CONDA_PREFIX, ...owners.map((folder) => dirname(folder))].flatMap((one) => one || []);
}

/** For a loop in a worktree. A sandbox hides the checkout, so there such a check fails. */
export function examinePython({ checks, sandbox }: LoopConfig, env: Env, root: string): NamedFinding[] {
  if (sandbox || env.PYTHONPATH) return [];
  const environments = checks
    .flatMap(({ chain }) => chain)
    .flatMap((checker) => (checker.is === 'run' ? showCommand(checker.command) : []))
    .filter((line) => !FINDS_THE_WORKTREE.test(line))
    .flatMap((line) => environmentsFor(line, env));
  return [...new Set(environments)].flatMap((environment) => {
    const finding = examineEditableInstall(environment, root);
    return finding ? { name: 'python', ...finding } : [];
  });
}
