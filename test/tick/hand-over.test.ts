import { expect, test } from 'vitest';
import { DAY, HOUR, MINUTE } from '../../src/core/base/time.js';
import { holdsUnder, holdUntil } from '../../src/core/loop/agent-holds.js';
import { pauseAfter } from '../../src/core/loop/pacing.js';
import { movableClock } from '../support/clock.js';
import { directLoop } from '../support/direct.js';
import { sandbox } from '../support/sandbox.js';
import { answers, print, standIn } from '../support/stand-in.js';
import { barrier, outside, runs } from '../support/ticks.js';

/** Each CLI plays the recording that `down` names for it, or else writes a file and is done. */
async function loopOf(config: object, tasks = ['one', 'two']) {
  const box = sandbox({ files: { 'TODO.md': tasks.map((title) => `- [ ] ${title}\n`).join('') } });
  for (const name of ['claude', 'codex'] as const) {
    const script = `cat > "$OUTSIDE/prompt"; echo ${name} >> "$OUTSIDE/runs"; down=$(cat "$OUTSIDE/${name}.down" 2>/dev/null)
      if [ -n "$down" ]; then cat "$R/$down.stdout"; exit 1; fi
      [ ! -e "$OUTSIDE/slow-$LOOPCTL_TICK" ] || { ${barrier(box).line}; }
      echo ${name} > "work-$LOOPCTL_TICK"; ${answers('LOOPCTL_DONE')}`;
    standIn(name, script, box);
  }
  box.write('.loops/x/PROMPT.md', 'Work.\n');
  const x = await directLoop(box, { agent: 'claude', tasks: 'TODO.md', limits: { cost_per_tick: 1 }, ...config });
  const down = (name: string, recording: string) => box.write(`../${name}.down`, recording);
  const open = () => x.state().openIncidents.map(({ kind, subject }) => `${kind} ${subject}`);
  return { box, x, down, open, clock: movableClock() };
}

test('a fallback takes over at once with the task, its work and its feedback, and the first comes back', async () => {
  const checks = [{ name: 'tests', run: 'test -e work-1 -a $LOOPCTL_TICK != 1 || { echo not yet; false; }' }];
  const { box, x, down, open, clock } = await loopOf({ fallback: ['codex'], checks }, [...'abcdef']);
  expect(await x.ticks(1)).toEqual(['rejected']);
  down('claude', '429-no-retry');
  expect(pauseAfter(await x.tick(), 0, Date.now()).wakeAt).toBeLessThanOrEqual(Date.now());
  clock.pass(-HOUR);
  expect(await x.ticks(1)).toEqual(['ok']);
  expect(outside(box, 'prompt')).toMatch(/alone\.\n\na\n[^]*> not yet/);
  await x.ticks(4);
  expect(await box.must('status', 'x')).toMatch(/Held +until .*claude: .*rate limit/);
  expect(open()).toEqual(['standby_is_primary agent claude']);

  down('claude', '');
  clock.pass(2 * HOUR);
  expect(await x.ticks(1)).toEqual(['ok']);
  expect(runs(box).join(' ')).toBe('claude claude codex codex codex codex codex claude');
  expect(open()).toEqual([]);
  const { incidents } = await box.json('incidents', 'x', '--kind', 'fallback');
  expect(incidents).toMatchObject([{ subject: 'claude', took_over: 'codex' }]);
  expect((await box.json('history', 'x')).ticks[2]).toMatchObject({ agent: 'codex', in_place_of: 'claude' });
  expect(await box.must('log', 'x', '--tick', '3')).toContain('codex started');
});

test('a hold binds every lane, and a tick that was already under way does not end it', async () => {
  const { box, x, down } = await loopOf({ fallback: ['codex'], lanes: 2 }, ['one', 'two', 'three']);
  box.write('../slow-1', '');
  const slow = x.tick();
  await barrier(box).reached();
  down('claude', '429-no-retry');
  expect(await x.ticks(1)).toEqual(['limited']);
  barrier(box).open();
  expect([(await slow).outcome, ...(await x.ticks(2))]).toEqual(['ok', 'ok', 'ok']);
  expect(runs(box)).toEqual(['claude', 'claude', 'codex', 'codex']);
});

