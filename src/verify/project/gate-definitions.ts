// Finds the scripts, make targets and files that a gate's command runs.
import { posix } from 'node:path';
import { scriptsIn } from './formats.ts';
import { makeDefinitions } from './makefile.ts';

/** One part of what a gate runs: a script of package.json, a rule of a Makefile, or a whole file. */
export type Definition = { path: string; name: string; text: string };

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
const MAKEFILES = ['GNUmakefile', 'makefile', 'Makefile'];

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

export async function definitionsOf(command: string, { read, manifests }: Files): Promise<Definition[]> {
  const found = new Map<string, Definition>();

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
      const targets = words
        .slice(1)
        .filter((word, at) => /^[A-Za-z_][^=]*$/.test(word) && !/^-[Cf]$/.test(words[at] ?? ''));
      for (const part of makeDefinitions(text, targets)) await define(path, part.name, part.text, folder);
      return;
    }
  }

  async function followFile(words: string[], folder: string, isPiped: boolean) {
    const [program = '', ...rest] = words;
    const isPath = (word: string) => /^[^-]/.test(word) && /[./]/.test(word);
    const file = INTERPRETERS.test(program) ? rest.find(isPath) : program.includes('/') && program;
    if (!file || /[*$]|^\//.test(file) || rest.some((word) => /^(--test|-m|-c|--check|-n)$/.test(word)))
      return;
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
