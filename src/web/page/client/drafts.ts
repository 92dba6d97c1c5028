// What is being typed is kept in local storage, so that it survives navigation, a reload and a new tab.
import { useEffect, useState } from 'preact/hooks';

const PREFIX = 'draft ';

const listeners = new Set<() => void>();
function notify(): void {
  for (const listener of listeners) listener();
}
addEventListener('storage', notify);

export const draftOf = (key: string): string => localStorage.getItem(PREFIX + key) ?? '';

export const draftsUnder = (start: string): string[] =>
  Object.keys(localStorage).flatMap(
    (key) => (key.startsWith(PREFIX + start) && localStorage.getItem(key)) || [],
  );

export function keepDraft(key: string, text: string): void {
  if (text === '') localStorage.removeItem(PREFIX + key);
  else localStorage.setItem(PREFIX + key, text);
  notify();
}

export function useDraft(key: string) {
  const [, show] = useState(() => draftOf(key));
  useEffect(() => {
    const follow = () => show(draftOf(key));
    follow();
    listeners.add(follow);
    return () => void listeners.delete(follow);
  }, [key]);
  return [draftOf(key), (text: string) => keepDraft(key, text)] as const;
}

/** What stays in a box once `sent` has gone, since the owner may have typed on meanwhile. */
export const unsent = (words: string, sent: string): string =>
  words.startsWith(sent) ? words.slice(sent.length).trimStart() : words;
