// Which work a person has marked as seen. It is kept in the browser, and work that changes is unseen again.
import { useState } from 'preact/hooks';
import { attempt } from '../../../core/base/reading.js';
import type { ReviewItem } from '../../../views/review/shape.js';

const KEY = 'seen';
const MOST_KEPT = 5000;

/** Not by the ids of its commits: sending one task back gives every later one new ids for the same work. */
function stampOf({ loop, task, ticks, accepted_at: at, commits, files }: ReviewItem): string {
  const lines = files.reduce((all, { added, removed }) => all + (added ?? 0) + (removed ?? 0), 0);
  return [loop, task, ticks.at(-1), at, commits.length, files.length, lines].join(' ');
}

export interface Seen {
  readonly has: (item: ReviewItem) => boolean;
  readonly toggle: (item: ReviewItem) => void;
}

/** Where the browser keeps nothing, the marks last until the page is left. */
export function useSeen(): Seen {
  const [stamps, setStamps] = useState(() => {
    const kept = attempt(() => localStorage.getItem(KEY));
    return new Set(kept.known ? kept.value?.split('\n') : undefined);
  });
  return {
    has: (item) => stamps.has(stampOf(item)),
    toggle(item) {
      const next = new Set(stamps);
      if (!next.delete(stampOf(item))) next.add(stampOf(item));
      setStamps(next);
      attempt(() => localStorage.setItem(KEY, [...next].slice(-MOST_KEPT).join('\n')));
    },
  };
}
