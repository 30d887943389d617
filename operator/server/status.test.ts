// What a pinned server's status says while replicas of 0.1.0, which report no `pin`, run beside newer ones.
import { expect, test } from 'vitest';
import { mcpServer } from '../../crds/mcp-server.ts';
import { revisionOf } from '../../routes/compile.ts';
import { compileTools } from '../../routes/grants/pin.ts';
import { handshakeOf, mendedEntries, serverHealth, unreviewedText, type ServerView } from './status.ts';

const TOOLS = `sha256:${'a'.repeat(64)}`;
const WHOLE = `${TOOLS}+instructions:${'b'.repeat(64)}`;
const [OLD, NEW] = [{ toolsDigest: TOOLS }, { toolsDigest: TOOLS, pin: WHOLE }];

function viewOf(pin: string, replicas: object[]) {
  const spec = { url: 'https://fx.example', tools: { pin } };
  const server = mcpServer.parse({
    apiVersion: 'cortex.dev/v1alpha1',
    kind: 'McpServer',
    metadata: { name: 'fx' },
    spec,
  });
  const states = replicas.map((one) => ({ revision: revisionOf(server), health: 'ready', endpoints: [], ...one }));
  return {
    server,
    states,
    phase: 'awake',
    availability: 'available',
    applied: true,
    quote: String,
  } as unknown as ServerView;
}

test.for([
  [OLD, NEW],
  [NEW, OLD],
])('either pin keeps the server Ready, and the digest is the whole one, in any order of replicas (%#)', (replicas) => {
  for (const pin of [TOOLS, WHOLE]) {
    expect(serverHealth(viewOf(pin, replicas)).reason).toBe('Ready');
    expect(handshakeOf(viewOf(pin, replicas)).toolsDigest).toBe(WHOLE);
  }
  expect(unreviewedText(viewOf(TOOLS, replicas))?.message).toContain(WHOLE);
  expect(unreviewedText(viewOf(WHOLE, replicas))).toBeUndefined();
  expect(serverHealth(viewOf(`sha256:${'0'.repeat(64)}`, replicas)).message).toContain(WHOLE);
});

test('entries that a replica has mended are named, and the server stays Ready', () => {
  const mended = 'tools/list: "act" was mended at "inputSchema.required"';
  const view = viewOf(WHOLE, [OLD, { ...NEW, mended }]);
  expect(mendedEntries(view)).toEqual({ type: 'WellFormed', reason: 'EntriesMended', message: mended });
  expect(serverHealth(view).reason).toBe('Ready');
  expect(mendedEntries(viewOf(WHOLE, [NEW]))).toBeUndefined();
});

test("a route holds the tools' digest alone where a gateway of 0.1.0 compares it", () => {
  expect(compileTools({ pin: WHOLE }).pin).toBe(TOOLS);
});

test('a server stays Ready when its old pod ends before the Service lists the new one', () => {
  const view = viewOf(WHOLE, [NEW]);
  const conditions = [{ type: 'Ready', status: 'True', observedGeneration: 1 }];
  const server = { metadata: { name: 'fx', generation: 1 }, spec: {}, status: { observedGeneration: 1, conditions } };
  const deployment = { metadata: {}, spec: { replicas: 1 }, status: {} };
  const healthWith = (live: object[]) =>
    serverHealth({ ...view, server, workload: { deployment, live, current: [], replicaSets: [], serving: [] } });
  expect(healthWith([{ status: { conditions } }])).toMatchObject({ reason: 'RollingOut', ready: true });
  expect(healthWith([])).toMatchObject({ reason: 'Starting', ready: false });
});
