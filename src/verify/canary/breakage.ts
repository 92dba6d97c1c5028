// How to break a source file so that it still compiles and lints, and fails only when it runs.
import { basename } from 'node:path/posix';
import { isBuildFile } from '../project/build-files.ts';

/** What a broken file prints when it runs. Its source never spells this, since linters and compilers quote source. */
export const MARKER = /HANDOFF-CANARY-(\d+)/g;

/**
 * Returns null if the file has nothing to run. With `armed` off, the edit has the same shape and does no harm.
 * The edit follows the file's style, because a gate such as `xo && ava` must get past its linter.
 */
export type Break = (text: string, id: number, armed: boolean) => string | null;

type Language = { name: string; extension: RegExp; interpreter?: RegExp; break: Break };

const count = (text: string, pattern: RegExp) => text.match(pattern)?.length ?? 0;
const quoteOf = (text: string) => (count(text, /'/g) > count(text, /"/g) ? "'" : '"');
const indentOf = (text: string) => /^(\t| {2,4})(?=[\w@])/m.exec(text)?.[1] ?? '  ';

/** Puts a statement at the end, or before the first line that may end the program. */
function insert(text: string, statement: string, gap: string, exits?: RegExp): string {
  const at = exits?.exec(text)?.index ?? text.length;
  const [before, after] = [text.slice(0, at).trimEnd(), text.slice(at).trimEnd()];
  return `${[before, statement, after].filter(Boolean).join(gap)}\n`;
}

const RUNS_IN_JS = /^(?!import\s+[^'"]|export type\b|(export\s+)?(type|interface|declare)\s)[\w(@;]/m;

const javascript: Break = (text, id, armed) => {
  if (!RUNS_IN_JS.test(text)) return null;
  const quote = quoteOf(text.match(/(from |require\()['"]/g)?.join('') ?? text);
  const message = `${quote}handoff-canary-${id}${quote}.toUpperCase()`;
  const statement = `${armed ? 'throw new Error' : 'String'}(${message})${/;$/m.test(text) ? ';' : ''}`;
  return insert(text, statement, '\n\n', /^process\.exit\(/m);
};

const python: Break = (text, id, armed) => {
  const quote = quoteOf(text.replaceAll('"""', ''));
  const statement = `${armed ? 'raise ' : ''}RuntimeError(${quote}handoff-canary-${id}${quote}.upper())`;
  return insert(text, statement, '\n\n\n', /^(if __name__\b|(sys\.)?exit\(|raise SystemExit|main\(\))/m);
};

const shell: Break = (text, id, armed) =>
  text.replace(/^(#.*\n)*/, `$&printf 'HANDOFF-%s\\n' CANARY-${id} >&2 && ${armed ? 'exit 97' : 'true'}\n`);

const go: Break = (text, id, armed) =>
  insert(text, `func init() {\n\t${armed ? 'panic' : '_ = len'}("HANDOFF-" + "CANARY-${id}")\n}`, '\n\n');

/** A `const fn` is left alone: it may run in the compiler. */
const RUST_FUNCTION =
  /^([ \t]*)(#\[[^\]\n]*\] *)*(pub(\([^)]*\))? +)?((async|unsafe|extern( "\w+")?) +)*fn \w+\b([^{;[]|\[[^\]]*\])*\{(?!\s*#!)/gm;

const breakingAt =
  (functions: RegExp): Break =>
  (text, id, armed) => {
    const lines = [`if ${armed} {`, `    panic!("HANDOFF-CANARY-{}", ${id});`, '}'];
    const broken = text.replace(functions, `$&${lines.map((line) => `\n$1    ${line}`).join('')}`);
    return broken === text ? null : broken;
  };

// Rust runs nothing when a module is loaded, so every function is broken.
const rust = breakingAt(RUST_FUNCTION);

/** Breaks only the tests, which may share a file with the code. */
export const rustTests = breakingAt(/^([ \t]*)#\[(\w+::)?test\b[^\]]*\]\s*(async +)?fn \w+[^{;]*\{/gm);

const JAVA_TYPE = /^(?:[\w@-]+ +)*?(class|enum|record|@?interface) +\w+/gm;

const java: Break = (text, id, armed) => {
  const kind = [...text.matchAll(JAVA_TYPE)].at(-1)?.[1];
  if (!kind || kind.endsWith('interface')) return null;
  const indent = indentOf(text);
  const failure = `${indent}${indent}throw new IllegalStateException("HANDOFF-" + "CANARY-${id}");`;
  const lines = ['static {', `${indent}if (${armed}) {`, failure, `${indent}}`, '}'];
  const block = lines.map((line) => `${indent}${line}\n`).join('');
  const end = text.lastIndexOf('}');
  return `${text.slice(0, end).trimEnd()}${kind === 'enum' ? '\n;' : ''}\n\n${block}${text.slice(end)}`;
};

// The include guard is for a header, or a source file that tests include.
const c: Break = (text, id, armed) => `${text}
/* clang-format off */
#ifndef HANDOFF_CANARY_${id}
#define HANDOFF_CANARY_${id}
#include <stdio.h>
#include <stdlib.h>
__attribute__((constructor)) static void handoff_canary_${id}(void) {
  if (${armed ? 'stderr' : '!stderr'}) { fputs("HANDOFF-" "CANARY-${id}\\n", stderr); exit(97); }
}
#endif
`;

const LANGUAGES: Language[] = [
  {
    name: 'JavaScript',
    extension: /\.[cm]?[jt]sx?$/,
    interpreter: /\b(node|bun|deno|tsx)\b/,
    break: javascript,
  },
  { name: 'Python', extension: /\.py$/, interpreter: /\bpython/, break: python },
  { name: 'shell', extension: /\.(ba|z)?sh$/, interpreter: /\b(ba|da|k|z)?sh\b/, break: shell },
  { name: 'Go', extension: /\.go$/, break: go },
  { name: 'Rust', extension: /\.rs$/, break: rust },
  { name: 'Java', extension: /\.java$/, break: java },
  { name: 'C', extension: /\.(c|cc|cpp|cxx|h|hh|hpp|hxx)$/, break: c },
];

/** By the file's extension, or else by the `#!` line of its text. */
export function languageOf(path: string, text = ''): Language | undefined {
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
  if (!mayBeScript && !languageOf(path)) return false;
  return mode.startsWith('100') && !NOT_PROGRAM.test(path) && !isBuildFile(path);
}
