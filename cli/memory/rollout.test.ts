import { once } from 'node:events';
import { connect, createServer, type AddressInfo } from 'node:net';
import { pipeline } from 'node:stream';
import { expect, onTestFinished } from 'vitest';
import { connect as connectClient } from '../../testing/clients.ts';
import { runCortex } from '../../testing/cortex.ts';
import { CREDENTIAL, testApi } from '../../memory/testing/api.ts';
import { test } from '../../memory/testing/fixtures.ts';

test(
  'busy connections move to the next memory-api, so that the last one can end',
  { timeout: 90_000 },
  async ({ api, mongod }) => {
    await using next = await testApi(mongod.uri('next'));
    await next.as('ada').note('Only the next one holds this.');

    // As with a Service, a connection stays where it was first sent.
    let endpoint = api.url;
    const service = createServer((socket) => {
      pipeline(socket, connect(Number(new URL(endpoint).port), '127.0.0.1'), socket, () => {});
    });
    await once(service.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void service.close());

    const apiUrl = `http://127.0.0.1:${(service.address() as AddressInfo).port}`;
    await using mcp = runCortex(['memory', 'mcp', '--port=0', `--api-url=${apiUrl}`], {
      CORTEX_MEMORY_CREDENTIAL: CREDENTIAL,
    });
    const [url] = await mcp.says(/http:[^"\s]+\/mcp/);
    const credentials = { authorization: `Bearer ${CREDENTIAL}`, 'x-cortex-workspace': 'ada' };
    await using client = await connectClient('v1', url, {
      fetch: (target, init) =>
        fetch(target, { ...init, headers: { ...Object.fromEntries(new Headers(init?.headers)), ...credentials } }),
    });
    const found = async () => (await client.json('search_knowledge', { query: 'holds' })).results.length;

    expect(await found()).toBe(0);
    endpoint = next.url;
    await expect.poll(found, { timeout: 10_000 }).toBe(1);
  },
);
