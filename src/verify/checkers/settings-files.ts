// Where each linter, type checker and coverage tool keeps its settings, read as plain data.
import { parseDocument } from 'htmlparser2';
import { iniTable, type Table, tableAt, tomlTable, yamlTable } from '../project/formats.ts';
import { keyOf } from '../syntax/javascript.ts';
import { parse } from '../syntax/languages.ts';
import { argumentsOf, fieldOf, findKinds, kindOf, type Node, partsOf, textOf } from '../syntax/tree.ts';

/** A file's settings, by tool. */
type Reader = (text: string) => Table | Promise<Table>;

function dataOf(node: Node | null | undefined): unknown {
  if (!node) return null;
  const kind = kindOf(node);
  if (kind === 'array') return partsOf(node).map(dataOf);
  if (kind === 'object') {
    const entryOf = (part: Node) =>
      kindOf(part) === 'pair' ? [keyOf(part), dataOf(fieldOf(part, 'value'))] : [part.text(), part.text()];
    return Object.fromEntries(partsOf(node).map(entryOf));
  }
  if (kind === 'call_expression') {
    const given = argumentsOf(node).map(dataOf);
    const callee = textOf(fieldOf(node, 'function'));
    return callee.endsWith('globalIgnores') ? { ignores: given[0] } : given.length > 0 ? given : callee;
  }
  if (/^(spread_element|(as|satisfies|parenthesized|await)_expression)$/.test(kind))
    return dataOf(partsOf(node)[0]);
  return /string/.test(kind) ? node.text().slice(1, -1).replaceAll('\\\\', '\\') : node.text();
}

