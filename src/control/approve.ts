import { readConfigFile } from '../config/hash.js';
import { insist, Problem } from '../core/base/problem.js';
import { attempt, attemptAsync } from '../core/base/reading.js';
import { acceptAll, type ApprovalOffer, type DriftOffer } from '../core/loop/approval.js';
import { DAY } from '../core/base/time.js';
import { judgeClock, type RecentCharges } from '../core/loop/clock.js';
import { redateFleet } from '../fleet/redate.js';
import { eventsBackwards } from '../loop/timeline.js';
import { judgeJournal, refusals } from '../core/loop/gates.js';
import { laneCount, lanesToTry } from '../core/loop/lanes.js';
import type { LoopState } from '../core/loop/state.js';
import { describeStatus } from '../core/loop/transitions.js';
import { checksum } from '../disk/hash.js';
import { statIfPresent } from '../disk/read.js';
import { replaceFile } from '../disk/replace.js';
import { refuseInsideTick } from '../loop/inside.js';
import { approvedCopy, atLane, type Loop, worktreeTop } from '../loop/loop.js';
import { readLoop } from '../loop/read.js';
import { updateLoop } from '../loop/update.js';
import { makeWorktree } from '../tick/with-workspace.js';
import { copyIgnoreRules } from '../workspace/excludes.js';
import { trackedFor, worktreeCheckout } from '../workspace/location.js';
import { holdTree } from '../workspace/park.js';
import { discardDrift, type Discarded } from './discard.js';
import { offerDrift } from './drift-offer.js';
import { notify } from './notify.js';
import { resolveConfig } from './resolve-config.js';
import { scaffoldProject } from './scaffold.js';

export interface ApproveOptions {
  readonly renew?: boolean;
  /** End a halt on drift by discarding what drifted. */
  readonly discard?: boolean;
  /** Refuse unless the loop is halted for this reason. */
  readonly expect?: string;
  /** From `previewApproval`: refuse unless exactly that would be accepted. */
  readonly token?: string;
  readonly reason?: string;
}

export interface Approved {
  readonly state: LoopState;
  readonly accepts: readonly string[];
  readonly warnings: readonly string[];
  /** With `discard`, for each lane that had drifted. */
  readonly discarded?: readonly Discarded[];
}

function recentCharges(loop: Loop): RecentCharges {
  const charges: RecentCharges[number][] = [];
  // What a damaged journal does not give is still in the loop's own totals.
  attempt(() => {
    for (const { at, event } of eventsBackwards(loop)) {
      if (event.is === 'started' && at <= Date.now() - DAY) break;
      if (event.is === 'charged') charges.push({ at, charge: event.charge });
    }
  });
  return charges;
}

async function offerAll(
  loop: Loop,
  state: LoopState,
  options: ApproveOptions,
): Promise<{ offer: ApprovalOffer; bytes: Buffer; accepts: readonly string[]; token: string }> {
  const file = readConfigFile(loop.configFile);
  if (file === null)
    throw new Problem('config', `${loop.configFile} is missing.\nBring it back: loopctl edit ${loop.name}`);
  const config = await resolveConfig(loop, state, file.bytes);
  const drift = options.discard ? null : await offerDrift(loop, state, config.approval);
  const offer = {
    ...config,
    drift,
    charges: judgeClock({ ...state, approval: config.approval }, Date.now()) && recentCharges(loop),
    renew: options.renew === true,
    reason: options.reason?.slice(0, 4000) || 'approved by a person',
  };
  const { accepts } = acceptAll(state, offer, Date.now());
  return {
    offer,
    bytes: file.bytes,
    accepts,
    token: checksum(JSON.stringify([haltOf(state), accepts, file.hash, drift])),
  };
}

/** Tells one halt from another. A halt on `integrity` has no time until it is recorded. */
function haltOf({ status }: LoopState): string | null {
  return status.is === 'halted' ? `${status.reason} ${status.reason === 'integrity' ? '' : status.since}` : null;
}

export interface ApprovalPreview {
  readonly accepts: string[];
  readonly token: string;
  /** As `driftStamp` gives it. */
  readonly drift: string | null;
}

const stampOf = (drift: DriftOffer | null): string | null => drift && checksum(JSON.stringify(drift.lanes));

/** Changes whenever the content that `approve` would accept as drift does. null unless the loop is halted on drift. */
export async function driftStamp(loop: Loop): Promise<string | null> {
  const state = insist(readLoop(loop));
  return state.approval && stampOf(await offerDrift(loop, state, state.approval));
}

