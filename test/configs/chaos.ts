import { defineConfig } from 'vitest/config';
import quick from '../../vitest.config.ts';

const chaos = { seed: process.env.CHAOS_SEED || '1', kills: Number(process.env.CHAOS_KILLS || 200) };

export default defineConfig({
  test: {
    ...quick.test,
    include: ['test/slow/chaos/*.slow.ts'],
    testTimeout: 300_000,
    maxWorkers: 1,
    provide: { chaos },
  },
});
