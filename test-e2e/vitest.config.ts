import { defineProject } from 'vitest/config';

export default defineProject({
  test: {
    name: 'e2e',
    // The files share one cluster.
    fileParallelism: false,
    setupFiles: ['./harness/diagnose-first-failure.ts'],
    testTimeout: 300_000,
    hookTimeout: 400_000,
    expect: { poll: { timeout: 60_000, interval: 500 } },
  },
});
