// The old and the new code of a comparison, both with the scripts and inputs that the owner saw.
import { withinGlobs } from '../../loop/state/permissions.ts';
import { overlay, readCommit } from '../../repo/commits.ts';
import { changedFiles, pathsOf } from '../../repo/diff.ts';
import { listed } from '../../text.ts';
import type { Subject } from '../gates/gate.ts';
import { bookkeeping } from '../inspect/gate-changes.ts';
import type { ProofContext } from '../proofs/context.ts';
import { definitionsAt, inputsOf, runsTestFiles } from './inputs.ts';

/** The result of comparing the old code with the new. */
export type Comparison =
  /** `text` goes into the proof. */
  | { is: 'found'; text: string }
  /** The comparison could not be made, which no pass can change. */
  | { is: 'void'; text: string }
  /** `text` goes to the next pass. */
  | { is: 'refused'; text: string };

/** `note` names the inputs that have changed since the owner saw them. */
type Sides = { is: 'ready'; old: Subject; now: Subject; note: string };

export async function sidesOf(context: ProofContext, command: string): Promise<Sides | Comparison> {
  const { repo, item, subject, proofBase, changes, isTest } = context;
  // After a rewrite of history, the commit may be gone.
  const isKept = await readCommit(repo, context.seenAt ?? proofBase).then(Boolean, () => false);
  const seenAt = (isKept && context.seenAt) || proofBase;
  const isSeenInput = withinGlobs(await inputsOf(context, item, seenAt));
  // An earlier item may have added the benchmark.
  const isOldInput =
    seenAt === proofBase ? isSeenInput : withinGlobs(await inputsOf(context, item, proofBase));
  const isInput = (path: string) => isSeenInput(path) || isOldInput(path);

  const definitions = (commit: string) => definitionsAt(repo, commit, command);
  const [seen, old, now] = [
    await definitions(seenAt),
    await definitions(proofBase),
    await definitions(subject.commit),
  ];
  const redefined = async (before: typeof old, after: typeof old, from: string, to: string) => {
    const followsFiles = bookkeeping(await changedFiles(repo, from, to));
    return before.flatMap(({ path, name, text }) => {
      const is = after.findLast((one) => one.path === path && one.name === name)?.text ?? '';
      return name === 'script' || followsFiles(text, is, text) ? [] : `the ${name} of ${path}`;
    });
  };
  const edited = [
    ...pathsOf(changes).filter(isInput),
    ...(await redefined(old, now, proofBase, subject.commit)),
  ];
  if (edited.length > 0) {
    const text = `This item may not change what "${command}" uses: ${listed(edited)}. Undo that. If the item cannot be done otherwise, ask the owner to change the command or its "inputs".`;
    return { is: 'refused', text };
  }
  const cure = 'To use the present version, give the command again with "handoff item edit".';
  const drifted = await redefined(
    seen.filter(({ text }) => text),
    old,
    seenAt,
    proofBase,
  );
  if (drifted.length > 0)
    return { is: 'void', text: `Since you saw the item, ${listed(drifted)} has changed. ${cure}` };

  const since = await changedFiles(repo, seenAt, proofBase);
  const restored = pathsOf(since.filter(({ oldPath }) => isSeenInput(oldPath)));
  // The change may add tests, but a test runner must find the same ones on both sides.
  const tests = runsTestFiles([command, ...old.map(({ text }) => text)])
    ? pathsOf(await changedFiles(repo, proofBase, subject.commit)).filter(isTest)
    : [];
  const laid = async (onto: string, from: string, paths: string[]) =>
    paths.length > 0 ? overlay(repo, { onto, from, paths }) : onto;
  const asSeen = async (commit: string) => ({ ...subject, commit: await laid(commit, seenAt, restored) });
  return {
    is: 'ready',
    old: await asSeen(proofBase),
    now: await asSeen(await laid(subject.commit, proofBase, tests)),
    note: restored.length > 0 ? `, with ${listed(restored, 3)} as it was when you saw the item` : '',
  };
}
