import { whyUnrunnable } from '../checks/preflight.js';
import { MINUTE } from '../core/base/time.js';
import { agentsOf } from '../core/loop/agents.js';
import { broken, fine, type NamedFinding } from '../core/report/finding.js';
import { isWithin } from '../core/sandbox/mounts.js';
import { statIfPresent } from '../disk/read.js';
import type { LoopEnvironment } from '../loop/environment.js';
import type { Loop } from '../loop/loop.js';
import { fullPathsIn, trySandboxAside, type Sandboxed } from '../loop/sandbox.js';
import { capture } from '../process/capture.js';
import { succeeded } from '../process/ending.js';
import type { Guardian } from '../process/guardian.js';
import type { Surroundings } from '../process/run.js';
import { examineVersion } from './tools.js';

/** The files that the command, `setup`, `then` and the checks name by a full path, and that are there only outside the sandbox. */
async function examineNamedFiles(
  { project }: Loop,
  { work, setup, afterAccept, checks }: Sandboxed,
  inside: Surroundings,
): Promise<NamedFinding[]> {
  const checkers = checks
    .flatMap(({ chain }) => chain)
    .map((checker) => (checker.is === 'run' ? checker.command : null));
  const own = work.is === 'command' ? work.command : null;
  const paths = [own, setup, afterAccept, ...checkers].flatMap((command) =>
    command ? fullPathsIn(command, inside.env) : [],
  );
  const findings: NamedFinding[] = [];
  for (const path of new Set(paths.filter((named) => statIfPresent(named)?.isFile()))) {
    const { ending } = await capture(inside, { command: ['test', '-e', path], timeoutMs: MINUTE });
    const cure = `${isWithin(project.loopsDir, path) ? 'move it out of .loops, and ' : ''}name it under sandbox.read`;
    const finding = succeeded(ending) ? fine('it is there') : broken('it was not found inside', cure);
    findings.push({ name: `${path} in the sandbox`, ...finding });
  }
  return findings;
}

/** Whether the loop's programs start inside the sandbox. Whether that can be set up at all is the `workspace` gate's finding. */
export async function examineSandbox(
  loop: Loop,
  config: Sandboxed,
  environment: LoopEnvironment,
  guardian: Guardian,
): Promise<NamedFinding[]> {
  const cure = `name the folder that it is installed in under sandbox.read. To look around: loopctl shell ${loop.name}`;
  const findings: NamedFinding[] = [];
  await trySandboxAside(loop, config, environment, guardian, async (outer, scratch) => {
    for (const { label, config: agent } of agentsOf(config)) {
      const name = `${label} in the sandbox`;
      const where = { ...outer, sandbox: outer.sandbox?.forAgent({ agent, env: outer.env, scratch, mayEdit: false }) };
      if (agent.name !== 'acp') findings.push({ name, ...(await examineVersion(where, agent.name, cure)) });
      else {
        const why = await whyUnrunnable(agent.run, where);
        findings.push({ name, ...(why === null ? fine('it is there; it was not run') : broken(why, cure)) });
      }
    }
    findings.push(...(await examineNamedFiles(loop, config, outer)));
  });
  return findings;
}
