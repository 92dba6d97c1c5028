// Reads YAML or JSON against a schema. Every error names the file and the line.
import { isScalar, LineCounter, parseAllDocuments, type YAMLError } from 'yaml';
import { z } from 'zod';
import { Mistake } from '../../loop/mistake.ts';
import { type Path, readAsMeant } from './as-meant.ts';
import { explain } from './faults.ts';
import type { Source } from './text.ts';

export type Parsed<T> = {
  value: T;
  /** An error that points at the line of `path`, or of the nearest thing around it that is in the file. */
  mistakeAt(path: Path, message: string): Mistake;
};

const QUOTE_IT = 'If the value is text that holds ": " or starts with a symbol, put it in quotes.';

export function parseDocument<Schema extends z.ZodType>(
  { name, text }: Source,
  schema: Schema,
): Parsed<z.output<Schema>> {
  const lineCounter = new LineCounter();
  const mistake = (offset: number, message: string) =>
    new Mistake(`${name}:${Math.max(1, lineCounter.linePos(offset).line)}: ${message}`);

  const documents = parseAllDocuments(text, { lineCounter, prettyErrors: false, uniqueKeys: false });
  const [error] = documents.flatMap(({ errors }) => errors);
  if (error) throw mistake(error.pos[0], syntaxFault(error));
  const [document, second] = documents.filter(
    ({ contents }) => !isScalar(contents) || contents.value !== null,
  );
  if (second) throw mistake(second.range[0], 'a second document starts here. Remove the "---" line.');

  const shape = z.toJSONSchema(schema, { io: 'input' });
  const { value, offsetOf } = readAsMeant(document?.contents ?? null, shape, mistake);
  const mistakeAt = (path: Path, message: string) => mistake(offsetOf(path), message);
  const parsed = schema.safeParse(value ?? {}, { reportInput: true });
  if (parsed.success) return { value: parsed.data, mistakeAt };
  const { path, message } = explain(parsed.error.issues);
  throw mistakeAt(path, message);
}

function syntaxFault({ code, message }: YAMLError): string {
  if (code === 'TAB_AS_INDENT') return 'this line is indented with a tab. Use spaces.';
  if (code === 'RESOURCE_EXHAUSTION') return 'this is nested too deeply to be read.';
  return `this is not valid YAML (${message.slice(0, 200)}). Check the indentation. ${QUOTE_IT}`;
}
