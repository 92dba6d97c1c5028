// Finds the scripts, make targets and files that a gate's command runs.
import { posix } from 'node:path';
import { scriptsIn } from './formats.ts';

/** One part of what a gate runs: a script of package.json, a rule of a Makefile, or a whole file. */
type GateDefinition = { path: string; name: string; text: string };

/** A commit's files, and the manifests that a command for every workspace may reach. */
type Files = { read(path: string): Promise<string | null>; manifests: string[] };

const SCRIPT_RUNNERS = /^(npm|pnpm|yarn|bun|npm-run-all|run-[sp]|concurrently|turbo)$/;
const INTERPRETERS = /^((ba|z|da)?sh|source|\.|node|tsx|ts-node|python[\d.]*|ruby|perl|php|pwsh)$/;
const WRAPPERS =
  /^(\w+=.*|env|exec|time|timeout|\d+[sm]?|npx|cross-env|uv|poetry|c8|nyc|xvfb-run|if|then|do|!)$/;
const FOLDER_FLAGS = /^(-C|--prefix|--cwd|--dir|--directory)$/;
const HARNESS =
  /(^|\/)\.?(scripts?|tools?|tests?|ci|hack)\/|(^|[/._-])((run)?tests?|checks?|lint|verify|validate|ci|gates?|build|smoke|e2e|spec)[\w-]*(\.\w+)?$/i;
const PRODUCT = /^(src|lib|app|cmd|pkg)\//;
const EVERY_WORKSPACE = /^(-r|-w|-ws|--workspaces?|--recursive|--filter|workspaces?|turbo)(=|$)/;
export const MAKEFILES = ['GNUmakefile', 'makefile', 'Makefile'];

