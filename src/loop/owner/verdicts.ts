// What the owner's answer to a question brings about.
import { UserError } from '../../errors.ts';
import { grantStanding, unpark } from '../items/lifecycle.ts';
import { changePlan } from '../items/plan-changes.ts';
import { abandonExtension } from '../phases/extension.ts';
import { fixGateThatIsOff } from '../phases/red-gates.ts';
import { updateRound } from '../phases/signoff-round.ts';
import type { Loop, PlanChange, Question, Verdict } from '../schema/loop.ts';
import type { Intent, MessageOf } from '../schema/message.ts';
import { roundOf, stop } from '../state/phases.ts';
import { APPROVE, ask, inRound, MEND, openQuestions, REJECT, RETRY, YES_OR_NO } from '../state/questions.ts';
import { assertPermissionsFit } from '../state/sizes.ts';

export type Answer = Omit<MessageOf<'answer'>, 'is'>;

/** The start of the refusal of words that need an option with them. */
export const UNSETTLED = 'Those words do not settle';

const NO_WORDS: Intent = { option: null, consent: { is: 'unclear' } };

export function answer(
  loop: Loop,
  { question: id, words, intent, choice, always }: Answer,
  now: number,
): Loop {
  const question = loop.questions.find((asked) => asked.id.toLowerCase() === id.toLowerCase());
  if (!question) {
    const open = openQuestions(loop).map((asked) => asked.id);
    const others = open.length > 0 ? `Open: ${open.slice(0, 20).join(', ')}.` : 'None is open.';
    throw new UserError(`Loop ${loop.name} has no question "${id}". ${others}`);
  }
  if (words === null && choice === null)
    throw new UserError(`Give words, or one of --option, --approve and --reject, to answer ${question.id}.`);
  if (question.verdict) {
    if (question.verdict.words === words && question.verdict.choice === choice) return loop;
    throw new UserError(`Question ${question.id} was already answered. That answer stands.`);
  }
  const narrowed = intent.consent.is === 'within' || undefined;
  const next = decide(loop, question, { words, choice, always, byDefault: false, narrowed, at: now }, intent);
  if (next.signoffs !== loop.signoffs || next.grants !== loop.grants) assertPermissionsFit(next);
  return next;
}

/** `--yes`: takes the recommended answers, but rejects any permission to weaken what is checked. */
export function takeDefaults(loop: Loop, now: number): Loop {
  if (loop.phase.is !== 'signoff' || !loop.phase.round.takeDefaults) return loop;
  return openQuestions(loop)
    .filter(({ topic, recommended }) => inRound(topic) && recommended !== null)
    .reduce((next, question) => {
      const { topic, recommended } = question;
      const weakens =
        topic.is === 'migration' || (topic.is === 'signoff' && topic.permission.rule !== 'dependencies');
      const choice = weakens ? REJECT : recommended;
      return decide(
        next,
        question,
        { words: null, choice, always: false, byDefault: true, at: now },
        NO_WORDS,
      );
    }, loop);
}

function decide(loop: Loop, question: Question, verdict: Verdict, intent: Intent): Loop {
  const questions = loop.questions.map((other) => (other.id === question.id ? { ...other, verdict } : other));
  const next = { ...loop, questions };
  const decided =
    question.item === null
      ? settle(next, question, verdict, intent)
      : unpark(next, question.item, question, verdict, intent);
  if (decided) return decided;
  const ways = question.options.map((option) => `--option ${option}`).join(' or ');
  throw new UserError(`${UNSETTLED} ${question.id}. Add ${ways}; the words are kept too.`);
}

/** For a question about the loop as a whole. Null if the answer does not settle it. */
function settle(
  loop: Loop,
  { id, topic, options, recommended }: Question,
  { words, choice }: Verdict,
  { option, consent }: Intent,
): Loop | null {
  const isExtension = Boolean(roundOf(loop)?.extension);
  if (topic.is === 'decision') {
    const asRecommended =
      choice === recommended && (words === null || (option !== null && option === recommended));
    return asRecommended || !loop.discovered ? loop : updateRound(loop, { revise: true });
  }
  if (topic.is === 'signoff' && consent.is === 'within' && choice !== REJECT) {
    const narrowed = { ...topic, permission: { ...topic.permission, paths: consent.paths }, fromOwner: true };
    return ask(loop, { topic: narrowed, options: YES_OR_NO, recommended: APPROVE });
  }
  if (topic.is === 'start' && choice !== APPROVE) {
    const saysMore = words !== null && option === null && !(consent.is === 'no' && consent.bare);
    if (saysMore && loop.discovered) return updateRound(loop, { revise: true });
    if (choice === REJECT) return isExtension ? abandonExtension(loop) : stop(loop);
  }
  if (!options.includes(choice ?? '')) return null;
  if (topic.is === 'gateOff' && choice === MEND) return fixGateThatIsOff(loop, topic.gate);
  if (topic.is === 'redTip' && choice === RETRY)
    return { ...loop, delivery: { ...loop.delivery, checked: null } };
  if (topic.is === 'steer' && choice === APPROVE) return applyProposal(loop, id, topic.change);
  // An extension's sign-offs are granted only when it is armed, since it may yet be rejected.
  if (topic.is === 'signoff' && choice === APPROVE && !isExtension)
    return grantStanding(loop, [topic.permission]);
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
