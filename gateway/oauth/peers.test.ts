// Programs that we did not write log in at `cortex dev`, in a real browser, at a provider that registers no clients.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import * as v2 from '@modelcontextprotocol/client';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import type { Browser } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { launchChromium, noChromium } from '../../memory/testing/chromium.ts';
import { temporaryFolder } from '../../store/testing/temporary.ts';
import { startModel } from '../../testing/servers/model.ts';
import type { Loose } from '../../testing/clients.ts';
import { REPOSITORY, fixtureCommand, server, startDev, workspace, type Dev } from '../../testing/cortex.ts';
import { freePort } from '../../testing/port.ts';
import { browserOf, passProvider, startProvider, type TestProvider } from '../../testing/provider.ts';
import { clientAt, formIn, ping, register } from './testing/install.ts';

const files = [
  server('s', { command: fixtureCommand('legacy') }),
  workspace('staff', { servers: [{ name: '*' }], oidc: { groups: ['staff'] } })[0]!,
];
let provider: TestProvider;
let dev: Dev;

beforeAll(async () => {
  provider = await startProvider();
  dev = await startDev(files, provider.dev);
});
afterAll(() => Promise.all([dev.stop(), provider.stop()]));

function run(program: string, args: string[], options: object = {}) {
  const child = spawn(join(REPOSITORY, 'node_modules/.bin', program), args, options);
  onTestFinished(() => void child.kill('SIGKILL'));
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += String(chunk)));
  const says = async (pattern: RegExp) => {
    await expect.poll(() => output, { timeout: 120_000 }).toMatch(pattern);
    return pattern.exec(output)![0];
  };
  const ended = once(child, 'close').then(([code]) => ({ code, output }));
  return { child, says, ended, link: () => says(/http:\S+\/oauth\/authorize\?\S+(?=\s)/) };
}

test('both authorization-server scenarios of the conformance suite pass', { timeout: 120_000 }, async () => {
  const [{ client_id: id }, port] = [await register(dev.origin), String(await freePort())];
  const args = ['authorization', '--url', dev.origin, '--client-id', id, '--resource', dev.url, '--port', port];
  const [suite, browser] = [run('conformance', args, { cwd: temporaryFolder() }), browserOf('ada')];
  const form = { form: formIn(await browser.visit(await suite.link())), answer: 'allow' };
  await browser.visit(`${dev.origin}/oauth/authorize`, { form });
  const { code, output } = await suite.ended;
  for (const scenario of ['authorization-server-metadata-endpoint', 'authorization-code-grant'])
    expect(output).toMatch(new RegExp(`${scenario}: [1-9]\\d* passed, 0 failed`));
  expect(code).toBe(0);
});

test('a client, its tokens and a browser outlive a restart', { timeout: 120_000 }, async () => {
  const env = { ...provider.dev.env, XDG_STATE_HOME: temporaryFolder() };
  const options = { ...provider.dev, env, port: await freePort() };
  await using first = await startDev(files, options);
  const [client, browser] = [await clientAt(first.origin), browserOf('ada')];
  const tokens = await client.logIn(browser);
  await first.kill('SIGKILL');
  await using again = await startDev(files, options);
  expect((await ping(`${again.origin}/sse`, tokens.access_token)).status).toBe(200);
  expect((await client.refresh(tokens)).status).toBe(200);
  expect((await browser.visit(client.link(), { until: provider.issuer })).status).toBe(200);
});

