import type { z } from 'zod';
import { parseJson } from '../../format.ts';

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
