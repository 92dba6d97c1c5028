// The inputs of the jobs that follow a pull request.
import type { Loop } from '../schema/loop.ts';
import { itemOf } from '../state/items.ts';
import type { JobOf } from '../state/jobs.ts';
import { dueReply, followed } from '../state/pull-request.ts';

export type PullRequestInput = ReturnType<typeof pullRequestInput>;
export type PollInput = ReturnType<typeof pollInput>;
export type ReplyInput = ReturnType<typeof replyInput>;

function pullRequestOf(loop: Loop) {
  const pull = followed(loop);
  if (!pull) throw new Error('The loop follows no pull request.');
  return pull;
}

export function pullRequestInput(loop: Loop) {
  const { url, remote, head } = pullRequestOf(loop);
  return { loop: loop.id, name: loop.name, tip: loop.tip, url, remote, head };
}

export function pollInput(loop: Loop, { takesWork }: JobOf<'poll'>) {
  const { taken, ignored, trouble } = pullRequestOf(loop);
  return { ...pullRequestInput(loop), takesWork, taken, ignored, hadTrouble: trouble !== null };
}

export function replyInput(loop: Loop) {
  const reply = dueReply(loop, pullRequestOf(loop));
  if (!reply) throw new Error('No reply is due.');
  const { origin, stage, latest } = itemOf(loop, reply.item);
  return {
    ...pullRequestInput(loop),
    ...reply,
    cause: origin.is,
    stage,
    note: latest.note,
    proof: latest.proof,
  };
}
