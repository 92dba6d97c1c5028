import { asMistake } from '../repo/checkout.ts';
import { ownerGit } from '../repo/git.ts';

export type LoopBranch = { name: string; holds: 'code' | 'docs'; remote: string | null; commit: string };

const LINE = /^(\w+) refs\/(?:heads|remotes\/(.+?))\/handoff(-docs)?\/(.+)$/;

/** Every loop's branches in the owner's repository: the local ones, and then those fetched from remotes. */
export async function loopBranches(checkout: string): Promise<LoopBranch[]> {
  const patterns = ['heads', 'remotes/*'].flatMap((place) => [
    `refs/${place}/handoff/**`,
    `refs/${place}/handoff-docs/**`,
  ]);
  const listed = ownerGit(checkout, ['for-each-ref', '--format=%(objectname) %(refname)', ...patterns]);
  return (await listed.catch(asMistake(`read ${checkout}`))).text.split('\n').flatMap((line) => {
    const [, commit, remote = null, docs, name] = LINE.exec(line) ?? [];
    return commit && name ? [{ name, holds: docs ? 'docs' : 'code', remote, commit }] : [];
  });
}
