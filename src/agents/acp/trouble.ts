// What an agent program's error means for the pass.
import type { QuotaPool, RequestError } from '@agentclientprotocol/sdk/unstable';
import { z } from 'zod';
import { type Trouble, troubleOf } from '../builtin/model/trouble.ts';
import type { Launch } from './launch.ts';

const AUTH_REQUIRED = -32000;
const QUOTA_EXCEEDED = -32003;
const LONGEST_WAIT_MS = 8 * 86_400_000;

const STATUS = /(?:status(?:_?code)?|code|error|http)\W{0,6}([45]\d\d)\b/i;
/** Programs pass on a server's words more often than its status. */
const WORDINGS: [RegExp, number][] = [
  [/unauthori[sz]ed|authenticat|api.?key|not logged in|billing_error|credit balance|model_not_found/i, 401],
  [/rate.?limit|usage.?limit|quota|too many requests|resource.exhausted/i, 429],
  [
    /overloaded|high demand|server.?error|unavailable|unable to connect|connection (error|refused)|disconnected|fetch failed|timed out|ECONN/i,
    503,
  ],
  [/context.(length|window)|prompt is too long/i, 413],
];

const Reset = z.object({ resetsAt: z.string() });

/** A retry fails until the last of the full meters resets. */
function resetIn(data: unknown, pools: QuotaPool[]): number | null {
  const stated = Reset.safeParse(data).data?.resetsAt;
  const full = pools
    .flatMap(({ meters }) => meters)
    .filter(({ status, usedPercent }) => status === 'exceeded' || (usedPercent ?? 0) >= 100);
  const waits = (stated ? [stated] : full.map(({ resetsAt }) => resetsAt))
    .map((time) => Date.parse(time ?? '') - Date.now())
    .filter((wait) => wait > 0);
  return waits.length > 0 ? Math.min(Math.max(...waits), LONGEST_WAIT_MS) : null;
}

/** Null if nothing shows that the fault lies with the model's server or the account. */
export function troubleIn(
  { code, message, data }: Pick<RequestError, 'code' | 'message' | 'data'>,
  { name, howToLogIn }: Launch,
  pools: QuotaPool[],
): Trouble | null {
  const text = `${message} ${JSON.stringify(data) ?? ''}`.trim().slice(0, 20_000);
  const coded =
    { [AUTH_REQUIRED]: 401, [QUOTA_EXCEEDED]: 429 }[code] ?? (code >= 400 && code < 600 ? code : 0);
  const status = coded || Number(STATUS.exec(text)?.[1]) || WORDINGS.find(([words]) => words.test(text))?.[1];
  if (!status) return null;
  const trouble = troubleOf(name, status, text);
  const detail = `${name}: ${text.replace(/\s+/g, ' ').slice(0, 600)}`;
  if (trouble.is === 'limit') return { is: 'limit', detail, waitMs: resetIn(data, pools) ?? trouble.waitMs };
  return { ...trouble, detail: status === 401 ? `${detail}\n${howToLogIn}` : detail };
}
