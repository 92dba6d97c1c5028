import { onTestFinished } from 'vitest';
import { readOnlyTools } from '../../src/mcp/read-only-tools.ts';
import { asks, done, expect, passes, test, writes } from '../harness/index.ts';
import { DETAILS, revisingPlanner, SLIPPED_IN } from '../harness/revised-plan.ts';
import { runUi } from '../web/ui.ts';
import { openPage } from './browser.ts';

const region = (page, name) => page.getByRole('region', { name, exact: true });
const focused = (page) => page.evaluate(() => document.activeElement.ariaLabel);

function question(page, id) {
  const form = page.getByRole('form', { name: `Question ${id} ` });
  const press = (name) => form.getByRole('button', { name }).click();
  return {
    form,
    press,
    words: form.getByLabel('Your words'),
    picked: () => form.locator('[aria-pressed=true]').allInnerTexts(),
  };
}

test('a plan is sent back, and returns with its changes marked and every draft kept', async ({ project }) => {
  const { script, release } = revisingPlanner();
  await project.model(script);
  onTestFinished(release);
  const [{ page, sees, shoot }, loop] = await Promise.all([
    openPage(project),
    project.discover('Add CSV export to the report command.', { name: 'csv', takeDefaults: false }),
  ]);
  const [separator, header, signoff, start] = ['S1', 'S2', 'S3', 'S4'].map((id) => question(page, id));
  await sees(DETAILS);
  await sees(/Rejecting ends the loop. To send the plan back/);

  const report = page.locator('.markdown');
  expect(await report.locator('h4, strong, li, td').allInnerTexts()).toEqual([
    ...['What is there', 'report', 'Nothing writes CSV.'],
    'Look at __init__.py, src/**/*.js and lib/**/*.js, or *.md and *.txt.',
    'The docs describe an old flag (https://example.com/flags), and no other (javascript:alert(1)).',
    ...['JSON', 'no'],
  ]);
  expect(await report.innerText()).toMatch(/<img src=x.*&#x202e;.*Nothing is hidden/s);
  expect(await report.locator('img, a:not([href^="https:"])').count()).toBe(0);
  await shoot('signoff-first', true);

  await signoff.press('reject');
  await signoff.words.fill('Half a thought');
  await separator.press('Semicolon');
  await separator.press('Answer');
  await sees('The plan will be revised once you have answered S2');
  await expect.poll(() => focused(page)).toBe('Question S2 of csv');

  await start.words.fill('Drop the XML work');
  const typedOn = () => start.words.fill('Drop the XML work And then');
  await page.route('**/api/answer', (route) => typedOn().then(() => route.continue()), { times: 1 });
  await start.press('Answer');
  await expect.poll(() => start.words.inputValue()).toBe('And then');
  await start.form.getByText('You said: "Drop the XML work"').waitFor();
  await shoot('signoff-waits', true);
  await header.press('Always');
  await header.press('Answer');
  await sees('The plan is being revised');
  await page.reload();
  await signoff.form.getByText('to send once the plan is revised').waitFor();
  expect(await region(page, 'Your answers so far').innerText()).toMatch(
    /separator.*Semicolon.*header.*Always/s,
  );
  await shoot('signoff-revising', true);

  release();
  const changes = region(page, 'What this revision changed');
  expect(await changes.innerText()).toMatch(
    /Semicolon.*Drop the XML work.*C3.*edited.*C4.*added.*C2.*dropped/s,
  );
  expect(await changes.locator('ins').first().innerText()).toBe(SLIPPED_IN);
  expect([await signoff.words.inputValue(), await signoff.picked()]).toEqual(['Half a thought', ['reject']]);
  expect(await start.words.inputValue()).toBe('And then');
  await shoot('signoff-revised', true);
  await page.emulateMedia({ colorScheme: 'dark' });
  await page.setViewportSize({ width: 360, height: 740 });
  await expect.poll(() => page.evaluate(() => document.documentElement.scrollWidth - innerWidth)).toBe(0);
  await shoot('signoff-phone', true);

  await signoff.form.getByLabel('Only these paths').fill('test/report/help.js');
  await signoff.press('Answer');
  await sees('cannot go with a no');
  expect(await page.locator('main').innerText()).not.toMatch(/--[a-z]/);
  await signoff.press('approve');
  await signoff.press('Answer');
  await expect.poll(() => focused(page)).toBe('Question S4 of csv');
  await start.words.fill('');
  await start.press('approve');
  await start.press('Answer');
  const { signoffs } = await loop.until(({ armed }) => armed);
  expect(signoffs).toEqual([{ rule: 'tests', paths: ['test/report/help.js'] }]);
});

test('red gates are expected with no code, the start is never folded, and links behave', async ({
  project,
}) => {
  const questions = Array.from({ length: 12 }, (_, n) => ({
    text: `Which ${n}?`,
    options: ['a', 'b'],
    recommended: 'a',
  }));
  await project.model(revisingPlanner({ questions }).script);
  const gates = { test: 'test -f src/export.js', lint: 'test -d src' };
  const [{ page, ui, goTo, press, sees, shoot }, loop] = await Promise.all([
    openPage(project),
    project.discover('Add CSV export.', { name: 'links', takeDefaults: false, settings: { gates } }),
  ]);
  await sees('Show 3 more');
  expect(await page.locator('form.question').last().innerText()).toContain('Start the loop');
  const expected =
    'There is no code yet, so red gates are expected. Once C1 lands, "test", "lint" must pass.';
  await sees(expected);
  expect(await page.getByText('red, as expected').count()).toBe(2);
  expect((await readOnlyTools.questions.run({ loop: loop.id })).round.expectedRed).toBe(expected);
  await shoot('no-code-yet');

  const isAt = (...parts) => expect.poll(() => new URL(page.url()).hash).toBe(`#/${parts.join('/')}`);
  const drawer = page.locator('dialog');
  await page.getByRole('navigation').getByRole('link', { name: 'links' }).click();
  await region(page, 'Plan').getByRole('link', { name: /^C2/ }).click();
  await drawer.getByRole('link', { name: 'C1' }).first().click();
  await drawer.getByRole('heading', { name: /^C1/ }).waitFor();
  await page.reload();
  await press('Close');
  await isAt(loop.id);
  await page.goBack();
  await page.getByRole('heading', { name: 'Inbox' }).waitFor();

  await goTo('links', 'item', 'Z9');
  await sees('Loop links has no item "Z9".');
  await goTo(loop.id, 'pass', 'x');
  await sees('Loop links has no such page.');
  await page.goto(`${ui.origin}/${loop.id}/item/c1`);
  await drawer.getByRole('heading', { name: /^C1/ }).waitFor();
  await press('Close');
  await isAt(loop.id);
  await goTo('gone');
  await sees('There is no such loop.');
  await shoot('unknown-loop');
  await page.getByRole('link', { name: 'Go to the inbox' }).click();
  await page.getByRole('heading', { name: 'Inbox' }).waitFor();
});

test('drafts outlast a restart, and a budget is only ever raised', async ({ project }) => {
  const [{ page, ui, goTo, press, sees, shoot }, loop] = await Promise.all([
    openPage(project, {}, []),
    project.start(
      {
        A: {
          title: 'Read the old format',
          does: passes(asks('Which?', { options: ['v1', 'v2'] }), writes('a')),
        },
        B: { kind: 'study', does: done('## Findings\n\n- Only `v2` is in use.') },
      },
      { settings: { budget: { passes: 2 } } },
    ),
  ]);
  await loop.untilWaiting();
  expect(await question(page, 'Q1').form.innerText()).toMatch(
    /in project.*A: Read the old format.*holds up 1 item/s,
  );
  await question(page, 'Q1').press('v2');
  ui.command.kill('SIGTERM');
  await sees('Run it again in a terminal');
  await question(page, 'Q1').words.fill('Typed while it was down');
  await question(page, 'Q1').press('Answer');
  await question(page, 'Q1').form.getByRole('alert').waitFor();
  await shoot('old-tab');
  await ui.command;

  const again = await runUi(project, []);
  await sees('This page needs a new link');
  await shoot('locked');
  const tab = await page.context().newPage();
  await tab.goto(String(await again.link()));
  const inNewTab = question(tab, 'Q1');
  expect([await inNewTab.words.inputValue(), await inNewTab.picked()]).toEqual([
    'Typed while it was down',
    ['v2'],
  ]);
  await inNewTab.press('Answer');
  await sees('The budget of 2 passes is spent');
  await question(page, 'Q1').form.waitFor({ state: 'detached' });
  await tab.close();

  await goTo(loop.id);
  await page.getByLabel('Find an item').fill(' FORMAT  read');
  expect(await page.locator('.items li').allInnerTexts()).toEqual([
    expect.stringContaining('Read the old format'),
  ]);
  const field = (name) => page.getByLabel(name, { exact: true });
  expect(await field('Passes').inputValue()).toBe('4');
  for (const [passes, time, refusal] of [
    ['', '', 'Passes must be above the 2 used so far'],
    ['2.5', '', 'Passes takes a whole number above zero, not "2.5".'],
    ['4', 'soon', 'Time takes a duration such as 90m'],
    ['4', '1h', 'That lowers the budget: time from 7d to 1h.'],
  ]) {
    await field('Passes').fill(passes);
    await field('Time').fill(time);
    await press('Raise and resume');
    await sees(refusal);
  }
  await shoot('budget-refused');
  await field('Time').fill('');
  await press('Raise and resume');
  const { limits } = await loop.until(({ phase }) => phase === 'delivered');
  expect(limits.budget).toMatchObject({ passes: 4, time: 7 * 86_400_000 });

  await page.getByRole('link', { name: 'Review and accept' }).click();
  await page.locator('dialog .markdown li code', { hasText: 'v2' }).waitFor();
  await shoot('study-report');
  await press('Close');

  await page.getByLabel('Steering words').fill('Be brief');
  await press('Steer');
  await sees('You said: "Be brief"');
  await expect.poll(() => page.getByLabel('Steering words').inputValue()).toBe('');
});
