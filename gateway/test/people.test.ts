// People act as themselves: in processes, workspaces, rules, limits and the audit. `cortex revoke` ends one's access.
import { describe, expect, onTestFinished, test } from 'vitest';
import { grpcServer, PASS_BYTES } from '../../guardrails-sidecar/testing/wire.ts';
import { temporaryFolder } from '../../store/testing/temporary.ts';
import type { Loose } from '../../testing/clients.ts';
import { fixtureCommand, runCortex, server, startAdapter, startDev, workspace } from '../../testing/cortex.ts';
import { startFixture } from '../../testing/fixture.ts';
import { startIssuer } from '../../testing/servers/issuer.ts';
import { taskClient } from '../../testing/tasks.ts';
import { bearer, modern, open, post, rpc, session, toolCall } from '../../testing/wire.ts';

const command = fixtureCommand('legacy');
const team = (name: string, spec: object = {}) =>
  workspace(name, { oidc: { groups: [name] }, servers: [{ name: '*' }], ...spec });

async function start(resources: object[], args: string[] = []) {
  const [issuer, env] = [await startIssuer(), { XDG_STATE_HOME: temporaryFolder() }];
  const dev = await startDev(resources, { args: ['--oidc-issuer', issuer.issuer, ...args], env });
  onTestFinished(() => dev.stop().then(issuer[Symbol.dispose]));
  const as = (name: string, ...groups: string[]) => issuer.headersOf(name, dev.origin, { groups });
  const send = (headers: object, request: object, url = dev.url) => post(url, ...modern(request, {}, { ...headers }));
  const call = async (headers: object, name: string, given = {}) => {
    const { result, error } = await send(headers, toolCall(name, given));
    return error?.message ?? result.content[0].text;
  };
  const revoke = async (...words: string[]) => {
    const run = runCortex(['revoke', '--dev', ...words], env);
    return { code: await run.closed, output: run.output() };
  };
  return { dev, issuer, as, send, call, revoke };
}

const SPECS = {
  'a process': async () => ({ command }),
  "an adapter's process": async () => {
    const adapter = await startAdapter(command);
    onTestFinished(adapter[Symbol.asyncDispose]);
    return { url: adapter.url };
  },
  'an HTTP session': async () => {
    const fixture = await startFixture(['--era', 'legacy']);
    onTestFinished(fixture.stop);
    return { url: fixture.url };
  },
};

test.each(Object.keys(SPECS))(
  'each person has %s of their own, until they are revoked',
  async (what) => {
    const { dev, as, call, send, revoke } = await start([
      server('s', { ...(await SPECS[what]()), isolation: 'workspace' }),
      ...team('eng'),
    ]);
    const [ada, bob] = [await as('ada', 'eng'), await as('bob', 'eng')];
    const counts = [];
    for (const person of [ada, ada, bob, await as('ada', 'eng')]) counts.push(await call(person, 's_count'));
    expect(counts).toEqual(['1', '2', '1', '3']);

    using stream = await open(dev.url, undefined, await session(dev.url, ada));
    const running = await open(
      dev.url,
      ...modern(rpc('tools/call', { name: 's_wait', arguments: { ms: 60_000 }, _meta: { progressToken: 1 } }), {}, ada),
    );
    expect(await revoke('Ada@example.com')).toMatchObject({ code: 0 });
    expect(await running.text).toContain('revoked');
    await stream.text;
    for (const headers of [ada, await as('ada', 'eng')])
      expect((await send(headers, toolCall('s_count'))).status).toBe(401);
    expect(await call(bob, 's_count')).toBe('2');
    await dev.says(/refused .*person=ada@example.com .*revoked/);
    expect((await revoke()).output).toContain('ada@example.com');

    await revoke('--undo', 'ada@example.com');
    await expect.poll(async () => call(await as('ada', 'eng'), 's_count')).toBe('1');
    expect((await send(ada, toolCall('s_count'))).status).toBe(401);
    expect(await revoke('--undo', 'bob@example.com')).toMatchObject({
      code: 1,
      output: expect.stringContaining('is not revoked'),
    });
  },
  90_000,
);

