// Reads what a pull request asks for. Comments and logs are untrusted: they are redacted, cut short and fenced.
import { writeAccessIn } from '../../github/access.ts';
import { redChecks } from '../../github/checks.ts';
import { type GitHubComment, readAllComments, resolvedThreads } from '../../github/comments.ts';
import { visible } from '../../github/text.ts';
import { hashOf } from '../../home/hash.ts';
import type { PollInput } from '../../loop/jobs/pull-request-inputs.ts';
import type { PullRequestWork } from '../../loop/schema/outcomes.ts';
import { LONGEST_DETAILS } from '../../loop/schema/plan.ts';
import type { Comment } from '../../loop/schema/texts.ts';
import { MAX_IGNORED } from '../../loop/state/pull-request.ts';
import { isAncestor } from '../../repo/commits.ts';
import { fetchHead, remoteFor } from '../../repo/owner/remote-head.ts';
import { storeFollowUp } from '../../repo/records/follow-ups.ts';
import { putText } from '../../repo/records/texts.ts';
import { digest } from '../../sandbox/output/digest.ts';
import { clip, fenced, listed, paragraphs, truncated } from '../../text.ts';
import { mask } from '../../verify/inspect/secrets.ts';
import type { PullRequestConnection } from './connection.ts';

/** The state keeps a key for each. */
const MAX_CHECKS = 100;
const MAX_LOGS = 4;
const LOG_CHARS = 12_000;
const COMMENT_CHARS = 8000;
const THREAD_CHARS = 3000;
const CODE_CHARS = 2000;
/** What an item's text adds to each comment, at most. */
const FRAME_CHARS = 600;

export async function readRequests(connection: PullRequestConnection, input: PollInput) {
  const { work, ...passedOver } = await readComments(connection, input);
  // Checks and conflicts of an older commit may have been mended since.
  const isCurrent = input.head === input.tip && connection.pull.head.sha === input.tip;
  const others = isCurrent
    ? [...(await readConflict(connection, input)), ...(await readChecks(connection, input))]
    : [];
  return { ...passedOver, work: [...others, ...work] };
}

async function readConflict(
  { repo, pull, login }: PullRequestConnection,
  input: PollInput,
): Promise<PullRequestWork[]> {
  if (pull.mergeable !== false) return [];
  const { ref, repo: base } = pull.base;
  const isFork = base.full_name !== pull.head.repo?.full_name;
  const remote = isFork ? ((await remoteFor(repo, base.full_name)) ?? base.clone_url) : input.remote;
  const commit = await fetchHead(repo, { remote, env: login }, ref);
  const key = `base ${commit}`;
  if (!commit || input.taken.includes(key) || (await isAncestor(repo, commit, input.tip))) return [];
  return [{ is: 'conflict', commit, answers: [{ key, thread: null }] }];
}

async function readChecks(
  { repo, api, redact }: PullRequestConnection,
  { head, taken }: PollInput,
): Promise<PullRequestWork[]> {
  const red = (await redChecks(api, head))
    .map((check) => ({ ...check, key: `check ${hashOf(`${head} ${check.name}`)}` }))
    .slice(0, MAX_CHECKS)
    .filter(({ key }) => !taken.includes(key));
  if (red.length === 0) return [];
  const shown = red.slice(0, MAX_LOGS);
  const reports = [`Failed: ${listed(red.map(({ name }) => truncated(name, 100)))}`];
  for (const { name, readLog } of shown) {
    const log = digest(redact(await readLog()), LOG_CHARS / shown.length);
    reports.push(`${truncated(name, 100)}:\n${log.split('\n').map(mask).join('\n') || 'It gave no log.'}`);
  }
  const detail = await putText(repo, paragraphs(...reports.map((text) => fenced(redact(visible(text))))));
  return [{ is: 'checks', detail, answers: red.map(({ key }) => ({ key, thread: null })) }];
}

async function readComments(connection: PullRequestConnection, input: PollInput) {
  const { api, repo } = connection;
  const all = await readAllComments(api);
  const canWrite = writeAccessIn(api);
  const [wanted, strangers]: [GitHubComment[], Set<string>] = [[], new Set()];
  for (const request of all.filter(({ key, isRequest }) => isRequest && !input.taken.includes(key))) {
    if (await canWrite(request.author)) wanted.push(request);
    else if (request.author.login && !input.ignored.includes(request.author.login))
      strangers.add(request.author.login);
  }
  const closed = wanted.some(({ thread }) => thread !== null) ? await resolvedThreads(api) : [];
  const isResolved = ({ thread }: GitHubComment) => thread !== null && closed.includes(thread);

  const [comments, answers]: [Comment[], PullRequestWork['answers']] = [[], []];
  let room = LONGEST_DETAILS;
  for (const request of wanted.filter((one) => !isResolved(one))) {
    const earlier: GitHubComment[] = [];
    for (const one of request.thread === null ? [] : all.slice(0, all.indexOf(request)))
      if (one.thread === request.thread && !wanted.includes(one) && (await canWrite(one.author)))
        earlier.push(one);
    const comment = commentOf(connection, request, earlier);
    room -= JSON.stringify(comment).length + FRAME_CHARS;
    // The rest is for the next round.
    if (room < 0) break;
    comments.push(comment);
    answers.push({ key: request.key, thread: request.thread });
  }
  const followUp = comments.length > 0 && (await storeFollowUp(repo, { of: null, comments, isWish: true }));
  return {
    work: followUp ? [{ is: 'comments' as const, followUp, answers }] : [],
    resolved: wanted.filter(isResolved).map(({ key }) => key),
    ignored: [...strangers].slice(0, MAX_IGNORED - input.ignored.length),
  };
}

function commentOf(
  { redact }: PullRequestConnection,
  { author, body, place }: GitHubComment,
  earlier: GitHubComment[],
): Comment {
  const clean = (text: string, most: number) => clip(redact(visible(text)), most);
  const thread = earlier.map((one) => `${one.author.login}: ${one.body}`).join('\n\n');
  return {
    ...place,
    ...(place?.path && { path: visible(place.path).replace(/\s+/g, ' ') }),
    ...(place?.code && { code: clean(place.code, CODE_CHARS) }),
    author: author.login,
    words: paragraphs(
      clean(body, COMMENT_CHARS),
      thread && `Earlier in this thread:\n${clean(thread, THREAD_CHARS)}`,
    ),
  };
}
