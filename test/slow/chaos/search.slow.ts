import { expect, passes, test, waitsFor, writes } from '../../harness/index.ts';

test('a search that is killed in mid-attempt goes on from the same snapshot', async ({ project }) => {
  const service = project.ownService();
  const settings = {
    gates: { first: 'test ! -e dead-end', second: 'test ! -e half || test -e whole' },
    attempts: 1,
    search: {},
  };
  const script = passes(writes('dead-end'), writes('half'), waitsFor('never'), writes('whole'));
  const loop = await project.start({ A: script }, { settings });
  await project.untilAwaited('never');
  await service.kill();

  await loop.untilDelivered();
  expect(loop.files()).toEqual(['README.md', 'half', 'whole']);
  expect(await loop.item('A')).toMatchObject({ attempts: 2, passes: 3 });
});