/** What `approve` would accept now. */
export async function previewApproval(loop: Loop): Promise<ApprovalPreview> {
  const { offer, accepts, token } = await offerAll(loop, insist(readLoop(loop)), {});
  return { accepts: [...accepts], token, drift: stampOf(offer.drift) };
}

/** Keeps a copy of the approved file, and makes the worktree, so that it can be looked at before the first tick. */
export async function afterApproval(loop: Loop, state: LoopState, bytes: Buffer): Promise<string[]> {
  const copied = attempt(() => replaceFile(approvedCopy(loop), bytes));
  const top = state.approval?.worktree;
  const made = top && statIfPresent(top) === null ? await attemptAsync(async () => makeWorktree(loop)) : null;
  const halting =
    state.status.is === 'running'
      ? refusals(judgeJournal(state, Date.now())).find(({ effect }) => effect === 'halt')
      : undefined;
  const beyond = lanesToTry(state).filter((lane) => lane > laneCount(state));
  return [
    ...beyond.map((lane) => `lane ${lane} still has a task, and goes on until that has ended`),
    ...(copied.known ? [] : [copied.why]),
    ...(made && !made.known ? [`its worktree could not be made: ${made.why}`] : []),
    ...(halting
      ? [
          `it will halt on ${halting.name}: ${halting.reason}. To renew every limit: loopctl approve ${loop.name} --renew`,
        ]
      : []),
    ...(await notify(loop, state)),
  ];
}

export async function approve(loop: Loop, options: ApproveOptions): Promise<Approved> {
  refuseInsideTick(loop.project, 'approve');
  const seen = insist(readLoop(loop));
  const refuse = (why: string): Problem =>
    new Problem('refused', `${why}. Nothing was approved.\nLook: loopctl status ${loop.name}`);
  for (const expected of [options.expect, options.discard ? 'drift' : undefined]) {
    if (expected !== undefined && (seen.status.is !== 'halted' || seen.status.reason !== expected))
      throw refuse(`${loop.name} is not halted on ${expected}, but ${describeStatus(seen.status)}`);
  }
  const shown =
    options.discard && options.token === undefined ? null : await offerAll(loop, seen, { ...options, discard: false });
  if (options.token !== undefined && options.token !== shown?.token)
    throw refuse(`what there is to approve for ${loop.name} has changed since it was shown`);
  // In place, loop.yaml may be among what is put back.
  const discarded = options.discard ? await discardDrift(loop) : undefined;
  const { offer, bytes } = shown && !discarded ? shown : await offerAll(loop, seen, options);

  scaffoldProject(loop.project);
  for (const { tolerated } of offer.drift?.lanes ?? [])
    if (tolerated?.tree && loop.project.repository) await holdTree(loop, tolerated.tree);
  const { state, result: accepts } = await updateLoop(loop, (current, now) => {
    // A halt that nobody has seen is not approved.
    if (haltOf(current) !== null && haltOf(current) !== haltOf(seen)) return { events: [], result: null };
    const { events, accepts: lines } = acceptAll(
      current,
      haltOf(current) === null ? { ...offer, drift: null } : offer,
      now,
    );
    return { events, result: lines };
  });
  if (accepts === null) throw refuse(`${loop.name} has just ${describeStatus(state.status)}`);

  // The person's own ignore rules count from here on.
  const unread = new Set<string>();
  for (const { number, open } of offer.approval.worktree === null ? [] : state.lanes) {
    const lane = atLane(loop, number);
    if (open !== null || worktreeCheckout(lane, worktreeTop(lane, offer.approval) as string) === null) continue;
    const copied = await attemptAsync(() => copyIgnoreRules(trackedFor(lane, offer.approval)));
    if (!copied.known) unread.add(`your ignore rules could not be read, so the earlier ones stay: ${copied.why}`);
  }
  const redated = await redateFleet(loop.project);
  const warnings = [...unread, ...(await afterApproval(loop, state, bytes))];
  if (!redated.known) warnings.push(`the dates of the fleet's spend could not be looked at: ${redated.why}`);
  const ofFleet =
    redated.known && redated.value
      ? ["the clock as it is now. The fleet's spend that is dated later counts from now"]
      : [];
  return { state, accepts: [...accepts, ...ofFleet], discarded, warnings };
}
