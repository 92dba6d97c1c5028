import { rankedBy } from '../../lists.ts';
import type { Mutants } from '../../loop/schema/texts.ts';
import { readFileAt } from '../../repo/files.ts';
import type { Repository } from '../../repo/repository.ts';

const squeezed = (text: string) => text.replace(/\s/g, '');

/** The survivors with their lines in `commit`. They were found on the item's own base, and other changes shift lines. */
export async function relocated(repo: Repository, mutants: Mutants, commit: string): Promise<Mutants> {
  const survivors = mutants.survivors.map(async (one) => {
    const isStart = (text: string) =>
      /\w/.test(text) && squeezed(one.original).startsWith(squeezed(text).slice(0, 80));
    const lines = (await readFileAt(repo, commit, one.path))?.split('\n') ?? [];
    const places = lines.flatMap((text, index) => (isStart(text) ? index + 1 : []));
    const [line = one.line] = rankedBy(places, (place) => -Math.abs(place - one.line));
    return { ...one, line };
  });
  return { ...mutants, survivors: await Promise.all(survivors) };
}
