import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';

export const draftOf = (key: string): string => sessionStorage.getItem(key) ?? '';

/** Keeps text that is being typed in session storage, so that it survives updates, navigation and a reload. */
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

/** Enter makes a new line, and Ctrl-Enter or Cmd-Enter submits the form. */
export const TextArea = ({ label, hint, words, onChange }: TextAreaProps) => (
  <textarea
    aria-label={label}
    placeholder={hint}
    rows={1}
    value={words}
    onInput={(event) => onChange(event.currentTarget.value)}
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

/** Without `onPress` it submits its form. It uses `aria-disabled`, because `disabled` would lose the focus. */
export const Button = ({ label, disabled, primary, onPress }: ButtonProps) => (
  <button
    type={onPress ? 'button' : 'submit'}
    class={primary ? 'primary' : ''}
    aria-disabled={disabled}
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
