import { withDependents } from '../../loop/state/graph.ts';
import type { ItemStatus } from '../../loop/status/status.ts';
import { type LoopRef, type LoopStatus, loopStatus } from '../loops.ts';

export type LoopReport = Awaited<ReturnType<typeof reportOf>>;
export type ContextTrend = NonNullable<LoopReport['context']>;

const MIN_PASSES_FOR_TREND = 4;
const NOTABLE_CHANGE = 1.25;

export async function reportOf(loop: LoopRef) {
  const status = await loopStatus(loop);
  const inState = (...states: ItemStatus['state'][]) =>
    status.items.filter(({ state }) => states.includes(state));
  const [underWay, ahead] = [inState('working'), inState('open', 'parked')];
  const heldBy = (question: string) =>
    status.items.flatMap(({ id, awaits }) => (awaits === question ? [id] : []));
  return {
    status,
    landed: inState('done'),
    underWay,
    ahead,
    /** Open questions, each with the items that it blocks. */
    questions: status.questions
      .filter(({ answer }) => answer === null)
      .map((question) => ({
        ...question,
        holdsUp: withDependents(ahead, question.item ? [question.item] : heldBy(question.id)),
      })),
    /** Null before the base has been tried, and when nothing is left. */
    toGo: underWay.length + ahead.length > 0 ? (status.outlook?.estimate ?? null) : null,
    context: contextTrend(status),
  };
}

const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1] ?? 0;

/** The peak context size of each recent work pass, oldest first, and the medians of its two halves. Null if none. */
function contextTrend({ passLog }: LoopStatus) {
  const tokens = passLog.flatMap(({ role, contextTokens }) =>
    role === 'work' && contextTokens > 0 ? [contextTokens] : [],
  );
  if (tokens.length === 0) return null;
  const half = Math.ceil(tokens.length / 2);
  const [earlier, later] = [median(tokens.slice(0, half)), median(tokens.slice(-half))];
  const trend =
    later > earlier * NOTABLE_CHANGE ? 'growing' : earlier > later * NOTABLE_CHANGE ? 'shrinking' : 'flat';
  return { tokens, earlier, later, trend: tokens.length < MIN_PASSES_FOR_TREND ? null : trend } as const;
}
