import { machineOf } from '../core/fleet/machines.js';
import { loopAt, loopExists } from '../loop/loop.js';
import type { Project } from '../project/project.js';
import { loopStatus } from './status.js';

/** What to type so that the loop `owner` takes up a task that is `todo` again, unless it will by itself. */
export async function goOnLines(project: Project, owner: string | null): Promise<string[]> {
  const loop = owner === null || machineOf(owner) !== null ? null : loopAt(project, owner);
  const status = loop && loopExists(loop) ? await loopStatus(loop) : null;
  if (!status?.status) return [];
  const { name, waiting } = status;
  if (waiting?.needs_person)
    return [`${name} is ${status.status === 'running' ? 'held' : status.status}. See: loopctl status ${name}`];
  return status.driven_by.length > 0 ? [] : [`Go on: loopctl run ${name}`];
}
