// Facts that accepted loops learnt about a repository, kept for later loops there.
import { mkdir, realpath } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { readJson, writeJson } from '../../home/files.ts';
import { hashOf } from '../../home/hash.ts';
import { waitForLock } from '../../home/lock.ts';
import { homeFolder } from '../../home/paths.ts';

const MAX_FACTS = 100;
const MAX_FACT_LENGTH = 1000;

/** The code may have changed since, so a pass must be able to tell these from what its own loop found. */
const EARLIER = 'From an earlier loop, so check it: ';

async function factsFile(gitDir: string): Promise<string> {
  return join(homeFolder(), 'facts', `${hashOf(await realpath(gitDir), 16)}.json`);
}

/** `gitDir` is the folder that all worktrees of the owner's repository share. */
export async function factsFromEarlierLoops(gitDir: string): Promise<string[]> {
  const facts = await readJson<string[]>(await factsFile(gitDir));
  return (facts ?? []).map((fact) => `${EARLIER}${fact}`);
}

/** Drops those that were withdrawn, and the oldest past the limit. A rediscovered fact counts as new. */
export async function saveFacts(gitDir: string, facts: string[], withdrawn: string[]): Promise<void> {
  const own = facts.filter((fact) => !fact.startsWith(EARLIER));
  const found = own.map((fact) => fact.slice(0, MAX_FACT_LENGTH));
  const gone = withdrawn.map((fact) => fact.replace(EARLIER, '').slice(0, MAX_FACT_LENGTH));
  if (found.length + gone.length === 0) return;
  const file = await factsFile(gitDir);
  await mkdir(dirname(file), { recursive: true, mode: 0o700 });
  using _lock = await waitForLock(`${file}.lock`);
  const kept = ((await readJson<string[]>(file)) ?? []).filter((fact) => ![...found, ...gone].includes(fact));
  await writeJson(file, [...kept, ...found].slice(-MAX_FACTS));
}
