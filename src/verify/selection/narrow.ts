// Turns a gate's command into one that runs only some of its tests, with the gate's own flags and other steps.

import { basename, join, relative } from 'node:path/posix';
import { quoted } from '../inference/project.ts';
import { affectedCommand } from './affected.ts';
import { COMPILED } from './compiled.ts';
import { JAVASCRIPT } from './javascript.ts';
import { PYTHON } from './python.ts';
import { type Read, type Runner, unique } from './runner.ts';
import { scriptsBehind } from './scripts.ts';
import { commandOf, type Step, stepsOf, unquoted } from './shell.ts';

/**
 * `files` are test files, from the project's root. `cases` are names as a report gives them, or bare ones.
 * With both, it is those cases in those files. A runner may take in a few tests with like names too.
 * A runner that can find the tests that `changed` files affect runs those, in place of `files`.
 */
export type Selection = {
  files?: string[] | undefined;
  cases?: string[] | undefined;
  changed?: string[] | undefined;
};

/** `files`: those of the selection that it runs. `mayAdd`: it may run tests that the whole gate leaves out. */
export type Narrowed = { command: string; files: string[]; mayAdd: boolean };

const RUNNERS = [...JAVASCRIPT, ...PYTHON, ...COMPILED];
const MOST_DEPTH = 12;
/** The kernel refuses a single argument of 128 KB, and CTest a much shorter pattern. */
const LONGEST_COMMAND = 24_000;

/** Words that may come before a runner: programs that run the rest of their command line. */
const LAUNCHER =
  /^(\w+=.*|env|cross-env|exec|time|timeout|nice|xvfb-run|dotenv|npx|bunx|c8|nyc|uv|poetry|pdm|hatch|pipenv|pnpm|yarn|npm|node|tsx)$/s;
const COVERAGE = /^(c8|nyc)$/;
/** Steps that judge style or coverage. They say nothing about the selected tests. */
const JUDGES =
  /^(npx )?(eslint|prettier|biome|xo|standard|oxlint|ruff|flake8|black|isort|golangci-lint|cargo (fmt|clippy)|(c8|nyc|(python\S* -m )?coverage) (report|check-coverage|xml|html)|(npm run|pnpm( run)?|yarn( run)?|make) (test:)?lint\S*)( |$)/;

type Place = { folder: string; depth: number };
type Rewrite = {
  files: string[];
  cases: string[];
  changed: string[];
  read: Read;
  named: boolean;
  found: Omit<Narrowed, 'command'>[];
};

/** Null if the command calls no runner that is known here, or none that would run any of the files. */
export async function narrowCommand(
  command: string,
  { files = [], cases = [], changed = [] }: Selection,
  { read, named = true }: { read: Read; named?: boolean },
): Promise<Narrowed | null> {
  if (files.length + cases.length + changed.length === 0) return null;
  const job: Rewrite = {
    files: unique(files).sort(),
    cases: unique(cases).sort(),
    changed,
    read,
    named,
    found: [],
  };
  const narrow = await rewrite(command, { folder: '.', depth: 0 }, job);
  if (narrow === null || job.found.length === 0 || narrow.length > LONGEST_COMMAND) return null;
  const mayAdd = job.found.some((one) => one.mayAdd);
  return { command: narrow, files: unique(job.found.flatMap((one) => one.files)), mayAdd };
}

