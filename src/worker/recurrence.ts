import { fetchNewIssues } from '../client/backlog/github.ts';
import { storeWork } from '../client/backlog/imported-work.ts';
import { readZone } from '../client/input/times.ts';
import { launch } from '../client/lifecycle/launch.ts';
import { claimName } from '../client/lifecycle/start.ts';
import { newLoopId } from '../client/names.ts';
import { UserError } from '../errors.ts';
import { storedLogin } from '../github/login.ts';
import { loopExists, readIdentity, storedEnvironment, writeTimetable } from '../home/loop-files.ts';
import { loopIds } from '../home/snapshot.ts';
import { beginLoop, newCharter } from '../loop/phases/begin.ts';
import type { Loop } from '../loop/schema/loop.ts';
import { isOver } from '../loop/state/phases.ts';
import { type Timetable, wallClock } from '../loop/state/timetable.ts';
import { recordedLoop } from '../repo/records/state.ts';
import { getText, putText } from '../repo/records/texts.ts';
import { openRepository, type Repository } from '../repo/repository.ts';
import { redactor } from '../sandbox/output/secrets.ts';
import type { ServiceConnection } from '../service/connection.ts';
import { openStorage } from '../storage/open.ts';

/** Leaves room in a name for the date and a number. */
const LONGEST_STEM = 32;

/**
 * Starts a new loop with an earlier one's goal, settings, standing sign-offs and working `hours`, on the current head
 * of its base branch. A loop that was made from GitHub issues gets the new ones instead of its goal. Gives the
 * outcome as a sentence.
 */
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
  const issues = await newIssues(source, first);
  if (issues === null) return 'Skipped, since there was no new issue.';
  const { document, folder, ...charter } = await getText(source, first.charter);
  const goal = issues?.goal ?? charter.goal;
  const settings = await getText(source, first.settings);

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
      charter: await putText(repo, newCharter({ goal, document, folder })),
      ...(issues
        ? { ...(await storeWork(repo, issues, first.config.conversational)), proposed: first.checks.proposed }
        : { items: null }),
      signoffs: first.signoffs,
      takeDefaults: true,
    };
    return { repo, environment: await storedEnvironment(firstId), state: beginLoop(beginning, Date.now()) };
  };
  await launch({ loop, key, prepare, remote, service });
  return `Started ${loop.name}.`;
}

/** Those that no loop of this schedule has. Null if there are none, and undefined for a loop that no search made. */
async function newIssues(source: Repository, first: Loop) {
  const { search = null, urls = {} } = first.issues ? await getText(source, first.issues) : {};
  if (search === null) return undefined;
  const taken = Object.values(urls);
  for (const id of (await loopIds()).filter(loopExists)) {
    if ((await readIdentity(id))?.recursFrom !== first.id) continue;
    const repo = await openRepository(id);
    const issues = (await recordedLoop(repo))?.issues;
    if (issues) taken.push(...Object.values((await getText(repo, issues)).urls));
  }
  const login = await storedLogin(first.id, `Run: handoff schedule ${first.name} --every <when>`);
  return fetchNewIssues({ cwd: source.checkout, login }, search, new Set(taken)).catch((error) => {
    throw new UserError(redactor(login)(error.message));
  });
}
