// Rust keeps tests in the file that they test: items under `#[cfg(test)]` or `#[test]`, and examples in doc comments.
import { fieldOf, kindOf, lineOf, type Node, partsOf, textOf } from './tree.ts';

export const TEST_ATTRIBUTE = /^(\w+::)*(test|rstest|test_case|quickcheck|proptest|wasm_bindgen_test)(\(|$)/;
const FOR_TESTS = /^cfg\((all\((.*,)?)?test[,)]/;
/** The attribute by which `asTestFile` marks a doc test. */
export const EXAMPLE = 'test(doc)';

const isComment = (node: Node) => kindOf(node).endsWith('comment');
const isOuterDoc = (node: Node) => /^\/\/\/(?!\/)/.test(node.text());

/** The attributes and comments above an item. To the parser they are its siblings. */
function headingOf(item: Node): Node[] {
  const heading: Node[] = [];
  for (
    let node = item.prev();
    node && (isComment(node) || kindOf(node) === 'attribute_item');
    node = node.prev()
  )
    if (!isComment(node) || isOuterDoc(node)) heading.unshift(node);
  return heading;
}

/** An item's attributes, outer and inner, without brackets or spaces. */
export function attributesOf(item: Node): string[] {
  const inner = partsOf(fieldOf(item, 'body') ?? item).filter(
    (part) => kindOf(part) === 'inner_attribute_item',
  );
  const outer = headingOf(item).filter((node) => !isComment(node));
  return [...outer, ...inner].map((node) => node.text().replace(/^#!?\[|\]$|\s+/g, ''));
}

/** The file, or a module, trait or `impl` block in it. `key` is the same in every version of the file. */
type Scope = { key: string; body: Node; tests: Node[]; code: Node[] };

function nameOf(item: Node): string {
  const names = ['name', 'trait', ...(kindOf(item) === 'impl_item' ? ['type'] : [])];
  return names.flatMap((field) => fieldOf(item, field)?.text() ?? []).join(' for ');
}

function scopesOf(body: Node, key = ''): Scope[] {
  const items = partsOf(body).filter((part) => !kindOf(part).endsWith('attribute_item'));
  const isMarked = (item: Node, mark: RegExp) => attributesOf(item).some((one) => mark.test(one));
  // A module of tests is known by its tests too, so that changing its `cfg` does not turn it into code.
  const holdsTests = (item: Node) => /^tests?$/.test(nameOf(item)) && /#\[(\w+::)*test\b/.test(item.text());
  const isTest = (item: Node) =>
    isMarked(item, FOR_TESTS) || isMarked(item, TEST_ATTRIBUTE) || holdsTests(item);
  // A file that its parent loads under `#[cfg(test)]` has no mark of its own.
  const isAllTests =
    !key &&
    (isMarked(body, FOR_TESTS) ||
      (items.some((item) => item.text() === 'use super::*;') &&
        items.some((item) => isMarked(item, TEST_ATTRIBUTE))));
  const tests = items.filter((item) => isAllTests || isTest(item));
  const code = items.filter((item) => !tests.includes(item));
  const nested = code.flatMap((item) => {
    const inner = fieldOf(item, 'body');
    return inner?.is('declaration_list') ? scopesOf(inner, `${key}/${nameOf(item)}`) : [];
  });
  return [{ key, body, tests, code }, ...nested];
}

const withHeading = (item: Node) => [...headingOf(item), item];

const DOC_MARK = /^\/\/[/!] ?/;
const FENCE = /^\s*(?:```+|~~~+)(.*)/;
const RUST_FENCE = /^(|rust|ignore\S*|no_run|should_panic|compile_fail|edition\d+|E\d+|standalone_crate)$/;

/** The fenced blocks of Rust in a doc comment, each with its lines from fence to fence. */
function examplesIn(comment: Node[]): { flags: string; lines: Node[] }[] {
  const fences = comment.flatMap((line, at) => {
    const flags = FENCE.exec(line.text().replace(DOC_MARK, ''))?.[1]?.trim();
    return flags === undefined ? [] : { at, flags };
  });
  return fences.flatMap(({ at, flags }, index) => {
    const end = fences[index + 1];
    const isRust = flags.split(/[\s,]+/).every((flag) => RUST_FENCE.test(flag));
    return index % 2 === 0 && end && isRust ? { flags, lines: comment.slice(at, end.at + 1) } : [];
  });
}

/** The doc comment of each item, and the scope's own. */
function docsOf({ key, body, code }: Scope) {
  const own = body.children().filter((node) => isComment(node) && node.text().startsWith('//!'));
  const docs = code.map((item) => ({ name: nameOf(item), item, comment: headingOf(item).filter(isComment) }));
  return [{ name: '', item: null, comment: own }, ...docs].map((doc) => ({
    ...doc,
    key: `${key}/${doc.item ? kindOf(doc.item) : ''} ${doc.name}`,
    examples: examplesIn(doc.comment),
  }));
}

export function testNodes(root: Node): Node[] {
  if (!/test|```|~~~/.test(root.text())) return [];
  return scopesOf(root).flatMap((scope) => [
    ...scope.tests.flatMap(withHeading),
    ...docsOf(scope).flatMap(({ examples }) => examples.flatMap(({ lines }) => lines)),
  ]);
}

/** The parser sees a macro's arguments as bare tokens, so those that take expressions are turned into calls. */
const STANDARD_MACRO = /\b((?:debug_|prop_)?assert(?:_eq|_ne)?|panic|unreachable)!(?=\s*\()/g;

export function asTestFile(root: Node, isTestFile: boolean): string {
  if (isTestFile) return root.text().replace(STANDARD_MACRO, '$1');
  const lines: string[] = Array(root.range().end.line + 1).fill('');
  const put = (node: Node, text: string) => {
    for (const [index, line] of text.trimEnd().split('\n').entries()) lines[lineOf(node) - 1 + index] += line;
  };
  for (const scope of scopesOf(root)) {
    for (const node of scope.tests.flatMap(withHeading)) put(node, node.text());
    for (const { name, examples } of docsOf(scope)) {
      for (const {
        flags,
        lines: [open, ...rest],
      } of examples) {
        const mark = /ignore|no_run/.test(flags)
          ? '#[ignore]'
          : /panic|fail/.test(flags)
            ? '#[should_panic]'
            : '';
        if (open) put(open, `#[${EXAMPLE}] ${mark} fn ${name.replace(/\W+/g, '_') || 'docs'}() {`);
        // rustdoc hides a line that starts with "# ", and still runs it.
        for (const line of rest)
          put(
            line,
            line === rest.at(-1)
              ? '}'
              : line
                  .text()
                  .replace(DOC_MARK, '')
                  .replace(/^\s*#( |$)/m, ''),
          );
      }
    }
  }
  return lines.join('\n').replace(STANDARD_MACRO, '$1');
}

const linesOf = (nodes: Node[]) => nodes.map((node) => `${node.text().trimEnd()}\n`).join('');

export function graft(code: Node, tests: Node, newFiles: string[]): string {
  const donors = scopesOf(tests);
  const docs = donors.flatMap(docsOf);
  const edits: { startPos: number; endPos: number; insertedText: string }[] = [];
  const insert = (at: number, insertedText: string) => edits.push({ startPos: at, endPos: at, insertedText });
  const take = <One extends { key: string }>(from: One[], key: string) => {
    const index = from.findIndex((one) => one.key === key);
    return index < 0 ? undefined : from.splice(index, 1)[0];
  };
  const modules = new Set(newFiles.flatMap((path) => path.replace(/\.rs$/, '').split('/')));
  const loadsNewFile = (item: Node) =>
    kindOf(item) === 'mod_item' && !fieldOf(item, 'body') && modules.has(nameOf(item));
  let foot = '';

  for (const scope of scopesOf(code)) {
    const donor = take(donors, scope.key);
    const known = scope.code.filter(loadsNewFile).map(nameOf);
    const loaders = donor?.code.filter((item) => loadsNewFile(item) && !known.includes(nameOf(item))) ?? [];
    const added = linesOf([...loaders, ...(donor?.tests ?? [])].flatMap(withHeading));
    edits.push(...scope.tests.flatMap(withHeading).map((node) => node.replace('')));
    if (scope.key) insert(scope.body.range().end.index - 1, added);
    else foot = added;
    for (const { key, item, comment, examples } of docsOf(scope)) {
      const doc = take(docs, key);
      if (examples.length === 0 && !doc?.examples.length) continue;
      edits.push(...comment.map((line) => line.replace('')));
      const first = comment[0] ?? (item && withHeading(item)[0]);
      const start = first?.range().start.index ?? (scope.key ? scope.body.range().start.index + 1 : 0);
      // With no comment at all, `deny(missing_docs)` would fail the build.
      insert(start, linesOf(doc?.comment ?? []) || `//${item ? '/' : '!'} Documented.\n`);
    }
  }
  // Tests of an item that `code` lacks get an empty module to live in.
  const homeless = [
    ...docs.flatMap(({ examples }) =>
      examples.map(({ lines }) => [linesOf(lines).replace(/^\/\/!/gm, '///'), '']),
    ),
    ...donors.flatMap(({ body, tests }) =>
      body.parent()?.is('mod_item') && tests.length > 0
        ? [['#[cfg(test)]\n', linesOf(tests.flatMap(withHeading))]]
        : [],
    ),
  ].map(([heading, body], index) => `${heading}mod grafted_${index} {${body}}\n`);
  const offset = code.range().start.index;
  let text = ' '.repeat(offset) + textOf(code);
  for (const { startPos, endPos, insertedText } of edits.sort(
    (a, b) => b.startPos - a.startPos || b.endPos - a.endPos,
  ))
    text = text.slice(0, startPos) + insertedText + text.slice(endPos);
  return `${text.trim()}\n\n${foot}${homeless.join('')}`;
}
