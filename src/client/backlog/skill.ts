// The doc set of the handoff-looping skill: index.md, items.md and ground-rules.md.
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { BacklogDecision } from '../../loop/phases/backlog.ts';
import { assertFewWords } from '../../loop/state/sizes.ts';
import { readSource } from '../input/read-text.ts';
import {
  assertItemLimit,
  type Backlog,
  type BacklogEntry,
  backlogOf,
  trimmedParagraphs,
} from './imported-work.ts';
import { everyBlock, MAX_MEGABYTES, type Page, readPage, type Section } from './markdown.ts';

const FILES = ['index.md', 'items.md', 'ground-rules.md'];
const HEADING = /^([A-Za-z][\w.-]{0,40}?\d\w{0,20}|[A-Z][A-Z\d_-]{0,60})(?:\s*[—–:]|\s+--?)\s*(.+)$/;
const STATE = /\s\((OPEN|PROPOSED|FIXING|PARKED|CLOSED|DONE|REJECTED)\b(?:[^()]|\([^()]*\)){0,200}\)$/i;
const FIELD = /^(?:[-*+] +)?\**(reads|WHAT|FIX SHAPE|PIN|CONTEXT|OPTIONS|VERDICT)(?: \([^)\n]*\))?\**:\**/gim;
const UNANSWERED = /^(\(owner fills in[^)]*\)|\(?(pending|tbd|todo)\)?|[\s.…?_-]*)$/i;
/** The ground rules to import. The other sections describe how to run a pass, which the engine does itself. */
const KEPT_SECTIONS = /^(order$|subject|fix discipline|build (&|and) test)/i;

const OWN_HEADING = /\bloop [—–-]+ index\b|^sign-off queue\b|^owner sign-offs recorded/i;
const OWN_LINE = /^(NEXT ITEM|- FIX SHAPE):/;

export const isSkillPage = ({ sections, blocks, lines }: Page): boolean =>
  sections.some(
    ({ heading, level }) => OWN_HEADING.test(heading) || (level === 1 && / loop items$/.test(heading)),
  ) ||
  everyBlock(blocks).some(({ type, start }) => type === 'paragraph' && OWN_LINE.test(lines[start] ?? ''));

/** Null if the folder has no items.md. */
export async function skillPages(name: string, folder: string): Promise<Page[] | null> {
  const present = await readdir(folder);
  const files = FILES.flatMap((file) => present.find((other) => other.toLowerCase() === file) ?? []);
  if (!files.some((file) => file.toLowerCase() === 'items.md')) return null;
  const read = (file: string) => readSource(join(name, file), join(folder, file), MAX_MEGABYTES);
  return Promise.all(files.map((file) => read(file).then(readPage)));
}

type Part = Section & { page: Page; text: string };
type ItemSection = ReturnType<typeof itemSectionOf>[number];

/** Also accepts the pages concatenated, as from `cat *.md`. */
export function readSkill(name: string, pages: Page[]): Backlog {
  const parts = pages.flatMap((page) =>
    page.sections.map((section) => ({ ...section, page, text: ownText(page, section) })),
  );
  const named = (pattern: RegExp) => parts.filter(({ heading }) => pattern.test(heading));
  const headed = parts.flatMap(itemSectionOf);
  const isOnlyQuestion = ({ level, fields }: ItemSection) =>
    level !== 2 && fields.has('verdict') && !fields.has('what') && !fields.has('fix shape');
  const work = headed.filter((section) => !isOnlyQuestion(section));
  assertItemLimit(name, headed.length);
  const ids = work.map(({ id }) => id);

  const queue = headed.filter(({ fields }) => fields.has('verdict'));
  const signoffs = named(/^owner sign-offs/i);
  const decisions = [
    ...queue.map((asked) => decisionOf(asked, work)),
    ...signoffs.map(({ heading, text }) => ({ text: heading, options: [], items: [], verdict: text })),
    ...named(/^owner questions/i).flatMap(({ text }) => parkedQuestions(text, ids)),
  ].filter(({ verdict }) => verdict !== '');
  for (const { verdict } of decisions) assertFewWords(verdict ?? '');

  const order = wordsIn(named(/^order$/i)[0]?.text ?? '');
  const place = ({ id }: BacklogEntry) => (order.includes(id) ? order.indexOf(id) : order.length);
  const entries = work.map((item) => entryOf(item, queue)).sort((a, b) => place(a) - place(b));

  const [index] = named(/[—–-] index\b/i);
  const opening = index?.blocks.find(({ type }) => type === 'paragraph')?.text.replace(/\s+/g, ' ');
  const goal =
    opening?.split(' Driver:')[0] ?? named(/ items$/i)[0]?.heading.replace(/ loop items$/i, '') ?? null;
  const document = trimmedParagraphs(
    ...named(KEPT_SECTIONS).map(({ heading, text }) => `${heading}\n${text}`),
  );
  return backlogOf(name, entries, { format: 'a handoff-looping doc set', goal, document }, decisions);
}