test('a refused key hands over and is no failure, and the loop holds or halts only when no agent is left', async () => {
  const { box, x, down, clock } = await loopOf({ fallback: ['codex'], limits: { failures: 1, task_attempts: 1 } });
  down('claude', '401-no-retry');
  down('codex', '529');
  expect(await x.ticks(3)).toEqual(['limited', 'limited', 'refused']);
  expect(x.state().hold?.reason).toMatch(/Invalid API key.*Overloaded/);
  down('codex', 'credit');
  clock.pass(2 * MINUTE);
  expect([await x.ticks(2), x.halt()]).toEqual([['limited', 'failed'], 'auth']);
  down('claude', '');
  await x.approve({ renew: true });
  expect([await x.ticks(1), runs(box).at(-1)]).toEqual([['ok'], 'claude']);
});

test('a fallback with a wrong argument is held, and costs the task no attempt', async () => {
  const { box, x, down } = await loopOf({ fallback: ['codex'], limits: { failures: 1, task_attempts: 1 } });
  down('claude', '429-no-retry');
  standIn('codex', `echo "error: unexpected argument '--fast' found" >&2; exit 2`, box);
  expect([await x.ticks(3), x.halt()]).toEqual([['limited', 'limited', 'refused'], null]);
  expect(x.state().hold?.reason).toMatch(/rate limit.*--fast/);
});

test('an outage is tried again within minutes, and is blind from 30 minutes until it ends', async () => {
  const { x, down, open, clock } = await loopOf({});
  down('claude', '529');
  for (const minutes of [24, 7]) {
    expect([await x.ticks(1), open()]).toEqual([['limited'], []]);
    clock.pass(minutes * MINUTE);
  }
  expect([await x.ticks(2), open()]).toEqual([['limited', 'refused'], ['blind agent claude']]);
  down('claude', '');
  clock.pass(5 * MINUTE);
  expect([await x.ticks(1), open()]).toEqual([['ok'], []]);
});

test("a usage limit that outlasts every provider's window is blind", async () => {
  const { x, down, open, clock } = await loopOf({});
  down('claude', '429-no-retry');
  expect([await x.ticks(1), open()]).toEqual([['limited'], []]);
  clock.pass(8 * DAY + MINUTE);
  expect([await x.ticks(1), open()]).toEqual([['limited'], ['blind agent claude']]);
});

test('a provider that keeps naming a moment just ahead is asked less and less often', () => {
  const holds = [0, 1, 6, 99].map((inARow) => holdUntil('limit', 120, inARow, 0));
  expect(holds).toEqual([1000, 2000, 64_000, HOUR]);
});

test('escalate takes a last attempt and a hard task, and a task goes on while it is held', async () => {
  const checks = [{ name: 'tests', run: 'test ! -e "work-$LOOPCTL_TICK" || grep codex work-*' }];
  const config = { escalate: 'codex', checks, limits: { task_attempts: 2 } };
  const { box, x, down } = await loopOf(config, ['one', 'two [hard]', 'three', 'four [hard]']);
  expect(await x.ticks(4)).toEqual(['rejected', 'ok', 'ok', 'ok']);
  down('codex', '529');
  expect(await x.ticks(2)).toEqual(['limited', 'ok']);
  expect(runs(box).join(' ')).toBe('claude codex codex claude codex claude');
});

test('escalate takes a task that is labelled hard in its source, or added with --hard', async () => {
  const { box, x } = await loopOf({ escalate: 'codex' });
  const stories = [
    { title: 'plain', labels: ['hardware'] },
    { title: 'tagged', tags: ['ui', 'Hard'] },
  ];
  box.write('prd.json', JSON.stringify(stories));
  box.write('backlog/tasks/task-1 - a.md', '---\nid: task-1\ntitle: a\nstatus: To Do\nlabels: [hard]\n---\n');
  box.commit();
  x.configure({ agent: 'claude', escalate: 'codex', tasks: ['prd.json', 'backlog/tasks', 'queue'] });
  await x.approve();
  await box.must('task', 'add', 'added', '--hard');
  expect(await x.ticks(4)).toEqual(['ok', 'ok', 'ok', 'ok']);
  const { ticks } = await box.json('history', 'x');
  expect(ticks.map(({ task, agent }) => `${task.split('-')[0]} ${agent}`).sort()).toEqual([
    'plain claude',
    't1 codex',
    'tagged codex',
    'task codex',
  ]);
});

