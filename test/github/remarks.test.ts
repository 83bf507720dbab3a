import { expect, test } from 'vitest';
import { afterNews, delivered, mayHaveNewRemarks } from '../../src/core/review/follow-up.js';
import type { PullRequestStatus } from '../../src/core/review/pull-request.js';
import { newTask, type Task, type TaskText } from '../../src/core/tasks/tasks.js';

const config = { checks: true, comments: true, conflicts: true, attempts: 3, trust: [] };
const status = { head: 'a', failedChecks: [], conflicts: false, remarks: 1 } as unknown as PullRequestStatus;
const inReview = delivered(newTask('one', {} as TaskText, 0), 'url');

function hearing(task: Task, texts: readonly string[]) {
  const author = { login: 'ann', association: 'OWNER' };
  const remarks = texts.map((text, id) => ({ id: String(id), author, place: null, requestsChanges: false, text }));
  return afterNews(task, { status, remarks, logs: new Map() }, config, 0);
}

test('comments that do not fit in one prompt go to the next follow-up', () => {
  const texts = Array.from({ length: 10 }, (_, index) => `${'x'.repeat(5000)} point ${index}`);
  const first = hearing(inReview, texts);
  expect(mayHaveNewRemarks(first, status, config)).toBe(true);
  const second = hearing(delivered(first, 'url'), texts);
  expect([first, second].flatMap(({ feedback }) => feedback[0]!.text.match(/point \d/g))).toHaveLength(10);
  expect(mayHaveNewRemarks(second, status, config)).toBe(false);
});

test('the agent is told when words that GitHub shows may have been cut as a comment', () => {
  const told = (text: string) => hearing(inReview, [text]).feedback[0]!.text;
  expect(told('It chokes on `<!--`. Keep the API. <!-- template -->')).toMatch(/on `\n\n.*left out/);
  expect(told('It chokes on <!-- in text')).toMatch(/on\n\n.*left out/);
  expect(told('Rename it <!-- template -->')).toBe('ann writes:\nRename it');
});
