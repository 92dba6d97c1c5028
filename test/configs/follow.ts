import { defineConfig } from 'vitest/config';
import config from '../../vitest.config.ts';

export default defineConfig({
  test: { ...config.test, testTimeout: 400_000, maxWorkers: 1, include: ['test/slow/follow/*.slow.ts'] },
});
