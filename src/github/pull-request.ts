import { blind, known, type Reading } from '../core/base/reading.js';
import { clip, oneLine, plain } from '../core/base/text.js';
import type { PullRequestState } from '../core/review/pull-request.js';
import type { Surroundings } from '../process/run.js';
import { dig, graphql, send, unexpected } from './gh.js';
import { addressOf, isPullRequestUrl, stateOf } from './queries.js';
import { branchHas, pushBranch } from './remote.js';

export { fetchBase } from './remote.js';

export interface Delivery {
  readonly commit: string;
  readonly branch: string;
  readonly baseBranch: string;
  readonly title: string;
  readonly body: string;
  readonly tickId: string;
}

interface PullRequest {
  readonly url: string;
  readonly state: PullRequestState;
  readonly head: string;
  readonly body: string;
}

/** GitHub refuses a title over 256 characters, and a body over 65,536. */
const LONGEST_TITLE = 250;
const LONGEST_BODY = 60_000;

const FROM_BRANCH = `query($owner: String!, $name: String!, $branch: String!) {
  repository(owner: $owner, name: $name) {
    nameWithOwner
    pullRequests(headRefName: $branch, first: 50, orderBy: {field: CREATED_AT, direction: DESC}) {
      nodes { url state headRefOid isCrossRepository body }
    }
  }
}`;

/**
 * Pushes `commit` to `branch`, and opens a pull request or updates the open one. Gives its URL. It may be called again
 * after a crash at any point: GitHub itself is the record of what was done, so a tick never opens a second one.
 */
export async function deliverPullRequest(where: Surroundings, delivery: Delivery): Promise<Reading<string>> {
  const { commit, branch, baseBranch } = delivery;
  if (branch === baseBranch) return blind(`${branch} is the base branch, and loopctl never pushes to that`);
  if (!/^[0-9a-f]{40,64}$/.test(commit)) return blind(`"${oneLine(commit)}" is not the full id of a commit`);

  const before = await pullRequestsFrom(where, branch);
  if (!before.known) return before;
  const delivered = before.value.pulls.find((pull) => isDelivered(pull, delivery));
  if (delivered) return known(delivered.url);

  // GitHub keeps the commits of a merged or closed pull request, so nothing is lost by reusing its branch.
  const wasOpen = before.value.pulls.some(isOpen);
  const pushed = await pushBranch(where, commit, branch, wasOpen ? null : (before.value.pulls[0]?.head ?? null));
  if (!pushed.known) return pushed;
  if (pushed.value === 'diverged') {
    return blind(
      `${branch} on origin has commits that this work lacks, and loopctl does not overwrite them. ` +
        `Merge or close its pull request; if it has none open, rename or delete that branch`,
    );
  }

  // A person may have merged it during the push, with this commit or without.
  const after = wasOpen ? await pullRequestsFrom(where, branch) : before;
  if (!after.known) return after;
  const overtaken = after.value.pulls.find((pull) => isDelivered(pull, delivery));
  if (overtaken) return known(overtaken.url);

  const open = after.value.pulls.find(isOpen);
  const path = `repos/${after.value.repository}/pulls`;
  const answer = open
    ? await send(where, 'PATCH', `${path}/${open.url.split('/').at(-1)}`, textOf(delivery))
    : await send(where, 'POST', path, { ...textOf(delivery), head: branch, base: baseBranch });
  if (!answer.known) return answer;
  const url = dig(answer.value, 'html_url');
  return isPullRequestUrl(url) ? known(url) : unexpected("the pull request's address", answer.value);
}

/**
 * Pushes `commit` to the open pull request at `url`, and adds to its text. It opens none, and may be called again after a
 * crash. `overtaken`: its branch has commits that `commit` lacks, or has lost `from`, on which `commit` was built.
 * `ended`: it was merged or closed without this work.
 */
