// The owner's PATH and keys, as a loop keeps them.
import { FORMAT } from '../format.ts';
import { readJson, writeJson } from './files.ts';
import { loopPaths } from './paths.ts';

export type Environment = Record<string, string>;

export async function storedEnvironment(loopId: string): Promise<Environment> {
  return (await readJson<{ variables: Environment }>(loopPaths(loopId).environment))?.variables ?? {};
}

export const storeEnvironment = (loopId: string, variables: Environment): Promise<void> =>
  writeJson(loopPaths(loopId).environment, { version: FORMAT, variables });
