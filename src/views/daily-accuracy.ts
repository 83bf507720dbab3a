import { attempt, type Reading } from '../core/base/reading.js';
import type { Accuracy, Meter } from '../core/base/spend.js';
import type { Instant } from '../core/base/time.js';
import type { Project } from '../project/project.js';
import { loopsInView, type LoopRecord } from './report/loops.js';

function isAllMeasured(record: LoopRecord, meter: Meter, since: Instant): boolean {
  for (const { at, event } of record.eventsBackwards()) {
    if (at < since) break;
    if (event.is === 'gap' || (event.is === 'charged' && event.charge[meter].is !== 'measured')) return false;
  }
  return true;
}

/** The fleet keeps only the sum of what was spent. Whether all of it was measured is in the loops' journals. */
export async function accuracySince(project: Project, meter: Meter, since: Instant): Promise<Reading<Accuracy>> {
  const records = await loopsInView(project, undefined, { since, of: 'report' });
  return attempt(() => (records.every((record) => isAllMeasured(record, meter, since)) ? 'exact' : 'approximate'));
}
