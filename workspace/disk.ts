// Reads and writes files that an agent may be using at the same moment.
import { chmodSync, mkdirSync, readFileSync, realpathSync, renameSync, existsSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';

export function readIfPresent(path: string): Buffer | undefined {
  try {
    return readFileSync(path);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw error;
  }
}

/** Replaces a file atomically. A symbolic link, such as dotfile tools make, stays a link. */
export function replaceFile(path: string, content: string | Buffer, mode = 0o600): void {
  const target = existsSync(path) ? realpathSync(path) : path;
  const staged = `${target}.cortex-new`;
  mkdirSync(dirname(target), { recursive: true });
  writeFileSync(staged, content, { mode, flush: true });
  chmodSync(staged, mode);
  renameSync(staged, target);
}
