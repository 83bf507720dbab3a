import type { Instant } from '../../core/base/time.js';
import { allAgentsHeld } from '../../core/loop/agent-holds.js';
import { mayBeOwed } from '../../core/schedule/rounds.js';
import { isAccepted } from '../../core/tick/judgement.js';
import { createGuardian } from '../../process/guardian.js';
import { tick, type Progress, type TickResult } from '../../tick/tick.js';
import { stoppedLines } from '../loop-lines.js';
import { namedLoop } from '../named-loop.js';
import { styled } from '../output.js';
import { listenForStop } from '../signals.js';
import { LOOP_ARGUMENT, type Call, type CommandSpec } from '../spec.js';
import { tickData, tickExitCode, tickLines } from '../tick-result.js';

/**
 * A round goes on for as long as its ticks run to an end or another agent takes over, and the loop is still running.
 * One that was left over from an earlier firing is followed by this firing's own.
 */
function roundGoesOn({ outcome, state }: TickResult, firedAt: Instant): boolean {
  const ended =
    outcome === 'limited'
      ? allAgentsHeld(state, Date.now()) === null
      : outcome !== 'not_due' && (isAccepted(outcome) || ['rejected', 'failed', 'timed_out'].includes(outcome));
  const { status, rounds } = state;
  return ended && status.is === 'running' && rounds !== null && (rounds.open !== null || mayBeOwed(rounds, firedAt));
}

export const command: CommandSpec = {
  args: [LOOP_ARGUMENT],
  options: [{ flag: '--if-due', help: 'run the round that the schedule owes, if any' }],
  examples: ['loopctl tick docs', 'loopctl tick docs --if-due'],
  async run(call: Call<{ ifDue?: boolean }>) {
    const { host, out, flags } = call;
    const loop = namedLoop(call);
    const options = {
      guardian: createGuardian(host),
      driver: host.env.LOOPCTL_DRIVER === 'schedule' ? ('schedule' as const) : ('tick' as const),
      ifDue: flags.ifDue,
      signal: listenForStop().interrupt,
      onProgress: (progress: Progress) =>
        out.terminal && 'line' in progress ? out.say(styled('dim', `  ${progress.line}`)) : undefined,
    };
    const firedAt = Date.now();
    let result = await tick(loop, options);
    while (flags.ifDue && roundGoesOn(result, firedAt)) {
      const next = await tick(loop, options);
      // A round that ends for want of tasks has not failed.
      if (next.iteration === null && (next.exhausted || next.busy || next.outcome === 'not_due')) break;
      out.say(...tickLines(loop.name, result, { withOutput: true }));
      result = next;
    }
    const last = result;
    out.result(tickData(loop.name, last), () => [
      ...tickLines(loop.name, last, { withOutput: true }),
      ...stoppedLines(loop.name, last.state),
    ]);
    return tickExitCode(last);
  },
};
