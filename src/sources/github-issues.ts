import { MOST_SOURCE_BYTES, type SetAside, type SourceItem, type SourceListing } from '../core/tasks/listing.js';
import { blind, known, type Reading } from '../core/base/reading.js';
import { isTrusted, textForAgent, type Author } from '../core/review/pull-request.js';
import { dig, graphql, unexpected } from '../github/gh.js';
import type { Surroundings } from '../process/run.js';
import { canonical, hardAmong, limitCount, paragraphs, severityAmong } from './entry.js';

const NAME = "GitHub's list of issues";

/** A label that does not exist matches no issue, so the query asks for the label too: a typo is not "all done". */
function pageQuery(labelled: boolean): string {
  return `query($owner: String!, $name: String!, $cursor: String${labelled ? ', $label: String!' : ''}) {
    repository(owner: $owner, name: $name) {
      hasIssuesEnabled ${labelled ? 'label(name: $label) { name }' : ''}
      issues(states: OPEN, first: 100, after: $cursor, orderBy: {field: CREATED_AT, direction: ASC}${labelled ? ', labels: [$label]' : ''}) {
        pageInfo { hasNextPage endCursor }
        nodes { number title body url author { login } authorAssociation labels(first: 100) { nodes { name } } }
      }
    }
  }`;
}

/** The open issues, oldest first. If any page fails, so does the whole. Throws past the limit on tasks. */
export async function readIssues(
  where: Surroundings,
  label: string | null,
  trust: readonly string[] = [],
): Promise<Reading<SourceListing>> {
  const items = new Map<string, SourceItem>();
  const untrusted = new Map<string, SetAside>();
  let size = 0;
  for (let page = 1, cursor: string | null = null; ; page++) {
    const variables = { ...(label !== null && { label }), ...(cursor !== null && { cursor }) };
    const data = await graphql(where, pageQuery(label !== null), variables);
    if (!data.known) return blind(`could not read page ${page} of ${NAME}: ${data.why}`);
    const repository = dig(data.value, 'repository');
    if (dig(repository, 'hasIssuesEnabled') === false) return blind('this repository has issues turned off on GitHub');
    if (dig(repository, 'label') === null) {
      return blind(`this repository has no label "${label}" on GitHub: create it, or mend \`tasks:\` in loop.yaml`);
    }

    const nodes = dig(repository, 'issues', 'nodes');
    if (!Array.isArray(nodes)) return unexpected('a list of issues', data.value);
    const countBefore = items.size;
    for (const node of nodes) {
      const item = itemOf(node);
      const [login, association] = [dig(node, 'author', 'login'), dig(node, 'authorAssociation')];
      if (item === null || typeof association !== 'string') return unexpected('a whole issue', node);
      const author = { login: typeof login === 'string' ? login : null, association };
      if (!isTrusted(author, trust)) untrusted.set(item.key, setAside(item, author));
      items.set(item.key, item);
      size += item.body.length;
    }
    limitCount(NAME, items.size);
    if (size > MOST_SOURCE_BYTES) return blind(`${NAME} is larger than the limit of 50 MB: narrow it with a label`);

    const pageInfo = dig(repository, 'issues', 'pageInfo');
    if (dig(pageInfo, 'hasNextPage') === false)
      return known({
        generatedAt: null,
        items: [...items.values()].filter(({ key }) => !untrusted.has(key)),
        setAside: [...untrusted.values()],
        note: null,
      });
    const next = dig(pageInfo, 'endCursor');
    if (typeof next !== 'string' || items.size === countBefore) return unexpected('a way to the next page', pageInfo);
    cursor = next;
  }
}

/** Anyone can write an issue, and edit it after someone has labelled it. */
function setAside({ key, title }: SourceItem, { login }: Author): SetAside {
  const why =
    login === null
      ? 'its author is gone'
      : `${login} is no owner, member or collaborator: to take it, add them to the source's trust`;
  return { source: 'github', line: Number(key), title, why };
}

function itemOf(node: unknown): SourceItem | null {
  const [number, title, body, url] = ['number', 'title', 'body', 'url'].map((field) => dig(node, field));
  const labels = dig(node, 'labels', 'nodes');
  if (typeof number !== 'number' || typeof title !== 'string' || typeof url !== 'string') return null;
  if (typeof body !== 'string' || !Array.isArray(labels)) return null;
  const names = labels.map((each) => String(dig(each, 'name')));
  const priorities = names.flatMap((name) => /^(?:priority\W{1,3}p?|p)(\d)$/i.exec(name)?.[1] ?? []).map(Number);
  return {
    key: String(number),
    label: String(number),
    title: canonical(title),
    body: paragraphs([url, textForAgent(body)]),
    closed: null,
    severity: severityAmong(names),
    ...hardAmong(names),
    priority: priorities.length > 0 ? Math.min(...priorities) : null,
    after: [],
    scope: [],
  };
}
