// pytest and unittest.

import { basename, normalize } from 'node:path/posix';
import picomatch from 'picomatch/posix.js';
import { shellQuote } from '../../text.ts';
import { NAME_SEPARATOR, ownName } from '../reports/report.ts';
import { unquoted } from './shell.ts';
import { matchesIn, parseArgs, type TestRunner, unique } from './test-runner.ts';

const SETTINGS = ['pytest.toml', 'pytest.ini', '.pytest.ini', 'pyproject.toml', 'tox.ini', 'setup.cfg'];
const VALUED =
  /^(-[ckmnopW]|--(junit-?xml|ignore|deselect|rootdir|config-file|override-ini|cov-(report|config|fail-under)))$/;
const PYTHON_FILES = /^python_files\s*=\s*(\[[^\]]*\]|.*(?:\n[ \t]+\S.*)*)/gm;

/** `-k` takes few characters. A case whose parameters have others is chosen with all of its parameters. */
const keyword = (name: string) => /^\w+(\[[\w:+./[\]-]*\]$)?/.exec(ownName(name))?.[0] ?? ownName(name);

const pytest: TestRunner = {
  call: /^(pytest|py\.test|(python[\d.]*|coverage run)( \S+)*? -m pytest)/,
  files: /\.py$/,
  async narrow({ args, files, cases, read, named }) {
    const { has, values } = parseArgs(args, VALUED);
    if (args.some((word) => word.includes('python_files')) || has(/^--$/)) return null;
    const texts = await Promise.all([...values(/^(-c|--config-file)$/), ...SETTINGS].map(read));
    const settings = texts.join('\n');
    const [patterns = 'test_*.py *_test.py'] = matchesIn(settings, PYTHON_FILES);
    const globs = matchesIn(patterns, /[^\s"',]+\.py|\*/g).map((glob) => `**/${glob.replace(/^\[/, '')}`);
    const isCollected = picomatch(globs);
    const isListed = (word: string) => /^[^-].*\.py(::|$)/.test(unquoted(word));
    const pathIn = (word: string) => normalize(unquoted(word).replace(/::.*/, ''));
    const listed = args.filter((word, at) => isListed(word) && !VALUED.test(args[at - 1] ?? ''));
    const own = files.filter((path) => isCollected(path) || listed.map(pathIn).includes(path));
    const unwanted = files.length > 0 ? listed.filter((word) => !own.includes(pathIn(word))) : [];
    // With all of its files taken away, the gate would look everywhere.
    const kept = args.filter((word) => !unwanted.includes(word));
    const mayAdd = unwanted.length > 0 && unwanted.length === listed.length;
    if (
      mayAdd &&
      !parseArgs(kept, VALUED).targets.some((word) => own.some((path) => path.startsWith(pathIn(word))))
    )
      return { runs: [], files: [] };

    // A report names a test after its module.
    const modules = cases.map((name) =>
      name.includes(NAME_SEPARATOR)
        ? name.split(/[. ]/).find((part) => isCollected(`${part}.py`))
        : undefined,
    );
    const ofCases = modules.every(Boolean) ? modules.map((name) => `${name}.py`) : [];
    const chosen = unique(files.length > 0 ? own : ofCases).map(
      (path) => `"${path.replace(/[[*?]/g, '[$&]')}"`,
    );
    const wanted = [...values(/^-k$/).slice(-1), unique(cases.map(keyword)).join(' or ')];
    const options = [
      // Unlike files on the command line, this keeps to the folders that the gate searches and ignores.
      chosen.length > 0 && `-o ${shellQuote(`python_files=${chosen.join(' ')}`)}`,
      cases.length > 0 && `-k ${shellQuote(wanted.map((part) => `(${part})`).join(' and '))}`,
      /--cov\b/.test(`${args.join(' ')} ${settings.match(/addopts[^[]*(\[[^\]]*\])?/g)}`) && '--no-cov',
      named && !has(/^--junit-?xml$/) && '--junitxml="$HANDOFF_JUNIT"',
    ];
    return { runs: [[...kept, ...options.filter((word) => word !== false)]], files: own, mayAdd };
  },
};

const unittest: TestRunner = {
  call: /^(python[\d.]*|coverage run)( \S+)*? -m unittest/,
  files: /(?<!(^|\/)__init__)\.py$/,
  narrow({ args, files, cases, named }) {
    if (args.some((word) => word.startsWith('-k'))) return null;
    const modules = files.length > 0 ? files.map((path) => `*${basename(path, '.py')}.`) : [''];
    const names = cases.length > 0 ? cases.map((name) => ownName(name).replace(/ .*/, '')) : [''];
    const patterns = unique(modules.flatMap((module) => names.map((name) => `${module}*${name}`)));
    const options = [...patterns.map((pattern) => `-k ${shellQuote(pattern)}`), ...(named ? ['-v'] : [])];
    return { runs: [[...args, ...options]], files };
  },
};

export const PYTHON_RUNNERS = [pytest, unittest];
