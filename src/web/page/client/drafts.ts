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

/** Renders again whenever what `read` gives changes. */
function useStored(key: string, read: () => string): void {
  const [, show] = useState(read);
  useEffect(() => {
    const follow = () => show(read());
    follow();
    listeners.add(follow);
    return () => void listeners.delete(follow);
  }, [key]);
}

export function useDraft(key: string) {
  useStored(key, () => draftOf(key));
  return [draftOf(key), (text: string) => keepDraft(key, text)] as const;
}

/** `pick` gives the little that is shown of them, so that a keystroke seldom renders anything again. */
export function useDraftsUnder(start: string, pick: (drafts: string[]) => string[]): string[] {
  useStored(start, () => JSON.stringify(pick(draftsUnder(start))));
  return pick(draftsUnder(start));
}

/** What stays in a box once `sent` has gone, since the owner may have typed on meanwhile. */
export const unsent = (words: string, sent: string): string =>
  words.startsWith(sent) ? words.slice(sent.length).trimStart() : words;
