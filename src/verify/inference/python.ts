// uv, Poetry and pip, with the extras, dependency groups and requirements files that tests need.
import { shellQuote } from '../../text.ts';
import { iniTable, tableAt, tomlTable } from '../project/formats.ts';
import type { Ecosystem, Project } from './project.ts';

const PYTEST = 'pytest --junitxml="$HANDOFF_JUNIT"';
const REQUIREMENTS = /^(tests?\/requirements|requirements\/(\w+)|(\w+[-_])?requirements([-_]\w+)?)\.txt$/;

export const isPythonTest = (path: string) => /(^|\/)(test_[^/]*|[^/]*_test)\.py$/.test(path);

/** Those of `names` that are for the tests, or failing that, for development. */
function forTests(names: string[]): string[] {
  const named = (word: string) =>
    names.filter((name) =>
      new RegExp(`^(requirements[-_/])?${word}([-_/]requirements)?(\\.txt)?$`).test(name),
    );
  const tests = named('test(s|ing)?');
  return tests.length > 0 ? tests : named('dev(el(op(ment)?)?)?');
}

function dependenciesOf({ text, paths }: Project) {
  const pyproject = tomlTable(text('pyproject.toml'));
  const inSetupPy = [...text('setup.py').matchAll(/['"](\w+)['"]\s*:|\b(\w+)=\[/g)].map(
    (match) => match[1] ?? match[2] ?? '',
  );
  const extras = [
    ...Object.keys(tableAt(pyproject, 'project', 'optional-dependencies')),
    ...Object.keys(tableAt(iniTable(text('setup.cfg')), 'options.extras_require')),
    ...(text('setup.py').includes('extras_require') ? inSetupPy : []),
  ];
  const groups = Object.keys(tableAt(pyproject, 'dependency-groups'));
  const files = paths.filter((path) => REQUIREMENTS.test(path));
  // One source that is meant for the tests is enough: development tools are often many and slow to install.
  const wanted = forTests([...extras, ...groups, ...files]);
  const among = (names: string[]) => [...new Set(names)].filter((name) => wanted.includes(name));
  return {
    extras: among(extras),
    groups: among(groups),
    files: [...files.filter((path) => path === 'requirements.txt'), ...among(files)],
    isWorkspace: 'workspace' in tableAt(pyproject, 'tool', 'uv'),
  };
}

function withPip(project: Project, isPackage: boolean): string {
  const { extras, groups, files } = dependenciesOf(project);
  const install = (args: string[]) => `.venv/bin/pip install ${args.map(shellQuote).join(' ')}`;
  const tools = [
    ...files.flatMap((file) => ['-r', file]),
    ...groups.flatMap((name) => ['--group', name]),
    'pytest',
  ];
  const own = isPackage ? ['-e', extras.length > 0 ? `.[${extras}]` : '.'] : [];
  // A requirements file may install a copy of the project, so the editable install comes after it.
  const steps = files.length > 0 && isPackage ? [tools, own] : [[...own, ...tools]];
  // pip reads dependency groups from 25.1 on.
  const upgrade = groups.length > 0 ? [['pip>=25.1']] : [];
  return ['python3 -m venv .venv', ...[...upgrade, ...steps].map(install)].join(' && ');
}

export const python: Ecosystem = {
  manifests: [
    'pyproject.toml',
    'setup.py',
    'setup.cfg',
    'requirements.txt',
    'requirements-dev.txt',
    'pytest.ini',
  ],
  covers: (project) => dependenciesOf(project).isWorkspace,
  checks(project) {
    const { has, text, paths, canRun, hasSetup } = project;
    if (has('uv.lock') && canRun('uv')) {
      const { extras, groups, isWorkspace } = dependenciesOf(project);
      const chosen = [
        ...extras.map((name) => ` --extra ${name}`),
        ...groups.map((name) => ` --group ${name}`),
      ];
      const flags = `${isWorkspace ? ' --all-packages' : ''}${chosen.join('')}`;
      return { setup: `uv sync --frozen${flags}`, gates: { test: `uv run${flags} --with pytest ${PYTEST}` } };
    }
    if (has('poetry.lock') && canRun('poetry'))
      return { setup: 'poetry install --all-extras', gates: { test: `poetry run ${PYTEST}` } };

    const isPackage = has('setup.py') || /^\[(project|build-system)\]/m.test(text('pyproject.toml'));
    // Projects in other languages often have a pyproject.toml or a requirements.txt, for their tools.
    if (!isPackage && !has('pytest.ini') && !paths.some(isPythonTest)) return null;
    // As if the environment were activated, since tests may run the project's own commands.
    const test = `PATH="$PWD/.venv/bin:$PATH" python3 -m ${PYTEST}`;
    return { setup: hasSetup ? null : withPip(project, isPackage), gates: { test } };
  },
};
