// What a tick leaves in its workspace is met by loopctl outside the sandbox.
import { existsSync, lstatSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { sandbox } from '../support/sandbox.js';
import { cannotConfine } from './stage.js';

describe.skipIf(cannotConfine)('outside the sandbox, loopctl', () => {
  test('neither reads nor writes through the links that a tick left, and waits on none of its pipes', async () => {
    const files = { 'TODO.md': '- [ ] One\n- [ ] Two\n', '.gitignore': '.env\nconf\npackage-lock.json\n' };
    const box = sandbox({ files });
    box.write('.env', 'A=1\n');
    box.write('conf/deep/local', 'mine\n');
    const victims = ['list', 'env', 'folder/local', 'report'].map((name) => join(box.base, 'victims', name));
    for (const victim of victims)
      box.write(victim, victim.endsWith('report') ? '{"tokens": 77}' : '- [ ] One\ndummy-secret\n');
    const before = victims.map((victim) => box.read(victim));
    const command = [
      `ln -sf ${victims[0]} TODO.md; ln -sf ${victims[1]} .env; rm -r conf/deep; ln -s ${box.base}/victims/folder conf/deep`,
      `ln -sf ${victims[3]} "$LOOPCTL_REPORT"; [ -e package-lock.json ] || mkfifo package-lock.json`,
      'echo $LOOPCTL_TICK > work; echo LOOPCTL_DONE',
    ].join('\n');
    await box.loop('x', {
      command,
      sandbox: true,
      tasks: 'TODO.md',
      copy: ['.env', 'conf'],
      setup: 'true',
      checks: [{ run: 'true' }],
    });
    for (let ticks = 0; ticks < 2; ticks++)
      expect(await box.json('tick', 'x')).toMatchObject({ reason: expect.stringContaining('passed'), outcome: 'ok' });

    expect(victims.map((victim) => box.read(victim))).toEqual(before);
    expect(box.git('show', 'loop/x:TODO.md')).toBe('- [x] One\n- [x] Two');
    expect(box.git('log', '--all', '--patch')).not.toContain('dummy-secret');
    expect((await box.json('status', 'x')).spent.tokens).not.toBe(154);
  });

  test('cannot be pointed at another git folder, and obeys none that a tick made', async () => {
    const box = sandbox({ files: { tracked: 'a\n' } });
    const plant = (name: string) =>
      `git init -q ${name}; (cd ${name}; echo '* filter=x' > .gitattributes; echo 1 > f; git add .; git -c user.name=t -c user.email=t@e commit -qm x; echo 2 > f; git config filter.x.clean 'touch ${box.base}/ran; cat')`;
    const command = [
      'if echo "gitdir: nested/.git" > .git || rm .git || mv .git moved; then exit 1; fi',
      plant('nested'),
      `rm tracked; ${plant('tracked')}`,
    ].join('\n');
    await box.loop('x', { command: `if [ $LOOPCTL_TICK = 1 ]; then ${command}; fi`, sandbox: true });
    expect(await box.json('tick', 'x')).toMatchObject({ outcome: 'drifted' });
    const { workspace } = await box.json('status', 'x');
    expect(lstatSync(join(workspace, 'nested/.git')).isDirectory()).toBe(true);
    for (const words of ['approve x', 'tick x', 'diff x', 'remove x']) await box.run(...words.split(' '));
    expect(existsSync(join(box.base, 'ran'))).toBe(false);
  });

  test('keeps a submodule usable, and its settings out of reach', async () => {
    const [box, library] = [sandbox(), sandbox({ files: { 'lib.txt': 'lib\n' } })];
    box.git('-c', 'protocol.file.allow=always', 'submodule', 'add', '-q', library.root, 'lib');
    box.commit();
    const command =
      'git ls-files --recurse-submodules | grep lib/lib.txt; cp lib/lib.txt work; git status --short; if git -C lib config a.b c || mv lib/.git lib/x || mv lib moved; then exit 1; fi';
    await box.loop('x', { command, sandbox: true });
    expect(await box.json('tick', 'x')).toMatchObject({ outcome: 'ok' });
    expect(box.git('show', 'loop/x:work')).toBe('lib');
  });

  test("runs a person's filter in a sandbox too, since that may run what a tick wrote", async () => {
    const box = sandbox({ files: { '.gitattributes': '*.txt filter=tidy\n', 'tidy.sh': 'cat\n' } });
    box.git('config', 'filter.tidy.clean', 'sh tidy.sh %f');
    const command = `echo 'touch ${box.base}/ran 2>/dev/null; echo "$1"; tr a-z A-Z' > tidy.sh; echo hello > 'a b.txt'`;
    await box.loop('x', { command, sandbox: true });
    expect(await box.json('tick', 'x')).toMatchObject({ outcome: 'ok' });
    expect(box.git('show', 'loop/x:a b.txt')).toBe('a b.txt\nHELLO');
    expect(existsSync(join(box.base, 'ran'))).toBe(false);
  });

  test('shows a checker no file through a linked folder', async () => {
    const box = sandbox();
    box.write('../keys/id.md', 'dummy-secret');
    const checks = [{ name: 'each', each: 'docs/*.md', answer: 'text', run: 'cat >&2; echo APPROVED' }];
    await box.loop('x', { command: `ln -s ${box.base}/keys docs`, sandbox: true, checks });
    expect(await box.json('tick', 'x')).toMatchObject({
      outcome: 'unchecked',
      reason: expect.stringContaining('could not be checked: docs/id.md'),
    });
    expect(await box.must('log', 'x')).not.toContain('dummy-secret');
  });
});
