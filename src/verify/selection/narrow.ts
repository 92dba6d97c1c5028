// Turns a gate's command into one that runs only some of its tests, with the gate's own flags and other steps.

import { basename, join, relative } from 'node:path/posix';
import { shellQuote } from '../../text.ts';
import { affectedCommand } from './affected.ts';
import { COMPILED_RUNNERS } from './compiled.ts';
import { JAVASCRIPT_RUNNERS } from './javascript.ts';
import { PYTHON_RUNNERS } from './python.ts';
import { type Script, scriptsBehind } from './scripts.ts';
import { commandOf, type Step, stepsOf, unquoted } from './shell.ts';
import { type ReadFile, type TestRunner, unique } from './test-runner.ts';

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

export type Narrowed = {
  command: string;
  /** Those of the selection that it runs. */
  files: string[];
  /** It may run tests that the whole gate leaves out, or whose failure the whole gate ignores. */
  mayAdd: boolean;
  /** It may leave out some tests of those files. */
  mayMiss: boolean;
};

const RUNNERS = [...JAVASCRIPT_RUNNERS, ...PYTHON_RUNNERS, ...COMPILED_RUNNERS];
const MOST_DEPTH = 12;
/** The kernel refuses a single argument of 128 KB, and CTest a much shorter pattern. */
const LONGEST_COMMAND = 24_000;

/** Words that may come before a runner: programs that run the rest of their command line. */
const LAUNCHER =
  /^(\w+=.*|env|cross-env|exec|time|timeout|nice|xvfb-run|dotenv|npx|bunx|c8|nyc|uv|poetry|pdm|hatch|pipenv|pnpm|yarn|npm|node|tsx)$/s;
const TAKES_A_NAME = /^(-[pr]|--(with|package|group|extra|require|import))$/;
/** Stands for a folder that only the shell knows. */
const UNKNOWN_FOLDER = '\0';
const COVERAGE = /^(c8|nyc)$/;
/** Steps that judge style or coverage. They say nothing about the selected tests. */
const JUDGES =
  /^(npx )?(eslint|prettier|biome|xo|standard|oxlint|ruff|flake8|black|isort|golangci-lint|cargo (fmt|clippy)|(c8|nyc|(python\S* -m )?coverage) (report|check-coverage|xml|html)|(npm run|pnpm( run)?|yarn( run)?|make) (test:)?lint\S*)( |$)/;

/** Steps that run no test, whatever they are given. */
const PREPARES = /^(cd|export|set|true|echo|mkdir|rm|\w+=\S*)( |$)/;

type Place = { folder: string; depth: number };

/** One narrowing of one command. `isUnknown`: some step may run tests, and was left as it is. */
type Job = Narrowed & {
  wanted: { files: string[]; cases: string[]; changed: string[] };
  read: ReadFile;
  named: boolean;
  calls: number;
  isUnknown: boolean;
};

async function narrow(command: string, selection: Selection, read: ReadFile, named: boolean) {
  const { files = [], cases = [], changed = [] } = selection;
  const wanted = { files: unique(files).sort(), cases: unique(cases).sort(), changed };
  const found = { files: [], mayAdd: false, mayMiss: false, calls: 0, isUnknown: false };
  const job: Job = { command, wanted, read, named, ...found };
  if (files.length + cases.length + changed.length === 0) return { ...job, isUnknown: true };
  const rewritten = await rewrite(command, { folder: '.', depth: 0 }, job);
  return { ...job, command: rewritten ?? command };
}

/** Null if the command calls no runner that is known here, or none that would run any of the files. */
export async function narrowCommand(
  whole: string,
  selection: Selection,
  { read, named = true }: { read: ReadFile; named?: boolean },
): Promise<Narrowed | null> {
  const { command, calls, files, mayAdd, mayMiss } = await narrow(whole, selection, read, named);
  return calls > 0 && command.length <= LONGEST_COMMAND
    ? { command, files: unique(files), mayAdd, mayMiss }
    : null;
}

/** Whether every step of the command is known, and none runs any of the files. */
export async function leavesOut(command: string, files: string[], read: ReadFile): Promise<boolean> {
  const { calls, isUnknown } = await narrow(command, { files }, read, true);
  return calls === 0 && !isUnknown;
}

