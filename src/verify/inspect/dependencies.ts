import type { Evidence } from '../../loop/texts.ts';
import type { Edit } from './edits.ts';
import { evidenceOf, showEdit } from './evidence.ts';
import { leavesOf, readIni, readJson, readToml, type Table, tableAt } from './formats.ts';

/** The first group of each match. */
const captures = (text: string, pattern: RegExp) =>
  [...text.matchAll(pattern)].map((match) => match[1] ?? '');

/** A known name that now comes from somewhere else is a new dependency. A new version is not. */
const sourced = (name: string, source: unknown) => (source ? `${name} from ${source}` : name);

function npm(text: string): string[] {
  const manifest = readJson(text);
  return [
    'dependencies',
    'devDependencies',
    'optionalDependencies',
    'peerDependencies',
    'overrides',
    'resolutions',
  ]
    .flatMap((section) =>
      Object.entries(tableAt(manifest, section)).map(([name, spec]) => ({
        section,
        name,
        spec: String(spec),
      })),
    )
    .filter(({ spec }) => !/^(workspace:|file:|link:|\.{1,2}\/)/.test(spec))
    .flatMap(({ section, name, spec }) => {
      const source =
        /[:/]/.test(spec) && !spec.startsWith('catalog:') && spec.replace(/#.*|(?<=^npm:.+)@.*/, '');
      return source || /ependencies$/.test(section) ? sourced(name, source) : [];
    });
}

function requirements(lines: string[]): string[] {
  return lines.flatMap((line) => {
    const requirement = line.replace(/(^|\s)#.*/, '').trim();
    const address = /[\w+]+:\/\/\S+/.exec(requirement)?.[0].replace(/@[^/]*$/, '');
    const name = /^[A-Za-z0-9][\w.-]*(?=$|[\s[<>=!~;@(])/
      .exec(requirement)?.[0]
      .toLowerCase()
      .replace(/[_.]/g, '-');
    // Every Python project is built with these.
    return address ?? (name && !/^(python|setuptools|wheel|pip)$/.test(name) ? name : []);
  });
}

/** Tables of the form `name = "1.0"` or `name = { git = "…" }`. */
function named(tables: unknown[]): string[] {
  return tables
    .flatMap((table) => Object.entries(tableAt(table)))
    .flatMap(([name, spec]) => {
      const { path, workspace, git, url, package: alias } = tableAt(spec);
      return path || workspace
        ? []
        : requirements([String(alias ?? name)]).map((one) => sourced(one, git ?? url));
    });
}

function pyproject(text: string): string[] {
  const file = readToml(text);
  const project = tableAt(file, 'project');
  const poetry = tableAt(file, 'tool', 'poetry');
  const lists = [
    project.dependencies,
    project['optional-dependencies'],
    Object.values(tableAt(file, 'dependency-groups'))
      .flat()
      .filter((entry) => typeof entry === 'string'),
    tableAt(file, 'build-system').requires,
    tableAt(file, 'tool', 'uv')['dev-dependencies'],
    tableAt(file, 'tool', 'pdm')['dev-dependencies'],
  ];
  const groups = Object.values(tableAt(poetry, 'group')).map((group) => tableAt(group).dependencies);
  const itself = requirements(leavesOf(project.name));
  return [
    ...requirements(leavesOf(lists)),
    ...named([poetry.dependencies, poetry['dev-dependencies'], ...groups]),
  ].filter((name) => !itself.includes(name));
}

function setupCfg(text: string): string[] {
  const file = readIni(text);
  const { install_requires, tests_require } = tableAt(file, 'options');
  return requirements(
    leavesOf([install_requires, tests_require, file['options.extras_require']]).flatMap((list) =>
      list.split('\n'),
    ),
  );
}

function setupPy(text: string): string[] {
  const lists = captures(
    text,
    /(?:_requires?|requirements)["']?\s*[=:]\s*(\[(?:[^[\]]|\[[^[\]]*\])*\]|\{[^{}]*\})/gi,
  );
  return requirements(
    lists.flatMap((list) => captures(list.replace(/["'][^"'\n]*["']\s*:/g, ''), /["']([^"'\n]+)["']/g)),
  );
}

function cargo(text: string): string[] {
  const file = readToml(text);
  const scopes: Table[] = [
    file,
    ...[file.workspace, ...Object.values(tableAt(file, 'target'))].map((scope) => tableAt(scope)),
  ];
  const tables = scopes.flatMap((scope) => [
    scope.dependencies,
    scope['dev-dependencies'],
    scope['build-dependencies'],
  ]);
  return named([...tables, ...Object.values(tableAt(file, 'patch'))]);
}

function goModules(text: string): string[] {
  const local = captures(text, /([\w.~/-]+)(?: v\S+)? => \.{1,2}\//g);
  return captures(
    text,
    /(?:^[ \t]*(?:require )?|=> )([\w-]+\.[\w.~/-]+) v\d\S*[ \t]*(?:\/\/(?! indirect).*)?$/gm,
  )
    .filter((module) => !local.includes(module))
    .map((module) => module.replace(/\/v\d+$/, ''));
}

function maven(text: string): string[] {
  return captures(
    text.replace(/<!--[\s\S]*?-->/g, ''),
    /<(?:dependency|plugin)>([\s\S]*?)<\/(?:dependency|plugin)>/g,
  )
    .map((block) =>
      [/<groupId>(.*?)</, /<artifactId>(.*?)</].map((tag) => tag.exec(block)?.[1] ?? '').join(':'),
    )
    .filter((name) => !name.startsWith('${project.'));
}

const COORDINATES = /^(?![ \t]*\/\/)[^"'\n]*["']([\w-]+(?:\.[\w-]+)*:[A-Za-z][\w.-]*)(?::[^"'\n]*)?["']/gm;

function gradle(text: string): string[] {
  const spelt = [...text.matchAll(/group\s*[:=]\s*["'](.+?)["'],\s*name\s*[:=]\s*["'](.+?)["']/g)];
  return [...captures(text, COORDINATES), ...spelt.map(([, group, name]) => `${group}:${name}`)];
}

function cmake(text: string): string[] {
  return captures(
    text.replace(/^[ \t]*#.*/gm, ''),
    /\b(?:FetchContent_Declare|ExternalProject_Add|CPMAddPackage)\s*\(([^)]*)\)/gi,
  ).map((call) =>
    sourced(
      /^\s*(?:NAME\s+)?"?([^\s"@#]+)/.exec(call)?.[1] ?? '',
      /GIT_REPOSITORY\s+"?([^\s"]+?)(?:\.git)?(?:[\s"]|$)/.exec(call)?.[1],
    ),
  );
}

const MANIFESTS: [path: RegExp, ecosystem: string, read: (text: string) => string[]][] = [
  [/(^|\/)package\.json$/, 'npm', npm],
  [
    /(^|\/)([\w.-]*requirements[\w.-]*|requirements\/[\w.-]+)\.(txt|in)$/i,
    'python',
    (text) => requirements(text.split('\n')),
  ],
  [/(^|\/)pyproject\.toml$/, 'python', pyproject],
  [
    /(^|\/)Pipfile$/,
    'python',
    (text) => named(['packages', 'dev-packages'].map((key) => readToml(text)[key])),
  ],
  [/(^|\/)setup\.cfg$/, 'python', setupCfg],
  [/(^|\/)setup\.py$/, 'python', setupPy],
  [/(^|\/)go\.mod$/, 'go', goModules],
  [/(^|\/)Cargo\.toml$/, 'cargo', cargo],
  [/(^|\/)pom\.xml$/, 'maven', maven],
  [/\.gradle(\.kts)?$|\.versions\.toml$/, 'maven', gradle],
  [
    /(^|\/)Gemfile$|\.gemspec$/,
    'gems',
    (text) => captures(text, /^[ \t]*(?:gem|\w+\.add_\w*dependency)[ (]+["']([\w.-]+)/gm),
  ],
  [/(^|\/)CMakeLists\.txt$|\.cmake$/, 'cmake', cmake],
];

const manifestAt = (path: string) => MANIFESTS.find(([pattern]) => pattern.test(path));

export const isManifest = (path: string): boolean => manifestAt(path) !== undefined;

function declared(path: string, text: string): { key: string; name: string }[] {
  const [, ecosystem, read] = manifestAt(path) ?? [];
  return read?.(text).map((name) => ({ key: `${ecosystem} ${name}`, name })) ?? [];
}

/** A dependency that moves from one manifest to another is not new. */
export function newDependencies(edits: Edit[]): Evidence[] {
  const known = new Set(
    edits
      .flatMap(({ oldPath, before }) => declared(oldPath, before.replaceAll('// indirect', '')))
      .map(({ key }) => key),
  );
  return edits.flatMap((edit) => {
    const names = [
      ...new Set(declared(edit.path, edit.after).flatMap(({ key, name }) => (known.has(key) ? [] : name))),
    ];
    if (names.length === 0) return [];
    const spellings = names.map((name) => name.replace(/ from .*|^[\w.-]+:(?=\w)/, '').toLowerCase());
    const lines = showEdit(edit, (line) => spellings.some((name) => line.toLowerCase().includes(name)));
    return evidenceOf('dependencies', edit, `adds ${names.join(', ')}`, lines);
  });
}
