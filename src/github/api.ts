// GitHub's API through `gh api`, which holds the token. Requests go one at a time, as GitHub asks.
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import { UserError } from '../errors.ts';
import { parseJson } from '../format.ts';
import { fingerprint } from '../home/hash.ts';
import { type Caller, runGh } from './gh.ts';

/** `repository` is "owner/name". */
export type GitHub = Caller & { host: string; repository: string };

/** The parts of an issue's or a pull request's URL. Null for any other text. */
export function parseAddress(url: string) {
  const [, host, repository, number] =
    /^https?:\/\/([\w.-]+)\/([\w.-]+\/[\w.-]+)\/(?:pull|issues)\/(\d+)$/.exec(url) ?? [];
  return host && repository ? { host, repository, number: Number(number) } : null;
}

/** GitHub answered, and said no. */
export class Refused extends UserError {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** For a `catch`: gives null if the refusal has one of these statuses. */
export const nullIfRefused =
  (...statuses: number[]) =>
  (error: unknown): null => {
    if (error instanceof Refused && statuses.includes(error.status)) return null;
    throw error;
  };

export class RateLimited extends UserError {
  readonly until: number;

  constructor(until: number) {
    super(`GitHub's rate limit allows no more requests until ${new Date(until).toISOString()}.`);
    this.until = until;
  }
}

/** The share of each hour's requests that is left for the owner's other tools. */
const RESERVE = 0.02;
/** The least wait after a limit, in case this machine's clock is ahead of GitHub's. */
const LEAST_WAIT_MS = 1000;
const PER_PAGE = 100;
const MAX_PAGES = 100;

/** By login and host, so that every loop heeds a limit that one of them has met. */
const limitedUntil = new Map<string, number>();
/** A repeated request sends the ETag of the last reply. If nothing has changed, it counts against no limit. */
const replies = new LRUCache<string, { etag: string; body: string }>({
  maxSize: 32 * 2 ** 20,
  sizeCalculation: ({ body }) => body.length + 1,
});

/** A GET, or with `json` a POST. Gives the reply's body. */
async function request(github: GitHub, path: string, json?: object, method = json ? 'POST' : 'GET') {
  const account = fingerprint([github.host, github.login]);
  const until = limitedUntil.get(account) ?? 0;
  if (until > Date.now()) throw new RateLimited(until);

  const known = json ? undefined : replies.get(`${account} ${path}`);
  const flags = [
    ...['--include', `--hostname=${github.host}`, `--method=${method}`],
    ...(known ? [`--header=If-None-Match: ${known.etag}`] : []),
    ...(json ? ['--input=-', '--header=Content-Type: application/json'] : []),
  ];
  const { stdout, stderr, failed } = await runGh(
    github,
    ['api', ...flags, path],
    json && JSON.stringify(json),
  );
  const [, code, head = '', body = ''] = /^HTTP\S+ (\d+)(.*?)\r?\n\r\n(.*)$/s.exec(stdout) ?? [];
  if (!code) throw new UserError(`"gh api" failed:\n${stderr.trim()}`);
  const status = Number(code);
  const header = (name: string) => new RegExp(`^${name}: (.*)$`, 'im').exec(head)?.[1];

  const waitMs = waitAskedBy(header);
  if (waitMs !== null) limitedUntil.set(account, Date.now() + waitMs);
  if (status === 304 && known) return known.body;
  if (failed) {
    const why = `GitHub answered ${method} ${path} with ${status}: ${stderr.trim()}`;
    if (!/rate limit/i.test(stderr) && status !== 429) throw new Refused(status, why);
    throw waitMs === null ? new UserError(why) : new RateLimited(Date.now() + waitMs);
  }
  const etag = header('etag');
  if (etag && !json && !path.endsWith('/logs')) replies.set(`${account} ${path}`, { etag, body });
  return body;
}

function waitAskedBy(header: (name: string) => string | undefined): number | null {
  const number = (name: string) => Number(header(name));
  const now = Date.parse(header('date') ?? '') || Date.now();
  const isLow = number('x-ratelimit-remaining') <= RESERVE * number('x-ratelimit-limit');
  const ms = 1000 * number('retry-after') || (isLow ? 1000 * number('x-ratelimit-reset') - now : Number.NaN);
  return Number.isNaN(ms) ? null : Math.max(ms, LEAST_WAIT_MS);
}

function parsed<T>(schema: z.ZodType<T>, path: string, body: string): T {
  const { data, error } = schema.safeParse(parseJson(body));
  if (error)
    throw new UserError(`GitHub's reply to ${path} is not as documented:\n${z.prettifyError(error)}`);
  return data;
}

/** Here and below, `path` is relative to the repository's. */
export const getBody = (github: GitHub, path: string): Promise<string> =>
  request(github, `repos/${github.repository}/${path}`);

export const get = async <T>(github: GitHub, path: string, schema: z.ZodType<T>): Promise<T> =>
  parsed(schema, path, await getBody(github, path));

/** Reads on while pages are full. A full page keeps its ETag when another is added, so its Link header may be stale. */
export async function getAll<T>(github: GitHub, path: string, Page: z.ZodType<T[]>): Promise<T[]> {
  const all: T[] = [];
  for (let page = 1; all.length === (page - 1) * PER_PAGE; page++) {
    if (page > MAX_PAGES)
      throw new UserError(`${path} has over ${all.length} entries, which is too many to read.`);
    all.push(...(await get(github, `${path}?per_page=${PER_PAGE}&page=${page}`, Page)));
  }
  return all;
}

export async function write(github: GitHub, method: 'POST' | 'PATCH', path: string, json: object) {
  await request(github, `repos/${github.repository}/${path}`, json, method);
}

/** The query gets the repository as `$owner` and `$name`. */
export async function graphql<T>(github: GitHub, query: string, given: object, schema: z.ZodType<T>) {
  const [owner, name] = github.repository.split('/');
  const body = await request(github, 'graphql', { query, variables: { owner, name, ...given } });
  return parsed(z.object({ data: schema }), 'graphql', body).data;
}
