import { existsSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { directLoop } from '../support/direct.js';
import { sandbox } from '../support/sandbox.js';
import { barrier, outside, runs, TRACE } from '../support/ticks.js';

const FILES = { 'TODO.md': '- [ ] one\n- [ ] two\n', '.gitignore': 'deps\n' };
const DONE = `${TRACE}; cat > "$OUTSIDE/prompt"; echo LOOPCTL_DONE`;
const TASKS = { workspace: 'worktree', tasks: 'TODO.md', limits: { task_attempts: 2, failures: 2 } };

describe('a check that fails on the last accepted tree too', () => {
  const RED = {
    ...TASKS,
    command: `echo work > "work-$LOOPCTL_TICK"; ${DONE}`,
    checks: [{ name: 'tests', run: 'test -e mended' }],
  };

  test('halts the loop and blocks no task, and the work goes on once the base is mended', async () => {
    const box = sandbox({ files: FILES });
    const x = await directLoop(box, RED);
    expect(await x.ticks(2)).toEqual(['rejected', 'rejected']);
    expect(x.state().status).toMatchObject({
      reason: 'baseline',
      detail: expect.stringContaining('the check tests fails'),
    });
    expect((await box.json('task', 'list')).tasks).toMatchObject([{ state: 'doing', attempts: 0 }, { state: 'todo' }]);
    expect(x.sh('ls')).toBe('TODO.md\nwork-1\nwork-2\n');

    box.write('mended', '');
    box.commit();
    await x.approve();
    expect(await x.ticks(1)).toEqual(['ok']);
    expect(box.git('diff', '--name-only', 'main', 'loop/x')).toBe('TODO.md\nwork-1\nwork-2\nwork-3');
  });

  test('halts once: after approve it still rejects, and blocks the task', async () => {
    const x = await directLoop(sandbox({ files: FILES }), { ...RED, limits: { task_attempts: 1 } });
    await x.tick();
    expect(x.halt()).toBe('baseline');
    await x.approve();
    expect((await x.tick()).state.last).toMatchObject({ outcome: 'rejected', task: { became: 'blocked' } });
    expect(x.halt()).toBeNull();
  });

  test('halts nothing if another lane has mended it meanwhile', async () => {
    const box = sandbox({ files: FILES });
    const { line, reached, open } = barrier(box);
    const command = `if [ $LOOPCTL_LANE = 1 ]; then ${line}; touch work; else touch mended; fi; ${DONE}`;
    const x = await directLoop(box, { ...RED, command, lanes: 2, limits: { task_attempts: 1 } });
    const slow = x.tick();
    await reached();
    expect(await x.ticks(1)).toEqual(['ok']);
    open();
    await slow;
    await x.tick();
    expect([x.halt(), box.git('diff', '--name-only', 'main', 'loop/x')]).toEqual([null, 'TODO.md\nmended\nwork']);
  });

  test('can be mended by a task, even at its last attempt', async () => {
    const x = await directLoop(sandbox({ files: FILES }), {
      ...RED,
      command: `[ $LOOPCTL_TICK = 1 ] || touch mended; ${DONE}`,
    });
    expect(await x.ticks(2)).toEqual(['rejected', 'ok']);
    expect(x.halt()).toBeNull();
  });
});

describe.each(['worktree', 'in-place'])('in a workspace that is %s', (workspace) => {
  test('a task that breaks a check is blocked, and the trial without its work leaves nothing behind', async () => {
    const box = sandbox({ files: FILES });
    const run = 'ls -L deps >> "$OUTSIDE/saw"; test ! -e broken && touch litter';
    const command = `mkdir -p deps; touch deps/library broken; ${DONE}`;
    const x = await directLoop(box, { ...TASKS, workspace, command, checks: [{ name: 'tests', run }] });
    await x.ticks(2);
    expect([x.halt(), x.state().last?.task?.became]).toEqual([null, 'blocked']);
    expect(runs(box, 'saw')).toEqual(['library', 'library', 'library']);
    expect(existsSync(`${x.workspace()}/litter`)).toBe(false);
    const parked = box.git('for-each-ref', '--format=%(refname)', 'refs/loopctl/x/parked');
    if (workspace === 'worktree') expect(box.git('diff', '--name-only', 'main', parked)).toBe('broken');
    else expect(box.git('status', '--porcelain', '--', ':!.loops')).toBe('?? broken');
  });

  test('work that makes a check hang is rejected, never let through, and the agent is told', async () => {
    const box = sandbox({ files: FILES });
    const check = { name: 'tests', run: 'test ! -e hangs || sleep 60', timeout: '2s', when_unknown: 'degrade' };
    const command = `if [ $LOOPCTL_TICK = 1 ]; then touch hangs; else rm hangs; fi; ${DONE}`;
    const x = await directLoop(box, { ...TASKS, workspace, command, checks: [check] });
    expect(await x.ticks(2)).toEqual(['rejected', 'ok']);
    expect(outside(box, 'prompt')).toMatch(/the work makes it hang.*timed out after 2s/);
    expect(x.state().notices).toBe(0);
  });
});

test('a check that dies is blamed on the work only when it does so again, and never if it dies without it', async () => {
  const box = sandbox({ files: FILES });
  const run = 'test ! -e crashes -a ! -e "$OUTSIDE/down" || kill -9 $$';
  const x = await directLoop(box, { ...TASKS, command: `touch crashes; ${DONE}`, checks: [{ name: 'tests', run }] });
  expect(await x.ticks(1)).toEqual(['unchecked']);
  box.write('../down', '');
  expect(await x.ticks(1)).toEqual(['unchecked']);
  x.sh('rm "$OUTSIDE/down"');
  expect(await x.tick()).toMatchObject({
    outcome: 'rejected',
    reason: expect.stringContaining('the work makes it die'),
  });
  expect([runs(box), x.state().openIncidents]).toEqual([['1'], []]);
});

test("trying the last accepted tree leaves alone the files that only the work's own .gitignore hides", async () => {
  const box = sandbox({ files: { 'TODO.md': '- [ ] one\n' } });
  const x = await directLoop(box, {
    command: 'echo .env > .gitignore; echo key > .env',
    workspace: 'worktree',
    tasks: 'TODO.md',
    checks: ['false'],
    limits: { task_attempts: 1 },
  });
  await x.tick();
  expect([x.halt(), x.sh('cat .env'), box.git('for-each-ref', 'refs/loopctl/x/parked')]).toEqual([
    'baseline',
    'key\n',
    '',
  ]);
});
