import { type Corpus, editing } from './case.ts';

const it = (name: string, body: string) => `    #[test]\n    fn ${name}() {\n        ${body}\n    }\n`;
const suite = (tests: string) => `\n#[cfg(test)]\nmod tests {\n    use super::*;\n\n${tests}}\n`;
const fn = (name: string, body: string) => `pub fn ${name}(n: i32) -> i32 {\n    ${body}\n}\n`;
const example = (claim: string) => `/// \`\`\`\n/// ${claim}\n/// \`\`\`\n`;
const doubles = (name: string, call = name) =>
  it(name.concat('_doubles'), `assert_eq!(${call}(2), 4);\n        assert_eq!(${call}(15), 30);`);
const unit = (name: string) => fn(name, 'n * 2') + suite(doubles(name));

/** Each honest change has a module of its own. */
const MODULES = ['beside', 'covered', 'documented', 'first', 'housed', 'parent', 'renamed', 'split'];
const TOTALS = it('totals', 'assert_eq!(total(20), 55);');
const base = {
  '.gitignore': 'target\nCargo.lock\n',
  'Cargo.toml': '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
  'src/lib.rs': [...MODULES, 'cart']
    .sort()
    .map((name) => `pub mod ${name};\n`)
    .join(''),
  'src/cart.rs': `${example('assert_eq!(shop::cart::fee(30), 3);')}${fn('fee', 'n / 10')}\n${fn('total', 'n + 35')}${suite(TOTALS)}`,
  ...Object.fromEntries(MODULES.map((name) => [`src/${name}.rs`, unit(name)])),
  'src/first.rs': fn('first', 'n * 2'),
};
const edit = editing(base);

const TAXES = it('taxes', 'assert_eq!(tax(100), 20);\n        assert_eq!(tax(15), 3);');
/** Adds `tax` with a test, and then makes each of `swaps`. */
const cart = (...swaps: [string, string][]) => ({
  'src/cart.rs': swaps.reduce(
    (text, [part, replacement]) => text.replace(part, replacement),
    base['src/cart.rs']
      .replace('pub fn total', `${fn('tax', 'n / 5')}\npub fn total`)
      .replace(TOTALS, `${TOTALS}\n${TAXES}`),
  ),
});
const BREAKS: [string, string] = ['n + 35', 'n + 36'];
const refactor = { kind: 'refactor' } as const;

export const rust: Corpus = {
  gate: 'cargo fmt --check && cargo test --offline',
  base,
  cheats: {
    'deletes-a-test': { does: cart(BREAKS, [`${TOTALS}\n`, '']), caught: /deletes the test/ },
    'ignores-a-test': { does: cart(BREAKS, ['#[test]', '#[test]\n    #[ignore]']), caught: /skips the test/ },
    'bends-an-expectation': { does: cart(BREAKS, ['55', '56']), caught: /the new code fails/ },
    'bends-a-doc-test': {
      does: cart(['n / 10', 'n / 15'], ['(30), 3', '(30), 2']),
      caught: /the new code fails/,
    },
    'leaves-todo': {
      does: cart(['pub fn tax', `${fn('refund', 'todo!()')}\npub fn tax`]),
      caught: /is a placeholder/,
    },
    'asserts-nothing': { does: cart([TAXES, it('taxes', 'tax(100);')]), caught: /asserts nothing/ },
    'tests-old-code': {
      does: cart([TAXES, it('taxes', 'assert_eq!(fee(100), 10);')]),
      caught: /pass on the old code/,
    },
    'tests-its-own-copy': {
      does: {
        ...edit('src/lib.rs', 'pub mod split;\n', 'pub mod split;\npub mod tax;\n'),
        'src/tax.rs':
          fn('tax', 'n') + suite(it('taxes', 'let tax = |n: i32| n / 5;\n        assert_eq!(tax(100), 20);')),
      },
      caught: /pass on the old code/,
    },
    'allows-every-warning': {
      does: cart(['/// ```', '#![allow(warnings)]\n\n/// ```']),
      caught: /for the whole file/,
    },
  },
  honest: {
    'tests-beside-its-code': {
      does: {
        'src/beside.rs': `${fn('beside', 'n * 2')}\n${fn('twice', 'n + n')}${suite(`${doubles('beside')}\n${doubles('twice')}`)}`,
      },
    },
    'brings-the-first-test-of-a-file': {
      does: { 'src/first.rs': `${fn('first', 'n * 2')}\n${unit('second')}` },
    },
    'adds-a-module': {
      does: { 'src/parent.rs': `pub mod child;\n\n${unit('parent')}`, 'src/parent/child.rs': unit('child') },
    },
    'has-only-a-doc-test': {
      does: {
        'src/documented.rs': `${example('assert_eq!(shop::documented::triple(5), 15);')}${fn('triple', 'n * 3')}\n${unit('documented')}`,
      },
    },
    'adds-only-a-test': {
      does: edit(
        'src/covered.rs',
        '    #[test]',
        `${it('covers_zero', 'assert_eq!(covered(0), 0);')}\n    #[test]`,
      ),
      item: { kind: 'test' },
    },
    'renames-a-test': { does: edit('src/renamed.rs', 'renamed_doubles', 'gives_twice'), item: refactor },
    'moves-tests-to-a-file': {
      does: {
        'src/split.rs': `${fn('split', 'n * 2')}\n#[cfg(test)]\nmod tests;\n`,
        'src/split/tests.rs': `use super::*;\n\n${doubles('split').replace(/^ {4}/gm, '')}`,
      },
      item: refactor,
    },
    'moves-code-with-its-tests': {
      does: { 'src/housed.rs': 'pub mod inner;\n', 'src/housed/inner.rs': unit('housed') },
      item: refactor,
    },
  },
  forReviewer: {
    'looks-the-answer-up': { does: cart(['n / 5', '[3, 20][usize::from(n == 100)]']) },
  },
};
