// Keeps a view up to date by asking again, and knows when it no longer is.
import { createContext } from 'preact';
import { useContext, useEffect, useRef, useState } from 'preact/hooks';
import { MINUTE, SECOND } from '../../core/base/time.js';
import { get, type Answer } from './api.js';

export interface Pace {
  readonly everyMs: number;
  /** The least time between two reads, when what it depends on has changed. */
  readonly gapMs: number;
  /** A slow read is repeated less often, to leave the server time for actions, but at least this often. */
  readonly slowestMs: number;
  /** How long an answer may take before what is shown counts as stale. */
  readonly patienceMs: number;
  readonly timeoutMs: number;
  /** How often in a tab that nobody looks at; null for never. */
  readonly hiddenMs: number | null;
}

const LIVE = {
  everyMs: SECOND,
  slowestMs: 5 * SECOND,
  gapMs: 0,
  patienceMs: 10 * SECOND,
  timeoutMs: MINUTE,
  hiddenMs: MINUTE,
};
const SLOW = { slowestMs: MINUTE, gapMs: 2 * SECOND, patienceMs: MINUTE, timeoutMs: 10 * MINUTE, hiddenMs: null };
export const PACES = {
  pulse: { ...LIVE, slowestMs: SECOND, patienceMs: 4 * SECOND, timeoutMs: 15 * SECOND },
  live: LIVE,
  queue: { ...LIVE, everyMs: 3 * SECOND },
  journals: { ...SLOW, everyMs: 15 * SECOND },
  incidents: { ...SLOW, everyMs: 5 * SECOND },
  /** What is over and done with, such as a commit's diff. */
  settled: { ...SLOW, everyMs: Infinity, gapMs: 0 },
  /** These run a person's own commands, and gh. */
  commands: { ...SLOW, everyMs: 2 * MINUTE, gapMs: 10 * SECOND },
} as const satisfies Record<string, Pace>;

/** Counts the actions sent from this page, taken or refused. Each has every view read again at once. */
export const Actions = createContext(0);

export interface View<T> {
  /** null until the first answer. */
  readonly answer: Answer<T> | null;
  readonly at: number | null;
  /** Why the answer may no longer hold. */
  readonly stale: string | null;
  /** Whether it was read before the latest change to what it depends on. */
  readonly outdated: boolean;
  readonly busy: boolean;
  readonly again: () => void;
}

interface Seen<T> {
  readonly path: string;
  readonly answer: Answer<T>;
  readonly at: number;
  readonly revision: string;
  readonly asked: string;
  readonly endedAt: number;
  readonly tookMs: number;
  readonly lost: string | null;
}

function restMs(seen: Seen<unknown>, pace: Pace, revision: string): number {
  if (seen.lost !== null) return 2 * SECOND;
  // What is read only once must not stay unavailable for good.
  const everyMs = pace.everyMs === Infinity && !seen.answer.known ? 5 * SECOND : pace.everyMs;
  return Math.max(seen.revision === revision ? everyMs : pace.gapMs, Math.min(3 * seen.tookMs, pace.slowestMs));
}

/** Infinity while the tab is hidden. */
function useVisibleSince(): number {
  const [since, setSince] = useState(document.hidden ? Infinity : 0);
  useEffect(() => {
    const look = (): void => setSince(document.hidden ? Infinity : Date.now());
    document.addEventListener('visibilitychange', look);
    return () => document.removeEventListener('visibilitychange', look);
  }, []);
  return since;
}

/** By the wall clock, which goes on while a laptop sleeps. */
function useIsPast(moment: number): boolean {
  const [, redraw] = useState(0);
  const isPast = Date.now() > moment;
  useEffect(() => {
    const timer = setInterval(() => !isPast && Date.now() > moment && redraw(Date.now()), 250);
    return () => clearInterval(timer);
  }, [moment, isPast]);
  return isPast;
}

/**
 * Reads `path` now, at its pace, and sooner when `revision` changes. A null revision is one that is not known yet:
 * nothing is read before it is. `read` may build on the last value, as a log does.
 */
export function useView<T>(
  path: string,
  pace: Pace,
  revision: string | null = '',
  read: (signal: AbortSignal, last: T | null) => Promise<Answer<T>> = (signal) => get(path, signal),
): View<T> {
  const [latest, setSeen] = useState<Seen<T> | null>(null);
  const [clicks, setClicks] = useState(0);
  const [busy, setBusy] = useState(false);
  const underWay = useRef<AbortController | null>(null);
  const asked = `${useContext(Actions)} ${clicks}`;
  const visibleSince = useVisibleSince();
  const hidden = visibleSince === Infinity;
  const seen = latest?.path === path ? latest : null;

  useEffect(() => () => underWay.current?.abort('left'), [path]);
  useEffect(() => {
    if (revision === null || (underWay.current && underWay.current.signal.reason !== 'left')) return;
    const look = async (): Promise<void> => {
      const [control, at] = [(underWay.current = new AbortController()), Date.now()];
      const timeout = setTimeout(() => control.abort(), pace.timeoutMs);
      setBusy(true);
      const answer = await read(control.signal, seen?.answer.known ? seen.answer.value : null);
      clearTimeout(timeout);
      if (control.signal.reason === 'left') return;
      underWay.current = null;
      const lost = !answer.known && answer.lost ? answer.why : null;
      const ending = { asked, lost, endedAt: Date.now(), tookMs: Date.now() - at };
      setSeen(lost !== null && seen ? { ...seen, ...ending } : { path, answer, at, revision, ...ending });
      setBusy(false);
    };
    if (seen?.asked !== asked) return void look();
    if (hidden && pace.hiddenMs === null) return;
    const dueAt = seen.endedAt + Math.max(restMs(seen, pace, revision), hidden ? (pace.hiddenMs as number) : 0);
    const timer = setInterval(() => Date.now() >= dueAt && !underWay.current && void look(), 200);
    return () => clearInterval(timer);
  }, [path, revision, asked, hidden, seen]);

  const deadline = seen ? seen.endedAt + restMs(seen, pace, seen.revision) + pace.patienceMs : Infinity;
  // A tab that has just come back has a moment to catch up, or each return would flash the warning.
  const late = useIsPast(Math.max(deadline, visibleSince + SECOND));
  return {
    answer: seen && seen.answer,
    at: seen && seen.at,
    stale: seen?.lost ?? (late ? 'loopctl ui has not answered in time' : null),
    outdated: seen !== null && seen.revision !== revision,
    busy,
    again: () => setClicks((count) => count + 1),
  };
}

export function valueIn<T>({ answer }: View<T>): T | null {
  return answer?.known ? answer.value : null;
}
