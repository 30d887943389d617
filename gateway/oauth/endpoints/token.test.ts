// The life of a login. The provider runs in this process too, so one clock moves for both.
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { MASK, redactText } from '../../../guardrails-sidecar/redaction/redact.ts';
import { revoke, undoRevocation } from '../../../store/revocations.ts';
import { APPLICATION, browserOf } from '../../../testing/provider.ts';
import { open, session } from '../../../testing/wire.ts';
import { ACCOUNTS } from '../accounts.ts';
import { LIFE_MS, LIMITS } from '../limits.ts';
import { clientAt, formIn, ping, send, startInstall } from '../testing/install.ts';

function pass(ms: number) {
  const now = Date.now() + ms;
  vi.useRealTimers().useFakeTimers({ toFake: ['Date'], now, shouldAdvanceTime: true });
}
afterEach(() => void vi.useRealTimers());

async function loggedIn(options = {}) {
  const install = await startInstall(options);
  const [client, browser, second] = [await clientAt(install.origin), browserOf('ada'), await install.replica()];
  const statusOf = async ({ access_token }, at = install.origin) => (await ping(`${at}/sse`, access_token)).status;
  const streamOf = async ({ access_token }) => {
    const url = `${second.origin}/mcp`;
    const stream = await open(url, undefined, await session(url, { authorization: `Bearer ${access_token}` }));
    expect(stream.status).toBe(200);
    return stream;
  };
  return { ...install, client, browser, second, statusOf, streamOf, tokens: await client.logIn(browser) };
}

test('windows that race at two replicas all go on, and the provider is asked once', async () => {
  const { client, tokens, origin, second, provider, statusOf } = await loggedIn();
  pass(LIFE_MS.accessToken);
  expect(await statusOf(tokens)).toBe(401);
  const raced = await Promise.all(
    [0, 1, 2, 3, 4, 5].map((at) => client.refresh(tokens, at % 2 ? origin : second.origin)),
  );
  for (const one of raced) expect(await statusOf(one, second.origin)).toBe(200);
  expect(provider.grants).toEqual(['authorization_code', 'refresh_token']);
  pass(LIFE_MS.accessToken);
  expect(await statusOf(await client.refresh(raced.at(-1)))).toBe(200);
});

test('a refresh token that comes again after the grace ends its login and streams at every replica', async () => {
  const { client, tokens, browser, second, statusOf, streamOf, audit } = await loggedIn();
  const [next, another] = [await client.refresh(tokens), await client.logIn(browser)];
  using stream = await streamOf(next);
  pass(LIFE_MS.grace);
  expect((await client.refresh(tokens)).error).toBe('invalid_grant');
  await stream.text;
  expect([await statusOf(next), await statusOf(next, second.origin)]).toEqual([401, 401]);
  expect((await client.refresh(next)).error).toBe('invalid_grant');
  expect(await statusOf(another)).toBe(200);
  expect(audit('refresh token reused')).toMatchObject([{ person: 'ada@example.com', client: 'Agent' }]);
});

test.each(['access_token', 'refresh_token'])('revoking the %s ends the login at every replica', async (kind) => {
  const { client, tokens, origin, second, statusOf, streamOf, audit } = await loggedIn();
  using stream = await streamOf(tokens);
  for (const token of [tokens[kind], 'unknown'])
    expect((await send(`${origin}/oauth/revoke`, { token })).status).toBe(200);
  await stream.text;
  expect(await statusOf(tokens, second.origin)).toBe(401);
  expect((await client.refresh(tokens)).error).toBe('invalid_grant');
  expect(audit('logout')).toMatchObject([{ person: 'ada@example.com', client: 'Agent' }]);
});

test('the logout page ends this browser, or every login', async () => {
  const { tokens, origin, browser, gateway, statusOf } = await loggedIn();
  const page = `${origin}/oauth/logout`;
  const cookie = browser.cookie(origin);
  expect((await browser.visit(page, { form: { form: 'forged', answer: 'all' } })).status).toBe(403);
  await browser.visit(page, { form: { form: formIn(await browser.visit(page)), answer: 'browser' } });
  expect(await gateway.browserLogin.personAt({ cookie })).toBeUndefined();
  expect(await statusOf(tokens)).toBe(200);
  await browser.visit(page, { form: { form: formIn(await browser.visit(`${page}?login=1`)), answer: 'all' } });
  expect(await statusOf(tokens)).toBe(401);
});

