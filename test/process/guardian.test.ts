import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { createGuardian } from '../../src/process/guardian.js';
import { newMarker } from '../../src/process/marker.js';
import { isAlive } from '../support/processes.js';
import { findProgram, lacks } from '../support/programs.js';
import { sandbox, until } from '../support/sandbox.js';
import { runs } from '../support/ticks.js';

describe.skipIf(lacks({ Linux: process.platform === 'linux' }))('the guardian', () => {
  test('kills the trees that are past their deadline, and none that it was told to forget', async () => {
    const guardian = createGuardian(sandbox({ git: false }).host);
    const guarded = (lifetimeMs: number | null) => {
      const watch = guardian.guard(newMarker(), lifetimeMs);
      const child = spawn('sleep', ['600'], { detached: true, stdio: 'ignore' });
      onTestFinished(() => void child.kill('SIGKILL'));
      watch.ledBy(child.pid as number);
      return { watch, pid: child.pid as number };
    };
    // The first round is heard by the bash that waits, and the second by the Node that it then becomes.
    for (let round = 0; round < 2; round++) {
      const [forgotten, overdue, patient] = [guarded(2000), guarded(2000), guarded(null)];
      forgotten.watch.end();
      await until('the overdue one is gone', () => !isAlive(overdue.pid));
      expect([isAlive(forgotten.pid), isAlive(patient.pid)]).toEqual([true, true]);
      for (const { watch } of [overdue, patient]) watch.end();
    }
  });

  test('leaves no process in a program that goes on, such as the dashboard, and comes back for the next tree', async () => {
    const box = sandbox({ git: false });
    box.write(join(box.bin, 'bash'), `#!/bin/sh\necho $$ >> "${box.base}/pids"; exec ${findProgram('bash')} "$@"\n`);
    const guardian = createGuardian(box.host);
    for (let round = 0; round < 2; round++) {
      const watch = guardian.guard(newMarker(), null);
      const pid = Number(await until('it has started', () => runs(box, 'pids')[round]));
      expect(isAlive(pid)).toBe(true);
      watch.end();
      await until('it has ended', () => !isAlive(pid));
    }
  });
});
