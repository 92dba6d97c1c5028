import { setImmediate as yieldToOthers } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import MiniSearch from 'minisearch';
import { z } from 'zod';
import type { TrackedFile } from '../../pass/agent.ts';
import { byMeaning } from './embeddings.ts';
import { linesThatFit, type ToolContext, ToolError, tool } from './tool.ts';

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

// A lexical index of the project. It is keyed by blob, so a file is read and indexed again only once it has changed.

const LINES = 30;
const LONGEST_PASSAGE = 2000;
const LONGEST_FILE = 200_000;
const MOST_CHARS = 32 * 2 ** 20;
/** Of files as they once were. Past this, the index is begun again. */
const MOST_STALE_CHARS = 8 * 2 ** 20;
const FILES_AT_ONCE = 200;
const UNUSED_MS = 600_000;
const GENERATED = /(^|\/)(node_modules|vendor)\/|\.(lock|sum|map|svg|min\.\w+)$|-lock\.(json|yaml)$/;

type Piece = { id: string; blob: string; line: number; text: string };
type Passage = Piece & { path: string };
type Index = { words: MiniSearch<Piece>; blobs: Map<string, { pieces: Piece[]; chars: number }> };

/** One for each loop, which its passes share. */
const indexes = new LRUCache<string, Index>({
  max: 2,
  ttl: UNUSED_MS,
  ttlAutopurge: true,
  updateAgeOnGet: true,
});

/** `parseHTTPHeader` and `parse_http_header` are the same three words. */
const tokenize = (text: string): string[] =>
  text.match(/\p{Lu}?\p{Ll}+|\p{Lu}+(?!\p{Ll})|\p{Lo}+|\d+/gu) ?? [];

function piecesOf(blob: string, text: string): Piece[] {
  const lines = text.replace(/^\uFEFF/, '').split(/\r?\n/);
  return Array.from({ length: Math.ceil(lines.length / LINES) }, (_, number) => {
    const first = number * LINES;
    const part = lines.slice(first, first + LINES).join('\n');
    return { id: `${blob}:${number}`, blob, line: first + 1, text: part.trimEnd().slice(0, LONGEST_PASSAGE) };
  }).filter((piece) => piece.text);
}

const charsIn = ({ blobs }: Index, ids: Iterable<string>) =>
  [...ids].reduce((sum, id) => sum + (blobs.get(id)?.chars ?? 0), 0);

async function update(index: Index, blobs: string[], { engine, redact, signal }: ToolContext): Promise<void> {
  const unread = blobs.filter((blob) => !index.blobs.has(blob));
  let chars = charsIn(index, blobs);
  for (let at = 0; at < unread.length; at += FILES_AT_ONCE) {
    const batch = unread.slice(at, at + FILES_AT_ONCE);
    const texts = await engine.texts(batch, LONGEST_FILE);
    for (const blob of batch) {
      await yieldToOthers();
      signal.throwIfAborted();
      // Another pass may have got here first.
      if (index.blobs.has(blob)) continue;
      if (chars > MOST_CHARS) throw new ToolError('this project has over 32 MB of text. Use grep.');
      const text = redact(texts.get(blob) ?? '');
      const pieces = piecesOf(blob, text);
      index.words.addAll(pieces);
      index.blobs.set(blob, { pieces, chars: text.length });
      chars += text.length;
    }
  }
}

export async function indexOf(files: TrackedFile[], bench: ToolContext) {
  const paths = new Map(files.flatMap(({ path, blob }) => (GENERATED.test(path) ? [] : [[blob, path]])));
  let index = indexes.get(bench.engine.indexFolder);
  if (!index || charsIn(index, index.blobs.keys()) - charsIn(index, paths.keys()) > MOST_STALE_CHARS) {
    index = { words: new MiniSearch<Piece>({ fields: ['text'], tokenize }), blobs: new Map() };
    indexes.set(bench.engine.indexFolder, index);
  }
  await update(index, [...paths.keys()], bench);

  const passages = [...paths].flatMap(([blob, path]) =>
    (index.blobs.get(blob)?.pieces ?? []).map((piece): Passage => ({ ...piece, path })),
  );
  const present = new Map(passages.map((passage) => [passage.id, passage]));
  const search = (query: string): Passage[] =>
    index.words
      .search(query, { prefix: (word) => word.length > 3 })
      .flatMap(({ id }) => present.get(id) ?? []);
  return { passages, search };
}
