// Runs the agent, or the plain command.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { notStarted, runAgent } from '../../agents/run.js';
import { attempt, blind } from '../../core/base/reading.js';
import { NO_SPEND, type Spend } from '../../core/base/spend.js';
import { oneLine } from '../../core/base/text.js';
import { endUnderApproval } from '../../core/loop/agent-holds.js';
import { budgetLeft } from '../../core/loop/allowances.js';
import type { AgentConfig, Command } from '../../core/loop/config.js';
import { agentsOf, type LoopAgent } from '../../core/loop/agents.js';
import { followUpIn } from '../../core/loop/lanes.js';
import { endUnderBudget } from '../../core/tick/cut-off.js';
import { endInChain, hasStandby } from '../../core/tick/hand-over.js';
import { composePrompt } from '../../core/tick/prompt.js';
import { parseReport } from '../../core/tick/report-file.js';
import { signalIn } from '../../core/tick/signals.js';
import { summaryOf } from '../../core/tick/summary.js';
import type { WorkEnd, WorkReport } from '../../core/tick/work.js';
import { checksum } from '../../disk/hash.js';
import { readText } from '../../disk/read.js';
import { removeTree } from '../../disk/remove.js';
import { laneStore, worktreeTop } from '../../loop/loop.js';
import { describeFailure } from '../../process/capture.js';
import { succeeded, type Ending } from '../../process/ending.js';
import { Excerpt } from '../../process/excerpt.js';
import { runTree, type Surroundings } from '../../process/run.js';
import { workFolder } from '../../project/host.js';
import { readLeftFile } from '../../sandbox/paths.js';
import { reportInSandbox } from '../../sandbox/sandbox.js';
import { scopeOfLane } from '../../workspace/inspect.js';
import type { TickContext } from '../context.js';
import type { TickLog } from '../tick-log.js';
import type { PhaseResult } from './phase.js';

export function reportFile({ loop, approval, config }: TickContext): string {
  return config.sandbox ? reportInSandbox(worktreeTop(loop, approval) as string) : join(laneStore(loop), 'report.json');
}

/** What a plain command wrote to LOOPCTL_REPORT. */
export function readReport(tick: TickContext): Spend {
  const text = attempt(() =>
    tick.config.sandbox ? readLeftFile(reportFile(tick)) : readText(reportFile(tick), 2 ** 20),
  );
  if (text.known && text.value !== null) return parseReport(text.value);
  const nothing = blind(text.known ? 'the command wrote no LOOPCTL_REPORT' : text.why);
  return { cost: nothing, tokens: nothing };
}

function endOf(command: Command, ending: Ending, stderr: string): WorkEnd {
  if (succeeded(ending)) return { is: 'finished' };
  // Also when its log could not be written: that is no fault of the task's.
  if (ending.is === 'stopped') return { is: 'interrupted', why: ending.why };
  const why = describeFailure(command, ending, stderr);
  if (ending.is === 'unstarted') return { is: 'failed', why, unstarted: true };
  return { is: ending.is === 'timed_out' || ending.is === 'silent' ? 'timed_out' : 'failed', why };
}

function placeOfCommand(tick: TickContext): Surroundings {
  return tick.inWorkspace({ ...tick.environment.workEnv, LOOPCTL_REPORT: reportFile(tick) });
}

async function runCommand(tick: TickContext, command: Command, prompt: string, log: TickLog): Promise<WorkReport> {
  const { tickTimeoutMs, silenceMs } = tick.config.limits;
  const output = { stdout: new Excerpt(64 * 1024, 256 * 1024), stderr: new Excerpt(0, 2048) };
  const ending = await runTree(placeOfCommand(tick), {
    command,
    stdin: prompt,
    timeoutMs: tickTimeoutMs,
    silenceMs,
    onOutput(stream, chunk) {
      output[stream].add(chunk);
      log.add(stream, chunk);
      const latest = tick.environment.redact(chunk.subarray(-1024).toString()).trimEnd().split('\n').at(-1);
      if (latest) tick.tell({ is: 'output', line: oneLine(latest) });
    },
  });
  const end = endOf(command, ending, tick.environment.redact(output.stderr.text()));
  return {
    end,
    answer: output.stdout.text(),
    spend: ending.is === 'unstarted' ? NO_SPEND : readReport(tick),
    denials: [],
  };
}

async function runBuiltIn(tick: TickContext, agent: AgentConfig, prompt: string, log: TickLog): Promise<WorkReport> {
  const { loop, config } = tick;
  const { host, root } = loop.project;
  const scratch = join(workFolder(host), 'scratch', `${checksum(root)}-${loop.name}-${loop.lane}`);
  const made = attempt(() => {
    removeTree(scratch);
    mkdirSync(scratch, { recursive: true, mode: 0o700 });
  });
  if (!made.known) return notStarted(agent, made.why);
  const checks = config.checks
    .flatMap(({ chain }) => chain)
    .flatMap((checker) => (checker.is === 'run' ? [checker.command] : []));
  const budget = budgetLeft(tick.state, config.limits);
  try {
    const report = await runAgent({
      host,
      agent,
      where: tick.inWorkspace(),
      prompt,
      scratch,
      access: { is: 'edit', root, loop: loop.name, lane: loop.lane, checks },
      timeoutMs: config.limits.tickTimeoutMs,
      silenceMs: config.limits.silenceMs,
      budget,
      hasStandby: hasStandby(tick.state, config, tick.open, Date.now()),
      isConclusive: (answer) => signalIn(answer, prompt, config.doneSignal) !== null,
      redact: tick.environment.redact,
      onOutput: log.add,
      onAction: (line) => tick.say(line),
      onSpend: (soFar) => tick.tell({ is: 'spend', soFar }),
    });
    return { ...report, end: endUnderBudget(report, budget, config.limits) };
  } finally {
    removeTree(scratch);
  }
}

function agentOf({ config, open }: TickContext): AgentConfig {
  return (agentsOf(config).find(({ label }) => label === open.agent) as LoopAgent).config;
}

const MOST_DENIALS = 5;

/** Never runs twice for one tick: after a crash, `recoverFromCrash` has recorded `worked`. */
export async function work(tick: TickContext): Promise<PhaseResult> {
  const { config, assignment, log } = tick;
  if (assignment === null) throw new Error('work would start without the gates');
  const prompt = composePrompt(config, {
    ...assignment,
    scope: scopeOfLane(tick.lane, tick.approval),
    followUp: followUpIn(tick.lane),
  });
  const report = await (config.work.is === 'agent'
    ? runBuiltIn(tick, agentOf(tick), prompt, log)
    : runCommand(tick, config.work.command, prompt, log));
  const { answer, spend } = report;
  const end = endInChain(tick.state, config, tick.open, report.end, Date.now());
  const signal = end.is === 'finished' || end.is === 'failed' ? signalIn(answer, prompt, config.doneSignal) : null;
  const denials = [...new Set(report.denials)].slice(0, MOST_DENIALS).map((denial) => oneLine(denial));
  const summary = summaryOf(tick.environment.redact(answer), config.doneSignal);
  tick.charge(spend);
  const [{ agent }, awake] = [tick.open, tick.timeAwake()];
  await tick.decide((state) => {
    const worked = { end: endUnderApproval(state, config, agent, end), signal, denials, summary };
    return { events: [{ is: 'worked', worked }, awake], result: null };
  });
  return {};
}
