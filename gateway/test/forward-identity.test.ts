// A server learns who the person is only if its spec asks, and only from Cortex.
import * as fc from 'fast-check';
import { decodeJwt } from 'jose';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { fixtureCommand, server, startAdapter, startDev, workspace, type Dev } from '../../testing/cortex.ts';
import { startFixture } from '../../testing/fixture.ts';
import { startPeople } from '../../testing/people.ts';
import { scripted } from '../../testing/servers/odd-servers.ts';
import { bearer, modern, open, post, rpc, session } from '../../testing/wire.ts';
import { headerText } from '../pipeline/filters/forward-identity.ts';

const KEY = 'dev.cortex/person';
const OVER_HTTP = ['http-legacy', 'http-modern', 'events'];
const KINDS = [...OVER_HTTP, 'stdio', 'adapter'];
const ONLY_ADA_SUBSCRIBES = scripted(`
  if (method === 'resources/subscribe')
    return send(id, params._meta['${KEY}'].subject === 'ada' ? { result: {} } : { error: { code: 1, message: 'not yours' } })`);
const started = new AsyncDisposableStack();
let people: Awaited<ReturnType<typeof startPeople>>;
let dev: Dev;

beforeAll(async () => {
  people = started.use(await startPeople());
  const remote = async (...args: string[]) => started.adopt(await startFixture(args), (one) => one.stop()).url;
  const specs = {
    'http-legacy': { url: await remote('--era', 'legacy') },
    'http-modern': { url: await remote('--era', 'modern') },
    events: { url: await remote('--era', 'legacy', '--transport', 'sse'), transport: 'sse' },
    stdio: { command: fixtureCommand('legacy') },
    adapter: { url: started.use(await startAdapter(fixtureCommand('modern'), ['--isolation', 'shared'])).url },
  };
  const servers = Object.entries(specs).flatMap(([name, spec]) => [
    server(name, { ...spec, isolation: 'shared', forwardIdentity: true }),
    server(`plain-${name}`, { ...spec, isolation: 'shared' }),
  ]);
  servers.push(server('guarded', { command: ONLY_ADA_SUBSCRIBES, isolation: 'shared', forwardIdentity: true }));
  const team = workspace('team', { servers: [{ name: '*' }], oidc: { groups: ['staff'] } });
  dev = started.use(
    await startDev([...servers, ...team, ...workspace('ci')], { args: ['--oidc-issuer', people.issuer] }),
  );
}, 60_000);
afterAll(() => started.disposeAsync());

async function seenBy(name: string, headers: object, params: object = {}) {
  const call = rpc('tools/call', { name: `${name}_whoami`, arguments: {}, ...params });
  const { result, error } = await post(dev.url, ...modern(call, {}, { ...headers }));
  expect(error).toBeUndefined();
  const seen = JSON.parse(result.content[0].text);
  return { headers: seen.headers, meta: seen.meta };
}

const mallory = { id: 'mallory', subject: 'mallory', email: 'mallory' };
const FORGED_HEADERS = {
  'x-cortex-person-id': 'mallory',
  'x-cortex-person-email': 'mallory',
  'x-cortex-member': 'mallory',
};
const FORGED_META = { [KEY]: mallory, 'dev.cortex/PERſON': mallory };
const FORGED_FOR_RELAY = { 'dev.cortex/identity': { meta: { [KEY]: mallory }, headers: FORGED_HEADERS } };

describe.each(KINDS)('a shared server over %s', (kind) => {
  test('gets the right person with each of many calls at once', async () => {
    const names = Array.from({ length: 12 }, (_, at) => `person${at % 4}`);
    await Promise.all(
      names.map(async (subject) => {
        const { meta, headers } = await seenBy(kind, await people.as(subject, dev.origin));
        const [id, email] = [people.idOf(subject), `${subject}@example.com`];
        expect(meta[KEY]).toEqual({ id, subject, email });
        const told = { 'x-cortex-person-id': id, 'x-cortex-person-subject': subject, 'x-cortex-person-email': email };
        if (OVER_HTTP.includes(kind)) expect(headers).toMatchObject(told);
      }),
    );
  });

  test('is told nothing of the person without the field', async () => {
    const seen = JSON.stringify(await seenBy(`plain-${kind}`, await people.as('grace', dev.origin)));
    expect(seen).not.toMatch(new RegExp(`grace|${people.idOf('grace')}`));
  });

  test.each([kind, `plain-${kind}`])('as %s, gets no person whom a caller made up', async (name) => {
    for (const caller of [bearer('ci'), await people.as('grace', dev.origin, { email_verified: false })]) {
      const _meta = { ...FORGED_META, ...(kind === 'adapter' && FORGED_FOR_RELAY) };
      const seen = await seenBy(name, { ...caller, ...FORGED_HEADERS }, { _meta });
      expect(JSON.stringify(seen)).not.toMatch(/mallory|example\.com/);
    }
  });
});

test('a key that a lenient decoder takes for _meta does not reach the server', async () => {
  const call = rpc('tools/call', { name: 'stdio_echo_raw', arguments: {}, _META: FORGED_META });
  const { result } = await post(dev.url, ...modern(call, {}, bearer('ci')));
  expect(result.content[0].text).toMatch('echo_raw');
  expect(result.content[0].text).not.toMatch('mallory');
});

test("one person's subscription at a shared server does not admit the next person's", async () => {
  const url = `${dev.origin}/guarded/mcp`;
  const subscribe = async (subject: string) =>
    post(
      url,
      rpc('resources/subscribe', { uri: 'file:///a' }),
      await session(url, await people.as(subject, dev.origin)),
    );
  expect(await subscribe('ada')).toMatchObject({ result: {} });
  expect(await subscribe('bob')).toMatchObject({ error: { message: expect.stringContaining('not yours') } });
});

test('any subject arrives as text', async () => {
  const subject = 'auth0|Zoë 100%\r\nx-admin: 1';
  const { headers } = await seenBy('http-modern', await people.as(subject, dev.origin, { email: 'z+ë@example.com' }));
  expect(decodeURIComponent(headers['x-cortex-person-subject'])).toBe(subject);
  expect(headers['x-cortex-person-email']).toBe('z%2B%C3%AB@example.com');
  const survives = fc.property(fc.string({ unit: 'binary' }), (text) => {
    expect(headerText(text)).toMatch(/^[!-~]*$/);
    expect(decodeURIComponent(headerText(text))).toBe(text);
  });
  await fc.assert(survives, { seed: 16 });
});

test("the pass for a server's own pages names the person only if its spec asks", async () => {
  const personIn = async (name: string) => {
    const { headers } = await open(
      `${dev.origin}/_auth/server/${name}`,
      undefined,
      await people.as('grace', dev.origin),
    );
    return decodeJwt(String(headers.authorization).slice('Bearer '.length)).person;
  };
  expect([await personIn('stdio'), await personIn('plain-stdio')]).toEqual([people.idOf('grace'), undefined]);
});
