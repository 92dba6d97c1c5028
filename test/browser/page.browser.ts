import { onTestFinished } from 'vitest';
import { readSnapshot, writeSnapshot } from '../../src/home/snapshot.ts';
import {
  asks,
  deletes,
  eventually,
  expect,
  passes,
  steps,
  test,
  waitsFor,
  writes,
} from '../harness/index.ts';
import { newPage, openPage } from './browser.ts';
import { GOAL, ledgerModel } from './sample-loop.ts';

const MARKUP = '<img src=x onerror=alert(1)><b>bold</b>';

const region = (page, name) => page.getByRole('region', { name, exact: true });
const focused = (page) => page.evaluate(() => document.activeElement.ariaLabel);
const overflow = (page) => page.evaluate(() => document.documentElement.scrollWidth - innerWidth);

test('a loop is signed off, watched and steered on the page', async ({ project }) => {
  const over = new AbortController();
  await project.model(ledgerModel(over.signal), { prices: { scripted: { input: 3, output: 15 } } });
  onTestFinished(() => over.abort());
  const settings = { parallel: 3, sandbox: 'auto', gates: { test: 'ls; test ! -e broken' } };
  const { page, goTo, press, sees, shoot } = await openPage(project);
  await sees('There are no loops.');
  const loop = await project.discover(GOAL, { name: 'statements', takeDefaults: false, settings });

  await sees('nothing reads a statement');
  expect(await region(page, 'Sign-off round of statements').innerText()).toMatch(
    /Plan: 10 items.*ls; test ! -e broken.*run in a sandbox.*3 at a time/s,
  );
  await shoot('round', true);
  for (const option of ['Never recommended', 'approve recommended']) {
    await press(option);
    await page.locator('form:has([aria-pressed=true])').getByRole('button', { name: 'Answer' }).click();
    await page.getByRole('button', { name: option }).waitFor({ state: 'detached' });
  }

  await goTo(loop.id);
  const plan = region(page, 'Plan');
  await loop.untilItem('L8', 'working');
  for (const name of [/^L7: .* parked/, /^L8: .* working/]) await plan.getByRole('link', { name }).waitFor();
  await region(page, 'Under way')
    .getByText(/turn 2/)
    .waitFor();
  for (const figure of ['Timeline', 'Cost per pass', 'Context per pass']) {
    await eventually(async () =>
      expect(await region(page, figure).getByRole('link').count()).toBe((await loop.status()).passLog.length),
    );
  }
  expect(await page.getByRole('link', { name: 'Temporal UI' }).getAttribute('href')).toMatch(
    new RegExp(`^http://127.0.0.1:\\d+/namespaces/.+/workflows/${loop.id}$`),
  );
  expect(await page.locator('.notice', { hasText: 'unproven' }).innerText()).toMatch(
    /^Landed unproven: [L\d, ]+\.$/,
  );
  await shoot('loop', true);
  await shoot('ui');

  // By keyboard: along the graph, into an item, and back to the same place.
  await plan.getByRole('link').first().focus();
  for (const key of ['ArrowRight', 'ArrowDown']) await page.keyboard.press(key);
  expect(await focused(page)).toBe('L3: Read OFX 1 and 2, done');
  await page.keyboard.press('Enter');
  await sees('stop {"summary":"It is in place."}');
  await shoot('transcript');
  await press('Diff');
  await sees('+export function stepL3(lines) {');
  await shoot('diff');
  await press('Gate output');
  await page
    .locator('.file')
    .getByText(/broken/)
    .first()
    .waitFor();
  await page.keyboard.press('Escape');
  await page.locator('dialog').waitFor({ state: 'detached' });
  expect(await focused(page)).toMatch(/^L3/);

  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  await page.emulateMedia({ colorScheme: 'dark' });
  expect(await background()).not.toBe(light);
  await shoot('dark', true);
  await page.setViewportSize({ width: 360, height: 740 });
  await expect.poll(() => overflow(page)).toBe(0);
  await shoot('phone', true);

  await page.getByLabel('Steering words').fill('Do the preview first');
  await press('Steer');
  await sees('do L8 first');
  await press('Pause');
  await loop.until(({ waiting }) => waiting?.reason === 'paused');
  await press('Resume');
  await loop.until(({ waiting }) => waiting === null);
  await goTo();
  await sees('2 questions for you');
  expect(await overflow(page)).toBe(0);
  await shoot('phone-inbox', true);
});

test('an answer being typed survives, text stays text, and the result is accepted', async ({ project }) => {
  const [{ page, ui, goTo, press, sees, shoot }, loop] = await Promise.all([
    openPage(project),
    project.start(
      {
        A: { title: MARKUP, does: passes(asks(`Is ${MARKUP} right?`), writes('a.html', MARKUP)) },
        B: passes(steps(waitsFor('typing'), asks('And B?')), writes('b.txt')),
      },
      { settings: { budget: { passes: 3 } } },
    ),
  ]);
  const words = (id) => page.getByRole('form', { name: `Question ${id}` }).getByLabel('Your words');
  await sees(`Is ${MARKUP} right?`);
  await words('Q1').pressSequentially('Yes, ');
  project.cue('typing');
  await sees('And B?');
  await page.keyboard.type('and <so> on');
  await page.reload();
  expect(await words('Q1').inputValue()).toBe('Yes, and <so> on');
  await shoot('inbox');

  await words('Q2').fill('Half a thought');
  await loop.answer('Q2', 'From the terminal');
  await sees('This was answered elsewhere');
  expect(await words('Q2').inputValue()).toBe('Half a thought');
  await words('Q1').press('Control+Enter');
  const { questions } = await loop.until(({ waiting }) => waiting?.reason === 'budget');
  expect(questions.find(({ id }) => id === 'Q1').answer).toBe('Yes, and <so> on');

  await goTo(loop.id);
  await page.getByLabel('Passes', { exact: true }).fill('9');
  await shoot('budget');
  await press('Raise and resume');
  await page.getByRole('link', { name: 'Review and accept' }).click();
  await sees('Green on a fresh checkout');
  await page.locator('dialog').getByRole('link', { name: 'A', exact: true }).click();
  await press('Diff');
  await sees(`+${MARKUP}`);
  expect(await page.locator('main img, main b').count()).toBe(0);

  await page.goBack();
  project.write({ 'a.html': 'Mine' });
  await press(/^Accept into/);
  await sees('would overwrite uncommitted work in a.html');
  await shoot('review');
  project.commit({ 'a.html': 'Mine' });
  await press(/^Accept into/);
  await sees('Bring main into the loop');
  project.git('reset', '--hard', 'HEAD~');
  await press(/^Accept into/);
  await sees(/is now at/);
  expect(project.git('rev-parse', 'HEAD')).toBe(project.git('rev-parse', loop.branch));

  ui.command.kill('SIGTERM');
  await sees('What you see may be out of date.');
});

