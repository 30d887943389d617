// What servers print besides clean messages: progress bars, broken JSON and their own secrets.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { secret, server, startAdapter, startDev, type Dev } from '../../testing/cortex.ts';
import { mock, scripted } from '../../testing/servers/odd-servers.ts';
import { post, toolCall } from '../../testing/wire.ts';

const RESULT = '{"jsonrpc":"2.0","id":ID,"result":{"content":[]}}';

describe('a stdio server', () => {
  let dev: Dev;
  beforeAll(async () => {
    const prints = scripted(`
      if (id === 'q') return send(state.asker, { result: { content: [], refusal: message.error, answer: message.result } });
      if (method === 'tools/call') {
        state.asker = id;
        const line = params.arguments.line.replaceAll('ID', id).replace('HUGE', 'x'.repeat(49 * 2 ** 20));
        return process.stdout.write(Buffer.from(line + '\\n', 'latin1'));
      }`);
    dev = await startDev([server('s', { command: prints, timeout: '10s' })]);
  });
  afterAll(() => dev.stop());
  const print = (line: string) => post(`${dev.origin}/sse`, toolCall('s_act', { line }));

  test.each([
    'Downloading 50%\r',
    'Working...',
    '\u001B[2K\u001B[1G',
    '\u00EF\u00BB\u00BF',
    '{ 3 of 7 }\r',
    '[      ] 0% ',
    'Handling {"id":ID}\n',
    'Sending reply: {"id":ID,"result":{"cont...\n',
    '{"level":"debug","reply":{"id":ID,"result":{"redacted":true}}}\n',
    'Got {"jsonrpc":"2.0","id":ID,"method":"tools/call"}\n',
    'My own server said {"jsonrpc":"2.0","id":3,"result":{"foreign":true}}\n',
    '{"jsonrpc":"2.0","method":"notifications/progress","params":{"progress":NaN}}\n',
  ])('is understood when it prints %j before its reply', async (before) => {
    expect((await print(before + RESULT)).result).toEqual({ content: [] });
  });

  test.each([`50% ${RESULT} 60%`, `${RESULT}Downloading 50%\r`, `{"method":"notifications/progress"}${RESULT}`])(
    'is understood when its reply shares a line, as in %j',
    async (line) => expect((await print(line)).result).toEqual({ content: [] }),
  );

  test.each(['\rDownloading 50%', 'Downloading... ', 'Loading: '])(
    'has its requests answered after %j',
    async (before) => {
      expect((await print(`${before}{"id":"q","method":"ping"} 60%`)).result.answer).toEqual({});
      // This caller cannot be asked, so a refusal shows that the question was read.
      const question = '{"id":"q","method":"elicitation/create","params":{"message":"Go on?"}}';
      expect((await print(before + question)).result).toHaveProperty('refusal');
    },
  );

  test('has its call fail at once when a long progress bar precedes an error that is too large', async () => {
    const line = `${'Downloading 50%\r'.repeat(20_000)}{"id":ID,"error":{"code":1,"message":"HUGE"}}`;
    expect((await print(line)).error.message).toContain('larger than the limit of 48 MiB');
  });

  test.each([
    ['Downloading... {"id":ID,"result":{"mean":NaN}}', 'unexpected NaN'],
    ['50% {"result":{"mean":NaN,"rows":[{"error":"none"}]},"id":ID} 60%', 'unexpected NaN'],
    ['Downloading... {"id":ID,"result":{"text":"cut off', 'not JSON-RPC'],
    ['{"result":{"text":"HUGE"},"id":ID} 60%', 'larger than the limit of 48 MiB'],
    ['{"jsonrpc":"2.0","error":{"code":1,"message":"HUGE"},"id":ID}', 'larger than the limit of 48 MiB'],
    ['50%\r{"id":"ID","result":{"text":"HUGE"},"jsonrpc":"2.0"}', 'larger than the limit of 48 MiB'],
    ['{"jsonrpc":"2.0","id":ID,"result":{"structuredContent":{"mean":NaN}}}', 'unexpected NaN'],
    ['{"result":{"range":[-Infinity]},"id":ID}', 'unexpected Infinity'],
    ['{"error":{"code":1,"data":NaN},"id":ID}', 'unexpected NaN'],
    ['{"id":ID,"result":{"content":[{"text":"a\ttab"}]}}', 'not JSON-RPC'],
    ['{"id":ID,"result":{"content":[1,]}}', 'not JSON-RPC'],
    ['{"id":ID,"result":{"text":"C:\\users"}}', 'not JSON-RPC'],
  ])('has its call fail at once, with the cause, for %s', async (line, cause) => {
    expect((await print(line)).error.message).toContain(cause);
    expect(await print(RESULT)).toHaveProperty('result');
  });

  test('gets an error for a question that is too large, and does not wait for ever', async () => {
    const { result } = await print('{"method":"sampling/createMessage","params":{"image":"HUGE"},"id":"q"}');
    expect(result.refusal.message).toBe('Cortex cannot read this request');
  });

  test('has bytes that are not UTF-8 replaced', async () => {
    const response = await fetch(`${dev.origin}/sse`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(toolCall('s_act', { line: '{"id":ID,"result":{"text":"caf\u00E9"}}' })),
    });
    expect(new TextDecoder('utf-8', { fatal: true }).decode(await response.bytes())).toContain('caf\uFFFD');
  });
});

