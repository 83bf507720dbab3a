import { readConfigFile } from '../config/hash.js';
import type { FleetConfig } from '../core/loop/config.js';
import { fleetChanges } from '../core/fleet/fleet-changes.js';
import { observeQueue, reservedBy, reservingSlots, unlessInBudget, waitersBefore } from '../core/fleet/fleet-gate.js';
import {
  absentCaps,
  capacity,
  namedCaps,
  planSlots,
  type Mode,
  type Observed,
  type Plan,
} from '../core/fleet/policy.js';
import { attempt, attemptAsync, known, type Reading } from '../core/base/reading.js';
import { underFleetCaps } from '../core/fleet/shared-caps.js';
import type { Accuracy, Meter } from '../core/base/spend.js';
import type { Role } from '../core/tasks/tasks.js';
import { DAY, iso } from '../core/base/time.js';
import { windowTotal } from '../core/base/window.js';
import { withFleet, type Connection } from '../fleet/connection.js';
import { surroundingsOf } from '../fleet/refresh.js';
import { readyWaiters, takeCount } from '../fleet/observations.js';
import type { Guardian } from '../process/guardian.js';
import { fleetFile, readFleetApproval, type FleetApproval } from '../project/fleet-approval.js';
import { describeFreeze } from '../project/freeze.js';
import type { Project } from '../project/project.js';
import { accuracySince } from './daily-accuracy.js';
import { presentFreeze } from './fleet-status.js';
import { previewQueue } from './tasks.js';
import { parseFleetFile } from '../config/fleet-file.js';

export interface ObservedView {
  readonly sev1: number | null;
  readonly sev2: number | null;
  readonly open_prs: number | null;
  readonly growth_available: number | null;
  readonly fix_available: number | null;
  readonly fresh: boolean | null;
}

/** What the policy says of one situation. */
export interface PolicyView {
  readonly mode: Mode;
  readonly slots: Readonly<Record<Role, number>>;
  readonly available_slots: number;
  readonly reason: string;
  readonly observed: ObservedView;
  readonly caps: Readonly<Record<string, number | 'none' | null>>;
  /** The caps that are absent, and so not measured. */
  readonly unmeasured: readonly string[];
}

export interface DailyView {
  readonly spent: number;
  readonly reserved: number;
  /** Of `spent`; null without a cap, where nothing shows it. */
  readonly accuracy: Accuracy | null;
  /** Set if it is called approximate only because a journal could not be read. */
  readonly accuracy_reason?: string;
}

/** `fleet plan --json`. Where the fleet cannot be read, the mode is `blind` and the rest is null. */
export interface PlanView extends Omit<PolicyView, 'caps' | 'unmeasured'> {
  readonly caps: PolicyView['caps'] | null;
  readonly unmeasured: PolicyView['unmeasured'] | null;
  /** How many more ticks could start now: less those that run, and none while `held` says why. */
  readonly free_slots: number;
  readonly held: string | null;
  readonly running:
    readonly { readonly loop: string; readonly role: Role | null; readonly task: string | null }[] | null;
  /** Longest first. */
  readonly waiting: readonly { readonly loop: string; readonly since: string }[] | null;
  readonly daily: Readonly<Record<'cost_usd' | 'tokens', DailyView>> | null;
}

function observedView({ sev1, sev2, openPrs, growthAvailable, fixAvailable, fresh }: Observed): ObservedView {
  return { sev1, sev2, open_prs: openPrs, growth_available: growthAvailable, fix_available: fixAvailable, fresh };
}

export function policyView(config: FleetConfig, observed: Observed): PolicyView {
  const { mode, slots, available, reason }: Plan = planSlots(config, observed);
  const caps = { caps: namedCaps(config.caps), unmeasured: absentCaps(config.caps) };
  return { mode, slots, available_slots: available, reason, observed: observedView(observed), ...caps };
}

