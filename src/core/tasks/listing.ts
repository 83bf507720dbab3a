import type { Instant } from '../base/time.js';

/** The most that one source may hold. Past either, it is unknown. */
export const MOST_SOURCE_BYTES = 50 * 2 ** 20;
export const MOST_SOURCE_ITEMS = 100_000;

export const SEVERITIES = ['sev1', 'sev2', 'sev3', 'sev4'] as const;
export type Severity = (typeof SEVERITIES)[number];

/** All that a source holds, read whole. A source that could be read only in part has no listing. */
export interface SourceListing {
  /** When a command says that it made the list. Files and GitHub are read live, and have none. */
  readonly generatedAt: Instant | null;
  /** In file order. */
  readonly items: readonly SourceItem[];
  readonly setAside: readonly SetAside[];
  /** What a person should know about the way that it was read. */
  readonly note: string | null;
}

/** Something in a source that is unfinished, and is not offered as a task. */
export interface SetAside {
  /** Relative to the project. In a folder, it is the item's own file. */
  readonly source: string;
  /** For a GitHub issue, its number. */
  readonly line: number;
  readonly title: string;
  readonly why: string;
}

export interface SourceItem {
  /**
   * Stable, and unique in its source. A checklist item's comes from its text; a story's includes what tells this
   * week's US-001 from next week's.
   */
  readonly key: string;
  /** Short and typeable, for the task's id: `US-001`, `42`, a slug. It need not be unique. */
  readonly label: string;
  readonly title: string;
  /** Only where it is known by its title, as in Markdown: that title, less any number that the plan gives it. */
  readonly name?: string;
  readonly body: string;
  readonly closed: 'done' | 'dropped' | null;
  readonly severity: Severity | null;
  /** Labelled `hard`. */
  readonly hard?: true;
  /** The lowest goes first. */
  readonly priority: number | null;
  /** The keys of items in the same listing that must be finished first. */
  readonly after: readonly string[];
  readonly scope: readonly string[];
}
