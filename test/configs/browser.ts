import { defineConfig } from 'vitest/config';
import base from '../../vitest.config.ts';

// The browser's path is read here, since the tests' environment is cleaned.
export default defineConfig({
  test: {
    ...base.test,
    include: ['test/browser/*.browser.ts'],
    // The tests share a home, and the Inbox shows every loop in it.
    fileParallelism: false,
    testTimeout: 240_000,
    provide: {
      chromium: process.env.HANDOFF_CHROMIUM ?? '',
      screenshots: process.env.HANDOFF_SCREENSHOTS ?? '',
    },
    expect: { poll: { timeout: 30_000 } },
  },
});
