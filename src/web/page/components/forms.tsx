// The pieces that the owner acts with.
import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';

export const draftOf = (key: string): string => sessionStorage.getItem(key) ?? '';

/** Words being typed are kept for the tab, so they outlive an update, a change of view and a reload. */
export function useDraft(key: string) {
  const [words, setWords] = useState(() => draftOf(key));
  function keep(next: string): void {
    setWords(next);
    if (next === '') sessionStorage.removeItem(key);
    else sessionStorage.setItem(key, next);
  }
  return [words, keep] as const;
}

type TextAreaProps = { label: string; hint: string; words: string; onChange: (words: string) => void };

/** Enter makes a new line, and Ctrl or Cmd with it sends the form. */
export const TextArea = ({ label, hint, words, onChange: onWords }: TextAreaProps) => (
  <textarea
    aria-label={label}
    placeholder={hint}
    rows={1}
    value={words}
    onInput={(event) => onWords(event.currentTarget.value)}
    onKeyDown={({ key, ctrlKey, metaKey, currentTarget }) => {
      if (key === 'Enter' && (ctrlKey || metaKey)) currentTarget.form?.requestSubmit();
    }}
  />
);

type FormProps = { class: string; label: string; onSubmit: () => void; children: ComponentChildren };

export function Form(props: FormProps) {
  function submit(event: Event) {
    event.preventDefault();
    props.onSubmit();
  }
  return (
    <form class={props.class} aria-label={props.label} onSubmit={submit}>
      {props.children}
    </form>
  );
}

type ButtonProps = { label: string; disabled?: boolean; primary?: boolean; onPress?: () => void };

/** With no `onPress` it sends its form. One that is `off` keeps the focus, which a disabled one would lose. */
export const Button = ({ label, disabled: off, primary, onPress }: ButtonProps) => (
  <button
    type={onPress ? 'button' : 'submit'}
    class={primary ? 'primary' : ''}
    aria-disabled={off}
    onClick={onPress}
  >
    {label}
  </button>
);

type ChoicesProps = { look?: 'tabs'; picked: number | null; onPick: (index: number) => void };

/** A button for each name, with a remark after it if there is one. */
export const Choices = (props: ChoicesProps & { of: [name: string, remark?: string | false][] }) => (
  <div class={`row ${props.look ?? 'options'}`}>
    {props.of.map(([name, remark], index) => (
      <button
        key={index}
        type="button"
        aria-pressed={index === props.picked}
        onClick={() => props.onPick(index)}
      >
        {name}
        {remark && <small class="faint"> {remark}</small>}
      </button>
    ))}
  </div>
);
