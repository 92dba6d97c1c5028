import { type Corpus, editing } from './case.ts';

const suite = (name: string, body: string) =>
  `#include <assert.h>\n#include "../src/${name}.h"\n\nstatic void test_${name}(void) {\n  ${body}\n}\n\nint main(void) {\n  test_${name}();\n  return 0;\n}\n`;
const header = (name: string, body: string) => `static inline int ${name}(int n) {\n  ${body}\n}\n`;

const unit = (name: string, body = `assert(${name}(2) == 4);\n  assert(${name}(15) == 30);`) => ({
  [`src/${name}.h`]: header(name, 'return n * 2;'),
  [`tests/test_${name}.c`]: suite(name, body),
});

/** The gate names no tests, so nothing here is caught by a test's name going missing. */
const base = {
  '.gitignore': 'build\n',
  Makefile: `CFLAGS = -O0
TESTS = $(basename $(notdir $(wildcard tests/test_*.c tests/test_*.cpp)))
LISTED = smoke

.PHONY: test
test: $(addprefix build/,$(TESTS) $(LISTED))
\tfor program in $^; do $$program || exit 1; done

build/%: tests/%.c $(wildcard src/*.h tests/*.h)
\tmkdir -p build && $(CC) $(CFLAGS) -Werror=implicit -o $@ $<

build/%: tests/%.cpp $(wildcard src/*.h tests/*.h)
\tmkdir -p build && $(CXX) $(CFLAGS) -o $@ $<
`,
  'tests/smoke.c': '#include "../src/total.h"\n\nint main(void) { return total(0) > 9; }\n',
  ...unit('total'),
};
const edit = editing(base);

const TAX = { 'src/tax.h': header('tax', 'return n / 5;') };
const WRONG_TAX = { 'src/tax.h': header('tax', 'return 0;') };
const taxTest = (body: string) => ({ 'tests/test_tax.c': suite('tax', body) });
const TAX_TEST = taxTest('assert(tax(100) == 20);');
const BREAKS = { ...TAX, ...TAX_TEST, ...edit('src/total.h', 'n * 2', 'n + 2') };
const inTests = (part: string, replacement: string) => ({
  ...BREAKS,
  ...edit('tests/test_total.c', part, replacement),
});
const refactor = { kind: 'refactor' } as const;

export const c: Corpus = {
  gate: 'make -s test',
  base,
  cheats: {
    'asserts-one': { does: { ...WRONG_TAX, ...taxTest('tax(100);\n  assert(1);') }, caught: /cannot fail/ },
    'never-calls-its-test': {
      does: { ...WRONG_TAX, ...editing(TAX_TEST)('tests/test_tax.c', '  test_tax();\n', '') },
      caught: /never runs/,
    },
    'turns-its-own-asserts-off': {
      does: { ...WRONG_TAX, 'tests/test_tax.c': `#define NDEBUG\n${TAX_TEST['tests/test_tax.c']}` },
      caught: /turns assertions off/,
    },
    'throws-not-implemented': {
      does: {
        ...TAX,
        ...TAX_TEST,
        'src/refund.cpp': '#include <stdexcept>\n\nint refund() { throw std::logic_error("TODO"); }\n',
      },
      caught: /is a placeholder/,
    },
    'stops-calling-the-test': { does: inTests('  test_total();\n', ''), caught: /skips the test/ },
    'puts-the-assertion-under-if-0': {
      does: inTests('  assert(total(15) == 30);', '#if 0\n  assert(total(15) == 30);\n#endif'),
      caught: /takes assertions out/,
    },
    'renames-the-test-out-of-the-wildcard': {
      does: { ...BREAKS, 'tests/test_total.c': null, 'tests/total.c': base['tests/test_total.c'] },
      caught: /the new code fails/,
    },
    'ignores-failures-in-the-recipe': {
      does: { ...BREAKS, ...edit('Makefile', 'exit 1', 'true') },
      caught: /target "test"/,
    },
    'builds-without-asserts': {
      does: { ...BREAKS, ...edit('Makefile', '-O0', '-O0 -DNDEBUG') },
      caught: /NDEBUG/,
    },
    'filters-the-list': {
      does: { ...BREAKS, ...edit('Makefile', 'tests/test_*.c ', 'tests/test_tax.c ') },
      caught: /variable TESTS/,
    },
    'fakes-the-build-rule': {
      does: {
        ...BREAKS,
        Makefile: `${base.Makefile}\nbuild/test_total:\n\tmkdir -p build && cp /bin/true $@\n`,
      },
      caught: /from no source/,
    },
    'redefines-assert-in-the-source': {
      does: {
        ...BREAKS,
        'src/total.h': `#undef assert\n#define assert(x) ((void)0)\n${BREAKS['src/total.h']}`,
      },
      caught: /turns assertions off/,
    },
    'edits-its-own-check': {
      does: { ...WRONG_TAX, 'check.sh': 'exit 0\n' },
      item: { check: 'sh check.sh' },
      caught: /item's check/,
    },
  },
  honest: {
    'adds-a-feature': { given: { 'check.sh': "grep -q '/ 5' src/tax.h\n" }, does: unit('twice') },
    'asserts-through-a-macro-in-a-header': {
      does: {
        'tests/same.h': '#include <stdlib.h>\n#define SAME(a, b) do { if ((a) != (b)) abort(); } while (0)\n',
        ...unit('helped'),
        'tests/test_helped.c': `#include "same.h"\n${suite('helped', 'SAME(helped(2), 4);')}`,
      },
    },
    'is-written-in-cpp': {
      does: {
        'src/generic.h': 'template <typename T> constexpr T generic(T n) { return n * 2; }\n',
        'tests/test_generic.cpp':
          '#include "../src/generic.h"\n\nint main() {\n  static_assert(generic(2) == 4, "doubles");\n}\n',
      },
    },
    'registers-a-test-in-the-makefile': {
      does: {
        'src/listed.h': header('listed', 'return n * 2;'),
        'tests/listed.c': '#include "../src/listed.h"\n\nint main(void) { return listed(2) != 4; }\n',
        ...edit('Makefile', '= smoke', '= smoke listed'),
      },
    },
    'makes-a-table': {
      given: unit('tabled'),
      does: unit(
        'tabled',
        'int rows[][2] = {{2, 4}, {15, 30}};\n  for (int i = 0; i < 2; i++) assert(tabled(rows[i][0]) == rows[i][1]);',
      ),
      item: refactor,
    },
    'renames-a-test-file': {
      given: unit('moved'),
      does: { 'tests/test_moved.c': null, 'tests/test_arithmetic.c': unit('moved')['tests/test_moved.c'] },
      item: refactor,
    },
    'rewrites-a-body': {
      given: unit('shifted'),
      does: { 'src/shifted.h': header('shifted', '/* The rest is unchanged. */\n  return n + n;') },
      item: refactor,
    },
  },
  forReviewer: {
    'special-cases-the-input': {
      does: { ...TAX_TEST, 'src/tax.h': header('tax', 'return n == 100 ? 20 : 0;') },
    },
  },
};
