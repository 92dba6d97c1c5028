// Stores imported work in the engine's repository, as a loop's initial items.
import { asChores } from '../../loop/phases/backlog.ts';
import { putText, storeItems } from '../../repo/records/texts.ts';
import type { Repository } from '../../repo/repository.ts';
import type { ImportedWork } from './imported-work.ts';

/** `items` is null if discovery must find them all. */
export async function storeWork(repo: Repository, work: ImportedWork, hasModel: boolean) {
  if (work.is === 'prose') return { items: null };
  if (work.is === 'plan') return { items: await storeItems(repo, work.items) };
  const decisions = work.decisions.map(async (asked) => ({
    ...asked,
    text: await putText(repo, asked.text),
  }));
  const backlog = {
    decisions: await Promise.all(decisions),
    given: hasModel ? await putText(repo, work.items) : null,
    withParts: work.withParts,
  };
  return { items: await storeItems(repo, hasModel ? work.items : asChores(work.items)), backlog };
}

/** Shown at the start, so that the owner notices a wrongly detected format at once. */
export function describeImport(work: ImportedWork, hasModel: boolean): string {
  if (work.is !== 'backlog') return `Read as ${work.format}. Discovery will make the items.`;
  const verdicts = work.decisions.filter(({ verdict }) => verdict !== null).length;
  const counts = [
    `${work.items.length} to do`,
    work.skipped > 0 && `${work.skipped} done and skipped`,
    work.decisions.length > 0 && `${verdicts} of ${work.decisions.length} verdicts given`,
  ];
  const next = hasModel
    ? 'Discovery will fill in kinds and dependencies.'
    : 'They will run as chores, in order.';
  return `Read as ${work.format}: ${counts.filter(Boolean).join(', ')}. ${next}`;
}
