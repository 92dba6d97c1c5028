import type { LoopStatus } from '../client/loops.ts';
import { eventsBetween } from '../views/events.ts';
import { roundView } from '../views/round.ts';
import { BLANK, type Line } from '../views/text.ts';

const defaultsTaken = ({ questions }: LoopStatus): number =>
  questions.filter(({ byDefault }) => byDefault).length;

/** What is taken as known on arrival: nothing of a new loop, and of any other all but what it is doing now. */
function known(status: LoopStatus, isNew: boolean): LoopStatus {
  const items = status.items.map((item) =>
    isNew || item.state === 'working'
      ? { ...item, state: 'open' as const, step: null, attempts: isNew ? 0 : item.attempts }
      : item,
  );
  return { ...status, items, questions: isNew ? [] : status.questions, task: null, waiting: null, lag: null };
}

/** Gives, for each status in turn, what is new in it. A round is shown once, and again if it is revised. */
export function narrator(isNew: boolean): (status: LoopStatus) => Line[] {
  let last: LoopStatus | null = null;
  let shownRound = '';
  return (status) => {
    const before = last ?? known(status, isNew);
    last = status;
    const events = eventsBetween(before, status, Date.now());
    // With --yes the loop never waits in its round, and the owner must still see what it was armed with.
    const skipped = defaultsTaken(status) > defaultsTaken(before) && status.outlook;
    const round = status.round ?? (skipped && { ...skipped, plan: status.items });
    if (!round || JSON.stringify(round) === shownRound) return events;
    shownRound = JSON.stringify(round);
    const view = roundView(status, round);
    return status.round ? [...events, BLANK, ...view] : [BLANK, ...view, BLANK, ...events];
  };
}
