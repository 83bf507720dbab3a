import { distance } from 'fastest-levenshtein';

/** Other tools' words for our keys, after `stem`. */
const SYNONYMS: ReadonlyMap<string, string> = new Map(
  Object.entries({
    budget: 'cost',
    cost_usd: 'cost',
    tick: 'iterations',
    scope: 'allow',
    include: 'allow',
    exclude: 'deny',
    cron: 'schedule',
    interval: 'schedule',
    every: 'schedule',
    tz: 'timezone',
    timeout: 'tick_timeout',
    env: 'env_file',
    branch: 'base_branch',
    base: 'base_branch',
    cmd: 'command',
    run: 'command',
    command: 'run',
    notify: 'alerts',
  }),
);

export const RUN_TOGETHER_CURE = 'Put a colon and a space after the key';

/** `cost:5` and `cost = 5`, which to YAML are one word and no key. */
export function isRunTogether(text: string): boolean {
  return /^\w+(?::[^\s/]| *=)/.test(text);
}

/** `maxIterations`, `max-iteration` and `iterations` have one stem. */
function stem(key: string): string {
  return key
    .slice(0, 64)
    .replace(/([a-z])([A-Z])/g, '$1_$2')
    .toLowerCase()
    .replace(/[-\s]+/g, '_')
    .replace(/^max_|s$/g, '');
}

/** What to do about `key`, written under `parents`, when the file's keys are `keys`. */
export function cureForUnknownKey(key: string, parents: readonly string[], keys: readonly string[][]): string {
  const isHere = (place: readonly string[]): boolean => place.slice(0, -1).join('.') === parents.join('.');
  if (isRunTogether(key)) return RUN_TOGETHER_CURE;
  if (key === 'when_unknown' && parents[0] !== 'checks') {
    return 'Only your own gates and checks may choose it. Move it to one of them, or remove it';
  }
  if (parents.length === 0 && stem(key) === 'prompt') return 'Put the prompt in PROMPT.md, beside loop.yaml';
  if (parents.length === 0 && key === 'name') return 'A loop has the name of its folder. Remove the line';

  const typed = stem(key.slice(key.lastIndexOf('.') + 1));
  const patience = typed.length > 5 ? 2 : typed.length > 2 ? 1 : 0;
  const [best] = keys
    .map((place) => {
      const name = place.at(-1) as string;
      const sure = name === key || SYNONYMS.get(typed) === name;
      const edits = sure ? 0 : editsBetween(typed, stem(name));
      // The same key under another parent is a better guess than a similar key here. Among other places, the nearest wins.
      const away = isHere(place) ? 0 : 1 + place.length / 10 + (place[0] === parents[0] ? 0 : 0.2);
      return { place, edits, rank: edits + away - (sure ? 2 : 0) };
    })
    .filter(({ edits }) => edits <= patience)
    .sort((one, other) => one.rank - other.rank);
  if (best === undefined) {
    const here = new Set(keys.filter(isHere).map((place) => place.at(-1)));
    return `Remove it, or use one of: ${[...here].join(', ')}`;
  }
  const { place } = best;
  if (isHere(place)) return `Did you mean ${place.join('.')}?`;
  // Nothing can be indented under `agent: claude`, which is what `create` writes.
  if (parents.length === 0 && place.length === 2 && place[0] === 'agent')
    return `Did you mean ${place.join('.')}? Write it beside the agent's name: agent: { name: NAME, ${place[1]}: … }`;
  const where = place.length > 1 ? `indented under ${place.at(-2)}:` : 'at the top level, not indented';
  return `Did you mean ${place.join('.')}? Write ${place.at(-1)}: ${where}`;
}

/** Letters in the wrong order, as in `nmae`, are one slip. */
function editsBetween(one: string, other: string): number {
  const sorted = (word: string): string => [...word].sort().join('');
  return Math.min(distance(one, other), sorted(one) === sorted(other) ? 1 : Infinity);
}
