// In place, the scripts of checks and gates are watched by their content where git would not see them change.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Problem } from '../core/base/problem.js';
import { grouped } from '../core/base/text.js';
import type { Finding } from '../core/tick/drift.js';
import { matchesPattern } from '../core/tick/paths.js';
import { checksum } from '../disk/hash.js';
import { entriesOf, statIfPresent } from '../disk/read.js';

const MOST_FILES = 200_000;
const PASSED_OVER = ['.loops', 'node_modules', '.git', '.venv', '__pycache__'];

/** Relative to `root`, less dependencies and caches. */
export function filesUnder(root: string): string[] {
  const files: string[] = [];
  const folders = [''];
  for (const folder of folders) {
    for (const entry of entriesOf(join(root, folder))) {
      if (PASSED_OVER.includes(entry.name)) continue;
      if (entry.isDirectory()) folders.push(`${folder}${entry.name}/`);
      else files.push(folder + entry.name);
    }
    if (files.length > MOST_FILES)
      throw new Problem('blind', `${root} has over ${grouped(MOST_FILES)} files, too many to watch without git`);
  }
  return files;
}

export const isPattern = (script: string): boolean => script.includes('*');

/** `seen` are the files that were there earlier, so that one which goes is noticed too. */
export function scriptFindings(root: string, scripts: readonly string[], seen: readonly string[] = []): Finding[] {
  const patterns = scripts.filter(isPattern);
  const files = patterns.length > 0 ? [...filesUnder(root), ...seen] : [];
  const matching = files.filter((path) => patterns.some((pattern) => matchesPattern(pattern, path)));
  return [...new Set([...scripts.filter((script) => !isPattern(script)), ...matching])].map((path) => {
    const file = join(root, path);
    const stamp = statIfPresent(file)?.isFile() ? checksum(readFileSync(file, 'latin1')) : 'absent';
    return { is: 'files', key: path, stamp, paths: [path], how: '' };
  });
}
