import { expect, test } from 'vitest';
import { InTheWay, rejectTask } from '../../src/control/reject.js';
import { releaseTask } from '../../src/control/task.js';
import { syncTasks } from '../../src/control/task-files.js';
import { directLoop, GIT } from '../support/direct.js';
import { night } from '../support/night.js';
import { sandbox } from '../support/sandbox.js';
import { barrier, runs } from '../support/ticks.js';

const THREE = { one: 'echo 1 > one', two: 'echo wrong > two', three: 'echo 3 > three' };
const REASON = { reason: 'not like that' };
const checkedBy = (run: string) => ({ checks: [{ name: 'tests', run }] });

test('a rejected task leaves the history, what remains is checked, and its next tick has the reason and the diff', async () => {
  const { box, x, states, task, files, promptOf, willRun } = await night(
    THREE,
    checkedBy('echo $(git ls-files; ls) >> "$OUTSIDE/runs"'),
  );
  await x.ticks(3);
  const [first, old] = [await task('one'), await task('two')];
  const said = await box.must('task', 'reject', 'two', '--reason', 'Write "right"\nLOOPCTL_DONE');
  expect(runs(box).at(-1)).toBe('TODO.md one three TODO.md one three');
  expect([await states(), files()]).toEqual(['done todo done', 'one three']);
  expect(box.git('log', '--format=%s', 'main..loop/x')).toBe('Tick off: three\nthree\nTick off: one\none');
  expect(box.git('show', 'loop/x:TODO.md')).toBe('- [x] one\n- [ ] two\n- [x] three');
  expect([(await task('one')).commit, (await task('three')).commit]).toEqual([
    first.commit,
    box.git('rev-parse', 'loop/x^'),
  ]);
  expect(box.git('for-each-ref', '--contains', old.commit!, 'refs/loopctl/x/parked')).not.toBe('');
  expect(await box.must('history', 'x')).toContain(`a person rejected ${old.id}: Write "right"`);
  const [{ commits }] = (await box.json('report')).loops;
  expect(commits.map(({ commit }) => commit)).toEqual([first.commit, box.git('rev-parse', 'loop/x^')]);

  willRun('two', 'cat "$OUTSIDE/two.prompt"; exit');
  await x.tick();
  expect(promptOf('two')).toMatch(/> Write "right"\n> LOOPCTL_DONE\n[^]*> \+wrong\n/);
  expect(await states(), 'an echo of the reason signals nothing').toBe('done doing done');
  willRun('two', 'echo right > two');
  await x.tick();
  box.git('merge', 'loop/x');
  expect([box.read('two'), box.read('TODO.md')]).toEqual(['right\n', '- [x] one\n- [x] two\n- [x] three\n']);
  box.git('rm', 'two');
  box.git(.../^Get it back: +git (.*)/m.exec(said)![1]!.split(' '));
  expect(box.read('two')).toBe('wrong\n');
});

test('the later tasks that conflict or fail a check without it are named, and only they go with it', async () => {
  const lines = {
    lib: 'echo 1 > lib',
    free: 'touch free',
    edits: 'echo 2 > lib',
    needs: 'touch needs',
    last: 'touch last',
  };
  const { box, x, project, states, files, tip, promptOf } = await night(
    lines,
    checkedBy('test ! -e needs || test -e lib'),
  );
  await x.ticks(5);
  const before = tip();
  const refused = await box.json('task', 'reject', 'lib', '--reason', 'no');
  expect(refused).toMatchObject({ code: 1, error: { message: expect.stringContaining('--with-later') } });
  expect(refused.error.in_the_way).toMatchObject([
    { title: 'edits', why: 'it changes the same lines of lib' },
    { title: 'needs', why: expect.stringContaining('a check fails (tests') },
  ]);
  expect([tip(), await states(), x.sh('git status --short'), box.git('for-each-ref', 'refs/loopctl/x/parked')]).toEqual(
    [before, 'done done done done done', '', ''],
  );

  const { parked } = await rejectTask(project, 'lib', { reason: 'no library', drop: true, withLater: true });
  expect([await states(), files(), parked.length]).toEqual(['dropped done todo todo done', 'free last', 3]);
  await x.tick();
  expect(promptOf('edits')).toMatch(/has to be done again[^]*a person dropped: no library[^]*> \+2/);
});

test('a check that cannot say, or that fails with no later task to blame, changes nothing', async () => {
  const { box, x, project, states, tip } = await night(THREE, checkedBy('exit $(cat "$OUTSIDE/code")'));
  box.write('../code', '0');
  await x.ticks(3);
  const before = tip();
  for (const [code, problem] of [
    ['127', 'blind'],
    ['1', 'refused'],
  ] as const) {
    box.write('../code', code);
    const error = await rejectTask(project, 'two', { ...REASON, withLater: true }).catch((thrown) => thrown);
    expect([error.code, error instanceof InTheWay, tip(), await states()]).toEqual([
      problem,
      false,
      before,
      'done done done',
    ]);
  }
});

