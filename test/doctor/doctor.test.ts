import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { examineLogin } from '../../src/doctor/agent.js';
import { examineWork } from '../../src/doctor/loop.js';
import { examineGit, examineNode } from '../../src/doctor/tools.js';
import { createGuardian } from '../../src/process/guardian.js';
import { fakeCrontab } from '../schedulers/loops.js';
import { directLoop } from '../support/direct.js';
import { lacks } from '../support/programs.js';
import { sandbox, type Sandbox } from '../support/sandbox.js';

const posix = process.platform !== 'win32';

/** Answers as Claude Code 2.1.358 does. */
const CLAUDE = `#!/bin/sh
[ "$1" = --version ] && exec echo '2.1.358 (Claude Code)'
[ "$*" = 'auth status' ] || exec touch "$OUTSIDE/billed"
[ -e "$HOME/login" ] && exec echo '{ "loggedIn": true }'
echo '{ "loggedIn": false }'; exit 1`;

async function doctor(box: Sandbox, ...args: string[]) {
  const { code, checks } = await box.json('doctor', ...args);
  for (const { verdict, cure } of checks) expect(verdict === 'pass').toBe(cure === null);
  const problems = Object.fromEntries(
    checks.filter(({ cure }) => cure).map(({ name, verdict, reason }) => [name, `${verdict}: ${reason}`]),
  );
  return { code, problems, names: checks.map(({ name }) => name) };
}

/** Of the loop's commands, in this process. */
async function problemsOf(box: Sandbox, x: Awaited<ReturnType<typeof directLoop>>) {
  const examination = { project: x.loop.project, guardian: createGuardian(box.host), shell: box.env };
  const findings = await examineWork(x.loop, examination, x.state(), x.state().approval!.config);
  return findings.flatMap(({ name, verdict, reason, cure }) => (cure ? `${name} ${verdict}: ${reason}. ${cure}` : []));
}

const saying = (pattern: RegExp) => expect.stringMatching(pattern);

