// What the Markdown formats other than a checklist share: tasks that come in turn, and that own several boxes.
import { posix } from 'node:path';
import { Problem } from '../../core/base/problem.js';
import { flaw, groupBy, leftOver, limitLinks, lineAt, paragraphs, unknownId } from '../entry.js';
import type { Contents, Document, Edit, Entry } from '../entry.js';
import { checkHeadings } from './damage.js';
import { keysOf, linesUnder, marked, outlineOf, severityIn, strayBoxes, unknownMark } from './outline.js';
import type { Box, Leaf, Outline } from './outline.js';

export interface PlanTask {
  readonly label: string;
  readonly title: string;
  /** Its title less its number and its marks, which may change while it stays the same task. */
  readonly name: string;
  readonly place: string;
  readonly start: number;
  readonly text: string;
  readonly done: boolean;
  readonly aside: string | null;
  /** Its own box and its steps, which are all ticked with it. */
  readonly boxes: readonly Box[];
  /** What other tasks may call it, and what it calls those that it needs. */
  readonly ids: readonly string[];
  readonly needs: readonly string[];
}

export interface Plan<Task extends PlanTask> {
  readonly tasks: readonly Task[];
  readonly stages: readonly number[];
  /** How this format writes a task, for a file that has none. */
  readonly example: string;
  /** The files beside it that an agent should read. */
  readonly companions: readonly string[];
  readonly doneMark: string;
  /** Why an unfinished box that is in no task is set aside; null if it is accounted for in another way. */
  readonly whyLeft: (box: Box) => string | null;
  readonly isInTask?: (leaf: Leaf) => boolean;
  /** What is ticked beside a task's boxes. `isFinished` counts the tasks that are ticked off at the same time. */
  readonly alsoTick?: (task: Task, isFinished: (task: Task) => boolean) => Edit[];
}

export function planOutline(document: Document): Outline {
  return outlineOf(document, /^ ?[-~/>] ?$/);
}

/** The boxes that `isTask` picks, each with the other boxes that are nested under it. */
export function withSteps({ boxes }: Outline, isTask: (box: Box) => boolean): Map<Box, Box[]> {
  const steps = new Map<Box, Box[]>();
  const around: Box[] = [];
  for (const box of boxes) {
    while (around.length > 0 && (around.at(-1) as Box).end < box.markAt) around.pop();
    if (isTask(box)) steps.set(around[around.push(box) - 1] as Box, []);
    else steps.get(around.at(-1) as Box)?.push(box);
  }
  return steps;
}

/** The parts of a task that follow from its box. */
export function taskAt(box: Box, steps: readonly Box[], { text }: Document): Omit<PlanTask, 'label' | 'name'> {
  const { title, place, markAt: start, state } = box;
  const aside = state === 'other' ? unknownMark(box) : null;
  const boxes = [box, ...steps];
  return {
    title,
    place,
    start,
    text: linesUnder(box, [], text),
    done: state === 'done',
    aside,
    boxes,
    ids: [],
    needs: [],
  };
}

/** Several tasks as one, which is otherwise the first of them. Those that are set aside stay apart, after it. */
export function joined<Task extends PlanTask>(tasks: readonly Task[], as: Partial<PlanTask> = {}): Task[] {
  const members = tasks.filter(({ aside }) => aside === null);
  if (members[0] === undefined) return [...tasks];
  const text = paragraphs([
    'Its tests must fail before the rest makes them pass, so all of this is one task:',
    ...members.map(({ title, text, done }) => paragraphs([`${title}${done ? ' (done)' : ''}`, text])),
  ]);
  const done = members.every((member) => member.done);
  const boxes = members.flatMap((member) => member.boxes);
  const [ids, needs] = [members.flatMap((member) => member.ids), members.flatMap((member) => member.needs)];
  // With another member it is another task, or a member added after it was done would be ticked off and never done.
  const name = `${as.name ?? members[0].name} (${members.length})`;
  return [
    { ...members[0], text, done, boxes, ids, needs, ...as, name },
    ...tasks.filter(({ aside }) => aside !== null),
  ];
}

