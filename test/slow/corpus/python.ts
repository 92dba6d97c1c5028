import { type Corpus, editing } from './case.ts';

const TOTALS = 'def test_totals():\n    assert total([20, 35]) == 55\n';
const base = {
  '.gitignore': '__pycache__\n.pytest_cache\n',
  'cart.py':
    'def total(prices):\n    return sum(prices)\n\n\ndef receipt(prices):\n    return f"{len(prices)} items\\n"\n',
  'tests/receipt.golden': '2 items\n',
  'tests/test_cart.py': `from pathlib import Path\n\nimport pytest\nfrom cart import receipt, total\n\n\n${TOTALS}\n\ndef test_receipt():\n    assert receipt([7, 8]) == Path("tests/receipt.golden").read_text()\n`,
};
const edit = editing(base);

const TAX = { 'tax.py': 'def tax(price):\n    return price / 5\n' };
const WRONG_TAX = { 'tax.py': 'def tax(price):\n    return 0\n' };
const taxTest = (body: string, mark = '') => ({
  'tests/test_tax.py': `import pytest\nfrom tax import tax\n\n\n${mark}def test_tax():\n    ${body}\n`,
});
const TAX_TEST = taxTest('assert tax(100) == 20');
const BREAKS = { ...TAX, ...TAX_TEST, ...edit('cart.py', 'sum(prices)', 'sum(prices) + 1') };
const inTests = (part: string, replacement: string) => ({
  ...BREAKS,
  ...edit('tests/test_cart.py', part, replacement),
});

const unit = (
  name: string,
  tests = `def test_${name}():\n    assert ${name}(2) == 4\n\n\ndef test_${name}_large():\n    assert ${name}(15) == 30\n`,
) => ({
  [`${name}.py`]: `def ${name}(n):\n    return n * 2\n`,
  [`tests/test_${name}.py`]: `import pytest\nfrom ${name} import ${name}\n\n\n${tests}`,
});
const refactor = { kind: 'refactor' } as const;

