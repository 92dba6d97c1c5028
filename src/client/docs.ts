import { Mistake } from '../loop/mistake.ts';
import { readDocs } from '../repo/docs.ts';
import { openRepository } from '../repo/repository.ts';
import type { LoopRef } from './loops.ts';

/** The doc set's Markdown, by path, with the index first. */
export async function loopDocs(loop: LoopRef): Promise<Record<string, string>> {
  const files = await readDocs(await openRepository(loop.id));
  if (!files) throw new Mistake(`Loop ${loop.name} has not written its doc set yet. Try again in a moment.`);
  const rank = (path: string) => (/^(readme|index)\.md$/i.test(path) ? 0 : path.includes('/') ? 2 : 1);
  const pages = Object.entries(files).filter(([path]) => path.endsWith('.md'));
  return Object.fromEntries(pages.sort(([a], [b]) => rank(a) - rank(b)));
}
