// How much of each of an item's files goes into its brief: all of it, or some of its lines and its outline.
import type { Excerpt } from '../../agents/brief/code.ts';
import type { Reading } from '../../loop/state/reads.ts';
import { paragraphs, truncated } from '../../text.ts';
import { type Definition, outlineOf } from '../../verify/syntax/definitions.ts';
import type { Source } from './code-map.ts';

/** With no `readings`, the engine only guesses that the file matters. */
type Wanted = Source & { readings: Reading[] };

type LineRange = [first: number, last: number];
type Shown = Excerpt & { shows(line: number): boolean };

/** A file up to this length is shown whole, even if only a part was asked for. */
const SHORT_CHARS = 8000;
/** No longer file is shown whole, in any window: it would be paid for on every turn. */
export const LONGEST_CHARS = 40_000;
const HEAD_LINES = 40;
const TAIL_LINES = 30;
const LONGEST_CALLER = 300;
const LONGEST_CALLEE = 50;
const MOST_CALLEES = 8;
/** What a section's title and fence take. */
const FRAME_CHARS = 100;

const isPart = ({ lines, symbol }: Reading) => lines !== undefined || symbol !== undefined;

/** `Parser.parse` and `Parser::parse` name only that member. */
function isNamed({ name, within }: Definition, symbol: string): boolean {
  return name === symbol || `.${[...within, name].join('.')}`.endsWith(`.${symbol.replace(/::|#/g, '.')}`);
}

/** In order of need: what was asked for, what the item names, the imports, where a test would go, and short callees. */
function spansOf({ definitions, readings, isTest }: Wanted, names: string[], lines: string[]): LineRange[] {
  const count = lines.length;
  const defining = (symbol: string) => {
    const exact = definitions.filter((one) => isNamed(one, symbol));
    const member = symbol.split(/\W+/).at(-1);
    const found = exact.length > 0 ? exact : definitions.filter(({ name }) => name === member);
    return found.map(({ first, last }): LineRange => [first, last]);
  };
  const asked = readings.flatMap(({ lines, symbol }) => (lines ? [lines] : symbol ? defining(symbol) : []));
  const head: LineRange = [
    1,
    Math.min(HEAD_LINES, (definitions.find((one) => one.last > one.first + 2)?.first ?? count) - 1),
  ];
  const tail: LineRange[] = isTest ? [[count - TAIL_LINES, count]] : [];
  const mentioned = names.flatMap(defining).sort((a, b) => a[1] - a[0] - (b[1] - b[0]));
  const code = [...asked, ...mentioned]
    .filter(([first, last]) => last - first < LONGEST_CALLER)
    .flatMap(([first, last]) => lines.slice(Math.max(first - 1, 0), last));
  const called = new Set(code.join('\n').match(/[\w$]+(?=\()/g));
  const callees = [...called].map(defining).flatMap((found) => (found.length === 1 ? found : []));
  const short = callees.filter(([first, last]) => last - first < LONGEST_CALLEE).slice(0, MOST_CALLEES);
  return [...asked, ...mentioned, head, ...tail, ...short].map(([first, last]) => [
    Math.max(1, first),
    Math.min(last, count),
  ]);
}

/** Its lines are numbered as `cat` numbers them, so that no model takes them for the whole file and writes them back. */
function inPart(file: Wanted, names: string[], room: number): Shown {
  const lines = file.text.replace(/\n$/, '').split(/\r?\n/);
  const numbered = (number: number) => `${number}|${truncated(lines[number - 1] ?? '', 500)}`;
  const outline = outlineOf(file.definitions, Math.min(room / 3, SHORT_CHARS));
  const kept = new Set<number>();
  let left = room - outline.length;
  for (const [index, [first, last]] of spansOf(file, names, lines).entries()) {
    const numbers = Array.from({ length: last - first + 1 }, (_, at) => first + at).filter(
      (one) => !kept.has(one),
    );
    const size = numbers.reduce((sum, number) => sum + numbered(number).length + 1, 0);
    // What was asked for is cut to fit. Anything else is left out, if it is long.
    const isAsked = index < file.readings.filter(isPart).length;
    if (!isAsked && size > Math.min(left, SHORT_CHARS)) continue;
    for (const number of numbers) {
      if (numbered(number).length >= left) break;
      left -= numbered(number).length + 1;
      kept.add(number);
    }
  }
  const shown = [...kept]
    .sort((a, b) => a - b)
    .map((one) => (kept.has(one + 1) || one === lines.length ? numbered(one) : `${numbered(one)}\n…`));
  const text = paragraphs(shown.join('\n'), outline && `Outline:\n${outline}`);
  return { path: file.path, text, lineCount: lines.length, isWhole: false, shows: (line) => kept.has(line) };
}

/** The files that the item lists have the first claim on `room`. Short ones are shown whole, and the rest share what is left. */
export function excerptsOf(files: Wanted[], names: string[], room: number): Shown[] {
  const shown = new Map<Wanted, Shown>();
  let left = room;
  const listed = files.filter(({ readings }) => readings.length > 0);
  for (const group of [listed, files.filter((file) => !listed.includes(file))]) {
    const shortestFirst = group.toSorted((a, b) => a.text.length - b.text.length);
    for (const [index, file] of shortestFirst.entries()) {
      const { path, text, readings } = file;
      const rest = group.length - index;
      const ifGuessed = readings.length === 0 ? room / 4 : 0;
      const longest = readings.every(isPart) ? Math.max(SHORT_CHARS, ifGuessed) : LONGEST_CHARS;
      // A whole file may take more than its share, as long as each of the others keeps half of theirs.
      const isWhole = text.length <= Math.min(longest, left - ((rest - 1) * left) / rest / 2 - FRAME_CHARS);
      const lineCount = text.replace(/\n$/, '').split('\n').length;
      const excerpt: Shown = isWhole
        ? { path, text, lineCount, isWhole, shows: () => true }
        : inPart(file, names, Math.max(0, left / rest - FRAME_CHARS));
      if (!isWhole && excerpt.text.length < FRAME_CHARS) continue;
      left -= excerpt.text.length + FRAME_CHARS;
      shown.set(file, excerpt);
    }
  }
  return files.flatMap((file) => shown.get(file) ?? []);
}
