// A retry must not pass thanks to a file that the commit then lacks.
import { expect, test } from 'vitest';
import { directLoop } from '../support/direct.js';
import { sandbox } from '../support/sandbox.js';

test('a retry has what earlier checks built, but not what its own failed try wrote', async () => {
  const box = sandbox({ files: { 'work.txt': '' } });
  const snapshotTest = 'ls built snapshot >> "$OUTSIDE/seen" 2>/dev/null || { touch snapshot; exit 1; }';
  const x = await directLoop(box, {
    workspace: 'worktree',
    command: 'echo new > work.txt',
    checks: ['touch built', { run: snapshotTest, retries: 1 }],
  });
  expect([await x.ticks(1), box.read('../seen')]).toEqual([['rejected'], 'built\nbuilt\n']);
  expect(await box.must('log', 'x')).toContain('will not be committed: built, snapshot');
});
