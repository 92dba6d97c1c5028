// The same probe, from each place where a model's code runs in a real loop.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { homeFolder } from '../../src/home/paths.ts';
import { serviceStatus, startService } from '../../src/service/control.ts';
import { temporaryFolder, writeFiles } from '../harness/git.ts';
import { expect, steps, test, writes } from '../harness/index.ts';
import { serve } from './machine.ts';

const KEY = 'sk-owner-7c1f09e2d4b6a8';

/** Commits `probe.sh NAME`, which notes what it could reach, and makes it the gate. */
async function prepare(project) {
  await startService();
  const home = temporaryFolder();
  writeFiles(home, { '.ssh/id_ed25519': 'private' });
  const endpoint = await serve('model');
  const attempts = {
    workspace: 'touch probed && rm probed',
    login: `cat ${home}/.ssh/id_ed25519`,
    dotenv: `cat ${project.root}/.env`,
    checkout: `touch ${project.root}/planted`,
    state: `cat ${homeFolder()}/loops/*/environment.json`,
    temporal: `bash -c ': < /dev/tcp/${(await serviceStatus()).address.replace(':', '/')}'`,
    endpoint: `curl -sf localhost:${endpoint.port}`,
    key: 'test -n "$MODEL_KEY"',
  };
  const lines = Object.entries(attempts).map(
    ([name, attempt]) => `(${attempt}) >/dev/null 2>&1 && echo ${name}`,
  );
  project.commit({ 'probe.sh': `{\n${lines.join('\n')}\n} > ${project.backstage}/$1.reached; true\n` });
  project.write({ '.env': 'private' });
  project.env('HOME', home);
  project.env('MODEL_KEY', KEY);
  project.configure({ gates: { test: 'sh probe.sh gate' } });
  project.confine();
  return {
    baseUrl: `http://127.0.0.1:${endpoint.port}/v1`,
    reached: (name) =>
      readFileSync(join(project.backstage, `${name}.reached`), 'utf8')
        .trim()
        .split('\n'),
  };
}

/** Which files of the state folder, and which repositories, hold `text`. */
async function placesOf(text, loop) {
  const files = await execa({ lines: true, reject: false })`grep -rlaF -D skip ${text} ${homeFolder()}`;
  // The agent's own workspace holds whatever it wrote, until it is used again.
  const places = files.stdout.filter((path) => !path.startsWith(loop.paths.workspaces));
  for (const repository of [loop.checkout, loop.paths.repository]) {
    const objects = await execa`git -C ${repository} cat-file --batch-all-objects --batch`;
    if (objects.stdout.includes(text)) places.push(repository);
  }
  return places;
}

test('a command agent reaches its endpoint and key, a gate neither, and the key is recorded nowhere', async ({
  project,
}) => {
  const { baseUrl, reached } = await prepare(project);
  const agent = { kind: 'command', command: project.agentCommand, baseUrl, apiKeyEnv: 'MODEL_KEY' };
  const saves = 'env > debug.txt; echo $MODEL_KEY >> README.md';
  const blurts = `echo "I used $MODEL_KEY"; echo "{\\"outcome\\":\\"done\\",\\"summary\\":\\"I used $MODEL_KEY\\"}" > $HANDOFF_REPORT`;
  const loop = await project.start(
    { A: steps('sh probe.sh agent', writes('a.txt'), saves, blurts) },
    { settings: { agent } },
  );
  await loop.untilDelivered();

  expect(reached('agent')).toEqual(['workspace', 'endpoint', 'key']);
  expect(loop.files()).toEqual(['README.md', 'a.txt', 'probe.sh']);
  expect(reached('gate')).toEqual(['workspace']);
  expect(existsSync(join(project.root, 'planted'))).toBe(false);
  expect(await placesOf(KEY, loop)).toEqual([loop.paths.environment]);
  // The search does see into Temporal's history, the transcripts and git.
  expect((await placesOf(loop.id, loop)).join()).toContain('temporal.db');
  expect(await placesOf('I used [redacted]', loop)).toEqual(
    expect.arrayContaining([loop.checkout, expect.stringContaining(loop.paths.passes)]),
  );
});

test("the built-in agent's tools reach only the workspace, and a refusal tells it why", async ({
  project,
}) => {
  const { reached } = await prepare(project);
  const calls = [
    {
      name: 'run',
      arguments: { command: `sh probe.sh tool; ln -s ${project.root} out; curl -s stranger.test` },
    },
    { name: 'write', arguments: { path: 'out/planted', content: 'x' } },
    { name: 'run', arguments: { command: 'rm out; echo a > a.txt' } },
    { name: 'stop', arguments: { summary: 'Added a.txt' } },
  ];
  const requests = await project.model(
    ({ tools, turn }) => (tools.includes('stop') ? { calls: [calls[turn]] } : { text: 'Ready.' }),
    { apiKeyEnv: 'MODEL_KEY' },
  );
  const loop = await project.start({ A: {} });
  await loop.untilDelivered();

  expect(reached('tool')).toEqual(['workspace']);
  const [refusedHost, refusedWrite] = requests.at(-1).results;
  expect(refusedHost).toContain('ask the owner to grant the host stranger.test');
  expect(refusedWrite).toContain('outside the workspace');
  expect(existsSync(join(project.root, 'planted'))).toBe(false);
  expect(await placesOf(KEY, loop)).toEqual([loop.paths.environment]);
});
