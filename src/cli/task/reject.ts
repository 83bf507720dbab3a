import { rejectTask, type Rejected } from '../../control/reject.js';
import { EXIT } from '../../core/base/problem.js';
import { oneLine, plural, shellWord } from '../../core/base/text.js';
import { findProject } from '../../project/project.js';
import { checkView } from '../../views/history.js';
import { goOnLines } from '../../views/go-on-lines.js';
import { rejectCommand } from '../../views/review/send-back.js';
import { columns, styled, type Text } from '../output.js';
import { parkedSteps } from '../parked-lines.js';
import { listenForStop } from '../signals.js';
import type { Call } from '../spec.js';
import { verdictLines } from '../verdict-lines.js';

function whatBecameOfWork({ task, loop, removed, checks, pullRequest, inPlace }: Rejected): Text[] {
  if (pullRequest !== null) {
    return task.state === 'dropped'
      ? [`Its pull request is still open. Close it: gh pr close ${shellWord(pullRequest)}`]
      : [`Its pull request is left as it is, and that tick adds to it: ${pullRequest}`];
  }
  if (inPlace) return [`${loop} works in your own files, which are left as they are.`];
  if (removed.length === 0) return ['There was no work to take out.'];
  const taken = `Took ${plural(removed.length, 'commit')} out of the branch of ${loop}.`;
  return checks.length > 0 ? [`${taken} What remains was checked:`, ...verdictLines(checks)] : [taken];
}

function otherWorkLines({ takenOver, left }: Rejected): Text[] {
  return [
    ...takenOver.map(
      ({ id, state, last_owner: owner }) => `${id} stays ${state}: ${owner} took it over, without that work.`,
    ),
    ...left.map(({ task, loop, commits }) =>
      commits.known
        ? `${loop} still has ${plural(commits.value, 'commit')} of ${task}. Take out: ${rejectCommand(task, loop as string)}`
        : styled('yellow', `? ${loop ?? 'Another machine'} may have commits of ${task}: ${commits.why}`),
    ),
  ];
}

function tickedLines({ tickedIn, shared }: Rejected): Text[] {
  return tickedIn.map((file) =>
    shared
      ? `A clone's ${oneLine(file)} still has this work ticked off. Untick it there.`
      : `Your own ${oneLine(file)} still has this work ticked off. Untick it there.`,
  );
}

export async function reject({
  host,
  out,
  args,
  flags,
}: Call<{ reason?: string; drop?: true; withLater?: true }>): Promise<number> {
  const project = findProject(host, flags.project);
  const rejected = await rejectTask(project, args[0] as string, {
    reason: flags.reason ?? '',
    drop: flags.drop,
    withLater: flags.withLater,
    signal: listenForStop().interrupt,
    onProgress: (progress) => void (out.terminal && progress.is === 'action' && out.say(styled('dim', progress.line))),
  });
  const { task, loop, later, removed, parked, checks } = rejected;
  const goOn = task.state === 'todo' || later.length > 0 ? await goOnLines(project, loop) : [];
  const left = rejected.left.map(({ commits, ...where }) => ({
    ...where,
    commits: commits.known ? commits.value : null,
    reason: commits.known ? null : commits.why,
  }));
  const became = [
    `${task.id} is `,
    styled('bold', task.state),
    task.state === 'todo' ? ', and its next tick has your reason.' : '.',
  ];
  out.result({ ...task, loop, later, removed, parked, checks: checks.map(checkView), left }, () => [
    ...(rejected.takenOver.some(({ id }) => id === task.id) ? [] : [became]),
    ...(later.length > 0 ? [`Sent back with it: ${later.map(({ id }) => id).join(', ')}`] : []),
    ...whatBecameOfWork(rejected),
    ...otherWorkLines(rejected),
    ...tickedLines(rejected),
    ...columns(parkedSteps(parked)),
    ...goOn,
  ]);
  return EXIT.ok;
}
