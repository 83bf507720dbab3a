import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { statusLines, statusTable } from '../../src/cli/status-lines.js';
import { HOUR } from '../../src/core/base/time.js';
import { createGuardian } from '../../src/process/guardian.js';
import { loopRow } from '../../src/views/loop-rows.js';
import { fleetPlan } from '../../src/views/plan.js';
import { buildReport } from '../../src/views/report/report.js';
import type { LoopActivity } from '../../src/views/report/shape.js';
import { loopStatus, type ReadableStatus } from '../../src/views/status.js';
import { movableClock } from '../support/clock.js';
import { directLoop } from '../support/direct.js';
import { sandbox, until } from '../support/sandbox.js';
import { standIn } from '../support/stand-in.js';

test('errors are JSON with --json, and say what to do', async () => {
  const box = sandbox({ git: false });
  expect(await box.json('status')).toMatchObject({
    code: 2,
    error: { code: 'usage', message: expect.stringContaining('loopctl create') },
  });
  await directLoop(box, { command: 'true' });
  expect(await box.json('status', 'y')).toMatchObject({
    code: 2,
    error: { message: expect.stringContaining('It has: x') },
  });
  expect(await box.json('tick', 'x', '--forse')).toMatchObject({ code: 2, error: { code: 'usage' } });
  expect(await box.json('status', '../x')).toMatchObject({
    code: 2,
    error: { message: expect.stringContaining('no loop name') },
  });
  expect((await box.run('stauts')).stderr).toContain('Did you mean status?');
});

test('status changes nothing, and says why a loop waits and what unsticks it', async () => {
  const box = sandbox();
  const loop = await directLoop(box, { command: 'true' });
  expect(await box.json('status', 'x')).toMatchObject({
    status: 'running',
    driven_by: [],
    next: 'loopctl run x',
    spent: { cost_usd: 0 },
  });
  await loop.tick();
  loop.configure({ command: 'false' });
  const before = box.read('.git/loopctl/loops/x/journal.jsonl');
  expect(await box.json('status', 'x')).toMatchObject({
    waiting: { gate: 'config' },
    next: 'loopctl approve x',
    spent: { cost_usd: null, cost_reason: expect.any(String) },
  });
  expect(box.read('.git/loopctl/loops/x/journal.jsonl')).toBe(before);
});

test('status and report go by the list as it is, not as the last tick found it', async () => {
  const box = sandbox({ git: false, files: { 'TODO.md': '- [ ] one\n- [ ] two\n' } });
  const x = await directLoop(box, { command: 'echo LOOPCTL_BLOCKED: no', tasks: 'TODO.md' });
  await x.ticks(3);
  const seen = async () => {
    const status = (await loopStatus(x.loop)) as ReadableStatus;
    const [reported] = (await buildReport(x.loop.project)).loops as LoopActivity[];
    return [loopRow(status).standing, status.waiting?.reason, reported!.finished];
  };
  const none = 'no task to claim in TODO.md';
  expect(await seen()).toEqual(['held', `${none}: 2 blocked`, false]);
  expect(await loopStatus(x.loop)).toMatchObject({ next: 'loopctl task list' });
  await box.must('task', 'move', 'one', 'dropped');
  const snapshot = box.read('.loops/x/.state.loop');
  expect(await seen()).toEqual(['held', `${none}: 1 blocked`, false]);
  box.write('TODO.md', '- [ ] one\n- [x] two\n');
  expect(await seen()).toEqual(['finished', `${none}: 1 done`, true]);
  box.write('TODO.md', '- [ ] one\n- [x] two\n- [ ] three\n');
  expect(await seen()).toEqual(['idle', undefined, false]);
  rmSync(box.path('TODO.md'));
  expect(await seen()).toEqual(['blind', expect.stringContaining('TODO.md'), false]);
  expect(box.read('.loops/x/.state.loop')).toBe(snapshot);
});

