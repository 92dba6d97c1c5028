import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { inProject } from '../harness/service.ts';

/** Version 0.2.0. */
const RELEASED_COMMIT = '923037b';

/** Builds the last release from this repository's history, in `folder`. Returns the path of its command. */
export async function buildRelease(folder: string): Promise<string> {
  const [archive, root] = [join(folder, 'release.tar'), join(folder, 'release')];
  await execa('git', ['archive', '--output', archive, RELEASED_COMMIT], { cwd: inProject('') }).catch(
    (cause) => {
      const advice = 'In a shallow clone, run "git fetch --unshallow".';
      throw new Error(`Cannot read the released commit, ${RELEASED_COMMIT}. ${advice}`, { cause });
    },
  );
  mkdirSync(root);
  await execa('tar', ['-xf', archive], { cwd: root });
  symlinkSync(inProject('node_modules'), join(root, 'node_modules'));
  await execa(process.execPath, ['scripts/build.mjs'], { cwd: root });
  return join(root, 'dist/cli/handoff.cjs');
}
