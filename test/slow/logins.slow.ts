// The real programs on a login whose refresh token can be used once. Run it with `npm run test:agents`.
// Their vendors are stood in for behind a proxy on loopback, in a network namespace that has nothing else.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, request as forward } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { readTranscript } from '../../src/agents/journal/transcript.ts';
import { openPass, tempFolder } from '../agents/pass.ts';
import { serveModel } from '../agents/streaming-model.ts';
import { writeFiles } from '../harness/git.ts';

if (Object.keys(networkInterfaces()).join() !== 'lo')
  throw new Error('Run this suite with "npm run test:agents".');

const HOSTS = ['api.anthropic.com', 'platform.claude.com', 'chatgpt.com', 'auth.openai.com'];
const ACCOUNT = {
  id: 'account',
  workspace_backend_origin: 'https://chatgpt.com',
  account_routing_override: 'NO_CONSTRAINT',
};
const HOUR = 3_600_000;
const STOP = { summary: 'Done as asked.' };

function jwt(expiresAt) {
  const claims = {
    exp: Math.round(expiresAt / 1000),
    'https://api.openai.com/auth': { chatgpt_account_id: 'account' },
  };
  return `e30.${Buffer.from(JSON.stringify(claims)).toString('base64url')}.c2ln`;
}

const LOGINS = {
  claude: (refreshToken, expiresAt) => ({
    '.claude/.credentials.json': {
      claudeAiOauth: { accessToken: jwt(expiresAt), refreshToken, expiresAt, scopes: ['user:inference'] },
    },
  }),
  codex: (refresh_token, expiresAt) => ({
    '.codex/auth.json': {
      tokens: {
        id_token: jwt(expiresAt),
        access_token: jwt(expiresAt),
        refresh_token,
        account_id: 'account',
      },
      last_refresh: new Date(),
    },
  }),
};

function makeCertificates(folder) {
  const openssl = (words) =>
    execFileSync('openssl', `req -x509 -newkey rsa:2048 -nodes ${words}`.split(' '), {
      cwd: folder,
      stdio: 'pipe',
    });
  openssl('-subj /CN=Test -keyout ca.key -out ca.pem');
  const names = `subjectAltName=${HOSTS.map((host) => `DNS:${host}`)}`;
  openssl(
    `-subj /CN=Vendor -CA ca.pem -CAkey ca.key -keyout key -out cert -addext ${names} -addext basicConstraints=CA:FALSE`,
  );
  return { key: readFileSync(join(folder, 'key')), cert: readFileSync(join(folder, 'cert')) };
}

async function serveVendor(modelUrl) {
  const folder = tempFolder();
  const vendor = { renewals: 0, accessToken: '', refreshToken: 'refresh-token-number-0' };
  const json = (response, status, body) =>
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  const tls = createTlsServer(makeCertificates(folder), async (request, response) => {
    if (request.url.endsWith('/oauth/token')) {
      if (!(await text(request)).includes(vendor.refreshToken))
        return json(response, 401, { error: 'invalid_grant' });
      vendor.refreshToken = `refresh-token-number-${++vendor.renewals}`;
      vendor.accessToken = jwt(Date.now() + 8 * HOUR);
      await sleep(6000);
      const { accessToken: access_token, refreshToken: refresh_token } = vendor;
      return json(response, 200, {
        access_token,
        id_token: access_token,
        refresh_token,
        expires_in: 28_800,
        scope: 'user:inference',
      });
    }
    if (request.headers.authorization !== `Bearer ${vendor.accessToken}`)
      return json(response, 401, {
        type: 'error',
        error: { type: 'authentication_error', message: 'Expired' },
      });
    if (request.url.endsWith('/accounts/check')) return json(response, 200, { accounts: [ACCOUNT] });
    const { method, url: path, headers } = request;
    request.pipe(
      forward(modelUrl, { method, path, headers }, (answer) =>
        answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
      ),
    );
  });
  tls.on('upgrade', (_, socket) => socket.end('HTTP/1.1 426 Upgrade Required\r\n\r\n'));
  const proxy = createServer().on('connect', (_, socket) => {
    socket.on('error', () => {}).write('HTTP/1.1 200 OK\r\n\r\n');
    tls.emit('connection', socket);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void proxy.close());
  const ca = join(folder, 'ca.pem');
  return {
    vendor,
    variables: {
      HTTPS_PROXY: `http://127.0.0.1:${proxy.address().port}`,
      SSL_CERT_FILE: ca,
      NODE_EXTRA_CA_CERTS: ca,
    },
  };
}

test.for(Object.keys(LOGINS))(
  'three passes of %s renew an expired token once, and the owner stays logged in',
  async (kind) => {
    const { baseUrl } = await serveModel(({ has, turn }) => {
      if (has('ready')) return turn === 0 ? { tool: 'ready' } : { text: 'Bye.' };
      const peek = { run: 'cat "$CLAUDE_CONFIG_DIR/.credentials.json" "$CODEX_HOME/auth.json" > seen; true' };
      return [peek, { tool: 'stop', input: STOP }][turn] ?? { text: 'Bye.' };
    });
    const { vendor, variables } = await serveVendor(baseUrl);
    const HOME = tempFolder();
    const [[file, login]] = Object.entries(LOGINS[kind](vendor.refreshToken, Date.now() - HOUR));
    writeFiles(HOME, { [file]: JSON.stringify(login) });

    const given = {
      sandbox: 'auto',
      settings: { kind, model: undefined, effort: 'low' },
      environment: { HOME, ...variables },
      timeouts: { pass: 240_000 },
    };
    const passes = await Promise.all([1, 2, 3].map(() => openPass(given)));
    const endings = await Promise.all(passes.map((pass) => pass.run()));

    expect(endings, JSON.stringify(await readTranscript(passes[0].folder))).toEqual(
      Array(3).fill({ is: 'reported', report: STOP }),
    );
    expect(vendor.renewals).toBe(1);
    expect(readFileSync(join(HOME, file), 'utf8')).toContain(vendor.refreshToken);
    expect(passes[0].read('seen')).toContain(vendor.accessToken);
    expect(passes[0].read('seen')).not.toContain('refresh-token-number');
  },
);
