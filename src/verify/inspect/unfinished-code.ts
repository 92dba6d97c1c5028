// Finds placeholders, elided code and conflict markers that a change leaves behind.

import { without } from '../../lists.ts';
import { type FileEdit, isGenerated, type NumberedLine } from '../diff/edits.ts';
import type { FileRole } from '../project/test-files.ts';
import { normalised } from '../syntax/assertions.ts';
import type { FunctionNode, Grammar } from '../syntax/grammar.ts';
import { functionsIn, grammarOf, parse, type Tree } from '../syntax/languages.ts';
import { fieldOf, findKinds, kindOf, lineOf, type Node, partsOf, textOf } from '../syntax/tree.ts';
import { quote } from './evidence.ts';

const ADVICE = {
  conflict: 'is a conflict marker. Merge the two sides and take the markers out.',
  elision: 'stands in place of code. Write the file out in full: nothing fills such a gap in.',
  placeholder: 'is a placeholder. Write the real body, or leave the function out.',
};

/** Missing code. `owner` is a placeholder method's class, which counts as abstract if another file extends it. */
type Gap = { is: keyof typeof ADVICE; path: string; line: NumberedLine; owner?: string };

export type Gaps = { before: Gap[]; after: Gap[] };

/** Few files hold any of these words on a changed line, and only those are parsed. */
const HINT =
  /^(<{7}|>{7})|todo|fixme|implement|placeholder|\bstub|\b(code|logic) (goes )?here|unchanged|as before|brevity|\b(rest|remainder) of|(existing|previous|original|remaining|other|same) \w/im;

const hasHint = (text: string, grammar: Grammar | undefined) =>
  HINT.test(text) || grammar?.placeholders.idiom?.words.test(text);

