import { join, relative, resolve } from 'node:path';
import { ADAPTERS } from '../../agents/adapters.js';
import type { LoopDraft } from '../../config/template.js';
import { createLoop, setupFor } from '../../control/create.js';
import { AGENT_NAMES, PLAN_FORMATS, type Prices } from '../../core/loop/config.js';
import { EXIT, Problem } from '../../core/base/problem.js';
import { attemptAsync } from '../../core/base/reading.js';
import { executedFiles } from '../../core/tick/executed-files.js';
import type { Approval } from '../../core/loop/state.js';
import { readText, statIfPresent } from '../../disk/read.js';
import { git } from '../../git/git.js';
import { loopAt, workspaceFolder, type Loop } from '../../loop/loop.js';
import { MOST_PROMPT_BYTES } from '../../loop/standing-prompt.js';
import { projectToStart, type Project } from '../../project/project.js';
import { personsCheckout } from '../../workspace/location.js';
import { brakesOf } from '../brake-lines.js';
import { editableInstallNotes } from '../create-python.js';
import { plansHint, previewLines, previewPlan, type TaskFlags, tasksFrom } from '../create-tasks.js';
import { stateFields } from '../loop-lines.js';
import { amountOfDollars, wholeNumber } from '../numbers.js';
import { plural } from '../../core/base/text.js';
import { columns, styled } from '../output.js';
import type { Call, CommandSpec } from '../spec.js';

type Texts =
  | 'agent'
  | 'model'
  | 'prices'
  | 'prompt'
  | 'promptFile'
  | 'setup'
  | 'schedule'
  | 'role'
  | 'lanes'
  | 'maxIterations'
  | 'maxCost'
  | 'maxTokens'
  | 'baseBranch';
type CreateCall = Call<
  TaskFlags &
    Partial<
      Record<Texts, string> &
        Record<'check' | 'scope' | 'fallback', string[]> &
        Record<'inPlace' | 'worktree' | 'pr' | 'sandbox', boolean>
    >
>;

function pricesFrom(text: string): Prices {
  const [input, output, cachedInput, ...extra] = text
    .split(',')
    .map((part) => amountOfDollars('--prices', part.trim()));
  if (input === undefined || output === undefined || extra.length > 0)
    throw new Problem('usage', '--prices takes INPUT,OUTPUT or INPUT,OUTPUT,CACHED, in dollars per million tokens');
  return { input, output, cachedInput: cachedInput ?? input };
}

const reportsCost = (agent?: string): boolean =>
  AGENT_NAMES.some((name) => name === agent && ADAPTERS[name].reportsCost);

function draftFrom({ args, flags }: CreateCall, project: Project): LoopDraft {
  const words = args.slice(1);
  const { agent, model, setup, schedule, role, baseBranch, maxIterations, maxCost, maxTokens } = flags;
  if (agent === undefined && words.length === 0)
    throw new Problem('usage', 'give --agent NAME, or -- COMMAND.\nSee: loopctl create --help');
  if (agent === 'acp' && words.length === 0)
    throw new Problem('usage', 'acp needs the command that starts the agent, as in: --agent acp -- goose acp');
  if (agent !== undefined && agent !== 'acp' && words.length > 0) {
    throw new Problem(
      'usage',
      `"${words.join(' ')}" is left over: an agent takes no COMMAND. Quote a value that has spaces, as in --check "npm test"`,
    );
  }
  if (agent === undefined && (model ?? flags.prices ?? flags.fallback) !== undefined)
    throw new Problem('usage', '--model, --prices and --fallback go with --agent');
  // With --model, the same CLI on its default model may have a limit of its own.
  const chain = [...(model === undefined ? [agent] : []), ...(flags.fallback ?? [])];
  const repeated = chain.find((name, index) => chain.indexOf(name) < index);
  if (repeated !== undefined)
    throw new Problem(
      'usage',
      `${repeated} is named twice, and would be down when it is needed: give --fallback another agent`,
    );
  if (flags.inPlace && flags.worktree) throw new Problem('usage', 'give only one of --in-place and --worktree');
  // One word is a shell line, as it would be to `watch` or `ssh`; several are a program and its arguments.
  const command = words.length > 1 ? words : words[0];
  const prices = flags.prices === undefined ? undefined : pricesFrom(flags.prices);
  // The prices are for whichever agents report no dollars.
  const fallback = flags.fallback?.map((name) => ({ name, prices: reportsCost(name) ? undefined : prices }));
  const isForFallback = reportsCost(agent) && fallback?.some((one) => one.prices);
  return {
    agent,
    model,
    setup,
    schedule,
    role,
    baseBranch,
    checks: flags.check ?? [],
    scope: flags.scope ?? [],
    [agent === 'acp' ? 'run' : 'command']: command,
    prices: isForFallback ? undefined : prices,
    fallback,
    tasks: tasksFrom(flags, project),
    maxIterations:
      maxIterations === undefined || maxIterations === 'none'
        ? maxIterations
        : wholeNumber('--max-iterations', maxIterations),
    lanes: flags.lanes === undefined ? undefined : wholeNumber('--lanes', flags.lanes),
    maxCost: maxCost === undefined ? undefined : amountOfDollars('--max-cost', maxCost),
    maxTokens: maxTokens === undefined ? undefined : wholeNumber('--max-tokens', maxTokens),
    workspace: flags.inPlace
      ? 'in-place'
      : flags.worktree || (flags.pr && agent === undefined)
        ? 'worktree'
        : undefined,
    pullRequests: flags.pr,
    sandbox: flags.sandbox ? [] : undefined,
  };
}

