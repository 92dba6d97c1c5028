// The page's server: its files for anyone on this machine, and its calls for whoever has the token.

import { once } from 'node:events';
import { mkdir, readdir, readFile } from 'node:fs/promises';
import { createServer, type Server } from 'node:http';
import { join } from 'node:path';
import { getRequestListener } from '@hono/node-server';
import { Hono, type MiddlewareHandler } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { HTTPException } from 'hono/http-exception';
import { secureHeaders } from 'hono/secure-headers';
import { getMimeType } from 'hono/utils/mime';
import { UserError } from '../errors.ts';
import { readDerived, writeJson } from '../home/files.ts';
import { homeFolder } from '../home/paths.ts';
import { readable } from '../views/text.ts';
import { createAuth } from './auth.ts';
import { calls } from './calls.ts';

const LOOPBACK = '127.0.0.1';
/** Any port is allowed, so that port forwarding works. No other site can have these host names. */
const OWN_HOST = /^(127\.0\.0\.1|localhost)(:\d+)?$/;
const MAX_REQUEST_BYTES = 256 * 1024;
const RELOAD = 'This tab may be from another version of Handoff: reload it. What you typed is kept.';
const PORTS_REMEMBERED = 5;
const PAGE = new URL('../../dist/web/page/', import.meta.url);

const [SELF, NONE] = [["'self'"], ["'none'"]];
const strictHeaders = secureHeaders({
  contentSecurityPolicy: {
    defaultSrc: NONE,
    scriptSrc: SELF,
    styleSrc: SELF,
    imgSrc: SELF,
    connectSrc: SELF,
    baseUri: NONE,
    formAction: NONE,
    frameAncestors: NONE,
    // With no Trusted Types policy allowed, the browser refuses to parse any string as HTML.
    requireTrustedTypesFor: ["'script'"],
    trustedTypes: NONE,
  },
  referrerPolicy: 'no-referrer',
  strictTransportSecurity: false,
  xFrameOptions: 'DENY',
});

function refuse(status: 400 | 401 | 403 | 404 | 413, message: string): never {
  throw new HTTPException(status, { message });
}

const sameOriginOnly: MiddlewareHandler = (c, next) => {
  c.header('Cache-Control', 'no-store');
  const { host = '', origin } = c.req.header();
  if (!OWN_HOST.test(host)) refuse(403, `This page is served as ${LOOPBACK} or localhost only.`);
  const isOwn = origin === undefined ? c.req.method !== 'POST' : origin === `http://${host}`;
  if (!isOwn) refuse(403, 'Only the page itself may call this server.');
  return next();
};

const tooLarge = () => refuse(413, `The request is over ${MAX_REQUEST_BYTES / 1024} KB. Shorten the text.`);
const notJson = () => refuse(400, 'The request is not JSON.');

const asReadable = (_key: string, value: unknown) => (typeof value === 'string' ? readable(value) : value);

async function routes({ invite, redeem, isAuthorized }: ReturnType<typeof createAuth>): Promise<Hono> {
  const sizeLimit = bodyLimit({ maxSize: MAX_REQUEST_BYTES, onError: tooLarge });
  const app = new Hono().use(strictHeaders, sameOriginOnly, sizeLimit);
  for (const name of await readdir(PAGE)) {
    const text = await readFile(new URL(name, PAGE), 'utf8');
    const headers = { 'Content-Type': getMimeType(name) ?? 'text/plain' };
    app.get(name === 'index.html' ? '/' : `/${name}`, (c) => c.body(text, 200, headers));
  }

  app.post('/session', async (c) => {
    const token = redeem(await c.req.text());
    if (token) return c.text(token);
    if (!isAuthorized(c.req.header('authorization'))) invite();
    return refuse(401, 'That link has been used, or has expired.');
  });

  const named = new Map(Object.entries(calls));
  app.post('/api/:name', async (c) => {
    if (!isAuthorized(c.req.header('authorization'))) refuse(401, 'Open the link that "handoff ui" prints.');
    const call = named.get(c.req.param('name'));
    if (!call) refuse(404, `There is no such call. ${RELOAD}`);
    const given = await c.req.json().catch(notJson);
    const [issue] = call.input.safeParse(given).error?.issues ?? [];
    if (issue) refuse(400, `The request's ${issue.path.join('.') || 'form'} is not as expected. ${RELOAD}`);
    const result = await call.run(given, c.req.raw.signal);
    return c.body(JSON.stringify(result ?? null, asReadable), 200, { 'Content-Type': 'application/json' });
  });

  // The page says what is wrong with a link, and leads on from there.
  app.get('*', (c) => c.redirect(`/#${new URL(c.req.url).pathname}`));

  return app.onError((error, c) => {
    if (error instanceof HTTPException) return c.text(error.message, error.status);
    if (error instanceof UserError) return c.text(readable(error.withoutFlags), 409);
    return c.text(`That was unexpected: ${readable(error.message)}`, 500);
  });
}

const listen = (server: Server, port: number) => once(server.listen(port, LOOPBACK), 'listening');

/** A browser keeps drafts by origin, so they and open tabs outlast a restart only on the same port. */
async function listenAsBefore(server: Server): Promise<void> {
  const file = join(homeFolder(), 'ui-ports.json');
  const stored = await readDerived<unknown>(file);
  const ports: number[] = Array.isArray(stored) ? stored.filter(Number.isInteger) : [];
  for (const port of ports) {
    try {
      return void (await listen(server, port));
    } catch {
      // Something else has that port now.
    }
  }
  await listen(server, 0);
  const taken = [...ports.slice(1 - PORTS_REMEMBERED), Object(server.address()).port];
  // The page works without the file.
  await mkdir(homeFolder(), { recursive: true, mode: 0o700 })
    .then(() => writeJson(file, taken))
    .catch(() => {});
}

/** Port 0 is any free one. `onLink` gets the first link, and a new one when a browser has no valid ticket. */
export async function servePage(port: number | null, onLink: (link: string) => void): Promise<Disposable> {
  const server = createServer();
  const origin = () => `http://${LOOPBACK}:${Object(server.address()).port}`;
  const auth = createAuth((ticket) => onLink(`${origin()}/#${ticket}`));
  server.on('request', getRequestListener((await routes(auth)).fetch, { overrideGlobalObjects: false }));
  await (port === null ? listenAsBefore(server) : listen(server, port)).catch(
    (error: NodeJS.ErrnoException) => {
      const why = error.code === 'EADDRINUSE' ? 'is in use' : `cannot be used (${error.code})`;
      throw new UserError(`Port ${port ?? 0} ${why}. Give another --port, or leave it out.`);
    },
  );
  auth.invite();
  return { [Symbol.dispose]: () => server.close().closeAllConnections() };
}
