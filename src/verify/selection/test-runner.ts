// What each test runner is asked, and the reading of arguments that they share.
import { normalize } from 'node:path/posix';
import picomatch from 'picomatch/posix.js';
import { unquoted } from './shell.ts';

/** A file's text, or null if there is none. */
export type ReadFile = (path: string) => Promise<string | null>;

/** One call of a runner in a gate. Paths are relative to the folder that it runs in. */
export type RunnerCall = {
  /** The words after the runner's name, as they were written. */
  args: string[];
  /** Empty if the cases are to be looked for wherever the gate looks. */
  files: string[];
  cases: string[];
  read: ReadFile;
  /** Whether to add a reporter that names the tests. A person or a model reads the usual one better. */
  named: boolean;
};

export type Narrowing = {
  /** The new arguments, for each time that the runner must be called. */
  runs: string[][];
  /** The files that it runs. The gate leaves out the others. */
  files: string[];
  /** It may run tests that the gate leaves out. */
  mayAdd?: boolean;
  /** It may leave out some of the files' tests. */
  mayMiss?: boolean;
  /** A command to run first. */
  before?: string;
};

export type TestRunner = {
  /** Matches the start of a command, up to the arguments. */
  call: RegExp;
  /** The files that can hold its tests. */
  files: RegExp;
  /** It runs in a build folder, so paths are given from the project's root. */
  fromRoot?: boolean;
  /** Null if these arguments cannot be narrowed safely. */
  narrow(call: RunnerCall): Narrowing | null | Promise<Narrowing | null>;
};

export const escapeRegExp = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
export const anyOf = (texts: string[]): string => `(${unique(texts).map(escapeRegExp).join('|')})`;
export const unique = (texts: string[]): string[] => [...new Set(texts)];
export const matchesIn = (text: string | null, pattern: RegExp): string[] =>
  [...(text ?? '').matchAll(pattern)].map(([all, group = all]) => group);

/** `valued` matches the options that take the next word as their value. */
export function parseArgs(args: string[], valued: RegExp) {
  const options: { name: string; value: string; words: string[] }[] = [];
  const targets: string[] = [];
  for (let at = 0; at < args.length; at++) {
    const word = args[at] ?? '';
    const [, name, value] = /^(-[^=]*)(?:=(.*))?$/s.exec(unquoted(word)) ?? [];
    if (!name) targets.push(word);
    else if (value !== undefined || !valued.test(name))
      options.push({ name, value: value ?? '', words: [word] });
    else options.push({ name, value: unquoted(args[++at] ?? ''), words: args.slice(at - 1, at + 1) });
  }
  const named = (pattern: RegExp) => options.filter(({ name }) => pattern.test(name));
  return {
    targets,
    has: (pattern: RegExp) => named(pattern).length > 0,
    values: (pattern: RegExp) => named(pattern).map(({ value }) => value),
    /** The options, as they were written. */
    except: (pattern = /^$/) => options.flatMap(({ name, words }) => (pattern.test(name) ? [] : words)),
  };
}

/** Only the shell knows what such a word stands for. */
export const isComputed = (word: string): boolean => /[$`]/.test(word.replace(/'[^']*'/g, ''));

/** Whether a file, folder or glob on a command line takes in `path`. */
export function reaches(word: string, path: string): boolean {
  const target = normalize(unquoted(word)).replace(/\/$/, '');
  if (isComputed(word) || target === '.' || `${path}/`.startsWith(`${target}/`)) return true;
  // To `sh`, two stars are the same as one.
  return picomatch(target, { noglobstar: word === unquoted(word) })(path);
}
