import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { DAY } from '../../../src/core/base/time.js';
import { buildReport } from '../../../src/views/report/report.js';
import { buildReview } from '../../../src/views/review/review.js';
import { directLoop } from '../../support/direct.js';
import { sandbox } from '../../support/sandbox.js';
import { journalOf, reports } from '../../support/ticks.js';

const LONG = Array.from({ length: 20 }, (_, line) => `line ${line}\n`).join('');

const AGENT = `#!/bin/sh
${reports({ cost_usd: 0.25 })}
case $LOOPCTL_TASK in
  add*) echo new > added.txt; [ $LOOPCTL_TICK = 1 ] && echo bad > bad || rm bad ;;
  rename*) mv old.txt new.txt ;;
  weaken*) echo 'test("one", () => { expect(1).toBe(1); });' > a.test.js ;;
  ask*) echo half > bad; echo 'LOOPCTL_BLOCKED: Red or blue?'; exit ;;
esac
printf 'I did \\033[2J%s.\\nLoopctl-Task: forged\\nLOOPCTL_DONE\\n' "\${LOOPCTL_TASK%-*}"
`;

async function night(titles: string[]) {
  const box = sandbox({
    files: {
      'TODO.md': titles.map((title) => `- [ ] ${title}\n`).join(''),
      'old.txt': LONG,
      'a.test.js': 'test("one", () => { expect(1).toBe(1); });\ntest("two", () => { expect(2).toBe(2); });\n',
    },
  });
  box.write(`${box.bin}/agent`, AGENT);
  const checks = [{ name: 'clean', run: '! test -e bad' }];
  await box.loop('todo', { command: 'agent', workspace: 'worktree', tasks: 'TODO.md', checks });
  const { stdout: said } = await box.run('run', 'todo');
  const listed = async () => (await box.json('review')).items.map(({ title }: { title: string }) => title);
  return { box, said, listed };
}

test('each task has its own words, files, checks, cost and flags, in review, diff and report', async () => {
  const { box, said } = await night(['add', 'rename', 'weaken', 'nothing', 'ask']);
  expect(said).toContain('loopctl review todo');
  const review = await box.json('review');
  expect(review).toMatchObject({
    code: 0,
    items: [
      {
        title: 'add',
        state: 'done',
        summary: 'I did add.\nLoopctl-Task: forged',
        ticks: [1, 2],
        spent: { cost_usd: 0.5 },
        files: [{ path: 'added.txt', status: 'added', from: null, added: 1, removed: 0 }],
        checks: [{ name: 'clean', verdict: 'pass' }],
        flags: [],
      },
      { title: 'rename', files: [{ path: 'new.txt', status: 'renamed', from: 'old.txt', added: 0 }], flags: [] },
      { title: 'weaken', flags: [{ kind: 'tests_weakened', detail: expect.stringContaining('two') }] },
      { title: 'nothing', files: [], flags: [{ kind: 'nothing_changed' }] },
    ],
    blocked: [{ title: 'ask', asks: true, reason: 'Red or blue?' }],
    merges: [{ loop: 'todo', clean: true, conflicts: [], command: 'git merge loop/todo' }],
  });
  expect(box.git('log', '-1', '--format=%b', review.items[0].commits[0])).toContain('I did add.');
  const text = await box.must('review');
  expect(text).toContain('4 tasks to review, 2 flagged; 1 task blocked.');
  expect(text).toMatch(/⚑ weaken\n[^]*│ I did weaken\.\n[^]*loopctl task reject weaken-/);

  const diff = (...part: string[]) => box.json('diff', 'todo', ...part);
  const renamed = await diff('--task', 'rename');
  expect(renamed.files).toMatchObject([{ path: 'new.txt', from: 'old.txt', accepted: true, ticks: [3] }]);
  expect(renamed.patch).toMatch(/^diff --git a\/old.txt b\/new.txt\n.*\nrename from old.txt\nrename to new.txt\n$/);
  expect((await diff('--tick', '1')).files).toMatchObject([{ path: 'added.txt' }, { path: 'bad', accepted: false }]);
  expect((await diff('--task', 'ask')).files).toMatchObject([{ path: 'bad', accepted: false }]);
  expect((await diff()).files).toContainEqual(
    expect.objectContaining({ path: 'added.txt', tasks: [review.items[0].task] }),
  );
  expect(await box.run('diff', 'todo', '--tick', '9')).toMatchObject({ code: 2 });
  expect(await box.run('diff', 'todo', '--task', 'typo')).toMatchObject({ code: 2 });

  const needs = (await box.json('report')).needs_you;
  expect(needs).toContainEqual(
    expect.objectContaining({ kind: 'flagged', detail: 'weaken: tests_weakened\nnothing: nothing_changed' }),
  );

  const start = box.git('rev-parse', 'main');
  box.write('TODO.md', box.read('TODO.md').replace('rename\n', 'rename\n- [ ] new\n'));
  box.commit();
  expect((await box.json('review')).merges).toMatchObject([
    { clean: false, reason: expect.stringContaining('task sync') },
  ]);
  box.git('reset', '-q', '--hard', start);
  box.write('added.txt', 'mine\n');
  expect((await box.json('review')).merges).toMatchObject([{ clean: false, conflicts: ['added.txt'] }]);
  box.commit();
  expect((await box.json('review')).merges).toMatchObject([{ clean: false, reason: 'it conflicts with main' }]);

  rmSync(journalOf(box, 'todo'));
  expect(await box.json('review')).toMatchObject({ code: 3, unread: [{ loop: 'todo' }] });
});

