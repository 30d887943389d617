// An agent that starts together with its servers.
import { expect, test } from 'vitest';
import { LIMITS } from '../../mcp/protocol/limits.ts';
import { connect } from '../../testing/clients.ts';
import { server, startDev, workspace } from '../../testing/cortex.ts';
import { freePort } from '../../testing/port.ts';
import { FIXTURE } from '../../testing/fixture.ts';
import { library } from '../../testing/servers/shelf.ts';
import { bearer, post, rpc, toolCall } from '../../testing/wire.ts';

const late = (command: string[]) => ['sh', '-c', 'sleep 1.5; exec "$@"', 'sh', ...command];
const SILENT = { command: ['sleep', '60'] };

test('the first lists, searches and handshakes have a server that was still starting', async () => {
  const slow = server('slow', { command: late(library().command) });
  const finder = workspace('finder', { servers: [{ name: '*' }], toolSearch: true });
  await using dev = await startDev([slow, ...workspace('a'), ...finder], { wait: false });
  const sse = `${dev.origin}/sse`;
  const [list, search, ...clients] = await Promise.all([
    post(sse, rpc('prompts/list'), bearer('a')),
    post(sse, toolCall('cortex_search_tools', { query: 'big' }), bearer('finder')),
    connect('v1', dev.url, { as: 'a' }),
    connect('v1', `${dev.origin}/slow/mcp`, { as: 'a' }),
    connect('v2 modern', `${dev.origin}/slow/mcp`, { as: 'a' }),
  ]);
  expect(list.result.prompts).toHaveLength(2);
  expect(search.result.structuredContent.tools).toMatchObject([{ name: 'slow_big' }]);
  for (const client of clients) {
    await using _ = client;
    expect(client.sdk.getInstructions()).toContain('Be quiet.');
    expect(await client.tools()).toHaveLength(2);
  }
});

test('a call waits for a program that does not listen yet', async () => {
  const port = await freePort();
  const command = late([process.execPath, FIXTURE, '--era', 'legacy', '--transport', 'http', '--port', String(port)]);
  await using dev = await startDev([server('s', { command, port })], { wait: false });
  expect((await post(`${dev.origin}/sse`, toolCall('s_count'))).result.isError).toBeUndefined();
});

test('a server that never answers holds up only those who were granted it, and only once', async () => {
  const servers = [server('silent', SILENT), server('broken', { command: ['false'] }), server('fx', library())];
  const other = workspace('other', { servers: [{ name: 'fx' }, { name: 'broken' }] });
  await using dev = await startDev([...servers, ...workspace('all'), ...other], { wait: false });
  const answered: string[] = [];
  const list = async (as: string) => {
    expect((await post(`${dev.origin}/sse`, rpc('tools/list'), bearer(as))).result.tools).toHaveLength(2);
    answered.push(as);
  };
  await Promise.all([list('all'), list('other')]);
  expect(answered).toEqual(['other', 'all']);
  const again = performance.now();
  await list('all');
  expect(performance.now() - again).toBeLessThan(LIMITS.firstReadMs);
});
