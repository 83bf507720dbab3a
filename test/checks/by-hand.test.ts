// What `loopctl check` spends is booked once, and never stands in for what a tick spent.
import { expect, test } from 'vitest';
import { insist } from '../../src/core/base/problem.js';
import { withFleet } from '../../src/fleet/connection.js';
import { directLoop } from '../support/direct.js';
import { sandbox, until } from '../support/sandbox.js';
import { barrier, reports } from '../support/ticks.js';
import { reviewer, says } from './reviewer.js';

const WORK = `echo work > "work-$LOOPCTL_TICK"; ${reports({ cost_usd: 5 })}; echo LOOPCTL_DONE`;

async function reviewed(config: object, ...first: ((box: ReturnType<typeof sandbox>) => object)[]) {
  const box = sandbox({ files: { 'TODO.md': '- [ ] one\n', 'seen.txt': 'text\n' } });
  const paid = await reviewer(says('APPROVED'));
  const review = { name: 'review', model: 'm', url: paid.url, each: 'seen.txt', prices: { input: 100, output: 0 } };
  const checks = [...first.map((make) => make(box)), review];
  const x = await directLoop(box, { command: WORK, workspace: 'worktree', tasks: 'TODO.md', checks, ...config });
  const inFleet = async () =>
    insist(await withFleet(x.loop.project, ({ store }) => store.read())).fleet.head.spent.cost.reduce(
      (total, [, amount]) => total + amount,
      0,
    );
  return { box, paid, x, inFleet };
}

test('after a tick died in a paid review, that review is still charged', async () => {
  const { box, paid, x, inFleet } = await reviewed({ limits: { cost: 50, cost_per_tick: 8 } });
  paid.reply = () => {};
  const tick = box.start('tick', 'x');
  await until('the reviewer is asked', () => paid.requests.length > 0);
  tick.child.kill('SIGKILL');
  await tick.ended;
  paid.reply = says('APPROVED');
  await box.must('check', 'x');
  expect(await x.ticks(1)).toEqual(['ok']);
  expect(x.state().spent.cost).toMatchObject({ estimated: 8, total: 5 + 8 + 2 * 0.12 });
  expect(await inFleet()).toBeCloseTo(x.state().spent.cost.total);
});

test('what another lane spends meanwhile is not booked with it', async () => {
  const { box, x, inFleet } = await reviewed({ lanes: 2 }, (box) => ({
    run: `[ -n "$LOOPCTL_TICK" ] || { echo other > seen.txt; ${barrier(box).line}; }`,
  }));
  const check = box.start('check', 'x');
  await barrier(box).reached();
  expect(await x.tick()).toMatchObject({ outcome: 'ok', lane: 2 });
  barrier(box).open();
  expect((await check.ended).code).toBe(0);
  expect([x.state().spent.cost.total, await inFleet()]).toEqual([5.24, expect.closeTo(5.24)]);
});
