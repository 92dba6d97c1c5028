// Finds the commands in a shell line, with bash's grammar.

import { basename } from 'node:path';
import type { SgNode as Node } from '@ast-grep/napi';
import { parsers } from '../../parsers.ts';
import { findKinds, kindOf } from '../../verify/syntax/tree.ts';

/** Stands for text that is known only when the line runs, such as a variable's value. */
export const UNKNOWN = '\0';

const MAX_DEPTH = 8;
const COMMANDS = ['command', 'declaration_command', 'unset_command', 'ERROR'];
const SHELL = /^(ba|da|z|k|a)?sh$/;
/** Programs that run their arguments as a command, each with the options that take a value. */
const RUNNERS = new Map(
  Object.entries({
    ...{ builtin: '', busybox: '', command: '', coproc: '', nohup: '', setsid: '' },
    ...{ doas: '-u', exec: '-a', ionice: '-c -n', nice: '-n', stdbuf: '-i -o -e', time: '-f -o' },
    env: '-u -C --unset --chdir',
    sudo: '-u -g -C -D -p --user --group',
    timeout: '-s -k --signal --kill-after',
    xargs: '-a -d -E -I -L -n -P -s',
  }),
);
const GIT_OPTIONS = '-C -c --git-dir --work-tree --namespace';

/** Each command in the line, in every form that a rule might match: `nice /bin/rm x` is also `rm x`. */
export function simpleCommands(line: string, depth = 0): string[][] {
  if (depth > MAX_DEPTH) return [[UNKNOWN]];
  // The grammar takes an escaped newline for a space, but the shell joins the two sides.
  const root = parsers()
    .parse('bash', line.replace(/(?<=[\w/-])\\\n(?=\w)/g, ''))
    .root();
  // It also leaves backticks in a here-document unparsed, and those nested in others.
  const unparsed = findKinds(root, ['heredoc_body', 'command_substitution']).flatMap(backticksIn);
  const nested = (script: string) => simpleCommands(script, depth + 1);

  function commandsOf(words: string[], node: Node): string[][] {
    const forms = formsOf(words);
    const [program = '', ...rest] = forms.at(-1) ?? [];
    const script = scriptOf(program, rest, node);
    if (script !== undefined) return nested(script);
    const executed = rest.flatMap((word, at) =>
      program === 'find' && /^-(exec|ok)(dir)?$/.test(word) ? commandsOf(rest.slice(at + 1), node) : [],
    );
    return [forms.map((form) => form.join(' ')), ...executed];
  }
  return [
    ...findKinds(root, COMMANDS).flatMap((node) => commandsOf(wordsOf(node), node)),
    ...unparsed.flatMap(nested),
  ];
}

function backticksIn(node: Node): string[] {
  const text = node.text();
  if (kindOf(node) !== 'heredoc_body') return /^`.*\\`/s.test(text) ? [unescaped(text.slice(1, -1))] : [];
  const isQuoted = node
    .prevAll()
    .some((start) => kindOf(start) === 'heredoc_start' && /['"\\]/.test(start.text()));
  return isQuoted ? [] : text.split(/(?<!\\)`/).filter((_, at) => at % 2 === 1);
}

/** The redirections that the grammar hangs on the statement around a command. */
function redirectsOf(command: Node): Node[] {
  const around = command.ancestors().find((node) => !['list', 'pipeline'].includes(kindOf(node)));
  const isOwn = around && kindOf(around) === 'redirected_statement';
  const outer =
    isOwn && around.child(0)?.range().end.index === command.range().end.index ? around.children() : [];
  return [...command.children(), ...outer].filter((node) => kindOf(node).endsWith('_redirect'));
}

function wordsOf(command: Node): string[] {
  if (kindOf(command) === 'ERROR') return [UNKNOWN];
  const own = command.children().filter((node) => !kindOf(node).endsWith('_redirect'));
  // In `git >log push`, the grammar takes `push` for a second destination.
  const after = redirectsOf(command).flatMap((node) => node.fieldChildren('destination').slice(1));
  return [...own, ...after].map(valueOfWord);
}

const unescaped = (text: string) => text.replace(/\\([\\$`"])|\\\n/g, '$1');

function valueOfWord(node: Node): string {
  const [kind, text] = [kindOf(node), node.text()];
  if (kind === 'raw_string') return text.slice(1, -1);
  if (kind === 'ansi_c_string') return text.slice(2, -1).replace(/\\.*/s, UNKNOWN);
  if (kind === 'string_content') return unescaped(text);
  if (kind === '"') return '';
  if (/expansion|substitution|brace_expression/.test(kind)) return UNKNOWN;
  if (node.isLeaf()) return text.replace(/\\(.)/gs, '$1');
  const joined = node.children().map(valueOfWord).join('');
  return kind === 'concatenation' ? joined.replace(/\{.*,.*\}/, UNKNOWN) : joined;
}

/** The shell code that a command is given to run, if any. A script in a file is not seen. */
function scriptOf(program: string, rest: string[], command: Node): string | undefined {
  // Whatever a variable holds is parsed again, so it may be any command.
  const asCode = (text = '') => (text.includes(UNKNOWN) ? `${text.replaceAll(UNKNOWN, '$_')}\n$_` : text);
  if (program === 'eval') return asCode(rest.join(' '));
  if (program === 'trap') return rest.find((word) => word !== '--')?.replaceAll(UNKNOWN, '$_');
  if (!SHELL.test(program)) return undefined;
  const [operand] = afterOptions(rest, '-o -O -eo -euo -euxo');
  if (rest.some((word) => /^-[a-z]*c[a-z]*$/.test(word))) return asCode(operand);
  if (rest.includes('--version') || (operand !== undefined && !rest.includes('-s'))) return undefined;
  const input = redirectsOf(command).find((node) => node.text().startsWith('<'));
  if (input && kindOf(input) === 'file_redirect') return undefined;
  const body = input?.children().findLast((node) => kindOf(node) !== 'heredoc_end');
  return body && kindOf(body) === 'heredoc_body' ? body.text() : asCode(body ? valueOfWord(body) : UNKNOWN);
}

function afterOptions(words: string[], withValue: string): string[] {
  let at = 0;
  while (/^(-|\d+(\.\d+)?[smhd]?$)/.test(words[at] ?? ''))
    at += withValue.split(' ').includes(words[at] ?? '') ? 2 : 1;
  return words.slice(at);
}

function formsOf(words: string[], depth = 0): string[][] {
  const start = words.findIndex((word) => !/^(\w+\+?=|!$)/.test(word));
  if (start < 0) return [];
  if (depth > MAX_DEPTH) return [[UNKNOWN]];
  const [path = '', ...rest] = words.slice(start);
  const program = basename(path);
  const forms = [path, program].map((name) => [name, ...rest]);
  if (program === 'git') return [...forms, [program, ...afterOptions(rest, GIT_OPTIONS)]];
  const options = RUNNERS.get(program);
  if (options === undefined || (program === 'command' && /^-v$/i.test(rest[0] ?? ''))) return forms;
  const inner = afterOptions(rest, options);
  // `env -S` splits its argument into words.
  const isSplit = program === 'env' && rest.includes('-S');
  return [...forms, ...formsOf(isSplit ? inner.flatMap((word) => word.split(' ')) : inner, depth + 1)];
}
