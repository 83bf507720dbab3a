// The part of the machine that all of a tick's commands see.
import { lstatSync, mkdirSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { Env } from '../core/base/environment.js';
import { attempt } from '../core/base/reading.js';
import type { SandboxConfig } from '../core/loop/config.js';
import { enclosing, isWithin, overlap, readable, writable, type Mount } from '../core/sandbox/mounts.js';
import { CERTIFICATE_VARIABLES } from '../core/sandbox/variables.js';
import { entriesOf, statIfPresent } from '../disk/read.js';
import { removeTree } from '../disk/remove.js';
import { workFolder } from '../project/host.js';
import { commonDirOf, type Project } from '../project/project.js';
import { entryAt, foldersOnPath, resolveLinks, stepsTo } from './paths.js';
import { toolchainPaths } from './toolchains.js';

const SYSTEM = [
  ...['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/libx32', '/etc', '/opt'],
  ...['/nix/store', '/gnu/store', '/sys/devices/system/cpu'],
];

export interface ViewRequest {
  readonly project: Project;
  readonly config: SandboxConfig;
  readonly env: Env;
  /** The top of the worktree. */
  readonly top: string;
  /** Files that the config runs by their full path. */
  readonly programs: readonly string[];
  /** Files that stay hidden even where their folder can be read. */
  readonly secretFiles: readonly string[];
}

export interface View {
  /** Where the person's home is outside, and the private one inside. */
  readonly home: string;
  readonly mounts: readonly Mount[];
  /** The folders of the PATH from which a program may be run outside: those that no tick can write. */
  readonly trustedPath: readonly string[];
  /** A line for each path under `read` or `write` that gives a tick nothing. */
  readonly useless: readonly string[];
  /** Whether the path is there, and no tick can change what it leads to. */
  isFixed(path: string): boolean;
}

/** A path and the links that lead to it. Nothing for one that is not there. */
export function mountsFor(path: string, mount = readable): Mount[] {
  const found = resolveLinks(path);
  return found === null ? [] : [...found.links, mount(found.real)];
}

function hide(path: string): Mount[] {
  const real = resolveLinks(path)?.real;
  if (real === undefined) return [];
  return [statSync(real).isDirectory() ? { is: 'hidden', at: real } : { is: 'read', at: real, from: '/dev/null' }];
}

/** Root needs no capability to read its own files, such as /etc/shadow. */
function rootsOwnFiles(folder: string): string[] {
  return entriesOf(folder).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isSymbolicLink()) return [];
    if ((lstatSync(path).mode & 0o004) === 0) return [path];
    return entry.isDirectory() ? rootsOwnFiles(path) : [];
  });
}

function homeOf({ HOME }: Env): { home: string; links: readonly Mount[] } {
  const found = HOME ? resolveLinks(HOME) : null;
  const isUsable = found !== null && !['/', '/tmp'].includes(found.real);
  return isUsable ? { home: found.real, links: found.links } : { home: '/home/loopctl', links: [] };
}

/** What a shell would have expanded. A folder of that very name is not what was meant. */
const UNEXPANDED = /[$*]|^~[^/]/;

