// Numbers and times as people read them. No Intl here: loading it would double the time that `status` takes.
import { type Cost, pricedUsd, tokensIn, type Usage } from '../loop/state/usage.ts';
import { counted } from '../text.ts';

export const passCount = (count: number): string => counted(count, 'pass', 'passes');

export const dotted = (...parts: (string | null | false)[]): string => parts.filter(Boolean).join(' · ');

export function duration(ms: number): string {
  if (ms < 9950) return `${Number((Math.max(0, ms) / 1000).toFixed(1))}s`;
  const seconds = Math.round(ms / 1000);
  const parts = [
    [Math.floor(seconds / 86_400), 'd'],
    [Math.floor(seconds / 3600) % 24, 'h'],
    [Math.floor(seconds / 60) % 60, 'm'],
    [seconds % 60, 's'],
  ] as const;
  const largest = parts.findIndex(([count]) => count > 0);
  const shown = parts.slice(largest, largest + 2).filter(([count]) => count > 0);
  return shown.map((part) => part.join('')).join(' ');
}

export function amount(count: number): string {
  const [unit, suffix] = count >= 999.5e6 ? [1e9, 'B'] : count >= 999.5e3 ? [1e6, 'M'] : [1e3, 'k'];
  return count < 1000 ? String(count) : `${Number((count / unit).toPrecision(3))}${suffix}`;
}

export const dollars = (usd: number): string => (usd > 0 && usd < 0.005 ? '<$0.01' : `$${usd.toFixed(2)}`);

/** Null if no price is known. Where only some are, their sum is a lower bound. */
export function costInDollars({ usd, knownUsd }: Cost): string | null {
  if (usd !== null) return dollars(usd);
  return knownUsd ? `at least $${knownUsd.toFixed(2)}` : null;
}

export function spending(usage: Usage): string {
  const [tokens, usd] = [tokensIn(usage), costInDollars(usage)];
  const cost = usd !== null && `${usd}${usage.estimatedUsd === undefined ? '' : ' (estimate)'}`;
  return tokens === 0 ? '' : dotted(`${amount(tokens)} tokens`, cost);
}

/** What the reader of a cost should know about its prices. */
export function priceCaveat(usage: Usage): string {
  const isPriced = pricedUsd(usage) !== null;
  return dotted(
    isPriced && usage.isAssumed === true && 'at an assumed price',
    usage.usd === null && usage.inputTokens > 0 && (isPriced ? 'some work has no price' : 'price unknown'),
  );
}

/** In the owner's time zone. */
export const clockTime = (time: number | string): string => new Date(time).toTimeString().slice(0, 8);

/** "14:05:00 (in 12m)", with the date if it is not today's. */
export function timeWithCountdown(time: string, now: number): string {
  const day = new Date(time).toDateString();
  const date = day === new Date(now).toDateString() ? '' : `${day.slice(0, 10)}, `;
  const left = Date.parse(time) - now;
  return `${date}${clockTime(time)} (${left > 0 ? `in ${duration(left)}` : 'now'})`;
}
