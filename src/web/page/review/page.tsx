// The morning: each task's work, and what a person says to it.
import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { matches } from '../../../core/base/text.js';
import type { LastTicks } from '../../../views/blocked.js';
import type { LoopRow } from '../../../views/loop-rows.js';
import type { BlockedItem, Review, ReviewItem } from '../../../views/review/shape.js';
import type { FleetView } from '../../reads.js';
import { PACES, useView, valueIn } from '../live.js';
import { Filter, Some } from '../parts/controls.js';
import { Shown, Unavailable } from '../parts/panel.js';
import { link, setParams, useParam, withQuery } from '../route.js';
import { counted, spaced } from '../words.js';
import { Branches } from './branches.js';
import { BlockedCard, Card, isWork, keyOf } from './card.js';
import { useSeen, type Seen } from './seen.js';

type Item = ReviewItem | BlockedItem;

const FIRST_CARDS = 10;
const STEPS: Readonly<Record<string, number>> = { j: 1, k: -1 };

function isForThePage({ target, ctrlKey, metaKey, altKey }: KeyboardEvent): boolean {
  const typing = target instanceof Element && target.closest('dialog, textarea, input:not([type=checkbox])') !== null;
  return !(typing || ctrlKey || metaKey || altKey);
}

/** Gives the place of the present card, which is in the address; -1 before the first. */
function useKeys(items: readonly Item[], seen: Seen): number {
  const key = useParam('item');
  const index = items.findIndex((item) => keyOf(item) === key);
  // A card that is sent back goes, and the next key carries on from where it was.
  const lastIndex = useRef(0);
  if (index >= 0) lastIndex.current = index;
  const mustFocus = useRef(true);
  useLayoutEffect(() => {
    if (mustFocus.current) {
      const card = document.querySelector<HTMLElement>(`[data-item="${CSS.escape(key)}"]`);
      card?.focus({ preventScroll: true });
      card?.scrollIntoView();
    }
    mustFocus.current = false;
    const onKeyDown = (event: KeyboardEvent): void => {
      if (!isForThePage(event)) return;
      const item = items[index];
      let step = STEPS[event.key];
      if (event.key === 's' && !event.repeat && item && isWork(item)) {
        step = seen.has(item) ? 0 : 1;
        seen.toggle(item);
      }
      const next =
        step === undefined
          ? undefined
          : items[Math.min(items.length - 1, index < 0 ? lastIndex.current : index + step)];
      if (next === undefined) return;
      mustFocus.current = true;
      setParams({ item: keyOf(next) }, 'replace');
    };
    addEventListener('keydown', onKeyDown);
    return () => removeEventListener('keydown', onKeyDown);
  });
  return index;
}

function Cards({ review, drifted, seen }: { review: Review; drifted: readonly LoopRow[]; seen: Seen }): JSX.Element {
  const { blocked, unread, elsewhere = [], github_unread: github } = review;
  const filter = useParam('filter');
  const all = [...blocked, ...review.items];
  const items = all.filter(({ loop, task, title, flags }) =>
    matches(filter, loop, task, title, ...flags.map(({ kind }) => `${spaced(kind)} flagged`)),
  );
  const index = useKeys(items, seen);
  const blockedAt = blocked.map(({ task, ticks }) => `${task} ${ticks.at(-1)}`).join();
  const lastTicks = useView<LastTicks>('/tasks/blocked', PACES.settled, blockedAt || null);
  return (
    <>
      {unread.map(({ loop, reason }) => (
        <Unavailable key={loop} why={`${loop === null ? 'The list of tasks' : `The work of ${loop}`}: ${reason}`} />
      ))}
      {github !== null && <Unavailable why={`Pull requests are shown as they were last seen: ${github}`} />}
      <Branches review={review} drifted={drifted} />
      {elsewhere.map(({ loop, machine }) => (
        <p key={loop} class="panel empty">
          As last heard, {loop} has work that waits for you. Review it on the machine {machine}.
        </p>
      ))}
      {items.length === 0 && unread.length + elsewhere.length === 0 && (
        <p class="panel empty">{all.length > 0 ? 'No task matches.' : 'No work waits for review.'}</p>
      )}
      {review.items.length === 0 &&
        review.in_place.map((name) => (
          <p key={name} class="panel empty">
            <a href={link(`loops/${name}/diff`)}>{name}</a> works in place, so its work is in your own files and is not
            listed.
          </p>
        ))}
      <Some of={items} first={Math.max(FIRST_CARDS, index + 2)}>
        {(shown) =>
          shown.map((item) =>
            isWork(item) ? (
              <Card key={keyOf(item)} item={item} seen={seen.has(item)} onSeen={() => seen.toggle(item)} />
            ) : (
              <BlockedCard key={keyOf(item)} item={item} lastTicks={lastTicks} />
            ),
          )
        }
      </Some>
    </>
  );
}

function census({ items, blocked }: Review, seen: Seen): string {
  const counts = {
    'to review': items.length,
    flagged: items.filter(({ flags }) => flags.length > 0).length,
    seen: items.filter(seen.has).length,
    blocked: blocked.length,
  };
  const parts = Object.entries(counts).filter(([, count]) => count > 0);
  return parts.map(([word, count]) => counted(count, word, word)).join(' · ');
}

export function ReviewPage(): JSX.Element {
  const only = useParam('loop');
  const loops = valueIn(useView<FleetView>('/loops', PACES.live))?.loops ?? [];
  const view = useView<Review>(withQuery('/review', { loop: only }), PACES.journals);
  const review = valueIn(view);
  const seen = useSeen();
  const drifted = loops.filter(
    ({ name, halt_reason: halt, machine }) => halt === 'drift' && machine === null && (only === '' || name === only),
  );
  return (
    <>
      <div class="heading">
        <div>
          <h1>Review{only && ` of ${only}`}</h1>
          <p>
            {review && census(review, seen)} {only && <a href={link('review')}>Show every loop</a>}
          </p>
        </div>
        <div class="buttons">
          <p class="keys roomy">
            <kbd>j</kbd> next <kbd>k</kbd> previous <kbd>s</kbd> seen
          </p>
          <Filter label="Filter tasks" />
        </div>
      </div>
      <Shown view={view}>{(value) => <Cards review={value} drifted={drifted} seen={seen} />}</Shown>
    </>
  );
}
