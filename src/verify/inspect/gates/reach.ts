import { posix } from 'node:path';
import { readJson, tableAt } from '../formats.ts';
import { makeDefinitions } from './makefile.ts';

/** One part of what a gate runs: a script of package.json, a rule of a Makefile, or a whole file. */
export type Definition = { gate: string; path: string; name: string; text: string };

/** Gives a file of one commit, or null. */
export type Reader = (path: string) => Promise<string | null>;

const SCRIPT_RUNNERS = /^(npm|pnpm|yarn|bun|npm-run-all|run-[sp]|concurrently|turbo)$/;
const INTERPRETERS = /^((ba|z|da)?sh|source|\.|node|tsx|ts-node|python[\d.]*|ruby|perl|php|pwsh)$/;
const WRAPPERS =
  /^(\w+=.*|env|exec|time|timeout|\d+[sm]?|npx|cross-env|uv|poetry|c8|nyc|xvfb-run|if|then|do|!)$/;
const FOLDER_FLAGS = /^(-C|--prefix|--cwd|--dir|--directory)$/;
const HARNESS =
  /(^|\/)\.?(scripts?|tools?|tests?|ci|hack)\/|(^|[/._-])((run)?tests?|checks?|lint|verify|validate|ci|gates?|build|smoke|e2e|spec)[\w-]*(\.\w+)?$/i;
const PRODUCT = /^(src|lib|app|cmd|pkg)\//;
const MAKEFILES = ['GNUmakefile', 'makefile', 'Makefile'];

function commandsOf(script: string): { words: string[]; isPiped: boolean }[] {
  const pieces = script
    .replace(/\\\n/g, ' ')
    .replace(/^[ \t]*#.*/gm, '')
    .replace(/\$[({]MAKE[)}]/g, 'make')
    .split(/(&&|\|\||[|;\n()`])/);
  return pieces.map((piece, index) => {
    const words = piece
      .replace(/["']/g, '')
      .trim()
      .replace(/^[@+-]+/, '')
      .split(/\s+/);
    const start = words.findIndex((word, at) => !WRAPPERS.test(word) && !(word === 'run' && at > 0));
    return {
      words: words.slice(Math.max(start, 0)),
      isPiped: pieces[index + 1] === '|' || pieces[index - 1] === '(',
    };
  });
}

/** Follows a gate's command through package scripts, make targets and script files. */
export async function definitionsOf(
  gate: string,
  command: string,
  read: Reader,
  manifests: string[],
): Promise<Definition[]> {
  const found = new Map<string, Definition>();

  async function define(path: string, name: string, text: string, folder: string | null) {
    if (found.has(`${path}\0${name}`)) return;
    found.set(`${path}\0${name}`, { gate, path, name, text });
    if (folder !== null) await follow(text, folder);
  }

  async function followScripts(words: string[], folder: string) {
    const everywhere = words.some((word) =>
      /^(-r|-w|-ws|--workspaces?|--recursive|--filter|workspaces?|turbo)(=|$)/.test(word),
    );
    for (const path of new Set([posix.join(folder, 'package.json'), ...(everywhere ? manifests : [])])) {
      const scripts = tableAt(readJson((await read(path)) ?? ''), 'scripts');
      const asked = words.slice(1).map((word) => word.replace(/^npm:/, '').replace(/^(t|tst)$/, 'test'));
      const isAsked = (name: string) =>
        asked.some(
          (word) => word === name || (word.endsWith('*') && name.startsWith(word.replace(/\*+$/, ''))),
        );
      // What `npm init` writes is no definition yet.
      for (const name of Object.keys(scripts).filter(
        (name) => isAsked(name) && !/no test specified/.test(String(scripts[name])),
      )) {
        for (const step of [`pre${name}`, name, `post${name}`]) {
          await define(path, `script "${step}"`, String(scripts[step] ?? ''), posix.dirname(path));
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

  async function follow(script: string, start: string) {
    let here = start;
    for (const { words, isPiped } of commandsOf(script)) {
      const [program = '', ...rest] = words;
      const flag = rest.findIndex((word) => FOLDER_FLAGS.test(word));
      const folder = flag < 0 ? here : posix.join(here, rest[flag + 1] ?? '');
      if (program === 'cd' && /^[\w./-]+$/.test(rest[0] ?? '')) here = posix.join(here, rest[0] ?? '');
      else if (SCRIPT_RUNNERS.test(program) || (program === 'node' && rest[0] === '--run'))
        await followScripts(words, folder);
      else if (/^g?make$/.test(program)) await followMake(words, folder);
      else {
        const file = INTERPRETERS.test(program)
          ? rest.find((word) => /^[^-]/.test(word) && /[./]/.test(word))
          : program.includes('/') && program;
        if (!file || /[*$]|^\//.test(file) || rest.some((word) => /^(--test|-m|-c|--check|-n)$/.test(word)))
          continue;
        const path = posix.join(here, file);
        // A check may run the very program that the item changes. That is the product, not the gate.
        const isVerdict =
          file === words.at(-1) && !isPiped && /(\.sh|\/[^./]+)$/.test(file) && !path.startsWith('bin/');
        const text =
          !path.startsWith('..') && !PRODUCT.test(path) && (HARNESS.test(path) || isVerdict)
            ? await read(path)
            : null;
        if (text !== null)
          await define(path, 'script', text, /\.(ba)?sh$/.test(path) || /^#!.*sh\b/.test(text) ? here : null);
      }
    }
  }

  await follow(command, '.');
  return [...found.values()];
}
