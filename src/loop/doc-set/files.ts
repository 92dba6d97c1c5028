// The loop's memory in git: its whole state as versioned JSON, and Markdown rendered from that.

import { UserError } from '../../errors.ts';
import { assertKnownFormat, parseJson } from '../../format.ts';
import { batches } from '../../lists.ts';
import { Loop } from '../schema/loop.ts';
import type { Read } from '../schema/texts.ts';
import { itemsPage, loopPages } from './markdown.ts';

/** Items are kept in pages, so that a commit's size follows what changed and not the size of the loop. */
const PAGE = 50;

export function docFiles(loop: Loop, read: Read): Record<string, string> {
  const { items, ...rest } = loop;
  const files: Record<string, string> = { 'loop.json': `${JSON.stringify(rest, null, 1)}\n` };
  const pages: string[] = [];
  for (const [index, page] of batches(items, PAGE).entries()) {
    const name = `items/${String(index + 1).padStart(2, '0')}`;
    files[`${name}.json`] = `[\n${page.map((item) => JSON.stringify(item)).join(',\n')}\n]\n`;
    files[`${name}.md`] = itemsPage(page, read);
    pages.push(`${name}.md`);
  }
  return { ...loopPages(loop, pages, read), ...files };
}

function storedIn(files: Record<string, string>, path: string): unknown {
  const stored = parseJson(files[path] ?? '');
  if (stored !== undefined) return stored;
  throw new UserError(
    `The doc set's ${path} is missing or is not JSON. Reset its branch to an earlier commit.`,
  );
}

/** The state as it was stored. It is unchecked, and may be of an earlier format. */
export function storedState(files: Record<string, string>): Loop {
  const stored = Object(storedIn(files, 'loop.json'));
  assertKnownFormat('The doc set', stored);
  const pages = Object.keys(files).filter((path) => /^items\/\d+\.json$/.test(path));
  return { ...stored, items: pages.sort().flatMap((path) => storedIn(files, path)) };
}

export function parseState(stored: unknown): Loop {
  const parsed = Loop.safeParse(stored);
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  throw new UserError(`The doc set is damaged at ${issue?.path.join('.')}: ${issue?.message}.`);
}
