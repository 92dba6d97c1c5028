import { z } from 'zod';
import { type LoopStatus, listStatuses, loopStatus } from '../client/loops.ts';
import { itemReport } from '../client/monitoring/item.ts';
import { reportOf } from '../client/monitoring/report.ts';
import { itemReviewOf, type ReviewedItem, reviewOf } from '../client/review/review.ts';
import type { ItemStatus } from '../loop/status/status.ts';
import { firstOf } from '../text.ts';
import { itemInFull } from '../views/item.ts';
import { earlierAnswers, itemsIn, questionsToAsk, STATES_BY_PRIORITY } from '../views/labels.ts';
import { acceptCommand } from '../views/next-steps.ts';
import { sizeText, testName } from '../views/review/words.ts';
import { expectedRedText } from '../views/round/words.ts';
import { gist } from '../views/text.ts';
import { From, page, preview } from './result-size.ts';
import { LoopInput, loopNamed, loopSummary, optionalText, tool } from './tool.ts';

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
    "A loop's branch, spending, limits and items. Parked and working items come first. With item, that item's details, what it waits for, and how its gates ran.",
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
    return { loop: loopSummary(now), round, answered, questions: page(questionsToAsk(now), from) };
  },
});

/** Half a page, since the items have one too. */
const RISK_CHARACTERS = 6000;

/** An item without the long texts, which `item` gives. */
const briefly = ({ runs, failures, editedTests, newTests, files, ...item }: ReviewedItem) => ({
  ...item,
  size: sizeText(files),
  runs: runs.map(({ name, tests }) => ({ name, tests })),
  newTests: newTests.length,
  failures: failures.map(({ cause, detail }) => ({ cause, detail: gist(detail) })),
});

const review = tool({
  title: 'Review what landed',
  description:
    'What the owner should look at before accepting, in order of risk and down to the lines; each clause of the goal with its items and tests; and each landed item with its proof. Lead with the risks. A summary is its agent\'s own claim. Only the owner accepts, with the "accept" command that is returned.',
  input: LoopInput.extend({
    item: optionalText("Give only this item, in full: its diff, its gates' output and its failed attempts."),
    from: From,
    risksFrom: From.describe('The "next" of the risks.'),
  }),
  annotations,
  async act({ item, from, risksFrom, ...which }) {
    const loop = await loopNamed(which);
    if (item !== undefined) {
      const { status, ...reviewed } = await itemReviewOf(loop, item);
      return { loop: loopSummary(status), ...reviewed };
    }
    const { status, items, notDone, noticed, unchecked, ...found } = await reviewOf(loop);
    const risks = found.risks.flatMap(({ title, isMinor, entries }) =>
      entries.map((entry) => ({ risk: title, isMinor, ...entry })),
    );
    const byId = new Map(items.map((one) => [one.id, one]));
    const notable = risks.flatMap(({ subject }) => byId.get(subject) ?? []);
    const clauses = found.clauses.map(({ tests, ...clause }) => ({
      ...clause,
      tests: firstOf(tests.map(testName), 5),
    }));
    return {
      loop: loopSummary(status),
      branch: status.branch,
      tip: status.tip,
      accept: acceptCommand(status),
      freshCheckoutGreen: status.freshCheckoutGreen,
      gates: found.tipGates.map(({ name, tests }) => ({ name, tests })),
      unproven: items.filter(({ unproven }) => unproven).length,
      risks: page(risks, risksFrom, RISK_CHARACTERS),
      clauses: preview(clauses),
      items: page([...new Set([...notable, ...items])].map(briefly), from),
      decisions: preview(found.decisions),
      notDone: preview(notDone.map(itemSummary)),
      noticed: preview(noticed),
      gaps: preview(status.gaps),
      unchecked: preview(unchecked),
    };
  },
});

export const readOnlyTools = { list, status, report, questions, review };
