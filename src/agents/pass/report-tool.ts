import { z } from 'zod';
import { parseJson } from '../../format.ts';
import { bullets } from '../../text.ts';
import type { ReportTool, ToolResponse, ToolSignature } from './agent.ts';

export type ToolDefinition = { name: string; description: string; parameters: object };

/** A pass that is resumed after it reported is not run again: `receive` just gets the same input once more. */
export function reportTool<S extends z.ZodType, Report>(
  name: string,
  description: string,
  parameters: S,
  receive: (input: z.infer<S>) => ToolResponse<Report> | Promise<ToolResponse<Report>>,
): ReportTool<Report> {
  async function parseAndReceive(input: unknown) {
    const parsed = parseArguments(name, parameters, input);
    return 'reply' in parsed ? parsed : receive(parsed.input);
  }
  return { name, description, parameters, receive: parseAndReceive };
}

/**
 * Schema keywords that are not sent to the model: they cost tokens, and some servers cannot compile them into a
 * grammar. `parseArguments` still enforces them.
 */
const UNSENT =
  'minimum maximum exclusiveMinimum minLength maxLength maxItems pattern format propertyNames'.split(' ');

export function toolDefinition({
  name,
  description,
  parameters,
  schema: given,
}: ToolSignature): ToolDefinition {
  if (given) return { name, description, parameters: given };
  const { $schema: _dialect, ...schema } = z.toJSONSchema(parameters, {
    io: 'input',
    unrepresentable: 'any',
    override({ jsonSchema }) {
      for (const keyword of UNSENT) delete jsonSchema[keyword];
      if (jsonSchema.additionalProperties === false) delete jsonSchema.additionalProperties;
    },
  });
  return { name, description, parameters: schema };
}

const MAX_COERCION_ROUNDS = 5;
const MAX_FAULTS_SHOWN = 12;

type Parsed<S> = { input: z.infer<S> } | { reply: string };

/**
 * Validates a tool's arguments, after coercing common model mistakes: null for an omitted value; a number, boolean or
 * list sent as a string; and a single value in place of a list.
 */
export function parseArguments<S extends z.ZodType>(tool: string, parameters: S, input: unknown): Parsed<S> {
  const holder = { input: structuredClone(input) };
  for (let round = 0; ; round++) {
    const parsed = parameters.safeParse(holder.input);
    if (parsed.success) return { input: parsed.data };
    const { issues } = parsed.error;
    const coerced = round < MAX_COERCION_ROUNDS && issues.filter((issue) => coerce(holder, issue)).length > 0;
    if (coerced) continue;
    const faults = issues.map(({ path, message }) => `${path.join('.') || 'arguments'}: ${message}`);
    const shown = bullets(faults.slice(0, MAX_FAULTS_SHOWN));
    return { reply: `Error: wrong arguments. Fix these and call ${tool} again.\n${shown}` };
  }
}

function coerce(holder: object, issue: z.core.$ZodIssue): boolean {
  const path = ['input', ...issue.path];
  const key = path.pop() ?? 'input';
  const parent = path.reduce<unknown>((at, step) => Reflect.get(Object(at), step), holder);
  if (typeof parent !== 'object' || parent === null) return false;
  const value: unknown = Reflect.get(parent, key);
  if (value === null) return Reflect.deleteProperty(parent, key);
  if (issue.code !== 'invalid_type' || value === undefined) return false;
  const meant = convert(value, issue.expected);
  return meant !== undefined && Reflect.set(parent, key, meant);
}

function convert(value: unknown, expected: string): unknown {
  if (expected === 'string') return typeof value === 'number' ? String(value) : undefined;
  const decoded =
    typeof value === 'string' ? parseJson(expected === 'boolean' ? value.toLowerCase() : value) : undefined;
  if (expected === 'array') return Array.isArray(decoded) ? decoded : value === '' ? [] : [value];
  return decoded ?? undefined;
}
