// Accepted work that is not yet in the base, and the tasks that wait for a person. It changes nothing.
import { insist } from '../../core/base/problem.js';
import { attemptAsync, known, type Reading } from '../../core/base/reading.js';
import type { Instant } from '../../core/base/time.js';
import type { Task } from '../../core/tasks/tasks.js';
import { withFleet } from '../../fleet/connection.js';
import { syncPullRequests } from '../../fleet/pull-requests.js';
import { surroundingsOf } from '../../fleet/refresh.js';
import type { HeardLoops } from '../../fleet/shared-records.js';
import { inMemoryCopy } from '../../fleet/store.js';
import { together } from '../../git/git.js';
import { listLoops, openLoop, type Loop } from '../../loop/loop.js';
import { readLoop } from '../../loop/read.js';
import type { Project } from '../../project/project.js';
import { branchWork, mergeView } from './branch.js';
import { workElsewhere } from './elsewhere.js';
import { loopItems } from './items.js';
import { plansOf } from './own-files.js';
import type { Review } from './shape.js';

/** Limits how many gits run at once. */
const LOOPS_AT_ONCE = 8;

interface KnownTasks {
  readonly byId: ReadonlyMap<string, Task>;
  readonly ownerOf: (loop: Loop) => string;
  readonly githubUnread: string | null;
  /** null if there are no other machines, or they were not asked about. */
  readonly heard: HeardLoops | null;
}

type Part = Pick<Review, 'items' | 'blocked' | 'merges' | 'in_place'>;

function readTasks(project: Project, askGitHub: boolean, onlyHere: boolean): Promise<Reading<KnownTasks>> {
  return withFleet(project, async (connection) => {
    const store = await inMemoryCopy(connection.store);
    const asked = askGitHub
      ? await syncPullRequests({ ...connection, store }, surroundingsOf(connection))
      : known(null);
    const view = await store.read();
    if (!view.known) return view;
    const heard = connection.sharedRecords && !onlyHere ? await connection.sharedRecords.heardLoops() : known(null);
    if (!heard.known) return heard;
    return known({
      heard: heard.value,
      byId: new Map([...view.value.fleet.tasks.all()].map((task) => [task.id, task])),
      ownerOf: (loop) => connection.owners.nameOf(loop),
      githubUnread: asked.known ? null : asked.why,
    });
  });
}

async function partOf(loop: Loop, reading: Promise<Reading<KnownTasks>>, now: Instant): Promise<Part> {
  const state = insist(readLoop(loop));
  if (state.approval === null) return { items: [], blocked: [], merges: [], in_place: [] };
  const { config, worktree } = state.approval;
  const [branch, tasks] = await together([branchWork(loop, state), reading]);
  const subject = tasks.known
    ? { loop, config, branch, owner: tasks.value.ownerOf(loop), tasks: tasks.value.byId }
    : { loop, config, branch, owner: loop.name, tasks: new Map() };
  // With no work of its own left, a branch on a rewritten base has only what the person took out.
  const hasWork =
    branch !== null && branch.range.from !== branch.range.to && (branch.oldBase === null || branch.commits.length > 0);
  const merges = hasWork && config.deliver === 'branch';
  const [items, merge] = await together([
    loopItems(subject, now),
    merges ? mergeView(loop, branch, plansOf(config)) : [],
  ]);
  return { ...items, merges: [merge].flat(), in_place: worktree === null && state.iterations > 0 ? [loop.name] : [] };
}

/** What cannot be read is in `unread`; only a loop that does not exist is an error. */
export async function buildReview(
  project: Project,
  options: { loop?: string; askGitHub?: boolean; onlyHere?: boolean; now?: Instant } = {},
): Promise<Review> {
  const { askGitHub = false, onlyHere = false, now = Date.now() } = options;
  const loops = options.loop === undefined ? listLoops(project) : [openLoop(project, options.loop)];
  const reading = attemptAsync(async () => insist(await readTasks(project, askGitHub, onlyHere)));
  const read: Reading<Part>[] = [];
  for (let from = 0; from < loops.length; from += LOOPS_AT_ONCE) {
    const batch = loops.slice(from, from + LOOPS_AT_ONCE);
    read.push(...(await Promise.all(batch.map((loop) => attemptAsync(() => partOf(loop, reading, now))))));
  }
  const tasks = await reading;
  const parts = read.flatMap((part) => (part.known ? [part.value] : []));
  const others =
    tasks.known && tasks.value.heard
      ? await workElsewhere(project, tasks.value.heard, tasks.value.byId.values(), options.loop)
      : null;
  return {
    items: parts
      .flatMap(({ items }) => items)
      .sort((one, other) => Date.parse(one.accepted_at) - Date.parse(other.accepted_at)),
    blocked: parts.flatMap(({ blocked }) => blocked),
    merges: parts.flatMap(({ merges }) => merges),
    in_place: parts.flatMap(({ in_place: names }) => names),
    ...(others && { elsewhere: others.elsewhere }),
    unread: [
      ...(tasks.known ? [] : [{ loop: null, reason: tasks.why }]),
      ...read.flatMap((part, index) => (part.known ? [] : [{ loop: (loops[index] as Loop).name, reason: part.why }])),
      ...(others?.unread ?? []),
    ],
    github_unread: tasks.known ? tasks.value.githubUnread : null,
  };
}
