// Why the proxy does not carry a request, and the answer that says so.
import type { Socket } from 'node:net';
import type { DenialReason } from '../routes/egress.ts';

export class Refusal extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** A refusal that a rule of egress decided, which is therefore logged and shown in the console. */
export class Denied extends Refusal {
  readonly reason: DenialReason;

  constructor(reason: DenialReason, message: string) {
    super(403, message);
    this.reason = reason;
  }
}

/** The cause also stands in the status line, because most programs drop the body of a refused CONNECT. */
export function answerTo(error: unknown): { status: number; text: string; headers: Record<string, string> } {
  const status = error instanceof Refusal ? error.status : 502;
  const text = `Cortex egress: ${error instanceof Error ? error.message : String(error)}`.replaceAll(/[^ -~]/g, '?');
  const challenge = status === 407 && { 'proxy-authenticate': 'Basic realm="cortex-egress"' };
  const headers = { 'content-type': 'text/plain', 'content-length': String(text.length), connection: 'close' };
  return { status, text, headers: { ...headers, ...challenge } };
}

/** Answers on a connection that no HTTP response object stands for. */
export function refuse(client: Socket, error: unknown): void {
  const { status, text, headers } = answerTo(error);
  const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}`);
  endWith(client, [`HTTP/1.1 ${status} ${text}`, ...lines, '', text].join('\r\n'));
}

/** A socket that closes with unread input is reset, and the client may then lose the answer. So the input is drained. */
export function endWith(client: Socket, answer: string | Buffer): void {
  client.resume().end(answer);
  setTimeout(() => client.destroy(), 1000).unref();
}
