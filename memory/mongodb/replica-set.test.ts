import { mkdtempDisposable, readFile, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { testApi } from '../testing/api.ts';
import { noMongod, testMongod } from '../testing/mongod.ts';
import { CACHE_SETTINGS, startMongod } from './local.ts';
import { ensureReplicaSet } from './replica-set.ts';

test.skipIf(noMongod)(
  'three members are set up twice at once, and outlive their primary',
  { timeout: 150_000 },
  async () => {
    await using folder = await mkdtempDisposable(join(tmpdir(), 'cortex-key-'));
    const key = 'theKeyOfThisTest';
    await writeFile(join(folder.path, 'key'), key, { mode: 0o400 });
    await using stack = new AsyncDisposableStack();
    const start = async () => stack.use(await testMongod({ initiate: false, args: [`--keyFile=${folder.path}/key`] }));
    const mongods = await Promise.all([start(), start(), start()]);
    const members = mongods.map(({ host }) => host);
    const ensure = (count: number) =>
      ensureReplicaSet(
        { members: members.slice(0, count), key, user: { name: 'memory', password: 'pw', database: 'kept' } },
        { patienceMs: 60_000 },
      );

    await Promise.all([ensure(1), ensure(1)]);
    await Promise.all([ensure(3), ensure(3)]);
    await using api = await testApi(`mongodb://memory:pw@${members[0]}/kept?replicaSet=rs0`);
    const ada = api.as('ada');
    const id = await ada.note('replicated');
    await mongods[0].kill();
    await expect.poll(() => ada.find('replicated'), { timeout: 60_000 }).toEqual([id]);
    expect(await ada.read(await ada.note('afterwards'))).toMatchObject({ content: 'afterwards' });
  },
);

test('a mongod that is not installed is reported with the remedy', async () => {
  await using folder = await mkdtempDisposable(join(tmpdir(), 'cortex-data-'));
  const program = join(folder.path, 'mongod');
  await expect(startMongod({ program, data: folder.path, port: 1 })).rejects.toThrow('install MongoDB 7.0');
});

test("the cluster's mongod has the cache settings that the tests and the benchmark run with", async () => {
  const manifest = await readFile(join(import.meta.dirname, '../../manifests/memory/mongodb.yaml'), 'utf8');
  for (const setting of CACHE_SETTINGS) expect(manifest).toContain(`- ${setting}\n`);
});
