// Every action says what it will do, and waits for a yes.
import type { JSX } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { ApprovalPreview } from '../../control/approve.js';
import type { Acted, ActionOptions } from '../action-options.js';
import { get, post, type Answer } from './api.js';
import { readDrift } from './diff/read-drift.js';
import type { Intent } from './intent.js';
import { Unavailable } from './parts/panel.js';
import { wordingOf, type Wording } from './wording.js';
import { counted, loopLink } from './words.js';

type Refused = Extract<Answer<Acted>, { known: false }>;

function Accepts({ preview }: { preview: Answer<ApprovalPreview> | null }): JSX.Element {
  if (preview === null) return <p class="empty reading">Reading…</p>;
  if (!preview.known) return <Unavailable why={preview.why} />;
  const { accepts } = preview.value;
  return (
    <ul class="accepts" tabIndex={0} aria-label="What it will do">
      {(accepts.length > 0 ? accepts : ['nothing: there is no halt, and loop.yaml is as approved']).map((line) => (
        <li key={line}>{line}</li>
      ))}
    </ul>
  );
}

/** Words for an agent that were typed and not yet taken, so that they outlast a refusal or a stray Escape. */
const drafts = new Map<string, string>();

function Field({ label, is, draft }: NonNullable<Wording['field']> & { draft: string }): JSX.Element {
  const [typedBefore] = useState(drafts.get(draft));
  return (
    <label class="field">
      <span>
        {label} {is === 'note' && <span class="muted">(optional)</span>}
      </span>
      {is === 'note' ? (
        <input name="reason" maxLength={4000} autoComplete="off" />
      ) : (
        <textarea
          name="reason"
          rows={4}
          required
          defaultValue={typedBefore}
          onInput={({ currentTarget }) => drafts.set(draft, currentTarget.value)}
          onKeyDown={submitOnControlEnter}
        />
      )}
    </label>
  );
}

function submitOnControlEnter(event: JSX.TargetedKeyboardEvent<HTMLTextAreaElement>): void {
  if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) event.currentTarget.form?.requestSubmit();
}

/** A key that is still held from opening the dialog, or the second half of a double click, confirms nothing. */
function ignoreUnlessFresh(event: KeyboardEvent | MouseEvent): void {
  const isButton = event.target instanceof HTMLButtonElement;
  const stale =
    'repeat' in event
      ? event.repeat && (event.key === 'Enter' || (event.key === ' ' && isButton))
      : event.detail > 1 && isButton;
  if (!stale) return;
  event.preventDefault();
  event.stopPropagation();
}

function pathOf(intent: Intent): string {
  return `${'loop' in intent ? `/loops/${intent.loop}` : 'task' in intent ? '/tasks' : ''}/${intent.verb}`;
}

/** What the person had before their eyes, for the server to hold the action to. */
function shownIn(intent: Intent, preview: Answer<ApprovalPreview> | null, refused: Refused | null): ActionOptions {
  if ('task' in intent)
    return { task: intent.task, ...intent.shown, with_later: refused?.inTheWay?.map(({ id }) => id) };
  if (intent.verb === 'thaw') return { everywhere: intent.everywhere };
  return preview?.known ? { token: preview.value.token } : {};
}

interface DialogProps {
  intent: Intent;
  /** What is behind the dialog may be out of date. */
  onRefused: () => void;
  onEnd: (acted: Acted | null) => void;
}

