import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { pingHeartbeat } from '../../src/alerts/heartbeat.js';
import { request } from '../../src/alerts/http.js';
import { bookTurn } from '../../src/alerts/rate-limit.js';
import { desktopCall } from '../../src/alerts/receivers/desktop.js';
import { inspectReceivers, testReceivers } from '../../src/alerts/try.js';
import { testAlert } from '../../src/core/alerts/alert.js';
import { DEFAULT_FLEET } from '../../src/core/loop/config.js';
import { insist } from '../../src/core/base/problem.js';
import { HOUR, MINUTE, SECOND } from '../../src/core/base/time.js';
import { alertedProject, movableClock, receiver } from './support.js';

const WORDS = '<!channel> @everyone & ```\nAccept: $(touch pwned) `touch pwned` "; \\n \x1b[31m[x](y)';

async function sentTo(is: 'webhook' | 'slack' | 'discord' | 'ntfy', path: string, detail: string) {
  const hook = await receiver();
  const { halt, deliver } = await alertedProject({ alerts: [{ is, url: `${hook.url}${path}` }] });
  await halt('blocked', detail);
  await deliver();
  return { ...hook.requests[0]!, body: hook.bodies()[0] };
}

describe("an agent's words arrive as text", () => {
  test('at Slack', async () => {
    const { body } = await sentTo('slack', '/T/B/x', WORDS);
    expect(body.text).toContain('&lt;!channel&gt; @everyone &amp;');
    expect(body.text).not.toMatch(/[<>]|^Accept: \$/m);
    expect(body.mrkdwn).toBe(false);
  });

  test('at Discord', async () => {
    const { body, url } = await sentTo('discord', '/api/webhooks/1/x?thread_id=7', WORDS);
    expect(url).toBe('/api/webhooks/1/x?thread_id=7&wait=true');
    expect(body.allowed_mentions).toEqual({ parse: [] });
    expect(body.content.split('```')).toEqual(['', expect.stringContaining('<!channel> @everyone'), '']);
  });

  test('at ntfy, in JSON at the root, and in no header', async () => {
    const { body, url, headers } = await sentTo('ntfy', '/base/my-topic?auth=abc', WORDS);
    expect(url).toBe('/base/?auth=abc');
    expect(body).toMatchObject({ topic: 'my-topic', message: expect.stringContaining('$(touch pwned)') });
    expect(JSON.stringify(headers)).not.toContain('everyone');
  });

  test('at a command, as JSON on stdin in the project folder, and at the desktop as arguments', async () => {
    const { box, halt, deliver } = await alertedProject({
      alerts: [{ is: 'run', command: 'cat > heard.json' }, { is: 'desktop' }],
    });
    for (const program of ['notify-send', 'osascript']) {
      box.write(`${box.bin}/${program}`, '#!/bin/sh\nprintf "%s\\0" "$@" > "$OUTSIDE/arguments"\n');
    }
    await halt('blocked', WORDS);
    await deliver();
    expect(JSON.parse(box.read('heard.json'))).toMatchObject({ loop: 'docs', kind: 'halted', detail: WORDS });
    const [title, body] = box.read(`${box.base}/arguments`).split('\0').slice(-3);
    expect(title).toBe('project/docs is halted on blocked');
    expect(body).toContain('$(touch pwned) `touch pwned`');
    expect(readdirSync(box.root)).not.toContain('pwned');
  });

  test('in no script, on any desktop', () => {
    const alert = { ...testAlert('/p', '-e', 0), detail: WORDS };
    const mac = desktopCall(alert, 'darwin', {}).command;
    expect(mac.slice(0, -1).join()).not.toContain('pwned');
    expect(mac.indexOf('loopctl')).toBeLessThan(mac.indexOf(alert.title));
    const windows = desktopCall(alert, 'win32', {});
    expect(windows.command.join()).not.toContain('pwned');
    expect(windows.env.LOOPCTL_ALERT_BODY).toContain('pwned');
    const linux = desktopCall(alert, 'linux', {}).command;
    expect(linux.slice(-3)).toEqual(['--', alert.title, expect.stringMatching(/&lt;!channel&gt;.*\\\\n/s)]);
  });
});

