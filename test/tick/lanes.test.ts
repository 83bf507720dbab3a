import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { laneOf, openTicks } from '../../src/core/loop/lanes.js';
import { MOST_RETURNS } from '../../src/core/tick/replayed.js';
import { atLane, workspaceFolder } from '../../src/loop/loop.js';
import { loopDiff } from '../../src/views/diff.js';
import { listTasks } from '../../src/views/tasks.js';
import { insist } from '../../src/core/base/problem.js';
import { reviewer, says } from '../checks/reviewer.js';
import { directLoop } from '../support/direct.js';
import { sandbox, until } from '../support/sandbox.js';

/** Each task's title is a word. Its agent waits for the file `go-WORD`, and then runs the script that the test wrote. */
const AGENT = `
prompt=$(cat); word=$(sed -n '/^Work on this task alone/{n;n;p;q;}' <<< "$prompt")
printf '%s\\n' "$prompt" > "$OUTSIDE/prompt-$word"
echo "$word $LOOPCTL_LANE" >> "$OUTSIDE/started"
until [ -e "$OUTSIDE/go-$word" ] || [ -e "$OUTSIDE/go" ]; do sleep 0.02; done
if [ -e "$OUTSIDE/do-$word" ]; then . "$OUTSIDE/do-$word"; else echo "$word" > "$word.txt"; fi
echo LOOPCTL_DONE`;

const CHECK = 'echo "$LOOPCTL_TASK" >> "$OUTSIDE/checked"; ! { [ -e one.txt ] && [ -e rival.txt ]; }';

async function lanes(words: string[], config: object = {}, files: Record<string, string> = {}) {
  const box = sandbox({ files: { 'TODO.md': words.map((word) => `- [ ] ${word}\n`).join(''), ...files } });
  const settings = {
    command: AGENT,
    workspace: 'worktree',
    tasks: 'TODO.md',
    lanes: 2,
    checks: [{ name: 'fit', run: CHECK }],
    ...config,
  };
  const x = await directLoop(box, settings);
  const outside = (name: string) => join(box.base, name);
  const lines = (name: string) =>
    existsSync(outside(name)) ? readFileSync(outside(name), 'utf8').trim().split('\n') : [];
  return {
    ...x,
    box,
    settings,
    lines,
    script: (word: string, text: string) => writeFileSync(outside(`do-${word}`), text),
    go: (word?: string) => writeFileSync(outside(word ? `go-${word}` : 'go'), ''),
    /** Starts a tick, and gives it once its agent runs. */
    async begin() {
      const count = lines('started').length;
      const ended = x.tick();
      await until('its agent runs', () => lines('started').length > count);
      return { ended };
    },
    tasks: async () => insist(await listTasks(x.loop.project)),
    landed: () => box.git('log', '--reverse', '--format=%s', '--grep=^Loopctl-Tick:', 'main..loop/x').split('\n'),
  };
}

/** Both work on the same tip, and the first lands before the second has finished. */
async function race(x: Awaited<ReturnType<typeof lanes>>, [first, second]: string[]) {
  const [a, b] = [await x.begin(), await x.begin()];
  x.go(first);
  const won = await a.ended;
  x.go(second);
  return [won, await b.ended];
}

