// A canary is a commit with source files broken on purpose. If no gate goes red on it, the gates do not run those files.

import { isUtf8 } from 'node:buffer';
import { without } from '../../lists.ts';
import { commitFiles } from '../../repo/commits.ts';
import { readBlobs } from '../../repo/files.ts';
import type { TreeEntry } from '../../repo/git/objects.ts';
import type { Repository } from '../../repo/repository.ts';
import { isBinary } from '../diff/edits.ts';
import { controlRun } from '../gates/control-runs.ts';
import { CHECK, failuresOf, type GateRun, oldCodeTimeout, SAME_OUTPUT, type Subject } from '../gates/gate.ts';
import type { GateRunner } from '../gates/runner.ts';
import { buildsProject } from '../project/build-files.ts';
import { testFileMatcher } from '../project/test-files.ts';
import { relatedTests } from '../selection/related.ts';
import type { Break } from '../syntax/grammar.ts';
import { canaryLanguageOf, MARKER } from './breakage.ts';
import { recordCopyingSetup } from './records.ts';

const MOST_RELATED = 12;
const LARGEST_FILE = 4 * 2 ** 20;

export type BreakableFile = TreeEntry & {
  language: string;
  text: string;
  encoding: BufferEncoding;
  break: Break;
};

/** Reads the files, and leaves out those that turn out not to be code. */
export async function readSources(repo: Repository, entries: TreeEntry[]): Promise<BreakableFile[]> {
  const blobs = await readBlobs(
    repo,
    entries.map(({ id }) => id),
    LARGEST_FILE,
  );
  return entries.flatMap((entry) => {
    const bytes = blobs.get(entry.id)?.bytes;
    if (!bytes?.length || isBinary(bytes)) return [];
    // Latin-1 keeps the bytes of any other encoding as they are.
    const encoding = isUtf8(bytes) ? 'utf8' : 'latin1';
    const text = bytes.toString(encoding);
    const language = canaryLanguageOf(entry.path, text);
    return language ? [{ ...entry, text, encoding, language: language.name, break: language.break }] : [];
  });
}

/** Where tests share a file with code, only the tests are to be broken. */
export const testsOf = (file: BreakableFile): BreakableFile => ({
  ...file,
  break: canaryLanguageOf(file.path)?.inline?.breakTests ?? file.break,
});

export const canBreak = (file: BreakableFile): boolean => file.break(file.text, 0, true) !== null;

/** A commit, with the results that its gates have when nothing is broken. */
export type CanaryTarget = { runner: GateRunner; subject: Subject; testers: GateRun[] };

type Outcome =
  /** `ran` is empty if the output does not say which of several files it was. */
  | { is: 'red'; gate: string; ran: string[] }
  /** `ignored`: the broken code ran and failed, and a pipe or the like kept that from the gate. */
  | { is: 'green'; ignored?: boolean }
  /** The gate refuses even a harmless edit, as a linter may, so its red does not show that the code ran. */
  | { is: 'unclear'; gate: string }
  /** A gate goes red only once set-up has run again. That is now on record. */
  | { is: 'stale' };

/** An item's own command says nothing about what the gates will run for the next item. */
export const holdsForLaterItems = (outcome: Outcome): boolean =>
  !('gate' in outcome) || (outcome.gate !== CHECK && outcome.gate !== SAME_OUTPUT);

/** `mayBeStale`: if the gates stay green, try again after a new set-up. */
export async function runCanary(
  target: CanaryTarget,
  files: BreakableFile[],
  mayBeStale: boolean,
): Promise<Outcome> {
  const { runner, subject } = target;
  const { setup } = subject;
  // Set-up must run on the sound code first. On the canary, it would hide a copy that goes stale.
  if (setup !== null && !buildsProject(setup)) await runner.workbenchAt(subject);
  // What a few of a gate's tests run, the gate runs. That they do not run it shows nothing.
  const narrow = await breakAndRun({ ...target, testers: await narrowTesters(target, files) }, files, false);
  if (narrow.is === 'red') return narrow;
  const warm = await breakAndRun(target, files, false);
  if (warm.is !== 'green' || !mayBeStale || setup === null || buildsProject(setup)) return warm;
  if ((await breakAndRun(target, files, true)).is !== 'red') return warm;
  await recordCopyingSetup(runner.context.repo.loopId, setup);
  return { is: 'stale' };
}

/** The gates, narrowed to the tests that are likeliest to run `files`. */
async function narrowTesters(
  { runner, subject, testers }: CanaryTarget,
  files: BreakableFile[],
): Promise<GateRun[]> {
  const { repo, settings } = runner.context;
  const isTest = testFileMatcher(settings.tests);
  const sources = files.slice(0, MOST_RELATED).map(({ path }) => path);
  const most = Math.min(MOST_RELATED, sources.length + 2);
  const related = () => relatedTests(repo, { commit: subject.commit, sources, isTest, most });
  const selection = { files: sources.every(isTest) ? sources : await related() };
  const narrow: GateRun[] = [];
  for (const tester of testers.filter(({ gate }) => gate.name !== CHECK)) {
    const run = await controlRun(runner, subject, tester, selection);
    if (run) narrow.push(run);
  }
  return narrow;
}

async function breakAndRun(
  { runner, subject, testers }: CanaryTarget,
  files: BreakableFile[],
  setUp: boolean,
): Promise<Outcome> {
  const run = async ({ gate, result: sound }: GateRun, commit: string) => {
    // A command that no other tree has: set-up runs now, and again afterwards, so no broken copy outlives the canary.
    const setup = setUp ? `${subject.setup}\n# ${commit}` : subject.setup;
    const timeoutMs = oldCodeTimeout(sound.ms, runner.context.gateTimeoutMs);
    const result = await runner.result({ ...subject, commit, setup }, { ...gate, timeoutMs });
    return { ...result, isRed: without(failuresOf(result), failuresOf(sound)).length > 0 };
  };
  const { repo } = runner.context;
  let outcome: Outcome = { is: 'green' };
  if (testers.length === 0) return outcome;
  const canary = await commitBroken(repo, subject.commit, files, true);
  for (const tester of testers) {
    const { isRed, output, report } = await run(tester, canary);
    const said = [output, ...(report?.tests ?? []).map(({ said }) => said)].join('\n');
    const ran = [...said.matchAll(MARKER)].flatMap(([, id]) => files[Number(id)]?.path ?? []);
    if (!isRed) {
      if (outcome.is === 'green' && ran.length > 0) outcome = { is: 'green', ignored: true };
      continue;
    }
    const gate = tester.gate.name;
    if (ran.length > 0) return { is: 'red', gate, ran: [...new Set(ran)] };
    // Tests may hide what the code prints. The same edit, made harmless, tells that from a linter or a compiler.
    if ((await run(tester, await commitBroken(repo, subject.commit, files, false))).isRed)
      outcome = { is: 'unclear', gate };
    else return { is: 'red', gate, ran: files.length === 1 ? files.map(({ path }) => path) : [] };
  }
  return outcome;
}

function commitBroken(repo: Repository, onto: string, files: BreakableFile[], armed: boolean) {
  const broken = files.map((file, id) => ({
    ...file,
    text: Buffer.from(file.break(file.text, id, armed) ?? file.text, file.encoding),
  }));
  return commitFiles(repo, onto, broken, 'Break source files on purpose');
}
