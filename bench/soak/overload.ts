// More than the gateway can hold, in each of the ways that take memory.
import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { LIMITS } from '../../mcp/protocol/limits.ts';
import { median, printTable, quantile, whole } from '../rig/figures.ts';
import { until } from '../rig/processes.ts';
import { residentMebibytes } from '../rig/usage.ts';
import { textOf } from '../rig/texts.ts';
import { oneOf } from './chance.ts';
import { limitOf } from './containers.ts';
import { fault } from './tally.ts';
import { dial, firstBytes, head, post, toolCall } from './wire.ts';
import { WITH_STDIO, WORKSPACES, type World } from './world.ts';

const MiB = 1024 * 1024;
/** Just under the limit of a message, once it is escaped. */
const LARGE_BYTES = 44 * MiB;
/** How long the sockets stay open after the last, unless all have been answered. */
const HOLD_MS = 6000;
const SPARE_BYTES = LIMITS.bytes.each - 2 * LIMITS.messageBytes - MiB;
const REFUSAL = /is at its limit of|are busy with/;

interface Flood {
  name: string;
  requests: number;
  send(origin: string, workspace: string): Socket;
}

const sending = (body: string): Flood['send'] => {
  const bytes = Buffer.from(body);
  return (origin, workspace) => post(origin, workspace, bytes);
};

function floods(): Flood[] {
  const [text, spaces] = [textOf('source', LARGE_BYTES), Buffer.alloc(LARGE_BYTES, ' ')];
  const large = { kind: 'source', bytes: LARGE_BYTES };
  const empties = Array.from({ length: LIMITS.messageValues / 2 - 10 }, () => ({}));
  return [
    { name: 'Calls that hang', requests: LIMITS.calls.total + 1000, send: sending(toolCall('plain_hang', {})) },
    {
      name: '44 MiB arguments, calls that hang',
      requests: 100,
      send: sending(toolCall('plain_hang', { text: `✓${text}` })),
    },
    {
      name: 'Half a million objects, calls that hang',
      requests: 100,
      send: sending(toolCall('plain_hang', { empties })),
    },
    {
      name: '44 MiB uploads of no declared length',
      requests: 100,
      send(origin, workspace) {
        const socket = dial(origin);
        socket.write(`${head(workspace, 'POST /sse', 'transfer-encoding: chunked')}${spaces.length.toString(16)}\r\n`);
        socket.write(spaces);
        return socket;
      },
    },
    { name: '44 MiB results, not read', requests: 100, send: sending(toolCall('plain_text', large)) },
    { name: 'The same, as SSE', requests: 100, send: sending(toolCall('modern_text', large)) },
    { name: 'The same, with redaction', requests: 100, send: sending(toolCall('redacted_text', large)) },
  ];
}

/** The smaller floods come once the largest has nearly filled its limit, and take turns. */
function together([largest, ...others]: Flood[]): Flood {
  const first = LIMITS.calls.total - 200;
  let sent = 0;
  return {
    name: 'All of these at once',
    requests: first + 200,
    send: (origin, workspace) =>
      ((++sent <= first ? largest : others[sent % others.length]) as Flood).send(origin, workspace),
  };
}

/** Takes all but 1 MiB of a workspace's bytes, so that a count which was never given back shows. */
async function isFree(origin: string, workspace: string): Promise<boolean> {
  const sockets = [1, 2].map(() => dial(origin));
  const answers = sockets.map((socket) => {
    // A declared length is counted before the body is sent.
    socket.write(head(workspace, 'POST /sse', `content-length: ${LIMITS.messageBytes}`));
    return Promise.race([firstBytes(socket), sleep(100, 'admitted')]);
  });
  const admitted = (await Promise.all(answers)).every((answer) => answer === 'admitted');
  const call = post(origin, workspace, toolCall('plain_length', { text: ' '.repeat(SPARE_BYTES) }));
  const answer = await firstBytes(call);
  for (const socket of [...sockets, call]) socket.destroy();
  return admitted && answer.includes(`"${SPARE_BYTES}"`);
}

async function withstand({ gateway: { origin, processes } }: World, flood: Flood): Promise<string[]> {
  const [sockets, answers, refusedInMs]: [Socket[], Promise<unknown>[], number[]] = [[], [], []];
  let [holding, inWords] = [true, false];
  for (let sent = 0; sent < flood.requests; sent++) {
    const [socket, began] = [flood.send(origin, WORKSPACES[sent % WORKSPACES.length] ?? ''), performance.now()];
    sockets.push(socket);
    const judge = (answer: string): void => {
      if (!holding || answer.includes('"result"')) return;
      inWords ||= REFUSAL.test(answer);
      // Refusing a body closes the connection, which a client that is still writing may notice first.
      if (REFUSAL.test(answer) || (answer === '' && socket.bytesWritten > MiB))
        refusedInMs.push(performance.now() - began);
      else fault(`${flood.name}: neither a result nor a refusal: ${answer.slice(-200) || String(socket.errored)}`);
    };
    answers.push(firstBytes(socket).then(judge));
    if (sent % 20 === 19) await sleep(15);
  }
  await Promise.race([Promise.all(answers), sleep(HOLD_MS)]);
  holding = false;
  for (const socket of sockets) socket.destroy();
  await until('the gateway, after overload', () => isFree(origin, oneOf(WITH_STDIO)));
  if (!inWords) fault(`${flood.name}: nothing was refused in words`);
  const peaks = processes.map((one) => residentMebibytes([one], 'VmHWM'));
  return [
    flood.name,
    ...[flood.requests, refusedInMs.length, median(refusedInMs), quantile(refusedInMs, 1), ...peaks].map(whole),
  ];
}

export async function overload(world: World): Promise<void> {
  const rows: string[][] = [];
  const all = floods();
  for (const flood of all) rows.push(await withstand(world, flood));
  rows.push(await withstand(world, together(all)));
  const peaks = ['gateway', 'guardrails'].map((name) => `${name} peak MiB, of ${whole(limitOf(name) / MiB)}`);
  printTable(['Overload', 'sent', 'refused', 'in ms, p50', 'slowest', ...peaks], rows);
}
