import type { LoopConfig } from './config.js';
import { exactly } from '../base/text.js';
import { formatDuration } from '../base/time.js';

/** The keys whose name in the file is not simply the snake case of their name here. */
const FILE_KEYS: Readonly<Record<string, string>> = { afterAccept: 'then', work: '', is: 'kind' };

function isTable(value: unknown): value is Record<string, unknown> {
  return (
    typeof value === 'object' &&
    value !== null &&
    !(Array.isArray(value) && value.every((item) => typeof item !== 'object'))
  );
}

function flatten(value: unknown, path: string, into: Map<string, string>): Map<string, string> {
  if (!isTable(value)) {
    if (value !== null && !(Array.isArray(value) && value.length === 0))
      into.set(path, typeof value === 'string' ? value : JSON.stringify(value));
    return into;
  }
  for (const [key, inner] of Object.entries(value)) {
    const name = FILE_KEYS[key] ?? key.replace(/Ms$/, '').replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
    const shown = key.endsWith('Ms') && typeof inner === 'number' ? formatDuration(inner) : inner;
    flatten(shown, [path, name].filter(Boolean).join('.'), into);
  }
  return into;
}

/** The order of keys means nothing: a config that was upgraded has its new keys elsewhere. */
export function meansTheSame(one: object, other: object): boolean {
  const sorted = (_: string, value: unknown): unknown =>
    isTable(value) && !Array.isArray(value)
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
      : value;
  return JSON.stringify(one, sorted) === JSON.stringify(other, sorted);
}

/** One line for each setting that differs: `limits.cost: 5 → 500`. Values are never cut short, since a person approves them. */
export function configChanges(before: LoopConfig, after: LoopConfig): string[] {
  const [was, is] = [flatten(before, '', new Map()), flatten(after, '', new Map())];
  const show = (value: string | undefined): string => (value === undefined ? 'none' : exactly(value));
  const lines = [...new Set([...was.keys(), ...is.keys()])]
    .filter((key) => was.get(key) !== is.get(key))
    .map((key) => `${key}: ${show(was.get(key))} → ${show(is.get(key))}`);
  return lines.length > 0 || meansTheSame(before, after) ? lines : ['a small change of form'];
}
