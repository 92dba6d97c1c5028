// Which jobs should be running, as a function of the state. The workflow starts those that are missing and cancels
// the rest, so pausing, stopping, rebuilding the merge queue and restoring need no code of their own.

import type { Loop, Rewrite, Wait, Work } from '../schema/loop.ts';
import type { ItemSpec } from '../schema/plan.ts';
import type { Ref } from '../schema/texts.ts';
import { fullRunsOf, requestedRun } from './full-runs.ts';
import { isActive, taskOf } from './phases.ts';
import { type PullRequestJob, pullRequestJobs } from './pull-request.ts';

type Unkeyed =
  | { is: 'discovery' | 'trial' | 'audit'; pass: number }
  | { is: 'steer'; pass: number; words: Ref<string> }
  | { is: 'work' | 'review' | 'reflect' | 'split'; pass: number; item: string }
  | { is: 'precheck'; item: string; work: Work }
  | { is: 'itemTrial'; id: string; commit: string; spec: Ref<ItemSpec> }
  | { is: 'build'; item: string; work: Work; parent: string }
  | { is: 'verify'; item: string; work: Work; parent: string; commit: string }
  | { is: 'land'; from: string; to: string }
  | { is: 'replay'; from: string; head: string; rewrite: Rewrite }
  | { is: 'delivery'; commit: string }
  | { is: 'fullGates'; commit: string; commands: string; fresh: boolean }
  | { is: 'bisect'; commit: string }
  | { is: 'ask'; request: string; pass: number; words: Ref<string> }
  | { is: 'acceptance'; request: string; commit: string }
  | { is: 'notify'; at: number }
  | PullRequestJob;

/** Two jobs with the same key are the same job. */
export type Job = Unkeyed & { key: string };
export type PassJob = Extract<Job, { pass: number }>;
export type JobOf<Kind extends Job['is']> = Job & { is: Kind };

function keyed(loop: Loop, job: Unkeyed): Job {
  if ('pass' in job) return { ...job, key: `pass ${job.pass}` };
  const fields = Object.values(job).map((field) => field.commit ?? field.is ?? field);
  // New settings may bring new gates, and a run of the old ones then proves nothing.
  const settings = ['land', 'replay', 'notify'].includes(job.is) ? [] : [loop.settings];
  return { ...job, key: [...fields, ...settings].join(' ') };
}

function taskJobs(loop: Loop): Unkeyed[] {
  const task = taskOf(loop);
  if (task === null) return [];
  return [task.is === 'delivery' ? task : { is: task.is, pass: task.pass }];
}

function passJobs({ items }: Loop): Unkeyed[] {
  return items.flatMap(({ id, stage }) =>
    stage.is === 'pass' ? [{ is: stage.role, pass: stage.pass, item: id }] : [],
  );
}

function precheckJobs({ items }: Loop): Unkeyed[] {
  return items.flatMap(({ id, stage, latest: { work } }) =>
    stage.is === 'precheck' && work ? [{ is: stage.is, item: id, work }] : [],
  );
}

/** The commands of items that were added or edited after the sign-off round, one item at a time. */
function itemTrialJobs({ items }: Loop): Unkeyed[] {
  const { id = '', seen, spec } = items.find(({ seen, spec }) => spec && seen && !seen.trial) ?? {};
  return seen && spec ? [{ is: 'itemTrial', id, commit: seen.commit, spec }] : [];
}

function queueJobs({ mergeQueue, trial, config }: Loop): Unkeyed[] {
  const jobs: Unkeyed[] = [];
  let slots = Math.min(trial?.gatesAtOnce ?? 1, 2 * config.parallel);
  for (const { item, work, parent, step } of mergeQueue) {
    if (parent === null || slots === 0) break;
    if (step.is === 'building') jobs.push({ is: 'build', item, work, parent });
    if (step.is === 'verifying') {
      jobs.push({ is: 'verify', item, work, parent, commit: step.commit });
      slots--;
    }
  }
  return jobs;
}

/** A landing may already have moved the tip, so it is finished in every phase. So is a replay, which waits for it. */
function landJobs({ mergeQueue, tip, rewrite }: Loop): Unkeyed[] {
  const last = mergeQueue.findLast(({ step }) => step.is === 'landing')?.step;
  if (last?.is === 'landing') return [{ is: 'land', from: tip, to: last.commit }];
  return rewrite ? [{ is: 'replay', from: tip, head: rewrite.head, rewrite }] : [];
}

function fullGateJobs(loop: Loop): Unkeyed[] {
  const { running, failure } = fullRunsOf(loop);
  if (running) return [{ is: 'fullGates', ...running }];
  return failure && !failure.onBase ? [{ is: 'bisect', commit: failure.commit }] : [];
}

function blocks(wait: Wait, job: Job): boolean {
  switch (wait.is) {
    case 'paused':
    case 'offHours':
      // An owner who pauses a loop often does so to steer it.
      return !['land', 'replay', 'steer', 'itemTrial'].includes(job.is);
    case 'model':
      return 'pass' in job && !wait.spared.includes(job.key);
    case 'stepFailed':
      return !wait.spared.includes(job.key);
    case 'ruleFailed':
      return true;
    case 'branchCheck':
      // It only keeps the scheduler from starting new passes.
      return false;
  }
}

/** The loop's own work. A loop with none is at rest. */
export function jobsOf(loop: Loop): Job[] {
  const steering = loop.steering.map((steer): Unkeyed => ({ is: 'steer', ...steer }));
  const requested = requestedRun(loop);
  const jobs = [
    ...landJobs(loop),
    ...(isActive(loop) ? [...steering, ...itemTrialJobs(loop)] : []),
    ...(loop.phase.is === 'running' ? [...queueJobs(loop), ...precheckJobs(loop), ...passJobs(loop)] : []),
    ...taskJobs(loop),
    ...(isActive(loop) && !requested && !loop.rewrite ? fullGateJobs(loop) : []),
  ];
  const free = jobs
    .map((job) => keyed(loop, job))
    .filter((job) => !loop.waits.some((wait) => blocks(wait, job)));
  return requested ? [...free, keyed(loop, { is: 'fullGates', ...requested })] : free;
}

/** With the owner's requests and notifications, which no wait blocks, and the pull request, which only some do. */
export function allJobsOf(loop: Loop): Job[] {
  const requests = loop.requests.flatMap(({ id, task, end }) =>
    end || task.is === 'fullGates' ? [] : [{ ...task, request: id }],
  );
  const { sending } = loop.notices;
  const notifying: Unkeyed[] = sending ? [{ is: 'notify', at: sending.at }] : [];
  const isHeld = loop.waits.some(({ is }) => is === 'paused' || is === 'offHours' || is === 'ruleFailed');
  const following = isHeld ? [] : pullRequestJobs(loop);
  return [...jobsOf(loop), ...[...requests, ...notifying, ...following].map((job) => keyed(loop, job))];
}