function promptFrom({ host, flags }: CreateCall, loop: Loop): Buffer | null {
  if (flags.prompt !== undefined && flags.promptFile !== undefined)
    throw new Problem('usage', 'give only one of --prompt and --prompt-file');
  const text =
    flags.promptFile === undefined ? flags.prompt : readText(resolve(host.cwd, flags.promptFile), MOST_PROMPT_BYTES);
  if (text === null)
    throw new Problem('usage', `--prompt-file: there is no file ${resolve(host.cwd, flags.promptFile as string)}`);
  if (text?.trim()) return Buffer.from(text.endsWith('\n') ? text : `${text}\n`);
  if (flags.agent === undefined || flags.tasks !== undefined || statIfPresent(join(loop.dir, 'PROMPT.md'))) return null;
  const lines = ['an agent needs something to do: give --prompt, --prompt-file or --tasks', ...plansHint(loop.project)];
  throw new Problem('usage', lines.join('\n'));
}

function tooFewTicks(name: string, openTasks: number, iterations: number | null): string[] {
  if (iterations === null || openTasks <= iterations) return [];
  const cure = `Raise limits.iterations: loopctl edit ${name}`;
  return [`the plan has ${openTasks} open tasks, and the loop halts after ${plural(iterations, 'tick')}. ${cure}`];
}

/** Only --tasks is read from the folder that it was typed in. */
function belowTheProject({ host, flags, args }: CreateCall, { name, project }: Loop): string[] {
  const here = relative(project.root, host.cwd);
  const isChosen = flags.project !== undefined || Boolean(host.env.LOOPCTL_PROJECT);
  if (here === '' || isChosen || (flags.check ?? flags.scope ?? flags.setup ?? args[1]) === undefined) return [];
  return [
    `commands and --scope start from ${project.root}, not from ${here}. For a loop of this folder: loopctl remove ${name}, and create it again with --project .`,
  ];
}

/** What would surprise a person on their first run. */
async function surprises(
  { name, project }: Loop,
  { config, worktree }: Approval,
  workspace: string,
): Promise<string[]> {
  const taskFiles = config.tasks.flatMap((source) => (source.is === 'file' ? [source.path] : []));
  const unseenPlans = taskFiles
    .filter(
      (path) =>
        config.work.is === 'agent' && statIfPresent(join(project.root, path)) && !statIfPresent(join(workspace, path)),
    )
    .map((path) => `${path} is not committed: the agent gets each task's text, but cannot read the rest of the plan`);
  // `setup` may make what the checks run, as it does a virtual environment.
  const checkers = config.setup === null ? config.checks.flatMap(({ chain }) => chain) : [];
  const commands = [config.work, ...checkers].flatMap((one) => ('command' in one ? [one.command] : []));
  const scripts = worktree === null ? [] : [...new Set(commands.flatMap(executedFiles))];
  const uncommitted = scripts
    .filter((path) => statIfPresent(join(project.root, path)) && !statIfPresent(join(workspace, path)))
    .map((path) => `${path} is not committed, so the worktree does not have it`);
  const lacksLockfile =
    config.setup === setupFor(project.root, project) &&
    statIfPresent(workspace) !== null &&
    config.setup !== setupFor(workspace, project);
  const status =
    worktree === null ? null : await attemptAsync(() => git(personsCheckout(project), ['status', '--porcelain']));
  const dirty =
    status?.known &&
    status.value
      .split('\n')
      .some((line) => line !== '' && !['.loops/', ...taskFiles].some((path) => line.includes(path)));
  return [
    ...unseenPlans,
    ...uncommitted,
    ...(lacksLockfile
      ? [`\`${config.setup}\` needs a lockfile that is not committed. Commit it, or change setup: loopctl edit ${name}`]
      : []),
    ...(worktree !== null && config.checks.length > 0 ? editableInstallNotes(project) : []),
    ...(dirty ? ['you have uncommitted changes, and the worktree has only what is committed'] : []),
  ];
}

