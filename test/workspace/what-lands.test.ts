import { expect, test } from 'vitest';
import { directLoop, GIT } from '../support/direct.js';
import { sandbox } from '../support/sandbox.js';
import { outside, runs, TRACE } from '../support/ticks.js';

async function working(config: object, files: Record<string, string> = {}) {
  const box = sandbox({ files: { 'src/x': 'none\n', other: 'none\n', ...files } });
  const loop = await directLoop(box, { workspace: 'worktree', ...config });
  return {
    box,
    loop,
    landed: () => box.git('diff', '--name-only', '--no-renames', 'main...loop/x').split('\n').filter(Boolean),
  };
}

test("a formatter's changes are checked again, and are what is committed", async () => {
  const checks = [
    { run: 'sed -i s/bad/good/ src/x; mkdir out; date +%N > out/coverage' },
    { run: `${TRACE}; grep -q good src/x` },
  ];
  const { box, loop, landed } = await working({ command: 'echo bad > src/x', checks });
  expect([await loop.ticks(1), box.git('show', 'loop/x:src/x'), landed(), runs(box)]).toEqual([
    ['ok'],
    'good',
    ['src/x'],
    ['1', '1'],
  ]);
});

test.each([
  ['spoils what an earlier one passed', [{ run: 'grep -q good src/x' }, { run: 'echo bad > src/x' }], 'rejected'],
  ['never stops changing a file', [{ run: 'echo more >> src/x' }], 'rejected'],
  ['formats a file outside the scope', [{ run: 'echo tidy > other' }], 'drifted'],
])('nothing is committed when a check %s', async (_, checks, outcome) => {
  const { loop, landed } = await working({ command: 'echo good > src/x', checks, blast_radius: { allow: ['src/**'] } });
  expect([await loop.ticks(1), landed()]).toEqual([[outcome], []]);
});

test.each([
  ['a check', { checks: [{ run: 'date +%N > coverage.txt' }] }],
  ['`then`', { then: 'date +%N > coverage.txt' }],
])('what %s leaves behind does not keep the loop from following its base', async (_, config) => {
  const { box, loop } = await working({ command: 'cat other > src/x', ...config });
  await loop.tick();
  box.write('other', 'theirs\n');
  box.commit();
  expect([await loop.ticks(1), box.git('show', 'loop/x:src/x')]).toEqual([['ok'], 'theirs']);
});

test("a reviewer gets the task's body, and the text of files that the work calls binary", async () => {
  const command = String.raw`echo '* -diff' > .gitattributes; echo hidden-by-attribute > src/x; printf 'hidden-by-a-nul\n\0' > other`;
  const checks = [{ run: 'cat > "$OUTSIDE/shown"; echo APPROVED', answer: 'text' }];
  const { box, loop } = await working(
    { command, checks, tasks: 'TODO.md' },
    { 'TODO.md': '- [ ] Title\n  The body says how.\n' },
  );
  expect(await loop.ticks(1)).toEqual(['ok']);
  for (const text of ['The body says how.', '+hidden-by-attribute', '+hidden-by-a-nul'])
    expect(outside(box, 'shown')).toContain(text);
});

test('a file beside those that setup and copy made is committed, and a copy undoes no accepted work', async () => {
  const { box, loop, landed } = await working(
    {
      setup: 'mkdir -p gen node_modules/a; touch gen/made node_modules/a/index.js',
      copy: ['conf'],
      command:
        'test -f conf/secret; [ $LOOPCTL_TICK = 2 ] || { touch gen/mine conf/mine node_modules/cache; echo new > conf/app; rm conf/old; }',
    },
    { 'conf/app': 'old\n', 'conf/old': '' },
  );
  box.write('conf/secret', 'key\n');
  expect([await loop.ticks(2), landed()]).toEqual([
    ['ok', 'ok'],
    ['conf/app', 'conf/mine', 'conf/old', 'gen/mine'],
  ]);
  expect(loop.sh('cat conf/app; ls conf')).toBe('new\napp\nmine\nsecret\n');
});

