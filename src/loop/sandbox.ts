// A loop's sandbox, and trying whether it can be set up.
import { mkdirSync, mkdtempSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Env } from '../core/base/environment.js';
import { attemptAsync } from '../core/base/reading.js';
import { MINUTE } from '../core/base/time.js';
import { pass, unknown, type Verdict } from '../core/base/verdict.js';
import { agentsOf, programOf } from '../core/loop/agents.js';
import type { Command, LoopConfig, SandboxConfig } from '../core/loop/config.js';
import { removeTree } from '../disk/remove.js';
import { capture, describeFailure } from '../process/capture.js';
import { succeeded } from '../process/ending.js';
import type { Guardian } from '../process/guardian.js';
import type { Surroundings } from '../process/run.js';
import { workFolder } from '../project/host.js';
import { createSandbox, type SandboxRequest, type WorkspaceSandbox } from '../sandbox/sandbox.js';
import { editRulesOf } from './edit-rules.js';
import type { LoopEnvironment } from './environment.js';
import type { Loop } from './loop.js';

export type Sandboxed = LoopConfig & { readonly sandbox: SandboxConfig };

export const isSandboxed = (config: LoopConfig): config is Sandboxed => config.sandbox !== undefined;

/** The command's program, and the script of an interpreter, where they are named from `/` or `~/`. */
export function fullPathsIn(command: Command, { HOME }: Env): string[] {
  const words =
    typeof command === 'string'
      ? command.split(/\s+/).map((word) => word.replace(/^~(?=\/)/, (tilde) => HOME ?? tilde))
      : command;
  return words.slice(0, 2).filter((word) => word.startsWith('/'));
}

export function sandboxOf(
  loop: Loop,
  config: Sandboxed,
  { fleet, workEnv, ownNames }: LoopEnvironment,
  place: Pick<SandboxRequest, 'top' | 'checkout' | 'onDenied'>,
): WorkspaceSandbox {
  const { project } = loop;
  const commands = agentsOf(config).map((agent) => programOf(agent.config));
  return createSandbox({
    ...place,
    project,
    config: config.sandbox,
    env: workEnv,
    names: ownNames,
    programs: commands.flatMap((command) => fullPathsIn(command, workEnv)),
    secretFiles: fleet.config.envFile === null ? [] : [resolve(project.root, fleet.config.envFile)],
    rules: () => editRulesOf(loop),
  });
}

const cannotBeSetUp = (why: string): Verdict => unknown(`the sandbox cannot be set up: ${why}`);

/** Runs a command in it, which must find the project's `.loops` hidden. */
export async function trySandbox({ project }: Loop, where: Surroundings): Promise<Verdict> {
  const command = ['bash', '--norc', '-c', '[ -z "$(ls -A "$1" 2>/dev/null)" ]', 'bash', project.loopsDir];
  const { ending, stderr } = await capture(where, { command, timeoutMs: MINUTE });
  if (succeeded(ending)) return pass('the sandbox works');
  if (ending.is === 'unstarted') return cannotBeSetUp(ending.why);
  return cannotBeSetUp(describeFailure(`hiding ${project.loopsDir}`, ending, stderr));
}

/** Tries the loop's sandbox around an empty folder, which needs neither a worktree nor its lock. Then `use` gets it. */
export async function trySandboxAside(
  loop: Loop,
  config: Sandboxed,
  environment: LoopEnvironment,
  guardian: Guardian,
  use?: (where: Surroundings, scratch: string) => Promise<void>,
): Promise<Verdict> {
  const tried = await attemptAsync(async () => {
    const parent = join(workFolder(loop.project.host), 'scratch');
    mkdirSync(parent, { recursive: true, mode: 0o700 });
    const folder = mkdtempSync(join(parent, 'trial-'));
    const [top, scratch] = [join(folder, 'workspace'), join(folder, 'agent')];
    const sandbox = sandboxOf(loop, config, environment, { top, checkout: null, onDenied: () => undefined });
    try {
      for (const path of [top, scratch]) mkdirSync(path);
      const where = { guardian, cwd: top, env: environment.workEnv, sandbox };
      const verdict = await trySandbox(loop, where);
      if (verdict.verdict === 'pass') await use?.(where, scratch);
      return verdict;
    } finally {
      await sandbox.close();
      removeTree(folder);
    }
  });
  return tried.known ? tried.value : cannotBeSetUp(tried.why);
}
