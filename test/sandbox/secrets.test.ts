import { join } from 'node:path';
import fc from 'fast-check';
import { expect, vi } from 'vitest';
import { Settings } from '../../src/loop/schema/settings.ts';
import { redactChunks, redactor } from '../../src/sandbox/output/secrets.ts';
import { ownerEnvironment } from '../../src/sandbox/policy/environment.ts';
import { test } from './machine.ts';

test.for(['auto', 'none'])(
  'with sandbox: %s, commands get only listed and granted variables',
  async (sandbox, { machine }) => {
    const variables = {
      AWS_SECRET_ACCESS_KEY: 'cloud',
      OPENAI_API_KEY: 'sk-openai-1234',
      MINE: 'my-model-key',
      REGION: 'north',
    };
    for (const [name, value] of Object.entries({ ...variables, HOME: machine.home })) vi.stubEnv(name, value);
    const grants = { variables: ['REGION'] };
    const environment = ownerEnvironment(Settings.parse({ agent: { apiKeyEnv: 'MINE' } }), grants);
    expect(Object.keys(variables).filter((name) => name in environment)).toEqual([
      'OPENAI_API_KEY',
      'MINE',
      'REGION',
    ]);

    const shell = await machine.shell({ sandbox, environment, grants });
    const show = 'echo "$AWS_SECRET_ACCESS_KEY|$OPENAI_API_KEY|$MINE|$REGION"';
    expect((await shell.run(show)).output).toBe('|||north\n');
    expect((await shell.run(show, { extra: { variables: ['MINE'] } })).output).toBe('||[redacted]|north\n');
  },
);

test('a secret printed in pieces reaches neither the output, the log nor a listener', async ({ machine }) => {
  const shell = await machine.shell({ environment: { API_TOKEN: 'first-second' } });
  const heard = [];
  const log = join(machine.root, 'logs/gate.log');
  const ran = await shell.run('printf "a first-"; sleep 0.1; printf "second first"', {
    log,
    onOutput: (text) => heard.push(text),
  });
  expect([ran.output, machine.read(log), heard.join('')]).toEqual(Array(3).fill('a [redacted] first'));
});

test('keys and passwords are hidden, and ordinary values are not', () => {
  const redact = redactor({
    DATABASE_URL: 'postgres://app:postgres@db/app',
    CACHE_URL: 'redis://:Tr0ub4dor@cache',
    SIGNING_KEY: 'a"b/c d+efgh',
    OPENAI_API_KEY: 'test',
    GIT_AUTHOR_NAME: 'Somebody Long',
    GOPRIVATE: 'example.test/team',
  });
  expect(redact('postgres://app:postgres@db Tr0ub4dor a\\"b/c d+efgh a%22b%2Fc%20d%2Befgh')).toBe(
    'postgres://app[redacted]db [redacted] [redacted] [redacted]',
  );
  const honest = 'test postgres Somebody Long example.test/team';
  expect(redact(honest)).toBe(honest);
});

test('redaction does not depend on where the chunks are cut', () => {
  const environment = { A_KEY: 'abababab', B_KEY: 'babXabababab', C_KEY: 'XXXXXXXa' };
  const pieces = fc.array(fc.constantFrom('a', 'b', 'ab', 'abab', 'babX', 'XXXX', ' '), {
    maxLength: 40,
    size: 'max',
  });
  const sameAsWhole = (chunks) => {
    let output = '';
    const stream = redactChunks(environment, (text) => {
      output += text;
    });
    for (const chunk of chunks) stream.add(chunk);
    stream.finish();
    expect(output).toBe(redactor(environment)(chunks.join('')));
  };
  fc.assert(fc.property(pieces, sameAsWhole), { seed: 4, numRuns: 1000 });
});