test.each(['worktree', 'in-place'])(
  'a file committed with CRLF under `text eol=lf` is no drift (%s)',
  async (workspace) => {
    const box = sandbox({ files: { 'dos.txt': 'a\r\nb\r\n' } });
    box.write('.gitattributes', '* text eol=lf\n');
    box.git('add', '.gitattributes');
    box.git('commit', '-m', 'attributes');
    const command =
      'touch dos.txt; mkdir -p src; echo $LOOPCTL_TICK > src/x; git add -u; [ $LOOPCTL_TICK != 3 ] || echo c >> dos.txt';
    const loop = await directLoop(box, { workspace, command, blast_radius: { allow: ['src/**'] } });
    expect(await loop.ticks(3)).toEqual(['ok', 'ok', 'drifted']);
  },
);

test.each(['pop', 'apply'])("a person's stash that a tick would %s is kept, and is never committed", async (verb) => {
  const { box, loop, landed } = await working({
    command: `[ $LOOPCTL_TICK != 1 ] || ${GIT} stash ${verb}; echo $LOOPCTL_TICK > src/x`,
  });
  box.write('other', 'private\n');
  box.git('stash', 'push', '-m', 'mine');
  const before = box.git('stash', 'list', '--format=%H %gs');
  expect((await loop.tick()).reason).toContain('stash, "On main: mine"');
  expect([await loop.ticks(1), landed(), box.git('stash', 'list', '--format=%H %gs')]).toEqual([
    ['ok'],
    ['src/x'],
    before,
  ]);
});

test('a stash that a tick drops comes back, and one that the person pops meanwhile does not', async () => {
  const command = `echo $LOOPCTL_TICK > other; if [ $LOOPCTL_TICK = 1 ]; then git stash clear; else git -C "$LOOPCTL_PROJECT" stash pop; fi`;
  const { box, loop } = await working({ command });
  box.write('src/x', 'private\n');
  box.git('stash');
  expect([await loop.ticks(1), box.git('stash', 'list').split('\n').length]).toEqual([['ok'], 1]);
  expect([await loop.ticks(1), box.git('stash', 'list'), box.read('src/x')]).toEqual([['ok'], '', 'private\n']);
  const kept = box.git('for-each-ref', '--format=%(refname)', 'refs/loopctl/x/parked');
  expect(box.git('show', `${kept}:src/x`), 'in case that was the agent').toBe('private');
});

test.each([
  ['echo fix > src/x', 'src/x'],
  ['rm other', 'other'],
  [`echo fix > new; git add new; ${GIT} commit -qm fix`, 'new'],
])("done is not believed of a tick that only did `%s` in the person's checkout", async (edit, file) => {
  const command = `[ $LOOPCTL_TICK = 1 ] || echo real > work; cd "$LOOPCTL_PROJECT"; [ $LOOPCTL_TICK = 1 ] && { ${edit}; } || echo more >> draft; echo LOOPCTL_DONE`;
  const { box, loop } = await working({ command });
  box.write('draft', 'from before the tick\n');
  const { outcome, reason } = await loop.tick();
  expect([outcome, reason.split(': ').at(-1), loop.state().status.is]).toEqual(['rejected', file, 'running']);
  expect([await loop.ticks(1), loop.state().status.is]).toEqual([['ok'], 'done']);
});

test('what a check leaves behind under `loopctl check` is not taken for the work of the next tick', async () => {
  const { box, loop, landed } = await working({ command: 'echo 1 > src/x', checks: ['date +%N > junit.xml'] });
  await box.must('check', 'x');
  expect([await loop.ticks(1), landed()]).toEqual([['ok'], ['src/x']]);
});

test('check names a missing file of `copy` as something to mend, and not as a bug', async () => {
  const box = sandbox({ files: { '.gitignore': 'conf\n', conf: 'x' } });
  await directLoop(box, { command: 'true', workspace: 'worktree', copy: ['conf'], checks: ['true'] });
  box.git('clean', '-fX', 'conf');
  expect(await box.json('check', 'x')).toMatchObject({
    code: 3,
    error: { message: expect.stringMatching(/^`copy` names .*conf, which is not there/) },
  });
});
