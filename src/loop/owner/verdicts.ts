// What the owner's answer to a question brings about.

import { UserError } from '../../errors.ts';
import { grantStanding, submit } from '../items/lifecycle.ts';
import { changePlan, dropItems } from '../items/plan-changes.ts';
import { abandonExtension } from '../phases/extension.ts';
import { mendAfterAll } from '../phases/red-gates.ts';
import type { Loop, PlanChange, Question, Topic, Verdict } from '../schema/loop.ts';
import { itemOf, reopenItem, updateTrail } from '../state/items.ts';
import { coversAll, mergeGrants } from '../state/permissions.ts';
import {
  APPROVE,
  ask,
  DROP,
  inRound,
  MEND,
  openQuestions,
  REJECT,
  RETRY,
  YES_OR_NO,
} from '../state/questions.ts';
import { asksForChange, optionIn, stanceOf } from './intent.ts';

export type Answer = { question: string; words: string; choice: string | null; always: boolean };

const LONGEST_WORDS = 20_000;

/** Opens the refusal of words that need an option beside them. */
export const UNSETTLED = 'Those words do not settle';

export function assertFewWords(words: string): void {
  if (words.length > LONGEST_WORDS) {
    throw new UserError(
      `That is ${words.length} characters, and the limit is ${LONGEST_WORDS}. Say it shorter.`,
    );
  }
}

/** An option may be named in any letter case, or by its number. */
function choiceOf({ id, topic, options, recommended }: Question, { words, choice }: Answer): string | null {
  if (choice !== null) {
    const picked = optionIn(choice, options) ?? options[Number(choice) - 1];
    if (picked !== undefined) return picked;
    if (choice === APPROVE || choice === REJECT) return (choice === APPROVE && recommended) || choice;
    const offered = options.length > 0 ? `Its options are: ${options.join(', ')}.` : 'Answer it in words.';
    throw new UserError(`Question ${id} has no option "${choice}". ${offered}`);
  }
  if (topic.is === 'start' && asksForChange(words)) return null;
  const stance = options.includes(APPROVE) ? stanceOf(words).is : null;
  return optionIn(words, options) ?? (stance === 'yes' ? APPROVE : stance === 'no' ? REJECT : null);
}

export function answer(loop: Loop, given: Answer, now: number): Loop {
  const question = loop.questions.find(({ id }) => id.toLowerCase() === given.question.toLowerCase());
  if (!question) {
    const open = openQuestions(loop).map(({ id }) => id);
    const others = open.length > 0 ? `Open: ${open.slice(0, 20).join(', ')}.` : 'None is open.';
    throw new UserError(`Loop ${loop.name} has no question "${given.question}". ${others}`);
  }
  const { words, always } = given;
  if (words.trim() === '' && given.choice === null) {
    throw new UserError(`Give words, or one of --option, --approve and --reject, to answer ${question.id}.`);
  }
  const choice = choiceOf(question, given);
  if (question.verdict) {
    if (question.verdict.words === words && question.verdict.choice === choice) return loop;
    const earlier = question.verdict.words || question.verdict.choice;
    throw new UserError(`Question ${question.id} was already answered: "${earlier}". That answer stands.`);
  }
  return decide(loop, question, { words, choice, always, byDefault: false, at: now });
}

/** `--yes`: the recommended answers, short of any leave to weaken what is checked. */
export function takeDefaults(loop: Loop, now: number): Loop {
  return openQuestions(loop)
    .filter(({ topic, recommended }) => inRound(topic) && recommended !== null)
    .reduce((next, question) => {
      const { topic, recommended } = question;
      const weakens =
        topic.is === 'migration' || (topic.is === 'signoff' && topic.leave.rule !== 'dependencies');
      const choice = weakens ? REJECT : recommended;
      return decide(next, question, { words: '', choice, always: false, byDefault: true, at: now });
    }, loop);
}

function decide(loop: Loop, question: Question, verdict: Verdict): Loop {
  const questions = loop.questions.map((other) => (other.id === question.id ? { ...other, verdict } : other));
  const next = { ...loop, questions };
  const decided =
    question.item === null ? settle(next, question, verdict) : unpark(next, question.item, question, verdict);
  if (decided) return decided;
  const ways = question.options.map((option) => `--option ${option}`).join(' or ');
  throw new UserError(`${UNSETTLED} ${question.id}. Add ${ways}; the words are kept too.`);
}

