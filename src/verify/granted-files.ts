// Untracked files of the owner's, such as .env.test, that the owner has granted to the loop by name.
import { chmod, mkdir, readdir, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join, relative, resolve } from 'node:path';
import { insideWorkspace, isWithin } from '../sandbox/paths.ts';

/** `version` changes when the owner changes the file. */
export type GrantedFile = { path: string; version: string };

/** The files that `grants` name in the checkout, with folders opened up. One that is not there is left out. */
export async function findGrantedFiles(checkout: string, grants: string[]): Promise<GrantedFile[]> {
  const files = new Map<string, GrantedFile>();
  for (const source of grants.map((grant) => resolve(checkout, grant))) {
    if (!isWithin(checkout, source)) continue;
    const inside = await readdir(source, { recursive: true }).catch(() => ['']);
    for (const path of inside.sort().map((name) => relative(checkout, join(source, name)))) {
      const stats = await stat(join(checkout, path)).catch(() => null);
      if (stats?.isFile()) files.set(path, { path, version: `${stats.size} ${stats.mtimeMs}` });
    }
  }
  return [...files.values()];
}

export async function copyGrantedFiles(checkout: string, workspace: string, paths: string[]): Promise<void> {
  for (const path of paths) {
    // A change may have put a link where the file's folder was: the file does not follow it out.
    const folder = await insideWorkspace(workspace, dirname(path)).catch(() => null);
    if (folder === null) continue;
    const target = join(folder, relative(dirname(path), path));
    await mkdir(folder, { recursive: true });
    await rm(target, { recursive: true, force: true });
    await writeFile(target, await readFile(join(checkout, path)), { flag: 'wx', mode: 0o600 });
    await chmod(target, (await stat(join(checkout, path))).mode);
  }
}
