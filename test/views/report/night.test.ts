import { expect, test } from 'vitest';
import { sandbox } from '../../support/sandbox.js';
import { barrier } from '../../support/ticks.js';

const AGENT = `#!/bin/sh
echo '{"cost_usd": 0.5, "tokens": 1000}' > "$LOOPCTL_REPORT"
if grep -q 'Ask the bank'; then echo 'LOOPCTL_BLOCKED: no credentials'; exit; fi
echo "$LOOPCTL_TICK" > "work-$LOOPCTL_TICK.txt"
echo LOOPCTL_DONE
`;

test('the morning after: what got done, what it cost, and commands that settle what is left', async () => {
  const box = sandbox({
    files: { 'agent.sh': AGENT, 'TODO.md': '- [ ] Add login\n- [ ] Ask the bank\n- [ ] Add logout\n' },
  });
  await box.loop('todo', {
    command: './agent.sh',
    workspace: 'worktree',
    tasks: 'TODO.md',
    limits: { iterations: 3 },
    checks: [{ name: 'tests', run: 'true' }],
  });
  for (let tick = 0; tick < 3; tick++) await box.run('tick', 'todo');

  const report = await box.json('report', '--since', '12h');
  expect(report).toMatchObject({
    code: 0,
    totals: {
      ticks: 3,
      tasks_done: 2,
      tasks_blocked: 1,
      commits: 2,
      spent: { cost_usd: 1.5, tokens: 3000, estimated: false },
    },
    needs_you: [
      { kind: 'halted', command: 'loopctl approve todo' },
      { kind: 'blocked', detail: expect.stringContaining('no credentials') },
      { kind: 'merge', summary: 'loop/todo has 2 commits to merge into main', command: 'git merge loop/todo' },
    ],
  });
  expect(await box.must('report', '--markdown')).toMatch(
    /## Needs you.*`git merge loop\/todo`.*## Tasks.*Add login.*## Checks/s,
  );

  for (const { command } of report.needs_you.slice(0, 2)) await box.must(...command.split(' ').slice(1));
  box.git('merge', '--squash', 'loop/todo');
  box.commit();
  expect(await box.must('report', 'todo')).toMatch(/3 ticks: 2 tasks done.*Spent \$1\.50.*Nothing needs you/s);
});

test('a schedule that nothing fires needs a person once it is due', async () => {
  const box = sandbox({ git: false });
  await box.loop('eager', { command: 'true', schedule: 'continuous' });
  await box.loop('yearly', { command: 'true', schedule: '0 0 1 1 *' });
  expect((await box.json('report')).needs_you).toMatchObject([{ kind: 'undriven', loop: 'eager' }]);
});

test('a run that was killed in the middle of a tick needs a person, and one that is under way does not', async () => {
  const box = sandbox();
  await box.loop('x', { command: barrier(box).line });
  const run = box.start('run', 'x');
  await barrier(box).reached();
  expect((await box.json('report')).needs_you).toEqual([]);
  run.child.kill('SIGKILL');
  await run.ended;
  expect((await box.json('report')).needs_you).toMatchObject([{ kind: 'undriven', command: 'loopctl run x' }]);
});
