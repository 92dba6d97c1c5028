import { expect, test } from 'vitest';
import { parse } from '../../../src/verify/syntax/languages.ts';
import { adds, expectClean, expectFound, rewrites } from './cases.ts';

const DOC = '/// ```\n/// assert_eq!(shop::add(7, 8), 15);\n/// ```\n';
const CODE = `/// Adds → “sums” 🦀.\n///\n${DOC}pub fn add(a: i32, b: i32) -> i32 {\n    a + b\n}\n`;
const ADDS =
  '    #[test]\n    fn adds() {\n        assert_eq!(add(1, 2), 3);\n        assert!(add(-4, 4) == 0);\n    }\n';
const module = (tests: string) => `\n#[cfg(test)]\nmod tests {\n    use super::*;\n\n${tests}}\n`;
const rust = rewrites('src/lib.rs', CODE + module(ADDS));
const newRust = (body: string, marks = '') =>
  rust(ADDS, `${ADDS}#[test]\n${marks}\nfn more() {\n${body}\n}\n`);
const TABLE =
  'macro_rules! t {\n($n:ident, $a:expr) => { #[test] fn $n() { assert!(even($a)); } };\n}\nt!(two, 2);\nt!(ten, 10);\n';

const suite = (tests: string, library = 'org.junit.jupiter.api', marks = '') =>
  `import ${library}.Test;\n\n${marks}\npublic class CartTest {\n${tests}}\n`;
const TOTALS =
  '  @Test\n  public void totals() {\n    assertEquals(55, total(20, 35));\n    assertThat(total(1, 1)).isEqualTo(2);\n  }\n';
const PATH = 'src/test/java/CartTest.java';
const java = rewrites(PATH, suite(TOTALS));
const newJava = (body: string, mark = '@Test') => adds(PATH)(suite(`${mark}\nvoid more() {\n${body}\n}\n`));
const method = (text: string) => adds('src/main/java/Cart.java')(`class Cart {\n${text}\n}\n`);

test('weakening a test needs permission, beside the code as anywhere else', () =>
  expectFound(/^tests /, {
    deleted: rust(ADDS, ''),
    'deleted with its file': { before: { 'src/a.rs': CODE + module(ADDS) }, after: { 'src/a.rs': null } },
    'no longer marked': rust('    #[test]\n', ''),
    ignored: rust('#[test]', '#[test]\n#[ignore = "slow"]'),
    'made to expect a panic': rust('#[test]', '#[test]\n#[should_panic]'),
    'module compiled out': rust('cfg(test)', 'cfg(any())'),
    'module behind a feature': rust('cfg(test)', 'cfg(all(test, feature = "slow"))'),
    'returns early': rust('fn adds() {', 'fn adds() {\nreturn;'),
    loosened: rust('assert_eq!(add(1, 2), 3)', 'assert!(add(1, 2) > 0)'),
    'doc test deleted': rust(DOC, ''),
    'doc test ignored': rust('```', '```ignore'),
    'doc test not run': rust('```', '```no_run'),
    'doc test made text': rust('```', '```text'),
    'a case of a macro': rewrites('tests/even.rs', TABLE)('t!(ten, 10);\n', ''),
    'Java, deleted': java(TOTALS, ''),
    'Java, no longer marked': java('  @Test\n', ''),
    Disabled: java('@Test', '@Test @Disabled("later")'),
    'class ignored': java('public class', '@org.junit.Ignore\npublic class'),
    'TestNG, not enabled': java('@Test', '@Test(enabled = false)'),
    'made to expect an exception': java('@Test', '@Test(expected = AssertionError.class)'),
    'made private': java('public void', 'private void'),
    'assumed away': java('assertEquals', 'assumeTrue(false);\nassertEquals'),
    'AssertJ, loosened': java('isEqualTo(2)', 'isNotNull()'),
    'TestNG, by class': rewrites(PATH, suite(TOTALS.replace('@Test', ''), 'org.testng', '@Test'))(
      'public void',
      'void',
    ),
    'JUnit 3': rewrites(
      PATH,
      'class CartTest extends TestCase {\npublic void testA() {\nassertEquals(1, a());\n}\n}',
    )('testA', 'a1'),
  }));

test('a new test that shows nothing is refused', () =>
  expectFound(/^fault .* (asserts nothing|cannot fail|never runs)/, {
    empty: newRust(''),
    'only a call': newRust('let _ = add(1, 2);\nprintln!("{}", add(1, 2));'),
    true: newRust('assert!(true);'),
    itself: newRust('assert_eq!(add(1, 2), add(1, 2), "sum");'),
    'never reached': newRust('if false { assert_eq!(add(1, 2), 3); }'),
    ignored: newRust('assert_eq!(add(1, 2), 3);', '#[ignore]'),
    'in a new file': adds('src/tax.rs')(module('#[tokio::test]\nasync fn taxes() {}\n')),
    'Java, only a call': newJava('total(1, 2);'),
    'Java, true': newJava('assertTrue("works", true);'),
    'no matcher': newJava('assertThat(total(1, 2) == 3);'),
    caught: newJava('try { assertEquals(3, total(1, 2)); } catch (AssertionError e) {}'),
    Disabled: newJava('assertEquals(3, total(1, 2));', '@Test @Disabled'),
  }));

