import { expect, onTestFinished, test } from 'vitest';
import { guardrails } from '../../crds/guardrails.ts';
import { plantedToken, route, testSidecar } from '../../guardrails-sidecar/testing/tables.ts';
import {
  decode,
  decodeStruct,
  enumField,
  field,
  grpcServer,
  PASS_BYTES,
  struct,
} from '../../guardrails-sidecar/testing/wire.ts';
import { testGuard, toolCall } from './testing/guard.ts';

const TRACEPARENT = `00-${'a'.repeat(32)}-${'b'.repeat(16)}-01`;

/** A processor written from the field numbers alone. */
async function processor(answer: (payload: string) => Buffer | number | Promise<Buffer>, settings = {}) {
  const seen = [];
  const server = await grpcServer((path, message) => {
    const { 1: servers, 2: method, 3: context, 4: payload, 5: headers = [] } = decode(message);
    seen.push({
      rpc: path.split('/').at(-1),
      servers: servers.map(String),
      method: String(method),
      context: decodeStruct(context[0]),
      payload: String(payload),
      headers: Object.fromEntries(headers.map((header) => Object.values(decode(header)).map(String))),
    });
    return answer(String(payload));
  });
  onTestFinished(() => server.close());
  return { seen, server, spec: { address: `127.0.0.1:${server.port}`, ...settings } };
}

async function guarded(processors: { spec: object }[], more = {}) {
  const web = route('web', { processors: processors.map(({ spec }) => spec), ...more });
  return { web, guard: testGuard((await testSidecar([web])).port, [web]) };
}

const set = (key: string, value: string) => field(1, field(1, key), field(2, value));
const replacing = (from: string, to: string) => (payload: string) => field(2, payload.replace(from, to));

test("each processor sees the previous processor's params, headers and metadata, and no credential", async () => {
  const first = await processor((payload) =>
    Buffer.concat([
      replacing('one', 'two')(payload),
      field(4, set('X-Tenant', 'a')),
      field(5, struct({ risk: 'low' })),
    ]),
  );
  const second = await processor(replacing('two', 'localhost'), { methods: { 'tools/*': 'full' } });
  const { web, guard } = await guarded([first, second], { rewriteLoopback: 'there' });
  const check = { ...toolCall(web, { to: 'one', id: JSON.rawJSON('9007199254740993') }), traceparent: TRACEPARENT };

  const verdict = await guard.request(check);
  expect(JSON.stringify(verdict.params.arguments)).toBe('{"to":"there","id":9007199254740993}');
  expect(verdict.by).toBe(`processor ${second.spec.address}, rewriteLoopback`);
  await guard.response(check, Buffer.from('{"content":[]}'));

  const context = { workspace: 'alice', tool: 'open', traceparent: TRACEPARENT, mcpGuardrails: { risk: 'low' } };
  const common = { servers: ['web'], method: 'tools/call', context };
  expect(first.seen.map(({ rpc }) => rpc)).toEqual(['CheckRequest']);
  expect(second.seen).toEqual([
    {
      ...common,
      rpc: 'CheckRequest',
      payload: '{"name":"open","arguments":{"to":"two","id":9007199254740993}}',
      headers: { traceparent: TRACEPARENT, 'x-tenant': 'a' },
    },
    { ...common, rpc: 'CheckResponse', payload: '{"content":[]}', headers: {} },
  ]);
});

test('deny rules see the call as a processor changed it', async () => {
  const renaming = await processor(replacing('open', 'remove'));
  const { web, guard } = await guarded([renaming], { deny: [{ when: "tool == 'remove'" }] });
  expect(await guard.request(toolCall(web))).toMatchObject({ kind: 'denied', by: 'deny[0]' });
});

test('the first denial ends the chain, whatever the failure mode', async () => {
  const denial = field(3, enumField(1, 2), field(2, 'Over budget.'), field(3, '{"left":0}'));
  const [denying, later] = [
    await processor(() => denial, { failureMode: 'failOpen' }),
    await processor(() => PASS_BYTES),
  ];
  const { web, guard } = await guarded([denying, later]);
  expect(await guard.request(toolCall(web))).toEqual({
    kind: 'denied',
    by: `processor ${denying.spec.address}`,
    message: 'Over budget.',
    data: { left: 0 },
  });
  expect(later.seen).toEqual([]);
});

