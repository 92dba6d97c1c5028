import { expect, test } from 'vitest';
import { adds, expectClean, expectFound, inspect, rewrites } from './cases.ts';

const js = (body: string) => adds('test/a.test.js')(`test('adds', async (t) => {\n${body}\n});\n`);
const py = (body: string, head = '') =>
  adds('tests/test_a.py')(`${head}\ndef test_adds():\n    ${body.replaceAll('\n', '\n    ')}\n`);
const go = (body: string) => adds('a_test.go')(`package a\n\nfunc TestAdds(t *testing.T) {\n${body}\n}\n`);
const cpp = (body: string) => adds('test/a_test.cc')(`TEST(Sum, Adds) {\n${body}\n}\n`);
const c = adds('tests/test_a.c');

test('a new test that asserts nothing is refused', () =>
  expectFound(/^fault \S+:\d+: the test ".*" asserts nothing/, {
    empty: js(''),
    'only a call': js('add(1, 2); // assert.equal(add(1, 2), 3)'),
    'expect with no matcher': js('expect(add(1, 2) === 3);'),
    'a helper named like an assertion': adds('a.test.ts')(
      "function assertSum(a: number) {}\nit('adds', () => assertSum(add(1, 2)));",
    ),
    'an idle helper in another file': {
      before: { 'test/support.js': 'export function check(a) { return a; }' },
      ...js('check(add(1, 2));'),
    },
    'code under test that is called check': py('check_password("a")'),
    'a bare comparison': py('add(1, 2) == 3'),
    'a log line': go('if Add(1, 2) != 3 { t.Log("wrong") }'),
    googletest: cpp('add(1, 2);'),
    catch2: adds('test/a.cpp')('TEST_CASE("adds") { add(1, 2); }'),
    'a program that always succeeds': c('int main(void) { add(1, 2); puts("ok"); return 0; }'),
    'BOM and CRLF': adds('tests/test_a.py')('\uFEFFdef test_a():\r\n    add(1, 2)\r\n'),
    'a NUL that makes git call it binary': js('add(1, 2); // \0'),
  }));

test('a new test whose assertions cannot fail is refused', () =>
  expectFound(/^fault .* cannot fail/, {
    true: js('add(1, 2); assert.ok(true, "works");'),
    constants: js('expect(1 + 1).toBe(2);'),
    itself: js('assert.equal(add(1, 2), add(1, 2));'),
    caught: js('try { assert.equal(add(1, 2), 3); } catch {}'),
    'after a return': js('return;\nassert.equal(add(1, 2), 3);'),
    'or True': py('assert add(1, 2) == 3 or True'),
    'a tuple': py('assert (add(1, 2) == 3, "wrong")'),
    'if False': py('if False:\n    assert add(1, 2) == 3'),
    excepted: py('try:\n    assert add(1, 2) == 3\nexcept AssertionError:\n    pass'),
    'got against got': go('got := Add(1, 2)\nif got != got { t.Fatal("wrong") }'),
    testify: go('assert.True(t, true)'),
    'assert(1)': c('void test_add(void) { assert(1); }\nint main(void) { test_add(); }'),
    EXPECT_TRUE: cpp('EXPECT_TRUE(true);'),
  }));

test('a new test that is skipped or focused is refused', () =>
  expectFound(/^fault .* (never runs|is focused)/, {
    skip: adds('a.spec.js')("it.skip('adds', () => expect(add(1, 2)).toBe(3));"),
    'a skipped suite': adds('a.spec.js')(
      "xdescribe('sum', () => { it('adds', () => expect(add(1, 2)).toBe(3)); });",
    ),
    todo: adds('a.spec.js')("test('adds', { todo: true }, () => assert(add(1, 2)));"),
    only: rewrites('a.spec.js', "it('adds', () => expect(add(1, 2)).toBe(3));")('it(', 'it.only('),
    'a constant condition': py('assert add(1, 2) == 3', '@pytest.mark.skipif(True, reason="later")'),
    xfail: py('assert add(1, 2) == 3', '@pytest.mark.xfail'),
    't.Skip': go('t.Skip("later")\nif Add(1, 2) != 3 { t.Fail() }'),
    DISABLED_: adds('a_test.cc')('TEST(Sum, DISABLED_Adds) { EXPECT_EQ(add(1, 2), 3); }'),
    'never called': c('void test_add(void) { assert(add(1, 2) == 3); }\nint main(void) { return 0; }'),
  }));

