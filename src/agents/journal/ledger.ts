// A loop's spending, recorded after every model call. Neither parallel passes nor a crash can then exceed the budget by
// more than the calls in flight.
import { appendFileSync, mkdirSync, readFileSync, statSync } from 'node:fs';
import { LRUCache } from 'lru-cache';
import { assertKnownFormat, FORMAT } from '../../format.ts';
import { copiesFromOtherMachines, unlessUnreadable } from '../../home/files.ts';
import { loopPaths } from '../../home/paths.ts';
import { billedUsd, type Setback, tokensIn, type Usage } from '../../loop/state/usage.ts';

/** Keeps parallel passes inside one budget. */
export type Meter = Awaited<ReturnType<typeof openMeter>>;

/** `usd` covers the calls whose price is known; `tokens` covers all. */
type Spend = { usd: number; tokens: number };

const NOTHING: Spend = { usd: 0, tokens: 0 };

/** Each ledger file's total, valid while the file has this size. */
const sums = new LRUCache<string, Spend & { size: number }>({ max: 5000 });

/** `spent` is the workflow's own total. It is a lower bound, for a loop that was restored without its ledger. */
export async function openMeter(loopId: string, { budget, spent }: { budget: Spend; spent: Usage }) {
  await raiseLedgerTo(loopId, spent);
  return {
    charge: async (usage: Usage) => record(loopId, spendOf(usage)),
    /** Check this before each model call. */
    exhausted(): Setback | null {
      const { usd, tokens } = totalOf(loopId);
      if (usd >= budget.usd)
        return { is: 'budget', detail: `$${usd.toFixed(2)} is spent, of a budget of $${budget.usd}.` };
      if (tokens >= budget.tokens)
        return { is: 'budget', detail: `${tokens} tokens are spent, of a budget of ${budget.tokens}.` };
      return null;
    },
  };
}

export async function raiseLedgerTo(loopId: string, spent: Usage): Promise<void> {
  const [floor, total] = [spendOf(spent), totalOf(loopId)];
  const missing = (unit: keyof Spend) => Math.max(0, floor[unit] - total[unit]);
  record(loopId, { usd: missing('usd'), tokens: missing('tokens') });
}

/** Synchronous, so that no other pass can write between reading the total and adding to it. */
function record(loopId: string, spend: Spend): void {
  if (spend.usd === 0 && spend.tokens === 0) return;
  const { root, ledger } = loopPaths(loopId);
  const before = sumOf(ledger);
  // The line break comes first, so that a torn line spoils no other.
  const line = `\n${JSON.stringify({ version: FORMAT, ...spend })}`;
  mkdirSync(root, { recursive: true });
  appendFileSync(ledger, line);
  sums.set(ledger, { ...add(before, spend), size: before.size + line.length });
}

function totalOf(loopId: string): Spend {
  const { ledger } = loopPaths(loopId);
  return [ledger, ...copiesFromOtherMachines(ledger)].map(sumOf).reduce(add, NOTHING);
}

function sumOf(file: string): Spend & { size: number } {
  const size = statSync(file, { throwIfNoEntry: false })?.size ?? 0;
  const known = sums.get(file);
  if (known?.size === size) return known;
  const lines = size === 0 ? [] : readFileSync(file, 'utf8').split('\n');
  const spends = lines.flatMap((line) => unlessUnreadable(() => JSON.parse(line)) ?? []);
  for (const spend of spends) assertKnownFormat(file, spend);
  // One damaged line would make the total NaN, which no budget stops.
  const intact = spends.filter(({ usd, tokens }) => typeof usd === 'number' && typeof tokens === 'number');
  const sum = { ...intact.reduce(add, NOTHING), size };
  sums.set(file, sum);
  return sum;
}

const add = (a: Spend, b: Spend): Spend => ({ usd: a.usd + b.usd, tokens: a.tokens + b.tokens });

const spendOf = (usage: Usage): Spend => ({ usd: billedUsd(usage), tokens: tokensIn(usage) });
