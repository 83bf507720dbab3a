// When a task's open pull request needs another tick, and what that tick is told.
import type { Reading } from '../base/reading.js';
import { clip, oneLine, plain, plural } from '../base/text.js';
import { MINUTE, type Instant } from '../base/time.js';
import type { FollowUp } from '../loop/config.js';
import { withFeedback, type Feedback } from '../tasks/feedback.js';
import { moved, type Task } from '../tasks/tasks.js';
import {
  isTrusted,
  textForAgent,
  visibleText,
  type Followed,
  type PullRequestStatus,
  type Remark,
} from './pull-request.js';

const NOT_FOLLOWED: Followed = { count: 0, from: null, read: null, quoted: [], leftOut: [] };
const LONGEST_REMARK = 6000;
const LONGEST_FEEDBACK = 40_000;
const GITHUB_LAG_MS = 10 * MINUTE;

/** All that was read of one pull request. */
export interface PullRequestNews {
  readonly status: PullRequestStatus;
  /** null if they need not have been read. */
  readonly remarks: readonly Remark[] | null;
  /** By the number of the job. */
  readonly logs: ReadonlyMap<number, Reading<string>>;
}

/** For a while after a push, GitHub may still tell of the commit before it. */
export function isOutOfDate({ followed, commit, since }: Task, { head }: PullRequestStatus, now: Instant): boolean {
  return followed?.from?.head === head && followed.from.commit !== commit && now - since < GITHUB_LAG_MS;
}

const stampOf = ({ remarks, updatedAt }: PullRequestStatus, { trust }: FollowUp): string =>
  [remarks, updatedAt, ...trust].join(' ');

export function mayHaveNewRemarks({ followed }: Task, status: PullRequestStatus, config: FollowUp): boolean {
  return config.comments && status.remarks > 0 && followed?.read !== stampOf(status, config);
}

function describeChecks({ status, logs }: PullRequestNews): string {
  const parts = status.failedChecks.map(({ name, job, said }) => {
    const log = job === null ? undefined : logs.get(job);
    const end = log && (log.known ? `The end of its log:\n${log.value}` : `Its log could not be read: ${log.why}`);
    return [`The check "${name}" failed. ${said}`.trim(), end].filter(Boolean).join('\n');
  });
  return parts.join('\n\n');
}

function describeRemark({ author, place, requestsChanges, text }: Remark): string {
  const heading = `${author.login ?? 'Someone'} ${requestsChanges ? 'requests changes' : 'writes'}${place === null ? '' : ` on ${oneLine(place, 300)}`}`;
  const words = clip(plain(textForAgent(text)), LONGEST_REMARK);
  return words === '' ? `${heading}.` : `${heading}:\n${words}`;
}

/** The first of them that one prompt has room for. The others wait for the next follow-up. */
function thatFit(remarks: readonly Remark[]): Remark[] {
  let room = LONGEST_FEEDBACK;
  return remarks.filter((remark) => (room -= describeRemark(remark).length + 2) >= 0);
}

/** The task, back in line with its feedback if a follow-up is due; or blocked, if it has had all that it may. */
export function afterNews(task: Task, news: PullRequestNews, config: FollowUp, now: Instant): Task {
  const { status } = news;
  const before = task.followed ?? NOT_FOLLOWED;
  const said = (news.remarks ?? []).filter(({ text, requestsChanges }) => requestsChanges || visibleText(text) !== '');
  const unquoted = said.filter(({ id, author }) => isTrusted(author, config.trust) && !before.quoted.includes(id));
  const fresh = thatFit(unquoted);
  const read = fresh.length === unquoted.length ? stampOf(status, config) : null;
  const leftOut = [
    ...new Set(said.flatMap(({ author }) => (isTrusted(author, config.trust) ? [] : (author.login ?? 'ghost')))),
  ];
  const followed =
    news.remarks === null
      ? before
      : { ...before, read, quoted: [...before.quoted, ...fresh.map(({ id }) => id)], leftOut };

  const failed = config.checks ? status.failedChecks.map(({ name }) => name) : [];
  const causes = [
    failed.length > 0 && `failed checks (${oneLine(failed.join(', '))})`,
    fresh.length > 0 && plural(fresh.length, 'new comment'),
    config.conflicts && status.conflicts && 'a conflict with its base',
  ].filter(Boolean);
  if (causes.length === 0) return followed === before ? task : { ...task, followed };

  const words = (kind: Feedback['kind'], text: string): Feedback[] =>
    text === '' ? [] : [{ kind, by: 'GitHub', at: now, text: clip(text, LONGEST_FEEDBACK), work: null }];
  const feedback = [
    ...words('failed_on_github', failed.length > 0 ? describeChecks(news) : ''),
    ...words('commented', fresh.map(describeRemark).join('\n\n')),
  ].reduce(withFeedback, task.feedback);
  const why = `its pull request has ${causes.join(' and ')}`;
  const from = { head: status.head, commit: task.commit };
  // A person who opens the task again gives it its follow-ups back.
  return before.count < config.attempts
    ? { ...moved(task, 'todo', why, now), feedback, followed: { ...followed, from, count: before.count + 1 } }
    : {
        ...moved(task, 'blocked', `after ${plural(before.count, 'follow-up')}, ${why}`, now),
        feedback,
        followed: { ...followed, from, count: 0 },
      };
}

/** A task whose work has just been pushed to `url`. What was said of the work before that is dealt with. */
export function delivered(task: Task, url: string): Task {
  const followed = url === task.pullRequest ? task.followed : undefined;
  return { ...task, pullRequest: url, seen: { state: 'open' }, followed, feedback: [] };
}
