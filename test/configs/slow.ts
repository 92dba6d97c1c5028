import { defineConfig } from 'vitest/config';

// These suites use the machine's toolchains and package registries, so they keep its environment variables.
export default defineConfig({
  test: { include: ['test/slow/*.slow.ts'], testTimeout: 600_000, hookTimeout: 600_000, maxWorkers: 1 },
});
