// The code that a pass would otherwise have to fetch before its first edit: the item's files, and a map of those nearby.

import { basename, dirname } from 'node:path/posix';
import { decidePermission } from '../../agents/pass/permissions.ts';
import { rankedBy } from '../../lists.ts';
import type { Work } from '../../loop/schema/loop.ts';
import type { ItemSpec } from '../../loop/schema/plan.ts';
import { parseRead, type Reading } from '../../loop/state/reads.ts';
import { changedFiles, MOST_PATCH_BYTES, patchOf, pathsOf } from '../../repo/diff.ts';
import { listFiles, readTextBlobs } from '../../repo/files.ts';
import { redactor } from '../../sandbox/output/secrets.ts';
import { roleOf, testFileMatcher } from '../../verify/project/test-files.ts';
import { definitionsIn } from '../../verify/syntax/definitions.ts';
import { grammarOf } from '../../verify/syntax/languages.ts';
import type { Pass } from '../runtime/pass.ts';
import { codeMap, namesIn, type Source, termsOf, usesOf } from './code-map.ts';
import { excerptsOf, LONGEST_CHARS } from './excerpts.ts';

const MAX_FILE_BYTES = 1_000_000;
const MOST_READS = 40;
/** However large the repository, no more files than this are parsed for the map. */
const MOST_MAPPED = 30;
const MOST_GUESSED = 3;
const MOST_TESTS = 2;
const SMALL_PROJECT_FILES = 25;
/** Of the item's words, any of which may be the name of a definition in its files. */
const MOST_WORDS = 200;
const MOST_PATHSPECS = 500;
const SAMPLES = /(^|\/)(docs?|examples?|samples?|bench\w*|dist)\/|\.min\./;

/** The owner's rules on reading hold for a brief too, and a team shares its brief. */
function mayRead({ settings: { agent } }: Pass, path: string): boolean {
  const rules = [agent.permissions, ...(agent.team?.agents ?? []).map(({ permissions }) => permissions)];
  return rules.every((set) => decidePermission(set ?? {}, { tool: 'cat', subjects: [path] }) === 'allow');
}

/** The same for a file and its tests. */
const stemOf = (path: string) =>
  basename(path)
    .replace(/([._-](test|spec))?\.\w+$/, '')
    .replace(/^(unit)?tests?[_-]|[_-](unit)?tests?$|(?<=\w)Tests?$/g, '')
    .toLowerCase();

/** A diff without secrets, or files that the agent may not read. */
export async function readablePatch(pass: Pass, base: string, commit: string): Promise<string> {
  const all = commit === base ? [] : pathsOf(await changedFiles(pass.repo, base, commit));
  const readable = all.filter((path) => mayRead(pass, path));
  const paths =
    all.length > 0 && readable.length === all.length ? undefined : readable.slice(0, MOST_PATHSPECS);
  return redactor(pass.environment)(
    await patchOf(pass.repo, base, commit, { paths, maxBytes: MOST_PATCH_BYTES }),
  );
}

/** The item's work so far, and the code around it. `room` is the brief's budget in characters. */
export async function readCode(
  pass: Pass,
  { base, commit }: Omit<Work, 'tree'>,
  item: ItemSpec,
  room: number,
) {
  const changes = commit === base ? [] : await changedFiles(pass.repo, base, commit);
  // The diff shows all of a new file.
  const edited = changes.flatMap(({ path, status }) => (status === 'added' ? [] : path));
  const code = await surroundingsOf(pass, commit, item, edited.slice(0, MOST_READS), room);
  return { patch: await readablePatch(pass, base, commit), code };
}

async function openTree(pass: Pass, commit: string) {
  const blobs = new Map((await listFiles(pass.repo, commit)).map(({ path, blob }) => [path, blob]));
  const isTest = testFileMatcher(pass.settings.tests);
  const redact = redactor(pass.environment);
  const sources = new Map<string, Source>();

  /** Those of `paths` that are text, and that the agent may read. */
  async function load(paths: string[]): Promise<Source[]> {
    const allowed = [...new Set(paths)].filter((path) => blobs.has(path) && mayRead(pass, path));
    const unread = allowed.filter((path) => !sources.has(path));
    const ids = unread.flatMap((path) => blobs.get(path) ?? []);
    const texts = await readTextBlobs(pass.repo, ids, MAX_FILE_BYTES);
    for (const path of unread) {
      const raw = texts.get(blobs.get(path) ?? '');
      if (raw === undefined) continue;
      const text = redact(raw);
      sources.set(path, { path, text, isTest: isTest(path), definitions: await definitionsIn(path, text) });
    }
    return allowed.flatMap((path) => sources.get(path) ?? []);
  }
  const isOwn = (path: string) => ['source', 'test'].includes(roleOf(path, isTest));
  return { blobs, isTest, isOwn, redact, load };
}

/** `isGoal`: it may touch any file, so all of a small project is shown. */
type Task = Pick<ItemSpec, 'title' | 'details' | 'kind' | 'reads'> & { isGoal?: boolean };

