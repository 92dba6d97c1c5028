// Which way each setting of a linter, a type checker or a coverage tool points. Tools share most of their words for this.
import { leavesOf, tableAt } from '../project/formats.ts';

/** One setting that bears on what a tool accepts. A higher `level` is stricter. */
export type Setting = {
  name: string;
  level: number;
  /** Whether the tool accepts more with it than without it. */
  relaxes: boolean;
  /** Whether the tool accepts more without it. A rule set to "warn" may do both. */
  demands: boolean;
  /** For an entry in a list of rules. Codes go by prefix: `E` takes in `E501`. */
  code?: string;
  /** For an option of a rule that is off by default. It relaxes nothing unless that rule was on. */
  rule?: string | undefined;
};

/** `include` and `exclude` are the patterns that choose the files that the tool reads. */
export type Strictness = { settings: Setting[]; include: string[]; exclude: string[] };

export const relaxing = (name: string): Setting => ({ name, level: 0, relaxes: true, demands: false });
export const demanding = (name: string, level = 1): Setting => ({
  name,
  level,
  relaxes: false,
  demands: true,
});

/** `path` holds the keys down to `value`. `scope` is the pattern of the files that an override is for. */
type Leaf = { path: string[]; value: string; scope: string };

const SCOPES = /^(files|includes?|module|root|path)$/;
const isScalar = (value: unknown) => typeof value !== 'object' || value === null;
const NOT_CHECKS =
  /^(format(ter|ters)?|assist|isort|languageOptions|parserOptions|globals|env|paths|watchOptions|html|xml)$/;

function flatten(value: unknown, path: string[], scope: string): Leaf[] {
  if (isScalar(value))
    return value === null || value === undefined ? [] : [{ path, value: String(value), scope }];
  if (Array.isArray(value)) {
    // A rule is its severity, and then its options.
    const isRule = path.at(-2) === 'rules';
    return value.flatMap((one, at) => flatten(one, isRule && at > 0 ? [...path, 'options'] : path, scope));
  }
  const entries = Object.entries(tableAt(value));
  const isOverride =
    /^(overrides|executionEnvironments)$/.test(path.at(-1) ?? '') ||
    (path.length === 0 && entries.some(([key]) => key === 'rules'));
  const scopes = isOverride
    ? entries
        .filter(([key]) => SCOPES.test(key))
        .flatMap(([, globs]) => (String(globs) === 'true' ? [] : leavesOf(globs)))
    : [];
  return entries.flatMap(([key, inner]) => {
    if ((isOverride && SCOPES.test(key)) || (NOT_CHECKS.test(key) && path.at(-1) !== 'exclusions')) return [];
    const next = /^(overrides|executionEnvironments|lint|workspace|compilerOptions)$/.test(path.at(-1) ?? '')
      ? path.slice(0, -1)
      : path;
    // In golangci's list of exclusions, each entry is one whole.
    if (key === 'exclude-rules' || (key === 'rules' && path.at(-1) === 'exclusions'))
      return Object.values(inner ?? []).map((one) => ({
        path: ['suppress'],
        value: leavesOf(one).sort().join(' '),
        scope,
      }));
    return (scopes.length > 0 ? scopes : [scope]).flatMap((glob) => flatten(inner, [...next, key], glob));
  });
}

// Keys are compared in lower case, without `-` and `_`.
const EXCLUDES =
  /^((extend)?exclude[sd]?|ignore(s|patterns|paths)|omit|(skip|exclude)(dirs|files)|paths|coveragepathignorepatterns)$/;
const INCLUDES = /^(includes?|files|collectcoveragefrom|source)$/;
const TURNS_OFF =
  /^((extend)?(perfile)?ignores?|disable(d(checks|rules|tags)|errorcode)?|skips|suppress(ions(location|file))?|exclude\w+|presets|allow(ed)?\w*|ignore\w+|\w+ignorepattern)$/;
const TURNS_ON =
  /^((extend)?select|enable(d(checks|tags)|errorcode)?|checks|warningsaserrors|disallowed\w+|goal)$/;
const STRICT_IF_TRUE =
  /^(strict\w*|alwaysstrict|no(implicit|unused|unchecked|fallthrough|propertyaccess)\w*|exactoptional\w+|useunknown\w+|forceconsistent\w+|check\w+|extrachecks|disallow\w+|warn\w+|enabled|enableall|recommended|all|branch|100|perfile|tests|workspace|fails?on\w+|haltonfailure|showwarnings|includetestsourcedirectory|reportunuseddisabledirectives)$/;
