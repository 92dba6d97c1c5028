// What people have said on a pull request, and replies to them.
import { z } from 'zod';
import type { Comment } from '../loop/schema/texts.ts';
import type { Author } from './access.ts';
import { type GitHub, getAll, graphql, nullIfRefused, write } from './api.ts';

export type PullRequestApi = GitHub & { number: number };

const common = {
  id: z.number(),
  body: z.string().nullish(),
  user: z.object({ login: z.string() }).nullable(),
  author_association: z.string().optional(),
};
const IssueComment = z.object(common);
const GitHubReview = z.object({ ...common, state: z.string() });
const ReviewComment = z.object({
  ...common,
  pull_request_review_id: z.number().nullable(),
  in_reply_to_id: z.number().nullish(),
  path: z.string(),
  diff_hunk: z.string(),
  original_commit_id: z.string(),
  original_start_line: z.number().nullish(),
  original_line: z.number().nullish(),
  side: z.string().nullish(),
});

export type GitHubComment = {
  /** Unique within the pull request. */
  key: string;
  author: Author;
  body: string;
  /** The id of its thread's first comment. Null outside the diff. */
  thread: number | null;
  place?: Omit<Comment, 'words'>;
  /** It asks for work, if its author may. */
  isRequest: boolean;
};

/** The conversation is mostly talk, so only a comment that begins like this asks for work. */
const COMMAND = /^\s*\/handoff\s+(?=\S)/i;
/** Replies are posted with the owner's login, so only this tells them from the owner's comments. */
const MARKER = /^<!-- handoff \w+ -->\s*$/m;
const markerOf = (id: string) => `<!-- handoff ${id} -->`;
const LINES_BEFORE = 3;

function commentOf(kind: string, given: z.infer<typeof IssueComment>, isRequest: boolean): GitHubComment {
  const text = given.body ?? '';
  return {
    key: `${kind} ${given.id}`,
    author: { login: given.user?.login ?? '', association: given.author_association },
    body: text.replace(MARKER, '').replace(COMMAND, '').trim(),
    thread: null,
    isRequest: isRequest && text.trim() !== '' && !MARKER.test(text),
  };
}

function placeOf(comment: z.infer<typeof ReviewComment>): GitHubComment['place'] {
  const { path, original_commit_id: commit, original_line: last, diff_hunk: hunk } = comment;
  if (!last) return { path, commit };
  const first = comment.original_start_line ?? last;
  // A hunk ends at the comment's last line.
  const code = hunk
    .split('\n')
    .slice(first - last - 1 - LINES_BEFORE)
    .join('\n');
  return { path, commit, code, lines: [first, last], side: comment.side === 'LEFT' ? 'old' : 'new' };
}

const reviewComments = (pull: PullRequestApi) =>
  getAll(pull, `pulls/${pull.number}/comments`, z.array(ReviewComment));
const conversation = (pull: PullRequestApi) =>
  getAll(pull, `issues/${pull.number}/comments`, z.array(IssueComment));

export async function readAllComments(pull: PullRequestApi): Promise<GitHubComment[]> {
  // In this order, so that the review of every comment is known.
  const inDiff = await reviewComments(pull);
  const reviews = await getAll(pull, `pulls/${pull.number}/reviews`, z.array(GitHubReview));
  const unsaid = reviews.flatMap(({ id, state }) =>
    state === 'PENDING' || state === 'DISMISSED' ? [id] : [],
  );
  return [
    ...reviews.map((one) => commentOf('review', one, ['CHANGES_REQUESTED', 'COMMENTED'].includes(one.state))),
    ...inDiff
      .filter((one) => !unsaid.includes(one.pull_request_review_id ?? 0))
      .map((one) => ({
        ...commentOf('line', one, true),
        thread: one.in_reply_to_id ?? one.id,
        place: placeOf(one),
      })),
    ...(await conversation(pull)).map((one) => commentOf('comment', one, COMMAND.test(one.body ?? ''))),
  ];
}

const THREADS = `query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      reviewThreads(first: 100, after: $after) {
        nodes { isResolved comments(first: 1) { nodes { fullDatabaseId } } }
        pageInfo { hasNextPage endCursor }
      }
    }
  }
}`;
const Thread = z.object({
  isResolved: z.boolean(),
  comments: z.object({ nodes: z.array(z.object({ fullDatabaseId: z.coerce.number() })) }),
});
const ThreadPage = z.object({
  nodes: z.array(Thread),
  pageInfo: z.object({ hasNextPage: z.boolean(), endCursor: z.string().nullable() }),
});
const Threads = z.object({ repository: z.object({ pullRequest: z.object({ reviewThreads: ThreadPage }) }) });

/** Only GraphQL tells. It has no conditional requests, so ask only when there is a new comment. */
export async function resolvedThreads(pull: PullRequestApi, after: string | null = null): Promise<number[]> {
  const { repository } = await graphql(pull, THREADS, { number: pull.number, after }, Threads);
  const { nodes, pageInfo } = repository.pullRequest.reviewThreads;
  return [
    ...nodes
      .flatMap(({ isResolved, comments }) => (isResolved ? comments.nodes : []))
      .map((one) => one.fullDatabaseId),
    ...(pageInfo.hasNextPage ? await resolvedThreads(pull, pageInfo.endCursor) : []),
  ];
}

/** Posts nothing if a comment with this `id` is there already, or if the thread has been deleted. */
export async function replyOnce(pull: PullRequestApi, id: string, thread: number | null, text: string) {
  const present = await (thread === null ? conversation(pull) : reviewComments(pull));
  if (present.some(({ body }) => body?.includes(markerOf(id)))) return;
  const json = { body: `${text}\n\n${markerOf(id)}` };
  if (thread === null) return write(pull, 'POST', `issues/${pull.number}/comments`, json);
  await write(pull, 'POST', `pulls/${pull.number}/comments/${thread}/replies`, json).catch(
    nullIfRefused(404),
  );
}
