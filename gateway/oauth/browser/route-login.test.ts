// Asks as Traefik does. test-e2e/login.test.ts has the real Traefik.
import { decodeJwt } from 'jose';
import { expect, test } from 'vitest';
import { personId } from '../../../routes/person.ts';
import { browserOf } from '../../../testing/provider.ts';
import { formIn, startInstall } from '../testing/install.ts';

async function routes() {
  const install = await startInstall({ oidc: { pageHosts: { a: 'pages.test' } } });
  const ask = (target: string, host: string, uri = '/', headers = {}) =>
    fetch(`${install.origin}/_auth/${target}`, {
      redirect: 'manual',
      headers: { accept: 'text/html', 'x-forwarded-host': host, 'x-forwarded-uri': uri, ...headers },
    });
  const cookieIn = (response: Response) => response.headers.getSetCookie().at(-1)!.split(';')[0]!;
  const browser = browserOf('ada');

  /** Goes as far as the redirect back to the route's host. */
  async function depart(target: string, host: string, uri = '/') {
    const page = await ask(target, host, uri);
    const link = /href="([^"]+)">Log in/.exec(await page.text())![1]!.replaceAll('&#38;', '&');
    const { pathname, search } = new URL((await browser.visit(link, { until: `http://${host}` })).url);
    return { link, arrival: pathname + search, cookie: cookieIn(page) };
  }
  async function logIn(target: string, host: string, uri?: string) {
    const { arrival, cookie } = await depart(target, host, uri);
    const arrived = await ask(target, host, arrival, { cookie });
    return { cookie: cookieIn(arrived), location: arrived.headers.get('location') };
  }
  return { ...install, ask, browser, depart, logIn };
}

const STAFF = ['workspace/staff', 'staff.apps.test'] as const;

test("a login reaches the workspace's app, which gets its own cookies and none of Cortex's, until the logout", async () => {
  const { ask, logIn, browser, origin } = await routes();
  const { cookie, location } = await logIn(...STAFF, '//deep/link?a=1');
  expect(location).toBe(`http://staff.apps.test:${new URL(origin).port}//deep/link?a=1`);
  const { status, headers } = await ask(...STAFF, '/', { cookie: `a=1; ${cookie}; b=2` });
  expect([status, headers.get('cookie'), headers.get('authorization')]).toEqual([200, 'a=1; b=2', null]);
  expect((await ask(...STAFF, '/', { cookie, 'sec-fetch-site': 'same-site' })).status).toBe(403);

  const page = `${origin}/oauth/logout`;
  await browser.visit(page, { form: { form: formIn(await browser.visit(page)), answer: 'browser' } });
  expect((await ask(...STAFF, '/', { cookie })).status).toBe(401);
});

test("one route's cookie or code is of no use at another route, at the gateway, or in another browser", async () => {
  const { ask, logIn, depart, gateway } = await routes();
  const { cookie } = await logIn(...STAFF);
  expect((await ask('server/a', 'pages.test', '/', { cookie })).status).toBe(401);
  expect((await ask('server/a', STAFF[1], '/', { cookie })).status).toBe(401);
  expect(await gateway.browserLogin.personAt({ cookie: cookie.replace('route', 'session') })).toBeUndefined();

  const [one, other] = [await depart(...STAFF), await depart(...STAFF)];
  expect((await ask('server/a', 'pages.test', one.arrival, { cookie: one.cookie })).status).toBe(403);
  expect((await ask(...STAFF, one.arrival, { cookie: other.cookie })).status).toBe(403);
  expect((await ask(...STAFF, one.arrival)).status).toBe(403);
});

test("a login is never sent to a host that is not the route's own", async () => {
  const { depart, browser } = await routes();
  const { link } = await depart('server/a', 'pages.test');
  const changes = [
    ['pages.test', 'stranger.test'],
    ['pages.test', 'staff.apps.test'],
    ['path=%2F', 'path=@stranger.test'],
  ] as const;
  for (const [from, to] of changes)
    expect((await browser.visit(link.replace(from, to), { until: 'http' })).status).toBe(400);
});

test("a server's pass names the person, another workspace's port stays shut, and the token still is a password", async () => {
  const { ask, logIn, provider } = await routes();
  const { cookie } = await logIn('server/a', 'pages.test');
  const pass = (await ask('server/a', 'pages.test', '/', { cookie })).headers.get('authorization')!;
  expect(decodeJwt(pass.slice(7))).toMatchObject({ sub: 'staff', aud: 'a', person: personId(provider.issuer, 'ada') });

  const admins = ['workspace/admins', 'admins.apps.test'] as const;
  expect((await ask(...admins, '/', { cookie: (await logIn(...admins)).cookie })).status).toBe(403);
  expect((await ask(...admins, '/_cortex-password')).headers.get('www-authenticate')).toMatch(/^Basic /);
  const authorization = `Basic ${btoa(':token-of-admins')}`;
  expect((await ask(...admins, '/_cortex-password', { authorization })).status).toBe(303);
  expect((await ask(...admins, '/', { authorization })).status).toBe(200);
});
