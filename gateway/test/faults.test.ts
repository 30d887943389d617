// Servers and callers that misbehave.
import { once } from 'node:events';
import { createServer, connect as dial, type AddressInfo, type Socket } from 'node:net';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { startFixture, type Fixture } from '../../testing/fixture.ts';
import { connect, type Loose } from '../../testing/clients.ts';
import { fixtureCommand, secret, server, startAdapter, startDev, workspace, type Dev } from '../../testing/cortex.ts';
import { bearer, modern, open, post, rpc, session, toolCall } from '../../testing/wire.ts';

async function fixture(...args: string[]) {
  const running = await startFixture(args);
  onTestFinished(running.stop);
  return running;
}

test('dead, hanging and crashing servers keep no client from the tools of another', async () => {
  const [dead, hanging] = [await fixture('--era', 'legacy'), await fixture('--era', 'legacy', '--hang')];
  await dead.stop();
  await using dev = await startDev(
    [
      server('dead', { url: dead.url }),
      server('hanging', { url: hanging.url }),
      server('silent', { command: fixtureCommand('legacy', '--hang') }),
      server('crashing', { command: [process.execPath, '-e', 'console.error("no such flag"); process.exit(2)'] }),
      server('missing', { command: ['no-such-program'] }),
      server('good', { command: fixtureCommand('legacy') }),
    ],
    { wait: false },
  );
  await dev.says(/good: \d+ tools/);
  await using client = await connect('v1', dev.url);
  expect(await client.tools()).toContain('good_count');
  expect(await client.text('good_count')).toBe('1');
  // The silent one is still being waited for.
  expect((await fetch(`${dev.origin}/readyz`)).status).toBe(503);
  await expect(client.call('dead_count')).rejects.toThrow(
    'Server "dead" is unavailable: the server cannot be reached (ECONNREFUSED)',
  );
  await dev.says(/crashing: failing: .*exited with code 2: no such flag/);
  await dev.says(/missing: failing: .*"no-such-program" was not found/);
  await expect(client.call('crashing_count')).rejects.toThrow(/exited with code 2$/);
});

test.each([
  ['legacy', 'legacy'],
  ['legacy', 'modern'],
  ['modern', 'legacy'],
])(
  'a %s server that comes back as a %s one keeps its tools listed meanwhile, and works again',
  async (before, after) => {
    const first = await fixture('--era', before);
    await using dev = await startDev([server('s', { url: first.url })]);
    await using client = await connect('v1', dev.url);
    await client.call('s_count');
    await first.stop();
    await expect(client.call('s_count')).rejects.toThrow('unavailable');
    expect(await client.tools()).toContain('s_count');
    await fixture('--era', after, '--port', String(first.port));
    expect(await client.text('s_count')).toBe('1');
  },
);

test('a call that a forgotten session refused is sent again, and runs once', async () => {
  await using dev = await startDev([server('s', { url: (await fixture('--era', 'legacy')).url })]);
  await using client = await connect('v2 modern', dev.url);
  await client.call('s_forget_sessions');
  await Promise.all(Array.from({ length: 10 }, () => client.call('s_count')));
  expect((await client.json('s_history')).calls.filter((name: string) => name === 'count')).toHaveLength(10);
});

/** A TCP relay whose connections the test can cut. */
async function relayTo({ port }: Fixture) {
  const sockets = new Set<Socket>();
  const relay = createServer((near) => {
    const far = dial(port, '127.0.0.1');
    for (const socket of [near, far]) sockets.add(socket.on('error', () => {}));
    near.pipe(far).pipe(near);
  }).listen(0, '127.0.0.1');
  await once(relay, 'listening');
  const cut = () => sockets.forEach((socket) => socket.destroy());
  onTestFinished(() => void relay.close());
  return { url: `http://127.0.0.1:${(relay.address() as AddressInfo).port}/mcp`, cut };
}

test('stale connections are replaced, and a call whose connection breaks is not sent again', async () => {
  const relay = await relayTo(await fixture('--era', 'legacy'));
  await using dev = await startDev([server('s', { url: relay.url })]);
  await using client = await connect('v1', dev.url);
  expect(await client.text('s_count')).toBe('1');
  relay.cut();
  await client.sdk.readResource({ uri: 's+test://static-text' });
  expect(await client.text('s_count')).toBe('2');

  await expect(client.call('s_wait', { ms: 5000, label: 'cut' }, { onprogress: relay.cut })).rejects.toThrow('broke');
  expect((await client.json('s_history')).calls.filter((name: string) => name === 'wait')).toHaveLength(1);
});