export async function addToPullRequest(
  where: Surroundings,
  url: string,
  { commit, branch, body, tickId, from }: Pick<Delivery, 'commit' | 'branch' | 'body' | 'tickId'> & { from: string },
): Promise<Reading<'added' | 'overtaken' | 'ended'>> {
  const before = await pullRequestAt(where, url, branch);
  if (!before.known) return before;
  if (isDelivered(before.value.pull, { tickId, commit })) return known('added');
  if (!isOpen(before.value.pull)) return known('ended');
  const isIntact = await branchHas(where, branch, from);
  if (!isIntact.known) return isIntact;
  if (!isIntact.value) return known('overtaken');
  const pushed = await pushBranch(where, commit, branch, null);
  if (!pushed.known) return pushed;
  if (pushed.value === 'diverged') return known('overtaken');

  // A person may have merged it during the push, with this commit or without.
  const after = await pullRequestAt(where, url, branch);
  if (!after.known) return after;
  const { pull, path } = after.value;
  if (!isOpen(pull) && pull.head !== commit) return known('ended');
  // A person may have edited the text, so it is only added to.
  const text = clip(`${pull.body.trimEnd()}\n\n${marked(body, tickId)}`, LONGEST_BODY);
  const answer = await send(where, 'PATCH', path, { body: text });
  return answer.known ? known('added') : answer;
}

async function pullRequestAt(
  where: Surroundings,
  url: string,
  branch: string,
): Promise<Reading<{ pull: PullRequest; path: string }>> {
  const found = await pullRequestsFrom(where, branch);
  if (!found.known) return found;
  const number = addressOf(url)?.number;
  const pull = found.value.pulls.find((each) => addressOf(each.url)?.number === number);
  if (pull === undefined) return blind(`${url} is no longer from the branch ${branch}`);
  return known({ pull, path: `repos/${found.value.repository}/pulls/${number}` });
}

function isOpen(pull: PullRequest): boolean {
  return pull.state === 'open';
}

/** By the mark, since a person may have pushed to it; or by the commit, since they may have rewritten its body. */
function isDelivered(pull: PullRequest, { tickId, commit }: Pick<Delivery, 'tickId' | 'commit'>): boolean {
  return pull.body.includes(markOf(tickId)) || (!isOpen(pull) && pull.head === commit);
}

function markOf(tickId: string): string {
  return `<!-- loopctl tick ${encodeURIComponent(tickId)} -->`;
}

function marked(body: string, tickId: string): string {
  return `${markOf(tickId)}\n${clip(plain(body).replaceAll('<!-- loopctl tick ', '<!-- tick '), LONGEST_BODY)}`;
}

function textOf({ title, body, branch, tickId }: Delivery): { title: string; body: string } {
  return { title: oneLine(title, LONGEST_TITLE) || branch, body: marked(body, tickId) };
}

/**
 * Newest first, and without those from a fork's branch of the same name. `repository` is its present name, which the
 * remote's address lacks after a rename.
 */
async function pullRequestsFrom(
  where: Surroundings,
  branch: string,
): Promise<Reading<{ repository: string; pulls: PullRequest[] }>> {
  const data = await graphql(where, FROM_BRANCH, { branch });
  if (!data.known) return data;
  const nodes = dig(data.value, 'repository', 'pullRequests', 'nodes');
  const repository = dig(data.value, 'repository', 'nameWithOwner');
  if (!Array.isArray(nodes) || typeof repository !== 'string') return unexpected('a list of pull requests', data.value);
  const pulls: PullRequest[] = [];
  for (const node of nodes) {
    const [url, head, body, state] = [dig(node, 'url'), dig(node, 'headRefOid'), dig(node, 'body'), stateOf(node)];
    if (!isPullRequestUrl(url) || typeof head !== 'string' || typeof body !== 'string' || state === null) {
      return unexpected('a whole pull request', node);
    }
    if (dig(node, 'isCrossRepository') !== true) pulls.push({ url, state, head, body });
  }
  return known({ repository, pulls });
}
