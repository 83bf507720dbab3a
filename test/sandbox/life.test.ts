// A night in a sandbox, as a person meets it.
import { existsSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { findProgram } from '../support/programs.js';
import { sandbox, until } from '../support/sandbox.js';
import { cannotConfine, mockHost, processesNamed } from './stage.js';

describe.skipIf(cannotConfine)('in a sandbox', () => {
  test('git, a toolchain in the home, what the config names and what setup cached are all there', async () => {
    const box = sandbox({ files: { 'a.txt': 'a\n', '.gitignore': '.env.loop\n' } });
    const inHome = (path: string) => join(box.env.HOME as string, path);
    const version = inHome('.nvm/versions/node/v20');
    box.write(`${version}/lib/node_modules/tool/cli.sh`, '#!/bin/sh\ncat "$(dirname "$(readlink -f "$0")")/data"\n');
    box.write(`${version}/lib/node_modules/tool/data`, 'tool\n');
    box.write(`${version}/bin/other`, '');
    symlinkSync('../lib/node_modules/tool/cli.sh', `${version}/bin/tool`);
    box.write(
      inHome('.cargo/bin/cargo'),
      '#!/bin/sh\ncat ~/.rustup/settings.toml; [ ! -e ~/.cargo/credentials.toml ]\n',
    );
    box.write(inHome('.cargo/credentials.toml'), 'dummy');
    box.write(inHome('.rustup/settings.toml'), 'rustup\n');
    const brew = inHome('.linuxbrew');
    box.write(`${brew}/Cellar/library/1/data`, 'brew\n');
    box.write(`${brew}/var/database`, 'dummy');
    box.write(`${brew}/bin/brewed`, `#!/bin/sh\ncat ${brew}/opt/library/data && [ ! -e ${brew}/var ]\n`);
    mkdirSync(`${brew}/opt`);
    symlinkSync('../Cellar/library/1', `${brew}/opt/library`);
    box.write(inHome('data/file'), 'read\n');
    box.write('.env.loop', 'OWN=own\n');
    Object.assign(box.env, {
      CI: 'ci',
      PATH: [`${version}/bin`, inHome('.cargo/bin'), `${brew}/bin`, box.env.PATH].join(delimiter),
    });
    const command = `{ tool; cargo; brewed; cat ~/data/file ~/cached; echo $OWN $CI; } > seen; echo $LOOPCTL_TICK >> a.txt
      if echo x > ~/data/file; then exit 1; fi; echo kept > ~/.cache/pip/file
      git status --short; git diff --stat; git add -A; git commit -qm inside; git log --format=%s main..; git diff --quiet HEAD
      loopctl can-edit a.txt; if loopctl can-edit .loops/x; then exit 1; fi
      echo '{"tokens": 7}' > /tmp/report; mv /tmp/report "$LOOPCTL_REPORT"`;
    const confined = { read: ['~/data', '~/dtaa', '.loops'], write: ['~/.cache/pip', '$HOME/x'], env: ['CI'] };
    await box.loop('x', { command, sandbox: confined, env_file: '.env.loop', setup: 'echo cached >> ~/cached' });
    for (let ticks = 0; ticks < 2; ticks++) expect(await box.json('tick', 'x')).toMatchObject({ outcome: 'ok' });

    expect(box.git('show', 'loop/x:seen')).toBe('tool\nrustup\nbrew\nread\ncached\nown ci');
    const log = await box.must('log', 'x');
    expect(log).toMatch(/ M a\.txt\n[^]*1 file changed[^]*\ninside\n/);
    expect(box.git('log', '--all', '--format=%s')).not.toMatch(/^inside$/m);
    expect([box.read(inHome('.cache/pip/file')), existsSync(inHome('cached'))]).toEqual(['kept\n', false]);
    for (const line of ['read: ~/dtaa is not there', 'read: .loops stays hidden', 'write: $HOME/x is not there'])
      expect(log).toContain(`sandbox.${line}`);
    expect(existsSync(box.path('$HOME'))).toBe(false);
    const { spent, workspace } = await box.json('status', 'x');
    expect(spent.tokens).toBe(14);

    expect(await box.json('shell', 'x', '--', 'pwd; cat ~/cached; exit 3')).toMatchObject({
      code: 4,
      exit_code: 3,
      stdout: `${workspace}\ncached\n`,
    });
    await box.must('remove', 'x');
    expect(readdirSync(join(workspace, '..'))).toEqual([]);
  });

  test("an agent has its login and settings, no other agent's, and can plant nothing in either", async () => {
    const box = sandbox();
    const inHome = (path: string) => join(box.env.HOME as string, path);
    const files = {
      '.claude/.credentials.json': 'old',
      '.claude/settings.json': '{}',
      '.claude/hooks/mine': 'mine',
      '.claude/projects/chat': 'chat',
      '.codex/auth.json': 'codex',
      '.claude.json': '{"mcpServers":{}}',
    };
    for (const [name, text] of Object.entries(files)) box.write(inHome(name), text);
    Object.assign(box.env, { ANTHROPIC_API_KEY: 'a', OPENAI_API_KEY: 'o' });
    box.write('.loops/x/PROMPT.md', 'Work.\n');
    await box.loop('x', { agent: 'claude', fallback: ['codex'], sandbox: true });
    const look = `cd; cat ${Object.keys(files).slice(0, -1).join(' ')} || true; echo "/$ANTHROPIC_API_KEY/$OPENAI_API_KEY"`;
    const plant = ['settings.json', 'hooks/mine', 'CLAUDE.md', '../.claude.json', '.credentials.json'].map(
      (name) => `echo -n new > ~/.claude/${name} || true`,
    );
    const seen = async (agent: string, line = look) =>
      (await box.json('shell', 'x', '--agent', agent, '--', line)).stdout;

    expect(await seen('claude', [look, ...plant].join('; '))).toBe('old{}mine/a/\n');
    expect(Object.keys(files).map((name) => box.read(inHome(name)))).toEqual(['new', ...Object.values(files).slice(1)]);
    expect(existsSync(inHome('.claude/CLAUDE.md'))).toBe(false);
    expect(await seen('codex')).toBe('codex//o\n');
    // The next sandbox makes the place for a mount there.
    expect(await seen('none', `${look}; rm -r .claude; ln -s /oldroot${box.bin} .claude`)).toBe('//\n');
    expect([await seen('claude'), readdirSync(box.bin)]).toEqual(['new{}mine/a/\n', ['loopctl']]);
  });

  test('a timeout asks the command itself to stop, and neither freeze nor a killed supervisor leaves a process', async () => {
    const box = sandbox();
    const host = await mockHost();
    const name = `${box.base}/sleeper`;
    const command = `trap 'echo asked to stop; exit 1' TERM; (exec -a ${name} sleep 600) & curl -s ${host.address}; wait`;
    const confined = { network: [host.address] };
    await box.loop('slow', { command, sandbox: confined, limits: { tick_timeout: '2s' } });
    expect(await box.json('tick', 'slow')).toMatchObject({ outcome: 'timed_out' });
    expect(await box.must('log', 'slow')).toContain('asked to stop');

    await box.loop('x', { command, sandbox: confined });
    const underWay = async () => {
      const [heard, tick] = [host.heard.length, box.start('tick', 'x', '--json')];
      await until('it runs', () => host.heard.length > heard && processesNamed(name).length > 0);
      return tick;
    };
    (await underWay()).child.kill('SIGKILL');
    await until('it has ended', () => processesNamed(name).length === 0);
    const { ended } = await underWay();
    await box.must('freeze');
    expect([JSON.parse((await ended).stdout).outcome, processesNamed(name)]).toEqual(['interrupted', []]);
  });

  test("lanes work side by side, and none sees another's workspace, home or /tmp", async () => {
    const box = sandbox({ files: { 'TODO.md': '- [ ] One\n- [ ] Two\n' } });
    const meeting = join(box.base, 'meeting');
    const command = `for folder in "$PWD" ~ /tmp; do touch "$folder/lane-$LOOPCTL_LANE.txt"; done; touch ${meeting}/$LOOPCTL_LANE
      until [ -e ${meeting}/1 ] && [ -e ${meeting}/2 ]; do sleep 0.02; done
      find /tmp ~ "$PWD" -name 'lane-?.txt' -printf '%f\\n' | sort -u > seen-$LOOPCTL_LANE
      loopctl can-edit seen-$LOOPCTL_LANE; echo LOOPCTL_DONE`;
    await box.loop('x', {
      command,
      sandbox: { write: [meeting] },
      tasks: 'TODO.md',
      lanes: 2,
      checks: [{ run: 'git status' }],
    });
    await box.must('run', 'x');
    expect([1, 2].map((lane) => box.git('show', `loop/x:seen-${lane}`))).toEqual(['lane-1.txt', 'lane-2.txt']);
  });

  test('an agent that reviews the work can read it, and not change it', async () => {
    const box = sandbox();
    const result = JSON.stringify({ type: 'result', subtype: 'success', is_error: false, result: 'APPROVED' });
    box.write(join(box.bin, 'claude'), `#!/bin/sh\ngrep -q done work && ! echo changed > work && echo '${result}'\n`);
    await box.loop('x', { command: 'echo done > work', sandbox: true, checks: [{ name: 'review', agent: 'claude' }] });
    expect(await box.json('tick', 'x')).toMatchObject({ outcome: 'ok' });
  });

  test('`npm test` asks for no host, so its work has no flag', async () => {
    const box = sandbox({ files: { 'package.json': '{"scripts": {"test": "true"}}' } });
    await box.loop('x', { command: 'touch work', sandbox: true, checks: [{ run: 'npm test' }] });
    await box.must('tick', 'x');
    expect((await box.json('review')).items).toMatchObject([{ flags: [] }]);
  });

  test('`network: all` lifts that part alone', async () => {
    const box = sandbox();
    const host = await mockHost();
    await box.loop('x', {
      command: `curl -sf ${host.address}; [ ! -e ${box.root}/.git/config ]`,
      sandbox: { network: 'all' },
    });
    expect([(await box.json('tick', 'x')).outcome, host.heard]).toEqual(['ok', ['/']]);
  });
});

describe.skipIf(cannotConfine)('where there can be no sandbox, nothing runs', () => {
  const refusing = '#!/bin/sh\necho "bwrap: setting up uid map: Permission denied" >&2; exit 1\n';

  test.each([
    ['bubblewrap is missing', /sudo apt install bubblewrap/],
    ['namespaces are refused', /Debian: .*Ubuntu 24\.04: .*Docker: .*systempaths=unconfined/],
  ])('if %s, and the cure is named', async (cause, cure) => {
    const box = sandbox();
    const trace = `touch ${box.base}/ran`;
    await box.loop('x', { command: trace, setup: trace, checks: [{ run: trace }], sandbox: true });
    if (cause === 'namespaces are refused') box.write(join(box.bin, 'bwrap'), refusing);
    else {
      for (const name of ['bash', 'git', 'touch']) symlinkSync(findProgram(name) as string, join(box.bin, name));
      box.env.PATH = box.bin;
    }
    const gate = { name: 'workspace', verdict: 'unknown', reason: expect.stringMatching(cure) };
    for (const verb of ['tick', 'gate'])
      expect(await box.json(verb, 'x')).toMatchObject({
        code: 3,
        gates: expect.arrayContaining([expect.objectContaining(gate)]),
      });
    for (const words of ['check x', 'doctor', 'create y --sandbox -- true']) {
      const { code, stdout, stderr } = await box.run(...words.split(' '));
      expect([code > 0, (stdout + stderr).replace(/\s+/g, ' ')]).toEqual([true, expect.stringMatching(cure)]);
    }
    expect([existsSync(join(box.base, 'ran')), existsSync(box.path('.loops/y'))]).toEqual([false, false]);
  });

  test('if its config would open the store or the whole home', async () => {
    const box = sandbox();
    for (const [confined, why] of [
      [{ write: ['.'] }, 'would let a tick change'],
      [{ read: ['~'] }, 'the whole home'],
      [{ read: ['.loops/x/loop.yaml'] }, 'must stay hidden. Keep it outside'],
    ] as const) {
      await box.loop('x', { command: 'true', sandbox: confined });
      expect(await box.json('tick', 'x')).toMatchObject({
        code: 3,
        outcome: 'refused',
        reason: expect.stringContaining(why),
      });
    }
  });
});
