// Parses Markdown into blocks with line ranges, so that text can be extracted exactly as written.
import MarkdownIt from 'markdown-it';
import { UserError } from '../../errors.ts';
import type { NamedText } from '../input/read-text.ts';

/** Lines are zero-based, and `end` is exclusive. */
type LineRange = { start: number; end: number };
export type Block = LineRange & { type: string; tag: string; text: string; children: Block[] };
export type Section = LineRange & { heading: string; level: number; blocks: Block[] };

export type Page = ReturnType<typeof readPage>;

export const MAX_MEGABYTES = 8;
const MAX_LINES = 200_000;
/** The parser silently drops deeper text. Each list level counts as two. */
const MAX_NESTING = 100;

/** A box with no bullet, with one that Markdown does not know, or with no space after it. */
const LOOSE_BOX = /^([ \t]*)(?:[•–][ \t]*|[-*+]|(?=\[[ xX]\] ))(?=\[[ xX]?\])|^([ \t]*)(?:[-*+•] )?([☐☑☒])/;

const parser = new MarkdownIt({ html: true, maxNesting: MAX_NESTING }).disable(['inline', 'reference']);

const withBullet = (line: string): string =>
  line
    .replace(/[\u00A0\u202F]/g, ' ')
    .replace(LOOSE_BOX, (_, a, b, box) => (box ? `${b}- [${box === '☐' ? ' ' : 'x'}] ` : `${a}- `));

export function readPage({ name, text }: NamedText) {
  const lines = text.split('\n');
  if (lines.length > MAX_LINES) throw new UserError(`${name} has over ${MAX_LINES} lines. Split it.`);
  const errorAt = (line: number, message: string) => new UserError(`${name}:${line + 1}: ${message}`);

  const blocks: Block[] = [];
  const open: Block[] = [];
  const tokens = parser.parse(lines.map(withBullet).join('\n'), {});
  for (const { type, tag, map, nesting, content, level } of tokens) {
    const parent = open.at(-1);
    const [start = 0, end = 0] = map ?? [];
    if (level >= MAX_NESTING - 2) throw errorAt(start, 'this is nested too deeply to be read.');
    if (nesting < 0) open.pop();
    else if (type === 'inline' && parent) parent.text = content;
    else {
      const block = { type: type.replace(/_open$/, ''), tag, start, end, text: content, children: [] };
      (parent?.children ?? blocks).push(block);
      if (nesting > 0) open.push(block);
    }
  }

  /** The lines from `start` to `end`, except `holes`, which must be sorted. */
  function textOf({ start, end }: LineRange, holes: LineRange[] = []): string {
    const starts = [start, ...holes.map((hole) => hole.end)];
    return dedented(starts.flatMap((from, at) => lines.slice(from, holes[at]?.start ?? end)));
  }
  const whole = { start: 0, end: lines.length };
  return { name, lines, blocks, whole, errorAt, textOf, sections: sectionsOf(blocks, lines.length) };
}

function dedented(lines: string[]): string {
  const indents = lines.map((line) => line.search(/\S/)).filter((indent) => indent >= 0);
  const least = indents.reduce((a, b) => Math.min(a, b), Number.POSITIVE_INFINITY);
  const shifted = lines.map((line) => line.slice(least).trimEnd());
  return shifted.join('\n').replace(/^\n+/, '').trimEnd();
}

/** A section starts after its heading, and includes its subsections. */
function sectionsOf(blocks: Block[], lastLine: number): Section[] {
  const sections: Section[] = [];
  let open: Section[] = [];
  for (const block of blocks) {
    const level = block.type === 'heading' ? Number(block.tag.slice(1)) : Number.POSITIVE_INFINITY;
    for (const section of open) {
      if (section.level < level) section.blocks.push(block);
      else section.end = block.start;
    }
    if (block.type !== 'heading') continue;
    const section = { heading: block.text, level, start: block.end, end: lastLine, blocks: [] };
    sections.push(section);
    open = [...open.filter((outer) => outer.level < level), section];
  }
  return sections;
}

export const everyBlock = (blocks: Block[]): Block[] =>
  blocks.flatMap((block) => [block, ...everyBlock(block.children)]);

export const isList = ({ type }: Block): boolean => type === 'bullet_list' || type === 'ordered_list';

/** The first heading, if it opens the page and outranks all other headings. */
export function titleOf({ blocks, sections: [first, ...others] }: Page): string | null {
  const isOnTop = blocks.find(({ type }) => type !== 'html_block')?.type === 'heading';
  return first && isOnTop && others.every(({ level }) => level > first.level) ? first.heading || null : null;
}
