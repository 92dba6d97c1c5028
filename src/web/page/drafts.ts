// Words being typed are kept for the tab, so they outlive an update, a change of view and a reload.
import { useState } from 'preact/hooks';

export const draftOf = (key: string): string => sessionStorage.getItem(key) ?? '';

export function useDraft(key: string) {
  const [words, setWords] = useState(() => draftOf(key));
  function keep(next: string): void {
    setWords(next);
    if (next === '') sessionStorage.removeItem(key);
    else sessionStorage.setItem(key, next);
  }
  return [words, keep] as const;
}