test("a long detail is cut to each receiver's limit, and the command still arrives", async () => {
  const long = '😀<é>\n'.repeat(20_000);
  const [slack, discord, ntfy] = await Promise.all(
    (['slack', 'discord', 'ntfy'] as const).map((is) => sentTo(is, '/x', long)),
  );
  expect(slack!.body.text.length).toBeLessThanOrEqual(4000);
  expect(discord!.body.content.length).toBeLessThanOrEqual(2000);
  expect(Buffer.byteLength(ntfy!.raw)).toBeLessThanOrEqual(4096);
  for (const sent of [slack!, discord!, ntfy!]) {
    expect(sent.raw).toContain('loopctl approve docs');
    expect(sent.raw).toContain('😀');
    expect(sent.raw).not.toMatch(/\\ud[89a-f]/);
  }
});

describe('Retry-After', () => {
  test('is kept to by every loop of the project, even for new trouble', async () => {
    const skip = movableClock();
    const hook = await receiver();
    const docs = await alertedProject({ alerts: [{ is: 'webhook', url: hook.url }] });
    const other = await docs.addLoop('other');
    hook.answerWith(429, { 'retry-after': '120' });
    await docs.halt();
    const before = Date.now();
    expect((await docs.deliver()).nextAt).toBeGreaterThanOrEqual(before + 2 * MINUTE);
    hook.answerWith(200);
    await Promise.all([docs.approve(), other.halt()]);
    skip(MINUTE);
    await Promise.all([docs.deliver(), other.deliver()]);
    expect(hook.requests).toHaveLength(1);
    expect(insist(other.undelivered())).toMatchObject([{ waiting: 1 }]);
    skip(2 * MINUTE);
    await Promise.all([docs.deliver(), other.deliver()]);
    expect(hook.heard()).toHaveLength(3);
  });

  test("of a fraction of a second, as Discord's is, is waited out on the spot", async () => {
    const hook = await receiver();
    const { halt, deliver } = await alertedProject({ alerts: [{ is: 'discord', url: hook.url }] });
    hook.answer = (response) => response.writeHead(hook.requests.length === 1 ? 429 : 200).end('{"retry_after":0.05}');
    await halt();
    expect(await deliver()).toEqual({ nextAt: null });
    expect(hook.requests.map(({ status }) => status)).toEqual([429, 200]);
  });
});

test('Discord is left alone after a 404, until the address changes', async () => {
  const skip = movableClock();
  const hook = await receiver();
  const { box, halt, approve, deliver, undelivered } = await alertedProject({
    alerts: [{ is: 'discord', url: '${HOOK}' }],
  });
  box.env.HOOK = `${hook.url}/deleted`;
  hook.answerWith(404);
  await halt();
  await deliver();
  skip(HOUR);
  await approve();
  await deliver();
  expect(hook.requests).toHaveLength(1);
  expect(insist(undelivered())[0]!.why).toContain('the webhook is gone');
  box.env.HOOK = `${hook.url}/new`;
  hook.answerWith(200);
  await deliver();
  expect(hook.bodies()).toHaveLength(2);
});

test('turns are handed out at the rate, after the burst', async () => {
  const { project } = await alertedProject();
  const book = () => bookTurn(project, 'a', { burst: 3, spacingMs: MINUTE }, Infinity);
  const first = await book();
  const minutes = [];
  for (let turn = 0; turn < 4; turn++) minutes.push(Math.floor(((await book()) - first) / MINUTE));
  expect(minutes).toEqual([0, 0, 1, 2]);
});

test('an unset variable is undelivered, and the alert goes once the env_file sets it', async () => {
  const hook = await receiver();
  const { box, halt, deliver, undelivered } = await alertedProject({
    alerts: [{ is: 'webhook', url: '${HOOK}' }],
    envFile: '.env.fleet',
  });
  box.write('.env.fleet', 'OTHER=1\n');
  await halt('blocked', `I read ${hook.url}/token somewhere`);
  await deliver();
  expect(insist(undelivered())[0]!.why).toContain('${HOOK} is not set');
  box.write('.env.fleet', `HOOK=${hook.url}/token\n`);
  await deliver();
  expect(hook.bodies()).toMatchObject([{ detail: 'I read [HOOK] somewhere' }]);
});