/** Null if nothing in it was changed. */
async function rewrite(command: string, { folder, depth }: Place, job: Job): Promise<string | null> {
  const steps = depth < MOST_DEPTH ? stepsOf(command) : null;
  job.isUnknown ||= steps === null;
  const rewritten: Step[] = [];
  const before = job.calls;
  let hidesExit = false;
  for (const step of steps ?? []) {
    const [program, target = ''] = step.words.map(unquoted);
    if (program === 'cd' || program === 'pushd')
      folder = join(folder, /^[/~-]|[$`]/.test(target) ? UNKNOWN_FOLDER : target);
    hidesExit ||= step.next === '||' || (job.calls > before && rewritten.at(-1)?.next === ';');
    const text = await rewriteStep(step.words, { folder, depth: depth + 1 }, job);
    hidesExit ||= job.calls > before && step.tail.includes('|');
    rewritten.push(text === null ? step : { ...step, words: [text] });
  }
  job.mayAdd ||= hidesExit && job.calls > before;
  return rewritten.some((step, at) => step !== steps?.[at]) ? commandOf(rewritten) : null;
}

/** "./node_modules/.bin/jest" and "node_modules/jest/bin/jest.js" are both "jest". */
const nameOf = (word = '') => basename(unquoted(word)).replace(/\.[cm]?js$/, '');

async function rewriteStep(words: string[], place: Place, job: Job): Promise<string | null> {
  const [first = ''] = words;
  if (words.length === 1 && first.startsWith('(')) {
    const inner = await rewrite(first.slice(1, -1), place, job);
    return inner && `( ${inner} )`;
  }
  const from = (at: number) => [nameOf(words[at]), ...words.slice(at + 1)];
  if (JUDGES.test(from(0).join(' '))) return 'true';
  const isLaunched = /^\w+=/.test(first) || LAUNCHER.test(nameOf(first));
  for (const at of isLaunched ? words.keys() : [0]) {
    if (TAKES_A_NAME.test(words[at - 1] ?? '')) continue;
    const before = words.slice(0, at);
    // A coverage tool fails a narrow run by its threshold, and only slows it otherwise.
    const tool = before.findIndex((word) => COVERAGE.test(nameOf(word)));
    const launch = tool < 0 ? before : before.slice(0, tool);
    if (launch.every((word) => /^\w+=|^(env|cross-env)$/.test(word))) {
      const { files, changed, read } = seenFrom(place.folder, job);
      const scripts = await scriptsBehind(from(at), [...files, ...changed], read);
      if (scripts.length > 0) return rewriteScripts(scripts, launch, place, job);
    }
    const line = from(at).join(' ');
    for (const runner of RUNNERS) {
      const [call] = runner.call.exec(line) ?? [];
      if (!call || !/^( |$)/.test(line.slice(call.length))) continue;
      const end = at + call.split(' ').length;
      return narrowCall(
        runner,
        { launch: [...launch, ...words.slice(at, end)], args: words.slice(end) },
        place,
        job,
      );
    }
  }
  job.isUnknown ||= !PREPARES.test(words.join(' ')) || (words.length > 1 && /^\w+=/.test(first));
  return null;
}

/** The selected files and the project's texts, by their paths from `folder`. */
function seenFrom(folder: string, { wanted, read }: Job) {
  const fromHere = (path: string) => relative(`/root/${folder}`, `/root/${path}`);
  return {
    files: wanted.files.map(fromHere),
    changed: wanted.changed.map(fromHere),
    read: (path: string) => read(join(folder, path)),
  };
}

async function rewriteScripts(scripts: Script[], launch: string[], place: Place, job: Job) {
  const parts: string[] = [];
  for (const { folder, text, mayAdd = false } of scripts) {
    const inner = await rewrite(text, { ...place, folder: join(place.folder, folder) }, job);
    job.mayAdd ||= mayAdd && inner !== null;
    parts.push(`( ${folder === '.' ? '' : `cd ${shellQuote(folder)} && `}${inner ?? text} )`);
    if (inner === null && scripts.length === 1) return null;
  }
  const variables = launch.filter((word) => /^\w+=/.test(word)).map((word) => `export ${word}`);
  return variables.length + parts.length > 1
    ? `( ${[...variables, ...parts].join(' && ')} )`
    : parts.join('');
}

async function narrowCall(
  runner: TestRunner,
  call: { launch: string[]; args: string[] },
  place: Place,
  job: Job,
) {
  const { launch, args } = call;
  const folder = runner.fromRoot ? '.' : place.folder;
  const { files: all, changed, read } = seenFrom(folder, job);
  const inside = changed.filter((path) => !path.startsWith('../'));
  const affected = await affectedCommand(runner, { ...call, changed: inside, read });
  if (affected) {
    job.calls++;
    job.files.push(...job.wanted.files);
    return affected;
  }
  if (all.length + job.wanted.cases.length === 0) return 'true';
  const own = all.filter((path) => runner.files.test(path));
  const files = own.filter((path) => !path.startsWith('../'));
  const mayLookOutside =
    folder.includes(UNKNOWN_FOLDER) || args.some((word) => /\.\.(\/|$)/.test(word.replace('...', '')));
  const { cases } = job.wanted;
  const isUnclear = own.length > files.length && mayLookOutside;
  if (!isUnclear && all.length > 0 && files.length === 0) return 'true';
  const narrowing = isUnclear ? null : await runner.narrow({ args, files, cases, named: job.named, read });
  job.isUnknown ||= !narrowing || narrowing.mayMiss === true;
  if (!narrowing) return null;
  if (all.length > 0 && narrowing.files.length === 0) return 'true';
  job.calls++;
  job.files.push(...narrowing.files.map((path) => join(folder, path)));
  job.mayAdd ||= narrowing.mayAdd === true;
  job.mayMiss ||= narrowing.mayMiss === true;
  const steps = [narrowing.before ?? [], narrowing.runs.map((run) => [...launch, ...run].join(' '))].flat();
  return steps.length > 1 ? `( ${steps.join(' && ')} )` : steps.join('');
}
