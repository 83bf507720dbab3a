import type { ComponentChildren, JSX } from 'preact';
import { useEffect, useId, useRef, useState } from 'preact/hooks';
import { shellWord } from '../../../core/base/text.js';
import type { Flag } from '../../../core/review/flag.js';
import type { LastTicks } from '../../../views/blocked.js';
import type { FileDiffs } from '../../../views/diff-files.js';
import type { BlockedItem, ReviewItem } from '../../../views/review/shape.js';
import { pullRequestNotes } from '../../../views/review/pull-request.js';
import { Files } from '../diff/files.js';
import { Act } from '../intent.js';
import { PACES, useView, type View } from '../live.js';
import { WhyBlocked } from '../parts/blocked.js';
import { LoopName, PullRequest } from '../parts/controls.js';
import { Long } from '../parts/long.js';
import { Mark, Shape, type Tone } from '../parts/mark.js';
import { Shown } from '../parts/panel.js';
import { setParams, withQuery } from '../route.js';
import { clock, costFact, isRemote, spaced, tickLink } from '../words.js';

export const isWork = (item: ReviewItem | BlockedItem): item is ReviewItem => 'commits' in item;

/** A card's name in the address. A blocked task may have accepted work too, and then has two cards. */
export function keyOf(item: ReviewItem | BlockedItem): string {
  return isWork(item) ? (item.task ?? `${item.loop}:${item.ticks.at(-1)}`) : `blocked:${item.task}`;
}

interface FrameProps {
  item: ReviewItem | BlockedItem;
  tone: Tone;
  aside: ComponentChildren;
  children: ComponentChildren;
}

function Frame({ item, tone, aside, children }: FrameProps): JSX.Element {
  const id = useId();
  return (
    <article
      class="panel card"
      aria-labelledby={id}
      data-item={keyOf(item)}
      tabIndex={-1}
      onFocusIn={() => setParams({ item: keyOf(item) }, 'replace')}
    >
      <header>
        <Shape tone={tone} />
        <h2 id={id}>{item.title}</h2>
        {aside}
      </header>
      {children}
    </article>
  );
}

function Flags({ flags }: { flags: readonly Flag[] }): JSX.Element | null {
  if (flags.length === 0) return null;
  return (
    <ul class="flags" aria-label="Flags">
      {flags.map(({ kind, detail }) => (
        <li key={`${kind} ${detail}`}>
          <span class={`tag tone-${kind === 'degraded' ? 'degraded' : 'unknown'}`}>{spaced(kind)}</span>
          <Long text={detail} lines={2} />
        </li>
      ))}
    </ul>
  );
}

function Summary({ text }: { text: string | null }): JSX.Element {
  if (text === null) return <p class="detail">The agent left no summary.</p>;
  return (
    <blockquote>
      <Long text={text} lines={8} class="" />
    </blockquote>
  );
}

/** It is read once it is nearly on the screen, so that a long night opens as quickly as a short one. */
function OwnDiff({ item: { loop, task, ticks, commits, flags } }: { item: ReviewItem }): JSX.Element {
  const box = useRef<HTMLDivElement>(null);
  const [near, setNear] = useState(false);
  useEffect(() => {
    const look = (entries: IntersectionObserverEntry[]): void => {
      if (entries.some(({ isIntersecting }) => isIntersecting)) setNear(true);
    };
    const observer = new IntersectionObserver(look, { rootMargin: '200px' });
    observer.observe(box.current as HTMLDivElement);
    return () => observer.disconnect();
  }, []);
  const tick = task === null ? (ticks.at(-1) as number) : null;
  // With the commit in its address, an earlier diff is never shown beside buttons that act on a later one.
  const path = withQuery(`/loops/${loop}/diff`, { task, tick, at: commits.at(-1) ?? null });
  const view = useView<FileDiffs>(path, PACES.settled, near ? '' : null);
  const command = `loopctl diff ${loop} ${task === null ? `--tick ${tick}` : `--task ${shellWord(task)}`}`;
  return (
    <div ref={box} class={view.answer === null ? 'diff-to-come' : undefined}>
      {near && (
        <Shown view={view}>
          {(diff) => <Files diff={diff} command={command} flagged={flags.flatMap(({ paths }) => paths)} />}
        </Shown>
      )}
    </div>
  );
}

export function Card({ item, seen, onSeen }: { item: ReviewItem; seen: boolean; onSeen: () => void }): JSX.Element {
  const { loop, task, title, commits, checks, flags, pull_request: pull, pull_request_status: status } = item;
  const troubles = pullRequestNotes(status);
  const unfinished = item.state !== 'done' && item.state !== 'review';
  const doubted = unfinished || flags.length > 0 || troubles.length > 0 || checks.length === 0;
  const tone = flags.some(({ kind }) => kind === 'degraded') ? 'degraded' : doubted ? 'unknown' : 'pass';
  const about = { title, hasPullRequest: pull !== null, shown: { commits: [...commits] } };
  const mark = (
    <label class="seen">
      <input type="checkbox" checked={seen} onChange={onSeen} /> Seen<span class="unseen"> {title}</span>
    </label>
  );
  return (
    <Frame item={item} tone={tone} aside={mark}>
      {!seen && (
        <>
          <div class="body">
            <p class="facts">
              {item.state !== 'done' && <Mark is={item.state} />}
              <LoopName name={loop} />
              {!isRemote(loop) &&
                item.ticks.map((tick) => (
                  <a key={tick} href={tickLink(loop, tick)}>
                    tick {tick}
                  </a>
                ))}
              {item.agents.length > 0 && <span>{item.agents.join(', ')}</span>}
              <span>{costFact(item.spent)}</span>
              <time dateTime={item.accepted_at}>{clock(item.accepted_at)}</time>
              {pull && <PullRequest url={pull} />}
              {troubles.map((trouble) => (
                <span key={trouble} class="tag tone-fail">
                  {trouble}
                </span>
              ))}
            </p>
            <Flags flags={flags} />
            {item.feedback.map(({ text }, index) => (
              <Long key={index} text={`You said: ${text}`} lines={3} class="" />
            ))}
            <Summary text={item.summary} />
            <div class="spread">
              <p class="facts">
                {checks.length === 0 && <span class="tag tone-unknown">no check on record</span>}
                {checks.map(({ name, verdict }) => (
                  <span key={name}>
                    {name} <Mark is={verdict} />
                  </span>
                ))}
              </p>
              <div class="buttons">
                {task !== null && <Act intent={{ verb: 'reject', task, ...about }}>Send back</Act>}
                {task !== null && <Act intent={{ verb: 'drop', task, ...about }}>Drop</Act>}
                {(task === null || pull !== null) && <Act intent={{ verb: 'tell', loop }}>Tell</Act>}
              </div>
            </div>
          </div>
          {item.files.length > 0 && <OwnDiff item={item} />}
        </>
      )}
    </Frame>
  );
}

export function BlockedCard({ item, lastTicks }: { item: BlockedItem; lastTicks: View<LastTicks> }): JSX.Element {
  const { loop, task: id, title, reason, parked_refs: parked, summary } = item;
  return (
    <Frame item={item} tone="fail" aside={<span class="tag tone-fail">{item.asks ? 'asks you' : 'blocked'}</span>}>
      <div class="body">
        <Flags flags={item.flags} />
        {summary !== null && <Summary text={summary} />}
        <WhyBlocked task={{ id, title, loop, reason, parked }} lastTicks={lastTicks} />
      </div>
    </Frame>
  );
}
