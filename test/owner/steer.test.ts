import { changeItems } from '../../src/client/control/items.ts';
import { askLoop, extendLoop, steerLoop } from '../../src/client/control/steer.ts';
import { acceptLoop } from '../../src/client/delivery/accept.ts';
import { loopDocs } from '../../src/client/monitoring/logs.ts';
import { reportOf } from '../../src/client/monitoring/report.ts';
import { expect, passes, reports, steps, test, waitsFor, writes } from '../harness/index.ts';

const call = (name, given) => ({
  calls: [{ name, arguments: given }],
  usage: { inputTokens: 1000, outputTokens: 10 },
});

test('a waiting loop is asked why, and is steered while it is paused', async ({ project }) => {
  const requests = await project.model(({ tools, brief, turn }) => {
    if (tools.includes('answer')) return call('answer', { text: 'X waits for a schema.' });
    if (tools.includes('change')) {
      const add = [{ id: 'C', title: 'Export CSV', kind: 'chore' }];
      const edit = [{ id: 'Y', title: 'Import CSV', kind: 'chore', after: ['X'] }];
      return call('change', { summary: 'CSV replaces XML.', add, edit, drop: ['X'], first: ['C'] });
    }
    if (!tools.includes('write')) return call(tools[0], {});
    if (brief.includes('## Item X')) return call('ask', { question: 'Which schema?' });
    return turn === 0 ? call('write', { path: 'c.csv', content: 'c' }) : call('stop', { summary: 'Done.' });
  });
  const loop = await project.start({ X: {}, Y: { after: ['X'], check: 'test -e y' } });
  const before = await loop.untilWaiting();
  expect((await reportOf(loop.ref)).questions).toMatchObject([{ id: 'Q1', holdsUp: ['X', 'Y'] }]);

  expect(await askLoop(loop.ref, 'why is x stuck?')).toBe('X waits for a schema.');
  expect(requests.at(-1).brief).toMatch(/Which schema\?.*Last pass on X.*why is x stuck\?/s);
  expect(requests.at(-1).tools).not.toContain('write');
  const { usage, phase } = await loop.status();
  expect([usage.inputTokens, phase]).toEqual([before.usage.inputTokens + 1000, 'waiting']);

  await loop.pause();
  const words = 'drop the "XML" work,\nand do CSV first';
  const proposal = await steerLoop(loop.ref, words);
  expect(proposal.text).toContain('add C (chore): Export CSV\nedit Y (chore): Import CSV');
  // An edit that names no check keeps the owner's.
  expect(proposal.text).toContain('check: test -e y\ndrop X\ndo C first');
  expect(await loop.states()).toEqual({ X: 'parked', Y: 'open' });
  await loop.approve(proposal.id);
  expect(await loop.questions()).toMatchObject([{ topic: 'orphan', item: 'Y' }]);
  await Promise.all([loop.answer('Y', 'drop'), loop.resume()]);
  await loop.untilDelivered();
  expect(loop.landed()).toEqual(['C']);
  expect((await loopDocs(loop.ref))['questions.md']).toContain(words);
});

test('a pass whose item is edited is stopped, and its work is kept', async ({ project }) => {
  const loop = await project.start({
    A: passes(steps(writes('half.txt'), waitsFor('never')), writes('rest.txt')),
  });
  await project.untilAwaited('never');
  await expect(changeItems(loop.ref, { retry: ['a'] })).rejects.toThrow('A is not parked');
  await expect(changeItems(loop.ref, { add: [{ id: 'a', title: 'Twin' }] })).rejects.toThrow('used twice');

  project.script('N1', writes('new.txt'));
  const { added } = await changeItems(loop.ref, {
    add: [{ title: 'One more', kind: 'chore', after: ['a'] }],
    edit: [{ id: 'a', details: 'Do it the other way.' }],
  });
  expect(added).toEqual(['N1']);
  await loop.untilDelivered();
  expect(loop.files()).toEqual(['README.md', 'half.txt', 'new.txt', 'rest.txt']);
  expect(project.briefs('A')[1]).toContain('Do it the other way.');
});

test("an accepted loop is extended on today's tree, with a new report and its old verdicts", async ({
  project,
}) => {
  const questions = [{ text: 'Tabs or spaces?', options: ['tabs', 'spaces'], recommended: 'spaces' }];
  const plan = (report, id) =>
    reports({
      report,
      groundRules: [`Rule ${id}.`],
      gates: {},
      questions,
      items: [{ id, title: `Item ${id}`, kind: 'chore' }],
    });
  project.script(
    null,
    passes(plan('The old report.', 'A'), steps('test -e today.txt || exit 1', plan('The new report.', 'B'))),
    'discovery',
  );
  project.script(null, reports({ items: [] }), 'audit');
  project.script('A', steps(writes('a.txt'), reports({ facts: ['a.txt is generated'] })));
  project.script('B', 'cp today.txt b.txt');
  const loop = await project.discover('Tell a story');
  await loop.untilDelivered();
  await acceptLoop(loop.ref);
  project.commit({ 'today.txt': 'today' });

  await extendLoop(loop.ref, 'Now add B');
  await loop.untilSignoff();
  expect(await loop.questions()).toMatchObject([{ topic: 'start' }]);
  expect(project.briefs(null, 'discovery')[1]).toMatch(
    /Owner: spaces.*A \(done\).*Now add B.*a\.txt is generated/s,
  );
  expect(project.briefs(null, 'discovery')[1]).not.toContain('The old report.');
  await loop.approve((await loop.questions())[0].id);
  const { outlook, usage } = await loop.untilDelivered();
  expect(outlook.groundRules).toEqual(['Rule A.', 'Rule B.']);
  expect([outlook.report, usage.passes, loop.file('b.txt')]).toEqual(['The new report.', 2, 'today']);
});

test('an agent that deletes its workspace parks its item, and changes made at once are all kept', async ({
  project,
}) => {
  const loop = await project.start(
    { A: 'rm -rf "$PWD"', B: writes('b.txt') },
    { settings: { attempts: 1, parallel: 1 } },
  );
  await loop.untilWaiting();
  expect(await loop.states()).toEqual({ A: 'parked', B: 'done' });
  expect(project.briefs('A')).toHaveLength(1);

  await loop.pause();
  const changes = [
    { edit: [{ id: 'A', title: 'Renamed' }] },
    { edit: [{ id: 'A', size: 'large' }] },
    { add: [{ title: 'One' }] },
    { add: [{ title: 'Two' }] },
  ];
  await Promise.all(changes.map((change) => changeItems(loop.ref, change)));
  expect((await loop.status()).items).toMatchObject([
    { title: 'Renamed', size: 'large' },
    ...['B', 'N1', 'N2'].map((id) => ({ id })),
  ]);
});
