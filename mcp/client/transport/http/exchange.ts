// One HTTP request to a server, whose response is read as JSON or as events.
import type { IncomingHttpHeaders } from 'node:http';
import type { Transform } from 'node:stream';
import type { Dispatcher } from 'undici';
import { joinParts } from '../../../../json/parts.ts';
import { LineSplitter } from '../../../../net/lines.ts';
import { CORTEX_INFO } from '../../../protocol/call.ts';
import { LIMITS } from '../../../protocol/limits.ts';
import { Reservation, dropped, type Quota } from '../../../protocol/quota.ts';
import type { Cookies } from './cookies.ts';
import { decoderFor } from './decoder.ts';
import { EventStream } from './event-stream.ts';
import { MAX_REDIRECTS, redirected } from './redirects.ts';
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
  method: string;
  /** Set after a redirect from http to https. */
  origin?: string;
  path: string;
  body?: Outgoing['body'];
  cookies?: Cookies;
}

export interface Response {
  status: number;
  headers: IncomingHttpHeaders;
  /** Empty when it came as events. */
  body: Buffer;
}

export interface ResponseReader {
  started?(status: number, headers: IncomingHttpHeaders): void;
  /** The request is being sent again, to this path. */
  moved?(path: string): void;
  event?(data: Buffer, name: string): void;
  /** Called once, unless the exchange is aborted. */
  ended(outcome: Response | UpstreamFailure): void;
}

/** Some firewalls refuse a request that has none. */
const USER_AGENT = `${CORTEX_INFO.name}/${CORTEX_INFO.version}`;
const NO_BODY = Buffer.alloc(0);
const ABORTED = new Error('aborted');

export class HttpExchange implements Dispatcher.DispatchHandler {
  /** Set when the response comes as events. */
  events: EventStream | undefined;
  readonly #endpoint: HttpEndpoint;
  readonly #reader: ResponseReader;
  readonly #reservation: Reservation;
  #controller: Dispatcher.DispatchController | undefined;
  #request: HttpRequest;
  #redirects = 0;
  #decoder: Transform | undefined;
  #lines: LineSplitter | undefined;
  #status = 0;
  #headers: IncomingHttpHeaders = {};
  #chunks: Buffer[] = [];
  /** Of the body, or of what has come since the last event. */
  #length = 0;
  #over = false;
  #linger: NodeJS.Timeout | undefined;

  constructor(endpoint: HttpEndpoint, request: HttpRequest, reader: ResponseReader) {
    this.#endpoint = endpoint;
    this.#request = request;
    this.#reader = reader;
    this.#reservation = new Reservation(endpoint.replies, request.quotaKey ?? request.owner ?? '');
    this.#dispatch();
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
    if (status === 200) this.#chooseFraming(String(headers['content-type']));
    if (headers['set-cookie']) this.#request.cookies?.store(this.#request, headers['set-cookie']);
    if (headers['content-encoding']) this.#decode(headers['content-encoding']);
    if (status < 300 || status >= 400) this.#reader.started?.(status, headers);
  }

  onResponseData(controller: Dispatcher.DispatchController, chunk: Buffer): void {
    if (!this.#decoder) return this.#take(chunk);
    if (!this.#over && !this.#decoder.write(chunk)) controller.pause();
  }

  onResponseEnd(): void {
    if (this.#decoder) this.#decoder.end();
    else this.#complete();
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

  #chooseFraming(contentType: string): void {
    if (contentType.startsWith('text/event-stream'))
      this.events = new EventStream((data, name) => this.#event(data, name));
    // Some servers answer a subscription with one JSON message on each line, in a body that never ends.
    else if (this.#request.headers['mcp-method'] === 'subscriptions/listen')
      this.#lines = new LineSplitter(Infinity, { line: (line) => this.#event(line, 'message'), overlong() {} });
  }

  #dispatch(): void {
    const request = this.#request;
    const { method, origin = this.#endpoint.origin, path, body, owner, cookies } = request;
    const headers: Sender['headers'] = {
      'user-agent': USER_AGENT,
      ...this.#endpoint.headers(owner),
      ...request.headers,
    };
    const cookie = cookies?.header(request, origin, headers.cookie);
    if (cookie) headers.cookie = cookie;
    // The only deadline is the call's own.
    this.#endpoint.dispatcher.dispatch(
      { origin, path, method, headers, body, headersTimeout: 0, bodyTimeout: 0 },
      this,
    );
  }

  /** The limits count what comes out of the decoder, so a small body cannot swell past them. */
  #decode(encoding: string | string[]): void {
    const unreadable = ({ message: detail }: Error): void =>
      this.#refuse(new UpstreamFailure('BadReply', "the server's reply cannot be decompressed", { detail }));
    this.#decoder = decoderFor(encoding)
      ?.on('data', (chunk: Buffer) => this.#take(chunk))
      .on('drain', () => this.#controller?.resume())
      .on('end', () => this.#complete())
      .on('error', unreadable);
  }

  #take(chunk: Buffer): void {
    if (this.#over) return;
    const excess = this.#reservation.grow(chunk.length);
    if (excess) return this.#refuse(new UpstreamFailure('ReplyDropped', dropped(excess)));
    this.#length += chunk.length;
    if (this.#length > LIMITS.messageBytes) return this.#refuse(tooLarge());
    if (this.#lines) this.#lines.push(chunk);
    else if (!this.events) this.#chunks.push(chunk);
    else if (this.events.feed(chunk) === 'between events') this.#countAnew();
  }

  #complete(): void {
    this.#lines?.flush();
    const body = this.#chunks.length > 1 ? joinParts(this.#chunks, this.#length) : (this.#chunks[0] ?? NO_BODY);
    const response = { status: this.#status, headers: this.#headers, body };
    const next = redirected(this.#endpoint, this.#request, response);
    if (!next || this.#over || ++this.#redirects > MAX_REDIRECTS) return this.#end(response);
    [this.#request, this.#chunks, this.#controller, this.#decoder] = [next, [], undefined, undefined];
    this.#countAnew();
    this.#reader.moved?.(next.path);
    this.#dispatch();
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
    this.#decoder?.destroy();
    this.#reservation.release();
  }
}
