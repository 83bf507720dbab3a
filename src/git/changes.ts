import { Problem } from '../core/base/problem.js';
import { readableParts } from '../core/checks/readable-parts.js';
import { git, runGit, splitNul, type Checkout } from './git.js';
import { withLfsContents } from './lfs.js';

export interface RawChange {
  /** From the top of the checkout. */
  readonly path: string;
  /** `A`, `M`, `D` or `T`. A rename is a `D` and an `A`. */
  readonly status: string;
  /** The mode and the id afterwards; zeros for a deletion. */
  readonly mode: string;
  readonly id: string;
}

export interface RawPair extends RawChange {
  readonly before: { readonly mode: string; readonly id: string };
}

/** No setting in the repository may pair files up, skip a submodule, or stand another program in for the diff. */
export const PLAIN_DIFF = ['--no-renames', '--ignore-submodules=none', '--no-ext-diff', '--no-textconv', '--no-color'];

export function parseRaw(output: string): RawPair[] {
  return [...output.matchAll(/:(\d+) (\d+) (\w+) (\w+) ([A-Z])\d*\0([^\0]*)\0/g)].map(
    ([, oldMode, mode, oldId, id, status, path]) =>
      ({ path, status, mode, id, before: { mode: oldMode, id: oldId } }) as RawPair,
  );
}

export async function changesBetween(checkout: Checkout, from: string, to: string): Promise<RawChange[]> {
  return from === to ? [] : parseRaw(await git(checkout, ['diff-tree', '-r', '-z', '--raw', ...PLAIN_DIFF, from, to]));
}

/** Lines added and removed, by path. A file that only an attribute calls binary is counted all the same. */
export async function linesBetween(checkout: Checkout, from: string, to: string): Promise<Map<string, number>> {
  const counts = new Map<string, number>();
  for (const row of splitNul(await git(checkout, ['diff-tree', '-r', '-z', '--numstat', ...PLAIN_DIFF, from, to]))) {
    const [added, removed, ...rest] = row.split('\t');
    const path = rest.join('\t');
    counts.set(path, added === '-' ? await countAsText(checkout, from, to, path) : Number(added) + Number(removed));
  }
  return counts;
}

async function countAsText(checkout: Checkout, from: string, to: string, path: string): Promise<number> {
  const args = ['diff-tree', '-r', '-p', '-U0', '--text', ...PLAIN_DIFF, from, to, '--', path];
  const { stdout, cut } = await runGit(checkout, args, { cutAtBytes: 32 * 2 ** 20 });
  if (stdout.includes(0)) return 0;
  if (cut) throw new Problem('blind', `the lines changed in ${path} are too many to count`);
  const patch = stdout.toString('latin1');
  return patch
    .slice(patch.indexOf('\n@@'))
    .split('\n')
    .filter((line) => /^[+-]/.test(line)).length;
}

export interface PatchRange {
  readonly from: string;
  readonly to: string;
  readonly mostBytes: number;
  /** Every file byte for byte, binary or not. */
  readonly asText?: boolean;
  /** Adds what can be read of each binary file, since one NUL makes a program binary, and of each file in Git LFS. */
  readonly withReadableParts?: boolean;
}

const BINARY = /\nBinary files .* differ\n/;
const sectionsOf = (patch: string): string[] => patch.split(/(?<=\n)(?=diff --git )/);

/** A file that only an attribute or a setting calls binary is shown as the text that it is. */
export async function patchBetween(checkout: Checkout, range: PatchRange): Promise<{ patch: string; cut: boolean }> {
  const diff = async (...flags: string[]): Promise<{ patch: string; cut: boolean }> => {
    const args = ['diff-tree', '-r', '-p', ...flags, ...PLAIN_DIFF, range.from, range.to];
    const { stdout, cut } = await runGit(checkout, args, { cutAtBytes: range.mostBytes });
    return { patch: stdout.toString(), cut };
  };
  if (range.asText) return diff('--text');
  const usual = await diff();
  const forced = BINARY.test(usual.patch) ? await diff('--text') : { patch: '', cut: false };
  const texts = sectionsOf(forced.patch).slice(0, forced.cut ? -1 : undefined);
  const sections = sectionsOf(usual.patch).map((section, index) => {
    const text = texts[index];
    if (text === undefined || !BINARY.test(section)) return section;
    if (!text.includes('\0')) return text;
    return range.withReadableParts ? section + readableParts(text.slice(text.indexOf('\n@@'))) : section;
  });
  const shown = range.withReadableParts ? await withLfsContents(checkout, sections) : sections;
  return { patch: shown.join(''), cut: usual.cut || (forced.cut && range.withReadableParts === true) };
}