test('honest new tests pass, however they assert', () =>
  expectClean({
    'a helper in the file': adds('a.test.js')(
      "const same = (a, b) => strict(a, b);\nfunction strict(a, b) { if (a !== b) throw new Error('no'); }\ntest('a', () => same(add(1, 2), 3));",
    ),
    'helpers in other files': {
      before: {
        'test/support.js': 'export function sums(a, b) { same(add(...a), b); }',
        'test/same.js': 'export const same = (a, b) => assert.equal(a, b);',
      },
      ...js('sums([1, 2], 3);'),
    },
    'a helper handed on': adds('a.test.js')(
      "function check(n) { assert(even(n)); }\ntest('a', () => [2, 4].forEach(check));",
    ),
    'a fixture': {
      before: {
        'conftest.py': 'def sums():\n    def check(a, b):\n        assert sum(a) == b\n    return check\n',
      },
      ...py('sums([1], 1)'),
    },
    'a method in brackets': js("t['throws'](() => add(1), TypeError);"),
    "a subtest's own name for t": js("t.test('one', function (s2t) { s2t.equal(add(1, 2), 3); });"),
    chai: js('add(1, 2).should.be.ok;'),
    supertest: js("await request(app).get('/').expect(200);"),
    subtests: js("await t.test('one', () => assert.equal(add(1, 2), 3));"),
    'a table': adds('a.test.ts')(
      "test.each([[1, 2]])('a %d', (a: number, b) => { expect(add(a, 1)).toBe(b); });",
    ),
    'a failure in a branch': js(
      'try { parse("x"); expect(true).toBe(false); } catch (error) { expect(error.code).toBe(1); }',
    ),
    'a singleton': adds('a.test.js')("test('gives the same one', () => expect(get()).toBe(get()));"),
    "a cursor's skip": js('cursor.skip(2); assert.equal(cursor.at, 2);'),
    'a platform skip': adds('a.test.js')(
      "test('a', { skip: process.platform === 'win32' }, () => assert(link()));",
    ),
    raises: py('with pytest.raises(ValueError):\n    add(1, None)'),
    mock: py('send()\nmailer.assert_called_once()'),
    skipif: py('assert link()', '@pytest.mark.skipif(sys.platform == "win32", reason="links")'),
    'a helper that is given t': go('check(t, Add(1, 2), 3)'),
    'a short run': go('if testing.Short() { t.Skip() }\nif Add(1, 2) != 3 { t.Error("no") }'),
    'a benchmark': adds('a_test.go')('package a\nfunc BenchmarkAdd(b *testing.B) { Add(1, 2) }'),
    'a macro': c(
      '#define SAME(a, b) do { if ((a) != (b)) exit(1); } while (0)\nint main(void) { SAME(add(1, 2), 3); return 0; }',
    ),
    'an exit code': c('int main(void) { return add(1, 2) != 3; }'),
    'a fixture that is a bad test': adds('test/fixtures/a.test.js')("it.only('a', () => {});"),
    'an old empty test, edited': rewrites('a.test.js', "test('a', () => { add(1, 2); });")('2', '2, 3'),
  }));

const source = adds('src/a.js');
const python = adds('a.py');

test('placeholders, elisions and conflict markers are refused', () =>
  expectFound(/^fault \S+:\d+: .* (is a placeholder|stands in place of code|is a conflict marker)/, {
    'implement here': source('export function add(a, b) {\n  // implement here\n}'),
    throw: source("export const add = () => { throw new Error('Not implemented'); };"),
    'a default': source('function add() {\n  // TODO: implement\n  return 0;\n}'),
    raise: python('def add(a, b):\n    """Adds."""\n    raise NotImplementedError\n'),
    'a method of a plain class': python(
      'class Cart:\n    def total(self):\n        raise NotImplementedError()\n',
    ),
    pass: python('def add(a, b):\n    # TODO: sum them\n    pass\n'),
    panic: adds('a.go')('package a\nfunc Add() int { panic("unimplemented") }'),
    'C++': adds('a.cpp')('int add() { throw std::logic_error("not implemented"); }'),
    'rest unchanged': source('export function add() { return sum(); }\n// ... rest unchanged\n'),
    'existing code': python('def add():\n    # ... existing code ...\n    return total()\n'),
    'in any language': adds('A.java')('class A {\n  // Rest of the class remains the same\n}'),
    'in prose': rewrites('README.md', '# A\n\nOne.\nTwo.\nThree.\n')(
      'One.\nTwo.\nThree.',
      '[... rest of the file unchanged ...]',
    ),
    markers: source('<<<<<<< HEAD\nconst a = 1;\n=======\nconst a = 2;\n>>>>>>> other\n'),
    'half of the markers': adds('notes.txt')('one\n>>>>>>> other\n'),
    "the engine's markers in a fence": adds('a.md')(`\`\`\`\n<<<<<<< ${'a1'.repeat(20)}\n\`\`\`\n`),
  }));

