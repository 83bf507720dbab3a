// A person edits a plan that a loop is part way through.
import { expect, test } from 'vitest';
import { insist } from '../../src/core/base/problem.js';
import { syncTasks } from '../../src/control/task-files.js';
import { listTasks } from '../../src/views/tasks.js';
import { directLoop } from '../support/direct.js';
import { sandbox } from '../support/sandbox.js';

const WORK = 'echo work > "work-$LOOPCTL_TICK"; echo LOOPCTL_DONE';

async function after(ticks: number, files: Record<string, string>, config: object) {
  const box = sandbox({ files });
  const x = await directLoop(box, { command: WORK, workspace: 'worktree', ...config });
  await x.ticks(ticks);
  return {
    box,
    x,
    tasks: async () => insist(await listTasks(x.loop.project)),
    edit(file: string, from: string | RegExp, to: string) {
      box.write(file, box.read(file).replace(from, to));
      box.commit();
    },
    async syncAndMerge() {
      await syncTasks(x.loop.project);
      box.commit();
      box.git('merge', '--no-edit', 'loop/x');
    },
  };
}

test('to delete a finished item does not finish an open one with its title', async () => {
  const { x, edit, tasks } = await after(
    0,
    { 'TODO.md': '- [x] Migrate\n- [ ] Bill\n- [ ] Migrate\n' },
    { tasks: 'TODO.md' },
  );
  await x.tick();
  const { id } = (await tasks()).find(({ state }) => state === 'todo')!;
  edit('TODO.md', '- [x] Migrate\n', '');
  expect(await x.ticks(2)).toEqual(['ok', 'refused']);
  expect(x.state().last!.task).toMatchObject({ id, became: 'done' });
});

test('to add an item with the title of a finished one makes one task, also above it', async () => {
  const { edit, tasks } = await after(1, { 'TODO.md': '## API\n\n- [ ] Migrate\n' }, { tasks: 'TODO.md' });
  edit('TODO.md', /^/, '## Billing\n\n- [ ] Migrate\n\n');
  expect((await tasks()).map(({ state }) => state)).toEqual(['todo', 'done']);
});

test("in place, what the agent ticks in any of the loop's files closes nothing else", async () => {
  const command = `sed -i 's/\\[ \\]/[x]/' A.md B.md`;
  const files = { 'A.md': '- [ ] a\n- [ ] same\n', 'B.md': '- [ ] a\n- [ ] b\n' };
  const { tasks } = await after(1, files, { command, workspace: 'in-place', tasks: ['A.md', 'B.md'] });
  expect((await tasks()).map(({ state }) => state)).toEqual(['done', 'todo', 'todo', 'todo']);
});

const SPEC_KIT = { tasks: [{ file: 'tasks.md', format: 'spec-kit' }] };

test('an item that is added to a finished phase, which was one task, is still to do', async () => {
  const plan = '## Phase 1: Holds\n\n- [ ] T001 Write a failing test\n- [ ] T002 Make it pass\n';
  const { edit, tasks } = await after(1, { 'tasks.md': plan }, SPEC_KIT);
  edit('tasks.md', /$/, '- [ ] T003 Cancel a hold\n');
  expect((await tasks()).map(({ state }) => state).sort()).toEqual(['done', 'todo']);
});

test("`task sync` lets the merge through also where the agent has added a note to spec-kit's plan", async () => {
  const plan = `- [ ] T001 Add the table\n${'\ntext\n'.repeat(3)}`;
  const command = `echo 'Note: SQLite' >> tasks.md; ${WORK}`;
  const { box, edit, syncAndMerge } = await after(1, { 'tasks.md': plan }, { ...SPEC_KIT, command });
  edit('tasks.md', 'table\n', 'table\n  - with an index\n');
  await syncAndMerge();
  expect(box.read('tasks.md')).toMatch(/^- \[X\] T001 Add the table\n {2}- with an index\n[^]*Note: SQLite\n$/);
});

test.for(['the next tick', '`task sync`'])("%s merges an edit beside a Backlog.md task's status", async (how) => {
  const card = (id: number) => [`tasks/task-${id}.md`, `---\nid: task-${id}\ntitle: Part ${id}\nstatus: To Do\n---\n`];
  const { box, x, edit, syncAndMerge } = await after(1, Object.fromEntries([card(1), card(2)]), { tasks: 'tasks' });
  edit('tasks/task-1.md', 'To Do\n', 'To Do\nassignee: [me]\n');
  if (how === 'the next tick') expect(await x.ticks(1)).toEqual(['ok']);
  await syncAndMerge();
  expect(box.read('tasks/task-1.md')).toContain('status: Done\nassignee: [me]\n');
});

test("a story's dependency is the one with that id in its own phase", async () => {
  const first = [
    { id: '1', title: 'Schema', priority: 2, passes: false },
    { id: '2', title: 'API', priority: 1, dependsOn: ['1'], passes: false },
  ];
  const phases = [
    { name: 'A', tasks: first },
    { name: 'B', tasks: [{ id: '1', title: 'Setup', passes: true }] },
  ];
  const { x } = await after(1, { 'prd.json': JSON.stringify({ phases }) }, { tasks: 'prd.json' });
  expect(x.state().last!.task!.title).toBe('Schema');
});
