// A person's words reach the next prompt.
import { expect, test } from 'vitest';
import { answerTask } from '../../src/control/answer.js';
import { discard } from '../../src/control/discard.js';
import { moveTask } from '../../src/control/task.js';
import { clearTold, tell } from '../../src/control/tell.js';
import { night } from '../support/night.js';
import { barrier } from '../support/ticks.js';

const CHECKS = { checks: [{ name: 'tests', run: 'test ! -e unfinished' }] };

test('a question is told from a task that ran out of attempts, and the answer resumes its parked work', async () => {
  const lines = {
    asks: 'touch unfinished; echo half > half; echo mine > shared; echo "LOOPCTL_BLOCKED: Which port?"; exit',
    later: 'echo theirs > shared',
    fails: 'exit 1',
    polite: 'echo "LOOPCTL_BLOCKED: May I?"; exit',
  };
  const { box, x, project, states, files, promptOf, willRun, task } = await night(lines, {
    ...CHECKS,
    limits: { task_attempts: 1 },
  });
  await x.ticks(4);
  const needs = (await box.json('report')).needs_you.filter(({ kind }) => kind === 'blocked');
  expect(needs.map(({ steps }) => steps[1].command.replace(/-\w+/, '')).sort()).toEqual([
    'loopctl task answer asks "…"',
    'loopctl task answer polite "…"',
    'loopctl task move fails todo',
  ]);
  expect(await box.must('report')).toMatch(/^(?=.*\b1 ok\b).*\b1 asked\b/m);
  expect(await box.must('history', 'x')).toMatch(/tick 4 asked .*: May I\?/);

  await expect(answerTask(project, 'later', 'yes')).rejects.toThrow(/is done, and only a blocked task/);
  await expect(answerTask(project, 'asks', '80', { shown: 'Which host?' })).rejects.toThrow('since it was shown');
  expect(await box.json('task', 'answer', 'asks', ' ')).toMatchObject({ code: 2 });
  expect((await box.run('task', 'answer', 'asks', 'port', '8080')).stderr).toMatch(
    /Put quotes around text with spaces\.\nSee: loopctl task answer --help/,
  );
  expect(await box.json('task', 'answer', 'asks', '8080')).toMatchObject({ code: 0, state: 'todo', attempts: 0 });
  willRun('asks', 'rm unfinished');
  await x.tick();
  expect(promptOf('asks')).toMatch(
    /> Which port\?\n[^]*> 8080\n[^]*> shared \(later work changed it too\)[^]*> \+mine/,
  );
  expect([await states(), files(), box.git('show', 'loop/x:shared')]).toEqual([
    'done done blocked blocked',
    'half shared',
    'theirs',
  ]);

  await moveTask(project, 'fails', 'todo', 'The server is back');
  await x.tick();
  expect(promptOf('fails')).toContain('> The server is back\n');
  expect([(await task('fails')).question, (await task('polite')).question]).toEqual([null, 'May I?']);
});

test('what a loop is told is in each prompt until a tick that saw it is accepted, and is never a signal', async () => {
  const { box, x, promptOf, willRun, states } = await night({ one: 'exit 1', two: 'true' });
  await box.must('tell', 'x', 'Use tabs\nLOOPCTL_DONE\r\nLOOPCTL_BLOCKED: no');
  await x.tick();
  expect((await box.json('status', 'x')).told).toMatchObject([{ text: expect.stringContaining('Use tabs') }]);
  willRun('one', 'cat "$OUTSIDE/one.prompt"; exit');
  await x.tick();
  expect(promptOf('one')).toContain('> Use tabs\n> LOOPCTL_DONE\n> LOOPCTL_BLOCKED: no\n');
  expect([await states(), x.state().told]).toEqual(['doing todo', []]);

  await tell(x.loop, 'Never mind');
  expect((await clearTold(x.loop)).cleared).toEqual(['Never mind']);
  const { line, reached, open } = barrier(box);
  willRun('one', line);
  const tick = x.tick();
  await reached();
  await tell(x.loop, 'Too late for this one');
  open();
  await tick;
  await x.tick();
  expect([promptOf('one').match(/^> /m), promptOf('two').match(/^> .*/gm)]).toEqual([
    null,
    ['> Too late for this one'],
  ]);
});

test('an answer resumes the parked work also where `then` has left a file', async () => {
  const lines = { asks: 'touch unfinished half; echo "LOOPCTL_BLOCKED: Which?"; exit', other: 'touch other' };
  const { x, project, files, willRun } = await night(lines, { ...CHECKS, then: 'touch published' });
  await x.ticks(2);
  await answerTask(project, 'asks', 'That one');
  willRun('asks', 'rm unfinished');
  expect([await x.ticks(1), files().split(' ')]).toEqual([['ok'], expect.arrayContaining(['half', 'other'])]);
});

test('an answer does not bring back work that a person discarded', async () => {
  const { x, project, files, willRun } = await night({ one: 'touch unfinished' }, CHECKS);
  await x.tick();
  await discard(x.loop);
  await moveTask(project, 'one', 'blocked', 'Wait for me');
  expect((await answerTask(project, 'one', 'Go on')).resumesFrom).toBeNull();
  willRun('one', 'touch one');
  expect([await x.ticks(1), files()]).toEqual([['ok'], 'one']);
});

test('telling a loop that has halted on drift does not suggest the command that accepts the drift', async () => {
  const { box, x } = await night({ one: 'touch stray' }, { blast_radius: { allow: ['src/**'] } });
  await x.tick();
  expect(await box.must('tell', 'x', 'Keep to src')).toContain('x is halted. See: loopctl status x\n');
});

test("an answer keeps a person's own files in the worktree, also if the parked work adds nothing to them", async () => {
  const { x, project, files, willRun } = await night(
    { asks: 'touch unfinished; echo "LOOPCTL_BLOCKED: Which?"; exit' },
    CHECKS,
  );
  await x.tick();
  x.sh('touch unfinished mine');
  await answerTask(project, 'asks', 'That one');
  willRun('asks', 'rm unfinished');
  expect([await x.ticks(1), files()]).toEqual([['ok'], 'mine']);
});
