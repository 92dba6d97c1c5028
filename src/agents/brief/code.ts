// The code in a brief.
import { counted, fenced, firstOf } from '../../text.ts';
import type { BriefSection } from './brief.ts';

const MAX_USES = 40;

export type Excerpt = { path: string; text: string; lineCount: number; isWhole: boolean };

/** The code around an item. `unshown` are the entries of its `reads` that have no excerpt. */
export type Surroundings = { excerpts: Excerpt[]; unshown: string[]; map: string; uses: string[] };

/** An excerpt is never cut further, since a model may write back what it was shown. */
export function codeSections({ excerpts, map, uses }: Surroundings): BriefSection[] {
  const files = excerpts.map(({ path, text, lineCount, isWhole }) => ({
    title: `File ${JSON.stringify(path)}, ${isWhole ? 'whole' : 'in part'} (${counted(lineCount, 'line')})`,
    body: fenced(text.trimEnd()),
  }));
  const lines = (title: string, body: string) => {
    const cut = (room: number) => body.slice(0, room).replace(/.*$/, '…');
    return { title, body, weight: 1, fence: true, cut };
  };
  return [
    ...files,
    lines('Definitions nearby, with their lines', map),
    lines('Other lines that hold the names in the task', firstOf(uses, MAX_USES).join('\n')),
  ];
}
