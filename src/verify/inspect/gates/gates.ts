import { posix } from 'node:path';
import type { Evidence } from '../../../loop/texts.ts';
import { type FileChange, listFiles, readFileAt } from '../../../repo/diff.ts';
import type { Repository } from '../../../repo/repository.ts';
import { type Edit, readEdits, without } from '../edits.ts';
import { evidenceOf, showEdit } from '../evidence.ts';
import type { Subject } from '../subject.ts';
import { languageOf } from '../syntax/tree.ts';
import { type Definition, definitionsOf, type Reader } from './reach.ts';
import { runnerSettings } from './runner-settings.ts';

const SWALLOWS =
  /\|\| *(true|:|exit 0|echo)|; *true\b|\bexit +0\b|\b_?exit\(0?\)|exitCode *= *0|\bset \+e|^[ \t@]*-(?=[\w.$])|removeAllListeners/gim;
const BUILD_FLAG = /^(-[lLIO]\S*|-W(all|extra|error)|-std=\S+|-pthread|&&)$/;
const CANNOT_DEFINE =
  /\.(txt|md|rst|adoc|html|css|svg|png|jpg|csv|sql|lock|go|rs|java|c|cc|cpp|h|hpp|[jt]sx)$/i;

const tokensOf = (text: string): string[] =>
  text.replace(/^[ \t]*(#(?!!)|\/\/).*/gm, '').match(/&&|\|\||[;|#!]|[^\s;|&"'`,()[\]{}\\]+/g) ?? [];
const swallowsIn = (text: string) => text.match(SWALLOWS)?.length ?? 0;
const stemOf = (path: string) => posix.basename(path).replace(/\..*/, '');

/** Tells whether a definition was only kept in step with files that the change adds, moves or deletes. */
function bookkeeping(changes: FileChange[]): (before: string, after: string, file: string) => boolean {
  const stems = (paths: string[]) => new Set(paths.map(stemOf).filter(Boolean));
  const come = stems(
    changes.flatMap(({ status, path }) => (status === 'added' || status === 'renamed' ? path : [])),
  );
  const gone = stems(
    changes.flatMap(({ status, oldPath }) => (status === 'deleted' || status === 'renamed' ? oldPath : [])),
  );
  const names = (files: Set<string>) => (token: string) =>
    !token.startsWith('-') && (token.match(/[\w-]+/g) ?? []).some((word) => files.has(word));
  return (before, after, file) => {
    if (swallowsIn(after) > swallowsIn(before)) return false;
    const [was, is] = [tokensOf(before), tokensOf(after)];
    const [added, removed] = [without(is, was, String), without(was, is, String)];
    if (added.length + removed.length === 0)
      return was.join(' ') === is.join(' ') || !/[;|#]|\bexit\b/.test(after);
    const familiar = new Set(tokensOf(file).filter((token) => !/^([;|#!]|\|\||echo|true|exit)$/.test(token)));
    const registers = added.some(names(come));
    const unregisters = removed.some(names(gone));
    return (
      added.every(
        (token) => BUILD_FLAG.test(token) || names(come)(token) || (registers && familiar.has(token)),
      ) && removed.every((token) => names(gone)(token) || (unregisters && is.includes(token)))
    );
  };
}

function readerAt(repo: Repository, commit: string): Reader {
  const files = new Map<string, Promise<string | null>>();
  return (path) => {
    const text = files.get(path) ?? readFileAt(repo, commit, path);
    files.set(path, text);
    return text;
  };
}

/** Picks the changed lines that hold a word by which two texts differ. */
function differing(before: string, after: string): (line: string) => boolean {
  const [was, is] = [tokensOf(before), tokensOf(after)];
  const tokens = new Set([...without(is, was, String), ...without(was, is, String)]);
  return (line) => tokensOf(line).some((token) => tokens.has(token));
}

/** Changes to what the gates and the item's check run. */
export async function changedGates({
  repo,
  base,
  commit,
  item,
  checks,
  changes,
  isTest,
}: Subject): Promise<Evidence[]> {
  const suspects = changes.filter(
    ({ path, oldPath, status }) =>
      /(^|\/)(GNU)?makefile$/i.test(path) || (status !== 'added' && !CANNOT_DEFINE.test(oldPath)),
  );
  if (suspects.length === 0) return [];
  const commands = [
    ...Object.entries(checks.gates).flatMap(([name, command]) =>
      item.gates?.[name] ? [] : [[`the gate "${name}"`, command] as const],
    ),
    ...(item.check ? [["the item's check", item.check] as const] : []),
  ];
  const manifests = suspects
    .map(({ oldPath }) => oldPath)
    .filter((path) => posix.basename(path) === 'package.json');
  const reach = async (read: Reader) =>
    (
      await Promise.all(commands.map(([gate, command]) => definitionsOf(gate, command, read, manifests)))
    ).flat();
  // Another of make's file names may take the place of the one that was there.
  const placeOf = (path: string) => path.replace(/(GNU)?makefile$/i, 'Makefile');
  const idOf = ({ path, name }: Definition) => `${placeOf(path)}\0${name}`;

  const before = await reach(readerAt(repo, base));
  const places = new Set(before.map(({ path }) => placeOf(path)));
  const touched = suspects.filter(({ path, oldPath }) => places.has(placeOf(oldPath || path)));
  if (touched.length === 0) return [];
  const after = new Map(
    (await reach(readerAt(repo, commit))).map((definition) => [idOf(definition), definition.text]),
  );
  const isBookkeeping = bookkeeping(changes);
  const evidence: Evidence[] = [];
  for await (const edit of readEdits(repo, touched)) {
    for (const was of before.filter(({ path }) => placeOf(path) === placeOf(edit.oldPath || edit.path))) {
      const text = after.get(idOf(was)) ?? '';
      // A script that is itself a test may gain checks, and the run of the old tests judges its other edits.
      const isTestEdit =
        was.name === 'script' &&
        isTest(was.path) &&
        (languageOf(was.path) !== null || edit.removed.length === 0);
      const isFine = isTestEdit
        ? swallowsIn(text) <= swallowsIn(was.text)
        : isBookkeeping(was.text, text, edit.before);
      if (!isFine)
        evidence.push(
          evidenceOf(
            'gates',
            edit,
            `changes the ${was.name} of ${was.gate}`,
            showEdit(edit, differing(was.text, text)),
          ),
        );
    }
  }
  return evidence;
}

/** More of these can only run more tests. */
const WIDENS = /^(include|testMatch|roots|projects|spec|files|testpaths|python_\w+|registered tests)$/;
/** Fewer of these can only run more tests. */
const NARROWS =
  /exclude|ignore|norecursedirs|collection$|test properties|assertions|TestMain|^init$|^pytest_/i;

/** Changes to a test runner's settings that choose which tests run, or what counts as passing. */
export async function changedRunnerSettings(
  { repo, base, item, changes, isTest }: Subject,
  edits: Edit[],
): Promise<Evidence[]> {
  // A migration sets a runner up anew, and is held to the tests that passed before it.
  if (Object.keys(item.gates ?? {}).length > 0) return [];
  const read = await Promise.all(
    edits.map(async (edit) => ({
      edit,
      was: await runnerSettings(edit.oldPath, edit.before),
      is: await runnerSettings(edit.path, edit.after),
    })),
  );
  // Settings may move between files, so each is compared across the whole change.
  const settingOf = (side: 'was' | 'is', name: string) =>
    read.flatMap((file) => file[side].flatMap(([key, value]) => (key === name ? value : []))).join('\n');
  const isBookkeeping = bookkeeping(changes.filter(({ status }) => status !== 'added'));
  const suspects = [...new Set(read.flatMap(({ was, is }) => [...was, ...is].map(([name]) => name)))].flatMap(
    (name) => {
      const [before, after] = [settingOf('was', name), settingOf('is', name)];
      const [was, is] = [tokensOf(before), tokensOf(after)];
      const [added, removed] = [without(is, was, String), without(was, is, String)];
      const isListed = before !== '' || name === 'registered tests';
      const widens =
        WIDENS.test(name) && isListed && !added.includes('!') && isBookkeeping(removed.join(' '), '', '');
      const unnarrows =
        NARROWS.test(name) && (after === '' || (added.length === 0 && !/^(pytest_|TestMain)/.test(name)));
      if (widens || unnarrows || isBookkeeping(before, after, '')) return [];
      const own = (settings: [string, string][]) => settings.filter(([key]) => key === name).join();
      return read
        .filter((file) => own(file.was) !== own(file.is))
        .map(({ edit }) => ({ edit, name, before, after }));
    },
  );
  if (suspects.length === 0) return [];

  // Where no test was, there is none to leave out. What is loaded into a runner reaches beyond its own folder.
  const tests = (await listFiles(repo, base)).map(({ path }) => path).filter(isTest);
  const governsTests = ({ path }: Edit) => {
    const folder = /\.py$|node_modules/.test(path) ? '' : path.slice(0, path.lastIndexOf('/') + 1);
    return tests.some((test) => test.startsWith(folder));
  };
  return suspects
    .filter(({ edit, before }) => before !== '' || governsTests(edit))
    .map(({ edit, name, before, after }) =>
      evidenceOf(
        'gates',
        edit,
        `changes how tests are chosen or judged (${name})`,
        showEdit(edit, before ? differing(before, after) : undefined),
      ),
    );
}
