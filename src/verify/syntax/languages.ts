// The languages that the engine can read. Each has one file here.
import { parsers } from '../../parsers.ts';
import { cpp } from './cpp.ts';
import { go } from './go.ts';
import type { FunctionNode, Grammar } from './grammar.ts';
import { java } from './java.ts';
import { javascript } from './javascript.ts';
import { python } from './python.ts';
import { rust } from './rust.ts';
import { findKinds, lineOf, type Node } from './tree.ts';

export const GRAMMARS = { javascript, python, go, cpp, rust, java };

/** Shell scripts get canaries, though they are not parsed. */
export const SHELL_SCRIPT = /\.(ba|z)?sh$/;
/** Languages with no grammar here. Their files are known to be code by name alone. */
export const UNPARSED_LANGUAGE = /\.(rb|php|p[lm]|lua|kt|scala|groovy|cs|swift|zig|exs?|dart|vue|svelte)$/i;

export type Tree = { grammar: Grammar; root: Node };

/** Longer files are generated or minified, and their trees would take hundreds of megabytes. */
const LONGEST_SOURCE = 500_000;

export const grammarOf = (path: string): Grammar | undefined =>
  Object.values(GRAMMARS).find(({ extension }) => extension.test(path));

export const languageOf = (path: string): string | null => grammarOf(path)?.name ?? null;

export const hasCodeExtension = (path: string): boolean =>
  grammarOf(path) !== undefined || SHELL_SCRIPT.test(path) || UNPARSED_LANGUAGE.test(path);

/** Null for a language that has no parser here, and for a file too long to parse. */
export async function parse(path: string, text: string): Promise<Tree | null> {
  const grammar = grammarOf(path);
  if (!grammar || text.length > LONGEST_SOURCE) return null;
  return { grammar, root: (await parsers().parseAsync(grammar.parser(path), text)).root() };
}

/** The lines at which a file does not parse. Null where there is no parser for it. */
export async function faultyLines(path: string, text: string): Promise<number[] | null> {
  const root = (await parse(path, text))?.root;
  if (!root) return null;
  // The parser recovers from a missing bracket by inserting a node of zero width.
  const supplied = root.findAll({ rule: { regex: '^$' } }).filter((node) => node.id() !== root.id());
  return [...new Set([...findKinds(root, ['ERROR']), ...supplied].map(lineOf))].sort((a, b) => a - b);
}

/** The names of the functions that a file seems to define. It is far quicker than parsing. */
export function definedNames(path: string, text: string): string[] {
  const definition = grammarOf(path)?.definition;
  return definition ? [...text.matchAll(definition)].map((match) => match.slice(1).join('')) : [];
}

export function functionsIn({ grammar, root }: Tree): FunctionNode[] {
  return findKinds(root, grammar.functions).flatMap((node) => {
    const name = grammar.nameOf(node);
    const body = node.field('body') ?? node.field('value') ?? (node.is('macro_definition') && node);
    return name && body ? { name, node, body } : [];
  });
}
