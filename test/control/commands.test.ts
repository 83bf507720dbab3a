import { existsSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { editableInstallNotes } from '../../src/cli/create-python.js';
import { steer } from '../../src/control/steer.js';
import { projectAt } from '../../src/project/project.js';
import { directLoop } from '../support/direct.js';
import { LOOPCTL, sandbox, start } from '../support/sandbox.js';

test.each([
  ['running', { pause: 'paused', resume: 'running', halt: 'halted', approve: 'running' }],
  ['paused', { pause: 'paused', resume: 'running', halt: 'halted', approve: 'paused' }],
  ['halted', { pause: 'refused', resume: 'refused', halt: 'halted', approve: 'running' }],
  ['done', { pause: 'refused', resume: 'refused', halt: 'refused', approve: 'running' }],
])('what each verb does to a loop that is %s', async (from, moves) => {
  const box = sandbox({ git: false });
  for (const [verb, to] of Object.entries(moves)) {
    const loop = await directLoop(box, { command: 'echo LOOPCTL_DONE' }, verb);
    if (from === 'done') await loop.tick();
    else if (from !== 'running') await steer(loop.loop, from === 'paused' ? 'pause' : 'halt', {});
    const code = await (verb === 'approve' ? loop.approve() : steer(loop.loop, verb, {})).then(
      () => null,
      (error) => error.code,
    );
    expect([verb, code, loop.state().status.is]).toEqual(to === 'refused' ? [verb, 'refused', from] : [verb, null, to]);
  }
});

test('a second halt keeps the first reason, and approve --expect refuses another', async () => {
  const box = sandbox();
  const loop = await directLoop(box, { command: 'true', limits: { iterations: 1 } });
  await loop.tick();
  await box.must('halt', 'x');
  expect([(await box.run('approve', 'x', '--expect', 'manual')).code, loop.halt()]).toEqual([1, 'iterations']);
  expect(await box.json('approve', 'x', '--expect', 'iterations')).toMatchObject({ code: 0, status: 'running' });
});

describe('create', () => {
  test("on a halted loop's name is exit 2, and touches nothing, even after git clean", async () => {
    const box = sandbox();
    await box.must('create', 'x', '--', 'true');
    await box.must('halt', 'x');
    const before = box.read('.loops/x/.state.loop');
    expect([(await box.run('create', 'x', '--', 'false')).code, box.read('.loops/x/.state.loop')]).toEqual([2, before]);
    box.git('clean', '-fdxq');
    expect([(await box.run('create', 'x', '--', 'false')).code, (await box.json('status', 'x')).status]).toEqual([
      2,
      'halted',
    ]);
  });

  test('obeys flags after the prompt, proposes setup, and keeps state out of git', async () => {
    const box = sandbox({ files: { 'package-lock.json': '{}' } });
    const printed = await box.must(
      'create',
      'x',
      '--agent',
      'claude',
      '--prompt',
      '--json; $(go)',
      '--max-iterations=3',
      '--max-cost',
      '8',
    );
    expect(printed).toMatch(/Setup +npm ci[^]*3 ticks, \$8.00[^]*A tick gets +30m, \$2.00/);
    expect(box.read('.loops/x/PROMPT.md')).toBe('--json; $(go)\n');
    expect(box.git('ls-files', '-o', '--exclude-standard').split('\n')).toEqual([
      '.loops/.gitignore',
      '.loops/x/PROMPT.md',
      '.loops/x/loop.yaml',
    ]);
  });

  test('in a package of a monorepo says where commands run, and with --project installs from the top', async () => {
    const box = sandbox({ files: { 'package-lock.json': '{}', 'apps/web/package.json': '{}' } });
    const create = async (...args: string[]) => {
      const options = { cwd: box.path('apps/web'), env: box.env };
      return (await start(process.execPath, [LOOPCTL, 'create', ...args, '--worktree', '--', 'true'], options).ended)
        .stdout;
    };
    expect(await create('x')).toContain(`start from ${box.root}, not from apps/web`);
    const own = await create('y', '--project', '.');
    expect(own).toMatch(/Setup +cd \.\.\/\.\. && npm ci/);
    expect(own).not.toContain('Note:');
  });

  test("names a check's program and a lockfile that git ignores, since the worktree has neither", async () => {
    const box = sandbox({ files: { '.gitignore': '.venv\npackage-lock.json\n', '.venv/bin/pytest': '#!/bin/sh\n' } });
    const create = (name: string) =>
      box.must('create', name, '--worktree', '--check', '.venv/bin/pytest', '--', 'true');
    expect(await create('x')).toContain('.venv/bin/pytest is not committed');
    box.write('package-lock.json', '{}');
    expect(await create('y')).toContain('`npm ci` needs a lockfile that is not committed');
  });

  test('warns of a Python environment that imports from the checkout, where no check would see the work', async () => {
    const box = sandbox();
    const packages = '.venv/lib/python3.12/site-packages';
    box.env.VIRTUAL_ENV = box.path('.venv');
    box.write(`${packages}/others.pth`, `${box.root}-other/src\n${box.path(packages)}/a.egg\n`);
    const notes = () => editableInstallNotes(projectAt(box.host, box.root));
    expect(notes()).toEqual([]);
    box.write(`${packages}/__editable___app_finder.py`, `MAPPING = {'app': '${box.path('app')}'}\n`);
    expect(notes()).toHaveLength(1);
    box.write(`${packages}/__editable___app_finder.py`, '');
    box.write(`${packages}/app.pth`, `${box.root}\n`);
    const printed = await box.must('create', 'x', '--worktree', '--check', 'pytest', '--', 'true');
    expect(printed).toMatch(/Note: .*editable install.*PYTHONPATH/);
  });

  test.each([
    [['--agent', 'claude'], 'something to do'],
    [['--max-cost', 'five', '--', 'true'], 'US dollars'],
    [['--schedule', 'sometimes', '--', 'true'], 'sometimes'],
    [['--base-branch', 'nope', '--', 'true'], 'no branch nope'],
    [['--agent', 'codex', '--prompt', 'go', '--max-cost', '5'], '--prices'],
  ])('with %j writes nothing', async (flags, cure) => {
    const box = sandbox();
    expect(await box.run('create', 'x', ...flags)).toMatchObject({ code: 2, stderr: expect.stringContaining(cure) });
    expect(existsSync(box.path('.loops'))).toBe(false);
  });
});

test('approve names the file, the line and the cure of a bad key, and changes nothing', async () => {
  const box = sandbox();
  await directLoop(box, { command: 'true' });
  await box.must('halt', 'x');
  box.write('.loops/x/loop.yaml', 'command: "true"\nmax_iteration: 3\n');
  expect(await box.run('approve', 'x')).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/loop\.yaml:2.*limits\.iterations/),
  });
  expect((await box.json('status', 'x')).status).toBe('halted');
});

