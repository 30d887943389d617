import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: 'unit',
          exclude: ['**/node_modules/**', '.tools/**', 'test-e2e/**', 'test-interop/platform/**', 'test-package/**'],
          // The files mostly wait for processes and timers, so even two cores can run two.
          maxWorkers: Math.max(availableParallelism() - 1, 2),
          testTimeout: 30_000,
          hookTimeout: 60_000,
          expect: { poll: { timeout: 15_000 } },
        },
      },
      {
        test: {
          name: 'package',
          include: ['test-package/*.test.ts'],
          testTimeout: 600_000,
          expect: { poll: { timeout: 15_000 } },
        },
      },
      'test-e2e/vitest.config.ts',
    ],
  },
});