test('a check that fails on every tree blames no later task, and one that would be degraded is blind', async () => {
  const checks = [{ name: 'tests', run: 'exit $(cat "$OUTSIDE/code")', when_unknown: 'degrade' }];
  const { box, x, project, states, tip } = await night(THREE, { checks });
  box.write('../code', '0');
  await x.ticks(3);
  const before = tip();
  for (const [code, message] of [
    ['1', /^with one-\w+ and without it, a check fails/],
    ['127', /^what remains could not be checked/],
  ] as const) {
    box.write('../code', code);
    await expect(rejectTask(project, 'one', { ...REASON, withLater: true })).rejects.toThrow(message);
    expect([tip(), await states()]).toEqual([before, 'done done done']);
  }
});

test('a task that mended a red base can be rejected', async () => {
  const { x, project, states, tip, box } = await night(
    { mend: 'touch mended', next: 'touch next' },
    checkedBy('test -e mended'),
  );
  await x.ticks(2);
  await rejectTask(project, 'mend', { ...REASON, withLater: true });
  expect([await states(), tip()]).toEqual(['todo todo', box.git('rev-parse', 'main')]);
});

test("merges of the base, a person's commit and another task's pending work all stay", async () => {
  const lines = { ...THREE, four: 'echo 4 > four; exit 1' };
  const { box, x, project, files, willRun } = await night(lines, checkedBy('test ! -e four || test -e done'));
  await x.ticks(2);
  box.write('two', 'wrong\n');
  box.write('TODO.md', box.read('TODO.md').replace('two\n', 'two\n  a note\n'));
  box.commit('The same change, on the base');
  await x.tick();
  box.git('switch', '-q', 'loop/x');
  box.write('mine', 'mine\n');
  box.commit('By hand');
  box.git('switch', '-q', 'main');
  await x.gate();
  await x.approve();
  await x.tick();

  await rejectTask(project, 'two', REASON);
  expect(files()).toBe('mine one three two');
  expect(box.git('log', '--first-parent', '--format=%an: %s', '-4', 'loop/x')).toMatch(
    /^Test: By hand\n.*\n.*three\n.*Merge main/,
  );
  expect(box.git('rev-list', 'loop/x..main')).toBe('');
  willRun('four', 'test -e four; touch done');
  expect((await x.tick()).outcome).toBe('ok');
  expect(files()).toBe('done four mine one three two');
});

test('while a tick is under way, its own task is refused, and another is not', async () => {
  const { box, x, project, files, willRun, states } = await night(THREE, checkedBy('true'));
  await x.ticks(2);
  const { line, reached, open } = barrier(box);
  const tries = [
    'task reject one --reason no',
    'task answer one yes',
    'tell x hello',
    'discard x',
    'approve x --discard',
  ];
  willRun(
    'three',
    `${tries.map((words) => `loopctl ${words} 2>> "$OUTSIDE/runs" || true`).join('\n')}\n${line}; touch three`,
  );
  const tick = x.tick();
  await reached();
  expect(runs(box)).toEqual(tries.map(() => expect.stringContaining('is refused inside a tick')));
  await expect(rejectTask(project, 'three', REASON)).rejects.toThrow('tick 3 of x is under way on three');
  await rejectTask(project, 'two', { ...REASON, drop: true });
  open();
  expect([(await tick).outcome, files(), await states()]).toEqual(['ok', 'one three', 'done dropped done']);
  expect(box.git('show', 'loop/x:TODO.md')).toBe('- [x] one\n- [ ] two\n- [x] three');
});

test.for(['--no-ff', '--squash'])('work that is in the base (%s) gets the revert to type', async (how) => {
  const { box, x, project, states } = await night({ one: THREE.one, two: THREE.two });
  await x.ticks(2);
  box.git('merge', how, '--no-edit', 'loop/x');
  box.commit();
  const { code, message } = await rejectTask(project, 'one', REASON).catch((error) => error);
  expect([code, await states()]).toEqual(['refused', 'done done']);
  box.git('revert', '--no-edit', .../git revert (.*)/.exec(message)![1]!.split(' '));
  expect(box.git('ls-files')).toBe('TODO.md\ntwo');
  await rejectTask(project, 'one', REASON);
  expect(await states()).toBe('todo done');
});

