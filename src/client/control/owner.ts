// What the owner says to a loop. Each resolves with the status once the loop has taken it, or throws its refusal.

import { UserError } from '../../errors.ts';
import { storedEnvironment, storeEnvironment } from '../../home/loop-files.ts';
import type { OnProgress } from '../../home/tools.ts';
import { findById } from '../../lists.ts';
import { choiceOf } from '../../loop/owner/choice.ts';
import { type Answer, answer } from '../../loop/owner/verdicts.ts';
import type { Budget } from '../../loop/schema/loop.ts';
import { APPROVE, needsOption } from '../../loop/state/questions.ts';
import { assertFewWords } from '../../loop/state/sizes.ts';
import { recordedLoop } from '../../repo/records/state.ts';
import { putText } from '../../repo/records/texts.ts';
import { openRepository } from '../../repo/repository.ts';
import { storeSettings } from '../../repo/workspace/siblings.ts';
import { openStorage } from '../../storage/open.ts';
import { forgetRedGates } from '../../verify/gates/store.ts';
import { type LoopRef, type LoopStatus, loopStatus, mustBeRestored } from '../loops.ts';
import { lockName } from '../names.ts';
import { send } from '../workflow/send.ts';

export const pauseLoop = (loop: LoopRef): Promise<LoopStatus> => send(loop, { is: 'pause' });
export const stopLoop = (loop: LoopRef): Promise<LoopStatus> => send(loop, { is: 'stop' });

/** Each entry of `only` is a glob, or several with commas between them. */
type GivenAnswer = {
  question: string;
  words?: string;
  choice?: string | null;
  only?: string[];
  always?: boolean;
  /** The start question's `plan`, as the owner saw it. */
  plan?: string;
};
type ResumeOptions = { budget?: Partial<Budget>; onProgress?: OnProgress };

/** The globs are the only part of an answer that the workflow holds. */
const LONGEST_BOUNDARY = 2000;

function parseGlobs(lists: string[]): string[] {
  if (lists.join().length > LONGEST_BOUNDARY)
    throw new UserError(
      `The globs may take at most ${LONGEST_BOUNDARY} characters. Name folders, not files.`,
    );
  // A comma within braces belongs to its glob.
  const globs = lists
    .flatMap((list) => list.split(/[,\n](?![^{]*\})/))
    .map((glob) => glob.trim().replace(/^\.\//, ''))
    .filter(Boolean);
  if (globs.length > 0 && !globs.some((glob) => /^[!/]|(^|\/)\.\.(\/|$)/.test(glob))) return globs;
  throw new UserError(
    'Give the globs to allow, from the root of the repository, such as "test/legacy,test/*.old.js". None may begin with "!" or "/", or hold "..".',
  );
}

export async function answerQuestion(loop: LoopRef, reply: GivenAnswer): Promise<LoopStatus> {
  const { question, words = '', always = false, plan } = reply;
  const only = reply.only && parseGlobs(reply.only);
  const picked = reply.choice ?? (only ? APPROVE : null);
  assertFewWords(words);
  const { questions, remote, needsRestore } = await loopStatus(loop);
  if (needsRestore) throw mustBeRestored(loop);
  const repo = await openRepository(loop.id);
  const shown = findById(questions, question);
  // The status hides the round's open questions while the plan is being revised.
  const hidden = shown ? undefined : findById((await recordedLoop(repo))?.questions ?? [], question);
  const asked = shown ?? (hidden && { ...hidden, needsOption: needsOption(hidden.topic) });

  const said = words.trim() === '' ? '' : words;
  const { choice, ...meaning } = asked ? choiceOf(asked, said, picked) : { choice: null, saysMore: true };
  if (shown?.answer && (shown.choice !== choice || shown.answer !== (said || choice)))
    throw new UserError(`Question ${shown.id} was already answered: "${shown.answer}". That answer stands.`);
  const stored = said ? await putText(repo, said) : null;
  const given = { question, words: stored, ...meaning, choice, only, always, plan };
  if (shown?.topic === 'asked' && shown.answer === null && !remote) await storeGrantedVariables(loop, given);
  return send(loop, { is: shown?.signoff ? 'verdict' : 'answer', ...given });
}

/** Stores the granted variables' values before the pass that needs them can start. */
async function storeGrantedVariables(loop: LoopRef, given: Answer): Promise<void> {
  const recorded = await recordedLoop(await openRepository(loop.id));
  if (!recorded || !findById(recorded.questions, given.question)) return;
  const { variables = [] } = answer(recorded, given, Date.now()).grants;
  const added = variables.filter((name) => !recorded.grants.variables?.includes(name));
  if (added.length === 0) return;

  using _lock = await lockName(loop.name);
  const environment = await storedEnvironment(loop.id);
  for (const name of added) {
    const value = process.env[name] ?? environment[name];
    const advice = 'Set it, and answer again.';
    if (value === undefined)
      throw new UserError(`That grants the variable ${name}, which this shell does not have. ${advice}`);
    environment[name] = value;
  }
  await storeEnvironment(loop.id, environment);
}

/** Also rereads the checkout's settings, and this shell's PATH and keys. */
export async function resumeLoop(loop: LoopRef, { budget = {}, onProgress }: ResumeOptions = {}) {
  if ((await loopStatus(loop)).needsRestore) throw mustBeRestored(loop);
  const storage = await openStorage(loop.id);
  const { repo } = storage;
  const [recorded, before] = await Promise.all([
    recordedLoop(repo),
    storedEnvironment(loop.id).catch(() => ({})),
  ]);
  // Loaded late: it brings the agents and the sandbox, which an answer or a pause has no use for.
  const { preflight } = await import('../lifecycle/preflight.ts');
  const checked = await preflight(loop.checkout, { grants: recorded?.grants, before, onProgress });
  if (checked.remote?.key !== repo.remote?.key) {
    const [was, is] = [repo, checked].map(({ remote }) =>
      remote ? `the pool of ${remote.key}` : 'this machine',
    );
    throw new UserError(
      `Loop ${loop.name} runs on ${was}, and "remote" in handoff.yaml now says ${is}. ` +
        'Change that back, or move the loop: stop it, restore it and resume it.',
    );
  }
  assertHigher(budget, checked.settings.budget);
  await storeEnvironment(loop.id, checked.environment);
  await forgetRedGates(loop.id);
  const stored = await storeSettings(repo, checked.settings, onProgress);
  await storage.shareSettings(stored);
  return send(loop, { is: 'resume', settings: { stored, config: checked.config }, budget }, onProgress);
}

/** The higher of the two budgets applies, so a lower one would be silently ignored. */
function assertHigher(budget: Partial<Budget>, inSettings: Partial<Budget>): void {
  for (const key of ['usd', 'tokens', 'passes', 'time'] as const) {
    const value = budget[key];
    if (value === undefined) continue;
    if (!(value > 0 && Number.isFinite(value)))
      throw new UserError(`The budget of ${key} must be a number above zero.`);
    if (value < (inSettings[key] ?? 0)) {
      throw new UserError(
        `That is below budget.${key} in handoff.yaml. To lower it, change it there and resume.`,
      );
    }
  }
}