export const command: CommandSpec = {
  args: [
    ['<new-name>', 'a name of a-z 0-9 - _'],
    ['[command...]', 'after --, a command to loop instead of an agent'],
  ],
  options: [
    { flag: '--agent <agent>', help: 'the coding agent; acp for the one after --', choices: [...AGENT_NAMES, 'acp'] },
    { flag: '--fallback <agent...>', help: 'takes over at a usage limit or in an outage', choices: AGENT_NAMES },
    { flag: '--model <model>', help: "the agent's model" },
    { flag: '--prices <input,output>', help: 'dollars per million tokens, for an agent that reports no cost' },
    { flag: '--prompt <text>', help: 'what to do; saved as PROMPT.md' },
    { flag: '--prompt-file <file>', help: 'the same, copied from a file' },
    { flag: '--tasks <file>', help: "a plan in Markdown, JSON or YAML, or Backlog.md's folder; or queue, or github" },
    { flag: '--format <format>', help: 'how to read a Markdown plan (default: as it looks)', choices: PLAN_FORMATS },
    { flag: '--tag <tag>', help: "which of Task Master's lists" },
    { flag: '--lanes <count>', help: 'work on this many tasks at once (default: 1)' },
    { flag: '--check <command...>', help: 'work is accepted only if this exits 0' },
    { flag: '--scope <glob...>', help: 'the only files that it may change' },
    { flag: '--setup <command>', help: 'prepares a new worktree (default: from the lockfile)' },
    { flag: '--schedule <when>', help: '"every 30m", a cron expression, or continuous' },
    { flag: '--role <role>', help: 'the kind of task that it takes', choices: ['grow', 'fix'] },
    { flag: '--max-iterations <count>', help: 'halt after this many ticks, or none (default: 25)' },
    { flag: '--max-cost <dollars>', help: 'halt at this cost; one tick gets at most a quarter of it' },
    { flag: '--max-tokens <count>', help: 'halt at this many tokens' },
    { flag: '--base-branch <branch>', help: 'the branch to start from (default: the one checked out)' },
    { flag: '--sandbox', help: 'confine the agent, setup and the checks to the worktree' },
    { flag: '--pr', help: 'open pull requests, and follow up on their checks, comments and conflicts' },
    { flag: '--in-place', help: 'work in the project folder, and commit nothing' },
    { flag: '--worktree', help: 'work in a worktree (the default for an agent in git)' },
  ],
  examples: [
    'loopctl create fix --agent claude --prompt "make the tests pass" --check "npm test" --scope "src/**" --max-cost 5',
    'loopctl create todo --agent claude --tasks TODO.md --check "npm test" --max-cost 20',
    'loopctl create night --agent claude --fallback opencode --tasks TODO.md --check "npm test"',
    'loopctl create nightly --schedule "0 2 * * *" -- ./nightly.sh',
  ],
  async run(call: CreateCall) {
    const project = projectToStart(call.host, call.flags.project);
    const loop = loopAt(project, call.args[0] as string);
    const { name } = loop;
    const created = await createLoop(loop, draftFrom(call, project), () => promptFrom(call, loop));
    const approval = created.state.approval as Approval;
    const brakes = brakesOf(name, approval);
    const source = approval.config.tasks.find((each) => each.is === 'file');
    const plan = source && previewPlan(project, source);
    const hint = call.flags.tasks === undefined ? plansHint(project) : [];
    const warnings = [
      ...created.warnings,
      ...belowTheProject(call, loop),
      ...(plan?.warnings ?? []),
      ...tooFewTicks(name, plan?.preview?.open ?? 0, approval.config.limits.iterations),
      ...(await surprises(loop, approval, workspaceFolder(loop, created.state))),
    ];
    call.out.result(
      {
        ...stateFields(name, created.state),
        config_file: loop.configFile,
        brakes: brakes.map(([label, text]) => `${label}: ${text}`),
        plan: plan?.preview ?? null,
        warnings,
      },
      () => [
        `Created ${name} in ${relative(call.host.cwd, loop.configFile)}`,
        ...columns(brakes.map(([label, text]) => [styled('dim', `  ${label}`), text])),
        ...(plan?.preview ? previewLines(plan.preview) : hint),
        ...warnings.map((warning) => styled('yellow', `Note: ${warning}`)),
        `Start it: loopctl run ${name}${approval.config.schedule ? '   (or in the background: loopctl daemon --detach)' : ''}`,
      ],
    );
    return EXIT.ok;
  },
};