const STRIP_COMMENT = /^[\s{]*(\/\/+|\/\*+|#+|<!--|--|;+)?\s*|\s{0,4}(\*+\/\}?|-->)?\s{0,4}$/g;
const CODE =
  '(code|file|functions?|methods?|class(es)?|implementation|logic|tests?|module|contents?|imports|config(uration)?|cases|component)';
const AS_IT_WAS = '((remains?|stays?|is|are|goes) )?(unchanged|the same|as before|as is|omitted|here)';
const SURE_ELISION = new RegExp(
  `^((the )?(rest|remainder) of (the )?(\\w+ )?${CODE}( ${AS_IT_WAS})|(the )?(existing|previous|remaining|other) ${CODE} ${AS_IT_WAS}|(\\w+ ){0,4}omitted for brevity|rest unchanged)$`,
  'i',
);
const LIKELY_ELISION = new RegExp(
  `^((the )?(rest|remainder)( of [\\w ]{1,30})?|everything else|(keep )?(existing|previous|original|remaining|other) (\\w+ )?${CODE}|unchanged|same as before)( ${AS_IT_WAS})?$`,
  'i',
);

/** "… rest unchanged" is sure. A bare "the rest is unchanged" may describe the code, unless much code went with it. */
function isElision(comment: string, edit: FileEdit, isProse: boolean): boolean {
  if (comment.length > 200) return false;
  const bare = comment.replace(STRIP_COMMENT, '');
  const words = bare.replace(/[.…()[\]\s]+/g, ' ').trim();
  const [isSure, isLikely] = [SURE_ELISION.test(words), LIKELY_ELISION.test(words)];
  const trailsOff = /\.\.\.|…/.test(comment);
  const shrank = edit.removed.length > edit.added.length;
  if (isProse) return shrank && (isSure || (isLikely && trailsOff));
  return isSure || (isLikely && (trailsOff || (shrank && /unchanged|same|before/i.test(words))));
}

const UNFINISHED =
  /not.?(yet.?)?implemented|unimplemented|\b(todo|fixme|stub)\b|implement (me|this|here|later)|to be implemented/i;
const DELIBERATE =
  /subclass|overrid|abstract|derived|child class|must |should |support|platform|windows|\b(for|on|by) [\w{$%]/i;
const FILL_IN =
  /^((todo|fixme)\W*)?(implement(ation)?( this| it| logic)?( goes)? here|(add |put |write )?your (code|logic|implementation)( goes)? here)\W*$/i;
const PROMISE =
  /^((todo|fixme)(\(\w+\))?\W*($|(implement|fill|write|finish|complete)\b)|implement\W*($|me|this|later|the )|not (yet )?implemented\W*$|(placeholder|stub)( implementation| for now)?\W*$)/i;
const DEFAULT_RETURN =
  /^(return)?( ?,? ?(null|undefined|None|nil|nullptr|NULL|-?[01](\.0)?|[Ff]alse|[Tt]rue|""|''|\[\]|\{\}|Ok\(\(\)\)|vec!\[\]|\w+(::(new|default)|\.(empty\w*|of))\(\)))*;?$/;

const commentText = (comment: Node) => comment.text().slice(0, 300).replace(STRIP_COMMENT, '');

const CLASS = /^(abstract_)?class(_declaration|_definition|_specifier)?$/;
const classOf = (node: Node) => node.ancestors().find((above) => CLASS.test(kindOf(above)));

/** The classes that a source text extends. */
export function parentsIn(text: string): string[] {
  const headings = text.matchAll(/\bclass \w{1,100} ?(\(|:|(<.{1,100}> )?extends )(.{1,200})/g);
  return [...headings].flatMap((heading) => heading[3]?.match(/\w+/g) ?? []);
}

/** A method that is there to be overridden. */
function isAbstract({ node }: FunctionNode, file: string): boolean {
  const parent = node.parent();
  const decorated = parent && kindOf(parent) === 'decorated_definition' ? parent.text() : '';
  if (/^@.*(abstract|overload|dispatch)/m.test(decorated)) return true;
  const owner = classOf(node);
  if (!owner) return /^\(\w* ?\*?(Unimplemented|[Bb]ase)/.test(textOf(fieldOf(node, 'receiver')));
  const className = textOf(fieldOf(owner, 'name')).replace(/\W/g, '');
  const heading = `${kindOf(owner)} ${className} ${textOf(fieldOf(owner, 'superclasses')).match(/ABC|Protocol/) ?? ''}`;
  if (/abstract|Abstract|Base|Interface|Mixin|ABC|Protocol/.test(heading)) return true;
  const saysSo = /abstract|subclass|base class|interface/i.test(owner.text().slice(0, 300));
  return saysSo || /^virtual\b/.test(node.text()) || parentsIn(file).includes(className);
}

/** The node that shows a function to be a placeholder, if it is one. */
function placeholderIn(found: FunctionNode, grammar: Grammar): Node | undefined {
  const { node, body } = found;
  const { idle, givesUp, idiom } = grammar.placeholders;
  const comments = findKinds(node, grammar.comments);
  const fillIn = idiom?.in(found) ?? comments.find((comment) => FILL_IN.test(commentText(comment)));
  if (fillIn || !/block|compound/.test(kindOf(body))) return fillIn;
  const [only, more] = partsOf(body).filter((statement) => !idle.test(statement.text()));
  if (more) return undefined;
  const text = textOf(only);
  if (givesUp.test(text)) return UNFINISHED.test(text) && !DELIBERATE.test(text) ? only : undefined;
  if (only && !DEFAULT_RETURN.test(text)) return undefined;
  const promises = (words: string) => PROMISE.test(words) || (!only && /^(todo|fixme)\b/i.test(words));
  return comments.find((comment) => promises(commentText(comment)));
}

const FOR_ONE_PLATFORM = /^\/\/go:build |_(windows|darwin|plan9|js|stub|other|unsupported)\.\w+$/m;

function placeholders(path: string, text: string, tree: Tree | null): Gap[] {
  if (!tree || FOR_ONE_PLATFORM.test(`${path}\n${text.slice(0, 2000)}`)) return [];
  const { grammar, root } = tree;
  const tests = new Set(grammar.inline?.nodes(root).map((node) => node.id()));
  const isInTests = (node: Node) => [node, ...node.ancestors()].some((above) => tests.has(above.id()));
  return functionsIn(tree).flatMap((found) => {
    const code = found.node.text();
    const sign = (UNFINISHED.test(code) || hasHint(code, grammar)) && placeholderIn(found, grammar);
    if (!sign || isAbstract(found, text) || isInTests(found.node)) return [];
    const owner = fieldOf(classOf(found.node), 'name')?.text();
    return { is: 'placeholder', path, line: { number: lineOf(sign), text: sign.text() }, owner };
  });
}

/** Conflict markers are fine where they are quoted: in a string, a fixture or a fenced example. */
function conflicts(edit: FileEdit, tree: Tree | null, isFixture: boolean): NumberedLine[] {
  const markers = edit.added.filter(({ text }) => /^(<{7}|>{7}) \S/.test(text));
  if (markers.length === 0) return [];
  const quoted = new Set<number>();
  const prose = /\.(md|mdx|rst|adoc)$/i.test(edit.path) ? edit.after.split('\n') : [];
  let isFenced = false;
  for (const [index, text] of prose.entries()) {
    if (/^\s*(```|~~~)/.test(text)) isFenced = !isFenced;
    if (isFenced) quoted.add(index + 1);
  }
  const isPatch = /\.(patch|diff)$/.test(edit.path);
  const isData = tree ? findKinds(tree.root, ['ERROR']).length === 0 : isFixture || isPatch;
  // The engine's own merges are labelled with commit ids, and those are never an example.
  const isReal = ({ number, text }: NumberedLine) =>
    /^.{8}[0-9a-f]{40}/.test(text) || !(isData || quoted.has(number));
  return markers.filter(isReal).slice(0, 1);
}

/** The gaps in a file before and after an edit. */
export async function gapsIn(edit: FileEdit, role: FileRole): Promise<Gaps> {
  const { path } = edit;
  const grammar = grammarOf(path);
  const hinted = (lines: NumberedLine[]) => lines.filter(({ text }) => hasHint(text, grammar));
  const [added, removed] = [hinted(edit.added), hinted(edit.removed)];
  const gap = (is: Gap['is']) => (line: NumberedLine) => ({ is, path, line });
  if (added.length + removed.length === 0) return { before: [], after: [] };

  const tree = added.length > 0 ? await parse(path, edit.after) : null;
  const after = conflicts(edit, tree, role === 'fixture' || role === 'test').map(gap('conflict'));
  if (role === 'fixture' || role === 'vendored' || isGenerated(edit)) return { before: [], after };

  const isProse = /\.(md|mdx|rst|adoc|txt)$/i.test(path);
  const comments = tree && new Set(findKinds(tree.root, tree.grammar.comments).map(lineOf));
  const elisions = (lines: NumberedLine[]) =>
    lines.filter(({ text }) => isElision(text, edit, isProse)).map(gap('elision'));
  const before = elisions(removed);
  after.push(...elisions(added.filter(({ number }) => comments?.has(number) ?? true)));
  // A test's doubles leave out what the test does not need.
  if (role === 'test') return { before, after };
  before.push(...placeholders(path, edit.before, await parse(edit.oldPath, edit.before)));
  return { before, after: [...after, ...placeholders(path, edit.after, tree)] };
}

/** The gaps that a change made, and did not merely move. `parents` are the classes that its files extend. */
export function newGaps(gaps: Gaps[], parents: Set<string>, asksForStubs: boolean): string[] {
  const [before, after] = [gaps.flatMap((file) => file.before), gaps.flatMap((file) => file.after)];
  return without(after, before, ({ line }) => normalised(line.text))
    .filter(({ is, owner }) => is !== 'placeholder' || !(asksForStubs || parents.has(owner ?? '')))
    .map(({ is, path, line }) => {
      const shown = quote(line.text.trim().replace(/\s+/g, ' '));
      return `${quote(path)}:${line.number}: \`${shown}\` ${ADVICE[is]}`;
    });
}