describe.skipIf(lacks({ 'a POSIX shell': posix }))('doctor', () => {
  test('passes a sound project, and runs, sends and records nothing', async () => {
    const box = sandbox();
    const trace = 'touch "$OUTSIDE/ran"';
    await box.loop('a', {
      command: trace,
      setup: trace,
      workspace: 'worktree',
      gates: [{ name: 'open', run: 'true' }],
      checks: [{ name: 'tests', run: trace }],
    });
    await box.fleet({ alerts: [{ run: trace }] });
    const journal = box.read('.git/loopctl/loops/a/journal.jsonl');
    const { code, problems, names } = await doctor(box);
    expect({ code, problems }).toEqual({ code: 0, problems: {} });
    expect(names).toEqual(
      expect.arrayContaining([
        'node',
        'locks',
        'git',
        'bash',
        'store',
        'gate open',
        'command',
        'check tests',
        saying(/^receiver/),
      ]),
    );
    expect([existsSync(join(box.base, 'ran')), box.read('.git/loopctl/loops/a/journal.jsonl')]).toEqual([
      false,
      journal,
    ]);
  });

  test('notices whatever only the shell has, until it is in an env_file', async () => {
    const box = sandbox();
    fakeCrontab(box);
    box.write(join(box.bin, 'claude'), CLAUDE);
    const keys = { ANTHROPIC_API_KEY: 'sk-agent-1234', REVIEW_KEY: 'sk-review-1234', HOOK: 'http://127.0.0.1:9/hook' };
    Object.assign(box.env, keys);
    box.write('keys', '');
    const standby = { name: 'standby', model: 'm', url: 'http://127.0.0.1:9/v1', key_env: 'REVIEW_KEY' };
    const checks = [{ name: 'review', chain: [{ name: 'first', run: 'true' }, standby] }];
    box.write('.loops/a/PROMPT.md', 'Work.');
    await box.loop('a', {
      agent: 'claude',
      schedule: 'every 1h',
      env_file: 'keys',
      checks,
      gates: [{ name: 'hooked', run: 'test -n "$HOOK" || exit 127' }],
    });
    await box.fleet({ alerts: [{ webhook: '${HOOK}' }], env_file: 'keys' });
    expect((await doctor(box)).problems).toEqual({ schedule: saying(/^fail: .*neither a daemon nor an OS entry/) });

    await box.must('schedule', 'install', 'a');
    const { code, problems } = await doctor(box, 'a');
    expect([code, Object.values(problems).sort()]).toEqual([
      1,
      [
        saying(/^fail: .*HOOK/),
        saying(/^fail: ANTHROPIC_API_KEY is exported in this shell/),
        saying(/^fail: REVIEW_KEY.*this shell has it/),
        saying(/^unknown: /),
      ],
    ]);

    box.write(
      'keys',
      Object.entries(keys)
        .map(([name, value]) => `${name}=${value}\n`)
        .join(''),
    );
    expect(await doctor(box)).toMatchObject({ code: 0 });
    expect(existsSync(join(box.base, 'billed'))).toBe(false);
  });

  test('is exit 3 when it is only blind, also at a gate that degrades', async () => {
    const box = sandbox({ git: false });
    await box.loop('a', {
      command: 'true',
      gates: [{ name: 'power', run: 'no-such-program', when_unknown: 'degrade' }],
    });
    expect(await doctor(box)).toMatchObject({ code: 3, problems: { 'gate power': saying(/^unknown: /) } });
  });

  test('names a missing command, a halt, and a gh that is not logged in', async () => {
    const box = sandbox();
    box.write(join(box.bin, 'gh'), '#!/bin/sh\n[ "$1" = --version ] || exit 4; echo gh version 2.102.0');
    await box.loop('a', { command: './gone.sh', checks: [{ name: 'lint', run: 'no-such-linter', advisory: true }] });
    await box.fleet({ caps: { max_open_prs: 2 } });
    await box.must('halt', 'a');
    expect(await doctor(box)).toMatchObject({
      code: 1,
      problems: {
        command: saying(/gone.sh is not there/),
        'check lint': saying(/not on PATH/),
        'gate status': saying(/halted/),
        gh: saying(/not logged in/),
      },
    });
  });

  test('tells a file that the worktree lacks from one that a tick or `setup` will bring', async () => {
    const box = sandbox({ files: { '.gitignore': '.venv\ntools\n' } });
    const config = {
      command: 'tools/work',
      workspace: 'worktree',
      copy: ['tools'],
      then: './new.sh',
      checks: [{ name: 'tests', run: '.venv/bin/pytest' }],
    };
    const x = await directLoop(box, config);
    for (const file of ['tools/work', 'new.sh', '.venv/bin/pytest']) box.write(file, '#!/bin/sh\n');
    box.git('add', 'new.sh');
    box.git('commit', '-m', 'After the worktree was made');
    expect(await problemsOf(box, x)).toEqual([saying(/^check tests fail: .* not committed.*have `setup` make it/)]);
    x.configure({ ...config, setup: 'true' });
    await x.approve();
    expect(await problemsOf(box, x)).toEqual([saying(/^check tests unknown: .*`setup`.* has not run/)]);
  });

  test('doubts a check whose Python imports from the checkout, until the check puts the worktree first', async () => {
    const box = sandbox();
    box.write('../venv/lib/python3.12/site-packages/app.pth', `${box.path('src')}\n`);
    box.write('../venv/bin/pytest', '#!/bin/sh\n');
    box.env.PATH = `${box.path('../venv/bin')}:/dev/null/bin:${box.env.PATH}`;
    const x = await directLoop(box, { command: 'true', workspace: 'worktree', checks: [{ run: 'pytest' }] });
    expect(await problemsOf(box, x)).toEqual([saying(/^python unknown: .*editable install.*PYTHONPATH=src/)]);
    x.configure({ command: 'true', workspace: 'worktree', checks: [{ run: 'PYTHONPATH=src pytest' }] });
    await x.approve();
    expect(await problemsOf(box, x)).toEqual([]);
  });

  test('says why a stub cannot start loopctl, and is blind when the scheduler cannot be asked', async () => {
    const box = sandbox({ git: false });
    const table = fakeCrontab(box);
    await box.loop('a', { command: 'true', schedule: '0 3 * * *' });
    await box.must('schedule', 'install', 'a');
    const stub = box.path('.loops/a/run-tick.sh');
    writeFileSync(
      stub,
      readFileSync(stub, 'utf8')
        .replace(/^program=.*/m, 'program=/gone/loopctl.cjs')
        .replace(/^export PATH=.*/m, 'PATH=/none'),
    );
    expect((await doctor(box)).problems).toEqual({
      schedule: saying(/edited/),
      stub: saying(/^fail: .*\/gone\/loopctl.cjs is gone/),
    });
    writeFileSync(`${table}.broken`, '');
    expect(await doctor(box)).toMatchObject({
      code: 3,
      problems: { schedule: saying(/Permission denied/), environment: saying(/^unknown/) },
    });
  });

  test('outside a project, it looks at the machine and says that no loop was tried', async () => {
    expect(await sandbox({ git: false }).must('doctor')).toMatch(/git version.*no loop here/s);
  });
});