test("a revocation ends a person's tokens and browsers for good, and deletes their record", async () => {
  const { client, tokens, origin, browser, gateway, second, statusOf } = await loggedIn();
  const cookie = browser.cookie(origin);
  await revoke(second.gateway.store, 'Ada@example.com');
  await expect.poll(() => gateway.store.entries(ACCOUNTS)).toEqual([]);
  await undoRevocation(gateway.store, 'ada@example.com');
  expect(await statusOf(await client.logIn(browser))).toBe(200);
  expect(await statusOf(tokens)).toBe(401);
  expect((await client.refresh(tokens)).error).toBe('invalid_grant');
  expect(await gateway.browserLogin.personAt({ cookie })).toBeUndefined();
});

test('new groups and a disabled account take effect at the next refresh, for all of the logins', async () => {
  const { client, tokens, browser, provider, statusOf, streamOf, audit } = await loggedIn();
  const another = await client.logIn(browser);
  using stream = await streamOf(another);
  provider.people.ada = { groups: [] };
  pass(LIFE_MS.check);
  const next = await client.refresh(tokens);
  await stream.text;
  expect([await statusOf(next), await statusOf(another)]).toEqual([403, 403]);

  provider.people.ada = null;
  pass(LIFE_MS.check);
  expect((await client.refresh(next)).error).toBe('invalid_grant');
  expect(await statusOf(another)).toBe(401);
  expect(audit('logout')).toMatchObject([{ reason: 'the provider has ended the login' }]);
});

test('a provider that is down stops nobody for a day, and ends no login', async () => {
  const { client, tokens, provider, statusOf } = await loggedIn();
  provider.state.down = true;
  pass(LIFE_MS.accessToken);
  const next = await client.refresh(tokens);
  expect(await statusOf(next)).toBe(200);
  pass(LIFE_MS.unchecked);
  expect(await client.refresh(next)).toMatchObject({ status: 503, error: 'temporarily_unavailable' });
  provider.state.down = false;
  pass(LIFE_MS.grace);
  expect(await statusOf(await client.refresh(next))).toBe(200);
});

test('a login ends after a day where the provider gave no refresh token', async () => {
  const { client, tokens } = await loggedIn({ refreshTokens: false });
  pass(LIFE_MS.unchecked - 600_000);
  const last = await client.refresh(tokens);
  expect(last.expires_in).toBeLessThanOrEqual(600);
  pass(600_000);
  expect((await client.refresh(last)).error).toBe('invalid_grant');
});

test('a login ends after 30 days unused, and after 90 in any case', async () => {
  const { client, tokens, browser } = await loggedIn();
  let used = await client.logIn(browser);
  const statuses: number[] = [];
  for (let round = 0; round < 4; round++) {
    pass(LIFE_MS.idleLogin - LIFE_MS.unchecked);
    statuses.push((used = await client.refresh(used)).status);
    if (round === 1) expect((await client.refresh(tokens)).error).toBe('invalid_grant');
  }
  expect(statuses).toEqual([200, 200, 200, 400]);
});

test("one login too many ends the person's least used one", { timeout: 120_000 }, async () => {
  const { client, tokens, browser, statusOf } = await loggedIn();
  const last = await Array.fromAsync({ length: LIMITS.loginsOfOne }, () => client.logIn(browser));
  expect([await statusOf(tokens), await statusOf(last.at(-1))]).toEqual([401, 200]);
});

test('a call reads nothing from the home of the store', async () => {
  const { tokens, gateway, statusOf } = await loggedIn();
  const reads = [vi.spyOn(gateway.store, 'read'), vi.spyOn(gateway.store, 'update')];
  expect([await statusOf(tokens), await statusOf(tokens)]).toEqual([200, 200]);
  for (const read of reads) expect(read).not.toHaveBeenCalled();
});

test('no token is in a log line, a URL or the stored file, and redaction knows both kinds', async () => {
  const { client, tokens, browser, origin, provider, lines, folder, statusOf } = await loggedIn();
  pass(LIFE_MS.accessToken);
  await statusOf(tokens);
  const next = await client.refresh(tokens);
  pass(LIFE_MS.grace);
  await client.refresh(tokens);
  const own = [tokens, next].flatMap((one) => [one.access_token, one.refresh_token]);
  const secrets = [...own, ...provider.issued, APPLICATION.secret, browser.cookie(origin).split('=')[1]];
  const files = readdirSync(folder).map((name) => readFileSync(join(folder, name), 'latin1'));
  const everything = [JSON.stringify(lines), ...browser.history, ...files].join('\n');
  expect(own.map(redactText)).toEqual(own.map(() => MASK));
  expect(secrets).toHaveLength(12);
  expect(secrets.filter((secret) => everything.includes(secret.slice(-20)))).toEqual([]);
  expect(files.join('')).not.toContain('ada@example.com');
});
