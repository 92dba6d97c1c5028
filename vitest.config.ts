import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    globalSetup: 'test/global-setup.ts',
    testTimeout: 90_000,
    hookTimeout: 90_000,
    // One more than CI's cores, since many tests wait on Temporal's timers.
    maxWorkers: 3,
  },
});
