import type { Vigil } from '../core/lateness.js';
import type { Guardian } from '../process/guardian.js';
import type { Log } from './log.js';
import type { Roster } from './roster.js';

/** What the daemon hands to its ticks and its errands. */
export interface Post {
  readonly roster: Roster;
  readonly guardian: Guardian;
  readonly log: Log;
  vigil(): Vigil;
  /** Something has ended, or changed what is due. */
  onChange(): void;
}
