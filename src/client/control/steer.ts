// The owner's words that a model reads: a change of course, or a question.
import { UserError } from '../../errors.ts';
import { intentOf } from '../../loop/owner/intent.ts';
import type { MergedTip } from '../../loop/schema/loop.ts';
import type { MessageOf } from '../../loop/schema/message.ts';
import { isFinished } from '../../loop/state/phases.ts';
import { YES_OR_NO } from '../../loop/state/questions.ts';
import type { QuestionStatus } from '../../loop/status/status.ts';
import { commitTree, mergeTrees } from '../../repo/commits.ts';
import { openRepository, type Repository } from '../../repo/repository.ts';
import { unmergedHead } from '../delivery/owner-commits.ts';
import { type LoopRef, type LoopStatus, loopStatus } from '../loops.ts';
import { runRequest, send, storeWords, type WaitOptions, waitFor } from '../workflow/send.ts';

/**
 * Resolves with the proposed change: a question of topic `steer`, which changes nothing until it is approved.
 * In a sign-off round the words revise the plan instead, and this resolves with null.
 */
export async function steerLoop(
  loop: LoopRef,
  words: string,
  { onProgress, signal }: WaitOptions = {},
): Promise<QuestionStatus | null> {
  const stored = await storeWords(
    loop,
    words,
    `handoff steer ${loop.name} "drop the XML work and do CSV first"`,
  );
  const earlier = new Set((await loopStatus(loop)).questions.map(({ id }) => id));
  const { steering } = await send(
    loop,
    { is: 'steer', words: stored, intent: intentOf(words, YES_OR_NO) },
    onProgress,
  );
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

/** Opens a new sign-off round for `words`, and resolves once discovery has begun. */
export async function extendLoop(
  loop: LoopRef,
  words: string,
  { takeDefaults = false, onProgress }: WaitOptions & { takeDefaults?: boolean } = {},
): Promise<LoopStatus> {
  const stored = await storeWords(loop, words, `handoff extend ${loop.name} "now add CSV export"`);
  const [{ tip, branch, base }, repo] = await Promise.all([loopStatus(loop), openRepository(loop.id)]);
  const incoming: MessageOf<'extend'>['incoming'] = [];
  let mergedTip: MergedTip | null = null;
  for (const [from, name] of [
    ['branch', branch],
    ['base', base.branch],
  ] as const) {
    const commit = await unmergedHead(repo, name, mergedTip?.commit ?? tip);
    if (!commit) continue;
    incoming.push({ commit, from });
    mergedTip = await withCommit(repo, mergedTip ?? { commit: tip, clean: true }, commit);
  }
  return send(loop, { is: 'extend', words: stored, takeDefaults, incoming, mergedTip }, onProgress);
}

async function withCommit(
  repo: Repository,
  { commit, clean }: MergedTip,
  theirs: string,
): Promise<MergedTip> {
  const { tree, conflicts } = await mergeTrees(repo, commit, theirs);
  const merge = await commitTree(repo, {
    tree,
    parents: [commit, theirs],
    message: "Merge the owner's commits",
  });
  return { commit: merge, clean: clean && conflicts.length === 0 };
}
