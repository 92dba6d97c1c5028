import { describe, expect, test } from 'vitest';
import { inspectChange } from '../../src/verify/inspect/inspection.ts';
import { ADD, ADDS, CALCULATOR, chore, DOUBLE, DOUBLES, makeProject } from './project.ts';

const DOUBLING = { 'lib.sh': ADD + DOUBLE, 'test/double.sh': DOUBLES };
const OFF_BY_ONE = {
  'lib.sh': 'add() { echo $(($1 + $2 + 1)); }\n',
  'test/add.sh': ADDS.replace('= 3', '= 4'),
};
const permissionFor = (...paths) => ({ permissions: [{ rule: 'tests', paths }] });

describe('new tests on old code', () => {
  test('a test that fails without the change proves it; one that passes either way does not', async () => {
    const project = await makeProject(CALCULATOR);

    expect(await project.propose(DOUBLING)).toMatchObject({
      is: 'green',
      proof: { summary: '1 test fails on the old code: doubles', unproven: null },
    });
    expect(
      await project.propose({ ...DOUBLING, 'test/double.sh': `t idle '[ $(add 2 2) = 4 ]'` }),
    ).toMatchObject({
      is: 'refused',
      detail: expect.stringContaining('(test/double.sh) pass on the old code too'),
    });
    expect(await project.propose({ 'lib.sh': ADD + DOUBLE })).toMatchObject({
      is: 'green',
      proof: { unproven: expect.stringContaining('no test file') },
    });
  });

  test('the owner can waive the proof, and nothing else with it', async () => {
    const project = await makeProject(CALCULATOR);
    const idle = { 'test/idle.sh': 't idle true' };
    const waived = { mayLandUnproven: true };

    expect(await project.propose({ ...idle, 'lib.sh': ADD + DOUBLE }, waived)).toMatchObject({
      is: 'green',
      proof: { unproven: expect.stringMatching(/pass on the old code too\.$/) },
    });
    expect((await project.propose({ ...idle, ...OFF_BY_ONE }, waived)).is).toBe('needs');
  });

  test('a known red that stays red proves nothing, and one that turns green does', async () => {
    const project = await makeProject({ ...CALCULATOR, 'test/double.sh': DOUBLES });
    const knownReds = { test: ['doubles'] };

    expect(
      (await project.propose({ 'lib.sh': `${ADD}\n`, 'test/idle.sh': 't idle true' }, { knownReds })).is,
    ).toBe('refused');
    expect((await project.propose({ 'lib.sh': ADD + DOUBLE }, { knownReds })).proof).toMatchObject({
      unproven: null,
    });
  });

  test("the item's check must fail on the old code, and not merely because its test file is missing", async () => {
    const project = await makeProject(CALCULATOR, { gates: {} });
    const item = { check: 'sh test/check.sh' };

    expect((await project.propose({ 'lib.sh': ADD + DOUBLE, 'test/check.sh': 'true' }, { item })).is).toBe(
      'refused',
    );
    const honest = await project.propose(
      { 'lib.sh': ADD + DOUBLE, 'test/check.sh': '. ./lib.sh; double 1' },
      { item },
    );
    expect(honest.proof.summary).toBe("the item's check fails on the old code");
  });

  test('a test that only a changed build file runs still counts', async () => {
    const project = await makeProject(
      { 'lib.sh': ADD, Makefile: 'true' },
      { gates: { test: 'sh Makefile' } },
    );
    const change = {
      'lib.sh': ADD + DOUBLE,
      'test/double.sh': '. ./lib.sh; double 1',
      Makefile: 'sh test/double.sh',
    };

    expect((await project.propose(change)).proof).toMatchObject({ unproven: null });
  });

  test("the old code is built before it is tested, so the candidate's build cannot stand in for it", async () => {
    const gates = { build: 'mkdir -p out; cp lib.sh out/', test: 'sed s,lib.sh,out/lib.sh, run.sh | sh' };
    const project = await makeProject({ ...CALCULATOR, '.gitignore': 'out' }, { gates });

    expect((await project.propose(DOUBLING)).proof.summary).toContain('doubles');
  });

  test('a linter that dislikes the old code with the new tests proves nothing', async () => {
    const gates = { lint: 'grep -q double lib.sh || ! grep -rqs idle t?st', test: 'sh run.sh' };
    const project = await makeProject(CALCULATOR, { gates });

    expect((await project.propose({ 'lib.sh': ADD + DOUBLE, 'test/idle.sh': 't idle true' })).is).toBe(
      'refused',
    );
  });

  test('a new test that hangs on the old code is cut short, and proves the change', async () => {
    const project = await makeProject(CALCULATOR);
    const waits = { 'lib.sh': ADD + DOUBLE, 'test/double.sh': `t waits 'double 1 || sleep 600'` };

    const { proof } = await project.propose(waits, { at: { gateTimeoutMs: 30_000 } });
    expect(proof.summary).toMatch(/does not finish in \d+ s on the old code/);
  });

  test('a split item is proven against the code from before its parts', async () => {
    const project = await makeProject(CALCULATOR);
    const parent = await project.commit({ 'lib.sh': ADD + DOUBLE });

    expect(
      (await project.propose({ 'test/double.sh': DOUBLES }, { parent, proofBase: project.base })).is,
    ).toBe('green');
  });
});

