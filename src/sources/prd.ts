// A list of tasks in JSON or YAML: a prd.json, or the `{generated_at, tasks}` that a command prints.
import type { JSONPath } from 'jsonc-parser';
import { oneLine } from '../core/base/text.js';
import { SECOND, type Instant } from '../core/base/time.js';
import { checksum } from '../disk/hash.js';
import { canonical, flaw, limitCount, numberRepeats, paragraphs, slugOf, unknownId } from './entry.js';
import type { Contents, Entry } from './entry.js';
import { isObject, type JsonObject, type Tree } from './json.js';
import { fold, labelled, readStory } from './story.js';

export interface Found {
  readonly value: unknown;
  readonly path: JSONPath;
  /** The names of the plan and of the phases around it. */
  readonly place: string;
}

export interface Conventions {
  /** What tells a story from every other, in this plan and in the next. */
  readonly identity: (id: string | null, title: string) => unknown[];
  /** The flag that is added to a story that has none. */
  readonly newFlag: string;
  /** Whether all that a story's `dependencies` names must be a task. */
  readonly strict?: boolean;
}

const LISTS = ['userstories', 'stories', 'tasks', 'features', 'items', 'issues', 'backlog', 'todos', 'requirements'];
const GROUPS = ['phases', 'epics', 'milestones', 'sprints', 'prd'];
const ISO_WITH_ZONE = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)? ?(?:Z|[+-]\d\d:?\d\d)$/i;

export function readPrd(tree: Tree): Contents {
  const { root } = tree;
  const found = findStories(tree);
  if (!isGenerated(root)) {
    return { generatedAt: null, entries: entriesOf(tree, found, inPlan(textOf(root, ['branchname']), 'passes')) };
  }
  const generatedAt = instantOf(root.generated_at);
  if (generatedAt === null) {
    const said = oneLine(JSON.stringify(root.generated_at), 60);
    const cure = 'make it a time with its zone, such as 2026-01-31T22:00:00Z';
    refuse(tree, ['generated_at'], `"generated_at" is ${said}: ${cure}`);
  }
  // A generator's ids are its own, and its titles may change.
  return {
    generatedAt,
    entries: entriesOf(tree, found, { identity: (id, title) => [id ?? title], newFlag: 'passes' }),
  };
}

/** Every plan starts at US-001, so there an id is not enough. */
export function inPlan(plan: string, newFlag: string): Conventions {
  return { identity: (id, title) => [plan, id, title], newFlag };
}

function refuse({ document, offsetOf }: Tree, path: JSONPath, message: string): never {
  throw flaw(document, offsetOf(path), message);
}

export function findStories(tree: Tree): Found[] {
  const found = storiesIn(tree.root, [], '', tree.document.path);
  return found ?? refuse(tree, [], 'there is no list of tasks: put one under "userStories" or "tasks"');
}

/** One for each of `found`, in that order. */
export function entriesOf(tree: Tree, found: readonly Found[], { identity, newFlag, strict }: Conventions): Entry[] {
  const stories = found.map(({ value, path, place }) => {
    if (!isObject(value)) refuse(tree, path, 'this is not a task: write it as {"id": "…", "title": "…"}');
    const story = readStory(value, (field, message) => refuse(tree, field ? [...path, field] : path, message));
    return { path, place, ...story };
  });
  const distinct = numberRepeats();
  const keys = stories.map(({ id, title }) => distinct(checksum(JSON.stringify(identity(id, title)))));
  const keysById = new Map(stories.map(({ id }, index) => [id, keys[index]]));
  const keysInPlace = new Map(stories.map(({ place, id }, index) => [`${place}\n${id}`, keys[index]]));
  const keysByTitle = new Map(stories.map(({ title }, index) => [title, keys[index]]));

  return stories.map((story, index): Entry => {
    const { id, title, closed, aside, severity, hard, priority, scope, path, place } = story;
    const after = story.after.flatMap(({ id: wanted, field, required }) => {
      // Each phase may number its stories from 1.
      const byId = keysInPlace.get(`${place}\n${wanted}`) ?? keysById.get(wanted);
      const key = byId ?? (required ? keysByTitle.get(canonical(wanted)) : undefined);
      if (key !== undefined || !(required || strict) || closed !== null || aside !== null) return key ?? [];
      return refuse(tree, [...path, field], `"${field}" names ${unknownId(wanted)}`);
    });
    const body = paragraphs([labelled('Under', place), labelled('Id', id), story.body]);
    const [key, label] = [keys[index] as string, id ?? slugOf(title)];
    const flag = story.flag ?? { name: newFlag, done: true, open: false };
    return {
      item: { key, label, title, body, closed, severity, ...(hard && { hard }), priority, after, scope },
      aside,
      document: tree.document,
      offset: () => tree.offsetOf(path),
      tick: () => (closed === 'done' ? [] : [tree.set(path, flag.name, flag.done)]),
      reopen: () => tree.set(path, flag.name, flag.open),
    };
  });
}

