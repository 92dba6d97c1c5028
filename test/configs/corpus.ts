import { defineConfig } from 'vitest/config';
import quick from '../../vitest.config.ts';

// The TypeScript project installs its packages, perhaps from a registry with a certificate of its own.
const { NODE_EXTRA_CA_CERTS } = process.env;

export default defineConfig({
  test: {
    ...quick.test,
    include: ['test/slow/{corpus,weak}.slow.ts'],
    testTimeout: 900_000,
    env: NODE_EXTRA_CA_CERTS ? { NODE_EXTRA_CA_CERTS } : {},
  },
});
