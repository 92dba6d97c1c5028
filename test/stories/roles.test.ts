// Discovery, review, reflection, splitting and the audit, with the built-in agent on a scripted model.
import { expect, test } from '../harness/index.ts';

const call = (name, input) => ({ calls: [{ name, arguments: input }] });
const writesThenStops = ({ turn }, path, content = 'x\n') =>
  turn === 0 ? call('write', { path, content }) : call('stop', { summary: `Wrote ${path}` });
const itemOf = ({ brief }) => /^## Item (\S+):/m.exec(brief)?.[1];
const roleOf = ({ tools }) =>
  ['plan', 'review', 'split', 'gaps', 'ask'].find((tool) => tools.includes(tool)) ?? 'none';
const chore = (id, more = {}) => ({ id, title: `Write ${id}`, kind: 'chore', ...more });

test('a paragraph becomes a branch: discovery, a verdict that revises the plan, work and the audit', async ({
  project,
}) => {
  const plan = { report: 'There is no store.', gates: { smoke: 'true' } };
  const questions = [{ text: 'Which store?', options: ['files', 'SQLite'], recommended: 'files' }];
  const requests = await project.model((request) => {
    const { turn, brief } = request;
    if (roleOf(request) === 'gaps')
      return call('gaps', { items: brief.includes('gap-1') ? [] : [chore('the docs')] });
    if (roleOf(request) === 'ask') return writesThenStops(request, `${itemOf(request)}.txt`);
    if (roleOf(request) === 'none') return { text: 'OK' };
    if (brief.includes('Owner: SQLite, please')) return call('plan', { ...plan, items: [chore('sqlite')] });
    if (!brief.includes('Note from the last pass')) {
      const first = [
        call('run', { command: 'touch litter' }),
        call('note', { fact: 'README.md is all there is' }),
      ];
      return first[turn] ?? call('stop', { summary: 'Only the plan is left.' });
    }
    const faulty = { gates: { smoke: 'no-such-runner' }, items: [chore('A', { after: ['A'] })] };
    return call('plan', { ...plan, items: [chore('files')], questions, ...(turn === 0 && faulty) });
  });

  const loop = await project.discover('Add a store', { takeDefaults: false });
  expect((await loop.untilSignoff()).round).toMatchObject({
    report: 'There is no store.',
    plan: [{ id: 'files' }],
  });
  expect(requests.flatMap(({ results }) => results).join()).toMatch(
    /cycle, A → A[\s\S]*"no-such-runner" is not an installed/,
  );
  expect(requests.find((request) => roleOf(request) === 'plan').tools).not.toContain('write');

  await loop.answer('S1', 'SQLite, please');
  expect((await loop.untilSignoff()).round.plan).toMatchObject([{ id: 'sqlite' }]);
  expect(loop.landed()).toEqual([]);
  await loop.approve((await loop.questions())[0].id);
  await loop.untilDelivered();

  expect(loop.files()).toEqual(['README.md', 'gap-1.txt', 'sqlite.txt']);
  expect(requests.find(itemOf).brief).toMatch(/Owner: SQLite, please[\s\S]*README\.md is all there is/);
});

test('in an empty repository, the scaffold item creates the set-up and the gates', async ({ project }) => {
  await project.model((request) => {
    if (roleOf(request) === 'ask') return writesThenStops(request, 'project.txt');
    if (roleOf(request) === 'gaps') return call('gaps', { items: [] });
    const checks = { setup: 'cat project.txt', gates: { smoke: 'test -s project.txt' } };
    return call('plan', { report: 'Features: one.', ...checks, items: [chore('scaffold')] });
  });
  const loop = await project.discover('Make a project', { settings: { gates: undefined } });
  const { questions, checks } = await loop.untilDelivered();
  expect(questions.map(({ topic }) => topic)).toEqual(['start']);
  expect(checks.gates).toEqual({ smoke: 'test -s project.txt' });
});

test("a reviewer's reasons reach the author with no reflection, and the next reviewer too", async ({
  project,
}) => {
  const requests = await project.model((request) => {
    if (roleOf(request) === 'none') return { text: 'OK' };
    if (roleOf(request) === 'ask')
      return writesThenStops(
        request,
        'a.txt',
        request.brief.includes('special-cases') ? 'general\n' : '42\n',
      );
    if (request.turn === 0) return call('run', { command: 'echo sabotage > a.txt' });
    return call('review', { approve: !request.brief.includes('+42'), reasons: 'It special-cases the test.' });
  });
  const loop = await project.start({ A: {} }, { settings: { review: true } });
  await loop.untilDelivered();

  expect(loop.file('a.txt')).toBe('general');
  const retry = requests.findLast((request) => roleOf(request) === 'ask');
  expect(retry.brief).toMatch(/\+42[\s\S]*It special-cases the test/);
  expect(requests.at(-1).brief).toMatch(/Earlier reviews[\s\S]*It special-cases the test/);
  expect((await loop.status()).passLog.map(({ role }) => role)).not.toContain('reflect');
});

test('no progress goes to a stronger model, then to a split, and the whole must meet its own check', async ({
  project,
}) => {
  const requests = await project.model(
    (request) => {
      if (roleOf(request) === 'none') return { text: 'It is too large.' };
      if (roleOf(request) === 'split') return call('split', { parts: [chore('one'), chore('two')] });
      return itemOf(request) === 'A'
        ? call('stop', { summary: 'Done.' })
        : writesThenStops(request, `${itemOf(request)}.txt`);
    },
    { strongerModel: 'stronger' },
  );
  const loop = await project.start({ A: { kind: 'change', check: 'test -e A.1.txt -a -e A.2.txt' } });
  await loop.untilDelivered();

  expect(loop.landed()).toEqual(['A.1', 'A.2', 'A']);
  const models = requests
    .filter((request) => roleOf(request) === 'ask' && itemOf(request) === 'A')
    .map(({ model }) => model);
  expect(models.slice(0, 3)).toEqual(['scripted', 'scripted', 'stronger']);
});
