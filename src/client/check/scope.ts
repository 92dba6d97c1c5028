// What a check covers, and whose settings it follows.

import { existsSync } from 'node:fs';
import { lstat } from 'node:fs/promises';
import { join } from 'node:path';
import { UserError } from '../../errors.ts';
import { readIfPresent } from '../../home/files.ts';
import { fingerprint } from '../../home/hash.ts';
import type { Settings } from '../../loop/schema/settings.ts';
import { type Checkout, descendsFrom, gitVersion, requireCheckout } from '../../repo/checkout/checkout.ts';
import { likelyBase, namedBase, parentOfHead } from '../../repo/checkout/merge-base.ts';
import { fetchMissing } from '../../repo/clone/partial.ts';
import { readFileAt } from '../../repo/files.ts';
import { nulFields, ownerGit } from '../../repo/git/run.ts';
import { REGISTRY_FILES } from '../../sandbox/policy/registries.ts';
import { parseSettings, readSettings, SETTINGS_FILE } from '../input/settings.ts';

export type Scope = {
  head: Checkout & { commit: string };
  /** `commit` is null before the first commit of a history. */
  base: { name: string; commit: string | null };
  /** The commit whose settings count: the base's latest, since a branch may start from one with laxer settings. */
  trusted: string | null;
  /** HEAD is on a base branch, so the checkout's settings are the owner's. */
  isOwn: boolean;
  /** An agent asked for the check, and may have written any uncommitted file. */
  committedOnly?: boolean | undefined;
  notes: string[];
};

/** GitHub Actions sets this for a pull request, and leaves it empty otherwise. */
const pullRequestBase = () => process.env.GITHUB_BASE_REF || undefined;

export async function scopeOf(cwd: string, given: string | undefined, working: boolean): Promise<Scope> {
  const [checkout] = await Promise.all([requireCheckout(cwd), gitVersion()]);
  const { commit, root, dirty } = checkout;
  if (!commit) throw new UserError(`${root} has no commit yet, so there is nothing to compare with.`);
  const head = { ...checkout, commit };
  const notes = dirty && !working ? ['Uncommitted files are left out. --working includes them.'] : [];

  const target = pullRequestBase();
  const name = given ?? target;
  const [named, { base: likely, isOwn }] = await Promise.all([
    name === undefined ? null : namedBase(head, name, name === target),
    target ? { base: null, isOwn: false } : likelyBase(head).catch((error) => orNone(error, name)),
  ]);
  const base = named ?? likely;
  // A named base may be one of the branch's own commits, as HEAD~1 is.
  const trusted = target && name !== target ? await namedBase(head, target, true) : (likely ?? named);
  const scope = { head, isOwn, notes, trusted: trusted?.tip ?? null };
  if (base && (named || base.ahead > 0))
    return { ...scope, base: { name: base.name, commit: base.mergeBase } };
  if (working) return { ...scope, base: { name: 'HEAD', commit }, trusted: scope.trusted ?? commit };

  const parent = await parentOfHead(head);
  const why = base ? `HEAD has no commit that ${base.name} lacks` : 'There is no other base branch';
  notes.unshift(`${why}, so the last commit is checked. For more, name a base: handoff check HEAD~5`);
  const before = { name: parent ? 'HEAD~1' : 'an empty repository', commit: parent };
  return { ...scope, base: before, trusted: scope.trusted ?? parent };
}

/** Changes when HEAD or an uncommitted file does. */
export async function checkoutStamp(cwd: string): Promise<string> {
  const { root, commit } = await requireCheckout(cwd);
  const { text } = await ownerGit(root, [
    'status',
    '--porcelain',
    '--no-renames',
    '--untracked-files=all',
    '-z',
  ]);
  const changedAt = (entry: string) =>
    lstat(join(root, entry.slice(3))).then(
      ({ ctimeMs }) => ctimeMs,
      () => null,
    );
  return fingerprint([commit, text, await Promise.all(nulFields(text).map(changedAt))]);
}

/** With a base that was named, it does not matter that no other can be found. */
function orNone(error: unknown, name: string | undefined) {
  if (name === undefined || !(error instanceof UserError)) throw error;
  return { base: null, isOwn: false };
}

/** A branch must not choose its own gates or sandbox. Only edits that the owner has not committed come from the checkout. */
export async function settingsFor(scope: Scope): Promise<{ settings: Settings; branchEditsThem: boolean }> {
  const { head, base, isOwn, committedOnly } = scope;
  const trusted = trustedIn(scope);
  if (isOwn && !committedOnly) return { settings: await readSettings(head.root), branchEditsThem: false };
  // A partial clone may lack the file, which must not pass for there being none.
  await fetchMissing(head.key, [
    '--no-walk',
    head.commit,
    ...[base.commit, trusted].filter((id) => id !== null),
  ]);

  const [now, before, latest] = await textsAt(scope, SETTINGS_FILE, [head.commit, base.commit, trusted]);
  const branchEditsThem = now !== latest && (now !== before || !(await isInBase(scope)));
  const onDisk = readIfPresent(join(head.root, SETTINGS_FILE));
  const isEdited = onDisk?.replaceAll('\r\n', '\n') !== now?.replaceAll('\r\n', '\n');
  if (committedOnly && isEdited) scope.notes.push(`${SETTINGS_FILE} counts here only as it is committed.`);
  const readsCheckout =
    !committedOnly && !pullRequestBase() && !branchEditsThem && (isEdited || now === latest);
  const settings = readsCheckout
    ? await readSettings(head.root)
    : parseSettings({ name: `${SETTINGS_FILE} (on the base)`, text: latest ?? '' });
  return { settings, branchEditsThem };
}

const textsAt = ({ head }: Scope, path: string, commits: (string | null)[]) =>
  Promise.all(commits.map((commit) => commit && readFileAt({ gitDir: head.key }, commit, path)));

const trustedIn = ({ head, trusted, isOwn }: Scope) => (isOwn ? head.commit : trusted);

const isInBase = async ({ head, base, trusted }: Scope) =>
  trusted !== null && base.commit !== null && descendsFrom(head.root, trusted, base.commit);

/** The sandbox opens the registries that a project's files name. Where the branch changes one, the base's counts. */
export async function packageSettingsOf(scope: Scope): Promise<Record<string, string>> {
  const { head, isOwn, committedOnly } = scope;
  if (isOwn && !committedOnly) return {};

  const present = REGISTRY_FILES.filter((name) => existsSync(join(head.root, name)));
  const texts = present.map(async (name) => {
    const [now, before] = await textsAt(scope, name, [head.commit, trustedIn(scope)]);
    return now === before && !committedOnly ? [] : [[name, before ?? ''] as const];
  });
  return Object.fromEntries((await Promise.all(texts)).flat());
}
