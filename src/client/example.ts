// A throwaway repository to try Handoff in.
import { cp, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { UserError } from '../errors.ts';
import type { OnProgress } from '../home/tools.ts';
import { commitAsOwner, initCheckout } from '../repo/checkout/checkout.ts';
import { ownerGit } from '../repo/git/run.ts';
import { ensureSandbox } from '../sandbox/readiness.ts';

/** Copies one of the bundled examples into a new repository, adds `files`, and commits it all. */
export async function copyExample(name: string, folder: string, files: Record<string, string>) {
  await cp(fileURLToPath(new URL(`../../examples/${name}`, import.meta.url)), folder, { recursive: true });
  for (const [path, text] of Object.entries(files)) await writeFile(join(folder, path), text);
  await initCheckout(folder);
  await ownerGit(folder, ['add', '--all', '--force']);
  await commitAsOwner(folder, `Add ${name}`, ['--amend']);
}

/** Why no sandbox can start here, or null if one can. */
export async function whyNoSandbox(onProgress?: OnProgress): Promise<string | null> {
  try {
    await ensureSandbox('auto', onProgress);
    return null;
  } catch (error) {
    if (error instanceof UserError) return error.message;
    throw error;
  }
}

/** The commits in `base..branch`, one line each, oldest first. */
export async function commitsOn(folder: string, base: string, branch: string): Promise<string[]> {
  const format = ['--reverse', '--no-show-signature', '--no-color', '--format=%h %s'];
  const { text } = await ownerGit(folder, ['log', ...format, `${base}..refs/heads/${branch}`]);
  return text.split('\n').filter(Boolean);
}