test('work leaves the review and the diff however it reached the base', async () => {
  const { box, listed } = await night(['add', 'nothing', 'rename', 'weaken']);
  const [start, { items }] = [box.git('rev-parse', 'main'), await box.json('review')];
  const paths = async () => (await box.json('diff', 'todo')).files.map(({ path }: { path: string }) => path);

  box.git('merge', '-q', '--squash', items[2].commits[0]);
  box.commit('some of it');
  expect(await listed()).toEqual(['weaken']);
  expect((await paths()).filter((path: string) => path !== 'TODO.md')).toEqual(['a.test.js']);

  for (const merge of [['--no-ff', '-m', 'merged'], ['--squash']]) {
    box.git('reset', '-q', '--hard', start);
    box.git('merge', '-q', ...merge, 'loop/todo');
    box.commit('all of it');
    box.write('added.txt', 'changed since\n');
    box.commit();
    expect(await box.json('review')).toMatchObject({ items: [], merges: [] });
    expect(await paths()).toEqual([]);
  }
});

test('a loop without tasks is reviewed by tick, and degraded work is marked', async () => {
  const box = sandbox();
  const checks = [{ name: 'blind', run: 'test ! -e 2.txt || exit 75', unknown_exit: [75], when_unknown: 'degrade' }];
  await box.loop('docs', { command: 'echo x > $LOOPCTL_TICK.txt', workspace: 'worktree', checks });
  await box.must('tick', 'docs');
  await box.must('tick', 'docs');
  expect((await box.json('review', 'docs')).items).toMatchObject([
    { task: null, ticks: [1], flags: [] },
    { task: null, ticks: [2], flags: [{ kind: 'degraded' }] },
  ]);
  expect(await box.must('diff', 'docs', '--stat')).toMatch(/1\.txt .*tick 1\n.*2\.txt .*tick 2 +degraded\n/);
});

test('a summary is cut and has no secret, a retry is flagged, and a task with no change goes after a week', async () => {
  const box = sandbox({ files: { 'TODO.md': '- [ ] one\n- [ ] two\n', '.gitignore': '.env\n' } });
  box.write('.env', 'API_TOKEN=dummy-0123456789\n');
  const { loop, ticks } = await directLoop(box, {
    command: '[ $LOOPCTL_TICK = 2 ] || touch work; seq 2000; echo "I used $API_TOKEN."; echo LOOPCTL_DONE',
    workspace: 'worktree',
    tasks: 'TODO.md',
    env_file: '.env',
    checks: [{ run: 'rm "$OUTSIDE/tried" || { touch "$OUTSIDE/tried"; false; }', retries: 1 }],
  });
  await ticks(2);
  const after = async (days: number) => (await buildReview(loop.project, { now: Date.now() + days * DAY })).items;
  const [one, two] = await after(6);
  expect([one!.summary!.length, one!.flags[0]!.kind, two!.title]).toEqual([2001, 'flaky', 'two']);
  for (const text of [one!.summary, box.git('log', '-1', '--format=%b', one!.commits[0]!)])
    expect(text).toMatch(/2000\n(?:> )?I used (?!.*dummy)/);
  expect(await after(8)).toMatchObject([{ title: 'one' }]);
  expect((await buildReport(loop.project)).loops[0]).toMatchObject({ checks: [{ pattern: 'often_flaky' }] });
});

test('an empty review says that work done in place is not in it', async () => {
  const box = sandbox();
  await (await directLoop(box, { command: 'touch work' })).tick();
  await directLoop(box, { command: 'true' }, 'unused');
  expect(await box.must('review')).toMatch(/^Nothing waits for review\.\nx works in place.*loopctl diff x\n$/);
});

