// The page while a loop runs, and starting and extending one.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { stringify } from 'yaml';
import { removeLoop } from '../../src/client/lifecycle/remove.ts';
import { findLoop } from '../../src/client/loops.ts';
import { serveScript } from '../../src/demo/scripted-model.ts';
import { temporaryFolder, writeFiles } from '../harness/git.ts';
import { breaks, cues, deletes, expect, passes, steps, test, waitsFor, writes } from '../harness/index.ts';
import { driveLoop } from '../harness/loop.ts';
import { openPage } from './browser.ts';

const region = (page, name) => page.getByRole('region', { name, exact: true });
const call = (name, input) => ({ calls: [{ name, arguments: input }] });
const textOf = (locator) => expect.poll(async () => (await locator.innerText()).replace(/\s+/g, ' '));

/** Q asks. A takes a turn that costs a dollar whenever the test allows one. */
function steppedModel() {
  const model = { allowed: 0, isLoggedIn: true, wake() {}, script };
  async function script({ brief, turn }) {
    const id = /^## Item (\w+)/m.exec(brief)?.[1];
    const free = { inputTokens: 1, outputTokens: 1 };
    if (id === 'Q') return { ...call('ask', { question: 'Which rate applies?' }), usage: free };
    if (id !== 'A') return { text: 'Ready.', usage: free };
    while (turn >= model.allowed && model.isLoggedIn) await new Promise((wake) => (model.wake = wake));
    if (!model.isLoggedIn) return { status: 401, body: { error: { message: 'The key has expired.' } } };
    const usage = { inputTokens: 1000, outputTokens: 1 };
    return { ...call('write', { path: `part-${turn + 1}.txt`, content: `${turn}\n` }), usage };
  }
  const set = (change) => Object.assign(model, change).wake();
  onTestFinished(() => set({ isLoggedIn: false }));
  return { script, set };
}

test('a running pass is counted and followed, and the Inbox says what stopped it', async ({ project }) => {
  const service = project.ownService();
  const model = steppedModel();
  await project.model(model.script, { prices: { scripted: { input: 1000, output: 0 } } });
  const items = {
    A: { title: 'Read statements', details: 'Export parse(text).\nExit with 2 on a bad line.' },
    Q: { title: 'Convert currencies' },
    R: { title: 'Match transfers', after: ['Q'] },
    S: { title: 'Add the import command', after: ['R', 'A'] },
  };
  const [{ page, goTo, press, sees, shoot }, loop] = await Promise.all([
    openPage(project),
    project.start(items, { settings: { parallel: 2 } }),
  ]);
  await textOf(page.getByRole('form', { name: 'Question Q1' })).toMatch(
    /story in project Q: Convert currencies holds up 3 items Which rate applies\?/,
  );

  const [drawer, figures] = [page.locator('dialog'), page.locator('.figures')];
  await goTo(loop.id, 'item', 'S');
  await textOf(drawer).toMatch(
    /Waits for R ?Match transfers \(open\) A ?Read statements \(working\) Q ?Convert currencies \(further back; waits for your answer to Q1\)/,
  );
  await shoot('waits');

  await goTo(loop.id, 'item', 'A');
  await sees('Exit with 2 on a bad line.');
  const transcript = page.locator('.transcript');
  const toEnd = () => transcript.evaluate((it) => it.scrollHeight - it.scrollTop - it.clientHeight);
  model.set({ allowed: 14 });
  await sees(/^write .*part-14/);
  expect(await transcript.evaluate((it) => it.scrollTop)).toBeGreaterThan(0);
  await expect.poll(toEnd).toBeLessThan(2);
  await shoot('following');
  await transcript.evaluate((it) => it.scrollTo(0, 0));
  await sees('Go to the end');
  model.set({ allowed: 15 });
  await sees(/^write .*part-15/);
  expect(await transcript.evaluate((it) => it.scrollTop)).toBe(0);
  await press('Go to the end');
  await expect.poll(toEnd).toBeLessThan(2);

  await goTo(loop.id);
  await textOf(figures).toContain('Spent $15.00');
  const worked = figures.locator('div', { hasText: 'Worked' });
  const before = await worked.innerText();
  await expect.poll(() => worked.innerText()).not.toBe(before);
  await press('Pause');
  await region(page, 'Plan').getByRole('link', { name: 'A: Read statements, paused' }).waitFor();
  await loop.until(({ passLog }) => passLog.some(({ item }) => item === 'A'));
  expect(await page.locator('main :not(option):text-matches("working")').count()).toBe(0);
  await shoot('paused', true);
  await press('Resume');
  await region(page, 'Plan').getByRole('link', { name: 'A: Read statements, working' }).waitFor();
  expect((await loop.status()).usage.usd).toBeCloseTo(15);

  model.set({ isLoggedIn: false });
  await goTo();
  await sees('1 question for you · 1 loop waits for you');
  await textOf(region(page, 'story waits for you')).toContain('The key has expired.');
  await expect.poll(() => page.title()).toBe('(2) Inbox · Handoff');
  await shoot('inbox-login');
  model.set({ isLoggedIn: true });
  await press('Resume');
  await region(page, 'story waits for you').waitFor({ state: 'detached' });

  await service.kill();
  await sees('The service is down, so story is not running.');
  expect(await page.locator('nav').innerText()).toContain('not running');
  await shoot('inbox-down');
  await press('Start the service');
  await page.getByText('The service is down').first().waitFor({ state: 'detached' });
  expect((await service.status()).running).toBe(true);
});