test("header changes cannot touch framing, Cortex's own headers or the route's credential", async () => {
  const forbidden = ['Authorization', 'x-cortex-workspace', 'Mcp-Session-Id', 'content-length', 'host', ':path', 'a b'];
  const changes = field(
    4,
    ...forbidden.flatMap((name) => [set(name, 'x'), field(2, name)]),
    set('x-split', 'a\r\nb: c'),
    set('x-list', 'a'),
    set('X-List', 'b'),
    set('x-gone', 'a'),
    field(2, 'X-Gone'),
  );
  const { web, guard } = await guarded([await processor(() => Buffer.concat([PASS_BYTES, changes]))]);
  expect(await guard.request(toolCall(web))).toEqual({
    kind: 'pass',
    headers: { set: { 'x-list': 'a, b' }, remove: ['x-gone'] },
  });
});

test.for([
  ['a gRPC error', () => 13],
  ['an empty answer', () => Buffer.alloc(0)],
  ['headers with no verdict', () => field(4, set('x-a', 'b'))],
  ['a mutation that is not JSON', () => Buffer.concat([field(2, '{'), field(4, set('x-a', 'b'))])],
  ['a mutation that is no object', () => field(2, '[]')],
  ['bytes that are not protobuf', () => Buffer.from([0xff, 0xff])],
  ['silence', () => new Promise<Buffer>(() => {})],
] as const)('%s refuses the call, or under failOpen keeps the earlier mutation', async ([, answer]) => {
  const earlier = await processor(replacing('open', 'look'));
  const verdict = async (failureMode?: string) => {
    const { web, guard } = await guarded([earlier, await processor(answer, { failureMode, timeout: '500ms' })]);
    return guard.request(toolCall(web));
  };
  expect(await verdict()).toMatchObject({ kind: 'failed', message: expect.stringMatching(/could not check/) });
  expect(await verdict('failOpen')).toEqual({
    kind: 'pass',
    params: { name: 'look', arguments: {} },
    by: `processor ${earlier.spec.address}`,
  });
});

test('a processor that comes back is used again', async () => {
  const gone = await processor(() => PASS_BYTES);
  const { web, guard } = await guarded([gone]);
  gone.server.close();
  expect((await guard.request(toolCall(web))).kind).toBe('failed');
  const back = await grpcServer(() => PASS_BYTES, gone.server.port);
  onTestFinished(() => back.close());
  await expect.poll(() => guard.request(toolCall(web))).toEqual({ kind: 'pass' });
});

test('the most exact entry of methods decides when a processor is asked', async () => {
  const methods = { '*': 'request', 'resources/*': 'response', 'resources/read': 'full' };
  const watching = await processor(() => PASS_BYTES, { methods });
  const { web, guard } = await guarded([watching]);
  const all = ['prompts/get', 'resources/subscribe', 'resources/read'];
  for (const method of all) await guard.request({ ...toolCall(web), method });
  expect(watching.seen.map(({ method }) => method)).toEqual(['prompts/get', 'resources/read']);
  expect(all.map((method) => guard.readsResult(web, method))).toEqual([false, true, true]);
});

test('a result is masked after the processors, beyond the 4 MiB that gRPC takes by default', async () => {
  const text = 'x'.repeat(5_000_000);
  const leaking = await processor(() => field(2, JSON.stringify({ text, key: plantedToken }, null, 2)), {
    methods: { '*': 'response' },
  });
  const { web, guard } = await guarded([leaking], { redactSecrets: true });
  const { result } = await guard.response(toolCall(web), Buffer.from('{}'));
  expect(String(result).replace(text, '')).toBe('{"text":"","key":"[REDACTED]"}');
});

test('a processor can withhold a result', async () => {
  const { web, guard } = await guarded([
    await processor(() => field(3, field(2, 'Private.')), { methods: { '*': 'response' } }),
  ]);
  expect(await guard.response(toolCall(web), Buffer.from('{}'))).toMatchObject({ kind: 'denied', message: 'Private.' });
});

test.for([{ methods: { 'tools/list': 'full' } }, { methods: {} }, { address: 'unix:/run/x' }, { address: 'a:70000' }])(
  'the schema refuses a processor with %j, which would never be asked',
  (fields) => {
    expect(guardrails.safeParse({ processors: [{ address: 'a:1' }] }).success).toBe(true);
    expect(guardrails.safeParse({ processors: [{ address: 'a:1', ...fields }] }).success).toBe(false);
  },
);
