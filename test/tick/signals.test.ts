import { expect, test } from 'vitest';
import { HOUR } from '../../src/core/base/time.js';
import { record } from '../../src/loop/update.js';
import { directLoop } from '../support/direct.js';
import { sandbox } from '../support/sandbox.js';
import { outside, reports, runs } from '../support/ticks.js';

async function statusAfter(config: object, prompt?: string) {
  const box = sandbox({ git: false, files: prompt === undefined ? {} : { '.loops/x/PROMPT.md': prompt } });
  const loop = await directLoop(box, config);
  await loop.tick();
  return loop.state().status;
}

test.each([
  [
    'echoes a prompt that explains the signals',
    'cat',
    'When finished, print\nLOOPCTL_DONE\nor else\nLOOPCTL_BLOCKED: why\n',
  ],
  ['echoes only its prompt file', 'cat .loops/x/PROMPT.md', 'When finished, print\nLOOPCTL_DONE\n'],
  ['says so in prose', 'echo "setup is done, implementation complete"', undefined],
  ['names the signal in a sentence', 'echo "I will print LOOPCTL_DONE later"', undefined],
  ['prints the signal on stderr', 'echo LOOPCTL_DONE >&2', undefined],
  ['prints the signal and fails', 'echo LOOPCTL_DONE; exit 1', undefined],
])('a command that %s is not done', async (_, command, prompt) => {
  expect((await statusAfter({ command }, prompt)).is).toBe('running');
});

test.each([
  ['after echoing its prompt', 'cat; echo LOOPCTL_DONE'],
  ['with CRLF', String.raw`printf 'work\r\nLOOPCTL_DONE\r\n'`],
  ['in bold', 'echo "**LOOPCTL_DONE**"'],
])('the signal counts %s', async (_, command) => {
  expect((await statusAfter({ command }, 'Print\nLOOPCTL_DONE\nwhen finished.')).is).toBe('done');
});

test('done is not believed of rejected work', async () => {
  expect((await statusAfter({ command: 'echo LOOPCTL_DONE', checks: [{ run: 'exit 1' }] })).is).toBe('running');
});

test('done wins over a limit that the same tick reached', async () => {
  const command = `${reports({ cost_usd: 9 })}; echo FIN`;
  expect((await statusAfter({ command, done_signal: 'FIN', limits: { iterations: 1, cost: 1 } })).is).toBe('done');
});

test('blocked halts the loop, with the why', async () => {
  expect(await statusAfter({ command: 'echo "LOOPCTL_BLOCKED: I need a key"' })).toMatchObject({
    is: 'halted',
    reason: 'blocked',
    detail: 'I need a key',
  });
});

test('on a timed schedule, done ends just the round', async () => {
  const config = {
    command: '[ $LOOPCTL_TICK = 1 ] || echo LOOPCTL_DONE',
    schedule: 'every 1h',
    limits: { ticks_per_round: 5 },
  };
  const loop = await directLoop(sandbox({ git: false }), config);
  const outcomes = [(await loop.tick(true)).outcome, (await loop.tick(true)).outcome, (await loop.tick(true)).outcome];
  expect([outcomes, loop.state().status.is]).toEqual([['ok', 'ok', 'not_due'], 'running']);
});

test('a firing that finishes a round which was left over goes on to its own', async () => {
  const box = sandbox({ git: false });
  const x = await directLoop(box, { command: 'true', schedule: 'every 1h', limits: { ticks_per_round: 2 } });
  const anchor = Date.now() - HOUR;
  const rounds = { anchor, servedUntil: anchor, nextAt: anchor + HOUR, open: { moment: anchor, ticks: 1 } };
  await record(x.loop, { is: 'rounds', rounds, missed: 0 });
  expect(await box.json('tick', 'x', '--if-due')).toMatchObject({ outcome: 'ok', iteration: 3 });
  expect(x.state().rounds).toMatchObject({ servedUntil: anchor + HOUR, open: null });
});

test('a prompt of 2 MB arrives whole, and a command need not read it', async () => {
  const prompt = `${'é'.repeat(2 ** 20)}\n`;
  const box = sandbox({ git: false, files: { '.loops/x/PROMPT.md': prompt } });
  const loop = await directLoop(box, { command: '[ $LOOPCTL_TICK = 2 ] || cat > "$OUTSIDE/prompt"' });
  expect(await loop.ticks(2)).toEqual(['ok', 'ok']);
  expect(outside(box, 'prompt')?.startsWith(prompt)).toBe(true);
});

test('the next tick is told why the work was rejected, and the one after it is not', async () => {
  const box = sandbox();
  const checks = [{ name: 'tests', run: 'grep -q 2 file || { echo "wanted a two"; exit 1; }' }];
  const loop = await directLoop(box, {
    command: 'cat > "$OUTSIDE/prompt$LOOPCTL_TICK"; echo $LOOPCTL_TICK >> file',
    workspace: 'worktree',
    checks,
  });
  expect(await loop.ticks(3)).toEqual(['rejected', 'ok', 'ok']);
  expect([1, 2, 3].map((tick) => outside(box, `prompt${tick}`)?.includes('> wanted a two'))).toEqual([
    false,
    true,
    false,
  ]);
});

test('`then` runs only after accepted work, and its failures count', async () => {
  const box = sandbox({ git: false });
  const config = {
    command: 'true',
    checks: [{ run: '[ $LOOPCTL_TICK != 1 ]' }],
    then: 'echo $LOOPCTL_TICK >> "$OUTSIDE/then"; [ $LOOPCTL_TICK = 2 ]',
    limits: { failures: 2 },
  };
  const loop = await directLoop(box, config);
  expect(await loop.ticks(4)).toEqual(['rejected', 'ok', 'failed', 'failed']);
  expect([runs(box, 'then'), loop.halt()]).toEqual([['2', '3', '4'], 'failures']);
});
