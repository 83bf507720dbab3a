// A tick that is begun ahead of its moment, as the daemon begins those of a crowd.
import { spawn } from 'node:child_process';
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { attempt } from '../../src/core/reading.js';
import { snapshotFile } from '../../src/loop/loop.js';
import { loadLoop } from '../../src/loop/read.js';
import { createGuardian } from '../../src/process/guardian.js';
import { tick } from '../../src/tick/tick.js';
import { directLoop } from '../support/direct.js';
import { isAlive } from '../support/processes.js';
import { lacks } from '../support/programs.js';
import { LOOPCTL, sandbox, until, type Sandbox } from '../support/sandbox.js';
import { barrier, outside, runs, TRACE } from '../support/ticks.js';

/** The shells that stand in the project's folder, waiting for their line. */
const waitingShells = (box: Sandbox) =>
  readdirSync('/proc')
    .map(Number)
    .filter((pid) => {
      const isOurs = attempt(
        () =>
          readlinkSync(`/proc/${pid}/cwd`) === box.root &&
          readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes('\0read -r _'),
      );
      return isOurs.known && isOurs.value;
    });

async function begunAhead(config: object, box = sandbox({ git: false })) {
  const x = await directLoop(box, config);
  const cue = { go: () => {}, isAwaited: false };
  const given = new Promise<void>((resolve) => (cue.go = resolve));
  const awaited = { then: (next: () => void) => ((cue.isAwaited = true), given.then(next)) } as Promise<void>;
  const result = tick(x.loop, { guardian: createGuardian(box.host), driver: 'daemon', cue: awaited, hurried: true });
  await until('it waits for its cue', () => cue.isAwaited);
  const go = () => (cue.go(), result);
  onTestFinished(async () => void (await go()));
  return { box, x, go };
}

describe.skipIf(lacks({ Linux: process.platform === 'linux' }))('its shell', () => {
  test.each([
    ['a shell line', (line: string) => line],
    ['a list of arguments', (line: string) => ['sh', '-c', line]],
  ])('waits, and then runs %s as any tick would', async (_, commandFor) => {
    const line = `echo $$ $LOOPCTL_TICK > "$OUTSIDE/who"; cat > "$OUTSIDE/prompt"; setsid env -i sleep 600 & echo $! > "$OUTSIDE/stray"`;
    const { box, x, go } = await begunAhead({ command: commandFor(line), gates: [{ name: 'open', run: 'true' }] });
    const [shell] = waitingShells(box);
    expect([outside(box, 'who'), x.state().iterations]).toEqual([null, 0]);

    expect(await go()).toMatchObject({ outcome: 'ok' });
    expect(outside(box, 'who')).toBe(`${shell} 1\n`);
    await until('what it left behind is gone', () => !isAlive(Number(outside(box, 'stray'))));
    const prompt = outside(box, 'prompt');
    await x.tick();
    expect([outside(box, 'prompt'), prompt?.[0]]).toEqual([prompt, '#']);
  });

  test.each([
    ['pause', (box: Sandbox) => box.must('pause', 'x'), /paused/],
    ['freeze', (box: Sandbox) => box.must('freeze'), /kill switch/],
    ['an edit of loop.yaml', (box: Sandbox) => box.write('.loops/x/loop.yaml', 'command: "true"'), /has changed/],
    ['a gate that shuts', (box: Sandbox) => box.write('shut', ''), /^open: /],
  ])('ends without running anything if %s comes before the cue', async (_, change, reason) => {
    const { box, x, go } = await begunAhead({ command: TRACE, gates: [{ name: 'open', run: '[ ! -e shut ]' }] });
    expect(waitingShells(box)).toHaveLength(1);
    await change(box);
    expect(await go()).toMatchObject({ outcome: 'refused', reason: expect.stringMatching(reason) });
    await until('the shell has gone', () => waitingShells(box).length === 0);
    expect([runs(box), x.state().iterations]).toEqual([[], 0]);
  });

  test('is started anew if it was killed meanwhile', async () => {
    const { box, go } = await begunAhead({ command: TRACE });
    const [shell] = waitingShells(box) as [number];
    process.kill(shell, 'SIGKILL');
    await until('it has been reaped', () => !readdirSync('/proc').includes(String(shell)));
    expect([(await go()).outcome, runs(box)]).toEqual(['ok', ['1']]);
  });

  test('is not started ahead where BASH_ENV would run before the gates', async () => {
    const box = sandbox({ git: false });
    box.write('.env', `BASH_ENV=${join(box.root, 'rc')}`);
    box.write('rc', TRACE);
    const { go } = await begunAhead({ command: 'true', env_file: '.env' }, box);
    expect(waitingShells(box)).toEqual([]);
    expect([(await go()).outcome, runs(box)]).toEqual(['ok', ['1']]);
  });

  test('runs nothing if the daemon is killed before the moment', async () => {
    const box = sandbox({ git: false });
    const line = 'echo "$LOOPCTL_LOOP $LOOPCTL_TICK" >> "$OUTSIDE/runs"';
    const loops = [];
    for (let index = 0; index < 20; index++)
      loops.push(await directLoop(box, { command: line, schedule: '*/2 * * * * *' }, `x${index}`));
    const daemon = spawn(process.execPath, [LOOPCTL, 'daemon'], { env: box.env, stdio: 'ignore' });
    onTestFinished(() => void daemon.kill('SIGKILL'));
    // A shell that has been let go has its limit set.
    const isUnreleased = (pid: number) => {
      const limits = attempt(() => readFileSync(`/proc/${pid}/limits`, 'utf8'));
      return limits.known && limits.value === readFileSync(`/proc/${daemon.pid}/limits`, 'utf8');
    };
    await until('a shell waits', () => waitingShells(box).some(isUnreleased) && daemon.kill('SIGKILL'));
    await until('every shell has gone', () => waitingShells(box).length === 0);
    const started = loops.flatMap((x) =>
      Array.from({ length: x.state().iterations }, (_, n) => `${x.loop.name} ${n + 1}`),
    );
    expect(runs(box).filter((run) => !started.includes(run))).toEqual([]);
  });
});

