import { defineConfig } from 'vitest/config';
import base from '../../vitest.config.ts';

// The browser's path is read here, since the tests' environment is cleaned.
export default defineConfig({
  test: {
    ...base.test,
    include: ['test/browser/*.browser.ts'],
    testTimeout: 240_000,
    provide: {
      chromium: process.env.HANDOFF_CHROMIUM ?? '',
      screenshots: process.env.HANDOFF_SCREENSHOTS ?? '',
    },
    expect: { poll: { timeout: 30_000 } },
  },
});
