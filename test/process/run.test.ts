import { existsSync, readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { capture, readOutput } from '../../src/process/capture.js';
import { Excerpt } from '../../src/process/excerpt.js';
import { createGuardian } from '../../src/process/guardian.js';
import { runTree } from '../../src/process/run.js';
import { isAlive } from '../support/processes.js';
import { sandbox, until } from '../support/sandbox.js';

function surroundings() {
  const box = sandbox({ git: false });
  return { box, where: { guardian: createGuardian(box.host), cwd: box.root, env: box.env } };
}

test('a failure early in a pipe is a failure', async () => {
  const output = await readOutput(surroundings().where, { command: 'false | wc -l', timeoutMs: 60_000 });
  expect(output).toEqual({ known: false, why: '`false | wc -l` exited with 1' });
});

test('a list of arguments reaches the program untouched by any shell', async () => {
  const command = ['printf', '%s|', '$HOME', 'a b', '; exit 9'];
  expect(await readOutput(surroundings().where, { command, timeoutMs: 60_000 })).toEqual({
    known: true,
    value: '$HOME|a b|; exit 9|',
  });
});

test('endless output is stopped at the limit', async () => {
  const { ending } = await capture(surroundings().where, { command: 'yes', timeoutMs: 60_000 });
  expect(ending).toEqual({ is: 'stopped', why: 'it printed more than 1 MB' });
});

test('a command that ignores SIGTERM still ends at its timeout', async () => {
  const { ending } = await capture(surroundings().where, { command: "trap '' TERM; sleep 600", timeoutMs: 200 });
  expect(ending).toEqual({ is: 'timed_out', afterMs: 200 });
});

test('silence ends a command', async () => {
  const ending = await runTree(surroundings().where, {
    command: 'sleep 600',
    timeoutMs: null,
    silenceMs: 100,
    onOutput() {},
  });
  expect(ending).toEqual({ is: 'silent', afterMs: 100 });
});

test("a command does not read the person's .bashrc", async () => {
  const { box, where } = surroundings();
  box.write('../home/.bashrc', 'echo read >> "$OUTSIDE/bashrc"');
  await capture(where, { command: 'true', timeoutMs: 60_000 });
  expect(existsSync(box.path('../bashrc'))).toBe(false);
});

test('a missing folder is a reason, not a crash', async () => {
  const { ending } = await capture(
    { ...surroundings().where, cwd: '/no/such/folder' },
    { command: 'true', timeoutMs: 60_000 },
  );
  expect(ending.is).toBe('unstarted');
});

describe.runIf(process.platform === 'linux')('on Linux', () => {
  test('a child that left the session and emptied its environment is killed with the rest', async () => {
    const { box, where } = surroundings();
    const command = `env -i setsid -f /bin/sh -c 'echo $$ > pid.new; /bin/mv pid.new pid; exec /bin/sleep 600'; until [ -e pid ]; do sleep 0.01; done`;
    expect((await capture(where, { command, timeoutMs: 60_000 })).ending).toEqual({ is: 'exited', code: 0 });
    const pid = Number(readFileSync(box.path('pid'), 'utf8'));
    expect(await until('the sleeper is gone', () => !isAlive(pid))).toBe(true);
  });
});

test('an excerpt keeps all that fits, or both ends, however the output was cut into chunks', () => {
  const room = fc.nat(12);
  const chunks = fc.array(fc.stringMatching(/^[a-z]{0,20}$/), { maxLength: 8 });
  const holds = fc.property(room, room, chunks, (head, lessOne, texts) => {
    const [tail, all] = [lessOne + 1, texts.join('')];
    const excerpt = new Excerpt(head, tail);
    for (const text of texts) excerpt.add(Buffer.from(text));
    const leftOut = all.length - head - tail;
    const ends = `${all.slice(0, head)} [… ${leftOut} bytes left out …] ${all.slice(-tail)}`;
    expect(excerpt.text()).toBe(leftOut > 0 ? ends : all);
  });
  fc.assert(holds, { seed: 1, numRuns: 1000 });
});