describe('landing', () => {
  test('work from an older tip is replayed and checked again, a paid reviewer is asked once, and history is a line', async () => {
    const paid = await reviewer(says('APPROVED'));
    const x = await lanes(['one', 'two'], {
      checks: [
        { name: 'fit', run: CHECK },
        { name: 'review', chain: [{ name: 'paid', model: 'm', url: paid.url }] },
      ],
    });
    const results = await race(x, ['one', 'two']);
    expect(results).toMatchObject([
      { outcome: 'ok', lane: 1 },
      { outcome: 'ok', lane: 2, checks: [{ name: 'fit' }, { name: 'review', verdict: 'pass' }] },
    ]);
    const [one, two] = (await x.tasks()).map(({ id }) => id);
    expect(x.lines('checked')).toEqual([one, two, two]);
    expect(paid.requests).toHaveLength(2);
    expect(x.lines('started')).toEqual(['one 1', 'two 2']);
    expect(x.box.git('rev-list', '--merges', 'loop/x')).toBe('');
    expect(x.landed()).toEqual(['one', 'two']);
    expect(x.box.git('show', 'loop/x:TODO.md')).toBe('- [x] one\n- [x] two');
  });

  test('a Kiro parent is ticked when its last subtasks finish in two lanes, and opened when one is rejected', async () => {
    const plan = '- [ ] 1. Lend\n  - Notes\n  - [ ] 1.1 (P) one\n    - Notes\n  - [ ] 1.2 (P) two\n';
    const x = await lanes([], { tasks: [{ file: 'TODO.md', format: 'kiro' }] }, { 'TODO.md': plan });
    await race(x, ['1.1 (P) one', '1.2 (P) two']);
    expect(`${x.box.git('show', 'loop/x:TODO.md')}\n`).toBe(plan.replaceAll('[ ]', '[x]'));
    await x.box.must('task', 'reject', '1.1', '--reason', 'Again');
    expect(`${x.box.git('show', 'loop/x:TODO.md')}\n`).toBe(plan.replace('[ ] 1.2', '[x] 1.2'));
  });

  test('a command with a paid standby runs again on the replayed tree', async () => {
    const paid = await reviewer(says('APPROVED'));
    const checks = [{ name: 'fit', chain: [{ run: CHECK }, { model: 'm', url: paid.url }] }];
    // With no tick-off in it, the diff is the same before and after the replay.
    const x = await lanes([], { checks, tasks: 'queue' });
    for (const title of ['one', 'rival']) await x.box.must('task', 'add', title);
    expect(await race(x, ['one', 'rival'])).toMatchObject([{ outcome: 'ok' }, { outcome: 'rejected' }]);
  });

  test('replayed work that is edited while it waits goes to the paid reviewer again', async () => {
    const paid = await reviewer(says('APPROVED'));
    const x = await lanes(['one', 'two'], {
      checks: [
        { name: 'fit', run: '[ ! -e one.txt ] || [ ! -e two.txt ] || [ -e late.txt ] || exit 127' },
        { name: 'review', chain: [{ name: 'paid', model: 'm', url: paid.url }] },
      ],
    });
    expect(await race(x, ['one', 'two'])).toMatchObject([{ outcome: 'ok' }, { outcome: 'unchecked' }]);
    x.box.write(join(workspaceFolder(atLane(x.loop, 2), x.state()), 'late.txt'), 'added since\n');
    expect(await x.ticks(1)).toEqual(['ok']);
    expect(paid.requests.map(({ text }) => text.includes('+added since'))).toEqual([false, false, true]);
  });

  test('of two changes that fail together one lands, and the other goes back on the new tip with its attempt', async () => {
    const x = await lanes(['one', 'rival'], { limits: { task_attempts: 1, failures: 1 } });
    const [, lost] = await race(x, ['one', 'rival']);
    expect(lost).toMatchObject({
      outcome: 'rejected',
      reason: expect.stringContaining('passed alone, and fails with what landed'),
    });
    expect([x.landed(), x.halt()]).toEqual([['one'], null]);
    expect((await x.tasks())[1]).toMatchObject({ state: 'doing', attempts: 0 });

    x.script('rival', 'cp TODO.md "$OUTSIDE/list"; test -e one.txt; mv rival.txt other.txt');
    expect(await x.tick()).toMatchObject({ outcome: 'ok', lane: 2 });
    expect(x.lines('prompt-rival').join('\n')).toMatch(
      /> - one \(one\.txt\)\n> ?\n> Together they fail\. The check "fit"/,
    );
    expect(x.lines('list')).toEqual(['- [x] one', '- [ ] rival']);
    expect(x.box.git('ls-tree', '--name-only', 'loop/x').split('\n')).toEqual(['TODO.md', 'one.txt', 'other.txt']);
  });

  test('a conflict goes back with both sides, and its markers never land', async () => {
    const x = await lanes(['one', 'two'], { limits: { task_attempts: 5 } }, { 'shared.txt': 'base\n' });
    for (const word of ['one', 'two']) x.script(word, `echo ${word} > shared.txt`);
    const [, lost] = await race(x, ['one', 'two']);
    expect(lost).toMatchObject({
      outcome: 'rejected',
      reason: 'it conflicts with what landed before it, in shared.txt',
    });

    x.script('two', `cp shared.txt "$OUTSIDE/seen"; sed -i '/^[<>]/d' shared.txt`);
    expect(await x.tick()).toMatchObject({
      outcome: 'rejected',
      reason: 'conflict: conflict markers are left in shared.txt',
    });
    expect(x.lines('seen').filter((line) => /^\w/.test(line))).toEqual(['one', 'two']);
    const parked = /Your work as it was is at (\S+)\./.exec(x.lines('prompt-two').join('\n'))?.[1];
    expect(x.box.git('show', `${parked}:shared.txt`)).toBe('two');

    // Neither a base that moves, nor being parked and brought back, makes it forget them.
    x.box.write('other.txt', '');
    x.box.commit();
    x.script('two', 'echo "LOOPCTL_BLOCKED: which?"; exit');
    const left = { outcome: 'rejected', reason: 'conflict: conflict markers are left in shared.txt' };
    expect(await x.tick()).toMatchObject(left);
    await x.box.must('task', 'answer', (await x.tasks())[1]!.id, 'both');
    x.script('two', 'true');
    expect(await x.tick()).toMatchObject(left);

    x.script('two', `sed -i '/^=/d' shared.txt`);
    expect((await x.tick()).outcome).toBe('ok');
    expect(x.box.git('show', 'loop/x:shared.txt')).toBe('one\ntwo');
    expect((await x.tasks())[1]).toMatchObject({ state: 'done' });
  });

  test('a check that took a retry before the replay is still flaky', async () => {
    const run = '[ "$LOOPCTL_LANE" = 1 ] || ! mkdir "$OUTSIDE/flaked"';
    const x = await lanes(['one', 'two'], { checks: [{ name: 'fit', run, retries: 1 }] });
    await race(x, ['one', 'two']);
    expect(x.state().last).toMatchObject({ outcome: 'ok', checks: [{ flaky: expect.any(String) }] });
  });

  test('a task that keeps losing pays with attempts in the end', async () => {
    const winners = ['a', 'b', 'c', 'd'];
    const x = await lanes(
      ['slow', ...winners],
      { checks: [], limits: { task_attempts: 1 } },
      { 'shared.txt': 'base\n' },
    );
    for (const word of winners) {
      x.script('slow', `rm "$OUTSIDE/go-slow"; echo slow > shared.txt`);
      x.script(word, `echo ${word} > shared.txt`);
      const [slow, quick] = [await x.begin(), await x.begin()];
      x.go(word);
      await quick.ended;
      x.go('slow');
      expect((await slow.ended).outcome).toBe('rejected');
      expect((await x.tasks())[0].state).toBe(winners.indexOf(word) < MOST_RETURNS ? 'doing' : 'blocked');
    }
  });
});

