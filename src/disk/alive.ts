import { readFileSync } from 'node:fs';
import { attempt } from '../core/base/reading.js';
import { errorCode } from './read.js';

/** False only if there is certainly no process with this id. */
export function mayBeAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) !== 'ESRCH';
  }
}

/** True only where that is certain, and so only on Linux. */
export function isSuspended(pid: number): boolean {
  const stat = process.platform === 'linux' ? attempt(() => readFileSync(`/proc/${pid}/stat`, 'latin1')) : null;
  return stat?.known === true && stat.value.slice(stat.value.lastIndexOf(')')).startsWith(') T');
}
