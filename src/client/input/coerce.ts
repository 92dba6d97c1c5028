// YAML infers types, which turns the id 1.10 into 1.1 and the command `true` into a boolean. This module instead
// converts each value's source text to the type that the schema expects.
import type { Alias, Node, Scalar, YAMLMap } from 'yaml';
import { isAlias, isMap, isScalar, isSeq, visit } from 'yaml';
import type { z } from 'zod';
import { didYouMean } from './did-you-mean.ts';

export type Path = PropertyKey[];
type Shape = z.core.JSONSchema.JSONSchema;
type ErrorAt = (offset: number, message: string) => Error;

/** Aliases can expand a small file into a huge one. */
const MAX_VALUES = 500_000;
const MAX_DEPTH = 20;
/** In these, "#12" is more likely an issue's number than a comment. */
const PROSE_KEYS: unknown[] = ['goal', 'title', 'details', 'description'];
const TRUE_WORDS = ['true', 'yes', 'on'];
const BOOLEAN_WORDS = [...TRUE_WORDS, 'false', 'no', 'off'];

/** `base_url` and `BaseURL` both mean `baseUrl`. */
export const normalizeKey = (word: string) => word.toLowerCase().replace(/[\s_-]/g, '');
const shapeOf = (given: unknown): Shape => (typeof given === 'object' ? { ...given } : {});
const choicesOf = (shape: Shape): Shape[] =>
  shape.anyOf?.flatMap(choicesOf) ?? [shape.type].flat().map((type) => ({ ...shape, type }));
const sourceText = (scalar: Scalar): string => scalar.source ?? String(scalar.value);
const startOf = (node: Node): number => node.range?.[0] ?? 0;

export function coerceToSchema(root: Node | null, rootShape: Shape, errorAt: ErrorAt) {
  const targets = aliasTargets(root);
  const offsets = new Map<string, number>();
  let values = 0;

  function resolved(node: unknown): Node | null {
    if (!isAlias(node)) return isScalar(node) || isMap(node) || isSeq(node) ? node : null;
    const target = targets.get(node);
    if (target) return target;
    throw errorAt(startOf(node), `YAML takes "*" for a reference. Write "*${node.source}" in quotes.`);
  }

  function read(given: unknown, shape: Shape, path: Path): unknown {
    const node = resolved(given);
    if (!node) return undefined;
    const error = (message: string) => errorAt(startOf(node), message);
    if (++values > MAX_VALUES) throw error(`the file has over ${MAX_VALUES} values.`);
    if (node.tag && !node.tag.startsWith('tag:yaml.org'))
      throw error('YAML drops a leading "!". Put the value in quotes.');
    const isBareProse = isScalar(node) && node.type === 'PLAIN' && PROSE_KEYS.includes(path.at(-1));
    if (isBareProse && /^\d/.test(node.comment ?? ''))
      throw error('YAML takes " #" for a comment, and would drop the rest. Put the text in quotes.');

    const choices = choicesOf(shape);
    if (isScalar(node)) return node.value === null ? undefined : scalarAs(node, choices);
    // A value of the wrong shape is left empty, so that the schema rejects it.
    if (isMap(node)) {
      const map = choices.find(({ type }) => type === 'object');
      return map ? readMap(node, map, path) : {};
    }
    const list = choices.find(({ type }) => type === 'array');
    const entries: unknown[] = [];
    for (const entry of list && isSeq(node) ? node.items : []) {
      const at = [...path, entries.length];
      offsets.set(at.join('\0'), startOf(resolved(entry) ?? node));
      const value = read(entry, shapeOf(list?.items), at);
      if (value !== undefined) entries.push(value);
    }
    return entries;
  }

  function readMap(map: YAMLMap, shape: Shape, path: Path, depth = 0): Record<string, unknown> {
    if (depth > MAX_DEPTH || ++values > MAX_VALUES) throw errorAt(startOf(map), 'this merges too many maps.');
    const [inherited, own] = [new Map<string, unknown>(), new Map<string, unknown>()];
    for (const pair of map.items) {
      const keyNode = resolved(pair.key);
      const offset = startOf(keyNode ?? map);
      const written = isScalar(keyNode) ? sourceText(keyNode) : '';
      const merged = written === '<<' ? resolved(pair.value) : null;
      if (isMap(merged)) {
        for (const entry of Object.entries(readMap(merged, shape, path, depth + 1))) inherited.set(...entry);
      } else if (written !== '$schema') {
        const key = knownKey(written, shape, offset);
        if (own.has(key)) throw errorAt(offset, `the key "${key}" is given twice. Keep one.`);
        offsets.set([...path, key].join('\0'), offset);
        const wanted = shapeOf(shape.properties?.[key] ?? shape.additionalProperties);
        own.set(key, read(pair.value, wanted, [...path, key]));
      }
    }
    const entries = [...inherited, ...own];
    return Object.fromEntries(entries.filter(([, value]) => value !== undefined || !shape.properties));
  }

  function knownKey(written: string, shape: Shape, offset: number): string {
    const known = Object.keys(shape.properties ?? {});
    const key = known.find((name) => normalizeKey(name) === normalizeKey(written));
    if (key || shape.additionalProperties !== false) return key ?? written;
    const advice = didYouMean(written, known) || ` The keys here are: ${known.join(', ')}.`;
    throw errorAt(offset, `unknown key ${JSON.stringify(written.slice(0, 64))}.${advice}`);
  }

  const offsetOf = (path: Path): number =>
    path.length === 0 ? 0 : (offsets.get(path.join('\0')) ?? offsetOf(path.slice(0, -1)));
  return { value: read(root, rootShape, []), offsetOf };
}

function scalarAs(scalar: Scalar, choices: Shape[]): unknown {
  const text = sourceText(scalar);
  const list = choices.find(({ type }) => type === 'array');
  const single = textAs(text, choices);
  if (single !== undefined || !list) return single ?? text;
  // A scalar becomes a list: "a" has one entry and "a, b" two. Commas inside braces belong to a glob.
  const parts = text.match(/(?:\{[^{}]*\}|[^,\n])+/g)?.flatMap((part) => part.trim() || []) ?? [];
  return parts.map((part) => textAs(part, choicesOf(shapeOf(list.items))) ?? part);
}

function textAs(text: string, choices: Shape[]): unknown {
  const word = text.trim().toLowerCase();
  for (const { type, enum: words } of choices) {
    if (type === 'string') return words?.find((known) => String(known).toLowerCase() === word) ?? text;
    if (type === 'boolean' && BOOLEAN_WORDS.includes(word)) return TRUE_WORDS.includes(word);
    if ((type === 'number' || type === 'integer') && word && Number.isFinite(Number(word)))
      return Number(word);
  }
  return undefined;
}

/** Resolves all aliases in one walk. The library's own lookup walks the whole file for each alias. */
function aliasTargets(root: Node | null): Map<Alias, Node | undefined> {
  const anchors = new Map<string, Node>();
  const targets = new Map<Alias, Node | undefined>();
  visit(root, {
    Node(_, node) {
      if (isAlias(node)) targets.set(node, anchors.get(node.source));
      else if (node.anchor) anchors.set(node.anchor, node);
    },
  });
  return targets;
}
