// Turns an agent program's errors into an ending for the pass.
import { type QuotaPool, RequestError } from '@agentclientprotocol/sdk/unstable';
import { z } from 'zod';
import { UserError } from '../../errors.ts';
import { classifyError, MAX_WAIT_MS } from '../model/errors.ts';
import { type Ending, needsOwner } from '../pass/agent.ts';
import { formatDuration } from '../pass/clock.ts';
import { type AcpPass, ProgramExited } from './session.ts';

/** The protocol's "authentication required", "quota exceeded" and "overloaded", as HTTP statuses. */
const CODES: Record<number, number> = { [-32000]: 401, [-32003]: 429, [-32004]: 503 };
const STDERR_CHARS = 2000;

const STATUS = /(?:status(?:_?code)?|code|error|http)\W{0,6}([45]\d\d)\b/i;
/** Programs relay a server's message more often than its status. */
const STATUS_BY_MESSAGE: [RegExp, number][] = [
  [/context.(length|window)|prompt is too long/i, 413],
  [/unauthori[sz]ed|authenticat|api.?key|not logged in|billing_error|credit balance|model_not_found/i, 401],
  [/\blimit|rate_limit|quota|too many requests|resource.exhausted/i, 429],
  [/overloaded|high demand|server.?error|unavailable|connect|fetch failed|timed out|ECONN/i, 503],
  [/"APIError"/, 403],
];

const Exceeded = z.object({ resetsAt: z.string().nullish(), poolId: z.string().nullish() }).catch({});

/**
 * Milliseconds until the quota resets. A pool is usable once all its full meters have reset. If the error names no
 * pool, take the earliest reset, because this model may not use the other pools at all.
 */
function resetIn(data: unknown, pools: QuotaPool[]): number | null {
  const { resetsAt, poolId } = Exceeded.parse(data);
  const until = (time: string | null | undefined) => Date.parse(time ?? '') - Date.now() || 0;
  const waitOf = ({ meters }: QuotaPool) => {
    const full = meters.filter((meter) => meter.status === 'exceeded' || (meter.usedPercent ?? 0) >= 100);
    return Math.max(...full.map((meter) => until(meter.resetsAt)));
  };
  const named = pools.filter((pool) => !poolId || pool.poolId === poolId);
  const waits = (resetsAt ? [until(resetsAt)] : named.map(waitOf)).filter((wait) => wait > 0);
  return waits.length > 0 ? Math.min(...waits, MAX_WAIT_MS) : null;
}

export function trackErrors({ launch, redact }: AcpPass) {
  const { name, howToLogIn, quirks } = launch;
  let stderr = '';
  let pools: QuotaPool[] = [];
  let logged: string | null = null;

  /** Null if nothing shows that the fault lies with the model's server or the account. */
  function serverFault(words: string, code = 0, data?: unknown): Ending<never> | null {
    const whole = `${words} ${JSON.stringify(data) ?? ''}`;
    const text = redact(whole).trim().slice(0, 20_000);
    const status =
      (code >= 400 && code < 600 ? code : CODES[code]) ??
      (Number(STATUS.exec(text)?.[1]) || STATUS_BY_MESSAGE.find(([wording]) => wording.test(text))?.[1]);
    if (!status) return null;
    const classified = classifyError(name, status, text);
    const detail = `${name}: ${text.replace(/\s+/g, ' ').slice(0, 600)}`;
    if (classified.is === 'overflow') return { is: 'full', said: '' };
    if (classified.is === 'owner') return needsOwner(`${detail}\n${howToLogIn}`);
    if (!('waitMs' in classified)) return null;
    const reset = classified.is === 'limit' ? resetIn(data, pools) : null;
    return { is: 'setback', setback: { is: classified.is, detail, waitMs: reset ?? classified.waitMs } };
  }

  return {
    serverFault,
    quota(now: QuotaPool[]) {
      pools = now;
    },
    stderr(text: string) {
      logged = quirks.loggedError?.exec(stderr.slice(stderr.lastIndexOf('\n') + 1) + text)?.[1] ?? logged;
      stderr = `${stderr}${text}`.slice(-STDERR_CHARS);
    },
    /** The server error that the program last logged, unless it has sent an update since. */
    loggedFault: () => logged && serverFault(logged),
    silence(ms: number): Ending<never> {
      const detail = `${name} was silent for ${formatDuration(ms)}. ${logged ?? 'Its model may be down, or at a limit.'}`;
      return { is: 'setback', setback: { is: 'outage', detail, waitMs: null } };
    },
    recovered() {
      logged = null;
    },
    endingOf(error: unknown, isOpen: boolean, hasActed: boolean): Ending<never> {
      if (!(error instanceof ProgramExited || error instanceof RequestError || error instanceof UserError))
        throw error;
      const { code = 0, data } = error instanceof RequestError ? error : {};
      const theirs = error instanceof RequestError && serverFault(error.message, code, data);
      if (theirs) return theirs;
      const how = `${error.message} ${JSON.stringify(data)?.slice(0, 600) ?? ''}`.trim();
      const what = redact(`${name} ${error instanceof ProgramExited ? how : `failed (${how})`}`);
      if (isOpen) return { is: 'failed', why: `${what}, with no report.`, said: stderr, atOnce: !hasActed };
      return needsOwner(`${what} before its session began.\n${stderr}`.trim());
    },
  };
}
