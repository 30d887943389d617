import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import * as fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { plantedToken, route, table, testSidecar } from '../../guardrails-sidecar/testing/tables.ts';
import { decode, EXT_MCP, field, grpcClient, mcpRequest } from '../../guardrails-sidecar/testing/wire.ts';
import { readClientMessage } from '../../mcp/server/parse.ts';
import { TABLE_VERSION } from '../../routes/version.ts';
import { testGuard, toolCall } from './testing/guard.ts';

const plain = route('web');
const strict = route('web', { deny: [{ when: 'true', message: 'Closed.' }] });
const rewriting = route('web', { rewriteLoopback: 'caller', redactSecrets: true });

test('the batched stream and the unary service always give the same verdict', async () => {
  const deny = [{ when: "has(args.a) && args.a == 'ws-alice'" }, { when: 'has(args.b) && args.b > 0' }];
  const routes = [
    route('none'),
    route('rewrite', { rewriteLoopback: 'there' }),
    route('deny', { deny }),
    route('all', { rewriteLoopback: 'caller', deny, redactSecrets: true }),
  ];
  const { port } = await testSidecar(routes);
  const [guard, client] = [testGuard(port, routes), grpcClient(port)];
  onTestFinished(client.close);

  const unary = async (rpc: string, message: Buffer) => {
    const { 2: mutated, 3: error } = decode((await client.call(`${EXT_MCP}/${rpc}`, message)).body);
    return { mutated: mutated?.toString(), denied: error && String(decode(error[0])[2]) };
  };
  const value = fc.oneof(fc.constantFrom('localhost', 'http://[::1]:1/', plantedToken, 1, -1), fc.jsonValue());
  const one = fc.tuple(fc.constantFrom(...routes), fc.dictionary(fc.constantFrom('a', 'b', 'A', 'c'), value));
  const seen = new Set();
  const compare = async ([server, args]: [typeof plain, object]) => {
    const check = toolCall(server, args);
    const text = JSON.stringify(check.params);
    const [request, response] = await Promise.all([guard.request(check), guard.response(check, Buffer.from(text))]);
    seen.add(request.by).add(response.by);
    expect({ mutated: JSON.stringify(request.params), denied: request.message }).toEqual(
      await unary('CheckRequest', mcpRequest(server.name, text, { workspace: 'alice' })),
    );
    expect({ mutated: response.result?.toString(), denied: response.message }).toEqual(
      await unary('CheckResponse', Buffer.concat([field(1, server.name), field(2, 'tools/call'), field(4, text)])),
    );
  };
  await fc.assert(
    fc.asyncProperty(fc.array(one, { maxLength: 12 }), async (batch) => {
      await Promise.all(batch.map(compare));
    }),
    { seed: 6, numRuns: 150 },
  );
  expect(seen).toEqual(new Set([undefined, 'rewriteLoopback', 'deny[0]', 'deny[1]', 'redactSecrets']));
});

test('long strings, which the sidecar gets only when it needs them, change no verdict', async () => {
  const deny = [
    { when: "has(args.a) && args.a.endsWith('DROP')" },
    { when: "args.?b.orValue([]).exists(one, one == '')" },
  ];
  const ask = [{ when: 'has(args.c) && size(args.c) > 70000' }];
  const routes = [
    route('rewrite', { rewriteLoopback: 'there' }),
    route('rules', { deny, ask, rewriteLoopback: 'caller' }),
  ];
  const guard = testGuard((await testSidecar(routes)).port, routes);
  const long = 'x'.repeat(70_000);
  const text = fc.constantFrom('localhost', long, `${long}DROP`, `http://localhost/${long}`, `localhost:1/${long} b`);
  const args = fc.record({ a: text, b: fc.array(text, { maxLength: 2 }), c: text, d: text }, { requiredKeys: [] });
  const seen = new Set();
  const compare = async (server: typeof plain, given: object) => {
    const check = toolCall(server, given);
    const sent = Buffer.from(JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: check.params }));
    const verdict = await guard.request({ ...check, params: readClientMessage(sent, () => {}).params });
    expect(verdict).toEqual(await guard.request(check));
    seen.add(verdict.by ?? verdict.asks?.[0].by);
  };
  await fc.assert(fc.asyncProperty(fc.constantFrom(...routes), args, compare), { seed: 22, numRuns: 150 });
  expect(seen).toEqual(new Set([undefined, 'rewriteLoopback', 'deny[0]', 'ask[0]']));
});

