// Stores what an activity found, and gives the references that the workflow holds.
import { hashOf } from '../../home/hash.ts';
import type { Failure } from '../../loop/schema/loop.ts';
import type { MissingPermission } from '../../loop/schema/outcomes.ts';
import type { Evidence, Note, Ref } from '../../loop/schema/texts.ts';
import { boundariesOf } from '../../loop/state/permissions.ts';
import { putText } from '../../repo/records/texts.ts';
import type { Repository } from '../../repo/repository.ts';
import { redactor } from '../../sandbox/output/secrets.ts';
import { clip } from '../../text.ts';
import type { RunContext } from '../../verify/workbench/workbench.ts';

const LONGEST_TEXT = 8000;

/** For text from a model or a command: bounded, and with no key in it. */
export const sanitize = ({ environment }: RunContext, text: string, most = LONGEST_TEXT): string =>
  clip(redactor(environment)(text).trim(), most);

export const storeText = (site: RunContext, text: string): Promise<Ref<string>> =>
  putText(site.repo, sanitize(site, text));

export async function storeFailure(
  site: RunContext,
  cause: Failure['cause'],
  detail: string,
  sameness = detail,
): Promise<Failure> {
  return { cause, signature: hashOf(sameness, 16), detail: await storeText(site, detail) };
}

export function storeNote(site: RunContext, note: Partial<Note>, mostLines = 10): Promise<Ref<Note>> {
  const lines = (list: string[] = []) =>
    [...new Set(list.map((line) => sanitize(site, line, 1000)))].filter(Boolean).slice(-mostLines);
  const summary = sanitize(site, note.summary ?? '', 4000);
  return putText(site.repo, { summary, facts: lines(note.facts), noticed: lines(note.noticed) });
}

export async function storeMissingPermission(
  repo: Repository,
  evidence: Evidence[],
): Promise<MissingPermission> {
  return { evidence: await putText(repo, evidence), wanted: boundariesOf(evidence) };
}
