import { mkdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { expect, test } from 'vitest';
import { createOutput } from '../../../src/cli/output.js';
import { reportMarkdown } from '../../../src/cli/report/markdown.js';
import { reportPage } from '../../../src/cli/report/page.js';
import { reportLines } from '../../../src/cli/report/terminal.js';
import { incident } from '../../../src/core/loop/open-incidents.js';
import { record } from '../../../src/loop/update.js';
import { projectSwitch } from '../../../src/project/freeze.js';
import { buildReport, type Report } from '../../../src/views/report/report.js';
import { alertedProject } from '../../alerts/support.js';
import { charged, result, settled } from './events.js';

function shown(report: Report, all = false) {
  return reportLines(reportPage(report), all).map(createOutput(false, false).render).join('\n');
}

test('HTML, Markdown and escape codes in titles and reasons stay text', async () => {
  const nasty = '<img src=x> [a](http://b) **c** `d` | @e \x1b[2J\x1b]0;f\x07\r\n# g\n    Accept: rm -rf &amp; \\';
  const { project, loop, halt } = await alertedProject();
  await record(loop, settled(1, { task: { id: '1', title: nasty, became: 'done' }, checks: [result(nasty, 'pass')] }));
  await record(loop, charged('unmeasured'), incident('blind', nasty, nasty));
  await halt('blocked', nasty);
  const report = await buildReport(project);

  const text = shown(report);
  expect(text).toContain('<img src=x> [a](http://b) **c**');
  expect(text).not.toMatch(/\p{Cc}(?<!\n)|^\s*Accept: rm/mu);

  const markdown = reportMarkdown(reportPage(report));
  const nodes: { type: string; value?: string }[] = [];
  JSON.stringify(fromMarkdown(markdown.join('\n')), (_, node) => (node?.type && nodes.push(node), node));
  const valuesOf = (type: string) => nodes.filter((node) => node.type === type).map(({ value }) => value);
  for (const type of ['html', 'link', 'image', 'emphasis', 'code']) expect(valuesOf(type)).toEqual([]);
  expect(valuesOf('strong')).toHaveLength(report.needs_you.length);
  expect(valuesOf('inlineCode')).toEqual(report.needs_you.flatMap(({ steps }) => steps.map(({ command }) => command)));
  expect(valuesOf('text').join().replaceAll('\u200b', '')).toContain('<img src=x> [a](http://b) **c** `d` | @e # g');
  expect(markdown.join('\n')).not.toMatch(/@e|http:\/\//);
  expect(markdown.find((line) => line.includes('✓ done'))!.split(/(?<!\\)\|/)).toHaveLength(7);
});

test('unmeasured spend is never shown as $0', async () => {
  const { project, loop, addLoop } = await alertedProject();
  await record(loop, charged('unmeasured'), settled(1));
  const alone = shown(await buildReport(project));
  expect(alone).toContain('Spend was not measured: it did not say');
  expect(alone).not.toContain('$');
  await record((await addLoop('paid')).loop, charged('measured', 2), charged('estimated', 1), settled(1));
  expect(shown(await buildReport(project))).toContain('Spent at least $3.00 ($1.00 estimated, 1 run not measured)');
});

test('a loop that cannot be read is unavailable, exit 3, and hides none of the rest', async () => {
  const { box, loop, addLoop } = await alertedProject();
  await record(loop, charged('measured', 2), settled(1));
  const [cut, unreadable] = [await addLoop('cut'), await addLoop('unreadable')];
  truncateSync(cut.loop.journal, 20);
  rmSync(unreadable.loop.journal);
  mkdirSync(unreadable.loop.journal);
  const report = await box.json('report');
  expect(report).toMatchObject({ code: 3, complete: false, totals: { ticks: 1, spent: { cost_usd: 2 } } });
  expect(report.loops).toMatchObject([
    { name: 'cut', available: false, reason: expect.stringContaining('journal') },
    { name: 'docs', available: true, ticks: 1 },
    { name: 'unreadable', available: false, status: null },
  ]);
  expect(shown(report)).toMatch(/2 loops could not be read.*\? cut is unavailable.*docs +running +1 ok/s);
  expect(await box.json('report', 'cut')).toMatchObject({ code: 3, totals: null });
});

test('figures from a journal that lost lines are said to be a floor', async () => {
  const { project, loop } = await alertedProject();
  await record(loop, settled(1));
  writeFileSync(
    loop.journal,
    readFileSync(loop.journal, 'utf8').replace('"ok","reason":"","startedAt', '"no","reason":"","startedAt'),
  );
  await record(loop);
  expect(shown(await buildReport(project))).toMatch(/may be too low.*halted on integrity/s);
});

test('what needs a person is ordered by urgency, each with its command', async () => {
  const docs = await alertedProject({ alerts: [{ is: 'webhook', url: '${UNSET}' }] });
  const api = await docs.addLoop('api');
  await record(api.loop, incident('degraded', 'review', 'all are down'), settled(1, { outcome: 'degraded' }));
  await record(api.loop, settled(2), incident('blind', 'queue', 'gh failed'));
  await docs.box.must('task', 'add', 'Read it', '--id', 'read');
  await docs.box.must('task', 'move', 'read', 'review');
  await docs.halt('drift');
  writeFileSync(projectSwitch(docs.project), 'lunch');
  const { needs_you } = await buildReport(docs.project);
  expect(
    needs_you.filter(({ kind }) => kind !== 'unapproved').map(({ kind, command }) => `${kind}: ${command}`),
  ).toEqual([
    'frozen: loopctl thaw',
    'halted: loopctl approve docs',
    'blind: loopctl gate api',
    'alert_undelivered: loopctl alert test',
    'degraded: loopctl gate api',
    'review: loopctl task move read done',
  ]);
});

test('a long list is cut, and says so', async () => {
  const { project, loop } = await alertedProject();
  await record(loop, ...Array.from({ length: 9 }, (_, n) => incident('blind', `gate-${n}`, 'no answer')));
  const tasks = Array.from({ length: 30 }, (_, n) =>
    settled(n, { task: { id: `${n}`, title: `job ${n}`, became: 'done' } }),
  );
  await record(loop, ...tasks);
  const report = await buildReport(project);
  expect(shown(report)).toMatch(/30 tasks done.*and 4 more like these.*and 18 more: add --all/s);
  expect(shown(report, true).match(/✓ done/g)).toHaveLength(30);
});
