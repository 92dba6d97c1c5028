// A new loop from an old one's paragraph, settings and standing sign-offs, on today's head of its base branch.

import { readZone } from '../client/input/times.ts';
import { launch } from '../client/lifecycle/launch.ts';
import { claimName } from '../client/lifecycle/start.ts';
import { loopsHere } from '../client/loops.ts';
import { newLoopId } from '../client/names.ts';
import { UserError } from '../errors.ts';
import { readIdentity, storedEnvironment, writeTimetable } from '../home/loop-files.ts';
import { readSnapshot } from '../home/snapshot.ts';
import { beginLoop } from '../loop/phases/begin.ts';
import type { Charter } from '../loop/schema/texts.ts';
import { isOver } from '../loop/state/phases.ts';
import { type Timetable, wallClock } from '../loop/state/timetable.ts';
import { type Ground, poolGround } from '../pool/recurrence.ts';
import { isMirror } from '../pool/transport.ts';
import { assertSupported, branchCommit } from '../repo/checkout/checkout.ts';
import { getText, putText } from '../repo/records/texts.ts';
import { createRepository, openRepository, type Repository } from '../repo/repository.ts';
import { storeSettings } from '../repo/workspace/siblings.ts';
import type { ServiceConnection } from '../service/connection.ts';
import { recordedLoop } from '../storage/recovery.ts';

/** Leaves room in a name for the date and a number. */
const LONGEST_STEM = 32;

/** Says what came of it. The new loop keeps to `hours` too. */
export async function recur(service: ServiceConnection, firstId: string, hours: Timetable['hours']) {
  const source = await openRepository(firstId);
  const { checkout, remote } = source;
  const key = (await readIdentity(firstId))?.key ?? '';
  const model = await recordedLoop(source);
  if (!model) return 'Skipped, since the loop had only just begun.';
  const prefix = `${model.name.slice(0, LONGEST_STEM).replace(/[._-]$/, '')}-`;
  const ground = isMirror(source) ? poolGround(service, source, prefix) : homeGround(source);
  const unfinished = isOver(model) ? await ground.unfinished() : model.name;
  if (unfinished) return `Skipped, since ${unfinished} was unfinished.`;

  const { branch } = model.base;
  const commit = branch && (await ground.headOf(branch));
  if (!commit) throw new UserError(`${remote?.key ?? checkout} no longer has the branch ${branch}.`);
  const [{ goal, document }, settings] = await Promise.all([
    getText(source, model.charter),
    getText(source, model.settings),
  ]);

  const today = new Date(wallClock(Date.now(), readZone(undefined))).toISOString().slice(0, 10);
  using claim = await ground.claimName(`${prefix}${today}`, goal);
  const loop = { id: newLoopId(claim.name), name: claim.name, checkout, recursFrom: firstId };

  const prepare = async () => {
    const { repo, stored } = await ground.create(loop.id, commit, settings);
    await writeTimetable(loop.id, { hours });
    const beginning = {
      id: loop.id,
      name: loop.name,
      repository: remote?.key ?? checkout,
      base: { branch, commit },
      settings: stored,
      terms: model.terms,
      charter: await putText<Charter>(repo, { goal, document, report: '', groundRules: [], facts: [] }),
      items: null,
      signoffs: model.signoffs,
      takeDefaults: true,
    };
    return { repo, environment: await storedEnvironment(firstId), state: beginLoop(beginning, Date.now()) };
  };
  await launch({ loop, key, prepare, remote, service });
  return `Started ${loop.name}.`;
}

const homeGround = ({ loopId, checkout }: Repository): Ground => ({
  unfinished: () => unfinishedAfter(loopId),
  headOf: (branch) => branchCommit(checkout, branch),
  claimName: (stem, goal) => claimName(checkout, undefined, goal, stem),
  async create(id, commit, settings) {
    await assertSupported({ root: checkout, commit });
    const repo = await createRepository(id, checkout, commit);
    return { repo, stored: await storeSettings(repo, settings) };
  },
});

async function unfinishedAfter(firstId: string): Promise<string | undefined> {
  for (const { id, name } of await loopsHere(null)) {
    if ((await readIdentity(id))?.recursFrom !== firstId) continue;
    const status = (await readSnapshot(id))?.status;
    if (status && !isOver(status)) return name;
  }
  return undefined;
}