test('edit accepts a good edit without ending a halt, and keeps a bad one aside', async () => {
  const box = sandbox();
  const loop = await directLoop(box, { command: 'true' });
  await box.must('halt', 'x');
  const before = box.read('.loops/x/loop.yaml');
  box.env.EDITOR = 'echo "limits: {cost: five}" >>';
  expect([(await box.run('edit', 'x')).code, box.read('.loops/x/loop.yaml')]).toEqual([2, before]);
  expect(box.read('.loops/x/loop.draft.yaml')).toContain('five');
  box.env.EDITOR = 'echo "limits: {cost: 5}" >>';
  expect(await box.json('edit', 'x')).toMatchObject({
    code: 0,
    status: 'halted',
    accepted: ['loop.yaml: limits.cost: none → 5'],
  });
  expect(loop.state().approval?.config.limits.cost).toBe(5);
});

test('remove keeps unmerged and pending work, and a new loop of that name carries on from the branch', async () => {
  const box = sandbox();
  const config = {
    command: 'echo work > file$LOOPCTL_TICK',
    workspace: 'worktree',
    checks: [{ run: 'test ! -e file2' }],
  };
  const loop = await directLoop(box, config);
  await loop.ticks(2);
  const workspace = loop.workspace();
  const { kept_branch, parked } = await box.json('remove', 'x');
  expect([kept_branch, box.git('show', `${parked[0]}:file2`), existsSync(workspace)]).toEqual([
    'loop/x',
    'work',
    false,
  ]);
  expect((await box.run('status', 'x')).code).toBe(2);
  expect((await directLoop(box, config)).sh('ls')).toBe('file1\n');
});

test('tasks can be queued before the first loop is made', async () => {
  const box = sandbox();
  await box.must('task', 'add', 'first', '--id', 'one');
  await box.must('create', 'x', '--tasks', 'queue', '--', 'echo LOOPCTL_DONE');
  expect(await box.json('tick', 'x')).toMatchObject({ outcome: 'ok', task: 'one', task_became: 'done' });
});

test('thaw says so when the other switch is still on', async () => {
  const box = sandbox();
  const loop = await directLoop(box, { command: 'true' });
  await box.must('freeze');
  await box.must('freeze', '--everywhere');
  expect([(await box.json('thaw')).frozen, (await loop.tick()).outcome]).toEqual([true, 'refused']);
  expect([(await box.json('thaw', '--everywhere')).frozen, (await loop.tick()).outcome]).toEqual([false, 'ok']);
});