test("a server's 401 is not the caller's, and a new credential needs no restart", async () => {
  const { url } = await fixture('--era', 'legacy', '--require-header', 'authorization:Bearer right');
  const headers = [
    { name: 'Authorization', prefix: 'Bearer ', valueFrom: { secretKeyRef: { name: 'key', key: 'token' } } },
  ];
  const files = (token: string) => [server('s', { url, headers }), secret('key', { token }), ...workspace('w')];
  await using dev = await startDev(files('right\n'));
  const call = (name: string) =>
    post(`${dev.origin}/sse`, toolCall(name), { ...bearer('w'), cookie: 'a=b', 'x-cortex-workspace': 'other' });
  const sent = JSON.parse((await call('s_whoami')).result.content[0].text).headers;
  expect(sent).toMatchObject({ authorization: 'Bearer right', 'x-cortex-workspace': 'w' });
  expect(sent).not.toHaveProperty('cookie');
  await call('s_count');

  await dev.save(files('wrong'));
  await dev.says(/s: failing: .*401/);
  const refused = await call('s_count');
  expect(refused).toMatchObject({ status: 200, error: { data: { reason: 'Unauthorized' } } });
  expect(refused.headers).not.toHaveProperty('www-authenticate');
  await dev.save(files('right'));
  await expect.poll(async () => (await call('s_count')).result?.content[0].text).toBe('2');
});

describe('with servers that all callers share', () => {
  const SERVERS = ['stdio', 'http', 'adapted'];
  let dev: Dev;
  let others: Loose[];
  beforeAll(async () => {
    others = await Promise.all([
      startFixture(['--era', 'legacy']),
      startAdapter(fixtureCommand('legacy'), ['--isolation', 'shared']),
    ]);
    const shared = { isolation: 'shared', timeout: '3s' };
    dev = await startDev([
      server('stdio', { command: fixtureCommand('legacy'), ...shared }),
      server('http', { url: others[0].url, ...shared }),
      server('adapted', { url: others[1].url, ...shared }),
    ]);
  });
  afterAll(() => Promise.all([dev, ...others].map((one) => one.stop())));
  const wait = (name: string, label: string, ms: number, id: unknown) =>
    rpc('tools/call', { name: `${name}_wait`, arguments: { ms, label }, _meta: { progressToken: 'same' } }, id);
  const waits = async (name: string) =>
    JSON.parse((await post(`${dev.origin}/sse`, toolCall(`${name}_history`))).result.content[0].text).waits;

  test.each(SERVERS)('%s: callers with the same id and progress token each get their own', async (name) => {
    const ids = [0, 0, '0', '', '', 'a', 1, 1];
    const answers = await Promise.all(
      ids.map(async (id, at) => post(dev.url, wait(name, `c${at}`, 80 - at * 10, id), await session(dev.url))),
    );
    for (const [at, { messages }] of answers.entries()) {
      expect(messages).toMatchObject([
        { params: { progressToken: 'same' } },
        { id: ids[at], result: { content: [{ text: `c${at}` }] } },
      ]);
    }
  });

  test.each(SERVERS)('%s: a cancellation ends its own call alone', async (name) => {
    const [mine, theirs] = [await session(dev.url), await session(dev.url)];
    const cancelled = await open(dev.url, wait(name, 'mine', 2500, 7), mine);
    const kept = await open(dev.url, wait(name, 'theirs', 600, 7), theirs);
    await post(dev.url, { jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: 7 } }, mine);
    expect(await cancelled.text).not.toContain('"id"');
    expect(await kept.text).toContain('theirs');
    expect(await waits(name)).toEqual(
      expect.arrayContaining([
        { label: 'mine', event: 'cancel' },
        { label: 'theirs', event: 'finish' },
      ]),
    );
  });

  test.each(SERVERS)('%s: leaving cancels a modern call, and not a legacy one', async (name) => {
    (await open(dev.url, ...modern(wait(name, 'modern left', 2500, 1)))).close();
    (await open(dev.url, wait(name, 'legacy left', 300, 1), await session(dev.url))).close();
    const events = [
      { label: 'modern left', event: 'cancel' },
      { label: 'legacy left', event: 'finish' },
    ];
    await expect.poll(() => waits(name)).toEqual(expect.arrayContaining(events));
  });

  test.concurrent.each(SERVERS)('%s: a call past the timeout fails, and is cancelled at the server', async (name) => {
    const { error } = await post(`${dev.origin}/sse`, wait(name, 'too long', 20_000, 1));
    expect(error).toMatchObject({ code: -31_002, message: `Server "${name}" did not answer within its timeout of 3s` });
    while (!(await waits(name)).some(({ label, event }: Loose) => label === 'too long' && event === 'cancel'));
  });

  test.each(SERVERS)('%s: its pings are answered', async (name) => {
    expect((await post(`${dev.origin}/sse`, toolCall(`${name}_ping_client`))).result.content[0].text).toBe('true');
  });
});

test('a session outlives a restart of the gateway, and a process behind an adapter keeps its state', async () => {
  await using adapter = await startAdapter(fixtureCommand('legacy'));
  const files = [server('s', { url: adapter.url }), ...workspace('w')];
  const first = await startDev(files);
  const headers = await session(first.url, bearer('w'));
  await post(first.url, toolCall('s_count'), headers);
  await first.kill('SIGKILL');
  await first.stop();
  await using second = await startDev(files);
  expect((await post(second.url, toolCall('s_count'), headers)).result.content[0].text).toBe('2');
});
