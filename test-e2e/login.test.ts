// Logins through a real Traefik, at two replicas that share the store in the API server.
import { mkdtempDisposable, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import type { Page } from 'playwright-core';
import { afterAll, beforeAll, beforeEach, describe, expect, test, vi } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { clientAt, ping } from '../gateway/oauth/testing/install.ts';
import { launchChromium, noChromium } from '../memory/testing/chromium.ts';
import { APPLICATION, passProvider, startProvider, type TestProvider } from '../testing/provider.ts';
import { addresses, images, ingress, kubectl, needsLocalNode, onLocalNode, portForward } from './harness/index.ts';
import { repository } from './harness/paths.ts';
import { imageEntry, install, namespaceOf, secret, tokenOf, workspace } from './install/index.ts';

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

describe.skipIf(noChromium)("memory's dashboard", () => {
  const WEB = 'http://memory.login.localhost';
  const launch = () =>
    launchChromium({ '*.localhost': new URL(ingress.url).host, [addresses!.public]: addresses!.public });
  const button = (page: Page, name: string) => page.getByRole('button', { name, exact: true });
  const shown = (page: Page) => expect.poll(() => page.locator('body').innerText());
  const asReader = async () => ({ authorization: `Bearer ${await tokenOf(cortex, 'reader')}` });
  const replace = (kind: string, path: string, value: string) => ({
    target: { kind },
    patch: JSON.stringify([{ op: 'replace', path, value }]),
  });

  beforeAll(async () => {
    if (!onLocalNode) return;
    await using folder = await mkdtempDisposable(join(tmpdir(), 'cortex-memory-'));
    const overlay = {
      namespace: cortex.name,
      resources: [relative(folder.path, join(repository, 'manifests/memory'))],
      images: [imageEntry('cortex', images.cortex), imageEntry('mongo', images.mongodb)],
      patches: [
        replace('IngressRoute', '/spec/routes/0/match', `Host(\`${new URL(WEB).host}\`)`),
        replace(
          'Middleware',
          '/spec/forwardAuth/address',
          `http://agentgateway.${cortex.name}.svc:8080/_auth/server/memory`,
        ),
      ],
    };
    await writeFile(join(folder.path, 'kustomization.yaml'), JSON.stringify(overlay));
    await kubectl(['apply', '--kustomize', folder.path]);
    await cortex.deploy(
      workspace('writers', { oidc: { email: ['grace@example.com'] }, servers: [{ name: 'memory' }] }),
      workspace('reader', { servers: [{ name: 'memory', tools: { deny: ['forget', 'remember', 'query_graph'] } }] }),
    );
    await Promise.all([cortex.ready('mcpserver/memory'), cortex.rolledOut('memory-api')]);
    const headers = await asReader();
    await vi.waitUntil(async () => (await ingress.fetch(`${WEB}/api/entries`, { headers })).ok, {
      timeout: 75_000,
      interval: 500,
    });
  });

  test('keeps a draft through a login that expires, and saves it after the next', async () => {
    await using browser = await launch();
    const context = await browser.newContext();
    const page = await context.newPage();
    async function logIn(tab: Page) {
      await tab.getByRole('link', { name: 'Log in' }).click();
      await passProvider(tab, 'grace');
      await shown(tab).toContain('Workspace writers');
    }
    await page.goto(WEB);
    await logIn(page);
    await page.getByRole('link', { name: 'New note' }).click();
    await page.getByLabel('Content').fill('Written as the login ran out.');

    // A browser drops its cookies when their twelve hours are over.
    await context.clearCookies();
    const [refusal] = await Promise.all([page.waitForResponse('**/api/notes'), button(page, 'Save').click()]);
    // With that header the browser would ask for a password, which a person does not have.
    expect([refusal.status(), await refusal.headerValue('www-authenticate')]).toEqual([401, null]);
    const [tab] = await Promise.all([
      context.waitForEvent('page'),
      page.getByRole('link', { name: 'Log in again' }).click(),
    ]);
    await logIn(tab);
    await button(page, 'Save').click();
    await shown(page).toMatch(/Written as the login ran out[^]*Private to you/);
    await shown(page).not.toContain('Your login has ended');

    await tab.goto(`${ORIGIN}/oauth/logout`);
    await button(tab, 'Log out this browser').click();
    await tab.getByRole('heading', { name: 'Logged out' }).waitFor();
    await shown(page).toContain('Your login has ended');
  });

  test('offers a workspace with limited grants only what it may do', async () => {
    const headers = { ...(await asReader()), 'content-type': 'application/json' };
    const body = JSON.stringify({ title: 'Runbook', content: 'Replay the **queue**.' });
    expect((await ingress.fetch(`${WEB}/api/documents`, { method: 'POST', headers, body })).status).toBe(200);
    await using browser = await launch();
    const page = await browser.newPage({
      httpCredentials: { username: '', password: await tokenOf(cortex, 'reader') },
    });
    await page.goto(WEB);
    await page.getByRole('link', { name: 'as the password' }).click();
    await page.getByRole('link', { name: 'Runbook' }).click();
    await page.getByRole('article').getByText('Replay the queue.').waitFor();
    await shown(page).not.toMatch(/New note|Edit|Delete|Relations/);
    expect(await page.getByRole('alert').count()).toBe(0);
    await page.goto(`${WEB}/#entry=new`);
    await shown(page).toContain('Workspace reader is not granted the memory tool remember');
  });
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
