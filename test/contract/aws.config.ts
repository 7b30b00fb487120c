import { defineConfig } from 'vitest/config';

const HOUR = 3_600_000;

if (!/^\d{12}$/.test(process.env.TRUEUP_TEST_ACCOUNT ?? '')) {
  throw new Error(
    'This run creates and deletes real resources, which cost money. Set TRUEUP_TEST_ACCOUNT to the id of the scratch account that your credentials are for.',
  );
}

export default defineConfig({
  test: {
    include: ['test/contract/contract.test.ts'],
    env: { TRUEUP_TEST_CLOUD: 'aws' },
    testTimeout: 2 * HOUR,
    hookTimeout: 2 * HOUR,
  },
});
