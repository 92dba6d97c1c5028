import { once } from 'node:events';
import { createServer } from 'node:http';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { expect, onTestFinished, test } from 'vitest';
import { postWebhook } from '../../src/notify/webhook.ts';

const NEWS = { loop: 'story', event: 'delivered', isReminder: false, title: 'Delivered', body: 'All of it.' };

/** Posts to a server on loopback that answers with `reply`. */
async function post(path, reply, login = '') {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push(request);
    reply(response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://${login}127.0.0.1:${server.address().port}${path}`;
  return { why: await postWebhook(url, NEWS, {}, new AbortController().signal), requests };
}

const answers =
  (code, body = '', headers = {}) =>
  (response) =>
    response.writeHead(code, headers).end(body);

test('Discord gets its own user agent and wait=true; other URLs are unchanged', async () => {
  const discord = await post('/api/webhooks/12/token?thread_id=3', answers(200, 'x'.repeat(100_000)));
  expect(discord.why).toBeNull();
  expect(discord.requests[0].url).toBe('/api/webhooks/12/token?thread_id=3&wait=true');
  expect(discord.requests[0].headers['user-agent']).toMatch(/^DiscordBot \(\S+, [\d.]+\)$/);

  const [other] = (await post('/services/T/B/token', answers(200, 'ok'), 'me:100%@')).requests;
  expect(other.url).toBe('/services/T/B/token');
  expect(other.headers['user-agent']).toMatch(/^handoff-loop\//);
  expect(other.headers.authorization).toBe(`Basic ${btoa('me:100%')}`);
});

test.for([
  [410, 'channel_is_archived', 'it answered 410 (channel_is_archived)'],
  [404, '{"message": "Unknown Webhook", "code": 10015}', 'it answered 404 (Unknown Webhook)'],
  [404, 'my_secret', 'it answered 404'],
  [404, '{"message": "There is no my_secret."}', 'it answered 404'],
  [404, 'Cannot POST /my_secret', 'it answered 404'],
])('a refusal gives its reason, and nothing of the address: %i %s', async ([code, body, why]) => {
  expect(await post('/my_secret', answers(code, body))).toMatchObject({ why, requests: { length: 1 } });
});

test('a webhook is never retried sooner than Retry-After says', async () => {
  const { why, requests } = await post('/hook', answers(429, '', { 'retry-after': '3600' }));
  expect([why, requests.length]).toEqual(['it answered 429', 1]);
});

test('a server that never answers is given up on, even after garbage collection', async () => {
  const timeout = AbortSignal.timeout;
  // A mock would keep what it returns from being collected.
  AbortSignal.timeout = () => timeout(1000);
  onTestFinished(() => void Object.assign(AbortSignal, { timeout }));
  setFlagsFromString('--expose-gc');
  expect((await post('/hook', () => runInNewContext('gc')())).why).toBe('it did not answer in time');
});
