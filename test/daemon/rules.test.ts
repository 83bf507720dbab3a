import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parseLoopFile } from '../../src/config/loop-file.js';
import { capacityOf, NO_DELAY, readyAt, delayAfter, dueStateOf, UNREAD } from '../../src/core/schedule/agenda.js';
import { overdueEvents, wasMissed } from '../../src/core/schedule/lateness.js';
import { logsToPrune } from '../../src/core/loop/log-retention.js';
import { laneOf } from '../../src/core/loop/lanes.js';
import { NEW_LOOP, type LoopState, type OpenTick } from '../../src/core/loop/state.js';
import { DAY, HOUR, MINUTE } from '../../src/core/base/time.js';
import { DIST, scratchFolder, start } from '../support/sandbox.js';

const NOON = 12 * HOUR;

function loop(schedule: string | null, more: Partial<LoopState> = {}): LoopState {
  const config = parseLoopFile(Buffer.from(`command: x\n${schedule ? `schedule: ${schedule}` : ''}`), 'loop.yaml');
  return {
    ...NEW_LOOP,
    status: { is: 'running', since: 1, reason: '' },
    approval: { config, fileHash: '', root: '/', worktree: null, baseBranch: null, at: 1 },
    rounds: schedule?.startsWith('every') ? { anchor: 0, servedUntil: 0, nextAt: NOON, open: null } : null,
    ...more,
  };
}
const timed = (more: Partial<LoopState> = {}) => loop('every 12h', more);
const heldBy = (gate: string) => ({ hold: { gate, blind: false, reason: '', since: NOON } });
const paused = { status: { is: 'paused', since: 2, reason: '' } } as const;

describe('when a loop is ticked', () => {
  test.each([
    ['an idle one, not before its moment', timed(), NOON],
    ['a continuous one, at once', loop('continuous'), 1],
    [
      'one in mid-round, at once',
      timed({ rounds: { anchor: 0, servedUntil: 0, nextAt: NOON, open: { moment: 0, ticks: 1 } } }),
      1,
    ],
    ['one with no schedule, never', loop(null), Infinity],
    ['a paused one, never', timed(paused), Infinity],
    ['a new one, never', NEW_LOOP, Infinity],
  ])('%s', (_, state, at) => expect(readyAt(dueStateOf(state), NO_DELAY, Number.isFinite(at) ? at : 0)).toBe(at));

  test('what a clock that was ahead has left keeps no loop from its gates', () => {
    const yearEarlier = NOON - 365 * DAY;
    const due = { ...UNREAD, wantsAt: NOON, lateFrom: NOON };
    for (const servedUntil of [null, NOON - 1])
      expect(readyAt({ ...due, servedUntil }, { ...NO_DELAY, until: NOON }, yearEarlier)).toBe(0);
    expect(readyAt({ ...due, servedUntil: yearEarlier }, NO_DELAY, yearEarlier)).toBe(NOON);
  });

  const after = (outcome: 'refused' | 'failed' | 'not_due', state: LoopState, setbacks = 0) =>
    delayAfter({ outcome, busy: false, state }, { ...NO_DELAY, setbacks }, NOON);

  test('failures and holds back off to a minute, and only some holds end with a wake', () => {
    expect([0, 1, 2, 20].map((n) => after('failed', timed(), n).until - NOON)).toEqual([500, 1000, 2000, MINUTE]);
    expect(after('failed', timed()).endedBy).toBeNull();
    expect(after('refused', timed(heldBy('on-power'))).endedBy).toBeNull();
    expect(after('refused', timed(heldBy('tasks'))).endedBy).toBe('wake');
    expect(after('refused', timed(heldBy('freeze')))).toMatchObject({ until: Infinity, endedBy: 'thaw' });
  });

  test('a cached moment that the calendar does not owe makes no busy loop', () => {
    expect(after('not_due', timed()).until).toBeGreaterThan(NOON);
  });

  test('a free lane is ready at the next round, however long it has waited beside a busy one', () => {
    const lanes = [{ ...laneOf(NEW_LOOP, 1), open: { iteration: 1 } as OpenTick }];
    const rounds = { anchor: 0, servedUntil: 0, nextAt: NOON + 20_000, open: null };
    for (const setbacks of [0, 20])
      expect(after('not_due', timed({ lanes, rounds }), setbacks)).toMatchObject({ until: rounds.nextAt, setbacks });
  });

  test('agents never get the last quarter of the slots, and always get one', () => {
    expect([1, 3, 4, 8, 128].map((ticks) => capacityOf(ticks, 8).agents)).toEqual([1, 3, 3, 6, 8]);
  });
});

