import { defineConfig } from 'vitest/config';
import base from '../../vitest.config.ts';

export default defineConfig({
  test: {
    ...base.test,
    include: ['test/contract/contract.test.ts', 'test/**/*.moto.ts'],
    globalSetup: ['test/support/moto.ts'],
    env: { TRUEUP_TEST_CLOUD: 'moto' },
    testTimeout: 180_000,
    hookTimeout: 180_000,
  },
});
