// Two replicas in the test's own process, which start at the same moment as their server's catalogue is read.
import { expect, onTestFinished, test } from 'vitest';
import { route, silent, table, testSidecar, workspace } from '../../guardrails-sidecar/testing/tables.ts';
import { listen } from '../../mcp/server/http/app.ts';
import { hashToken } from '../../routes/credentials.ts';
import { freePort } from '../../testing/port.ts';
import { startFixture } from '../../testing/fixture.ts';
import { modern, post, rpc, toolCall } from '../../testing/wire.ts';
import { Gateway } from '../gateway.ts';
import { internalApp } from '../http/internal.ts';
import { publicApp } from '../http/public.ts';

const ADDRESSES = ['127.0.0.2', '127.0.0.3'];
/** Enough workspaces that each replica holds the session of some. */
const NAMES = Array.from({ length: 8 }, (_, at) => `w${at}`);

test("a question that one replica put can be answered at the other, whichever holds the server's session", async () => {
  const fixture = await startFixture(['--era', 'legacy']);
  onTestFinished(fixture.stop);
  const target = { kind: 'url', transport: 'http', url: fixture.url };
  const server = { ...route('s'), headers: {}, isolation: 'workspace', target };
  const workspaces = NAMES.map((name) => ({ ...workspace, name, tokenHash: hashToken(name), grants: [{ name: '*' }] }));
  const routes = { ...table(server), workspaces };
  const [sidecar, internalPort] = [await testSidecar([server]), await freePort()];
  sidecar.update(routes);

  const urls = [];
  for (const address of ADDRESSES) {
    const gateway = new Gateway({ log: silent, sidecar: `127.0.0.1:${sidecar.port}`, self: { address, internalPort } });
    gateway.network.endpointsOf = () => ({ ready: ADDRESSES, all: ADDRESSES });
    const [internal, app] = [
      internalApp(gateway, () => undefined).app,
      await publicApp(gateway, { ownHosts: [], unready: () => undefined }),
    ];
    onTestFinished(() => Promise.all([gateway.close(), app.close(), internal.close()]));
    await listen(internal, { host: address, port: internalPort });
    urls.push(`http://127.0.0.1:${await listen(app, { host: '127.0.0.1', port: 0 })}/mcp`);
    gateway.update(routes);
  }

  const send = (url, name, request) =>
    post(url, ...modern(request, { elicitation: {} }, { authorization: `Bearer ${name}` }));
  for (const url of urls)
    await expect.poll(async () => (await send(url, 'w0', rpc('tools/list'))).result.tools).not.toEqual([]);
  for (const name of NAMES) {
    for (const [asked, answered] of [urls, urls.toReversed()]) {
      const call = toolCall('s_ask', { message: 'Which?' });
      const { requestState, inputRequests } = (await send(asked, name, call)).result;
      const inputResponses = { [Object.keys(inputRequests)[0]]: { action: 'accept', content: { answer: name } } };
      const reply = await send(answered, name, { ...call, params: { ...call.params, requestState, inputResponses } });
      expect(reply.error?.message ?? reply.result.content[0].text).toContain(name);
    }
  }
});
