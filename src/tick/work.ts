// The phase from `started` to `worked`: the agent, or the plain command, runs.
import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { budgetLeft } from '../core/allowances.js';
import type { AgentConfig, Command } from '../core/config.js';
import { parseReport } from '../core/report-file.js';
import { attempt, blind } from '../core/reading.js';
import { signalIn } from '../core/signals.js';
import { NO_SPEND, type Spend } from '../core/spend.js';
import { oneLine } from '../core/text.js';
import type { WorkEnd, WorkReport } from '../core/work.js';
import { checksum } from '../disk/hash.js';
import { readText } from '../disk/read.js';
import type { Loop } from '../loop/loop.js';
import { isTracked } from '../loop/observe.js';
import { describeFailure } from '../process/capture.js';
import { succeeded, type Ending } from '../process/ending.js';
import { Excerpt } from '../process/excerpt.js';
import { runTree, type Surroundings } from '../process/run.js';
import { standBy, type Standby } from '../process/standby.js';
import type { Session } from './session.js';
import type { TickLog } from './tick-log.js';

export function reportFile(loop: Loop): string {
  return join(loop.store, 'report.json');
}

/** What a plain command wrote to LOOPCTL_REPORT. */
export function readReport(loop: Loop): Spend {
  const text = attempt(() => readText(reportFile(loop), 2 ** 20));
  if (text.known && text.value !== null) return parseReport(text.value);
  const nothing = blind(text.known ? 'the command wrote no LOOPCTL_REPORT' : text.why);
  return { cost: nothing, tokens: nothing };
}

function endOf(command: Command, ending: Ending, stderr: string): WorkEnd {
  if (succeeded(ending)) return { is: 'finished' };
  // Also when its log could not be written: that is no fault of the task's.
  if (ending.is === 'stopped') return { is: 'interrupted', why: ending.why };
  return {
    is: ending.is === 'timed_out' || ending.is === 'silent' ? 'timed_out' : 'failed',
    why: describeFailure(command, ending, stderr),
  };
}

function placeOfCommand(session: Session): Surroundings {
  return session.inWorkspace({ ...session.setting.workEnv, LOOPCTL_REPORT: reportFile(session.loop) });
}

/** For the tick that is to come, if it is a plain command whose folder loopctl leaves as it is. */
export function standByForWork(session: Session): Standby | null {
  const { approval, config, state, tenure } = session;
  if (config.work.is !== 'command' || isTracked(approval) || state.status.is !== 'running') return null;
  const { cwd, env } = placeOfCommand(session);
  const next = { ...env, LOOPCTL_TICK: String(state.iterations + 1) };
  return standBy({ command: config.work.command, cwd, env: next, marker: tenure.marker });
}

async function runCommand(session: Session, command: Command, prompt: string, log: TickLog): Promise<WorkReport> {
  const { tickTimeoutMs, silenceMs } = session.config.limits;
  const output = { stdout: new Excerpt(64 * 1024, 256 * 1024), stderr: new Excerpt(0, 2048) };
  const ending = await runTree(placeOfCommand(session), {
    ...{ command, stdin: prompt, timeoutMs: tickTimeoutMs, silenceMs, standby: session.standby },
    onOutput(stream, chunk) {
      output[stream].add(chunk);
      log.add(stream, chunk);
      const latest = session.setting.redact(chunk.subarray(-1024).toString()).trimEnd().split('\n').at(-1);
      if (latest) session.tell({ is: 'output', line: oneLine(latest) });
    },
  });
  const end = endOf(command, ending, session.setting.redact(output.stderr.text()));
  return {
    end,
    answer: output.stdout.text(),
    spend: ending.is === 'unstarted' ? NO_SPEND : readReport(session.loop),
    denials: [],
  };
}

async function runBuiltIn(session: Session, agent: AgentConfig, prompt: string, log: TickLog): Promise<WorkReport> {
  const { loop, config } = session;
  const { host, root } = loop.project;
  const { runAgent } = await import('../agents/run.js');
  const scratch = join(host.home, 'scratch', `${checksum(root)}-${loop.name}`);
  const made = attempt(() => {
    rmSync(scratch, { recursive: true, force: true });
    mkdirSync(scratch, { recursive: true, mode: 0o700 });
  });
  if (!made.known) return { end: { is: 'failed', why: made.why }, answer: '', spend: NO_SPEND, denials: [] };
  const checks = config.checks
    .flatMap(({ chain }) => chain)
    .flatMap((checker) => (checker.is === 'run' ? [checker.command] : []));
  try {
    return await runAgent({
      ...{
        host,
        agent,
        where: session.inWorkspace(),
        prompt,
        scratch,
        access: { is: 'edit', root, loop: loop.name, checks },
      },
      ...{
        timeoutMs: config.limits.tickTimeoutMs,
        silenceMs: config.limits.silenceMs,
        budget: budgetLeft(session.state, config.limits),
      },
      redact: session.setting.redact,
      onOutput: log.add,
      onAction: (line) => session.say(line),
      onSpend: (soFar) => session.tell({ is: 'spend', soFar }),
    });
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

const MOST_DENIALS = 5;

/** Only an open tick, which only the journal's `started` makes, gets here. */
export async function doWork(session: Session, prompt: string, log: TickLog): Promise<void> {
  const { work, doneSignal } = session.config;
  const report = await (work.is === 'agent'
    ? runBuiltIn(session, work.agent, prompt, log)
    : runCommand(session, work.command, prompt, log));
  const { end, answer, spend } = report;
  const said = end.is === 'finished' || end.is === 'failed' ? signalIn(answer, prompt, doneSignal) : null;
  const denials = [...new Set(report.denials)].slice(0, MOST_DENIALS).map((denial) => oneLine(denial));
  session.charge(spend);
  session.note({ is: 'worked', worked: { end, signal: said, denials } });
}
