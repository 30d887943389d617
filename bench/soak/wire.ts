// Requests written straight to a socket, as no client library would.
import { connect, type Socket } from 'node:net';
import { tokenOf } from '../rig/cortex.ts';

export const toolCall = (name: string, args: object, id = 1): string =>
  JSON.stringify({ jsonrpc: '2.0', id, method: 'tools/call', params: { name, arguments: args } });

export function dial(origin: string): Socket {
  return connect(Number(new URL(origin).port), '127.0.0.1').on('error', () => {});
}

export function head(workspace: string, line: string, ...more: string[]): string {
  const lines = [`${line} HTTP/1.1`, 'host: localhost', `authorization: Bearer ${tokenOf(workspace)}`, ...more];
  return `${lines.join('\r\n')}\r\ncontent-type: application/json\r\n\r\n`;
}

/** Sends one message with no session, and reads nothing. */
export function post(
  origin: string,
  workspace: string,
  body: string | Buffer,
  length = Buffer.byteLength(body),
): Socket {
  const socket = dial(origin);
  socket.write(head(workspace, 'POST /sse', `content-length: ${length}`));
  socket.write(body);
  return socket;
}

/** The first bytes of the response, or nothing if the connection ends first. No more is read. */
export function firstBytes(socket: Socket): Promise<string> {
  return new Promise((resolve) => {
    socket.once('readable', () => resolve((socket.read() as Buffer | null)?.toString('latin1', 0, 600) ?? ''));
    socket.once('close', () => resolve(''));
  });
}
