// Logins through a real Traefik, at two replicas that share the store in the API server.
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, expect, test, vi } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { clientAt, ping } from '../gateway/oauth/testing/install.ts';
import { launchChromium, noChromium } from '../memory/testing/chromium.ts';
import { APPLICATION, passProvider, startProvider, type TestProvider } from '../testing/provider.ts';
import { addresses, images, ingress, kubectl, needsLocalNode, onLocalNode, portForward } from './harness/index.ts';
import { repository } from './harness/paths.ts';
import { install, namespaceOf, secret, workspace } from './install/index.ts';

const cortex = namespaceOf('login');
const [ORIGIN, APP] = ['http://login.localhost', 'http://app.login.localhost'];
const ECHO = `http.createServer((request, response) => {
  response.setHeader('set-cookie', 'own=1').end(JSON.stringify(request.headers));
}).listen(3000)`;
const people = workspace('staff', { oidc: { groups: ['staff'] }, servers: [] });
let provider: TestProvider;
let options: { namespace: string; settings: Record<string, unknown> };

const routed = () =>
  vi.waitUntil(async () => (await fetch(`${ORIGIN}/.well-known/oauth-authorization-server`)).ok, {
    timeout: 75_000,
    interval: 500,
  });

beforeEach(needsLocalNode);
beforeAll(async () => {
  if (!onLocalNode) return;
  provider = await startProvider({ host: addresses!.public, gateway: ORIGIN });
  const direct = fetch;
  vi.stubGlobal('fetch', (url: string, init: RequestInit) =>
    (url.startsWith(ORIGIN) ? ingress.fetch : direct)(url, init),
  );
  const oidc = { issuer: provider.issuer, clientId: APPLICATION.id, secretName: 'login' };
  options = { namespace: cortex.name, settings: { host: new URL(ORIGIN).host, oidc } };
  await install(options);
  await cortex.deploy(secret('login', { clientSecret: `${APPLICATION.secret}\n` }), people);
  await routed();
});
afterAll(async () => {
  await provider?.stop();
  await kubectl(['delete', 'namespace', cortex.name, '--wait=false', '--ignore-not-found']);
});

test.skipIf(noChromium)("a browser logs in at a workspace's port, whose app sees no cookie of Cortex", async () => {
  const pod = { image: images.node, command: ['node', '-e', ECHO], ports: [{ port: 3000, host: new URL(APP).host }] };
  await cortex.deploy(workspace('app', { ...pod, oidc: { email: ['ada@example.com'] }, servers: [] }));
  await expect.poll(async () => (await ingress.fetch(APP)).status).toBe(401);
  await using browser = await launchChromium({
    '*.localhost': new URL(ingress.url).host,
    [addresses!.public]: addresses!.public,
  });
  const page = await browser.newPage();
  await page.goto(`${APP}/deep?a=1`);
  await page.getByRole('link', { name: 'Log in' }).click();
  await passProvider(page, 'ada');
  await page.waitForURL(`${APP}/deep?a=1`);
  const seen = await (await page.reload())!.json();
  expect([seen.cookie, seen.authorization, seen['x-cortex-workspace']]).toEqual(['own=1', undefined, 'app']);

  await page.goto(`${ORIGIN}/oauth/logout`);
  await page.getByRole('button', { name: 'Log out this browser' }).click();
  await page.getByRole('heading', { name: 'Logged out' }).waitFor();
  await expect.poll(async () => (await page.goto(APP))!.status()).toBe(401);
});

test('a login works at both replicas, and outlives an uninstall', { timeout: 400_000 }, async () => {
  const client = await clientAt(ORIGIN);
  const tokens = await client.logIn();
  async function statuses({ access_token: token }) {
    const pods = await cortex.list('pods', 'cortex.dev/component=gateway');
    const running = pods.filter(({ metadata }) => !metadata.deletionTimestamp);
    return Array.fromAsync(running, async ({ metadata }) => {
      using endpoint = await portForward(`pod/${metadata.name}`, 8080, cortex.name);
      return (await ping(`${endpoint.url}/sse`, token)).status;
    });
  }
  expect(await statuses(tokens)).toEqual([200, 200]);

  const base = await kubectl(['kustomize', join(repository, 'manifests/base')]);
  const names = parseAllDocuments(base).map(
    (one) => `${String(one.get('kind'))}/${String(one.getIn(['metadata', 'name']))}`,
  );
  await cortex.kubectl('delete', ...names);
  await expect.poll(() => cortex.list('pods', 'cortex.dev/component=gateway')).toEqual([]);
  await install(options);
  await routed();
  await expect.poll(() => statuses(tokens)).toEqual([200, 200]);
  expect(await statuses(await client.refresh(tokens))).toEqual([200, 200]);

  const stored = await cortex.kubectl('get', 'sealedrecords', '-o=json');
  for (const text of [...provider.issued, 'ada@example.com']) expect(stored).not.toContain(text);
});