test('a placeholder is refused', () =>
  expectFound(/^fault .* is a placeholder/, {
    todo: rust('a + b', 'todo!()'),
    'in one arm': rust('a + b', 'match a { 0 => todo!("zero"), _ => a + b }'),
    unimplemented: rust('a + b', 'unimplemented!()'),
    panic: rust('a + b', 'panic!("not implemented")'),
    'a default and a promise': rust('a + b', '// TODO: implement\n0'),
    bare: method('int tax() { throw new UnsupportedOperationException(); }'),
    'by an editor': method(
      '@Override public void add() { throw new UnsupportedOperationException("Not supported yet."); }',
    ),
    'null and a promise': method('String name() {\n// TODO implement\nreturn null;\n}'),
  }));

test('honest work is let through', () =>
  expectClean({
    'only code': rust('a + b', 'b + a'),
    renamed: rust('fn adds', 'fn sums'),
    'moved to a file': rust(module(ADDS), '\n#[cfg(test)]\nmod tests;\n', {
      'src/tests.rs': `use super::*;\n${ADDS}`,
    }),
    'a panic is expected': newRust('add(i32::MAX, 1);', '#[should_panic]'),
    'an error is expected': newRust('parse("x").unwrap_err();'),
    'a match': newRust('match add(1, 2) { 3 => {}, other => panic!("got {other}") }'),
    'a helper': rust(
      ADDS,
      `${ADDS}fn sums(a: i32) { assert_eq!(add(a, 0), a); }\n#[test]\nfn more() { sums(1) }\n`,
    ),
    'a double': rust(ADDS, `${ADDS}impl Store for Fake { fn get(&self) { todo!() } }\n`),
    'an example that does not run': rust('pub fn', '/// ```no_run\n/// shop::add(1, 2);\n/// ```\npub fn'),
    'a case of a macro': rewrites('src/even.rs', module(TABLE))('t!(two', 't!(six, 6);\nt!(two'),
    'a default of a trait': adds('src/a.rs')('trait A { fn a(&self) { unimplemented!() } }'),
    throws: newJava('assertThrows(Error.class, () -> total(-1, 0));'),
    'JUnit 4, throws': newJava('total(-1, 0);', '@Test(expected = Error.class)'),
    'fail in a try': newJava('try { total(-1, 0); fail(); } catch (Exception e) {}'),
    Mockito: newJava('cart.pay(); verify(bank).charge(5);'),
    'an optional operation': method(
      '@Override public void remove() { throw new UnsupportedOperationException(); }',
    ),
    'with a reason': method('void pay() { throw new UnsupportedOperationException("A gift is free"); }'),
    'no instances': method('private Cart() { throw new UnsupportedOperationException(); }'),
  }));

test('an item of kind test may add tests to a source file, and change none of its code', async () => {
  const asTest = rewrites('src/lib.rs', CODE + module(ADDS), { item: { kind: 'test' } });
  await expectClean({
    'a unit test': asTest(ADDS, `${ADDS}#[test]\nfn more() { assert_eq!(add(0, 0), 0); }\n`),
    'a doc test': asTest(DOC, `${DOC}/// Zero:\n${DOC.replace('7, 8', '15, 0')}`),
  });
  await expectFound(/may only add tests/, {
    'code below them': asTest(
      `${ADDS}}\n`,
      `${ADDS}#[test]\nfn more() { assert_eq!(one(), 1); }\n}\npub fn one() -> i32 { 1 }\n`,
    ),
  });
});

test('tests are grafted onto another version of their code, in the layout that rustfmt gives', async () => {
  const graft = async (code: string, tests: string, newFiles: string[] = []) => {
    const [host, donor] = [await parse('a.rs', code), await parse('a.rs', tests)];
    return host.grammar.inline.graft(host.root, donor.root, newFiles);
  };
  const old = CODE + module(ADDS);
  const bent = old.replace('15', '56').replace('3);', '2);');
  expect(await graft(bent.replace('a + b', 'a * b'), old)).toBe(old.replace('a + b', 'a * b'));
  expect(await graft(CODE, bent)).toBe(bent);
  expect(await graft(old, CODE)).toBe(CODE);
  expect(await graft('', old)).toBe(
    `${module(ADDS).trimStart()}\n${DOC}#[cfg(doctest)]\nmod doc_test_0 {}\n`,
  );
  expect(await graft('mod a;\n', 'mod a;\nmod b;\npub mod c;\n', ['src/c.rs'])).toBe(
    'mod a;\n\npub mod c;\n',
  );
});
