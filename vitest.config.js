import { defineConfig } from 'vitest/config';

// Tests wait on conditions, so these only bound a test that is already failing.
const patience = { testTimeout: 120_000, hookTimeout: 240_000 };
// Each worker loads the source once, not once for each file. So a test must undo whatever it mocks.
const common = { ...patience, isolate: false, setupFiles: ['test/support/setup.ts'] };
const [all, agents, upgrade] = ['test', 'test/real-agents', 'test/upgrade'].map((folder) => `${folder}/**/*.test.ts`);
/** Long stories with a browser, a daemon or another outside program. The main suite has shorter ones with each. */
const scenarios = [
  ...['night/night', 'docs/examples', 'examples/demo', 'agents/real-claude', 'github/follow-ups'],
  ...['web/page', 'web/review', 'daemon/isolation', 'daemon/life', 'sandbox/life', 'schedulers/real'],
  ...['fleet/postgres/fleet', 'fleet/postgres/hosts', 'fleet/postgres/clones', 'fleet/postgres/thousand'],
].map((name) => `test/${name}.test.ts`);

export default defineConfig({
  cacheDir: '.cache/vite',
  test: {
    maxWorkers: 3,
    projects: [
      { test: { name: 'main', include: [all], exclude: [agents, upgrade, ...scenarios], ...common } },
      { test: { name: 'scenarios', include: scenarios, ...common } },
      { test: { name: 'long', include: [all], exclude: [agents], env: { LOOPCTL_TEST_LONG: '1' }, ...common } },
      { test: { name: 'agents', include: [agents], ...common } },
    ],
  },
});
