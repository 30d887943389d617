import { describe, expect, test, vi } from 'vitest';
import { revoke } from '../../store/revocations.ts';
import { post, rpc, session, toolCall } from '../../testing/wire.ts';
import { LIMITS } from '../oauth/limits.ts';
import { discover } from './provider/discovery.ts';
import { clientAt } from './provider/client-identity.ts';
import { REGISTRATIONS } from './records.ts';
import { startHosted } from './testing/hosted.ts';
import { linkIn, routeTo, twoReplicas } from './testing/replicas.ts';

vi.setConfig({ testTimeout: 90_000 });

const EXPIRED = ({ tokens }) => ({ tokens: { ...tokens, dueAt: 1, expiresAt: 1 } });
const LINK = expect.stringContaining('/oauth/connect/s?');

describe.each(['legacy', 'modern'] as const)('at a %s server with no more spec than its url', (era) => {
  test.each(['workspace', 'shared'])(
    'with isolation %s, two people and a token each act as themselves',
    async (isolation) => {
      using hosted = await startHosted({ era });
      const cortex = await twoReplicas(routeTo({ url: hosted.url, isolation }));
      expect(await cortex.tools('ada')).toEqual(['s_login']);
      expect((await cortex.logIn('ada')).page.text).toContain('Connected to s');
      expect(await cortex.tools('bob', 1)).toEqual(['s_login']);
      for (const name of ['bob', 'ci']) await cortex.logIn(name);

      for (const at of [0, 1]) {
        for (const name of ['ada', 'bob', 'ci']) {
          expect(await cortex.text(name, 'whoami', at)).toBe(`whoami by ${name}`);
          expect(await cortex.tools(name, at)).toEqual(['s_whoami', 's_write', 's_half', `s_only-${name}`]);
          const url = `${cortex.origins[at]}/mcp`;
          const { result } = await post(url, toolCall('s_whoami'), await session(url, await cortex.headersOf(name)));
          expect(result.content).toEqual([{ type: 'text', text: `whoami by ${name}` }]);
        }
        expect(await cortex.text('bob', 'only-ada', at)).toContain('Unknown tool');
        expect((await cortex.send('bob', rpc('server/discover'), at)).result.instructions).toMatch(/\nFor bob$/);
        expect(await cortex.tools('eve', at)).toEqual(['s_login']);
        expect(cortex.gateways[at].registry.offered.get('s').catalogue.store()).not.toMatch(/ada|bob/);
      }
      expect([...hosted.seen.sessions.values()].filter((accounts) => accounts.size !== 1)).toEqual([]);
      if (era === 'legacy') expect(new Set(hosted.seen.streams)).toEqual(new Set(['ada', 'bob', 'ci']));
      expect(hosted.seen.registrations).toBe(1);
      expect(cortex.audited('upstream login').map(({ sub, workspace }) => sub ?? workspace)).toEqual([
        'ada',
        'bob',
        'ci',
      ]);
    },
  );

  test('a hundred calls at expiry over two replicas make one refresh and no failure', async () => {
    using hosted = await startHosted({ era });
    const cortex = await twoReplicas(routeTo({ url: hosted.url }));
    await cortex.logIn('ada');
    for (const round of [1, 2]) {
      for (const at of [0, 1]) await cortex.text('ada', 'whoami', at);
      hosted.refuseTokens();
      await cortex.edit(EXPIRED);
      const answers = await Promise.all(Array.from({ length: 100 }, (_, at) => cortex.text('ada', 'whoami', at % 2)));
      expect(new Set(answers)).toEqual(new Set(['whoami by ada']));
      expect(hosted.seen.grants).toEqual(['authorization_code', ...Array(round).fill('refresh_token')]);
    }
    for (const token of hosted.seen.issued) expect(JSON.stringify(cortex.logged)).not.toContain(token);
  });
});

async function loggedIn(spec = {}) {
  const hosted = await startHosted();
  const cortex = await twoReplicas(routeTo({ url: hosted.url, ...spec }));
  await cortex.logIn('ada');
  for (const at of [0, 1]) expect(await cortex.text('ada', 'whoami', at)).toBe('whoami by ada');
  hosted.seen.ran.length = 0;
  return { hosted, cortex, [Symbol.dispose]: hosted[Symbol.dispose] };
}

test('a token that the server drops early is renewed, and the call that it refused unread is sent again', async () => {
  using all = await loggedIn();
  all.hosted.refuseTokens();
  expect(await all.cortex.text('ada', 'whoami')).toBe('whoami by ada');
  expect(all.hosted.seen.ran).toEqual(['whoami']);
});

test('a result that quotes the token reaches the caller without it', async () => {
  using all = await loggedIn();
  const { result } = await all.cortex.send('ada', toolCall('s_whoami', { quote: true }));
  expect(result).toMatchObject({ isError: true, content: [{ text: 'The API refused Bearer [REDACTED]' }] });
});

