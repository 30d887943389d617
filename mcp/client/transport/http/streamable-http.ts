// Streamable HTTP, in both eras.
import { setTimeout as sleep } from 'node:timers/promises';
import { LineSplitter } from '../../../../net/lines.ts';
import type { RpcError } from '../../../protocol/errors.ts';
import { UpstreamFailure } from '../../failure.ts';
import { HttpExchange, type HttpEndpoint, type HttpRequest, type Response } from './exchange.ts';
import { Cookies } from './cookies.ts';
import { errorOfStatus, succeeded } from './status.ts';
import type { Outgoing, Receiver, Sender, Sending, Transport } from '../transport.ts';

const SESSION_HEADER = 'mcp-session-id';
const BRIEFLY_MS = 2000;

/** Whether a GET is worth another try, because its stream merely ran out or its refusal will pass. */
const offersStream = ({ status, headers }: Response): boolean =>
  status >= 500 || [408, 409, 429].includes(status) || String(headers['content-type']).startsWith('text/event-stream');

/** Some servers put notifications before the reply, one on each line. One JSON text never has `}` and `{` side by side. */
function messagesIn(body: Buffer): Buffer[] {
  const lineEnd = body.indexOf('\n');
  const several = lineEnd > 1 && /\}\r?\n\{/.test(body.toString('latin1', lineEnd - 2, lineEnd + 2));
  if (!several) return body.length > 0 ? [body] : [];
  const lines: Buffer[] = [];
  const splitter = new LineSplitter(Infinity, { line: (line) => lines.push(line), overlong() {} });
  splitter.push(body);
  splitter.flush();
  return lines;
}

/** Sends a message that gets no reply. */
function deliver(endpoint: HttpEndpoint, request: HttpRequest): Promise<void> {
  return new Promise((resolve) => {
    const exchange = new HttpExchange(endpoint, request, { ended: () => resolve(clearTimeout(timer)) });
    // An answer to a server's question may be large, and slow to send.
    const timer = setTimeout(() => resolve(exchange.abort()), request.method === 'POST' ? 30_000 : BRIEFLY_MS).unref();
  });
}

export class HttpTransport implements Transport {
  readonly kind = 'http';
  readonly endpoint: HttpEndpoint;
  readonly receiver: Receiver;
  path: string;
  session: string | undefined;
  readonly #cookies = new Cookies(() => this.stateful);
  #stream: HttpExchange | undefined;

  constructor(endpoint: HttpEndpoint, receiver: Receiver) {
    this.endpoint = endpoint;
    this.receiver = receiver;
    this.path = endpoint.path;
  }

  get stateful(): boolean {
    return this.session !== undefined;
  }

  request(method: HttpRequest['method'], sender: Sender, body?: Outgoing['body']): HttpRequest {
    const headers: Sender['headers'] = { ...sender.headers, [SESSION_HEADER]: this.session };
    headers.accept = method === 'GET' ? 'text/event-stream' : 'application/json, text/event-stream';
    if (body !== undefined) headers['content-type'] = 'application/json';
    const { owner, ownerUid, quotaKey } = sender;
    return { method, path: this.path, headers, body, owner, ownerUid, quotaKey, cookies: this.#cookies };
  }

  send(message: Outgoing): Sending {
    if (message.id !== undefined) return new Post(this, message, message.id);
    return { delivered: deliver(this.endpoint, this.request('POST', message, message.body)) };
  }

  listen(sender: Sender, ended: (offered: boolean) => void): Promise<void> {
    const opened = Promise.withResolvers<void>();
    this.#stream = new HttpExchange(this.endpoint, this.request('GET', sender), {
      started: () => opened.resolve(),
      event: (data) => this.receiver.message(data),
      ended: (outcome) => {
        opened.resolve();
        ended(outcome instanceof UpstreamFailure || offersStream(outcome));
      },
    });
    // Some servers hold back their headers until the first event.
    return Promise.race([opened.promise, sleep(250)]);
  }

  another(receiver: Receiver): Transport {
    return new HttpTransport(this.endpoint, receiver);
  }

  forgetSession(): void {
    this.session = undefined;
  }

  async close(sender: Sender): Promise<void> {
    this.#stream?.abort();
    if (this.session !== undefined) await deliver(this.endpoint, this.request('DELETE', sender));
  }
}

/** One request, through redirects and resumed streams, until its reply. */
class Post implements Sending {
  readonly #transport: HttpTransport;
  readonly #message: Outgoing;
  readonly #id: number;
  #exchange: HttpExchange;
  #resuming: NodeJS.Timeout | undefined;
  #resumed = false;
  #answered = false;

  constructor(transport: HttpTransport, message: Outgoing, id: number) {
    this.#transport = transport;
    this.#message = message;
    this.#id = id;
    this.#exchange = new HttpExchange(transport.endpoint, transport.request('POST', message, message.body), this);
  }

  abort(): void {
    clearTimeout(this.#resuming);
    this.#exchange.abort();
  }

  release(): void {
    this.#answered = true;
    clearTimeout(this.#resuming);
    this.#exchange.release();
  }

  started(status: number, headers: Response['headers']): void {
    // Only the reply to `initialize`, the one request with no version header, can begin a session.
    if (status !== 200 || this.#message.headers['mcp-protocol-version']) return;
    this.#transport.session ??= headers[SESSION_HEADER]?.toString();
  }

  moved(path: string): void {
    this.#transport.path = path;
  }

  event(data: Buffer, name: string): void {
    if (name === 'message') this.#transport.receiver.message(data, this.#id);
  }

  ended(outcome: Response | UpstreamFailure): void {
    const { receiver } = this.#transport;
    if (outcome instanceof UpstreamFailure) return this.#resumeOrFail(outcome);
    if (!succeeded(outcome)) return this.#fail(errorOfStatus(outcome, this.#id, this.#transport.stateful));
    for (const message of messagesIn(outcome.body)) receiver.message(message, this.#id);
    if (!this.#answered)
      this.#resumeOrFail(new UpstreamFailure('BadReply', 'the server ended its response with no reply'));
  }

  #resumeOrFail(failure: UpstreamFailure): void {
    if (this.#answered) return;
    const transport = this.#transport;
    const { lastEventId, retryMs = 250 } = this.#exchange.events ?? {};
    if (lastEventId === undefined || !transport.stateful || /[^ -~]/.test(lastEventId)) return this.#fail(failure);
    this.#resumed = true;
    const request = transport.request('GET', this.#message);
    request.headers['last-event-id'] = lastEventId;
    const resume = (): unknown => (this.#exchange = new HttpExchange(transport.endpoint, request, this));
    this.#resuming = setTimeout(resume, Math.min(retryMs, 30_000));
  }

  #fail(error: RpcError): void {
    // What goes wrong with a resumption says nothing about the request itself, which the server did take.
    const lost = (): UpstreamFailure => new UpstreamFailure('ConnectionLost', 'the connection to the server broke');
    this.#transport.receiver.failed(this.#id, this.#resumed ? lost() : error);
  }
}
