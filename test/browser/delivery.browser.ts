import { deliveredLoop } from '../harness/delivered-loop.ts';
import { expect, steps, test, writes } from '../harness/index.ts';
import { openPage } from './browser.ts';

const region = (page, name) => page.getByRole('region', { name, exact: true });

test('the review leads to the lines, comments go back, and only what is on screen is accepted', async ({
  project,
}) => {
  const [{ page, goTo, press, sees, shoot }, { loop, requests }] = await Promise.all([
    openPage(project),
    deliveredLoop(project),
  ]);
  const reviewed = project.git('rev-parse', loop.branch);
  await goTo(loop.id);
  await page.getByRole('link', { name: 'Review and accept' }).click();
  await sees('Green on a fresh checkout');
  expect(await page.locator('.part').evaluateAll((all) => all.map(({ ariaLabel }) => ariaLabel))).toEqual([
    'Parts of the goal that no item answers',
    'Existing tests that changed',
    'Unproven',
    'Sign-offs used',
    'Warnings from before the work',
    'The goal',
    'What landed',
    'Decisions',
  ]);
  expect(await region(page, 'The goal').innerText()).toMatch(
    /take a discount off a price\s+P2\s+tested by\s+takes 2 off/,
  );
  await shoot('delivery');
  await region(page, 'What landed').getByText('Attempt 1: red gate').click();
  await sees('7 == 3');
  await shoot('delivery-items');

  await region(page, 'Existing tests that changed')
    .getByRole('button', { name: 'test/price.test.js:6' })
    .click();
  await expect.poll(() => page.locator('.diff [aria-current]').innerText()).toContain('cents(1.239), 124');
  const number = (place) => page.getByRole('button', { name: `Comment on ${place}`, exact: true });
  const box = (place) => page.getByRole('textbox', { name: `Comment on ${place}`, exact: true });
  await number('src/price.js:1').click();
  await page.keyboard.type('Name it <toCents>.');
  await number('src/price.js:3').click({ modifiers: ['Shift'] });
  await number('the removed test/price.test.js:6').click();
  await page.keyboard.type('Keep this case too.');
  await shoot('delivery-comments');
  await page.reload();
  expect(await box('src/price.js:1-3').inputValue()).toBe('Name it <toCents>.');
  await sees('Your comments on P1 have not been sent.');
  await page.emulateMedia({ colorScheme: 'dark' });
  await box('src/price.js:1-3').scrollIntoViewIfNeeded();
  await shoot('delivery-dark');
  await page.setViewportSize({ width: 360, height: 740 });
  await box('src/price.js:1-3').scrollIntoViewIfNeeded();
  await shoot('delivery-phone');
  await region(page, 'Existing tests that changed').scrollIntoViewIfNeeded();
  await shoot('delivery-phone-risks');
  expect(await page.locator('dialog').evaluate((it) => it.scrollWidth - it.clientWidth)).toBe(0);
  await page.setViewportSize({ width: 1280, height: 960 });
  await page.emulateMedia({ colorScheme: 'light' });

  await press('Send back with 2 comments');
  await sees('The follow-up item is revise-1.');
  expect(await box('src/price.js:1-3').count()).toBe(0);
  await sees('1 more item landed after you opened this (revise-1)');
  expect(requests.find(({ brief }) => brief.includes('## Item revise-1')).brief).toMatch(
    /src\/price\.js:1-3, in commit.*Math\.round.*Name it <toCents>\..*before commit.*123.*Keep this case too\./s,
  );
  await loop.untilDelivered();
  await page.reload();
  await sees('1 more item landed');
  await shoot('delivery-behind');
  await press(/^Accept up to/);
  await sees(/is now at/);
  expect(project.git('rev-parse', 'main')).toBe(reviewed);

  await press('Show the latest');
  await sees(/You said, on src\/price\.js:1-3/);
  await shoot('delivery-latest');
  await press('Accept into main');
  await loop.until(({ phase }) => phase === 'accepted');
  expect(project.git('rev-parse', 'main')).toBe(project.git('rev-parse', loop.branch));
  expect(await page.locator('dialog b').count()).toBe(0);
});

test('a risk far down a very large diff is reached without drawing the rest', async ({ project }) => {
  const many = 'for n in $(seq 60); do echo $n > f$n.txt; done';
  const does = steps(many, writes('z.py', `${'pass\n'.repeat(1000)}import os  # noqa\n`));
  const [{ page, goTo, press }, loop] = await Promise.all([openPage(project), project.start({ A: does })]);
  await loop.untilDelivered();
  await goTo(loop.id, 'review');
  await press('z.py:1001');
  await page.locator('.diff [aria-current]').getByText('# noqa').waitFor();
  expect(await page.locator('.diff > li').count()).toBeLessThan(200);
});
