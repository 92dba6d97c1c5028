import { defineConfig } from 'vitest/config';
import config from '../../vitest.config.ts';

export default defineConfig({
  test: { ...config.test, include: ['test/slow/review/*.slow.ts'], testTimeout: 240_000 },
});