describe('brakes', () => {
  test('six dollars at one a tick is six ticks on four lanes, each of which is set up once', async () => {
    const words = [...'abcdefghij'];
    const command = `${AGENT}\necho '{"cost_usd": 1}' > "$LOOPCTL_REPORT"`;
    const setup = 'echo "$LOOPCTL_LANE" >> "$OUTSIDE/set-up"';
    const x = await lanes(words, { command, setup, lanes: 4, limits: { cost: 6, cost_per_tick: 1 } });
    const run = x.box.start('run', 'x');
    await until('four agents run', () => x.lines('started').length === 4);
    expect((await x.box.json('status', 'x')).lanes).toMatchObject(
      [1, 2, 3, 4].map((lane) => ({ lane, ticking: true })),
    );
    x.go();
    const { code, stdout } = await run.ended;
    expect([code, x.halt(), x.lines('started').length, x.state().spent.cost.total]).toEqual([1, 'cost', 6, 6]);
    expect(x.landed().sort()).toEqual(words.slice(0, 6));
    expect(x.lines('set-up').sort()).toEqual(['1', '2', '3', '4']);
    expect(stdout).toMatch(/tick \d started in lane 4: d/);
  });

  test('with a paid check, a lane reserves for that too', async () => {
    const paid = await reviewer(says('APPROVED'));
    const checks = [{ model: 'm', url: paid.url, prices: { input: 1, output: 1 } }];
    const x = await lanes(['one', 'two'], { checks, limits: { cost: 3, cost_per_tick: 1 } });
    const first = await x.begin();
    expect((await x.tick()).reason).toContain('no room for $2.00 more');
    x.go();
    await first.ended;
  });

  test('a halt lets the other lanes finish and land, and approve accepts the drift of the lane that has it', async () => {
    const x = await lanes(['one', 'two', 'three'], { blast_radius: { allow: ['*.txt'] } });
    x.script('two', 'echo x > stray.md');
    const [a, b] = [await x.begin(), await x.begin()];
    x.go('two');
    expect([(await b.ended).outcome, x.halt()]).toEqual(['drifted', 'drift']);
    expect((await x.box.json('can-edit', 'one.txt')).allowed).toBe(true);
    expect((await x.box.json('diff', 'x')).files).toContainEqual(
      expect.objectContaining({ path: 'stray.md', accepted: false }),
    );
    expect((await x.tick()).outcome).toBe('refused');
    expect((await x.approve()).accepts.join()).toMatch(/lane 2: it changed 1 file outside \*\.txt\n {2}stray\.md/);
    expect(laneOf(x.state(), 1).tolerated).toBeNull();
    x.go();
    expect([(await a.ended).outcome, ...(await x.ticks(2))]).toEqual(['ok', 'ok', 'ok']);
    expect(x.landed()).toEqual(['one', 'two', 'three']);
  });

  test('the diff of two lanes that drift on one path has both versions, and no conflict markers', async () => {
    const x = await lanes(['one', 'two'], { blast_radius: { allow: ['*.txt'] } });
    for (const word of ['one', 'two']) x.script(word, `echo ${word} | tee stray.md > ${word}.txt`);
    await race(x, ['one', 'two']);
    const { files, notes } = insist(await loopDiff(x.loop));
    expect(files).toMatchObject([
      { path: 'one.txt', added: 1 },
      { path: 'stray.md', accepted: false, added: 2 },
      { path: 'two.txt', added: 1 },
    ]);
    expect(files[1]!.patch!.match(/^\+(?!\+).*/gm)).toEqual(['+one', '+two']);
    expect(notes).toEqual([expect.stringMatching(/lane 2 conflicts .* in stray\.md/)]);
  });

  test('freeze interrupts every lane, and after a kill with all of them busy each task is done once', async () => {
    const x = await lanes(['a', 'b', 'c', 'd'], { lanes: 3, limits: { cost: 20, cost_per_tick: 1, failures: 3 } });
    const ticks = [await x.begin(), await x.begin(), await x.begin()];
    expect(await x.tick()).toMatchObject({ outcome: 'refused', busy: true });
    await x.box.must('freeze');
    for (const { ended } of ticks) expect((await ended).outcome).toBe('interrupted');
    expect(x.state().used.failures, 'one interruption is one failure').toBe(1);
    await x.box.must('thaw');

    const run = x.box.start('run', 'x');
    await until('three more agents run', () => x.lines('started').length === 6);
    run.child.kill('SIGKILL');
    const { stdout } = await run.ended;
    expect([x.state().iterations, openTicks(x.state()).length], stdout).toEqual([6, 3]);
    x.go();
    await x.box.must('run', 'x');
    expect(x.landed().sort()).toEqual(['a', 'b', 'c', 'd']);
    expect(x.state().spent.cost.total).toBe(10);
  });

  test('each crash is one failure and one idle tick, however many lanes it cuts off', async () => {
    const x = await lanes(['a', 'b', 'c'], { lanes: 3, limits: { failures: 3, no_progress: 3 } });
    for (const crashes of [0, 1, 2]) {
      const { child, ended } = x.box.start('run', 'x');
      await until('three more agents run', () => x.halt() !== null || x.lines('started').length === 3 * (crashes + 1));
      child.kill('SIGKILL');
      await ended;
      expect(x.state().used).toMatchObject({ failures: crashes, no_progress: crashes });
    }
    await x.tick();
    expect(x.halt()).toBe('failures');
  });

  test('eleven lanes at once draw no warning from Node', async () => {
    const x = await lanes([...'abcdefghijk'], { lanes: 11 });
    const { child, ended } = x.box.start('run', 'x');
    await until('all are busy', () => x.lines('started').length === 11);
    await x.box.must('freeze');
    child.kill('SIGTERM');
    expect((await ended).stderr).not.toContain('Warning');
  });

  test('a lane beyond a lowered count finishes its task, and remove parks the work of every lane', async () => {
    const x = await lanes(['one', 'two', 'three'], {
      lanes: 3,
      checks: [{ name: 'fit', run: '! grep -rq bad --include=*.txt .' }],
    });
    for (const word of ['two', 'three']) x.script(word, `echo bad > ${word}.txt`);
    const ticks = [await x.begin(), await x.begin(), await x.begin()];
    x.go();
    await Promise.all(ticks.map(({ ended }) => ended));
    x.configure({ ...x.settings, lanes: 1 });
    expect((await x.approve()).warnings).toEqual(
      [2, 3].map((lane) => `lane ${lane} still has a task, and goes on until that has ended`),
    );
    x.script('two', 'echo good > two.txt');
    expect(await x.tick()).toMatchObject({ outcome: 'ok', lane: 2 });
    expect(await x.box.json('log', 'x', '--lane', '3')).toMatchObject({ iteration: 3 });
    const { parked } = await x.box.json('remove', 'x');
    expect(parked.map((ref: string) => x.box.git('show', `${ref}:three.txt`))).toEqual(['bad']);
    expect(x.box.git('worktree', 'list').split('\n')).toHaveLength(1);
  });
});

