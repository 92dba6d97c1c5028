// Reads `--from`, detecting the format from the content. Anything that looks like data is never read as prose.
import { stat } from 'node:fs/promises';
import { dirname, parse, resolve } from 'node:path';
import { UserError } from '../../errors.ts';
import { plain } from '../../home/plain-text.ts';
import { PlanFile } from '../../loop/schema/plan.ts';
import { planFaults } from '../../loop/state/graph.ts';
import { shortened } from '../../text.ts';
import { type Document, openDocument } from '../input/document.ts';
import { type NamedText, readSource } from '../input/read-text.ts';
import { isBoxLine, readChecklist } from './checklist.ts';
import { backlogOfIssues, fetchBacklog, Issues } from './github.ts';
import type { ImportedWork } from './imported-work.ts';
import { everyBlock, MAX_MEGABYTES, type Page, readPage, titleOf } from './markdown.ts';
import { readRalph, readStories } from './ralph.ts';
import { isSkillPage, readSkill, skillPages } from './skill.ts';

const MAX_DOCUMENT_LENGTH = 500_000;
const MAX_GOAL_LENGTH = 2000;
const NAMED_AS_DATA = /\.(ya?ml|jsonc?)$/i;

/** The goal defaults to the file's name. */
export async function readFrom(cwd: string, from: string): Promise<ImportedWork & { goal: string }> {
  const work = (await fetchBacklog(cwd, from)) ?? (await readLocal(cwd, from));
  if (work.document.length > MAX_DOCUMENT_LENGTH)
    throw new UserError(
      `${from} has over ${MAX_DOCUMENT_LENGTH} characters of prose. Shorten it, or split it.`,
    );
  const name = from === '-' ? work.is : parse(resolve(cwd, from)).name.replace(/[-_]+/g, ' ');
  const goal = plain(work.goal ?? '').trim() || name.replace(/^./, (first) => first.toUpperCase());
  return { ...work, goal };
}