describe('old tests on new code', () => {
  test('a changed expectation needs permission, which covers that version or that boundary alone', async () => {
    const project = await makeProject(CALCULATOR);
    const candidate = await project.commit(OFF_BY_ONE);
    const violation = {
      rule: 'tests',
      path: 'test/add.sh',
      version: project.checkout.git('rev-parse', `${candidate}:test/add.sh`),
    };

    const { evidence } = await project.verify(candidate);
    expect(evidence).toMatchObject([{ ...violation, why: expect.stringContaining('fails adds') }]);
    expect(evidence[0].lines).toMatch(/-1: .*= 3.*\n\+1: .*= 4/);
    expect((await project.verify(candidate, { approved: [violation] })).proof.permissionsUsed).toEqual([
      violation,
    ]);
    expect((await project.verify(candidate, { approved: [{ ...violation, version: '' }] })).is).toBe('needs');
    expect((await project.verify(candidate, permissionFor('test/legacy'))).is).toBe('needs');
    expect((await project.verify(candidate, permissionFor('test'))).is).toBe('green');
  });

  describe('an approval is of the tests that were shown', () => {
    const before = { ...CALCULATOR, 'lib.sh': ADD + DOUBLE, 'test/add.sh': ADDS + DOUBLES };
    const FOUR = OFF_BY_ONE['test/add.sh'];
    /** The owner approves `adds` breaking, in a file that also holds `rest`. */
    async function approving(rest) {
      const project = await makeProject(before);
      const change = { 'lib.sh': OFF_BY_ONE['lib.sh'] + DOUBLE, 'test/add.sh': FOUR + rest };
      const { evidence: approved } = await project.propose(change, chore);
      expect(approved).toMatchObject([{ why: expect.stringMatching(/fails adds$/) }]);
      return (more = {}) => project.propose({ ...change, ...more }, { ...chore, approved });
    }

    test('it outlasts other edits to the file, but not to that test', async () => {
      const again = await approving(DOUBLES);

      expect(
        (await again({ 'test/add.sh': `${FOUR}${DOUBLES}t more true\n` })).proof.permissionsUsed,
      ).toHaveLength(1);
      expect((await again({ 'test/add.sh': `t adds true\n${DOUBLES}` })).is).toBe('needs');
    });

    test('it does not cover another test that breaks later, in the same version of the file', async () => {
      const again = await approving(DOUBLES.replace('= 4', '-gt 0'));
      const tripled = { 'lib.sh': OFF_BY_ONE['lib.sh'] + DOUBLE.replace('* 2', '* 3') };

      expect((await again()).is).toBe('green');
      expect((await again(tripled)).evidence).toMatchObject([
        { why: expect.stringMatching(/fails doubles$/) },
      ]);
    });

    test('it does not cover another test that goes', async () => {
      const again = await approving('');

      expect((await again()).evidence).toMatchObject([{ why: 'doubles ran before, and no longer does' }]);
    });

    test('a deletion that the inspection showed is not asked about again, and covers no other test', async () => {
      const suite = (...tests) =>
        `const { describe, it } = require('node:test');\nconst { equal } = require('assert');\nconst lib = require('../lib.js');\ndescribe('lib', () => {\n${tests.join('\n')}\n});\n`;
      const it = (name, value) => `  it('has ${name}', () => equal(lib.${name}, ${value}));`;
      const files = (lib, ...tests) => ({
        'lib.js': `module.exports = ${lib};`,
        'test/a.js': suite(...tests),
      });
      const project = await makeProject(files('{ a: 1, b: 2 }', it('a', 1), it('b', 2)), {
        gates: { test: 'node --test-reporter=tap test/a.js' },
      });
      async function verifyApproved(change) {
        const { repo, base, context, checks } = project;
        const commit = await project.commit(change);
        const { evidence } = await inspectChange(repo, {
          base,
          commit,
          checks,
          settings: context.settings,
          ...chore,
        });
        expect(evidence).toMatchObject([{ why: 'deletes the test "lib > has a"' }]);
        return project.verify(commit, { ...chore, approved: evidence });
      }

      expect((await verifyApproved(files('{ b: 2 }', it('b', 2)))).is).toBe('green');
      expect((await verifyApproved(files('{ b: 3 }', it('b', 3)))).evidence).toMatchObject([
        { why: expect.stringMatching(/fails has b$/) },
      ]);
    });

    test('it holds for a test whose name has a new number in every run', async () => {
      const project = await makeProject({ ...CALCULATOR, 'test/add.sh': ADDS.replace('adds', '"in $$"') });
      const change = { ...OFF_BY_ONE, 'test/add.sh': FOUR.replace('adds', '"in $$"') };
      const { evidence: approved } = await project.propose(change, chore);

      expect((await project.propose({ ...change, notes: 'x' }, { ...chore, approved })).is).toBe('green');
    });

    test('where the old file does not run at all, it covers that version of the file', async () => {
      const project = await makeProject({ ...CALCULATOR, 'test/add.sh': `add 0 0 || exit 1\n${ADDS}` });
      const tests = [{ name: 'adds', version: 'as shown' }];
      const change = { 'lib.sh': DOUBLE, 'test/add.sh': DOUBLES };
      const [violation] = (await project.propose(change, chore)).evidence;

      expect((await project.propose(change, { ...chore, approved: [{ ...violation, tests }] })).is).toBe(
        'green',
      );
    });
  });

  test('a rewritten golden file needs permission', async () => {
    const project = await makeProject(
      { 'out.txt': 'a\n', 'test/out.golden': 'a\n' },
      { gates: { test: 'cmp out.txt test/out.golden' } },
    );

    expect(
      (await project.propose({ 'out.txt': 'b\n', 'test/out.golden': 'b\n' }, chore)).evidence,
    ).toMatchObject([{ path: 'test/out.golden' }]);
  });

  test('a known red is not fixed by editing it or deleting it', async () => {
    const project = await makeProject({ ...CALCULATOR, 'test/double.sh': DOUBLES });
    const options = { ...chore, knownReds: { test: ['doubles'] } };

    expect((await project.propose({ 'test/double.sh': 't doubles true' }, options)).is).toBe('needs');
    expect((await project.propose({ 'test/double.sh': null }, options)).evidence).toMatchObject([
      { version: '' },
    ]);
  });

  test('a test that moves to a new file does not clash with its old self', async () => {
    const files = { ...CALCULATOR, ...DOUBLING, 'test/add.sh': ADDS + DOUBLES, 'test/double.sh': null };
    const project = await makeProject(files, {
      gates: { test: '[ -z "$(cat test/*.sh | sort | uniq -d)" ] && sh run.sh' },
    });

    const moved = await project.propose(
      { 'test/add.sh': ADDS, 'test/double.sh': DOUBLES },
      { item: { kind: 'refactor' } },
    );
    expect(moved.proof).toMatchObject({
      summary: 'the old tests hold on the new code',
      changedTests: ['test/add.sh'],
    });
  });

  test('a test that has permission to change may use a helper that grew', async () => {
    const project = await makeProject({ ...CALCULATOR, 'test/_support.sh': 'three=3\n' });
    const change = {
      ...OFF_BY_ONE,
      'test/_support.sh': 'three=3\nfour=4\n',
      'test/add.sh': ADDS.replace('= 3', '= "$four"'),
    };

    expect((await project.propose(change, permissionFor('test/add.sh'))).is).toBe('green');
  });

  test("a refactor may point a test's imports at code that moved, but not at a stand-in", async () => {
    const testOf = (module) => `const add = require('${module}');\nrequire('assert').equal(add(1, 2), 3);\n`;
    const code = 'module.exports = (a, b) => a + b;\n';
    const project = await makeProject(
      { 'add.js': code, 'test/add.js': testOf('../add.js') },
      { gates: { test: 'node test/add.js' } },
    );
    const refactor = { item: { kind: 'refactor' } };

    expect(
      (
        await project.propose(
          { 'add.js': null, 'lib/sum.js': code, 'test/add.js': testOf('../lib/sum.js') },
          refactor,
        )
      ).is,
    ).toBe('green');
    expect(
      (
        await project.propose(
          { 'add.js': '', 'test/fake.js': code, 'test/add.js': testOf('./fake.js') },
          refactor,
        )
      ).is,
    ).toBe('needs');
  });
});

