// An answer given with `always` also answers later questions that ask for no more than it did.
// An approved permission or sandbox grant needs none of this: it is not asked for again.
import { parkStuck } from '../items/retries.ts';
import type { Loop, Question, Topic } from '../schema/loop.ts';
import { coversAll, mergeGrants } from '../state/permissions.ts';
import { openQuestions, REJECT } from '../state/questions.ts';
import { decide } from './verdicts.ts';

const MOST_REJECTIONS = 2;

function covers({ topic: earlier, verdict }: Question, topic: Topic): boolean {
  if (!verdict?.always || verdict.choice === null) return false;
  const isRejected = verdict.choice === REJECT;
  if (earlier.is === 'permission' && topic.is === 'permission')
    return isRejected && coversAll(earlier.wanted, topic.wanted);
  if (earlier.is !== 'asked' || topic.is !== 'asked') return false;
  if (!topic.grant) return topic.call !== undefined && topic.call === earlier.call;
  const earlierAnd = (more = {}) => JSON.stringify(mergeGrants(earlier.grant ?? {}, more));
  return isRejected && earlier.grant !== undefined && earlierAnd(topic.grant) === earlierAnd();
}

export function takeStandingAnswers(loop: Loop, now: number): Loop {
  return openQuestions(loop).reduce((next, question) => {
    const { item, topic } = question;
    const earlier = next.questions.findLast((other) => covers(other, topic));
    if (!earlier?.verdict || item === null) return next;

    // A rejection costs no attempt, so an agent that keeps asking has to be stopped here.
    const latest = next.questions.filter((other) => other.item === item && other.verdict);
    const rejections = latest
      .slice(-MOST_REJECTIONS)
      .filter(({ verdict }) => verdict?.follows && verdict.choice === REJECT);
    const { choice } = earlier.verdict;
    if (choice === REJECT && rejections.length === MOST_REJECTIONS)
      return parkStuck(next, item, `It keeps asking for what you rejected for good in ${earlier.id}.`);
    const verdict = { words: null, choice, always: false, byDefault: false, follows: earlier.id, at: now };
    return decide(next, question, verdict);
  }, loop);
}
