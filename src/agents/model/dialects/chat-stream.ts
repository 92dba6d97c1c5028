// Joins the chunks of a Chat Completions stream into the body that the call would have had unstreamed.
// OpenAI's SDK cannot: it drops the signatures and reasoning that other servers need back, and requires an index.
import { z } from 'zod';
import { END_OF_STREAM } from './dialect.ts';

const Fields = z.record(z.string(), z.unknown());
type Fields = z.infer<typeof Fields>;

const Delta = z.looseObject({ tool_calls: z.array(Fields).nullish() });
const Chunk = z.object({
  choices: z.array(z.object({ delta: Delta.nullish(), finish_reason: z.unknown().optional() })).catch([]),
  usage: z.unknown().optional(),
});

/** These arrive in pieces. Any other text is whole, and some servers repeat it in each chunk. */
const IN_PIECES = /^(content|refusal|reasoning(_content|_text)?|arguments|text|summary)$/;

/** Null if the stream ended before the reply did. */
export function joinChunks(events: unknown[]): unknown {
  const chunks = events.flatMap((event) => Chunk.safeParse(event).data ?? []);
  const choices = chunks.flatMap(({ choices }) => choices.slice(0, 1));
  const finish_reason = choices.findLast((choice) => choice.finish_reason)?.finish_reason;
  if (!finish_reason && !events.includes(END_OF_STREAM)) return null;
  const message: Fields = {};
  const calls: Fields[] = [];
  for (const { delta } of choices) {
    const { tool_calls, ...others } = delta ?? {};
    merge(message, others);
    for (const piece of tool_calls ?? []) merge(callFor(piece, calls), piece);
  }
  const usage = chunks.findLast((chunk) => chunk.usage)?.usage;
  return { choices: [{ message: { ...message, tool_calls: calls }, finish_reason }], usage };
}

/** Gemini numbers no call, or numbers them all 0, so a piece that names a tool under another id starts a new one. */
function callFor(piece: Fields, calls: Fields[]): Fields {
  const latest = calls.findLast(({ index }) => piece.index === undefined || index === piece.index);
  const isNamed = Boolean(Fields.safeParse(piece.function).data?.name);
  const isAnother = isNamed && (piece.id ? piece.id !== latest?.id : piece.index === undefined);
  if (latest && !isAnother) return latest;
  const call = {};
  calls.push(call);
  return call;
}

function merge(whole: Fields, piece: Fields): Fields {
  for (const [key, value] of Object.entries(piece)) {
    const before = whole[key];
    const [inner, more] = [Fields.safeParse(before).data, Fields.safeParse(value).data];
    if (IN_PIECES.test(key) && typeof before === 'string' && typeof value === 'string')
      whole[key] = before + value;
    else if (Array.isArray(before) && Array.isArray(value)) for (const part of value) append(before, part);
    else if (inner && more) whole[key] = merge(inner, more);
    else if (key === 'content' && before && value) whole[key] = [before, value].flat().map(asPart);
    else if (value !== null && (value !== '' || before === undefined)) whole[key] = value;
  }
  return whole;
}

/** Mistral sends its reasoning as parts, and then its answer as plain text. */
const asPart = (part: unknown) => (typeof part === 'string' ? { type: 'text', text: part } : part);

/** OpenRouter's `reasoning_details` come in pieces too. Encrypted ones are whole. */
function append(parts: unknown[], part: unknown): void {
  const [last, next] = [Fields.safeParse(parts.at(-1)).data, Fields.safeParse(part).data];
  const continues = last && next && last.type === next.type && last.index === next.index && !next.data;
  if (continues) parts[parts.length - 1] = merge(last, next);
  else parts.push(part);
}
