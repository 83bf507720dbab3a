import ignore from 'ignore';
import type { Approval } from '../loop/state.js';
import { filesThatMayRun } from './executed-files.js';
import { matchesPattern, tidyPath } from './paths.js';

/** Which paths a loop may change. Every path is relative to the project folder, with forward slashes. */
export interface Scope {
  /** Each list must match: the blast radius, then the task's own scope. */
  readonly allow: readonly (readonly string[])[];
  readonly deny: readonly string[];
  /** The notes and the task files: in every scope, and never progress. */
  readonly bookkeeping: readonly string[];
  /** Patterns, for `matchesPattern`, of the files that checks may execute: in no scope. */
  readonly guarded: readonly string[];
  /** The same for gates. */
  readonly gateScripts?: readonly string[];
}

/** Gates run in the project folder, so only a tick in place can change their scripts. */
export function gateScripts({ config, worktree }: Pick<Approval, 'config' | 'worktree'>): string[] {
  return worktree === null ? config.gates.flatMap(({ command }) => filesThatMayRun(command)) : [];
}

export function scopeOf(approval: Pick<Approval, 'config' | 'worktree'>, taskScope: readonly string[]): Scope {
  const { config } = approval;
  const radius = config.blastRadius;
  const taskFiles = config.tasks.flatMap((source) => (source.is === 'file' ? [source.path] : []));
  const checkers = config.checks.flatMap(({ chain }) => chain);
  return {
    allow: [...(radius?.allow ? [radius.allow] : []), ...(taskScope.length > 0 ? [taskScope] : [])],
    // Git LFS, outside the sandbox, sends files to whichever server this names.
    deny: [...(radius?.deny ?? []), ...(config.sandbox ? ['.lfsconfig'] : [])],
    bookkeeping: [...taskFiles, ...(config.notes === null ? [] : [config.notes])].map(tidyPath),
    guarded: checkers.flatMap((checker) => (checker.is === 'run' ? filesThatMayRun(checker.command) : [])),
    gateScripts: gateScripts(approval),
  };
}

/** A source may be a folder, whose tasks are the Markdown files right inside it. */
export function isBookkeeping(bookkeeping: Scope['bookkeeping'], path: string): boolean {
  return (
    bookkeeping.includes(path) ||
    (/\.md$/i.test(path) && bookkeeping.includes(path.slice(0, Math.max(0, path.lastIndexOf('/')))))
  );
}

/** Returns a judge of paths: null for one that may be changed, else why not. */
export function scopeJudge(scope: Scope): (path: string) => string | null {
  const allow = scope.allow.map((globs) => ({ globs, matcher: ignore({ ignorecase: false }).add(globs) }));
  // Refusals ignore letter case, since some file systems do.
  const deny = ignore({ ignorecase: true }).add(scope.deny);
  return (path) => {
    if (path.toLowerCase().split('/').includes('.loops')) return '.loops/ is in no scope';
    const executed = whyExecuted('check', scope.guarded, path) ?? whyExecuted('gate', scope.gateScripts ?? [], path);
    if (executed !== null) return executed;
    if (isBookkeeping(scope.bookkeeping, path)) return null;
    if (!ignore.isPathValid(path)) return 'outside the project folder';
    if (deny.ignores(path)) return `denied by ${scope.deny.join(', ')}`;
    const missed = allow.find(({ matcher }) => !matcher.ignores(path));
    return missed ? `outside ${missed.globs.join(', ')}` : null;
  };
}

/** One sentence for the agent, in its prompt and when an edit is refused. */
export function describeScope(scope: Scope): string {
  const allowed = scope.allow.map((globs) => globs.join(', ')).join(', and also ');
  const forbidden = ['.loops/', ...scope.deny, ...scope.guarded, ...(scope.gateScripts ?? [])].join(', ');
  const also = scope.bookkeeping.length > 0 && allowed ? ` (and ${scope.bookkeeping.join(', ')})` : '';
  return `You may change ${allowed ? `only files that match ${allowed}` : 'any file in the project'}${also}, but never ${forbidden}.`;
}

function whyExecuted(by: 'check' | 'gate', patterns: readonly string[], path: string): string | null {
  const pattern = patterns.find((each) => matchesPattern(each, path));
  if (pattern === undefined) return null;
  return pattern.includes('*') ? `a ${by} may execute ${pattern}` : `a ${by} executes it`;
}
