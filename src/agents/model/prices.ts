import { calcPrice } from '@pydantic/genai-prices';
import type { AgentSettings } from '../../loop/schema/settings.ts';
import type { Trial } from '../../loop/schema/texts.ts';
import type { Usage } from '../../loop/state/usage.ts';
import { NO_TOKENS, type Tokens } from './dialects/dialect.ts';

type PricedModel = { baseUrl: string; model: string; isHosted: boolean; prices: AgentSettings['prices'] };
type Price = NonNullable<AgentSettings['prices']>[string];

/** For a hosted model that is not in the list: that of the dearest general models that are. */
const CAUTIOUS: Price = { input: 10, cachedInput: 1, output: 50 };
const CAUTIOUS_EMBEDDING: Price = { input: 0.2, output: 0 };
/** Claude charges this much more for input that it writes to its cache. */
const CACHE_WRITE = 1.25;

/** An unknown gateway is assumed to charge the vendor's price. */
function listedCost({ baseUrl, model }: PricedModel, tokens: Tokens): number | undefined {
  const usage = {
    input_tokens: tokens.input,
    cache_read_tokens: tokens.cached,
    cache_write_tokens: tokens.cacheWritten,
    output_tokens: tokens.output,
  };
  const listed = calcPrice(usage, model, { providerApiUrl: baseUrl }) ?? calcPrice(usage, model);
  // The list has some models with no price at all.
  return listed && Object.keys(listed.model_price).length > 0 ? listed.total_price : undefined;
}

function costAt(price: Price, { input, cached, cacheWritten, output }: Tokens): number {
  const fresh = input - cached + cacheWritten * (CACHE_WRITE - 1);
  return (fresh * price.input + cached * (price.cachedInput ?? price.input) + output * price.output) / 1e6;
}

/** A local model has no price, whatever its name, unless the owner gives one. */
function costOf(priced: PricedModel, tokens: Tokens): Pick<Usage, 'usd' | 'isAssumed'> {
  const { model, prices, isHosted } = priced;
  if (prices?.[model]) return { usd: costAt(prices[model], tokens) };
  const listed = isHosted ? listedCost(priced, tokens) : null;
  if (listed !== undefined) return { usd: listed };
  if (model.endsWith(':free')) return { usd: 0 };
  return { usd: costAt(/embed/i.test(model) ? CAUTIOUS_EMBEDDING : CAUTIOUS, tokens), isAssumed: true };
}

export function usageOf(priced: PricedModel, tokens: Tokens): Usage {
  const { input, cached, output } = tokens;
  return { inputTokens: input, cachedTokens: cached, outputTokens: output, ...costOf(priced, tokens) };
}

export function priceOf(priced: PricedModel): Trial['price'] {
  // Price a thousand tokens and scale up, because a million would get the long-context rate.
  const [input, cachedInput, output] = [{ input: 1000 }, { input: 1000, cached: 1000 }, { output: 1000 }]
    .map((tokens) => costOf(priced, { ...NO_TOKENS, ...tokens }))
    .map(({ usd }) => (usd === null ? undefined : Math.round(usd * 1e9) / 1e6));
  if (input === undefined || cachedInput === undefined || output === undefined) return null;
  const { isAssumed } = costOf(priced, NO_TOKENS);
  return { input, cachedInput, output, ...(isAssumed && { isAssumed }) };
}
