import { defineConfig } from 'vitest/config';

// These suites use this machine's own toolchains and package registries, so its environment is left as it is.
export default defineConfig({
  test: { include: ['test/slow/*.slow.ts'], testTimeout: 600_000, hookTimeout: 600_000, maxWorkers: 1 },
});
