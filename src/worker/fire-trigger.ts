// What happens when a schedule trigger fires. It runs in the worker, and acts for the owner.

import { randomUUID } from 'node:crypto';
import { fetchNewIssues } from '../client/backlog/github.ts';
import { storeWork } from '../client/backlog/imported-work.ts';
import { readZone } from '../client/input/times.ts';
import { launch } from '../client/lifecycle/launch.ts';
import { claimName } from '../client/lifecycle/start.ts';
import { newLoopId } from '../client/names.ts';
import * as schedules from '../client/schedule/schedules.ts';
import { untilReceived } from '../client/workflow/execution.ts';
import { UserError } from '../errors.ts';
import { storedLogin } from '../github/login.ts';
import {
  hasTimetable,
  loopExists,
  readIdentity,
  readTimetable,
  storedEnvironment,
  writeTimetable,
} from '../home/loop-files.ts';
import { loopIds, readSnapshot } from '../home/snapshot.ts';
import { beginLoop, newCharter } from '../loop/phases/begin.ts';
import type { Loop } from '../loop/schema/loop.ts';
import type { MessageBody } from '../loop/schema/message.ts';
import { isOver } from '../loop/state/phases.ts';
import { type ScheduleTrigger, type Timetable, wallClock } from '../loop/state/timetable.ts';
import { recordedLoop } from '../repo/records/state.ts';
import { getText, putText } from '../repo/records/texts.ts';
import { openRepository, type Repository } from '../repo/repository.ts';
import { redactor } from '../sandbox/output/secrets.ts';
import { type ServiceConnection, signalLoop } from '../service/connection.ts';
import { openStorage } from '../storage/open.ts';

const RECEIPT_TIMEOUT_MS = 5000;

export async function fireTrigger(service: ServiceConnection, trigger: ScheduleTrigger): Promise<void> {
  const { loop } = trigger;
  if (!hasTimetable(loop) && !loopExists(loop)) return schedules.deleteTrigger(service, trigger);
  using _lock = await schedules.lockTimetable(loop);
  const { resume, every, hours } = await readTimetable(loop);
  // The server stores a signal, so it needs no receipt. A finished loop reads its hours when it is reopened.
  const signal = (body: MessageBody, id?: string) => signalLoop(service.client, loop, body, id);

  if (trigger.kind === 'hours') {
    // With its timetable lost, nothing else would wake the loop.
    await signal({ is: 'hours', open: await schedules.checkWorkingHours(loop) });
    if (!hours) await schedules.deleteTrigger(service, trigger);
  } else if (trigger.kind === 'resume' && resume) {
    if (resume.at > Date.now()) return;
    const status = (await readSnapshot(loop))?.status;
    if (status?.phase === 'waiting') {
      const id = randomUUID();
      await signal({ is: 'resume' }, id);
      // Keep the timetable's entry until the status shows the resume, or a watcher would see a wait with no end.
      const last = await untilReceived(status, id, RECEIPT_TIMEOUT_MS);
      // A run that has just failed loses the signal, so the activity is tried again.
      if (last?.status.phase === 'waiting' && !last.receipts.some(({ message }) => message === id))
        throw new Error('The loop has not confirmed its scheduled resume.');
    }
    await schedules.changeTimetable(loop, (set) =>
      set.resume?.at === resume.at ? { ...set, resume: undefined } : set,
    );
    await schedules.deleteTrigger(service, trigger);
  } else if (trigger.kind === 'every' && every) {
    const note = (outcome: string) =>
      schedules.changeTimetable(loop, (set) => ({
        ...set,
        every: set.every && { ...set.every, last: { at: Date.now(), outcome } },
      }));
    await recur(service, loop, hours).then(note, async (error) => {
      await note(`Failed: ${error.message}`);
      if (!(error instanceof UserError)) throw error;
    });
  } else await schedules.deleteTrigger(service, trigger);
}

/** Temporal takes some seconds to fire missed triggers, during which a loop would work outside its hours. */
export async function applyWorkingHoursNow(service: ServiceConnection): Promise<void> {
  const fireIfLocal = async (loop: string) =>
    (await readSnapshot(loop))?.status.remote || fireTrigger(service, { loop, kind: 'hours' });
  await Promise.allSettled((await loopIds()).filter(hasTimetable).map(fireIfLocal));
}

/** Leaves room in a name for the date and a number. */
const LONGEST_STEM = 32;

/**
 * Starts a new loop with an earlier one's goal, settings, standing sign-offs and working `hours`, on the current head
 * of its base branch. A loop that was made from GitHub issues gets the new ones instead of its goal. Gives the
 * outcome as a sentence.
 */
async function recur(service: ServiceConnection, firstId: string, hours: Timetable['hours']) {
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
