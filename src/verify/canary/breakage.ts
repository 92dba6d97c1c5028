// Which files a canary can break. Each language's file in syntax/ says how.
import { basename } from 'node:path/posix';
import { isBuildFile } from '../project/build-files.ts';
import type { Break, Grammar } from '../syntax/grammar.ts';
import { GRAMMARS } from '../syntax/languages.ts';

/** What a broken file prints when it runs. Its source never spells this, since linters and compilers quote source. */
export const MARKER = /HANDOFF-CANARY-(\d+)/g;

type Language = Pick<Grammar, 'name' | 'extension' | 'interpreter' | 'break' | 'inline'>;

const shell: Break = (text, id, armed) =>
  text.replace(/^(#.*\n)*/, `$&printf 'HANDOFF-%s\\n' CANARY-${id} >&2 && ${armed ? 'exit 97' : 'true'}\n`);

/** Shell scripts can be broken, though they are not parsed. */
const LANGUAGES: Language[] = [
  ...Object.values(GRAMMARS),
  { name: 'shell', extension: /\.(ba|z)?sh$/, interpreter: /\b(ba|da|k|z)?sh\b/, break: shell },
];

/** By the file's extension, or else by the `#!` line of its text. */
export function canaryLanguageOf(path: string, text = ''): Language | undefined {
  const shebang = /^#!.*/.exec(text)?.[0] ?? '';
  return (
    LANGUAGES.find(({ extension }) => extension.test(path)) ??
    LANGUAGES.find(({ interpreter }) => interpreter?.test(shebang))
  );
}

/** Documentation, type declarations and the settings of tools, even where they are written in a programming language. */
const NOT_PROGRAM =
  /^docs?\/|(^|\/)\.|\.d\.[cm]?ts$|^[^/]+\.conf(ig)?\.[cm]?[jt]s$|(^|\/)((eslint|prettier|vite|vitest|jest|babel|rollup|webpack|tsup)\.config\.\w+|noxfile\.py|build\.rs|gradlew|mvnw|configure)$/;

/** Whether a file may be program code, judged without reading it. */
export function mayBeCode({ path, mode }: { path: string; mode: string }): boolean {
  const mayBeScript = !basename(path).includes('.') && (mode === '100755' || /(^|\/)bin\//.test(path));
  if (!mayBeScript && !canaryLanguageOf(path)) return false;
  return mode.startsWith('100') && !NOT_PROGRAM.test(path) && !isBuildFile(path);
}

const BESIDE_THE_PROGRAM = /(^|\/)(bench(es|marks?)?|_?examples?|fuzz)\/|\.(bench|stories)\.\w+$/;
/** Java's `com/example` is a package. */
export const isExampleOrBenchmark = (path: string) =>
  BESIDE_THE_PROGRAM.test(path.replace(/(^|\/)src\/.*\//, '$1'));
