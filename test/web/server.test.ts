import { request } from 'undici';
import { vi } from 'vitest';
import { createAuth } from '../../src/web/auth.ts';
import { asks, expect, passes, test, writes } from '../harness/index.ts';
import { visit } from './ui.ts';

test('only the page that got the link is let in', async ({ project }) => {
  const { origin, post, call, ticket, token, link, printed, command } = await visit(project);
  const statusWith = async (headers) => (await call('loops', {}, headers)).status;
  expect(origin).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
  expect(await statusWith({})).toBe(200);
  expect(await statusWith({ host: 'localhost:8000', origin: 'http://localhost:8000' })).toBe(200);

  for (const authorization of [undefined, 'Bearer ', `Bearer ${ticket}`, `Bearer ${token}x`])
    expect(await statusWith({ authorization })).toBe(401);
  for (const other of [undefined, 'null', 'http://other.test', 'http://127.0.0.1:1'])
    expect(await statusWith({ origin: other })).toBe(403);
  for (const host of ['other.test', 'localhost.other.test'])
    expect(await statusWith({ host, origin: `http://${host}` })).toBe(403);

  // A used link is refused, and the terminal prints one new link.
  for (const stale of [ticket, '', ticket]) expect((await post('/session', stale)).status).toBe(401);
  expect(await post('/session', (await link(2)).hash.slice(1))).toEqual({ status: 200, text: token });

  const { headers, body } = await request(origin);
  expect(await body.text()).toContain('<title>Handoff</title>');
  expect(headers).toMatchObject({ 'referrer-policy': 'no-referrer', 'cache-control': 'no-store' });
  expect(headers['content-security-policy']).toMatch(/^default-src 'none'; script-src 'self';/);
  expect(headers['content-security-policy']).not.toMatch(/unsafe|http|\*/);

  const second = await project.cli('ui', '--port', new URL(origin).port);
  expect(second).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('is in use') });

  command.kill('SIGINT');
  expect((await command).exitCode).toBe(0);
  expect(printed().match(/http:/g)).toHaveLength(2);
  expect(printed()).not.toContain(token);
});

test('an expired link is refused', () => {
  using clock = vi.spyOn(Date, 'now').mockReturnValue(1);
  const tickets = [];
  const { invite, redeem } = createAuth((ticket) => tickets.push(ticket));
  invite();
  clock.mockReturnValue(11 * 60_000);
  expect(redeem(tickets[0])).toBeNull();
  invite();
  expect(redeem(tickets[1])).not.toBeNull();
});

test('calls reach the loop, and a bad call is refused with its reason', async ({ project }) => {
  const sly = 'keep \u202eit';
  const [loop, { call }] = await Promise.all([
    project.start({ A: passes(asks('Well?', { options: ['2', sly] }), writes('a.txt')) }),
    visit(project),
  ]);
  await loop.untilWaiting();
  const listed = JSON.parse((await call('loops', {})).text).find(({ id }) => id === loop.id);
  expect(listed.questions[0].options).toEqual(['2', 'keep \\u202eit']);

  const reply = { loop: loop.id, question: 'Q1', words: '  as <I> said\n', option: 1, always: false };
  const starting = { repository: project.root, goal: 'More', name: '', agreed: [] };
  const refused = [
    ['answer', '{', 400, 'not JSON'],
    ['answer', { ...reply, words: 1 }, 400, 'words'],
    ['answer', { ...reply, option: 2 }, 409, 'no such option'],
    ['answer', { ...reply, words: 'x'.repeat(30_000) }, 409, 'the limit is 20000'],
    ['diff', { loop: loop.id, item: 'Z' }, 409, 'no item "Z"'],
    ['loop', { loop: `../loops/${loop.id}` }, 409, 'no such loop'],
    ['start', { ...starting, takeDefaults: true }, 400, 'not as expected'],
    ['start', { ...starting, repository: '.' }, 409, 'full path'],
    ['start', { ...starting, repository: `${project.root}/README.md` }, 409, 'no folder'],
    ['start', { ...starting, name: '../x' }, 409, 'cannot name a loop'],
    ['start', { ...starting, name: 'story' }, 409, 'choose another name.'],
    ['extend', { loop: loop.id, words: ' ' }, 409, 'No words'],
    ['constructor', {}, 404, 'no such call'],
  ];
  for (const [name, input, status, why] of refused)
    expect(await call(name, input)).toEqual({ status, text: expect.stringContaining(why) });

  expect((await call('answer', reply)).status).toBe(200);
  const { questions, base } = await loop.untilDelivered();
  expect(questions.at(-1)).toMatchObject({ answer: reply.words, choice: sly });

  const stale = await call('accept', { loop: loop.id, tip: base.commit, partial: false });
  expect(JSON.parse(stale.text).is).toBe('declined');
  expect(project.git('rev-parse', 'HEAD')).toBe(base.commit);
});