/** Null if nothing in it was changed. */
async function rewrite(command: string, { folder, depth }: Place, job: Rewrite): Promise<string | null> {
  const steps = depth < MOST_DEPTH ? stepsOf(command) : null;
  const rewritten: Step[] = [];
  for (const step of steps ?? []) {
    const [program, target = ''] = step.words.map(unquoted);
    if (program === 'cd' || program === 'pushd')
      folder = join(folder, target.replace(/^[/~-].*|.*[$`].*/, '../..'));
    const text = await rewriteStep(step.words, { folder, depth: depth + 1 }, job);
    rewritten.push(text === null ? step : { ...step, words: [text] });
  }
  return rewritten.some((step, at) => step !== steps?.[at]) ? commandOf(rewritten) : null;
}

async function rewriteStep(words: string[], place: Place, job: Rewrite): Promise<string | null> {
  const [first = ''] = words;
  if (words.length === 1 && first.startsWith('(')) {
    const inner = await rewrite(first.slice(1, -1), place, job);
    return inner && `( ${inner} )`;
  }
  // "./node_modules/.bin/jest" and "node_modules/jest/bin/jest.js" are both "jest".
  const nameOf = (word: string) => basename(unquoted(word)).replace(/\.[cm]?js$/, '');
  const from = (at: number) => [nameOf(words[at] ?? ''), ...words.slice(at + 1)];
  if (JUDGES.test(from(0).join(' '))) return 'true';
  const read: Read = (path) => job.read(join(place.folder, path));
  const fromHere = (path: string) => relative(`/root/${place.folder}`, `/root/${path}`);
  const files = job.files.map(fromHere);
  const changed = job.changed.map(fromHere);
  const starts = /^\w+=/.test(first) || LAUNCHER.test(nameOf(first)) ? [...words.keys()] : [0];
  for (const at of starts) {
    if (/^(--with|-p|--package|--group|--extra|-r|--require|--import)$/.test(words[at - 1] ?? '')) continue;
    const before = words.slice(0, at);
    if (before.every((word) => /^\w+=|^(env|cross-env)$/.test(word)) || COVERAGE.test(nameOf(first))) {
      const scripts = await scriptsBehind(from(at), [...files, ...changed], read);
      const parts: string[] = [];
      for (const { folder, text, mayAdd } of scripts) {
        const inner = await rewrite(text, { ...place, folder: join(place.folder, folder) }, job);
        if (inner) parts.push(`( ${folder === '.' ? '' : `cd ${quoted(folder)} && `}${inner} )`);
        if (inner && mayAdd) for (const one of job.found) one.mayAdd = true;
      }
      const variables = before.filter((word) => /^\w+=/.test(word)).map((word) => `export ${word} && `);
      if (scripts.length > 0)
        return parts.length > 0 ? `( ${variables.join('')}${parts.join(' && ')} )` : null;
    }
    for (const runner of RUNNERS) {
      const line = from(at).join(' ');
      const [call] = runner.call.exec(line) ?? [];
      if (!call || !/^( |$)/.test(line.slice(call.length))) continue;
      const end = at + call.split(' ').length;
      // A coverage tool fails a narrow run by its threshold, and only slows it otherwise.
      const tool = before.findIndex((word) => COVERAGE.test(nameOf(word)));
      const launch = [...(tool < 0 ? before : before.slice(0, tool)), ...words.slice(at, end)];
      const inside = changed.filter((path) => !path.startsWith('../'));
      const affected = await affectedCommand(runner, {
        launch,
        args: words.slice(end),
        changed: inside,
        read,
      });
      if (affected) job.found.push({ files: job.files, mayAdd: false });
      if (affected || files.length + job.cases.length === 0) return affected ?? 'true';
      return narrowCall(runner, { launch, args: words.slice(end), files, read }, job);
    }
  }
  return null;
}

type Found = { launch: string[]; args: string[]; files: string[]; read: Read };

async function narrowCall(runner: Runner, { launch, args, files, read }: Found, job: Rewrite) {
  const own = files.filter((path) => runner.files.test(path) && !path.startsWith('../'));
  const isOutside = files.some((path) => runner.files.test(path) && path.startsWith('../'));
  // From a build folder, CTest runs the whole project's tests.
  const given = runner.call.test('ctest') ? job.files.filter((path) => runner.files.test(path)) : own;
  if (files.length > 0 && given.length === 0)
    return isOutside && args.some((word) => word.includes('..')) ? null : 'true';
  const { cases, named } = job;
  const narrowing = await runner.narrow({
    args,
    files: given,
    cases,
    named,
    read: given === own ? read : job.read,
  });
  if (!narrowing) return null;
  if (files.length > 0 && narrowing.files.length === 0) return 'true';
  const fromRoot = (path: string) => (given === own ? (job.files[files.indexOf(path)] ?? path) : path);
  job.found.push({ files: narrowing.files.map(fromRoot), mayAdd: narrowing.mayAdd ?? false });
  const steps = [narrowing.before ?? [], narrowing.runs.map((run) => [...launch, ...run].join(' '))].flat();
  return steps.length > 1 ? `( ${steps.join(' && ')} )` : steps.join('');
}
