// A proxy such as Cloudflare gives up on a response that stays silent.
import { afterAll, beforeAll, describe, test } from 'vitest';
import { fixtureCommand, server, startDev, type Dev } from '../../testing/cortex.ts';
import { modern, post, session, toolCall } from '../../testing/wire.ts';

/** Longer than the 15 s after which a keep-alive is due. */
const LONG = { ms: 20_000, label: 'at last' };
const JSON_ONLY = { accept: 'application/json' };
let dev: Dev;

beforeAll(async () => {
  const command = fixtureCommand('legacy');
  dev = await startDev([server('s', { command }), server('hasty', { command, timeout: '20s' })]);
});
afterAll(() => dev.stop());

const send = (path: string, body: object | undefined, headers: object) =>
  fetch(dev.origin + path, {
    method: body ? 'POST' : 'GET',
    headers: { 'content-type': 'application/json', ...headers },
    body: JSON.stringify(body),
  });

async function padded(answer: Promise<Response>) {
  const response = await answer;
  const text = await response.text();
  return { status: response.status, type: response.headers.get('content-type'), first: text[0], ...JSON.parse(text) };
}
const PADDED = { status: 200, type: 'application/json', first: '\n' };

describe.concurrent('a keep-alive', { timeout: 90_000 }, () => {
  test('is a comment on an idle stream', async ({ expect }) => {
    const response = await send('/mcp', undefined, { ...(await session(dev.url)), accept: 'text/event-stream' });
    const reader = response.body!.pipeThrough(new TextDecoderStream()).getReader();
    expect((await reader.read()).value).toBe(': keep-alive\n\n');
    await reader.cancel();
  });

  test('is white space before the reply, for each kind of caller that takes only JSON', async ({ expect }) => {
    const call = toolCall('s_wait', LONG);
    const [body, headers] = modern(call);
    const legacy = await session(dev.url);
    const answers = await Promise.all([
      padded(send('/mcp', body, { ...headers, ...JSON_ONLY })),
      padded(send('/mcp', call, { ...legacy, ...JSON_ONLY })),
      padded(send('/sse', call, {})),
    ]);
    expect(answers).toMatchObject(Array(3).fill({ ...PADDED, id: 1, result: { content: [{ text: 'at last' }] } }));
  });

  test('is followed by JSON even when the call is cancelled', async ({ expect }) => {
    const headers = await session(dev.url);
    const answer = await send('/mcp', toolCall('s_wait', { ms: 600_000 }), { ...headers, ...JSON_ONLY });
    await post(dev.url, { jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: 1 } }, headers);
    expect(await padded(Promise.resolve(answer))).toMatchObject({
      ...PADDED,
      error: { message: 'The request was cancelled' },
    });
  });

  test("comes for the console's calls, where a late failure is a result", async ({ expect }) => {
    const key = { authorization: `Bearer ${/#key=(\S+)/.exec(dev.output())![1]}` };
    const answers = await Promise.all([
      padded(send('/console/api/tools/s_wait', LONG, key)),
      padded(send('/console/api/tools/hasty_wait', { ms: 600_000 }, key)),
    ]);
    expect(answers).toMatchObject([
      { ...PADDED, content: [{ text: 'at last' }] },
      { ...PADDED, isError: true, content: [{ text: expect.stringContaining('20') }] },
    ]);
  });
});
