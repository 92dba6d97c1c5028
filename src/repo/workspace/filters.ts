// The owner's clean and smudge filters, such as git-crypt. A workspace has a filtered file as git stores it, unless the
// owner granted it or an agent wrote it. A file reaches a commit only through its filter, or not at all.

import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join, normalize } from 'node:path';
import { unlessAbsent } from '../../home/files.ts';
import { shellQuote } from '../../text.ts';
import { filtersInCheckout, mayEncrypt, notSetUp } from '../checkout/git-settings.ts';
import { foldersOf, objectId, writeDurably } from '../git/objects.ts';
import { GitError, type GitOptions, ownerVariables } from '../git/run.ts';
import { filtersOf, hasAttributes, indexedFiles, isSameFile, withPristine } from './attributes.ts';
import { decodePath, gitIn, onDisk, type RawPath, type Slot, stdinOf } from './slot.ts';

/** A folder with an empty file for each blob that a filter made from an agent's own text, which is no secret to agents. */
const AGENTS_BLOBS = 'filtered';

const TIMEOUT_MS = 120_000;

/**
 * Has git run one filter as the owner's git would: in their checkout and with their variables, so that a relative path
 * never leads to a workspace's script. While a loop's branch is checked out there, it runs in the git folder instead.
 */
function through({ repo }: Slot, name: string): GitOptions {
  const variables = Object.entries(ownerVariables()).filter(([key]) => /^[A-Za-z_]\w*$/.test(key));
  const gitDir = shellQuote(repo.ownerGitDir);
  const AS_OWNER = [
    `unset $(env | sed -n 's/^\\(GIT_[A-Z_0-9]*\\)=.*/\\1/p')`,
    ...variables.map(([key, value = '']) => `command export ${key}=${shellQuote(value)} 2>/dev/null`),
    `cd ${shellQuote(repo.checkout)} 2>/dev/null || cd ${gitDir} || exit`,
    `case $(git symbolic-ref -q HEAD) in refs/heads/handoff/*) cd ${gitDir} || exit;; esac`,
  ].join('\n');
  const commands = { clean: 'cat', smudge: 'cat', ...repo.gitSettings.filters[name] };
  const config = Object.entries(commands)
    .filter(([, command]) => command !== '')
    .map(([kind, command]) => `filter.${name}.${kind}=eval "$AS_OWNER"; ${command}`);
  return { config: [...config, `filter.${name}.required=true`], env: { AS_OWNER }, timeoutMs: TIMEOUT_MS };
}

const isGranted = (path: RawPath, granted: string[]) => {
  const names = ['.', ...foldersOf(path), path].map(decodePath);
  return granted.some((grant) => names.includes(normalize(grant).replace(/\/$/, '')));
};

const agentsBlobs = ({ repo }: Slot) =>
  unlessAbsent(() => readdirSync(join(repo.gitDir, AGENTS_BLOBS))) ?? [];

/** Smudges the files that commands may read. Returns those that it could. */
export async function smudgeFiles(slot: Slot, granted: string[]): Promise<Set<RawPath>> {
  const smudged = new Set<RawPath>();
  const defined = Object.keys(slot.repo.gitSettings.filters);
  const blobs = new Set(defined.length > 0 ? agentsBlobs(slot) : []);
  if (defined.length === 0 || granted.length + blobs.size === 0 || !hasAttributes(slot)) return smudged;
  const files = [...(await indexedFiles(slot))].filter(
    ([path, id]) => blobs.has(id) || isGranted(path, granted),
  );
  const filters = await filtersOf(slot, [...new Map(files).keys()], '--cached');
  for (const name of defined) {
    const paths = [...filters.keys()].filter((path) => filters.get(path) === name);
    if (paths.length === 0) continue;
    const checkOut = async (options: GitOptions) => {
      await Promise.all(paths.map((path) => rm(onDisk(slot, path), { force: true })));
      await gitIn(slot, ['checkout-index', '-u', '-z', '--stdin'], { ...options, input: stdinOf(paths) });
    };
    try {
      await checkOut(through(slot, name));
      for (const path of paths) smudged.add(path);
    } catch (error) {
      if (!(error instanceof GitError)) throw error;
      console.warn(`The git filter ${name} failed, so its files stay as they are stored: ${error.reason}`);
      await checkOut({});
    }
  }
  return smudged;
}

export type FilterAccess = { granted: string[]; smudged: Set<RawPath> };

type Staging = {
  /** The files that go through a filter, with the options that make git run it. */
  filtered: Map<RawPath, GitOptions>;
  /** The files that are still as they were checked out. */
  unchanged: Set<RawPath>;
  /** The files that must not be committed, and why. */
  refused: Map<RawPath, string>;
};

