import { defineConfig } from 'vitest/config';
import quick from '../../vitest.config.ts';

export default defineConfig({
  test: { ...quick.test, include: ['test/slow/{corpus,weak}.slow.ts'], testTimeout: 900_000 },
});
