import { lstatSync, unlinkSync } from 'node:fs';
import { unlessMissing } from './read.js';

/** Removes a file if it is there. `rmSync` takes several times as long, and every tick does this five times. */
export function removeFile(path: string): void {
  if (lstatSync(path, { throwIfNoEntry: false }) !== undefined) unlessMissing(() => unlinkSync(path));
}
