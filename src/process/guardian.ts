// No process outlives its supervisor. Each driver has one guardian, which is told of every tree on a pipe, and kills
// them when the pipe closes or a deadline passes. Each line is one change: `PATIENCE_S ADDED REMOVED`, with `-` for none.
import { spawn, type ChildProcess } from 'node:child_process';
import type { Socket } from 'node:net';
import { join } from 'node:path';
import type { Host } from '../project/host.js';
import { monotonicMs } from './clock.js';
import { usesLimit, type Marker } from './marker.js';
import type { Tree } from './sweep.js';

export interface Guardian {
  /** Starts guarding. `lifetimeMs` is how long the tree may live if the driver hangs or is suspended. */
  guard(marker: Marker, lifetimeMs: number | null): Watch;
}

export interface Watch {
  ledBy(pid: number): void;
  end(): void;
}

export interface GuardedTree extends Tree {
  /** On the monotonic clock, which every process of a machine shares. */
  readonly deadlineMs: number;
}

export function parseTree(word: string): GuardedTree | null {
  const [, low, high, leader, deadlineMs] = (/^(\d+):(\d+):(\d+):(\d+)$/.exec(word) ?? []).map(Number);
  if (low === undefined || high === undefined || deadlineMs === undefined) return null;
  return { marker: { low, high }, leader: leader || null, deadlineMs };
}

/**
 * A Node process costs a start-up and 40 MB, and is almost never needed. This waits in its place, and becomes it only
 * when the pipe closes or the patience runs out with a tree still listed.
 */
const WAIT_IN_BASH = `trap '' INT HUP TERM
while if [ -n "$trees" ]; then read -r -t "$patience" p added removed; else read -r p added removed; fi; do
  patience=$p trees=\${trees/ $removed;/}
  [ "$added" = - ] || trees="$trees $added;"
done
[ -z "$trees" ] || exec "$@" \${trees//;/}`;

const NO_DEADLINE = Number.MAX_SAFE_INTEGER;
const LONGEST_PATIENCE_S = 30 * 24 * 3600;
const IDLE_MS = 2000;

/** The guardian's process starts with a tree, and again if it was killed. It ends once it has had none for a while. */
export function createGuardian(host: Host): Guardian & { close(): void } {
  /** Each tree as the guardian is told of it, with its deadline. */
  const trees = new Map<string, number>();
  let pipe: Socket | null = null;
  let running: ChildProcess | undefined;
  let idle: NodeJS.Timeout | undefined;

  function endIfIdle(): void {
    if (trees.size > 0) return;
    pipe?.end();
    pipe = null;
  }

  function start(): Socket {
    const program = [host.node, join(host.dist, 'guardian.cjs')];
    const [file, ...args] =
      process.platform === 'win32' ? program : ['bash', '--norc', '-c', WAIT_IN_BASH, 'loopctl-guardian', ...program];
    const env = process.platform === 'win32' ? host.env : { PATH: `${host.env.PATH ?? ''}:/usr/bin:/bin` };
    const child = spawn(file as string, args, {
      stdio: ['pipe', 'ignore', 'ignore'],
      detached: true,
      windowsHide: true,
      cwd: '/',
      env,
    });
    const socket = child.stdin as Socket;
    const lost = (): void => {
      if (pipe === socket) pipe = null;
    };
    child.on('error', lost).on('exit', () => {
      lost();
      tell('-', '-');
    });
    socket.on('error', lost).unref();
    (running = child).unref();
    return socket;
  }

  /** Changes, not the whole list: bash reads a pipe a byte at a time. */
  function tell(added: string, removed: string): void {
    const soonest = Math.min(NO_DEADLINE, ...trees.values());
    const patience = Math.min(LONGEST_PATIENCE_S, Math.max(1, Math.ceil((soonest - monotonicMs()) / 1000)));
    if (pipe !== null) pipe.write(`${patience} ${added} ${removed}\n`);
    else if (trees.size > 0)
      (pipe = start()).write([...trees.keys()].map((word) => `${patience} ${word} -\n`).join(''));
    if (pipe !== null && trees.size === 0) idle = idle?.refresh() ?? setTimeout(endIfIdle, IDLE_MS).unref();
  }

  return {
    /** For a thread that is about to end. It waits for the guardian's exit, which nobody would collect afterwards. */
    close() {
      running?.ref();
      pipe?.end();
    },
    guard(marker, lifetimeMs) {
      const deadlineMs = lifetimeMs === null ? NO_DEADLINE : monotonicMs() + Math.ceil(lifetimeMs);
      let word = '-';
      const become = (leader: number | null): void => {
        const was = word;
        word = leader === null ? '-' : `${marker.low}:${marker.high}:${leader}:${deadlineMs}`;
        trees.delete(was);
        if (leader !== null) trees.set(word, deadlineMs);
        tell(word, was);
      };
      become(0);
      let naming: NodeJS.Immediate | undefined;
      return {
        ledBy(pid) {
          // Where the marker alone finds the whole tree, this can wait until a burst of starts is over.
          if (usesLimit(marker)) naming = setImmediate(become, pid);
          else become(pid);
        },
        end() {
          clearImmediate(naming);
          become(null);
        },
      };
    },
  };
}
