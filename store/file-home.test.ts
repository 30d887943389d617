import { mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { afterAll, expect, test } from 'vitest';
import { FileHome } from './file-home.ts';
import { Store } from './store.ts';
import { storeSuite } from './testing/suite.ts';

const folder = mkdtempSync(join(tmpdir(), 'cortex-store-'));
const path = join(folder, 'state', 'store.db');
afterAll(() => rmSync(folder, { recursive: true }));

async function open(key = 'the key', errors: Error[] = []) {
  const store = new Store(new FileHome(path, key), (error) => errors.push(error));
  await store.loaded;
  return store;
}

storeSuite(open, async () => {
  using database = new DatabaseSync(path);
  return JSON.stringify(database.prepare('SELECT * FROM records').all());
});

test("the file is private, and neither another key nor another record's text opens a record", async () => {
  const roles = { name: 'role', limit: 10 };
  using store = await open();
  await store.put(roles, 'ada', 'admin');
  await store.put(roles, 'bob', 'guest');
  expect(statSync(path).mode & 0o777).toBe(0o600);

  const errors: Error[] = [];
  using stranger = await open('another key', errors);
  expect([stranger.entries(roles), String(errors)]).toEqual([[], expect.stringContaining('cannot be opened')]);

  using database = new DatabaseSync(path);
  database.exec(
    "UPDATE records SET sealed = (SELECT sealed FROM records WHERE name LIKE 'role-%' ORDER BY version) WHERE name LIKE 'role-%'",
  );
  expect([await store.read(roles, 'ada'), await store.read(roles, 'bob')]).toEqual(['admin', undefined]);
});