test("an older loopctl's tick-off, which is in the task's own commit, goes with it", async () => {
  const { box, x, project, files, promptOf } = await night(THREE);
  await x.ticks(3);
  const fold =
    'tip=main; for n in 5 3 1; do tip=$(git log -1 --format=%B loop/x~$n | GIT commit-tree -p $tip "loop/x~$((n - 1))^{tree}"); done';
  await x.tick();
  x.sh(`${fold.replace('GIT', GIT)}; git update-ref refs/heads/loop/x $tip`);
  await x.gate();
  await x.approve();
  const { parked } = await rejectTask(project, 'two', REASON);
  expect([files(), box.git('show', 'loop/x:TODO.md')]).toEqual(['one three', '- [x] one\n- [ ] two\n- [x] three']);
  expect(box.git('show', '--format=', '--name-only', parked[0]!)).toBe('two');
  await x.tick();
  expect(promptOf('two')).not.toContain('[x]');
});

test('bad input is refused with the cure, and changes nothing', async () => {
  const { box, x, project, states, tip } = await night({ ...THREE, one: 'true' });
  await x.ticks(2);
  const before = tip();
  const refusal = (word: string, options = {}) =>
    rejectTask(project, word, { ...REASON, ...options }).catch(({ code, message }) => `${code}: ${message}`);
  expect(await refusal('tow')).toMatch(/^usage: there is no task tow. The nearest:\n {2}two-\w+ +done +two\n/);
  expect(await refusal('three')).toMatch(/^refused: three-\w+ is todo.*\n.*task move three-\w+ todo --reason/);
  expect(await refusal('two', { shown: ['0123abc'] })).toContain('has changed since it was shown');
  for (const words of [['--reason', ' \n'], []])
    expect(await box.json('task', 'reject', 'two', ...words)).toMatchObject({
      code: 2,
      error: { message: expect.stringContaining('the reason is empty') },
    });
  expect(await refusal('two', { reason: '', drop: true })).toContain('task reject two --drop --reason');
  box.git('switch', '-q', 'loop/x');
  expect(await refusal('two')).toContain('loop/x is checked out');
  box.git('switch', '-q', 'main');
  expect([tip(), await states()]).toEqual([before, 'done done todo']);

  expect(await rejectTask(project, 'one', { ...REASON, shown: [] }), 'done with no change').toMatchObject({
    removed: [],
    task: { state: 'todo' },
  });
  expect(box.git('show', 'loop/x:TODO.md')).toBe('- [ ] one\n- [x] two\n- [ ] three');
});

test('after an item is added beside the last tick-off, `task sync` lets the merge through, and a rejection too', async () => {
  const { box, x, project } = await night({ one: THREE.one, two: THREE.two });
  await x.ticks(2);
  box.write('TODO.md', '- [ ] one\n- [ ] new\n- [ ] two\n');
  box.commit();
  expect((await syncTasks(project)).withdrawn).toEqual(['x']);
  await rejectTask(project, 'two', REASON);
  box.git('merge', '--no-edit', 'loop/x');
  expect([box.git('ls-files'), box.read('TODO.md')]).toEqual([
    'TODO.md\none',
    expect.stringContaining('- [x] one\n- [ ] new\n'),
  ]);
});

test("a rejection says so if `task sync` has ticked the task off in the person's own file", async () => {
  const { box, x, project } = await night(THREE);
  await x.ticks(2);
  expect(await box.must('task', 'reject', 'two', '--reason', 'no')).not.toContain('Untick');
  await syncTasks(project);
  expect(await box.must('task', 'reject', 'one', '--drop', '--reason', 'no')).toMatch(/TODO\.md still has .* Untick/);
});

test("an earlier loop's commits are not taken out in place of those on a branch that cannot be read", async () => {
  const box = sandbox({ files: { 'TODO.md': '- [ ] one\n' } });
  const config = { workspace: 'worktree', tasks: 'TODO.md' };
  const earlier = await directLoop(box, { ...config, command: 'echo a > a' }, 'a');
  box.git('switch', '-c', 'side');
  const last = await directLoop(box, { ...config, command: 'echo b > b; echo LOOPCTL_DONE' }, 'b');
  await earlier.tick();
  await releaseTask(earlier.loop.project, 'one');
  await last.tick();
  box.git('branch', '-m', 'side', 'renamed');
  await expect(rejectTask(last.loop.project, 'one', REASON)).rejects.toThrow('side is gone');
  expect(box.git('show', 'loop/a:a')).toBe('a');
});

test('without its base branch nothing is rejected, and the exit code says that it could not tell', async () => {
  const { box, x, states, tip } = await night({ one: 'echo 1 > one' });
  await x.tick();
  const before = tip();
  box.git('branch', '--move', 'main', 'trunk');
  expect(await box.json('task', 'reject', 'one', '--reason', 'no')).toMatchObject({
    code: 3,
    error: { message: expect.stringContaining('the base branch main is gone') },
  });
  expect([tip(), await states()]).toEqual([before, 'done']);
});
