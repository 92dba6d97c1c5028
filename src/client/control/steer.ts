// The owner's words that a model reads: a change of course, a question, or more work.

import { UserError } from '../../errors.ts';
import type { OnProgress } from '../../home/tools.ts';
import type { MergedTip } from '../../loop/schema/loop.ts';
import type { MessageOf } from '../../loop/schema/message.ts';
import { isFinished } from '../../loop/state/phases.ts';
import { assertFewWords } from '../../loop/state/sizes.ts';
import { commitTree, mergeTrees } from '../../repo/commits.ts';
import { putText } from '../../repo/records/texts.ts';
import { openRepository, type Repository } from '../../repo/repository.ts';
import { UnclearRewrite } from '../delivery/base-rewrites.ts';
import {
  checkLoopBranch,
  followRewrittenBase,
  headOf,
  ownersChange,
  unmergedHead,
} from '../delivery/owner-commits.ts';
import { type LoopRef, type LoopStatus, loopStatus } from '../loops.ts';
import { runRequest, send, type WaitOptions, waitFor } from '../workflow/send.ts';

/** Resolves once the loop has the words. What comes of them appears among its questions. */
export async function sendSteering(loop: LoopRef, words: string, onProgress?: OnProgress) {
  const example = `handoff steer ${loop.name} "drop the XML work and do CSV first"`;
  return send(loop, { is: 'steer', words: await storeWords(loop, words, example) }, onProgress);
}

/**
 * Resolves with the proposed change: a question of topic `steer`, which changes nothing until it is approved.
 * In a sign-off round the words revise the plan instead, and this resolves with null.
 */
export async function steerLoop(loop: LoopRef, words: string, { onProgress, signal }: WaitOptions = {}) {
  const earlier = new Set((await loopStatus(loop)).questions.map(({ id }) => id));
  const { steering } = await sendSteering(loop, words, onProgress);
  if (steering.length > 0) onProgress?.('Turning your words into a change of plan');

  const proposal = (status: LoopStatus) => {
    const asked = status.questions.find(
      ({ id, topic, text }) => topic === 'steer' && !earlier.has(id) && text.includes(`"${words}"`),
    );
    if (asked) return asked;
    if (!status.steering.includes(words)) return null;
    const obstacle = isFinished(status) ? `The loop is ${status.phase}.` : status.modelHold;
    if (!obstacle) return undefined;
    throw new UserError(
      `Your words are kept, but no model can read them now. ${obstacle}\n` +
        'The change of plan will come as a question. "handoff item" changes the plan with no model.',
    );
  };
  return waitFor(loop, proposal, signal);
}

/** The answer of a fresh, read-only pass. What it spends counts against the loop's budget. */
export async function askLoop(loop: LoopRef, question: string, options: WaitOptions = {}): Promise<string> {
  const words = await storeWords(loop, question, `handoff report ${loop.name} --ask "why is A2 stuck?"`);
  const { end, text } = await runRequest(loop, { is: 'ask', words }, options);
  if (end !== 'replied') throw new UserError(`The question was not answered. ${text}`);
  return text;
}

type ExtendOptions = WaitOptions & { takeDefaults?: boolean };

/** Opens a new sign-off round for `words`, and resolves once discovery has begun. */
export async function extendLoop(loop: LoopRef, words: string, options: ExtendOptions = {}) {
  const { takeDefaults = false, onProgress } = options;
  const stored = await storeWords(loop, words, `handoff extend ${loop.name} "now add CSV export"`);
  const repo = await openRepository(loop.id);
  const status = await withRewrites(loop, repo, options);
  const { tip, base } = status;
  const change = await ownersChange(repo, status);
  const incoming: MessageOf<'extend'>['incoming'] = [];
  let mergedTip: MergedTip | null = null;
  for (const from of ['branch', 'base'] as const) {
    const commit: string | null | undefined =
      from === 'branch' ? change?.head : await unmergedHead(repo, base.branch, mergedTip?.commit ?? tip);
    if (!commit) continue;
    incoming.push({ commit, from });
    mergedTip = await withCommit(repo, mergedTip ?? { commit: tip, clean: true }, commit);
  }
  return send(loop, { is: 'extend', words: stored, takeDefaults, incoming, mergedTip }, onProgress);
}

/** Takes in rewritten history first, so that discovery does not plan on what the owner removed. */
async function withRewrites(loop: LoopRef, repo: Repository, options: WaitOptions): Promise<LoopStatus> {
  const status = await checkLoopBranch(loop, options);
  const head = status.armed && status.base.branch && (await headOf(repo, status.base.branch));
  if (!head) return status;
  const replayed = await followRewrittenBase(loop, status, head, options).catch((error) => {
    // `accept` asks it, before anything reaches the base branch.
    if (!(error instanceof UnclearRewrite)) throw error;
  });
  return replayed ?? status;
}

async function withCommit(repo: Repository, { commit, clean }: MergedTip, theirs: string) {
  const { tree, conflicts } = await mergeTrees(repo, commit, theirs);
  const message = "Merge the owner's commits";
  const merge = await commitTree(repo, { tree, parents: [commit, theirs], message });
  return { commit: merge, clean: clean && conflicts.length === 0 };
}

/** Stores the owner's words, which then travel by reference. `example` is shown if there are none. */
async function storeWords(loop: LoopRef, words: string, example: string) {
  if (words.trim() === '') throw new UserError(`No words were given. For example: ${example}`);
  assertFewWords(words);
  return putText(await openRepository(loop.id), words);
}
