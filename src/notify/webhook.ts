// One request that Slack, Discord and ntfy all accept: each reads its own fields and passes over the others.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Notification } from './message.ts';

const TRIES = 3;
const TIMEOUT_MS = 10_000;
const LONGEST_WAIT_S = 30;
const LONGEST_FOR_DISCORD = 2000;
const NO_DISCORD_EMBEDS = 4;

/** With any other error the request may have arrived, and a second one would tell the owner twice. */
const NEVER_SENT = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(NET|HOST)UNREACH|UND_ERR_CONNECT_TIMEOUT)$/;

/** ntfy takes its title and message from the body's fields when it is told which. */
const FOR_NTFY = { 'x-template': 'yes', 'x-title': '{{.title}}', 'x-message': '{{.message}}' };

function payloadOf({ loop, event, isReminder, title, body }: Notification): string {
  const whole = `${title}\n${body}`;
  const forSlack = {
    text: whole.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;'),
    mrkdwn: false,
    unfurl_links: false,
    unfurl_media: false,
  };
  const forDiscord = {
    content: whole
      .replace(/[\\`*_~|[\]<>#]/g, '\\$&')
      .slice(0, LONGEST_FOR_DISCORD)
      .replace(/[\ud800-\udbff]$/, ''),
    allowed_mentions: { parse: [] },
    flags: NO_DISCORD_EMBEDS,
  };
  return JSON.stringify({
    loop,
    event,
    reminder: isReminder,
    title,
    message: body,
    ...forSlack,
    ...forDiscord,
  });
}

/** Gives why it failed, in words that hold no part of the URL, or null. */
export async function postWebhook(
  address: string,
  notification: Notification,
  environment: Record<string, string>,
  signal: AbortSignal,
): Promise<string | null> {
  // Loaded late: most workers never post, and it would add to the memory of every one.
  const { EnvHttpProxyAgent, request } = await import('undici');
  const url = new URL(address);
  const login = Buffer.from(decodeURIComponent(`${url.username}:${url.password}`)).toString('base64');
  const headers = {
    'content-type': 'application/json',
    ...FOR_NTFY,
    ...((url.username || url.password) && { authorization: `Basic ${login}` }),
  };
  const variable = (name: string) => environment[name] ?? environment[name.toUpperCase()] ?? '';
  const dispatcher = new EnvHttpProxyAgent({
    httpProxy: variable('http_proxy'),
    httpsProxy: variable('https_proxy'),
    noProxy: `${variable('no_proxy')},localhost,127.0.0.1,[::1]`,
  });
  const post = async () => {
    const limit = AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]);
    const reply = await request(url, {
      method: 'POST',
      headers,
      body: payloadOf(notification),
      dispatcher,
      signal: limit,
    });
    const { statusCode: code } = reply;
    if (code < 300) return null;
    return {
      why: `it answered ${code}`,
      passing: code === 429 || code >= 500,
      waitS: Number(reply.headers['retry-after']),
    };
  };
  try {
    for (let tries = 1; ; tries++) {
      const failure = await post().catch((error) => {
        const why = typeof error.code === 'string' ? error.code : 'it did not answer in time';
        return { why, passing: NEVER_SENT.test(why), waitS: Number.NaN };
      });
      signal.throwIfAborted();
      if (!failure?.passing || tries === TRIES) return failure?.why ?? null;
      await sleep(1000 * Math.min(failure.waitS >= 0 ? failure.waitS : tries ** 2, LONGEST_WAIT_S), null, {
        signal,
      });
    }
  } finally {
    await dispatcher.destroy();
  }
}
