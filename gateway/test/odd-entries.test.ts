// One server's odd entries cost no client the entries of another, and its owner is told of them.
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { LISTS, LIST_KINDS } from '../../mcp/protocol/lists.ts';
import { CLIENT_KINDS, connect } from '../../testing/clients.ts';
import { server, startAdapter, startDev } from '../../testing/cortex.ts';
import { oddLists } from '../../testing/odd-entries.ts';
import { HELLO, mock } from '../../testing/servers/odd-servers.ts';
import { library, tool } from '../../testing/servers/shelf.ts';

async function oddServer(seed: number) {
  const results = new Map<string, object>([
    ['initialize', { ...HELLO, capabilities: { tools: {}, prompts: {}, resources: {} } }],
  ]);
  for (const kind of LIST_KINDS) {
    const { id, method } = LISTS[kind];
    const entries = (await fc.sample(oddLists(kind), { seed, numRuns: 30 })).flat();
    results.set(method, { [kind]: entries.map((entry, at) => (entry?.[id] ? { ...entry, [id]: `a:${at}` } : entry)) });
  }
  return mock(
    ({ id, method }, response) =>
      results.has(method) && response.end(JSON.stringify({ id, result: results.get(method) })),
  );
}

test('every client gets every list, whatever two servers put into theirs', async () => {
  const [a, b] = [await oddServer(1), await oddServer(2)];
  await using dev = await startDev([server('a', { url: a.url }), server('b', { url: b.url }), server('z', library())]);
  for (const kind of CLIENT_KINDS) {
    await using client = await connect(kind, dev.url);
    expect(await client.tools()).toContain('z_big');
    expect((await client.sdk.listPrompts()).prompts.at(-1).name).toBe('z_leak');
    expect((await client.sdk.listResources()).resources.at(-1).uri).toBe('z+file:///key.pem');
    expect((await client.sdk.listResourceTemplates()).resourceTemplates.at(-1).uriTemplate).toBe('z+db://{table}');
  }
});

test('two servers whose output schemas have the same $id both keep their tools', async () => {
  const user = { $id: 'User', type: 'object' };
  const returning = (outputSchema: object) => library({ tools: [{ ...tool('act'), outputSchema }] });
  const nested = returning({ type: 'object', properties: { user } });
  await using dev = await startDev([server('a', nested), server('b', returning(user))]);
  await using client = await connect('v1', dev.url);
  expect(await client.tools()).toEqual(['a_act', 'b_act']);
  await dev.says(/"act" is offered without its outputSchema, which has the \$id "User".*server=b/);
});

test('what was mended or left out is said once, also for a server behind an adapter, and with no secret', async () => {
  const outputSchema = { type: 'object', properties: { a: { $ref: '#/$defs/gone' } } };
  const tools = [{ ...tool('act'), outputSchema }, { ...tool('big'), description: null }, { title: 'No name' }];
  const resources = [{ uri: 'postgres://me:hunter2hunter2@db/a', name: 'a', size: 'large' }];
  await using adapter = await startAdapter(library({ tools, resources }).command);
  await using dev = await startDev([server('s', { url: adapter.url })]);
  await dev.says(/s: 2 tools; some entries were mended or left out/);
  await using client = await connect('v1', dev.url);
  expect(await client.text('s_act')).toBe('act');
  for (const note of [
    `"act" is offered without its outputSchema, which does not compile: "can't resolve reference #/$defs/gone`,
    '"big" was mended at "description"',
    'an entry was left out, because its "name" is missing',
    '@db/a" was mended at "size"',
  ])
    expect(dev.output().split(note), note).toHaveLength(2);
  expect(dev.output()).not.toContain('hunter2');
});
