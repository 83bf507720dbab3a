import { loadCommand } from './load.js';
import type { Parsed } from './parse.js';
import { COMMON_OPTIONS } from './spec.js';
import { SUMMARIES } from './table.js';

/**
 * Reads a call that is plainly right, such as `status NAME --json`, since loading the parser costs a fifth of a Node
 * start. null leaves anything else, and every error message, to the parser.
 */
export function parsePlainCall([name, ...words]: readonly string[]): Parsed | null {
  if (name === undefined || !SUMMARIES.has(name)) return null;
  const spec = loadCommand(name);

  const options = [...(spec.options ?? []), ...COMMON_OPTIONS].filter(
    ({ flag, choices }) => !choices && /^--(?!no-)[a-z-]+(?: <\w+>)?$/.test(flag),
  );
  const args: string[] = [];
  const flags: Record<string, unknown> = {};
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    if (!word.startsWith('-')) {
      args.push(word);
      continue;
    }
    const option = options.find(({ flag }) => flag.split(' ')[0] === word);
    const value = option?.flag.includes('<') ? words.shift() : true;
    if (option === undefined || value === undefined) return null;
    flags[word.slice(2).replace(/-(.)/g, (_, letter: string) => letter.toUpperCase())] = value;
  }

  if (spec.subcommands && (args.length > 0 || !spec.run)) return null;
  const syntaxes = (spec.args ?? []).map(([syntax]) => syntax);
  const fewest = syntaxes.filter((syntax) => syntax.startsWith('<')).length;
  const most = syntaxes.at(-1)?.includes('...') ? Infinity : syntaxes.length;
  return args.length < fewest || args.length > most ? null : { spec, args, flags };
}
