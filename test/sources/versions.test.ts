import { expect, test } from 'vitest';
import { savedFile } from '../../src/sources/saved.js';
import { withOnlyOwnTick } from '../../src/sources/tick-off.js';
import { withSameTicks } from '../../src/sources/versions.js';
import { taskFile } from './listing.js';

test.for([
  ['Set up', 'Lend', 'Check', 'Return', 'Check'],
  ['Set up', 'Check', 'Lend', 'Check', 'Return', 'Check'],
])('a tick-off follows its item into a plan that the other side has numbered again (%#)', (names) => {
  const { source } = taskFile('tasks.md', { format: 'kiro' });
  const plan = (all: string[], ticked = -1) =>
    all.map((name, index) => `- [${index === ticked ? 'x' : ' '}] ${index + 1}. ${name}\n`).join('');
  const first = ['Lend', 'Check', 'Return', 'Check'];
  const { base, ours, theirs } = withSameTicks(source, {
    base: Buffer.from(plan(first)),
    ours: Buffer.from(plan(first, 1)),
    theirs: Buffer.from(plan(names)),
  });
  expect([base, ours, theirs].map(String)).toEqual([
    plan(first, 1),
    plan(first, 1),
    plan(names, names.indexOf('Lend') + 1),
  ]);
});

test('a phase to which its agent adds an item has its other items ticked off', () => {
  const { source, keys } = taskFile('tasks.md', { format: 'spec-kit' });
  const before = '## Phase 1: Holds\n\n- [ ] T001 Write a failing test\n- [ ] T002 Make it pass\n';
  const added = '- [ ] T003 Cancel a hold\n';
  const [was, is] = [before, before + added].map((text) => savedFile(Buffer.from(text)));
  expect(String(withOnlyOwnTick(source, was!, is!, keys(before)[0]!).get(''))).toBe(
    before.replaceAll('[ ]', '[X]') + added,
  );
});
