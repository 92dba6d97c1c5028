// Starts a new loop with an earlier one's goal, settings and standing sign-offs, on the current head of its base
// branch.

import { readZone } from '../client/input/times.ts';
import { launch } from '../client/lifecycle/launch.ts';
import { claimName } from '../client/lifecycle/start.ts';
import { newLoopId } from '../client/names.ts';
import { UserError } from '../errors.ts';
import { readIdentity, storedEnvironment, writeTimetable } from '../home/loop-files.ts';
import { beginLoop } from '../loop/phases/begin.ts';
import type { Charter } from '../loop/schema/texts.ts';
import { isOver } from '../loop/state/phases.ts';
import { type Timetable, wallClock } from '../loop/state/timetable.ts';
import { recordedLoop } from '../repo/records/state.ts';
import { getText, putText } from '../repo/records/texts.ts';
import type { ServiceConnection } from '../service/connection.ts';
import { openStorage } from '../storage/open.ts';

/** Leaves room in a name for the date and a number. */
const LONGEST_STEM = 32;

/** Gives the outcome as a sentence. The new loop gets the same working `hours`. */
export async function recur(service: ServiceConnection, firstId: string, hours: Timetable['hours']) {
  const storage = await openStorage(firstId);
  const source = storage.repo;
  const { checkout, remote } = source;
  const key = (await readIdentity(firstId))?.key ?? '';
  const first = await recordedLoop(source);
  if (!first) return 'Skipped, since the loop had only just begun.';
  const prefix = `${first.name.slice(0, LONGEST_STEM).replace(/[._-]$/, '')}-`;
  const recurrences = storage.recurrences(service.client, prefix);
  const unfinished = isOver(first) ? await recurrences.unfinished() : first.name;
  if (unfinished) return `Skipped, since ${unfinished} was unfinished.`;

  const { branch } = first.base;
  const commit = branch && (await recurrences.headOf(branch));
  if (!commit) throw new UserError(`${remote?.key ?? checkout} no longer has the branch ${branch}.`);
  const [{ goal, document }, settings] = await Promise.all([
    getText(source, first.charter),
    getText(source, first.settings),
  ]);

  const today = new Date(wallClock(Date.now(), readZone(undefined))).toISOString().slice(0, 10);
  const stem = `${prefix}${today}`;
  using claim = await recurrences.claimName(stem, () => claimName(checkout, undefined, goal, stem));
  const loop = { id: newLoopId(claim.name), name: claim.name, checkout, recursFrom: firstId };

  const prepare = async () => {
    const { repo, stored } = await recurrences.create(loop.id, commit, settings);
    await writeTimetable(loop.id, { hours });
    const beginning = {
      id: loop.id,
      name: loop.name,
      base: { branch, commit },
      settings: stored,
      config: first.config,
      charter: await putText<Charter>(repo, { goal, document, report: '', groundRules: [], facts: [] }),
      items: null,
      signoffs: first.signoffs,
      takeDefaults: true,
    };
    return { repo, environment: await storedEnvironment(firstId), state: beginLoop(beginning, Date.now()) };
  };
  await launch({ loop, key, prepare, remote, service });
  return `Started ${loop.name}.`;
}