describe.skipIf(lacks({ 'a POSIX shell': posix }))('a program', () => {
  function withProgram(name: string, script: string) {
    const box = sandbox({ git: false });
    box.write(join(box.bin, name), script);
    return { box, where: { guardian: createGuardian(box.host), cwd: box.root, env: box.env } };
  }

  test.each([
    ['echo git version 2.38.0', 'pass'],
    ['echo git version 2.100.1 Apple', 'pass'],
    ['echo git version 2.9.5', 'fail'],
    ['echo git version 2.37.7', 'fail'],
    ['echo no developer tools >&2; exit 1', 'fail'],
    ['true', 'unknown'],
  ])('git that does `%s` is a %s', async (script, verdict) => {
    expect(await examineGit(withProgram('git', `#!/bin/sh\n${script}`).where)).toMatchObject({ verdict });
  });

  test('Node is judged by its version', () => {
    const { host } = sandbox({ git: false });
    expect(['v20.18.3', 'v20.19.0', 'v22.1.0'].map((version) => examineNode(version, host).verdict)).toEqual([
      'fail',
      'pass',
      'pass',
    ]);
  });

  const CODEX = '#!/bin/sh\n[ "$1" = --version ] && exec echo codex-cli 0.177.3\necho Not logged in >&2; exit 1';

  test.each([
    ['claude with a login', 'claude', CLAUDE, 'login', 'pass'],
    ['claude without one', 'claude', CLAUDE, null, 'fail'],
    ['a claude too old to be asked', 'claude', CLAUDE.replace('2.1.358', '1.0.0'), 'login', 'unknown'],
    ['a claude that is not found', 'claude', '#!/bin/sh\nexit 127', null, 'fail'],
    ['codex without a login', 'codex', CODEX, null, 'fail'],
    ['codex with a provider of its own', 'codex', CODEX, '.codex/config.toml', 'unknown'],
    ['gemini with a login file', 'gemini', '#!/bin/sh\necho 0.72.0', '.gemini/oauth_creds.json', 'pass'],
    ['opencode with nothing to be seen', 'opencode', '#!/bin/sh\necho 1.19.5', null, 'unknown'],
  ] as const)('%s is judged as such', async (_, name, script, file, verdict) => {
    const { box, where } = withProgram(name, script);
    if (file !== null) box.write(join(box.env.HOME!, file), 'model_provider = "mine"');
    const agent = { name, model: null, args: [], permissions: 'edit', prices: null, trustHooks: false } as const;
    expect(await examineLogin(agent, where, {})).toMatchObject({ verdict });
  });
});
