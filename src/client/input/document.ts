// Reads a text file, and parses YAML or JSON against a schema. Every error names the file and the line.

import { createReadStream } from 'node:fs';
import type { Readable } from 'node:stream';
import { stripVTControlCharacters } from 'node:util';
import { isMap, isScalar, isSeq, Lexer, LineCounter, parseAllDocuments, type YAMLError } from 'yaml';
import { z } from 'zod';
import { UserError } from '../../errors.ts';
import { coerceToSchema, normalizeKey, type Path } from './coerce.ts';

export type Parsed<T> = {
  value: T;
  /** An error with the line of `path`, or of its nearest ancestor that is in the file. */
  errorAt(path: Path, message: string): UserError;
};

/** Parsing time depends on tokens, not bytes. This allows 300 for each of 2,000 items. */
const MAX_TOKENS = 600_000;

const QUOTE_IT = 'If the value is text that holds ": " or starts with a symbol, put it in quotes.';

export type Document = ReturnType<typeof openDocument>;

export function openDocument({ name, text }: Source) {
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

type Issue = z.core.$ZodIssue;

const KINDS: Record<string, string> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a map of "key: value" lines',
  record: 'a map of "name: value" lines',
};

/** Turns zod issues into a message for someone who is editing the file. */
export function explain([first]: Issue[], within: Path = []): { path: Path; message: string } {
  if (!first) return { path: within, message: 'this cannot be read.' };
  const path = [...within, ...first.path];
  // In a union, report the branch whose top-level shape matched.
  const meant = first.code === 'invalid_union' && first.errors.find(([issue]) => issue?.path.length);
  if (meant) return explain(meant, path);
  const names = path.filter((part) => typeof part === 'string').filter((part) => part !== 'items');
  const subject =
    names.join('.') || (path.length === 0 ? 'the file' : path.length === 1 ? 'items' : 'an item');
  return { path, message: `${subject} ${describeIssue(first)}.` };
}

function describeIssue(issue: Issue): string {
  if (issue.input === undefined) return 'is missing or empty. Give it a value';
  switch (issue.code) {
    case 'invalid_type':
    case 'invalid_value':
    case 'invalid_union':
      return `must be ${wanted(issue)}, not ${shown(issue.input)}${quotingAdvice(issue)}`;
    case 'too_small':
      if (issue.origin === 'string' || issue.origin === 'array') return 'is empty. Give it a value';
      return `must be ${issue.inclusive ? 'at least' : 'above'} ${issue.minimum}`;
    case 'too_big':
      if (issue.message.startsWith('expected')) return `is too long: ${issue.message}`;
      return `must be at most ${issue.maximum}${issue.origin === 'string' ? ' characters long' : ''}`;
    case 'invalid_key':
      return 'is not a usable name. Use up to 64 letters, digits, spaces and "_.:-"';
    case 'invalid_format':
      // A URL may hold a password.
      if (issue.format === 'url') return 'must be a URL that starts with http:// or https://';
      return `cannot be ${shown(issue.input)}: ${issue.message}`;
    default:
      return `cannot be used: ${issue.message}`;
  }
}

function wanted(issue: Issue): string {
  if (issue.code === 'invalid_type') return KINDS[issue.expected] ?? issue.expected;
  if (issue.code === 'invalid_value') return issue.values.join(' or ');
  if (issue.code === 'invalid_union') return issue.errors.flat().map(wanted).join(' or ');
  return issue.message.replace(/^expected /, '');
}

function shown(input: unknown): string {
  if (typeof input === 'object') return Array.isArray(input) ? 'a list' : 'a map';
  // A URL may be a secret.
  if (typeof input === 'string' && input.includes('://')) return 'a URL';
  return JSON.stringify(typeof input === 'string' ? input.slice(0, 60) : input);
}

const quotingAdvice = (issue: Issue): string =>
  wanted(issue) === KINDS.string ? '. If it starts with "[" or "{", or contains ": ", put it in quotes' : '';

/** A file's text, and the name to use in error messages. */
export type Source = { name: string; text: string };

const REASONS: Record<string, string> = {
  ENOENT: 'there is no such file',
  EISDIR: 'it is a folder, and a file is needed',
  EACCES: 'you have no permission to read it',
  ERR_ENCODING_INVALID_ENCODED_DATA: 'it is not UTF-8 text. Save it as UTF-8',
};

/** Reading stops at the limit, so a huge file or an endless pipe is refused at once. */
export async function readSource(name: string, from: string | Readable, maxMegabytes: number) {
  try {
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of typeof from === 'string' ? createReadStream(from) : from) {
      chunks.push(chunk);
      size += chunk.length;
      if (size > maxMegabytes * 2 ** 20) throw new Error(`it is over the limit of ${maxMegabytes} MB`);
    }
    const bytes = Buffer.concat(chunks);
    const encoding = bytes[0] === 0xff ? 'utf-16le' : bytes[0] === 0xfe ? 'utf-16be' : 'utf-8';
    const text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
    // Text saved from a terminal may contain colour codes.
    return { name, text: stripVTControlCharacters(text).replace(/\r\n?/g, '\n') };
  } catch (error) {
    const { code, message } = Object(error);
    throw new UserError(`Cannot read ${name}: ${REASONS[code] ?? message}.`, { cause: error });
  }
}
