import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

/** Answers with each of `codes` in turn, and then with 200. */
export async function serveWebhook(...codes) {
  const posts = [];
  const server = createServer(async (request, response) => {
    const body = await json(request).catch(() => null);
    // The sender was killed in the middle of the request.
    if (body === null) return;
    const code = codes.shift() ?? 200;
    if (code === 200) posts.push(body);
    response.writeHead(code, { 'retry-after': '0' }).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return { posts, url: `http://127.0.0.1:${server.address().port}/hook/s3cret-path` };
}
