// Who sees what through the console's API, at two replicas.
import { expect, test, vi } from 'vitest';
import { connect } from '../../testing/clients.ts';
import { fixtureCommand, server, startDev } from '../../testing/cortex.ts';
import { startHosted } from '../connections/testing/hosted.ts';
import { routeTo, twoReplicas } from '../connections/testing/replicas.ts';
import { RawObject } from '../../json/raw.ts';
import { RecentCalls } from './recent-calls.ts';

vi.setConfig({ testTimeout: 90_000 });

async function ask(origin, path, headers = {}, init = {}) {
  const response = await fetch(`${origin}/console/api${path}`, {
    ...init,
    headers: { ...(init.body && { 'content-type': 'application/json' }), ...headers },
  });
  return { status: response.status, body: await response.json() };
}

test('people see their own calls from every replica, and admins see all; a cluster keeps no arguments', async () => {
  using hosted = await startHosted();
  const cortex = await twoReplicas(routeTo({ url: hosted.url }));
  const as = async (name, path, init) => (await ask(cortex.origins[0], path, await cortex.headersOf(name), init)).body;
  await cortex.logIn('ada');
  for (const name of ['ada', 'bob', 'ci']) await cortex.call(name, 'whoami', 1);
  const seenBy = async (name, query = '') =>
    (await as(name, `/calls?${query}`)).calls.map(({ sub, workspace }) => sub ?? workspace);
  expect([await seenBy('ada'), await seenBy('bob', 'caller='), await seenBy('ci')]).toEqual([
    ['ada', 'ada'],
    ['bob'],
    ['ci'],
  ]);
  expect(await seenBy('ada', 'outcome=ok&server=s&text=WHO')).toEqual(['ada']);

  const { id } = (await as('ada', '/calls')).calls.at(-1);
  expect([Object.keys(await as('ada', `/calls/${id}`)), Object.keys(await as('bob', `/calls/${id}`))]).toEqual([
    ['call'],
    ['jsonrpc', 'id', 'error'],
  ]);
  expect(await as('ada', '/servers/s')).toMatchObject({ state: 'ready', tools: 4 });
  expect(await as('ada', '/servers/s')).not.toHaveProperty('output');
  expect(await as('bob', '/servers')).toMatchObject([{ state: 'needs login' }]);
  expect((await as('ada', '/tools/s_whoami', { method: 'POST', body: '{}' })).content[0].text).toBe('whoami by ada');
  expect(cortex.audited('call').at(-1)).toMatchObject({ sub: 'ada', client: 'cortex console' });

  expect(await as('bob', '/connections/s', { method: 'DELETE' })).toEqual({ removed: false });
  expect(await as('ada', '/connections')).toMatchObject([{ server: 's', connected: true }]);

  const { access, workspaces } = cortex.routes;
  const ungranted = workspaces.map((one) => ({ ...one, grants: [] }));
  cortex.update({ workspaces: ungranted });
  expect([await as('bob', '/servers'), (await as('bob', '/servers/s')).error.message]).toEqual([
    [],
    'There is no such server',
  ]);
  cortex.update({ access: { ...access, oidc: { ...access.oidc, adminGroups: ['staff'] } } });
  expect([new Set(await seenBy('bob')), await seenBy('ci')]).toEqual([new Set(['ada', 'bob', 'ci']), ['ci']]);
  expect(await as('bob', '/servers/s')).toHaveProperty('output');
  expect((await as('bob', '/tools/s_whoami', { method: 'POST', body: '{}' })).error.message).toContain('Unknown tool');
});

test("on a laptop only the printed key opens it, never another site's page, and a server may be named console", async () => {
  await using dev = await startDev([server('console', { command: fixtureCommand('legacy') })]);
  const key = { authorization: `Bearer ${/#key=(\S+)/.exec(dev.output())[1]}` };
  const call = { method: 'POST', body: '{}' };
  const statusOf = async (...given) => (await ask(dev.origin, ...given)).status;
  expect([
    await statusOf('/calls'),
    await statusOf('/calls', { authorization: 'Bearer other' }),
    await statusOf('/tools/console_count', {}, call),
  ]).toEqual([401, 401, 401]);
  expect(await statusOf('/tools/console_count', { ...key, origin: 'http://127.0.0.1:1' }, call)).toBe(403);
  expect([
    await statusOf('/tools/console_count', key, { ...call, body: '[' }),
    await statusOf('/tools/console_count', key, call),
  ]).toEqual([400, 200]);
  for (const kind of ['v1', 'v1 over sse']) {
    await using client = await connect(kind, `${dev.origin}/console/mcp`);
    expect(await client.text('greet', { name: 'Ada' })).toBe('Hello, Ada!');
  }
});

test('the kept calls stay within their bounds, and the newest keep their payloads', async () => {
  const recent = new RecentCalls({ withPayloads: true });
  const text = 'x'.repeat(100_000);
  for (let at = 0; at < 1200; at++) {
    const context = {
      call: { method: 'tools/call', params: { text } },
      principal: {},
      granted: { workspace: { name: 'a' } },
      record: { fields: { tool: `t${at}.` } },
    };
    await recent.filter(context, async () => RawObject.of({ text }));
  }
  const detail = (at) => recent.list(undefined, { text: `t${at}.` }).map(({ id }) => recent.detail(undefined, id));
  expect(detail(199)).toEqual([]);
  expect(detail(200)).toEqual([{ call: expect.anything() }]);
  expect(detail(1199)).toMatchObject([{ answer: { isCut: true, text: expect.stringMatching(/^.{65536}$/) } }]);
});
