// Clients that vanish, stop reading, or send nonsense.
import { once } from 'node:events';
import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { LIMITS } from '../../mcp/protocol/limits.ts';
import { below, oneOf, repeat } from './chance.ts';
import { recordable } from './load.ts';
import { count, fault } from './tally.ts';
import { dial, firstBytes, head, post, toolCall } from './wire.ts';
import { STEADY, TROUBLED, WITH_STDIO, WORKSPACES, type World } from './world.ts';

const anyServer = (): string => oneOf([...STEADY, ...TROUBLED]);

/** Each begins something that its client then walks away from. */
const BEGINNINGS: Record<string, (origin: string, workspace: string) => Socket> = {
  'a call that hangs': (origin, workspace) => post(origin, workspace, toolCall(`${anyServer()}_hang`, {})),
  'a call': (origin, workspace) => post(origin, workspace, toolCall(`${anyServer()}_record`, recordable(workspace))),
  'a large reply': (origin, workspace) =>
    post(origin, workspace, toolCall(`${anyServer()}_text`, { kind: 'source', bytes: 1024 * 1024 })),
  'an upload': (origin, workspace) => post(origin, workspace, ' '.repeat(100_000), 1_000_000),
  'an upload that was refused'(origin, workspace) {
    const socket = dial(origin);
    const request = head(workspace, 'POST /sse', 'transfer-encoding: chunked').replace(
      'application/json',
      'text/plain',
    );
    socket.write(`${request}80000\r\n${' '.repeat(0x8_00_00)}\r\n`);
    return socket;
  },
  'a stream'(origin, workspace) {
    const socket = dial(origin);
    socket.write(head(workspace, 'GET /sse'));
    return socket;
  },
};

async function vanish(origin: string): Promise<void> {
  const [name, begin] = oneOf(Object.entries(BEGINNINGS));
  const socket = begin(origin, oneOf(WITH_STDIO));
  await sleep(below(40));
  if (below(2) === 0 && !socket.connecting && !socket.destroyed) socket.resetAndDestroy();
  else socket.destroy();
  count(`Vanished during ${name}`);
}

function malformed(): string | Buffer {
  const good = Buffer.from(toolCall('plain_echo', { text: 'localhost', list: [1, 2.5, { a: null }] }));
  const damaged = Buffer.from(good)
    .fill(below(256), below(good.length))
    .subarray(0, 1 + below(good.length));
  const at = below(good.length);
  const oneByte = Buffer.from(good).fill(below(256), at, at + 1);
  return oneOf([damaged, oneByte, oneByte, '['.repeat(5000), '[]', 'null', '{"jsonrpc":"2.0","id":{},"method":1}']);
}

async function sendMalformed(origin: string): Promise<void> {
  const garbage = below(10) === 0;
  const socket = garbage ? dial(origin) : post(origin, oneOf(WORKSPACES), malformed());
  if (garbage) socket.write('\0 this is not HTTP\r\n\r\n');
  const answer = await firstBytes(socket);
  socket.destroy();
  if (!/^HTTP\/1.1 (200|204|400)/.test(answer) || answer.includes('-32603')) fault(`malformed input got: ${answer}`);
  count('Malformed messages');
}

/** Node may wait out a second period for a socket that took some bytes in the first. */
const CUT_OFF_MS = 2 * LIMITS.stalledReaderMs + 5000;

async function stopReading(origin: string, over: AbortSignal): Promise<void> {
  const bytes = 12 * 1024 * 1024;
  const socket = post(origin, oneOf(WORKSPACES), toolCall('plain_text', { kind: 'prose', bytes }));
  await sleep(CUT_OFF_MS, undefined, { signal: over }).catch(() => {});
  if (over.aborted) return void socket.destroy();
  const [start] = await Promise.all([
    firstBytes(socket).finally(() => socket.resume()),
    Promise.race([once(socket, 'close').catch(() => {}), sleep(5000)]),
  ]);
  if (socket.destroyed && start.includes('"result"') && socket.bytesRead < bytes)
    count('Stopped reading, and was cut off');
  else fault(`a client that stopped reading was not cut off: ${socket.bytesRead} bytes came`);
  socket.destroy();
}

export function rudeClients({ gateway: { origin } }: World, over: AbortSignal): Promise<unknown> {
  return Promise.all([
    repeat(over, 30, () => vanish(origin)),
    repeat(over, 30, () => sendMalformed(origin)),
    ...[1, 2, 3].map(() => repeat(over, 1000, () => stopReading(origin, over))),
  ]);
}
