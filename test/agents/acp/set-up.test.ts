import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { chooseAgent } from '../../../src/agents/default-agent.ts';
import { readTranscript } from '../../../src/agents/journal/transcript.ts';
import { preflight } from '../../../src/client/lifecycle/preflight.ts';
import { Settings } from '../../../src/loop/schema/settings.ts';
import { expect, test } from '../../harness/index.ts';
import { openPass, tempFolder } from '../pass.ts';
import { installFake, STOP } from './fake.ts';

const TOKEN = 'dummy-refresh-token-0123456789';
const STRAY = 'stray-key-9876543210';

function loggedIn() {
  const fake = installFake('gemini');
  const HOME = tempFolder();
  mkdirSync(join(HOME, '.gemini'));
  const login = join(HOME, '.gemini/oauth_creds.json');
  writeFileSync(login, JSON.stringify({ refresh_token: TOKEN }));
  writeFileSync(join(HOME, '.gemini/history'), 'private');
  return { fake, login, environment: { HOME, PATH: fake.PATH, GOOGLE_CLOUD_PROJECT: 'licensed' } };
}

test('with no agent set, a key comes first and then a program that is logged in, and the choice lasts', () => {
  const { environment } = loggedIn();
  const choose = (more, agent = {}, before = {}) =>
    chooseAgent(Settings.parse({ agent }), { ...environment, ...more }, before);
  const kind = (...given) => choose(...given).settings.agent.kind;
  expect(kind({})).toBe('gemini');
  expect(kind({ OPENAI_API_KEY: STRAY })).toBe('builtin');
  expect(kind({ ANTHROPIC_API_KEY: STRAY, GEMINI_API_KEY: STRAY })).toBe('gemini');
  expect(kind({ GOOGLE_CLOUD_PROJECT: '' })).toBe('builtin');
  expect(kind({ HOME: tempFolder() })).toBe('builtin');
  expect(kind({}, { kind: 'builtin' })).toBe('builtin');
  expect(kind({ OPENAI_API_KEY: STRAY }, {}, choose({}).environment)).toBe('gemini');
});

test('no adapter is fetched without consent', async ({ project }) => {
  project.env('PATH', installFake('claude').PATH);
  project.configure({ agent: { kind: 'claude' } });
  const asked = [];
  const mayInstall = async (question) => asked.push(question) < 0;
  await expect(preflight(project.root, { mayInstall })).rejects.toThrow('handoff doctor --yes');
  expect(asked).toEqual([expect.stringContaining('claude-agent-acp@0.117.1')]);
});

test('in the sandbox, a program gets a copy of its login and no stray key, and other commands get no login', async () => {
  const { fake, login, environment } = loggedIn();
  fake.script([
    { run: 'echo key=$GEMINI_API_KEY.; cd $GEMINI_CLI_HOME/.gemini; ls; echo > oauth_creds.json' },
    STOP,
  ]);
  const pass = await openPass({
    settings: { kind: 'gemini' },
    environment: { ...environment, GEMINI_API_KEY: STRAY },
    sandbox: { paths: fake.paths, variables: ['GEMINI_API_KEY'] },
  });
  await pass.run();
  expect((await readTranscript(pass.folder)).map(({ text }) => text)).toContain(
    'key=.\noauth_creds.json\nsettings.json',
  );
  expect(readFileSync(login, 'utf8')).toContain(TOKEN);
  expect((await pass.shell.run('ls ~/.gemini', { timeoutMs: 60_000 })).output).toContain('No such file');
});

test('a loop on a subscription says so, spends no budget, and commits nothing of the program', async ({
  project,
}) => {
  const { fake, environment } = loggedIn();
  const litter = 'touch a.txt .codex; cp $GEMINI_CLI_HOME/.gemini/oauth_creds.json copy.json';
  const costly = { usage: { used: 1000, cost: { amount: 30, currency: 'USD' } } };
  project.env('GEMINI_CLI_HOME', environment.HOME);
  project.env('GOOGLE_CLOUD_PROJECT', 'licensed');
  project.env('PATH', `${fake.PATH}:${process.env.PATH}`);
  fake.script([{ tool: ['ready', {}] }, { run: litter }, costly, STOP]);
  const told = [];
  const loop = await project.start(
    { A: {} },
    { settings: { agent: undefined, review: false }, onProgress: (line) => told.push(line) },
  );
  const { usage, outlook } = await loop.untilDelivered();
  expect(told.join()).toContain('Gemini CLI does the work, on your subscription');
  expect(outlook).toMatchObject({ model: 'Gemini CLI', billing: { subscription: true } });
  expect(usage).toMatchObject({ usd: 60, estimatedUsd: 60 });
  expect(loop.files()).toEqual(['README.md', 'a.txt']);
});
