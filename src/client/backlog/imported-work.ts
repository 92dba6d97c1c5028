// The common result of all `--from` formats, and how it is stored as a loop's initial items.

import { UserError } from '../../errors.ts';
import { plain } from '../../home/plain-text.ts';
import { asChores, type BacklogDecision } from '../../loop/phases/backlog.ts';
import { ItemSpec, LONGEST_DETAILS, LONGEST_TITLE } from '../../loop/schema/plan.ts';
import type { Gates } from '../../loop/schema/settings.ts';
import type { IssueSource } from '../../loop/schema/texts.ts';
import { MOST_ITEMS, planFaults } from '../../loop/state/graph.ts';
import { putText, storeItems } from '../../repo/records/texts.ts';
import type { Repository } from '../../repo/repository.ts';
import { shortened } from '../../text.ts';

/** An item as written by a person or another tool. A backlog cannot set a kind, a check or permissions. */
export type BacklogEntry = {
  id: string;
  /** May be too long for a title, and is then repeated in the details. */
  title: string;
  details: string;
  after?: string[];
  reads?: string[];
  /** It has sub-items, which may leave nothing for it to do. */
  hasParts?: boolean;
  done: boolean;
  /** An error with the item's file and line. */
  error(message: string): UserError;
};

type Common = {
  /** What it was read as, such as "a checklist". */
  format: string;
  goal: string | null;
  /** The owner's text that belongs to no one item. */
  document: string;
};

export type Backlog = Common & {
  is: 'backlog';
  items: ItemSpec[];
  withParts: string[];
  skipped: number;
  decisions: BacklogDecision[];
  issues?: IssueSource;
};

export type ImportedWork =
  Backlog | (Common & { is: 'prose' }) | (Common & { is: 'plan'; items: ItemSpec[]; fullGates?: Gates });

export const trimmedParagraphs = (...texts: (string | false | undefined)[]): string =>
  texts.flatMap((text) => (text ? text.replace(/^\s*\n/, '').trimEnd() || [] : [])).join('\n\n');

export function assertItemLimit(name: string, count: number): void {
  if (count > MOST_ITEMS)
    throw new UserError(`${name} has ${count} open items, and a loop takes at most ${MOST_ITEMS}. Split it.`);
}

/** Drops finished entries, and dependencies on them. */
export function backlogOf(
  name: string,
  entries: BacklogEntry[],
  about: Common,
  decisions: BacklogDecision[] = [],
): Backlog {
  const open = entries.filter(({ done }) => !done);
  if (open.length === 0) {
    const why = entries.length === 0 ? 'it has no items' : 'every item in it is done';
    throw new UserError(`There is nothing to do in ${name}: read as ${about.format}, ${why}.`);
  }
  assertItemLimit(name, open.length);
  const byId = new Map([...entries, ...open].map((entry) => [entry.id.toLowerCase(), entry]));
  const items = open.map((entry) => {
    const after = (entry.after ?? []).flatMap((id) => {
      const other = byId.get(id.toLowerCase());
      if (!other) throw entry.error(`item ${entry.id} depends on "${id}", which is not the id of any item.`);
      return other.done ? [] : [other.id];
    });
    return specFor(entry, after);
  });
  const [fault] = planFaults(items);
  if (fault) throw new UserError(`${name}: ${fault.replace('"after"', 'dependency')}.`);
  const withParts = open.flatMap(({ id, hasParts }) => (hasParts ? [id] : []));
  return { is: 'backlog', ...about, decisions, items, withParts, skipped: entries.length - open.length };
}

function specFor({ id, reads, hasParts, error, ...entry }: BacklogEntry, after: string[]): ItemSpec {
  const whole = plain(entry.title).replace(/\s+/g, ' ').trim();
  if (whole === '') throw error('this item has no text. Say what is to be done, or remove it.');
  const title = shortened(whole, LONGEST_TITLE - 1);
  const details = plain(trimmedParagraphs(title !== whole && entry.title, entry.details));
  if (details.length > LONGEST_DETAILS)
    throw error(`this item has over ${LONGEST_DETAILS} characters of details. Shorten or split it.`);
  if (!ItemSpec.shape.id.safeParse(id).success)
    throw error(
      `${JSON.stringify(id.slice(0, 80))} cannot be an id. Use up to 64 letters and digits, joined by "-", "_" or ".".`,
    );
  return ItemSpec.parse({ id, title, details, after, reads, kind: hasParts ? 'chore' : 'change' });
}

/** `items` is null if discovery must find them all. */
export async function storeWork(repo: Repository, work: ImportedWork, hasModel: boolean) {
  if (work.is === 'prose') return { items: null };
  if (work.is === 'plan') return { items: await storeItems(repo, work.items) };
  const decisions = work.decisions.map(async (asked) => ({
    ...asked,
    text: await putText(repo, asked.text),
    verdict: asked.verdict && (await putText(repo, asked.verdict)),
  }));
  const backlog = {
    decisions: await Promise.all(decisions),
    given: hasModel ? await putText(repo, work.items) : null,
    withParts: work.withParts,
  };
  const issues = work.issues && (await putText(repo, work.issues));
  return { items: await storeItems(repo, hasModel ? work.items : asChores(work.items)), backlog, issues };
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
