// A Markdown checklist. Every box is a task; one with boxes nested under it waits for those.
import { Problem } from '../../core/base/problem.js';
import { groupBy, leftOver, paragraphs, slugOf, type Contents, type Document, type Entry } from '../entry.js';
import { formatOfOutline } from './detect.js';
import { checkOutline, keysOf, linesUnder, marked, outlineOf, severityIn, strayBoxes, unknownMark } from './outline.js';

export function readChecklist(saved: Document): Contents {
  const outline = outlineOf(saved);
  const { document, boxes } = outline;
  const { path, text } = document;
  checkOutline(outline);
  const format = formatOfOutline(outline);
  const cure = `write \`tasks: {file: ${path}, format: ${format}}\` in loop.yaml`;
  if (boxes.length === 0) {
    const own = 'write each task as "- [ ] what to do", outside code blocks and comments';
    const why =
      format === 'checklist' ? `, so it may be half written: ${own}` : `. For a task to each heading, ${cure}`;
    throw new Problem('blind', `${path} has no checklist${why}`);
  }

  const tasks = boxes.filter(({ state }) => state !== 'other');
  const keys = new Map(keysOf(tasks).map((key, index) => [tasks[index], key]));
  const children = groupBy(tasks, ({ parent }) => parent);
  const entries = boxes.map((box): Entry => {
    const { title, place, state, markAt } = box;
    if (state === 'other') return leftOver(document, () => markAt, title, unknownMark(box));
    const subtasks = children.get(box) ?? [];
    return {
      item: {
        key: keys.get(box) as string,
        label: slugOf(title),
        title,
        name: title,
        body: paragraphs([place && `Under: ${place}`, linesUnder(box, subtasks, text)]),
        closed: state === 'done' ? 'done' : null,
        severity: severityIn(title),
        priority: null,
        after: subtasks.map((subtask) => keys.get(subtask) as string),
        scope: [],
      },
      aside: null,
      document,
      offset: () => markAt,
      tick: () => (state === 'done' ? [] : [marked(box, 'x')]),
      reopen: () => marked(box, ' '),
    };
  });
  const note =
    format === 'checklist'
      ? null
      : `${path} is read as a checklist, with a task for every box, but looks like a ${format} plan. To read it so, ${cure}; \`format: checklist\` keeps it as it is`;
  return { generatedAt: null, entries: [...entries, ...strayBoxes(outline)], note };
}
