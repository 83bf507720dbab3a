// started → worked → checked → committed → settled. Every step after `worked` can be done over, so a tick that was
// killed, or that had to wait, carries on from the first phase that the journal lacks.
import { checksVerdict } from '../core/chain.js';
import { blocking, isAccepted, judgeTick } from '../core/judgement.js';
import { attemptAsync, messageOf } from '../core/reading.js';
import { tickLogFile } from '../loop/loop.js';
import { checkedOutVerdict, isTracked } from '../loop/observe.js';
import { monotonicMs } from '../process/clock.js';
import type { Look } from '../workspace/look.js';
import { needsGates } from './recover.js';
import type { Session } from './session.js';
import { settle, wait, type Obstacle } from './settle.js';
import { runThen } from './then.js';
import { TickLog } from './tick-log.js';
import { doWork } from './work.js';

interface Run {
  readonly session: Session;
  readonly log: TickLog;
  /** The last look at the workspace, for as long as nothing has run there since. */
  look: Look | null;
  /** Whether the task has gone to someone else. */
  lost: boolean;
}

/** `prompt` is null for a tick whose agent has run already. */
export async function carryOn(session: Session, prompt: string | null): Promise<void> {
  const log = new TickLog(tickLogFile(session.loop, session.open.iteration), session.setting.redact);
  const run: Run = { session, log, look: null, lost: false };
  let clockMs = monotonicMs();
  const noteTimeAwake = (): void => {
    session.note({ is: 'awake', ms: monotonicMs() - clockMs });
    clockMs = monotonicMs();
  };
  let obstacle: Obstacle | null;
  try {
    if (prompt !== null) {
      await doWork(session, prompt, log);
      noteTimeAwake();
      if (isTracked(session.approval)) await session.save();
    }
    obstacle =
      (await inspectPhase(run)) ?? (await checkPhase(run)) ?? (await commitPhase(run)) ?? (await deliverPhase(run));
  } finally {
    log.close();
  }
  noteTimeAwake();
  obstacle ??= (await noticeLoss(run)) ?? (await settle(session, run));
  if (obstacle !== null) await wait(session, obstacle);
}

function interrupt(session: Session, why: string): null {
  const { worked } = session.open;
  session.note({ is: 'worked', worked: { signal: null, denials: [], ...worked, end: { is: 'interrupted', why } } });
  return null;
}

async function inspectPhase(run: Run): Promise<Obstacle | null> {
  const { session } = run;
  const { open } = session;
  if (open.committed !== null || (open.inspected !== null && !needsGates(open))) return null;
  if (!isTracked(session.approval)) {
    session.note({
      is: 'inspected',
      inspected: { tree: null, progressed: null, signal: open.worked?.signal ?? null, drift: null },
    });
    return null;
  }
  const look = await (await import('./inspect.js')).inspect(session);
  if (!look.known) return { blind: 'drift', why: look.why };
  run.look = look.value;
  return null;
}

async function checkPhase(run: Run): Promise<Obstacle | null> {
  const { session, log } = run;
  const { open, config, tenure } = session;
  if (!needsGates(open) || (open.checks !== null && checksVerdict(open.checks) !== 'unknown')) return null;
  if (!isTracked(session.approval)) {
    session.note({ is: 'checked', checks: [] });
    return null;
  }
  if (config.checks.length > 0) run.look = null;
  const onAction = (line: string): void => {
    session.say(line);
    log.heading(line);
  };
  const { examine } = await import('./check.js');
  const { results, events } = await examine(session, {
    tree: open.inspected?.tree ?? null,
    remember: true,
    onOutput: log.add,
    onAction,
  });
  if (tenure.signal.aborted) return interrupt(session, messageOf(tenure.signal.reason));
  session.note(...events, { is: 'checked', checks: results });

  const { outcome, reason } = judgeTick(session.open);
  if (outcome !== 'unchecked') return null;
  const halts = blocking(results, 'unknown').some(
    ({ name }) => config.checks.find((check) => check.name === name)?.whenUnknown === 'halt',
  );
  return { why: reason, halts };
}

/** The fencing check: a claim that lapsed may be another loop's by now. */
async function confirmClaim(run: Run): Promise<Obstacle | null> {
  const { session } = run;
  const { claim } = session.open;
  if (claim === null) return null;
  const holds = await (await session.desk()).stillHolds(claim);
  if (!holds.known) return { blind: 'fleet', why: holds.why };
  run.lost = !holds.value;
  return run.lost ? interrupt(session, `the task ${claim.id} is no longer this loop's`) : null;
}

/** A tick may have been interrupted because its task was taken. Its work is then parked now, not when another task comes. */
async function noticeLoss(run: Run): Promise<null> {
  const { claim, worked, committed } = run.session.open;
  if (run.lost || claim === null || committed !== null || worked?.end.is !== 'interrupted') return null;
  const holds = await (await run.session.desk()).stillHolds(claim);
  run.lost = holds.known && !holds.value;
  return null;
}

async function commitPhase(run: Run): Promise<Obstacle | null> {
  const { session } = run;
  const { loop, approval, open } = session;
  if (open.committed !== null || !isAccepted(judgeTick(open).outcome)) return null;
  const doubt = await confirmClaim(run);
  if (doubt !== null || run.lost) return doubt;
  if (approval.worktree === null) {
    session.note({ is: 'committed', commit: null });
    return null;
  }

  // The checks ran the agent's code, and a person has had time to check the branch out.
  const look = run.look
    ? { known: true as const, value: run.look }
    : await (await import('../workspace/look.js')).lookAtWorkspace(loop, session.state, approval);
  if (!look.known) return { blind: 'drift', why: look.why };
  run.look = look.value;
  const { drift, branches } = look.value;
  if (drift !== null && open.inspected) {
    session.note({ is: 'inspected', inspected: { ...open.inspected, drift } }, { is: 'checked', checks: open.checks });
    return null;
  }
  const checkedOut = checkedOutVerdict(loop, branches?.checkedOutAt ?? null);
  if (checkedOut.verdict !== 'pass' && open.inspected?.tree !== session.state.worktree?.tree)
    return { why: checkedOut.reason, refused: true };
  const { commit } = await import('./commit.js');
  const committed = await attemptAsync(() => commit(session));
  return committed.known ? null : { blind: 'workspace', why: committed.why };
}

async function deliverPhase(run: Run): Promise<Obstacle | null> {
  const { session, log } = run;
  const { open, config, tenure } = session;
  if (open.committed === null || !needsGates(open)) return null;
  let pullRequest: string | null = null;
  if (config.deliver === 'pr') {
    const { openPullRequest, owesPullRequest } = await import('./commit.js');
    if (owesPullRequest(session)) {
      await session.save();
      const doubt = await confirmClaim(run);
      if (doubt !== null || run.lost) return doubt;
      const opened = await attemptAsync(() => openPullRequest(session));
      if (!opened.known) return { blind: 'deliver', why: `could not open its pull request: ${opened.why}` };
      pullRequest = opened.value;
    }
  }
  if (config.afterAccept !== null) run.look = null;
  const failure = config.afterAccept === null ? null : await runThen(session, config.afterAccept, log);
  // Like a crash, an interruption leaves `then` to be run again.
  if (failure !== null && tenure.signal.aborted) return { why: failure.why, refused: true };
  if (failure?.stopped) return { blind: 'deliver', why: failure.why };
  session.note({ is: 'delivered', pullRequest, failure: failure && failure.why });
  return null;
}
