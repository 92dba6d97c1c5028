// The scripts and data that a benchmark or a same-output command uses, as opposed to the program that it runs.

import { posix } from 'node:path';
import { grouped } from '../../lists.ts';
import type { ItemSpec } from '../../loop/schema/plan.ts';
import { withinGlobs } from '../../loop/state/permissions.ts';
import { fileReader, listPaths, readFileAt } from '../../repo/files.ts';
import { git } from '../../repo/git/run.ts';
import type { Repository } from '../../repo/repository.ts';
import { canaryLanguageOf } from '../canary/breakage.ts';
import { isBuildFile } from '../project/build-files.ts';
import { gateDefinitionsOf } from '../project/gate-definitions.ts';
import type { IsTest } from '../project/test-files.ts';
import { hasCodeExtension } from '../syntax/languages.ts';

const MOST_FILES_READ = 200;
const OTHER_CODE = /\.(awk|inc)$|^(bin\/|[^.]*$)/;
const MEASURES = /(^|[/._-])(bench|benche?s|benchmarks?|perf|fuzz(er|ing)?)([/._-]|$)|Benchmarks?\.\w+$/i;
const PROGRAM = /(^|\/)(src|lib|app|cmd|pkg|bin|internal|include)\/|(^|\/)(cli|index|app|__main__)\.\w+$/;
const TOOLING = /(^|\/)(scripts?|tools?|examples?|hack)\//;
/** These find their own files, so the command names none. */
const FINDS_BENCHMARKS = /\b(cargo|vitest|deno) bench\b|\b(jmh|asv)\b/;
const FINDS_TESTS =
  /\b(go|cargo|mvnw?|gradlew?)( -\S+)* test\b|\b(pytest|unittest|vitest|jest|mocha)\b| --test\b/;