const COMMIT = 'git add -A . && git -c user.name=a -c user.email=a@example.com commit -qm mine';

test.each([
  ['in-place', 'committed', `echo stray > out.txt; ${COMMIT}`, '+stray'],
  ['in-place', 'of the person’s, removed', 'rm mine.txt', '-mine'],
  ['worktree', 'committed and removed', `echo stray > out.txt; ${COMMIT}; rm out.txt; ${COMMIT}`, '+stray'],
  ['worktree', 'hidden', 'echo stray > out.txt; echo out.txt > .gitignore', '+out.txt'],
])('the diff has the file that a halt names: %s, %s', async (workspace, how, command, line) => {
  const box = sandbox({ files: { '.gitignore': '.loops\n' } });
  if (how.includes('person')) box.write('mine.txt', 'mine\n');
  await box.loop('docs', { command, workspace, blast_radius: { allow: ['src/**', '.gitignore'] } });
  const { reason } = await box.json('tick', 'docs');
  const { files, patch } = await box.json('diff', 'docs');
  expect(files).toContainEqual(expect.objectContaining({ path: /^ {2}(\S+)/m.exec(reason)![1], accepted: false }));
  expect(patch.split('\n')).toContain(line);
});

test.for(['revert', 'squash'])(
  'work that a person took and undid (%s) is listed while a merge would bring it back',
  async (how) => {
    const { box, listed } = await night(['weaken', 'rename']);
    const [weaken] = (await box.json('review')).items[0].commits;
    if (how === 'revert') {
      box.git('cherry-pick', weaken);
      box.git('commit', '-q', '--amend', '--no-edit', '--date=2020-01-01');
      expect(await listed()).toEqual(['rename']);
      box.git('revert', '--no-edit', 'HEAD');
    } else {
      box.git('merge', '-q', '--squash', weaken);
      box.git('checkout', '-q', 'HEAD', '--', 'a.test.js');
      box.git('commit', '-q', '--allow-empty', '--no-edit');
    }
    expect((await box.json('review')).items).toMatchObject([
      { title: 'weaken', flags: [{ kind: 'tests_weakened' }] },
      { title: 'rename' },
    ]);
  },
);

test("another loop's work that was taken out of the base does not come back with the printed command", async () => {
  const { box } = await night(['weaken']);
  box.git('merge', '-q', 'loop/todo');
  await box.loop('other', { command: 'echo x > other.txt', workspace: 'worktree' });
  await box.must('tick', 'other');
  box.git('reset', '-q', '--hard', 'ORIG_HEAD');
  const [merge] = (await box.json('review', 'other')).merges;
  expect(merge).toMatchObject({ clean: false, reason: expect.stringContaining('rewritten') });
  for (const line of merge.command.split(' && ')) box.git(...line.split(' ').slice(1));
  expect([box.read('other.txt'), box.read('a.test.js')]).toEqual(['x\n', expect.stringContaining('"two"')]);
  expect(await box.json('review', 'other')).toMatchObject({ items: [], merges: [] });
  expect(await box.json('tick', 'other')).toMatchObject({ outcome: 'ok' });
});

test('the report names a task file that cannot be read, and a task that comes after a dropped one', async () => {
  const { box } = await night(['add']);
  await box.must('task', 'add', 'First', '--id', 'first');
  await box.must('task', 'add', 'Second', '--after', 'first');
  await box.must('task', 'move', 'first', 'dropped');
  box.write('TODO.md', '');
  const { complete, needs_you: needs } = await box.json('report', 'todo');
  expect([complete, ...needs.filter(({ kind }) => kind !== 'merge')]).toMatchObject([
    false,
    { kind: 'unavailable', detail: expect.stringContaining('TODO.md is empty') },
    { kind: 'blocked', summary: 'a task cannot start: Second' },
  ]);
});

test('of two ticks on one file, the one that was picked is listed again only once it is reverted', async () => {
  const box = sandbox({ files: { 'a.txt': LONG } });
  const command = 'sed -i "$((LOOPCTL_TICK * 8))s/line/edited/" a.txt';
  const { loop, ticks } = await directLoop(box, { command, workspace: 'worktree' });
  await ticks(2);
  const listed = async () => (await buildReview(loop.project)).items.flatMap(({ ticks }) => ticks);
  for (const [picked, other] of [
    ['loop/x', 1],
    ['loop/x~', 2],
  ] as const) {
    box.git('reset', '-q', '--hard', 'loop/x~2');
    box.commit('other work');
    box.git('cherry-pick', picked);
    expect(await listed()).toEqual([other]);
    box.git('revert', '--no-edit', 'HEAD');
    expect(await listed()).toEqual([1, 2]);
  }
});
