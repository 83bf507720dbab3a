// Runs one command of the built CLI over and over, from the same start, with another of its steps spoilt each time.
// CI takes a seeded sample. LOOPCTL_FAULTS=all takes every step; any other value is a pattern for those to take.
import { execFileSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { chai, expect } from 'vitest';
import { LOOPCTL, scratchFolder, start, type Sandbox } from '../support/sandbox.js';

// Failures are gathered by their messages alone.
chai.config.truncateThreshold = 0;

const WANTED = process.env.LOOPCTL_FAULTS;
export const PATIENCE = { timeout: WANTED ? 0 : 240_000 };

export interface Ran {
  /** null if it was killed. */
  code: number | null;
  stdout: string;
  stderr: string;
}

interface Trial {
  steps: 'writes' | 'reads';
  args: string[];
  /** How many faults CI tries. */
  sample: number;
  /** Faults that once did harm: CI tries the first that each pattern matches. */
  always?: RegExp[];
  /** They save, and put back, whatever a run changes outside the sandbox's folder. */
  keep?(): Promise<unknown>;
  reset?(): Promise<unknown> | void;
  /** Throws unless all is well. It is first given the run without a fault, where `fault` is null. */
  judge(ran: Ran, fault: string | null): Promise<void> | void;
}

function waysToSpoil(steps: Trial['steps'], step: string, at: number): string[] {
  if (steps === 'reads') {
    if (step.startsWith('git ')) return ['git is blind'];
    return step.includes(' /proc') ? ['EIO', 'EACCES'] : [at % 2 ? 'EIO' : 'EACCES'];
  }
  if (step.startsWith('git ')) return ['kill', 'git dies', 'git has no room'];
  if (step.startsWith('query ')) return ['kill', 'kill after', 'no answer'];
  if (step.startsWith('spawn ')) return ['kill', 'orphan'];
  if (/^(write|append)/.test(step)) return ['kill', 'short', ...(/journal|queue\.jsonl/.test(step) ? ['torn'] : [])];
  // To die before a sync is to die after it, unless the power goes too.
  if (/^f(data)?sync/.test(step)) return ['EIO'];
  return ['kill', /^(rename|rm)/.test(step) ? 'EIO' : 'ENOSPC'];
}

export async function spoilEachStep(box: Sandbox, { steps, args, sample, always = [], keep, reset, judge }: Trial) {
  const aside = scratchFolder();
  const [saved, log] = [join(aside, 'saved'), join(aside, 'steps')];
  execFileSync('cp', ['-a', box.base, saved]);
  await keep?.();
  const stepsTaken = () => readFileSync(log, 'utf8').split('\n').slice(0, -1);
  const restore = async () => {
    execFileSync('sh', ['-c', 'rm -rf "$1" || rm -rf "$1"; cp -a "$0" "$1"', saved, box.base]);
    await reset?.();
  };
  const run = (fault: object) => {
    const env = { ...box.env, FAULT: JSON.stringify({ steps, log, ...fault }) };
    const preload = join(import.meta.dirname, 'preload.cjs');
    return start(process.execPath, ['--require', preload, LOOPCTL, ...args], { cwd: box.root, env }).ended;
  };

  await restore();
  const clean = await run({});
  const all = stepsTaken().flatMap((step, at) =>
    waysToSpoil(steps, step, at).map((how) => ({
      step,
      how,
      name: `${how} ${how === 'kill after' ? '' : 'at '}${step}`,
    })),
  );
  await judge(clean, null);
  expect(all.length).toBeGreaterThan(0);

  const regulars = always.map((pattern) => all.find(({ name }) => pattern.test(name)));
  expect(regulars, `a step for each of ${always}`).not.toContain(undefined);
  // Drawn by name, so that a step more or less leaves the sample as it is.
  const rank = ({ name }) => hash('sha256', `${expect.getState().currentTestName} ${name}`);
  const drawn = all.toSorted((a, b) => rank(a).localeCompare(rank(b)));
  const chosen = WANTED
    ? all.filter(({ name }) => WANTED === 'all' || new RegExp(WANTED).test(name))
    : new Set([...regulars, ...drawn]);
  const enough = WANTED ? Infinity : regulars.length + sample;
  const failures = [];
  let struck = 0;
  for (const { step, how, name } of chosen) {
    if (struck === enough) break;
    await restore();
    const ran = await run({ step, how });
    // A step may not come again: a timer made it, or a command's output came in two pieces. The next takes its place.
    if (stepsTaken().includes(step)) struck++;
    try {
      expect(ran.code, ran.stdout + ran.stderr).not.toBe(70);
      await judge(ran, name);
    } catch (error) {
      failures.push(`${name}: ${(error as Error).message.replaceAll(box.base, '').slice(0, 700)}`);
      if (WANTED) process.stdout.write(`FAILED ${expect.getState().currentTestName}: ${failures.at(-1)}\n`);
    }
  }
  if (WANTED)
    process.stdout.write(
      `${expect.getState().currentTestName}: ${struck} of ${all.length} faults, ${failures.length} failed\n`,
    );
  expect(failures).toEqual([]);
  if (!WANTED) expect(struck).toBeGreaterThan(0);
}

/** Temporary files of loopctl's, and locks of git's that would stand in somebody's way. Scratch indexes go by age. */
export function litter(box: Sandbox) {
  return (readdirSync(box.base, { recursive: true }) as string[]).filter(
    (path) =>
      !/^(state\/cache|remote\.git)\/|-indexes\//.test(path) &&
      /\.\d{5,}$|\.unfinished$|\.old-\d+$|(index|HEAD|\/refs\/.*)\.lock$/.test(path),
  );
}

/** A failed write is exit 3 and names its cause, unless it did no harm. */
export function expectPlainFailure({ code, stdout, stderr }: Ran, harmless: number) {
  if (code === null || code === harmless) return;
  expect(code, stdout + stderr).toBe(3);
  expect(stdout + stderr).toMatch(/disk is full|injected fault|git \S+|the shared store/);
}
