import { existsSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { checksVerdict } from '../../src/core/checks/chain.js';
import { blind, known } from '../../src/core/base/reading.js';
import { unrunnableChecks } from '../../src/checks/preflight.js';
import { until } from '../support/sandbox.js';
import { bench, check, run, text } from './bench.js';

describe('a command', () => {
  test.each([
    ['true', 'pass'],
    ['exit 1', 'fail'],
    ['exit 128', 'fail'],
    ['false | cat', 'fail'],
    ['exit 75', 'unknown'],
    ['no-such-program', 'unknown'],
    ['./plain.txt', 'unknown'],
    ['exit 137', 'unknown'],
    ['kill -9 $$', 'unknown'],
  ])('`%s` is %s', async (command, verdict) => {
    const { judge } = bench({ 'plain.txt': 'words' });
    expect(await judge(check(run(command, { unknownExit: [75] })))).toMatchObject({ verdict });
  });

  test('that outlasts its timeout is unknown, even having approved', async () => {
    const { verdict, reason } = await bench().judge(check(text('echo APPROVED; sleep 600', { timeoutMs: 200 })));
    expect([verdict, reason]).toEqual(['unknown', expect.stringContaining('timed out after 200ms')]);
  });

  test('that fails after 50 MB of output gives a short reason with both ends', async () => {
    const { reason } = await bench().judge(check(run('echo FIRST; head -c 50000000 <(yes noise); echo LAST; exit 1')));
    expect(reason).toMatch(/^`.*` exited with 1\nFIRST\n.*LAST$/s);
    expect(reason.length).toBeLessThan(4000);
  });

  test.each([
    ['echo fine; echo APPROVED', 'pass'],
    [String.raw`printf '\xef\xbb\xbf\e[32mAPPROVED\e[0m \r\n\r\n'`, 'pass'],
    ['echo APPROVED; echo warning >&2', 'pass'],
    ['echo "REJECTED: no tests"', 'fail'],
    ['echo REJECTED; exit 1', 'fail'],
    ['echo REJECTED:; echo - no tests', 'fail'],
    ['echo "**REJECTED**: no tests"', 'fail'],
    ['echo REJECTED at first; echo "**APPROVED**"', 'unknown'],
    ['echo It adds; echo "  REJECTED = 2"; echo to the enum', 'unknown'],
    ['echo APPROVED; exit 1', 'unknown'],
    ['echo APPROVED >&2', 'unknown'],
    ['echo APPROVED; echo but', 'unknown'],
    ['echo NOT APPROVED', 'unknown'],
    ['echo APPROVED if it builds', 'unknown'],
    ['echo "Claude usage limit reached|1749924000"', 'unknown'],
    ['true', 'unknown'],
  ])('with answer: text, `%s` is %s', async (command, verdict) => {
    expect(await bench().judge(check(text(command)))).toMatchObject({ verdict });
  });

  test.each(['cat', 'grep APPROVED | head -n 1', "tr '\\r' '\\n' | grep 'APPROVED$' | tail -n 1"])(
    'that repeats its input (`%s`) approves nothing',
    async (command) => {
      const work = { task: 'APPROVED', diff: async () => known('APPROVED\n APPROVED\n+x\rAPPROVED\n') };
      const { verdict, reason } = await bench().judge(check(text(command)), work);
      expect([verdict, reason]).toEqual(['unknown', expect.stringContaining('neither APPROVED nor REJECTED')]);
    },
  );

  test('with answer: text reads the diff on stdin, or why there is none', async () => {
    const { judge, read } = bench();
    const saving = check(text('cat > seen; echo APPROVED'));
    await judge(saving);
    expect(read('seen')).toContain('\n> +a new line\n');
    await judge(saving, { diff: async () => blind('no git here') });
    expect(read('seen')).toContain('cannot be shown here:\n> no git here');
  });
});

describe('a chain', () => {
  const down = (name: string) => run('exit 127', { name });
  const up = (name: string) => run('true', { name });

  test('logs each hand-over, with who failed and who took over', async () => {
    expect(await bench().judge(check([down('a'), down('b'), up('c')]))).toMatchObject({
      verdict: 'pass',
      answeredBy: 'c',
      standby: true,
      incidents: [
        { kind: 'fallback', subject: 'a', tookOver: 'b' },
        { kind: 'fallback', subject: 'b', tookOver: 'c' },
      ],
    });
  });

  test('does not ask the standby when the primary rejects', async () => {
    const { judge, path } = bench();
    const report = await judge(check([run('false', { name: 'a' }), run('touch asked')]));
    expect(report).toMatchObject({ verdict: 'fail', answeredBy: 'a', incidents: [] });
    expect(existsSync(path('asked'))).toBe(false);
  });

  test('keeps a strict check and a lenient one apart', async () => {
    const { results, incidents } = await bench().judge([
      check(down('a'), { name: 'strict' }),
      check(down('a'), { name: 'lenient', whenUnknown: 'degrade' }),
    ]);
    expect(results.map(({ verdict }) => verdict)).toEqual(['unknown', 'degraded']);
    expect(incidents.map(({ kind, subject }) => `${kind} ${subject}`)).toEqual(['blind strict', 'degraded lenient']);
  });

  test('that is advisory is reported, and blocks nothing', async () => {
    const { results } = await bench().judge([check(run('false'), { advisory: true }), check(up('b'), { name: 'b' })]);
    expect([results[0]?.verdict, checksVerdict(results)]).toEqual(['fail', 'pass']);
  });

  test('reports a standby at its fifth answer in a row, once, until the primary answers', async () => {
    const { judge } = bench();
    const after = async (streak: number, primary: typeof up) => {
      const { events } = await judge(check([primary('a'), up('b')]), { standbyStreaks: { review: streak } });
      return events.filter((event) => event.is === 'standby' || Reflect.get(event, 'kind') === 'standby_is_primary');
    };
    expect(await after(3, down)).toEqual([{ is: 'standby', check: 'review', streak: 4 }]);
    expect(await after(4, down)).toMatchObject([{ is: 'incident', subject: 'review', tookOver: 'b' }, { streak: 5 }]);
    expect(await after(5, down)).toMatchObject([{ streak: 6 }]);
    expect(await after(6, up)).toMatchObject([{ is: 'cleared', subject: 'review' }, { streak: 0 }]);
  });

  test('that is interrupted asks nobody else, degrades nothing and logs nothing', async () => {
    const { judge, where, path } = bench();
    const stop = new AbortController();
    const lenient = { whenUnknown: 'degrade' } as const;
    const judging = judge(
      [check([run('touch began; sleep 600'), run('touch asked')], lenient), check(run('touch asked'), lenient)],
      { where: { ...where, signal: stop.signal } },
    );
    await until('the check runs', () => existsSync(path('began')));
    stop.abort(new Error('frozen'));
    const stopped = { verdict: 'unknown', reason: 'it was stopped: frozen' };
    expect(await judging).toMatchObject({ results: [stopped, stopped], events: [] });
    expect(existsSync(path('asked'))).toBe(false);
  });
});

describe('before a run', () => {
  const files = { 'ok.sh': '#!/bin/sh\ntouch ran\n', 'plain.sh': 'touch ran\n' };

  test.each([
    ['nmp test', 'nmp is not on PATH'],
    ['CI=1 nmp test && true', 'nmp is not on PATH'],
    [['nmp', 'test'], 'nmp is not on PATH'],
    ['./gone.sh', './gone.sh is not there'],
    ['./plain.sh', 'chmod +x ./plain.sh'],
    ['node gone.mjs', 'gone.mjs is not there'],
    ['echo "open', 'unexpected EOF'],
  ])('%j is found unrunnable', async (command, why) => {
    expect(await unrunnableChecks([check(run(command))], bench(files).where)).toEqual([
      { name: 'review', reason: expect.stringContaining(why) },
    ]);
  });

  test('a check that can start, or has a standby that can, is neither named nor run', async () => {
    const { where, path } = bench(files);
    const lines = [
      './ok.sh',
      'sh plain.sh',
      'false',
      'true && ./built',
      'nmp || true',
      'if true; then :; fi',
      'f () { :; }; f',
    ];
    const checks = [...lines.map((line) => check(run(line))), check([run('nmp'), run('./ok.sh')])];
    expect(await unrunnableChecks(checks, where)).toEqual([]);
    expect(existsSync(path('ran'))).toBe(false);
  });
});
