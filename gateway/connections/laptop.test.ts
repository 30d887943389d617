// Logins under `cortex dev`, with the built command and the official clients.
import { generateKeyPairSync } from 'node:crypto';
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { temporaryFolder } from '../../store/testing/temporary.ts';
import { connect } from '../../testing/clients.ts';
import { cortex, runCortex, secret, server, startDev } from '../../testing/cortex.ts';
import { browserOf } from '../../testing/provider.ts';
import { startHosted } from './testing/hosted.ts';

vi.setConfig({ testTimeout: 120_000 });

const devWith = (resources, state = temporaryFolder()) => startDev(resources, { env: { XDG_STATE_HOME: state } });
const from = (key) => ({ secretKeyRef: { name: 'app', key } });

test('cortex login outlives a restart, cortex logout ends it, and no token is printed or stored in the clear', async () => {
  using hosted = await startHosted();
  const [state, resources] = [temporaryFolder(), [server('notes', { url: hosted.url })]];
  await using first = await devWith(resources, state);
  await first.says(/McpServer notes: needs each caller's own login: cortex login notes/);
  await using listener = await connect('v1', first.url);
  expect(await listener.tools()).toEqual(['notes_login']);
  await using login = runCortex(['login', 'notes', '--no-browser', '--url', first.url]);
  const browser = browserOf('ada');
  expect((await browser.visit((await login.says(/http\S+/))[0])).text).toContain('Connected to notes');
  expect([await login.closed, login.output()]).toEqual([0, expect.stringContaining('Logged in to notes.')]);
  await expect.poll(() => listener.heard.map(({ method }) => method)).toContain('notifications/tools/list_changed');
  expect(await listener.text('notes_whoami')).toBe('whoami by ada');
  await first.stop();

  await using second = await devWith(resources, state);
  await using client = await connect('v2 modern', `${second.origin}/notes/mcp`);
  expect(await client.tools()).toContain('only-ada');
  expect(await client.text('whoami')).toBe('whoami by ada');
  expect(await client.text('login')).toContain('is logged in to notes');
  const files = readdirSync(state, { recursive: true, withFileTypes: true }).filter((one) => one.isFile());
  const stored = files.map(({ parentPath, name }) => readFileSync(join(parentPath, name), 'latin1'));
  const urls = browser.history.map((url) => url.replace(/code=[^&]+/, ''));
  for (const token of hosted.seen.issued)
    expect([first.output(), second.output(), urls, stored].join()).not.toContain(token);
  expect(first.output()).not.toContain('refused the credentials');

  expect(await cortex(['logout', 'notes', '--url', second.url])).toEqual({ code: 0, output: 'Logged out of notes.\n' });
  expect(await client.text('whoami')).toContain('/oauth/connect/notes');
  expect(await cortex(['login', 'none', '--url', second.url])).toMatchObject({
    code: 1,
    output: expect.stringContaining('no server named none'),
  });
});

test('a client that can show a link is asked to, in the way of its era', async () => {
  using hosted = await startHosted();
  await using dev = await devWith([server('notes', { url: hosted.url })]);
  await using legacy = await connect('v1', dev.url, { elicit: () => ({ action: 'accept' }) });
  const elicitations = [{ mode: 'url', url: `${dev.origin}/oauth/connect/notes?workspace=local` }];
  await expect(legacy.call('notes_login')).rejects.toMatchObject({ code: -32_042, data: { elicitations } });

  await using declining = await connect('v2 modern', dev.url, { elicit: () => ({ action: 'decline' }) });
  expect(await declining.call('notes_whoami')).toMatchObject({
    isError: true,
    content: [{ text: expect.stringContaining('/oauth/connect') }],
  });
  const visits = [];
  const elicit = ({ url }) => (visits.push(browserOf('ada').visit(url)), { action: 'accept' });
  await using accepting = await connect('v2 modern', dev.url, { elicit });
  expect(await accepting.text('notes_whoami')).toBe('whoami by ada');
  expect(await accepting.text('notes_write')).toBe('write by ada');
  expect([(await Promise.all(visits)).length, hosted.seen.ran]).toEqual([2, ['whoami', 'write']]);
});

test('client credentials work with a secret or a key, and the status says what is wrong with others', async () => {
  const { privateKey, publicKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const machine = { grant_types: ['client_credentials'], redirect_uris: [], response_types: [] };
  const signing = {
    token_endpoint_auth_method: 'private_key_jwt',
    jwks: { keys: [publicKey.export({ format: 'jwk' })] },
  };
  const clients = [
    { ...machine, client_id: 'a', client_secret: 'the-secret' },
    { ...machine, client_id: 'b', ...signing },
  ];
  using hosted = await startHosted({ clients });
  const as = (name, oauth) => server(name, { url: hosted.url, oauth: { grant: 'clientCredentials', ...oauth } });
  await using dev = await devWith([
    secret('app', {
      right: 'the-secret\n',
      wrong: 'another',
      pem: privateKey.export({ type: 'pkcs1', format: 'pem' }),
    }),
    as('a', { clientId: 'a', clientSecretFrom: from('right') }),
    as('b', { clientId: 'b', privateKeyFrom: from('pem') }),
    as('wrong', { clientId: 'a', clientSecretFrom: from('wrong') }),
    as('no-key', { clientId: 'b', privateKeyFrom: from('wrong') }),
    server('unregistered', { url: hosted.url }),
  ]);
  await using client = await connect('v2 modern', dev.url);
  expect([await client.text('a_whoami'), await client.text('b_whoami')]).toEqual(['whoami by a', 'whoami by b']);
  hosted.refuseTokens();
  expect(await client.text('a_whoami')).toBe('whoami by a');
  await expect(client.call('a_write')).rejects.toThrow('Cortex now has a new token');
  expect(await client.text('a_write')).toBe('write by a');
  await dev.says(/wrong: failing: Cortex's own login failed: the provider answered invalid_client/);
  await dev.says(/no-key: failing: .*spec.oauth.privateKeyFrom must hold/);
  await dev.says(
    /unregistered: failing: .*callback http\S+\/oauth\/upstream\/unregistered\/callback, and set spec.oauth.clientId/,
  );
  for (const token of hosted.seen.issued) expect(dev.output()).not.toContain(token);
});
