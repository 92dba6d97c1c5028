// A lexical index of the project. It is keyed by blob, so a file is read and indexed again only once it has changed.
import { setImmediate as yieldToOthers } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import MiniSearch from 'minisearch';
import { stemmer } from 'stemmer';
import { batches, wordList } from '../../../lists.ts';
import type { TrackedFile } from '../../pass/agent.ts';
import { type ToolContext, ToolError } from './tool.ts';

const LINES = 30;
const MAX_PASSAGE_CHARS = 2000;
const MAX_FILE_BYTES = 200_000;
const MAX_CHARS = 32 * 2 ** 20;
/** When old versions of files take up more than this, the index is rebuilt. */
const MAX_STALE_CHARS = 8 * 2 ** 20;
const FILES_AT_ONCE = 200;
const EXPIRY_WHEN_UNUSED = { ttl: 600_000, ttlAutopurge: true, updateAgeOnGet: true };
const GENERATED = /(^|\/)(node_modules|vendor)\/|\.(lock|sum|map|svg|min\.\w+)$|-lock\.(json|yaml)$/;

type Piece = { id: string; blob: string; line: number; text: string };
export type Passage = Piece & { path: string };
type Index = { words: MiniSearch<Piece>; blobs: Map<string, { pieces: Piece[]; chars: number }> };

/** One for each loop, which its passes share. */
const indexes = new LRUCache<string, Index>({ max: 2, ...EXPIRY_WHEN_UNUSED });

/** `parseHTTPHeader` and `parse_http_header` are the same three words. */
const tokenize = (text: string) => text.match(/\p{Lu}?\p{Ll}+|\p{Lu}+(?!\p{Ll})|\p{Lo}+|\d+/gu) ?? [];

const STOP_WORDS = new Set(
  wordList(`a an and are as at be by code do does for from how if in is it its of on or that the this to was what when
    where which with`),
);

/** Stemming is slow, and code repeats its words. */
const stems = new LRUCache<string, string>({ max: 50_000, memoMethod: (word) => stemmer(word) });

const processTerm = (word: string) =>
  STOP_WORDS.has(word.toLowerCase()) ? null : stems.memo(word.toLowerCase());

export const termsOf = (text: string): string[] => tokenize(text).flatMap((word) => processTerm(word) ?? []);

function piecesOf(blob: string, content: string): Piece[] {
  const lines = content.replace(/^\uFEFF/, '').split(/\r?\n/);
  return batches(lines, LINES).flatMap((part, number) => {
    const text = part.join('\n').trimEnd().slice(0, MAX_PASSAGE_CHARS);
    return text ? [{ id: `${blob}:${number}`, blob, line: number * LINES + 1, text }] : [];
  });
}

const charsIn = ({ blobs }: Index, ids: Iterable<string>) =>
  [...ids].reduce((sum, id) => sum + (blobs.get(id)?.chars ?? 0), 0);

async function update(index: Index, blobs: string[], { engine, redact, signal }: ToolContext): Promise<void> {
  const unread = blobs.filter((blob) => !index.blobs.has(blob));
  let chars = charsIn(index, blobs);
  for (const batch of batches(unread, FILES_AT_ONCE)) {
    const texts = await engine.texts(batch, MAX_FILE_BYTES);
    for (const blob of batch) {
      await yieldToOthers();
      signal.throwIfAborted();
      // Another pass may have got here first.
      if (index.blobs.has(blob)) continue;
      if (chars > MAX_CHARS) throw new ToolError('this project has over 32 MB of text. Use grep.');
      const text = redact(texts.get(blob) ?? '');
      const pieces = piecesOf(blob, text);
      index.words.addAll(pieces);
      index.blobs.set(blob, { pieces, chars: text.length });
      chars += text.length;
    }
  }
}

export async function loadIndex(files: TrackedFile[], context: ToolContext) {
  const paths = new Map(files.flatMap(({ path, blob }) => (GENERATED.test(path) ? [] : [[blob, path]])));
  let index = indexes.get(context.engine.indexFolder);
  if (!index || charsIn(index, index.blobs.keys()) - charsIn(index, paths.keys()) > MAX_STALE_CHARS) {
    index = { words: new MiniSearch<Piece>({ fields: ['text'], tokenize, processTerm }), blobs: new Map() };
    indexes.set(context.engine.indexFolder, index);
  }
  await update(index, [...paths.keys()], context);

  const passages = [...paths].flatMap(([blob, path]) =>
    (index.blobs.get(blob)?.pieces ?? []).map((piece): Passage => ({ ...piece, path })),
  );
  const present = new Map(passages.map((passage) => [passage.id, passage]));
  const search = (query: string) =>
    index.words.search(query).flatMap(({ id, score }) => {
      const passage = present.get(id);
      return passage ? [{ ...passage, score }] : [];
    });
  return { passages, search };
}
