import { useState } from 'preact/hooks';
import { type ApiError, type Result, refresh } from '../client/api.ts';
import { ErrorNotice, type WithChildren } from './display.tsx';

type TextAreaProps = {
  label: string;
  hint: string;
  words: string;
  autofocus?: boolean;
  onChange: (words: string) => void;
};

/** Enter makes a new line, and Ctrl-Enter or Cmd-Enter submits the form. */
export const TextArea = ({ label, hint, words, autofocus, onChange }: TextAreaProps) => (
  <textarea
    aria-label={label}
    placeholder={hint}
    rows={1}
    autofocus={autofocus}
    value={words}
    onInput={(event) => onChange(event.currentTarget.value)}
    onKeyDown={({ key, ctrlKey, metaKey, currentTarget }) => {
      if (key === 'Enter' && (ctrlKey || metaKey)) currentTarget.form?.requestSubmit();
    }}
  />
);

type FormProps = WithChildren<{
  class: string;
  label: string;
  tabIndex?: number;
  id?: string;
  onSubmit: () => void;
}>;

export function Form({ label, onSubmit, ...rest }: FormProps) {
  function submit(event: Event) {
    event.preventDefault();
    onSubmit();
  }
  return <form aria-label={label} onSubmit={submit} {...rest} />;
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

type Choice = [name: string, remark?: string | false];
type ChoicesProps = { of: Choice[]; look?: 'tabs'; picked: number | null; onPick: (index: number) => void };

/** A button for each name, with a remark after it if there is one. */
export const Choices = ({ of, look, picked, onPick }: ChoicesProps) => (
  <div class={`row ${look ?? 'options'}`}>
    {of.map(([name, remark], index) => (
      <button key={index} type="button" aria-pressed={index === picked} onClick={() => onPick(index)}>
        {name}
        {remark && <small class="faint"> {remark}</small>}
      </button>
    ))}
  </div>
);

/** Runs the owner's actions one at a time. While one is running, another is ignored. */
export function useAction() {
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState<ApiError>();
  async function run<Value>(start: () => Promise<Result<Value>>, then?: (value: Value) => void) {
    if (busy) return;
    setBusy(true);
    setError(undefined);
    const result = await start();
    setBusy(false);
    if (result.error) setError(result.error);
    else then?.(result.value);
    refresh();
  }
  return { busy, errorNotice: <ErrorNotice error={error} />, run };
}