test('a permission stays open on words, and is narrowed by globs', async ({ project }) => {
  project.commit({ 'test/legacy/a.test.js': 'test("a")\n', 'test/b.test.js': 'test("b")\n' });
  const [{ page, press, sees, shoot }, loop] = await Promise.all([
    openPage(project),
    project.start({ A: passes(deletes('test'), writes('a.txt')) }),
  ]);
  await press('approve');
  await page.getByLabel('Your words').fill('only test/legacy');
  await press('Answer');
  await sees('so approve with none');
  await page.getByLabel('Only these paths').fill('test/legacy');
  await shoot('permission');
  await press('Answer');
  await sees('A may change or remove existing tests in test/legacy');
  await loop.until(({ phase }) => phase === 'delivered');
  expect(loop.files().filter((path) => path.startsWith('test/'))).toEqual(['test/b.test.js']);
});

test('a used link does not sign another browser in', async ({ project }) => {
  const { page, ui } = await openPage(project);
  expect(page.url()).toBe(`${ui.origin}/`);
  expect(await page.context().cookies()).toEqual([]);

  const other = await newPage(ui.origin);
  await other.goto(String(await ui.link()));
  await other.getByText('This page needs a new link').waitFor();
  await other.goto(String(await ui.link(2)));
  await other.getByRole('heading', { name: 'Inbox' }).waitFor();
});

/** A real plan of 1,000 items, whose snapshot is then made to say that `done` of them have landed. */
async function largeLoop(project) {
  const after = (n) => (n < 40 ? [] : [`N${n - 40}`, `N${(n * 7) % (n - (n % 40))}`]);
  const items = Array.from({ length: 1000 }, (_, n) => [
    `N${n}`,
    { title: `Port module ${n}`, after: [...new Set(after(n))] },
  ]);
  const loop = await project.start(Object.fromEntries(items), { takeDefaults: false });
  await loop.untilSignoff();
  const snapshot = await readSnapshot(loop.id);
  const passLog = Array.from({ length: 200 }, (_, n) => ({
    ...{ pass: n, role: 'work', item: `N${n}`, outcome: n % 17 ? 'done' : 'failed' },
    ...{
      startedAt: n * 60_000,
      ms: 100_000 + (n % 7) * 20_000,
      contextTokens: 30_000 + (n % 9) * 900,
      usd: 0.1 + (n % 5) / 20,
    },
  }));
  function advance(done) {
    const stateOf = (n) =>
      n % 97 === 96 && n < done ? 'parked' : n < done ? 'done' : n < done + 4 ? 'working' : 'open';
    const now = snapshot.status.items.map((item, n) => ({ ...item, state: stateOf(n) }));
    const status = { ...snapshot.status, phase: 'running', round: null, questions: [], items: now, passLog };
    return writeSnapshot(loop.id, { ...snapshot, status });
  }
  return { ...loop, advance };
}

test('1,000 items are all in the graph, and can be found in the list', async ({ project }) => {
  const [{ page, goTo, sees, shoot }, loop] = await Promise.all([openPage(project), largeLoop(project)]);
  await loop.advance(400);
  const cdp = await page.context().newCDPSession(page);
  await cdp.send('Performance.enable', { timeDomain: 'threadTicks' });
  const busyMs = async () =>
    1000 *
    (await cdp.send('Performance.getMetrics')).metrics.find(({ name }) => name === 'TaskDuration').value;
  async function measure(what, act) {
    const before = await busyMs();
    await act();
    await page.evaluate(() => new Promise((painted) => requestAnimationFrame(() => setTimeout(painted))));
    console.log(`${what}: ${Math.round((await busyMs()) - before)} ms of the page's thread`);
  }
  // Playwright's own search of the page would be measured too.
  const until = (selector) =>
    page.waitForFunction((it) => document.querySelector(it), selector, { polling: 50 });

  await measure('first view', () => goTo(loop.id).then(() => until('.graph a')));
  await measure('an update', () =>
    loop.advance(404).then(() => until('.graph [href$="/N403"][data-tone=done]')),
  );
  await page.locator('.graph a').nth(420).focus();
  await measure('an arrow key', () => page.keyboard.press('ArrowRight'));
  await shoot('large');
  const places = await page
    .locator('.graph a')
    .evaluateAll((all) => all.map(({ style }) => style.left + style.top));
  expect(new Set(places).size).toBe(1000);
  expect(await page.locator('.items li').count()).toBe(50);

  await page.getByLabel('Find an item').focus();
  await measure('a search', () => page.keyboard.insertText('module 987'));
  await page.locator('.items').getByRole('link').click();
  await sees('No pass has worked on it.');
});
