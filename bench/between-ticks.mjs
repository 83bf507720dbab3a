// From one agent's exit to the next one's start, with drift and a commit. The agent stamps both moments itself, and
// so does the same agent in a shell loop that runs the bare git commands for the same work.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

const [TURNS, TICKS] = [3, 15];

const agent = (stamps) =>
  `echo $EPOCHREALTIME >> ${stamps}; echo $RANDOM >> src/0/0.txt; echo $EPOCHREALTIME >> ${stamps}`;

/** After the agent: see what changed, commit it and move the branch. Before the next: see that nothing else has. */
const BARE_GIT = `
  git add -A; tree=$(git write-tree); git diff-tree -r --name-only HEAD $tree > /dev/null
  commit=$(git commit-tree -p HEAD -m tick $tree); git update-ref refs/heads/bare $commit; git update-ref --no-deref HEAD $commit
  git for-each-ref refs/heads/main refs/heads/bare > /dev/null; git status --porcelain > /dev/null`;

/** Less the first of each turn, and the time between two turns. */
function gaps(file) {
  const stamps = readFileSync(file, 'utf8').trim().split('\n').map(Number);
  const counts = (index) => index % 2 === 0 && index % (2 * TICKS) > 2;
  return stamps.flatMap((stamp, index) => (counts(index) ? [(stamp - stamps[index - 1]) * 1000] : []));
}

export default async function (bench) {
  const rows = [];
  for (const count of [200, 50_000]) {
    const files = Object.fromEntries(
      Array.from({ length: count }, (_, index) => [`src/${index % Math.ceil(count / 100)}/${index}.txt`, `${index}\n`]),
    );
    const project = bench.project({ files });
    const [ours, theirs, bare] = ['ours', 'theirs', 'bare'].map((name) => join(project.base, name));
    await project.loop('work', {
      command: `${agent(ours)}; [ $((LOOPCTL_TICK % ${TICKS})) != 0 ] || echo LOOPCTL_DONE`,
      limits: { iterations: 'none' },
      workspace: 'worktree',
      blast_radius: { allow: ['src/**'] },
    });
    project.git('worktree', 'add', '-q', '--detach', bare);
    project.exec('sync', []);
    for (let turn = 0; turn < TURNS; turn++) {
      project.exec('bash', ['-ec', `for tick in $(seq ${TICKS}); do ${agent(theirs)}; ${BARE_GIT}; done`], {
        cwd: bare,
      });
      if (turn > 0) project.run('approve', 'work');
      project.run('run', 'work');
    }
    const work = `From one agent's exit to the next one's start, at ${count.toLocaleString('en')} files`;
    rows.push({
      work,
      ours: bench.median(gaps(ours)),
      theirs: bench.median(gaps(theirs)),
      unit: 'ms',
      against: 'bare git',
      target: count === 200 ? 3 : 1.2,
    });
    bench.cleanUp();
  }
  return rows;
}
