import { expect, test } from 'vitest';
import { sandbox, until } from '../support/sandbox.js';
import { receiver } from './support.js';

async function watched(config: object) {
  const hook = await receiver();
  const box = sandbox({ git: false, files: { '.env.fleet': `HOOK=${hook.url}/secret-path\n` } });
  await box.loop('docs', { command: 'true', ...config });
  await box.fleet({ alerts: [{ webhook: '${HOOK}' }], env_file: '.env.fleet', heartbeat: `${hook.url}/ping` });
  const heard = () =>
    hook.requests.filter(({ raw, status }) => raw && status === 200).map(({ raw }) => JSON.parse(raw));
  return { hook, box, heard };
}

test('the receiver is down and loopctl is killed: the halt stands, and the next refused tick delivers the alert', async () => {
  const { hook, box, heard } = await watched({ limits: { iterations: 1 } });
  hook.answer = () => {};
  const ticking = box.start('tick', 'docs');
  await until('the alert is on its way', () => hook.requests.some(({ method }) => method === 'POST'));
  ticking.child.kill('SIGKILL');
  await ticking.ended;
  const status = await box.must('status', 'docs');
  expect(status).toMatch(/halted.*webhook/s);
  expect(status).not.toContain('secret-path');

  hook.answerWith(200);
  expect((await box.run('tick', 'docs')).code).toBe(1);
  expect(heard()).toMatchObject([{ event: 'start', kind: 'halted', subject: 'iterations' }]);
  expect(await box.must('status', 'docs')).not.toContain('webhook');
  await box.must('approve', 'docs');
  await until('the end is heard', () => heard().length > 1);
  expect(heard().map(({ event }) => event)).toEqual(['start', 'end']);
});

test('run says so if its last alert did not arrive', async () => {
  const { hook, box } = await watched({ limits: { iterations: 1 } });
  hook.answerWith(500);
  expect((await box.run('run', 'docs')).stdout).toMatch(/1 alert undelivered to webhook.*\nRetry: +loopctl alert test/);
});

test("a lone tick gets an agent's words out as they are, and pings the heartbeat", async () => {
  const words = '<!channel> @everyone $(touch pwned); `id`';
  const { hook, box, heard } = await watched({ command: ['echo', `LOOPCTL_BLOCKED: ${words}`] });
  await box.run('tick', 'docs');
  expect(heard()).toMatchObject([{ kind: 'halted', subject: 'blocked', detail: expect.stringContaining(words) }]);
  expect(hook.requests.map(({ url }) => url)).toContain('/ping');
});

test('a blind gate alerts once at the start and once at the end, and a lone fallback not at all', async () => {
  const { box, heard } = await watched({
    gates: [{ name: 'queue', count: 'cat count', below: 5 }],
    checks: [
      {
        name: 'review',
        chain: [
          { name: 'primary', run: 'exit 127' },
          { name: 'standby', run: 'true' },
        ],
      },
    ],
  });
  for (const command of ['gate', 'tick']) expect((await box.run(command, 'docs')).code).toBe(3);
  box.write('count', '1');
  await box.must('tick', 'docs');
  expect(heard().map(({ event, kind, subject }) => `${event} ${kind} ${subject}`)).toEqual([
    'start blind queue',
    'end blind queue',
  ]);
  expect(await box.json('incidents')).toMatchObject({ counts: { blind: 2, fallback: 1 } });
});

test('alert test tries each receiver, and names the one that fails without its address; once mended, it gets what it missed', async () => {
  const hook = await receiver();
  const box = sandbox({ git: false });
  await box.loop('docs', { command: 'true', limits: { iterations: 1 } });
  expect(await box.json('alert', 'test')).toMatchObject({ code: 2 });
  await box.fleet({ alerts: [{ run: 'cat > heard.json' }, { slack: `${hook.url}/secret-path` }] });
  hook.answerWith(403, {}, 'invalid_token');
  expect(await box.json('alert', 'test')).toEqual({
    code: 1,
    verdict: 'fail',
    receivers: [
      { name: 'run', verdict: 'pass', reason: 'delivered' },
      { name: 'slack', verdict: 'fail', reason: 'it answered HTTP 403 (invalid_token)' },
    ],
  });
  expect(JSON.parse(box.read('heard.json'))).toMatchObject({ event: 'test', project: box.root });

  await box.run('tick', 'docs');
  hook.answerWith(200);
  await box.must('alert', 'test');
  expect(hook.bodies().at(-1).text).toContain('docs is halted on iterations');
});

test('taking out a blind gate ends its trouble', async () => {
  const { box, heard } = await watched({ gates: [{ name: 'queue', run: 'exit 127' }] });
  await box.run('gate', 'docs');
  await box.loop('docs', { command: 'true' });
  await until('the end is heard', () => heard().length > 1);
  expect(heard().map(({ event }) => event)).toEqual(['start', 'end']);
});
