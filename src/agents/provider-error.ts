import { MINUTE } from '../core/base/time.js';
import { fault, type AgentEvent, type Fault } from './adapter.js';

/** Waiting does not mend these, though some come with status 429. */
const NO_BALANCE =
  /credit balance|billing.hard.limit|enable billing|insufficient.(?:quota|balance|credits?|funds)|credits are depleted|out of credits|payment required|^quota exceeded\. check your plan/i;
const BAD_KEY =
  /invalid.{0,20}(?:api.?key|authentication)|(?:incorrect|missing|expired).{0,12}api.?key|api.?key.{0,20}(?:not valid|invalid|missing|expired)|unauthori[sz]ed|not (?:logged|signed) in|(?:log|sign) in again|authentication.(?:error|failed)|IneligibleTier|(?:not eligible|no longer supported) for Gemini Code Assist|(?:token|session).{0,20}(?:expired|revoked)|disabled organi[sz]ation|organi[sz]ation has been disabled/i;
const LIMIT =
  /usage.limit|rate.?limit|too many requests|(?:hit your|reached your).{0,30}limit|limit reached\||(?:hour|weekly|session) limit|resource.{0,12}exhausted|exhausted your|exceeded your.{0,20}quota|quota exceeded/i;
const NO_MODEL =
  /model.?not.?found|requested entity was not found|\bmodels?\b.{0,80}(?:does not exist|is not found|is not supported when)/i;

const OUTAGE =
  /overloaded|high demand|(?:API Error|status|"code"):? ?5\d\d\b|internal server error|bad gateway|service (?:is (?:currently|temporarily) )?unavailable|gateway time|internal error encountered/i;
const UNREACHED =
  /\b(?:ECONN[A-Z]+|ENOTFOUND|EAI_AGAIN|ETIMEDOUT|E(?:NET|HOST)UNREACH)\b|(?:unable to|cannot) connect|connection ?(?:refused|reset|failed|error|closed)|fetch failed|error sending request|socket hang up|request timed out|stream closed before|idle timeout/i;

/** What kind of error a CLI passed on from its provider, by the HTTP status where there is one, and by its words. */
export function kindOfError(status: number | null, message: string): Fault['kind'] {
  const words = message.slice(0, 4096);
  if (status === 401 || status === 402 || NO_BALANCE.test(words)) return 'auth';
  if (status === 429) return 'limit';
  if (status !== null && (status >= 500 || status === 408)) return 'outage';
  if (LIMIT.test(words)) return 'limit';
  if (status === 403 || BAD_KEY.test(words)) return 'auth';
  if (status === 404 || NO_MODEL.test(words)) return 'unusable';
  if ((status ?? 0) >= 400) return 'refused';
  return OUTAGE.test(words) || UNREACHED.test(words) ? 'outage' : 'other';
}

/** A CLI may sit out a short wait. For a long one the loop holds instead, which frees its slot and shows in `status`. */
export function retryFault(kind: Fault['kind'], message: string, delayMs: number): AgentEvent {
  // What a CLI tries again, and cannot name, is a request that did not get through.
  if (kind === 'other') return retryFault('outage', message, delayMs);
  if ((kind === 'limit' || kind === 'outage') && delayMs > 2 * MINUTE) {
    return fault(kind, message, { patienceMs: 0, resetAt: Math.round(Date.now() + delayMs) });
  }
  return fault(kind, message, { patienceMs: kind === 'auth' ? 0 : Infinity });
}