/** A question about the loop as a whole. Null if the verdict leaves it in doubt. */
function settle(
  loop: Loop,
  { id, topic, options, recommended }: Question,
  { words, choice }: Verdict,
): Loop | null {
  const stance = stanceOf(words);
  if (topic.is === 'decision') {
    const inWords = words.trim() ? optionIn(words, options) : choice;
    const asRecommended = choice === recommended && inWords === recommended;
    return asRecommended || !loop.discovered ? loop : callForRevision(loop);
  }
  if (topic.is === 'signoff' && stance.is === 'within' && choice !== REJECT) {
    const narrowed = { ...topic, leave: { ...topic.leave, paths: stance.paths }, brought: true };
    return ask(loop, { topic: narrowed, options: YES_OR_NO, recommended: APPROVE });
  }
  if (topic.is === 'start' && choice !== APPROVE) {
    const bare = (stance.is === 'no' && stance.bare) || optionIn(words, options);
    if (words.trim() !== '' && !bare && loop.discovered) return callForRevision(loop);
    if (choice === REJECT) return loop.round?.before ? abandonExtension(loop) : { ...loop, phase: 'stopped' };
  }
  if (!options.includes(choice ?? '')) return null;
  if (topic.is === 'gateOff' && choice === MEND) return mendAfterAll(loop, topic.gate);
  if (topic.is === 'redTip' && choice === RETRY) return { ...loop, lastDelivery: null };
  if (topic.is === 'steer' && choice === APPROVE) return applyProposal(loop, id, topic.change);
  // An extension's sign-offs stand only once it is armed, since it may yet be turned down.
  const standsNow = choice === APPROVE && loop.round?.before?.asked === undefined;
  return topic.is === 'signoff' && standsNow ? grantStanding(loop, [topic.leave]) : loop;
}

/** The loop went on while the owner read the proposal, and may have overtaken it. */
function applyProposal(loop: Loop, question: string, change: PlanChange): Loop {
  try {
    return changePlan(loop, change);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    throw new UserError(`${question} no longer fits the plan: reject it, and steer again. ${error.message}`);
  }
}

function callForRevision(loop: Loop): Loop {
  return { ...loop, round: loop.round && { ...loop.round, revise: true } };
}

function unpark(loop: Loop, id: string, { topic, options }: Question, verdict: Verdict): Loop | null {
  // Taken for a no, it would undo work that the owner may have meant to approve.
  if (verdict.choice === null && options.includes(APPROVE) && stanceOf(verdict.words).is === 'torn')
    return null;
  const approved = verdict.choice === APPROVE;
  if (topic.is === 'leave') return judgeLeave(loop, id, topic, verdict);
  if (topic.is === 'unproven' && approved) return submit(updateTrail(loop, id, { unproven: 'allowed' }), id);
  if (topic.is === 'asked' && topic.grant && approved) {
    return reopenItem({ ...loop, grants: mergeGrants(loop.grants, topic.grant) }, id);
  }
  if (topic.is === 'asked' && topic.call && verdict.choice !== null) {
    const calls = { ...itemOf(loop, id).trail.calls, [topic.call]: approved };
    return reopenItem(updateTrail(loop, id, { calls }), id);
  }
  if (topic.is === 'orphan' && verdict.choice === REJECT) {
    throw new UserError(`Say what becomes of ${id}: --option keep or --option drop.`);
  }
  return topic.is !== 'asked' && verdict.choice === DROP ? dropItems(loop, [id]) : reopenItem(loop, id);
}

/** Approval lands the kept work with no new pass. Anything else takes those files out of it. */
function judgeLeave(loop: Loop, id: string, topic: Topic & { is: 'leave' }, verdict: Verdict): Loop {
  const stance = stanceOf(verdict.words);
  const bounded = stance.is === 'within' && verdict.choice !== REJECT;
  const given = bounded ? topic.wanted.map(({ rule }) => ({ rule, paths: stance.paths })) : topic.wanted;
  const approved = bounded ? coversAll(given, topic.wanted) : verdict.choice === APPROVE;

  const { trail } = itemOf(loop, id);
  const next = approved
    ? submit(updateTrail(loop, id, { approved: [...(trail.approved ?? []), topic.evidence] }), id)
    : reopenItem(updateTrail(loop, id, { rejected: topic.evidence }), id);
  return verdict.always && (approved || bounded) ? grantStanding(next, given) : next;
}
