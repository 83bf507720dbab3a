// Ignore rules from outside the tree are copied when a person approves the loop, and only the copy counts: an agent
// that adds to .git/info/exclude hides nothing.
import { renameSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { exactRule } from '../core/tick/ignore-rules.js';
import { makeFolder } from '../disk/make-folder.js';
import { readIfPresent } from '../disk/read.js';
import { replaceUnderLock } from '../disk/replace.js';
import { git } from '../git/git.js';
import { madeFiles, type Tracked, untrackedEntries } from '../git/snapshot.js';
import { commonDirOf } from '../project/project.js';

const DIVIDER = '# made by setup or copy\n';

function parts({ excludesFile }: Tracked): [outside: string, made: string] {
  const [outside = '', made = ''] = (readIfPresent(excludesFile) ?? '').split(DIVIDER);
  return [outside, made];
}

function write(tracked: Tracked, outside: string, made: string): void {
  const text = `${outside}${DIVIDER}${made}`;
  if (readIfPresent(tracked.excludesFile) === text) return;
  makeFolder(dirname(tracked.excludesFile));
  replaceUnderLock(tracked.excludesFile, text);
}

export async function copyIgnoreRules(tracked: Tracked): Promise<void> {
  const { checkout } = tracked;
  const { XDG_CONFIG_HOME, HOME } = checkout.env;
  const configHome = XDG_CONFIG_HOME || (HOME && join(HOME, '.config'));
  const configured = await git(checkout, ['config', '--path', '--get', 'core.excludesFile'], { answers: [1] });
  const commonDir = commonDirOf(checkout.gitDir);
  const files = [configured || (configHome && join(configHome, 'git', 'ignore')), join(commonDir, 'info', 'exclude')];
  const texts = files.map((file) => (file ? readIfPresent(resolve(checkout.top, file)) : null));
  write(tracked, texts.map((text) => `${text?.replaceAll(DIVIDER, '') ?? ''}\n`).join(''), parts(tracked)[1]);
}

/** All that is in one of these is a dependency, whoever put it there. */
const DEPENDENCIES = /^(?:.*?\/)??node_modules\//s;

/**
 * What `setup` or `copy` put in the workspace is not the agent's work, but a file beside it is. Paths are from the top
 * of the checkout.
 */
export function ignoreSetupFiles(tracked: Tracked, paths: readonly string[]): void {
  const [outside, made] = parts(tracked);
  const folders = paths.flatMap((path) => DEPENDENCIES.exec(path)?.[0] ?? []);
  const rules = new Set([...made.split('\n').filter(Boolean), ...[...new Set(folders)].map(exactRule)]);
  write(tracked, outside, [...rules].map((rule) => `${rule}\n`).join(''));
  const files = madeFiles(tracked);
  const fresh = paths.filter((path) => !files.has(path) && !DEPENDENCIES.test(path));
  if (fresh.length > 0) replaceUnderLock(tracked.madeFile, JSON.stringify([...files, ...fresh]));
}

/** An earlier version kept whole folders out by rules. They give way to the files that they hide beside the clean `tree`. */
export async function narrowMadeRules(tracked: Tracked, tree: string): Promise<void> {
  const [outside, made] = parts(tracked);
  if (made.split('\n').every((rule) => rule === '' || rule.endsWith('/node_modules/'))) return;
  const without = { ...tracked, excludesFile: `${tracked.excludesFile}.outside` };
  write(without, outside, '');
  const paths = await untrackedEntries(without, tree);
  ignoreSetupFiles(without, paths);
  renameSync(without.excludesFile, tracked.excludesFile);
}
