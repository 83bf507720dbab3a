// What the programs on a PATH need to run, where they are not the system's.
import { basename, dirname, join } from 'node:path';
import { attempt } from '../core/base/reading.js';
import { entriesOf } from '../disk/read.js';
import { entryAt, resolveLinks } from './paths.js';

/** A folder with one of these is a toolchain and nothing else: Go, a JDK, a virtual environment, conda. */
const SIGNS = ['pkg/tool', 'release', 'pyvenv.cfg', 'conda-meta'];
const BESIDE_BIN = ['lib', 'lib64', 'libexec', 'include', 'share'];
/** Homebrew's programs find their libraries and certificates in these. Its `var` and the rest of `etc` are the person's. */
const HOMEBREW = ['Cellar', 'opt', 'etc/ca-certificates', 'etc/openssl@3/cert.pem'];

/** Never a whole `~/.cargo` or `~/.local`, which hold logins too. */
function besides(folder: string, home: string): string[] {
  const parent = dirname(folder);
  const modules = /^.*?\/node_modules(?=\/|$)/.exec(folder)?.[0];
  if (modules !== undefined) return [modules];
  if (basename(folder) === 'shims' || basename(parent) === '.volta') return [parent];
  if (basename(folder) !== 'bin') return [];
  if (basename(parent) === '.cargo') return [join(dirname(parent), '.rustup')];
  if (parent === home || parent === join(home, '.local')) return [join(parent, 'lib')];
  if (SIGNS.some((sign) => entryAt(join(parent, sign)) !== null)) return [parent];
  const isHomebrew = entryAt(join(parent, 'Cellar')) !== null;
  return [...BESIDE_BIN, ...(isHomebrew ? HOMEBREW : [])].map((name) => join(parent, name));
}

/** Paths that need not all exist. `isDecided` is for those that need no look: the system's, and what a tick can write. */
export function toolchainPaths(
  folders: readonly string[],
  home: string,
  isDecided: (path: string) => boolean,
): string[] {
  const needs = (folder: string): string[] => {
    const real = resolveLinks(folder)?.real;
    if (real === undefined) return [];
    if (isDecided(real)) return [folder];
    const linked = entriesOf(real).flatMap((entry) => {
      const program = join(real, entry.name);
      const target = entry.isSymbolicLink() ? resolveLinks(program)?.real : undefined;
      if (target === undefined || !entryAt(target)?.isFile()) return [];
      const itsFolder = basename(dirname(target)) === 'bin' ? [dirname(target)] : [];
      return [program, ...(isDecided(target) ? [] : [...itsFolder, ...besides(dirname(target), home)])];
    });
    return [folder, ...besides(real, home), ...linked];
  };
  // A folder that cannot be read has no program that could be run outside either.
  const found = folders.map((folder) => attempt(() => needs(folder)));
  return [...new Set(found.flatMap((paths) => (paths.known ? paths.value : [])))];
}