/** The outermost literals and calls of a script. JSON with comments and trailing commas is such a script too. */
async function readScript(text: string): Promise<unknown[]> {
  const tree = await parse(
    'config.ts',
    /^\s*(\/\/.*\s*|\/\*[\s\S]*?\*\/\s*)*\{/.test(text) ? `_ = ${text}` : text,
  );
  const kinds = ['object', 'array', 'call_expression'];
  const isOutermost = (node: Node) => !node.ancestors().some((above) => kinds.includes(kindOf(above)));
  return (tree ? findKinds(tree.root, kinds) : []).filter(isOutermost).map(dataOf);
}

const readJsonc = async (text: string) => tableAt((await readScript(text))[0]);
const readJsonOrYaml = (text: string) => (/^\s*[{/]/.test(text) ? readJsonc(text) : yamlTable(text));
const readLines = (text: string) => ({ exclude: text.split('\n').filter((line) => /^[^#\s]/.test(line)) });

type XmlNode = ReturnType<typeof parseDocument>['children'][number];

/** An element is filed under its `name` or its artifact if it has one, so that order does not matter. */
function xmlData(nodes: XmlNode[]): unknown {
  const elements = nodes.flatMap((node) => ('attribs' in node ? node : []));
  if (elements.length === 0)
    return nodes.map((node) => (node.type === 'text' ? node.data.trim() : '')).join('');
  return elements.map(({ name: tag, attribs: { name, value, ...attributes }, children }) => {
    const artifact = children.find((child) => 'attribs' in child && child.name === 'artifactId');
    const key = artifact && 'children' in artifact ? String(xmlData(artifact.children)) : (name ?? tag);
    const isRule = tag === 'module' || (tag === 'rule' && attributes.ref);
    // Checkstyle's filters are modules too, and they take findings away.
    if (isRule)
      return {
        [/(Filter|Holder)$/.test(key) ? 'suppress' : 'enable']: name ?? attributes.ref,
        [key]: xmlData(children),
      };
    if (/^(suppress|exclude|Bug|Class|Package|Source)$/.test(tag) && children.length === 0)
      return { suppress: [name, ...Object.values(attributes)].join(' ').trim() };
    return { [key]: value ?? xmlData(children) };
  });
}
const readXml = (text: string) => xmlData(parseDocument(text, { xmlMode: true }).children);

/** Every value under one of `keys`, however deep. */
function under(value: unknown, keys: RegExp): Table[] {
  const entries = typeof value === 'object' && value ? Object.entries(value) : [];
  return entries.flatMap(([key, inner]) => (keys.test(key) ? { [key]: inner } : under(inner, keys)));
}

const PYTHON_TOOLS = /^(ruff|mypy|(based)?pyright|ty|flake8|pycodestyle|pylint|coverage|bandit)\b/;

/** Sections such as `[mypy-app.*]` and `[coverage:report]` name their tool first. */
function bySection(sections: Table): Table {
  const tools: Record<string, Table[]> = {};
  for (const [section, settings] of Object.entries(sections)) {
    const tool = PYTHON_TOOLS.exec(section)?.[0];
    const scope = section.slice((tool?.length ?? 0) + 1);
    const table = tableAt(settings);
    if (tool)
      tools[tool] = [
        ...(tools[tool] ?? []),
        tool === 'mypy' && scope
          ? { overrides: { module: scope.split(','), ...table } }
          : scope
            ? { [scope]: table }
            : table,
      ];
  }
  return tools;
}

const COVERAGE_KEYS = /^(coverage(Threshold|PathIgnorePatterns)?|collectCoverageFrom)$/;
const MAVEN_KEYS =
  /^(maven-(compiler|checkstyle|pmd)|spotbugs-maven|jacoco-maven)-plugin$|^(checkstyle|pmd|spotbugs|jacoco|maven\.compiler)\./;

async function packageJson(text: string): Promise<Table> {
  const { eslintConfig, eslintIgnore, xo, standard, jest, c8, nyc } = await readJsonc(text);
  const eslint = [eslintConfig, { exclude: eslintIgnore }];
  return { eslint, xo, standard, coverage: [under(jest, COVERAGE_KEYS), c8, nyc] };
}

const only =
  (tool: string, read: (text: string) => unknown): Reader =>
  async (text) => ({ [tool]: await read(text) });

const FILES: [name: RegExp, Reader][] = [
  [/^[tj]sconfig.*\.json$/, only('tsc', readJsonc)],
  [/^(eslint\.config|\.eslintrc)\.[cm]?[jt]s$/, only('eslint', readScript)],
  [/^\.eslintrc(\.json|\.ya?ml)?$/, only('eslint', readJsonOrYaml)],
  [/^\.eslintignore$/, only('eslint', readLines)],
  [/^(\.xo-config|xo\.config)\b/, only('xo', readScript)],
  [/^\.oxlintrc\.json$/, only('oxlint', readJsonc)],
  [/^biome\.jsonc?$/, only('biome', readJsonc)],
  [
    /^(jest|vitest|vite)\.config\./,
    only('coverage', async (text) => under(await readScript(text), COVERAGE_KEYS)),
  ],
  [/^\.(nyc|c8)rc(\.json|\.ya?ml)?$|^\.?(codecov|testcoverage)\.ya?ml$/, only('coverage', readJsonOrYaml)],
  [/^package\.json$/, packageJson],
  [/^pyproject\.toml$/, (text) => bySection(tableAt(tomlTable(text), 'tool'))],
  [/^(setup\.cfg|tox\.ini|\.?mypy\.ini|\.flake8)$/, (text) => bySection(iniTable(text))],
  [/^\.?ruff\.toml$/, only('ruff', tomlTable)],
  [/^pyrightconfig\.json$/, only('pyright', readJsonc)],
  [/^\.?pylintrc$/, only('pylint', (text) => Object.values(iniTable(text)))],
  [/^\.coveragerc$/, only('coverage', iniTable)],
  [/^\.golangci\.(ya?ml|json)$/, only('golangci', yamlTable)],
  [/^\.golangci\.toml$/, only('golangci', tomlTable)],
  [/^Cargo\.toml$/, only('cargo', (text) => under(tomlTable(text), /^lints$/))],
  [/^\.?clippy\.toml$/, only('clippy', tomlTable)],
  [/^\.?tarpaulin\.toml$/, only('coverage', tomlTable)],
  [/^\.clang-tidy$/, only('clang-tidy', yamlTable)],
  [/^pom\.xml$/, only('mvn', (text) => under(readXml(text), MAVEN_KEYS))],
  [/(checkstyle|checks|suppressions|pmd|ruleset|(spot|find)bugs)[^/]*\.xml$/i, only('mvn', readXml)],
];

export const settingsReaderOf = (path: string): Reader | undefined =>
  FILES.find(([name]) => name.test(path.replace(/.*\//s, '')))?.[1];

/** The files that a tool's path settings can hide from it. */
export function readsFile(tool: string, path: string): boolean {
  if (/^(tsc|eslint|xo|standard|oxlint|biome)$/.test(tool)) return /\.([cm]?[jt]sx?|vue|svelte)$/.test(path);
  if (tool === 'coverage') return /\.([cm]?[jt]sx?|py|go|rs)$/.test(path) && !path.endsWith('.d.ts');
  return PYTHON_TOOLS.test(tool) ? /\.pyi?$/.test(path) : /\.(go|rs|java|c|cc|cpp|h|hpp)$/.test(path);
}
