// Turns a gate's command into one that runs a single file or case.
import { dirname, parse } from 'node:path';
import { quoted } from '../../../sandbox/processes/command.ts';

/** `file` is relative to the project's root. */
export type Selection = { file?: { path: string; text: string } | undefined; name?: string | undefined };

const literal = (text: string) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
/** An absolute path, because a gate may begin with `cd`. */
const rooted = (path: string) => `"$root"/${quoted(path)}`;

/** If no file is selected, the gate's own arguments still say where the tests are. */
const withOption =
  (option: string, spell = (name: string) => name) =>
  ({ file, name }: Selection, rest: string) => [
    name && `${option}${quoted(spell(name))}`,
    file ? rooted(file.path) : rest,
  ];

const byTestName = withOption('--testNamePattern=', literal);
const nodeTest = withOption('--test-name-pattern=', literal);

/** In unittest, `-k` must follow the word `discover`. */
const unittest = (selection: Selection, rest: string) => withOption('-k ')(selection, rest).reverse();

/** Go runs packages, so a file stands for the tests that it declares. */
function go({ file, name }: Selection) {
  const declared = file?.text.match(/(?<=^func )(Test|Example|Fuzz)\w*/gm) ?? [];
  const pattern = name ? name.split('/').map((part) => `^${literal(part)}$`) : [`^(${declared.join('|')})$`];
  return ['-v', `-run=${quoted(pattern.join('/'))}`, file ? rooted(dirname(file.path)) : './...'];
}

const cargo = ({ file, name }: Selection) => [
  file && /(^|\/)tests\/[^/]+$/.test(file.path) && `--test=${quoted(parse(file.path).name)}`,
  name && `-- ${quoted(name)}`,
];

const SCRIPT = /\.[cm]?[jt]sx?$/;
const RUNNERS = [
  { call: /\bgo test\b/, files: /\.go$/, select: go },
  { call: /(?<!--with )\bpytest(?!\S)/, files: /\.py$/, select: withOption('-k ') },
  { call: /-m unittest\b/, files: /\.py$/, select: unittest },
  { call: /\bvitest( run)?(?!\S)/, files: SCRIPT, select: byTestName },
  { call: /\bjest(?!\S)/, files: SCRIPT, select: byTestName },
  { call: /\bmocha(?!\S)/, files: SCRIPT, select: withOption('--fgrep=') },
  { call: /\b(node|tsx)\b[^;&|]* --test(?!\S)/, files: SCRIPT, select: nodeTest },
  { call: /\bcargo test\b/, files: /\.rs$/, select: cargo },
];

/** Options that say how the tests are loaded. The gate's other words choose tests or reporters, and are dropped. */
const LOADING = /(?<=\s)((--(config|import|require|loader)|-c|-r|-tags)[ =]\S+|--experimental-\S+|-race)/g;

/** Null if the command holds no runner that is known here, or none for such a file. */
export function narrowed(command: string, selection: Selection): string | null {
  for (const { call, files, select } of RUNNERS) {
    const found = call.exec(command);
    if (!found || (selection.file && !files.test(selection.file.path))) continue;
    const end = found.index + found[0].length;
    const [rest = ''] = command.slice(end).split(/[;&|]/);
    const selecting = select(selection, rest.replace(LOADING, '').trim());
    const words = [command.slice(0, end), ...(rest.match(LOADING) ?? []), ...selecting];
    return `root=$PWD; PATH=$root/node_modules/.bin:$PATH; ${words.filter(Boolean).join(' ')}`;
  }
  return null;
}
