// One request that Slack, Discord and ntfy all accept: each reads its own fields and ignores the others.

import { createRequire } from 'node:module';
import { unescape as decoded } from 'node:querystring';
import { setTimeout as sleep } from 'node:timers/promises';
import { proxyFor } from '../http-proxy.ts';
import type { Notification } from './message.ts';

const TRIES = 3;
const TIMEOUT_MS = 10_000;
const MAX_WAIT_S = 60;
const MAX_REPLY_BYTES = 64 * 1024;
const MAX_DISCORD_CHARS = 2000;
const NO_DISCORD_EMBEDS = 4;
const DISCORD_PATH = /^\/api(\/v\d+)?\/webhooks\/\d+\//;

/** Only these errors are retried. After any other the request may have arrived, and a retry would notify twice. */
const NEVER_SENT = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(NET|HOST)UNREACH|UND_ERR_CONNECT_TIMEOUT)$/;

/** ntfy takes its title and message from the body's fields when it is told which. */
const FOR_NTFY = { 'x-template': 'yes', 'x-title': '{{.title}}', 'x-message': '{{.message}}' };

function payloadOf({ loop, event, isReminder, title, body }: Notification): string {
  const whole = `${title}\n${body}`;
  const text = whole.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
  const forSlack = { text, mrkdwn: false, unfurl_links: false, unfurl_media: false };
  const escaped = whole.replace(/[\\`*_~|[\]<>#]/g, '\\$&');
  const content = escaped.slice(0, MAX_DISCORD_CHARS).replace(/[\ud800-\udbff]$/, '');
  const forDiscord = { content, allowed_mentions: { parse: [] }, flags: NO_DISCORD_EMBEDS };
  const own = { loop, event, reminder: isReminder, title, message: body };
  return JSON.stringify({ ...own, ...forSlack, ...forDiscord });
}

function requestTo(address: string) {
  const url = new URL(address);
  const isDiscord = DISCORD_PATH.test(url.pathname);
  // Without this, Discord answers before it has saved the message, and reports no failures.
  if (isDiscord) url.searchParams.set('wait', 'true');
  const { name, version } = createRequire(import.meta.url)('../../package.json');
  const login = Buffer.from(decoded(`${url.username}:${url.password}`)).toString('base64');
  const headers = {
    'content-type': 'application/json',
    // Discord may block a request that does not name its sender in this form.
    'user-agent': isDiscord ? `DiscordBot (${name}, ${version})` : `${name}/${version}`,
    ...FOR_NTFY,
    ...((url.username || url.password) && { authorization: `Basic ${login}` }),
  };
  return { url, headers };
}

/** Extracts Slack's error code or Discord's message. The rest of a reply is not shown, since it may quote the URL. */
function reasonIn(reply: string, address: string): string {
  const [, slack, discord] = /^([a-z_]{1,60})$|"message": ?"([A-Za-z_ .]{1,120})"/.exec(reply) ?? [];
  const reason = slack ?? discord;
  const parts = address.split(/[^\w-]+/);
  return reason && !reason.split(/[ .]/).some((word) => word && parts.includes(word)) ? ` (${reason})` : '';
}

/** Returns why it failed, without any part of the URL, or null on success. */
export async function postWebhook(
  address: string,
  notification: Notification,
  environment: Record<string, string>,
  signal: AbortSignal,
): Promise<string | null> {
  // Loaded late: most workers never post, and it would add to the memory of every one.
  const { EnvHttpProxyAgent, request } = await import('undici');
  const { url, headers } = requestTo(address);
  const route = proxyFor(address, environment);
  const dispatcher = new EnvHttpProxyAgent({ ...route, maxResponseSize: MAX_REPLY_BYTES });
  const sent = { method: 'POST', headers, body: payloadOf(notification), dispatcher } as const;

  /** Returns null on success. `waitS` is null if a retry would not help. */
  async function post(usualWaitS: number): Promise<{ why: string; waitS: number | null } | null> {
    // Node 20 lets a timeout be collected, and never fire, if only AbortSignal.any refers to it.
    const timeout = AbortSignal.timeout(TIMEOUT_MS);
    try {
      const reply = await request(url, { ...sent, signal: AbortSignal.any([signal, timeout]) });
      const { statusCode: code } = reply;
      if (code < 300) return null;
      const why = `it answered ${code}${reasonIn(await reply.body.text().catch(() => ''), address)}`;
      const asked = Number(reply.headers['retry-after']);
      return { why, waitS: code === 429 || code >= 500 ? (asked >= 0 ? asked : usualWaitS) : null };
    } catch (error) {
      const why = timeout.aborted ? 'it did not answer in time' : String(Object(error).code ?? 'no answer');
      return { why, waitS: NEVER_SENT.test(why) ? usualWaitS : null };
    }
  }

  await using _closing = { [Symbol.asyncDispose]: () => dispatcher.destroy() };
  for (let tries = 1; ; tries++) {
    const failure = await post(tries ** 2);
    signal.throwIfAborted();
    if (!failure) return null;
    // Give up instead of retrying earlier than the server asked, which could get the owner's address blocked.
    if (failure.waitS === null || failure.waitS > MAX_WAIT_S || tries === TRIES) return failure.why;
    await sleep(1000 * failure.waitS, null, { signal });
  }
}
