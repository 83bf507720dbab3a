import { expect, test } from 'vitest';
import { GH } from '../support/github-mock.js';
import { lacks } from '../support/programs.js';
import { projectOnGitHub } from './project.js';

const TOGETHER =
  'touch "$OUTSIDE/in-$LOOPCTL_LANE"; until [ $(ls "$OUTSIDE"/in-* | wc -l) -ge 2 ]; do sleep 0.02; done';

test.skipIf(lacks({ gh: GH }))('each lane opens a pull request with its own task alone, up to the cap', async () => {
  const { box, hub } = await projectOnGitHub({ 'TODO.md': '- [ ] a\n- [ ] b\n- [ ] c\n' });
  await box.fleet({ caps: { max_open_prs: 2 } });
  const command = `${TOGETHER}; echo work > "\${LOOPCTL_TASK%%-*}.txt"; echo LOOPCTL_DONE`;
  await box.loop('work', { command, workspace: 'worktree', tasks: 'TODO.md', deliver: 'pr', lanes: 3 });
  const results = await Promise.all([1, 2, 3].map(() => box.json('tick', 'work')));
  expect(results.map(({ outcome }) => outcome).sort(), JSON.stringify(results)).toEqual(['ok', 'ok', 'refused']);
  expect(hub.pulls.map(({ head }) => hub.git('diff', '--name-only', 'main', head)).sort()).toEqual(['a.txt', 'b.txt']);
  expect(await box.json('remove', 'work')).toMatchObject({ code: 0, parked: [] });
  expect(box.git('branch', '--list', 'loop/*')).toBe('');
});

test.skipIf(lacks({ gh: GH }))("approve --discard puts a lane's branch back to that lane's own work", async () => {
  const { box } = await projectOnGitHub({ 'TODO.md': '- [ ] a\n- [ ] b\n' });
  await box.fleet({ caps: { max_open_prs: 'none' } });
  const command = `${TOGETHER}; echo work > "$LOOPCTL_LANE.txt"`;
  await box.loop('work', { command, workspace: 'worktree', tasks: 'TODO.md', deliver: 'pr', lanes: 2 });
  await Promise.all([1, 2].map(() => box.must('tick', 'work')));
  const tips = () => box.git('rev-parse', 'loop/work', 'loop/work.lane-2');
  const before = tips();
  box.git('branch', '-f', 'loop/work.lane-2', 'main');
  expect((await box.run('gate', 'work')).code).toBe(1);
  await box.must('approve', 'work', '--discard');
  expect(tips()).toBe(before);
});
