// The loop's memory in git: versioned JSON, from which a loop can be restored, and Markdown rendered from it.

import { UserError } from '../../errors.ts';
import { assertKnownFormat, parseJson } from '../../format.ts';
import { land } from '../items/merge-queue.ts';
import { type Item, Loop } from '../schema/loop.ts';
import type { Read } from '../schema/texts.ts';
import { isUnderWay, moveItem } from '../state/items.ts';
import { itemsPage, loopPages } from './markdown.ts';

/** Items are kept in pages, so that a commit's size follows what changed and not the size of the loop. */
const PAGE = 50;

/** The loop with nothing under way, and nothing that belongs to this machine. */
function atRest(loop: Loop): Loop {
  const items = loop.items.map(
    (item): Item => (isUnderWay(item) ? { ...item, stage: { is: 'open' } } : item),
  );
  const clock = { ...loop.clock, workingSince: null };
  const idle = { line: [], errands: [], receipts: [], lookAtBranch: null, unrecorded: undefined };
  return { ...loop, items, clock, ...idle, revision: 0, repository: '', oldRun: undefined };
}

export function docFiles(loop: Loop, read: Read): Record<string, string> {
  const resting = atRest(loop);
  const { items, ...rest } = resting;
  const files: Record<string, string> = { 'loop.json': `${JSON.stringify(rest, null, 1)}\n` };
  const pages: string[] = [];
  for (let start = 0; start < items.length; start += PAGE) {
    const name = `items/${String(start / PAGE + 1).padStart(2, '0')}`;
    const page = items.slice(start, start + PAGE);
    files[`${name}.json`] = `[\n${page.map((item) => JSON.stringify(item)).join(',\n')}\n]\n`;
    files[`${name}.md`] = itemsPage(page, read);
    pages.push(`${name}.md`);
  }
  return { ...loopPages(resting, pages, read), ...files };
}

function storedIn(files: Record<string, string>, path: string): unknown {
  const stored = parseJson(files[path] ?? '');
  if (stored !== undefined) return stored;
  throw new UserError(
    `The doc set's ${path} is missing or is not JSON. Reset its branch to an earlier commit.`,
  );
}

export function loopFromDocs(files: Record<string, string>): Loop {
  const stored = Object(storedIn(files, 'loop.json'));
  assertKnownFormat('The doc set', stored);
  const pages = Object.keys(files).filter((path) => /^items\/\d+\.json$/.test(path));
  const parsed = Loop.safeParse({ ...stored, items: pages.sort().flatMap((path) => storedIn(files, path)) });
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  throw new UserError(`The doc set is damaged at ${issue?.path.join('.')}: ${issue?.message}.`);
}

/** What git holds, which may be ahead of the doc set or behind it. */
export type Reality = {
  /** Commits that the doc set names and that are gone: unlanded work, or landings that the branch never got. */
  missing: Set<string>;
  /** Commits after the doc set's tip that this engine landed, oldest first. */
  landed: { item: string; commit: string }[];
};

export function reconcile(loop: Loop, { missing, landed }: Reality): Loop {
  const items = loop.items.map((item): Item => {
    const { stage, trail } = item;
    if (stage.is === 'done' && missing.has(stage.commit ?? '')) return { ...item, stage: { is: 'open' } };
    if (missing.has(trail.work?.commit ?? ''))
      return { ...item, trail: { ...trail, work: undefined, search: undefined } };
    // A search's snapshots are in the engine's repository alone.
    return trail.search ? { ...item, trail: { ...trail, search: undefined } } : item;
  });
  const known = landed.filter(({ item }) => items.some(({ id }) => id === item));
  const caughtUp = known.reduce((next, { item, commit }) => land(next, item, commit), { ...loop, items });
  // The owner's commits go back to the line: they get a pass only if they clash.
  return caughtUp.items
    .filter(
      ({ origin, stage, passes, trail }) =>
        origin.is === 'merge' && stage.is === 'open' && !passes && trail.work,
    )
    .reduce((next, { id }) => moveItem(next, id, { is: 'queued' }), caughtUp);
}
