// The project that the night runs in, with the installed package and the real Claude Code CLI.
import { mkdirSync, readdirSync, readFileSync, readlinkSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { installAgent } from '../support/agent-clis.js';
import type { Script } from '../support/mock-api.js';
import { SUBSCRIPTION } from '../support/real-agent-promises.js';
import { useRealAgent } from '../support/real-agent.js';
import { sandbox, start, type Sandbox } from '../support/sandbox.js';
import { fileOf, type Part } from './plan.js';
import { FALLBACK, FIRST } from './provider.js';

export const COST_PER_TICK = 0.05;
export const PARSE_TEST = `test('flat lists', () => assert.equal(parse('a').length, 1));
test('nested lists', () => assert.equal(parse('a (b)').length, 2));
`;

/** Somebody's real repository, with its own tests as the check. */
export interface RealProject {
  path: string;
  check: string;
  setup?: string;
  /** More for the loop's `sandbox`. */
  sandbox?: object;
}

/** It writes down each run of its own, and what the files then were, as `git ls-tree` would list them. */
const checkScript = (books: string, plan: string, flaky: Part, tests: string) => `#!/bin/bash
began=$(date +%s%3N) verdict=pass
if git status --porcelain ${fileOf(flaky)} | grep -q . && mkdir ${books}/flaked-$LOOPCTL_TICK 2>/dev/null; then verdict=flake
elif ! ls . $(grep -rhs '^needs night/' night | cut -c7-) >/dev/null || ! (${tests}); then verdict=fail; fi
export GIT_INDEX_FILE=/tmp/check-index
git read-tree HEAD && git add -A
files=$(git ls-tree -r "$(git write-tree)" | grep -v '${plan}$' | sha1sum | cut -c1-40)
echo "$verdict $files \${LOOPCTL_TICK:-0} $began $(date +%s%3N)" >> ${books}/checks
[ $verdict = pass ]
`;

export async function stage(
  loopctl: string,
  script: Script,
  plan: { path: string; text: string },
  parts: Part[],
  real?: RealProject,
) {
  const box = sandbox({ git: !real });
  if (real) {
    box.git('clone', '-q', '--recurse-submodules', real.path, '.');
    box.git('checkout', '-q', '-B', 'main');
  }
  const books = join(box.base, 'books');
  mkdirSync(books);
  const flaky = parts.find(({ role }) => role === 'flaky')!;
  box.write('night/check.sh', checkScript(books, plan.path, flaky, real?.check ?? 'true'));
  box.write('night/shared.txt', 'parts\n');
  box.write('night/parse.test.js', PARSE_TEST);
  box.write(plan.path, plan.text);
  box.commit('Plan the night');

  rmSync(join(box.bin, 'loopctl'));
  symlinkSync(loopctl, join(box.bin, 'loopctl'));
  box.start = (...args) => start(loopctl, args, { cwd: box.root, env: box.env });
  await useRealAgent(box, 'claude', script);
  const says = '--append-system-prompt "night-tick=$LOOPCTL_TICK night-start=$(date +%s%3N)"';
  box.write('../wrapper/claude', `#!/bin/sh\nexec "${await installAgent('claude')}/claude" ${says} "$@"\n`);
  Object.assign(box.env, SUBSCRIPTION, { PATH: `${box.base}/wrapper:${box.env.PATH}`, CLAUDE_CODE_MAX_RETRIES: '2' });

  const config = {
    agent: { name: 'claude', model: FIRST, permissions: 'shell' },
    fallback: [{ name: 'claude', model: FALLBACK, permissions: 'shell' }],
    tasks: plan.path,
    lanes: 4,
    schedule: 'continuous',
    sandbox: { ...real?.sandbox, write: [books] },
    setup: `began=$(date +%s%3N); ${real?.setup ?? 'true'} && echo "setup - 0 $began $(date +%s%3N)" >> ${books}/checks`,
    blast_radius: { allow: ['night/**'], on_drift: 'block' },
    checks: [{ name: 'tests', run: './night/check.sh', retries: 1 }],
    limits: { cost: 20, cost_per_tick: COST_PER_TICK, iterations: 500 },
  };
  const checkRuns = () =>
    readFileSync(join(books, 'checks'), 'utf8')
      .trim()
      .split('\n')
      .map((line) => line.split(' '))
      .map(([verdict, files, tick, from, to]) => ({ verdict, files, tick: +tick!, from: +from!, to: +to! }));
  return { box, config, checkRuns };
}

/** Every process that has this scratch folder's HOME or works in it, in a sandbox or outside. */
export function processesOf({ base, bin }: Sandbox) {
  // The sandbox's port helper has no environment, and is known only by the program that it runs.
  const installed = dirname(realpathSync(join(bin, 'loopctl')));
  return readdirSync('/proc').flatMap((pid) => {
    try {
      const command = readFileSync(`/proc/${pid}/cmdline`, 'utf8').replaceAll('\0', ' ');
      const isOurs =
        command.includes(`${installed}/`) ||
        readFileSync(`/proc/${pid}/environ`, 'utf8').includes(`${base}/`) ||
        readlinkSync(`/proc/${pid}/cwd`).startsWith(`${base}/`);
      return isOurs && /^\d+$/.test(pid) ? [{ pid: Number(pid), command }] : [];
    } catch {
      return [];
    }
  });
}
