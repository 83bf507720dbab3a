// The other machines' part of the review. Their branches cannot be seen from here, so it only says where to look.
import { attemptAsync, known } from '../../core/base/reading.js';
import { asTypedElsewhere, loopNameOf, machineOf } from '../../core/fleet/machines.js';
import { grouped } from '../../core/review/work.js';
import type { Task } from '../../core/tasks/tasks.js';
import type { HeardLoops } from '../../fleet/shared-records.js';
import { unmergedThere } from '../../fleet/unmerged.js';
import type { Project } from '../../project/project.js';
import { isListed } from '../remote-status.js';
import type { Review, WorkElsewhere } from './shape.js';

/** With `name`, only of the loops that are called that on their own machines. */
export async function workElsewhere(
  project: Project,
  { loops, now }: HeardLoops,
  tasks: Iterable<Task>,
  name: string | undefined,
): Promise<{ elsewhere: WorkElsewhere[]; unread: Review['unread'] }> {
  const heard = new Map(loops.filter((loop) => isListed(loop, now)).map((loop) => [loop.owner, loop]));
  const waiting = grouped([...tasks], ({ state, lastOwner }) =>
    state === 'blocked' || state === 'review' ? (lastOwner ?? undefined) : undefined,
  );
  const [elsewhere, unread] = [[] as WorkElsewhere[], [] as Review['unread'][number][]];
  for (const loop of [...new Set([...heard.keys(), ...waiting.keys()])].sort()) {
    const [machine, last] = [machineOf(loop), heard.get(loop)];
    if (machine === null || (name !== undefined && loopNameOf(loop) !== name)) continue;
    const unmerged = last ? await attemptAsync(() => unmergedThere(project, last)) : known([]);
    if (!unmerged.known) unread.push({ loop, reason: unmerged.why });
    const idsIn = (state: string): string[] =>
      (waiting.get(loop) ?? []).flatMap((task) => (task.state === state ? task.id : []));
    const commits = unmerged.known ? unmerged.value.length : 0;
    // A loop that has left the fleet has only its tasks.
    const command = last ? asTypedElsewhere(loop, `loopctl review ${loop}`) : 'loopctl task list';
    if (commits > 0 || waiting.has(loop))
      elsewhere.push({ loop, machine, commits, blocked: idsIn('blocked'), in_review: idsIn('review'), command });
  }
  return { elsewhere, unread };
}
