// What the owner's answer to a question brings about.

import { UserError } from '../../errors.ts';
import { findById } from '../../lists.ts';
import { grantStanding, unpark } from '../items/lifecycle.ts';
import { changePlan } from '../items/plan-changes.ts';
import { abandonExtension } from '../phases/extension.ts';
import { refuseKnownReds, retryFullGates } from '../phases/full-gates.ts';
import { fixGateThatIsOff } from '../phases/red-gates.ts';
import { requestRevision } from '../phases/signoff-round.ts';
import type { Loop, PlanChange, Question, Verdict } from '../schema/loop.ts';
import type { MessageOf } from '../schema/message.ts';
import type { Ref } from '../schema/texts.ts';
import { narrowedTo, withinGlobs } from '../state/permissions.ts';
import { roundOf, stop } from '../state/phases.ts';
import {
  APPROVE,
  inRound,
  MEND,
  needsOption,
  openQuestions,
  REJECT,
  RETRY,
  updateQuestion,
} from '../state/questions.ts';
import { assertPermissionsFit } from '../state/sizes.ts';

export type Answer = Omit<MessageOf<'answer'>, 'is'>;

const MOST_REMARKS = 50;

export function answer(loop: Loop, given: Answer, now: number): Loop {
  const { question: id, words, saysMore, choice, only, always } = given;
  const question = findById(loop.questions, id);
  if (!question) {
    const open = openQuestions(loop).map((asked) => asked.id);
    const others = open.length > 0 ? `Open: ${open.slice(0, 20).join(', ')}.` : 'None is open.';
    throw new UserError(`Loop ${loop.name} has no question "${id}". ${others}`);
  }
  if (words === null && choice === null)
    throw new UserError(`Give words, or pick an option, to answer ${question.id}.`);
  const { topic, options, verdict } = question;
  if (verdict) {
    if (verdict.words === words && verdict.choice === choice && `${verdict.only}` === `${only}`) return loop;
    throw new UserError(`Question ${question.id} was already answered. That answer stands.`);
  }
  if (topic.is === 'start' && choice === APPROVE && (given.plan ?? topic.plan) !== topic.plan)
    throw new UserError(
      `The plan has been revised since you saw it. Read it, and answer ${question.id} again.`,
    );
  if (only) assertNarrows(question, choice, only);
  if (needsOption(topic) && choice !== null && !options.includes(choice))
    throw new UserError(
      `"${choice}" does not settle ${question.id}. Its options are: ${options.join(', ')}.`,
    );
  if (words !== null && saysMore && leavesOpen(loop, question, given))
    return remark(loop, question, words, now);

  let next = decide(loop, question, { words, choice, only, always, byDefault: false, at: now });
  if (next.signoffs !== loop.signoffs || next.grants !== loop.grants) assertPermissionsFit(next);
  if (topic.is === 'decision' && loop.discovered && (saysMore || choice !== question.recommended))
    next = requestRevision(next, { question: question.id, words, choice });
  return next;
}

/** For an answer with words of its own. They may qualify a yes, which would then grant more than was meant. */
function leavesOpen(loop: Loop, { topic }: Question, { choice, only, always, namesPath }: Answer): boolean {
  if (choice === null) return needsOption(topic);
  if (topic.is === 'start') return choice === APPROVE || loop.discovered;
  const mayBeLimited = topic.is === 'signoff' || (topic.is === 'permission' && (always || !!namesPath));
  return mayBeLimited && choice === APPROVE && !only;
}

/** Keeps words with a question that stays open. Discovery turns those on a sign-off or the plan into a new proposal. */
function remark(loop: Loop, question: Question, words: Ref<string>, at: number): Loop {
  const { id, topic, remarks: earlier = [] } = question;
  const remarks = [...earlier.filter((one) => one.words !== words), { words, at }];
  if (remarks.length > MOST_REMARKS)
    throw new UserError(`${id} has had words ${MOST_REMARKS} times. Pick one of its options, with no words.`);
  // The recommendation was made without these words, so neither --yes nor a stray Enter may take it.
  const next = updateQuestion(loop, id, { remarks, recommended: null });
  const revises = loop.discovered && (topic.is === 'signoff' || topic.is === 'start');
  return revises ? requestRevision(next, { question: id, words, choice: null }) : next;
}

function assertNarrows({ id, topic }: Question, choice: string | null, only: string[]): void {
  if (topic.is !== 'signoff' && topic.is !== 'permission')
    throw new UserError(`Globs narrow a permission to change files, and ${id} asks for none.`);
  if (choice !== APPROVE) throw new UserError('Globs approve those paths, so they cannot go with a no.');
  const asked = topic.is === 'signoff' ? [topic.permission] : topic.wanted;
  const paths = asked.flatMap((permission) => permission.paths);
  // A parked change names its files, so there a glob may be wider than what was asked.
  const fits = (glob: string) =>
    topic.is === 'signoff' ? withinGlobs(paths)(glob) : narrowedTo(asked, [glob]).length > 0;
  const stray = only.find((glob) => !fits(glob));
  if (stray !== undefined)
    throw new UserError(`"${stray}" is outside what ${id} asks for. Give globs within: ${paths.join(', ')}.`);
}

/** `--yes`: takes the recommended answers, but rejects any permission to weaken what is checked. */
export function takeDefaults(loop: Loop, now: number): Loop {
  if (loop.phase.is !== 'signoff' || !loop.phase.round.takeDefaults) return loop;
  return openQuestions(loop)
    .filter(({ topic, recommended }) => inRound(topic) && recommended !== null)
    .reduce((next, question) => {
      const { topic, recommended } = question;
      const weakens =
        topic.is === 'migration' ||
        topic.is === 'slowGate' ||
        (topic.is === 'signoff' && topic.permission.rule !== 'dependencies');
      const choice = weakens ? REJECT : recommended;
      return decide(next, question, { words: null, choice, always: false, byDefault: true, at: now });
    }, loop);
}

export function decide(loop: Loop, question: Question, verdict: Verdict): Loop {
  const { id, item, topic } = question;
  const next = updateQuestion(loop, id, { verdict });
  return item === null ? settle(next, question, verdict) : unpark(next, item, topic, verdict);
}

/** For a question about the loop as a whole. */
function settle(loop: Loop, { id, topic }: Question, { choice, only }: Verdict): Loop {
  const isExtension = Boolean(roundOf(loop)?.extension);
  if (topic.is === 'start' && choice === REJECT) return isExtension ? abandonExtension(loop) : stop(loop);
  if (topic.is === 'gateOff' && choice === MEND) return fixGateThatIsOff(loop, topic.gate);
  if (topic.is === 'redTip' && choice === RETRY)
    return { ...retryFullGates(loop), delivery: { ...loop.delivery, checked: null } };
  if (topic.is === 'knownReds' && topic.isFull && choice === REJECT) return refuseKnownReds(loop, topic.gate);
  if (topic.is === 'steer' && choice === APPROVE) return applyProposal(loop, id, topic.change);
  // An extension's sign-offs are granted only when it is armed, since it may yet be rejected.
  if (topic.is === 'signoff' && choice === APPROVE && !isExtension)
    return grantStanding(loop, narrowedTo([topic.permission], only));
  return loop;
}

/** The loop went on while the owner read the proposal, so it may no longer apply. */
function applyProposal(loop: Loop, question: string, change: PlanChange): Loop {
  try {
    return changePlan(loop, change);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    throw new UserError(`${question} no longer fits the plan: reject it, and steer again. ${error.message}`);
  }
}
