// How pull requests stand: their state, checks, reviews and conflicts.
import { blind, known, type Reading } from '../core/base/reading.js';
import { oneLine } from '../core/base/text.js';
import type { FailedCheck, PullRequestStatus } from '../core/review/pull-request.js';
import type { Surroundings } from '../process/run.js';
import { dig, graphql, unexpected } from './gh.js';
import { addressOf, stateOf, type Address } from './queries.js';

/** Each brings up to a hundred checks, and GitHub gives up on a query that takes ten seconds. */
const PER_QUERY = 25;
const MOST_CHECK_PAGES = 20;
const FAILED = ['FAILURE', 'ERROR', 'TIMED_OUT', 'STARTUP_FAILURE'];

function fieldFor(alias: string, { owner, name, number }: Address, moreChecks: boolean): string {
  return `${alias}: repository(owner: "${owner}", name: "${name}") { pullRequest(number: ${number}) {
    state updatedAt baseRefName headRefName headRefOid mergeable comments { totalCount } reviews(states: [COMMENTED, APPROVED, CHANGES_REQUESTED, DISMISSED]) { totalCount }
    latestOpinionatedReviews(first: 100) { nodes { state author { login } } }
    commits(last: 1) { nodes { commit { statusCheckRollup { contexts(first: 100${moreChecks ? ', after: $cursor' : ''}) {
      pageInfo { hasNextPage endCursor }
      nodes {
        ... on CheckRun { name conclusion databaseId title detailsUrl checkSuite { app { slug } } }
        ... on StatusContext { context state description targetUrl }
      }
    } } } } }
  } }`;
}

function failedAmong(nodes: readonly unknown[]): FailedCheck[] {
  return nodes.flatMap((node) => {
    const text = (...fields: string[]): string[] =>
      fields.map((field) => dig(node, field)).filter((value) => typeof value === 'string');
    if (!text('conclusion', 'state').some((word) => FAILED.includes(word))) return [];
    const job = dig(node, 'checkSuite', 'app', 'slug') === 'github-actions' && dig(node, 'databaseId');
    return {
      name: oneLine(text('name', 'context').join(), 100),
      job: typeof job === 'number' ? job : null,
      said: oneLine(text('title', 'description', 'detailsUrl', 'targetUrl').join(' '), 400),
    };
  });
}

/** `first` is the answer that holds the first page of them. */
async function failedChecks(where: Surroundings, address: Address, first: unknown): Promise<Reading<FailedCheck[]>> {
  const failed: FailedCheck[] = [];
  for (let [page, pull] = [1, first]; page <= MOST_CHECK_PAGES; page++) {
    const rollup = dig(pull, 'commits', 'nodes', '0', 'commit', 'statusCheckRollup');
    // GitHub's word for a commit that has no checks.
    if (rollup === null) return known(failed);
    const nodes = dig(rollup, 'contexts', 'nodes');
    if (!Array.isArray(nodes)) return unexpected('a list of checks', pull);
    failed.push(...failedAmong(nodes));
    if (dig(rollup, 'contexts', 'pageInfo', 'hasNextPage') === false) return known(failed);
    const cursor = String(dig(rollup, 'contexts', 'pageInfo', 'endCursor'));
    const next = await graphql(where, `query($cursor: String) { ${fieldFor('p0', address, true)} }`, { cursor });
    if (!next.known) return next;
    pull = dig(next.value, 'p0', 'pullRequest');
  }
  return blind(`pull request ${address.number} has more than ${MOST_CHECK_PAGES * 100} checks`);
}

async function statusOf(where: Surroundings, url: string, pull: unknown): Promise<Reading<PullRequestStatus>> {
  const [state, branch, head] = [stateOf(pull), dig(pull, 'headRefName'), dig(pull, 'headRefOid')];
  const reviews = dig(pull, 'latestOpinionatedReviews', 'nodes');
  const remarks = Number(dig(pull, 'comments', 'totalCount')) + Number(dig(pull, 'reviews', 'totalCount'));
  const isWhole = typeof branch === 'string' && typeof head === 'string' && Array.isArray(reviews) && remarks >= 0;
  if (state === null || !isWhole) return unexpected(`the state of ${url}`, pull);
  const failed = state === 'open' ? await failedChecks(where, addressOf(url) as Address, pull) : known([]);
  if (!failed.known) return failed;
  const [mergeable, target] = [dig(pull, 'mergeable'), dig(pull, 'baseRefName')];
  return known({
    state,
    branch,
    head,
    ...(typeof target === 'string' && { target }),
    failedChecks: failed.value,
    changesRequested: reviews
      .filter((review) => dig(review, 'state') === 'CHANGES_REQUESTED')
      .map((review) => dig(review, 'author', 'login'))
      .map((login) => (typeof login === 'string' ? login : 'ghost')),
    conflicts: mergeable === 'CONFLICTING' ? true : mergeable === 'MERGEABLE' ? false : null,
    remarks,
    updatedAt: String(dig(pull, 'updatedAt')),
  });
}

/** Every one of `urls`, or the reason that one of them could not be had. */
export async function pullRequestStatuses(
  where: Surroundings,
  urls: readonly string[],
): Promise<Reading<ReadonlyMap<string, PullRequestStatus>>> {
  const stray = urls.find((url) => addressOf(url) === null);
  if (stray !== undefined) return blind(`"${oneLine(stray)}" is not the address of a pull request`);
  const statuses = new Map<string, PullRequestStatus>();
  for (let start = 0; start < urls.length; start += PER_QUERY) {
    const batch = urls.slice(start, start + PER_QUERY);
    const fields = batch.map((url, index) => fieldFor(`p${index}`, addressOf(url) as Address, false));
    // Windows limits a command line to 32,767 characters.
    const data = await graphql(where, `query { ${fields.join(' ').replace(/\s+/g, ' ')} }`);
    if (!data.known) return data;
    for (const [index, url] of batch.entries()) {
      const status = await statusOf(where, url, dig(data.value, `p${index}`, 'pullRequest'));
      if (!status.known) return status;
      statuses.set(url, status.value);
    }
  }
  return known(statuses);
}
