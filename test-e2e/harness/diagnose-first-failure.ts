// Prints the cluster's state at a file's first failure. Once the file has ended, its pods and their logs are gone.
import { afterAll, afterEach } from 'vitest';
import { diagnosis } from './diagnosis.ts';

let [ranTest, diagnosed] = [false, false];

async function diagnose(): Promise<void> {
  if (diagnosed || !process.env.E2E_PROVIDER) return;
  diagnosed = true;
  console.error(await diagnosis());
}

afterEach(async ({ task }) => {
  ranTest = true;
  if (task.result?.state === 'fail') await diagnose();
});

// A failed `beforeAll` skips every test of the file.
afterAll(async () => {
  if (!ranTest) await diagnose();
});
