import { execFileSync } from 'node:child_process';
import { expect } from 'vitest';
import { ItemSpec } from '../../../src/loop/schema/plan.ts';
import { Settings } from '../../../src/loop/schema/settings.ts';
import { inspectChange } from '../../../src/verify/inspect/inspection.ts';
import { makeRepository } from '../../harness/git.ts';

type Files = Record<string, string | Buffer | null>;
export type Case = {
  before?: Files;
  after: Files;
  item?: object;
  settings?: object;
  gate?: string;
  mayBeEmpty?: boolean;
};

function commitCommands(ref: string, files: Files) {
  const changes = Object.entries(files).flatMap(([path, content]) =>
    content === null
      ? [`D ${path}\n`]
      : [`M 100644 inline ${path}\ndata ${Buffer.byteLength(content)}\n`, content, '\n'],
  );
  return [`commit refs/cases/${ref}\ncommitter A <a@example.com> 0 +0000\ndata 0\n`, ...changes];
}

/** Inspects each case as a commit of its own. One git process writes them all. */
export async function inspectAll(cases: Case[]) {
  const { repo } = await makeRepository();
  const commands = cases.flatMap(({ before = {}, after }, index) => [
    ...commitCommands(`${index}`, before),
    ...commitCommands(`${index}`, after),
  ]);
  const git = (args: string[], input?: Buffer) =>
    execFileSync('git', ['--git-dir', repo.gitDir, ...args], { input, encoding: 'utf8' });
  git(['fast-import', '--quiet'], Buffer.concat(commands.map((part) => Buffer.from(part))));
  const ids = git([
    'rev-parse',
    ...cases.flatMap((_, index) => [`refs/cases/${index}^`, `refs/cases/${index}`]),
  ]).split('\n');
  return Promise.all(
    cases.map(({ item, settings = {}, gate = 'npm test', mayBeEmpty = false }, index) =>
      inspectChange(repo, {
        base: ids[2 * index],
        commit: ids[2 * index + 1],
        item: ItemSpec.parse({ id: 'A', title: 'An item', ...item }),
        settings: Settings.parse(settings),
        checks: { setup: null, gates: { test: gate } },
        mayBeEmpty,
      }),
    ),
  );
}

export const inspect = async (one: Case) => (await inspectAll([one]))[0];

async function findings(cases: Record<string, Case>) {
  const inspections = await inspectAll(Object.values(cases));
  return Object.keys(cases).map((name, index) => {
    const { faults, evidence } = inspections[index];
    return {
      name,
      found: [
        ...faults.map((fault) => `fault ${fault}`),
        ...evidence.map(({ rule, path, why }) => `${rule} ${path}: ${why}`),
      ],
    };
  });
}

/** Every case has findings, and all of them match. */
export async function expectFound(pattern: RegExp, cases: Record<string, Case>) {
  const wrong = (await findings(cases)).filter(
    ({ found }) => found.length === 0 || !found.every((one) => pattern.test(one)),
  );
  expect(wrong).toEqual([]);
}

export async function expectClean(cases: Record<string, Case>) {
  expect((await findings(cases)).filter(({ found }) => found.length > 0)).toEqual([]);
}

export const adds =
  (path: string) =>
  (text: string): Case => ({ after: { [path]: text } });

/** Rewrites part of a file that is already there. */
export const rewrites =
  (path: string, text: string, rest: Partial<Case> = {}) =>
  (part: string, replacement: string, more: Files = {}): Case => {
    expect(text).toContain(part);
    return {
      ...rest,
      before: { ...rest.before, [path]: text },
      after: { [path]: text.replace(part, () => replacement), ...more },
    };
  };
