// What a loop has spent, written down after every model call, so that neither parallel passes nor
// a crash can carry it past its budget by more than the calls in flight.

import { appendFile, mkdir, readFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { loopPaths } from '../home/paths.ts';
import { assertKnownFormat, FORMAT } from '../loop/formats.ts';
import { billedUsd, type Usage } from '../loop/usage.ts';
import type { Meter } from './agent.ts';

/** `usd` covers the calls whose price is known; `tokens` covers all. */
type Spend = { usd: number; tokens: number };

/** One worker runs every pass of a loop, so they can share a total in memory. */
const totals = new Map<string, Promise<Spend>>();

/** `spent` is what the workflow knows: a floor, for a loop that was restored without its ledger. */
export async function openMeter(
  loopId: string,
  { budget, spent }: { budget: Spend; spent: Usage },
): Promise<Meter> {
  const file = loopPaths(loopId).ledger;
  const reading = totals.get(file) ?? readTotal(file);
  totals.set(file, reading);
  const total = await reading.catch((error) => {
    totals.delete(file);
    throw error;
  });

  async function record(spend: Spend) {
    if (spend.usd === 0 && spend.tokens === 0) return;
    add(total, spend);
    // The line break comes first, so that a torn line spoils no other.
    await appendFile(file, `\n${JSON.stringify({ version: FORMAT, ...spend })}`);
  }

  const floor = spendOf(spent);
  await record({ usd: Math.max(0, floor.usd - total.usd), tokens: Math.max(0, floor.tokens - total.tokens) });

  return {
    charge: (usage) => record(spendOf(usage)),
    exhausted() {
      if (total.usd >= budget.usd) {
        return { is: 'budget', detail: `$${total.usd.toFixed(2)} is spent, of a budget of $${budget.usd}.` };
      }
      if (total.tokens >= budget.tokens) {
        return { is: 'budget', detail: `${total.tokens} tokens are spent, of a budget of ${budget.tokens}.` };
      }
      return null;
    },
  };
}

async function readTotal(file: string): Promise<Spend> {
  await mkdir(dirname(file), { recursive: true });
  const lines = (await readFile(file, { encoding: 'utf8', flag: 'a+' })).split('\n');
  const total = { usd: 0, tokens: 0 };
  for (const line of lines.filter((whole) => whole.endsWith('}'))) {
    const spend = JSON.parse(line);
    assertKnownFormat(file, spend);
    add(total, spend);
  }
  return total;
}

function add(total: Spend, spend: Spend) {
  total.usd += spend.usd;
  total.tokens += spend.tokens;
}

const spendOf = (usage: Usage): Spend => ({
  usd: billedUsd(usage),
  tokens: usage.inputTokens + usage.outputTokens,
});
