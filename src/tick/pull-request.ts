// The pull request of a tick whose work was accepted.
import { insist } from '../core/base/problem.js';
import { oneLine } from '../core/base/text.js';
import { followUpIn } from '../core/loop/lanes.js';
import type { Branch, FollowingUp } from '../core/loop/state.js';
import type { Claim } from '../core/tick/work.js';
import { checksum } from '../disk/hash.js';
import { git } from '../git/git.js';
import { addToPullRequest, deliverPullRequest } from '../github/pull-request.js';
import { atLane } from '../loop/loop.js';
import { branchOf, personsCheckout } from '../workspace/location.js';
import { park } from '../workspace/park.js';
import type { TickContext } from './context.js';

/** A task has one pull request, when it is finished. A loop without tasks has one, which each commit updates. */
export function owesPullRequest({ config, open, branch, lane }: TickContext): boolean {
  if (followUpIn(lane)) return open.inspected?.signal?.is === 'done';
  if (config.deliver !== 'pr' || branch === null || branch.pin === branch.base) return false;
  return open.claim ? open.inspected?.signal?.is === 'done' : Boolean(open.committed?.commit);
}

/** What the commits say of their ticks, as a block of code in which nothing links or closes an issue. */
async function describeTicks(
  { loop }: TickContext,
  from: string,
  to: string,
): Promise<{ warning: string; ticks: string }> {
  const args = ['log', '--reverse', '--first-parent', '--no-show-signature', '--format=%b', `${from}..${to}`];
  const log = await git(personsCheckout(loop.project), args);
  const ticks = log
    .replace(/^Loopctl-.*\n?/gm, '')
    .replace(/\n{3,}/g, '\n\n')
    .trim();
  const warning = /^Loopctl-Outcome: degraded$/m.test(log)
    ? '**This work is degraded: part of it was let through unchecked.**\n\n'
    : '';
  return { warning, ticks: ticks.slice(-30_000).replace(/^/gm, '    ') };
}

/** Adds the work to the task's open pull request. Gives what is to be recorded as delivered. */
export async function followUpPullRequest(
  tick: TickContext,
  { branch, head }: FollowingUp,
): Promise<{ pullRequest: string | null; failure: string | null }> {
  const { pin, tree } = tick.branch as Branch;
  const claim = tick.open.claim as Claim;
  const url = claim.pullRequest as string;
  if (pin === head) return { pullRequest: url, failure: null };
  const { warning, ticks } = await describeTicks(tick, head, pin);
  tick.say(`pushing to ${url}`);
  const body = `${warning}A follow-up:\n\n${ticks}\n`;
  const request = { commit: pin, from: head, branch, body, tickId: tick.open.id };
  const added = insist(await addToPullRequest(tick.inProject(), url, request));
  if (added === 'overtaken')
    return { pullRequest: null, failure: `someone pushed to ${branch} meanwhile; the next tick builds on that` };
  if (added === 'added') return { pullRequest: url, failure: null };
  const why = `${url} was merged or closed without this work`;
  const ref = await park(tick.loop, tree, head, `${why}.`);
  await tick.noteParked(claim.id, ref);
  return { pullRequest: null, failure: `${why}, which is parked at ${ref}` };
}

/** Gives its URL. The tick's id is the key, so that a crash never opens a second. */
export async function openPullRequest(tick: TickContext): Promise<string> {
  const { loop, approval, open } = tick;
  const { pin, base } = tick.branch as Branch;
  const { claim } = open;
  const slug =
    claim &&
    claim.id
      .toLowerCase()
      .replace(/[^a-z0-9]+/g, '-')
      .slice(0, 48)
      .replace(/^-|-$/g, '');
  // Next week's task may have this week's id, and a task that is taken up again starts over.
  const branch = claim
    ? `${branchOf(atLane(loop, 1))}-${slug}-${checksum(`${claim.id} ${claim.fence} ${base}`).slice(0, 4)}`
    : branchOf(loop);
  const { warning, ticks } = await describeTicks(tick, base, pin);
  const closes = claim?.issue ? `Closes #${claim.issue}\n\n` : '';
  const body = `${warning}${closes}Opened by the loop \`${loop.name}\`, which never merges.\n\n${ticks}\n`;
  const title = oneLine(claim ? claim.title : `Work of the loop ${loop.name}`, 200);

  tick.say(`opening a pull request from ${branch}`);
  const request = {
    commit: pin,
    branch,
    baseBranch: approval.baseBranch as string,
    title: tick.environment.redact(title),
    body,
    tickId: open.id,
  };
  return insist(await deliverPullRequest(tick.inProject(), request));
}
