import { defineConfig } from 'vitest/config';
import quick from '../../vitest.config.ts';

export default defineConfig({
  test: { ...quick.test, include: ['test/slow/corpus.slow.ts'], testTimeout: 900_000 },
});
