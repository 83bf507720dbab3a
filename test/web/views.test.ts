import { rmSync, symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { diffByFile } from '../../src/views/diff-files.js';
import type { FleetLoop } from '../../src/views/fleet-status.js';
import { loopRows } from '../../src/views/loop-rows.js';
import { sandbox } from '../support/sandbox.js';
import { serve } from './stage.js';

test('each file gets its own lines, whatever its name, kind or content', async () => {
  const box = sandbox({ files: { 'a link': 'text\n', 'b é.txt': 'one\n-- two\n', gone: 'x\n' } });
  await box.loop('docs', { command: 'true' });
  box.git('add', '.loops');
  box.commit();
  rmSync(box.path('gone'));
  rmSync(box.path('a link'));
  symlinkSync('elsewhere', box.path('a link'));
  box.write('b é.txt', 'one\ndiff --git a/x b/x\n\x1b[8m\u202e\u200b');
  box.write('c.bin', Buffer.from([0, 1]));
  const { files } = await (await serve(box)).api('/loops/docs/diff');
  expect(files).toMatchObject([
    { path: 'a link', counts: { added: 1, removed: 1 } },
    { path: 'b é.txt', counts: { added: 2, removed: 1 } },
    { path: 'c.bin', lines: [{ text: 'a binary file' }] },
    { path: 'gone', status: 'deleted', counts: { added: 0, removed: 1 } },
  ]);
  expect(files[1].lines.slice(1, 5)).toEqual([
    { is: 'same', before: 1, after: 1, text: 'one' },
    { is: 'removed', before: 2, after: null, text: '-- two' },
    { is: 'added', before: null, after: 2, text: 'diff --git a/x b/x' },
    { is: 'added', before: null, after: 3, text: '<U+001B>[8m<U+202E><U+200B>' },
  ]);
});

test('a long diff says what it leaves out, and shows unaccepted work first', () => {
  const patch = `diff --git a/long b/long\n@@ -0,0 +1,3000 @@\n${'+x\n'.repeat(3000)}`;
  const file = {
    status: 'added',
    from: null,
    added: 3000,
    removed: 0,
    degraded: false,
    tasks: [],
    ticks: [],
    note: null,
  } as const;
  const files = [
    { ...file, path: 'long', accepted: true, patch },
    { ...file, path: 'past-the-cut', accepted: false, patch: null },
  ];
  expect(diffByFile({ files, notes: [], truncated: true }).files).toMatchObject([
    { path: 'past-the-cut', counts: null },
    { path: 'long', counts: { added: 3000 }, lines_left_out: 1001 },
  ]);
});

test('spend is plotted from the last renewal, with its estimates marked', async () => {
  const box = sandbox({ git: false });
  const command = `[ $LOOPCTL_TICK = 3 ] || echo '{"cost_usd": 1}' > "$LOOPCTL_REPORT"`;
  await box.loop('docs', { command, limits: { cost: 10, cost_per_tick: 2 } });
  for (const line of ['tick docs', 'approve docs --renew', 'tick docs', 'tick docs'])
    await box.must(...line.split(' '));
  const { spend } = (await (await serve(box)).api('/loops/docs')).past.value;
  expect(spend.cost).toEqual({
    limit: 10,
    total: 3,
    points: [
      { iteration: 2, before: 0, total: 1, is: 'measured' },
      { iteration: 3, before: 1, total: 3, is: 'estimated' },
    ],
  });
  expect(spend.tokens.points).toMatchObject([{ is: 'unknown' }, { is: 'unknown' }, { is: 'unknown' }]);
});

test("loops that need a person come first, and another machine's needs no local detail", () => {
  const running = { status: 'running', driven_by: ['daemon'], waiting: null, troubles: [] };
  const rows = loopRows([
    { ...running, name: 'fine' },
    { ...running, name: 'blind', waiting: { gate: 'prs', blind: true, needs_person: false } },
    { ...running, name: 'edited', waiting: { gate: 'config', blind: false, needs_person: true } },
    { name: 'docs@mini', status: 'halted', halt_reason: 'cost', machine: 'mini', heard_at: '2026-01-01T00:00:00Z' },
    { name: 'broken', status: null, reason: 'EIO' },
  ] as FleetLoop[]);
  expect(rows.map(({ name }) => name)).toEqual(['broken', 'docs@mini', 'edited', 'blind', 'fine']);
  expect(rows[1]).toMatchObject({ standing: 'halted', note: 'cost', machine: 'mini', spent: null });
});

test('loops that wait for the same cure are one thing to do, and halts are never merged', async () => {
  const box = sandbox({ git: false });
  const [due, halted] = [
    ['a', 'b'],
    ['c', 'd'],
  ];
  await Promise.all([...due, ...halted].map((name) => box.loop(name, { command: 'true', schedule: 'every 1h' })));
  const { api } = await serve(box);
  for (const name of halted) await api(`/loops/${name}/halt`, {});
  expect((await api('/summary')).needs_you).toMatchObject([
    { command: 'loopctl approve c' },
    { command: 'loopctl approve d' },
    { command: 'loopctl daemon --detach', summary: expect.stringContaining('and 1 other like it') },
  ]);
});
