// What a call of a package's script or a make target stands for, where it can be run as a plain command.

import { join } from 'node:path/posix';
import { foldersOf } from '../../repo/git/objects.ts';
import { shellQuote } from '../../text.ts';
import { jsonTable, scriptsIn } from '../project/formats.ts';
import { MAKEFILES, readMakefile } from '../project/gate-definitions.ts';
import { unquoted } from './shell.ts';
import { isComputed, parseArgs, type ReadFile, unique } from './test-runner.ts';

/** `folder` is relative to the caller's. `mayAdd`: the gate might not run this one. */
export type Script = { folder: string; text: string; mayAdd?: boolean };

const FOLDER = /^(-C|--(prefix|cwd|dir|directory))$/;
const EVERY_MEMBER = /^(-r|-ws|--(recursive|workspaces))$/;
const HARMLESS = /^(-s|--(silent|if-present|no-print-directory))$/;

/** `files` are the selected ones, which say which members of a workspace matter. */
export async function scriptsBehind(words: string[], files: string[], read: ReadFile): Promise<Script[]> {
  const [program = '', ...args] = words;
  if (program === 'sh' && args.length === 2 && args[0] === '-c' && !isComputed(args[1] ?? ''))
    return [{ folder: '.', text: unquoted(args[1] ?? '') }];
  if (/^(run-s|npm-run-all)$/.test(program)) return inSeries(args.map(unquoted), read);
  if (/^g?make$/.test(program)) return makeTarget(args, read);
  if (program === 'node' && args[0] === '--run') return packageScripts('node', args.slice(1), files, read);
  const isManager = /^(npm|pnpm|yarn)$/.test(program) || (program === 'bun' && args[0] === 'run');
  return isManager ? packageScripts(program, args, files, read) : [];
}

async function inSeries(args: string[], read: ReadFile): Promise<Script[]> {
  const asked = args.filter((word) => !HARMLESS.test(word));
  if (!asked.every((word) => /^\w[\w:-]*(:\*)?$/.test(word))) return [];
  const all = [...scriptsIn((await read('package.json')) ?? '').keys()];
  const names = asked.flatMap((word) =>
    all.filter((name) => [name, name.replace(/[^:]+$/, '*')].includes(word)),
  );
  return [{ folder: '.', text: names.map((name) => `npm run ${shellQuote(name)}`).join(' && ') }];
}

async function packageScripts(program: string, args: string[], files: string[], read: ReadFile) {
  const at = args.findIndex(
    (word, at) => !/^(-|run(-script)?$)/.test(word) && !FOLDER.test(args[at - 1] ?? ''),
  );
  const name = unquoted(args[at] ?? '').replace(/^(t|tst)$/, 'test');
  // npm keeps the options before "--" for itself.
  const end = program !== 'npm' ? at + 1 : args.includes('--') ? args.indexOf('--') : args.length;
  const passed = args.slice(end).filter((word, at) => at > 0 || word !== '--');
  const { has, values, except, targets } = parseArgs(args.slice(0, end), FOLDER);
  const isKnown = new RegExp([FOLDER, EVERY_MEMBER, HARMLESS].map(({ source }) => source).join('|'));
  if (except(isKnown).length > 0 || unquoted(targets.at(-1) ?? '') !== unquoted(args[at] ?? '')) return [];

  const members = files.flatMap(foldersOf);
  const scripts: Script[] = [];
  for (const folder of has(EVERY_MEMBER) ? unique(members) : [values(FOLDER).at(-1) ?? '.']) {
    const manifest = (await read(join(folder, 'package.json'))) ?? '';
    const own = scriptsIn(manifest);
    if (!own.has(name)) continue;
    const isBerry = program === 'yarn' && (await read('.yarnrc.yml')) !== null;
    // Without node_modules, only Yarn can find the runner.
    if (isBerry && !/nodeLinker: *["']?(node-modules|pnpm)/.test((await read('.yarnrc.yml')) ?? ''))
      return [];
    const hook = (when: string) => (isBerry || program === 'node' ? undefined : own.get(when + name));
    const steps = [hook('pre'), [own.get(name), ...passed].join(' '), hook('post')].filter(Boolean);
    const { name: title = '', version = '' } = jsonTable(manifest);
    const variables = Object.entries({
      lifecycle_event: name,
      package_name: title,
      package_version: version,
    });
    const exported = variables.map(([key, value]) => `npm_${key}=${shellQuote(String(value))}`).join(' ');
    const bins = ['', '/..', '/../..', '/../../..'].map((up) => `$PWD${up}/node_modules/.bin`);
    const path = bins.slice(0, folder === '.' ? 1 : folder.split('/').length + 1).join(':');
    const text = `export PATH="${path}:$PATH" ${exported} && ${steps.map((step) => `(${step})`).join(' && ')}`;
    scripts.push({ folder, text, mayAdd: has(EVERY_MEMBER) });
  }
  return scripts;
}

/** Features that change what a recipe does, or its environment, in ways that the recipe does not show. */
const UNSAFE_MAKE =
  /^[ ]*(-?include|ifn?(eq|def)|define|export|override|\.ONESHELL|\.EXPORT_ALL|\.SHELLFLAGS|PATH\s*[:+]?=)|^[^\t#=\n]+:[^=\n]+=/m;

async function makeTarget(args: string[], read: ReadFile): Promise<Script[]> {
  const { targets, values, except } = parseArgs(args, FOLDER);
  const [target = ''] = targets;
  const folder = values(FOLDER).at(-1) ?? '.';
  if (targets.length !== 1 || except(FOLDER).some((word) => !HARMLESS.test(word))) return [];
  const texts = await Promise.all(MAKEFILES.map((name) => read(join(folder, name))));
  const makefile = texts.find((text) => text !== null) ?? '';
  const { rules, variables } = readMakefile(makefile);
  const rule = rules.get(target);
  if (!rule || UNSAFE_MAKE.test(makefile)) return [];

  const expand = (text: string, depth: number): string =>
    text.replace(/\$\$|\$\(shell ([^()$]*)\)|\$[({](\w+)[)}]|\$/g, (all, shell?: string, name?: string) => {
      if (all === '$$') return '$';
      if (shell) return `$(${shell})`;
      if (name === 'MAKE' || name === 'CURDIR') return name === 'MAKE' ? 'make' : '$PWD';
      const assignments = makefile.match(new RegExp(`^${name}[ \\t]*[:?!+]*=`, 'gm')) ?? [];
      if (!name || depth > 5 || assignments.length > 1 || assignments[0]?.includes('!')) return '\0';
      const value = variables.get(name)?.replace(/#.*/, '').trim();
      return value === undefined ? `\${${name}}` : expand(value, depth + 1);
    });
  const recipe = rule.recipe
    .filter((line) => /^@?[^#@]/.test(line))
    .map((line) => `(${line.replace(/^[@+]+/, '')})`);
  const text = expand([...rule.needs.map((need) => `make ${need}`), ...recipe].join(' && '), 0);
  return /\0|\(-|make \|/.test(text) ? [] : [{ folder, text }];
}
