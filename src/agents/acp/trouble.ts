// What an agent program's errors mean for the pass.
import { type QuotaPool, RequestError } from '@agentclientprotocol/sdk/unstable';
import { z } from 'zod';
import { Mistake } from '../../loop/mistake.ts';
import type { Ending } from '../agent.ts';
import { troubleOf } from '../builtin/model/trouble.ts';
import type { Launch } from './launch.ts';
import { Exit } from './session.ts';

/** The protocol's "authentication required" and "quota exceeded", as HTTP statuses. */
const CODES: Record<number, number> = { [-32000]: 401, [-32003]: 429 };
const LONGEST_WAIT_MS = 8 * 86_400_000;
const STDERR_CHARS = 2000;

const STATUS = /(?:status(?:_?code)?|code|error|http)\W{0,6}([45]\d\d)\b/i;
/** Programs pass on a server's words more often than its status. */
const WORDINGS: [RegExp, number][] = [
  [/context.(length|window)|prompt is too long/i, 413],
  [/unauthori[sz]ed|authenticat|api.?key|not logged in|billing_error|credit balance|model_not_found/i, 401],
  [/\blimit|rate_limit|quota|too many requests|resource.exhausted/i, 429],
  [/overloaded|high demand|server.?error|unavailable|connect|fetch failed|timed out|ECONN/i, 503],
  [/"APIError"/, 403],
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

export type Troubles = ReturnType<typeof followTroubles>;

export function followTroubles(launch: Launch, redact: (text: string) => string) {
  const { name, howToLogIn } = launch;
  let stderr = '';
  let pools: QuotaPool[] = [];
  let logged: string | null = null;

  /** Null if nothing shows that the fault lies with the model's server or the account. */
  function serversFault(words: string, code = 0, data?: unknown): Ending<never> | null {
    const text = redact(`${words} ${JSON.stringify(data) ?? ''}`)
      .trim()
      .slice(0, 20_000);
    const status =
      (code >= 400 && code < 600 ? code : CODES[code]) ??
      (Number(STATUS.exec(text)?.[1]) || WORDINGS.find(([wording]) => wording.test(text))?.[1]);
    if (!status) return null;
    const trouble = troubleOf(name, status, text);
    const detail = `${name}: ${text.replace(/\s+/g, ' ').slice(0, 600)}`;
    switch (trouble.is) {
      case 'overflow':
        return { is: 'full', said: '' };
      case 'limit':
        return {
          is: 'setback',
          setback: { is: 'limit', detail, waitMs: resetIn(data, pools) ?? trouble.waitMs },
        };
      case 'outage':
        return { is: 'setback', setback: { ...trouble, detail } };
      case 'owner':
        return { is: 'setback', setback: { is: 'owner', detail: `${detail}\n${howToLogIn}` } };
      default:
        return null;
    }
  }

  return {
    serversFault,
    quota(now: QuotaPool[]) {
      pools = now;
    },
    stderr(text: string) {
      logged = launch.loggedError?.exec(stderr.slice(stderr.lastIndexOf('\n') + 1) + text)?.[1] ?? logged;
      stderr = `${stderr}${text}`.slice(-STDERR_CHARS);
    },
    /** What the server last answered, if the program has only logged that and has been silent since. */
    loggedError: () => logged,
    recovered() {
      logged = null;
    },
    endingOf(error: unknown, { isOpen, hasActed }: { isOpen: boolean; hasActed: boolean }): Ending<never> {
      if (!(error instanceof Exit || error instanceof RequestError || error instanceof Mistake)) throw error;
      const { code = 0, data } = error instanceof RequestError ? error : {};
      const theirs = error instanceof RequestError && serversFault(error.message, code, data);
      if (theirs) return theirs;
      const how = `${error.message} ${JSON.stringify(data)?.slice(0, 600) ?? ''}`.trim();
      const what = redact(`${name} ${error instanceof Exit ? how : `failed (${how})`}`);
      if (isOpen) return { is: 'failed', why: `${what}, with no report.`, said: stderr, atOnce: !hasActed };
      const detail = `${what} before its session began.\n${stderr}`.trim();
      return { is: 'setback', setback: { is: 'owner', detail } };
    },
  };
}