async function readLocal(cwd: string, from: string): Promise<ImportedWork> {
  const path = resolve(cwd, from);
  if (/^https?:\/\//.test(from))
    throw new UserError(
      `Only the address of GitHub issues can be read. Download ${from}, and give the file.`,
    );
  if (from !== '-' && (await stat(path).catch(() => null))?.isDirectory()) {
    const pages = await skillPages(from, path);
    if (pages) return readSkill(from, pages);
    throw new UserError(
      `${from} is a folder with no items.md, so it is no handoff-looping doc set. Name a file in it.`,
    );
  }
  const [name, stream] = from === '-' ? ['standard input', process.stdin] : [from, path];
  const source = await readSource(name, stream, MAX_MEGABYTES);
  if (source.text.includes('\0')) throw new UserError(`${source.name} is not text. Save it as UTF-8.`);
  // A .yaml or .json name rules out prose. It rules out a checklist too, if the file has a plan's list key.
  const lines = NAMED_AS_DATA.test(from) ? source.text.split('\n') : null;
  if (lines && (!lines.some(isBoxLine) || lines.some((line, at) => opensList(line, lines[at + 1]))))
    return readData(source);

  const page = readPage({ ...source, text: unwrapped(source.text) });
  const dataLine = firstDataLine(page);
  if (dataLine !== null) return readDetectedData(source, dataLine);
  if (!isSkillPage(page)) return readStories(page) ?? readChecklist(page) ?? readProse(page);
  const beside = from === '-' ? null : await skillPages(dirname(from), dirname(path));
  return readSkill(source.name, beside?.some(({ name }) => resolve(cwd, name) === path) ? beside : [page]);
}

function readData(source: NamedText): ImportedWork {
  const { name } = source;
  const document = openDocument(source);
  if (document.isList && document.has('number')) return backlogOfIssues(name, document.read(Issues).value);
  const [key, other] = ['items', 'userStories', 'tasks'].filter(document.has);
  if (other)
    throw new UserError(`${name} has both "${key}" and "${other}", so its format is unclear. Keep one.`);
  if (document.isList ? document.has('passes') : key && key !== 'items') return readRalph(document);
  return { is: 'plan', format: 'a plan', document: '', ...readPlanFile(document) };
}

function readDetectedData(source: NamedText, line: number): ImportedWork {
  try {
    return readData(source);
  } catch (error) {
    if (!(error instanceof UserError) || NAMED_AS_DATA.test(source.name)) throw error;
    throw new UserError(
      `${error.message}\nIt was read as YAML or JSON because of line ${line + 1}. If it is prose, put that part in a code fence.`,
    );
  }
}

const LIST_KEY = /^\s*["']?(items|tasks|user_?[sS]tories)["']?\s*:\s*(#.*|\[.*)?$/;
const ANY_KEY = /^\s*["']?\w+["']?[\s:]*(#.*)?$/;
const ENTRY = /^\s*-[\s{]*["']?(id|title)["']?\s*:/i;
const ANY_ENTRY = /^\s*- +\w+:/;
const ITEM_KEY = /^\s+(id|title|details|kind|after|check):/;
const OPENING = /^\s*(\{|\[\s*($|[[{"\]])|(goal|\$schema)\s*:|"\w+"\s*:)/;

const opensList = (line: string, next = ''): boolean => LIST_KEY.test(line) && !isBoxLine(next);

/** The first line that looks like YAML or JSON, valid or not. Null if there is none, or a checkbox comes first. */
function firstDataLine({ lines, blocks }: Page): number | null {
  const inFence = lines.map(() => false);
  for (const { type, start, end } of everyBlock(blocks)) if (type === 'fence') inFence.fill(true, start, end);
  const significant = lines.flatMap((text, at) =>
    inFence[at] || /^\s*(#|\/\/|---|%YAML|$)/.test(text) ? [] : [{ text, at }],
  );
  for (const [index, { text, at }] of significant.entries()) {
    const next = significant[index + 1]?.text ?? '';
    if (isBoxLine(text)) return null;
    if (index === 0 && (ENTRY.test(text) || (OPENING.test(text) && !isBoxLine(next)))) return at;
    if (opensList(text, next) || (ANY_KEY.test(text) && ENTRY.test(next))) return at;
    if (ANY_ENTRY.test(text) && ITEM_KEY.test(next)) return at;
  }
  return null;
}

/** Blanks an enclosing code fence, and front matter that contains no plan. Keeps line numbers. */
function unwrapped(text: string): string {
  const [, before, fence, inside = ''] = /^(\s*)(`{3,})\w*(\n[\s\S]*\n)\2$/.exec(text.trimEnd()) ?? [];
  const bare = fence && !inside.includes(`\n${fence}`) ? before + inside : text;
  const [matter = ''] = /^---\n(?:[\w -].*\n|\n){1,100}?---\n/.exec(bare) ?? [];
  const isWork = (line: string) => LIST_KEY.test(line) || ENTRY.test(line) || isBoxLine(line);
  return matter.split('\n').some(isWork) ? bare : matter.replace(/.+/g, '') + bare.slice(matter.length);
}

function readProse(page: Page): ImportedWork {
  const text = page.textOf(page.whole);
  if (!/\p{L}/u.test(text)) throw new UserError(`${page.name} is empty. Say in it what is to be done.`);
  const hasListKey = (code: string) => code.split('\n').some((line) => LIST_KEY.test(line));
  const fences = page.blocks.filter(({ type }) => type === 'fence');
  const plan = fences.find((fence) => fence.text.length > text.length / 3 && hasListKey(fence.text));
  if (plan)
    throw page.errorAt(
      plan.start,
      'this looks like a plan with text around it. Keep only the plan; if it is an example, say more of what is wanted.',
    );
  const title = titleOf(page);
  if (title === null && text.length <= MAX_GOAL_LENGTH)
    return { is: 'prose', format: 'prose', goal: text, document: '' };
  const opening = page.blocks.find(({ type }) => type === 'paragraph')?.text;
  const goal = title ?? (opening ? shortened(opening, MAX_GOAL_LENGTH) : null);
  return { is: 'prose', format: 'prose', goal, document: text };
}

export function readPlanFile(document: Document) {
  const { value, errorAt } = document.read(PlanFile);
  const ids = new Map(value.items.map(({ id }) => [id.toLowerCase(), id]));
  const asDeclared = (id: string) => ids.get(id.toLowerCase()) ?? id;
  const items = value.items.map((item) => ({ ...item, after: item.after.map(asDeclared) }));
  const [fault] = planFaults(items);
  if (fault) {
    const named = /^(?:the id "|item |the items form a cycle, )([\w.-]+)/.exec(fault)?.[1];
    throw errorAt(['items', items.findLastIndex(({ id }) => id === named), 'after'], `${fault}.`);
  }
  return { goal: value.goal ?? null, items, ...(value.fullGates && { fullGates: value.fullGates }) };
}
