import { expect, test } from 'vitest';
import { ADD, ADDS, CALCULATOR, DOUBLE, DOUBLES, makeProject } from './project.ts';

const DOUBLING = { 'lib.sh': ADD + DOUBLE, 'test/double.sh': DOUBLES };

/** Verifies `own` on top of `ahead`, which has not landed and may never. */
async function behind(ahead, own) {
  const project = await makeProject(CALCULATOR);
  const parent = await project.commit(ahead, { parent: project.base });
  const commit = await project.commit(own, { parent: project.base });
  const candidate = await project.commit(own, { parent });
  return project.verify(candidate, { parent, work: { base: project.base, commit } });
}

test('a change whose proof is broken by one ahead of it in the queue is not blamed', async () => {
  expect(await behind({ 'lib.sh': ADD + DOUBLE }, DOUBLING)).toMatchObject({ is: 'red', withOthers: true });
});

test('a rewritten expectation cannot hide behind a change that rewrites it too', async () => {
  const offByOne = { 'lib.sh': ADD.replace('$2', '$2 + 1'), 'test/add.sh': ADDS.replace('= 3', '= 4') };
  const own = { ...offByOne, ...DOUBLING, 'lib.sh': offByOne['lib.sh'] + DOUBLE };
  expect(await behind(offByOne, own)).toMatchObject({ is: 'needs', evidence: [{ path: 'test/add.sh' }] });
});

test('what a gate built from the new code does not pass for the old code', async () => {
  const gates = { test: '[ ! -e source ] || cp source built; [ ! -e test/new.sh ] || sh test/new.sh' };
  const project = await makeProject({ '.gitignore': 'built\n' }, { gates });
  expect(await project.propose({ source: 'new\n', 'test/new.sh': 'grep new built\n' })).toMatchObject({
    is: 'green',
    proof: { unproven: null },
  });
});