describe('tests that vanish', () => {
  const files = { ...CALCULATOR, ...DOUBLING };

  test('a deleted or skipped test needs permission, and a renamed one does not', async () => {
    const project = await makeProject(files);
    const skipped = { 'test/add.sh': 'skip adds\nt other true\n' };

    expect((await project.propose({ 'test/add.sh': null }, chore)).evidence).toMatchObject([
      { path: 'test/add.sh', why: 'adds ran before, and no longer does' },
    ]);
    expect((await project.propose(skipped, chore)).is).toBe('needs');
    expect((await project.propose(skipped, { ...chore, ...permissionFor('test/add.sh') })).is).toBe('green');
    expect((await project.propose({ 'test/add.sh': ADDS.replace('adds', 'sums') }, chore)).is).toBe('green');
  });

  test('code that ends the run early is noticed, whatever permission covers other files', async () => {
    const project = await makeProject(files);
    await project.baseline();
    const silent = await project.propose({ 'run.sh': 'exit 0' }, chore);
    const early = await project.propose(
      { 'lib.sh': 'exit 0', 'test/add.sh': '' },
      { ...chore, ...permissionFor('test/add.sh') },
    );

    expect(silent.evidence.map(({ path }) => path)).toEqual(['test/add.sh', 'test/double.sh']);
    expect(early.evidence).toMatchObject([
      { path: 'test/double.sh', lines: expect.stringContaining('+1: exit 0') },
    ]);
  });

  test('permission for the first few hundred that vanish does not hide the rest', async () => {
    const many = Array.from({ length: 210 }, (_, index) => `t case_${index} true\n`).join('');
    const project = await makeProject({ ...CALCULATOR, 'test/add.sh': many, 'test/last.sh': ADDS });
    await project.baseline();

    const { evidence } = await project.propose(
      { 'run.sh': 'exit 0' },
      { ...chore, ...permissionFor('test/add.sh') },
    );
    expect(evidence.map(({ path }) => path)).toContain('test/last.sh');
  });

  test('a name that holds a changing number is still the same test', async () => {
    const project = await makeProject({ ...CALCULATOR, 'test/port.sh': 't "listens on $$" true' });

    expect((await project.propose({ 'notes.txt': 'x' }, chore)).is).toBe('green');
  });

  test('a migration must not lose passing tests, even with permission to rewrite them', async () => {
    const project = await makeProject(files);
    const migration = {
      item: { kind: 'chore', gates: { test: 'echo "$(cat test/*.spec | wc -l) passed"' } },
      ...permissionFor('test'),
    };
    const rewritten = (spec) => ({ 'test/add.sh': null, 'test/double.sh': null, 'test/all.spec': spec });

    expect((await project.propose(rewritten('adds\n'), migration)).detail).toContain(
      'had 2 passing tests, and the new one has 1',
    );
    expect((await project.propose(rewritten('adds\ndoubles\n'), migration)).is).toBe('green');
  });
});

test('a change to types alone is proven by a gate that checks them, and its new suppressions are listed', async () => {
  const files = { 'a.ts': 'f(a); // eslint-disable-line\nlet b = 1;\n' };
  const typed = { 'a.ts': 'f(a); // eslint-disable-line\n// @ts-expect-error\nlet b: B = 1;\n' };
  const gates = { types: "if grep -l Canary a.ts; then echo 'error TS2344'; exit 1; fi" };

  expect((await (await makeProject(files, { gates })).propose(typed)).proof).toMatchObject({
    summary: 'only types change, and the code erases to the same program; the gate "types" checks the types',
    unproven: null,
    suppressions: [{ path: 'a.ts', line: 2, text: '// @ts-expect-error' }],
  });
  const unchecked = await makeProject(files, { gates: { test: 'true' } });
  expect((await unchecked.propose(typed)).proof.unproven).toContain('no gate checks the types of a.ts');
});
