import { z } from 'zod';
import { parseJson } from '../../format.ts';
import type { ReportTool, ToolResponse } from './agent.ts';

export type ToolDefinition = { name: string; description: string; parameters: object };

/** A pass that is resumed after it reported is not run again: `receive` just gets the same input once more. */
export function reportTool<S extends z.ZodType, Report>(
  name: string,
  description: string,
  parameters: S,
  receive: (input: z.infer<S>) => ToolResponse<Report> | Promise<ToolResponse<Report>>,
): ReportTool<Report> {
  return {
    name,
    description,
    parameters,
    async receive(input) {
      const parsed = parseArguments(name, parameters, input);
      return 'fault' in parsed ? { reply: parsed.fault } : receive(parsed.input);
    },
  };
}

/** Limits are checked here, not at the server: they cost tokens, and some servers cannot compile them into a grammar. */
const UNSENT =
  'minimum maximum exclusiveMinimum minLength maxLength maxItems pattern format propertyNames'.split(' ');

export function toolDefinition({
  name,
  description,
  parameters,
}: Omit<ReportTool<unknown>, 'receive'>): ToolDefinition {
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

const MAX_MENDING_ROUNDS = 5;
const MAX_FAULTS_SHOWN = 12;

/**
 * Checks a tool's arguments. Slips whose meaning is plain are mended first: null for "left out",
 * a number, flag or list sent as a string, and a lone value where a list is wanted.
 */
export function parseArguments<S extends z.ZodType>(
  tool: string,
  parameters: S,
  input: unknown,
): { input: z.infer<S> } | { fault: string } {
  const holder = { input: structuredClone(input) };
  for (let round = 0; ; round++) {
    const parsed = parameters.safeParse(holder.input);
    if (parsed.success) return { input: parsed.data };
    const { issues } = parsed.error;
    const mended = round < MAX_MENDING_ROUNDS && issues.filter((issue) => mend(holder, issue)).length > 0;
    if (mended) continue;
    const faults = issues
      .slice(0, MAX_FAULTS_SHOWN)
      .map(({ path, message }) => `- ${path.join('.') || 'arguments'}: ${message}`);
    return { fault: `Error: wrong arguments. Mend these and call ${tool} again.\n${faults.join('\n')}` };
  }
}

function mend(holder: object, issue: z.core.$ZodIssue): boolean {
  const path = ['input', ...issue.path];
  const key = path.pop() ?? 'input';
  const parent = path.reduce<unknown>((at, step) => Reflect.get(Object(at), step), holder);
  if (typeof parent !== 'object' || parent === null) return false;
  const value: unknown = Reflect.get(parent, key);
  if (value === null) return Reflect.deleteProperty(parent, key);
  if (issue.code !== 'invalid_type' || value === undefined) return false;
  const meant = reread(value, issue.expected);
  return meant !== undefined && Reflect.set(parent, key, meant);
}

function reread(value: unknown, expected: string): unknown {
  if (expected === 'string') return typeof value === 'number' ? String(value) : undefined;
  const decoded =
    typeof value === 'string' ? parseJson(expected === 'boolean' ? value.toLowerCase() : value) : undefined;
  if (expected === 'array') return Array.isArray(decoded) ? decoded : value === '' ? [] : [value];
  return decoded ?? undefined;
}
