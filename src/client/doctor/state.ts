// Looks for damage in each loop's files. What is derived is rebuilt on the way.
import { existsSync } from 'node:fs';
import { UserError } from '../../errors.ts';
import {
  loopExists,
  mustBeRestored,
  readIdentity,
  readTimetable,
  storedEnvironment,
} from '../../home/loop-files.ts';
import { loopPaths } from '../../home/paths.ts';
import { loopIds, readSnapshot } from '../../home/snapshot.ts';
import { isFinished } from '../../loop/state/phases.ts';
import { repositoryDamage } from '../../repo/repository.ts';
import { counted } from '../../text.ts';
import { loopStatus } from '../loops.ts';

export async function examineLoops(): Promise<string> {
  const ids = (await loopIds()).filter(loopExists);
  const faults: string[] = [];
  for (const id of ids) await examine(id).catch((error) => loopExists(id) && faults.push(error.message));
  if (faults.length === 0) return `${counted(ids.length, 'loop')}, none damaged`;
  throw new UserError([`${counted(faults.length, 'loop')} cannot go on.`, ...faults].join('\n'));
}

async function examine(id: string): Promise<void> {
  const identity = await readIdentity(id);
  if (!identity)
    throw new UserError(
      `${loopPaths(id).root} is damaged. Delete it, and run "handoff restore" in that loop's repository.`,
    );
  const { checkout, key, name } = identity;
  const last = await readSnapshot(id);
  if (!existsSync(key) && last && isFinished(last.status)) return;
  if (!existsSync(key))
    throw new UserError(
      `The repository of loop ${name} is no longer at ${checkout}. If it was moved, run "handoff status" in it. Otherwise: handoff remove ${id}`,
    );
  const damage = await repositoryDamage(id);
  if (damage) throw mustBeRestored(identity, damage);
  const status = await loopStatus(identity);
  if (status.needsRestore) throw mustBeRestored(identity, `it is in ${checkout}`);
  await readTimetable(id);
  if (!status.remote && !isFinished(status)) await storedEnvironment(id);
}
