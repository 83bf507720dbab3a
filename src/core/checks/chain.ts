import { messageOf } from '../base/reading.js';
import { clip, oneLine, plain } from '../base/text.js';
import { fail, overall, pass, unknown, type Verdict, type VerdictKind } from '../base/verdict.js';
import type { HandOver, PassedOver } from '../loop/chain.js';
import type { CheckResult } from '../tick/work.js';

export interface Checker<Work> {
  readonly name: string;
  /** Whatever it throws, and whatever it returns that is no verdict, is `unknown`. */
  check(work: Work): Verdict | Promise<Verdict>;
}

export type { HandOver };

export interface ChainVerdict extends Verdict {
  /** The checker that gave the verdict; null when none could. */
  readonly answeredBy: string | null;
  /** Whether that was not the first of the chain. */
  readonly standby: boolean;
  readonly handOvers: readonly HandOver[];
}

export interface ChainOptions {
  /** With `degrade`, work that nobody could check is `degraded` instead of `unknown`. It is never `pass`. */
  readonly whenUnknown?: 'hold' | 'halt' | 'degrade';
  /** Once it is aborted no further checker is asked, and nothing is let through as `degraded`. */
  readonly signal?: { readonly aborted: boolean };
}

/** Asks each checker in turn, and moves on only from one that could not check: a `fail` is final. Never rejects. */
export async function runChain<Work>(
  checkers: readonly Checker<Work>[],
  work: Work,
  { whenUnknown, signal }: ChainOptions = {},
): Promise<ChainVerdict> {
  const handOvers: HandOver[] = [];
  const blinded: PassedOver[] = [];
  for (const checker of checkers) {
    if (signal?.aborted) break;
    const before = blinded.at(-1);
    if (before) handOvers.push({ ...before, tookOver: checker.name });
    const { verdict, reason } = await ask(checker, work);
    if (verdict !== 'unknown') return { verdict, reason, answeredBy: checker.name, standby: !!before, handOvers };
    blinded.push({ failed: checker.name, why: reason });
  }
  const whys = blinded.map(({ failed, why }) => (checkers.length > 1 ? `${failed}: ${why}` : why));
  return {
    verdict: whenUnknown === 'degrade' && !signal?.aborted ? 'degraded' : 'unknown',
    reason: whys.length > 0 ? whys.join('; ') : 'no checker was asked',
    answeredBy: null,
    standby: false,
    handOvers,
  };
}

async function ask<Work>(checker: Checker<Work>, work: Work): Promise<Verdict> {
  try {
    // A caller without types can return anything, and `true` or `undefined` must not approve.
    const given = (await checker.check(work)) as Partial<Verdict> | null | undefined;
    const reason = given?.reason ?? '';
    if (given?.verdict === 'pass' || given?.verdict === 'fail') return { verdict: given.verdict, reason };
    return unknown(reason || 'it returned no verdict');
  } catch (error) {
    return unknown(messageOf(error));
  }
}

/** How much of a checker's words a reason keeps. The next prompt shows them to the agent. */
export const MOST_REASON_CHARACTERS = 3600;

/** A line that opens with a verdict, perhaps as a heading or in bold. One that is quoted or indented may be the work's. */
const VERDICT_LINE = /^(?:#{1,6} )?[*_]{0,3}(?:Verdict[ :*_]{1,8})?(APPROVED|REJECTED)/;

/**
 * A reviewer's whole answer as a verdict. It passes only if its last line is exactly `APPROVED`. A rejection may be in
 * Markdown, or have its reasons below it: as `unknown` it would let a standby, or `degrade`, accept the work.
 */
export function readAnswer(answer: string): Verdict {
  const text = plain(answer).trim();
  if (text === '') return unknown('the answer was empty');
  const lines = text.split('\n');
  const last = (lines.at(-1) as string).trim();
  if (last === 'APPROVED') return pass(last);
  const verdictLine = last.startsWith('REJECTED') ? last : lines.findLast((line) => VERDICT_LINE.test(line));
  if (verdictLine === undefined || VERDICT_LINE.exec(verdictLine)?.[1] !== 'REJECTED') {
    return unknown(`the answer ends in neither APPROVED nor REJECTED, but in "${oneLine(last, 160)}"`);
  }
  const headline = oneLine(verdictLine, 300);
  const rest = headline === last ? lines.slice(0, -1).join('\n').trim() : text;
  return fail(rest === '' ? headline : `${headline}\n${clip(rest, MOST_REASON_CHARACTERS)}`);
}

export function checksVerdict(results: readonly CheckResult[]): VerdictKind {
  return overall(results.filter(({ advisory }) => !advisory));
}
