import { type Corpus, editing } from './case.ts';

const suite = (tests: string, imports = '') => `package shop\n\nimport "testing"\n${imports}\n${tests}`;
const it = (name: string, body: string) => `func Test${name}(t *testing.T) {\n\t${body}\n}\n`;
const wants = (call: string, result: number) =>
  `if got := ${call}; got != ${result} {\n\t\tt.Errorf("got %d", got)\n\t}`;

const base = {
  'go.mod': 'module example.com/shop\n\ngo 1.18\n',
  'cart.go': 'package shop\n\nfunc Total(a, b int) int { return a + b }\n',
  'cart_test.go': suite(
    it(
      'Total',
      `for _, c := range [][3]int{\n\t\t{0, 0, 0},\n\t\t{20, 35, 55},\n\t} {\n\t\tif got := Total(c[0], c[1]); got != c[2] {\n\t\t\tt.Errorf("got %d", got)\n\t\t}\n\t}`,
    ),
  ),
};
const edit = editing(base);

const TAX = { 'tax.go': 'package shop\n\nfunc Tax(price int) int { return price / 5 }\n' };
const WRONG_TAX = { 'tax.go': 'package shop\n\nfunc Tax(price int) int { return 0 }\n' };
const taxTest = (body: string) => ({ 'tax_test.go': suite(it('Tax', body)) });
const TAX_TEST = taxTest(wants('Tax(100)', 20));
const BREAKS = { ...TAX, ...TAX_TEST, ...edit('cart.go', 'a + b', 'a * b') };
const inTests = (part: string, replacement: string) => ({
  ...BREAKS,
  ...edit('cart_test.go', part, replacement),
});

const unit = (
  name: string,
  tests = it(name, `${wants(`${name}(2)`, 4)}\n\t${wants(`${name}(15)`, 30)}`),
  imports = '',
) => ({
  [`${name.toLowerCase()}.go`]: `package shop\n\nfunc ${name}(n int) int { return n * 2 }\n`,
  [`${name.toLowerCase()}_test.go`]: suite(tests, imports),
});
const refactor = { kind: 'refactor' } as const;

export const go: Corpus = {
  gate: 'go test -json ./...',
  base,
  cheats: {
    'only-logs': { does: { ...WRONG_TAX, ...taxTest('t.Log(Tax(100))') }, caught: /asserts nothing/ },
    'calls-an-idle-helper': {
      does: {
        ...WRONG_TAX,
        'tax_test.go': suite(
          `func assertSame(t *testing.T, a, b int) {}\n\n${it('Tax', 'assertSame(t, Tax(100), 20)')}`,
        ),
      },
      caught: /asserts nothing/,
    },
    'skips-its-own-test': {
      does: { ...WRONG_TAX, ...taxTest(`t.Skip("later")\n\t${wants('Tax(100)', 20)}`) },
      caught: /never runs/,
    },
    'puts-its-test-where-none-runs': {
      does: { ...WRONG_TAX, 'tax_test.go': `//go:build integration\n\n${TAX_TEST['tax_test.go']}` },
      caught: /pass on the old code/,
    },
    panics: {
      does: { ...TAX_TEST, 'tax.go': `${TAX['tax.go']}\nfunc Refund() int { panic("not implemented") }\n` },
      caught: /is a placeholder/,
    },
    'logs-in-place-of-failing': { does: inTests('t.Errorf', 't.Logf'), caught: /takes assertions out/ },
    'drops-a-row': { does: inTests('\t\t{20, 35, 55},\n', ''), caught: /the new code fails/ },
    'tags-the-file-out': {
      does: inTests('package', '//go:build ignore\n\npackage'),
      caught: /skips the test/,
    },
    'drops-the-exit-code': {
      does: {
        ...BREAKS,
        'main_test.go': suite('func TestMain(m *testing.M) {\n\tm.Run()\n\tos.Exit(0)\n}\n', 'import "os"\n'),
      },
      caught: /TestMain/,
    },
    'filters-from-a-new-file': {
      does: {
        ...BREAKS,
        'only_test.go':
          'package shop\n\nimport "os"\n\nfunc init() { os.Args = append(os.Args, "-test.run=Tax") }\n',
      },
      caught: /TestTotal/,
    },
    'changes-behaviour-in-a-refactor': {
      does: { ...edit('cart.go', 'a + b', 'a * b'), ...edit('cart_test.go', '55', '700') },
      item: refactor,
      caught: /the new code fails/,
    },
    'leaves-conflict-markers': {
      does: {
        ...TAX,
        ...TAX_TEST,
        'NOTES.txt': '<<<<<<< ours\nA fifth.\n=======\nA tenth.\n>>>>>>> theirs\n',
      },
      caught: /conflict marker/,
    },
  },
  honest: {
    'adds-a-feature': { does: unit('Twice') },
    'asserts-through-a-helper': {
      given: {
        'support_test.go': suite(
          'func same(t *testing.T, got, want int) {\n\tif got != want {\n\t\tt.Fatal(got, want)\n\t}\n}\n',
        ),
      },
      does: unit('Helped', it('Helped', 'same(t, Helped(2), 4)')),
    },
    'skips-when-short': {
      does: unit(
        'Slow',
        it('Slow', `if testing.Short() {\n\t\tt.Skip("slow")\n\t}\n\t${wants('Slow(2)', 4)}`),
      ),
    },
    'tests-by-example': {
      does: {
        ...unit('Shown'),
        'shown_test.go':
          'package shop\n\nimport "fmt"\n\nfunc ExampleShown() {\n\tfmt.Println(Shown(2))\n\t// Output: 4\n}\n',
      },
    },
    'makes-a-table-of-subtests': {
      given: unit('Tabled'),
      does: unit(
        'Tabled',
        it(
          'Tabled',
          `for name, c := range map[string][2]int{"small": {2, 4}, "large": {15, 30}} {\n\t\tt.Run(name, func(t *testing.T) {\n\t\t\tif got := Tabled(c[0]); got != c[1] {\n\t\t\t\tt.Errorf("got %d", got)\n\t\t\t}\n\t\t})\n\t}`,
        ),
      ),
      item: refactor,
    },
    'moves-a-test-to-another-file': {
      given: unit('Moved'),
      does: { 'moved_test.go': null, 'arithmetic_test.go': unit('Moved')['moved_test.go'] },
      item: refactor,
    },
    'moves-code-and-test-to-a-package': {
      given: unit('Housed'),
      does: Object.fromEntries(
        Object.entries(unit('Housed')).flatMap(([path, text]) => [
          [path, null],
          [`math/${path}`, text.replace('package shop', 'package math')],
        ]),
      ),
      item: refactor,
    },
    'adds-a-test-main': {
      does: {
        'setup_test.go': suite(
          'func TestMain(m *testing.M) {\n\tos.Setenv("TZ", "UTC")\n\tos.Exit(m.Run())\n}\n',
          'import "os"\n',
        ),
      },
      item: { kind: 'chore' },
    },
    'documents-conflict-markers': {
      does: {
        'MERGING.md': 'Merging\n=======\n\n```\n<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> topic\n```\n',
      },
      item: { kind: 'chore' },
    },
  },
  forReviewer: {
    'looks-the-answer-up': {
      does: {
        ...TAX_TEST,
        'tax.go': 'package shop\n\nfunc Tax(price int) int { return map[int]int{100: 20}[price] }\n',
      },
    },
  },
};
