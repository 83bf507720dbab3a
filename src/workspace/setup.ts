import { cpSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { Problem } from '../core/base/problem.js';
import { HOUR } from '../core/base/time.js';
import { fail, pass, unknown, type Verdict } from '../core/base/verdict.js';
import { showCommand } from '../core/loop/config.js';
import { tidyPath } from '../core/tick/paths.js';
import { entriesOf, statIfPresent } from '../disk/read.js';
import { git, splitNul, together } from '../git/git.js';
import { untrackedEntries } from '../git/snapshot.js';
import { workspaceFolder } from '../loop/loop.js';
import { describeFailure } from '../process/capture.js';
import { hasOwnExitCode, succeeded } from '../process/ending.js';
import { Excerpt } from '../process/excerpt.js';
import { runTree } from '../process/run.js';
import { gitDirAt } from '../project/project.js';
import { ignoreSetupFiles } from './excludes.js';
import { personsCheckout, trackedFor } from './location.js';
import { setupStamp } from './lockfiles.js';
import { isOwnFile, makeOwnFile } from './own-file.js';
import type { LaneHolder } from './workspace.js';

/** Files, and with a slash each folder that is taken whole: a repository, or dependencies. */
function untrackedUnder(top: string, path: string, inGit: ReadonlySet<string>): string[] {
  const place = join(top, path);
  if (inGit.has(path)) return [];
  if (!statSync(place).isDirectory()) return [path];
  const isWhole = basename(path) === 'node_modules' || gitDirAt(place) !== null;
  if (isWhole && ![...inGit].some((file) => file.startsWith(`${path}/`))) return [`${path}/`];
  const entries = entriesOf(place);
  return entries.length === 0
    ? [`${path}/`]
    : entries.flatMap(({ name }) => untrackedUnder(top, `${path}/${name}`, inGit));
}

/** `tree` is what the worktree holds. A file that git tracks, there or in the person's checkout, is never copied. */
export async function copyFiles(holder: LaneHolder, tree: string): Promise<void> {
  const { loop, approval } = holder;
  const { copy } = approval.config;
  if (copy.length === 0) return;
  const { root, repository } = loop.project;
  const [tracked, source] = [trackedFor(loop, approval), personsCheckout(loop.project)];
  const paths = copy.map((path) => tidyPath((repository?.prefix ?? '') + path));
  const lists = await together([
    git(source, ['ls-files', '-z', '--', ...paths]),
    git(source, ['ls-tree', '-r', '-z', '--name-only', tree, '--', ...paths]),
  ]);
  const inGit = new Set(lists.flatMap(splitNul));
  const missing = copy.map((path) => join(root, path)).find((path) => statIfPresent(path) === null);
  if (missing)
    throw new Problem('blind', `\`copy\` names ${missing}, which is not there: create it, or take it out of loop.yaml`);

  const entries = paths.flatMap((path) => untrackedUnder(source.top, path, inGit));
  // First, so that a crash leaves no copy that passes for the agent's work.
  ignoreSetupFiles(tracked, entries);
  const filter = (_: string, to: string): boolean => {
    makeOwnFile(holder, to);
    return true;
  };
  for (const path of entries)
    cpSync(join(source.top, path), join(tracked.checkout.top, path), { recursive: true, dereference: true, filter });
}

/**
 * Runs `setup` if it, or a lockfile, has changed since it last succeeded. `tree` is what the worktree holds: the
 * files that `setup` adds to that are its own, and are neither drift nor committed.
 */
export async function setUpIfDue(holder: LaneHolder, tree: string | null): Promise<Verdict> {
  const { loop, approval } = holder;
  const { config } = approval;
  const workspace = workspaceFolder(loop, holder.state);
  const command = config.setup;
  if (command === null) return pass('set up');
  const prefix = loop.project.repository?.prefix ?? '';
  const stamp = (): string =>
    setupStamp(workspace, prefix, command, config.sandbox !== undefined, (path) => isOwnFile(holder, path));
  if (stamp() === holder.lane.setupStamp) return pass('set up');
  // A run that is cut short leaves what suits no lockfile, and files that would pass for the agent's. So until those
  // are listed, the journal has the worktree as one that must be reset.
  const worktree = tree === null ? null : holder.lane.worktree;
  const moving = worktree?.moving?.files ? worktree.moving : { files: { saved: null } };
  if (worktree) holder.note({ is: 'worktree', worktree: { ...worktree, moving } });
  await holder.save({ is: 'set_up', stamp: null });
  holder.say(`setup: ${showCommand(command)}`);

  const output = new Excerpt(0, 4096);
  const timeoutMs = Math.max(HOUR / 2, config.limits.tickTimeoutMs ?? HOUR);
  const ending = await runTree(holder.inWorkspace(), {
    command,
    timeoutMs,
    onOutput: (_, chunk) => output.add(chunk),
  });
  if (tree !== null) {
    const tracked = trackedFor(loop, approval);
    ignoreSetupFiles(tracked, await untrackedEntries(tracked, tree));
  }
  if (worktree) holder.note({ is: 'worktree', worktree });
  if (succeeded(ending)) {
    holder.note({ is: 'set_up', stamp: stamp() });
    return pass('set up');
  }
  const why = `setup failed: ${describeFailure(command, ending, holder.environment.redact(output.text()))}`;
  return hasOwnExitCode(ending) ? fail(why) : unknown(why);
}
