// The one way out of a sandbox: an HTTP proxy with an allow-list, and the local ports that the owner granted.
import type { LookupAddress } from 'node:dns';
import http, { type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import https from 'node:https';
import { connect, type LookupFunction, type Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { splice } from '../executor/channel.mjs';
import { bareHost, LOOPBACK, type Network, portOf, routeTo } from './destinations.ts';

/** Connects to the addresses that were checked, so that a second look-up cannot change the answer. */
function dial(addresses: LookupAddress[], port: number): Socket {
  const checked: LookupFunction = (_name, _options, found) => process.nextTick(found, null, addresses);
  const options = { autoSelectFamily: true, autoSelectFamilyAttemptTimeout: 2000, allowHalfOpen: true };
  return connect({ host: 'checked', port, lookup: checked, noDelay: true, ...options });
}

export const dialLoopback = (port: number): Socket => dial(LOOPBACK, port);

type UpstreamRequest = { method: string | undefined; path: string; headers: http.OutgoingHttpHeaders };

function askUpstream(proxy: URL, { method, path, headers }: UpstreamRequest) {
  const login = Buffer.from(decodeURIComponent(`${proxy.username}:${proxy.password}`)).toString('base64');
  return (proxy.protocol === 'https:' ? https : http).request({
    host: bareHost(proxy.hostname),
    port: portOf(proxy),
    agent: false,
    method,
    path,
    headers: { ...headers, ...(proxy.username && { 'proxy-authorization': `Basic ${login}` }) },
  });
}

const hangUp = (client: Duplex, status: string, why: unknown) =>
  client.resume().end(`HTTP/1.1 ${status}\r\nConnection: close\r\n\r\n${why}\n`);

/** The server is not listening: connections are handed to it. */
export function createProxy(network: Network, onRefusal: (why: string) => void): Server {
  async function tunnel(request: IncomingMessage, client: Duplex, head: Buffer) {
    const url = new URL(`https://${request.url}`);
    const route = await routeTo(url, network);
    if (route.is === 'refused') {
      onRefusal(route.why);
      return void hangUp(client, '403 Refused by the sandbox', route.why);
    }
    const server = await new Promise<Duplex>((resolve, reject) => {
      if (route.is === 'direct') {
        const socket = dial(route.addresses, portOf(url));
        return void socket.on('connect', () => resolve(socket)).on('error', reject);
      }
      const target = `${url.hostname}:${portOf(url)}`;
      const asking = askUpstream(route.proxy, { method: 'CONNECT', path: target, headers: { host: target } });
      asking.on('error', reject);
      asking.end().on('connect', ({ statusCode }, socket, early) => {
        socket.unshift(early);
        if (statusCode === 200) return resolve(socket);
        socket.destroy();
        reject(new Error(`the upstream proxy answered ${statusCode}`));
      });
    });
    if (client.destroyed) return void server.destroy();
    client.write('HTTP/1.1 200 Connected\r\n\r\n');
    server.write(head);
    splice(client, server);
  }

  async function forward(request: IncomingMessage, response: ServerResponse) {
    const url = new URL(request.url ?? '');
    if (url.protocol !== 'http:') throw new Error(`${url.protocol} needs CONNECT`);
    const route = await routeTo(url, network);
    if (route.is === 'refused') {
      onRefusal(route.why);
      return void response.writeHead(403, 'Refused by the sandbox').end(`${route.why}\n`);
    }
    const { method } = request;
    const headers = { ...request.headers, host: url.host, connection: 'close' };
    const path = url.pathname + url.search;
    const onward =
      route.is === 'upstream'
        ? askUpstream(route.proxy, { method, path: url.origin + path, headers })
        : http.request({ method, path, headers, createConnection: () => dial(route.addresses, portOf(url)) });
    response.on('close', () => onward.destroy());
    const answer = await new Promise<IncomingMessage>((resolve, reject) => {
      request.pipe(onward.on('response', resolve).on('error', reject));
    });
    response.writeHead(answer.statusCode ?? 502, answer.headers);
    answer.on('error', () => response.destroy()).pipe(response);
  }

  return http
    .createServer({ requestTimeout: 0 }, (request, response) => {
      forward(request, response).catch((error) => response.writeHead(502).end(`${error}\n`));
    })
    .on('connect', (request, client, head) => {
      client.on('error', () => {});
      tunnel(request, client, head).catch((error) => hangUp(client, '502 Bad Gateway', error));
    });
}