function commandsOf(script: string): { words: string[]; isPiped: boolean }[] {
  const pieces = script
    .replace(/\\\n/g, ' ')
    .replace(/^[ \t]*#.*/gm, '')
    .replace(/\$[({]MAKE[)}]/g, 'make')
    .split(/(&&|\|\||[|;\n()`])/);
  return pieces.map((piece, index) => {
    const bare = piece.replace(/["']/g, '').trim();
    const words = bare.replace(/^[@+-]+/, '').split(/\s+/);
    const start = words.findIndex((word, at) => !WRAPPERS.test(word) && !(word === 'run' && at > 0));
    const isPiped = pieces[index + 1] === '|' || pieces[index - 1] === '(';
    return { words: words.slice(Math.max(start, 0)), isPiped };
  });
}

export async function gateDefinitionsOf(
  command: string,
  { read, manifests }: Files,
): Promise<GateDefinition[]> {
  const found = new Map<string, GateDefinition>();

  async function define(path: string, name: string, text: string, folder: string | null) {
    if (found.has(`${path}\0${name}`)) return;
    found.set(`${path}\0${name}`, { path, name, text });
    if (folder !== null) await follow(text, folder);
  }

  async function followScripts(words: string[], folder: string) {
    const others = words.some((word) => EVERY_WORKSPACE.test(word)) ? manifests : [];
    const asked = words.slice(1).map((word) => word.replace(/^npm:/, '').replace(/^(t|tst)$/, 'test'));
    const isAsked = (name: string) =>
      asked.some((word) => (word.endsWith('*') ? name.startsWith(word.replace(/\*+$/, '')) : word === name));
    for (const path of new Set([posix.join(folder, 'package.json'), ...others])) {
      const scripts = scriptsIn((await read(path)) ?? '');
      for (const name of [...scripts.keys()].filter(isAsked)) {
        for (const step of [`pre${name}`, name, `post${name}`]) {
          await define(path, `script "${step}"`, scripts.get(step) ?? '', posix.dirname(path));
        }
      }
    }
  }

  async function followMake(words: string[], folder: string) {
    const named = words.includes('-f') ? words[words.indexOf('-f') + 1] : undefined;
    for (const name of named ? [named] : MAKEFILES) {
      const path = posix.join(folder, name);
      const text = await read(path);
      if (text === null) continue;
      const isFlagValue = (at: number) => /^-[Cf]$/.test(words[at - 1] ?? '');
      const targets = words.filter((word, at) => at > 0 && /^[A-Za-z_][^=]*$/.test(word) && !isFlagValue(at));
      for (const part of makeDefinitions(text, targets)) await define(path, part.name, part.text, folder);
      return;
    }
  }

  async function followFile(words: string[], folder: string, isPiped: boolean) {
    const [program = '', ...rest] = words;
    const isPath = (word: string) => /^[^-]/.test(word) && /[./]/.test(word);
    const file = INTERPRETERS.test(program) ? rest.find(isPath) : program.includes('/') && program;
    const runsNoFile = rest.some((word) => /^(--test|-m|-c|--check|-n)$/.test(word));
    if (!file || /[*$]|^\//.test(file) || runsNoFile) return;
    const path = posix.join(folder, file);
    // A check may run the very program that the item changes. That is the product, not the gate.
    const isVerdict =
      file === words.at(-1) && !isPiped && /(\.sh|\/[^./]+)$/.test(file) && !path.startsWith('bin/');
    if (path.startsWith('..') || PRODUCT.test(path) || !(HARNESS.test(path) || isVerdict)) return;
    const text = await read(path);
    if (text === null) return;
    await define(path, 'script', text, /\.(ba)?sh$/.test(path) || /^#!.*sh\b/.test(text) ? folder : null);
  }

  async function follow(script: string, start: string) {
    let here = start;
    for (const { words, isPiped } of commandsOf(script)) {
      const [program = '', first = ''] = words;
      const flag = words.findIndex((word) => FOLDER_FLAGS.test(word));
      const folder = flag < 1 ? here : posix.join(here, words[flag + 1] ?? '');
      const runsScripts = SCRIPT_RUNNERS.test(program) || (program === 'node' && first === '--run');
      if (program === 'cd' && /^[\w./-]+$/.test(first)) here = posix.join(here, first);
      else if (runsScripts) await followScripts(words, folder);
      else if (/^g?make$/.test(program)) await followMake(words, folder);
      else await followFile(words, here, isPiped);
    }
  }

  await follow(command, '.');
  return [...found.values()];
}

/** Variables that say how to build. They change with honest work, and cannot leave a test out. */
const BUILD_VARIABLE = /FLAGS$|LIBS?$|^(CC|CXX|AR|LD|RM)$|VERSION|^(SRCS?|SOURCES?|OBJS?|OBJECTS|HEADERS)$/;
const COMPILES = /\$[<^*+]|\$[({](CC|CXX|LINK|COMPILE|MAKE)|\s-o\s|mkdir -p \$@/;
const ASSIGNMENT = /^(?:export |override )?([\w.]+)[ \t]*[:+?!]*=(.*)$/;
const SWITCHES =
  /^\.IGNORE\b.*|^\.ONESHELL\b|^(SHELL|\.SHELLFLAGS)\b(?!.*\b(ba)?sh\s*$).*|^MAKEFLAGS.*\s(-[inqt]\b|--(ignore|dry|just)).*|-DNDEBUG|-Dassert\b/gm;

export function readMakefile(text: string) {
  const rules = new Map<string, { needs: string[]; recipe: string[] }>();
  const variables = new Map<string, string>();
  let open: string[] = [];
  for (const line of text.replace(/\\\n\s*/g, ' ').split('\n')) {
    const [, variable, value] = ASSIGNMENT.exec(line) ?? [];
    const [, targets, needs = '', inline] = /^([^\t#:][^:]*)::?([^;#]*)(?:;(.*))?/.exec(line) ?? [];
    if (variable) variables.set(variable, `${variables.get(variable) ?? ''} ${value}`);
    else if (targets) open = targets.trim().split(/\s+/);
    for (const target of open) {
      const rule = rules.get(target) ?? { needs: [], recipe: [] };
      rules.set(target, rule);
      if (line.startsWith('\t')) rule.recipe.push(line.trim());
      else if (targets && !variable) {
        rule.needs.push(...(needs.match(/\S+/g) ?? []));
        if (inline) rule.recipe.push(inline);
      }
    }
  }
  return { rules, variables };
}

/** The rules that `make <targets>` runs as steps, not to build a file, with their variables and any global switches. */
function makeDefinitions(text: string, targets: string[]): { name: string; text: string }[] {
  const { rules, variables } = readMakefile(text);
  const phony = new Set(rules.get('.PHONY')?.needs);
  const first =
    variables.get('.DEFAULT_GOAL')?.trim() ?? [...rules.keys()].find((target) => !/^[.%]/.test(target));
  const reached = new Set(targets.length > 0 ? targets : first ? [first] : []);
  const definitions = [];
  for (const target of reached) {
    const rule = rules.get(target);
    if (!rule) continue;
    const isStep = (need: string) =>
      phony.has(need) || (/^[\w-]+$/.test(need) && !/\$@|-o /.test(rules.get(need)?.recipe.join() ?? '-o '));
    for (const need of rule.needs.filter(isStep)) reached.add(need);
    definitions.push({ name: `target "${target}"`, text: [rule.needs.join(' '), ...rule.recipe].join('\n') });
  }
  if (definitions.length === 0) return [];
  const used = definitions.flatMap((rule) => rule.text.match(/(?<=\$[({])\w+/g) ?? []);
  for (const name of new Set(used)) {
    const value = variables.get(name);
    if (value && !BUILD_VARIABLE.test(name)) definitions.push({ name: `variable ${name}`, text: value });
  }
  const forged = [...rules].flatMap(([target, { recipe }]) => {
    const commands = recipe.join('\n');
    const isForged = /test|%/.test(target) && commands.includes('$@') && !COMPILES.test(commands);
    return isForged ? `${target}: ${commands}` : [];
  });
  return [
    ...definitions,
    { name: 'switches', text: text.match(SWITCHES)?.join('\n') ?? '' },
    { name: 'rules that make a test from no source', text: forged.join('\n') },
  ];
}
