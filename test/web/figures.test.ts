import { existsSync } from 'node:fs';
import type { Page } from 'playwright-core';
import { describe, expect, test } from 'vitest';
import { incident } from '../../src/core/loop/open-incidents.js';
import { record } from '../../src/loop/update.js';
import { alertedProject } from '../alerts/support.js';
import { directLoop } from '../support/direct.js';
import { sandbox, until } from '../support/sandbox.js';
import { reports } from '../support/ticks.js';
import { settled, started } from '../views/report/events.js';
import { noChromium, panel, passesAxe, sees, suiteBrowser } from './browser.js';
import { serve } from './stage.js';

const figure = (page: Page, name: string) =>
  page.locator('.figures > div', { hasText: name }).locator('.figure').innerText();

describe.skipIf(noChromium)('the figures, in Chromium', () => {
  const open = suiteBrowser();

  test('each is right, and the same as in the commands', async () => {
    const box = sandbox({ git: false, files: { 'TODO.md': '- [ ] One\n' } });
    const free = reports({ cost_usd: 0, tokens: 0 });
    const late = await directLoop(box, { command: free }, 'late');
    await late.ticks(2);
    late.configure({ command: free, checks: [{ name: 'tests', run: 'true' }] });
    await late.approve();
    await late.tick();

    const checks = [{ name: 'tests', run: 'true' }];
    await (await directLoop(box, { command: `${free}; echo LOOPCTL_DONE`, tasks: 'TODO.md', checks }, 'list')).ticks(2);
    await (await directLoop(box, { command: reports({ cost_usd: 3, tokens: 10 }), checks }, 'gone')).tick();
    await box.must('remove', 'gone');
    const command = `[ $LOOPCTL_TICK = 2 ] || ${reports({ cost_usd: 1, tokens: 10 })}`;
    await (await directLoop(box, { command, checks, limits: { cost: 10, cost_per_tick: 2 } }, 'mixed')).ticks(2);
    await directLoop(box, { command: 'touch began; sleep 600' }, 'killed');
    const ticking = box.start('tick', 'killed');
    await until('it works', () => existsSync(box.path('began')));
    ticking.child.kill('SIGKILL');
    await ticking.ended;
    for (const name of ['due-a', 'due-b']) await directLoop(box, { command: 'true', schedule: 'continuous' }, name);

    const report = await box.json('report');
    expect(report.totals).toMatchObject({ ticks: 7, unchecked_ticks: 2, spent: { cost_usd: 6, unmeasured_ticks: 1 } });
    expect(report.needs_you.map(({ loop }) => loop)).toEqual(['due-a', 'due-b', 'killed']);
    expect(report.loops).toContainEqual(expect.objectContaining({ name: 'list', finished: true, held: [] }));
    expect(await box.must('status')).toMatch(
      /killed +idle +1 +not measured[^]*list +finished[^]*mixed +idle +2 +≈ \$3\.00/,
    );

    const { url } = await serve(box);
    const page = await open(url);
    await page.getByRole('heading', { name: '3 things need you' }).waitFor();
    expect([await figure(page, 'Nobody checked'), await figure(page, 'Cost')]).toEqual(['2\nticks', '≈ $6.00']);
    const row = (name: string) => page.getByRole('row', { name: new RegExp(`^${name}`) }).innerText();
    expect(await row('list')).toMatch(/finished[^]*\t\$0\.00/);
    expect(await row('killed')).toContain('not measured');
    expect(await row('mixed')).toContain('≈ $3.00');

    await page.goto(`${url}#/loops/mixed`);
    for (const name of ['Limits', 'Spend']) await panel(page, name).getByText('≈ $3.00 of $10.00').waitFor();
    await panel(page, 'Gates').getByText('≈ $3.00 of $10.00 spent').waitFor();
    expect(await page.locator('.curve title').allTextContents()).toEqual(['Tick 1: $1.00', 'Tick 2: ≈ $2.00']);
    await page.getByRole('button', { name: 'tokens' }).click();
    await panel(page, 'Spend').getByText('≈ 10 with no limit').waitFor();
  });

  test('long lists page on, lanes stand side by side, and what is chosen outlives a reload and Back', async () => {
    const { box, loop } = await alertedProject();
    const began = Date.now() - 3_600_000;
    const ticks = Array.from({ length: 250 }, (_, index) => {
      const [lane, startedAt] = [1 + (index % 2), began + 10_000 * Math.floor(index / 2)];
      return [
        { ...started(index + 1), lane },
        { ...settled(index + 1, { lane, startedAt, endedAt: startedAt + 9000 }), lane },
      ];
    });
    await record(
      loop,
      ...ticks.flat(),
      { is: 'task', id: 'next-up', lane: 2 },
      ...Array.from({ length: 230 }, (_, n) => incident('fallback', `checker-${n}`, 'down')),
    );
    const { url } = await serve(box);
    const page = await open(`${url}#/loops/docs`);
    const chosen = (tick: number) => page.getByRole('heading', { name: `Tick ${tick}`, exact: true }).waitFor();
    const bar = (tick: number) => page.getByRole('radio', { name: new RegExp(`^Tick ${tick}:`) });
    await sees(page, 'the latest 100');
    const [one, other] = [(await bar(249).boundingBox())!, (await bar(250).boundingBox())!];
    expect([other.x, other.y > one.y]).toEqual([one.x, true]);
    expect(await panel(page, 'Lanes').innerText()).toMatch(/Lane 2\s+next-up/);
    await passesAxe(page);

    await bar(250).press('Home');
    await chosen(151);
    await page.getByRole('button', { name: 'Earlier' }).click();
    await chosen(150);
    await bar(150).press('Home');
    await chosen(1);
    await page.reload();
    await chosen(1);
    await page.goBack();
    await chosen(151);

    await page.getByRole('link', { name: 'Incidents' }).click();
    await page.getByRole('button', { name: '7d' }).click();
    await sees(page, '1 to 50 of 230');
    for (const from of [51, 101, 151, 201]) {
      await page.getByRole('button', { name: 'Older', exact: true }).click();
      await sees(page, `${from} to `);
    }
    await page.getByText('checker-0', { exact: true }).waitFor();
    await page.getByRole('searchbox').fill('checker-22');
    await sees(page, '1 to 11 of 11');
    await page.getByRole('link', { name: 'Tasks' }).click();
    await page.goBack();
    await page.reload();
    await sees(page, '1 to 11 of 11');
    expect(await page.getByRole('searchbox').inputValue()).toBe('checker-22');
    await page.getByRole('button', { name: '7d', pressed: true }).waitFor();
  });
});
