import { readFileSync, statSync } from 'node:fs';
import { resumeLoop } from '../../src/client/control/owner.ts';
import { asks, expect, passes, steps, test, waitsFor, writes } from '../harness/index.ts';

const stored = (loop) => JSON.parse(readFileSync(loop.paths.environment, 'utf8')).variables;

test('a parked question holds up only its own item, and is answered once', async ({ project }) => {
  const loop = await project.start({
    A: passes(asks('Which database?'), writes('a.txt')),
    B: writes('b.txt'),
  });
  await loop.untilWaiting();
  expect(await loop.states()).toEqual({ A: 'parked', B: 'done' });

  await expect(loop.answer('Q9', 'SQLite')).rejects.toThrow('no question "Q9". Open: Q1.');
  await Promise.all([loop.answer('Q1', 'SQLite'), loop.answer('q1', 'SQLite')]);
  await expect(loop.answer('Q1', 'Postgres')).rejects.toThrow('already answered: "SQLite"');

  await loop.untilDelivered();
  expect(loop.landed()).toEqual(['B', 'A']);
  expect(project.briefs('A')).toEqual([
    expect.not.stringContaining('SQLite'),
    expect.stringContaining('SQLite'),
  ]);
});

test('several commands at once all count', async ({ project }) => {
  const asking = (id) => passes(asks(`How should ${id} go?`), writes(`${id}.txt`));
  const loop = await project.start({ A: asking('A'), B: asking('B'), C: asking('C') });
  await loop.untilWaiting();
  await Promise.all([
    loop.answer('A', 'one'),
    loop.pause(),
    loop.answer('B', 'two'),
    loop.answer('C', 'three'),
  ]);

  const { questions, waiting } = await loop.status();
  expect(Object.fromEntries(questions.map(({ item, answer }) => [item, answer]))).toMatchObject({
    A: 'one',
    B: 'two',
    C: 'three',
  });
  expect(waiting.reason).toBe('paused');
});

test('a stopped loop refuses answers, and goes on with its work when resumed', async ({ project }) => {
  const loop = await project.start({
    A: passes(steps(writes('half.txt'), waitsFor('never')), writes('rest.txt')),
  });
  await project.untilAwaited('never');
  expect((await loop.stop()).phase).toBe('stopped');
  await expect(loop.pause()).rejects.toThrow('"handoff resume story" opens it again');
  expect((await loop.stop()).phase).toBe('stopped');

  await Promise.all([loop.resume(), loop.resume()]);
  await loop.untilDelivered();
  expect(loop.files()).toEqual(['README.md', 'half.txt', 'rest.txt']);
  expect(loop.landed()).toEqual(['A']);
});

test('resume takes a higher budget and the settings as they are now', async ({ project }) => {
  const items = { A: writes('a.txt'), B: writes('b.txt'), C: writes('c.txt') };
  const loop = await project.start(items, { settings: { budget: { passes: 2 } } });
  expect((await loop.untilWaiting()).waiting.reason).toBe('budget');
  await expect(loop.resume({ passes: 1 })).rejects.toThrow('below budget.passes');

  project.write({ 'handoff.yaml': 'atempts: 5\n' });
  await expect(loop.resume()).rejects.toThrow('handoff.yaml:1: unknown key "atempts"');

  project.configure({ attempts: 5 });
  await loop.resume({ passes: 3 });
  expect((await loop.untilDelivered()).limits).toMatchObject({ attempts: 5, budget: { passes: 3 } });
});

test('a shell with no key does not take the key away, nor send it elsewhere', async ({ project }) => {
  project.env('OPENAI_API_KEY', 'sk-dummy-first');
  const loop = await project.start({ A: asks('Well?') }, { takeDefaults: false });
  expect(statSync(loop.paths.environment).mode & 0o777).toBe(0o600);

  const said = [];
  project.env('OPENAI_API_KEY', undefined);
  await resumeLoop(loop.ref, { onProgress: (line) => said.push(line) });
  expect(stored(loop).OPENAI_API_KEY).toBe('sk-dummy-first');
  expect(said.join()).toContain('OPENAI_API_KEY is not set in this shell');

  project.env('OPENAI_BASE_URL', 'http://127.0.0.1/v1');
  await resumeLoop(loop.ref, { onProgress: (line) => said.push(line) });
  expect(stored(loop)).not.toHaveProperty('OPENAI_API_KEY');
  expect(said.join()).toContain('OPENAI_API_KEY is dropped');
});

test('a variable granted by answering comes from the shell that answers', async ({ project }) => {
  const wants = asks('May I have the token?', { grant: { variables: ['STORY_TOKEN'] } });
  const loop = await project.start({ A: passes(wants, 'printf %s "$STORY_TOKEN" | wc -c > length.txt') });
  await loop.untilWaiting();
  await expect(loop.approve('A')).rejects.toThrow('STORY_TOKEN, which this shell does not have');

  project.env('STORY_TOKEN', 'twelve-chars');
  await loop.approve('A');
  await loop.untilDelivered();
  expect(loop.file('length.txt').trim()).toBe('12');
});
