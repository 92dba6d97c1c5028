// Reads YAML or JSON against a schema. Every error names the file and the line.
import { isMap, isScalar, isSeq, Lexer, LineCounter, parseAllDocuments, type YAMLError } from 'yaml';
import { z } from 'zod';
import { UserError } from '../../errors.ts';
import { coerceToSchema, normalizeKey, type Path } from './coerce.ts';
import { explain } from './schema-errors.ts';
import type { Source } from './source.ts';

export type Parsed<T> = {
  value: T;
  /** An error that points at the line of `path`, or of the nearest thing around it that is in the file. */
  errorAt(path: Path, message: string): UserError;
};

/** Parsing costs by the token, not by the byte. This leaves 300 for each of 2,000 items. */
const MOST_TOKENS = 600_000;

const QUOTE_IT = 'If the value is text that holds ": " or starts with a symbol, put it in quotes.';

export type Document = ReturnType<typeof openDocument>;

export function openDocument({ name, text }: Source) {
  assertFewTokens(name, text);
  const lineCounter = new LineCounter();
  const mistake = (offset: number, message: string) =>
    new UserError(`${name}:${Math.max(1, lineCounter.linePos(offset).line)}: ${message}`);

  const documents = parseAllDocuments(stripJsonComments(stripPasteArtifacts(text)), {
    lineCounter,
    prettyErrors: false,
    uniqueKeys: false,
  });
  const [error] = documents.flatMap(({ errors }) => errors);
  if (error) throw mistake(error.pos[0], syntaxMessage(error));
  const [document, second] = documents.filter(
    ({ contents }) => !isScalar(contents) || contents.value !== null,
  );
  if (second) throw mistake(second.range[0], 'a second document starts here. Remove the "---" line.');

  const root = document?.contents ?? null;

  function read<Schema extends z.ZodType>(schema: Schema): Parsed<z.output<Schema>> {
    const { value, offsetOf } = coerceToSchema(root, z.toJSONSchema(schema, { io: 'input' }), mistake);
    const mistakeAt = (path: Path, message: string) => mistake(offsetOf(path), message);
    const parsed = schema.safeParse(value ?? {}, { reportInput: true });
    if (parsed.success) return { value: parsed.data, errorAt: mistakeAt };
    const { path, message } = explain(parsed.error.issues);
    throw mistakeAt(path, message);
  }

  /** Whether the document has this key, or for a list, whether its first entry does. */
  function has(key: string): boolean {
    const map = isSeq(root) ? root.items[0] : root;
    return isMap(map) && map.items.some((pair) => normalizeKey(String(pair.key)) === normalizeKey(key));
  }
  return { name, isList: isSeq(root), has, read };
}

function assertFewTokens(name: string, text: string): void {
  let count = 0;
  for (const _token of new Lexer().lex(text)) {
    if (++count > MOST_TOKENS) {
      throw new UserError(
        `${name} has over ${MOST_TOKENS} keys, values and separators. Split it, or shorten its lists.`,
      );
    }
  }
}

/** Text copied from a page or a chat brings no-break spaces and a code fence along. Lines keep their numbers. */
function stripPasteArtifacts(text: string): string {
  const plain = text.replace(/[\u00A0\u202F]/g, ' ');
  return plain.trimStart().startsWith('```') ? plain.replace(/^```\w*$/gm, '') : plain;
}

/** JSON as editors allow it, with lines of comment. */
function stripJsonComments(text: string): string {
  const bare = text.replace(/^[ \t]*\/\/.*$/gm, '');
  return /^\s*[[{]/.test(bare) ? bare : text;
}

function syntaxMessage({ code, message }: YAMLError): string {
  if (code === 'TAB_AS_INDENT') return 'this line is indented with a tab. Use spaces.';
  if (code === 'RESOURCE_EXHAUSTION') return 'this is nested too deeply to be read.';
  return `this is not valid YAML or JSON (${message.slice(0, 200)}). Check the indentation. ${QUOTE_IT}`;
}