const NAMES_IN_CODE = /(["'`])[^"'`\n]{1,200}\1|^\s*(from|import|#\s*include|mod|use)\b.*/gm;

const isCode = (path: string) => hasCodeExtension(path) || OTHER_CODE.test(path);
const stemOf = (path: string) => path.replace(/\.\w+$/, '');

type Project = { repo: Repository; isTest: IsTest };

/** The parts of package.json and of a Makefile that a command runs, and the scripts that those start. */
export const definitionsAt = (repo: Repository, commit: string, command: string) =>
  gateDefinitionsOf(command, { read: fileReader(repo, commit), manifests: [] });

/** Returns a function that finds the files and folders that a text names, from whichever folder it is run. */
function resolver(paths: string[]) {
  const byName = grouped(paths, (path) => posix.basename(path));
  const byStem = grouped(paths.filter(isCode), (path) => posix.basename(stemOf(path)));
  const folders = new Set(
    paths.flatMap((path) => [...path.matchAll(/\//g)].map((at) => path.slice(0, at.index))),
  );
  return (text: string, from: string) => {
    const bases = ['.', from, ...[...text.matchAll(/\bcd +([\w./-]+)/g)].map(([, folder = '']) => folder)];
    const words = new Set(text.replace(/\$\{?\w+\}?/g, '*').match(/[\p{L}\p{N}_@+*./-]*[\p{L}\p{N}*]/gu));
    const quoted = text.match(/(?<=["'])[^"'\n]* [^"'\n]*(?=["'])/g) ?? [];
    return [...words, ...quoted].flatMap((word) => {
      const tail = word.replace(/^(\.*\/|\*\/|\.)+/, '');
      const places = bases.map((base) => posix.join(base, word.replace(/^\*\//, '')));
      const ends = (path: string, end: string) => `/${path}`.endsWith(`/${end}`);
      const files = (byName.get(posix.basename(tail)) ?? []).filter((path) => ends(path, tail));
      const modules = [tail, tail.replaceAll('.', '/')].flatMap((name) =>
        (byStem.get(posix.basename(name)) ?? []).filter((path) =>
          bases.some((base) => stemOf(path) === posix.join(base, name)),
        ),
      );
      const isGlob = tail.includes('*') && /\w\/|\.\w/.test(tail);
      const matched = isGlob ? paths.filter(withinGlobs(places)) : [];
      const nearest = files.filter((path) => places.includes(path));
      const named = [...(nearest.length > 0 ? nearest : files), ...modules, ...matched];
      return [...named, ...places.filter((place) => folders.has(place)).map((folder) => `${folder}/`)];
    });
  };
}

/** Nothing imports a benchmark's driver, and no package names it as its program. */
async function isImported({ repo }: Project, commit: string, path: string): Promise<boolean> {
  const stem = posix.basename(stemOf(path)).replace(/\W/g, '.');
  const patterns = [
    `(import|require|include|from|source|"main"|"bin").*["'</]${stem}(\\.[a-z]+)?["'>]`,
    `^[[:space:]]*(from|import|mod) +([[:alnum:]_]*\\.)*${stem}([ ;,.]|$)`,
    `^[[:space:]]*(\\.|source) +(.*/)?${stem}\\.[a-z]*sh`,
  ];
  const args = ['grep', '-lIE', ...patterns.flatMap((pattern) => ['-e', pattern]), commit];
  const { text } = await git(repo, args, { okCodes: [1] });
  return text.split('\n').some((file) => file !== '' && !file.endsWith('.md'));
}

/** Globs for the inputs of the item's commands. The item's own `inputs` replace what would be inferred. */
export async function inputsOf(project: Project, item: ItemSpec, commit: string): Promise<string[]> {
  if (item.inputs) return item.inputs;
  const { repo, isTest } = project;
  const command = [item.benchmark, item.sameOutput].filter(Boolean).join('\n');
  const paths = (await listPaths(repo, commit)).filter((path) => !isBuildFile(path));
  const resolve = resolver(paths);
  const measures = (path: string) => isTest(path) || MEASURES.test(path);
  const programs = paths.filter((path) => canaryLanguageOf(path) && !measures(path));

  /** `isStarted`: a command line names it, as opposed to an import. */
  async function isInput(path: string, isStarted: boolean): Promise<boolean> {
    if (measures(path)) return true;
    if (path.endsWith('/')) return !programs.some((program) => program.startsWith(path));
    if (item.title.includes(posix.basename(path))) return false;
    if (!isCode(path) || TOOLING.test(path)) return true;
    const isOnlyProgram = programs.every((program) => program === path);
    return isStarted && !PROGRAM.test(path) && !isOnlyProgram && !(await isImported(project, commit, path));
  }

  const definitions = await definitionsAt(repo, commit, command);
  const lines = [command, ...definitions.flatMap(({ name, text }) => (name === 'script' ? [] : text))].join(
    '\n',
  );
  const pending = [{ text: lines, from: '.', isShell: true }];
  const judged = new Map<string, boolean>();
  for (const { text, from, isShell } of pending) {
    const names = isShell ? text.replace(/^\s*#.*/gm, '') : (text.match(NAMES_IN_CODE) ?? []).join('\n');
    for (const path of resolve(names, from)) {
      if (judged.has(path)) continue;
      judged.set(path, await isInput(path, isShell));
      if (!judged.get(path)) continue;
      const scripts = paths.filter(
        (one) => isCode(one) && (path.endsWith('/') ? one.startsWith(path) : one === path),
      );
      for (const script of scripts.slice(0, Math.max(0, MOST_FILES_READ - pending.length))) {
        const text = (await readFileAt(repo, commit, script)) ?? '';
        pending.push({
          text,
          from: posix.dirname(script),
          isShell: canaryLanguageOf(script, text)?.name === 'shell',
        });
      }
    }
  }
  const found =
    FINDS_BENCHMARKS.test(lines) || FINDS_TESTS.test(lines)
      ? paths.filter((path) => MEASURES.test(path))
      : [];
  const inputs = [...new Set([...[...judged].flatMap(([path, held]) => (held ? path : [])), ...found])];
  const folders = inputs.filter((path) => path.endsWith('/'));
  return inputs
    .filter((path) => !folders.some((folder) => path !== folder && path.startsWith(folder)))
    .sort();
}

/** Whether the command runs a test runner, which makes every test one of its inputs. */
export const runsTestFiles = (texts: string[]): boolean => texts.some((text) => FINDS_TESTS.test(text));
