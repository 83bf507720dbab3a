// Enough of GitHub for the real gh to talk to on loopback, in front of a bare repository on disk.
import { execFileSync, spawnSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { findProgram } from './programs.js';
import type { Sandbox } from './sandbox.js';

/** For `describe.skipIf(lacks({ gh: GH }))`. */
export const GH = findProgram('gh');

const SITE = 'http://github.localhost/acme/app';

export interface Reply {
  status: number;
  headers?: Record<string, string>;
  body: unknown;
}

export interface Request {
  /** What is asked for: count, states, statuses, pulls, issues, remarks, log, create or update. */
  kind: string;
  path: string;
  fields: { query?: string; variables?: Record<string, string>; [name: string]: unknown };
}

/** A comment or a review. Its author is an owner unless `association` says otherwise. */
export interface Said {
  body: string;
  login?: string;
  association?: string;
  /** Only for a review. */
  state?: 'COMMENTED' | 'APPROVED' | 'CHANGES_REQUESTED' | 'PENDING';
  /** Only for a comment on a line. */
  path?: string;
}

/** The ways in which GitHub fails, for `hub.intercept = () => FAULTS[name]`. */
export const FAULTS = {
  'an expired token': { status: 401, body: { message: 'Bad credentials' } },
  'a rate limit': {
    status: 200,
    body: { data: null, errors: [{ type: 'RATE_LIMITED', message: 'API rate limit exceeded' }] },
  },
  'an outage': { status: 502, body: { message: 'Bad Gateway' } },
  garbage: { status: 200, body: '<html>Sign in to the hotel network</html>' },
  'an empty answer': { status: 200, body: '' },
  'no repository': { status: 200, body: { data: { repository: null } } },
} satisfies Record<string, Reply>;

/** Gives the sandbox an `origin` that has its `main`, the real gh on PATH, and an environment that leads gh here. */
export async function mockGitHub(box: Sandbox) {
  const remote = join(box.base, 'remote.git');
  const git = (...args: string[]) => box.git('--git-dir', remote, ...args);
  execFileSync('git', ['clone', '-q', '--bare', box.root, remote], { env: box.env });
  box.git('remote', 'add', 'origin', remote);
  const tipOf = (branch: string) => git('for-each-ref', '--format=%(objectname)', `refs/heads/${branch}`);

  const hub = {
    remote,
    /** Runs git in the bare repository. */
    git,
    tipOf,
    pulls: [] as {
      number: number;
      url: string;
      state: 'OPEN' | 'MERGED' | 'CLOSED';
      title: string;
      body: string;
      head: string;
      base: string;
      /** Where its branch stood when it was merged or closed. */
      lastCommit?: string;
      fromFork?: boolean;
      said?: Said[];
    }[],
    /** Its name now. After a rename, the old one is redirected. */
    name: 'acme/app',
    /** The checks on a commit. One with a log is a job of GitHub Actions. */
    checksOf: (() => []) as (commit: string) => { name: string; conclusion: string; log?: string }[],
    /** Other people's open pull requests, which are only counted. */
    othersOpen: 0,
    issues: [] as {
      number: number;
      title: string;
      body?: string;
      labels?: string[];
      login?: string;
      association?: string;
    }[],
    labels: ['agent'],
    requests: [] as Request[],
    /** Sees each request first. It may answer in GitHub's place, and may have GitHub act on it by calling `serve`. */
    intercept: null as null | ((request: Request, serve: () => Reply) => Reply | void | Promise<Reply | void>),
    close(number: number) {
      const pull = hub.pulls[number - 1]!;
      Object.assign(pull, { state: 'CLOSED', lastCommit: tipOf(pull.head) });
    },
    /** Squashes and merges, as a person would. */
    merge(number: number) {
      const pull = hub.pulls[number - 1]!;
      const tree = git('merge-tree', '--write-tree', pull.base, pull.head);
      git('update-ref', `refs/heads/${pull.base}`, git('commit-tree', tree, '-p', pull.base, '-m', `Merge #${number}`));
      Object.assign(pull, { state: 'MERGED', lastCommit: tipOf(pull.head) });
    },
  };

  const invalid = (message: string) => ({
    status: 422,
    body: { message: 'Validation Failed', errors: [{ resource: 'PullRequest', code: 'custom', message }] },
  });
  const data = (value: object) => ({ status: 200, body: { data: value } });

  const logs: string[] = [];

  function statusOf(pull: (typeof hub.pulls)[number], cursor: number) {
    const { state, head, base, said = [] } = pull;
    const commit = pull.lastCommit ?? tipOf(head);
    const checks = hub.checksOf(commit);
    const nodes = checks.slice(cursor, cursor + 100).map(({ name, conclusion, log }) => {
      if (log === undefined) return { context: name, state: conclusion, description: `${name} said so` };
      return { name, conclusion, databaseId: logs.push(log), checkSuite: { app: { slug: 'github-actions' } } };
    });
    const pageInfo = { hasNextPage: cursor + 100 < checks.length, endCursor: String(cursor + 100) };
    const merge = spawnSync('git', ['--git-dir', remote, 'merge-tree', '--write-tree', base, commit], { env: box.env });
    const opinions = said.filter((each) => each.state === 'APPROVED' || each.state === 'CHANGES_REQUESTED');
    const latest = new Map(opinions.map(({ login = 'owner', state }) => [login, { state, author: { login } }]));
    return {
      state,
      updatedAt: '2026-01-01T00:00:00Z',
      headRefName: head,
      headRefOid: commit,
      mergeable: merge.status === 0 ? 'MERGEABLE' : 'CONFLICTING',
      comments: { totalCount: said.filter((each) => !each.state && !each.path).length },
      // On GitHub, each comment on a line belongs to a review.
      reviews: { totalCount: said.filter((each) => each.path ?? (each.state && each.state !== 'PENDING')).length },
      latestOpinionatedReviews: { nodes: [...latest.values()] },
      commits: {
        nodes: [{ commit: { statusCheckRollup: checks.length > 0 ? { contexts: { nodes, pageInfo } } : null } }],
      },
    };
  }

  function serve({ kind, path, fields }: Request): Reply {
    const { query = '', variables = {} } = fields;
    if (path.startsWith('/repos/') && !path.startsWith(`/repos/${hub.name}/`)) {
      const location = `http://api.github.localhost${path.replace('acme/app', hub.name)}`;
      return { status: 307, headers: { location }, body: { message: 'Moved Permanently' } };
    }
    const open = hub.pulls.filter(({ state }) => state === 'OPEN');
    if (query.includes('$owner') && `${variables.owner}/${variables.name}` !== 'acme/app')
      return FAULTS['no repository'];
    switch (kind) {
      case 'count':
        return data({ repository: { pullRequests: { totalCount: hub.othersOpen + open.length } } });
      case 'states': {
        const asked = [...query.matchAll(/(\w+): repository\(.*?number: (\d+)/g)];
        const stateOf = (number: number) => (hub.pulls[number - 1] ? { state: hub.pulls[number - 1]!.state } : null);
        return data(Object.fromEntries(asked.map(([, alias, number]) => [alias, { pullRequest: stateOf(+number!) }])));
      }
      case 'statuses': {
        const asked = [...query.matchAll(/(\w+): repository\(.*?number: (\d+)/g)];
        const statusAt = (number: string) => statusOf(hub.pulls[+number - 1]!, Number(variables.cursor ?? 0));
        return data(Object.fromEntries(asked.map(([, alias, number]) => [alias, { pullRequest: statusAt(number!) }])));
      }
      case 'remarks': {
        const [, area, number, list] = /(\w+)\/(\d+)\/(\w+)$/.exec(path)!;
        const listOf = ({ state, path }: Said) =>
          state ? 'pulls reviews' : path ? 'pulls comments' : 'issues comments';
        const all = (hub.pulls[+number! - 1]!.said ?? []).flatMap((said, index) => {
          const { login = 'owner', association = 'OWNER', ...rest } = said;
          const node = { id: index + 1, user: { login }, author_association: association, line: 1, ...rest };
          return listOf(said) === `${area} ${list}` ? [node] : [];
        });
        return { status: 200, body: all.slice((Number(fields.page) - 1) * 100, Number(fields.page) * 100) };
      }
      case 'log':
        return {
          status: 200,
          headers: { 'content-type': 'text/plain' },
          body: logs[Number(path.split('/').at(-2)) - 1],
        };
      case 'pulls': {
        const nodes = hub.pulls
          .filter(({ head }) => head === variables.branch)
          .map(({ url, state, body, head, lastCommit, fromFork = false }) => {
            return { url, state, body, headRefOid: lastCommit ?? tipOf(head), isCrossRepository: fromFork };
          });
        return data({ repository: { nameWithOwner: hub.name, pullRequests: { nodes: nodes.reverse() } } });
      }
      case 'issues': {
        const { label, cursor = '0' } = variables;
        const all = hub.issues.filter(({ labels = [] }) => label === undefined || labels.includes(label));
        const nodes = all.slice(+cursor, +cursor + 100).map((issue) => {
          const { number, title, body = '', labels = [], login = 'owner', association = 'OWNER' } = issue;
          return {
            author: { login },
            authorAssociation: association,
            number,
            title,
            body,
            url: `${SITE}/issues/${number}`,
            labels: { nodes: labels.map((name) => ({ name })) },
          };
        });
        const pageInfo = { hasNextPage: +cursor + 100 < all.length, endCursor: String(+cursor + 100) };
        const found = label !== undefined && { label: hub.labels.includes(label) ? { name: label } : null };
        return data({ repository: { hasIssuesEnabled: true, ...found, issues: { nodes, pageInfo } } });
      }
      case 'create': {
        const { title, body, head, base } = fields as Record<'title' | 'body' | 'head' | 'base', string>;
        if (title.length > 256 || body.length > 65_536) return invalid('too long');
        if (!tipOf(head) || !tipOf(base)) return invalid('no such branch');
        if (git('rev-list', `${base}..${head}`) === '') return invalid(`No commits between ${base} and ${head}`);
        if (open.some((pull) => pull.head === head && !pull.fromFork)) return invalid('A pull request already exists');
        const number = hub.pulls.length + 1;
        hub.pulls.push({ number, url: `${SITE}/pull/${number}`, state: 'OPEN', title, body, head, base });
        return { status: 201, body: { number, html_url: `${SITE}/pull/${number}` } };
      }
      case 'update': {
        const pull = Object.assign(hub.pulls[Number(path.split('/').at(-1)) - 1]!, fields);
        return { status: 200, body: { number: pull.number, html_url: pull.url } };
      }
      default:
        return { status: 404, body: { message: 'Not Found' } };
    }
  }

  const server = createServer(async (incoming, response) => {
    const { pathname: path, searchParams } = new URL(incoming.url!, SITE);
    const fields = { ...Object.fromEntries(searchParams), ...JSON.parse((await text(incoming)) || '{}') };
    const request = { kind: kindOf(`${incoming.method} ${path}`, fields.query), path, fields };
    hub.requests.push(request);
    const { status, headers, body } = (await hub.intercept?.(request, () => serve(request))) || serve(request);
    response.writeHead(status, {
      'content-type': typeof body === 'string' ? 'text/html' : 'application/json',
      ...headers,
    });
    response.end(typeof body === 'string' ? body : JSON.stringify(body));
  });
  await new Promise<void>((listening) => server.listen(0, '127.0.0.1', listening));
  onTestFinished(() => void server.close().closeAllConnections());

  const proxy = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  symlinkSync(GH!, join(box.bin, 'gh'));
  Object.assign(box.env, {
    GH_HOST: 'github.localhost',
    GH_REPO: 'github.localhost/acme/app',
    GH_TOKEN: 'dummy',
    HTTP_PROXY: proxy,
    HTTPS_PROXY: proxy,
    GH_NO_UPDATE_NOTIFIER: '1',
    GH_TELEMETRY: '0',
    // gh spends a third of its short life collecting garbage.
    GOGC: 'off',
  });
  return hub;
}

function kindOf(route: string, query = '') {
  if (/^POST \/repos\/acme\/\w+\/pulls$/.test(route)) return 'create';
  if (/^PATCH \/repos\/acme\/\w+\/pulls\/\d+$/.test(route)) return 'update';
  if (/^GET .*\/\d+\/(?:comments|reviews)$/.test(route)) return 'remarks';
  if (/^GET .*\/actions\/jobs\/\d+\/logs$/.test(route)) return 'log';
  const signs = {
    statuses: 'mergeable',
    count: 'totalCount',
    states: 'pullRequest(',
    pulls: 'headRefName',
    issues: 'issues(',
  };
  return Object.entries(signs).find(([, sign]) => query.includes(sign))?.[0] ?? route;
}