describe('overdue', () => {
  const watch = { since: 0, patienceMs: 5 * MINUTE };
  const late = NOON + 5 * MINUTE;
  const open = { openIncidents: [{ kind: 'overdue', subject: 'schedule', since: late }] } as const;
  const served = { rounds: { anchor: 0, servedUntil: NOON, nextAt: 2 * NOON, open: null } };

  test.each([
    ['is not raised just before the patience ends', timed(), {}, late - 1, []],
    ['is raised when it ends', timed(), {}, late, ['incident']],
    ['is not raised for a hold', timed(heldBy('rate')), {}, late, []],
    ['counts from the last refusal', timed(), { excusedAt: NOON + 1 }, late, []],
    ['counts from a resume', timed({ status: { is: 'running', since: NOON + 1, reason: '' } }), {}, late, []],
    ['counts from the end of sleep', timed(), { watch: { ...watch, since: NOON + 1 } }, late, []],
    ['is raised once', timed(open), {}, late + HOUR, []],
    ['ends when the round starts', timed({ ...open, ...served }), {}, late, ['cleared']],
    ['ends when a gate refuses', timed({ ...open, ...heldBy('rate') }), {}, late, ['cleared']],
    ['ends with a pause', timed({ ...open, ...paused }), {}, late, ['cleared']],
  ])('%s', (_, state, seen, now, kinds) => {
    expect(overdueEvents(state, { excusedAt: 0, watch, cause: '', ...seen }, now).map(({ is }) => is)).toEqual(kinds);
  });

  test('starting the daemon just after creating a loop is no miss', () => {
    const missed = (hasTicked: boolean, since: number) =>
      wasMissed(dueStateOf(timed()), hasTicked, { ...watch, since });
    expect([missed(false, NOON + 1), missed(false, late + 1), missed(true, NOON + 1), missed(true, NOON)]).toEqual([
      false,
      true,
      true,
      false,
    ]);
  });
});

test('the newest 10 tick logs are always kept, and up to 500 for 30 days', () => {
  const upTo = (count: number) => Array.from({ length: count }, (_, index) => index + 1);
  const now = 100 * DAY;
  expect(logsToPrune([], () => 0, now)).toEqual([]);
  expect(logsToPrune(upTo(12).reverse(), () => 0, now)).toEqual([1, 2]);
  expect(logsToPrune(upTo(503), () => now, now)).toEqual([1, 2, 3]);
  expect(logsToPrune(upTo(100), (iteration) => (iteration + 65) * DAY, now)).toEqual([1, 2, 3, 4]);
});

test('the log rolls at 10 MB, and keeps the last four files', async () => {
  const folder = scratchFolder();
  const writer = `require(process.argv[1])('src/daemon/log.ts').openLog('.', (error) => { throw error; }).then(async (log) => {
    for (let line = 0; line < 700; line++) {
      log('info', 'x'.repeat(100_000));
      await new Promise(setImmediate);
    }
  })`;
  const wrote = await start(process.execPath, ['-e', writer, join(DIST, 'load.cjs')], { cwd: folder, env: {} }).ended;
  expect(wrote).toMatchObject({ code: 0, stderr: '' });
  expect(readdirSync(folder).sort()).toEqual([4, 5, 6, 7].map((number) => `daemon.${number}.log`));
  for (const file of readdirSync(folder)) expect(statSync(join(folder, file)).size).toBeLessThan(11 * 2 ** 20);
});
