// Finds where the checked-out branch leaves its base.
import { UserError } from '../../errors.ts';
import { rankedBy } from '../../lists.ts';
import { ownerGit } from '../git/run.ts';
import { gitConfig, resolveCommit } from './checkout.ts';

const USUAL_BASES = ['main', 'master', 'trunk', 'develop'];
/** Any other remote may be a stranger's fork. */
const REMOTES = ['origin', 'upstream'];

const UNSHALLOW = 'Run "git fetch --unshallow". In GitHub Actions, give actions/checkout "fetch-depth: 0".';

type Head = { root: string; branch: string | null; commit: string };

/** `tip` is the base's latest commit, and `ahead` counts the commits of HEAD that it lacks. */
export type Base = { name: string; tip: string; mergeBase: string; ahead: number };

const isShallow = async (root: string) =>
  (await ownerGit(root, ['rev-parse', '--is-shallow-repository'])).text === 'true';

async function against({ root, commit }: Head, name: string, tip: string): Promise<Base | null> {
  const [{ text: mergeBase }, { text: count }] = await Promise.all([
    ownerGit(root, ['merge-base', tip, commit], { okCodes: [1] }),
    ownerGit(root, ['rev-list', '--count', `${tip}..${commit}`]),
  ]);
  return mergeBase ? { name, tip, mergeBase, ahead: Number(count) } : null;
}

/** A branch that only `origin` has may be named without it. `onRemote` looks there first. */
export async function namedBase(head: Head, name: string, onRemote = false): Promise<Base> {
  const { root } = head;
  const spellings = /^[^-]/.test(name) ? [name, `refs/remotes/origin/${name}`] : [];
  const found = await Promise.all(spellings.map((one) => resolveCommit(root, one)));
  const tip = (onRemote ? found.toReversed() : found).find(Boolean);
  const base = tip && (await against(head, name, tip));
  if (base) return base;
  const fault = tip ? `HEAD has no commit in common with ${name}` : `There is no branch or commit "${name}"`;
  if (!(await isShallow(root))) throw new UserError(`${fault}. Name the branch that this one started from.`);
  const fetch = tip ? '' : ` A clone of one branch first needs: git remote set-branches origin '*'`;
  throw new UserError(`${fault} in this shallow clone. ${UNSHALLOW}${fetch}`);
}

/**
 * The nearest of the usual base branches, or null if there is none. `isOwn`: HEAD is on such a branch itself, and is
 * then compared with what was pushed of it.
 */
export async function likelyBase(head: Head): Promise<{ base: Base | null; isOwn: boolean }> {
  const { root, branch } = head;
  const patterns = ['refs/heads', ...REMOTES.map((remote) => `refs/remotes/${remote}`)];
  const [{ text }, configured] = await Promise.all([
    ownerGit(root, ['for-each-ref', '--format=%(objectname) %(refname) %(symref)', ...patterns]),
    gitConfig(root, 'init.defaultBranch'),
  ]);
  const branchIn = (ref: string) => ref.replace(/^refs\/(heads|remotes\/[^/]+)\//, '');
  const refs = text.split('\n').map((line) => line.split(' '));
  const defaults = refs.flatMap(([, , target]) => (target ? branchIn(target) : []));
  const usual = [...defaults, ...USUAL_BASES, configured].filter(Boolean);
  const isOwn = branch !== null && usual.includes(branch) && !(await comesFromFork(root, branch));
  const candidates = refs.flatMap(([tip = '', ref = '']) =>
    (isOwn ? [branch] : usual).includes(branchIn(ref)) && ref !== `refs/heads/${branch}`
      ? { tip, name: ref.replace(/^refs\/\w+\//, '') }
      : [],
  );
  const bases = await Promise.all(candidates.map(({ name, tip }) => against(head, name, tip)));
  const [base = null] = rankedBy(
    bases.filter((one) => one !== null),
    ({ ahead }) => -ahead,
  );
  const [unrelated] = candidates;
  if (!base && unrelated && (await isShallow(root))) await namedBase(head, unrelated.name);
  return { base, isOwn };
}

/** As when a pull request from a fork's own "develop" is checked out under that name. */
async function comesFromFork(root: string, branch: string): Promise<boolean> {
  const [remote, source] = await Promise.all(
    ['remote', 'merge'].map((key) => gitConfig(root, `branch.${branch}.${key}`)),
  );
  return Boolean(remote) && !(REMOTES.includes(remote ?? '') && source?.startsWith('refs/heads/'));
}

/** Null for the first commit of a history. */
export async function parentOfHead({ root, commit }: Head): Promise<string | null> {
  const parent = await resolveCommit(root, `${commit}^`);
  if (parent || !(await isShallow(root))) return parent;
  throw new UserError(`This shallow clone has no earlier commit to compare with. ${UNSHALLOW}`);
}

/** Oldest first. */
export async function commitsSince({ root, commit }: Head, base: string | null): Promise<string[]> {
  const args = ['rev-list', '--topo-order', '--reverse', commit, ...(base ? [`^${base}`] : [])];
  return (await ownerGit(root, args)).text.split('\n').filter(Boolean);
}
