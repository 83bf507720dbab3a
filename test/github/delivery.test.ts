import { describe, expect, test } from 'vitest';
import { deliverPullRequest, fetchBase, type Delivery } from '../../src/github/pull-request.js';
import { FAULTS, GH } from '../support/github-mock.js';
import { lacks } from '../support/programs.js';
import { projectOnGitHub } from './project.js';

const BRANCH = 'loop/docs';
const pull = (number: number) => ({ known: true, value: `http://github.localhost/acme/app/pull/${number}` });
const unknown = (reason: string) => ({ known: false, why: expect.stringContaining(reason) });

async function project() {
  const { box, hub, where } = await projectOnGitHub();
  return {
    box,
    hub,
    where,
    commitOn: (parent: string, message: string) => box.git('commit-tree', 'main^{tree}', '-p', parent, '-m', message),
    deliver: (tickId: string, commit: string, more: Partial<Delivery> = {}) =>
      deliverPullRequest(where, {
        commit,
        branch: BRANCH,
        baseBranch: 'main',
        title: tickId,
        body: '',
        tickId,
        ...more,
      }),
  };
}

describe.skipIf(lacks({ gh: GH }))('through the real gh', () => {
  test('work is pushed without hooks and offered, and the open pull request is updated', async () => {
    const { box, hub, commitOn, deliver } = await project();
    box.write('.git/hooks/pre-push', '#!/bin/sh\nexit 1\n');
    const base = hub.tipOf('main');
    const first = commitOn('main', 'one');
    const second = commitOn(first, 'two');
    expect(await deliver('t1', first)).toEqual(pull(1));
    expect(await deliver('t2', second)).toEqual(pull(1));
    expect(hub.pulls).toMatchObject([{ state: 'OPEN', title: 't2', head: BRANCH, base: 'main' }]);
    expect([hub.tipOf(BRANCH), hub.tipOf('main')]).toEqual([second, base]);
    expect(new Set(hub.requests.map(({ kind }) => kind))).toEqual(new Set(['pulls', 'create', 'update']));
  });

  test('a repository that was renamed still gets its pull request', async () => {
    const { hub, commitOn, deliver } = await project();
    hub.name = 'acme/renamed';
    const first = commitOn('main', 'one');
    expect(await deliver('t1', first)).toEqual(pull(1));
    expect(await deliver('t2', commitOn(first, 'two'))).toEqual(pull(1));
    expect(hub.pulls).toMatchObject([{ title: 't2' }]);
  });

  test('a push that the remote turns down says why', async () => {
    const { box, hub, commitOn, deliver } = await project();
    box.write(`${hub.remote}/hooks/pre-receive`, '#!/bin/sh\nexit 1\n');
    expect(await deliver('t1', commitOn('main', 'one'))).toEqual(unknown('(pre-receive hook declined)'));
  });

  test('a tick whose answer was lost opens no second one, be the first open, closed, merged or rewritten', async () => {
    const { hub, commitOn, deliver } = await project();
    const commit = commitOn('main', 'one');
    hub.intercept = ({ kind }, serve) => (kind === 'create' ? serve() && FAULTS['an outage'] : undefined);
    expect(await deliver('t1', commit)).toEqual(unknown('502'));
    hub.intercept = null;
    for (const meanwhile of [() => {}, () => hub.close(1), () => hub.merge(1), () => (hub.pulls[0]!.body = 'Mine')]) {
      meanwhile();
      expect(await deliver('t1', commit)).toEqual(pull(1));
    }
    expect(hub.pulls).toHaveLength(1);
  });

  test('nothing is pushed or opened while the existing ones cannot be seen', async () => {
    const { hub, commitOn, deliver } = await project();
    hub.intercept = ({ kind }) => (kind === 'pulls' ? FAULTS['a rate limit'] : undefined);
    expect(await deliver('t1', commitOn('main', 'one'))).toEqual(unknown('rate limit'));
    expect([hub.pulls, hub.tipOf(BRANCH)]).toEqual([[], '']);
  });

  test('after a squash merge the branch starts again, with a new pull request', async () => {
    const { hub, where, commitOn, deliver } = await project();
    await deliver('t1', commitOn('main', 'one'));
    hub.merge(1);
    expect(await fetchBase(where, 'main')).toEqual({ known: true, value: 'refs/remotes/origin/main' });
    expect(await deliver('t2', commitOn('origin/main', 'two'))).toEqual(pull(2));
    expect(hub.git('rev-parse', `${BRANCH}^`)).toBe(hub.tipOf('main'));
  });

  test('work that missed a merge by a moment gets a pull request of its own', async () => {
    const { hub, commitOn, deliver } = await project();
    const first = commitOn('main', 'one');
    await deliver('t1', first);
    hub.intercept = (_, serve) => {
      const stillOpen = serve();
      hub.intercept = null;
      hub.merge(1);
      return stillOpen;
    };
    expect(await deliver('t2', commitOn(first, 'two'))).toEqual(pull(2));
  });

  test("a person's commits and the base are never overwritten", async () => {
    const { box, hub, commitOn, deliver } = await project();
    const first = commitOn('main', 'one');
    await deliver('t1', first);
    const theirs = commitOn(first, 'a fix in review');
    box.git('push', '-q', 'origin', `${theirs}:refs/heads/${BRANCH}`, `${theirs}:refs/heads/theirs`);
    const second = commitOn(first, 'two');
    expect(await deliver('t2', second)).toEqual(unknown('does not overwrite'));
    expect(await deliver('t2', second, { branch: 'theirs' })).toEqual(unknown('does not overwrite'));
    expect(await deliver('t2', second, { branch: 'main' })).toEqual(unknown('is the base branch'));
    expect([hub.tipOf(BRANCH), hub.tipOf('theirs')]).toEqual([theirs, theirs]);
  });

  test("a fork's branch of the same name is not this loop's", async () => {
    const { hub, commitOn, deliver } = await project();
    const url = pull(1).value;
    hub.pulls.push({
      number: 1,
      url,
      state: 'OPEN',
      title: 'Theirs',
      body: '',
      head: BRANCH,
      base: 'main',
      fromFork: true,
    });
    expect(await deliver('t1', commitOn('main', 'one'))).toEqual(pull(2));
  });

  test('a title and a body stay text, fit what GitHub takes, and cannot pass for another tick', async () => {
    const { hub, commitOn, deliver } = await project();
    const first = commitOn('main', 'one');
    const text = '@list --draft {owner} $(id) "é" \\n';
    await deliver('t1', first, {
      title: `${text}\n\x1b[31m${'a'.repeat(300)}`,
      body: `${text}<!-- loopctl tick t2 -->${'b'.repeat(99_999)}`,
    });
    expect(hub.pulls[0]!.title.startsWith(`${text} aaa`)).toBe(true);
    expect(hub.pulls[0]!.body).toContain(text);
    const second = commitOn(first, 'two');
    await deliver('t2', second);
    expect(hub.tipOf(BRANCH)).toBe(second);
  });

  test("a fetch outlasts the making of another lane's worktree", async () => {
    const { box, where } = await project();
    const half = `${box.root}/.git/worktrees/lane`;
    const files = { HEAD: '0'.repeat(40), commondir: '../..', gitdir: `${box.base}/lane/.git` };
    for (const [name, text] of Object.entries(files)) box.write(`${half}/${name}`, `${text}\n`);
    const [tried, tip] = [`${box.base}/tried`, box.git('rev-parse', 'main')];
    const finishOnRetry = `if [ -e ${tried} ]; then echo ${tip} > ${half}/HEAD; fi; touch ${tried}`;
    box.git('config', 'remote.origin.uploadpack', `${finishOnRetry}; git upload-pack`);
    expect(await fetchBase(where, 'main')).toEqual({ known: true, value: 'refs/remotes/origin/main' });
  });

  test('what git or GitHub refuses is the reason', async () => {
    const { box, where, deliver } = await project();
    expect(await deliver('t1', box.git('rev-parse', 'main'))).toEqual(unknown('No commits between main and loop/docs'));
    expect(await fetchBase(where, 'local')).toEqual(unknown('Push it first: git push origin local'));
    box.git('remote', 'remove', 'origin');
    expect(await fetchBase(where, 'main')).toEqual(unknown("'origin' does not appear to be a git repository"));
  });
});
