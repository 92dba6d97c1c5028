import { z } from 'zod';
import { byMeaning } from './embeddings.ts';
import { indexOf } from './lexical-index.ts';
import { linesThatFit, tool } from './tool.ts';

const SHOWN = 5;
/** Up to this many passages are all compared by meaning. Of more, only the best by their words are. */
const ALL_EMBEDDED = 2000;
const SHORTLIST = 200;

export const retrieve = tool({
  name: 'retrieve',
  description: 'Find code like a snippet or a description.',
  effect: 'reads',
  parameters: z.object({ query: z.string().trim().min(1).max(4000) }),
  async use({ query }, bench) {
    const files = (await bench.engine.files()).filter(({ path }) => bench.mayRead(path));
    const index = await indexOf(files, bench);
    const byWords = index.search(query);
    const candidates = index.passages.length <= ALL_EMBEDDED ? index.passages : byWords.slice(0, SHORTLIST);
    const ranked = (await byMeaning(query, candidates, bench)) ?? byWords;
    const lines = ranked
      .slice(0, SHOWN)
      .flatMap(({ path, line, text }) => [`${path}:${line}`, ...text.split('\n'), '']);
    const shown = linesThatFit(lines, bench.maxChars / 2, 300);
    return shown.join('\n').trim() || 'Nothing is like that.';
  },
});
