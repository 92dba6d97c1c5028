import { defineConfig } from 'vitest/config';

// Unlike the other slow suites, the corpus starts loops, so it needs the temporary home of the ordinary tests.
export default defineConfig({
  test: {
    include: ['test/slow/corpus.slow.ts'],
    globalSetup: 'test/global-setup.ts',
    testTimeout: 900_000,
    hookTimeout: 90_000,
  },
});
