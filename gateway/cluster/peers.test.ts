// Two replicas in the test's own process, which start at the same moment as their server's catalogue is read.
import { describe, expect, onTestFinished, test } from 'vitest';
import { route, silent, table, testSidecar, workspace } from '../../guardrails-sidecar/testing/tables.ts';
import { listen } from '../../mcp/server/http/app.ts';
import { hashToken } from '../../routes/credentials.ts';
import { temporaryStore } from '../../store/testing/temporary.ts';
import { startPeople } from '../../testing/people.ts';
import { freePort } from '../../testing/port.ts';
import { startFixture } from '../../testing/fixture.ts';
import { taskClient } from '../../testing/tasks.ts';
import { mock } from '../../testing/servers/odd-servers.ts';
import { modern, post, rpc, session, toolCall } from '../../testing/wire.ts';
import { Gateway } from '../gateway.ts';
import { internalApp } from '../http/internal.ts';
import { publicApp } from '../http/public.ts';

const ADDRESSES = ['127.0.0.2', '127.0.0.3'];
/** Enough workspaces that each replica holds the session of some. */
const NAMES = Array.from({ length: 8 }, (_, at) => `w${at}`);

const send = (url, name, request) =>
  post(url, ...modern(request, { elicitation: {} }, { authorization: `Bearer ${name}` }));

/** The gateways of the test that is running. */
const gateways = [];

async function twoReplicas(
  era = 'legacy',
  isolation = 'workspace',
  others: Record<string, string> = {},
  issuer?: string,
) {
  gateways.length = 0;
  const fixture = await startFixture(['--era', era]);
  onTestFinished(fixture.stop);
  const servers = Object.entries({ s: fixture.url, ...others }).map(([name, url]) => {
    return {
      ...route(name),
      headers: {},
      isolation,
      forwardIdentity: true,
      target: { kind: 'url', transport: 'http', url },
    };
  });
  const workspaces = NAMES.map((name) => ({ ...workspace, name, tokenHash: hashToken(name), grants: [{ name: '*' }] }));
  const routes = { ...table(...servers), workspaces };
  if (issuer) {
    routes.access.oidc = { issuer, audience: 'cortex' };
    workspaces[0].oidc = { groups: ['staff'] };
  }
  const [sidecar, internalPort] = [await testSidecar(servers), await freePort()];
  sidecar.update(routes);

  const urls = [];
  for (const address of ADDRESSES) {
    const gateway = new Gateway({
      log: silent,
      store: await temporaryStore(),
      sidecar: `127.0.0.1:${sidecar.port}`,
      self: { address, internalPort },
    });
    gateway.network.endpointsOf = () => ({ ready: ADDRESSES, all: ADDRESSES });
    const [internal, app] = [
      internalApp(gateway, () => undefined).app,
      await publicApp(gateway, { ownHosts: [], unready: () => undefined }),
    ];
    onTestFinished(() => Promise.all([gateway.close(), app.close(), internal.close()]));
    await listen(internal, { host: address, port: internalPort });
    urls.push(`http://127.0.0.1:${await listen(app, { host: '127.0.0.1', port: 0 })}/mcp`);
    gateway.update(routes);
    gateways.push(gateway);
  }

  for (const url of urls)
    await expect.poll(async () => (await send(url, 'w0', rpc('tools/list'))).result.tools).not.toEqual([]);
  return urls;
}

test("a question that one replica put can be answered at the other, whichever holds the server's session", async () => {
  const urls = await twoReplicas();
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

test("a server is told who the person is, whichever replica holds the person's session", async () => {
  using people = await startPeople();
  for (const url of await twoReplicas('legacy', 'workspace', {}, people.issuer)) {
    const { result } = await post(url, ...modern(toolCall('s_whoami'), {}, await people.as('grace', 'cortex')));
    expect(JSON.parse(result.content[0].text).headers['x-cortex-person-id']).toBe(people.idOf('grace'));
  }
});

describe.each([
  ['legacy', 'workspace'],
  ['legacy', 'shared'],
  ['modern', 'workspace'],
])('at a %s server with isolation %s', (era, isolation) => {
  const YES = { action: 'accept', content: { confirm: true } };

  test('a task is served by both replicas in turn, to clients of both eras', async () => {
    const urls = await twoReplicas(era, isolation);
    for (const name of NAMES.slice(0, 4)) {
      const headers = { authorization: `Bearer ${name}` };
      const client = taskClient(urls, headers);
      const id = await client.start('s_confirm_delete', { filename: name });
      const [key] = Object.keys((await client.reaches('input_required', id)).inputRequests);
      await client.about('update', id, { inputResponses: { [key]: YES } });
      expect((await client.reaches('completed', id)).result.content[0].text).toBe(`Deleted ${name}`);

      const legacy = await session(urls[0], headers);
      const start = async (tool, args) =>
        (await post(urls[0], rpc('tools/call', { name: tool, arguments: args, task: {} }), legacy)).result.task.taskId;
      const ids = [await start('s_slow_compute', { seconds: 0.2 }), await start('s_greet', { name })];
      const results = ids.map(async (taskId) => (await post(urls[1], rpc('tasks/result', { taskId }), legacy)).result);
      expect((await Promise.all(results)).map(({ content }) => content[0].text)).toEqual([
        'Computed',
        `Hello, ${name}!`,
      ]);
      const { tasks } = (await post(urls[1], rpc('tasks/list'), legacy)).result;
      expect(tasks).toMatchObject(ids.map((taskId) => ({ taskId, status: 'completed' })));
    }
  });
});

test('a web link that one replica passed on can be read at the other, by that workspace alone', async () => {
  const uri = 'https://example.com/report';
  const results: Record<string, object> = {
    'tools/call': { content: [{ type: 'resource_link', name: 'report', uri }] },
    'resources/read': { contents: [{ uri, text: 'The report.' }] },
  };
  const linker = await mock(
    ({ id, method }, response) => results[method] && response.end(JSON.stringify({ id, result: results[method] })),
  );
  const [one, other] = await twoReplicas('modern', 'workspace', { linker: linker.url });
  expect((await send(one, 'w0', toolCall('linker_act'))).result.content).toMatchObject([{ uri }]);
  expect((await send(other, 'w0', rpc('resources/read', { uri }))).result.contents).toEqual([
    { uri, text: 'The report.' },
  ]);
  expect((await send(other, 'w1', rpc('resources/read', { uri }))).error.message).toContain('Resource not found');
});

test('a task keeps its server busy until its outcome is fetched, at whichever replica', async () => {
  const urls = await twoReplicas('modern', 'workspace');
  const busy = () => gateways.map(({ registry }) => registry.backends.get('s').usage().busy);
  const [first, other] = urls.map((url) => taskClient(url, { authorization: 'Bearer w0' }));
  const id = await first.start('s_slow_compute', { seconds: 0 });
  expect(busy()).toEqual([true, false]);
  await other.reaches('completed', id);
  await expect.poll(busy).toEqual([false, false]);
});