test("an HTTP server's NaN reaches the client as an error in valid JSON", async () => {
  const upstream = await mock(
    ({ id, method }, response) => method === 'tools/call' && response.end(`{"id":${id},"result":{"mean":NaN}}`),
  );
  await using dev = await startDev([server('s', { url: upstream.url })]);
  expect((await post(`${dev.origin}/sse`, toolCall('s_act'))).error.message).toContain('unexpected NaN');
});

describe("a server's secrets", () => {
  const tells = `
    const { DATABASE, API_KEY } = process.env;
    console.error('connecting to ' + DATABASE + '?key=' + encodeURIComponent(API_KEY));
    console.log(JSON.stringify(API_KEY) + ' is my key, and I was given ghp_' + 'aB3d'.repeat(9));`;
  const [DATABASE, API_KEY] = ['db-at-hunter2hunter2', 'k3y/with+signs='];
  const unmasked = /hunter2|k3y|aB3daB3d/;

  test('are masked in the log of `cortex dev`, and in the output that explains an exit', async () => {
    const env = [
      { name: 'DATABASE', valueFrom: { secretKeyRef: { name: 'db', key: 'url' } } },
      { name: 'API_KEY', value: API_KEY },
    ];
    const command = [process.execPath, '-e', `${tells} process.exit(1)`];
    const files = [server('s', { command, env }), server('h', { command, env, port: 1 })];
    await using dev = await startDev([...files, secret('db', { url: DATABASE })], {
      env: { CORTEX_LOG_LEVEL: 'debug' },
    });
    for (const name of ['s', 'h'])
      await dev.says(new RegExp(String.raw`${name}: failing: [^]*connecting to \*\*\*\?key=\*\*\*`));
    expect(dev.output()).not.toMatch(unmasked);
  });

  test('are masked in a refusal that `dev` quotes', async () => {
    const upstream = await mock((_, response, { headers }) =>
      response.writeHead(401).end(`Invalid keys: ${[headers['x-api-key'], headers.authorization?.slice(7)].join(',')}`),
    );
    const from = (key: string) => ({ secretKeyRef: { name: 'keys', key } });
    const headers = [
      { name: 'X-Api-Key', valueFrom: from('long') },
      { name: 'Authorization', prefix: 'Bearer ', valueFrom: from('short') },
    ];
    const command = scripted(`return send(id, { error: { code: 1, message: 'Cannot open ' + process.env.DATABASE } })`);
    await using dev = await startDev([
      server('h', { url: upstream.url, headers }),
      server('s', { command, env: [{ name: 'DATABASE', valueFrom: from('db') }] }),
      secret('keys', { long: API_KEY, short: 'hunter2', db: DATABASE }),
    ]);
    await dev.says(/Invalid keys: \*\*\*,\*\*\*/);
    await dev.says(/Cannot open \*\*\*/);
    expect(dev.output()).not.toMatch(unmasked);
  });

  test("are masked in the adapter's log", async () => {
    const [node, flag, script] = scripted('');
    await using adapter = await startAdapter([node!, flag!, tells + script], [], { API_KEY, DATABASE: 'db' });
    await adapter.says(/connecting to db\?key=/);
    await adapter.says(/is my key/);
    expect(adapter.output()).not.toMatch(unmasked);
  });
});
