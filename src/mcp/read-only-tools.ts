import { z } from 'zod';
import { reviewOf } from '../client/delivery/review.ts';
import { type LoopStatus, listStatuses, loopStatus } from '../client/loops.ts';
import { itemReport } from '../client/monitoring/item.ts';
import { reportOf } from '../client/monitoring/report.ts';
import type { ItemStatus } from '../loop/status/status.ts';
import { itemInFull } from '../views/item.ts';
import { earlierAnswers, itemsIn, openQuestions, STATES_BY_PRIORITY } from '../views/labels.ts';
import { expectedRedText } from '../views/round.ts';
import { gist } from '../views/text.ts';
import { From, LoopInput, loopNamed, loopSummary, optionalText, page, preview, tool } from './tool.ts';

const annotations = { readOnlyHint: true, openWorldHint: false };

const itemSummary = ({ id, title, state, step, paused }: ItemStatus) => ({
  id,
  title,
  state: paused ? 'paused' : (step ?? state),
});

const list = tool({
  title: 'List loops',
  description: 'The loops of every repository on this machine, newest first, with the state of each.',
  input: z.strictObject({ from: From }),
  annotations,
  async act({ from }) {
    const loops = (await listStatuses(null)).map(loopSummary);
    return { loops: page(loops.reverse(), from) };
  },
});

const status = tool({
  title: "Show a loop's items",
  description:
    "A loop's branch, spending, limits and items. Parked and working items come first. With item, that item's details and what it waits for.",
  input: LoopInput.extend({
    state: z.enum(STATES_BY_PRIORITY).optional().describe('Only the items in this state.'),
    item: optionalText("An item's id."),
    from: From,
  }),
  annotations,
  async act({ state, item: id, from, ...which }) {
    if (id !== undefined) {
      const report = await itemReport(await loopNamed(which), id);
      return { loop: loopSummary(report.status), item: itemInFull(report, Date.now()) };
    }
    const now = await loopStatus(await loopNamed(which));
    const { branch, base, lag, usage, workedMs, limits, sandbox } = now;
    const items = page(itemsIn(now, state), from);
    return { loop: loopSummary(now), branch, base, lag, usage, workedMs, limits, sandbox, items };
  },
});

const report = tool({
  title: 'Report on a loop',
  description:
    'What landed, what is under way, what waits for the owner, cost and time so far and to go, and the trend of context per pass.',
  input: LoopInput,
  annotations,
  async act(which) {
    const loop = await loopNamed(which);
    const { status, landed, underWay, ahead, questions, toGo, context } = await reportOf(loop);
    const asked = questions.map(({ id, item, itemTitle, text, holdsUp }) => ({
      ...{ id, item, itemTitle },
      gist: gist(text),
      itemsHeldUp: holdsUp.length,
    }));
    return {
      loop: loopSummary(status),
      landed: preview(landed.map(({ id, title, commit }) => ({ id, title, commit }))),
      underWay: preview(underWay.map(itemSummary)),
      ahead: preview(ahead.map(itemSummary)),
      questions: preview(asked),
      soFar: { ...status.usage, workedMs: status.workedMs },
      toGo,
      contextTokens: context && { earlier: context.earlier, later: context.later, trend: context.trend },
    };
  },
});

/** All that the owner agrees to by starting the loop. */
function roundOf({ round, checks, sandbox, limits, signoffs }: LoopStatus, planFrom: number) {
  if (!round) return null;
  const plan = page(round.plan, planFrom);
  const expectedRed = expectedRedText(round) ?? undefined;
  return planFrom > 0
    ? { plan }
    : { ...round, plan, expectedRed, commands: checks, sandbox, limits, signoffs };
}

const questions = tool({
  title: 'Show open questions',
  description:
    "A loop's open questions, in full. Before the start, also the sign-off round: report, plan, commands and limits, which the owner should see before approving, and the answers so far. After a revision, show them the round's changes first.",
  input: LoopInput.extend({ from: From, planFrom: From.describe('The "next" of the round\'s plan.') }),
  annotations,
  async act({ from, planFrom, ...which }) {
    const now = await loopStatus(await loopNamed(which));
    const round = from > 0 ? undefined : roundOf(now, planFrom);
    const answers = earlierAnswers(now);
    const answered = from === 0 && answers.length > 0 ? answers : undefined;
    return { loop: loopSummary(now), round, answered, questions: page(openQuestions(now), from) };
  },
});

const review = tool({
  title: 'Review what landed',
  description:
    "Each landed item's commit and proof, with unproven items, changed tests and used sign-offs first; and what was noticed or left undone. An item's summary is its agent's own claim. Only the owner accepts, with \"handoff accept\".",
  input: LoopInput.extend({ from: From }),
  annotations,
  async act({ from, ...which }) {
    const { status, items, notDone, noticed, unchecked } = await reviewOf(await loopNamed(which));
    const notable = items.filter(
      (it) => it.unproven || it.changedTests.length + it.signoffsUsed.length + it.suppressions.length > 0,
    );
    return {
      loop: loopSummary(status),
      branch: status.branch,
      freshCheckoutGreen: status.freshCheckoutGreen,
      unproven: items.filter(({ unproven }) => unproven).length,
      items: page([...new Set([...notable, ...items])], from),
      notDone: preview(notDone.map(itemSummary)),
      noticed: preview(noticed),
      gaps: preview(status.gaps),
      unchecked: preview(unchecked),
    };
  },
});

export const readOnlyTools = { list, status, report, questions, review };
