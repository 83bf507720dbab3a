// A loop's diff as files of numbered lines, with the work that nobody has accepted first.
import parseDiff from 'parse-diff';
import { clip } from '../core/base/text.js';
import type { DiffedFile, DiffView } from './diff.js';

export interface DiffLine {
  readonly is: 'added' | 'removed' | 'same' | 'note';
  readonly before: number | null;
  readonly after: number | null;
  readonly text: string;
}

export interface DiffFile extends Omit<DiffedFile, 'patch' | 'added' | 'removed'> {
  /** null for a file past the end of a patch that was cut. */
  readonly counts: { readonly added: number; readonly removed: number } | null;
  readonly lines: readonly DiffLine[];
  readonly lines_left_out: number;
}

export interface FileDiffs {
  readonly files: readonly DiffFile[];
  readonly notes: readonly string[];
  readonly truncated: boolean;
}

const MOST_LINES_A_FILE = 2000;
const MOST_LINES = 20_000;
const LONGEST_LINE = 4000;

/** A reviewer must see what is in the file, so these are spelled out and not dropped. */
function spelled(text: string): string {
  return text.replace(
    /(?!\t)[\p{Cc}\p{Bidi_Control}\u200b\u2028\u2029\u2060]/gu,
    (control) => `<U+${control.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}>`,
  );
}

const note = (text: string): DiffLine => ({ is: 'note', before: null, after: null, text });

function lineOf(change: parseDiff.Change): DiffLine {
  const text = change.content.slice(1);
  if (change.content.startsWith('\\')) return note(change.content);
  if (change.type === 'normal') return { is: 'same', before: change.ln1, after: change.ln2, text };
  return change.type === 'add'
    ? { is: 'added', before: null, after: change.ln, text }
    : { is: 'removed', before: change.ln, after: null, text };
}

function numbered(patch: string): DiffLine[] {
  const headings = patch.match(/(?<=\n)(?:Binary files |old mode |new mode |new file mode (?!100644)).*/g) ?? [];
  // With diff.suppressBlankEmpty, git leaves out the space of an empty line.
  const chunks = parseDiff(patch.replace(/\n(?=\n)/g, '\n ')).flatMap((file) => file.chunks);
  return [
    ...headings.map((line) => note(line.startsWith('Binary') ? 'a binary file' : line)),
    ...chunks.flatMap(({ content, changes }) => [note(content), ...changes.map(lineOf)]),
  ];
}

export function diffByFile({ files, notes, truncated }: DiffView): FileDiffs {
  let room = MOST_LINES;
  const shown = files
    .toSorted((one, other) => Number(one.accepted) - Number(other.accepted))
    .map(({ patch, added, removed, ...file }): DiffFile => {
      const all = numbered(patch ?? '');
      const lines = all.slice(0, Math.min(room, MOST_LINES_A_FILE));
      room -= lines.length;
      return {
        ...file,
        path: spelled(file.path),
        from: file.from && spelled(file.from),
        counts: patch === null ? null : { added: added ?? 0, removed: removed ?? 0 },
        lines: lines.map((line) => ({ ...line, text: clip(spelled(line.text), LONGEST_LINE) })),
        lines_left_out: all.length - lines.length,
      };
    });
  return { files: shown, notes, truncated };
}
