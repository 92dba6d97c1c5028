// Parses YAML or JSON against a schema. Every error names the file and the line.

import { isMap, isScalar, isSeq, Lexer, LineCounter, parseAllDocuments, type YAMLError } from 'yaml';
import { z } from 'zod';
import { UserError } from '../../errors.ts';
import { coerceToSchema, normalizeKey, type Path } from './coerce.ts';
import { explain } from './explain.ts';
import type { NamedText } from './read-text.ts';

export type Parsed<T> = {
  value: T;
  /** An error with the line of `path`, or of its nearest ancestor that is in the file. */
  errorAt(path: Path, message: string): UserError;
};

/** Parsing time depends on tokens, not bytes. This allows 300 for each of 2,000 items. */
const MAX_TOKENS = 600_000;

const QUOTE_IT = 'If the value is text that holds ": " or starts with a symbol, put it in quotes.';

export type Document = ReturnType<typeof openDocument>;

export function openDocument({ name, text }: NamedText) {
  assertTokenLimit(name, text);
  const lineCounter = new LineCounter();
  const errorAtOffset = (offset: number, message: string) =>
    new UserError(`${name}:${Math.max(1, lineCounter.linePos(offset).line)}: ${message}`);

  const options = { lineCounter, prettyErrors: false, uniqueKeys: false };
  const documents = parseAllDocuments(stripJsonComments(stripPasteArtifacts(text)), options);
  const [error] = documents.flatMap(({ errors }) => errors);
  if (error) throw errorAtOffset(error.pos[0], syntaxMessage(error));
  const filled = documents.filter(({ contents }) => !isScalar(contents) || contents.value !== null);
  const [document, second] = filled;
  if (second) throw errorAtOffset(second.range[0], 'a second document starts here. Remove the "---" line.');

  const root = document?.contents ?? null;

  function read<Schema extends z.ZodType>(schema: Schema): Parsed<z.output<Schema>> {
    const { value, offsetOf } = coerceToSchema(root, z.toJSONSchema(schema, { io: 'input' }), errorAtOffset);
    const errorAt = (path: Path, message: string) => errorAtOffset(offsetOf(path), message);
    const parsed = schema.safeParse(value ?? {}, { reportInput: true });
    if (parsed.success) return { value: parsed.data, errorAt };
    const { path, message } = explain(parsed.error.issues);
    throw errorAt(path, message);
  }

  /** Whether the document has this key, or for a list, whether its first entry does. */
  function has(key: string): boolean {
    const map = isSeq(root) ? root.items[0] : root;
    return isMap(map) && map.items.some((pair) => normalizeKey(String(pair.key)) === normalizeKey(key));
  }
  return { name, isList: isSeq(root), has, read };
}

function assertTokenLimit(name: string, text: string): void {
  const tooMany = `${name} has over ${MAX_TOKENS} keys, values and separators. Split it, or shorten its lists.`;
  let count = 0;
  for (const _token of new Lexer().lex(text)) if (++count > MAX_TOKENS) throw new UserError(tooMany);
}

/** Removes the no-break spaces and code fence of text pasted from a web page or chat. Keeps line numbers. */
function stripPasteArtifacts(text: string): string {
  const plain = text.replace(/[\u00A0\u202F]/g, ' ');
  return plain.trimStart().startsWith('```') ? plain.replace(/^```\w*$/gm, '') : plain;
}

/** Allows whole-line `//` comments in JSON. */
function stripJsonComments(text: string): string {
  const bare = text.replace(/^[ \t]*\/\/.*$/gm, '');
  return /^\s*[[{]/.test(bare) ? bare : text;
}

function syntaxMessage({ code, message }: YAMLError): string {
  if (code === 'TAB_AS_INDENT') return 'this line is indented with a tab. Use spaces.';
  if (code === 'RESOURCE_EXHAUSTION') return 'this is nested too deeply to be read.';
  return `this is not valid YAML or JSON (${message.slice(0, 200)}). Check the indentation. ${QUOTE_IT}`;
}
