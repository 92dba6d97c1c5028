// The small pieces that every view is made of.
import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import type { Trouble } from './api.ts';
import type { Live } from './live.ts';

const LINE_CHARACTERS = 110;

export function Card(props: { title: string; aside?: ComponentChildren; children: ComponentChildren }) {
  return (
    <section class="card" aria-label={props.title}>
      <header>
        <h2>{props.title}</h2>
        <div class="aside">{props.aside}</div>
      </header>
      {props.children}
    </section>
  );
}

/** `tone` is a phase or a state. The colour never stands alone. */
export const Tag = ({ tone, children }: { tone: string; children: ComponentChildren }) => (
  <span class="tag" data-tone={tone}>
    {children}
  </span>
);

export const Empty = ({ children }: { children: ComponentChildren }) => <p class="empty">{children}</p>;

export const Problem = ({ trouble }: { trouble: Trouble | undefined }) =>
  trouble ? (
    <p class="notice" data-tone="failed" role="alert">
      {trouble.message}
    </p>
  ) : null;

export function Loaded<Value>(props: { live: Live<Value>; children: (value: Value) => ComponentChildren }) {
  const { value, trouble } = props.live;
  if (value === undefined) return trouble ? <Problem trouble={trouble} /> : <Empty>Loading…</Empty>;
  // A server that is gone is told of once, at the top of the page.
  return (
    <>
      <Problem trouble={trouble?.status ? trouble : undefined} />
      {props.children(value)}
    </>
  );
}

/** The first `step` entries, and a button for more. */
export function Some<Entry>(props: {
  of: Entry[];
  step: number;
  children: (shown: Entry[]) => ComponentChildren;
}) {
  const [count, setCount] = useState(props.step);
  const left = props.of.length - count;
  return (
    <>
      {props.children(props.of.slice(0, count))}
      {left > 0 && (
        <button type="button" class="more" onClick={() => setCount(2 * count)}>
          Show {Math.min(left, count)} more{left > count && ` of ${left}`}
        </button>
      )}
    </>
  );
}

/** A long text shows its start, or its end if that is where it tells. */
export function Folded(props: { text: string; lines?: number; keep?: 'start' | 'end' }) {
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

export const Meter = ({ done, total }: { done: number; total: number }) => (
  <span class="meter" aria-hidden="true">
    <span style={{ width: `${total > 0 ? (100 * done) / total : 0}%` }} />
  </span>
);

/** Enter makes a new line, and Ctrl or Cmd with it sends the form. */
export function Words(props: {
  label: string;
  hint: string;
  words: string;
  onWords: (words: string) => void;
}) {
  return (
    <textarea
      aria-label={props.label}
      placeholder={props.hint}
      rows={1}
      value={props.words}
      onInput={(event) => props.onWords(event.currentTarget.value)}
      onKeyDown={({ key, ctrlKey, metaKey, currentTarget }) => {
        if (key === 'Enter' && (ctrlKey || metaKey)) currentTarget.form?.requestSubmit();
      }}
    />
  );
}

export function Form(props: {
  class: string;
  label: string;
  onSend: () => void;
  children: ComponentChildren;
}) {
  function submit(event: Event) {
    event.preventDefault();
    props.onSend();
  }
  return (
    <form class={props.class} aria-label={props.label} onSubmit={submit}>
      {props.children}
    </form>
  );
}
