// What follows accepted work: its pull request, and `then`.
import { attemptAsync } from '../../core/base/reading.js';
import { followUpIn } from '../../core/loop/lanes.js';
import { stopIfClaimLost } from '../claim.js';
import type { TickContext } from '../context.js';
import { followUpPullRequest, openPullRequest, owesPullRequest } from '../pull-request.js';
import { runThen } from '../then.js';
import type { PhaseResult } from './phase.js';

export async function deliver(tick: TickContext): Promise<PhaseResult> {
  const { config, tickLock } = tick;
  let pullRequest: string | null = null;
  if (owesPullRequest(tick)) {
    await tick.save();
    const obstacle = await stopIfClaimLost(tick);
    if (obstacle !== null) return obstacle;
    const followUp = followUpIn(tick.lane);
    const sent = await attemptAsync(async () =>
      followUp ? followUpPullRequest(tick, followUp) : { pullRequest: await openPullRequest(tick), failure: null },
    );
    if (!sent.known)
      return {
        wait: { blind: 'deliver', why: `could not ${followUp ? 'update' : 'open'} its pull request: ${sent.why}` },
      };
    if (sent.value.failure !== null) return { events: [{ is: 'delivered', ...sent.value }] };
    ({ pullRequest } = sent.value);
  }
  const failure = config.afterAccept === null ? null : await runThen(tick, config.afterAccept, tick.log);
  // Like a crash, an interruption leaves `then` to be run again.
  if (failure !== null && tickLock.signal.aborted) return { wait: { why: failure.why, refused: true } };
  if (failure?.stopped) return { wait: { blind: 'deliver', why: failure.why } };
  return { events: [{ is: 'delivered', pullRequest, failure: failure && failure.why }] };
}
