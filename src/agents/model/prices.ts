import { calcPrice } from '@pydantic/genai-prices';
import { isLoopback } from '../../http-proxy.ts';
import type { AgentSettings } from '../../loop/schema/settings.ts';
import type { Trial } from '../../loop/schema/texts.ts';
import type { Usage } from '../../loop/state/usage.ts';
import { NO_TOKENS, type Tokens } from './dialect.ts';

type Offer = { baseUrl: string; model: string; prices: AgentSettings['prices'] };

/** A model on loopback is in no price list, whatever it is called. An unknown gateway is taken to pass on the maker's price. */
function lookUp({ baseUrl, model }: Offer, tokens: Tokens) {
  if (isLoopback(baseUrl)) return null;
  const usage = {
    input_tokens: tokens.input,
    cache_read_tokens: tokens.cached,
    cache_write_tokens: tokens.cacheWritten,
    output_tokens: tokens.output,
  };
  return calcPrice(usage, model, { providerApiUrl: baseUrl }) ?? calcPrice(usage, model);
}

export function usageOf(offer: Offer, tokens: Tokens): Usage {
  const { input, cached, output } = tokens;
  return { inputTokens: input, cachedTokens: cached, outputTokens: output, usd: costOf(offer, tokens) };
}

/** Null if the price is unknown. */
function costOf(offer: Offer, tokens: Tokens): number | null {
  const own = offer.prices?.[offer.model];
  if (!own) return lookUp(offer, tokens)?.total_price ?? null;
  const { input, cached, output } = tokens;
  return ((input - cached) * own.input + cached * (own.cachedInput ?? own.input) + output * own.output) / 1e6;
}

export function priceOf(offer: Offer): Trial['price'] {
  // Of a thousand tokens, because a million would be priced as a long context.
  const [input, cachedInput, output] = [{ input: 1000 }, { input: 1000, cached: 1000 }, { output: 1000 }]
    .map((tokens) => costOf(offer, { ...NO_TOKENS, ...tokens }))
    .map((usd) => (usd === null ? undefined : Math.round(usd * 1e9) / 1e6));
  if (input === undefined || cachedInput === undefined || output === undefined) return null;
  return { input, cachedInput, output };
}
