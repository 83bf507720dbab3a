import type { JSX } from 'preact';
import { useEffect, useErrorBoundary, useRef, useState } from 'preact/hooks';
import { blind, messageOf } from '../../core/base/reading.js';
import type { Acted } from '../action-options.js';
import type { FreezeView, ProjectView } from '../reads.js';
import { Banners, TopBar } from './chrome.js';
import { Dialog } from './dialog.js';
import { FleetPage } from './fleet/page.js';
import { IncidentsPage } from './incidents.js';
import { Intend, type Intent } from './intent.js';
import { Actions, PACES, useView, valueIn } from './live.js';
import { LoopPage } from './loop/page.js';
import { Choice } from './parts/controls.js';
import { Unavailable } from './parts/panel.js';
import { ReviewPage } from './review/page.js';
import { setParams, useRoute } from './route.js';
import { TasksPage } from './tasks.js';

const SPANS = ['12h', '24h', '7d', '30d'] as const;

/** A page that cannot be drawn says so, and does not leave its last drawing standing. */
function Boundary({ children }: { children: JSX.Element }): JSX.Element {
  const [error] = useErrorBoundary() as [unknown, unknown];
  return error ? <Unavailable why={`this is a bug in loopctl: ${messageOf(error)}`} /> : children;
}

function Toast({ acted }: { acted: Acted | null }): JSX.Element {
  const [dismissed, dismiss] = useState<Acted | null>(null);
  useEffect(() => {
    // What has a command in it, or a warning, stays until it is dismissed.
    if (acted?.warnings.length !== 0 || acted.message.includes('\n')) return;
    const timer = setTimeout(() => dismiss(acted), 5000);
    return () => clearTimeout(timer);
  }, [acted]);
  return (
    <div role="status">
      {acted && acted !== dismissed && (
        <div class="toast">
          <p>{[acted.message, ...acted.warnings.map((warning) => `But ${warning}`)].join('\n')}</p>
          <button class="small" onClick={() => dismiss(acted)}>
            Dismiss
          </button>
        </div>
      )}
    </div>
  );
}

function Frame({ readAgain }: { readAgain: () => void }): JSX.Element {
  const { path, params } = useRoute();
  const [section = '', name = '', tab = ''] = path;
  const span = SPANS.find((one) => one === params.get('span')) ?? '24h';
  const [intent, setIntent] = useState<Intent | null>(null);
  const [acted, setActed] = useState<Acted | null>(null);
  const main = useRef<HTMLElement>(null);
  const pulse = useView<ProjectView>('/project', PACES.pulse);
  const project = valueIn(pulse);
  const stale = pulse.stale ?? (pulse.answer?.known === false ? pulse.answer.why : null);
  const killSwitch = useView<FreezeView | null>('/freeze', PACES.live);
  // A switch that is not heard of any more is not known to be off.
  const switched = stale === null && killSwitch.stale !== null ? blind(killSwitch.stale) : killSwitch.answer;
  const freeze = switched && JSON.stringify(switched);

  const place = `${section}/${name}`;
  const arrivedAt = useRef(place);
  useEffect(() => {
    if (arrivedAt.current === place) return;
    arrivedAt.current = place;
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [place]);
  useEffect(() => {
    document.title = [stale && 'Stale', name || section, project?.name, 'loopctl'].filter(Boolean).join(' · ');
  });

  const spans = (
    <Choice
      label="How far back"
      options={SPANS}
      value={span}
      onChange={(chosen) => setParams({ span: chosen }, 'push')}
    />
  );
  const pages: Record<string, JSX.Element> = {
    review: <ReviewPage />,
    tasks: <TasksPage />,
    incidents: <IncidentsPage span={span} spans={spans} />,
    loops: <LoopPage name={name} tab={tab} freeze={freeze} />,
  };
  return (
    <Intend.Provider value={project?.read_only === null ? setIntent : null}>
      <div class={stale === null ? 'frame' : 'frame stale'}>
        <TopBar
          project={project}
          freeze={switched}
          section={section}
          stale={stale !== null}
          onSkip={() => main.current?.focus()}
        />
        <main ref={main} tabIndex={-1}>
          <Banners project={project} freeze={switched} stale={stale} heardAt={project && pulse.at} />
          <Boundary key={place}>
            {Object.hasOwn(pages, section) ? (
              (pages[section] as JSX.Element)
            ) : (
              <FleetPage span={span} spans={spans} freeze={freeze} />
            )}
          </Boundary>
          <Toast acted={acted} />
        </main>
      </div>
      {intent && (
        <Dialog
          intent={intent}
          onRefused={readAgain}
          onEnd={(result) => {
            setIntent(null);
            if (result === null) return;
            setActed(result);
            readAgain();
            // The button that opened the dialog is about to go.
            main.current?.focus({ preventScroll: true });
          }}
        />
      )}
    </Intend.Provider>
  );
}

export function App(): JSX.Element {
  const [actions, setActions] = useState(0);
  return (
    <Actions.Provider value={actions}>
      <Frame readAgain={() => setActions((count) => count + 1)} />
    </Actions.Provider>
  );
}
