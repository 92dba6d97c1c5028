import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { Settings } from '../../../src/loop/schema/settings.ts';
import { call, openPass } from '../pass.ts';

const stop = (summary = 'Fine.') => call('stop', { summary });
const write = (content) => call('write', { path: 'a', content });
const ls = (path) => call('ls', { path });
const speakerOf = ({ instructions }) => /You are (\w+), in a team/.exec(instructions)?.[1];

/** Each member has its own list of replies. */
async function teamPass(team, lines, options = {}) {
  const script = (request) => lines[speakerOf(request)].shift();
  const { agent } = Settings.parse({ agent: { team } });
  const pass = await openPass({ script, settings: agent, ...options });
  return { ...pass, speakers: () => pass.requests.map(speakerOf).join(' ') };
}

test("the example's reviewer sends work back, cannot write, and the developer's report is the pass's", async () => {
  const { team } = parse(
    readFileSync(new URL('../../../examples/team/handoff.yaml', import.meta.url), 'utf8'),
  ).agent;
  team.agents[1].model = 'critic';
  const pass = await teamPass(team, {
    developer: [write('1'), stop('First try.'), write('2'), stop('Second try.')],
    reviewer: [write('mine'), call('talk', { message: 'Make it 2.' }), stop()],
  });
  expect(await pass.run()).toEqual({ is: 'reported', report: { summary: 'Second try.' } });
  expect(pass.speakers()).toBe('developer developer reviewer reviewer developer developer reviewer');
  expect(pass.results()[2]).toContain('does not allow');
  expect(pass.requests[2]).toMatchObject({
    model: 'critic',
    tools: expect.not.arrayContaining(['write', 'run']),
  });
  expect(JSON.stringify(pass.requests[4].body.messages)).toContain('Make it 2.');
});

test('a round robin gives each its number of operations, and a later change voids a vote', async () => {
  const agents = [
    { name: 'a', operations: 2 },
    { name: 'b', operations: 1 },
  ];
  const three = { calls: [write('1'), write('2'), write('3')].flatMap(({ calls }) => calls) };
  const pass = await teamPass(
    { schedule: 'roundRobin', agents },
    { a: [three, write('4'), stop('Mine.')], b: [stop(), ls('.'), stop()] },
  );
  expect(await pass.run()).toMatchObject({ report: { summary: 'Mine.' } });
  expect(pass.speakers()).toBe('a b a a b b');
  expect(pass.results()[2]).toContain('Not run: your turn is over');
});

test('by priority, the higher member gets the turn back whenever there is something new', async () => {
  const agents = [{ name: 'low' }, { name: 'high', priority: 1 }];
  const pass = await teamPass(
    { schedule: 'priority', agents },
    { high: [stop(), stop()], low: [ls('.'), write('1'), stop('Mine.')] },
  );
  expect(await pass.run()).toMatchObject({ report: { summary: 'Mine.' } });
  expect(pass.speakers()).toBe('high low low high low');
});

test('a token goes to whom it is addressed, and a team that is stopped at every turn resumes where it was', async () => {
  let calls = 0;
  const meter = {
    exhausted: () => (calls++ % 2 ? { is: 'budget', detail: '' } : null),
    charge: async () => {},
  };
  const pass = await teamPass(
    { agents: [{ name: 'a' }, { name: 'b' }, { name: 'c' }] },
    { a: [call('talk', { message: 'Look.', to: 'c' }), stop('Mine.')], b: [stop()], c: [ls('.'), stop()] },
    { meter },
  );
  const endings = [];
  for (let attempt = 0; attempt < 6; attempt++) endings.push((await pass.run()).is);
  expect(endings).toEqual([...Array(4).fill('setback'), 'reported', 'reported']);
  expect(pass.speakers()).toBe('a c c a b');
});

test('a handoff to a fresh pass needs no vote', async () => {
  const lines = { a: [call('stop', { summary: 'Half.', more: true })] };
  const pass = await teamPass({ agents: [{ name: 'a' }, { name: 'b' }] }, lines);
  expect(await pass.run()).toMatchObject({ report: { more: true } });
});

test('members who each make the same call are not repeating themselves', async () => {
  const names = [...'abcde'];
  const lines = Object.fromEntries(names.map((name) => [name, [stop()]]));
  const pass = await teamPass({ agents: names.map((name) => ({ name })) }, lines);
  expect(await pass.run()).toMatchObject({ is: 'reported' });
  expect(pass.results().join()).not.toContain('repeating');
});
