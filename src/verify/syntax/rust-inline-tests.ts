// Rust keeps tests in the file that they test: items under `#[cfg(test)]` or `#[test]`, and examples in doc comments.
import { without } from '../../lists.ts';
import { fieldOf, kindOf, lineOf, type Node, partsOf } from './tree.ts';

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

const startOf = (node: Node) => node.range().start.index;
/** A doc comment's node takes in its line break. */
const endOf = (node: Node) => startOf(node) + node.text().trimEnd().length;
const sourceOf = (root: Node) => ' '.repeat(startOf(root)) + root.text();
const indentOf = (node: Node) => ' '.repeat(node.range().start.column);
const joined = (lines: Node[]) =>
  lines.map((line) => line.text().trimEnd()).join(`\n${lines[0] ? indentOf(lines[0]) : ''}`);
const keyOf = (item: Node) => `${kindOf(item)} ${nameOf(item)}`;

/** Removes and returns the first that fits. */
function take<One>(from: One[], fits: (one: One) => boolean): One | undefined {
  const index = from.findIndex(fits);
  return index < 0 ? undefined : from.splice(index, 1)[0];
}

/** It keeps rustfmt's layout, because a gate may check the format before it runs the tests. */
export function graft(code: Node, tests: Node, newFiles: string[]): string {
  const [host, donated] = [sourceOf(code), sourceOf(tests)];
  const edits: { start: number; end: number; text: string }[] = [];
  const remove = (start: number, end: number) =>
    edits.push({ start: host.slice(0, start).trimEnd().length, end, text: '' });
  const spanOf = (item: Node) => [startOf(headingOf(item)[0] ?? item), endOf(item)] as const;
  const copyOf = (item: Node) => donated.slice(...spanOf(item));
  const paragraphs = (items: Node[]) => items.map((item) => `\n\n${indentOf(item)}${copyOf(item)}`).join('');
  const modules = new Set(newFiles.flatMap((path) => path.replace(/\.rs$/, '').split('/')));
  const loadsNewFile = (item: Node) =>
    kindOf(item) === 'mod_item' && !fieldOf(item, 'body') && modules.has(nameOf(item));
  const donors = scopesOf(tests);
  const docs = donors.flatMap(docsOf);

  for (const scope of scopesOf(code)) {
    const donor = take(donors, ({ key }) => key === scope.key);
    const spare = [...(donor?.tests ?? [])];
    for (const item of scope.tests) {
      const [start, end] = spanOf(item);
      const twin = take(spare, (other) => keyOf(other) === keyOf(item));
      if (twin) edits.push({ start, end, text: copyOf(twin) });
      else remove(start, end);
    }
    const loaders = without(donor?.code.filter(loadsNewFile) ?? [], scope.code, keyOf);
    const foot = host.slice(0, scope.key ? endOf(scope.body) - 1 : undefined).trimEnd().length;
    edits.push({ start: foot, end: foot, text: paragraphs([...loaders, ...spare]) });

    for (const { key, item, comment, examples } of docsOf(scope)) {
      const doc = take(docs, (other) => other.key === key);
      if (examples.length === 0 && !doc?.examples.length) continue;
      // With no comment at all, `deny(missing_docs)` would fail the build.
      const text = joined(doc?.comment ?? []) || `//${item ? '/' : '!'} Documented.`;
      const [first, ...rest] = comment;
      for (const line of rest) remove(startOf(line), endOf(line));
      const start = first ? startOf(first) : item ? spanOf(item)[0] : scope.key ? startOf(scope.body) + 1 : 0;
      if (first) edits.push({ start, end: endOf(first), text });
      else edits.push({ start, end: start, text: `${text}\n${item ? indentOf(item) : ''}` });
    }
  }
  // The tests of an item that `code` lacks get a module of their own.
  const examples = docs.flatMap((doc) =>
    doc.examples.map(({ lines }) => joined(lines).replace(/^ *\/\/[/!]/gm, '///')),
  );
  const strays = donors.flatMap(({ body, tests }) =>
    body.parent()?.is('mod_item') ? paragraphs(tests).slice(1) || [] : [],
  );
  const homes = [
    ...examples.map((doc, index) => `\n\n${doc}\n#[cfg(doctest)]\nmod doc_test_${index} {}`),
    ...strays.map((items, index) => `\n\n#[cfg(test)]\nmod tests_${index} {${items}\n}`),
  ];
  const grafted = edits
    .sort((a, b) => b.start - a.start || b.end - a.end)
    .reduce((text, edit) => text.slice(0, edit.start) + edit.text + text.slice(edit.end), host);
  return `${(grafted.trimEnd() + homes.join('')).trimStart()}\n`;
}
