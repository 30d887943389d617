// A table that a newer operator wrote cannot come from files, so this gateway runs in the test's own process.
import { expect, onTestFinished, test } from 'vitest';
import { route, silent, table, testSidecar, workspace } from '../guardrails-sidecar/testing/tables.ts';
import { listen } from '../mcp/server/http/app.ts';
import { TABLE_VERSION } from '../routes/version.ts';
import { temporaryStore } from '../store/testing/temporary.ts';
import { modern, post, rpc, toolCall } from '../testing/wire.ts';
import { Gateway } from './gateway.ts';
import { modernServer } from './guardrails/testing/server.ts';
import { publicApp } from './http/public.ts';

const NEWER = { minVersion: TABLE_VERSION + 1 };

async function start() {
  let calls = 0;
  const target = { kind: 'url', transport: 'http', url: await modernServer(() => (calls++, { content: [] })) };
  const servers = ['a', 'b'].map((name) => ({ ...route(name), target }));
  const alice = { ...workspace, anonymous: true, grants: [{ name: '*' }] };
  const understood = { ...table(...servers), workspaces: [alice] };
  // The sidecar keeps the first table, so that each refusal is the gateway's own.
  const gateway = new Gateway({
    log: silent,
    store: await temporaryStore(),
    sidecar: `127.0.0.1:${(await testSidecar(servers)).port}`,
  });
  const app = await publicApp(gateway, { ownHosts: [], unready: () => undefined });
  onTestFinished(() => Promise.all([gateway.close(), app.close()]));
  const url = `http://127.0.0.1:${await listen(app, { host: '127.0.0.1', port: 0 })}/mcp`;
  const send = (request: object) => post(url, ...modern(request));
  const tools = async () => (await send(rpc('tools/list'))).result.tools.map(({ name }) => name);
  gateway.update(understood);
  await expect.poll(tools).toEqual(['a_act', 'a_other', 'b_act', 'b_other']);
  return { gateway, understood, send, tools, calls: () => calls };
}

test('a server with a restriction of a newer release is neither listed nor called, and the others are', async () => {
  const { gateway, understood, send, tools, calls } = await start();
  const [a, b] = understood.servers;
  gateway.update({ ...understood, servers: [{ ...a, ...NEWER }, b] });
  expect(await tools()).toEqual(['b_act', 'b_other']);
  expect((await send(toolCall('a_act'))).error.message).toContain('Finish the upgrade');
  expect(calls()).toBe(0);
  expect((await send(toolCall('b_act'))).result.content).toEqual([]);
});

test.each(['workspace', 'table'])('a %s with a restriction of a newer release is refused', async (part) => {
  const { gateway, understood, send, calls } = await start();
  const newer = part === 'table' ? NEWER : { workspaces: [{ ...understood.workspaces[0], ...NEWER }] };
  gateway.update({ ...understood, ...newer });
  for (const request of [rpc('tools/list'), toolCall('a_act')])
    expect((await send(request)).error.message).toContain('Finish the upgrade');
  expect(calls()).toBe(0);
  gateway.update(understood);
  expect((await send(toolCall('a_act'))).result.content).toEqual([]);
});
