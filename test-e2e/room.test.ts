// A stdio server admits as many callers as its pod's memory really holds.
import { expect, test } from 'vitest';
import { modern, toolCall } from '../testing/wire.ts';
import { images, ingress, type Stored } from './harness/index.ts';
import { connectAs, PUBLIC_HOST, server, sharedInstall, tokenOf, workspace } from './install/index.ts';

const cortex = sharedInstall();

/** Like a server that opens a browser, it takes its memory at its first call. */
const SERVER = `
let held;
const answers = {
  initialize: () => ({ protocolVersion: '2025-11-25', capabilities: { tools: {} }, serverInfo: { name: 's', version: '1' } }),
  'tools/list': () => ({ tools: [{ name: 'pid', inputSchema: { type: 'object' } }] }),
  'tools/call': () => {
    held ??= Buffer.alloc(process.argv[1] * 2 ** 20, 1);
    return { content: [{ type: 'text', text: String(process.pid) }] };
  },
};
require('node:readline').createInterface(process.stdin).on('line', (line) => {
  const { id, method } = JSON.parse(line);
  const answer = answers[method] ? { result: answers[method]() } : { error: { code: -32601, message: 'unknown' } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...answer }));
});`;

const taking = (name: string, mebibytes: number) =>
  server(name, { image: images.node, command: ['node', '-e', SERVER, String(mebibytes)] });

/** Each workspace has a process of its own, as each person has. */
async function burst(name: string, callers: string[]) {
  const tokens = await Promise.all(callers.map((caller) => tokenOf(cortex, caller)));
  const call = async (token: string): Promise<Stored> => {
    const [body, headers] = modern(toolCall(`${name}_pid`), {}, { authorization: `Bearer ${token}` });
    const response = await ingress.fetch(`http://${PUBLIC_HOST}/mcp`, {
      method: 'POST',
      headers: { ...headers, accept: 'application/json, text/event-stream', 'content-type': 'application/json' },
      body: JSON.stringify(body),
    });
    return JSON.parse(/\{.*\}/.exec(await response.text())![0]);
  };
  const answers = await Promise.all(tokens.map(call));
  const [pod] = await cortex.pods(name);
  expect(pod.status.containerStatuses).toMatchObject([{ restartCount: 0 }]);
  return {
    pids: answers.flatMap(({ result }) => result?.content[0].text ?? []),
    refusals: answers.flatMap(({ error }) => error?.message ?? []),
  };
}

const hasRoom = async (name: string) =>
  (await cortex.get('mcpserver', name)).status.conditions.find(({ type }: Stored) => type === 'HasRoom');

const CALLERS = Array.from({ length: 40 }, (_, at) => `caller-${at}`);

test('forty light callers at once each get a process in the default pod', { timeout: 240_000 }, async () => {
  await cortex.deploy(taking('light', 1), taking('heavy', 250), ...CALLERS.map((name) => workspace(name)));
  await (await connectAs(cortex, 'caller-0')).close();
  const { pids, refusals } = await burst('light', CALLERS);
  expect(refusals).toEqual([]);
  expect(new Set(pids).size).toBe(CALLERS.length);
  expect((await burst('light', CALLERS)).pids).toEqual(pids);
  expect(await hasRoom('light')).toBeUndefined();
});

test(
  'heavy callers are refused before the pod runs out, and the status says what to do',
  { timeout: 120_000 },
  async () => {
    const { pids, refusals } = await burst('heavy', CALLERS.slice(0, 20));
    expect(pids.length).toBeGreaterThanOrEqual(3);
    expect(refusals).toEqual(Array.from({ length: 20 - pids.length }, () => expect.stringContaining('memory')));
    // No process was killed, since each of those that served is still there.
    await cortex.kubectl(
      'exec',
      'deployment/mcp-heavy',
      '--container=server',
      '--',
      'sh',
      '-c',
      `kill -0 ${pids.join(' ')}`,
    );
    const message = expect.stringContaining('spec.resources.limits.memory');
    await expect.poll(() => hasRoom('heavy')).toMatchObject({ status: 'False', reason: 'MemoryFull', message });
    expect(await cortex.condition('heavy')).toMatchObject({ status: 'True' });
  },
);
