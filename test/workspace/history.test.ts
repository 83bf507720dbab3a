import { readdirSync, realpathSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { insist } from '../../src/core/base/problem.js';
import { record } from '../../src/loop/update.js';
import { loopDiff } from '../../src/views/diff.js';
import { directLoop, GIT } from '../support/direct.js';
import { findProgram, lacks } from '../support/programs.js';
import { sandbox, type Sandbox } from '../support/sandbox.js';
import { journalOf } from '../support/ticks.js';

const ADD = 'echo work > "tick-$LOOPCTL_TICK"';

async function afterKey(config: object = {}) {
  const box = sandbox();
  box.write('key.pem', 'secret\n');
  box.commit('key');
  return { box, loop: await directLoop(box, { workspace: 'worktree', command: ADD, ...config }) };
}

const filesEverIn = (box: Sandbox, ref: string) => box.git('log', '--format=', '--name-only', ref).split('\n').sort();

test("a commit that is taken out of the base stays out, and the loop's own move over, pending work too", async () => {
  const { box, loop } = await afterKey({ checks: [{ run: '[ $LOOPCTL_TICK != 3 ]' }] });
  await loop.ticks(3);
  box.git('reset', '--hard', 'HEAD~');
  box.write('other', '');
  box.commit();
  expect((await box.json('review')).merges[0]).toMatchObject({
    clean: false,
    reason: expect.stringContaining('rewritten'),
  });
  expect(await loop.ticks(1)).toEqual(['ok']);
  expect(box.git('log', '--format=%s', 'main..loop/x')).toBe('x: tick 4\nx: tick 2\nx: tick 1');
  box.git('merge', 'loop/x');
  expect(filesEverIn(box, 'main')).toEqual(['other', 'tick-1', 'tick-2', 'tick-3', 'tick-4']);
});

test('work that needs the commit which was taken out halts the loop, and the cure that it names ends that', async () => {
  const { box, loop } = await afterKey({ command: `${ADD}; [ $LOOPCTL_TICK != 1 ] || echo more >> key.pem` });
  await loop.tick();
  box.git('reset', '--hard', 'HEAD~');
  const { reason } = await loop.tick();
  expect(loop.halt()).toBe('conflict');
  expect(() => box.git(...(/git (rebase .*)/.exec(reason)?.[1]?.split(' ') ?? []))).toThrow(/key\.pem|could not apply/);
  box.git('rm', '-q', 'key.pem');
  box.git('-c', 'core.editor=true', 'rebase', '--continue');
  box.git('switch', 'main');
  await loop.approve();
  expect([await loop.ticks(1), filesEverIn(box, 'loop/x')]).toEqual([['ok'], ['tick-1', 'tick-2']]);
});

test.each(['--ff', '--no-ff'])('work whose merge (%s) is undone waits to be merged again', async (how) => {
  const box = sandbox();
  const loop = await directLoop(box, { workspace: 'worktree', command: `[ $LOOPCTL_TICK = 2 ] || ${ADD}` });
  await loop.tick();
  const [before, first] = [box.git('rev-parse', 'main'), box.git('rev-parse', 'loop/x')];
  box.git('merge', how, 'loop/x');
  await loop.tick();
  box.git('reset', '--hard', before);
  const waiting = async () => (await box.json('review')).items.flatMap(({ files }) => files.map(({ path }) => path));
  expect(await waiting()).toEqual(['tick-1']);
  box.write('other', '');
  box.commit();
  expect(await waiting()).toEqual(['tick-1']);
  box.git('reset', '--hard', before);
  await loop.tick();
  expect([box.git('rev-parse', 'loop/x~'), filesEverIn(box, 'loop/x')]).toEqual([first, ['tick-1', 'tick-3']]);
});

test('review offers no merge that brings back a commit which was taken out along with merged work', async () => {
  const { box, loop } = await afterKey({ command: `[ $LOOPCTL_TICK = 2 ] || ${ADD}` });
  await loop.tick();
  box.git('merge', '--no-ff', 'loop/x');
  await loop.tick();
  box.git('reset', '--hard', 'HEAD~2');
  const [{ command }] = (await box.json('review')).merges;
  box.git(...command.split('&& git ').at(-1).replace(/^git /, '').split(' '));
  expect(filesEverIn(box, 'main')).toEqual(['tick-1']);
});

test('review offers only the accepted work of a branch that was moved or renamed', async () => {
  const { box, loop } = await afterKey();
  await loop.tick();
  const command = `git merge ${box.git('rev-parse', 'loop/x').slice(0, 10)}`;
  box.git('branch', '-m', 'loop/x', 'other');
  expect((await box.json('review')).merges).toMatchObject([
    { clean: null, reason: expect.stringContaining('gone'), command },
  ]);
  box.git('branch', 'loop/x', 'main');
  expect((await box.json('review')).merges).toMatchObject([{ clean: null, command }]);
});

test("a person's amendment to a merged commit of the loop's is not undone", async () => {
  const box = sandbox();
  const loop = await directLoop(box, {
    workspace: 'worktree',
    command: `${ADD}; [ $LOOPCTL_TICK != 1 ] || touch junk`,
  });
  await loop.tick();
  box.git('merge', 'loop/x');
  await loop.tick();
  box.git('rm', '-q', 'junk');
  box.git('commit', '--amend', '--no-edit');
  expect([await loop.ticks(1), filesEverIn(box, 'loop/x')]).toEqual([['ok'], ['tick-1', 'tick-2', 'tick-3']]);
});

test("what a person added to a commit of the loop's stays out once they take that commit out", async () => {
  const box = sandbox();
  const loop = await directLoop(box, { workspace: 'worktree', command: ADD });
  await loop.tick();
  box.git('merge', 'loop/x');
  box.write('key.pem', 'secret\n');
  box.git('add', 'key.pem');
  box.git('commit', '--amend', '--no-edit');
  await loop.tick();
  box.git('reset', '--hard', 'HEAD~');
  expect([await loop.ticks(1), filesEverIn(box, 'loop/x')]).toEqual([['ok'], ['tick-2', 'tick-3']]);
  expect(box.git('log', '--format=%s', '--glob=refs/loopctl/x/parked', '--', 'tick-1')).toBe('x: tick 1');
});

const COLLECT = 'git reflog expire --expire=now --all; git gc -q --prune=now';

test('gc takes nothing that the journal names, even in the middle of a tick', async () => {
  const box = sandbox();
  const checks = [{ run: `${COLLECT}; sed -i s/work/tidy/ tick-*; [ $LOOPCTL_TICK != 2 ]` }];
  const loop = await directLoop(box, { workspace: 'worktree', command: ADD, checks });
  expect(await loop.ticks(3)).toEqual(['ok', 'rejected', 'ok']);
  box.git('merge', '--squash', 'loop/x');
  box.commit();
  box.git('branch', '-D', 'loop/x');
  await loop.tick();
  const held = box.git('rev-list', '--objects', '--glob=refs/*');
  const named = new Set(box.read(journalOf(box, 'x')).match(/(?<=")[0-9a-f]{40}(?=")/g));
  expect([named.size > 8, [...named].filter((id) => !held.includes(id))]).toEqual([true, []]);
});

test('in place, ticks add no object to the repository, and gc takes none that they need', async () => {
  const box = sandbox({ files: { work: '' } });
  box.write('work', 'a draft\n');
  box.git('stash');
  box.git('stash', 'pop');
  const loop = await directLoop(box, { command: `${COLLECT}; echo $LOOPCTL_TICK > work`, checks: [{ run: 'true' }] });
  expect(await loop.ticks(1)).toEqual(['ok']);
  const before = box.git('count-objects', '-v');
  loop.configure({ command: 'echo $LOOPCTL_TICK > work', checks: [{ run: 'true' }] });
  await loop.approve();
  await loop.tick();
  expect(box.git('count-objects', '-v')).toBe(before);
  expect(insist(await loopDiff(loop.loop, { tick: 1 })).files[0]?.patch).toContain('-a draft\n+1');

  // As if it had ticked for long: the next tick drops what the latest ones do not name.
  await record(loop.loop, { is: 'restored', state: { ...loop.state(), iterations: 49 } });
  await loop.tick();
  expect(readdirSync(join(loop.loop.store, 'objects', 'pack')).filter((name) => name.endsWith('.pack'))).toHaveLength(
    1,
  );
  expect(insist(await loopDiff(loop.loop, { tick: 50 })).files[0]?.patch).toContain('-2\n+50');
});

const newerGit = findProgram('git-with-reftable');

describe.skipIf(lacks({ 'git 2.45 or later': newerGit }))('with a reftable', () => {
  test('a commit that a tick made and reset is seen, an earlier tick’s is not, and a stash is kept', async () => {
    const box = sandbox({ git: false, files: { 'src/x': '', other: '' } });
    symlinkSync(realpathSync(newerGit as string), join(box.bin, 'git'));
    box.git('init', '-q', '-b', 'main', '--ref-format=reftable');
    box.commit();
    box.write('other', 'private\n');
    box.git('stash');
    const steps = [
      `echo a > src/x; ${GIT} commit -qam a`,
      'git stash pop',
      `echo b > other; ${GIT} commit -qam b; git reset -q --hard HEAD~`,
    ];
    const command = `case $LOOPCTL_TICK in ${steps.map((step, index) => `${index + 1}) ${step};;`).join(' ')} esac`;
    const loop = await directLoop(box, { workspace: 'worktree', command });
    expect([await loop.ticks(2), box.git('stash', 'list')]).toEqual([
      ['ok', 'rejected'],
      expect.stringContaining('WIP on main'),
    ]);
    loop.configure({ workspace: 'worktree', command, blast_radius: { allow: ['other-than-those'] } });
    await loop.approve();
    expect((await loop.tick()).reason).toMatch(/1 file outside.*\n {2}other \(in a commit\)$/);
  });
});

test('remove keeps a branch whose merge was undone after the loop had moved on', async () => {
  const box = sandbox();
  const loop = await directLoop(box, { workspace: 'worktree', command: 'touch work' });
  await loop.tick();
  box.git('merge', '--no-ff', '-m', 'merged', 'loop/x');
  await loop.tick();
  box.git('reset', '--hard', 'HEAD~');
  await box.must('remove', 'x');
  expect(box.git('ls-tree', '--name-only', 'loop/x')).toBe('work');
});

test('remove deletes a branch whose merged work was only reworded', async () => {
  const box = sandbox();
  const loop = await directLoop(box, { workspace: 'worktree', command: 'touch work' });
  await loop.tick();
  box.git('merge', 'loop/x');
  await loop.tick();
  box.git('commit', '--amend', '-m', 'In my words');
  await box.must('remove', 'x');
  expect(box.git('branch', '--list', 'loop/*')).toBe('');
});