describe.skipIf(noChromium)('in Chromium', { timeout: 180_000 }, () => {
  let chromium: Browser;
  beforeAll(async () => void (chromium = await launchChromium({ localhost: '127.0.0.1' })));
  afterAll(() => chromium.close());

  /** Resolves to the URL at which the client got its code. */
  async function allow(link: string, name: string) {
    await using page = await chromium.newPage();
    await page.goto(link);
    await passProvider(page, name);
    await page.getByText(`as ${name}@example.com`).waitFor();
    await page.getByRole('button', { name: 'Allow' }).click();
    await page.waitForURL(/code=/);
    return new URL(page.url());
  }

  test.each([
    ['v1', '/mcp', 's_count'],
    ['v2', '/s/mcp', 'count'],
  ])('the %s SDK client logs in at %s, calls, and refreshes', async (version, path, name) => {
    const callback = createServer((_request, response) => response.end('Done'));
    await once(callback.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => callback.close().closeAllConnections());
    const redirectUrl = `http://127.0.0.1:${(callback.address() as AddressInfo).port}/callback`;
    const saved: Loose = {};
    const authProvider = {
      redirectUrl,
      clientMetadata: { client_name: 'SDK', redirect_uris: [redirectUrl] },
      clientInformation: () => saved.client,
      saveClientInformation: (client: unknown) => void (saved.client = client),
      tokens: () => saved.tokens,
      saveTokens: (tokens: unknown) => void (saved.tokens = tokens),
      codeVerifier: () => saved.verifier,
      saveCodeVerifier: (verifier: string) => void (saved.verifier = verifier),
      redirectToAuthorization: (url: URL) => void (saved.url = url),
    };
    const [Sdk, Transport]: Loose =
      version === 'v1' ? [Client, StreamableHTTPClientTransport] : [v2.Client, v2.StreamableHTTPClientTransport];
    const sdk = () => new Sdk({ name: 'test', version: '1' }, { versionNegotiation: { mode: 'auto' } });
    const transport = () => new Transport(new URL(dev.origin + path), { authProvider });
    const [first, client] = [transport(), sdk()];
    await expect(sdk().connect(first)).rejects.toThrow(/Unauthorized/);
    const { searchParams } = await allow(saved.url.href, version);
    await first.finishAuth(version === 'v1' ? searchParams.get('code') : searchParams);
    await client.connect(transport());
    expect(await client.callTool({ name })).toMatchObject({ content: [{ text: '1' }] });
    saved.tokens.access_token = 'cortex_at_spoilt';
    expect(await client.callTool({ name })).toMatchObject({ content: [{ text: '2' }] });
    await dev.says(new RegExp(`${version}@example.com.* s count ok`));
    await client.close();
  });

  test('Gemini CLI logs in and calls', async () => {
    const [home, model] = [temporaryFolder(), await startModel('greet', { name: 'Grace' })];
    mkdirSync(join(home, '.gemini'));
    const settings = {
      security: { auth: { selectedType: 'gemini-api-key' } },
      privacy: { usageStatisticsEnabled: false },
      mcpServers: { cortex: { type: 'http', url: dev.url, trust: true, oauth: { enabled: true } } },
    };
    writeFileSync(join(home, '.gemini/settings.json'), JSON.stringify(settings));
    // Gemini CLI opens the link with this program.
    writeFileSync(join(home, 'xdg-open'), '#!/bin/sh\necho "$1" >"$HOME/link"\n', { mode: 0o755 });
    const env = {
      PATH: `${home}:${process.env.PATH}`,
      HOME: home,
      GEMINI_API_KEY: 'scripted',
      GEMINI_CLI_TRUST_WORKSPACE: 'true',
      GEMINI_CLI_NO_RELAUNCH: 'true',
      GOOGLE_GEMINI_BASE_URL: model.url,
    };
    const gemini = run('gemini', ['-m', 'gemini-2.5-flash', '-p', 'Call the tool.'], { cwd: home, env });
    await gemini.says(/Do you want to continue/);
    gemini.child.stdin.end('y\n');
    await expect.poll(() => readFile(join(home, 'link'), 'utf8'), { timeout: 60_000 }).toMatch(/\n$/);
    await allow(await readFile(join(home, 'link'), 'utf8'), 'grace');
    expect(await gemini.ended).toMatchObject({ code: 0 });
    expect(JSON.stringify(model.shown.result)).toContain('Hello, Grace!');
    await dev.says(/grace@example.com.* s greet ok/);
  });
});
