import { calcPrice } from '@pydantic/genai-prices';
import { isLoopback } from '../../http-proxy.ts';
import type { AgentSettings } from '../../loop/schema/settings.ts';
import type { Trial } from '../../loop/schema/texts.ts';
import type { Usage } from '../../loop/state/usage.ts';
import { NO_TOKENS, type Tokens } from './dialect.ts';

type PricedModel = { baseUrl: string; model: string; prices: AgentSettings['prices'] };

/** A local model has no list price, whatever its name. An unknown gateway is assumed to charge the vendor's price. */
function lookUp({ baseUrl, model }: PricedModel, tokens: Tokens) {
  if (isLoopback(baseUrl)) return null;
  const usage = {
    input_tokens: tokens.input,
    cache_read_tokens: tokens.cached,
    cache_write_tokens: tokens.cacheWritten,
    output_tokens: tokens.output,
  };
  return calcPrice(usage, model, { providerApiUrl: baseUrl }) ?? calcPrice(usage, model);
}

export function usageOf(priced: PricedModel, tokens: Tokens): Usage {
  const { input, cached, output } = tokens;
  return { inputTokens: input, cachedTokens: cached, outputTokens: output, usd: costOf(priced, tokens) };
}

/** Null if the price is unknown. */
function costOf(priced: PricedModel, tokens: Tokens): number | null {
  const own = priced.prices?.[priced.model];
  if (!own) return lookUp(priced, tokens)?.total_price ?? null;
  const { input, cached, output } = tokens;
  return ((input - cached) * own.input + cached * (own.cachedInput ?? own.input) + output * own.output) / 1e6;
}

export function priceOf(priced: PricedModel): Trial['price'] {
  // Price a thousand tokens and scale up, because a million would get the long-context rate.
  const [input, cachedInput, output] = [{ input: 1000 }, { input: 1000, cached: 1000 }, { output: 1000 }]
    .map((tokens) => costOf(priced, { ...NO_TOKENS, ...tokens }))
    .map((usd) => (usd === null ? undefined : Math.round(usd * 1e9) / 1e6));
  if (input === undefined || cachedInput === undefined || output === undefined) return null;
  return { input, cachedInput, output };
}
