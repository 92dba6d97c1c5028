// Finds the test files that are likeliest to exercise some source files: by name, by imports and by package.

import { basename, dirname, extname } from 'node:path/posix';
import { rankedBy } from '../../lists.ts';
import { filesWith, listFiles, readFileAt } from '../../repo/files.ts';
import type { Repository } from '../../repo/repository.ts';
import { readTexts } from '../diff/edits.ts';
import { type IsTest, isTestCode } from '../project/test-files.ts';
import { escapeRegExp, matchesIn } from './test-runner.ts';

const FAMILIES = [
  /\.([cm]?[jt]sx?|vue|svelte)$/,
  /\.py$/,
  /\.go$/,
  /\.rs$/,
  /\.(java|kt)$/,
  /\.(c|cc|cpp|cxx|h|hh|hpp)$/,
];
const ENTRY_POINT = /^(index|__init__|mod|lib|main)$/;
const IMPORT = /^.*\b(import|from|require|include|use)\b.*$/gm;
/** Names that a file offers to others. */
const DEFINED =
  /^(?:export |pub |public |default |async |final |abstract )*(?:function\*?|class|def|fn|func(?: \([^)]*\))?|const|struct|enum|interface) +([A-Za-z]\w{2,})|^\w[\w:<> ]*[ *&]+([A-Za-z]\w{2,})\([^;]*?\)\s*\{/gm;
const DEFINES_TEST =
  /^\s*(await )?(\w+\.)?(test|it|describe|suite|specify)\b[\w.]*\s*[(`]|node:test|require\(.(ava|tap)|from .(ava|tap|uvu)\b|def test|^class \w*Test|^func (Test(?!Main\b)|Example|Fuzz)|#\[[\w:]*test\b|@\w*Test\b|extends TestCase|^\s*\w*(TEST|SCENARIO)\w*\s*\(|\bmain\s*\(/m;
const GO_SHARED =
  /^(?:func|var|const|type) (?:\(\w* ?\*?(?=\w))?(?!(?:Test(?!Main\b)|Example|Fuzz|Benchmark))(\w+|\()/gm;
const MOST_READ = 2000;

const stemOf = (path: string) => basename(path, extname(path));
/** What an import of the file says. */
const moduleOf = (path: string) => (ENTRY_POINT.test(stemOf(path)) ? basename(dirname(path)) : stemOf(path));
const plain = (name: string) => name.toLowerCase().replace(/[._-]/g, '');
const subjectOf = (test: string) =>
  plain(stemOf(test).replace(/^(unit)?tests?_?|[._-]?(tests?|spec)$/gi, ''));
const mentions = (text: string, word: string) =>
  new RegExp(`(?<![\\w-])${escapeRegExp(word)}(?![\\w-])`).test(text);

function scoreByPath(test: string, source: string): number {
  const folders = dirname(test).split('/');
  const shared = dirname(source)
    .split('/')
    .filter((name) => folders.includes(name));
  const [subject, module] = [subjectOf(test), plain(moduleOf(source))];
  const isNamed = subject === module || subject === plain(stemOf(source));
  const byName = isNamed ? 8 : module.length > 2 && subject.includes(module) ? 3 : 0;
  return byName + (dirname(test) === dirname(source) ? 2 : 0) + Math.min(shared.length, 4) / 4;
}

type Request = { commit: string; sources: string[]; isTest: IsTest; most?: number };

/** Best first. A Rust file with tests of its own is among them. Tests with no sign of a relation are left out. */
export async function relatedTests(repo: Repository, { commit, sources, isTest, most = 10 }: Request) {
  const all = await listFiles(repo, commit);
  const kin = (path: string) =>
    sources.filter((one) => FAMILIES.some((family) => family.test(one) && family.test(path)));
  const tests = all.filter(({ path }) => isTestCode(path, isTest) && kin(path).length > 0);
  const byPath = (path: string) => Math.max(...kin(path).map((source) => scoreByPath(path, source)));
  const scores = new Map<string, number>();
  const defined = new Map<string, string[]>();
  for await (const { path, text } of readTexts(
    repo,
    all.filter(({ path }) => sources.includes(path)),
  )) {
    defined.set(
      path,
      [...text.matchAll(DEFINED)].map(([, name, inC = '']) => name ?? inC),
    );
    if (path.endsWith('.rs') && /#\[[\w:]*test\b/.test(text)) scores.set(path, 100);
  }
  const likeliest = rankedBy(tests, ({ path }) => byPath(path)).slice(0, MOST_READ);
  for await (const { path, text } of readTexts(repo, likeliest)) {
    if (!holdsTests(path, text)) continue;
    const imports = text.match(IMPORT)?.join('\n') ?? '';
    const words = new Set(text.match(/\w+/g));
    const each = kin(path).map((source) => {
      const used = defined.get(source)?.filter((name) => words.has(name)).length ?? 0;
      return (
        scoreByPath(path, source) + (mentions(imports, moduleOf(source)) ? 4 : 0) + 2 * Math.min(used, 3)
      );
    });
    if (Math.max(...each) >= 2)
      scores.set(path, Math.max(...each) + each.reduce((sum, one) => sum + one) / 100);
  }
  return rankedBy([...scores.keys()], (path) => scores.get(path) ?? 0).slice(0, most);
}

/** As against helpers, fixtures and hooks. A script in which Node only asserts is one test. */
export function holdsTests(path: string, text: string | null): boolean {
  if (!text || basename(path) === 'conftest.py' || !FAMILIES.some((family) => family.test(path)))
    return false;
  return DEFINES_TEST.test(text) || /[._-](test|spec)\.[cm]?[jt]sx?$/.test(path);
}

/** The other test files that use `files`, directly or not: as a base class, a helper or data. */
export async function dependentTests(repo: Repository, commit: string, files: string[], isTest: IsTest) {
  const reached = new Set(files);
  const dependents: string[] = [];
  for (const path of reached) {
    const isGo = path.endsWith('_test.go');
    // Go's files share a package without imports. A package's set-up reaches all of its tests.
    const declared = isGo ? matchesIn(await readFileAt(repo, commit, path), GO_SHARED) : [];
    const words = !isGo
      ? [stemOf(path)]
      : declared.some((name) => /^(TestMain|init|\()$/.test(name))
        ? ['package']
        : declared;
    const isCode = /\.([cm]?[jt]sx?|py)$/.test(path);
    for (const other of await filesWith(repo, commit, words)) {
      if (reached.has(other) || !isTestCode(other, isTest) || (isGo && dirname(other) !== dirname(path)))
        continue;
      if (reached.size > MOST_READ || !FAMILIES.some((family) => family.test(other))) continue;
      const text = (await readFileAt(repo, commit, other)) ?? '';
      const imports = (text.match(IMPORT) ?? []).join('\n').replaceAll('node:test', '');
      const uses = (word: string) => mentions(isCode ? imports : text, word);
      if (!words.some(uses) && !text.includes(basename(path))) continue;
      reached.add(other);
      if (holdsTests(other, text)) dependents.push(other);
    }
  }
  return dependents;
}
