// Mutated entries, before and after mending, as both official SDKs judge them.
import * as fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { RawObject } from '../../../json/raw.ts';
import { Listing, readPages } from '../../../mcp/client/catalogue/listing.ts';
import { LIST_KINDS, type ListKind } from '../../../mcp/protocol/lists.ts';
import { downgradeResult } from '../../../mcp/server/legacy/translate.ts';
import { connect, type Loose } from '../../../testing/clients.ts';
import { SOUND, oddLists } from '../../../testing/odd-entries.ts';
import { ExposedList } from '../exposed-list.ts';
import { digestOf } from './pin.ts';

vi.spyOn(console, 'warn').mockImplementation(() => {});

const LIST = {
  tools: 'listTools',
  prompts: 'listPrompts',
  resources: 'listResources',
  resourceTemplates: 'listResourceTemplates',
};

function serving(kind: ListKind, entries: unknown[]): typeof fetch {
  const capabilities = { tools: {}, prompts: {}, resources: {} };
  const hints = { resultType: 'complete', ttlMs: 0, cacheScope: 'private' };
  return async (_url, request) => {
    const { id, method, params } = JSON.parse((request?.body as string | undefined) ?? '{}');
    if (id === undefined) return new Response(null, { status: method ? 202 : 405 });
    const results: Loose = {
      initialize: { protocolVersion: '2025-11-25', capabilities, serverInfo: { name: 's', version: '1' } },
      'server/discover': { supportedVersions: ['2026-07-28'], capabilities, ...hints },
    };
    const list = RawObject.of({ [kind]: entries, ...hints });
    const result = results[method] ?? (params?._meta ? list : downgradeResult(list, method, '2025-11-25')).parse();
    return Response.json({ jsonrpc: '2.0', id, result });
  };
}

/** Why some client does not get every entry. Each lists twice, since v1 keeps the schemas that it has compiled. */
async function refusalOf(kind: ListKind, entries: unknown[]) {
  for (const sdk of ['v1', 'v2 legacy', 'v2 modern'] as const) {
    await using client = await connect(sdk, 'http://127.0.0.1/mcp', { fetch: serving(kind, entries) });
    try {
      await client.sdk[LIST[kind]]();
      if ((await client.sdk[LIST[kind]]())[kind].length < entries.length) return `${sdk} left an entry out`;
    } catch (error) {
      return `${sdk}: ${String(error)}`;
    }
  }
  return undefined;
}

async function exposed(kind: ListKind, entries: unknown[], rules = {}) {
  const pages = await readPages(kind, async () => RawObject.of({ [kind]: entries }));
  const listing = new Listing(kind, pages.entries, pages.notes);
  const list = new ExposedList('s', rules, kind, listing);
  return { read: listing.toJSON(), offered: list.items.map(({ entry }) => entry), notes: list.notes, pin: list.pin };
}

const RUNS = 100;

test.for(LIST_KINDS)('both SDKs take any list of %s, and each change has a note', { timeout: 120_000 }, (kind) =>
  fc.assert(
    fc.asyncProperty(oddLists(kind), async (entries) => {
      const { read, offered, notes, pin } = await exposed(kind, [...entries, SOUND[kind]]);
      expect(await refusalOf(kind, offered)).toBeUndefined();
      expect(offered).toHaveLength(read.length);
      expect(offered.at(-1)).toEqual(SOUND[kind]);
      expect(pin?.part).toBe(digestOf(kind, read));
      const text = (list: unknown[]) => JSON.stringify(list);
      expect(notes.length > 0).toBe(text(offered) !== text([...entries, SOUND[kind]]));
    }),
    { seed: 15, numRuns: RUNS },
  ),
);

test.for(LIST_KINDS)('an entry of %s that both SDKs take is not mended', { timeout: 120_000 }, (kind) =>
  fc.assert(
    fc.asyncProperty(oddLists(kind), async ([entry]) => {
      const { read, offered } = await exposed(kind, [entry]);
      // The SDKs drop this key unread, whatever it holds.
      fc.pre(!JSON.stringify(read).includes('__proto__'));
      if (JSON.stringify(offered) !== JSON.stringify(read)) expect(await refusalOf(kind, read)).toBeDefined();
    }),
    { seed: 16, numRuns: RUNS },
  ),
);

test('a pin that was set before entries were mended keeps its tools', async () => {
  const odd = { name: 'odd', description: null, inputSchema: { properties: { a: true }, required: 'a' } };
  const { offered, notes } = await exposed('tools', [odd], {
    pin: 'sha256:1654f109d5cf718d299485544c606b079b7450c761c3051d8e6f59c7835f2847',
  });
  expect(offered).toEqual([{ name: 'odd', inputSchema: { type: 'object', properties: { a: {} } } }]);
  expect(notes).toEqual([
    'tools/list: "odd" was mended at "description, inputSchema.type"',
    'tools/list: "odd" was mended at "inputSchema.properties.a, inputSchema.required"',
  ]);
});

test('a tool that the McpServer denies has no note', async () => {
  expect((await exposed('tools', [{ name: 'odd' }], { deny: ['odd'] })).notes).toEqual([]);
});
