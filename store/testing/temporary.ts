// A store in a file that goes when the test ends. Opened again with the same folder, it is another replica's view.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { FileHome } from '../file-home.ts';
import { Store } from '../store.ts';

export function temporaryFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'cortex-store-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export async function temporaryStore(folder = temporaryFolder()) {
  const store = new Store(new FileHome(join(folder, 'store.db'), 'the key of the tests'), (error) =>
    console.error(error),
  );
  onTestFinished(() => store[Symbol.dispose]());
  await store.loaded;
  return store;
}
