import type { z } from 'zod';
import type { Path } from './coerce.ts';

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
