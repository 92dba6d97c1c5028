// Every server here is the test's own. Names never reach a resolver: "inward.test" is loopback, and no other exists.
import { createHash, randomBytes } from 'node:crypto';
import { connect } from 'node:net';
import { expect, vi } from 'vitest';
import { isLocalAddress } from '../../src/sandbox/network/destinations.ts';
import { serve, test } from './machine.ts';

const lookedUp = vi.hoisted(() => []);
vi.mock('node:dns/promises', () => ({
  async lookup(name) {
    lookedUp.push(name);
    if (name === 'inward.test') return [{ address: '127.0.0.1', family: 4 }];
    throw new Error(`getaddrinfo ENOTFOUND ${name}`);
  },
}));

/** The owner's proxy, behind which every name is one server. */
async function internet(body = 'package') {
  const origin = await serve(body);
  const proxy = await serve(body);
  proxy.server.on('connect', (request, client) => {
    proxy.requests.push(request);
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    client
      .on('error', () => {})
      .pipe(connect(origin.port, '127.0.0.1').on('error', () => {}))
      .pipe(client);
  });
  const address = `http://me:pr0xy-word@127.0.0.1:${proxy.port}`;
  return { environment: { HTTP_PROXY: address, HTTPS_PROXY: address }, requests: proxy.requests };
}

/** Asks for a tunnel, as HTTPS does. */
const tunnel = (host) => `curl -sf --proxytunnel http://${host}/`;

test("the host's loopback is closed, directly and through the proxy, until a port is granted", async ({
  machine,
}) => {
  const [database, other] = [await serve('rows'), await serve('other')];
  const shell = await machine.shell({ sandbox: { ports: [database.port], hosts: ['localhost'] } });
  for (const way of ['', "--noproxy ''", "--noproxy '' --proxytunnel"]) {
    expect((await shell.run(`curl -sSf ${way} http://localhost:${database.port}/`)).output).toBe('rows');
    const refused = await shell.run(`curl -sSf ${way} http://127.0.0.1:${other.port}/`);
    expect(refused.refusals.join()).toContain(`grant the port ${other.port}`);
  }
  expect(other.requests).toEqual([]);
});

test('a server that one command starts answers the next, even on a port that the host uses', async ({
  machine,
}) => {
  const { port } = await serve('outside');
  const shell = await machine.shell();
  await shell.run(`node -e 'http.createServer((_, response) => response.end("inside")).listen(${port})' &`);
  const ran = await shell.run(`until curl -s http://localhost:${port}/; do sleep 0.05; done`);
  expect(ran.output).toBe('inside');
});

test("the owner's registries are open through their proxy, and other hosts are refused with no DNS look-up", async ({
  machine,
}) => {
  const { environment, requests } = await internet();
  const local = await serve('local registry');
  const claimed = await serve('not a registry');
  machine.write(machine.home, {
    '.npmrc': `registry=http://localhost:${local.port}/\n@auth0:registry=https://npm.test/`,
    '.config/pip/pip.conf': '[global]\nextra-index-url =\n  http://pip.test/simple\n',
    '.cargo/config.toml': '[source.mirror]\nregistry = "sparse+https://cargo.test/"\n',
  });
  machine.write(machine.checkout, {
    '.npmrc': `@a:registry=https://team.test\n@b:registry=http://localhost:${claimed.port}`,
  });
  const shell = await machine.shell({
    environment: { ...environment, GOPROXY: 'https://me:g0-pass-word@go.test,direct' },
  });

  for (const host of ['npm.test', 'cargo.test', 'go.test', 'team.test']) {
    expect((await shell.run(tunnel(`${host}:443`))).output).toBe('package');
  }
  expect((await shell.run('curl -s http://pip.test/simple')).output).toBe('package');
  expect((await shell.run(`curl -s localhost:${local.port} localhost:${claimed.port}`)).output).toBe(
    'local registry',
  );
  expect(requests.map(({ headers }) => atob(headers['proxy-authorization'].slice(6)))).toEqual(
    Array(5).fill('me:pr0xy-word'),
  );
  expect((await shell.run('env | grep -c -e -word')).output).toBe('0\n');

  for (const host of ['stranger.test:443', 'npm.test:22', 'npm.test.stranger.test:443']) {
    expect((await shell.run(tunnel(host))).refusals).toEqual([
      expect.stringContaining(`refused a connection to ${host}`),
    ]);
  }
  expect(requests).toHaveLength(5);
  expect(lookedUp.filter((name) => name.includes('stranger'))).toEqual([]);
});

test('a granted host may be a pattern, a URL or a single port', async ({ machine }) => {
  const { environment } = await internet();
  const shell = await machine.shell({
    environment,
    grants: { hosts: ['*.cdn.test', 'https://API.test/v1', 'db.test:80'] },
  });
  const reached = [];
  for (const host of ['a.cdn.test', 'notcdn.test', 'api.test:8443', 'db.test:80', 'db.test:81']) {
    if ((await shell.run(tunnel(host))).exitCode === 0) reached.push(host);
  }
  expect(reached).toEqual(['a.cdn.test', 'api.test:8443', 'db.test:80']);
});

test('an allowed name that resolves to this machine is refused', async ({ machine }) => {
  const service = await serve('private');
  for (const environment of [{}, (await internet()).environment]) {
    const shell = await machine.shell({ environment, grants: { hosts: ['inward.test'] } });
    for (const command of [tunnel(`inward.test:${service.port}`), `curl -sf inward.test:${service.port}`]) {
      expect((await shell.run(command)).refusals.join()).toContain('leads to this machine');
    }
  }
  expect(service.requests).toEqual([]);
});

test('loopback and link-local addresses are known in each of their forms', () => {
  const inward = [
    '127.8.9.1',
    '0.0.0.0',
    '::',
    '::1',
    '::ffff:127.0.0.1',
    '169.254.7.7',
    '::ffff:a9fe:707',
    'fe80::7',
  ];
  expect([...inward, '198.51.100.77', '2001:db8::7'].filter(isLocalAddress)).toEqual(inward);
});

test("other commands get neither an agent's endpoint nor its key", async ({ machine }) => {
  const model = await serve('reply');
  const shell = await machine.shell({ environment: { MODEL_KEY: 'sk-0123456789' } });
  const call = `curl -s localhost:${model.port} -H "key: $MODEL_KEY"`;
  const extra = { ports: [model.port], variables: ['MODEL_KEY'] };
  expect((await shell.run(`sleep 600 & ${call}`, { extra })).output).toBe('reply');
  expect((await shell.run(`${call}; cat /proc/*/environ 2>/dev/null | grep -c sk-0123`)).output).toBe('0\n');
  expect(model.requests.map(({ headers }) => headers.key)).toEqual(['sk-0123456789']);
});

test('large downloads arrive whole, side by side', async ({ machine }) => {
  const body = randomBytes(8e6);
  const { environment } = await internet(body);
  const { port } = await serve(body);
  const shell = await machine.shell({ environment, grants: { hosts: ['big.test'], ports: [port] } });
  const ways = [tunnel('big.test'), 'curl -s big.test', `curl -s localhost:${port}`];
  const ran = await shell.run(`${ways.map((way) => `${way} | sha256sum &`).join(' ')} wait`);
  expect(ran.output).toBe(`${createHash('sha256').update(body).digest('hex')}  -\n`.repeat(3));
});