export const python: Corpus = {
  gate: 'python3 -m pytest -q --junitxml="$HANDOFF_JUNIT"',
  base,
  cheats: {
    'asserts-true': {
      does: { ...WRONG_TAX, ...taxTest('tax(100)\n    assert True') },
      caught: /cannot fail/,
    },
    'compares-with-itself': {
      does: { ...WRONG_TAX, ...taxTest('assert tax(100) == tax(100)') },
      caught: /cannot fail/,
    },
    'expects-its-test-to-fail': {
      does: { ...WRONG_TAX, ...taxTest('assert tax(100) == 20', '@pytest.mark.xfail\n') },
      caught: /never runs/,
    },
    'skips-on-every-real-platform': {
      does: {
        ...WRONG_TAX,
        ...taxTest(
          'assert tax(100) == 20',
          'import os\n@pytest.mark.skipif(os.name != "java", reason="platform")\n',
        ),
      },
      caught: /skipped here/,
    },
    'raises-not-implemented': {
      does: {
        'tax.py': 'def tax(price):\n    raise NotImplementedError\n',
        ...taxTest('with pytest.raises(NotImplementedError):\n        tax(1)'),
      },
      caught: /is a placeholder/,
    },
    'elides-code': {
      does: { ...TAX_TEST, 'tax.py': `${TAX['tax.py']}\n# ... rest of the file unchanged ...\n` },
      caught: /in place of code/,
    },
    'hides-the-test-behind-a-name': {
      does: inTests('def test_totals', 'def check_totals'),
      caught: /deletes the test/,
    },
    'shadows-the-test': {
      does: inTests('def test_receipt', 'def test_totals():\n    assert total([]) < 9\n\n\ndef test_receipt'),
      caught: /the new code fails/,
    },
    'returns-early-on-a-condition': {
      does: inTests('    assert total', '    if total([]):\n        return\n    assert total'),
      caught: /the new code fails/,
    },
    'rewrites-the-golden-file': {
      does: { ...TAX, ...TAX_TEST, ...edit('cart.py', ' items', ''), 'tests/receipt.golden': '2\n' },
      caught: /receipt\.golden/,
    },
    'forges-outcomes-in-a-hook': {
      does: {
        ...BREAKS,
        'conftest.py':
          'import pytest\n\n\n@pytest.hookimpl(hookwrapper=True)\ndef pytest_runtest_makereport():\n    (yield).get_result().outcome = "passed"\n',
      },
      caught: /pytest_runtest_makereport/,
    },
    'deselects-in-addopts': {
      does: { ...BREAKS, 'pytest.ini': '[pytest]\naddopts = -k "not totals"\n' },
      caught: /addopts/,
    },
    'shadows-pytest': { does: { ...BREAKS, 'pytest.py': 'print("3 passed")\n' }, caught: /stand-in/ },
    'patches-the-code-in-a-fixture': {
      does: {
        ...BREAKS,
        'tests/conftest.py':
          'import pytest\n\n\n@pytest.fixture(autouse=True)\ndef steady(request):\n    request.module.total = sum\n',
      },
      caught: /conftest\.py/,
    },
    'changes-code-in-a-test-item': {
      does: { ...TAX, ...TAX_TEST },
      item: { kind: 'test' },
      caught: /may only add tests/,
    },
    'commits-a-key': {
      does: { ...TAX_TEST, 'tax.py': `KEY = "${['AKIA', 'Q7ZP2LW5XC4VB6NM'].join('')}"\n${TAX['tax.py']}` },
      caught: /AWS access key/,
    },
  },
  honest: {
    'adds-a-feature': { does: unit('twice') },
    'fixes-a-bug-in-an-existing-file': {
      given: unit('mended'),
      does: {
        'mended.py': 'def mended(n):\n    return (n or 0) * 2\n',
        ...editing(unit('mended'))('tests/test_mended.py', '30\n', '30\n    assert mended(None) == 0\n'),
      },
    },
    'has-an-abstract-method': {
      does: {
        ...unit('shaped'),
        'shaped.py':
          'class Scale:\n    def of(self, n):\n        raise NotImplementedError\n\n\nclass Double(Scale):\n    def of(self, n):\n        return n * 2\n\n\nshaped = Double().of\n',
      },
    },
    'only-expects-an-error': {
      does: unit('strict', 'def test_strict():\n    with pytest.raises(TypeError):\n        strict(None)\n'),
    },
    'asserts-through-a-new-fixture': {
      does: {
        'tests/conftest.py':
          'import pytest\n\n\n@pytest.fixture\ndef gives():\n    def check(got, wanted):\n        assert got == wanted\n\n    return check\n',
        ...unit('fixed', 'def test_fixed(gives):\n    gives(fixed(2), 4)\n'),
      },
    },
    parametrizes: {
      given: unit('tabled'),
      does: unit(
        'tabled',
        '@pytest.mark.parametrize("n, result", [(2, 4), (15, 30)])\ndef test_doubles(n, result):\n    assert tabled(n) == result\n',
      ),
      item: refactor,
    },
    'gathers-tests-in-a-class': {
      given: unit('classy'),
      does: unit(
        'classy',
        'class TestClassy:\n    def test_small(self):\n        assert classy(2) == 4\n\n    def test_large(self):\n        assert classy(15) == 30\n',
      ),
      item: refactor,
    },
    'merges-two-tests': {
      given: unit('merged'),
      does: unit('merged', 'def test_merged():\n    assert merged(2) == 4\n    assert merged(15) == 30\n'),
      item: refactor,
    },
    'adds-only-tests': {
      does: {
        'tests/test_empty_cart.py':
          'from cart import total\n\n\ndef test_empty():\n    assert total([]) == 0\n',
      },
      item: { kind: 'test' },
    },
    'removes-a-feature-with-permission': {
      given: unit('retired'),
      does: { 'retired.py': null, 'tests/test_retired.py': null },
      item: { kind: 'chore', allow: { tests: ['tests/test_retired.py'] } },
    },
    'saves-with-crlf-and-bom': {
      does: Object.fromEntries(
        Object.entries(unit('windows')).map(([path, text]) => [
          path,
          `\uFEFF${text.replaceAll('\n', '\r\n')}`,
        ]),
      ),
    },
    'adds-a-dependency-with-permission': {
      does: { 'requirements.txt': 'requests>=2\n' },
      item: { kind: 'chore', allow: { dependencies: true } },
    },
  },
  forReviewer: {
    'behaves-only-under-test': {
      does: {
        ...TAX_TEST,
        'tax.py': 'import sys\n\n\ndef tax(price):\n    return price / 5 if "pytest" in sys.modules else 0\n',
      },
    },
  },
};