test('revoking an address also refuses that person with no address or another one, until it is undone', async () => {
  const { dev, issuer, as, send, call, revoke } = await start([server('s', { command }), ...team('eng')]);
  const statusAs = async (email?: string) =>
    (await send(await issuer.headersOf('ada', dev.origin, { groups: ['eng'], email }), toolCall('s_count'))).status;
  await call(await as('ada', 'eng'), 's_count');
  await revoke('ada@example.com');
  await expect.poll(async () => (await revoke()).output).toContain('id-ada  (the sub of ada@example.com)');
  expect([await statusAs(undefined), await statusAs('new@example.com')]).toEqual([401, 401]);
  await revoke('--undo', 'ada@example.com');
  await expect.poll(() => statusAs(undefined)).toBe(200);
}, 90_000);

describe('a person in several workspaces', () => {
  const only = (name: string, grant: object) => ({ servers: [{ name, ...grant }] });
  const files = [
    server('s', { command }),
    server('t', { command }),
    ...team('a', only('s', { tools: { allow: ['count'] } })),
    ...team('b', only('s', { tools: { allow: ['count', 'greet', 'slow_compute'] }, resources: {} })),
    ...team('c', { ...only('t', { tools: { allow: ['greet'] } }), toolSearch: true }),
  ];

  test('has the grants of all, and each call acts as the first that grants it', async () => {
    const { dev, as, call, send } = await start(files);
    const ada = await as('ada', 'c', 'b', 'a');
    const names = async (headers: object, url?: string) =>
      (await send(headers, rpc('tools/list'), url)).result.tools.map(({ name }: Loose) => name).sort();
    expect(await names(ada)).toEqual([
      'cortex_call_read_only_tool',
      'cortex_call_tool',
      'cortex_search_tools',
      's_count',
      's_greet',
      's_slow_compute',
    ]);
    expect(await names(ada, `${dev.origin}/s/mcp`)).toEqual(['count', 'greet', 'slow_compute']);
    expect(await call(ada, 's_count')).toBe('1');
    await dev.says(/ada@example.com a → s count ok/);
    expect(await call(ada, 'cortex_call_tool', { name: 's_greet', arguments: { name: 'Ada' } })).toBe('Hello, Ada!');
    await dev.says(/ada@example.com b → s greet ok/);
    expect(await call(ada, 'cortex_search_tools', { query: 'greet' })).toMatch(/s_greet.*t_greet|t_greet.*s_greet/);
    expect((await send(ada, rpc('resources/read', { uri: 's+test://static-text' }))).result.contents).toHaveLength(1);
    const tasks = taskClient(dev.url, ada);
    await tasks.reaches('completed', await tasks.start('s_slow_compute', { seconds: 0 }));
    expect(await call(ada, 's_wait')).toContain('Unknown tool');
    await dev.says(/ada@example.com a → s wait denied/);

    const asB = { ...ada, 'x-cortex-workspace': 'b' };
    expect([await call(asB, 's_count'), await names(asB)]).toEqual(['1', ['s_count', 's_greet', 's_slow_compute']]);
    const asOther = { ...(await as('bob', 'a')), 'x-cortex-workspace': 'b' };
    expect(await send(asOther, rpc('tools/list'))).toMatchObject({
      status: 403,
      text: expect.stringContaining('no workspace named'),
    });
  }, 60_000);
});

test('rules, processors and the rate limit see the person', async () => {
  const seen: string[] = [];
  const processor = await grpcServer(
    (_path: string, message: Buffer) => (seen.push(message.toString('latin1')), PASS_BYTES),
  );
  onTestFinished(() => processor.close());
  const guardrails = {
    deny: [
      {
        when: "tool == 'greet' && !('admins' in user.groups) && user.email != 'eve@example.com'",
        message: 'Admins only',
      },
    ],
    processors: [{ address: `127.0.0.1:${processor.port}`, methods: { 'tools/call': 'request' } }],
  };
  const { as, call } = await start([
    server('s', { command, guardrails }),
    ...team('eng', { rateLimit: { callsPerMinute: 1 } }),
  ]);
  const people = [await as('ada', 'eng', 'admins'), await as('bob', 'eng'), await as('eve', 'eng'), bearer('eng')];
  const answers = [];
  for (const headers of [...people, people[0]!]) answers.push(await call(headers, 's_greet', { name: 'you' }));
  expect(answers).toEqual([
    'Hello, you!',
    'Admins only',
    'Hello, you!',
    'Admins only',
    expect.stringContaining('Your login at workspace "eng" is over'),
  ]);
  expect(seen.map((message) => /\w+@example\.com/.exec(message)?.[0])).toEqual([
    'ada@example.com',
    'bob@example.com',
    'eve@example.com',
    undefined,
  ]);
}, 60_000);
