// Git inside must do to the files what it would do outside.
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { findProgram, lacks } from '../support/programs.js';
import { sandbox } from '../support/sandbox.js';
import { cannotConfine } from './stage.js';

describe.skipIf(cannotConfine)('git in a sandbox', () => {
  test.skipIf(lacks({ 'git-lfs': findProgram('git-lfs') }))('can put back a file that is in LFS', async () => {
    const box = sandbox({ files: { '.gitattributes': '*.bin filter=lfs -text\n' } });
    box.git('lfs', 'install', '--local');
    box.write('a.bin', 'old\n');
    box.commit();
    const command = 'echo new > a.bin; git stash; cp a.bin seen; git stash pop; cat a.bin >> seen';
    await box.loop('x', { command, sandbox: true });
    expect(await box.json('tick', 'x')).toMatchObject({ outcome: 'ok' });
    expect(box.git('show', 'loop/x:seen')).toBe('old\nnew');
  });
});
