// The files that a piece of work changed, less its tick-off.
import type { LoopConfig } from '../../core/loop/config.js';
import type { FileTexts } from '../../core/review/flag.js';
import { isTickOff, type Range } from '../../core/review/work.js';
import { tidyPath } from '../../core/tick/paths.js';
import { deltasIn, readBlobs, type Delta } from '../../git/deltas.js';
import type { Loop } from '../../loop/loop.js';
import { checkoutWithSnapshots, inProject } from '../../workspace/location.js';
import type { ReviewFile } from './shape.js';

export interface OwnFile extends Delta {
  /** With paths from the project folder. Its texts are empty unless they were asked for. */
  readonly texts: FileTexts;
  /** Its place among the deltas of its range. */
  readonly index: number;
  readonly patch?: string;
}

/** The files and folders in which a loop's tasks are ticked off. */
export function plansOf({ tasks }: LoopConfig): string[] {
  return tasks.flatMap((source) => (source.is === 'file' ? [tidyPath(source.path)] : []));
}

/** One list for each range. */
export async function ownFiles(
  loop: Loop,
  plans: readonly string[],
  ranges: readonly Range[],
  needsText: (path: string) => boolean = () => false,
): Promise<OwnFile[][]> {
  const { project } = loop;
  const checkout = checkoutWithSnapshots(loop);
  const mayBeTickOff = ({ path, status }: Delta): boolean =>
    status === 'modified' && plans.some((plan) => `${inProject(project, path)}/`.startsWith(`${plan}/`));
  const lists = await deltasIn(checkout, ranges);
  const read = lists.flat().filter((delta) => needsText(delta.path) || needsText(delta.from) || mayBeTickOff(delta));
  const blobs = await readBlobs(
    checkout,
    new Set(read.flatMap(({ before, after }) => [before ?? [], after ?? []].flat())),
  );
  const textOf = (id: string | null): string | null => id && (blobs.get(id) ?? '');
  return lists.map((deltas) =>
    deltas.flatMap((delta, index) => {
      const [before, after] = [textOf(delta.before), textOf(delta.after)];
      if (mayBeTickOff(delta) && isTickOff(before ?? '', after ?? '')) return [];
      const texts = { path: inProject(project, delta.path), from: inProject(project, delta.from), before, after };
      return { ...delta, texts, index };
    }),
  );
}

const plus = (one: number | null, other: number | null): number | null =>
  one === null || other === null ? null : one + other;

/** A file that several ranges changed is one file, with those changes as its parts. */
export function joinFiles(files: readonly OwnFile[]): { file: ReviewFile; parts: OwnFile[] }[] {
  const byPath = new Map<string, { file: ReviewFile; parts: OwnFile[] }>();
  for (const part of files) {
    const {
      texts: { path, from },
      status,
      added,
      removed,
    } = part;
    const { file: earlier, parts = [] } = byPath.get(from) ?? {};
    if (from !== path || (earlier?.status === 'added' && status === 'deleted')) byPath.delete(from);
    if (earlier?.status === 'added' && status === 'deleted') continue;
    const isNew = (earlier?.status ?? status) === 'added';
    const origin = earlier?.from ?? from;
    const file: ReviewFile = {
      path,
      status: isNew ? 'added' : status === 'deleted' ? status : origin === path ? 'modified' : 'renamed',
      from: isNew || origin === path ? null : origin,
      added: earlier ? plus(earlier.added, added) : added,
      removed: earlier ? plus(earlier.removed, removed) : removed,
    };
    byPath.set(path, { file, parts: [...parts, part] });
  }
  return [...byPath.values()];
}