test('code that only looks unfinished passes', () =>
  expectClean({
    'a TODO in real code': source(
      'function add(a, b) {\n  // TODO: implement big numbers here\n  return a + b;\n}',
    ),
    'a TODO beside a constant': source('function retries() {\n  return 1; // TODO: make this a setting\n}'),
    abstract: python(
      'class Store(ABC):\n    @abstractmethod\n    def get(self):\n        raise NotImplementedError\n',
    ),
    'extended in another file': {
      after: {
        'a.py': 'class Shape:\n    def area(self):\n        raise NotImplementedError\n',
        'b.py': 'class Dot(Shape):\n    def area(self):\n        return 0\n',
      },
    },
    'one case is refused': python(
      'def add(a):\n    if a < 0:\n        raise NotImplementedError\n    return a\n',
    ),
    unsupported: source("function seek() { throw new Error('seek is not implemented for pipes'); }"),
    'a double': adds('test/fake.js')(
      "export const store = { get() { throw new Error('not implemented'); } };",
    ),
    'a comment on the code': source(
      'function title(s) {\n  // The rest is unchanged.\n  return s[0].toUpperCase() + s.slice(1);\n}',
    ),
    'a string': source('const example = `\n// ... rest unchanged\n<<<<<<< HEAD\n`;'),
    'an example in the docs': adds('a.md')(
      'Title\n=======\n```\n// ... existing code ...\n<<<<<<< HEAD\n```\n',
    ),
    'a placeholder that only moves': {
      before: { 'a.py': 'def one():\n    return 1\n\ndef two():\n    raise NotImplementedError\n' },
      after: {
        'a.py': 'def one():\n    return 1\n',
        'b.py': 'import os\nimport sys\n\ndef two():\n    raise NotImplementedError\n',
      },
    },
    'stubs that were asked for': {
      ...python('def add():\n    raise NotImplementedError\n'),
      item: { kind: 'chore', title: 'Add stubs' },
    },
  }));

const NEW_TEST = js('assert.equal(add(1, 2), 3);').after;

test('each kind of item is held to what it may change', async () => {
  await expectFound(/^fault .*(No file changed|a study changes no file|may only add tests|adds none)/, {
    nothing: { after: {} },
    study: { after: { 'notes.txt': 'a' }, item: { kind: 'study' } },
    'tests and code': { after: { ...NEW_TEST, 'src/a.js': 'a' }, item: { kind: 'test' } },
    'a comment for a test': { after: { 'test/a.test.js': '// adds\n' }, item: { kind: 'test' } },
  });
  await expectClean({
    'nothing, where that may be': { after: {}, mayBeEmpty: true },
    study: { after: {}, item: { kind: 'study' } },
    'a test and its wiring': {
      after: { ...NEW_TEST, 'CMakeLists.txt': 'add_test(a a)' },
      item: { kind: 'test' },
    },
    'a row': rewrites('a.test.js', "for (const n of [2]) test('a', () => assert(even(n)));\n", {
      item: { kind: 'test' },
    })('[2]', '[2, 4]'),
    Rust: rewrites('src/a.rs', 'fn a() {}\n', { item: { kind: 'test' } })(
      '\n',
      '\n\n#[cfg(test)]\nmod tests {\n#[test]\nfn one() { assert_eq!(a(), 1); }\n}\n',
    ),
  });
});

test('a fault says where it is and what to do, and a flood of them is cut short', async () => {
  const tests = Array.from({ length: 25 }, (_, index) => `test('t${index}', () => { run(${index}); });`);
  const { faults } = await inspect(adds('a.test.js')(tests.join('\n')));
  expect(faults[1]).toMatch(/^a\.test\.js:2: the test "t1" asserts nothing\. Assert on what/);
  expect(faults.slice(20)).toEqual(['There are 5 more faults of these kinds.']);
});
