import * as fc from 'fast-check';
import { SignJWT } from 'jose';
import { expect, test } from 'vitest';
import { oidcRoute, publicOrigin } from '../../operator/install/login.ts';
import { settingsSchema } from '../../operator/install/settings.ts';
import { open } from '../../testing/wire.ts';
import { ping, startInstall } from '../oauth/testing/install.ts';
import { claimAt, personIn } from './claims.ts';

const GUID = '6e74172b-be56-4843-9ff4-e66a39bb12e3';
const routeOf = (oidc: object) =>
  oidcRoute(
    settingsSchema.parse({ oidc: { issuer: 'https://id.example.com', ...oidc } }).oidc!,
    'https://cortex.example.com',
  );

async function accepting(settings: object, more = {}) {
  const { issuer: _issuer, client: _client, ...oidc } = routeOf(settings);
  const install = await startInstall({ oidc: { ...oidc, ...more } });
  const { issuer, privateKey } = install.provider;
  const sign = (claims: object) =>
    new SignJWT({ iss: issuer, ...claims })
      .setProtectedHeader({ alg: 'RS256', typ: 'JWT', kid: 'only' })
      .setIssuedAt()
      .setExpirationTime('5m')
      .sign(privateKey);
  return { ...install, sign };
}

// The settings are those of docs/how-to/company-login.md.
test.each([
  {
    provider: 'Entra',
    settings: {
      audiences: [GUID],
      trustEmail: true,
      claims: { subject: 'oid', email: 'preferred_username', groups: 'roles' },
    },
    claims: {
      aud: GUID,
      sub: 'pairwise',
      oid: 'ada',
      preferred_username: 'Ada@example.com',
      roles: ['staff'],
      scp: 'mcp',
      ver: '2.0',
    },
  },
  {
    provider: 'Keycloak',
    settings: { audiences: ['other', 'cortex'], claims: { groups: 'realm_access.roles' } },
    claims: {
      aud: ['cortex', 'account'],
      sub: 'ada',
      typ: 'Bearer',
      email: 'ada@example.com',
      email_verified: true,
      realm_access: { roles: ['offline_access', 'staff'] },
    },
  },
  {
    provider: 'Auth0',
    settings: {
      audiences: ['https://api.example.com'],
      claims: {
        groups: 'https://example.com/groups',
        email: 'https://example.com/email',
        emailVerified: 'https://example.com/email_verified',
      },
    },
    claims: {
      aud: ['https://api.example.com', 'https://tenant.example.com/userinfo'],
      sub: 'auth0|ada',
      'https://example.com/groups': ['staff'],
      'https://example.com/email': 'ada@example.com',
      'https://example.com/email_verified': true,
    },
  },
])("a token shaped as $provider sends it is accepted beside Cortex's own", async ({ settings, claims }) => {
  const { gateway, origin, sign } = await accepting(settings);
  const headers = { authorization: `Bearer ${await sign(claims)}` };
  expect(await gateway.authenticator.authenticate({ headers, reach: '/' })).toMatchObject({
    workspaces: [{ name: 'staff' }],
    person: { subject: expect.stringMatching(/ada$/), email: 'ada@example.com' },
  });
  expect((await ping(`${origin}/sse`, await sign({ ...claims, aud: 'account' }))).status).toBe(401);
});

test('with no application, clients are sent to the provider with the scopes, and a token for one path stays there', async () => {
  const { origin, provider, sign } = await accepting({ scopes: ['api://cortex/mcp', 'email'] }, { client: undefined });
  expect((await open(`${origin}/a/mcp`)).headers['www-authenticate']).toContain('scope="api://cortex/mcp email"');
  const metadata = await (await fetch(`${origin}/.well-known/oauth-protected-resource/a/mcp`)).json();
  expect(metadata).toMatchObject({ resource: `${origin}/a/mcp`, authorization_servers: [provider.issuer] });
  expect((await fetch(`${origin}/.well-known/oauth-authorization-server`)).status).toBe(404);
  const token = await sign({ aud: `${origin}/a/mcp`, sub: 'ada', groups: 'staff' });
  expect([(await ping(`${origin}/a/sse`, token)).status, (await ping(`${origin}/sse`, token)).status]).toEqual([
    200, 401,
  ]);
});

test.each([
  [{ email: 'a@example.com' }, {}, undefined],
  [{ email: 'a@example.com' }, { trustEmail: true }, 'a@example.com'],
  [{ email: 'a@example.com', email_verified: false }, { trustEmail: true }, undefined],
  [{ email: 'a@example.com', email_verified: 'true' }, {}, 'a@example.com'],
  [{ email: 'a@example.com', email_verified: true, upn: 'b@example.com' }, { claims: { email: 'upn' } }, undefined],
])('the claims %j with the settings %j give the address %s', (claims, settings, email) => {
  expect(personIn({ sub: 'a', ...claims }, routeOf(settings))?.person.email).toBe(email);
});

test('a claim is found at any depth, whatever dots its names have, and nothing is found that is not there', async () => {
  const names = fc.array(fc.constantFrom('a', 'b.c', 'https://example.com/x', 'constructor', '.'), {
    minLength: 1,
    maxLength: 4,
  });
  const check = fc.property(names, (path) => {
    const claims = path.reduceRight<unknown>((inner, name) => ({ [name]: inner }), 'found');
    expect([claimAt(claims, path.join('.')), claimAt({}, path.join('.'))]).toEqual(['found', undefined]);
  });
  await fc.assert(check, { seed: 16 });
});

test.each([
  [{}, 'http://cortex.example.com'],
  [{ tls: {} }, 'https://cortex.example.com'],
  [
    { oidc: { issuer: 'https://id.example.com', audience: 'https://cortex.example.com:8443/mcp' } },
    'https://cortex.example.com:8443',
  ],
  [{ oidc: { issuer: 'https://id.example.com', audience: 'https://api.example.com' } }, 'http://cortex.example.com'],
  [{ publicUrl: 'https://mcp.example.com/' }, 'https://mcp.example.com'],
])('with the settings %j, browsers reach the gateway at %s', (settings, origin) => {
  expect(publicOrigin(settingsSchema.parse({ host: 'cortex.example.com', ...settings }))).toBe(origin);
});