test("a gate's run says how it ended and whose work it had, and a failed attempt looks it", async ({
  project,
}) => {
  const hold = `if [ -e b.txt ]; then :; else ${waitsFor('seen')}; fi`;
  const gate = `if [ -e broken ]; then ${cues('gating')}; ${hold}; echo A broke it; exit 1; fi; echo all is well`;
  const items = {
    A: passes(steps(writes('a.txt'), breaks()), steps(waitsFor('again'), deletes('broken'))),
    B: steps(waitsFor('gating'), writes('b.txt')),
    C: { after: ['A', 'B'], does: passes(writes('AGENTS.md'), steps('rm -f AGENTS.md', writes('c.txt'))) },
  };
  const [{ page, goTo, press, sees, shoot }, loop] = await Promise.all([
    openPage(project),
    project.start(items, { settings: { gates: { test: project.shell(gate) } } }),
  ]);
  await project.untilAwaited('seen');
  await goTo(loop.id, 'item', 'B');
  await press('Gate output');
  await sees('This run also had the unlanded work of A');
  project.cue('seen');
  await sees('It did not count against this item.');
  const runs = async () =>
    new Set(
      (await page.locator('.run h3').allInnerTexts()).map((text) => text.split('\n').slice(0, -1).join(' ')),
    );
  await expect.poll(runs).toEqual(new Set(['test green attempt 1', 'test red attempt 1 · with A']));
  await shoot('gates');

  project.cue('again');
  await loop.untilItem('C', 'parked');
  await loop.reject('C');
  await loop.untilDelivered();
  await goTo(loop.id, 'item', 'A');
  await press('Gate output');
  await expect.poll(runs).toEqual(new Set(['test green attempt 2', 'test red attempt 1']));
  await goTo(loop.id);
  const bars = region(page, 'Timeline').getByRole('link', { name: /work on [AC]/ });
  const looks = () =>
    bars.evaluateAll((all) => all.map((bar) => `${bar.dataset.tone}: ${bar.title.split(' · ')[2]}`));
  await expect.poll(looks).toEqual(['failed: red gate', 'working: done', 'failed: refused', 'working: done']);
  await shoot('timeline', true);
});

test('a loop with a local model and a priced reviewer is started in a new folder, and extended', async ({
  project,
}) => {
  await project.model(({ tools, brief, turn }) => {
    const id = brief.includes('Say goodbye too') ? 'bye' : 'hello';
    const items = [{ id, title: `Say ${id}`, kind: 'chore', size: 'small' }];
    if (tools.includes('plan')) return call('plan', { report: `Nothing says ${id}.`, items });
    if (tools.includes('gaps')) return call('gaps', { gaps: [] });
    if (!tools.includes('ask')) return { text: 'Ready.' };
    return turn === 0
      ? call('write', { path: `${id}.txt`, content: id })
      : call('stop', { summary: 'Said.' });
  });
  const usage = { inputTokens: 1000, outputTokens: 1 };
  const critic = await serveScript(() => ({ ...call('review', { approve: true }), usage }));
  onTestFinished(critic.close);
  const reviewer = {
    baseUrl: critic.baseUrl,
    model: 'critic',
    prices: { critic: { input: 1000, output: 0 } },
  };
  const folder = temporaryFolder();
  writeFiles(folder, { 'handoff.yaml': stringify({ ...project.settings(), review: true, reviewer }) });
  const { page, press, sees, shoot } = await openPage(project);
  await page.getByRole('link', { name: 'New loop' }).click();
  const repository = page.getByLabel('Repository');
  await expect.poll(() => repository.inputValue()).toBe(project.root);
  await press('Start');
  await sees('Say what the loop is for.');
  await page.getByLabel('Goal').fill('Say hello');
  for (const [path, refusal] of [
    ['project', 'full path'],
    [join(folder, 'none'), 'There is no folder'],
  ]) {
    await repository.fill(path);
    await press('Start');
    await sees(refusal);
  }

  await repository.fill(folder);
  await page.reload();
  await press('Start');
  await sees(`Make a git repository in ${folder}, with an empty first commit?`);
  expect(existsSync(join(folder, '.git'))).toBe(false);
  await shoot('start');
  await press('Yes, and start');
  await region(page, 'Sign-off round of say-hello').getByText('Nothing says hello.').waitFor();
  const loop = driveLoop(await findLoop(folder, 'say-hello'));
  onTestFinished(() => removeLoop(loop, { force: true }));
  await shoot('started');
  await loop.approve((await loop.questions())[0].id);
  await loop.untilDelivered();
  await textOf(page.locator('.figures')).toMatch(/Spent at least \$2\.00 .* some work has no price/);
  await textOf(region(page, 'Items')).toContain('1 pass · at least $1.00');
  await region(page, 'Cost per pass')
    .getByRole('link', { name: /work on hello .* price unknown/ })
    .waitFor({ state: 'attached' });

  await page.getByRole('link', { name: 'Extend' }).click();
  await page.getByLabel('More work').waitFor();
  await page.keyboard.insertText('Say goodbye too');
  await shoot('extend');
  await press('Plan it');
  await region(page, 'Sign-off round of say-hello').getByText('Nothing says bye.').waitFor();
  expect(await page.locator('dialog').count()).toBe(0);
  expect(await loop.status()).toMatchObject({ phase: 'signoff', round: { plan: [{ id: 'bye' }] } });
});
