import { cpSync, renameSync, rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { directLoop } from '../support/direct.js';
import { sandbox } from '../support/sandbox.js';
import { gateNamed, runs, TRACE } from '../support/ticks.js';

const EDIT = 'echo "tick $LOOPCTL_TICK" > work';

async function working(config: object = {}, files: Record<string, string> = {}) {
  const box = sandbox({ files: { work: 'none\n', other: 'none\n', ...files } });
  const loop = await directLoop(box, { command: EDIT, workspace: 'worktree', ...config });
  const ahead = () => Number(box.git('rev-list', '--count', 'main..loop/x'));
  return { box, loop, ahead };
}

test('the branch gets exactly the checked tree, with no hook run and no identity, and main is untouched', async () => {
  const { box, loop, ahead } = await working({ checks: [{ run: 'echo left > litter' }] });
  const main = box.git('rev-parse', 'main');
  for (const hook of ['pre-commit', 'post-commit', 'reference-transaction', 'post-checkout'])
    box.write(`.git/hooks/${hook}`, `#!/bin/sh\n${TRACE}\nexit 1\n`);
  box.git('config', 'user.useConfigOnly', 'true');
  await loop.tick();
  expect([box.git('diff', '--name-only', 'main', 'loop/x'), ahead(), runs(box)]).toEqual(['work', 1, []]);
  expect([box.git('rev-parse', 'main'), box.read('work')]).toEqual([main, 'none\n']);
});

test('a tick that changed nothing makes no commit', async () => {
  const { loop, ahead } = await working({ command: 'true' });
  expect([(await loop.tick()).outcome, ahead()]).toEqual(['ok', 0]);
});

test('new commits on the base are merged in, but not while work is pending', async () => {
  const { box, loop } = await working({ checks: [{ run: '[ $LOOPCTL_TICK != 2 ]' }] });
  await loop.ticks(2);
  box.write('other', 'theirs\n');
  box.commit();
  await loop.tick();
  expect(loop.sh('cat other')).toBe('none\n');
  await loop.tick();
  expect([loop.sh('cat other work'), box.git('rev-list', '--count', 'loop/x..main')]).toEqual([
    'theirs\ntick 4\n',
    '0',
  ]);
});

test.each([
  ['merged', ['merge', '--no-ff', '-m', 'merge']],
  ['squashed', ['merge', '--squash']],
])('once its work is %s it restarts from the base, even after later edits to the same lines', async (_, merge) => {
  const { box, loop, ahead } = await working();
  await loop.ticks(2);
  box.git(...merge, 'loop/x');
  box.commit();
  box.write('work', 'edited since\n');
  box.commit();
  box.git('branch', '-D', 'loop/x');
  expect([(await loop.tick()).outcome, ahead()]).toEqual(['ok', 1]);
});

test('a squash of part of its work is no conflict with the rest', async () => {
  const { box, loop } = await working();
  await loop.ticks(3);
  box.git('merge', '--squash', 'loop/x~');
  box.commit();
  expect((await loop.tick()).outcome).toBe('ok');
  box.git('merge', 'loop/x');
  expect(box.read('work')).toBe('tick 4\n');
});

test('a conflict with the base halts, and a merge by hand ends it', async () => {
  const { box, loop } = await working();
  await loop.tick();
  box.write('work', 'theirs\n');
  box.commit();
  expect([(await loop.tick()).outcome, loop.halt(), loop.state().iterations]).toEqual(['refused', 'conflict', 1]);
  box.git('merge', '-X', 'ours', '-m', 'by hand', 'loop/x');
  await loop.approve();
  expect((await loop.tick()).outcome).toBe('ok');
});

test('it holds while a person has its branch checked out, and takes up their commit once they approve', async () => {
  const { box, loop } = await working();
  await loop.tick();
  box.git('checkout', '-q', 'loop/x');
  expect([gateNamed(await loop.tick(), 'workspace')?.verdict, loop.halt()]).toEqual(['fail', null]);
  box.write('other', 'by hand\n');
  box.commit();
  box.git('checkout', '-q', 'main');
  await loop.tick();
  expect(loop.halt()).toBe('drift');
  await loop.approve();
  await loop.tick();
  expect([box.git('show', 'loop/x:other'), box.git('show', 'loop/x:work')]).toEqual(['by hand', 'tick 2']);
});

test('a branch that is checked out mid-tick is not moved under the person', async () => {
  const { box, loop, ahead } = await working({
    command: `${TRACE}; ${EDIT}; git -C "$LOOPCTL_PROJECT" checkout -q loop/x`,
  });
  expect([(await loop.tick()).outcome, ahead()]).toEqual(['refused', 0]);
  box.git('checkout', '-q', 'main');
  expect([(await loop.tick()).outcome, ahead(), runs(box)]).toEqual(['ok', 1, ['1']]);
});

test('a worktree that was deleted is made anew, with its pending work', async () => {
  const { box, loop } = await working({ command: 'echo $LOOPCTL_TICK >> work; [ $LOOPCTL_TICK = 2 ]' });
  await loop.tick();
  rmSync(loop.workspace(), { recursive: true });
  box.git('gc', '--quiet', '--prune=now');
  await loop.tick();
  expect(box.git('show', 'loop/x:work')).toBe('none\n1\n2');
});

test.each([
  ['moved', renameSync],
  ['copied', (from: string, to: string) => cpSync(from, to, { recursive: true })],
])('a project that was %s holds until approve, and gets a worktree of its own', async (_, relocate) => {
  const { box, loop } = await working({ command: 'echo $LOOPCTL_TICK >> work; [ $LOOPCTL_TICK = 2 ]' });
  await loop.tick();
  const [original, there] = [loop.workspace(), box.path('../elsewhere')];
  relocate(box.root, there);
  box.write('keep', '');
  expect(gateNamed(await box.json('tick', 'x', '--project', there), 'config')?.reason).toContain('moved or copied');
  await box.must('approve', 'x', '--project', there);
  await box.must('tick', 'x', '--project', there);
  expect([box.git('-C', there, 'show', 'loop/x:work'), box.read(`${original}/work`)]).toEqual([
    'none\n1\n2',
    'none\n1\n',
  ]);
});

test('setup runs once, and again when a lockfile changes; what it and copy leave is never committed', async () => {
  const config = {
    command: `test -e deps/x && test -e local.cfg; ${EDIT}; [ $LOOPCTL_TICK != 2 ] || echo 2 > package-lock.json`,
    setup: 'mkdir -p deps; touch deps/x; cat package-lock.json >> "$OUTSIDE/runs"',
    copy: ['local.cfg'],
    checks: [{ run: 'tail -1 "$OUTSIDE/runs" | cmp - package-lock.json' }],
  };
  const { box, loop } = await working(config, { 'package-lock.json': '1\n' });
  box.write('local.cfg', 'mine');
  expect([await loop.ticks(3), runs(box)]).toEqual([
    ['ok', 'ok', 'ok'],
    ['1', '2'],
  ]);
  expect(box.git('diff', '--name-only', 'main', 'loop/x')).toBe('package-lock.json\nwork');
});

test("setup runs again in a monorepo's package when the lockfile at the top changes", async () => {
  const box = sandbox({ files: { 'package-lock.json': '1\n', 'packages/web/work': '' } });
  const root = box.path('packages/web');
  const loop = await directLoop(
    { ...box, root, write: (name, content) => box.write(`${root}/${name}`, content) },
    { command: 'true', workspace: 'worktree', setup: 'cd ../.. && cat package-lock.json >> "$OUTSIDE/runs"' },
  );
  await loop.tick();
  box.write('package-lock.json', '2\n');
  box.git('commit', '-qam', 'upgrade');
  expect([await loop.ticks(2), runs(box)]).toEqual([
    ['ok', 'ok'],
    ['1', '2'],
  ]);
});

test('parked work that changed a lockfile is set up again before its agent goes on', async () => {
  const config = {
    command: 'cat installed >> "$OUTSIDE/runs"; echo 2 > package-lock.json; echo "LOOPCTL_BLOCKED: which?"',
    setup: 'cp package-lock.json installed',
    tasks: 'TODO.md',
    checks: ['false'],
  };
  const { box, loop } = await working(config, { 'package-lock.json': '1\n', 'TODO.md': '- [ ] one\n' });
  await loop.tick();
  await box.must('task', 'answer', 'one', 'both');
  await loop.tick();
  expect(runs(box)).toEqual(['1', '2']);
});

test('a setup that fails starts no agent', async () => {
  const { box, loop } = await working({ command: TRACE, setup: 'echo no network >&2; exit 1' });
  expect([gateNamed(await loop.tick(), 'workspace')?.reason, runs(box)]).toEqual([
    expect.stringContaining('no network'),
    [],
  ]);
});

test('a project in a subfolder works there, and may not touch the rest of the repository', async () => {
  const outer = sandbox({ files: { 'app/src/a': '', top: '' } });
  const box = {
    ...outer,
    root: outer.path('app'),
    write: (name: string, text: string) => outer.write(`app/${name}`, text),
  };
  const command = 'echo x >> src/a; [ $LOOPCTL_TICK = 1 ] || echo x > ../top';
  const loop = await directLoop(box, { command, workspace: 'worktree', blast_radius: { allow: ['src/**'] } });
  expect([await loop.ticks(2), outer.git('diff', '--name-only', 'main', 'loop/x')]).toEqual([
    ['ok', 'drifted'],
    'app/src/a',
  ]);
});

test('a .git folder that is no repository is passed over', async () => {
  const box = sandbox({ git: false, files: { '../.git/empty': '' } });
  expect((await directLoop(box, { command: 'true' })).loop.project.repository).toBe(null);
});
