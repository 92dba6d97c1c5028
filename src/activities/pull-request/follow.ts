// The activities that follow a pull request. They push to its branch and reply there, and write nothing else.
import { ApplicationFailure, Context, sleep } from '@temporalio/activity';
import { UserError } from '../../errors.ts';
import { replyOnce } from '../../github/comments.ts';
import { prose } from '../../github/text.ts';
import { hashOf } from '../../home/hash.ts';
import type { Activities } from '../../loop/jobs/activities.ts';
import type { PollInput, PullRequestInput, ReplyInput } from '../../loop/jobs/pull-request-inputs.ts';
import type { PullRequestOutcome } from '../../loop/schema/outcomes.ts';
import { branchOf } from '../../loop/state/names.ts';
import { FOLLOW_AGAIN, pollDelay } from '../../loop/state/pull-request.ts';
import { isAncestor } from '../../repo/commits.ts';
import { pushLanded } from '../../repo/owner/accept.ts';
import { signsCommits } from '../../repo/owner/signing.ts';
import { readerOf } from '../../repo/records/texts.ts';
import { paragraphs, shortened } from '../../text.ts';
import { branchMove, type PullRequestConnection, pullRequestActivity } from './connection.ts';
import { readRequests } from './requests.ts';

/** GitHub asks for a second between two requests that write. */
const WRITE_PAUSE_MS = 1000;
const SUMMARY_CHARS = 1500;

const pollOnce = pullRequestActivity(
  async (connection, input: PollInput): Promise<PullRequestOutcome | null> => {
    const move = connection.pull.head.sha !== input.head && (await branchMove(connection, input));
    if (move) return move;
    const found = input.takesWork
      ? await readRequests(connection, input)
      : { work: [], resolved: [], ignored: [] };
    return input.hadTrouble || Object.values(found).some((list) => list.length > 0)
      ? { is: 'read', ...found }
      : null;
  },
);

/** Returns only with news. Until then it asks to be retried: Temporal keeps that timer, and writes no history for it. */
export const poll: Activities['poll'] = async (input) => {
  const news = await pollOnce(input);
  if (news) return news;
  const seconds = Number(process.env.HANDOFF_POLL_SECONDS);
  throw ApplicationFailure.create({
    message: 'Nothing is new on the pull request.',
    category: 'BENIGN',
    nextRetryDelay: pollDelay(Context.current().info.attempt, seconds > 0 ? 1000 * seconds : undefined),
  });
};

export const push: Activities['push'] = pullRequestActivity(
  async (connection, input: PullRequestInput): Promise<PullRequestOutcome> => {
    const { repo, login } = connection;
    const { name, remote, head, tip } = input;
    const branch = branchOf(name);
    const move = await branchMove(connection, input);
    if (move) return move;
    if (!(await isAncestor(repo, head, tip))) {
      const advice = `Merge them into it, or force-push it to ${remote} to replace them.`;
      throw new UserError(`The pull request has commits that ${branch} lacks. ${advice}`);
    }
    if (await signsCommits(repo))
      throw new UserError(
        `You sign your commits, and the service has no key for the new ones. ${FOLLOW_AGAIN}`,
      );
    await pushLanded(repo, branch, tip, { remote, env: login });
    return { is: 'moved', head: tip, isNew: false };
  },
);

export const reply: Activities['reply'] = pullRequestActivity(
  async (connection, input: ReplyInput): Promise<PullRequestOutcome> => {
    const { loop, key, thread } = input;
    await sleep(WRITE_PAUSE_MS);
    await replyOnce(connection.api, hashOf(`${loop} ${key}`, 16), thread, await replyText(connection, input));
    return { is: 'replied', key };
  },
);

async function replyText(
  { repo, redact }: PullRequestConnection,
  { cause, stage, note, proof }: ReplyInput,
): Promise<string> {
  const subject =
    cause === 'merge'
      ? 'the conflict with the base'
      : cause === 'repair'
        ? 'the failed checks'
        : 'this review';
  if (stage.is !== 'done') return `Handoff made no change for ${subject}: its owner dropped the item.`;
  const read = await readerOf(repo, [note, proof]);
  const quoted = (text: string) => prose(shortened(redact(text), SUMMARY_CHARS));
  const shown = stage.commit && proof ? read(proof) : null;
  const summary = note && read(note).summary;
  return paragraphs(
    stage.commit
      ? `Handoff pushed ${stage.commit} for ${subject}.`
      : `Handoff made no change for ${subject}.`,
    shown && `Verified: ${quoted(shown.summary)}`,
    shown?.unproven && `Unproven: ${quoted(shown.unproven)}`,
    summary && `The agent's own account: ${quoted(summary)}`,
  );
}