test("arguments are not rewritten for a caller that shares the server's loopback", async () => {
  const guard = testGuard((await testSidecar([rewriting])).port, [rewriting]);
  const check = toolCall(rewriting, { url: 'localhost' });
  expect((await guard.request(check)).params.arguments).toEqual({ url: 'ws-alice' });
  expect(await guard.request({ ...check, workspace: { ...check.workspace, callerHost: undefined } })).toEqual({
    kind: 'pass',
  });
});

test("a result as large as the gateway's limit is masked", async () => {
  const guard = testGuard((await testSidecar([rewriting])).port, [rewriting]);
  const result = (secret: string) => Buffer.from(JSON.stringify({ text: 'x'.repeat(48 * 1024 * 1024), secret }));
  expect([guard.readsResult(rewriting, 'resources/read'), guard.readsResult(plain, 'tools/call')]).toEqual([
    true,
    false,
  ]);
  const verdict = await guard.response(toolCall(rewriting), result(plantedToken));
  expect(verdict.result.equals(result('[REDACTED]'))).toBe(true);
});

test('large results past what the sidecar can queue are refused, and a small result passes', async () => {
  const guard = testGuard((await testSidecar([rewriting])).port, [rewriting]);
  const [check, large] = [toolCall(rewriting, {}), Buffer.from(JSON.stringify({ text: ' '.repeat(40 * 1024 * 1024) }))];
  const verdicts = await Promise.all(
    [large, large, large, large, Buffer.from('{}')].map((one) => guard.response(check, one)),
  );
  expect(verdicts.map(({ kind }) => kind)).toEqual(['pass', 'pass', 'pass', 'failed', 'pass']);
  expect(verdicts[3].message).toContain('the call was run');
  expect(await guard.response(check, large)).toEqual({ kind: 'pass' });
});

test('a sidecar that is behind holds a call until the new rules come, and answers other calls', async () => {
  const sidecar = await testSidecar([plain]);
  const guard = testGuard(sidecar.port, [strict]);
  const held = guard.request(toolCall(strict));
  expect(await guard.request(toolCall(plain))).toEqual({ kind: 'pass' });
  sidecar.update(table(strict));
  expect(await held).toEqual({ kind: 'denied', by: 'deny[0]', message: 'Closed.' });
});

test('a sidecar that stays behind refuses the call', async () => {
  const guard = testGuard((await testSidecar([plain])).port, [strict]);
  expect(await guard.request(toolCall(strict))).toMatchObject({
    kind: 'failed',
    message: expect.stringMatching(/current rules/),
  });
});

test('a sidecar that is ahead applies the policy that the gateway runs on', async () => {
  const sidecar = await testSidecar([rewriting]);
  sidecar.update(table(strict));
  sidecar.update(table());
  const verdict = await testGuard(sidecar.port, [rewriting]).request(toolCall(rewriting, ['localhost']));
  expect(verdict).toMatchObject({ kind: 'pass', by: 'rewriteLoopback' });
});

test('a call whose policy the sidecar never saw is checked by the policy that replaced it', async () => {
  const guard = testGuard((await testSidecar([strict])).port, [strict]);
  expect(await guard.request(toolCall(plain))).toMatchObject({ kind: 'denied', message: 'Closed.' });
});

test('new rules apply although the revision of the server is the same', async () => {
  const sidecar = await testSidecar([plain]);
  const changed = { ...strict, revision: plain.revision };
  sidecar.update(table(changed));
  const guard = testGuard(sidecar.port, [changed]);
  expect((await guard.request(toolCall(changed))).message).toBe('Closed.');
  expect(await guard.request(toolCall(plain))).toEqual({ kind: 'pass' });
});

