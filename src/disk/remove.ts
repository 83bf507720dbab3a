import { lstatSync, unlinkSync } from 'node:fs';
import { unlessMissing } from './read.js';

/** Says whether the file was there. `rmSync` takes several times as long, and every tick does this five times. */
export function removeFile(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false }) !== undefined && unlessMissing(() => unlinkSync(path)) !== null;
}
