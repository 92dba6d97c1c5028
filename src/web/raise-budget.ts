// The page's "Raise and resume", which does just that or says why not.
import { resumeLoop } from '../client/control/owner.ts';
import { parseBudget, type TypedBudget } from '../client/input/budget.ts';
import { type LoopRef, loopStatus } from '../client/loops.ts';
import { UserError } from '../errors.ts';
import { budgetUsed, LIMIT_NAMES, LIMIT_TEXTS, LIMITS, loweredText } from '../views/budget.ts';

export async function raiseBudget(loop: LoopRef, typed: TypedBudget): Promise<void> {
  const budget = parseBudget(typed, (key) => LIMIT_NAMES[key]);
  const status = await loopStatus(loop);
  const [old, used] = [status.limits.budget, budgetUsed(status)];
  const lowered = loweredText(status, budget);
  if (lowered) throw new UserError(`${lowered} Give each limit's new total, not an amount to add.`);
  const spent = LIMITS.find((key) => (budget[key] ?? old[key]) <= used[key]);
  if (spent)
    throw new UserError(
      `${LIMIT_NAMES[spent]} must be above the ${LIMIT_TEXTS[spent](used[spent])} used so far, or the loop cannot go on.`,
    );
  if (!LIMITS.some((key) => (budget[key] ?? 0) > old[key])) throw new UserError('Give a higher limit first.');
  await resumeLoop(loop, { budget });
}
