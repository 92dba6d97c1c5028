import { request } from 'undici';
import { eventually } from '../harness/index.ts';

/** Runs `handoff ui` until the test ends. By default on any free port, so that no test takes over another's. */
export async function runUi(project, args = ['--port', '0']) {
  const command = project.cli('ui', ...args);
  let printed = '';
  for (const stream of [command.stdout, command.stderr]) stream.on('data', (text) => (printed += text));

  /** Waits for the nth link to be printed. */
  const link = (number = 1) =>
    eventually(() => {
      const found = printed.match(/http:\S+(?=\n)/g)?.[number - 1];
      if (!found) throw new Error(`No link ${number} in: ${printed}`);
      return new URL(found);
    });
  return { command, link, origin: (await link()).origin, printed: () => printed };
}

/** Signs in as the page does: trades the link's ticket for a token, and sends that with each call. */
export async function visit(project) {
  const ui = await runUi(project);
  async function post(path, body, headers = {}) {
    const sent = { method: 'POST', body, headers: { origin: ui.origin, ...headers } };
    const response = await request(`${ui.origin}${path}`, sent);
    return { status: response.statusCode, text: await response.body.text() };
  }
  const ticket = (await ui.link()).hash.slice(1);
  const token = (await post('/session', ticket)).text;
  const call = (name, input, headers = {}) =>
    post(`/api/${name}`, typeof input === 'string' ? input : JSON.stringify(input), {
      authorization: `Bearer ${token}`,
      ...headers,
    });
  return { ...ui, post, call, ticket, token };
}
