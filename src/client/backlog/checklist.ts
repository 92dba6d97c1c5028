// A Markdown checklist. Every unchecked box is an item, and a parent depends on its children.
import { promptLine } from '../../agents/brief/prompts.ts';
import { LONGEST_TITLE } from '../../loop/schema/plan.ts';
import { clip, shortened } from '../../text.ts';
import { type Backlog, type BacklogEntry, backlogOf, trimmedParagraphs } from './imported-work.ts';
import { type Block, everyBlock, isList, type Page, titleOf } from './markdown.ts';

/** Not a link, and not a citation such as [1]. */
const BOX = /^\[( *|[xX✓✔]\uFE0F?| ?[xX] ?|[-~/?!>*.oO])\](?![([])\s*/;
const BOX_LINE = /^[\s>]*(?:[-*+]|\d+[.)])[ \t]+\[ ?\]/;
const STRUCK = /^~~(?:(?!~~).)*~~$/;
const MAX_INHERITED_LENGTH = 2000;

type Task = Block & { title: string; done: boolean; under: string[]; parts: Task[] };

/** Markdown parses an entry followed by an empty bullet as a heading. */
const wordsOf = ({ children: [first] }: Block): string =>
  first?.type === 'paragraph' || first?.type === 'heading' ? first.text : '';
const hasBox = (block: Block): boolean => block.type === 'list_item' && BOX.test(wordsOf(block));
export const isBoxLine = (line: string): boolean =>
  /^\s*(?:(?:[-*+]|\d+[.)])\s*)?\[[ xX]?\]\s*[^\s(]/.test(line);

/** Null if the page is not a checklist. */
export function readChecklist(page: Page): Backlog | null {
  const all = everyBlock(page.blocks);
  assertNoHiddenBox(page, all);
  const hasBoxes = all.some(hasBox);
  if (!hasBoxes && !isBareList(page)) return null;

  const goal = titleOf(page);
  const tasks: Task[] = [];
  let heading: string[] = [];
  for (const block of page.blocks) {
    if (block.type === 'heading') heading = block.text === goal ? [] : [block.text];
    // In a list of checkboxes, an entry without one is more likely a typo than a remark.
    const isAllTasks = isList(block) && (!hasBoxes || block.children.some(hasBox));
    for (const task of tasksIn(page, block, heading, isAllTasks)) tasks.push(task);
  }

  const entries: BacklogEntry[] = [];
  let opened = 0;
  function add(
    { start, end, title, done, under, parts }: Task,
    above: string[],
    inherited: string,
  ): string[] {
    const own = page.textOf({ start: start + 1, end }, parts);
    const ancestors = [...above, ...under];
    const passedOn = clip(trimmedParagraphs(inherited, own), MAX_INHERITED_LENGTH);
    const after = parts.flatMap((part) => add(part, [...ancestors, title], passedOn));
    const id = done ? '' : `T${++opened}`;
    const path = ancestors.map((step) => shortened(step, LONGEST_TITLE)).join(' > ');
    const aboutParts = parts.length > 0 && promptLine('origins', 'parts');
    const details = trimmedParagraphs(own, ancestors.length > 0 && `Part of: ${path}`, inherited, aboutParts);
    const error = (message: string) => page.errorAt(start, message);
    entries.push({ id, title, details, after, done, hasParts: parts.length > 0, error });
    return done ? after : [id];
  }
  for (const task of tasks) add(task, [], '');

  const rest = page.textOf(page.whole, tasks);
  const isProse = (line: string) => /\p{L}/u.test(line) && !line.startsWith('#') && line !== goal;
  const document = rest.split('\n').some(isProse) ? rest : '';
  const format = hasBoxes ? 'a checklist' : 'a list';
  return backlogOf(page.name, entries, { format, goal, document });
}

/** An entry with no box only groups the boxes under it, or is a detail of the box above. */
function tasksIn(page: Page, parent: Block, under: string[], isAllTasks = false): Task[] {
  return parent.children.flatMap((block) => {
    if (block.type !== 'list_item') return tasksIn(page, block, under);
    const [line = ''] = wordsOf(block).split('\n');
    const [box = '', mark = ''] = BOX.exec(line) ?? [];
    const title = line.slice(box.length).trim();
    if (mark.trim() !== '' && !/[x✓✔]/i.test(mark)) {
      throw page.errorAt(block.start, `[${mark}] could mean open or done. Write [ ] or [x].`);
    }
    const parts = tasksIn(page, block, box ? [] : [...under, title]);
    if (!box && (parts.length > 0 || !isAllTasks)) return parts;
    // An editor leaves an empty entry after the last one.
    if (block.children.length <= 1 && wordsOf(block).length <= box.length) return [];
    return [{ ...block, title, done: mark.trim() !== '' || STRUCK.test(title), under, parts }];
  });
}

/** Only a list, with at most a title and one line above it. Anything more is a spec that contains lists. */
function isBareList({ blocks }: Page): boolean {
  const shape = blocks.map((block) => (isList(block) ? 'list' : block.type)).join(' ');
  const leadIn = blocks.find(({ type }) => type === 'paragraph');
  const isOneLine = !leadIn || (leadIn.end - leadIn.start === 1 && leadIn.text.length <= 80);
  return isOneLine && /^(heading )?(paragraph )?list( list)*$/.test(shape);
}

/** Rejects an unchecked box that Markdown does not parse as a list item, since it would be silently dropped. */
function assertNoHiddenBox({ lines, errorAt }: Page, blocks: Block[]): void {
  for (const { type, start, end, text } of blocks) {
    const isUnclosed =
      (type === 'fence' && !/^[\s>]*(`{3,}|~{3,})\s*$/.test(lines[end - 1] ?? '')) ||
      (type === 'html_block' && text.includes('<!--') && !text.includes('-->'));
    const isMeantAsText = type === 'fence' || (type === 'html_block' && text.trimStart().startsWith('<!--'));
    const hidden = text.split('\n').findIndex((line) => BOX_LINE.test(line));
    if (hidden < 0 || (isMeantAsText && !isUnclosed)) continue;
    if (isUnclosed)
      throw errorAt(start, 'this code fence or comment is never closed, and hides the items below it.');
    const advice =
      type === 'code_block' ? 'Indent it less' : 'Put a blank line above its list, or indent it less';
    const fix = `${advice}; if it is an example, put it in a code fence.`;
    throw errorAt(start + hidden, `Markdown does not read this box as an item. ${fix}`);
  }
}