test('in a hurry the journal says `started` before the command runs, and the snapshot follows while it does', async () => {
  const box = sandbox({ git: false });
  const point = barrier(box);
  const command = `tail -n 1 .loops/.store/loops/x/journal.jsonl > "$OUTSIDE/seen"; ${point.line}`;
  const { x, go } = await begunAhead({ command }, box);
  const result = go();
  await point.reached();
  expect(JSON.parse(outside(box, 'seen') as string).events).toContainEqual(expect.objectContaining({ is: 'started' }));
  await until('it has followed', () => JSON.parse(readFileSync(snapshotFile(x.loop), 'utf8')).iteration_count === 1);
  point.open();
  expect(await result).toMatchObject({ outcome: 'ok' });
  expect(loadLoop(x.loop, 'whole')).toMatchObject({ damage: null, stale: false, seq: 3 });
});

test('not even a gate runs for a loop that was paused before the cue', async () => {
  const { box, go } = await begunAhead({ command: TRACE, gates: [{ name: 'traced', run: TRACE }] });
  await box.must('pause', 'x');
  expect([(await go()).outcome, runs(box)]).toEqual(['refused', []]);
});

test('what was approved before the cue is what runs', async () => {
  const { box, x, go } = await begunAhead({ command: 'echo old >> "$OUTSIDE/runs"' });
  x.configure({ command: 'echo new >> "$OUTSIDE/runs"' });
  await x.approve();
  expect([(await go()).outcome, runs(box)]).toEqual(['ok', ['new']]);
});

test('a hurried tick that is refused leaves no snapshot behind the journal', async () => {
  const { box, x, go } = await begunAhead({ command: TRACE, gates: [{ name: 'freezer', run: `loopctl freeze` }] });
  expect(await go()).toMatchObject({ outcome: 'refused' });
  expect([runs(box), loadLoop(x.loop, 'whole').stale]).toEqual([[], false]);
});