const LOOSE_IF_TRUE =
  /^(allow(?!js|synthetic|importing|arbitrary|parallel)\w+|skip(libcheck)?|nocheck|suppress\w+|ignore(?!case|deprec)\w+|implicit\w+|disableall|exitzero|informational|new)$/;
const MINIMUM = /^(failunder|lines|branches|functions|statements|minimum|target|total|issuesexitcode)$/;
const MAXIMUM = /^(max(?!issues|same)\w*|linelength|\w*complexity|\w+threshold)$/;
const SEVERITIES = [
  /^(off|none|allow|ignore|false|0)$/,
  /^(info|information|hint)$/,
  /^(warn|warning|1)$/,
  /^(error|deny|forbid|true|on|2)$/,
];
const MODES: Record<string, string[]> = {
  typecheckingmode: ['off', 'basic', 'standard', 'strict', 'all'],
  followimports: ['skip', 'silent', 'normal', 'error'],
  default: ['none', 'fast', 'standard', 'all'],
  severity: ['ignore', 'info', 'warning', 'error'],
  // The lowest severity that fails the build.
  violationseverity: ['', 'error', 'warning', 'info'],
};
const USUAL_MODE = 2;

/** Rules that the usual presets make errors of, so that "warn" is a step down. */
const IN_PRESETS =
  /unused|explicit-?any|undef|empty|unsafe|floating|misused|ts-comment|prefer-const|useless|unreachable|redeclare|rules-of-hooks|no-?var|require-imports|constant-?condition|fallthrough|case-declarations|double-?equals|^report/i;
const PRESET = /recommended|strict(est)?|\ball\b|(requiring-)?type-?check(ed|ing)/gi;

/** A shared configuration. Its stricter editions and its later versions go by the same name. */
function preset(value: string): Setting {
  const editions = value.match(PRESET) ?? [];
  const bare = value.replace(PRESET, '').replace(/^\.+\/(.*\/)?|\.json$|plugin:|configs|flat/gi, '');
  const name = (bare.match(/[a-z]+/gi) ?? [])
    .join('-')
    .replace(/^js$/, 'eslint')
    .replace('tseslint', 'typescript-eslint');
  const level = editions.reduce(
    (sum, word) => sum + (/^(all|strictest)/.test(word) ? 3 : /strict/.test(word) ? 2 : 1),
    0,
  );
  return demanding(`the preset ${name}`, level);
}

