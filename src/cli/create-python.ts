// An editable install (`pip install -e .`) imports from the person's checkout in whatever folder Python starts. A check
// in a worktree then passes on files that the agent never touched.
import { join, sep } from 'node:path';
import { attempt } from '../core/base/reading.js';
import { entriesOf, readIfPresent } from '../disk/read.js';
import type { Project } from '../project/project.js';

/** Where installers write the folder that a package is imported from. */
const POINTER = /\.pth$|^__editable__.*\.py$/;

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

export function editableInstallNotes({ host, root }: Project): string[] {
  const environment = host.env.VIRTUAL_ENV || host.env.CONDA_PREFIX;
  if (!environment) return [];
  const imports = attempt(() => importsFrom(environment, root));
  if (!imports.known) return [`could not tell whether ${environment} imports from your checkout: ${imports.why}`];
  if (!imports.value) return [];
  return [
    `${environment} has an editable install of your checkout, so a check that uses it may pass on your files and never see the agent's. Put the worktree first, as in PYTHONPATH=src pytest, or use uv run pytest`,
  ];
}
