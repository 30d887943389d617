import * as v2 from '@modelcontextprotocol/client';
import { StdioClientTransport as StdioV2 } from '@modelcontextprotocol/client/stdio';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { expect, onTestFinished, test } from 'vitest';
import { FIXTURE, startFixture } from '../fixture.ts';

const info = { name: 'test', version: '1.0.0' };
const answer = { action: 'accept', content: { answer: 'yes' } } as const;

const command = (era: string) => ({ command: process.execPath, args: [FIXTURE, '--era', era, '--transport', 'stdio'] });

async function listening(era: string, ...flags: string[]) {
  const fixture = await startFixture(['--era', era, ...flags]);
  onTestFinished(fixture.stop);
  return new URL(fixture.url);
}

type Caller = (name: string, args?: Record<string, unknown>, signal?: AbortSignal) => Promise<unknown>;

async function exercise(call: Caller, heard: string[]) {
  const say = async (...request: Parameters<Caller>) =>
    ((await call(...request)) as { content: { text: string }[] }).content[0]!.text;
  const waits = async () => JSON.parse(await say('history')).waits.map(({ event }: { event: string }) => event);

  expect(JSON.parse(await say('ask', { message: 'Well?' }))).toEqual(answer);
  expect(await say('big', { bytes: 2_000_000 })).toHaveLength(2_000_000);

  const json = '{"resultType":"complete","content":[{"type":"text","text":"é\u2028"}]}';
  const splitAt = json.indexOf('é') + 1;
  expect(await Promise.all([say('reply_raw', { json, splitAt, idLast: true }), say('count')])).toEqual([
    'é\u2028',
    '1',
  ]);

  await say('add_tool', { name: 'extra' });
  await expect.poll(() => heard).toContain('notifications/tools/list_changed');
  expect(await say('extra')).toBe('extra');

  await say('touch', { uri: 'test://watched-resource' });
  await expect.poll(() => heard).toContain('notifications/resources/updated');

  const cancel = new AbortController();
  const waiting = say('wait', { ms: 20_000, label: 'long' }, cancel.signal);
  await expect.poll(waits).toEqual(['start']);
  cancel.abort();
  await expect(waiting).rejects.toThrow();
  await expect.poll(waits).toEqual(['start', 'cancel']);
}

test.each(
  Object.entries({
    stdio: async () => new StdioClientTransport(command('legacy')),
    'the 2024 transport': async () => new SSEClientTransport(await listening('legacy', '--transport', 'sse')),
    'HTTP with JSON replies': async () =>
      new StreamableHTTPClientTransport(await listening('legacy', '--replies', 'json')),
  }),
)('the legacy fixture serves the v1 client over %s', async (_, transport) => {
  const heard: string[] = [];
  const client = new Client(info, { capabilities: { elicitation: {} } });
  client.setRequestHandler(ElicitRequestSchema, () => answer);
  client.fallbackNotificationHandler = async ({ method }) => void heard.push(method);
  await client.connect(await transport());
  onTestFinished(() => client.close());
  await client.listTools();
  await client.subscribeResource({ uri: 'test://watched-resource' });

  await exercise((name, args, signal) => client.callTool({ name, arguments: args }, undefined, { signal }), heard);

  expect(await client.callTool({ name: 'ping_client' })).toMatchObject({ content: [{ text: 'true' }] });
  await expect(client.callTool({ name: 'ask_url' })).rejects.toMatchObject({ code: -32042 });
  await expect(client.callTool({ name: 'ask_url' })).resolves.toBeDefined();
  await expect(client.readResource({ uri: 'test://absent' })).rejects.toMatchObject({ code: -32002 });
  await client.callTool({ name: 'log_later', arguments: { text: 'later', ms: 1 } });
  await expect.poll(() => heard).toContain('notifications/message');
});

test.each([
  ['legacy', 'stdio'],
  ['legacy', 'http'],
  ['modern', 'stdio'],
  ['modern', 'http'],
])('the v2 client finds the %s era over %s, and is served', async (era, transport) => {
  const heard: string[] = [];
  const client = new v2.Client(info, { capabilities: { elicitation: {} }, versionNegotiation: { mode: 'auto' } });
  client.setRequestHandler('elicitation/create', () => answer);
  client.fallbackNotificationHandler = async ({ method }) => void heard.push(method);
  await client.connect(
    transport === 'stdio' ? new StdioV2(command(era)) : new v2.StreamableHTTPClientTransport(await listening(era)),
  );
  onTestFinished(() => client.close());
  expect(client.getProtocolEra()).toBe(era);
  await client.listTools();
  if (era === 'legacy') await client.subscribeResource({ uri: 'test://watched-resource' });
  else await client.listen({ toolsListChanged: true, resourceSubscriptions: ['test://watched-resource'] });

  await exercise((name, args, signal) => client.callTool({ name, arguments: args }, { signal }), heard);
});
