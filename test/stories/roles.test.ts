// Discovery, review, reflection, splitting and the audit, with the built-in agent on a scripted model.
import { steerLoop } from '../../src/client/control/steer.ts';
import { loopDocs } from '../../src/client/monitoring/logs.ts';
import { reviewOf } from '../../src/client/review/review.ts';
import { latch } from '../agents/pass.ts';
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
    if (brief.includes('Owner: SQLite, please'))
      return call('plan', { edit: [chore('sqlite')], drop: ['files'] });
    if (!brief.includes('Note from the last pass')) {
      const first = [
        call('run', { command: 'touch litter' }),
        call('note', { fact: 'README.md is all there is' }),
      ];
      return first[turn] ?? call('stop', { summary: 'Only the plan is left.' });
    }
    const faulty = { gates: { smoke: 'no-such-runner' }, items: [chore('A', { after: ['A'] })] };
    if (turn === 0) return call('plan', { ...plan, questions, noticed: ['No licence'], ...faulty });
    return call('plan', { gates: plan.gates, drop: ['A'], edit: [chore('files')] });
  });

  const loop = await project.discover('Add a store', { takeDefaults: false });
  expect((await loop.untilSignoff()).round).toMatchObject({
    report: expect.stringMatching(/^There is no store\..*No licence$/s),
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
  const audit = requests.find((request) => roleOf(request) === 'gaps');
  expect(audit.brief).toContain(`git diff ${project.git('rev-parse', 'HEAD')} HEAD`);
  expect((await reviewOf(loop.ref)).noticed).toEqual([{ item: 'discovery', text: 'No licence' }]);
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

test('one conversation hears a steer, an answer and an objection, and only its last facts are kept', async ({
  project,
}) => {
  const [began, steered] = [latch(), latch()];
  const requests = await project.model(async (request) => {
    const { brief, body, turnInAll: turn, tools } = request;
    if (tools.includes('change'))
      return call('change', {
        summary: 'Renamed.',
        edit: [{ id: 'A', title: 'Write it in full', kind: 'chore' }],
      });
    if (roleOf(request) === 'none') return { text: 'OK' };
    if (roleOf(request) === 'review') {
      if (turn === 0) return call('run', { command: 'echo sabotage > a.txt' });
      return call('review', { approve: !brief.includes('+42'), reasons: 'It special-cases the test.' });
    }
    if (itemOf(request) === 'B') {
      const wrongFacts = [/\[(\w+)\] Any number/.exec(brief)?.[1]];
      return turn === 0
        ? writesThenStops(request, 'b.txt')
        : call('stop', { summary: 'B', wrongFacts, facts: ['Only words do'] });
    }
    const last = body.messages.at(-1).content;
    const writes = (content, fact) => ({
      calls: [
        ...call('write', { path: 'a.txt', content }).calls,
        ...call('stop', { summary: 'A', facts: [fact], noticed: [fact] }).calls,
      ],
    });
    if (turn === 0) {
      began.open();
      await steered.opened;
      return call('ls', {});
    }
    if (last.includes('special-cases')) return writes('general\n', 'Any number does');
    if (last.includes('Owner: Forty-two')) return writes('42\n', 'It must be 42');
    return call('ask', { question: 'Which number?', note: 'Nothing is written yet.' });
  });
  const loop = await project.start({ A: {}, B: { after: ['A'] } }, { settings: { review: true } });
  await began.opened;
  await loop.approve((await steerLoop(loop.ref, 'Spell things out')).id);
  await loop.until(({ items }) => items[0].title === 'Write it in full');
  steered.open();
  await loop.untilWaiting();
  expect(Object.values(await loopDocs(loop.ref)).join()).toContain('Nothing is written yet.');
  await loop.answer('A', 'Forty-two');
  const { passLog } = await loop.untilDelivered();

  expect(loop.file('a.txt')).toBe('general');
  const own = requests.filter((request) => roleOf(request) === 'ask' && itemOf(request) === 'A');
  expect(own.map(({ turnInAll }) => turnInAll)).toEqual([0, 2, 3, 4]);
  expect(own[1].body.messages.at(-1).content).toMatch(/Spell things out[\s\S]*Write it in full/);
  const roles = passLog.filter(({ item }) => item === 'A').map(({ role }) => role);
  expect(roles).toEqual(['work', 'work', 'review', 'work', 'review']);
  const reviewed = requests.findLast((request) => roleOf(request) === 'review' && itemOf(request) === 'A');
  expect(reviewed.brief).toMatch(/Earlier reviews[\s\S]*It special-cases the test/);
  expect(await reviewOf(loop.ref)).toMatchObject({
    facts: ['Only words do'],
    withdrawnFacts: ['Any number does'],
    noticed: [{ item: 'A', text: 'Any number does' }],
  });
});

test('a reviewer runs code and hands in a test, which the next pass must keep and satisfy', async ({
  project,
}) => {
  project.commit({ 'test/old.sh': 'true\n' });
  const text = 'grep -x 42 a.txt\n';
  const requests = await project.model((request) => {
    if (roleOf(request) === 'none') return { text: 'I was wrong.' };
    if (roleOf(request) === 'ask') {
      const told = (words) => request.brief.includes(words);
      const command = told('is gone')
        ? 'echo 42 > a.txt'
        : told('test/new.sh')
          ? 'rm test/new.sh'
          : 'echo 41 > a.txt';
      return request.turn === 0 ? call('run', { command }) : call('stop', { summary: 'Done.' });
    }
    if (request.turn === 0) return call('run', { command: 'echo $(($(cat a.txt) * 100))' });
    return call(
      'review',
      request.brief.includes('+41')
        ? { approve: false, test: { path: 'test/new.sh', text } }
        : { approve: true },
    );
  });
  const gates = { test: 'for t in test/*.sh; do sh $t || exit 1; done' };
  const loop = await project.start({ A: {} }, { settings: { review: true, gates } });
  await loop.untilDelivered();

  expect(JSON.stringify(requests)).toContain('4100');
  expect([loop.file('a.txt'), loop.file('test/new.sh')]).toEqual(['42', text.trim()]);
  expect(await loop.item('A')).toMatchObject({ attempts: 2 });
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
