// What of the review needs a person: work with a flag, and branches to merge.
import { oneLine, plural } from '../../core/base/text.js';
import { grouped } from '../../core/review/work.js';
import type { MergeView, Review, ReviewItem } from '../review/shape.js';
import { reviewNeed } from './needs.js';
import { need, unavailable, type Need } from './shape.js';

const MOST_FILES_NAMED = 5;

function mergeNeed({
  loop,
  branch,
  into,
  commits,
  degraded_commits: degraded,
  conflicts,
  reason,
  command,
}: MergeView): Need {
  const more = conflicts.length > MOST_FILES_NAMED ? ` and ${conflicts.length - MOST_FILES_NAMED} more` : '';
  return need({
    kind: 'merge',
    loop,
    summary: `${branch} has ${plural(commits, 'commit')} to merge into ${into}${degraded > 0 ? `, ${degraded} degraded` : ''}`,
    detail: conflicts.length === 0 ? reason : `${reason}\n${conflicts.slice(0, MOST_FILES_NAMED).join(', ')}${more}`,
    steps: [
      { label: 'Review', command: `loopctl review ${loop}` },
      { label: 'Merge', command },
    ],
  });
}

function flaggedNeed([loop, items]: [string, ReviewItem[]]): Need {
  const noun = items.some(({ task }) => task !== null) ? 'task' : 'tick';
  return need({
    kind: 'flagged',
    loop,
    summary: `${loop} has ${plural(items.length, `flagged ${noun}`)} to look at before you merge`,
    detail: items
      .map(({ title, flags }) => `${oneLine(title, 80)}: ${flags.map(({ kind }) => kind).join(', ')}`)
      .join('\n'),
    since: (items[0] as ReviewItem).accepted_at,
    steps: [{ label: 'Review', command: `loopctl review ${loop}` }],
  });
}

/** For loops without tasks. A task's pull request is in the queue. */
function pullRequestNeeds(items: readonly ReviewItem[]): Need[] {
  const latest = new Map(
    items.flatMap(({ loop, task, pull_request: url }) => (task === null && url ? [[loop, url]] : [])),
  );
  return [...latest].map(([loop, url]) => reviewNeed(loop, `the work of ${loop}`, url));
}

/** `alreadyReported` are the loops that the report already names as unavailable. */
export function branchNeeds({ items, merges, unread }: Review, alreadyReported: ReadonlySet<string>): Need[] {
  return [
    ...unread.flatMap(({ loop, reason }) =>
      loop === null || alreadyReported.has(loop)
        ? []
        : unavailable(loop, `the branch of ${loop}`, reason, `loopctl diff ${loop}`),
    ),
    ...[...grouped(items, ({ loop, flags }) => (flags.length > 0 ? loop : undefined))].map(flaggedNeed),
    ...pullRequestNeeds(items),
    ...merges.map(mergeNeed),
  ];
}
