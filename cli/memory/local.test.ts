// The example under `cortex dev`, as `make run-memory` runs it, and `cortex memory ingest` through that gateway.
import { mkdir, mkdtempDisposable, readFile, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { CORTEX, REPOSITORY, runCortex, startDev, tokenOf, workspace } from '../../testing/cortex.ts';
import { callApi } from '../../memory/core/client.ts';
import { MONGOD, noMongod } from '../../memory/testing/mongod.ts';
import { freePort } from '../../testing/port.ts';

test.skipIf(noMongod)(
  'a folder is ingested through the gateway, and kept between runs',
  { timeout: 120_000 },
  async () => {
    await using folder = await mkdtempDisposable(join(tmpdir(), 'cortex-memory-'));
    const files = {
      '.git/HEAD': '',
      'docs/a.md': '```\n# not this\n```\n# Deploying\nUse the blue pool.',
      'docs/deep/b.txt': 'Green pools are spare.',
      'docs/empty.md': '',
      'docs/latin1.md': Buffer.from([0xe9, 0x20]),
      'docs/node_modules/c.md': 'pool',
      'docs/.hidden/d.md': 'pool',
    };
    for (const [name, content] of Object.entries(files)) {
      await mkdir(dirname(join(folder.path, 'shop', name)), { recursive: true });
      await writeFile(join(folder.path, 'shop', name), content);
    }
    const [port, apiPort, mongodbPort] = await Promise.all([freePort(), freePort(), freePort()]);
    const example = parse(await readFile(join(REPOSITORY, 'examples/memory/memory.yaml'), 'utf8'));
    expect(join(REPOSITORY, 'examples/memory', example.spec.command[1])).toBe(CORTEX);
    example.spec = {
      command: example.spec.command.with(1, CORTEX),
      args: [`--port=${port}`, `--api-port=${apiPort}`, `--mongodb-port=${mongodbPort}`, `--data=${folder.path}/data`],
      port,
    };
    const env = { PATH: `${process.env.PATH}:${dirname(MONGOD)}` };
    const ready = (origin: string, token = '') =>
      expect
        .poll(
          async () => {
            const headers = { 'content-type': 'application/json', ...(token && { authorization: `Bearer ${token}` }) };
            const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/list' });
            return (await fetch(`${origin}/memory/sse`, { method: 'POST', headers, body })).text();
          },
          { timeout: 40_000 },
        )
        .toContain('ingest_document');

    async function ingest(origin: string, args: string[] = [], CORTEX_TOKEN = '') {
      const run = runCortex(['memory', 'ingest', join(folder.path, 'shop/docs'), '--url', origin, ...args], {
        CORTEX_TOKEN,
      });
      return { code: await run.closed, lines: run.output().trim().split('\n') };
    }
    const search = async () =>
      (await callApi(`http://127.0.0.1:${apiPort}`, 'search', { body: { query: 'pool' } })).results;

    {
      await using dev = await startDev([example], { env });
      await ready(dev.origin);
      expect(await ingest(dev.origin)).toEqual({
        code: 1,
        lines: [
          expect.stringMatching(/^Left out/),
          expect.stringMatching(/^Left out/),
          '[1/4] created shop/docs/a.md',
          '[2/4] created shop/docs/deep/b.txt',
          '[3/4] empty shop/docs/empty.md',
          '[4/4] failed shop/docs/latin1.md: it is not UTF-8 text',
          '2 created, 1 empty, 1 failed',
        ],
      });
      await writeFile(join(folder.path, 'shop/docs/latin1.md'), 'é');
      expect(await ingest(dev.origin)).toMatchObject({
        code: 0,
        lines: expect.arrayContaining(['1 created, 2 unchanged, 1 empty']),
      });
    }

    const limited = { servers: [{ name: 'memory' }], rateLimit: { callsPerMinute: 60 } };
    await using dev = await startDev([example, ...workspace('ada', limited)], { env });
    await ready(dev.origin, tokenOf('ada'));
    expect((await search()).map(({ title }) => title).sort()).toEqual(['Deploying', 'b']);
    expect((await ingest(dev.origin)).lines.at(-1)).toContain('set CORTEX_TOKEN');
    // More files than the rate limit lets through at once.
    for (let n = 0; n < 60; n++) await writeFile(join(folder.path, `shop/docs/more-${n}.md`), 'More.');
    expect((await ingest(dev.origin, ['--shared', '--prefix=team'], tokenOf('ada'))).lines.at(-1)).toBe(
      '63 created, 1 empty',
    );
    expect(await search()).toContainEqual(expect.objectContaining({ owner: 'ada', source: 'team/a.md', shared: true }));
  },
);

test.skipIf(noMongod)(
  'after `kill -9`, mongod ends too, and a restart at once has the data',
  { timeout: 120_000 },
  async () => {
    await using folder = await mkdtempDisposable(join(tmpdir(), 'cortex-memory-'));
    const [apiPort, mongodbPort] = await Promise.all([freePort(), freePort()]);
    const ports = ['--port=0', `--api-port=${apiPort}`, `--mongodb-port=${mongodbPort}`];
    const start = () => runCortex(['memory', 'local', ...ports, `--mongod=${MONGOD}`, `--data=${folder.path}`]);
    const call = (path: string, body: object) => callApi(`http://127.0.0.1:${apiPort}`, path, { body });
    await using first = start();
    await first.says(/listening/);
    const { id } = await call('notes', { content: 'Kept.' });
    first.child.kill('SIGKILL');
    await using second = start();
    await second.says(/listening/);
    expect(await call('search', { query: 'kept' })).toMatchObject({ results: [{ id }] });
  },
);
