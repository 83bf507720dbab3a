import { describe, expect, test } from 'vitest';
import { reviewLines } from '../../../src/cli/review-lines.js';
import { discard } from '../../../src/control/discard.js';
import { forgetMachine } from '../../../src/control/fleet-forget.js';
import { rejectTask } from '../../../src/control/reject.js';
import { syncTasks } from '../../../src/control/task-files.js';
import { moveTask } from '../../../src/control/task.js';
import { insist } from '../../../src/core/base/problem.js';
import { claimed } from '../../../src/core/tasks/tasks.js';
import { withFleet } from '../../../src/fleet/connection.js';
import { amend } from '../../../src/fleet/store.js';
import { loopAt } from '../../../src/loop/loop.js';
import { loopDiff } from '../../../src/views/diff.js';
import { buildReport } from '../../../src/views/report/report.js';
import { buildReview } from '../../../src/views/review/review.js';
import { FINISH, machine, noPostgres, SHARED, suiteServer, type Machine } from './team.js';

describe.skipIf(noPostgres)('work on one of two clones', () => {
  const server = suiteServer();
  let common: ReturnType<typeof server.database> | undefined;
  let fleets = 0;

  async function clones(ofA: object, ofB = ofA, files = {}) {
    const { url } = await (common ??= server.database());
    const [a, b] = ['a', 'b'].map((name) => machine(name, url, { git: true, files }));
    pull(b, a);
    const config = { ...SHARED, id: `clones-${++fleets}` };
    for (const each of [a, b]) {
      await each.approveFleet(config);
      await each.addLoop('todo', { tasks: 'queue', workspace: 'worktree', ...(each === a ? ofA : ofB) });
    }
    return { a, b };
  }
  function pull(into: Machine, from: Machine) {
    into.box.git('fetch', '-q', from.box.root, 'main');
    into.box.git('reset', '-q', '--hard', 'FETCH_HEAD');
  }
  const WHOLE = { command: `echo whole > "$LOOPCTL_TASK"; ${FINISH}` };
  const merges = async ({ project }: Machine) =>
    (await buildReport(project)).needs_you.filter(({ kind }) => kind === 'merge');

  test('what `task sync` ticked off does not close a task that the other machine then rejects', async () => {
    const { a, b } = await clones({ ...WHOLE, tasks: 'TODO.md' }, undefined, { 'TODO.md': '- [ ] Two\n' });
    await a.tick('todo');
    const [id] = (await syncTasks(b.project)).files[0].ticked;
    expect(await a.box.must('task', 'reject', id, '--reason', 'No')).toContain("A clone's TODO.md still has");
    expect(await b.tasks()).toMatchObject([{ state: 'todo' }]);
  });

  test('a hold for a squashed commit that is not in this clone names the fetch that ends it', async () => {
    const { a, b } = await clones(WHOLE);
    await a.addTask('One', { id: 'one' });
    await a.tick('todo');
    a.box.git('merge', '--squash', 'loop/todo');
    a.box.commit('In my own words');
    await a.tick('todo');
    pull(b, a);
    expect(await merges(b)).toEqual([]);
    await a.addTask('Two', { after: ['one'] });
    const { reason } = await b.tick('todo');
    const [, commit] = /not in this clone, .* from a: git fetch \S+ (\w+)$/.exec(reason)!;
    b.box.git('fetch', '-q', a.box.root, commit);
    expect((await b.tick('todo')).outcome).toBe('ok');

    expect(await merges(a)).toMatchObject([{ loop: 'todo@b', command: 'loopctl review todo  # on b' }]);
    a.box.git('pull', '-q', '--ff-only', b.box.root, 'loop/todo');
    expect(await merges(a)).toEqual([]);
  });

  test('half of a task is named on the other machine, and is rejected on its own after the other has finished', async () => {
    const { a, b } = await clones({ command: 'echo half > half; echo "LOOPCTL_BLOCKED: which?"' }, WHOLE);
    await a.addTask('Split', { id: 'split' });
    await a.tick('todo');
    const review = await buildReview(b.project);
    expect(review.elsewhere).toMatchObject([{ loop: 'todo@a', commits: 1, blocked: ['split'] }]);
    expect(reviewLines(review, false).slice(0, 2)).toEqual([
      'Nothing to review on this machine.',
      'On the machine a, as last heard, todo@a has 1 commit to merge, 1 task blocked.',
    ]);
    expect(insist(await loopDiff(loopAt(b.project, 'todo'), { task: 'split' })).notes).toEqual([
      expect.stringMatching(/on the machine a\. Look: loopctl diff todo --task split {2}# on a$/),
    ]);
    expect(await b.box.must('task', 'show', 'split')).toMatch(/^(?![^]*unknown)[^]*are on the machine a/);

    await moveTask(b.project, 'split', 'todo', null);
    await b.tick('todo');
    expect(await rejectTask(b.project, 'split', { reason: 'No' })).toMatchObject({
      task: { state: 'todo' },
      left: [{ loop: 'todo@a', commits: { value: 1 } }],
    });
    await b.tick('todo');
    const said = await a.box.must('task', 'reject', 'split', '--reason', 'No');
    expect(said).toContain('split stays done: todo@b took it over');
    expect(said).toMatch(/todo@b still has 1 commit of split.*# on b/);
    expect(a.box.git('ls-tree', '--name-only', 'loop/todo')).toBe('');
    expect(await b.tasks()).toMatchObject([{ state: 'done', commit: b.box.git('rev-parse', 'loop/todo') }]);
    expect((await buildReview(b.project)).elsewhere).toEqual([]);
  });

  test('`discard` names the parked work without the store, and `fleet forget` names the task of each lane', async () => {
    const { a, b } = await clones({ command: 'echo half > half', checks: [{ name: 'no', run: 'false' }] });
    for (const id of ['one', 'two']) await a.addTask(id, { id });
    await a.tick('todo');
    a.box.env.FLEET_URL = 'postgres://team@/none?host=/nonexistent';
    const error = await discard(loopAt(a.project, 'todo')).catch((thrown) => thrown);
    const [, ref] = /was discarded, and is parked at (\S+)/.exec(error.message)!;
    expect([error.code, a.box.git('show', `${ref}:half`)]).toEqual(['blind', 'half']);

    await withFleet(b.project, ({ store }) =>
      amend(store, ({ tasks }, now) => ({
        tasks: [claimed(tasks.get('two')!, { owner: 'todo@a', lane: 2 }, 9, now, 60_000)],
      })),
    );
    expect((await forgetMachine(b.project, 'a')).released.toSorted()).toEqual(['one', 'two']);
  });
});