/** An item's text includes its subheadings, but stops at a nested item. */
function ownText(page: Page, section: Section): string {
  const inner = section.blocks.find(
    ({ type, text }) => type === 'heading' && (section.level === 1 || HEADING.test(text)),
  );
  return page.textOf({ start: section.start, end: inner?.start ?? section.end });
}

const wordsIn = (text: string): string[] => text.match(/\w+(?:[.-]\w+)*/g) ?? [];

function fieldsIn(text: string): Map<string, string> {
  const starts = [...text.matchAll(FIELD)];
  const fields = new Map<string, string>();
  for (const [at, { 0: label, 1: key = '', index }] of starts.entries()) {
    const value = text.slice(index + label.length, starts[at + 1]?.index);
    fields.set(key.toLowerCase(), value.replace(/\n +/g, '\n').trim());
  }
  return fields;
}

function itemSectionOf(part: Part) {
  const [stated, state = ''] = STATE.exec(part.heading) ?? [];
  const [, id, title = ''] = HEADING.exec(part.heading.replace(STATE, '')) ?? [];
  const fields = fieldsIn(part.text);
  if (id && part.level > 1 && (stated || fields.size > 0 || /\d/.test(id))) {
    const isClosed =
      /closed|done|rejected/i.test(state) ||
      (fields.has('what') && /^rejected\b/i.test(fields.get('verdict') ?? ''));
    const words = new Set(wordsIn(`${part.heading} ${part.text}`));
    return [{ ...part, id, title, fields, isClosed, words }];
  }
  if (part.level === 2 && (stated || fields.has('what') || fields.has('verdict'))) {
    const advice = 'Write it like "## G1 — The title (OPEN)".';
    throw part.page.errorAt(part.start - 1, `this heading has no id. ${advice}`);
  }
  return [];
}

const relatesTo = (asked: ItemSection, item: ItemSection): boolean =>
  asked.words.has(item.id) || item.words.has(asked.id);

function questionOf({ id, title, fields }: ItemSection): string {
  const options = fields.get('options');
  return trimmedParagraphs(`${id}: ${title}`, fields.get('context'), options && `Options: ${options}`);
}

function decisionOf(asked: ItemSection, work: ItemSection[]): BacklogDecision {
  const verdict = (asked.fields.get('verdict') ?? '').replace(/^\(owner fills in[^)]*\)\s*/i, '');
  const offered = (asked.fields.get('options') ?? '').replace(/\s+/g, ' ');
  const options = offered.split(/(?:^|; )(?=\([a-h]\) )/).filter(Boolean);
  return {
    text: questionOf(asked),
    options: options.length > 1 ? options : [],
    items: work.filter((item) => relatesTo(asked, item)).map(({ id }) => id),
    verdict: UNANSWERED.test(verdict) ? null : verdict,
  };
}

/** Skips questions from the sign-off round, which only repeat the sign-off queue. */
function parkedQuestions(text: string, ids: string[]): BacklogDecision[] {
  const unquoted = text.replace(/^> ?/gm, '').replace(/^LOOP-HALT$/m, '');
  return unquoted
    .split(/^(?=OWNER QUESTION)/m)
    .filter((question) => /^OWNER QUESTION(?! \(sign-off round)/.test(question))
    .map((question) => {
      const [words = '', verdict] = question.split(/^(?:- )?(?:OWNER )?(?:VERDICT|ANSWER)[^:\n]*:/m);
      const items = ids.filter((id) => wordsIn(words).includes(id));
      return { text: words.trim(), options: [], items, verdict: verdict?.trim() || null };
    });
}

/** A verdict may be just "(b)", so the related questions are copied into the item's details. */
function entryOf(item: ItemSection, queue: ItemSection[]): BacklogEntry {
  const { id, title, text, fields, isClosed, page, start } = item;
  const questions = queue.filter((asked) => asked !== item && relatesTo(asked, item)).map(questionOf);
  const reads = [...(fields.get('reads') ?? '').matchAll(/`([^`\s]+)`/g)].map(([, path = '']) => path);
  const error = (message: string) => page.errorAt(start - 1, message);
  return { id, title, details: trimmedParagraphs(text, ...questions), reads, done: isClosed, error };
}