test('create writes a fallback that doctor tries too, and refuses one that could never help', async () => {
  const { box } = await loopOf({});
  const create = (...more: string[]) => box.run('create', 'y', '--agent', 'claude', '--tasks', 'TODO.md', ...more);
  expect(await create('--fallback', 'claude')).toMatchObject({ code: 2, stderr: expect.stringContaining('twice') });
  expect((await create('--fallback', 'codex')).stdout).toMatch(/Fallback +codex/);
  expect((await box.run('doctor', 'y')).stdout).toMatch(/ agent claude .*\n(?:.*\n)*.* fallback codex /);
});

test('approve --renew ends a hold', async () => {
  const { box, x, down } = await loopOf({});
  down('claude', '429-no-retry');
  expect(await x.ticks(2)).toEqual(['limited', 'refused']);
  down('claude', '');
  await box.must('approve', 'x', '--renew');
  expect(await x.ticks(1)).toEqual(['ok']);
});

test('a limited tick does not use up a scheduled round', async () => {
  const { box, down } = await loopOf({ fallback: ['codex'], schedule: 'every 12h' });
  down('claude', '529');
  expect(await box.json('tick', 'x', '--if-due')).toMatchObject({ outcome: 'ok' });
  expect(await box.json('tick', 'x', '--if-due')).toMatchObject({ outcome: 'not_due' });
  expect(runs(box)).toEqual(['claude', 'codex']);
});

test.each(['fallback', 'escalate'])('approve refuses a %s whose spend no limit could hold', async (key) => {
  const config = { [key]: key === 'fallback' ? ['codex'] : 'codex', limits: { cost: 5 } };
  await expect(loopOf(config)).rejects.toThrow(new RegExp(`${key} codex: the limit on cost could not hold it.*prices`));
});

test('where ticks are rarer than holds are long, the fallback still gets its turn, and the refusal is an incident', async () => {
  const { box, x, down, open, clock } = await loopOf({ fallback: ['codex'] });
  down('claude', '401');
  for (let day = 0; day < 3; day++, clock.pass(DAY)) await x.tick();
  expect([runs(box), open()]).toEqual([['claude', 'codex', 'claude'], ['blind agent claude']]);
});

test('a model that is approved during a tick does not wait for the reset time of the one before', async () => {
  const { box, x } = await loopOf({});
  const limit = { type: 'result', is_error: true, result: 'Weekly limit reached, try again in 6 days' };
  standIn('claude', `${barrier(box).line}\n${print(limit)}`, box);
  const ticking = x.tick();
  await barrier(box).reached();
  x.configure({ agent: { name: 'claude', model: 'sonnet' }, tasks: 'TODO.md' });
  await x.approve();
  barrier(box).open();
  expect((await ticking).outcome).toBe('limited');
  expect(x.state().agentHolds.claude?.until).toBeLessThanOrEqual(Date.now() + MINUTE);
});

test('a hold follows its model through a change of config, and not its place', async () => {
  const [opus, sonnet] = ['opus', 'sonnet'].map((model) => ({ name: 'claude', model }));
  const { box, x, down } = await loopOf({ agent: opus, fallback: [sonnet] });
  down('claude', '429-no-retry');
  await x.tick();
  x.configure({ agent: sonnet, fallback: [opus], tasks: 'TODO.md', limits: { cost_per_tick: 1 } });
  await x.approve();
  expect(Object.keys(x.state().agentHolds)).toEqual(['claude:opus']);

  const config = x.state().approval!.config;
  expect(holdsUnder(x.state(), { ...config, envFile: box.path('other.env') })).toEqual({});
  x.configure({ agent: { ...opus, args: ['--fallback-model', 'haiku'] }, tasks: 'TODO.md' });
  await x.approve();
  expect(x.state().agentHolds).toEqual({});
});
