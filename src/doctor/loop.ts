// What one loop runs, in one driver's environment.
import { agentsOf } from '../core/loop/agents.js';
import type { AgentConfig, CheckerConfig, Command, LoopConfig } from '../core/loop/config.js';
import type { Env } from '../core/base/environment.js';
import { broken, fine, unseen, withCure, type Finding, type NamedFinding } from '../core/report/finding.js';
import { attemptAsync } from '../core/base/reading.js';
import type { LoopState } from '../core/loop/state.js';
import { MINUTE } from '../core/base/time.js';
import type { NamedVerdict } from '../core/base/verdict.js';
import { statIfPresent } from '../disk/read.js';
import { workspaceFolder, type Loop } from '../loop/loop.js';
import { readLoopEnvironment } from '../loop/environment.js';
import { endpointOf } from '../checks/model-checker.js';
import { unrunnableChecks } from '../checks/preflight.js';
import { isSandboxed } from '../loop/sandbox.js';
import type { Surroundings } from '../process/run.js';
import { lookAtGates } from '../views/gates.js';
import { examineLogin } from './agent.js';
import type { Examination } from './driver-environment.js';
import { examinePython } from './python.js';
import { examineSandbox } from './sandbox.js';
import { PATH_CURE } from './tools.js';
import { examineInWorktree } from './worktree-files.js';

function cureForGate({ name, verdict, reason }: NamedVerdict, loop: string): string {
  if (verdict !== 'fail') return `mend what it names, then: loopctl gate ${loop}`;
  if (name === 'freeze') return 'loopctl thaw';
  if (name === 'status' && reason.startsWith('paused:')) return `loopctl resume ${loop}`;
  if (name === 'clock') return `set the clock; if it is right now: loopctl approve ${loop}`;
  if (name === 'workspace') return 'do as it says';
  if (name === 'tasks') return 'give it a task to claim; to see them all: loopctl task list';
  if (name === 'fleet') return 'it passes once there is a slot; to see why there is none: loopctl fleet plan';
  if (name === 'rate') return 'wait: this hold ends by itself';
  if (name === 'usage_limit')
    return `wait: this hold ends by itself. To end it now, and restart the loop's limits: loopctl approve ${loop} --renew`;
  return `see \`loopctl status ${loop}\`; to accept it: loopctl approve ${loop}`;
}

export async function examineGates(
  loop: Loop,
  { guardian }: Examination,
  config: LoopConfig | null,
): Promise<NamedFinding[]> {
  const seen = await attemptAsync(() => lookAtGates(loop, guardian));
  const status = `loopctl status ${loop.name}`;
  if (!seen.known) return [{ name: 'gates', ...unseen(seen.why, status) }];
  return seen.value.gates.map((gate) => {
    const isOwn = config?.gates.some(({ name }) => name === gate.name) === true;
    const blindCure = 'mend its command; what it needs of your shell belongs in an env_file';
    const ownCure =
      gate.verdict === 'fail' ? 'none is needed if this is right: the loop holds until the gate passes' : blindCure;
    return { name: `gate ${gate.name}`, ...withCure(gate, isOwn ? ownCure : cureForGate(gate, loop.name)) };
  });
}

async function examineCommand(command: Command, where: Surroundings, loop: string): Promise<Finding> {
  const checker = { is: 'run', name: '', command, answer: 'exit', unknownExit: [], timeoutMs: MINUTE } as const;
  const [fault] = await unrunnableChecks(
    [{ name: '', each: null, advisory: false, whenUnknown: 'hold', chain: [checker] }],
    where,
  );
  if (fault === undefined) return fine('nothing keeps it from starting; it was not run');
  return broken(fault.reason, `install what it lacks, or: loopctl edit ${loop}. ${PATH_CURE}`);
}

/** The protocol has no way to ask for a login without starting a session, so an ACP agent is only looked for. */
function examineAgent(agent: AgentConfig, where: Surroundings, loop: string, shell: Env): Promise<Finding> {
  return agent.name === 'acp' ? examineCommand(agent.run, where, loop) : examineLogin(agent, where, shell);
}

function examineChecker(
  checker: Exclude<CheckerConfig, { is: 'run' }>,
  where: Surroundings,
  loop: string,
  shell: Env,
): Promise<Finding> | Finding {
  if (checker.is === 'agent') return examineAgent(checker.agent, where, loop, shell);
  const endpoint = endpointOf(checker, where.env);
  if (endpoint.known) return fine(`${checker.model} has its address and key; it was not asked`);
  const onlyHere = endpointOf(checker, shell).known ? ' (this shell has it, but the scheduler does not)' : '';
  return broken(`${endpoint.why}${onlyHere}`, 'put it in a file, and name that as env_file in loop.yaml');
}

/** Each agent or the command, `setup`, `then`, and every checker of every chain: a standby must work too. */
export async function examineWork(
  loop: Loop,
  examination: Examination,
  state: LoopState,
  config: LoopConfig,
): Promise<NamedFinding[]> {
  const { project, guardian, shell } = examination;
  const environment = readLoopEnvironment(loop, config);
  if (!environment.known)
    return [{ name: 'env_file', ...broken(environment.why, 'mend that file, or the config that names it') }];
  // Before the first tick there is no worktree, and the checkout that it will be made from stands in. It also does
  // for a worktree in a sandbox, since these commands run outside.
  const workspace = workspaceFolder(loop, state);
  const cwd = config.sandbox || statIfPresent(workspace) === null ? project.root : workspace;
  const where = { guardian, cwd, env: environment.value.workEnv };
  const examineOwn = async (command: Command, env: Env): Promise<Finding> => {
    const from = (folder: string): Promise<Finding> =>
      examineCommand(command, { guardian, cwd: folder, env }, loop.name);
    return (await examineInWorktree(loop, state, command, () => from(project.root))) ?? from(cwd);
  };

  const { work } = config;
  const findings: NamedFinding[] = [];
  for (const { key, label, config: agent } of agentsOf(config)) {
    findings.push({ name: `${key} ${label}`, ...(await examineAgent(agent, where, loop.name, shell)) });
  }
  if (isSandboxed(config)) findings.push(...(await examineSandbox(loop, config, environment.value, guardian)));
  const commands = [
    ['command', work.is === 'command' ? work.command : null],
    ['setup', config.setup],
    ['then', config.afterAccept],
  ] as const;
  for (const [name, command] of commands) {
    if (command !== null) findings.push({ name, ...(await examineOwn(command, where.env)) });
  }
  for (const { name, chain } of config.checks) {
    for (const checker of chain) {
      const label = chain.length > 1 ? `check ${name}/${checker.name}` : `check ${name}`;
      const env = environment.value.checkEnv;
      const finding =
        checker.is === 'run'
          ? examineOwn(checker.command, env)
          : examineChecker(checker, { ...where, env }, loop.name, shell);
      findings.push({ name: label, ...(await finding) });
    }
  }
  if (state.approval?.worktree) findings.push(...examinePython(config, environment.value.checkEnv, project.root));
  return findings;
}
