import { expect, test } from 'vitest';
import { directLoop } from '../support/direct.js';
import { sandbox, type Sandbox } from '../support/sandbox.js';

const squash = (box: Sandbox) => {
  box.git('merge', '--squash', 'loop/one');
  box.commit('in my own words');
};

test.each([
  ['merged', 'worktree', (box: Sandbox) => box.git('merge', 'loop/one')],
  ['squashed with later work on the same lines', 'worktree', squash],
  ['committed by the person', 'in-place', (box: Sandbox) => box.commit()],
])("a task waits until another loop's work before it is %s", async (_, workspace, bringIn) => {
  const box = sandbox({ files: { work: '' } });
  const config = {
    tasks: 'queue',
    command: 'cat work > "$OUTSIDE/seen"; echo $LOOPCTL_TASK > work; echo LOOPCTL_DONE',
  };
  const one = await directLoop(box, { ...config, workspace }, 'one');
  const two = await directLoop(box, { ...config, workspace: 'worktree' }, 'two');
  const add = async (...args: string[]) => {
    const added = await box.json('task', 'add', ...args);
    return (added.task ?? added).id as string;
  };
  const [first, later] = [await add('First'), await add('Later')];
  const second = await add('Second', '--after', first);
  await one.ticks(2);

  const { outcome, reason, exhausted } = await two.tick();
  expect([outcome, exhausted]).toEqual(['refused', null]);
  expect(reason).toContain(`${second} needs the work of ${first}, which one did`);
  bringIn(box);
  expect([await two.ticks(1), box.read('../seen')]).toEqual([['ok'], `${later}\n`]);
});
