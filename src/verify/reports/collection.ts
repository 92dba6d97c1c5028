// Gathers one report from all the places where a gate may put test names.
import { randomUUID } from 'node:crypto';
import { readdir, readFile, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { among } from '../../lists.ts';
import { insideWorkspace } from '../../sandbox/files/paths.ts';
import { cargoReader } from './cargo.ts';
import { ctestReader } from './ctest.ts';
import { goJsonReader } from './go-json.ts';
import { jestJsonReader } from './jest-json.ts';
import { junitReader } from './junit.ts';
import { jvmReports, mayRunJvm, showsEarlyStop } from './jvm.ts';
import { LONGEST_OUTPUT, ownName, type TestReport, testNames } from './report.ts';
import { tapReader } from './tap.ts';
import { unittestReader } from './unittest.ts';

const LONGEST_LINE = 8 * 2 ** 20;
const LARGEST_FILE = 256 * 2 ** 20;
/** Once the readers may hold this much, they are dropped, and the report is incomplete. It is some 250,000 passing tests. */
const MOST_HELD_BYTES = 64 * 2 ** 20;
const BYTES_FOR_A_TEST = 200;
const MAY_BE_A_FAILURE = /^\s*not ok\b|"Action":"fail"|<(failure|error)\b|^---- |\*\*\*|^(FAIL|ERROR): /;
const MAY_NAME_A_TEST = /^\s*(not )?ok\b|"Action":"run"|<test(case|suite)|^test | Test +#|^\w+ \([\w.]+\)/;
const READERS = [
  junitReader,
  tapReader,
  goJsonReader,
  cargoReader,
  ctestReader,
  unittestReader,
  jestJsonReader,
];

/** Call this before the command runs: a file that the command does not then write is stale, and is not read. */
export async function collectReport(command: string, workspace: string, temp: string) {
  const junitName = `junit-${randomUUID()}.xml`;
  const named = xmlPathsIn(command);
  const isJvm = mayRunJvm(command, workspace);
  const reportFiles = async () =>
    filesAt(workspace, [...named, ...(isJvm ? await jvmReports(workspace) : [])]);
  const before = await reportFiles();
  const stale = new Set(before.map(({ version }) => version));
  // Gradle runs no test, and so names none, while its last reports are there and up to date.
  if (/\bgradlew?\b/.test(command))
    for (const { path } of before) if (path.includes('/build/test-results/')) await rm(path, { force: true });
  let readers = READERS.map((reader) => reader());
  let stoppedEarly = false;
  let partial = '';
  let held = 0;
  /** How much more of the last failure's output may be kept. */
  let sayable = 0;
  const read = (raw: string): void => {
    if (held > MOST_HELD_BYTES) return;
    let line = raw.includes('\u001b') ? stripVTControlCharacters(raw) : raw;
    stoppedEarly ||= isJvm && showsEarlyStop(line.trimEnd(), command);
    if (MAY_BE_A_FAILURE.test(line)) sayable = LONGEST_OUTPUT;
    const namesTest = MAY_NAME_A_TEST.test(line);
    if (namesTest || sayable > 0) {
      held += line.length + (namesTest ? BYTES_FOR_A_TEST : 0);
      sayable -= line.length + 1;
      // A copy, since V8 keeps the whole chunk of output alive for as long as any slice of it.
      line = Buffer.from(line).toString();
    }
    if (held > MOST_HELD_BYTES) readers = [];
    for (const reader of readers) reader.read(line.trimEnd());
  };
  return {
    /** For HANDOFF_JUNIT. */
    junitPath: join(temp, junitName),
    onOutput(text: string): void {
      if (held > MOST_HELD_BYTES) return;
      const lines = text.split('\n');
      lines[0] = partial.length > LONGEST_LINE ? partial : partial + lines[0];
      partial = lines.pop() ?? '';
      for (const line of lines) read(line);
    },
    async finish(): Promise<TestReport | null> {
      read(partial);
      const inFolder = await readdir(join(temp, junitName)).catch(() => []);
      const offered = await filesAt(temp, [junitName, ...inFolder.map((name) => join(junitName, name))]);
      const fresh = (await reportFiles()).filter(({ version }) => !stale.has(version));
      const written: (TestReport | null)[] = [];
      for (const file of [...offered, ...fresh]) written.push(await readJunit(file));
      const inFiles = merged(written);
      const known = testNames(inFiles);
      // A runner with two reporters reports the same run twice.
      const isNew = (report: TestReport | null) => among(testNames(report), known, ownName).length === 0;
      const report = merged([inFiles, ...readers.map((reader) => reader.finish()).filter(isNew)]);
      const isPartial = held > MOST_HELD_BYTES || (stoppedEarly && report);
      return isPartial ? { tests: report?.tests ?? [], complete: false } : report;
    },
  };
}

/** Each XML file that the command names, from the root and from each folder that the command enters. */
function xmlPathsIn(command: string): string[] {
  const quoted = [...command.matchAll(/"([^"]*\.xml)"|'([^']*\.xml)'/g)].map((match) => match[1] ?? match[2]);
  const bare = command.split(/[\s=:,'"<>;&|()]+/).filter((word) => word.endsWith('.xml'));
  const entered = [...command.matchAll(/(?:\bcd|\s-C|--test-dir|--prefix)[ =]([^\s;&|)]+)/g)];
  const folders = ['.', ...entered.map((match) => match[1] ?? '.')];
  return [...bare, ...quoted].flatMap((path) => folders.map((folder) => join(folder, path ?? '')));
}

type File = { path: string; size: number; version: string };

/** Those of `paths` that are plain files inside `root`, each once. */
async function filesAt(root: string, paths: string[]): Promise<File[]> {
  const files = new Map<string, File>();
  for (const given of paths) {
    const path = await insideWorkspace(root, given).catch(() => null);
    const stats = path === null ? null : await stat(path).catch(() => null);
    if (path === null || !stats?.isFile()) continue;
    files.set(path, { path, size: stats.size, version: `${stats.ino} ${stats.mtimeMs} ${stats.size}` });
  }
  return [...files.values()];
}

async function readJunit({ path, size }: File): Promise<TestReport | null> {
  if (size > LARGEST_FILE) return { tests: [], complete: false };
  const bytes = await readFile(path);
  const text = new TextDecoder(bytes[0] === 0xff ? 'utf-16le' : 'utf-8').decode(bytes);
  const reader = junitReader();
  reader.read(text.slice(Math.max(0, text.search(/<testsuites?[\s>]/))));
  return reader.finish();
}

function merged(reports: (TestReport | null)[]): TestReport | null {
  const found = reports.filter((report) => report !== null);
  if (found.length === 0) return null;
  return { tests: found.flatMap(({ tests }) => tests), complete: found.every(({ complete }) => complete) };
}
