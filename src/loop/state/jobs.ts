// What should be running, as a function of the state. The workflow starts what is missing and cancels the rest,
// so pausing, stopping, rebuilding the line and restoring need no code of their own.
import type { Loop } from '../schema/loop.ts';

type Unkeyed =
  | { is: 'discovery' | 'trial' | 'audit'; pass: number }
  | { is: 'steer'; pass: number; words: string }
  | { is: 'work' | 'review' | 'reflect' | 'split'; pass: number; item: string }
  | { is: 'build'; item: string; parent: string }
  | { is: 'verify'; item: string; parent: string; commit: string }
  | { is: 'land'; from: string; to: string }
  | { is: 'delivery'; commit: string }
  | { is: 'ask'; errand: string; pass: number; words: string }
  | { is: 'acceptance'; errand: string; commit: string }
  | { is: 'notify'; at: number };

export type Job = Unkeyed & { key: string };
export type PassJob = Extract<Job, { pass: number }>;
export type JobOf<Kind extends Job['is']> = Job & { is: Kind };

function keyed(loop: Loop, job: Unkeyed): Job {
  if ('pass' in job) return { ...job, key: `pass ${job.pass}` };
  // New settings may bring new gates, and a run of the old ones then proves nothing.
  const settings = job.is === 'land' || job.is === 'notify' ? [] : [loop.settings];
  return { ...job, key: [...Object.values(job), ...settings].join(' ') };
}

function taskJobs({ task }: Loop): Unkeyed[] {
  if (task === null) return [];
  return [task.is === 'delivery' ? { is: task.is, commit: task.commit } : { is: task.is, pass: task.pass }];
}

function passJobs({ items }: Loop): Unkeyed[] {
  return items.flatMap(({ id, stage }) =>
    stage.is === 'pass' ? [{ is: stage.role, pass: stage.pass, item: id }] : [],
  );
}

function lineJobs({ line, measured, terms }: Loop): Unkeyed[] {
  const jobs: Unkeyed[] = [];
  let slots = Math.min(measured.gatesAtOnce, 2 * terms.parallel);
  for (const { item, parent, step } of line) {
    if (parent === null || slots === 0) break;
    if (step.is === 'building') jobs.push({ is: 'build', item, parent });
    if (step.is === 'verifying') {
      jobs.push({ is: 'verify', item, parent, commit: step.commit });
      slots--;
    }
  }
  return jobs;
}

function landJobs({ line, tip }: Loop): Unkeyed[] {
  const last = line.findLast(({ step }) => step.is === 'landing')?.step;
  return last?.is === 'landing' ? [{ is: 'land', from: tip, to: last.commit }] : [];
}

/** These run in a pause too: an owner who pauses a loop often does so to steer it. */
function steeringJobs({ phase, steering }: Loop): Unkeyed[] {
  return phase === 'running' || phase === 'delivered'
    ? steering.map((steer) => ({ is: 'steer', ...steer }))
    : [];
}

function phaseJobs(loop: Loop): Unkeyed[] {
  if (loop.paused || loop.offHours) return [];
  if (loop.phase === 'running') return [...lineJobs(loop), ...passJobs(loop), ...taskJobs(loop)];
  return loop.phase === 'discovering' ? taskJobs(loop) : [];
}

export function jobsOf(loop: Loop): Job[] {
  const { hold } = loop;
  // A landing may already have moved the tip, so it is seen through whatever else happens.
  const jobs = [...landJobs(loop), ...steeringJobs(loop), ...phaseJobs(loop)].map((job) => keyed(loop, job));
  return jobs.filter(
    (job) => !hold || hold.spared.includes(job.key) || (hold.holds === 'models' && !('pass' in job)),
  );
}

/** With the jobs that serve the owner and are no part of the loop's own work: a loop that runs only those is at rest. */
export function allJobsOf(loop: Loop): Job[] {
  const errands = loop.errands.flatMap(({ id, task, end }) => (end ? [] : [{ ...task, errand: id }]));
  const { sending } = loop.notices;
  const notifying: Unkeyed[] = sending ? [{ is: 'notify', at: sending.at }] : [];
  return [...jobsOf(loop), ...[...errands, ...notifying].map((job) => keyed(loop, job))];
}
