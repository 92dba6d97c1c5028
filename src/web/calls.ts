// The page's API. Each call validates its input and passes it to the client. The page takes its types from here.

import { z } from 'zod';
import { answerQuestion, pauseLoop, resumeLoop } from '../client/control/owner.ts';
import { extendLoop, sendSteering } from '../client/control/steer.ts';
import { acceptLoop } from '../client/delivery/accept.ts';
import { Removed, UnclearRewrite } from '../client/delivery/base-rewrites.ts';
import { syncLoop } from '../client/delivery/owner-commits.ts';
import { progressOf } from '../client/live-figures.ts';
import {
  knownRepositories,
  type LoopRef,
  type LoopStatus,
  listLoops,
  listStatuses,
  loopStatus,
} from '../client/loops.ts';
import { itemGates } from '../client/monitoring/gate-runs.ts';
import { itemReport } from '../client/monitoring/item.ts';
import { passTranscript } from '../client/monitoring/logs.ts';
import { reportOf } from '../client/monitoring/report.ts';
import { itemDiff, reviewOf } from '../client/review/review.ts';
import { OwnerComment, reviseItem } from '../client/review/revise.ts';
import { UserError } from '../errors.ts';
import { passesOf } from '../home/loop-files.ts';
import { ObjectId } from '../loop/schema/fields.ts';
import { serviceStatus, startService } from '../service/control.ts';
import { LIMITS } from '../views/budget.ts';
import { echoOf, itemCounts, questionsToAsk } from '../views/labels.ts';
import { sentBackText } from '../views/review/acceptance.ts';
import { isDown, notices, phaseSpan, stallText } from '../views/status.ts';
import { textOf } from '../views/text.ts';
import { raiseBudget } from './raise-budget.ts';
import { StartInput, startFromPage } from './start.ts';

function call<Input extends z.ZodType, Output>(
  input: Input,
  act: (input: z.output<Input>, signal: AbortSignal) => Promise<Output>,
) {
  return { input, run: (given: unknown, signal: AbortSignal) => act(input.parse(given), signal) };
}

function onLoop<Input extends z.ZodType<{ loop: string }>, Output>(
  input: Input,
  act: (loop: LoopRef, input: z.output<Input>, signal: AbortSignal) => Promise<Output>,
) {
  return call(input, async (given, signal) => {
    const loop = (await listLoops(null)).find(({ id }) => id === given.loop);
    if (!loop) throw new UserError('There is no such loop. It may have been removed.');
    return act(loop, given, signal);
  });
}

const NoInput = z.strictObject({});
const LoopInput = z.strictObject({ loop: z.string() });
const BudgetInput = LoopInput.extend({ typed: z.partialRecord(z.enum(LIMITS), z.string()) });
const SteerInput = LoopInput.extend({ words: z.string() });
const SyncInput = LoopInput.extend({ removed: Removed.optional() });
const ItemInput = LoopInput.extend({ item: z.string() });
/** An option is sent by index, because the page shows its text with hidden characters escaped. */
const AnswerInput = LoopInput.extend({
  question: z.string(),
  words: z.string(),
  option: z.int().nonnegative().nullable(),
  only: z.array(z.string()).optional(),
  always: z.boolean(),
  plan: z.string().optional(),
});

function stallOf(status: LoopStatus) {
  const text = stallText(status, Date.now());
  return text === null
    ? null
    : { text, canResume: status.waiting?.reason === 'owner' && !status.needsRestore };
}

const summary = ({ id, name, checkout }: LoopRef, status: LoopStatus) => ({
  ...{ id, name, checkout },
  ...itemCounts(status),
  phase: status.phase,
  tone: status.needsRestore || isDown(status) ? 'failed' : status.phase,
  phaseLabel: textOf(phaseSpan(status)),
  // A revision is shown with its round.
  // The page says why an item is unproven in its drawer and in Review. Here that would bury the questions.
  notices: notices({ ...status, revising: null }, Date.now(), 0).map(({ lead, body }) =>
    [...lead, ...body].map(textOf).join(''),
  ),
  inRound: Boolean(status.round || status.revising),
  needsService: isDown(status) && !status.remote,
  stall: stallOf(status),
  questions: questionsToAsk(status),
});

