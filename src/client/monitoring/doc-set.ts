// Reads a loop's doc set, for commands that need more than its status.

import { UserError } from '../../errors.ts';
import type { Loop } from '../../loop/schema/loop.ts';
import { readDocs } from '../../repo/records/doc-set.ts';
import { recordedLoop } from '../../repo/records/state.ts';
import { openRepository, type Repository } from '../../repo/repository.ts';
import type { LoopRef } from '../loops.ts';
import { waitFor } from '../workflow/send.ts';

/** Waits for the first record if the loop has only just started. */
export async function openRecordedLoop(loop: LoopRef): Promise<{ repo: Repository; recorded: Loop }> {
  const repo = await openRepository(loop.id);
  return { repo, recorded: await waitFor(loop, async () => (await recordedLoop(repo)) ?? undefined) };
}

/** The doc set's Markdown, by path, with the index first. */
export async function loopDocs(loop: LoopRef): Promise<Record<string, string>> {
  const files = await readDocs(await openRepository(loop.id));
  if (!files)
    throw new UserError(`Loop ${loop.name} has not written its doc set yet. Try again in a moment.`);
  const rank = (path: string) => (/^(readme|index)\.md$/i.test(path) ? 0 : path.includes('/') ? 2 : 1);
  const pages = Object.entries(files).filter(([path]) => path.endsWith('.md'));
  return Object.fromEntries(pages.sort(([a], [b]) => rank(a) - rank(b)));
}