export function Dialog({ intent, onRefused, onEnd }: DialogProps): JSX.Element {
  const { verb } = intent;
  const draft = `${pathOf(intent)} ${'task' in intent ? intent.task : ''}`;
  const { question, effect, button, field, danger } = wordingOf(intent);
  const previewed = 'loop' in intent && (verb === 'approve' || verb === 'discard') ? intent.loop : null;
  const dialog = useRef<HTMLDialogElement>(null);
  const acted = useRef<Acted | null>(null);
  const [preview, setPreview] = useState<Answer<ApprovalPreview> | null>(null);
  const [looks, setLooks] = useState(0);
  const [busy, setBusy] = useState(false);
  const [refused, setRefused] = useState<Refused | null>(null);

  useLayoutEffect(() => dialog.current?.showModal(), []);
  // Never read again unasked: what is approved is what the person had before their eyes.
  useEffect(() => {
    if (previewed === null) return;
    const path = `/loops/${previewed}/${verb === 'discard' ? 'discard' : 'approval'}`;
    void get<ApprovalPreview>(path, AbortSignal.timeout(120_000)).then(setPreview);
  }, [looks]);

  const drift = preview?.known ? preview.value.drift : null;
  const unread = previewed !== null && drift !== null && (readDrift.get(previewed) ?? drift) !== drift;
  const mustLookAgain = previewed !== null && (refused !== null || preview?.known === false);
  const waiting = busy || (previewed !== null && preview === null);
  const inTheWay = refused?.inTheWay ?? [];
  const label = inTheWay.length > 0 ? `${button}, and send ${counted(inTheWay.length, 'task')} back too` : button;

  function end(result: Acted): void {
    acted.current = result;
    dialog.current?.close();
  }

  async function submit(form: FormData): Promise<void> {
    if (unread) {
      readDrift.set(previewed, 'not yet read again');
      location.hash = loopLink(previewed, 'diff');
      return end({ message: 'This is the diff as it is now. Nothing was done.', warnings: [] });
    }
    if (mustLookAgain) {
      setRefused(null);
      setPreview(null);
      return setLooks(looks + 1);
    }
    setBusy(true);
    const answer = await post<Acted>(pathOf(intent), {
      reason: (form.get('reason') as string | null)?.trim() || undefined,
      now: form.has('now'),
      everywhere: form.has('everywhere'),
      ...shownIn(intent, preview, refused),
    });
    setBusy(false);
    if (!answer.known) {
      onRefused();
      return setRefused(answer);
    }
    drafts.delete(draft);
    if (previewed !== null) readDrift.delete(previewed);
    end(answer.value);
  }

  return (
    <dialog
      ref={dialog}
      aria-labelledby="intent"
      onCancel={(event) => busy && event.preventDefault()}
      // A second Escape closes it whatever onCancel says, and a refusal would then be shown to nobody.
      onClose={() => (busy && acted.current === null ? dialog.current?.showModal() : onEnd(acted.current))}
      onKeyDownCapture={ignoreUnlessFresh}
      onClickCapture={ignoreUnlessFresh}
    >
      <form
        onSubmit={(event) => {
          event.preventDefault();
          if (!waiting) void submit(new FormData(event.currentTarget));
        }}
      >
        <h2 id="intent">{question}</h2>
        <p>{effect}</p>
        {previewed !== null && <Accepts preview={preview} />}
        {verb === 'answer' && 'task' in intent && intent.shown.question && (
          <p class="prose muted">{intent.shown.question}</p>
        )}
        {field && <Field {...field} draft={draft} />}
        {(verb === 'pause' || verb === 'halt') && (
          <label>
            <input type="checkbox" name="now" /> Interrupt the running tick too
          </label>
        )}
        {verb === 'freeze' && (
          <label>
            <input type="checkbox" name="everywhere" /> In every other project too
          </label>
        )}
        {(unread || refused) && (
          <div class="refusal" role="alert">
            {inTheWay.length > 0
              ? 'Nothing was changed, since later work cannot do without it:'
              : (refused?.why ?? 'The drift has changed since you read its diff.')}
            {refused?.lost && ', so this may not have been done.'}
            {inTheWay.length > 0 && (
              <ul aria-label="The tasks in the way">
                {inTheWay.map(({ id, title, why }) => (
                  <li key={id}>
                    <b>{title}</b>: {why}
                  </li>
                ))}
              </ul>
            )}
          </div>
        )}
        <div class="buttons">
          <button type="button" disabled={busy} onClick={() => dialog.current?.close()}>
            Cancel
          </button>
          <button class={danger ? 'danger' : 'primary'} aria-disabled={waiting}>
            {busy ? 'Working…' : unread ? 'Read the diff again' : mustLookAgain ? 'Look again' : label}
          </button>
        </div>
      </form>
    </dialog>
  );
}
