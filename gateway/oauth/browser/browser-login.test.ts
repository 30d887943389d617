import { expect, test } from 'vitest';
import { silent, table, workspace } from '../../../guardrails-sidecar/testing/tables.ts';
import { listen } from '../../../mcp/server/http/app.ts';
import { revoke } from '../../../store/revocations.ts';
import { temporaryStore } from '../../../store/testing/temporary.ts';
import { browserOf, startProvider } from '../../../testing/provider.ts';
import { Gateway } from '../../gateway.ts';
import { publicApp } from '../../http/public.ts';
import { ACCOUNTS } from '../accounts.ts';
import { clientAt, startInstall } from '../testing/install.ts';
import { sendPage } from './page.ts';

test('a page sends a browser through the provider, and then knows its person until they are revoked', async () => {
  await using provider = await startProvider();
  const gateway = new Gateway({ log: silent, store: await temporaryStore(), sidecar: '127.0.0.1:1' });
  await using app = await publicApp(gateway, { ownHosts: [], unready: () => undefined });
  app.get('/page', async (request, reply) => {
    const person = await gateway.browserLogin.personAt(request.headers);
    if (!person) return gateway.browserLogin.begin(request, reply, request.url);
    return sendPage(reply, { title: 'Hello', body: `${person.name} ${person.email}` });
  });
  const origin = `http://127.0.0.1:${await listen(app, { host: '127.0.0.1', port: 0 })}`;
  const access = { hosts: [], origins: [], origin, oidc: provider.route };
  gateway.update({ ...table(), access, workspaces: [{ ...workspace, oidc: { groups: ['staff'] } }] });

  provider.people.ada = { name: '<Ada>' };
  const browser = browserOf('ada');
  const page = await browser.visit(`${origin}/page?a=1`);
  expect(page).toMatchObject({ url: `${origin}/page?a=1`, text: expect.stringContaining('&#60;Ada&#62; ada@') });
  expect(page.headers.get('content-security-policy')).toContain("frame-ancestors 'none'");

  await revoke(gateway.store, 'ada@example.com');
  expect(await browser.visit(`${origin}/page`)).toMatchObject({
    status: 403,
    text: expect.stringContaining('revoked'),
  });
  await gateway.close();
});

test.for([
  { refreshTokens: true, prompts: 0 },
  { refreshTokens: 'with consent', prompts: 1 },
])('a refresh token is had from a provider that gives one: $refreshTokens', async ({ refreshTokens, prompts }) => {
  const { origin, gateway } = await startInstall({ refreshTokens });
  const browser = browserOf('ada');
  expect((await (await clientAt(origin)).logIn(browser)).status).toBe(200);
  expect(browser.history.filter((url) => url.includes('prompt=consent'))).toHaveLength(prompts);
  expect(gateway.store.entries(ACCOUNTS)).toMatchObject([[expect.any(String), { refreshToken: expect.any(String) }]]);
});
