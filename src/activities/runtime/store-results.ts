// Stores what an activity found, and gives the references that the workflow holds.

import { hashOf } from '../../home/hash.ts';
import type { Failure } from '../../loop/schema/loop.ts';
import type { StoredSetback } from '../../loop/schema/outcomes.ts';
import type { Evidence, Note, Ref } from '../../loop/schema/texts.ts';
import { boundariesOf } from '../../loop/state/permissions.ts';
import type { Setback } from '../../loop/state/usage.ts';
import { putText } from '../../repo/records/texts.ts';
import type { Repository } from '../../repo/repository.ts';
import { sanitize } from '../../verify/workbench/sanitize.ts';
import type { RunContext } from '../../verify/workbench/workbench.ts';

export const storeText = (context: RunContext, text: string): Promise<Ref<string>> =>
  putText(context.repo, sanitize(context, text));

/** Failures with the same `key` count as the same failure. */
export async function storeFailure(context: RunContext, cause: Failure['cause'], why: string, key = why) {
  return { cause, signature: hashOf(key, 16), detail: await storeText(context, why) };
}

export function storeNote(context: RunContext, note: Partial<Note>, mostLines = 10): Promise<Ref<Note>> {
  const lines = (list: string[] = []) =>
    [...new Set(list.map((line) => sanitize(context, line, 1000)))].filter(Boolean).slice(-mostLines);
  const summary = sanitize(context, note.summary ?? '', 4000);
  return putText(context.repo, {
    summary,
    facts: lines(note.facts),
    noticed: lines(note.noticed),
    words: note.words,
  });
}

export async function storeMissingPermission(repo: Repository, evidence: Evidence[]) {
  return { evidence: await putText(repo, evidence), wanted: boundariesOf(evidence) };
}

export async function storeSetback(context: RunContext, setback: Setback): Promise<StoredSetback> {
  const detail = await putText(context.repo, sanitize(context, setback.detail, 4000));
  return { cause: setback.is, detail, waitMs: 'waitMs' in setback ? setback.waitMs : null };
}
