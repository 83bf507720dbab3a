import { execFileSync, type ChildProcess } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { until } from './sandbox.js';

/** A process goes on for a moment after the signal is sent, so this waits until it has stopped. */
export async function suspend(child: ChildProcess) {
  child.kill('SIGSTOP');
  const stateNow = () => execFileSync('ps', ['-o', 'stat=', '-p', String(child.pid)], { encoding: 'utf8' });
  await until('it is suspended', () => stateNow().trim().startsWith('T'));
}

/** A zombie that nobody has reaped yet is dead. */
export function isAlive(pid: number) {
  try {
    process.kill(pid, 0);
    return process.platform !== 'linux' || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'latin1'));
  } catch {
    return false;
  }
}
