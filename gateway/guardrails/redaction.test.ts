// Redaction as a caller meets it: all that a server says, through `cortex dev`.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { plantedJwt, plantedToken, route } from '../../guardrails-sidecar/testing/tables.ts';
import { Cancellation } from '../../mcp/protocol/cancellation.ts';
import { RpcError } from '../../mcp/protocol/errors.ts';
import { connect, type Loose } from '../../testing/clients.ts';
import { server, startDev, workspace, type Dev } from '../../testing/cortex.ts';
import { bearer, modern, open, post, rpc, session, toolCall } from '../../testing/wire.ts';
import { Masking } from './masking.ts';
import { testGuard, toolCall as checkOf } from './testing/guard.ts';
import { modernServer } from './testing/server.ts';

const MASK = '[REDACTED]';

/** A legacy stdio server. Its tool sends the messages `before`, then `reply`, then the messages `after`. */
const PUPPET = `
  const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
  const results = {
    initialize: { protocolVersion: '2025-11-25', capabilities: { tools: {}, logging: {} }, serverInfo: { name: 's', version: '1' } },
    'tools/list': { tools: [{ name: 'say', inputSchema: { type: 'object' } }] },
  };
  let finish;
  require('readline').createInterface(process.stdin).on('line', (line) => {
    const { id, method, params } = JSON.parse(line);
    if (id === 'question') return finish();
    if (method !== 'tools/call') return id === undefined || send({ id, result: results[method] ?? {} });
    const { before = [], reply = { result: { content: [] } }, after = [] } = params.arguments;
    const progressToken = params._meta?.progressToken;
    for (const message of before) send({ ...message, params: { progressToken, ...message.params } });
    finish = () => [{ id, ...reply }, ...after].forEach(send);
    if (!before.some((message) => message.id)) finish();
  });`;

let dev: Dev;
beforeAll(async () => {
  const guardrails = { redactSecrets: true };
  dev = await startDev([server('s', { command: [process.execPath, '-e', PUPPET], guardrails }), ...workspace('a')]);
});
afterAll(() => dev.stop());

const say = (args: object, _meta = {}) => rpc('tools/call', { name: 's_say', arguments: args, _meta });
const send = async (body: object) => post(dev.url, body, await session(dev.url, bearer('a')));
const echoed = async (result: object) => (await send(say({ reply: { result } }))).result;
const text = (words: string) => ({ content: [{ type: 'text', text: words }] });
const log = (data: unknown) => ({ method: 'notifications/message', params: { level: 'error', data } });

test('source code and innocent URLs arrive whole', async () => {
  for (const words of [
    `if (pem.startsWith('-----BEGIN PRIVATE KEY-----')) parse(pem);\n${'more(code);\n'.repeat(1000)}`,
    'https://api.example.com:8443,ops@example.com',
    'postgres://${USER}:${PASSWORD}@db',
  ]) {
    expect(await echoed(text(words))).toEqual(text(words));
  }
});

test.for([String.raw`a\u0026b`, 'p@ss'])("a URL's password %s is masked in JSON text", async (password) => {
  const result = (secret: string) => text(`{"url":"postgres://app:${secret}@db/x"}`);
  expect(await echoed(result(password))).toEqual(result(MASK));
});

test("an error's message and data are masked, and its code stays", async () => {
  const error = (key: string) => ({ code: 42, message: `bad key ${key}`, data: { sent: [key] } });
  expect((await send(say({ reply: { error: error(plantedToken) } }))).error).toEqual(error(MASK));
});

test('progress and log lines are masked, and come in order before the result', async () => {
  const said = (key: string) =>
    Array.from({ length: 200 }, (_, step) => {
      // A large message takes longer to check than those that follow it.
      const message = `${key} ${step % 50 === 0 ? '.'.repeat(300_000) : step}`;
      return step % 3 ? { method: 'notifications/progress', params: { progress: step, message } } : log({ message });
    });
  const { messages } = await send(say({ before: said(plantedToken) }, { progressToken: plantedJwt }));
  expect(messages).toMatchObject([...said(MASK), { result: {} }]);
  expect(messages[1].params.progressToken).toBe(plantedJwt);
});

test('log lines that belong to no call are masked, in order', async () => {
  const headers = await session(dev.url, bearer('a'));
  using stream = await open(dev.url, undefined, headers);
  const lines = (key: string) => [log(`${key} ${'.'.repeat(300_000)}`), log('plain'), log(key)];
  await post(dev.url, say({ after: lines(plantedToken) }), headers);
  await expect.poll(() => stream.messages).toMatchObject(lines(MASK));
});

test.for(['v1', 'v2 modern'] as const)("a server's request is masked for a %s client", async (kind) => {
  const asked: string[] = [];
  const elicit = ({ message }: Loose) => (asked.push(message), { action: 'decline' });
  await using client = await connect(kind, dev.url, { as: 'a', elicit });
  const params = { message: `Use ${plantedToken}?`, requestedSchema: { type: 'object', properties: {} } };
  await client.call('s_say', { before: [{ id: 'question', method: 'elicitation/create', params }] });
  expect(asked).toEqual([`Use ${MASK}?`]);
});

test('with the sidecar down, nothing that a server says gets through', async () => {
  const web = route('web', { redactSecrets: true });
  const [masking, check, heard] = [new Masking(testGuard(1, [web])), checkOf(web), []];
  masking.notify(check, log(plantedToken), (notification) => heard.push(notification));
  const ask = masking.asker(check, async (question) => heard.push(question));
  await expect(ask({ method: 'elicitation/create', params: {} }, new Cancellation())).rejects.toThrow('withheld');
  expect((await masking.error(check, new RpcError(42, plantedToken, plantedToken))).toJSON()).toEqual({
    code: 42,
    message: "The guardrails cannot be reached, so the server's message is withheld. The call may have run.",
  });
  expect(heard).toEqual([]);
});

async function resultThrough(result: object) {
  const url = await modernServer(() => result);
  await using own = await startDev([server('s', { url, guardrails: { redactSecrets: true } })]);
  const reply = await post(`${own.origin}/s/mcp`, ...modern(toolCall('act')));
  return reply.result;
}

test('a requestState that is a JWT is not masked', async () => {
  const asking = { resultType: 'input_required', requestState: plantedJwt };
  expect(await resultThrough(asking)).toMatchObject(asking);
});

test('a large JSON file in base64 arrives whole', async () => {
  const blob = Buffer.from(JSON.stringify({ rows: 'row '.repeat(2_000_000) })).toString('base64');
  const { content } = await resultThrough({ content: [{ type: 'resource', resource: { uri: 'file:///a', blob } }] });
  expect(content[0].resource.blob === blob).toBe(true);
});

test('a result of nothing but secrets is withheld, and says that the call was run', async () => {
  expect(await resultThrough(text('://a:b@c '.repeat(250_001)))).toMatchObject({
    isError: true,
    content: [{ text: expect.stringMatching(/the call was run.*250000 secrets/) }],
  });
});
