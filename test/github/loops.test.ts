import { describe, expect, test } from 'vitest';
import { directLoop } from '../support/direct.js';
import { FAULTS, GH } from '../support/github-mock.js';
import { lacks } from '../support/programs.js';
import { hideGh, projectOnGitHub } from './project.js';

const FINISH_TASK = 'echo done > "$LOOPCTL_TASK.txt"; echo "$LOOPCTL_TASK" >> "$OUTSIDE/runs"; echo LOOPCTL_DONE';

async function delivering(config: object, files: Record<string, string> = {}, maxOpenPrs: number | 'none' = 'none') {
  const { box, hub } = await projectOnGitHub(files);
  await box.fleet({ caps: { max_concurrency: 3, max_open_prs: maxOpenPrs } });
  await box.loop('work', { command: FINISH_TASK, workspace: 'worktree', deliver: 'pr', ...config });
  return {
    box,
    hub,
    tick: () => box.json('tick', 'work'),
    states: async () =>
      (await box.json('task', 'list')).tasks
        .map(({ title, state }: Record<string, string>) => `${title} ${state}`)
        .sort(),
    filesOf: (number: number) => hub.git('diff', '--name-only', `main...${hub.pulls[number - 1]!.head}`).split('\n'),
  };
}

describe.skipIf(lacks({ gh: GH }))('deliver: pr', () => {
  test('each task gets a branch and a pull request, and a person decides what becomes of it', async () => {
    const files = { 'TODO.md': '- [ ] one\n- [ ] two\n- [ ] three\n' };
    const { hub, tick, states, filesOf } = await delivering({ tasks: 'TODO.md' }, files, 2);
    const base = hub.tipOf('main');
    expect([await tick(), await tick()]).toMatchObject([{ outcome: 'ok' }, { outcome: 'ok' }]);
    expect(hub.pulls).toMatchObject([{ title: 'one' }, { title: 'two' }]);
    expect([filesOf(1), filesOf(2)]).toEqual([[expect.stringMatching(/^one-/)], [expect.stringMatching(/^two-/)]]);
    expect(await states()).toEqual(['one review', 'three todo', 'two review']);
    expect(await tick()).toMatchObject({ outcome: 'refused', code: 1 });
    expect(hub.tipOf('main')).toBe(base);

    hub.merge(1);
    hub.close(2);
    expect(await tick()).toMatchObject({ outcome: 'ok' });
    expect(await states()).toEqual(['one done', 'three review', 'two blocked']);
    expect(hub.git('rev-parse', `${hub.pulls[2]!.head}^`)).toBe(hub.tipOf('main'));
  });

  test('a task that is moved to todo right after its pull request was closed is done again', async () => {
    const { box, hub, tick, states } = await delivering({ tasks: 'TODO.md' }, { 'TODO.md': '- [ ] one\n' });
    await tick();
    hub.close(1);
    await box.must('task', 'move', 'one', 'todo');
    expect([await tick(), await states()]).toMatchObject([{ outcome: 'ok' }, ['one review']]);
    expect(hub.pulls).toHaveLength(2);
  });

  test('a task in review is rejected there, though a loop that had it before has commits of it', async () => {
    const { box, tick, states } = await delivering({ tasks: 'TODO.md' }, { 'TODO.md': '- [ ] one\n' });
    await (await directLoop(box, { command: 'echo a > a.txt', workspace: 'worktree', tasks: 'TODO.md' })).tick();
    await box.must('task', 'release', 'one');
    await tick();
    expect(await box.json('task', 'reject', 'one', '--reason', 'wrong')).toMatchObject({ loop: 'work', removed: [] });
    expect(await states()).toEqual(['one todo']);
  });

  test('the pull request for an issue closes it when merged', async () => {
    const { hub, tick } = await delivering({ tasks: 'github' });
    hub.issues.push({ number: 42, title: 'Broken, and fixes #7' });
    expect(await tick()).toMatchObject({ outcome: 'ok' });
    expect(hub.pulls[0].body.match(/^Closes .*/gm)).toEqual(['Closes #42']);
  });

  test('a loop without tasks has one pull request while it is open, and a new one after a merge', async () => {
    const { box, hub, tick, filesOf } = await delivering({ command: 'echo text > "$LOOPCTL_TICK.txt"' });
    expect([await tick(), await tick()]).toMatchObject([{ outcome: 'ok' }, { outcome: 'ok' }]);
    expect(hub.pulls).toMatchObject([{ head: 'loop/work', body: expect.stringContaining('Tick 2') }]);
    expect(filesOf(1)).toEqual(['1.txt', '2.txt']);
    expect((await box.json('report', '--since', '0s')).needs_you).toMatchObject([
      { kind: 'review', command: `gh pr view --web ${hub.pulls[0]!.url}` },
    ]);

    hub.merge(1);
    expect(await tick()).toMatchObject({ outcome: 'ok' });
    expect(hub.pulls).toHaveLength(2);
    expect(filesOf(2)).toEqual(['3.txt']);
  });

  test('a kill between opening a pull request and recording it opens no second one', async () => {
    const { box, hub, tick, states } = await delivering({ tasks: 'TODO.md' }, { 'TODO.md': '- [ ] one\n' }, 1);
    hub.intercept = async ({ kind }, serve) => {
      if (kind !== 'create') return;
      const opened = serve();
      doomed.child.kill('SIGKILL');
      await doomed.ended;
      return opened;
    };
    const doomed = box.start('tick', 'work');
    expect(await doomed.ended).toMatchObject({ code: null });
    hub.intercept = null;

    // Its own pull request has filled the cap, so the tick is finished only after the merge.
    expect(await tick()).toMatchObject({ outcome: 'refused', reason: expect.stringContaining('backpressure') });
    hub.merge(1);
    expect(await tick()).toMatchObject({ outcome: 'ok', iteration: 1 });
    expect(hub.requests.filter(({ kind }) => kind === 'create')).toHaveLength(1);
    expect(await tick()).toMatchObject({ outcome: 'refused' });
    expect(await states()).toEqual(['one done']);
    expect(box.read('../runs').trim().split('\n')).toHaveLength(1);
  });

  test('work that could not be offered waits, and is offered without running the agent again', async () => {
    const checks = [{ name: 'review', run: 'no-such-reviewer', when_unknown: 'degrade' }];
    const { box, hub, tick } = await delivering({ tasks: 'TODO.md', checks }, { 'TODO.md': '- [ ] ask @all\n' });
    hub.intercept = ({ kind }) => (kind === 'create' ? FAULTS['an outage'] : undefined);
    expect(await tick()).toMatchObject({ code: 3 });
    hub.intercept = null;
    expect(await tick()).toMatchObject({ outcome: 'degraded', iteration: 1 });
    expect(box.read('../runs').trim().split('\n')).toHaveLength(1);
    expect(hub.pulls).toMatchObject([
      { title: 'ask @all', body: expect.stringMatching(/degraded[^]*review: degraded/) },
    ]);
  });

  test('the plan follows the review queue, and is blind whenever that cannot be counted', async () => {
    const list = Array.from({ length: 12 }, (_, index) => `- [ ] task ${index}\n`).join('');
    const { box, hub, tick } = await delivering({ tasks: 'TODO.md' }, { 'TODO.md': list }, 5);
    const plan = () => box.json('fleet', 'plan');
    const none = { slots: { grow: 0, fix: 0 }, available_slots: 0 };
    expect(await plan()).toMatchObject({ mode: 'clean', slots: { grow: 2, fix: 0 }, available_slots: 3 });
    hub.othersOpen = 5;
    expect(await plan()).toMatchObject({ mode: 'backpressure', ...none });

    hub.othersOpen = 0;
    for (const fault of ['an expired token', 'a rate limit', 'garbage'] as const) {
      hub.intercept = () => FAULTS[fault];
      expect(await plan(), fault).toMatchObject({ mode: 'blind', ...none, code: 3 });
    }
    hub.intercept = null;
    hideGh(box);
    expect(await plan()).toMatchObject({ mode: 'blind', ...none, reason: expect.stringContaining('gh was not found') });
    expect(await tick()).toMatchObject({ outcome: 'refused', code: 3 });
  });

  test('a second page that fails gives no slots, be it of pull requests or of issues', async () => {
    const { box, hub } = await delivering({ tasks: { github: { label: 'agent' } } }, {}, 5);
    hub.issues = Array.from({ length: 101 }, (_, index) => ({ number: index + 1, title: 'Task', labels: ['agent'] }));
    hub.intercept = ({ fields }) => (fields.variables?.cursor ? FAULTS['an outage'] : undefined);
    expect(await box.json('fleet', 'plan')).toMatchObject({ mode: 'stale', available_slots: 0 });

    // gh prints the good page before it fails, and `wc` counts that.
    const count = "gh api 'repos/{owner}/{repo}/pulls' --paginate --jq '.[].number' | wc -l";
    await box.fleet({ caps: { max_open_prs: 5 }, open_prs: { count } });
    const headers = { link: '<http://api.github.localhost/page-2>; rel="next"' };
    hub.intercept = ({ path }) => {
      if (path === '/page-2') return FAULTS['an outage'];
      if (path.endsWith('/pulls')) return { status: 200, headers, body: [{ number: 1 }] };
    };
    expect(await box.json('fleet', 'plan')).toMatchObject({
      mode: 'blind',
      available_slots: 0,
      reason: expect.stringContaining('502'),
    });
  });
});
