import { defineConfig } from 'vitest/config';
import e2e from '../../test-e2e/vitest.config.ts';

export default defineConfig({
  test: {
    ...e2e.test,
    name: 'platform',
    root: import.meta.dirname,
    setupFiles: ['../../test-e2e/harness/diagnose-first-failure.ts'],
    testTimeout: 600_000,
  },
});
