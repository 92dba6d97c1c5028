// A change to types alone. No test can notice it at run time, so its proof comes from the type checker.
import { basename } from 'node:path/posix';
import { rankedBy } from '../../lists.ts';
import { commitFiles } from '../../repo/commits.ts';
import { listed } from '../../text.ts';
import type { ProofContext, ProofResult } from './context.ts';
import { proveChange } from './new-tests.ts';

export const ONLY_TYPES = 'only types change, and the code erases to the same program';

const MOST_TRIED = 5;
const TYPE_ERROR = /\bTS\d{4}\b|does not satisfy|not assignable|Incompatible types|invalid-assignment/;

/** By a type test or a check that fails on the old code, or else by a gate that is seen to check these files' types. */
export async function proveTypes(context: ProofContext): Promise<ProofResult> {
  const finding = await proveChange(context);
  return finding.is === 'found' ? finding : findTypeChecker(context);
}

/** Puts a type error in the changed files, and expects a gate to report it in each. */
async function findTypeChecker({
  runner,
  repo,
  subject,
  gated,
  typeEdits,
}: ProofContext): Promise<ProofResult> {
  const texts = typeEdits
    .slice(0, MOST_TRIED)
    .flatMap(({ path, withMistake }) => (withMistake ? { path, text: withMistake } : []));
  const commit = await commitFiles(repo, subject.commit, texts, 'Add type errors on purpose');
  const likeliest = rankedBy(gated, ({ gate }) =>
    Number(/type|tsc|mypy|pyright/.test(gate.name + gate.command)),
  );
  let unchecked = (texts.length > 0 ? texts : typeEdits).map(({ path }) => path);
  for (const { gate } of texts.length > 0 ? likeliest : []) {
    const { green, output } = await runner.result({ ...subject, commit }, gate);
    if (!green && TYPE_ERROR.test(output))
      unchecked = unchecked.filter((path) => !output.includes(basename(path)));
    if (unchecked.length === 0) return { is: 'found', text: `the gate "${gate.name}" checks the types` };
  }
  return {
    is: 'unproven',
    text: `It changes only types, and no gate checks the types of ${listed(unchecked)}.`,
  };
}