test('an env_file that is gone does not silence a receiver that can do without it', async () => {
  const hook = await receiver();
  const { halt, deliver } = await alertedProject({ alerts: [{ is: 'webhook', url: hook.url }], envFile: 'gone' });
  await halt();
  await deliver();
  expect(hook.heard()).toEqual(['start halted manual']);
});

test('a test alert does not pass at a command that ran without its env_file', async () => {
  const { project, guardian } = await alertedProject();
  const fleet = { ...DEFAULT_FLEET, alerts: [{ is: 'run', command: 'cat' } as const], envFile: 'gone' };
  expect(await testReceivers(project, fleet, guardian)).toMatchObject([
    { verdict: 'fail', reason: expect.stringMatching(/without its env_file.*gone/) },
  ]);
});

test('a failing command gives away no secret and no address', async () => {
  const command = 'echo "no route to https://pager.example/abc with $PAGER_ID" >&2; exit 7 # inline-secret';
  const { box, loop, halt, deliver, undelivered } = await alertedProject({
    alerts: [{ is: 'run', command }],
    envFile: '.env.fleet',
  });
  box.write('.env.fleet', 'PAGER_ID=hunter2hunter2\n');
  await halt();
  await deliver();
  expect(insist(undelivered())[0]!.why).toBe('the command exited with 7: no route to [address] with [PAGER_ID]');
  expect(readFileSync(loop.journal, 'utf8')).not.toMatch(/hunter2|pager\.example|inline-secret/);
});

test('silence and a redirect are failures, and a password in the address is sent as basic authentication', async () => {
  const hook = await receiver();
  const url = new URL(hook.url.replace('//', '//me:pw@'));
  hook.answerWith(302, { location: '/login' });
  expect(await request(url, {}, MINUTE)).toMatchObject({ is: 'failed', why: expect.stringContaining('redirect') });
  expect(hook.requests[0]!.headers.authorization).toBe(`Basic ${btoa('me:pw')}`);
  hook.answer = () => {};
  expect(await request(url, {}, 50)).toEqual({ is: 'failed', why: 'it did not answer within 50ms' });
});

test('the heartbeat is pinged, and no more often than its service takes', async () => {
  const skip = movableClock();
  const hook = await receiver();
  const { project } = await alertedProject({ heartbeat: `${hook.url}/ping` });
  await Promise.all([pingHeartbeat(project), pingHeartbeat(project)]);
  expect(hook.requests).toMatchObject([{ method: 'GET', url: '/ping' }]);
  skip(15 * SECOND);
  hook.answerWith(500);
  await pingHeartbeat(project);
  expect(hook.requests).toHaveLength(2);
});

test('receivers can be inspected without paging anyone', async () => {
  const hook = await receiver();
  const { box, project, guardian } = await alertedProject();
  box.write('page.sh', '#!/bin/sh\ntouch paged\n');
  box.write('plain.sh', 'touch paged\n');
  const alerts = [
    ...['./page.sh now', './plain.sh', 'no-such-program', '"$PAGER"'].map(
      (command) => ({ is: 'run', command }) as const,
    ),
    { is: 'slack', url: hook.url },
    { is: 'ntfy', url: hook.url },
    { is: 'webhook', url: 'hooks.example/abc' },
  ] as const;
  const seen = await inspectReceivers(project, { ...DEFAULT_FLEET, alerts, heartbeat: '${PING}' }, guardian);
  expect(seen.map(({ name, verdict }) => `${name} ${verdict}`)).toEqual([
    ...['run #1 pass', 'run #2 fail', 'run #3 fail', 'run #4 unknown'],
    ...['slack pass', 'ntfy fail', 'webhook fail', 'heartbeat fail'],
  ]);
  expect(hook.requests).toEqual([]);
  expect(readdirSync(box.root)).not.toContain('paged');
});