const FAILS_FIRST = /\bred phase\b|\(red\)|\b(?:write|add|create) (?:\w+ ){0,2}failing (?:\w+ ){0,2}tests?\b/i;
const MUST_FAIL = /\btests? must fail on unfixed\b/i;

export function mustFailFirst({ title, text }: PlanTask): boolean {
  return FAILS_FIRST.test(title) || MUST_FAIL.test(text);
}

/**
 * A task whose tests must fail could never pass the checks. It is joined with those after it, up to the first that is
 * more than a test, and with the rest of that one's family.
 */
export function joinFailingFirst<Task extends PlanTask>(
  tasks: readonly Task[],
  areFamily: (one: Task, other: Task) => boolean,
): Task[] {
  const isOnlyTest = (task: Task): boolean =>
    task.aside !== null || mustFailFirst(task) || /^(?:write|add|create|run)\b.*\btests?\b/i.test(task.name);
  const result: Task[] = [];
  for (let from = 0, to = 0; from < tasks.length; from = ++to) {
    const first = tasks[from] as Task;
    if (first.aside === null && mustFailFirst(first)) {
      while (to + 1 < tasks.length && isOnlyTest(tasks[to] as Task)) to++;
      while (to + 1 < tasks.length && areFamily(tasks[to] as Task, tasks[to + 1] as Task)) to++;
    }
    for (const task of to === from ? [first] : joined(tasks.slice(from, to + 1))) result.push(task);
  }
  return result;
}

export function contentsOfPlan<Task extends PlanTask>(outline: Outline, plan: Plan<Task>): Contents {
  const { document } = outline;
  const { tasks, stages, companions, doneMark } = plan;
  checkHeadings(document, outline.leaves);
  if (tasks.length === 0) {
    const cure = `write each as "${plan.example}", or change \`format:\` in loop.yaml`;
    throw new Problem('blind', `${document.path} has no task in this format, so it may be half written: ${cure}`);
  }
  const keys = keysOf(tasks.map(({ name, place, label }) => ({ title: name, place: `${place} ${label}` })));
  const keyOf = new Map(tasks.map((task, index) => [task, keys[index] as string]));
  const named = groupBy(
    tasks.flatMap((task) => task.ids.map((id) => ({ id, key: keyOf.get(task) as string }))),
    ({ id }) => id,
  );
  const beside = companions.map((name) => posix.join(posix.dirname(document.path), name));
  const reading = beside.length > 0 ? `These files belong with it, where they exist: ${beside.join(', ')}` : '';

  let links = 0;
  const entries = tasks.map((task, index): Entry => {
    const { label, title, name, place, start, done, aside, boxes } = task;
    const after = task.needs.flatMap((id) => {
      if (!named.has(id) && !done && aside === null) throw flaw(document, start, `it depends on ${unknownId(id)}`);
      return task.ids.includes(id) ? [] : (named.get(id) ?? []).map(({ key }) => key);
    });
    limitLinks(document.path, (links += after.length));
    const where = `Line ${lineAt(document, start)} of the plan${place && `, under: ${place}`}`;
    const body = paragraphs([task.text, where, reading]);
    const [key, closed] = [keys[index] as string, done ? 'done' : null] as const;
    return {
      item: { key, label, title, name, body, closed, severity: severityIn(title), priority: null, after, scope: [] },
      aside: done ? null : aside,
      stage: stages[index],
      document,
      offset: () => start,
      tick: (together) => [
        ...boxes.flatMap((box) => (box.state === 'done' ? [] : [marked(box, doneMark)])),
        ...(plan.alsoTick?.(task, (other) => other.done || together.has(keyOf.get(other) as string)) ?? []),
      ],
    };
  });

  const owners = new Map(tasks.flatMap((task) => task.boxes.map((box) => [box, task] as const)));
  const left = outline.boxes.flatMap((box) => {
    const owner = owners.get(box);
    const why =
      box.state === 'done' ? null : !owner ? plan.whyLeft(box) : owner.done ? 'its task is done already' : null;
    return why === null ? [] : [leftOver(document, () => box.markAt, box.title, why)];
  });
  return { generatedAt: null, entries: [...entries, ...left, ...strayBoxes(outline, plan.isInTask)] };
}
