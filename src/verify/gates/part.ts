// A part of a full gate, whose command is worked out for each commit that it runs on.
import { listPaths } from '../../repo/files.ts';
import type { Repository } from '../../repo/repository.ts';
import type { Selection } from '../selection/narrow.ts';
import type { Gate } from './gate.ts';
import { narrowGate } from './narrowing.ts';

/** With more, the command may be too long. */
const MOST_FILES = 150;

/** Whether the gate calls a test runner that is known here. */
export async function canNarrow(repo: Repository, commit: string, gate: Gate): Promise<boolean> {
  return (await narrowGate(repo, commit, gate, { cases: ['any'] })) !== null;
}

/** Null if the commit has none of these tests. Cases that cannot be chosen get the whole gate. */
export async function partAt(
  repo: Repository,
  commit: string,
  gate: Gate,
  only: Selection,
): Promise<Gate | null> {
  if (only.cases) return (await narrowGate(repo, commit, gate, only)) ?? gate;
  const present = new Set(await listPaths(repo, commit));
  const [files = [], changed = []] = [only.files, only.changed].map((paths) =>
    paths?.filter((path) => present.has(path)),
  );
  if (files.length > MOST_FILES) return gate;
  return narrowGate(repo, commit, gate, { files, changed: changed.length > MOST_FILES ? [] : changed });
}