test('status says how to end the hold while every agent is held', async () => {
  const box = standIn('claude', 'cat > /dev/null; cat "$R/429-no-retry.stdout"; exit 1');
  box.write('.loops/x/PROMPT.md', 'Work.');
  const x = await directLoop(box, { agent: 'claude' });
  expect(await x.ticks(1)).toEqual(['limited']);
  const shown = async () => {
    const status = await loopStatus(x.loop);
    return [statusLines(status), statusTable([status], false)].map((lines) =>
      JSON.stringify(lines).includes('approve x --renew'),
    );
  };
  movableClock().pass(-HOUR);
  expect(await shown()).toEqual([true, true]);
  await x.approve({ renew: true });
  expect(await shown()).toEqual([false, false]);
});

test('fleet plan has no free slot while the kill switch is on', async () => {
  const box = sandbox({ git: false, files: { 'TODO.md': '- [ ] one\n' } });
  const { loop } = await directLoop(box, { command: 'true', tasks: 'TODO.md' });
  const plan = () => fleetPlan(loop.project, createGuardian(box.host));
  expect(await plan()).toMatchObject({ free_slots: 1, held: null });
  await box.must('freeze');
  expect(await plan()).toMatchObject({ free_slots: 0, held: expect.stringContaining('the kill switch is on') });
});

test('a worktree, a subfolder and --project all lead to the project', async () => {
  const box = sandbox({ files: { 'src/a': '' } });
  const loop = await directLoop(box, { command: 'true', workspace: 'worktree' });
  for (const line of [
    'loopctl status x --json',
    `cd "${box.path('src')}"; loopctl status x --json`,
    `cd /; loopctl --project "${box.root}" status x --json`,
  ]) {
    expect(JSON.parse(loop.sh(line)).project).toBe(box.root);
  }
});

test('check gives three verdicts, and accepts nothing', async () => {
  const box = sandbox();
  const loop = await directLoop(box, {
    command: 'true',
    workspace: 'worktree',
    checks: [{ name: 'it', run: 'exit $(cat code)' }],
  });
  for (const [exit, verdict, code] of [
    [0, 'pass', 0],
    [2, 'fail', 1],
    [127, 'unknown', 3],
  ]) {
    loop.sh(`echo ${exit} > code`);
    expect(await box.json('check', 'x')).toMatchObject({ code, verdict, checks: [{ name: 'it', verdict }] });
  }
  expect(box.git('rev-list', '--count', 'main..loop/x')).toBe('0');
});

test('escape codes in output and file names do nothing to a terminal', async () => {
  const box = sandbox();
  const command = String.raw`printf '\033]0;title\007\033[31mred\n' | tee "$(printf 'a\033[2Jb')"`;
  await (await directLoop(box, { command, workspace: 'worktree', blast_radius: { allow: ['src/**'] } })).tick();
  for (const view of ['log', 'diff', 'status', 'history', 'gate'])
    expect((await box.run(view, 'x')).stdout).not.toContain('\x1b');
  expect(await box.must('log', 'x')).toBe('red\n');
});

test('diff shows accepted and pending work, and tells them apart', async () => {
  const box = sandbox();
  const loop = await directLoop(box, {
    command: 'echo work > file$LOOPCTL_TICK',
    workspace: 'worktree',
    checks: [{ run: 'test ! -e file2' }],
  });
  await loop.ticks(2);
  const { files, patch } = await box.json('diff', 'x');
  const both = { status: 'added', from: null, added: 1, removed: 0, degraded: false, tasks: [], note: null };
  expect(files).toEqual([
    { path: 'file1', accepted: true, ticks: [1], ...both },
    { path: 'file2', accepted: false, ticks: [], ...both },
  ]);
  expect(patch).toContain('+work');
});

test('log -f follows from tick to tick', async () => {
  const box = sandbox();
  const loop = await directLoop(box, { command: 'echo "said $LOOPCTL_TICK"' });
  await loop.tick();
  const { child, seen, ended } = box.start('log', 'x', '-f', '--json');
  await until('it has the first', () => seen.stdout.includes('said 1'));
  await loop.ticks(2);
  await until('it has the last', () => seen.stdout.includes('said 3'));
  child.kill('SIGINT');
  expect(
    (await ended).stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)),
  ).toEqual([1, 2, 3].map((iteration) => ({ iteration, line: `said ${iteration}` })));
  expect((await box.json('log', 'x', '--tick', '2')).lines).toEqual(['said 2']);
});
