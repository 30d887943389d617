// `cortex stdio`: Cortex as a stdio server, for one window of one client.
import { randomUUID } from 'node:crypto';
import { encodeError } from '../../mcp/protocol/encode.ts';
import { CODE, RpcError } from '../../mcp/protocol/errors.ts';
import { LIMITS } from '../../mcp/protocol/limits.ts';
import { LineSplitter } from '../../net/lines.ts';
import { Link, endpointOf } from '../link/link.ts';
import { windowHeaders, type WindowArguments } from '../link/window.ts';
import { Bridge } from './bridge.ts';
import { LocalGateway } from './local-gateway.ts';
import { asLine, readMessage } from './messages.ts';
import type { Write } from './streams.ts';

export interface StdioArguments extends WindowArguments {
  url?: string;
  port: number;
}

const write: Write = (message) =>
  new Promise((resolve) =>
    process.stdout.write(asLine(typeof message === 'string' ? Buffer.from(message) : message), () => resolve()),
  );

const refuse = (code: number, message: string): void => void write(encodeError(undefined, new RpcError(code, message)));

export async function runStdio(options: StdioArguments): Promise<never> {
  const url = endpointOf(options.url ?? `http://127.0.0.1:${options.port}`);
  const link = new Link(url, windowHeaders(url, randomUUID(), options));
  const local = options.url === undefined ? new LocalGateway(link) : undefined;
  const bridge = new Bridge(link, write, local && (() => local.ensure()));
  const leave = (): Promise<never> => bridge.end().then(() => process.exit(0));
  for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.once(signal, () => void leave());
  process.stdout.on('error', () => void leave());

  const lines = new LineSplitter(LIMITS.messageBytes, {
    line(bytes) {
      try {
        if (bytes.length > 1) bridge.receive(readMessage(bytes));
      } catch {
        refuse(CODE.parse, 'This line is not JSON');
      }
    },
    overlong: () => refuse(CODE.invalidRequest, `A message may have at most ${LIMITS.messageBytes / 2 ** 20} MiB`),
  });
  for await (const chunk of process.stdin) lines.push(chunk as Buffer);
  lines.flush();
  await bridge.settled();
  return leave();
}
