// `task import` and `task sync`.
import { EXIT } from '../../core/base/problem.js';
import { plural } from '../../core/base/text.js';
import { listReaders, type Reader } from '../../fleet/sync-sources.js';
import { styled, type Text } from '../output.js';
import type { Call } from '../spec.js';
import { syncTasks, importTasks } from '../../control/task-files.js';
import { warnOfUnread, unreadFields, hintIfNobodyReads, setAsideLines } from './lines.js';
import { projectOf, projectToFill } from './project.js';

function hintIfAlreadyRead(readers: readonly Reader[], file: string): Text[] {
  const reader = readers.find(({ sources }) => sources.some((source) => source.is === 'file' && source.path === file));
  if (reader === undefined) return [];
  const cure = "Take it out of that loop's `tasks:`, or drop the copies: loopctl task move ID dropped";
  return [styled('yellow', `${reader.loop.name} reads ${file} itself, so each of these is now two tasks. ${cure}`)];
}

export async function importFile(call: Call): Promise<number> {
  const project = projectToFill(call);
  const { file, items, added, updated, setAside, note } = await importTasks(project, call.args[0] as string);
  const unchanged = items - added.length - updated.length;
  call.out.result({ file, added, updated, unchanged, set_aside: setAside, note }, () => {
    const { readers } = listReaders(project);
    return [
      `${file}: ${plural(added.length, 'task')} added, ${updated.length} updated, ${unchanged} unchanged`,
      ...setAsideLines(setAside),
      ...(note === null ? [] : [styled('yellow', `Note: ${note}`)]),
      ...hintIfAlreadyRead(readers, file),
      ...hintIfNobodyReads(readers),
    ];
  });
  return EXIT.ok;
}

export async function sync(call: Call): Promise<number> {
  const synced = await syncTasks(projectOf(call));
  const { files, unread, withdrawn } = synced;
  call.out.result({ files, withdrawn, ...unreadFields(synced) }, () =>
    files.length + unread.length + withdrawn.length === 0
      ? ['Nothing to tick off']
      : [
          ...files.map(({ file, ticked }) => `${file}: ticked off ${plural(ticked.length, 'task')}`),
          ...withdrawn.map((name) => `The branch of ${name} no longer ticks items off itself, which would conflict.`),
          ...(files.length > 0 ? ["If git tracks it, commit that before you merge a loop's branch."] : []),
        ],
  );
  return warnOfUnread(call.out, synced);
}
