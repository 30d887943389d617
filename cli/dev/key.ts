// The user's key for `cortex dev`. It is stored, so that the tokens and session ids derived from it outlive a restart.
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { newToken } from '../../routes/credentials.ts';
import { stateFolder } from '../state-folder.ts';

export async function devKey(): Promise<string> {
  const path = join(stateFolder(), 'dev-key');
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  await writeFile(path, newToken(), { flag: 'wx', mode: 0o600 }).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'EEXIST') throw error;
  });
  const key = await readFile(path, 'utf8');
  if (key.length < 32) throw new Error(`${path} holds no key; delete it, and a new one is made`);
  return key;
}
