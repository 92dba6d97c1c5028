// The comments on a landed item that have yet to be sent. They are drafts, so they survive a reload.
import { useDraft, useDraftsUnder } from './drafts.ts';

type Place = { path: string; side: 'old' | 'new' };
export type LineComment = Place & { lines: [first: number, last: number]; words: string };

/** `words` are on the whole change. */
type Draft = { item: string; words: string; onLines: LineComment[] };

const keyOf = (loop: string, item = '') => `comments ${loop} ${item}`;

const written = ({ words, onLines }: Draft) =>
  [{ words }, ...onLines].filter((one) => one.words.trim() !== '');

export type Comments = ReturnType<typeof useComments>;

export function useComments(loop: string, item: string) {
  const [text, keep] = useDraft(keyOf(loop, item));
  const draft: Draft = text ? JSON.parse(text) : { item, words: '', onLines: [] };
  const { onLines } = draft;
  function update(change: Partial<Draft>): void {
    const next = { ...draft, ...change };
    keep(next.words === '' && next.onLines.length === 0 ? '' : JSON.stringify(next));
  }
  const replace = (old: LineComment, next: LineComment | null) =>
    update({ onLines: onLines.flatMap((one) => (one === old ? (next ?? []) : one)) });

  /** With `extend`, the latest comment in that file is stretched to this line. */
  function open({ line, ...place }: Place & { line: number }, extend: boolean): void {
    const inFile = onLines.filter(({ path, side }) => path === place.path && side === place.side);
    const last = inFile.at(-1);
    if (extend && last)
      replace(last, { ...last, lines: [Math.min(line, last.lines[0]), Math.max(line, last.lines[0])] });
    else if (!inFile.some(({ lines }) => lines[1] === line))
      update({ onLines: [...onLines, { ...place, lines: [line, line], words: '' }] });
  }
  return {
    ...{ ...draft, open, replace, written: written(draft) },
    setWords: (words: string) => update({ words }),
    clear: () => keep(''),
  };
}

/** The items of a loop that have comments which were not sent. */
export const useUnsent = (loop: string): string[] =>
  useDraftsUnder(keyOf(loop), (texts) =>
    texts
      .map((text): Draft => JSON.parse(text))
      .flatMap((draft) => (written(draft).length > 0 ? [draft.item] : [])),
  );