function asQuestion(error: unknown) {
  if (error instanceof UnclearRewrite) return { is: 'unclear', question: error.question } as const;
  throw error;
}

export const calls = {
  loops: call(NoInput, async () => (await listStatuses(null)).map((status) => summary(status, status))),
  repositories: call(NoInput, () => knownRepositories(process.cwd())),
  loop: onLoop(LoopInput, async (loop) => {
    const { status, toGo, context } = await reportOf(loop);
    const { uiUrl, namespace } = await serviceStatus();
    return {
      ...summary(loop, status),
      status,
      toGo,
      trend: context?.trend ?? null,
      temporalUrl: uiUrl && `${uiUrl}/namespaces/${namespace}/workflows/${loop.id}`,
    };
  }),
  progress: onLoop(LoopInput, async (loop) => progressOf(await loopStatus(loop))),
  passes: onLoop(ItemInput, async ({ id }, { item }) =>
    (await passesOf(id)).filter((it) => it.item === item),
  ),
  transcript: onLoop(LoopInput.extend({ pass: z.int() }), (loop, { pass }) => passTranscript(loop, pass)),
  details: onLoop(ItemInput, async (loop, { item }) => {
    const { details, reads } = await itemReport(loop, item);
    return { details, reads };
  }),
  gates: onLoop(ItemInput, async (loop, { item }) => itemGates(await loopStatus(loop), item)),
  diff: onLoop(ItemInput, (loop, { item }) => itemDiff(loop, item)),
  review: onLoop(LoopInput.extend({ tip: z.string().optional() }), (loop, { tip }) => reviewOf(loop, tip)),

  answer: onLoop(AnswerInput, async (loop, { question, words, option, only, always, plan }) => {
    const asked = (await loopStatus(loop)).questions.find(({ id }) => id === question);
    const choice = option === null ? null : asked?.options[option];
    if (choice === undefined)
      throw new UserError(`Question ${question} has no such option, or was withdrawn.`);
    return echoOf(await answerQuestion(loop, { question, words, choice, only, always, plan }), question);
  }),
  start: call(StartInput, startFromPage),
  extend: onLoop(
    SteerInput,
    async (loop, { words }, signal) => void (await extendLoop(loop, words, { signal })),
  ),
  pause: onLoop(LoopInput, async (loop) => void (await pauseLoop(loop))),
  resume: onLoop(LoopInput, async (loop) => void (await resumeLoop(loop))),
  raiseBudget: onLoop(BudgetInput, (loop, { typed }) => raiseBudget(loop, typed)),
  steer: onLoop(SteerInput, async (loop, { words }) => void (await sendSteering(loop, words))),
  /** `tip` is the commit that the owner reviewed. Whatever has landed since is left out. */
  accept: onLoop(
    SyncInput.extend({ tip: ObjectId, partial: z.boolean() }),
    (loop, { tip, partial, removed }) => acceptLoop(loop, { partial, removed, tip }).catch(asQuestion),
  ),
  revise: onLoop(ItemInput.extend({ comments: z.array(OwnerComment) }), async (loop, { item, comments }) =>
    sentBackText(await reviseItem(loop, { item, comments })),
  ),
  sync: onLoop(SyncInput, async (loop, { removed }) => (await syncLoop(loop, { removed })).item),
  startService: call(NoInput, async () => void (await startService())),
};

export type CallName = keyof typeof calls;
export type Input<Name extends CallName> = z.input<(typeof calls)[Name]['input']>;
export type Output<Name extends CallName> = Awaited<ReturnType<(typeof calls)[Name]['run']>>;
