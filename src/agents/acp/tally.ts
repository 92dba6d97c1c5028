// What a program spends. Most tell only when a turn ends, so until then it is reckoned from the size of their
// context: that keeps a long turn within the budget, and leaves a figure if it is killed.
import type { PromptResponse, UsageUpdate } from '@agentclientprotocol/sdk/unstable';
import type { AgentSettings } from '../../loop/settings.ts';
import { NO_USAGE, type Usage } from '../../loop/usage.ts';
import type { Tokens } from '../builtin/model/dialect.ts';
import { costOf } from '../builtin/model/prices.ts';
import type { Entry } from '../segments.ts';
import type { Launch } from './launch.ts';

function tokensIn({ usage }: PromptResponse): Tokens | null {
  if (!usage) return null;
  const { inputTokens, outputTokens: output, totalTokens } = usage;
  const [cached, cacheWritten] = [usage.cachedReadTokens ?? 0, usage.cachedWriteTokens ?? 0];
  // Some count the cached tokens within the input, and some beside it.
  const input = Math.max(inputTokens, Math.min(inputTokens + cached + cacheWritten, totalTokens - output));
  return { input, cached, cacheWritten, output };
}

export function openTally(
  { baseUrl, prices, model: named }: AgentSettings,
  { subscription, tellsLastRequest }: Launch,
) {
  const total: Tokens = { input: 0, cached: 0, cacheWritten: 0, output: 0 };
  let turn = { ...total };
  /** The context at each request of this turn, and whether the next notice is of a new request. */
  let requests: number[] = [];
  let fresh = true;
  let steps = 0;
  let context: { contextTokens: number; contextWindow: number | null } = {
    contextTokens: 0,
    contextWindow: null,
  };
  let statedUsd: number | undefined;
  let model = named;
  let booked: Usage & { usd: number } = { ...NO_USAGE, usd: 0 };

  const sum = (key: keyof Tokens) => total[key] + turn[key];

  return {
    setModel(found: string | undefined) {
      model ??= found;
    },
    /** A tool has answered, so the model will be asked again. */
    step() {
      steps++;
      fresh = true;
    },
    notice({ used, size, cost }: UsageUpdate) {
      context = { contextTokens: used, contextWindow: size };
      if (cost?.currency === 'USD' && cost.amount > 0) statedUsd = cost.amount;
      if (!fresh) requests.pop();
      requests.push(used);
      fresh = false;
      const input = requests.reduce((all, tokens) => all + tokens, 0);
      turn = { input, cached: input - used, cacheWritten: 0, output: 0 };
    },
    /** False if nothing shows that the model answered in this turn. */
    endTurn(response: PromptResponse): boolean {
      const stated = tokensIn(response);
      if (stated && tellsLastRequest) {
        // The context only grows, so this errs on the high side.
        stated.cached += steps * stated.input;
        stated.input *= steps + 1;
      }
      steps = 0;
      // Some count only a turn's last request, which the reckoning shows by being far larger.
      const counted =
        stated && 1.3 * (stated.input + stated.output) >= turn.input
          ? stated
          : { ...turn, output: stated?.output ?? 0 };
      for (const key of ['input', 'cached', 'cacheWritten', 'output'] as const) total[key] += counted[key];
      turn = { input: 0, cached: 0, cacheWritten: 0, output: 0 };
      requests = [];
      fresh = true;
      return stated !== null && stated.input > 0;
    },
    /** What has been spent since the last call. A price counts as unknown only at the end, since it may yet be told. */
    take(isLast: boolean): (Entry & { is: 'spent' }) | null {
      const tokens = {
        input: sum('input'),
        cached: sum('cached'),
        cacheWritten: sum('cacheWritten'),
        output: sum('output'),
      };
      const offer = {
        baseUrl: baseUrl ?? 'https://model.invalid',
        model: model?.replace(/^.*\/|\[.*$/g, '') ?? '',
        prices,
      };
      const listed = tokens.input === 0 ? 0 : costOf(offer, tokens);
      const usd = prices?.[offer.model] ? listed : (statedUsd ?? listed);
      const now = {
        inputTokens: tokens.input,
        cachedTokens: tokens.cached,
        outputTokens: tokens.output,
        usd: usd ?? 0,
      };
      const unknown = isLast && usd === null;
      if (!unknown && JSON.stringify(now) === JSON.stringify(booked)) return null;
      const more = now.usd - booked.usd;
      const usage = {
        inputTokens: now.inputTokens - booked.inputTokens,
        cachedTokens: now.cachedTokens - booked.cachedTokens,
        outputTokens: now.outputTokens - booked.outputTokens,
        usd: unknown ? null : more,
        ...(subscription && { estimatedUsd: more }),
      };
      booked = now;
      return { is: 'spent', usage, ...context };
    },
  };
}