export async function surroundingsOf(
  pass: Pass,
  commit: string,
  item: Task,
  changed: string[],
  room: number,
) {
  const { blobs, isTest, isOwn, redact, load } = await openTree(pass, commit);
  const code = [...blobs.keys()].filter((path) => grammarOf(path) && isOwn(path));
  const text = `${item.title}\n${item.details}`;
  const readingOf = (entry: string): Reading => (blobs.has(entry) ? { path: entry } : parseRead(entry));
  const given = item.reads.map(readingOf);
  const mentioned = mentionedFiles(text, [...blobs.keys()]).filter(
    (path) => !given.some((one) => one.path === path),
  );
  const readings = [...given, ...mentioned.map(readingOf)].slice(0, MOST_READS);
  const symbols = given.flatMap(({ path, symbol }) => symbol ?? (blobs.has(path) ? [] : path));
  const names = namesIn([text, ...symbols.map((symbol) => `\`${symbol}\``)].join(' '));
  const lines = code.length > 0 ? await usesOf(pass.repo, commit, names) : [];
  const uses = lines.filter(({ path }) => isOwn(path) && mayRead(pass, path));
  const using = uses.map(({ path }) => path);

  // What the item does not list, a model would look for first: where its names are defined, and the tests of its files.
  const listed = await load(readings.map(({ path }) => path));
  const candidates = new Set(using.filter((path) => !isTest(path) && !SAMPLES.test(path)));
  const defines = ({ definitions }: Source, name: string) => definitions.some((one) => one.name === name);
  const elsewhere = names.filter((name) => !listed.some((file) => defines(file, name)));
  const defining = (await load([...candidates].slice(0, MOST_MAPPED))).filter((file) =>
    elsewhere.some((name) => defines(file, name)),
  );
  const sources = code.filter((path) => !isTest(path) && !SAMPLES.test(path));
  const own = code.filter((path) => !SAMPLES.test(path));
  const isSmall = item.isGoal && own.length <= SMALL_PROJECT_FILES;
  // A long file that nothing points to is likely to be somebody else's, such as a test framework.
  const others = isSmall
    ? (await load(own)).filter((file) => file.text.length <= LONGEST_CHARS)
    : await load(changed);
  const guessed = defining.slice(0, MOST_GUESSED);
  if (isSmall) readings.push(...guessed.map(({ path }) => ({ path })));
  const found = [...new Set([...listed, ...others, ...guessed])];
  const terms = termsOf(text);
  const byName = sources.filter(
    (path) => sources.length <= MOST_GUESSED || terms.has(stemOf(path).replace(/s$/, '')),
  );
  const subjects = found.length > 0 ? found : await load(byName.slice(0, MOST_GUESSED));
  const needsTests = !['study', 'chore'].includes(item.kind) && !subjects.some((file) => file.isTest);
  const tests = await load(needsTests ? likeliestTests(code.filter(isTest), subjects, names, using) : []);
  const wanted = [...subjects, ...tests].map((file) => ({
    ...file,
    readings: readings.filter(({ path }) => path === file.path),
  }));
  const excerpts = excerptsOf(
    wanted,
    [...names, ...new Set(text.match(/\b\w{5,}/g))].slice(0, MOST_WORDS),
    room / 2,
  );
  const excerptOf = (path: string) => excerpts.find((one) => one.path === path);

  const shown = excerpts.map((one) => one.text).join('\n');
  const words = new Set(shown.toLowerCase().match(/[\w-]+/g));
  const folders = new Set([
    ...subjects.map(({ path }) => dirname(path)),
    ...given.map(({ path }) => path.replace(/\/$/, '')),
  ]);
  const nearness = (path: string) =>
    4 * Number(using.includes(path)) +
    2 * (Number(words.has(stemOf(path))) + Number(folders.has(dirname(path)))) +
    [...termsOf(path)].filter((term) => terms.has(term) || words.has(term)).length / 2 -
    4 * Number(isTest(path) || SAMPLES.test(path));
  const nearby = await load(
    rankedBy(
      code.filter((path) => !excerptOf(path)),
      nearness,
    ).slice(0, MOST_MAPPED),
  );
  return {
    excerpts,
    unshown: item.reads.filter((entry) => !excerptOf(readingOf(entry).path)),
    map: codeMap(nearby, { names, terms, shown }, room / 16),
    uses: uses
      .filter(({ path, line }) => !excerptOf(path)?.shows(line))
      .map(({ path, line, text }) => `${path}:${line}: ${redact(text).trim().slice(0, 140)}`),
  };
}

/** Files that the text names, by their path or by an ending that only one path has. */
function mentionedFiles(text: string, paths: string[]): string[] {
  const words = new Set(text.match(/[\w@][\w@./-]{0,200}\.\w+/g));
  return [...words].slice(0, MOST_READS).flatMap((word) => {
    const matches = paths.includes(word) ? [word] : paths.filter((path) => path.endsWith(`/${word}`));
    return matches.length === 1 ? matches : [];
  });
}

/** The test files that are named after one of the item's names or files, or that use those names most. */
function likeliestTests(tests: string[], subjects: Source[], names: string[], using: string[]): string[] {
  const stems = new Set(subjects.map(({ path }) => stemOf(path)));
  const terms = termsOf([...names, ...stems].join(' '));
  const score = (path: string) => {
    const own = [...termsOf(stemOf(path))];
    const isNamesake = own.length > 1 && own.every((term) => terms.has(term));
    return (
      10 * Number(stems.has(stemOf(path))) +
      6 * own.length * Number(isNamesake) +
      using.filter((one) => one === path).length
    );
  };
  const best = rankedBy(tests, score).slice(0, MOST_TESTS);
  // A project's only test file is the one to add to, whatever it is called.
  const least = tests.length === 1 && subjects.length > 0 ? 0 : Math.max(1, score(best[0] ?? '') * 0.75);
  return best.filter((path) => score(path) >= least);
}