test("the audit names a denied tool that only the caller's own login lists", async () => {
  using all = await loggedIn({ tools: { deny: ['write'] } });
  expect(await all.cortex.text('ada', 'write')).toContain('Unknown tool');
  expect(all.cortex.audited('call').at(-1)).toMatchObject({ sub: 'ada', tool: 'write', by: 'grant' });
});

test('a caller who waits for their login uses up no allowance of their address', async () => {
  using all = await loggedIn();
  const statusOf = async (name) => {
    const headers = await all.cortex.headersOf(name);
    const response = await fetch(`${all.cortex.origins[0]}/oauth/connect/s/login`, { headers });
    return response.text().then(() => response.status);
  };
  for (let count = 0; count < LIMITS.requestsPerMinute; count++) await statusOf('ci');
  expect([await statusOf('ci'), await statusOf('bob')]).toEqual([429, 200]);
});

test('a call that alone is refused may have run, and is not sent again', async () => {
  using all = await loggedIn();
  expect(await all.cortex.text('ada', 'half')).toContain('may have run in part');
  expect(all.hosted.seen.ran).toEqual(['half']);
});

test("a provider's outage ends no login, and a token that is only due goes on working", async () => {
  using all = await loggedIn();
  const { hosted, cortex } = all;
  hosted.state.providerDown = true;
  await cortex.edit(({ tokens }) => ({ tokens: { ...tokens, dueAt: 1 } }));
  expect(await cortex.text('ada', 'whoami')).toBe('whoami by ada');
  await cortex.edit(EXPIRED);
  expect(await cortex.text('ada', 'whoami')).toContain('renewing the login failed');
  hosted.state.providerDown = false;
  await cortex.edit(() => ({ retryAt: undefined }));
  expect(await cortex.text('ada', 'whoami')).toBe('whoami by ada');
});

test('a grant that the provider has ended is dropped and audited, and the caller gets a link', async () => {
  using all = await loggedIn();
  const { hosted, cortex } = all;
  await hosted.revokeGrants();
  expect(await cortex.text('ada', 'whoami')).toEqual(LINK);
  expect(cortex.audited('upstream login lost')).toMatchObject([
    { sub: 'ada', server: 's', reason: expect.stringContaining('invalid_grant') },
  ]);
  await expect.poll(() => cortex.tools('ada', 1)).toEqual(['s_login']);
});

test('a scope that the server demands is added to those of the login, and asked for once', async () => {
  using all = await loggedIn();
  const { hosted, cortex } = all;
  const link = linkIn(await cortex.call('ada', 'write', 1));
  expect((await fetch(link.replace('scope=write', 'scope=admin'))).status).toBe(403);
  await cortex.follow('ada', link);
  expect(await cortex.text('ada', 'write', 1)).toBe('write by ada');
  expect(cortex.logins()[0][1].scope).toBe('read offline_access write');
  expect(hosted.seen.ran).toEqual(['write']);

  await cortex.logIn('bob');
  await cortex.edit(() => ({ scope: 'read write' }));
  expect(await cortex.text('bob', 'write')).toBe('Server "s" wants a scope for this that the login was not given.');
});

test('spec.oauth.scopes is never widened', async () => {
  using all = await loggedIn({ oauth: { scopes: ['read'] } });
  expect(await all.cortex.text('ada', 'write')).toContain('spec.oauth.scopes does not give');
});

test('a server that lists its tools to anyone gives the link at the first call', async () => {
  using hosted = await startHosted({ openLists: true });
  const cortex = await twoReplicas(routeTo({ url: hosted.url }));
  for (const name of ['ada', 'bob', 'ci']) {
    expect(await cortex.tools(name)).toEqual(['s_whoami', 's_write', 's_half']);
    for (const at of [0, 1]) expect(await cortex.text(name, 'whoami', at)).toEqual(LINK);
    await cortex.logIn(name);
    expect(await cortex.text(name, 'whoami', 1)).toBe(`whoami by ${name}`);
  }
});

test('the tool for logging in passes every filter and pin, which then hold for the lists of each account', async () => {
  using hosted = await startHosted();
  const cortex = await twoReplicas(
    routeTo({ url: hosted.url, tools: { allow: ['w*'], pin: `sha256:${'0'.repeat(64)}` } }),
  );
  cortex.update({
    workspaces: cortex.routes.workspaces.map((one) => ({
      ...one,
      grants: [{ name: 's', tools: { allow: ['whoami', 'half'] } }],
    })),
  });
  expect(await cortex.tools('ada')).toEqual(['s_login']);
  const { browser } = await cortex.logIn('ada');
  expect(await cortex.tools('ada')).toEqual([]);
  const [pin] = /sha256:[\w+:]+/.exec((await browser.visit(`${cortex.origins[0]}/oauth/connect/s`)).text);
  cortex.update({ servers: [routeTo({ url: hosted.url, tools: { allow: ['w*'], pin } })] });
  expect(await cortex.tools('ada')).toEqual(['s_whoami']);
});