/** Decides how each added or modified file may be staged. */
export async function planStaging(slot: Slot, paths: RawPath[], { smudged }: FilterAccess): Promise<Staging> {
  const { repo } = slot;
  const { filters: defined, text } = repo.gitSettings;
  const plan: Staging = { filtered: new Map(), unchanged: new Set(), refused: new Map() };
  const hasFilters = Object.keys(defined).length > 0;
  if (paths.length === 0 || !(hasFilters || text.autocrlf !== 'false' || hasAttributes(slot))) return plan;
  const [indexed, now, committed, owners] = await Promise.all([
    indexedFiles(slot),
    filtersOf(slot, paths),
    filtersOf(slot, paths, '--cached'),
    // An earlier item may have removed the attribute.
    filtersInCheckout(repo.checkout, hasFilters ? paths : [], 'latin1'),
  ]);
  const untouched = (some: RawPath[], options: GitOptions) =>
    withPristine(slot, some, options, (copyOf) =>
      some.filter((path) => isSameFile(copyOf(path), onDisk(slot, path))),
    );
  // Git also lists a file that it merely would store differently, such as one that was committed with CRLF.
  const tracked = paths.filter((path) => indexed.has(path) && !smudged.has(path));
  plan.unchanged = new Set(await untouched(tracked, {}).catch(() => []));

  const stored = new Set(indexed.values());
  async function refusalOf(path: RawPath): Promise<string | undefined> {
    const before = [committed.get(path), owners.get(path)].find(mayEncrypt);
    const name = now.get(path);
    if (isFilterScript(slot, path))
      return 'one of your git filters runs it, outside the sandbox. Change it yourself.';
    if (before && before !== name) return `.gitattributes no longer puts it under the filter "${before}".`;
    if (name && !repo.ownerGitDir && (before || name === 'lfs'))
      return `a pool's workers cannot run the git filter "${name}". Make this change on your own machine.`;
    if (!name || !defined[name]) return before && notSetUp(before);
    const options = through(slot, name);
    if (smudged.has(path)) {
      if ((await untouched([path], options)).length > 0) plan.unchanged.add(path);
    } else {
      const content = unlessAbsent(() => readFileSync(onDisk(slot, path))) ?? Buffer.alloc(0);
      // A moved or copied file is filtered already, and would be encrypted twice.
      const id = objectId(repo, 'blob', content);
      const twins = stored.has(id) ? [...indexed.keys()].filter((other) => indexed.get(other) === id) : [];
      if ([...(await filtersOf(slot, twins, '--cached')).values()].includes(name)) return undefined;
      if (indexed.has(path) && (await editsCiphertext(slot, path, content, options)))
        return `the agent edited it while the filter "${name}" had it encrypted. To let agents read it, list it under sandbox.files and run "handoff resume".`;
    }
    plan.filtered.set(path, options);
    return undefined;
  }
  for (const path of paths.filter((one) => !plan.unchanged.has(one))) {
    const why = await refusalOf(path).catch((error) => {
      if (error instanceof GitError) return `its git filter failed: ${error.reason}`;
      throw error;
    });
    if (why) plan.refused.set(path, why);
  }
  return plan;
}

/** Whether a filter's command names this file of the checkout. */
function isFilterScript({ repo }: Slot, path: RawPath): boolean {
  const name = decodePath(path);
  const commands = Object.values(repo.gitSettings.filters).flatMap((kinds) => Object.values(kinds));
  const words = commands.flatMap((command) => command.split(/[\s"'=;|&<>()]+/));
  return words.some((word) => `/${word}`.endsWith(`/${name}`)) && existsSync(join(repo.checkout, name));
}

const wordsOf = (bytes: Buffer) => bytes.toString('latin1').match(/\w+/g) ?? [];

/** Whether the stored file hides much of its real text, and `content` was made from it instead of replacing it. */
async function editsCiphertext(slot: Slot, path: RawPath, content: Buffer, filter: GitOptions) {
  const read = (options: GitOptions) =>
    withPristine(slot, [path], options, (copyOf) => readFileSync(copyOf(path)));
  const [stored, real] = [await read({}), await read(filter)];
  const [visible, words] = [new Set(wordsOf(stored)), wordsOf(real)];
  const hidden = words.filter((word) => !visible.has(word));
  if (stored.equals(real) || hidden.length * 4 < words.length) return false;
  return [stored.subarray(0, 8), stored.subarray(-8)].some((end) => content.includes(end));
}

/** Records the blobs that were staged for `paths`, so that the gates and later passes read what the agent wrote. */
export async function rememberAgentsBlobs(draft: Slot, paths: RawPath[], { granted }: FilterAccess) {
  const own = paths.filter((path) => !isGranted(path, granted));
  if (own.length === 0) return;
  const staged = await indexedFiles(draft);
  for (const id of own.flatMap((path) => staged.get(path) ?? []))
    await writeDurably(draft.repo, join(AGENTS_BLOBS, id), '');
}