test('a task waits for what it comes after and for a scope that overlaps, and run says why lanes are idle', async () => {
  const x = await lanes([], { tasks: 'queue', lanes: 4 });
  await x.box.must('task', 'add', 'first', '--scope', 'first.txt', '--scope', 'src/**');
  await x.box.must('task', 'add', 'same', '--scope', 'same.txt', '--scope', 'src/deep/*.ts');
  await x.box.must('task', 'add', 'later', '--after', 't1');
  await x.box.must('task', 'add', 'apart', '--scope', 'apart.txt');
  x.script('later', 'cp first.txt later.txt');
  const run = x.box.start('run', 'x');
  await until('it says so', () =>
    run.seen.stdout.includes('lanes are idle: no task to claim in the queue: 2 being worked on, 2 waiting'),
  );
  await until('two agents run', () => x.lines('started').length === 2);
  expect(x.lines('started').sort()).toEqual(['apart 2', 'first 1']);
  x.go();
  expect((await run.ended).code).toBe(0);
  expect(x.box.git('show', 'loop/x:later.txt')).toBe('first');
});

test.each([
  [{ tasks: undefined }, 'Add tasks, or remove lanes'],
  [{ workspace: 'in-place' }, 'Set workspace: worktree'],
  [{ limits: { cost: 5 } }, 'needs limits.cost_per_tick'],
  [{ lanes: 33 }, 'from 1 to 32'],
])('lanes with %j is a config error that names the cure', async (config, cure) => {
  await expect(lanes(['one'], config)).rejects.toThrow(cure);
});

test('`run` does not call the loop held when its spare lane finds no task before the others have started', async () => {
  const setup = `until grep -q '"is":"held"' "$LOOPCTL_PROJECT/.git/loopctl/loops/x/journal.jsonl"; do sleep 0.02; done`;
  const x = await lanes(['one'], { setup, checks: [] });
  x.go();
  expect(await x.box.must('run', 'x')).not.toContain('is held');
});
