import { defineConfig } from 'vitest/config';
import quick from '../../vitest.config.ts';

export default defineConfig({
  test: { ...quick.test, include: ['test/slow/upgrade.slow.ts'], testTimeout: 900_000, hookTimeout: 600_000 },
});
