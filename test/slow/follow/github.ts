// A stand-in for GitHub, after its published REST and GraphQL APIs, with a bare repository behind it. The real gh
// reaches it as the proxy for the host github.localhost, and it forwards nothing.
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { buffer, text } from 'node:stream/consumers';
import { execa, execaSync } from 'execa';
import { onTestFinished, vi } from 'vitest';
import { hashOf } from '../../../src/home/hash.ts';
import { runGit, temporaryFolder } from '../../harness/git.ts';

export const TOKEN = 'dummy-token-0123456789';
const HOST = 'github.localhost';
const REPOSITORY = { full_name: 'acme/app', clone_url: `http://${HOST}/acme/app.git` };
const PERMISSIONS = { owner: 'admin', maintainer: 'write', triager: 'read' };
const LIMIT = 5000;

const userOf = (login) => ({
  user: { login, type: login.endsWith('[bot]') ? 'Bot' : 'User' },
  author_association: login in PERMISSIONS ? 'MEMBER' : 'NONE',
});
const NOT_FOUND = { status: 404, json: { message: 'Not Found' } };

export async function serveGitHub() {
  const remote = temporaryFolder();
  runGit(remote, 'init', '--quiet', '--bare', '--initial-branch=main');
  const headOf = (branch) => runGit(remote, 'rev-parse', branch);
  let lastId = 3_000_000_000;

  const github = {
    remote,
    cloneUrl: REPOSITORY.clone_url,
    headOf,
    pull: null,
    issues: [],
    reviews: [],
    lineComments: [],
    conversation: [],
    resolved: new Set(),
    /** By commit. */
    checkRuns: {},
    statuses: {},
    /** Each request, with its status. */
    requests: [],
    remaining: LIMIT,
    /** Gets each request once it has had its effect. It may give another reply, or never resolve. */
    intercept: async (_request) => undefined,

    review(login, state, body, comments = []) {
      const review = { id: ++lastId, ...userOf(login), state, body };
      github.reviews.push(review);
      const commit = headOf(github.pull.headRefName);
      return comments.map(({ path, line, ...rest }) => {
        const lines = runGit(remote, 'show', `${commit}:${path}`).split('\n').slice(0, line);
        const comment = {
          ...{ id: ++lastId, pull_request_review_id: review.id, ...userOf(login), path, side: 'RIGHT' },
          ...{ original_commit_id: commit, original_start_line: null, original_line: line, ...rest },
          diff_hunk: [`@@ -0,0 +1,${line} @@`, ...lines.map((one) => `+${one}`)].join('\n'),
        };
        github.lineComments.push(comment);
        return comment.id;
      });
    },
    /** GitHub wraps a reply in a review of its own, with no text. */
    replyTo(thread, login, body) {
      const first = github.lineComments.find(({ id, in_reply_to_id }) => id === thread && !in_reply_to_id);
      if (!first) return null;
      const review = { id: ++lastId, ...userOf(login), state: 'COMMENTED', body: '' };
      const reply = { id: ++lastId, pull_request_review_id: review.id, in_reply_to_id: thread, body };
      github.reviews.push(review);
      return github.lineComments[github.lineComments.push({ ...first, ...userOf(login), ...reply }) - 1];
    },
    comment: (login, body) =>
      github.conversation[github.conversation.push({ id: ++lastId, ...userOf(login), body }) - 1],
    check(name, conclusion, { log = '', slug = 'github-actions', summary = null, annotations = [] } = {}) {
      const output = { title: null, summary, text: null, annotations_count: annotations.length };
      const run = { id: ++lastId, name, status: 'completed', conclusion, app: { slug }, output };
      details.set(run.id, { log, annotations });
      const commit = headOf(github.pull.headRefName);
      github.checkRuns[commit] = [...(github.checkRuns[commit] ?? []), run];
    },
    issue(login, title, comments = []) {
      const number = github.issues.length + 10;
      const nodes = comments.map(([by, body]) => ({
        ...{
          author: { login: by },
          authorAssociation: userOf(by).author_association,
          body,
          isMinimized: false,
        },
      }));
      const url = `http://${HOST}/acme/app/issues/${number}`;
      github.issues.push({
        __typename: 'Issue',
        id: `I_${number}`,
        number,
        title,
        body: 'Please.',
        state: 'OPEN',
        url,
        // Without an id, gh takes the author for a bot.
        author: { login, id: `U_${login}` },
        nodes,
      });
    },
    /** What was posted in a thread, or for null in the conversation, with the token. */
    replies: (thread) =>
      (thread ? github.lineComments.filter((one) => one.in_reply_to_id === thread) : github.conversation)
        .filter(({ body }) => body.includes('<!-- handoff'))
        .map(({ body }) => body),
  };
  const details = new Map();

  function pullRequest() {
    const { headRefName: head, baseRefName: base, state = 'open', merged = false, body } = github.pull;
    const merge = execaSync('git', ['merge-tree', '--write-tree', base, head], {
      cwd: remote,
      reject: false,
    });
    return {
      ...{ number: 1, state, merged, body, mergeable: state === 'open' ? !merge.failed : null },
      head: { ref: head, sha: headOf(head), repo: REPOSITORY },
      base: { ref: base, sha: headOf(base), repo: REPOSITORY },
    };
  }

  function rest(method: string, url: URL, given) {
    const [size, page] = [
      Math.min(100, Number(url.searchParams.get('per_page') ?? 30)),
      Number(url.searchParams.get('page') ?? 1),
    ];
    const paged = (all = [], field = '') => {
      const some = all.slice((page - 1) * size, page * size);
      const link = `<${url.origin}${url.pathname}?per_page=${size}&page=${page + 1}>; rel="next"`;
      return {
        json: field ? { total_count: all.length, [field]: some } : some,
        headers: all.length > page * size ? { link } : {},
      };
    };
    const created = (json) => (json ? { status: 201, json } : NOT_FOUND);
    const routes = {
      'GET pulls/1': () => ({ json: pullRequest() }),
      'PATCH pulls/1': () => Object.assign(github.pull, given) && { json: pullRequest() },
      'GET pulls/1/reviews': () => paged(github.reviews),
      'GET pulls/1/comments': () => paged(github.lineComments),
      'GET issues/1/comments': () => paged(github.conversation),
      'POST issues/1/comments': () => created(github.comment('owner', given.body)),
      'POST pulls/1/comments/(\\d+)/replies': (id) =>
        created(github.replyTo(Number(id), 'owner', given.body)),
      'GET commits/(\\w+)/check-runs': (commit) => paged(github.checkRuns[commit], 'check_runs'),
      'GET commits/(\\w+)/status': (commit) => paged(github.statuses[commit], 'statuses'),
      'GET check-runs/(\\d+)/annotations': (id) => paged(details.get(Number(id)).annotations),
      'GET actions/jobs/(\\d+)/logs': (id) => ({
        status: 302,
        headers: { location: `http://logs.${HOST}/${id}` },
      }),
      'GET collaborators/([\\w-]+)/permission': (login) => ({
        json: { permission: PERMISSIONS[login] ?? 'read' },
      }),
    };
    for (const [route, answer] of Object.entries(routes)) {
      const match = new RegExp(`^${route}$`).exec(
        `${method} ${url.pathname.replace('/repos/acme/app/', '')}`,
      );
      if (match) return answer(match[1]);
    }
    return NOT_FOUND;
  }

  /** A connection's page, with the offset as its cursor. */
  function connection(all, after = null, first = 100) {
    const end = Number(after) + first;
    const pageInfo = { hasNextPage: all.length > end, endCursor: `${end}` };
    return { totalCount: all.length, nodes: all.slice(Number(after), end), pageInfo };
  }

  function graphql({ query, variables }) {
    const issues = github.issues.map(({ nodes, ...issue }) => ({ ...issue, comments: connection(nodes) }));
    const listed = issues.map(({ __typename, ...issue }) => issue);
    const url = `http://${HOST}/acme/app/pull/1`;
    if (query.includes('createPullRequest')) {
      github.pull = variables.input;
      return { createPullRequest: { pullRequest: { id: 'PR_1', url } } };
    }
    if (query.includes('pullRequests(')) {
      const { headRefName, baseRefName } = github.pull ?? {};
      const own = { url, state: 'OPEN', headRefName, baseRefName, isCrossRepository: false };
      const forks = {
        ...own,
        url: `${url}99`,
        headRefName: 'handoff/story',
        isCrossRepository: true,
        headRepositoryOwner: { login: 'stranger' },
      };
      return { repository: { pullRequests: connection([...(github.pull ? [own] : []), forks]) } };
    }
    if (query.includes('reviewThreads(')) {
      const threads = github.lineComments
        .filter((one) => !one.in_reply_to_id)
        .map(({ id }) => ({
          isResolved: github.resolved.has(id),
          comments: { nodes: [{ fullDatabaseId: `${id}` }] },
        }));
      return { repository: { pullRequest: { reviewThreads: connection(threads, variables.after) } } };
    }
    if (query.includes('issues('))
      return { repository: { hasIssuesEnabled: true, issues: connection(listed) } };
    if (query.includes('issueOrPullRequest('))
      return {
        repository: {
          hasIssuesEnabled: true,
          issue: issues.find(({ number }) => number === variables.number),
        },
      };
    if (query.includes('node(id:')) {
      const { nodes } = github.issues.find(({ id }) => id === variables.id);
      return { node: { comments: connection(nodes, variables.endCursor) } };
    }
    const about = { id: 'R_1', name: 'app', owner: { login: 'acme' }, viewerPermission: 'ADMIN' };
    return { repository: { ...about, defaultBranchRef: { name: 'main' } } };
  }

  async function answer(request: IncomingMessage, url: URL) {
    const given = JSON.parse((await text(request)) || 'null');
    if (url.host === `logs.${HOST}`) return { body: details.get(Number(url.pathname.slice(1))).log };
    if (url.host !== `api.${HOST}`) return { status: 502 };
    if (request.headers.authorization !== `token ${TOKEN}`)
      return { status: 401, json: { message: 'Bad credentials' } };
    return url.pathname === '/graphql'
      ? { json: { data: graphql(given) } }
      : rest(request.method, url, given);
  }

  /** Git's own HTTP server, for whoever has the token. */
  async function serveGit(request: IncomingMessage, url: URL, response: ServerResponse) {
    if (request.headers.authorization !== `Basic ${btoa(`owner:${TOKEN}`)}`)
      return response.writeHead(401, { 'www-authenticate': 'Basic realm="GitHub"' }).end();
    const env = {
      ...{ GIT_PROJECT_ROOT: remote, GIT_HTTP_EXPORT_ALL: '1', REMOTE_USER: 'owner' },
      ...{ PATH_INFO: url.pathname.replace('/acme/app.git', ''), QUERY_STRING: url.search.slice(1) },
      ...{ REQUEST_METHOD: request.method, CONTENT_TYPE: request.headers['content-type'] },
      HTTP_CONTENT_ENCODING: request.headers['content-encoding'],
    };
    const input = await buffer(request);
    const { stdout } = await execa('git', ['http-backend'], {
      ...{ env, input, encoding: 'latin1', stripFinalNewline: false, reject: false },
    });
    const [, type = '', body = ''] = /Content-Type: (\S+).*?\r\n\r\n(.*)$/s.exec(stdout) ?? [];
    response.writeHead(200, { 'content-type': type }).end(body, 'latin1');
  }

  const server = createServer(async (request, response) => {
    const url = new URL(request.url);
    if (url.host === HOST) return serveGit(request, url, response);
    const seen = { method: request.method, path: url.pathname, at: Date.now(), status: 0 };
    github.requests.push(seen);
    const usual = await answer(request, url);
    const {
      status = 200,
      json,
      body = json ? JSON.stringify(json) : '',
      headers = {},
    } = (await github.intercept(seen)) ?? usual;
    const etag = `W/"${hashOf(body, 32)}"`;
    seen.status = status === 200 && request.headers['if-none-match'] === etag ? 304 : status;
    if (seen.status !== 304) github.remaining--;
    response.writeHead(seen.status, {
      'content-type': json ? 'application/json; charset=utf-8' : 'text/plain',
      ...{ 'x-ratelimit-limit': LIMIT, 'x-ratelimit-remaining': github.remaining },
      'x-ratelimit-reset': Math.floor(Date.now() / 1000) + 3600,
      ...(request.method === 'GET' && status === 200 && { etag }),
      ...headers,
    });
    response.end(seen.status === 304 ? undefined : body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });

  const proxy = `http://127.0.0.1:${Object(server.address()).port}`;
  const variables = {
    ...{ GH_HOST: HOST, GH_TOKEN: TOKEN, GH_CONFIG_DIR: temporaryFolder() },
    ...{ http_proxy: proxy, HTTP_PROXY: proxy, HTTPS_PROXY: proxy },
  };
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  return github;
}
