// Names the other change, when one conflicts or fails only on top of others.
import { among } from '../lists.ts';
import { readCommit } from '../repo/commits.ts';
import { changedFiles, pathsOf } from '../repo/diff.ts';
import { buildCandidate, landedBetween } from '../repo/landing.ts';
import type { Repository } from '../repo/repository.ts';
import { headlineOf, listed } from '../text.ts';
import type { GateFailure } from './gates/failure.ts';
import { type ChangeOnParent, failuresOf, WHOLE_GATE } from './gates/gate.ts';
import { narrowGate, outcomeOf } from './gates/narrowing.ts';
import type { GateRunner } from './gates/runner.ts';

type Other = Awaited<ReturnType<typeof landedBetween>>[number];

/** A name is not worth more runs of a gate that takes longer than this. */
const SLOWEST_MS = 60_000;
const MOST_NAMED = 5;

async function describe(repo: Repository, others: Other[]): Promise<string> {
  const named = others.map(async ({ commit, item }, index) => {
    if (index >= MOST_NAMED) return '';
    const subject = headlineOf((await readCommit(repo, commit)).message);
    return `${item ? `item ${item}` : `commit ${commit.slice(0, 12)}`} ("${subject}")`;
  });
  return listed(await Promise.all(named), MOST_NAMED) || 'what has landed since';
}

/** The changes from `base` to `parent`: all of them, or those that touch one of `files`. */
export async function changesSince(repo: Repository, base: string, parent: string, files?: string[]) {
  const others: Other[] = [];
  for (const other of await landedBetween(repo, base, parent)) {
    const touched = files && pathsOf(await changedFiles(repo, other.parents[0] ?? base, other.commit));
    if (!touched || among(touched, files).length > 0) others.push(other);
  }
  return describe(repo, others);
}

/** Bisects the changes under this one for the first on which it fails, with only the failing tests where it can. */
export async function culpritOf(runner: GateRunner, change: ChangeOnParent, failure: GateFailure) {
  const { repo } = runner.context;
  const { subject, parent, work } = change;
  let suspects = await landedBetween(repo, work.base, parent.commit);
  const { failures } = failure;
  const mayNarrow = suspects.length > 1 && !failures.includes(WHOLE_GATE);
  const narrow = mayNarrow ? await narrowGate(repo, subject.commit, failure.gate, { cases: failures }) : null;
  const narrows = narrow && outcomeOf(await runner.result(subject, narrow)) === 'failed';
  const gate = narrows ? narrow : failure.gate;
  const isRunnable = subject.gates.includes(failure.gate) || failure.gate.command === change.item?.check;
  while (suspects.length > 1 && isRunnable && (narrows || failure.result.ms <= SLOWEST_MS)) {
    const half = suspects.slice(0, Math.floor(suspects.length / 2));
    const built = await buildCandidate(repo, {
      parent: half.at(-1)?.commit ?? work.base,
      commit: work.commit,
      merge: false,
    });
    if (built.is !== 'built') break;
    const result = await runner.result({ ...subject, commit: built.commit }, gate);
    suspects = among(failuresOf(result), failures).length > 0 ? half : suspects.slice(half.length);
  }
  return `${suspects.length > 1 ? 'one or more of ' : ''}${await describe(repo, suspects)}`;
}
