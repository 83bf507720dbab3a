// Which `setup` a project needs, and when it is due.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { showCommand, type Command } from '../core/loop/config.js';
import { checksum } from '../disk/hash.js';
import { statIfPresent } from '../disk/read.js';

/** Each lockfile, with the command that installs exactly what it lists. */
const LOCKFILES: readonly (readonly [file: string, setup: string | null])[] = [
  ['pnpm-lock.yaml', 'pnpm install --frozen-lockfile'],
  ['yarn.lock', 'yarn install --frozen-lockfile'],
  ['bun.lock', 'bun install --frozen-lockfile'],
  ['bun.lockb', 'bun install --frozen-lockfile'],
  ['package-lock.json', 'npm ci'],
  ['npm-shrinkwrap.json', 'npm ci'],
  ['uv.lock', 'uv sync --frozen'],
  ['poetry.lock', 'poetry install'],
  ['Pipfile.lock', 'pipenv sync --dev'],
  ['Gemfile.lock', 'bundle install'],
  ['composer.lock', 'composer install'],
  ['mix.lock', 'mix deps.get'],
  ['Cargo.lock', 'cargo fetch --locked'],
  ['go.sum', 'go mod download'],
  ['requirements.txt', null],
];

const presentIn = (folder: string): typeof LOCKFILES =>
  LOCKFILES.filter(([file]) => statIfPresent(join(folder, file)) !== null);

export function proposedSetup(folder: string): string | undefined {
  return presentIn(folder)[0]?.[1] ?? undefined;
}

/**
 * `prefix` is the project's path in its repository: a monorepo keeps its lockfile above its packages. A sandbox has a
 * home of its own, without what an earlier `setup` put in the real one.
 */
export function setupStamp(
  workspace: string,
  prefix: string,
  setup: Command,
  isSandboxed: boolean,
  mayRead: (path: string) => boolean,
): string {
  const folders = prefix.split('/').map((_, up) => join(workspace, '../'.repeat(up)));
  const paths = folders
    .flatMap((folder) => LOCKFILES.map(([file]) => join(folder, file)))
    .filter((path) => mayRead(path) && statIfPresent(path) !== null);
  const contents = paths.map((path) => readFileSync(path, 'latin1'));
  return checksum([workspace, showCommand(setup), ...contents, ...(isSandboxed ? ['sandbox'] : [])].join('\0'));
}
