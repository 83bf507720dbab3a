// Git inside must do to the files what it would do outside.
import { mkdirSync, symlinkSync } from 'node:fs';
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

  test("ignores what the person's own rules ignore, so that `git clean` leaves it", async () => {
    const box = sandbox({ files: { rules: 'relative\n' } });
    box.write(join(box.env.HOME as string, '.config/git/ignore'), 'usual');
    box.write(join(box.env.HOME as string, 'rules'), 'named\n');
    box.write('.git/info/exclude', 'local\n');
    await box.loop('x', { command: 'true', sandbox: true });
    const left = async () =>
      (await box.json('shell', 'x', '--', 'touch local named relative usual; git clean -fq; echo *')).stdout;

    expect(await left()).toBe('local rules usual\n');
    box.git('config', 'core.excludesFile', '~/rules');
    expect(await left()).toBe('local named rules\n');
    box.git('config', 'core.excludesFile', 'rules');
    expect(await left()).toBe('local relative rules\n');
  });

  test('is not given ignore rules through a link that a tick could have made', async () => {
    const box = sandbox();
    const home = box.env.HOME as string;
    box.write(join(home, 'private'), 'dummy\n');
    mkdirSync(join(home, 'shared'));
    symlinkSync('../private', join(home, 'shared/ignore'));
    box.git('config', 'core.excludesFile', '~/shared/ignore');
    await box.loop('x', { command: 'true', sandbox: { write: ['~/shared'] } });
    const shown = await box.json('shell', 'x', '--', 'cat "$(git rev-parse --git-dir)/info/exclude"');
    expect(shown).toMatchObject({ exit_code: 0, stdout: expect.not.stringContaining('dummy') });
  });
});
