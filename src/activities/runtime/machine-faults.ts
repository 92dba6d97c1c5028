// Tells a fault of the whole machine, which is waited out, from an error that belongs to one step.
import { statfs } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { UserError } from '../../errors.ts';
import { readRef, TIP } from '../../repo/refs.ts';
import { openRepository } from '../../repo/repository.ts';
import { disposableTemp } from '../../sandbox/files/temp.ts';

/** Node gives the code, and git the C library's words. */
const MACHINE_ERROR =
  /\bE(NOSPC|DQUOT|ROFS|IO|MFILE|NFILE|NOMEM|AGAIN|STALE)\b|No space left|quota exceeded|Read-only file system|Input\/output error|Too many open files|Cannot allocate memory|Resource temporarily unavailable|it was killed/;
const LEAST_FREE_BYTES = 2 ** 20;

/** A UserError names something that the owner must mend, such as the sandbox, and that every item needs. */
export async function isMachineFault(error: unknown, loopId: string): Promise<boolean> {
  if (error instanceof UserError) return true;
  return MACHINE_ERROR.test(`${error}`) || !(await isHealthy(loopId).catch(() => false));
}

/** Tries what every step needs: git, the loop's repository, a temporary folder and some room. */
async function isHealthy(loopId: string): Promise<boolean> {
  const repo = await openRepository(loopId);
  await using _temp = await disposableTemp();
  const disks = await Promise.all([statfs(repo.gitDir), statfs(tmpdir())]);
  const hasRoom = disks.every(({ bavail, bsize }) => bavail * bsize >= LEAST_FREE_BYTES);
  return hasRoom && (await readRef(repo, TIP)) !== null;
}