/** Throws if `read` or `write` names what would undo the sandbox. */
export function viewOf({ project, config, env, top, programs, secretFiles }: ViewRequest): View {
  const { host } = project;
  const { home, links } = homeOf(env);
  const checkout = project.repository?.top ?? project.root;
  const realOf = (path: string): string => resolveLinks(path)?.real ?? path;
  const expanded = (path: string): string =>
    resolve(
      project.root,
      path.replace(/^~(?=\/|$)/, () => home),
    );
  const gitDirs = project.repository ? [commonDirOf(project.repository.gitDir)] : [];
  const brakes = [...gitDirs, project.store, project.loopsDir, host.home, workFolder(host)].map(realOf);
  const refuse = (key: string, path: string, why: string, cure = 'Name only the folders that are needed'): never => {
    throw new Error(`sandbox.${key} names ${path}, which ${why}. ${cure}`);
  };

  const guarded = [...brakes, realOf(host.dist), realOf(host.node), ...secretFiles.map(realOf)];
  const written = config.write.map((entry) => {
    const path = expanded(entry);
    // A cache is often named before its first use.
    const isToCome = entryAt(path) === null && !UNEXPANDED.test(entry);
    if (isToCome && !guarded.some((place) => overlap(place, path))) mkdirSync(path, { recursive: true });
    const real = realOf(path);
    const clash = guarded.find((place) => overlap(place, real)) ?? (isWithin(real, home) ? home : undefined);
    return clash === undefined ? { path, real } : refuse('write', path, `would let a tick change ${clash}`);
  });
  // A tick can replace anything in these with a link, so no mount is ever taken from or through them.
  const changeable = [top, ...written.map(({ real }) => real)];
  const isChangeable = (path: string): boolean => changeable.some((place) => isWithin(place, path));
  const staysPut = (mounts: readonly Mount[], but?: string): boolean =>
    !mounts.some(({ at }) => changeable.some((place) => place !== but && isWithin(place, at)));

  const read = config.read.map(expanded).map((path) => {
    if (isWithin(realOf(path), home)) refuse('read', path, 'has the whole home in it');
    const [real, loops] = [resolveLinks(path)?.real, realOf(project.loopsDir)];
    if (real !== undefined && real !== loops && isWithin(loops, real))
      refuse('read', path, 'must stay hidden', 'Keep it outside .loops');
    return mountsFor(path);
  });
  // Only named, since a config may serve several machines, of which some have no ~/.npmrc.
  const useless = (['read', 'write'] as const).flatMap((key) =>
    config[key].flatMap((entry) => {
      const real = resolveLinks(expanded(entry))?.real;
      if (real !== undefined) return brakes.includes(real) ? [`sandbox.${key}: ${entry} stays hidden`] : [];
      return [`sandbox.${key}: ${entry} is not there${UNEXPANDED.test(entry) ? '. Only ~/ is expanded' : ''}`];
    }),
  );
  const onPath = foldersOnPath(env);
  const isDecided = (path: string): boolean => isChangeable(path) || SYSTEM.some((place) => isWithin(place, path));
  const isTooWide = ({ is, at }: Mount): boolean =>
    is !== 'link' &&
    ([home, checkout, '/tmp', '/run'].some((place) => isWithin(at, place)) ||
      brakes.some((place) => isWithin(place, at)));
  const found = [
    ...toolchainPaths([...onPath, dirname(realpathSync(host.node))], home, isDecided),
    ...programs.filter((path) => statIfPresent(path)?.isFile()),
    ...CERTIFICATE_VARIABLES.flatMap((name) => (env[name]?.startsWith('/') ? [env[name]] : [])),
    ...(config.network === 'all' ? ['/etc/resolv.conf'] : []),
  ]
    .map((path) => mountsFor(path))
    .filter((mounts) => !mounts.some(isTooWide));

  const shown = [
    ...[...SYSTEM, host.node, host.dist].flatMap((path) => mountsFor(path)),
    ...[...found, ...read].filter((mounts) => staysPut(mounts)).flat(),
    ...written.flatMap(({ path, real }) => {
      const mounts = mountsFor(path, writable);
      return staysPut(mounts.slice(0, -1)) && staysPut(mounts.slice(-1), real) ? mounts : [];
    }),
  ];
  const isShown = ({ at }: Mount): boolean => shown.some((mount) => mount.is !== 'link' && isWithin(mount.at, at));
  const secrets = [
    ...secretFiles,
    ...(process.platform === 'linux' && process.getuid?.() === 0 ? rootsOwnFiles('/etc') : []),
  ];
  const mounts = [
    ...[checkout, host.home, workFolder(host)].flatMap(hide),
    ...links,
    ...shown,
    ...[...brakes, ...secrets].flatMap(hide).filter(isShown),
  ];
  const isFixed = (path: string): boolean => {
    const way = attempt(() => mountsFor(path));
    return way.known && way.value.length > 0 && staysPut(way.value);
  };
  return { home, mounts, trustedPath: onPath.filter(isFixed), useless, isFixed };
}

/** Where a mount's place is outside, if that is in a private folder. */
export function privatePlaceOf(mounts: readonly Mount[], { at }: Mount): { from: string; way: string } | null {
  const outer = enclosing(mounts, at);
  return outer?.is === 'private' ? { from: outer.from, way: at.slice(outer.at.length) } : null;
}

/**
 * Bubblewrap makes the place for each mount while it can still see the whole machine, and follows links as it does. So
 * whatever an earlier command put in the way, in a private folder, is removed first. `mounts` are in order.
 */
export function clearTheWay(mounts: readonly Mount[]): void {
  for (const mount of mounts) {
    const place = privatePlaceOf(mounts, mount);
    if (place === null) continue;
    const needsFolder = mount.is === 'hidden' || ('from' in mount && statSync(mount.from).isDirectory());
    const steps = stepsTo(place.from, place.way);
    for (const step of steps) {
      const entry = entryAt(step);
      if (entry === null) break;
      if (entry.isDirectory() && (needsFolder || step !== steps.at(-1))) continue;
      removeTree(step);
      break;
    }
  }
}