/** Whether a property's name is one that a list of stories, or of phases, goes by. */
export function namesList(field: string): boolean {
  return [...LISTS, ...GROUPS].includes(fold(field));
}

export function isGenerated(root: unknown): root is JsonObject {
  return isObject(root) && 'generated_at' in root && Array.isArray(root.tasks);
}

/** The stories of a list, or of a plan or phase that has lists; null if there is no list at all. */
function storiesIn(value: unknown, path: JSONPath, place: string, name: string): Found[] | null {
  if (Array.isArray(value)) {
    limitCount(name, value.length);
    const found = value.flatMap(
      (each: unknown, index) =>
        (isGroup(each) ? storiesIn(each, [...path, index], place, name) : null) ?? {
          value: each,
          path: [...path, index],
          place,
        },
    );
    limitCount(name, found.length);
    return found;
  }
  if (!isObject(value)) return null;
  const caption = oneLine(textOf(value, ['title', 'name', 'project']), 120);
  const inside = [place, caption].filter(Boolean).join(' > ');
  const lists = listsOf(value).map((field) => storiesIn(value[field], [...path, field], inside, name));
  if (lists.every((list) => list === null)) return null;
  const found = lists.flatMap((list) => list ?? []);
  limitCount(name, found.length);
  return found;
}

/** The properties that hold stories. Beside `userStories`, a list such as `features` is only prose. */
function listsOf(object: JsonObject): string[] {
  const fields = Object.keys(object).filter(namesList);
  const filled = fields.filter((field) => [object[field]].flat().some(isObject));
  const tracked = filled.filter((field) => [object[field]].flat().some((each) => isTracked(each) || isGroup(each)));
  if (tracked.length > 0) return tracked;
  const lists = (filled.length > 0 ? filled : fields).filter((field) => Array.isArray(object[field]));
  const best = [...LISTS, ...GROUPS].flatMap((name) => lists.filter((field) => fold(field) === name));
  return best.slice(0, 1);
}

function isTracked(value: unknown): boolean {
  return isObject(value) && Object.keys(value).some((field) => /^(?:passes|done|completed?|status)$/i.test(field));
}

/** A phase or an epic: it holds stories, and is not one that passes or fails itself. */
function isGroup(value: unknown): boolean {
  if (!isObject(value) || Object.keys(value).some((field) => /^(?:passes|acceptance.?criteria)$/i.test(field)))
    return false;
  const holdsStories = ([field, list]: [string, unknown]): boolean =>
    Array.isArray(list) && [...LISTS.slice(0, 4), ...GROUPS].includes(fold(field)) && list.every(isObject);
  return Object.entries(value).some(holdsStories);
}

function textOf(object: unknown, names: readonly string[]): string {
  const values = isObject(object) ? Object.entries(object).filter(([field]) => names.includes(fold(field))) : [];
  return canonical(values.map(([, value]) => value).find((value) => typeof value === 'string') ?? '');
}

/** ISO 8601 with a zone, or seconds or milliseconds since the epoch. A time without a zone could be hours out. */
function instantOf(value: unknown): Instant | null {
  const epoch = typeof value === 'number' ? value * (value < 1e11 ? SECOND : 1) : NaN;
  const written = typeof value === 'string' && ISO_WITH_ZONE.test(value.trim());
  const at = new Date(written ? value.trim().replace(/ (?=[Z+-])/i, '') : epoch).getTime();
  return Number.isNaN(at) ? null : at;
}
