// The tags and branches that a workspace has, as a clone would. They are a list in a file, and no refs of the engine's
// repository, so that they are never pushed or fetched with the loop's own.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readIfPresent } from '../../home/files.ts';
import { type ObjectStore, writeDurably } from '../git/objects.ts';

/** `target` is empty, except for a symbolic ref such as origin/HEAD. */
export type CloneRef = { id: string; name: string; target: string };

const FILE = join('info', 'clone-refs');

export const LIST_REFS = ['for-each-ref', '--format=%(objectname) %(refname) %(symref)'];

/** Loops' branches hold other loops' doc sets, and "work" is the workspace's own branch. */
const LEFT_OUT = /^refs\/(heads\/work(\/|$)|(heads|remotes\/.+)\/handoff(-docs)?\/)/;

/** Parses the output of `LIST_REFS`. */
export const parseRefs = (text: string): CloneRef[] =>
  [...text.matchAll(/^(\w+) (\S+) (\S*)$/gm)]
    .map(([, id = '', name = '', target = '']) => ({ id, name, target }))
    .filter(({ name }) => !LEFT_OUT.test(name));

export const readCloneRefs = (gitDir: string): CloneRef[] =>
  parseRefs(readIfPresent(join(gitDir, FILE)) ?? '');

/** The store must have their objects already. */
export const saveCloneRefs = (store: ObjectStore, refs: CloneRef[]): Promise<void> =>
  writeDurably(store, FILE, refs.map(({ id, name, target }) => `${id} ${name} ${target}\n`).join(''));

export function layOutCloneRefs(from: string, gitDir: string): void {
  const packed: string[] = [];
  for (const { id, name, target } of readCloneRefs(from)) {
    if (target) {
      mkdirSync(dirname(join(gitDir, name)), { recursive: true });
      writeFileSync(join(gitDir, name), `ref: ${target}\n`);
    } else packed.push(`${id} ${name}\n`);
  }
  if (packed.length > 0) writeFileSync(join(gitDir, 'packed-refs'), packed.join(''));
}
