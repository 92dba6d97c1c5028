// The small pieces that every view is made of.
import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { ApiError } from '../client/api.ts';
import type { Live } from '../client/hooks.ts';
import { Button } from './forms.tsx';

const LINE_CHARACTERS = 110;

type WithChildren<Props = object> = Props & { children: ComponentChildren };

export const Card = (props: WithChildren<{ title: string; aside?: ComponentChildren }>) => (
  <section class="card" aria-label={props.title}>
    <header class="row spread">
      <h2>{props.title}</h2>
      <div class="row note">{props.aside}</div>
    </header>
    {props.children}
  </section>
);

/** `tone` is a phase or a state. The colour never stands alone. */
export const Tag = ({ tone, children }: WithChildren<{ tone: string }>) => (
  <span class="tag" data-tone={tone}>
    {children}
  </span>
);

export const Toned = ({ tone, children }: WithChildren<{ tone: string }>) => (
  <span class="toned" data-tone={tone}>
    {children}
  </span>
);

export const Notice = ({
  tone,
  role,
  children,
}: WithChildren<{ tone: string; role?: 'alert' | 'status' }>) => (
  <p class="notice" data-tone={tone} role={role}>
    {children}
  </p>
);

export const Empty = ({ children }: WithChildren) => <p class="empty">{children}</p>;

export const ErrorNotice = ({ trouble }: { trouble: ApiError | undefined }) =>
  trouble ? (
    <Notice tone="failed" role="alert">
      {trouble.message}
    </Notice>
  ) : null;

/** An item, in a list that is read from top to bottom. */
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
  const { value, trouble } = props.live;
  if (value === undefined) return trouble ? <ErrorNotice trouble={trouble} /> : <Empty>Loading…</Empty>;
  // A server that is gone is told of once, at the top of the page.
  return (
    <>
      <ErrorNotice trouble={trouble?.status ? trouble : undefined} />
      {props.children(value)}
    </>
  );
}

/** The first `step` entries, and a button for more. With `list`, they are in a list of that class. */
export function Paged<Value>(props: {
  of: Value[];
  step: number;
  list?: string;
  children: (value: Value, index: number) => ComponentChildren;
}) {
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

/** A long text shows its start, or its end if that is where it tells. */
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

/** Rows with nothing to say are left out. */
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
export function Drawer(props: WithChildren<{ title: string; close: string }>) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} closedby="any" aria-label={props.title} onClose={() => location.assign(props.close)}>
      <header class="spread">
        <h2>{props.title}</h2>
        <Button label="Close" onPress={() => dialog.current?.close()} />
      </header>
      <div class="stack">{props.children}</div>
    </dialog>
  );
}
