import { readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { incidentHeadline } from '../../src/core/alerts/alert.js';
import { parseSince } from '../../src/core/report/since.js';
import { insist } from '../../src/core/base/problem.js';
import { known } from '../../src/core/base/reading.js';
import { HOUR } from '../../src/core/base/time.js';
import { incident } from '../../src/core/loop/open-incidents.js';
import { record } from '../../src/loop/update.js';
import { listIncidents } from '../support/incidents.js';
import { alertedProject, movableClock } from './support.js';

/** Three hours ago docs fell back, two hours ago api was blind, and just now docs halted. */
async function night() {
  const skip = movableClock();
  skip(-3 * HOUR);
  const docs = await alertedProject();
  const api = await docs.addLoop('api');
  await record(docs.loop, { ...incident('fallback', 'primary', 'HTTP 400'), tookOver: 'standby' });
  skip(HOUR);
  await record(api.loop, incident('blind', 'queue', '\x1b[2Jgh\nfailed'));
  skip(2 * HOUR);
  await docs.halt();
  return { ...docs, api };
}

test('incidents are filtered by loop, kind and time, oldest first', async () => {
  const { project } = await night();
  const kinds = async (filter: object) => insist(await listIncidents(project, filter)).map(({ kind }) => kind);
  expect(await kinds({})).toEqual(['fallback', 'blind', 'halted']);
  expect(await kinds({ loop: 'docs' })).toEqual(['fallback', 'halted']);
  expect(await kinds({ kind: 'blind' })).toEqual(['blind']);
  expect(await kinds({ since: Date.now() - 2.5 * HOUR, until: Date.now() - HOUR })).toEqual(['blind']);
  expect(await kinds({ most: 2 })).toEqual(['blind', 'halted']);
});

test('the command counts them, and says who failed and who took over', async () => {
  const { box } = await night();
  expect(await box.json('incidents', '--loop', 'docs', '--since', '4h', '--until', '1h')).toMatchObject({
    incidents: [{ loop: 'docs', kind: 'fallback', subject: 'primary', detail: 'HTTP 400', took_over: 'standby' }],
    count: 1,
    counts: { fallback: 1 },
    code: 0,
  });
  const text = await box.must('incidents');
  expect(text).toMatch(/docs +fallback +primary → standby +HTTP 400\n.* api +blind +queue +gh failed\n/);
  expect(text).toContain('3 incidents: 1 fallback, 1 blind, 1 halted');
  expect(await box.json('incidents', '--since', 'yesterday')).toMatchObject({ code: 2 });
});

test('a log that cannot be read is unavailable, exit 3, and never an empty list', async () => {
  const { box, project, api } = await night();
  writeFileSync(api.loop.journal, readFileSync(api.loop.journal, 'utf8').replace('running', 'runnin_'));
  expect(await listIncidents(project, {})).toMatchObject({ known: false });
  expect(await box.json('incidents', 'api')).toMatchObject({
    incidents: null,
    count: null,
    code: 3,
    reason: expect.stringContaining('unavailable'),
  });
  const { code, stdout } = await box.run('incidents');
  expect(code).toBe(3);
  expect(stdout).toMatch(/docs +halted.*incidents of api are unavailable/s);
});

test("the end of a failing setup claims no success, since a lane's also ends when its tasks run out", () => {
  expect(incidentHeadline('failing', 'setup', 'end')).toBe('is no longer failing on setup');
});

test('a time is a duration ago, the last such time of day, or a date', () => {
  const now = new Date(2026, 2, 10, 7, 30).getTime();
  expect(parseSince('90m', now)).toEqual(known(now - 1.5 * HOUR));
  expect(parseSince('7:00', now)).toEqual(known(new Date(2026, 2, 10, 7).getTime()));
  expect(parseSince('22:00', now)).toEqual(known(new Date(2026, 2, 9, 22).getTime()));
  expect(parseSince('10 PM', now)).toEqual(parseSince('22:00:00', now));
  expect(parseSince('10pm', now)).toEqual(parseSince('22:00', now));
  expect(parseSince('2026-03-01', now)).toEqual(known(new Date(2026, 2, 1).getTime()));
  expect(parseSince('2026-03-01 22:00:05+01:00', now)).toEqual(known(Date.UTC(2026, 2, 1, 21, 0, 5)));
  for (const bad of ['12', '', '2026-02-30', '2026-13-01', '25:00', '-1h'])
    expect(parseSince(bad, now).known).toBe(false);
});
