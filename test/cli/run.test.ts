import { execFileSync } from 'node:child_process';
import { describe, expect, onTestFinished, test } from 'vitest';
import { parseUntil } from '../../src/core/schedule/until.js';
import { directLoop } from '../support/direct.js';
import { findProgram, lacks } from '../support/programs.js';
import { sandbox, until } from '../support/sandbox.js';
import { barrier, reports, runs, TRACE } from '../support/ticks.js';

test('run ticks until done, in plain lines, having said what is left', async () => {
  const box = sandbox();
  await directLoop(box, {
    command: `${reports({ cost_usd: 1 })}; [ $LOOPCTL_TICK != 3 ] || echo LOOPCTL_DONE`,
    limits: { cost: 5 },
  });
  const { code, stdout } = await box.run('run', 'x');
  expect(code).toBe(0);
  expect(stdout).toMatch(
    /^x has left: iterations 25 of 25, cost \$5.00 of \$5.00[^]*tick 3 ok[^]*Spent in all: \$3.00[^]*x is done/,
  );
  expect(stdout).not.toContain('\x1b');
});

test('run --json prints an object a line, and exits 1 on a halt', async () => {
  const box = sandbox();
  await directLoop(box, { command: 'true', limits: { iterations: 1 } });
  const { code, stdout } = await box.run('run', 'x', '--json');
  const events = stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect([code, events.map(({ event }) => event), events.at(-1).halt_reason]).toEqual([
    1,
    ['limits', 'started', 'tick', 'ended'],
    'iterations',
  ]);
});

test('run waits through a pause and a hold', async () => {
  const box = sandbox();
  await directLoop(box, { command: 'echo LOOPCTL_DONE', gates: [{ name: 'door', run: 'test -e "$OUTSIDE/door"' }] });
  await box.must('pause', 'x');
  const { seen, ended } = box.start('run', 'x');
  await until('it says that it is paused', () => seen.stdout.includes('paused'));
  expect((await box.json('status', 'x')).driven_by).toEqual(['run']);
  await box.must('resume', 'x');
  await until('it says that it is held', () => seen.stdout.includes('door'));
  box.write('../door', '');
  expect((await ended).code).toBe(0);
});

test('run starts no agent if a check cannot even run', async () => {
  const box = sandbox();
  await directLoop(box, { command: TRACE, checks: [{ run: 'no-such-program --all' }] });
  const { code, stderr } = await box.run('run', 'x');
  expect([code, runs(box)]).toEqual([1, []]);
  expect(stderr).toContain('no-such-program');
});

test.each([
  [1, 'ok'],
  [2, 'interrupted'],
])('%i Ctrl-C: the tick is %s, and no other starts', async (presses, outcome) => {
  const box = sandbox();
  const stop = barrier(box);
  const loop = await directLoop(box, { command: stop.line });
  const { child, seen, ended } = box.start('run', 'x');
  await stop.reached();
  child.kill('SIGINT');
  await until('it has heard', () => seen.stdout.includes('Ctrl-C again'));
  if (presses === 2) child.kill('SIGINT');
  else stop.open();
  expect([(await ended).code, loop.state().last?.outcome, loop.state().iterations]).toEqual([1, outcome, 1]);
});

test('run ends at --until, even while it waits', async () => {
  const box = sandbox();
  await directLoop(box, { command: 'true' });
  await box.must('pause', 'x');
  expect(await box.run('run', 'x', '--until', '1s')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('Stopped at --until'),
  });
  expect((await box.run('run', 'x', '--until', '25:00')).code).toBe(2);
});

test.each([
  ['07:00', 5, 7],
  ['7am', 5, 7],
  ['11:00 PM', 4, 23],
  ['22:00', 5, 22],
  ['3h', 5, 1],
])('at 22:00, --until %s', (text, day, hour) => {
  expect(parseUntil(text, new Date(2027, 0, 4, 22).getTime())).toEqual({
    known: true,
    value: new Date(2027, 0, day, hour).getTime(),
  });
});

function inTerminal(box, line: string) {
  const tmux = (...args: string[]) =>
    execFileSync('tmux', ['-S', box.path('../tmux'), '-f', '/dev/null', ...args], {
      cwd: box.root,
      env: box.env,
      encoding: 'utf8',
    });
  tmux('new-session', '-d', '-x', '120', '-y', '30', `${line}; echo "exit $?"; sleep 600`);
  onTestFinished(() => void tmux('kill-server'));
  const showing = (text: string) =>
    until(`it shows ${text}`, () => [tmux('capture-pane', '-p')].find((screen) => screen.includes(text)));
  return { showing, press: (key: string) => tmux('send-keys', key) };
}

describe.skipIf(lacks({ tmux: findProgram('tmux') }))('on a terminal', () => {
  test('run shows the tick, the last action, the time and each limit', async () => {
    const box = sandbox();
    const stop = barrier(box);
    await directLoop(box, {
      command: `${reports({ cost_usd: 1 })}; [ $LOOPCTL_TICK = 2 ] || exit 0; printf '\\033[2Jreading the code\\n'; ${stop.line}; echo LOOPCTL_DONE`,
      limits: { cost: 5 },
    });
    const { showing } = inTerminal(box, 'loopctl run x');

    expect(await showing('reading the code')).toMatch(
      /tick 1 ok[^]*● x tick 2 · \d+s of 30m\n {2}reading the code\n {2}2 of 25 ticks · \$1.00 of \$5.00/,
    );
    stop.open();
    expect(await showing('exit 0')).not.toContain('●');
  });

  test('edit offers the draft that was not accepted', async () => {
    const box = sandbox();
    await directLoop(box, { command: 'true' });
    box.write('.loops/x/loop.draft.yaml', 'command: "true"\nlimits: { cost: five }\n');
    const { showing, press } = inTerminal(box, 'EDITOR="sed -i s/five/5/" loopctl edit x');
    await showing('Go on with it?');
    press('Enter');
    expect(await showing('exit 0')).toContain('limits.cost: none → 5');
  });
});
