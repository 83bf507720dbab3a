// What a loop's commands name outside its worktree.
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { directLoop } from '../support/direct.js';
import { sandbox } from '../support/sandbox.js';
import { cannotConfine } from './stage.js';

describe.skipIf(cannotConfine)('in a sandbox', () => {
  test('doctor names a script that is there only outside, until it may be read', async () => {
    const box = sandbox();
    box.write(join(box.env.HOME as string, 'dummy.sh'), 'echo work > work\n');
    box.write('.loops/x/check.sh', 'true\n');
    const said = async (confined) => {
      await box.loop('x', {
        command: 'bash ~/dummy.sh',
        checks: [`sh ${box.path('.loops/x/check.sh')}`],
        sandbox: confined,
      });
      return (await box.run('doctor', 'x')).stdout;
    };
    expect(await said(true)).toMatch(/dummy.sh in the sandbox\s+it was not found inside\s.*sandbox.read/);
    const withRead = await said({ read: ['~/dummy.sh'] });
    expect(withRead).toMatch(/dummy.sh in the sandbox\s+it is there/);
    expect(withRead).toMatch(/check.sh in the sandbox\s+it was not found inside\s.*move it out of .loops/);
  });

  test('setup runs again, since what it put in the real home is gone', async () => {
    const box = sandbox();
    const config = { setup: 'echo made > ~/cached', command: 'cat ~/cached >> work', workspace: 'worktree' };
    expect(await (await directLoop(box, config)).ticks(1)).toEqual(['ok']);
    await box.loop('x', { ...config, sandbox: true });
    expect(await box.json('tick', 'x')).toMatchObject({ outcome: 'ok' });
  });
});
