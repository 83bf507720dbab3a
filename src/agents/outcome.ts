// How a run ended and what it cost. Success takes the CLI's own word that it finished, an answer, and no exit
// code but 0.
import type { AgentConfig } from '../core/loop/config.js';
import type { Reading } from '../core/base/reading.js';
import { readResetTime } from '../core/tick/reset-time.js';
import { METERS, NO_SPEND, type Meter, type Spend } from '../core/base/spend.js';
import { dollars, grouped } from '../core/base/text.js';
import type { Instant } from '../core/base/time.js';
import type { WorkEnd } from '../core/tick/work.js';
import { describeEnding, succeeded, type Ending } from '../process/ending.js';
import { isTurnedAway, type Fault } from './adapter.js';
import { ADAPTERS } from './adapters.js';
import type { Transcript } from './transcript.js';
import { unknownSpend } from './usage.js';

type Budget = Readonly<Record<Meter, number | null>>;

/** Why loopctl stopped a run, where it did. */
export type Stop =
  | { readonly is: 'budget'; readonly meter: Meter }
  | { readonly is: 'fault'; readonly fault: Fault }
  /** It had given its result, and did not exit. */
  | { readonly is: 'lingering' }
  | { readonly is: 'interrupt'; readonly why: string };

export interface EndedRun {
  readonly agent: AgentConfig['name'];
  readonly transcript: Transcript;
  readonly ending: Ending;
  readonly stop: Stop | null;
  readonly budget: Budget;
  /** The end of stderr. */
  readonly complaint: string;
  readonly now: Instant;
  /** The TZ that the CLI wrote its times in. */
  readonly zone: string | undefined;
}

export function reachedMeter(spend: Spend | null, budget: Budget): Meter | undefined {
  return METERS.find((meter) => spend !== null && reaches(spend[meter], budget[meter]));
}

function reaches(amount: Reading<number>, limit: number | null): boolean {
  return limit !== null && amount.known && amount.value >= limit;
}

function neverRan({ ending, transcript }: EndedRun): boolean {
  if (ending.is === 'unstarted') return true;
  return ending.is === 'exited' && (ending.code === 126 || ending.code === 127) && !transcript.printed;
}

export function endOf(run: EndedRun): WorkEnd {
  const { agent, transcript, ending, stop } = run;
  const { fault } = transcript;
  const failed = (why: string): WorkEnd => ({ is: 'failed', why });
  const ended = `${agent} ${describeEnding(ending)}`;

  if (stop?.is === 'interrupt') return { is: 'interrupted', why: stop.why };
  if (stop?.is === 'budget') return overBudget(run, stop.meter);
  if (stop?.is === 'fault') return endOfFault(run, fault?.kind === stop.fault.kind ? fault : stop.fault);
  if (neverRan(run)) {
    const cure = `put it on the PATH, or ${ADAPTERS[agent].install}`;
    return { is: 'failed', why: ending.is === 'unstarted' ? ended : `${ended}: ${cure}`, absent: true };
  }
  const isOverTime = ending.is === 'timed_out' || ending.is === 'silent';
  const lingered = stop?.is === 'lingering' || (isOverTime && transcript.finished);
  if (isOverTime && !lingered) {
    return fault !== null && isTurnedAway(fault) ? endOfFault(run, fault) : { is: 'timed_out', why: ended };
  }
  // As when its log could not be written, which is no fault of the task's.
  if (ending.is === 'stopped' && !lingered) return { is: 'interrupted', why: ended };
  if (fault !== null) return endOfFault(run, fault);
  const lastWords = run.complaint || transcript.stray;
  if (!succeeded(ending) && !lingered) return failed(lastWords ? `${ended}: ${lastWords}` : ended);
  if (!transcript.finished) {
    const stray = transcript.stray && `; loopctl does not recognise this output: ${transcript.stray}`;
    return failed(`${agent} exited without saying that it had finished${stray}`);
  }
  return transcript.answer.trim() === '' ? failed(`${agent} gave an empty final answer`) : { is: 'finished' };
}

function overBudget({ agent, budget }: EndedRun, meter: Meter): WorkEnd {
  const limit = budget[meter] as number;
  const amount = meter === 'cost' ? dollars(limit) : `${grouped(limit)} tokens`;
  const source = `limits.${meter}_per_tick, or what is left of limits.${meter}`;
  return { is: 'failed', why: `${agent} was stopped at this tick's budget of ${amount} (${source})` };
}

function endOfFault(run: EndedRun, { kind, message, resetAt, patienceMs }: Fault): WorkEnd {
  const explanation = patienceMs === undefined ? '' : run.transcript.explanation;
  const why = [run.agent, message, explanation].filter(Boolean).join(': ');
  // The budget that it names may be a tighter one from the agent's own `args`.
  if (kind === 'budget' && reachedMeter(run.transcript.meter.reported(), run.budget) === 'cost') {
    return overBudget(run, 'cost');
  }
  if (kind === 'outage') return { is: 'limited', why, resetAt: resetAt ?? null, cause: 'outage' };
  if (kind === 'limit') return { is: 'limited', why, resetAt: resetAt ?? readResetTime(message, run.now, run.zone) };
  if (kind === 'unusable' && !run.transcript.answered) {
    // An ACP agent that does not get as far as the protocol can say why only on stderr.
    const said = run.agent === 'acp' && run.complaint;
    return { is: 'failed', why: said ? `${why}: ${said}` : why, absent: true };
  }
  return { is: kind === 'auth' ? 'auth' : 'failed', why };
}

export function spendOfRun(run: EndedRun): Spend {
  const { agent, transcript, ending, stop, budget } = run;
  const { meter } = transcript;
  const reported = meter.reported();
  if (reported !== null) return reported;

  const fault = stop?.is === 'fault' ? stop.fault : transcript.fault;
  const refused = fault !== null && (isTurnedAway(fault) || fault.kind === 'unusable' || fault.kind === 'refused');
  if (neverRan(run) || (refused && !transcript.answered)) return NO_SPEND;

  // The answers add up to the whole only if the record has an end: the CLI's own, or the moment when it was killed.
  const seen = meter.atLeast();
  const hasEnd = transcript.finished || fault !== null || !succeeded(ending);
  if (seen !== null && meter.isLevel && hasEnd) return seen;

  const unknown = unknownSpend(
    transcript.finished ? `${agent} reported no usage` : `${agent} ended before it reported its usage`,
  );
  // Unknown spend is charged the per-tick figure, which must not undercut what was seen.
  const charged = (name: Meter): Reading<number> =>
    seen !== null && reaches(seen[name], budget[name]) ? seen[name] : unknown[name];
  return { cost: charged('cost'), tokens: charged('tokens') };
}
