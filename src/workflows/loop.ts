// One loop, from the paragraph to the accepted branch. The rules in loop/ say which jobs should be running;
// this file says which activity does each job, and which rule takes its outcome.

import { ApplicationFailure, makeContinueAsNewFunc, patched, workflowInfo } from '@temporalio/workflow';
import { assertKnownFormat } from '../format.ts';
import { afterReview, afterWork } from '../loop/items/lifecycle.ts';
import { afterBuild, afterLanding, afterVerify } from '../loop/items/merge-queue.ts';
import { afterSteering } from '../loop/items/plan-changes.ts';
import { afterReflection, afterSplit } from '../loop/items/retries.ts';
import * as orders from '../loop/jobs/inputs.ts';
import { afterAcceptance, afterReply } from '../loop/owner/requests.ts';
import { afterAudit, afterDelivery } from '../loop/phases/delivery.ts';
import { afterDiscovery, afterTrial } from '../loop/phases/signoff-round.ts';
import type { Loop } from '../loop/schema/loop.ts';
import type { Job } from '../loop/state/jobs.ts';
import { replayMs } from '../loop/state/limits.ts';
import { afterNotifying, noticeOrder } from '../loop/status/notices.ts';
import { activitiesFor } from './activities.ts';
import { listenToOwner } from './owner.ts';
import { type Finished, pass, Runner, step } from './runner.ts';

export async function handoffLoop(start: Loop | null): Promise<Loop> {
  // A payload that this home did not sign arrives as null.
  if (start?.id !== workflowInfo().workflowId) throw ApplicationFailure.nonRetryable('This is not a loop.');
  // This fails only the task, so the loop goes on once the newer Handoff is back.
  assertKnownFormat(`Loop ${start.name}`, start);

  const runner = new Runner({ ...start, oldRun: !patched('after-0.1.0') }, perform);
  listenToOwner(runner);
  const end = await runner.run();
  const { loop } = runner;
  if (end === 'over') return loop;
  return makeContinueAsNewFunc<typeof handoffLoop>({ workflowTaskTimeout: replayMs(loop) })(loop);
}

async function perform(loop: Loop, job: Job): Promise<Finished> {
  const run = activitiesFor(loop, job);
  const now = Date.now();
  switch (job.is) {
    // Discover, and try the base. The sign-off round needs no job: it is the owner's.
    case 'discovery':
      return pass(job, await run.discover(orders.discoveryOrder(loop, job.pass, now)), afterDiscovery);
    case 'trial':
      return pass(job, await run.tryBase(orders.trialOrder(loop, job.pass, now)), afterTrial);

    // Work on each item.
    case 'work':
      return pass(job, await run.work(orders.itemOrder(loop, job, now)), afterWork);
    case 'review':
      return pass(job, await run.review(orders.itemOrder(loop, job, now)), afterReview);
    case 'reflect':
      return pass(job, await run.reflect(orders.itemOrder(loop, job, now)), afterReflection);
    case 'split':
      return pass(job, await run.split(orders.itemOrder(loop, job, now)), afterSplit);
    case 'steer':
      return pass(job, await run.steer(orders.steerOrder(loop, job, now)), afterSteering);

    // Land what passes its gates.
    case 'build':
      return step(job, await run.build(orders.candidateOrder(loop, job)), afterBuild);
    case 'verify':
      return step(job, await run.verify(orders.verifyOrder(loop, job)), afterVerify);
    case 'land':
      return step(job, await run.land({ loop: loop.id, from: job.from, to: job.to }), afterLanding);

    // Deliver.
    case 'audit':
      return pass(job, await run.audit(orders.auditOrder(loop, job.pass, now)), afterAudit);
    case 'delivery':
      return step(job, await run.deliver(orders.deliveryOrder(loop, job.commit)), afterDelivery);

    // Serve the owner.
    case 'ask':
      return pass(job, await run.ask(orders.steerOrder(loop, job, now)), afterReply);
    case 'acceptance':
      return step(job, await run.deliver(orders.deliveryOrder(loop, job.commit)), afterAcceptance);
    case 'notify':
      return step(job, await run.notify(noticeOrder(loop, now)), afterNotifying);
  }
}
