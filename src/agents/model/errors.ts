// Classifies a server's error, by status and code where possible, and otherwise by its message.
import { z } from 'zod';
import type { Setback } from '../../loop/state/usage.ts';

export type ModelError =
  | Setback
  | { is: 'overflow'; detail: string }
  /** The server could not parse the call that the model wrote. */
  | { is: 'garbled'; detail: string }
  /** A content filter: the fault lies with this one conversation. */
  | { is: 'filtered'; detail: string };

const OWNER_CODE =
  /^(insufficient_quota|insufficient_balance|billing_\w+|invalid_api_key|authentication_error|model_not_found|data_residency_mismatch)$/;
const LIMIT_CODE = /^(rate_limit\w*|too_many_requests|resource_exhausted)$/;
const FILTER_CODE = /^(content_filter|\w+_policy(_violation)?|invalid_prompt)$/;
const OVERFLOW =
  /context[_ ](length|size|window|limit)|maximum (prompt|model) length|max_model_len|(prompt|input) (is )?too long|input token count.{0,40}exceeds|reduce the length|exceeded model token limit/i;
const GARBLED = /tool_use_failed|(failed to parse|error parsing) (tool call|input at)/i;
export const MAX_WAIT_MS = 8 * 86_400_000;

const Word = z.union([z.string(), z.number()]).optional().catch(undefined);
const Fault = z.object({ message: Word, detail: Word, code: Word, type: Word, status: Word });
const Envelope = z.looseObject({ choices: z.array(z.looseObject({})).optional().catch(undefined) });

/** The error inside a body, wherever the server put it, if there is one. */
export function errorIn(body: unknown): unknown {
  const { data } = Envelope.safeParse(Array.isArray(body) ? body[0] : body);
  return data?.error || data?.choices?.[0]?.error;
}

/** `httpStatus` may be 200: gateways send their headers before they know of the error. */
export function classifyError(who: string, httpStatus: number, body: unknown, headers?: Headers): ModelError {
  const error = errorIn(body) || (Array.isArray(body) ? body[0] : body);
  const fault = Fault.safeParse(error).data ?? {};
  const whole = (typeof error === 'string' ? error : (JSON.stringify(error) ?? '')).slice(0, 20_000);
  const codes = [fault.code, fault.type, fault.status].map((code) => String(code).toLowerCase());
  const coded = (pattern: RegExp) => codes.some((code) => pattern.test(code));
  const status =
    httpStatus >= 300 ? httpStatus : Number(codes.find((code) => /^[45]\d\d$/.test(code)) ?? 502);
  const reason = String(fault.message ?? fault.detail ?? whole).slice(0, 500) || 'no reason given';
  const detail = `${who} answered ${httpStatus}: ${reason}`;

  if (coded(OWNER_CODE) || [401, 402, 404].includes(status)) return { is: 'owner', detail };
  // A single request above a per-minute allowance would be refused for ever, so it has to shrink.
  if (status === 413 || reason.startsWith('Request too large')) return { is: 'overflow', detail };
  if (status === 429 || coded(LIMIT_CODE)) return { is: 'limit', detail, waitMs: statedWait(whole, headers) };
  if (GARBLED.test(whole)) return { is: 'garbled', detail };
  if (OVERFLOW.test(whole)) return { is: 'overflow', detail };
  if (coded(FILTER_CODE)) return { is: 'filtered', detail };
  if (status >= 500 || [408, 409, 425, 499].includes(status) || headers?.get('x-should-retry') === 'true') {
    return { is: 'outage', detail, waitMs: statedWait(whole, headers) };
  }
  return { is: 'owner', detail };
}

const UNIT_MS: Record<string, number> = { ms: 1, mil: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const DELAY =
  /(?:try again in|retry (?:in|after)|retry_?delay":"|(?:retry_after|resets_in_seconds)":) ?((?:\d+(?:\.\d+)? ?[a-z]* ?){1,4})/i;

function statedWait(body: string, headers?: Headers): number | null {
  const after = headers?.get('retry-after') || undefined;
  const delay = DELAY.exec(body)?.[1];
  const wait = [
    Number(headers?.get('retry-after-ms') || undefined),
    Number(after) * 1000,
    Date.parse(after ?? '') - Date.now(),
    delay ? durationIn(delay) : undefined,
  ].find(Number.isFinite);
  return wait === undefined ? null : Math.min(Math.max(0, Math.ceil(wait)), MAX_WAIT_MS);
}

/** "1m30.5s", "20 seconds", or a bare number of seconds. */
function durationIn(text: string): number {
  const parts = [...text.toLowerCase().matchAll(/([\d.]+) ?(ms|mil|[smhd])?/g)];
  return parts.reduce((sum, [, count, unit]) => sum + Number(count) * (UNIT_MS[unit ?? 's'] ?? 0), 0);
}
