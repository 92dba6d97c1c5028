// Tracks a program's spending. Most programs report usage only when a turn ends, so until then it is estimated from the
// context size. That keeps a long turn within the budget, and leaves a figure if the program is killed.
import { isDeepStrictEqual } from 'node:util';
import type { PromptResponse, UsageUpdate } from '@agentclientprotocol/sdk/unstable';
import { NO_USAGE } from '../../loop/state/usage.ts';
import { NO_TOKENS, type Tokens } from '../model/dialects/dialect.ts';
import { isPrivate } from '../model/endpoint.ts';
import { usageOf } from '../model/prices.ts';
import { makerOf } from '../model/vendors.ts';
import type { AcpPass } from './session.ts';

function tokensIn({ usage }: PromptResponse, omitsThoughts?: boolean): Tokens | null {
  if (!usage) return null;
  const { inputTokens, outputTokens, totalTokens } = usage;
  const [cached, cacheWritten] = [usage.cachedReadTokens ?? 0, usage.cachedWriteTokens ?? 0];
  // Programs differ on whether input includes cached tokens, and output includes reasoning. The total shows which.
  const withCached = Math.min(inputTokens + cached + cacheWritten, totalTokens - outputTokens);
  const input = Math.max(inputTokens, withCached);
  const rest = omitsThoughts ? Number.POSITIVE_INFINITY : Math.max(0, totalTokens - input - outputTokens);
  return { input, cached, cacheWritten, output: outputTokens + Math.min(usage.thoughtTokens ?? 0, rest) };
}

const sum = (a: Tokens, b: Tokens): Tokens => ({
  input: a.input + b.input,
  cached: a.cached + b.cached,
  cacheWritten: a.cacheWritten + b.cacheWritten,
  output: a.output + b.output,
});

export function trackUsage({ meter, journal, setup, launch }: AcpPass) {
  const { baseUrl = 'https://model.invalid', prices } = setup.settings;
  let { model } = setup.settings;
  let earlier = NO_TOKENS;
  let turn = NO_TOKENS;
  /** The summed context sizes of this turn's requests, except the latest. */
  let before = 0;
  let steps = 0;
  let context: UsageUpdate | undefined;
  let statedUsd: number | undefined;
  let charged = NO_USAGE;

  return {
    setModel(found: string | undefined) {
      model ??= found;
    },
    /** A tool has answered, so the model will be asked again. */
    step() {
      steps++;
      before = turn.input;
    },
    notice(update: UsageUpdate) {
      context = update;
      if (update.cost?.currency === 'USD' && update.cost.amount > 0) statedUsd = update.cost.amount;
      turn = { ...NO_TOKENS, input: before + update.used, cached: before };
    },
    /** False if nothing shows that the model answered in this turn. */
    endTurn(response: PromptResponse): boolean {
      const stated = tokensIn(response, launch.quirks.omitsThoughts);
      if (stated && launch.quirks.reportsLastRequestOnly) {
        // The context only grows, so this errs on the high side.
        stated.cached += steps * stated.input;
        stated.input *= steps + 1;
      }
      // If our estimate is far larger, the program counted only the turn's last request, so keep the estimate.
      const isWhole = stated && 1.3 * (stated.input + stated.output) >= turn.input;
      earlier = sum(earlier, isWhole ? stated : { ...turn, output: stated?.output ?? 0 });
      [turn, before, steps] = [NO_TOKENS, 0, 0];
      return stated !== null && stated.input > 0;
    },
    /** Charges what is new. The price counts as unknown only at the end, since it may still be reported. */
    async charge(isLast = false) {
      const name = model && prices?.[model] ? model : (model?.replace(/^.*\/|\[.*$/g, '') ?? '');
      // Of an unknown program, only the model's name tells whether it is hosted.
      const isKnown = setup.settings.kind !== 'acp' || setup.settings.baseUrl || makerOf(name);
      const isHosted = Boolean(isKnown) && !isPrivate(baseUrl);
      const { isAssumed, ...listed } = usageOf(
        { baseUrl, model: name, isHosted, prices },
        sum(earlier, turn),
      );
      const stated = prices?.[name] ? undefined : statedUsd;
      const usd = stated ?? (listed.inputTokens === 0 ? 0 : listed.usd);
      const now = { ...listed, usd: usd ?? 0 };
      const unknown = isLast && usd === null;
      const staysAssumed = isLast && isAssumed && stated === undefined && now.usd > 0;
      if (!unknown && !staysAssumed && isDeepStrictEqual(now, charged)) return;
      const more = now.usd - (charged.usd ?? 0);
      const usage = {
        inputTokens: now.inputTokens - charged.inputTokens,
        cachedTokens: now.cachedTokens - charged.cachedTokens,
        outputTokens: now.outputTokens - charged.outputTokens,
        usd: unknown ? null : more,
        ...(launch.subscription && { estimatedUsd: more }),
        ...(staysAssumed && { isAssumed }),
      };
      charged = now;
      const size = { contextTokens: context?.used ?? 0, contextWindow: context?.size ?? null };
      await meter.charge(usage);
      await journal.append({ is: 'spent', usage, ...size });
    },
  };
}
