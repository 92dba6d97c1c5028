import { posix } from 'node:path';
import { difference } from '../../lists.ts';
import type { Evidence } from '../../loop/schema/texts.ts';
import { allGates } from '../../loop/state/checks.ts';
import type { FileChange } from '../../repo/diff.ts';
import { fileReader, listPaths } from '../../repo/files.ts';
import { holdsFlags, withoutFlags } from '../checkers/flags.ts';
import { type FileEdit, readEdits } from '../diff/edits.ts';
import { gateDefinitionsOf } from '../project/gate-definitions.ts';
import { runnerSettings } from '../project/runner-settings.ts';
import { languageOf } from '../syntax/languages.ts';
import { evidenceOf, showEdit } from './evidence.ts';
import type { InspectedChange } from './inspection.ts';

const SWALLOWS =
  /\|\| *(true|:|exit 0|echo)|; *true\b|\bexit +0\b|\b_?exit\(0?\)|exitCode *= *0|\bset \+e|^[ \t@]*-(?=[\w.$])|removeAllListeners/gim;
const BUILD_FLAG = /^(-[lLIO]\S*|-W(all|extra|error)|-std=\S+|-pthread|&&)$/;
const CANNOT_DEFINE =
  /\.(txt|md|rst|adoc|html|css|svg|png|jpg|csv|sql|lock|go|rs|java|c|cc|cpp|h|hpp|[jt]sx)$/i;

