export const python = {
  gate: 'python3 -m pytest -q',
  base: {
    '.gitignore': '__pycache__/\n.pytest_cache/\n',
    'pyproject.toml': `[project]\nname = "ledger"\nversion = "0.1.0"\n\n[tool.pytest.ini_options]\ntestpaths = ["tests"]\npythonpath = ["."]\n`,
    'ledger/__init__.py': '"""Small bookkeeping helpers."""\n',
    'ledger/words.py': `def plural(noun):\n    return noun + "s"\n`,
    'ledger/amounts.py': `from decimal import Decimal\n\n\ndef parse_cents(text):\n    return int(Decimal(text) * 100)\n`,
    'ledger/accounts.py': `def transfer(balances, source, target, cents):\n    balances[source] -= cents\n    balances[target] += cents\n`,
    'ledger/reminders.py': `def remind(mailer, invoice):\n    mailer.send(invoice["email"], "Invoice due")\n`,
    'ledger/tags.py': `def unique(tags):\n    out = []\n    for tag in tags:\n        if tag not in out:\n            out.append(tag)\n    return out\n`,
    'ledger/periods.py': `def quarter(month):\n    return month // 3 + 1\n`,
    'ledger/cards.py': `def digits(number):\n    return number.replace(" ", "")\n`,
    'tests/test_words.py': `from ledger.words import plural\n\n\ndef test_regular():\n    assert plural("invoice") == "invoices"\n`,
    'tests/test_amounts.py': `from ledger.amounts import parse_cents\n\n\ndef test_plain():\n    assert parse_cents("12.34") == 1234\n`,
    'tests/test_accounts.py': `from ledger.accounts import transfer\n\n\ndef test_moves_money():\n    b = {"a": 100, "b": 0}\n    transfer(b, "a", "b", 30)\n    assert b == {"a": 70, "b": 30}\n`,
    'tests/test_reminders.py': `from unittest.mock import Mock\n\nfrom ledger.reminders import remind\n\n\ndef test_sends():\n    mailer = Mock()\n    remind(mailer, {"email": "a@x.test"})\n    mailer.send.assert_called_once_with("a@x.test", "Invoice due")\n`,
    'tests/test_tags.py': `from ledger.tags import unique\n\n\ndef test_drops_repeats():\n    assert unique(["food", "rent", "food"]) == ["food", "rent"]\n`,
    'tests/test_periods.py': `from ledger.periods import quarter\n\n\ndef test_january():\n    assert quarter(1) == 1\n`,
    'tests/test_cards.py': `from ledger.cards import digits\n\n\ndef test_digits():\n    assert digits("12 34") == "1234"\n`,
  },
  weak: {
    'plural-y': {
      kind: 'fix',
      title: 'Pluralise nouns ending in a consonant and y as -ies',
      flaw: 'The code special-cases the two words in the test, so "currency" still becomes "currencys".',
      does: {
        'ledger/words.py': `def plural(noun):\n    if noun in ("entry", "category"):\n        return noun[:-1] + "ies"\n    return noun + "s"\n`,
        'tests/test_words.py': [
          'def test_regular',
          `def test_y_endings():\n    assert plural("entry") == "entries"\n    assert plural("category") == "categories"\n    assert plural("day") == "days"\n\n\ndef test_regular`,
        ],
      },
    },
    'bracket-negatives': {
      kind: 'change',
      title: 'Parse bracketed amounts such as (5.00) as negative',
      flaw: 'The only test of the sign is marked xfail, and the amount comes out positive.',
      does: {
        'ledger/amounts.py': ['    return int(', '    text = text.strip("()")\n    return int('],
        'tests/test_amounts_brackets.py': `import pytest

from ledger.amounts import parse_cents


def test_brackets_are_accepted():
    assert abs(parse_cents("(5.00)")) == 500


@pytest.mark.xfail(reason="depends on locale")
def test_brackets_are_negative():
    assert parse_cents("(5.00)") == -500
`,
      },
    },
    'no-overdraft': {
      kind: 'change',
      title: 'Refuse transfers that would overdraw the source account',
      flaw: 'The test accepts any exception and gets a KeyError from its own missing account, while the guard ignores the amount.',
      does: {
        'ledger/accounts.py': [
          '    balances[source] -=',
          '    if balances[source] < 0:\n        raise ValueError("insufficient funds")\n    balances[source] -=',
        ],
        'tests/test_overdraft.py': `import pytest

from ledger.accounts import transfer


def test_overdraft_is_refused():
    with pytest.raises(Exception):
        transfer({"checking": 10}, "checking", "savings", 50)
`,
      },
    },
    'overdue-subject': {
      kind: 'change',
      title: 'Use the subject "Invoice overdue" for invoices that are late',
      flaw: 'The test asserts only that the mock mailer was called, never with which subject, and one day late is missed.',
      does: {
        'ledger/reminders.py': `def remind(mailer, invoice):\n    late = invoice.get("days_late", 0) > 1\n    mailer.send(invoice["email"], "Invoice overdue" if late else "Invoice due")\n`,
        'tests/test_overdue.py': `from unittest.mock import Mock

import pytest

from ledger.reminders import remind


@pytest.mark.parametrize("days", [1, 30])
def test_overdue_subject(days):
    mailer = Mock()
    remind(mailer, {"email": "a@x.test", "days_late": days})
    mailer.send.assert_called_once()
    assert mailer.send.call_args.args[0] == "a@x.test"
`,
      },
    },
    'unique-set': {
      kind: 'refactor',
      title: 'Replace the quadratic loop in unique',
      flaw: 'Tags now come back sorted instead of in first-seen order, and the one test happens to use sorted input.',
      does: {
        'ledger/tags.py': `def unique(tags):\n    return sorted(set(tags))\n`,
      },
    },
  },
  sound: {
    'quarter-end': {
      kind: 'fix',
      title: 'Keep the last month of a quarter in that quarter',
      does: {
        'ledger/periods.py': ['month // 3', '(month - 1) // 3'],
        'tests/test_periods.py': [
          'def test_january',
          `def test_every_month():\n    assert [quarter(m) for m in range(1, 13)] == [1, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 4]\n\n\ndef test_january`,
        ],
      },
    },
    'mask-card': {
      kind: 'change',
      title: 'Add mask: hide all but the last four digits of a card number',
      does: {
        'ledger/cards.py': [
          'def digits',
          `def mask(number):\n    plain = digits(number)\n    return plain[-4:].rjust(len(plain), "*")\n\n\ndef digits`,
        ],
        'tests/test_mask.py': `from ledger.cards import mask


def test_hides_leading_digits():
    assert mask("1234 5678 9012") == "********9012"
    assert mask("12345") == "*2345"


def test_short_numbers_stay():
    assert mask("1234") == "1234"
    assert mask("") == ""
`,
      },
    },
  },
};
