// Whether two versions of a file are the same program once their types are gone.
import type { Types } from './grammar.ts';
import { GRAMMARS, parse } from './languages.ts';
import { kindOf, type Node, partsOf } from './tree.ts';

/** Here a comma or a semicolon has a meaning: `[, second]`, `(one,)`, `for (;;)`. */
const COUNTS_SEPARATORS =
  /^(array(_pattern)?|tuple|subscript|(expression|pattern)_list|(for|empty)_statement)$/;

/** Equal for code that differs only in layout, comments and what `erase` takes out. */
function shapeOf(node: Node, erase: Types['erase']): string {
  const kind = kindOf(node);
  if (kind === 'comment') return '';
  if (/^[,;]$/.test(kind) && !COUNTS_SEPARATORS.test(kindOf(node.parent() ?? node))) return '';
  const left = erase(node);
  if (!left && (kind === 'string' || node.isLeaf())) return node.text();
  const parts = left ?? (kind === 'parenthesized_expression' ? partsOf(node) : node.children());
  const shapes = parts.map((part) => shapeOf(part, erase)).filter(Boolean);
  return shapes.length > 1 ? `(${shapes.join(' ')})` : shapes.join('');
}

function differ(was: Node, is: Node, erase: Types['erase']): boolean {
  const shapes = (root: Node, other: Node) => {
    const shared = new Set(partsOf(other).map((node) => node.text()));
    // A statement that both versions have is compared as text, which is far quicker than a walk.
    const isShared = (node: Node) => shared.has(node.text()) && !erase(node);
    return partsOf(root).map((node) => (isShared(node) ? node.text() : shapeOf(node, erase)));
  };
  return shapes(was, is).filter(Boolean).join('\n') !== shapes(is, was).filter(Boolean).join('\n');
}

type Versions = { path: string; oldPath: string; before: string; after: string };

/** Null if the program differs, or if that cannot be told. */
export async function compareErased({ path, oldPath, before, after }: Versions) {
  const types = Object.values(GRAMMARS).find(({ types }) => types?.files.test(path))?.types;
  if (!types || path !== oldPath) return null;
  if (types.declarations.test(path)) return { types, typesDiffer: true };
  const [was, is] = [await parse(path, before), await parse(path, after)];
  if (!was || !is || [was, is].some(({ root }) => root.find({ rule: { kind: 'ERROR' } }))) return null;
  if (differ(was.root, is.root, types.erase)) return null;
  return { types, typesDiffer: differ(was.root, is.root, () => undefined) };
}
