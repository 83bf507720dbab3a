import type { Locator, Page, Route } from 'playwright-core';
import { describe, expect, test } from 'vitest';
import { FINISH, machine, noPostgres, suiteServer } from '../fleet/postgres/team.js';
import { projectOnGitHub } from '../github/project.js';
import { directLoop, GIT } from '../support/direct.js';
import { GH } from '../support/github-mock.js';
import { lacks } from '../support/programs.js';
import { sandbox, until } from '../support/sandbox.js';
import { reports } from '../support/ticks.js';
import { fitsAPhone, HOSTILE, inDialog, noChromium, passesAxe, sees, suiteBrowser } from './browser.js';
import { serve } from './stage.js';

const AGENT = `#!/bin/sh
${reports({ cost_usd: 0.25 })}
cat > "$OUTSIDE/prompt"
case $LOOPCTL_TASK in
  add*) printf '/* a\\n<b>comment</b> */\\nconst a = "&lt;";\\n' > a.js ;;
  build*) echo 'const b = a;' >> a.js ;;
  rename*) mv old.txt new.txt ;;
  weaken*) echo 'test("one", () => { expect(1).toBe(1); });' > z.test.js; echo 1 > b.js; echo '{}' > app.min.js; echo x > yarn.lock ;;
  fail*) echo half > bad ;;
  half*) echo half > half.js; echo 'LOOPCTL_BLOCKED: And the rest?'; exit ;;
  ask*) echo 'LOOPCTL_BLOCKED: Red or blue?'; exit ;;
esac
echo 'I did it. ${HOSTILE}'; echo LOOPCTL_DONE
`;

async function night(titles: string[]) {
  const box = sandbox({
    files: {
      'TODO.md': titles.map((title) => `- [ ] ${title}\n`).join(''),
      'old.txt': 'a line\n'.repeat(20),
      'z.test.js': 'test("one", () => { expect(1).toBe(1); });\ntest("two", () => { expect(2).toBe(2); });\n',
    },
  });
  box.write(`${box.bin}/agent`, AGENT);
  const checks = [{ name: 'clean', run: '! test -e bad || { seq -f "complaint %g" 1 3000; exit 1; }' }];
  const config = { command: 'agent', workspace: 'worktree', tasks: 'TODO.md', checks, limits: { task_attempts: 1 } };
  const todo = await directLoop(box, config, 'todo');
  await todo.ticks(titles.length + 1);
  return { box, todo, ...(await serve(box)) };
}

const card = (page: Page, title: string) => page.getByRole('article', { name: title, exact: true });

