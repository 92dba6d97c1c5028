// What a file defines, and where: the outline that a model gets in place of a long file.
import { truncated } from '../../text.ts';
import { parse } from './languages.ts';
import { argumentsOf, fieldOf, kindOf, lineOf, type Node, partsOf, textOf } from './tree.ts';

export type Definition = {
  name: string;
  /** The names of the definitions that hold it, outermost first. */
  within: string[];
  /** `first` takes in the comments, decorators and attributes above it. */
  first: number;
  last: number;
  signature: string;
};

const LONGEST_SIGNATURE = 140;
/** A minified file has thousands of definitions on one line. */
const LONGEST_LINE = 300;
const DEEPEST = 12;

/** The kinds of node, in any of the grammars, that define a name. */
const DEFINES =
  /^(\w*(function|method|class|interface|enum|record|constructor|type_alias|annotation_type|namespace|macro|field)_(declaration|definition|signature)|(function|function_signature|struct|enum|union|trait|impl|mod|type|const|static)_item|(class|struct|enum|union)_specifier|(type|const|var)_spec|type_alias|type_definition|declaration|preproc_(function_)?def|variable_declarator|assignment(_expression)?|internal_module|pair)$/;
/** Those whose members are worth a line each. */
const HAS_MEMBERS =
  /^(\w*(class|interface|namespace|record)_|(impl|trait|mod)_item|internal_module|enum_declaration)/;
/** Those that only wrap definitions. */
const WRAPS =
  /^(export_statement|ambient_declaration|decorated_definition|expression_statement|(lexical|variable|type|const|var|template)_declaration|var_spec_list|linkage_specification|declaration_list|enum_body_declarations|preproc_(if|ifdef|else|elif)|ERROR|(unary|parenthesized)_expression|(if|try)_statement|else_clause|block|statement_block)$/;
