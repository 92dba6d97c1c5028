// For each kind of job: the activity that does it, that activity's input, and the rule that takes its outcome.
// The workflow and the tests both run jobs from this table.
import { afterBuild, afterLanding, afterVerify, afterWork } from '../items/lifecycle.ts';
import { afterItemTrial, afterSteering } from '../items/plan-changes.ts';
import { afterReflection, afterSplit } from '../items/retries.ts';
import { afterReplay } from '../items/rewrites.ts';
import { afterPrecheck, afterReview } from '../items/submission.ts';
import { afterNotifying, notifyInput } from '../owner/notices.ts';
import { afterAudit, afterDelivery } from '../phases/delivery.ts';
import { afterBisection, afterFullGates } from '../phases/full-gates.ts';
import { afterPullRequestJob } from '../phases/pull-request.ts';
import { afterDiscovery, afterTrial } from '../phases/signoff-round.ts';
import type { Loop } from '../schema/loop.ts';
import type { PassResult } from '../schema/outcomes.ts';
import type { Job, JobOf } from '../state/jobs.ts';
import { afterAcceptance, afterReply } from '../state/requests.ts';
import type { Activities } from './activities.ts';
import * as inputs from './inputs.ts';
import { pollInput, pullRequestInput, replyInput } from './pull-request-inputs.ts';

export type JobDefinition<J = Job> = {
  activity: keyof Activities;
  /** For the Temporal UI. */
  label: string;
  input(loop: Loop, job: J, now: number): object;
  rule(loop: Loop, outcome: unknown, job: J): Loop;
};

type Unwrapped<Result> = [Result] extends [PassResult<infer Outcome>] ? Outcome : Result;
type OutcomeOf<Name extends keyof Activities> = Unwrapped<Awaited<ReturnType<Activities[Name]>>>;

/** Has the compiler check that the input and the rule fit the activity. */
function define<Name extends keyof Activities, J>(
  activity: Name,
  input: (loop: Loop, job: NoInfer<J>, now: number) => Parameters<Activities[Name]>[0],
  rule: (loop: Loop, outcome: OutcomeOf<Name>, job: NoInfer<J>) => Loop,
  label: string,
): JobDefinition<J> {
  return { activity, input, rule, label };
}

const JOBS: { [Kind in Job['is']]: JobDefinition<JobOf<Kind>> } = {
  // Discover, and try the base. The sign-off round needs no job: it is the owner's.
  discovery: define('discover', inputs.discoveryInput, afterDiscovery, 'Discover what the goal takes'),
  trial: define('tryBase', inputs.trialInput, afterTrial, 'Try set-up, the gates and the model on the base'),

  // Work on each item.
  work: define('work', inputs.itemInput, afterWork, 'Work on'),
  precheck: define('precheck', inputs.precheckInput, afterPrecheck, 'Precheck'),
  review: define('review', inputs.itemInput, afterReview, 'Review'),
  reflect: define('reflect', inputs.itemInput, afterReflection, 'Reflect on'),
  split: define('split', inputs.itemInput, afterSplit, 'Split'),

  // Land what passes its gates.
  build: define('build', inputs.candidateInput, afterBuild, 'Build'),
  verify: define('verify', inputs.verifyInput, afterVerify, 'Verify'),
  land: define('land', inputs.landInput, afterLanding, 'Land'),

  // Run the slow suites in the background.
  fullGates: define('runFullGates', inputs.fullGatesInput, afterFullGates, 'Run the full gates'),
  bisect: define('bisect', inputs.bisectInput, afterBisection, 'Find the commit that broke a full gate'),

  // Deliver.
  audit: define('audit', inputs.auditInput, afterAudit, 'Audit the branch against the goal'),
  delivery: define('deliver', inputs.deliveryInput, afterDelivery, 'Run the gates on a fresh checkout'),

  // See a pull request through.
  poll: define('poll', pollInput, afterPullRequestJob, 'Wait for news on the pull request'),
  push: define('push', pullRequestInput, afterPullRequestJob, 'Push to the pull request'),
  reply: define('reply', replyInput, afterPullRequestJob, 'Reply on the pull request'),

  // Serve the owner.
  replay: define('replay', inputs.replayInput, afterReplay, 'Replay the loop onto rewritten history'),
  itemTrial: define('tryItem', inputs.itemTrialInput, afterItemTrial, "Try a new item's commands"),
  steer: define('steer', inputs.steerInput, afterSteering, "Turn the owner's words into a change of plan"),
  ask: define('ask', inputs.steerInput, afterReply, "Answer the owner's question"),
  acceptance: define(
    'deliver',
    inputs.deliveryInput,
    afterAcceptance,
    'Run the gates on the merge to accept',
  ),
  notify: define('notify', notifyInput, afterNotifying, 'Notify the owner'),
};

export const definitionOf = (job: Job): JobDefinition => JOBS[job.is];
