import { insist } from '../core/base/problem.js';
import { blind } from '../core/base/reading.js';
import { oneLine } from '../core/base/text.js';
import { SUPERVISOR_DIED } from '../core/schedule/rounds.js';
import { diedInChecks } from '../core/tick/phase.js';
import { statIfPresent } from '../disk/read.js';
import { changesBetween } from '../git/changes.js';
import { tickLogFile } from '../loop/loop.js';
import { checkChanges, removeLeftBehind } from '../workspace/check-changes.js';
import { personsCheckout } from '../workspace/location.js';
import { park } from '../workspace/park.js';
import type { TickContext } from './context.js';
import { readReport } from './phases/work.js';
import { TickLog } from './tick-log.js';

/** Books what a tick spent before its supervisor died. Its survivors were killed when the tick lock was taken. */
export async function recoverFromCrash(tick: TickContext): Promise<void> {
  const { loop, config, open } = tick;
  const lost = blind('its supervisor died before the spend was known');
  if (open.checking) {
    tick.charge({ cost: lost, tokens: lost });
    tick.note({ is: 'checked', checks: null });
  }
  if (open.worked === null) {
    const reported = config.work.is === 'command' ? readReport(tick) : { cost: lost, tokens: lost };
    tick.charge({
      cost: reported.cost.known ? reported.cost : lost,
      tokens: reported.tokens.known ? reported.tokens : lost,
    });
    // It was awake at least until it last printed.
    const lastHeard = statIfPresent(tickLogFile(loop, open.iteration))?.mtimeMs ?? open.startedAt;
    const awakeMs = Math.min(
      Math.max(0, Math.round(lastHeard - open.startedAt)),
      config.limits.tickTimeoutMs ?? Infinity,
    );
    tick.note({ is: 'awake', ms: awakeMs }, { is: 'interrupted', why: SUPERVISOR_DIED, lost: false });
  }
  await tick.save();
}

/** What a killed check added is not work. It cannot be told from what a person has added since, so it is parked first. */
export async function parkWhatKilledChecksAdded(tick: TickContext): Promise<void> {
  const { loop, config, open } = tick;
  const { worktree, tolerated } = tick.lane;
  const checked = open.inspected?.tree;
  if (!tick.workspace.isOwn || !worktree || !checked || config.checks.length === 0 || !diedInChecks(open)) return;
  const { found, drift } = insist(await tick.inspect(true));
  if (drift !== null) return;
  const tree = found.tree as string;
  let { leftBehind } = await checkChanges(tick, checked, tree);
  if (leftBehind.length === 0) return;
  // A file that a person has put back as it was accepted, or has approved, stays.
  for (const allowed of [worktree.tree, tolerated?.tree ?? []].flat()) {
    const changes = await changesBetween(personsCheckout(loop.project), allowed, tree);
    const added = new Set(changes.flatMap(({ status, path }) => (status === 'A' ? path : [])));
    leftBehind = leftBehind.filter((path) => added.has(path));
  }
  if (leftBehind.length === 0) return;

  const ref = await park(loop, tree, worktree.pin, 'These files were in the worktree after a crash in the checks.');
  const line = `what was added since the killed checks began will not be committed, and is parked at ${ref}: ${oneLine(leftBehind.join(', '), 300)}`;
  tick.say(line);
  // Not the tick's own log, which would stay open if the gates now refuse.
  const log = new TickLog(tickLogFile(loop, open.iteration), tick.environment.redact);
  log.heading(line);
  log.close();
  removeLeftBehind(tick, leftBehind);
}