test('a server whose url is edited gets no token of the earlier one', async () => {
  using all = await loggedIn();
  const { hosted, cortex } = all;
  // This server would take the token, if it were sent.
  cortex.update({ servers: [routeTo({ url: `${hosted.url}/other` })] });
  await expect.poll(() => cortex.text('ada', 'whoami')).toEqual(LINK);
  await expect.poll(() => hosted.seen.streams).toEqual([]);
  expect(hosted.seen.ran).toEqual([]);
});

test('revoking a person, and deleting a workspace or a server, drop the logins that only they could use', async () => {
  using all = await loggedIn();
  const { hosted, cortex } = all;
  for (const name of ['bob', 'ci']) await cortex.logIn(name);
  const holders = () => cortex.logins().map(([, { account }]) => account.person?.subject ?? account.workspace);
  const [{ servers, workspaces }] = [{ ...cortex.routes }];

  cortex.update({ servers: [], unroutedServers: ['s'], workspaces: [], unrouted: ['ci', 'team'] });
  cortex.update({ servers, unroutedServers: [], workspaces, unrouted: [] });
  expect(await cortex.text('ci', 'whoami')).toBe('whoami by ci');
  await revoke(cortex.gateways[1].store, 'ada');
  await expect.poll(holders).toEqual(['bob', 'ci']);
  await expect.poll(() => hosted.seen.streams).not.toContain('ada');
  cortex.update({ workspaces: workspaces.map((one) => ({ ...one, uid: '2/b' })) });
  expect(await cortex.text('ci', 'whoami')).toEqual(LINK);
  await expect.poll(holders).toEqual(['bob']);
  cortex.update({ servers: [] });
  await expect.poll(() => [holders(), cortex.gateways[0].store.entries(REGISTRATIONS)]).toEqual([[], []]);
  await expect
    .poll(() => cortex.audited('upstream logout').map(({ reason }) => reason))
    .toEqual(['the person was revoked', 'its workspace was deleted', 'its server was deleted']);
});

test('a person finds their logins on a page, and disconnects one', async () => {
  using hosted = await startHosted();
  const cortex = await twoReplicas(routeTo({ url: hosted.url }));
  const [{ browser }, page] = [await cortex.logIn('ada'), `${cortex.origins[0]}/oauth/connect`];
  expect((await browser.visit(page)).text).toContain('s</a>: connected');
  await browser.visit(`${page}/s`, { form: { action: 'disconnect' } });
  expect((await browser.visit(page)).text).toContain('s</a>: not connected');
  await expect.poll(() => cortex.text('ada', 'whoami', 1)).toEqual(LINK);
  expect(cortex.audited('upstream logout')).toMatchObject([{ sub: 'ada', server: 's', address: '127.0.0.1' }]);
});

test("a server in a pod takes the caller's token from the issuer and the application that its spec names", async () => {
  const callback = 'http://127.0.0.1/oauth/upstream/s/callback';
  const application = { client_id: 'app', client_secret: 'its-secret', application_type: 'native' };
  const grants = { redirect_uris: [callback], grant_types: ['authorization_code', 'refresh_token'] };
  using hosted = await startHosted({ clients: [{ ...application, ...grants }], openLists: true });
  const clientSecretFrom = { secretKeyRef: { name: 'app', key: 'its-secret' } };
  const oauth = { issuer: hosted.issuer, clientId: 'app', clientSecretFrom, scopes: ['read'] };
  const cortex = await twoReplicas(routeTo({ image: 'server', port: Number(new URL(hosted.url).port), oauth }));
  await cortex.logIn('ada');
  expect(await cortex.text('ada', 'whoami', 1)).toBe('whoami by ada');
  expect(await cortex.text('bob', 'whoami', 1)).toEqual(LINK);
  expect(JSON.stringify(cortex.logins())).not.toContain('its-secret');
});

test('at an https URL, Cortex is known by the document that it serves, unless the spec says to register', async () => {
  using hosted = await startHosted();
  const origin = 'https://cortex.example.com';
  const cortex = await twoReplicas(routeTo({ url: hosted.url }), { origin });
  const { connections } = cortex.gateways[0];
  const { metadata } = await discover(routeTo({ url: hosted.url }), connections);
  const provider = { metadata: { ...metadata, client_id_metadata_document_supported: true } };
  const idWith = async (oauth) =>
    (await clientAt(routeTo({ url: hosted.url, oauth }), provider, connections, false)).client_id;
  const document = await (await fetch((await idWith()).replace(origin, cortex.origins[1]))).json();
  expect(document).toMatchObject({ client_id: await idWith(), redirect_uris: [`${origin}/oauth/upstream/s/callback`] });
  expect(hosted.seen.registrations).toBe(0);
  expect(await idWith({ dynamicRegistration: true })).not.toContain(origin);
  expect(hosted.seen.registrations).toBe(1);
});
