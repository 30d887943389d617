// What must not lead to a login.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { tokenOf } from '../../testing/cortex.ts';
import { browserOf } from '../../testing/provider.ts';
import { discover } from './provider/discovery.ts';
import { startHosted } from './testing/hosted.ts';
import { linkIn, routeTo, twoReplicas } from './testing/replicas.ts';

const CONNECT = { form: { action: 'connect' } };

async function started(spec = {}, access = {}) {
  const hosted = await startHosted();
  onTestFinished(hosted[Symbol.dispose]);
  const cortex = await twoReplicas(routeTo({ url: hosted.url, ...spec }), access);
  const linkOf = async (name) => linkIn(await cortex.call(name, 'login'));
  /** The URL to which the provider sends the browser back. */
  const answered = async (name) => cortex.follow(name, await linkOf(name), `${cortex.origins[0]}/oauth/upstream/`);
  return { hosted, cortex, linkOf, answered };
}

test('a link that another person opens is refused, and audited', async () => {
  const { hosted, cortex, linkOf } = await started();
  const [link, bob] = [await linkOf('ada'), browserOf('bob')];
  expect(await bob.visit(link)).toMatchObject({ status: 403, text: expect.stringContaining('for someone else') });
  expect((await bob.visit(link, CONNECT)).status).toBe(403);
  expect((await browserOf('nobody').visit(link, CONNECT)).status).toBe(403);
  expect(bob.history.filter((url) => url.startsWith(hosted.issuer))).toEqual([]);
  expect(cortex.audited('upstream login refused')).toMatchObject([{ sub: 'bob' }, { sub: 'bob' }]);
});

test("a workspace's link needs its token typed into the page, and no person's login or HTTP Basic will do", async () => {
  const { hosted, cortex, linkOf } = await started();
  const [link, ada] = [await linkOf('ci'), browserOf('ada')];
  await ada.visit(`${cortex.origins[0]}/oauth/connect`);
  expect((await ada.visit(link)).text).toContain('Everyone who has the token of workspace ci will act as you');
  expect((await ada.visit(link, CONNECT)).status).toBe(403);
  expect((await ada.visit(link, { form: { token: tokenOf('other') } })).status).toBe(401);
  const post = (headers, body) => fetch(link, { method: 'POST', headers, body, redirect: 'manual' });
  expect((await post({ authorization: `Basic ${btoa(`ci:${tokenOf('ci')}`)}` })).status).toBe(403);
  expect((await post({ origin: 'https://example.com' }, new URLSearchParams({ token: tokenOf('ci') }))).status).toBe(
    403,
  );
  expect(hosted.seen.registrations).toBe(0);
});

test('a callback in another browser is refused, and its state is used up', async () => {
  const { hosted, cortex, answered } = await started();
  const { browser, page } = await answered('ada');
  expect(await browserOf('bob').visit(page.url)).toMatchObject({
    status: 403,
    text: expect.stringContaining('another browser'),
  });
  expect((await browser.visit(page.url)).status).toBe(403);
  expect([hosted.seen.grants, cortex.logins()]).toEqual([[], []]);
});

test('a state counts once, even when both replicas are given it at the same moment', async () => {
  const { hosted, cortex, answered } = await started();
  const { browser, page } = await answered('ada');
  const [{ pathname, search }, headers] = [new URL(page.url), { cookie: browser.cookie(page.url) }];
  const statuses = [0, 1, 0, 1].map(
    async (at) => (await fetch(cortex.origins[at] + pathname + search, { headers })).status,
  );
  expect((await Promise.all(statuses)).sort((a, b) => a - b)).toEqual([200, 403, 403, 403]);
  expect(hosted.seen.grants).toEqual(['authorization_code']);
});

test("a code that comes to another server's callback is not redeemed", async () => {
  const { hosted, cortex, answered } = await started();
  cortex.update({ servers: [...cortex.routes.servers, routeTo({ url: hosted.url }, 't')] });
  const { browser, page } = await answered('ada');
  expect((await browser.visit(page.url.replace('/upstream/s/', '/upstream/t/'))).status).toBe(403);
  expect(hosted.seen.grants).toEqual([]);
});

test('a caller who was not granted the server can neither log in to it nor learn that it exists', async () => {
  const { cortex } = await started();
  cortex.update({ workspaces: cortex.routes.workspaces.map((one) => ({ ...one, grants: [] })) });
  for (const name of ['s', 'none'])
    expect((await browserOf('ada').visit(`${cortex.origins[0]}/oauth/connect/${name}`)).status).toBe(404);
});

test('a metadata URL or an issuer at a refused address is never fetched', async () => {
  const { hosted, cortex } = await started({}, { privateRanges: [] });
  let requests = 0;
  await using mock = createServer((_request, response) => response.end(String(++requests)));
  await once(mock.listen(0, '127.0.0.1'), 'listening');
  const { connections } = cortex.gateways[0];
  for (const host of ['127.0.0.1', 'localhost']) {
    const origin = `http://${host}:${mock.address().port}`;
    const hinted = discover(routeTo({ url: hosted.url }), connections, { resourceMetadata: `${origin}/metadata` });
    await expect(hinted).rejects.toThrow('leads to a loopback, link-local or reserved address');
    const named = routeTo({ image: 'server', port: 8080, oauth: { issuer: origin } });
    await expect(discover(named, connections)).rejects.toThrow('leads to a loopback');
  }
  expect(requests).toBe(0);
});

test("an application's secret does not follow a server to another issuer", async () => {
  const oauth = { clientId: 'app', clientSecretFrom: { secretKeyRef: { name: 'app', key: 'secret' } } };
  const { hosted, linkOf } = await started({ oauth });
  using other = await startHosted();
  const link = await linkOf('ci');
  hosted.state.metadata = { authorization_servers: [other.issuer] };
  const page = await browserOf('ci').visit(link, { form: { token: tokenOf('ci') } });
  expect(page).toMatchObject({ status: 502, text: expect.stringContaining('another issuer than before') });
});

test('a form past the size limit, and requests past the rate limit, are refused', async () => {
  const { cortex } = await started();
  const body = new URLSearchParams({ token: 'x'.repeat(20_000) });
  expect((await fetch(`${cortex.origins[0]}/oauth/connect/s`, { method: 'POST', body })).status).toBe(413);
  const ask = async () => (await fetch(`${cortex.origins[1]}/oauth/upstream/s/client.json`)).status;
  const statuses = await Promise.all(Array.from({ length: 301 }, ask));
  expect(statuses.filter((status) => status !== 200)).toEqual([429]);
});
