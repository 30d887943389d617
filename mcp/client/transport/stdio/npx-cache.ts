// An install that is cut short can leave npx a folder with no package.json, on which every later start fails.
import { rm } from 'node:fs/promises';

const BROKEN_FOLDER = /^npm error code ENOENT$[^]*^npm error path (.+\/_npx\/[\da-f]{16})\/package\.json$/m;

/** `output` is that of an npx which has ended. The next start then installs anew. */
export async function removeBrokenInstall(output: string): Promise<void> {
  const [, folder] = BROKEN_FOLDER.exec(output) ?? [];
  // If this fails, npm's own error is still the one to report.
  if (folder) await rm(folder, { recursive: true, force: true }).catch(() => {});
}