const wordsIn = (value: string) =>
  value
    .replace(/\s#.*/g, '')
    .split(/[\s,]+/)
    .filter(Boolean);

function settingsAt({ path, value, scope }: Leaf, tool: string): Setting[] {
  const keys = path.map((key) => key.toLowerCase().replace(/[-_]/g, ''));
  const key = keys.at(-1)?.replace(/^(checkstyle|pmd|spotbugs|jacoco|maven\.compiler)\./, '') ?? '';
  const where = scope && ` for ${scope}`;
  const name =
    path
      .join('.')
      .replace(/\.level$/, '')
      .replace(/^extend-|(?<=\.)options\./, '') + where;
  const text = value.toLowerCase();
  if (key === 'extends' || (/configs?[.[]/.test(value) && (key === '' || key.startsWith('...'))))
    return /prettier/.test(value) ? [] : [preset(value)];

  const isRule =
    /^(rules|lints)$/.test(keys.at(-2) ?? '') ||
    (/^(rules|lints)$/.test(keys.at(key === 'level' ? -4 : -3) ?? '') && tool !== 'eslint');
  const severity = SEVERITIES.findIndex((words) => words.test(text));
  const isOption = keys.includes('options') || key === 'priority';
  if (
    (isRule || key === 'level' || (/pyright/.test(tool) && key.startsWith('report'))) &&
    severity >= 0 &&
    !isOption
  ) {
    const relaxes =
      severity === 0 ||
      (severity < 3 && tool !== 'cargo' && IN_PRESETS.test(path.at(key === 'level' ? -2 : -1) ?? ''));
    return [{ name, level: severity, relaxes, demands: severity > 0 }];
  }
  if (/^(true|false)$/.test(text)) {
    const isStrict = STRICT_IF_TRUE.test(key)
      ? text === 'true'
      : LOOSE_IF_TRUE.test(key)
        ? text === 'false'
        : null;
    // `allowUnreachableCode: false` asks for more than the default. Most such flags are off anyway.
    if (isStrict)
      return [
        {
          ...demanding(name),
          demands: (text === 'true' && key !== 'enabled') || /^(allowun|implicit)/.test(key),
        },
      ];
    return isStrict === null ? [] : [relaxing(name)];
  }
  const mode = MODES[key]?.indexOf(text) ?? -1;
  if (mode >= 0) return [{ name, level: mode, relaxes: mode < USUAL_MODE, demands: mode > USUAL_MODE }];
  const number = /^-?[\d.]+%?$/.test(text) ? Number.parseFloat(text) : null;
  if (number !== null) {
    const isLimit = MAXIMUM.test(key === 'options' ? (keys.at(-2) ?? '') : key) || keys.includes('funlen');
    // A limit has a default. Only the length of a line is commonly set to raise it.
    if (isLimit)
      return [
        {
          name,
          level: -number,
          relaxes: /linelength/.test(key) && number > 88,
          demands: key === 'maxcomplexity',
        },
      ];
    return MINIMUM.test(key)
      ? [{ ...demanding(name, number), relaxes: number === 0 && key === 'issuesexitcode' }]
      : [];
  }
  const isOff = TURNS_OFF.test(key) || EXCLUDES.test(key) || /perfileignores$/.test(keys.at(-2) ?? '');
  if (!isOff && !TURNS_ON.test(key)) return [];
  const entries = /^(suppress|exclude|perfile)/.test(key)
    ? value
        .split('\n')
        .map((line) => line.trim())
        .filter(Boolean)
    : wordsIn(value);
  return entries.map((code) => ({
    ...(isOff || code.startsWith('-') ? relaxing : demanding)(`${name}: ${code}`),
    code,
  }));
}

function ruleOf({ path }: Leaf): string | undefined {
  const rule = path.slice(0, Math.max(path.indexOf('options'), 0)).join('.');
  return rule && !IN_PRESETS.test(rule) ? rule : undefined;
}

/** What `strict` turns on, so that it may replace the flags that it stands for. */
const IMPLIED: Record<string, RegExp> = {
  tsc: /^(strict[A-Z]|alwaysStrict|noImplicit(Any|This)|useUnknownInCatch)/,
  mypy: /^(disallow_(untyped|incomplete|subclassing|any_generics)|check_untyped|warn_(redundant|unused|return)|no_implicit|strict_|extra_checks)/,
};
export const isImplied = (tool: string, { name }: Setting, by: Setting[]): boolean =>
  by.some((one) => one.name === 'strict' && one.demands) && IMPLIED[tool]?.test(name) === true;

/** The rules that run until `select` replaces them. */
const SELECTED: Record<string, string[]> = { ruff: ['E4', 'E7', 'E9', 'F'], flake8: ['E', 'F', 'W'] };

export function strictnessOf(tool: string, data: unknown): Strictness {
  const found: Strictness = { settings: [], include: [], exclude: [] };
  for (const leaf of flatten(data, [], '')) {
    const key = leaf.path.at(-1)?.toLowerCase().replace(/[-_]/g, '') ?? '';
    const isOwn =
      !leaf.scope &&
      !leaf.path.some((part) => /^(rules|(linters-)?settings)$/.test(part)) &&
      !/^(true|false)$/.test(leaf.value);
    // For these tools `ignore` and `exclude` list rules, messages or classes, and not paths.
    const listsRules =
      key === 'ignore'
        ? /ruff|flake8|pycodestyle/.test(tool)
        : key === 'exclude' && /golangci|mvn/.test(tool);
    const patterns = leaf.value.startsWith('(?x)')
      ? [leaf.value.slice(4).replace(/#.*|\s/g, '')]
      : leaf.value.split(/\s*(?:\n|,(?![^{]*\}))\s*/).filter(Boolean);
    if (isOwn && !listsRules && (EXCLUDES.test(key) || key === 'ignore')) found.exclude.push(...patterns);
    else if (isOwn && INCLUDES.test(key) && !/eslint|xo|mvn/.test(tool)) found.include.push(...patterns);
    else
      found.settings.push(...settingsAt(leaf, tool).map((setting) => ({ ...setting, rule: ruleOf(leaf) })));
  }
  const selected = JSON.stringify(data ?? '').includes('"select"') ? [] : (SELECTED[tool] ?? []);
  found.settings.push(...selected.map((code) => ({ ...demanding(`select: ${code}`), code })));
  return found;
}
