import { describe, expect, test } from 'vitest';
import { insist } from '../../../src/core/base/problem.js';
import type { FileSource } from '../../../src/core/loop/config.js';
import { IndexedQueue } from '../../../src/core/tasks/queue.js';
import { takeIn } from '../../../src/core/tasks/task-sync.js';
import { moved } from '../../../src/core/tasks/tasks.js';
import { checksum } from '../../../src/disk/hash.js';
import { taskFile } from '../../sources/listing.js';

/** A queue that has read `first`, and in which a loop has finished the tasks at those places. */
function queueOf(file: string, keys: Partial<FileSource>, first: string | object, finished: number[]) {
  const queue = new IndexedQueue();
  const listed = () =>
    [...queue.all()].filter(({ origin }) => origin!.listed !== 'gone').sort((one, other) => one.order - other.order);
  const read = (content: string | object, onlyNew = false) => {
    const items = taskFile(file, keys).items(content);
    queue.put(insist(takeIn(queue, 0, { source: `file:${file}`, file, items, onlyNew, digest: checksum })));
    return listed().flatMap(({ state, title, order }) => (state === 'todo' ? `${order}: ${title}` : []));
  };
  read(first);
  queue.put(finished.map((index) => moved(listed()[index]!, 'done', null, 0)));
  return { queue, read };
}

describe('a plan that is numbered again', () => {
  const numbered = (...names: string[]) => names.map((name, index) => `- [ ] ${index + 1}. ${name}\n`).join('');
  const kiro = (text: string, finished: number[]) => queueOf('tasks.md', { format: 'kiro' }, text, finished);
  const PLAN = numbered('Lend', 'Checkpoint', 'Return', 'Checkpoint');

  test.for([
    [
      ['Set up', 'Lend', 'Checkpoint', 'Return', 'Checkpoint'],
      ['0: 1. Set up', '3: 4. Return', '4: 5. Checkpoint'],
    ],
    [
      ['Lend', 'Fine', 'Checkpoint', 'Hold', 'Checkpoint'],
      ['1: 2. Fine', '3: 4. Hold', '4: 5. Checkpoint'],
    ],
    [
      ['Return', 'Checkpoint'],
      ['0: 1. Return', '1: 2. Checkpoint'],
    ],
    [
      ['Set up', 'Checkpoint', 'Lend', 'Checkpoint'],
      ['0: 1. Set up', '1: 2. Checkpoint'],
    ],
  ])('as %j keeps what is finished, and finishes nothing else', ([names, open]) => {
    expect(kiro(PLAN, [0, 1]).read(numbered(...names!))).toEqual(open);
  });

  test('keeps subtasks with their parents', () => {
    const part = (n: number, name: string) => `- [ ] ${n}. ${name}\n  - [ ] ${n}.1 Add the route\n`;
    const { read } = kiro(part(1, 'Lend') + part(2, 'Return'), [0]);
    expect(read(part(1, 'Return') + part(2, 'Lend'))).toEqual(['0: 1.1 Add the route']);
  });

  test('keeps a task whose only namesake is optional', () => {
    const text = (n: number) => `- [ ] ${n}. Document it\n- [ ]* ${n + 1}. Document it\n`;
    expect(kiro(text(1), [0]).read(`- [ ] 1. Set up\n${text(2)}`)).toEqual(['0: 1. Set up']);
  });

  test('as its steps are ticked off leaves the state with the ticked task', () => {
    const check = (n: number, mark: string) => `- [${mark}] ${n}. Check\n  - [${mark}] Lint\n`;
    const { read } = kiro(check(1, ' ') + check(2, ' '), [0]);
    expect(read(check(1, ' ') + check(2, 'x') + check(3, ' '))).toEqual(['0: 1. Check', '2: 3. Check']);
  });

  test('while a tick works in place makes no second task', () => {
    const { queue, read } = kiro(PLAN, [0, 1]);
    const text = numbered('Set up', 'Lend', 'Checkpoint', 'Return', 'Checkpoint');
    read(text, true);
    expect([read(text), queue.size]).toEqual([['0: 1. Set up', '3: 4. Return', '4: 5. Checkpoint'], 5]);
  });

  test.for([
    ['spec-kit', (name: string, n: number) => `- [ ] T00${n} ${name}\n`],
    ['sections', (name: string, n: number) => `## Task ${n}: ${name}\n`],
  ] as const)('keeps what is finished in %s too', ([format, line]) => {
    const plan = (...names: string[]) => names.map((name, index) => line(name, index + 1)).join('');
    const { read } = queueOf('tasks.md', { format }, plan('Lint', 'Lend', 'Lint'), [0, 1, 2]);
    expect(read(plan('Set up', 'Lint', 'Lend', 'Lint'))).toEqual([expect.stringContaining('Set up')]);
  });
});

test.for([
  ['- [x] Bump\n', '- [ ] Bump\n- [x] Bump\n', ['0: Bump']],
  ['- [ ] Bump\n', '- [ ] Bump\n- [x] Bump\n', ['0: Bump']],
  ['- [ ] Bump\n', '- [x] Bump\n- [ ] Bump\n', ['1: Bump']],
  ['- [ ] Bump\n- [ ] Bump\n', '- [ ] Bump\n- [x] Bump\n', []],
  ['- [ ] Bump\n- [ ] Bill\n- [ ] Bump\n', '- [ ] Bill\n- [ ] Bump\n', ['0: Bill', '1: Bump']],
  ['- [ ] Bump\n- [ ] Bill\n- [ ] Bump\n', '- [ ] Bump\n- [ ] Bill\n', ['1: Bill']],
] as const)('a checklist whose first item is finished goes from %j to %j', ([first, then, open]) => {
  expect(queueOf('TODO.md', {}, first, [0]).read(then)).toEqual(open);
});

test("next week's story is a new task, also with the title and text of a finished one", () => {
  const plan = (branchName: string) => ({ branchName, userStories: [{ id: 'US-001', title: 'Bump', passes: false }] });
  expect(queueOf('prd.json', {}, plan('week-1'), [0]).read(plan('week-2'))).toEqual(['0: Bump']);
});