test('a change that leaves the guardrails alone does not wait for the sidecar', async () => {
  const changed = { ...strict, revision: 'next', timeoutMs: 1 };
  const guard = testGuard((await testSidecar([strict])).port, [changed]);
  expect((await guard.request(toolCall(changed))).message).toBe('Closed.');
});

const NEWER = { minVersion: TABLE_VERSION + 1 };
const UPGRADE = { kind: 'denied', by: 'sidecar', message: expect.stringContaining('Finish the upgrade') };

test('a server with a restriction of a newer release is refused, and the others keep working', async () => {
  const [newer, other] = [{ ...rewriting, ...NEWER }, route('other')];
  const sidecar = await testSidecar([rewriting, other]);
  sidecar.update(table(newer, other));
  const guard = testGuard(sidecar.port, [newer, other]);
  expect(await guard.request(toolCall(newer))).toEqual(UPGRADE);
  expect(await guard.response(toolCall(newer), Buffer.from('{}'))).toEqual(UPGRADE);
  expect(await guard.request(toolCall(other))).toEqual({ kind: 'pass' });

  const client = grpcClient(sidecar.port);
  onTestFinished(client.close);
  const refusal = async (rpc: string, message: Buffer) =>
    decode((await client.call(`${EXT_MCP}/${rpc}`, message)).body)[3]?.toString();
  expect(await refusal('CheckRequest', mcpRequest('web', '{}'))).toContain('Finish the upgrade');
  const mergedList = Buffer.concat([field(1, 'web'), field(1, 'other'), field(2, 'tools/list'), field(4, '{}')]);
  expect(await refusal('CheckResponse', mergedList)).toBeUndefined();
});

test('a workspace or a table with a restriction of a newer release has its calls refused', async () => {
  const sidecar = await testSidecar();
  const [guard, check] = [testGuard(sidecar.port, [plain]), toolCall(plain)];
  const fromBob = { ...check, workspace: { ...check.workspace, name: 'bob' } };
  sidecar.update({ ...table(plain), workspaces: [{ ...check.workspace, ...NEWER }, fromBob.workspace] });
  expect([await guard.request(check), await guard.request(fromBob)]).toEqual([UPGRADE, { kind: 'pass' }]);
  sidecar.update({ ...table(plain), ...NEWER });
  expect(await guard.request(fromBob)).toEqual(UPGRADE);
});

test('calls are refused while the sidecar is down, and recover by themselves', async () => {
  const first = await testSidecar([plain]);
  const guard = testGuard(first.port, [plain]);
  await expect.poll(() => guard.ready()).toBe(true);

  await first.close();
  await expect.poll(() => guard.ready()).toBe(false);
  expect(await guard.request(toolCall(plain))).toEqual({
    kind: 'failed',
    by: 'sidecar',
    message: 'The guardrails cannot be reached, so this call is refused.',
  });
  expect((await guard.response(toolCall(rewriting), Buffer.from('{}'))).kind).toBe('failed');
  expect(await guard.request({ ...toolCall(plain), method: 'prompts/get' })).toEqual({ kind: 'pass' });

  await testSidecar([plain], { port: first.port });
  await expect.poll(() => guard.ready()).toBe(true);
  expect(await guard.request(toolCall(plain))).toEqual({ kind: 'pass' });
});

test('calls are refused while the sidecar hangs, and recover by themselves', async () => {
  const sidecar = await testSidecar([plain]);
  const relay = createServer((socket) => {
    const onward = connect(sidecar.port, '127.0.0.1').on('error', () => {});
    socket
      .on('error', () => {})
      .pipe(onward)
      .pipe(socket);
    relay.on('hang', () => onward.cork()).on('resume', () => onward.uncork());
  });
  await once(relay.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void relay.close());
  const guard = testGuard(relay.address().port, [plain]);
  await expect.poll(() => guard.ready()).toBe(true);

  relay.emit('hang');
  expect((await guard.request(toolCall(plain))).message).toMatch(/did not answer in time/);
  expect(guard.ready()).toBe(false);
  relay.emit('resume');
  await expect.poll(() => guard.request(toolCall(plain))).toEqual({ kind: 'pass' });
});
