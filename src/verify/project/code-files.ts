// Which files are the program's code, judged without reading them.

import { basename } from 'node:path/posix';
import { grammarOf, SHELL_SCRIPT, UNPARSED_LANGUAGE } from '../syntax/languages.ts';
import { isBuildFile } from './build-files.ts';
import { type IsTest, roleOf } from './test-files.ts';

/** Documentation, type declarations and the settings of tools, even where they are written in a programming language. */
const NOT_PROGRAM =
  /^docs?\/|(^|\/)\.|\.d\.[cm]?ts$|^[^/]+\.conf(ig)?\.[cm]?[jt]s$|(^|\/)((eslint|prettier|vite|vitest|jest|babel|rollup|webpack|tsup)\.config\.\w+|noxfile\.py|build\.rs|gradlew|mvnw|configure)$/;

type File = { path: string; mode: string };

const isOrdinary = ({ path, mode }: File) =>
  mode.startsWith('100') && !NOT_PROGRAM.test(path) && !isBuildFile(path);

/** Whether a file may be code in a language that has canaries. */
export function mayBeCode(file: File): boolean {
  const { path, mode } = file;
  const mayBeScript = !basename(path).includes('.') && (mode === '100755' || /(^|\/)bin\//.test(path));
  return (mayBeScript || SHELL_SCRIPT.test(path) || grammarOf(path) !== undefined) && isOrdinary(file);
}

const BESIDE_THE_PROGRAM = /(^|\/)(bench(es|marks?)?|_?examples?|fuzz)\/|\.(bench|stories)\.\w+$/;

/** Java's `com/example` is a package. */
export const isExampleOrBenchmark = (path: string) =>
  BESIDE_THE_PROGRAM.test(path.replace(/(^|\/)src\/.*\//, '$1'));

/** In any language, even one of which nothing more is known. */
export function isProgramCode(file: File, isTest: IsTest): boolean {
  const isCode = mayBeCode(file) || (UNPARSED_LANGUAGE.test(file.path) && isOrdinary(file));
  return isCode && roleOf(file.path, isTest) === 'source' && !isExampleOrBenchmark(file.path);
}
