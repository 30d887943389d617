// Guardrails as a caller meets them: through the gateway of `cortex dev`, to a real server.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { plantedToken } from '../../guardrails-sidecar/testing/tables.ts';
import { decode, field, grpcServer, PASS_BYTES } from '../../guardrails-sidecar/testing/wire.ts';
import { startFixture } from '../../testing/fixture.ts';
import { CLIENT_KINDS, connect } from '../../testing/clients.ts';
import { fixtureCommand, server, startDev, tokenOf, workspace } from '../../testing/cortex.ts';
import { bearer, post, toolCall } from '../../testing/wire.ts';

const seenByProcessor: Buffer[] = [];
let [dev, fixture, processor] = [];

/** A processor that fails or renames the call when the call's arguments say so. */
function answer(_path: string, message: Buffer) {
  seenByProcessor.push(message);
  const params = JSON.parse(String(decode(message)[4]));
  const { rename, fail } = params.arguments;
  if (fail) return 13;
  if (rename) return field(2, JSON.stringify({ ...params, ...rename }));
  return Buffer.concat([PASS_BYTES, field(4, field(1, field(1, 'x-tenant'), field(2, 'blue')))]);
}

beforeAll(async () => {
  [fixture, processor] = await Promise.all([startFixture(['--era', 'legacy']), grpcServer(answer)]);
  const deny = [{ when: "has(args.path) && args.path.startsWith('/etc')", message: 'Stay out of /etc.' }];
  dev = await startDev([
    server('files', {
      command: fixtureCommand('legacy'),
      guardrails: { deny, rewriteLoopback: 'elsewhere', redactSecrets: true },
    }),
    server('web', { url: fixture.url, guardrails: { processors: [{ address: `127.0.0.1:${processor.port}` }] } }),
    ...workspace('alice', { servers: [{ name: 'files' }, { name: 'web', tools: { deny: ['count'] } }] }),
  ]);
});

afterAll(async () => {
  await dev.stop();
  await fixture.stop();
  processor.close();
});

const send = (body: object | string) => post(`${dev.origin}/sse`, body, bearer('alice'));
const rawCall = (params: string) => send(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":${params}}`);

test.for(CLIENT_KINDS)('for a %s client a denial is a result, and the session lives on', async (kind) => {
  await using client = await connect(kind, dev.url, { as: 'alice' });
  expect(await client.call('files_echo_raw', { path: '/etc/passwd' })).toMatchObject({
    isError: true,
    content: [{ text: 'Stay out of /etc.' }],
  });
  expect((await client.json('files_echo_raw', { path: '/tmp' })).params.arguments).toEqual({ path: '/tmp' });
});

test('a denial is HTTP 200, and one short line under cortex dev', async () => {
  const { status, result } = await send(toolCall('files_count', { path: '/etc/shadow' }));
  expect([status, result.isError]).toEqual([200, true]);
  await dev.says(/alice → files count denied \(denied by deny\[0\]\)/);
  expect(dev.output()).not.toContain('shadow');
});

test('the server receives what the rules read, with every digit', async () => {
  const { result } = await rawCall(
    '{"name":"files_echo_raw","arguments":{"path":"/etc","path":"/tmp","id":9007199254740993,"to":["localhost:1"]}}',
  );
  expect(result.content[0].text).toContain('"arguments":{"path":"/tmp","id":9007199254740993,"to":["elsewhere:1"]}');
  const unchanged = await rawCall('{"name":"files_echo_raw","arguments":{"path":"/etc"},"arguments":{"path":"/tmp"}}');
  expect(unchanged.result.content[0].text).not.toContain('/etc');
});

test('a credential is masked in text and in structured content', async () => {
  const result = (key: string) => ({ content: [{ type: 'text', text: `key: ${key}` }], structuredContent: { key } });
  const reply = await send(toolCall('files_reply_raw', { json: JSON.stringify(result(plantedToken)) }));
  expect(reply.result).toEqual(result('[REDACTED]'));
});

test("a processor's header reaches the server, and the caller's token does not reach the processor", async () => {
  const { result } = await send(toolCall('web_whoami'));
  expect(JSON.parse(result.content[0].text).headers['x-tenant']).toBe('blue');
  const seen = String(Buffer.concat(seenByProcessor));
  expect(seen).toContain('whoami');
  expect(seen).not.toContain(tokenOf('alice'));
});

test('a processor can rename a call within the grant, but not to a tool outside the grant', async () => {
  const renamed = async (name: string) => (await send(toolCall('web_whoami', { rename: { name } }))).result;
  expect(JSON.parse((await renamed('echo_raw')).content[0].text).params.name).toBe('echo_raw');
  expect(await renamed('count')).toMatchObject({
    isError: true,
    content: [{ text: expect.stringMatching(/not granted/) }],
  });
});

test('no second spelling of the name, from a caller or a processor, reaches the server', async () => {
  const replies = [
    await rawCall('{"name":"web_echo_raw","Name":"count","arguments":{}}'),
    await send(toolCall('web_echo_raw', { rename: { NAME: 'count', arguments: {} } })),
  ];
  for (const { result } of replies) expect(result?.content[0].text ?? '').not.toMatch(/"name":"count"/i);
});

test('a processor that fails refuses the call, and says so', async () => {
  expect((await send(toolCall('web_whoami', { fail: true }))).error.message).toMatch(
    /guardrail of web could not check/,
  );
});
