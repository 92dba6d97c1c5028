// Times the API calls of `handoff ui`, and its views in Chromium.
import { once } from 'node:events';
import { execa } from 'execa';
import { chromium } from 'playwright-core';
import { repeat } from '../speed/measures.mjs';
import { metered } from './costs.mjs';

const workPassIn = (passLog) => passLog.findLast(({ role }) => role === 'work').pass;

export async function page(harness, fixture, time, runs) {
  const { args, env, during, read } = metered(harness, ['ui']);
  const began = performance.now();
  const server = harness.node(args, { env, reject: false });
  try {
    const link = new URL(/http\S+/.exec(await once(server.stdout, 'data'))[0]);
    const ms = performance.now() - began;
    await time('`ui`, until its link', async () => ({ ms, ...(await read(server.pid)) }));

    async function post(path, body, token) {
      const headers = { origin: link.origin, authorization: `Bearer ${token}` };
      const response = await fetch(link.origin + path, { method: 'POST', headers, body });
      const text = await response.text();
      if (!response.ok) throw new Error(`${path}: ${text}`);
      return text;
    }
    const token = await post('/session', link.hash.slice(1));
    const call = async (name, input) => JSON.parse(await post(`/api/${name}`, JSON.stringify(input), token));
    const timed = (name, work) => time(name, () => during(server.pid, work));
    await calls(fixture, (name, input) => timed(`Page call \`${name}\``, () => call(name, input)), runs);
    await views(fixture, link.origin, token, timed, runs);
  } finally {
    server.kill();
    await server;
  }
}

async function calls(fixture, call, runs) {
  const { id: loop, tip, passLog } = await fixture.status();
  await repeat(runs, async (run) => {
    for (const name of ['loops', 'repositories', 'startService']) await call(name, {});
    for (const name of ['loop', 'progress', 'review', 'sync', 'pause']) await call(name, { loop });
    await call('resume', { loop });
    for (const name of ['passes', 'details', 'gates', 'diff'])
      await call(name, { loop, item: fixture.landed });
    await call('transcript', { loop, pass: workPassIn(passLog) });
    const { id: question } = await fixture.untilIdle();
    await call('answer', { loop, question, words: 'Yes.', option: null, always: false });
    await fixture.untilIdle();
    await call('revise', { loop, item: fixture.landed, comments: [{ words: `Make it neater, ${run}.` }] });
    await fixture.untilIdle();
    await call('steer', { loop, words: `Keep it plain, ${run}.` });
    await fixture.rejectProposal();
  });
  await call('accept', { loop, tip, partial: true });
}

/** Loads each view from scratch, and times it until the last data that it requests is on the screen. */
async function views(fixture, origin, token, timed, runs) {
  const found = await execa('sh', ['-c', 'command -v chromium || command -v chromium-browser'], {
    reject: false,
  });
  const executablePath = process.env.HANDOFF_CHROMIUM || found.stdout;
  if (!executablePath) return console.error('There is no Chromium, so the views are not timed.');
  const { id, passLog } = await fixture.status();
  const shown = {
    inbox: ['', '.loops a'],
    loop: [id, '.graph a'],
    item: [`${id}/item/${fixture.landed}`, '.transcript li'],
    pass: [`${id}/pass/${workPassIn(passLog)}`, '.transcript li'],
    review: [`${id}/review`, '.entries li'],
  };
  const browser = await chromium.launch({ executablePath });
  try {
    const tab = await browser.newPage();
    await tab.goto(origin);
    await tab.evaluate((secret) => localStorage.setItem('token', secret), token);
    await repeat(runs, async () => {
      for (const [name, [route, last]] of Object.entries(shown)) {
        await tab.goto('about:blank');
        await timed(`Page view: ${name}`, async () => {
          await tab.goto(`${origin}/#/${route}`);
          await tab.waitForFunction((selector) => document.querySelector(selector), last);
        });
      }
    });
  } finally {
    await browser.close();
  }
}
