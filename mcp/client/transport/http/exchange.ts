// One HTTP request to a server, whose response is read as JSON or as events.
import type { IncomingHttpHeaders } from 'node:http';
import type { Dispatcher } from 'undici';
import { joinParts } from '../../../../json/parts.ts';
import { LIMITS } from '../../../protocol/limits.ts';
import { Reservation, dropped, type Quota } from '../../../protocol/quota.ts';
import { EventStream } from './event-stream.ts';
import { UpstreamFailure } from '../../failure.ts';
import { tooLarge } from '../parse.ts';
import type { Outgoing, Sender } from '../transport.ts';

export interface HttpEndpoint {
  dispatcher: Dispatcher;
  origin: string;
  path: string;
  /** Read for each request, so that a new credential needs no new session. */
  headers(owner?: string): Sender['headers'];
  /** Counts the replies that are still arriving. All endpoints share one, since it protects the process's memory. */
  replies: Quota;
}

export interface HttpRequest extends Sender {
  method: 'GET' | 'POST' | 'DELETE';
  path: string;
  body?: Outgoing['body'];
}

export interface Response {
  status: number;
  headers: IncomingHttpHeaders;
  /** Empty when it came as events. */
  body: Buffer;
}

export interface ResponseReader {
  started?(status: number, headers: IncomingHttpHeaders): void;
  event?(data: Buffer, name: string): void;
  /** Called once, unless the exchange is aborted. */
  ended(outcome: Response | UpstreamFailure): void;
}

const NO_BODY = Buffer.alloc(0);
const ABORTED = new Error('aborted');

export class HttpExchange implements Dispatcher.DispatchHandler {
  /** Set when the response comes as events. */
  events: EventStream | undefined;
  readonly #reader: ResponseReader;
  readonly #reservation: Reservation;
  #controller: Dispatcher.DispatchController | undefined;
  #status = 0;
  #headers: IncomingHttpHeaders = {};
  #chunks: Buffer[] = [];
  /** Of the body, or of what has come since the last event. */
  #length = 0;
  #over = false;
  #linger: NodeJS.Timeout | undefined;

  constructor(endpoint: HttpEndpoint, request: HttpRequest, reader: ResponseReader) {
    const { method, path, headers, body, owner, quotaKey = owner ?? '' } = request;
    this.#reader = reader;
    this.#reservation = new Reservation(endpoint.replies, quotaKey);
    // The only deadline is the call's own.
    const options = { origin: endpoint.origin, path, method, body, headersTimeout: 0, bodyTimeout: 0 };
    endpoint.dispatcher.dispatch({ ...options, headers: { ...endpoint.headers(owner), ...headers } }, this);
  }

  abort(): void {
    if (this.#over) return;
    this.#letGo();
    this.#controller?.abort(ABORTED);
  }

  /** Gives the server a moment to end the response, which keeps the connection for the next request. */
  release(): void {
    if (!this.#over) this.#linger = setTimeout(() => this.abort(), 2000).unref();
  }

  onRequestStart(controller: Dispatcher.DispatchController): void {
    this.#controller = controller;
    if (this.#over) controller.abort(ABORTED);
  }

  onResponseStart(_controller: Dispatcher.DispatchController, status: number, headers: IncomingHttpHeaders): void {
    if (status < 200) return;
    this.#status = status;
    this.#headers = headers;
    if (status === 200 && String(headers['content-type']).startsWith('text/event-stream')) {
      this.events = new EventStream((data, name) => this.#event(data, name));
    }
    this.#reader.started?.(status, headers);
  }

  onResponseData(_controller: Dispatcher.DispatchController, chunk: Buffer): void {
    if (this.#over) return;
    const excess = this.#reservation.grow(chunk.length);
    if (excess) return this.#refuse(new UpstreamFailure('ReplyDropped', dropped(excess)));
    this.#length += chunk.length;
    if (this.#length > LIMITS.messageBytes) return this.#refuse(tooLarge());
    if (!this.events) this.#chunks.push(chunk);
    else if (this.events.feed(chunk) === 'between events') this.#countAnew();
  }

  onResponseEnd(): void {
    const body = this.#chunks.length > 1 ? joinParts(this.#chunks, this.#length) : (this.#chunks[0] ?? NO_BODY);
    this.#end({ status: this.#status, headers: this.#headers, body });
  }

  onResponseError(_controller: Dispatcher.DispatchController, error: NodeJS.ErrnoException): void {
    if (this.#over) return;
    if (error instanceof UpstreamFailure) return this.#end(error);
    const detail = error.message || error.code;
    const failure = this.#controller
      ? new UpstreamFailure('ConnectionLost', 'the connection to the server broke', { detail })
      : new UpstreamFailure('Unreachable', `the server cannot be reached (${error.code ?? error.name})`, {
          unexecuted: true,
          detail,
        });
    // A dispatcher can fail a request before the caller even holds this exchange.
    queueMicrotask(() => this.#end(failure));
  }

  #countAnew(): void {
    this.#length = 0;
    this.#reservation.release();
  }

  #event(data: Buffer, name: string): void {
    this.#countAnew();
    if (data.length > 0 && !this.#over) this.#reader.event?.(data, name);
  }

  #refuse(failure: UpstreamFailure): void {
    this.#end(failure);
    this.#controller?.abort(ABORTED);
  }

  #end(outcome: Response | UpstreamFailure): void {
    clearTimeout(this.#linger);
    if (this.#over) return;
    this.#letGo();
    this.#reader.ended(outcome);
  }

  #letGo(): void {
    this.#over = true;
    this.#chunks = [];
    this.#reservation.release();
  }
}
