// Benchmarks and same-output commands, with real processes. The gains are large, so that a busy machine changes no verdict.

import { expect, test } from 'vitest';
import { verifyDelivery } from '../../src/verify/delivery.ts';
import { ADD, CALCULATOR, makeProject } from '../verify/project.ts';

const SLOW = 'add() { sleep 0.5; echo $(($1 + $2)); }\n';
const BENCH = { ...CALCULATOR, 'lib.sh': SLOW, 'bench.sh': '. ./lib.sh\nadd 20 22\necho "took $$ ms"\n' };
const perf = (more = {}) => ({ item: { kind: 'perf', benchmark: 'sh bench.sh', gain: '2x', ...more } });
const refused = (text: string) => ({ is: 'refused', detail: expect.stringContaining(text) });
const unproven = (text: string) => ({ is: 'green', proof: { unproven: expect.stringContaining(text) } });

test('a gain lands with its ratio, and the build is not timed', async () => {
  const project = await makeProject({ ...BENCH, Makefile: 'all:\n\tsleep 2\n' });
  expect(await project.propose({ 'lib.sh': ADD }, perf({ benchmark: 'make && sh bench.sh' }))).toMatchObject({
    proof: { unproven: null, speedup: expect.stringMatching(/× faster, spread .*–.*×/) },
  });
});

test.each([
  ['no change in speed', { 'lib.sh': `${SLOW}# faster\n` }, '2× wanted'],
  ['an edited benchmark', { 'lib.sh': `${SLOW}#\n`, 'bench.sh': 'echo 42\n' }, 'may not change'],
  ['less work', { 'lib.sh': `[ $0 = bench.sh ] && exit\n${SLOW}` }, 'does not do the same work'],
  ['a benchmark that fails', { 'lib.sh': `[ $0 = bench.sh ] && exit 3\n${SLOW}` }, 'exit code 3'],
  [
    'a result saved by an earlier run',
    { 'lib.sh': 'add() { [ -e saved ] || sleep 0.5; touch saved; echo $(($1 + $2)); }\n' },
    '2× wanted',
  ],
])('%s is no gain', async (_, change, why) => {
  expect(await (await makeProject(BENCH)).propose(change, perf())).toMatchObject(refused(why));
});

test('the benchmark is the one that the owner saw, whatever an earlier item did to it', async () => {
  const project = await makeProject(BENCH);
  const parent = await project.commit({ 'bench.sh': '. ./lib.sh\nother\n' }, { parent: project.base });
  expect(await project.propose({ 'lib.sh': ADD }, { ...perf(), parent, seenAt: project.base })).toMatchObject(
    {
      proof: { unproven: null, summary: expect.stringContaining('bench.sh as it was when you saw the item') },
    },
  );
});

test('a benchmark that fails on the old code goes to the owner', async () => {
  const project = await makeProject(BENCH);
  expect(await project.propose({ 'lib.sh': ADD }, perf({ benchmark: 'sh nowhere.sh' }))).toMatchObject({
    proof: { needsOwner: true, unproven: expect.stringContaining('no gain was measured') },
  });
});

test.each([
  ['echo $$', unproven('print different things')],
  ['echo hello >&2', unproven('prints nothing')],
  ['echo hello; exit 4', unproven('fails with exit code 4')],
  ['grep -q "#" lib.sh && printf "\\376" || printf "\\377"', refused('1 of 1 lines differ')],
  ['[ -e built ] || echo building; touch built; pwd', { proof: { unproven: null } }],
])('the same-output command %j', async (sameOutput, verdict) => {
  const project = await makeProject(CALCULATOR);
  const item = { kind: 'refactor', sameOutput, inputs: [] };
  expect(await project.propose({ 'lib.sh': `${ADD}#\n` }, { item })).toMatchObject(verdict);
});

test('a check that no longer passes makes the delivery red', async () => {
  const { context, base, checks } = await makeProject(CALCULATOR);
  const items = [
    { id: 'A', title: 'Add', check: 'test -e lib.sh' },
    { id: 'B', title: 'Notes', check: 'test -e notes' },
  ];
  expect(await verifyDelivery(context, { commit: base, checks, knownReds: {}, items })).toMatchObject({
    is: 'red',
    broken: { ids: 'B', command: 'test -e notes' },
  });
});
