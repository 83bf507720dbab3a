// From the exit of an agent that is at its usage limit to the start of its fallback. Both play back recorded output.
import { chmodSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';

const RUNS = 5;

async function handOverMs(bench) {
  const project = bench.project({ files: { 'TODO.md': '- [ ] one\n' } });
  const [bin, stamps] = ['bin', 'stamps'].map((name) => join(project.base, name));
  const recordings = join(bench.REPOSITORY, 'test', 'fixtures', 'recordings');
  const stamp = `echo $EPOCHREALTIME >> '${stamps}'`;
  const scripts = {
    claude: `cat '${recordings}/claude/429-no-retry.stdout'; ${stamp}; exit 1`,
    codex: `${stamp}; echo work > work; sed 's/Done\\./LOOPCTL_DONE/' '${recordings}/codex/success.stdout'`,
  };
  for (const [name, script] of Object.entries(scripts)) {
    project.write(join(bin, name), `#!/bin/bash\n${script}\n`);
    chmodSync(join(bin, name), 0o755);
  }
  project.env.PATH = `${bin}${delimiter}${project.env.PATH}`;
  project.write('.loops/work/PROMPT.md', 'Work.\n');
  await project.loop('work', { agent: 'claude', fallback: ['codex'], tasks: 'TODO.md' });
  project.run('run', 'work');
  const seconds = readFileSync(stamps, 'utf8').trim().split('\n').map(Number);
  if (seconds.length !== 2) throw new Error(`the two agents ran ${seconds.length} times`);
  return (seconds[1] - seconds[0]) * 1000;
}

export default async function (bench) {
  const times = [];
  while (times.length < RUNS) times.push(await handOverMs(bench));
  const work = "From a limited agent's exit to its fallback's start";
  return [{ work, ours: bench.median(times), theirs: 1000, unit: 'ms', against: 'the limit', target: 1 }];
}
