import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/stack/*.rig.ts'],
    setupFiles: ['test/support/offline.ts'],
    testTimeout: 300_000,
    hookTimeout: 300_000,
    fileParallelism: false,
  },
});
