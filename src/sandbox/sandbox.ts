// A workspace's sandbox, from the first command that runs in it until it is closed.
import { lookup } from 'node:dns/promises';
import { mkdirSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { attempt } from '../core/base/reading.js';
import { NO_PLATFORM } from '../core/sandbox/cures.js';
import { inOrder, isWithin, type Mount, readable, writable } from '../core/sandbox/mounts.js';
import { parseEndpoint, type Endpoint } from '../core/sandbox/network.js';
import { SANDBOX_VARIABLE, variablesInside } from '../core/sandbox/variables.js';
import { removeTree } from '../disk/remove.js';
import type { Checkout } from '../git/git.js';
import type { AgentRun, Program, Sandbox, Wrapper } from '../process/sandbox.js';
import { makeAgentState } from './agent-state.js';
import type { Backend } from './backend.js';
import { bubblewrap } from './bubblewrap.js';
import { confineFilters } from './filters.js';
import { makePrivateGit, readGitSettings, type Worktree } from './private-git.js';
import { createProxy } from './proxy.js';
import { serveRules } from './rules-socket.js';
import { seatbelt } from './seatbelt.js';
import { mountsFor, type View, viewOf, type ViewRequest } from './view.js';

export interface SandboxRequest extends ViewRequest {
  /** The worktree at `top`, which must be there by the first command. null for a trial in an empty folder. */
  readonly checkout: (() => Checkout) | null;
  /** The variables of the loop's `env_file`. */
  readonly names: readonly string[];
  /** What the edit hook is told. Never rejects. */
  readonly rules: () => Promise<object>;
  /** Once for each refusal that a person should hear of, and each path of the config that is of no use. */
  readonly onDenied: (line: string) => void;
}

export interface WorkspaceSandbox extends Sandbox {
  close(): Promise<void>;
}

/** Beside the worktree. Its `home` is kept from tick to tick, since `setup` fills it, and its `run` is not. */
export const sandboxFolder = (top: string): string => `${top}.sandbox`;

/** Where a plain command writes its LOOPCTL_REPORT, since it cannot reach the store. */
export const reportInSandbox = (top: string): string => join(sandboxFolder(top), 'run', 'report', 'report.json');

const MOST_REFUSALS = 20;

/** What the proxy knows of the command that runs now. */
interface Running {
  readonly listed: readonly Endpoint[];
  readonly unneeded: readonly string[];
  readonly refusals: Set<string>;
}

interface Opened {
  readonly view: View;
  readonly backend: Backend;
  readonly worktree: Worktree | null;
  /** With links resolved. */
  readonly top: string;
  readonly run: string;
  /** Those of every command, but for the worktree's. */
  readonly mounts: readonly Mount[];
}

/** Nothing is set up before the first command, and only one command may run at a time. */
export function createSandbox(request: SandboxRequest): WorkspaceSandbox {
  const { project, config, names, onDenied } = request;
  const folder = sandboxFolder(request.top);
  const rulesSocket = join(folder, 'run', 'rules', 'socket');
  const isOpen = config.network === 'all';
  const hosts = config.network === 'all' ? [] : config.network.flatMap((entry) => parseEndpoint(entry) ?? []);
  const closers: (() => void)[] = [];
  let opening: Promise<Opened> | undefined;
  let running: Running | null = null;

  function onRefused({ host }: Endpoint, line: string): void {
    if (running === null || running.refusals.has(line) || running.refusals.size >= MOST_REFUSALS) return;
    running.refusals.add(line);
    if (!running.unneeded.includes(host)) onDenied(line);
  }

  function backendFor(view: View, run: string): Backend {
    if (process.platform === 'darwin') return seatbelt(project.host, view, run, rulesSocket, isOpen);
    const listed = (): readonly Endpoint[] => running?.listed ?? [];
    const proxy = isOpen
      ? null
      : createProxy({ listed, onRefused, resolve: (name) => lookup(name, { all: true }), env: request.env });
    closers.push(() => proxy?.close());
    return bubblewrap(project.host, view, proxy);
  }

  async function open(): Promise<Opened> {
    if (!['linux', 'darwin'].includes(process.platform)) throw new Error(NO_PLATFORM);
    const top = realpathSync(request.top);
    const [run, home] = [join(sandboxFolder(top), 'run'), join(sandboxFolder(top), 'home')];
    const [tmp, report, rules] = ['tmp', 'report', 'rules'].map((name) => join(run, name)) as [string, string, string];
    removeTree(run);
    closers.push(() => removeTree(run));
    for (const path of [home, tmp, report, rules]) mkdirSync(path, { recursive: true, mode: 0o700 });

    const view = viewOf({ ...request, top });
    for (const line of view.useless) onDenied(line);
    const backend = backendFor(view, run);
    closers.push(() => backend.close(), await serveRules(rulesSocket, request.rules));
    const found = request.checkout?.();
    const checkout = found && { ...found, top };
    const worktree = checkout
      ? {
          checkout,
          prefix: project.repository?.prefix ?? '',
          settings: await readGitSettings(checkout),
          answers: new Map<string, string>(),
        }
      : null;
    if (worktree !== null) {
      const seen = inOrder([...view.mounts, { is: 'temporary', at: '/tmp' }, readable(top)]);
      confineFilters(worktree, backend.wordsForFilters(seen));
    }
    const mounts: Mount[] = [
      ...view.mounts,
      ...mountsFor(request.top).slice(0, -1),
      { is: 'private', at: '/tmp', from: tmp },
      { is: 'private', at: view.home, from: home },
      writable(report),
      readable(rules),
    ];
    return { view, backend, worktree, top, run, mounts };
  }

  async function wrap(program: Program, agentRun?: AgentRun): Promise<Wrapper> {
    const { view, backend, worktree, top, run, mounts } = await (opening ??= open());
    const named = [...names, ...config.env];
    const state = agentRun && makeAgentState(agentRun, view.home, named);
    const workspace = [writable(top), ...(worktree ? await makePrivateGit(join(run, 'git'), worktree, view) : [])];
    const asAllowed = (mount: Mount): Mount =>
      agentRun?.mayEdit === false && mount.is === 'write' && isWithin(top, mount.at) ? readable(mount.at) : mount;
    const own = agentRun && state ? [...mountsFor(agentRun.scratch, writable), ...state.mounts] : [];
    const kept = {
      names: [...named, ...(state?.needs.names ?? [])],
      pattern: state?.needs.variables,
      hasMachinesNetwork: isOpen,
    };
    const env = {
      ...variablesInside(program.env, kept),
      ...state?.needs.set,
      HOME: view.home,
      [SANDBOX_VARIABLE]: rulesSocket,
    };
    const now: Running = {
      listed: [...hosts, ...(state?.needs.hosts ?? [])],
      unneeded: state?.needs.unneeded ?? [],
      refusals: new Set(),
    };
    const wrapper = await backend.wrap({
      program: { ...program, env },
      mounts: inOrder([...mounts, ...own, ...workspace.map(asAllowed)]),
      listed: now.listed,
    });
    running = now;
    return {
      ...wrapper,
      async finish(ended) {
        const { ending } = await wrapper.finish(ended);
        running = null;
        state?.keepRefreshedLogins();
        return { ending, refusals: [...now.refusals] };
      },
    };
  }

  const sandboxFor = (agentRun?: AgentRun): Sandbox => ({
    rulesSocket,
    forAgent: sandboxFor,
    wrap: (program) => wrap(program, agentRun),
  });
  return {
    ...sandboxFor(),
    async close() {
      await Promise.allSettled([opening]);
      // What cannot be cleared now is cleared before the next sandbox opens, or keeps that from opening.
      for (const close of closers.splice(0).reverse()) attempt(close);
    },
  };
}
