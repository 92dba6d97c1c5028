// Reads a shell line well enough to tell which commands are in it.
import { basename } from 'node:path';

const MAX_DEPTH = 8;
const TOKEN =
  /(?<space>[^\S\n]+|\\\n)|(?<comment>(?<=^|[\s;])#.*)|(?<redirect>\d*[<>]&[\d-]*|&>>?)|(?<end>\$\(|[\n;&|()`])|'(?<single>[^']*)'|"(?<double>(?:[^"\\]|\\[\s\S])*)"|\\?(?<plain>[^\s;&|()`'"\\$<>\d]+|[\s\S])/g;
const HEREDOC = /(?<!<)<<-? *\\?(['"]?)(\w+)\1(.*\n)([\s\S]*?)^\t*\2$/gm;
const SUBSTITUTION = /\$\(([\s\S]*)\)|`([\s\S]*)`/;
const SHELL = /^(ba|da|z|k)?sh$/;
const GRAMMAR = /^(\w+=[\s\S]*|[!{}]|if|then|elif|else|fi|while|until|do|done)$/;
/** Wrappers that run their arguments as a command. */
const RUNNER = /^(builtin|command|env|exec|nice|nohup|setsid|stdbuf|sudo|time|timeout|xargs)$/;

/** Each command in the line, in every form that a rule might match: `nice /bin/rm x` is also `rm x`. */
export function simpleCommands(line: string, depth = 0): string[][] {
  if (depth > MAX_DEPTH) return [[line]];
  const nested: string[] = [];
  const substituted = (text: string) => nested.push(...(SUBSTITUTION.exec(text)?.slice(1) ?? []));
  const bare = line.replace(HEREDOC, (_, quote: string, __, rest: string, body: string, at: number) => {
    if (/\b(ba|da|z|k)?sh\b[^\n;&|]*$/.test(line.slice(Math.max(0, at - 80), at))) nested.push(body);
    else if (!quote) substituted(body);
    return rest;
  });

  const commands: string[][] = [[]];
  let inWord = false;
  for (const { groups = {} } of bare.matchAll(TOKEN)) {
    const text = groups.single ?? groups.double?.replace(/\\(["\\$`])/g, '$1') ?? groups.plain;
    const words = commands.at(-1) ?? [];
    if (groups.double) substituted(groups.double);
    if (groups.end) commands.push([]);
    if (text !== undefined) words.push(inWord ? `${words.pop()}${text}` : text);
    inWord = text !== undefined;
  }

  const found = commands.flatMap((words) => {
    const forms = formsOf(words);
    const [program = '', ...rest] = forms.at(-1) ?? [];
    const flag = SHELL.test(program) ? rest.findIndex((word) => /^-\w*c\w*$/.test(word)) : -1;
    const script = program === 'eval' ? rest.join(' ') : flag >= 0 && rest[flag + 1];
    if (script) nested.push(script);
    return script || forms.length === 0 ? [] : [forms.map((form) => form.join(' '))];
  });
  return [...found, ...nested.filter(Boolean).flatMap((text) => simpleCommands(text, depth + 1))];
}

function formsOf(words: string[], depth = 0): string[][] {
  const start = words.findIndex((word) => !GRAMMAR.test(word));
  if (start < 0) return [];
  const [path = '', ...rest] = words.slice(start);
  const program = basename(path);
  const inner =
    RUNNER.test(program) && depth < MAX_DEPTH ? rest.findIndex((word) => !/^[-\d]/.test(word)) : -1;
  return [[path, ...rest], [program, ...rest], ...(inner < 0 ? [] : formsOf(rest.slice(inner), depth + 1))];
}