describe.skipIf(noChromium)('the review, in Chromium', () => {
  const open = suiteBrowser();

  test('each task has a card with its own words and diff, read by keyboard, and merged work goes', async () => {
    const { box, url } = await night(['add', 'rename', 'weaken', 'fail']);
    const page = await open(url);
    await page.getByRole('link', { name: 'Review the work' }).click();
    await sees(page, '3 to review · 1 flagged · 1 blocked');
    expect(await page.getByRole('list', { name: 'Branches' }).innerText()).toMatch(
      /merges cleanly into main[^]*git merge loop\/todo/,
    );

    const hasFocus = (title: string) => card(page, title).and(page.locator(':focus')).waitFor();
    for (const [key, title] of [
      ['j', 'fail'],
      ['j', 'add'],
      ['j', 'rename'],
      ['k', 'add'],
    ] as const) {
      await page.keyboard.press(key);
      await hasFocus(title);
    }
    const add = card(page, 'add');
    await add.locator('.hljs-keyword', { hasText: 'const' }).waitFor();
    expect(await add.locator('.hljs-comment').allInnerTexts()).toEqual(['/* a', '<b>comment</b> */']);
    expect(await add.innerText()).toMatch(/\$0\.25[^]*I did it\. <img[^]*clean\s+pass[^]*const a = "&lt;";/);
    await page.keyboard.press('s');
    await hasFocus('rename');
    await sees(page, 'old.txt → new.txt');
    await page.keyboard.press('j');
    const files = card(page, 'weaken').locator('details');
    await files.first().waitFor();
    expect(
      await files.evaluateAll((all) =>
        all.map((file) => [file.querySelector('code')!.textContent, file.hasAttribute('open')]),
      ),
    ).toEqual([
      ['z.test.js', true],
      ['yarn.lock', false],
      ['b.js', true],
      ['app.min.js', false],
    ]);
    await page.reload();
    await hasFocus('weaken');
    expect([await add.getByRole('checkbox').isChecked(), await add.locator('details').count()]).toEqual([true, 0]);
    const busy = { status: 503, json: { error: { code: 'blind', message: 'git was busy' } } };
    await page.route(/diff\?task=add/, (route) => route.fulfill(busy), { times: 1 });
    await add.getByRole('checkbox').uncheck();
    await add.locator('.patch').waitFor();
    expect(await page.locator('main :is(img, strong)').count()).toBe(0);
    await passesAxe(page);
    await fitsAPhone(page);

    const output = card(page, 'fail').locator('.verdicts .long');
    await output.getByRole('button', { name: 'Show all' }).click();
    expect(await output.locator('p').evaluate((text) => text.scrollHeight - text.clientHeight)).toBeLessThan(2);
    expect(await output.innerText()).toContain('complaint 3000');
    await card(page, 'fail').getByRole('link', { name: 'Tick 4' }).click();
    await page.getByRole('log').getByText('complaint 2000', { exact: true }).waitFor();
    await page.getByRole('link', { name: /^task fail/ }).click();
    await page.getByRole('link', { name: 'Parked work' }).click();
    await page.locator('.patch .added', { hasText: 'half' }).waitFor();

    await page.getByRole('link', { name: 'The whole diff' }).click();
    await page.locator('details', { hasText: 'new.txt' }).getByRole('link', { name: 'tick 2' }).click();
    await page.getByRole('region', { name: 'The work of tick 2' }).getByText('renamed').waitFor();
    expect(await page.locator('details').count()).toBe(1);

    box.write('a.js', 'mine\n');
    box.commit();
    await page.getByRole('link', { name: 'Review' }).click();
    await until('the conflict is named', async () =>
      /does not merge cleanly[^]*a\.js/.test(await page.locator('main').innerText()),
    );
    box.git('merge', '-X', 'theirs', 'loop/todo');
    await page.reload();
    await page
      .locator('.heading')
      .getByText(/^1 blocked/)
      .waitFor();
    expect(await page.getByRole('article').count()).toBe(1);
  });

  test('a merge that would bring in unfinished work says so', async () => {
    const page = await open(`${(await night(['half'])).url}#/review`);
    await page.getByRole('list', { name: 'Branches' }).getByText('It has unfinished work: half').waitFor();
    expect(await card(page, 'half').locator('header .tone-pass').count()).toBe(0);
    await card(page, 'half').first().getByRole('button', { name: /^Drop/ }).click();
    expect(await page.getByRole('dialog').innerText()).toContain('any work of it that was accepted stays');
  });

  test('a person sends back, drops, answers and tells, and the next ticks hear of it', async () => {
    const { box, todo, url, api } = await night(['add', 'build', 'rename', 'ask', 'fail']);
    const page = await open(`${url}#/review`);
    const states = async () => (await api('/tasks')).tasks.map(({ state }: { state: string }) => state).join(' ');
    const act = async (place: Locator, button: string, words: string) => {
      await place.getByRole('button', { name: new RegExp(`^${button}`) }).click();
      await page.getByRole('dialog').getByRole('textbox').fill(words);
      await inDialog(page, button).click();
    };

    const { items, blocked } = await api('/review');
    const outdated = { http: 409, error: { message: expect.stringContaining('changed since it was shown') } };
    for (const verb of ['reject', 'drop'])
      expect(
        await api(`/tasks/${verb}`, { task: items[2].task, reason: 'no', commits: items[0].commits }),
      ).toMatchObject(outdated);
    for (const verb of ['answer', 'drop'])
      expect(await api(`/tasks/${verb}`, { task: blocked[0].task, reason: 'no', question: 'Another?' })).toMatchObject(
        outdated,
      );
    const unnamed = { task: items[0].task, reason: 'no', commits: items[0].commits, with_later: [] };
    expect(await api('/tasks/reject', unnamed)).toMatchObject({
      http: 409,
      error: { in_the_way: [{ title: 'build' }] },
    });

    await card(page, 'rename').getByRole('checkbox').check();
    const held: Route[] = [];
    await page.route('**/tasks/reject', (route) => void held.push(route), { times: 1 });
    await act(card(page, 'add'), 'Send back', 'Call it total');
    await inDialog(page, 'Working…').waitFor();
    for (let presses = 0; presses < 2; presses++) await page.keyboard.press('Escape');
    await (await until('the request is sent', () => held[0])).continue();
    await page.getByRole('list', { name: 'The tasks in the way' }).getByText('build', { exact: true }).waitFor();
    expect(await states()).toBe('done done done blocked blocked');
    await inDialog(page, 'Cancel').click();
    await page.locator('dialog').waitFor({ state: 'detached' });
    await card(page, 'add')
      .getByRole('button', { name: /^Send back/ })
      .click();
    expect(await page.getByRole('dialog').getByRole('textbox').inputValue()).toBe('Call it total');
    await inDialog(page, 'Send back').click();
    await page.getByRole('list', { name: 'The tasks in the way' }).waitFor();
    await passesAxe(page);
    await inDialog(page, 'Send back, and send 1 task back too').click();
    await sees(page, '1 task went back with it.');
    await page.getByRole('button', { name: 'Dismiss' }).click();
    // The tasks that remain have new commits, and a card that still shows the old ones is refused.
    await card(page, 'add').waitFor({ state: 'detached' });
    expect(await card(page, 'rename').getByRole('checkbox').isChecked()).toBe(true);
    await card(page, 'rename').getByRole('checkbox').uncheck();
    for (const [title, button, words] of [
      ['rename', 'Drop', ''],
      ['fail', 'Drop', ''],
      ['ask', 'Answer', 'Blue'],
    ] as const) {
      await act(card(page, title), button, words);
      await card(page, title).waitFor({ state: 'detached' });
    }
    expect(await states()).toBe('todo todo dropped todo dropped');
    expect(box.git('diff', '--name-only', 'main', 'loop/todo')).toBe('');
    expect((await api('/loops/todo')).row.standing).toBe('idle');

    await page.goto(`${url}#/loops/todo`);
    await act(page.getByRole('main'), 'Tell', `${'A pasted log. '.repeat(400)}Use tabs`);
    await page.locator('.banner', { hasText: 'Use tabs' }).waitFor();
    await todo.tick();
    expect(box.read('../prompt')).toMatch(/(?=[^]*Call it total)(?=[^]*Use tabs)/);
    await todo.ticks(2);
    expect(box.read('../prompt')).toContain('Blue');
    await page.getByRole('link', { name: 'Review' }).click();
    await card(page, 'add').getByText('You said: Call it total').waitFor();
  });

  test('the diff has what a halt names and marks degraded work, and the drift is discarded from the review', async () => {
    const box = sandbox({ files: { 'src/log': '' } });
    const hide = `echo secret > stray; git add stray; ${GIT} commit -qm in; git rm -q stray; ${GIT} commit -qm out; echo left > left`;
    const x = await directLoop(box, {
      command: `if [ $LOOPCTL_TICK = 1 ]; then echo work > src/log; else ${hide}; fi`,
      workspace: 'worktree',
      blast_radius: { allow: ['src/**'] },
      checks: [{ name: 'review', run: 'exit 127', when_unknown: 'degrade' }],
    });
    expect(await x.ticks(2)).toEqual(['degraded', 'drifted']);
    const page = await open(`${(await serve(box)).url}#/loops/x/diff`);
    expect(await page.locator('details', { hasText: 'stray' }).innerText()).toMatch(/not accepted[^]*secret/);
    expect(await page.locator('summary', { hasText: 'src/log' }).innerText()).toContain('degraded');
    await page.getByRole('link', { name: 'Review' }).click();
    await page.getByRole('button', { name: 'Discard drift x' }).click();
    await page
      .getByRole('dialog')
      .getByText(/discard 1 file\s+left/)
      .waitFor();
    await inDialog(page, 'Discard').click();
    await sees(page, 'Discarded: x is running.');
    expect([x.halt(), x.sh('ls')]).toEqual([null, 'src\n']);

    const command = `echo committed > stray; git add stray; ${GIT} commit -qm in`;
    await (await directLoop(box, { command, blast_radius: { allow: ['src/**'] } }, 'here')).tick();
    await page.goto(page.url().replace('#/review', '#/loops/here/diff'));
    await page.locator('.patch .added').getByText('committed', { exact: true }).first().waitFor();
  });

  test.skipIf(lacks({ gh: GH }))('a pull request that needs a person says why, and is a link', async () => {
    const { box, hub } = await projectOnGitHub({ 'TODO.md': '- [ ] Add it\n' });
    await box.fleet({ caps: { max_open_prs: 5 } });
    await box.loop('prs', {
      command: 'echo new > new.txt; echo LOOPCTL_DONE',
      workspace: 'worktree',
      tasks: 'TODO.md',
      deliver: 'pr',
    });
    await box.must('tick', 'prs');
    hub.checksOf = () => [{ name: 'unit', conclusion: 'FAILURE' }];
    hub.pulls[0]!.said = [{ body: 'No.', login: 'ada', state: 'CHANGES_REQUESTED' }];
    await box.must('task', 'sync');
    const page = await open((await serve(box)).url);
    const need = page.getByRole('listitem').filter({ hasText: 'a pull request waits for review' });
    expect(await need.innerText()).toMatch(/unit[^]*ada/);
    expect(await need.getByRole('link', { name: 'pull request 1' }).getAttribute('href')).toBe(hub.pulls[0]!.url);
    await page.getByRole('link', { name: 'Review the work' }).click();
    await card(page, 'Add it').getByText('new.txt').waitFor();
    expect(await card(page, 'Add it').innerText()).toMatch(/pull request 1[^]*unit[^]*ada/);
  });
});

describe.skipIf(noChromium || noPostgres)('the review of a shared fleet, in Chromium', () => {
  const [open, server] = [suiteBrowser(), suiteServer()];

  test('work on another machine is named, and the page does not say that none waits', async () => {
    const { url } = await server.database();
    const [here, mini] = ['here', 'mini'].map((name) => machine(name, url, { git: true }));
    for (const each of [here, mini]) await each.approveFleet();
    await mini.addLoop('docs', { command: `touch page; ${FINISH}`, tasks: 'queue', workspace: 'worktree' });
    await mini.addTask('Write a page');
    await mini.tick('docs');
    const page = await open((await serve(here.box)).url);
    await page.getByRole('link', { name: 'Review', exact: true }).click();
    await sees(page, 'docs@mini has work that waits for you. Review it on the machine mini.');
    expect(await page.getByText('No work waits for review.').count()).toBe(0);
  });
});
