import { cpSync } from 'node:fs';
import { expect, test } from 'vitest';
import { removeLoop } from '../../../src/control/remove.js';
import { addCharge, NO_TALLIES, type Amount } from '../../../src/core/base/spend.js';
import { dollars } from '../../../src/core/base/text.js';
import { record } from '../../../src/loop/update.js';
import { accuracySince } from '../../../src/views/daily-accuracy.js';
import { buildReport } from '../../../src/views/report/report.js';
import { describeCost, showSpend, spentView } from '../../../src/views/spent.js';
import { loopStatus } from '../../../src/views/status.js';
import { alertedProject } from '../../alerts/support.js';
import { directLoop } from '../../support/direct.js';
import { sandbox } from '../../support/sandbox.js';
import { charged, result, settled, started } from './events.js';

const measured = (amount: number): Amount => ({ is: 'measured', amount });
const ESTIMATED: Amount = { is: 'estimated', amount: 2, why: '' };
const UNMEASURED: Amount = { is: 'unmeasured', why: '', underLimit: false };

test.each([
  [[measured(1)], '$1.00', '$1.00'],
  [[measured(1), ESTIMATED], '≈ $3.00', '$3.00 ($2.00 estimated)'],
  [[measured(1), UNMEASURED], '≈ $1.00', 'at least $1.00 (1 run not measured)'],
  [[measured(0), UNMEASURED], 'not measured', 'cost not measured'],
])('the costs %j are shown as %s, whatever is known of the tokens', (costs, short, long) => {
  const spent = spentView(costs.reduce((all, cost) => addCharge(all, { cost, tokens: ESTIMATED }), NO_TALLIES));
  expect([showSpend(spent, 'cost', dollars), describeCost(spent)]).toEqual([short, long]);
});

test('a tick counts as unchecked by its own checks, and once, however lanes interleave', async () => {
  const { project, loop } = await alertedProject();
  const waiting = (tick: number) =>
    ({ ...settled(tick, { outcome: 'unchecked' }), is: 'waiting' }) as ReturnType<typeof settled>;
  await record(
    loop,
    settled(1),
    settled(2, { checks: [{ ...result('lint', 'unknown'), advisory: true }] }),
    settled(3, { outcome: 'failed' }),
    waiting(4),
    settled(5, { outcome: 'degraded' }),
    settled(4, { checks: [result('tests', 'pass')] }),
    waiting(6),
  );
  expect((await buildReport(project)).totals).toMatchObject({ ticks: 6, unchecked_ticks: 4 });
});

test('a tick that was killed is shown at its estimate until the next one books that, and never twice', async () => {
  const x = await directLoop(sandbox({ git: false }), { command: 'true', limits: { cost: 10, cost_per_tick: 2 } });
  await record(x.loop, started(1));
  const shown = { cost_usd: 2, estimated_cost_usd: 2 };
  expect(await loopStatus(x.loop)).toMatchObject({ spent: shown });
  expect((await buildReport(x.loop.project)).totals).toMatchObject({ spent: shown });
  await x.gate();
  await x.tick();
  const { spent } = (await buildReport(x.loop.project)).totals!;
  expect(spent.cost_usd).toBe(x.state().spent.cost.total);
  expect(await accuracySince(x.loop.project, 'cost', 0)).toEqual({ known: true, value: 'approximate' });
});

test('a list with a blocked task is not finished', async () => {
  const box = sandbox({ git: false, files: { 'TODO.md': '- [ ] One\n' } });
  const x = await directLoop(box, { command: 'echo LOOPCTL_BLOCKED: why', tasks: 'TODO.md' });
  await x.ticks(2);
  expect((await buildReport(x.loop.project)).loops).toMatchObject([{ finished: false, held: [{ on: 'tasks' }] }]);
});

test("a removed loop's spend counts once, beside that of a new loop of its name", async () => {
  const box = sandbox({ git: false });
  const first = await directLoop(box, { command: 'true' });
  await record(first.loop, charged('measured', 3), settled(1));
  const { archive } = await removeLoop(first.loop);
  // As a remove that was cut short, and run again, leaves it.
  cpSync(archive, archive.replace(/\d{17}$/, new Date(Date.now() + 1).toISOString().replace(/\D/g, '')), {
    recursive: true,
  });
  const { project } = first.loop;
  expect(await buildReport(project)).toMatchObject({
    needs_you: [],
    totals: { spent: { cost_usd: 3 } },
    loops: [{ name: 'x', removed: true }],
  });
  await record((await directLoop(box, { command: 'true' })).loop, charged('measured', 1), settled(1));
  expect((await buildReport(project)).totals).toMatchObject({ ticks: 2, spent: { cost_usd: 4 } });
  expect(await accuracySince(project, 'cost', 0)).toEqual({ known: true, value: 'exact' });
});
