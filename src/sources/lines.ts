// Makes an edit that only replaces lines, as a tick-off does, in another version of the file.

const linesOf = (bytes: Buffer): string[] => bytes.toString('latin1').split('\n');

/** Each line of `from` that `to` has otherwise, with that. null if lines were added or removed too. */
export function replacedLines(from: Buffer, to: Buffer): [was: string, is: string][] | null {
  const [before, after] = [linesOf(from), linesOf(to)];
  if (before.length !== after.length) return null;
  return before.flatMap((line, index) => (line === after[index] ? [] : [[line, after[index] as string]]));
}

/** A line that `bytes` does not have exactly once is left as it is. */
export function withLinesReplaced(bytes: Buffer, replaced: readonly (readonly [was: string, is: string])[]): Buffer {
  const [lines, wanted, counts] = [linesOf(bytes), new Map(replaced), new Map<string, number>()];
  for (const line of lines) counts.set(line, (counts.get(line) ?? 0) + 1);
  const edited = lines.map((line) => (counts.get(line) === 1 ? (wanted.get(line) ?? line) : line));
  return Buffer.from(edited.join('\n'), 'latin1');
}