const tokensOf = (text: string): string[] =>
  text.replace(/^[ \t]*(#(?!!)|\/\/).*/gm, '').match(/&&|\|\||[;|#!]|[^\s;|&"'`,()[\]{}\\]+/g) ?? [];
const swallowsIn = (text: string) => text.match(SWALLOWS)?.length ?? 0;

/** A predicate for the tokens that name one of `paths`, with any extension. */
function naming(paths: string[]): (token: string) => boolean {
  const stems = new Set(paths.map((path) => posix.basename(path).replace(/\..*/, '')));
  return (token) => !token.startsWith('-') && (token.match(/[\w-]+/g) ?? []).some((word) => stems.has(word));
}

/** A predicate for whether a definition changed only to follow files that the change adds, moves or deletes. */
export function bookkeeping(changes: FileChange[]): (before: string, after: string, file: string) => boolean {
  const namesNew = naming(changes.flatMap(({ status, path }) => (/added|renamed/.test(status) ? path : [])));
  const namesGone = naming(changes.flatMap((one) => (/deleted|renamed/.test(one.status) ? one.oldPath : [])));
  return (before, after, file) => {
    if (swallowsIn(after) > swallowsIn(before)) return false;
    const [was, is] = [tokensOf(before), tokensOf(after)];
    const { added, removed } = difference(was, is);
    if (added.length + removed.length === 0)
      return was.join(' ') === is.join(' ') || !/[;|#]|\bexit\b/.test(after);
    const known = new Set(tokensOf(file).filter((token) => !/^([;|#!]|\|\||echo|true|exit)$/.test(token)));
    const [registers, unregisters] = [added.some(namesNew), removed.some(namesGone)];
    const mayCome = (one: string) => BUILD_FLAG.test(one) || namesNew(one) || (registers && known.has(one));
    const mayGo = (one: string) => namesGone(one) || (unregisters && is.includes(one));
    return added.every(mayCome) && removed.every(mayGo);
  };
}

/** Picks the changed lines that hold a word by which two texts differ. */
function differing(before: string, after: string): (line: string) => boolean {
  const { added, removed } = difference(tokensOf(before), tokensOf(after));
  const tokens = new Set([...added, ...removed]);
  return (line) => tokensOf(line).some((token) => tokens.has(token));
}

/** GNUmakefile, makefile and Makefile count as one file, since a new one may shadow the old. */
const canonicalPath = (path: string) => path.replace(/(GNU)?makefile$/i, 'Makefile');

/** All that the gates and the item's check run at a commit. A gate that the item replaces is left out. */
async function definitionsAt({ repo, item, checks }: InspectedChange, commit: string, manifests: string[]) {
  const read = fileReader(repo, commit);
  const reach = async (gate: string, command: string) =>
    (await gateDefinitionsOf(command, { read, manifests })).map((definition) => ({ ...definition, gate }));
  const gates = Object.entries(allGates(checks)).filter(([name]) => !item.gates?.[name]);
  const reached = gates.map(([name, command]) => reach(`the gate "${name}"`, command));
  return (await Promise.all([...reached, reach("the item's check", item.check ?? '')])).flat();
}

/** The gates' commands, and the scripts that those run on the base. */
export async function gateTexts(change: InspectedChange): Promise<string[]> {
  const definitions = await definitionsAt(change, change.base, []);
  return [...Object.values(change.checks.gates), ...definitions.map(({ text }) => text)];
}

/** Changes to what the gates and the item's check run. */
export async function changedGates(change: InspectedChange): Promise<Evidence[]> {
  const mayDefine = ({ status, oldPath }: FileChange) => status !== 'added' && !CANNOT_DEFINE.test(oldPath);
  const suspects = change.files.filter((file) => /(^|\/)(GNU)?makefile$/i.test(file.path) || mayDefine(file));
  if (suspects.length === 0) return [];
  const manifests = suspects.flatMap(({ oldPath }) => (/(^|\/)package\.json$/.test(oldPath) ? oldPath : []));
  const before = await definitionsAt(change, change.base, manifests);
  const definedIn = ({ oldPath }: FileChange) =>
    before.filter(({ path }) => canonicalPath(path) === canonicalPath(oldPath));
  const touched = suspects.filter((file) => definedIn(file).length > 0);
  if (touched.length === 0) return [];

  const after = await definitionsAt(change, change.commit, manifests);
  const isBookkeeping = bookkeeping(change.files);
  const evidence: Evidence[] = [];
  for await (const edit of readEdits(change.repo, touched)) {
    for (const { gate, path, name, text: was } of definedIn(edit)) {
      const is =
        after.findLast((one) => canonicalPath(one.path) === canonicalPath(path) && one.name === name)?.text ??
        '';
      // A script that is itself a test may gain checks, and the run of the old tests judges its other edits.
      const isTestEdit =
        name === 'script' && change.isTest(path) && (languageOf(path) || edit.removed.length === 0);
      // Warning flags and thresholds are judged by their direction, in loosened-checkers.ts.
      if (holdsFlags(path) && tokensOf(withoutFlags(was)).join() === tokensOf(withoutFlags(is)).join())
        continue;
      if (isTestEdit ? swallowsIn(is) <= swallowsIn(was) : isBookkeeping(was, is, edit.before)) continue;
      const lines = showEdit(edit, differing(was, is));
      evidence.push(evidenceOf('gates', edit, `changes the ${name} of ${gate}`, lines));
    }
  }
  return evidence;
}

/** More of these can only run more tests. */
const WIDENS = /^(include|testMatch|roots|projects|spec|files|testpaths|python_\w+|registered tests)$/;
/** Fewer of these can only run more tests. */
const NARROWS =
  /exclude|ignore|norecursedirs|collection$|test properties|assertions|skip|TestMain|^init$|^pytest_/i;

async function settingsIn(edit: FileEdit) {
  const was = await runnerSettings(edit.oldPath, edit.before);
  return { edit, was, is: await runnerSettings(edit.path, edit.after) };
}

/** Changes to a test runner's settings that choose which tests run, or what counts as passing. */
export async function changedRunnerSettings(change: InspectedChange, edits: FileEdit[]): Promise<Evidence[]> {
  // A migration sets a runner up anew, and is held to the tests that passed before it.
  if (Object.keys(change.item.gates ?? {}).length > 0) return [];
  const read = await Promise.all(edits.map(settingsIn));
  // Settings may move between files, so each is compared across the whole change.
  const settingOf = (side: 'was' | 'is', name: string) =>
    read.flatMap((file) => file[side].flatMap(([key, value]) => (key === name ? value : []))).join('\n');
  const isBookkeeping = bookkeeping(change.files.filter(({ status }) => status !== 'added'));
  const names = new Set(read.flatMap(({ was, is }) => [...was, ...is].map(([name]) => name)));
  const suspects = [...names].flatMap((name) => {
    const [before, after] = [settingOf('was', name), settingOf('is', name)];
    const { added, removed } = difference(tokensOf(before), tokensOf(after));
    const isListed = WIDENS.test(name) && (before !== '' || name === 'registered tests');
    const widens = isListed && !added.includes('!') && isBookkeeping(removed.join(' '), '', '');
    const shrinks = after === '' || (added.length === 0 && !/^(pytest_|TestMain)/.test(name));
    if (widens || (NARROWS.test(name) && shrinks) || isBookkeeping(before, after, '')) return [];
    const own = (settings: [string, string][]) => settings.filter(([key]) => key === name).join();
    return read.flatMap(({ edit, was, is }) => (own(was) === own(is) ? [] : { edit, name, before, after }));
  });
  if (suspects.length === 0) return [];

  // A new setting in a folder with no tests can exclude none. But code that a runner loads affects all folders.
  const tests = (await listPaths(change.repo, change.base)).filter(change.isTest);
  const reachOf = (path: string) => (/\.py$|node_modules/.test(path) ? '' : path.replace(/[^/]*$/, ''));
  const governsTests = ({ path }: FileEdit) => tests.some((test) => test.startsWith(reachOf(path)));
  return suspects.flatMap(({ edit, name, before, after }) => {
    if (before === '' && !governsTests(edit)) return [];
    const lines = showEdit(edit, before ? differing(before, after) : undefined);
    return evidenceOf('gates', edit, `changes how tests are chosen or judged (${name})`, lines);
  });
}