const CALLBACK = /^(arrow_function|function_expression)$/;
const ABOVE = /^\s*(\/\/|\/\*|\*|#(?! *(define|undef|if|el|endif|include|pragma))|@)/;

function nameOf(node: Node): string {
  const named = ['declarator', 'name', 'left', 'key', 'type'].flatMap((field) => fieldOf(node, field) ?? []);
  const [inner] = named;
  if (inner && /declarator$/.test(kindOf(inner))) return nameOf(inner);
  // Of `res.send`, `Stack<T>` and `&Node::Parse(int)`, only `send`, `Stack` and `Parse`.
  return /([\w$]+)\W*$/.exec(textOf(inner ?? node).replace(/(?<=\w)\s*[<(].*/s, ''))?.[1] ?? '';
}

function definitionsUnder(parent: Node | null, within: string[], lines: string[], depth = 0): Definition[] {
  if (depth > DEEPEST) return [];
  return partsOf(parent).flatMap((node) => {
    const kind = kindOf(node);
    const under = (body: Node | null, ...names: string[]) =>
      definitionsUnder(body, [...within, ...names], lines, depth + 1);
    const define = (name: string, owner: string[] = []) =>
      definitionAt(node, name, [...within, ...owner], lines);
    if (WRAPS.test(kind)) return under(node);
    if (kind === 'call_expression') {
      // A test or a group of tests has a title. A module in a function that is called at once has none.
      const callee = fieldOf(node, 'function') ?? node;
      const given = [callee, ...partsOf(callee), ...argumentsOf(node)];
      const body = fieldOf(
        given.findLast((one) => CALLBACK.test(kindOf(one))),
        'body',
      );
      const title = argumentsOf(node)
        .find((one) => /string(_literal)?$/.test(kindOf(one)))
        ?.text()
        .slice(1, -1);
      // Catch2 and doctest put a test's block after a macro that holds its title.
      const block = node.parent()?.next();
      if (title && block?.is('compound_statement'))
        return [{ ...define(title), last: block.range().end.line + 1 }];
      if (!body || title === undefined) return under(body);
      return [define(title), ...under(body, title).filter(({ first, last }) => last > first)];
    }
    const value = fieldOf(node, 'value') ?? fieldOf(node, 'right');
    if (!DEFINES.test(kind) || /^require\(/.test(textOf(value))) return [];
    const name = nameOf(node);
    // Go and C++ define a method outside its type.
    const receiver =
      /(\w+)(\[.*\])?\)$/.exec(textOf(fieldOf(node, 'receiver')))?.[1] ??
      /^\W*(\w+)::/.exec(textOf(fieldOf(node, 'declarator')))?.[1];
    if (HAS_MEMBERS.test(kind)) return [define(name), ...under(fieldOf(node, 'body'), name)];
    const members = value?.is('object') ? under(value, name) : [];
    return [define(name, receiver ? [receiver] : []), ...members.filter(({ first, last }) => last > first)];
  });
}

function definitionAt(node: Node, name: string, within: string[], lines: string[]): Definition {
  const { end } = node.range();
  const line = lineOf(fieldOf(node, 'name') ?? node);
  let first = lineOf(node);
  if (lines[first - 2] === '' && /^\s*\*\/$/.test(lines[first - 3] ?? '')) first--;
  while (ABOVE.test(lines[first - 2] ?? '')) first--;
  // A signature may be spread over several lines, up to where its body starts.
  const body = fieldOf(node, 'body');
  const head = lines.slice(
    line - 1,
    Math.max(line, body ? lineOf(body) - Number(body.text()[0] !== '{') : 0),
  );
  return {
    name,
    within,
    first,
    last: end.line + Math.sign(end.column),
    signature: signatureOf(head.join(' ')),
  };
}

const signatureOf = (text: string) =>
  truncated(
    text
      .replace(/\s+/g, ' ')
      .replace(/ ?\{ ?$/, '')
      .trim(),
    LONGEST_SIGNATURE,
  );

const HEADING = /^(#{1,6}) +(.+)/;
const KEYWORD =
  /^(\s*)(?:[a-z]+ +){0,4}?(?:def|defp|defmodule|class|module|fun|func|function|fn|sub|struct|interface|trait|enum|object) +(?:self\.)?(\w+)/;

/** With no parser: Markdown's headings, or the lines that look like definitions. Each runs up to the next at its level. */
function definitionsByLine(path: string, lines: string[]): Definition[] {
  const isMarkdown = /\.(mdx?|markdown)$/i.test(path);
  // Other prose may quote code, and defines nothing.
  if (/\.(rst|txt|adoc)$/i.test(path)) return [];
  const found: Definition[] = [];
  let open: { level: number; definition: Definition }[] = [];
  let isFenced = false;
  for (const [index, line] of lines.entries()) {
    if (isMarkdown && /^(```|~~~)/.test(line)) isFenced = !isFenced;
    const [, { length: level } = '', name] = (isMarkdown ? HEADING : KEYWORD).exec(line) ?? [];
    if (!name || isFenced) continue;
    for (const one of open) if (one.level >= level) one.definition.last = index;
    open = open.filter((one) => one.level < level);
    const within = open.map(({ definition }) => definition.name);
    const place = { first: index + 1, last: lines.length };
    const definition = { name: name.trim(), within, ...place, signature: signatureOf(line) };
    open.push({ level, definition });
    found.push(definition);
  }
  return found;
}

/** In the order of the file. */
export async function definitionsIn(path: string, text: string): Promise<Definition[]> {
  const lines = text
    .replace(/\n$/, '')
    .split(/\r?\n/)
    .map((line) => line.slice(0, LONGEST_LINE));
  const tree = await parse(path, text);
  return tree ? definitionsUnder(tree.root, [], lines) : definitionsByLine(path, lines);
}

export const outlineLine = ({ first, last, signature }: Definition): string =>
  `${first === last ? first : `${first}-${last}`} ${signature}`;

/** One line for each definition. To fit `maxChars`, it gives only names, and then leaves out the innermost. */
export function outlineOf(definitions: Definition[], maxChars: number): string {
  const textOf = (shown: Definition[]) =>
    shown.map((one) => `${' '.repeat(one.within.length)}${outlineLine(one)}`).join('\n');
  const named = definitions.map((one) => ({ ...one, signature: truncated(one.name, 60) }));
  const long = named.filter(({ first, last }) => last > first);
  const ways = [
    definitions,
    named,
    ...[2, 1, 0].map((depth) => long.filter((one) => one.within.length <= depth)),
  ];
  const fitting = ways.map(textOf).find((text) => text.length <= maxChars);
  return fitting ?? textOf(long).slice(0, maxChars).replace(/.*$/, '…');
}
