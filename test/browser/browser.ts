// The built command's page, in real Chromium. Every test also fails on an error in the page, or a request to elsewhere.
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { type BrowserContextOptions, chromium } from 'playwright-core';
import { afterAll, expect, inject, onTestFinished } from 'vitest';
import { runUi } from '../web/ui.ts';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];

const onPath = (process.env.PATH ?? '')
  .split(delimiter)
  .flatMap((folder) => NAMES.map((name) => join(folder, name)));
const executablePath = inject('chromium') || onPath.find((path) => existsSync(path));
if (!executablePath)
  throw new Error('No Chromium is on PATH. Install it, or set HANDOFF_CHROMIUM to its path.');

const browser = await chromium.launch({ executablePath });
afterAll(() => browser.close());

export async function newPage(origin: string, options: BrowserContextOptions = {}) {
  const context = await browser.newContext({ viewport: { width: 1280, height: 960 }, ...options });
  const page = await context.newPage();
  page.setDefaultTimeout(90_000);
  const faults: string[] = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (message) => {
    if (message.type() === 'error' && !message.text().startsWith('Failed to load'))
      faults.push(message.text());
  });
  page.on('request', (request) => request.url().startsWith(`${origin}/`) || faults.push(request.url()));
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  return page;
}

export async function openPage(project, options?: BrowserContextOptions, flags?: string[]) {
  const ui = await runUi(project, flags);
  const page = await newPage(ui.origin, options);
  await page.goto(String(await ui.link()));
  await page.getByRole('heading', { name: 'Inbox' }).waitFor();
  return {
    ui,
    page,
    goTo: (...parts: string[]) => page.goto(`${ui.origin}/#/${parts.join('/')}`),
    press: (name: string | RegExp) => page.getByRole('button', { name, exact: true }).click(),
    sees: (text: string | RegExp) => page.getByText(text).last().waitFor(),
    /** Kept where HANDOFF_SCREENSHOTS names a folder. */
    async shoot(name: string, fullPage = false) {
      const folder = inject('screenshots');
      if (folder) await page.screenshot({ path: join(folder, `${name}.png`), fullPage });
    },
  };
}
