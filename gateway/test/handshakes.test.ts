// Servers that speak both eras, that refuse an offer, or that are slow to start.
import { describe, expect, onTestFinished, test } from 'vitest';
import { connect, type Loose } from '../../testing/clients.ts';
import { server, startAdapter, startDev } from '../../testing/cortex.ts';
import { HELLO, mock, scripted } from '../../testing/servers/odd-servers.ts';
import { modern, open, post, rpc, session, toolCall } from '../../testing/wire.ts';

/** Its tool asks in mid-call, which the modern era cannot carry. It never acknowledges a subscription. */
const BOTH_ERAS = scripted(`
  const reply = (to, text) => send(to, { result: { content: [{ type: 'text', text }] } });
  if (!method) return reply(state.asking, message.result.action);
  if (method === 'initialize') state.legacy = true;
  if (method === 'subscriptions/listen') return;
  if (method === 'server/discover') {
    const capabilities = { tools: { listChanged: true }, resources: { subscribe: true } };
    return send(id, { result: { supportedVersions: ['2026-07-28'], capabilities } });
  }
  if (method === 'tools/call' && !state.legacy) return reply(id, 'no way to ask');
  if (method === 'tools/call') {
    state.asking = id;
    const requestedSchema = { type: 'object', properties: {} };
    return send('q', { method: 'elicitation/create', params: { message: 'Sure?', requestedSchema } });
  }`);

describe('a server of both eras', () => {
  test.each(['client', 'workspace', 'an adapter'])('meets each client in its own era, with %s', async (way) => {
    const adapter = way === 'an adapter' ? await startAdapter(BOTH_ERAS) : undefined;
    if (adapter) onTestFinished(adapter[Symbol.asyncDispose]);
    const spec = adapter
      ? { url: adapter.url, isolation: 'workspace' }
      : { command: BOTH_ERAS, isolation: way, processes: { max: 4 } };
    await using dev = await startDev([server('s', spec)]);
    const elicit = () => ({ action: 'decline' });
    await using legacy = await connect('v1', dev.url, { elicit });
    await using newer = await connect('v2 modern', dev.url, { elicit });
    for (let round = 0; round < 2; round++) {
      expect((await legacy.call('s_act')).content).toEqual([{ type: 'text', text: 'decline' }]);
      expect((await newer.call('s_act')).content).toEqual([{ type: 'text', text: 'no way to ask' }]);
    }
  });

  test("runs one process for each person in a workspace's own pod", async () => {
    await using adapter = await startAdapter(BOTH_ERAS, ['--isolation', 'pod']);
    const as = (member: string) => ({ 'x-cortex-workspace': 'team', 'x-cortex-member': member });
    const answer = async (request: Promise<Loose>) => (await request).result.content[0].text;
    expect(await answer(post(adapter.url, ...modern(toolCall('act'), {}, as('ada'))))).toBe('no way to ask');
    expect(await answer(post(adapter.url, toolCall('act'), await session(adapter.url, as('ada'))))).toBe(
      'no way to ask',
    );
    const elicitation = { capabilities: { elicitation: {} } };
    using other = await open(adapter.url, toolCall('act'), await session(adapter.url, as('bob'), elicitation));
    await expect.poll(() => other.messages[0]?.method).toBe('elicitation/create');
    await adapter.stop('SIGKILL');
  });

  test('does not hang a subscription that it never acknowledges', async () => {
    await using dev = await startDev([server('s', { command: BOTH_ERAS })]);
    const notifications = { toolsListChanged: true, resourceSubscriptions: ['file:///a'] };
    using stream = await open(`${dev.origin}/s/mcp`, ...modern(rpc('subscriptions/listen', { notifications })));
    await expect
      .poll(() => stream.messages[0]?.method, { timeout: 10_000 })
      .toBe('notifications/subscriptions/acknowledged');
  });
});

describe('the handshake', () => {
  const REFUSALS: Record<string, (params: Loose) => boolean> = {
    'the modes of elicitation': ({ capabilities }) => capabilities.elicitation?.form !== undefined,
    'any revision but 2025-03-26': ({ protocolVersion }) => protocolVersion !== '2025-03-26',
  };

  test.each(Object.keys(REFUSALS).flatMap((what) => [200, 400, 500].map((status) => [what, status] as const)))(
    'is offered again to a server that refuses %s with status %i',
    async (what, status) => {
      const { url } = await mock(({ id, method, params }, response) => {
        const answer = (body: object, code = 200) =>
          response.writeHead(code).end(JSON.stringify({ jsonrpc: '2.0', id, ...body }));
        if (method === 'tools/call') return answer({ result: { content: [{ type: 'text', text: 'done' }] } });
        if (method !== 'initialize') return false;
        if (REFUSALS[what]!(params)) return answer({ error: { code: -32_602, message: 'Unrecognized' } }, status);
        return answer({ result: { ...HELLO, protocolVersion: params.protocolVersion } });
      });
      await using dev = await startDev([server('s', { url })]);
      await using client = await connect('v1', dev.url, { elicit: () => ({ action: 'decline' }) });
      expect(await client.text('s_act')).toBe('done');
    },
  );

  test('gets as long as startupTimeout says', async () => {
    const command = scripted(
      `if (method === 'initialize') return setTimeout(() => send(id, { result: results[method] }), 2000)`,
    );
    await using dev = await startDev([
      server('hasty', { command, startupTimeout: '1s' }),
      server('patient', { command, startupTimeout: '20s' }),
    ]);
    await dev.says(/patient: 1 tool/);
    expect((await dev.says(/hasty: .*/))[0]).toContain('within 1s; spec.startupTimeout gives it longer');
  });
});
