import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { ApiError, Live } from '../client/api.ts';
import { closeDrawer } from '../client/route.ts';

const LINE_CHARACTERS = 110;

export type WithChildren<Props = object> = Props & { children: ComponentChildren };
type Row<Value> = (value: Value, index: number) => ComponentChildren;

export const Card = (props: WithChildren<{ title: string; aside?: ComponentChildren }>) => (
  <section class="card" aria-label={props.title}>
    <header class="row spread">
      <h2>{props.title}</h2>
      <div class="row note">{props.aside}</div>
    </header>
    {props.children}
  </section>
);

/** `tone` is a phase or a state. It always comes with text, so colour is never the only cue. */
type ToneProps = WithChildren<{ tone: string; role?: 'alert' | 'status' }>;

export const Tag = ({ tone, ...rest }: ToneProps) => <span class="tag" data-tone={tone} {...rest} />;
export const Toned = ({ tone, ...rest }: ToneProps) => <span class="toned" data-tone={tone} {...rest} />;
export const Notice = ({ tone, ...rest }: ToneProps) => <p class="notice" data-tone={tone} {...rest} />;

export const Empty = ({ children }: WithChildren) => <p class="empty">{children}</p>;

export const RepositoryName = ({ path }: { path: string }) => (
  <span title={path}>
    in <code>{path.split('/').at(-1)}</code>
  </span>
);

export const ErrorNotice = ({ error }: { error: ApiError | undefined }) =>
  error ? (
    <Notice tone="failed" role="alert">
      {error.message}
    </Notice>
  ) : null;

/** One item in the list of a plan or a review. */
export const Entry = (props: WithChildren<Record<'id' | 'title' | 'aside', ComponentChildren>>) => (
  <li>
    <span class="id">{props.id}</span>
    <div>
      <p class="row spread">
        {props.title}
        <span class="note">{props.aside}</span>
      </p>
      {props.children}
    </div>
  </li>
);

export function Loaded<Value>(props: { live: Live<Value>; children: (value: Value) => ComponentChildren }) {
  const { value, error } = props.live;
  if (value === undefined) return error ? <ErrorNotice error={error} /> : <Empty>Loading…</Empty>;
  // An unreachable server (status 0) is reported once, at the top of the page.
  return (
    <>
      <ErrorNotice error={error?.status ? error : undefined} />
      {props.children(value)}
    </>
  );
}

/** The first `step` entries, and a button for more. With `list`, they are in a list of that class. */
export function Paged<Value>(props: { of: Value[]; step: number; list?: string; children: Row<Value> }) {
  const [count, setCount] = useState(props.step);
  const left = props.of.length - count;
  const shown = props.of.slice(0, count).map(props.children);
  return (
    <>
      {props.list ? <ol class={props.list}>{shown}</ol> : shown}
      {left > 0 && (
        <button type="button" class="more" onClick={() => setCount(2 * count)}>
          Show {Math.min(left, count)} more{left > count && ` of ${left}`}
        </button>
      )}
    </>
  );
}

/** Shows the start or the end of a long text, with a button for the rest. */
export function Collapsible(props: { text: string; lines?: number; keep?: 'start' | 'end' }) {
  const { text, lines = 14, keep = 'start' } = props;
  const [open, setOpen] = useState(false);
  const whole = text.trimEnd();
  const range = (count: number) => (keep === 'start' ? [0, count] : [-count]);
  const rows = whole.slice(...range(lines * LINE_CHARACTERS)).split('\n');
  const part = rows.slice(...range(lines)).join('\n');
  return (
    <div class="folded">
      <pre>{open ? whole : part}</pre>
      {part !== whole && (
        <button type="button" class="more" aria-expanded={open} onClick={() => setOpen(!open)}>
          {open ? 'Show less' : 'Show all'}
        </button>
      )}
    </div>
  );
}

/** Rows with no value are left out. */
export const Facts = ({ rows }: { rows: [name: string, value: ComponentChildren][] }) => (
  <dl class="facts">
    {rows
      .filter(([, value]) => value)
      .map(([name, value], index) => (
        <div key={index}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
  </dl>
);

export const ProgressBar = ({ done, total }: { done: number; total: number }) => (
  <span class="meter" aria-hidden="true">
    <span style={{ width: `${total > 0 ? (100 * done) / total : 0}%` }} />
  </span>
);

/** The browser's own dialog keeps the focus inside, closes on Escape, and gives the focus back. */
export function Drawer(props: { title: string; view: ComponentChildren }) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} closedby="any" aria-label={props.title} onClose={closeDrawer}>
      <header class="spread">
        <h2>{props.title}</h2>
        <button type="button" onClick={() => dialog.current?.close()}>
          Close
        </button>
      </header>
      <div class="stack">{props.view}</div>
    </dialog>
  );
}
