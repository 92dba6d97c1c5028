import { resolve } from 'node:path';
import { z } from 'zod';
import { answerQuestion, pauseLoop, resumeLoop } from '../client/control/owner.ts';
import { steerLoop } from '../client/control/steer.ts';
import { type InitOffer, startLoop } from '../client/lifecycle/start.ts';
import { loopStatus } from '../client/loops.ts';
import { FollowUpKind, OwnerComment, reviseItem } from '../client/review/revise.ts';
import { UserError } from '../errors.ts';
import { findById } from '../lists.ts';
import { BudgetSettings } from '../loop/schema/settings.ts';
import { loweredText } from '../views/budget.ts';
import { echoOf } from '../views/labels.ts';
import { loopNamed, loopSummary, NamedLoopInput, optionalText, RepositoryInput, tool } from './tool.ts';

const STANDARD_INPUT = /^\/(dev|proc)\/(stdin|(.+\/)?fd\/)/;

/** Every tool here except `pause` can cause model calls, hence `openWorldHint`. */
const annotations = { readOnlyHint: false, destructiveHint: false, openWorldHint: true };

const VERBATIM = "The owner's own words, exactly as they gave them. Do not shorten or reword.";

const answer = tool({
  title: 'Answer a question',
  description:
    "Gives the owner's answer to an open question: their words, an option, or both. It is kept word for word and cannot be taken back. Call it only with an answer that the owner gave. Where a question has needsOption, words alone leave it open: ask the owner for an option, and never infer one from their words. Tell them the effect that is returned.",
  input: NamedLoopInput.extend({
    question: z.string().describe('Its id, such as Q1 or S2.'),
    words: optionalText(VERBATIM),
    option: optionalText("One of the question's options, if the owner picked it."),
    only: z
      .array(z.string())
      .optional()
      .describe('Approves a sign-off or permission for these globs only, as the owner named them.'),
    always: z.boolean().optional().describe('The owner said that it applies for the rest of the loop.'),
    plan: optionalText(
      'For the start question: its plan, so that one that was revised meanwhile is not approved.',
    ),
  }),
  // An answer can drop an item, or give permission to weaken a test.
  annotations: { ...annotations, destructiveHint: true, idempotentHint: true },
  async act({ question, words, option, only, always, plan, ...which }) {
    const status = await answerQuestion(await loopNamed(which), {
      question,
      words,
      choice: option,
      only,
      always,
      plan,
    });
    const kept = findById(status.questions, question);
    const { effect, isOpen, next } = echoOf(status, question);
    const given = { question: kept?.id, answer: kept?.answer, option: kept?.choice };
    return { loop: loopSummary(status), ...given, effect, stillOpen: isOpen, nextQuestion: next };
  },
});

const steer = tool({
  title: 'Steer a loop',
  description:
    "Turns the owner's words into a proposed change of plan, while the rest runs. The proposal is a question: show it to the owner, and give their decision with the answer tool. Nothing changes until then. In a sign-off round it has the plan revised instead.",
  input: NamedLoopInput.extend({ words: z.string().describe(VERBATIM) }),
  annotations,
  async act({ words, ...which }, options) {
    const loop = await loopNamed(which);
    const proposal = await steerLoop(loop, words, options);
    const next = proposal
      ? 'Show the proposal to the owner, and answer it as they decide.'
      : 'The words are saved. Do not send them again: the result will appear among the questions.';
    return { loop: loopSummary(await loopStatus(loop)), proposal, next };
  },
});

const revise = tool({
  title: 'Send landed work back',
  description:
    "Sends a landed item back with the owner's comments, on its lines or on all of it. One call adds one follow-up item, which starts at once and spends the owner's model budget. Call it only with what the owner asked for.",
  input: NamedLoopInput.extend({
    item: z.string().describe("The landed item's id."),
    comments: z.array(OwnerComment).min(1),
    kind: FollowUpKind.optional().describe(
      'Default: chore. A change must come with a test that fails without it.',
    ),
  }),
  annotations,
  async act({ item, comments, kind, ...which }, options) {
    const { status, added } = await reviseItem(await loopNamed(which), { item, comments, kind }, options);
    return { loop: loopSummary(status), followUp: added };
  },
});

const start = tool({
  title: 'Start a loop',
  description:
    "Starts a loop on a branch of its own, and does not wait for it. It makes a plan and then waits in its sign-off round, which the questions tool shows. No code changes until the owner has answered that. It spends the owner's model budget.",
  input: RepositoryInput.extend({
    goal: optionalText(VERBATIM),
    plan: optionalText('A plan, spec or backlog to work from, as for "handoff start --from".'),
    name: optionalText('Default: a few words of the goal.'),
    init: z
      .boolean()
      .optional()
      .describe('The owner wants a new project: run git init, and make an empty commit.'),
  }),
  annotations,
  async act({ repository: cwd = process.cwd(), goal, plan, name, init }, { onProgress }) {
    if (plan !== undefined && (plan === '-' || STANDARD_INPUT.test(resolve(cwd, plan))))
      throw new UserError('Standard input carries the protocol here. Give the path of a plan file.');
    async function mayInit({ folder }: InitOffer) {
      if (init) return true;
      throw new UserError(`${folder} has no commit to start from. For a new project there, set init.`);
    }
    const loop = await startLoop({ cwd, goal, from: plan, name, takeDefaults: false, mayInit, onProgress });
    return { loop: loopSummary(await loopStatus(loop)) };
  },
});

const pause = tool({
  title: 'Pause a loop',
  description: 'Pauses a loop until it is resumed. Its work so far is kept.',
  input: NamedLoopInput,
  annotations: { ...annotations, idempotentHint: true, openWorldHint: false },
  act: async (which) => ({ loop: loopSummary(await pauseLoop(await loopNamed(which))) }),
});

const resume = tool({
  title: 'Resume a loop',
  description:
    'Resumes a paused, stopped or waiting loop, with the current settings. Raise its budget only to what the owner named.',
  input: NamedLoopInput.extend({
    budget: BudgetSettings.optional().describe('New totals. time is a duration such as "12h".'),
  }),
  // Each call replaces the loop's settings and keys, and may replace its limits.
  annotations: { ...annotations, destructiveHint: true },
  async act({ budget, ...which }, { onProgress }) {
    const loop = await loopNamed(which);
    const warning = loweredText(await loopStatus(loop), budget ?? {}) ?? undefined;
    const status = await resumeLoop(loop, { budget, onProgress });
    return { loop: loopSummary(status), budget: status.limits.budget, warning };
  },
});

export const controlTools = { answer, steer, revise, start, pause, resume };
