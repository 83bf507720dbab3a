// What one loop did in a span of time, from its events.
import { countResult, type CheckCounts } from '../checks/check-rates.js';
import type { LoopEvent } from '../loop/events.js';
import { addCharge, NO_TALLIES, type Tallies } from '../base/spend.js';
import { countAgentTick, type AgentCounts } from './agent-counts.js';
import { changeOf, heldSpansOf, TICKING, type Change, type HeldSpan, type HeldState } from './held-time.js';
import type { IncidentKind, TickSummary } from '../loop/state.js';
import type { Instant } from '../base/time.js';
import type { Outcome } from '../tick/work.js';

export interface Activity {
  readonly outcomes: Partial<Record<Outcome, number>>;
  /** How many ticks nobody checked. */
  readonly unchecked: number;
  /** How many of the `ok` ticks ended with a question. */
  readonly asked: number;
  /** How many of the `rejected` ticks had passed alone, and did not fit what another lane landed. */
  readonly returned: number;
  /** The ticks that made a commit or a pull request, ended a task, or were degraded, unless that was sent back. Oldest first. */
  readonly notable: readonly TickSummary[];
  readonly spent: Tallies;
  readonly checks: ReadonlyMap<string, CheckCounts>;
  readonly agents: ReadonlyMap<string, AgentCounts>;
  readonly held: readonly HeldSpan[];
  readonly incidents: Partial<Record<IncidentKind, number>>;
  /** The latest words of each kind of incident on each subject, by `KIND SUBJECT`. */
  readonly details: ReadonlyMap<string, string>;
  /** Whether lines may have been lost to damage in this span, so that every figure is only a floor. */
  readonly gap: boolean;
}

type Dated = { readonly at: Instant; readonly event: LoopEvent | { readonly is: 'gap' } };

function isNotable({ commit, pullRequest, task, outcome }: TickSummary): boolean {
  const ended = task !== null && task.became !== 'doing' && task.became !== 'lost';
  return ended || commit !== null || pullRequest !== null || outcome === 'degraded';
}

/** Let through degraded, left unchecked, or accepted though no check gave an answer. */
function nobodyChecked({ outcome, checks }: TickSummary): boolean {
  if (outcome === 'ok') return !checks.some(({ verdict }) => verdict === 'pass' || verdict === 'fail');
  return outcome === 'degraded' || outcome === 'unchecked';
}

/** Reads `events`, newest first, back to `since`, and past it only as far as it takes to learn how the loop stood then. */
export function activityIn(events: Iterable<Dated>, present: HeldState, since: Instant, now: Instant): Activity {
  const outcomes: Activity['outcomes'] = {};
  const incidents: Activity['incidents'] = {};
  const notable: TickSummary[] = [];
  const changes: Change[] = [];
  const checks = new Map<string, CheckCounts>();
  const agents = new Map<string, AgentCounts>();
  const details = new Map<string, string>();
  // What does not change within the span was then as it is now.
  const sought = new Set<keyof HeldState>();
  let first = present;
  let spent = NO_TALLIES;
  let gap = false;
  let unchecked = 0;
  let asked = 0;
  let returned = 0;
  const sentBack = new Set<string | undefined>();
  /** By task, the id that a rejection gave to its last commit before it. */
  const rewritten = new Map<string | undefined, string>();
  const counted = new Set<number>();

  const countTick = (summary: TickSummary): void => {
    // A tick that waited has several summaries. The latest speaks for it; the others add only the times it was blind.
    const latest = !counted.has(summary.iteration);
    counted.add(summary.iteration);
    for (const result of summary.checks) {
      if (latest || result.verdict === 'unknown') checks.set(result.name, countResult(checks.get(result.name), result));
    }
    if (!latest) return;
    outcomes[summary.outcome] = (outcomes[summary.outcome] ?? 0) + 1;
    if (nobodyChecked(summary)) unchecked++;
    const { agent, task } = summary;
    const standing = { ...summary, task: sentBack.has(task?.id) ? null : task };
    if (agent !== null) agents.set(agent, countAgentTick(agents.get(agent), standing));
    if (summary.outcome === 'ok' && summary.task?.question) asked++;
    if (summary.returned) returned++;
    const commit = summary.commit && (rewritten.get(task?.id) ?? summary.commit);
    if (commit !== null) rewritten.delete(task?.id);
    if (isNotable(summary) && !sentBack.has(task?.id)) notable.push({ ...summary, commit });
  };

  for (const { at, event } of events) {
    if (at < since && (event.is === 'started' || sought.size === 0)) break;
    if (event.is === 'gap') {
      gap ||= at >= since;
      continue;
    }
    const to = changeOf(event, at);
    const part = to && (Object.keys(to)[0] as keyof HeldState);
    if (at < since) {
      if (part && sought.delete(part)) first = { ...first, ...to };
      continue;
    }
    if (to && part) {
      changes.push({ at, to });
      sought.add(part);
      first = { ...first, [part]: TICKING[part] };
    }
    if (event.is === 'charged') spent = addCharge(spent, event.charge);
    else if (event.is === 'settled' || event.is === 'waiting') countTick(event.summary);
    else if (event.is === 'sent_back') {
      for (const { task } of event.rejection.tasks) sentBack.add(task);
      for (const [task, commit] of Object.entries(event.rejection.rewritten))
        if (!rewritten.has(task)) rewritten.set(task, commit);
    } else if (event.is === 'incident') {
      incidents[event.kind] = (incidents[event.kind] ?? 0) + 1;
      const key = `${event.kind} ${event.subject}`;
      if (!details.has(key)) details.set(key, event.detail);
    }
  }
  const held = heldSpansOf(first, changes.reverse(), since, now);
  return {
    outcomes,
    unchecked,
    asked,
    returned,
    notable: notable.reverse(),
    spent,
    checks,
    agents,
    held,
    incidents,
    details,
    gap,
  };
}
