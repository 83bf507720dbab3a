import { showAmount } from '../../core/loop/allowances.js';
import { EXIT, insist, Problem } from '../../core/base/problem.js';
import { attemptAsync } from '../../core/base/reading.js';
import type { LoopState } from '../../core/loop/state.js';
import { plural } from '../../core/base/text.js';
import type { Instant } from '../../core/base/time.js';
import { parseUntil } from '../../core/schedule/until.js';
import { announceAside } from '../../control/notify.js';
import type { Loop } from '../../loop/loop.js';
import { readLoop } from '../../loop/read.js';
import { keepAwake } from '../../schedulers/awake.js';
import { createGuardian } from '../../process/guardian.js';
import { hasListeners } from '../../tick/announce.js';
import { drive, type DriveEnd } from '../../tick/drive.js';
import { describeSpent, spentView } from '../../views/spent.js';
import { loopStatus, type LimitView, type LoopStatus } from '../../views/status.js';
import { reviewPointer, stateFields, stoppedLines } from '../loop-lines.js';
import { namedLoop } from '../named-loop.js';
import { styled, type Text } from '../output.js';
import { runReporter, type RunReporter } from '../run-reporter.js';
import { listenForStop } from '../signals.js';
import { alertNotes } from '../status-lines.js';
import { LOOP_ARGUMENT, type Call, type CommandSpec } from '../spec.js';
import { tryChecks } from '../../tick/with-workspace.js';

function untilFrom(text: string | undefined): Instant | null {
  if (text === undefined) return null;
  const until = parseUntil(text, Date.now());
  if (!until.known) throw new Problem('usage', `--until: ${until.why}`);
  return until.value;
}

function whatIsLeft(name: string, limits: readonly LimitView[]): string {
  const left = limits.map(
    ({ name: limit, used, limit: most }) =>
      `${limit} ${showAmount(limit, Math.max(0, most - used))} of ${showAmount(limit, most)}`,
  );
  return left.length > 0 ? `${name} has left: ${left.join(', ')}` : `${name} has no limits.`;
}

/** A night's budget is not spent on work that nothing could accept. Whatever else is wrong, the gates will say. */
async function refuseUnrunnableChecks(
  loop: Loop,
  state: LoopState,
  status: LoopStatus,
  signal: AbortSignal,
  reporter: RunReporter,
): Promise<void> {
  const config = state.approval?.config;
  if (state.status.is !== 'running' || !config || (config.checks.length === 0 && config.work.is !== 'agent')) return;
  if (status.status === null) return;
  // These holds are as the last tick found them, and may have been mended since.
  if (status.waiting?.needs_person && !['workspace', 'tasks', 'fleet'].includes(status.waiting.gate)) return;
  const tried = await attemptAsync(() => tryChecks(loop, { signal, onProgress: reporter.onProgress }));
  if (!tried.known) {
    await announceAside(loop);
    throw new Problem('refused', `no tick was started, since the workspace of ${loop.name} is not ready: ${tried.why}`);
  }
  if (!tried.value?.length) return;
  const lines = tried.value.map(({ name, reason }) => `\n  ${name}: ${reason}`).join('');
  throw new Problem(
    'refused',
    `no tick was started, since ${loop.name} needs something that cannot even run:${lines}\nLook: loopctl doctor ${loop.name}`,
  );
}

function closingLines(name: string, end: DriveEnd): Text[] {
  if (end.is === 'status')
    return [
      ...stoppedLines(name, end.state),
      ...(end.state.status.is === 'done' ? [] : reviewPointer(name, end.state)),
    ];
  if (end.is !== 'exhausted')
    return [
      `Stopped ${end.is === 'until' ? 'at --until' : 'as asked'}.`,
      `Go on:  loopctl run ${name}`,
      ...reviewPointer(name, end.state),
    ];
  const verdict: Text[] =
    end.blocked > 0
      ? [
          [
            `${name} has no task left that it can do: `,
            styled('yellow', `${plural(end.blocked, 'task')} blocked`),
            ', waiting for you',
          ],
          'Why:    loopctl task list',
        ]
      : [[`${name} has `, styled('green', 'finished'), ' its tasks.']];
  const aside =
    end.setAside > 0 ? [[styled('yellow', `${end.setAside} set aside`), ', and not done. See: loopctl task list']] : [];
  return [...verdict, ...aside, ...reviewPointer(name, end.state)];
}

/** Nothing tries an alert again once `run` has ended. */
async function undeliveredLines(loop: Loop): Promise<Text[]> {
  const status = hasListeners(loop.project) ? await loopStatus(loop) : null;
  const notes = status?.status ? alertNotes(status) : [];
  return notes.length === 0 ? [] : [...notes.map((note) => styled('yellow', note)), 'Retry:  loopctl alert test'];
}

export const command: CommandSpec = {
  args: [LOOP_ARGUMENT],
  options: [{ flag: '--until <time>', help: 'start no tick after this: 07:00, 8h or an ISO time' }],
  examples: ['loopctl run docs', 'loopctl run docs --until 07:00'],
  async run(call: Call<{ until?: string }>) {
    const { host, out, flags } = call;
    const until = untilFrom(flags.until);
    const loop = namedLoop(call);
    const state = insist(readLoop(loop));
    const reporter = runReporter(out, loop.name, state);
    const stop = listenForStop(() =>
      reporter.event('stopping', {}, 'Stopping once this tick has finished. Press Ctrl-C again to interrupt it.'),
    );
    const awake = await keepAwake(host);
    try {
      const status = await loopStatus(loop);
      if (state.approval && status.status !== null)
        reporter.event(
          'limits',
          { limits: status.limits, kept_awake: awake.known },
          whatIsLeft(loop.name, status.limits),
        );
      if (!awake.known && out.terminal && !out.json)
        reporter.event('note', {}, styled('dim', `The machine is not kept awake: ${awake.why}`));
      await refuseUnrunnableChecks(loop, state, status, stop.interrupt, reporter);
      const end = await drive(loop, state, {
        guardian: createGuardian(host),
        until,
        ...stop,
        onProgress: reporter.onProgress,
        onResult: reporter.onResult,
      });
      reporter.close();

      const finished = end.is === 'exhausted' ? end.blocked === 0 : end.state.status.is === 'done';
      const spent = spentView(end.state.spent);
      const total =
        end.state.spent.cost.counted + end.state.spent.tokens.counted > 0
          ? [`Spent in all: ${describeSpent(spent)}`]
          : [];
      reporter.event(
        'ended',
        {
          ...stateFields(loop.name, end.state),
          why: end.is,
          finished,
          spent,
          ...(end.is === 'exhausted' && { set_aside: end.setAside }),
        },
        ...total,
        ...closingLines(loop.name, end),
        ...(await undeliveredLines(loop)),
      );
      return finished ? EXIT.ok : EXIT.refused;
    } finally {
      reporter.close();
      if (awake.known) awake.value.release();
    }
  },
};
