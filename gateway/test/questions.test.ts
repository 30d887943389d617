// Over stdio a server's question does not say which call it is for.
import { describe, expect, onTestFinished, test } from 'vitest';
import { connect, type ClientKind, type Loose } from '../../testing/clients.ts';
import { server, startAdapter, startDev } from '../../testing/cortex.ts';
import { scripted } from '../../testing/servers/odd-servers.ts';
import { modern, post, toolCall } from '../../testing/wire.ts';

/** Each call reports progress and waits. The one that says `now` makes the server ask, and all then get the answer. */
const ASKING = scripted(`
  state.waiting ??= [];
  if (!method) {
    const text = JSON.stringify(message.result ?? message.error);
    return state.waiting.splice(0).forEach((id) => send(id, { result: { content: [{ type: 'text', text }] } }));
  }
  if (method === 'tools/call') {
    state.waiting.push(id);
    send(undefined, { method: 'notifications/progress', params: { progressToken: id, progress: 0 } });
    if (params.arguments.sample) return send('s' + id, { method: 'sampling/createMessage', params: { messages: [], maxTokens: 1 } });
    const question = { message: 'Drop the table?', requestedSchema: { type: 'object', properties: {} } };
    return params.arguments.now && send('q' + id, { method: 'elicitation/create', params: question });
  }`);

const SPECS: Record<string, () => Promise<object>> = {
  'the gateway': async () => ({ command: ASKING, isolation: 'workspace' }),
  'an adapter': async () => {
    const adapter = await startAdapter(ASKING);
    onTestFinished(adapter[Symbol.asyncDispose]);
    return { url: adapter.url, isolation: 'workspace' };
  },
};

async function client(kind: ClientKind, url: string) {
  const asked: string[] = [];
  const elicit = ({ message }: Loose) => (asked.push(message), { action: 'accept', content: {} });
  const connected = await connect(kind, url, { elicit });
  /** Resolves once the server has the call. */
  async function start(signal?: AbortSignal) {
    const { promise, resolve } = Promise.withResolvers();
    const answer = connected.text('s_act', {}, { onprogress: resolve, signal }).catch(() => 'cancelled');
    await promise;
    return { answer };
  }
  return { ...connected, asked, start };
}

describe.each(Object.keys(SPECS))('a process of %s', (path) => {
  test.each(['v1', 'v2 modern'] as const)('asks neither of two %s clients, and hears why', async (kind) => {
    await using dev = await startDev([server('s', await SPECS[path]!())]);
    await using first = await client(kind, dev.url);
    await using second = await client(kind, dev.url);
    const { answer } = await first.start();
    await second.call('s_act', { now: true });
    expect(await answer).toContain('Cortex cannot tell which client this is for');
    expect([first.asked, second.asked]).toEqual([[], []]);

    expect(await second.text('s_act', { now: true })).toContain('accept');
  });

  test("does not ask one client while it may still be running another's cancelled call", async () => {
    await using dev = await startDev([server('s', await SPECS[path]!())]);
    await using first = await client('v1', dev.url);
    await using second = await client('v1', dev.url);
    const impatience = new AbortController();
    await first.start(impatience.signal);
    impatience.abort();
    await dev.says(/act cancelled/);
    expect(await second.text('s_act', { now: true })).toContain('cannot tell which client');
    expect(second.asked).toEqual([]);
  });

  test('asks a second client while the first has yet to answer', async () => {
    await using dev = await startDev([server('s', await SPECS[path]!())]);
    const suspended = await post(dev.url, ...modern(toolCall('s_act', { now: true }), { elicitation: {} }));
    expect(suspended.result.resultType).toBe('input_required');
    await using second = await client('v1', dev.url);
    expect(await second.text('s_act', { now: true })).toContain('accept');
  });

  test("asks no second client while the first one's model is sampled, since a tool may go on meanwhile", async () => {
    await using dev = await startDev([server('s', await SPECS[path]!())]);
    const suspended = await post(dev.url, ...modern(toolCall('s_act', { sample: true }), { sampling: {} }));
    expect(suspended.result.resultType).toBe('input_required');
    await using second = await client('v1', dev.url);
    expect(await second.text('s_act', { now: true })).toContain('cannot tell which client');
    expect(second.asked).toEqual([]);
  });

  test('asks the one client that has several calls running', async () => {
    await using dev = await startDev([server('s', await SPECS[path]!())]);
    await using only = await client('v1', dev.url);
    const { answer } = await only.start();
    await only.call('s_act', { now: true });
    expect([await answer, only.asked]).toEqual([expect.stringContaining('accept'), ['Drop the table?']]);
  });
});