/** Why fleet.yaml holds every loop, or null if it means what was approved. Throws if it does not parse. */
export function whyUnapproved(project: Project, approval: FleetApproval): string | null {
  const path = fleetFile(project);
  const file = readConfigFile(path);
  if ((file && file.hash) === approval.fileHash) return null;
  const cure = 'To put that in force: loopctl fleet approve';
  if (file === null) return `fleet.yaml was deleted. ${cure}`;
  const changes = fleetChanges(approval.config, parseFleetFile(file.bytes, path));
  return changes.length === 0 ? null : `fleet.yaml is not the approved one (${changes.join('; ')}). ${cure}`;
}

/** What would run now, and why. Changes nothing. */
export async function fleetPlan(project: Project, guardian: Guardian): Promise<PlanView> {
  const tried = await attemptAsync(() => withFleet(project, (connection) => lookAtFleet(connection, guardian)));
  const plan = tried.known ? tried.value : tried;
  if (plan.known) return plan.value;
  const unseen = { sev1: null, sev2: null, open_prs: null, growth_available: null, fix_available: null, fresh: null };
  return {
    mode: 'blind',
    slots: { grow: 0, fix: 0 },
    available_slots: 0,
    reason: plan.why,
    observed: unseen,
    caps: null,
    unmeasured: null,
    free_slots: 0,
    held: null,
    running: null,
    waiting: null,
    daily: null,
  };
}

async function lookAtFleet(real: Connection, guardian: Guardian): Promise<Reading<PlanView>> {
  const { project } = real;
  const approval = readFleetApproval(project);
  if (!approval.known) return approval;
  const unapproved = attempt(() => whyUnapproved(project, approval.value));
  const preview = await previewQueue(real, 'everything', guardian);
  if (!preview.known) return preview;
  const { connection, unread } = preview.value;
  const count = await takeCount(connection, surroundingsOf(connection, guardian));
  if (!count.known) return count;
  const keen = await readyWaiters(connection, '');
  if (!keen.known) return keen;
  const view = await connection.store.read();
  if (!view.known) return view;

  const { fleet, now } = view.value;
  const config = underFleetCaps(real.config, fleet);
  const slots = reservingSlots(fleet, now, count.value.deadSlots);
  const running = slots.filter(({ key }) => !count.value.deadSlots.has(key));
  const counted = count.value.openPrs;
  const openPrs = counted?.known ? counted.value : null;
  const policy = policyView(config, { ...observeQueue(fleet, running, Infinity), openPrs, fresh: unread.length === 0 });
  const causes = counted?.known === false ? [counted.why] : unread.map(({ why }) => why);
  const freeze = await presentFreeze(project);
  const held =
    (freeze.known ? freeze.value && describeFreeze(freeze.value) : `the kill switch cannot be read: ${freeze.why}`) ??
    (unapproved.known ? unapproved.value : unapproved.why) ??
    unlessInBudget(fleet, now, config.caps, { cost: 0, tokens: 0 }, slots)?.reason ??
    null;
  // With no cap, the slots are the tasks, and those of ticks without a role are not among them.
  const filling = capacity(config.caps, openPrs) === null ? running.filter(({ role }) => role !== null) : running;
  const daily = async (meter: Meter, cap: unknown): Promise<DailyView> => {
    const accuracy = typeof cap === 'number' ? await accuracySince(project, meter, Date.now() - DAY) : known(null);
    return {
      spent: windowTotal(fleet.head.spent[meter], now, DAY),
      reserved: reservedBy(slots, meter),
      ...(accuracy.known ? { accuracy: accuracy.value } : { accuracy: 'approximate', accuracy_reason: accuracy.why }),
    };
  };
  return known({
    ...policy,
    reason: causes.length > 0 ? `${policy.reason}: ${causes.join('; ')}` : policy.reason,
    free_slots: held === null ? Math.max(0, policy.available_slots - filling.length) : 0,
    held,
    running: running.map(({ owner, role, task }) => ({ loop: owner, role, task: task && task.id })),
    waiting: waitersBefore(fleet, '').flatMap(({ owner, since }) =>
      keen.value.has(owner) ? [{ loop: owner, since: iso(since) }] : [],
    ),
    daily: {
      cost_usd: await daily('cost', config.caps.maxDailyCost),
      tokens: await daily('tokens', config.caps.maxDailyTokens),
    },
  });
}
